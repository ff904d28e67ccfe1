"""Checking a SQLite file, and reading what is left of a damaged one."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from earmark.system import database

_HEADER = b"SQLite format 3\0"
# How far past the last readable row to look for more.
_MAX_GAP = 20_000
# A header that claims more is itself damaged.
_MAX_PADDED_BYTES = 1024**3


def is_database(path: Path) -> bool:
    """Never ask it of a database that this process has open: closing the file would drop SQLite's locks."""
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        return file.read(len(_HEADER)) == _HEADER


def damage_in(path: Path) -> str | None:
    """The first fault that a full check finds. Other failures, such as a lock, are raised."""
    # With SQLite's locks, so that another process's write cannot pass for damage.
    try:
        with closing(database.connect(path, create=False)) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.Error as error:
        if database.is_damage(error):
            return str(error)
        raise database.named_error(path, error) from error
    if verdict == "ok":
        return None
    return str(verdict.splitlines()[-1])


def pad_if_cut(path: Path) -> None:
    """Makes the file as long as its header says. Keep a copy first, and close every connection to it.

    Apple's SQLite is in defensive mode, in which nothing else lets it read a file that was cut short.
    """
    with open(path, "rb") as file:
        header = file.read(32)
    page_bytes, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
    if header.startswith(_HEADER) and path.stat().st_size < page_bytes * pages <= _MAX_PADDED_BYTES:
        os.truncate(path, page_bytes * pages)


def readable_rows(connection: sqlite3.Connection, table: str, columns: str) -> Iterator[Any]:
    """Yields the table's rows one by one, skipping those on damaged pages."""
    with suppress(sqlite3.Error):
        # This lets SQLite go on although part of the schema is unreadable.
        connection.execute("PRAGMA writable_schema = ON")
    statement = f"SELECT rowid, {columns} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
    rowid = 0
    misses = 0
    while misses < _MAX_GAP:
        try:
            row = connection.execute(statement, (rowid,)).fetchone()
        except sqlite3.Error:
            rowid += 1
            misses += 1
            continue
        if row is None:
            return
        rowid = max(row[0], rowid + 1)
        misses = 0
        yield row[1:]
