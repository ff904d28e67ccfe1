"""What the search index reads of a project's database."""

from functools import partial

from earmark.stores.base import Changes, IndexSource
from earmark.stores.workspace.items import ItemTable
from earmark.stores.workspace.model import LIVE, STANDALONE


def workspace_source(table: ItemTable) -> IndexSource:
    path = table.file.path
    return IndexSource(
        name=str(path),
        directory=table.project.root,
        files=[path],
        stamp=partial(latest_change, table),
        changes=partial(_changes, table),
    )


def latest_change(table: ItemTable) -> str:
    """Differs after every change to a record or link; empty when there is no database."""
    latest = table.poll("SELECT sequence || '-' || token FROM changes ORDER BY sequence DESC LIMIT 1")
    return str(latest[0][0]) if latest else ""


def has_unfinished_work(table: ItemTable) -> bool:
    """Whether a write to pi.md or an erasure has begun and not ended."""
    return bool(table.query("SELECT 1 FROM intents UNION ALL SELECT 1 FROM unscrubbed LIMIT 1"))


def erased_ids(table: ItemTable) -> list[str]:
    return [id_ for (id_,) in table.query("SELECT id FROM tombstones")]


def _changes(table: ItemTable, since: str) -> Changes:
    sequence, _, token = since.partition("-")
    with table.reading():
        if not table.query("SELECT 1 FROM changes WHERE sequence = ? AND token = ?", sequence, token):
            return Changes([table.item(record) for record in table.select(f"{STANDALONE} AND {LIVE}")])
        touched = "SELECT DISTINCT record FROM changes WHERE sequence > ? AND record IS NOT NULL"
        live = table.select(f"id IN ({touched}) AND {STANDALONE} AND {LIVE}", sequence)
        removed = {found for (found,) in table.query(touched, sequence)} - {record.id for record in live}
    return Changes([table.item(record) for record in live], sorted(removed), is_complete=False)
