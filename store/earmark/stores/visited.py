"""Directories that were only read from. They are listed in the cache, since reading writes nowhere else."""

import contextlib
import json
from pathlib import Path
from types import UnionType
from typing import Any

from earmark.errors import StoreError
from earmark.system.files import make_private_folder, read_file, replace_file

_MAX_BYTES = 16 * 1024 * 1024
# The types of a row's values, for each list.
_COLUMNS: dict[str, tuple[type | UnionType, ...]] = {
    "directories": (str, str, str | None),
    "session_folders": (str,),
    "agent_folders": (str, str),
    "worktrees": (str, str, list),
}


class Visited:
    """Lists of rows by name. A row that is lost to a damaged file or a race is added on the next visit."""

    def __init__(self, cache: Path) -> None:
        self.path = cache / "visited.json"

    def rows(self, name: str) -> list[list[Any]]:
        return self._load()[name]

    def add(self, name: str, row: list[Any]) -> None:
        """Replaces the row that starts with the same value."""
        lists = self._load()
        if row in lists[name]:
            return
        lists[name] = [*(other for other in lists[name] if other[0] != row[0]), row]
        with contextlib.suppress(OSError):
            make_private_folder(self.path.parent)
            replace_file(self.path, json.dumps(lists).encode())

    def _load(self) -> dict[str, list[list[Any]]]:
        with contextlib.suppress(StoreError, OSError, ValueError, TypeError):
            stored = dict(json.loads(read_file(self.path, _MAX_BYTES) or b"{}"))
            return {name: [row for row in stored.get(name, []) if _fits(row, name)] for name in _COLUMNS}
        return {name: [] for name in _COLUMNS}


def _fits(row: object, name: str) -> bool:
    columns = _COLUMNS[name]
    return isinstance(row, list) and len(row) == len(columns) and all(map(isinstance, row, columns))
