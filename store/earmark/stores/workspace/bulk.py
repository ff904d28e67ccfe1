"""The durable rows of a database, taken out and put in whole, as a merge does."""

import sqlite3
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from earmark.stores.base import Event
from earmark.stores.workspace import rows
from earmark.stores.workspace.model import Record
from earmark.stores.workspace.table import RecordTable
from earmark.system.salvage import readable_rows

_NONE: Mapping[str, Any] = MappingProxyType({})


class Rows(NamedTuple):
    """Each table by id."""

    records: Mapping[str, Record] = _NONE
    events: Mapping[str, Event] = _NONE
    # The record that each former id stands for.
    aliases: Mapping[str, str] = _NONE
    # When each record was erased.
    tombstones: Mapping[str, int] = _NONE

    def histories(self) -> dict[str, dict[str, Event]]:
        """Each record's events, by id."""
        histories: dict[str, dict[str, Event]] = {}
        for event in self.events.values():
            histories.setdefault(event.item, {})[event.id] = event
        return histories


_TABLES = (
    ("records", rows.RECORD_COLUMNS, rows.record_from),
    ("events", rows.EVENT_COLUMNS, rows.event_from),
    ("aliases", "id, record", lambda row: row[1]),
    ("tombstones", "id, time", lambda row: row[1]),
)


def rows_of(table: RecordTable) -> Rows:
    with table.reading() as connection, table.decoding():
        return read_rows(connection) if connection else Rows()


def file_id(connection: sqlite3.Connection) -> str:
    """Tells this database from any that was, or will be, made in its place."""
    return str(connection.execute("SELECT value FROM meta WHERE name = 'id'").fetchone()[0])


def read_rows(connection: sqlite3.Connection) -> Rows:
    return Rows._make(
        {row[0]: decode(row) for row in connection.execute(f"SELECT {columns} FROM {table} ORDER BY rowid")}
        for table, columns, decode in _TABLES
    )


def salvage_rows(connection: sqlite3.Connection) -> Rows:
    """What can still be read of a damaged database. Row by row, since a scan ends at the first bad page."""
    tables: list[dict[str, Any]] = []
    for table, columns, decode in _TABLES:
        tables.append({})
        for row in readable_rows(connection, table, columns):
            try:
                tables[-1][row[0]] = decode(row)
            except (ValueError, TypeError, RecursionError):
                continue
    return Rows._make(tables)


def write_rows(table: RecordTable, old: Rows, new: Rows) -> None:
    """Call it in the transaction in which `old` was read."""
    with table.writing() as connection:
        for record in new.records.values():
            if old.records.get(record.id) != record:
                connection.execute(rows.PUT_RECORD, rows.record_row(record))
        for event in new.events.values():
            known = old.events.get(event.id)
            if known and known != event:
                # Erased text was cut out of it.
                connection.execute("DELETE FROM events WHERE id = ?", (event.id,))
                connection.execute("INSERT OR IGNORE INTO unscrubbed VALUES (?)", (event.item,))
            if known != event:
                connection.execute(rows.PUT_EVENT, rows.event_row(event))
        connection.executemany(
            "REPLACE INTO aliases VALUES (?, ?)", new.aliases.items() - old.aliases.items()
        )
        for record_id in old.records.keys() - new.records.keys():
            table.erase(record_id, new.tombstones[record_id])
        connection.executemany(
            "REPLACE INTO tombstones VALUES (?, ?)", new.tombstones.items() - old.tombstones.items()
        )


def take_back_rows(table: RecordTable, old: Rows, new: Rows) -> None:
    """Undoes a `write_rows` that was committed."""
    with table.writing() as connection:
        for (name, _, _), before, after in zip(_TABLES, old, new, strict=True):
            added = [(row_id,) for row_id in after.keys() - before.keys()]
            connection.executemany(f"DELETE FROM {name} WHERE id = ?", added)
        write_rows(
            table, new._replace(records={i: r for i, r in new.records.items() if i in old.records}), old
        )
