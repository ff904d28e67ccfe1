"""The records that wait for a tool call: those that cite a file, and the lessons about a mistake."""

import json

from earmark.item import Item
from earmark.mistakes import KEY_PREFIX
from earmark.stores.workspace import rows
from earmark.stores.workspace.items import ItemTable
from earmark.stores.workspace.model import FACT_OR_LESSON

_CITES = "files != '{}'"
_IS_OF_MISTAKE = f"key LIKE '{KEY_PREFIX}%'"
_NEWEST_FIRST = "ORDER BY time DESC, rowid DESC"


def cited_files(table: ItemTable) -> set[str]:
    """By their paths in the project."""
    found = table.query(f"SELECT files FROM records WHERE {_CITES} AND {FACT_OR_LESSON}")
    with table.decoding():
        return {name for (files,) in found for name in dict(json.loads(files))}


def citing(table: ItemTable, file: str, limit: int) -> list[Item]:
    """The newest first."""
    named = f"instr(files, ?) AND {FACT_OR_LESSON} {_NEWEST_FIRST} LIMIT ?"
    found = table.items(named, rows.to_json(file), limit)
    return [item for item in found if file in item.details["files"]]


def mistake_keys(table: ItemTable) -> list[str]:
    return [
        key for (key,) in table.query(f"SELECT key FROM records WHERE {_IS_OF_MISTAKE} AND {FACT_OR_LESSON}")
    ]


def newest(table: ItemTable, limit: int) -> list[Item]:
    return table.items(f"({_CITES} OR {_IS_OF_MISTAKE}) AND {FACT_OR_LESSON} {_NEWEST_FIRST} LIMIT ?", limit)
