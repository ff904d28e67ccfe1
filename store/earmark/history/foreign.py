"""Looking into another program's SQLite database without changing it or its folder."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_WAIT_SECONDS = 1.0


@contextmanager
def open_read_only(path: str) -> Iterator[sqlite3.Connection]:
    """All reads see one moment of the database. Raises sqlite3.Error."""
    # A read-only connection still creates missing WAL files. With no journal there is no writer to heed.
    real = os.path.realpath(path)
    has_journal = os.path.exists(f"{real}-wal") or os.path.exists(f"{real}-journal")
    address = f"{Path(real).as_uri()}?mode=ro" + ("" if has_journal else "&immutable=1")
    with closing(sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS)) as connection:
        connection.text_factory = lambda text: text.decode("utf-8", "replace")
        connection.execute("BEGIN")
        yield connection


def columns(connection: sqlite3.Connection, table: str) -> set[str]:
    """Empty if there is no such table."""
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def select_present(connection: sqlite3.Connection, table: str, wanted: tuple[str, ...]) -> str:
    """A SELECT of the wanted columns, in which those that this release of the table lacks are null."""
    present = columns(connection, table)
    return f"SELECT {', '.join(name if name in present else 'NULL' for name in wanted)} FROM {table}"
