"""Looking into another program's SQLite database without changing it or its folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.system.database import read_only

_WAIT_SECONDS = 1.0


@contextmanager
def open_read_only(path: str) -> Iterator[sqlite3.Connection]:
    """All reads see one moment of the database. Raises sqlite3.Error."""
    with read_only(Path(path), wait=_WAIT_SECONDS) as connection:
        connection.execute("BEGIN")
        yield connection


def columns(connection: sqlite3.Connection, table: str) -> set[str]:
    """Empty if there is no such table."""
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def select_present(connection: sqlite3.Connection, table: str, wanted: tuple[str, ...]) -> str:
    """A SELECT of the wanted columns, in which those that this release of the table lacks are null."""
    present = columns(connection, table)
    selected = [name if name in present else "NULL" for name in wanted]
    return f"SELECT {', '.join(selected)} FROM {table}"
