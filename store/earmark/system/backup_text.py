"""Finding a text in a backup and cutting it out, whether that is a database or a text in any encoding."""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from earmark.system.database import connect, read_only, transaction
from earmark.system.files import encoding_of, replace_file
from earmark.system.salvage import is_database

# Spaces and ASCII signs, which escaping and editors change.
_GAP = r"[\s!-/:-@\[-`{-~]"
_TEXT_COLUMNS = (
    "SELECT tables.name, columns.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns "
    "WHERE tables.type = 'table' AND columns.type = 'TEXT'"
)


def holding_any(texts: Iterable[str]) -> Callable[[Path], bool]:
    """A test of whether a file holds any of the texts. Case, and what stands between words, do not matter."""
    patterns = [_pattern_of(text) for text in texts if text.strip()]

    def holds_one(path: Path) -> bool:
        return bool(patterns) and any(
            pattern.search(reading) for reading in map(str.lower, _readings(path)) for pattern in patterns
        )

    return holds_one


def cut_out(path: Path, without: Callable[[str], str]) -> None:
    """Changes every text in the file, which keeps its date."""
    times = path.stat()
    if is_database(path):
        _cut_from_database(path, without)
    else:
        content = path.read_bytes()
        encoding = encoding_of(content)
        replace_file(path, without(content.decode(encoding, "replace")).encode(encoding))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def _pattern_of(text: str) -> re.Pattern[str]:
    words = [word for word in re.split(_GAP, text.lower()) if word] or [text.strip()]
    return re.compile(f"{_GAP}++".join(map(re.escape, words)))


def _readings(path: Path) -> Iterator[str]:
    """Every way in which the bytes could be read, since a wrong reading only finds nothing."""
    content = path.read_bytes()
    yield content.decode("utf-8", "replace")
    if not is_database(path):
        for encoding in ("utf-16-le", "utf-16-be", "cp1252"):
            yield content.decode(encoding, "replace")
        return
    # A long value is spread over pages, and JSON may spell a letter as an escape.
    with suppress(sqlite3.Error), read_only(path) as connection:
        for table, column in connection.execute(_TEXT_COLUMNS).fetchall():
            values = connection.execute(f'SELECT "{column}" FROM "{table}" WHERE length("{column}") > 0')
            yield "\0".join(_unescaped(str(value)) for (value,) in values)


def _unescaped(value: str) -> str:
    return re.sub(r"(?:\\u[0-9a-f]{4})+", lambda escapes: json.loads(f'"{escapes[0]}"'), value)


def _cut_from_database(path: Path, without: Callable[[str], str]) -> None:
    with closing(connect(path, create=False)) as connection:
        connection.create_function("cut", 1, without)
        with transaction(connection):
            for table, column in connection.execute(_TEXT_COLUMNS).fetchall():
                connection.execute(
                    f'UPDATE OR IGNORE "{table}" SET "{column}" = cut("{column}") '
                    f"""WHERE typeof("{column}") = 'text' AND "{column}" != cut("{column}")"""
                )
        connection.execute("VACUUM")
