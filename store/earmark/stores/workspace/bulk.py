"""The durable rows of a database, taken out and put in whole, as a merge or a repair does."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from earmark.stores.base import ERASED, Event
from earmark.stores.workspace import location, rows
from earmark.stores.workspace.model import Record
from earmark.stores.workspace.schema import APPLICATION_ID, MIGRATIONS
from earmark.stores.workspace.table import RecordTable
from earmark.system import database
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


def rows_of_backup(path: Path) -> Rows:
    with database.read_only(path) as stored:
        return _migrated_rows(stored, path)


def rows_of_other(path: Path) -> Rows:
    """Of another project's database, which may be in use."""
    with closing(database.connect_to_look(path)) as stored:
        return _migrated_rows(stored, path)


def _migrated_rows(stored: sqlite3.Connection, path: Path) -> Rows:
    """Brought up to date in memory, since the file may be from before a migration."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        stored.backup(connection)
        database.migrate(connection, path, APPLICATION_ID, MIGRATIONS)
        return read_rows(connection)


def in_memory(content: Rows, *, path: Path, file_id: str, version: str) -> sqlite3.Connection:
    """A database to read. The index takes two of one `version` for the same."""
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    database.migrate(connection, path, APPLICATION_ID, MIGRATIONS)
    with database.transaction(connection):
        connection.executemany(rows.PUT_RECORD, map(rows.record_row, content.records.values()))
        connection.executemany(rows.PUT_EVENT, map(rows.event_row, content.events.values()))
        connection.executemany("INSERT INTO aliases VALUES (?, ?)", content.aliases.items())
        connection.executemany("INSERT INTO tombstones VALUES (?, ?)", content.tombstones.items())
        connection.execute("UPDATE meta SET value = ? WHERE name = 'id'", (file_id,))
        connection.execute("DELETE FROM changes")
        connection.execute("INSERT INTO changes (sequence, token) VALUES (1, ?)", (version,))
    return connection


def hand_over(connection: sqlite3.Connection, record_ids: Iterable[str]) -> None:
    """Removes records that live on in another database. A tombstone would erase them there too."""
    for record_id in record_ids:
        connection.execute("DELETE FROM records WHERE id = ?", (record_id,))
        connection.execute("DELETE FROM events WHERE item = ?", (record_id,))
        connection.execute("DELETE FROM aliases WHERE record = ?", (record_id,))
        connection.execute(rows.PUT_UNSCRUBBED, (record_id,))


def file_id(connection: sqlite3.Connection) -> str:
    """Tells this database from any that was, or will be, made in its place."""
    return str(connection.execute(location.SELECT_FILE_ID).fetchone()[0])


def is_write_locked(path: Path, wait: float) -> bool:
    """A reader too keeps writers out."""
    try:
        with closing(database.connect(path, create=False, wait=wait)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        return database.is_busy(error)
    return False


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
            with suppress(ValueError, TypeError, RecursionError):
                tables[-1][row[0]] = decode(row)
    return Rows._make(tables)


def write_rows(table: RecordTable, old: Rows, new: Rows) -> None:
    """Call it in the transaction in which `old` was read."""
    with table.writing() as connection:
        for record in new.records.values():
            known_record = old.records.get(record.id)
            if known_record != record:
                connection.execute(rows.PUT_RECORD, rows.record_row(record))
            if known_record and record.text.count(ERASED) > known_record.text.count(ERASED):
                connection.execute(rows.PUT_UNSCRUBBED, (record.id,))
        for event in new.events.values():
            known = old.events.get(event.id)
            if known and known != event:
                # Erased text was cut out of it.
                connection.execute("DELETE FROM events WHERE id = ?", (event.id,))
                connection.execute(rows.PUT_UNSCRUBBED, (event.item,))
            if known != event:
                connection.execute(rows.PUT_EVENT, rows.event_row(event))
        connection.executemany(
            "REPLACE INTO aliases VALUES (?, ?)", new.aliases.items() - old.aliases.items()
        )
        for record_id in old.records.keys() - new.records.keys():
            table.drop(record_id, new.tombstones[record_id])
        table.add_tombstones(
            {id_: new.tombstones[id_] for id_ in new.tombstones.keys() - old.tombstones.keys()}
        )
        connection.executemany(
            "REPLACE INTO tombstones VALUES (?, ?)", new.tombstones.items() - old.tombstones.items()
        )


def take_back_rows(table: RecordTable, old: Rows, new: Rows) -> None:
    """Undoes a `write_rows` that was committed."""
    with table.writing() as connection:
        for (name, _, _), before, after in zip(_TABLES, old, new, strict=True):
            added = [(row_id,) for row_id in after.keys() - before.keys()]
            connection.executemany(f"DELETE FROM {name} WHERE id = ?", added)
        still_here = {id_: record for id_, record in new.records.items() if id_ in old.records}
        write_rows(table, new._replace(records=still_here), old)
