"""The records that wait for a tool call: those that cite a file, and the lessons about a mistake."""

import json
from collections.abc import Collection

from earmark.item import Item
from earmark.mistakes import KEY_PREFIX
from earmark.stores.workspace.model import LIVE
from earmark.stores.workspace.table import RecordTable

_ADVICE = f"kind IN ('fact', 'lesson') AND {LIVE}"
_CITES = "files != '{}'"
_IS_OF_MISTAKE = f"key LIKE '{KEY_PREFIX}%'"
_NEWEST_FIRST = "ORDER BY time DESC, rowid DESC"


def cited_files(table: RecordTable) -> set[str]:
    """By their paths in the project."""
    return {name for _id, names in _citations(table) for name in names}


def citing(table: RecordTable, files: Collection[str], limit: int) -> list[Item]:
    """The newest first."""
    ids = [id_ for id_, names in _citations(table) if any(file in names for file in files)]
    return [item for id_ in ids[:limit] for item in table.items("id = ?", id_)]


def mistake_keys(table: RecordTable) -> list[str]:
    return [key for (key,) in table.query(f"SELECT key FROM records WHERE {_IS_OF_MISTAKE} AND {_ADVICE}")]


def newest(table: RecordTable, limit: int) -> list[Item]:
    return table.items(f"({_CITES} OR {_IS_OF_MISTAKE}) AND {_ADVICE} {_NEWEST_FIRST} LIMIT ?", limit)


def _citations(table: RecordTable) -> list[tuple[str, dict[str, str]]]:
    found = table.query(f"SELECT id, files FROM records WHERE {_CITES} AND {_ADVICE} {_NEWEST_FIRST}")
    with table.decoding():
        return [(id_, dict(json.loads(files))) for id_, files in found]
