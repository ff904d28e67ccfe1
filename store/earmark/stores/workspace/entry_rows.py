"""The row that the database keeps for an entry of pi.md: its pin, tags, maker, history and former ids."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from earmark import clock
from earmark.errors import StoreError
from earmark.item import Item, random_id
from earmark.stores.workspace.items import ItemTable
from earmark.stores.workspace.model import LIVE, NO_MAKER, Record


class EntryRows:
    def __init__(self, table: ItemTable) -> None:
        self.table = table

    def of(self, entry_id: str) -> Record | None:
        """Of a live entry. One that was written by hand has none until it needs one."""
        return self.table.first(f"entry = ? AND {LIVE} ORDER BY created, id", entry_id)

    def last_trashed(self, entry_id: str) -> Record | None:
        return self.table.first("entry = ? AND trashed IS NOT NULL ORDER BY trashed DESC", entry_id)

    def trash(self) -> list[Item]:
        trashed = self.table.select("entry IS NOT NULL AND trashed IS NOT NULL ORDER BY rowid DESC")
        return [self.table.item(row) for row in trashed]

    def of_file(self, path: Path, entry_ids: Collection[str]) -> list[Record]:
        """Of these entries, and of those that were in the same folder's notes, as the trash's were."""
        folder = self.table.relative(path.parent)
        every = self.table.select("entry IS NOT NULL")
        return [row for row in every if row.entry in entry_ids or row.cwd == folder]

    def present_ids(self, former_id: str) -> list[str]:
        """Of the entries that once had an id which starts so."""
        found = self.table.query(
            "SELECT DISTINCT entry FROM aliases JOIN records ON records.id = record "
            f"WHERE aliases.id >= ?1 AND aliases.id < ?1 || '~' AND {LIVE}",
            former_id,
        )
        return [entry for (entry,) in found]

    def annotated(self, entries: Sequence[Item]) -> list[Item]:
        """Adds to the entries what their rows know: pin, tags, maker and branch."""
        rows: dict[str | None, Record] = {}
        wanted = f"entry IN (SELECT value FROM json_each(?)) AND {LIVE} ORDER BY created DESC"
        # Here and in `stamp`: the notes stay readable beside a database that is not.
        with suppress(StoreError):
            rows = {row.entry: row for row in self.table.select(wanted, json.dumps([e.id for e in entries]))}
        return [_annotated(entry, rows[entry.id]) if entry.id in rows else entry for entry in entries]

    def stamp(self, *, only_sessions: bool = False) -> str:
        """Changes whenever `annotated` may give another answer."""
        sql = "SELECT count(*), total(revision), total(updated) FROM records WHERE entry IS NOT NULL"
        if only_sessions:
            sql += " AND kind = 'session'"
        with suppress(StoreError):
            for count, revisions, times in self.table.poll(sql):
                if count:
                    return f"{count}-{revisions}-{times}"
        return ""

    def has_pinned_session(self) -> bool:
        with suppress(StoreError):
            return self.table.first(f"kind = 'session' AND pinned AND {LIVE}") is not None
        return False

    def ensure(self, entry: Item) -> Record:
        """Call it in a transaction."""
        folder = self.table.relative(Path(entry.cwd or self.table.caller.cwd)) or "."
        return self.of(entry.id) or self.add(entry.id, entry.kind, action="found", cwd=folder, **NO_MAKER)

    def add(
        self, entry_id: str, kind: str, *, action: str, by: Mapping[str, Any] | None = None, **fields: Any
    ) -> Record:
        """The row takes the entry's id where that is free, so that two machines make the same one."""
        is_free = self.table.get(entry_id) is None and not self.table.is_erased(entry_id)
        row_id = entry_id if is_free else random_id()
        return self.table.add(kind, "", action=action, by=by, id=row_id, entry=entry_id, **fields)

    def keep_former_id(self, row: Record, new_id: str) -> None:
        if row.entry != new_id:
            with self.table.writing() as connection:
                connection.execute("INSERT OR REPLACE INTO aliases VALUES (?, ?)", (row.entry, row.id))


def _annotated(entry: Item, row: Record) -> Item:
    # pi.md holds a date at best. Where the row saw the entry added on that day, it knows the hour.
    is_same_day = abs((entry.time or row.created) - row.created) < clock.DAY
    knows_hour = row.author and entry.kind != "session" and is_same_day
    return entry._replace(
        time=row.created if knows_hour else entry.time,
        tags=(*entry.tags, *row.tags),
        pinned=row.pinned,
        author=row.author,
        agent=entry.agent or row.agent,
        session=entry.session or row.session,
        branch=row.branch,
    )
