"""Small JSON files by which one process tells a later one about a session. They hold no one's words."""

import contextlib
import json
import os
import time
from pathlib import Path
from typing import Any

from earmark.errors import StoreError
from earmark.item import derived_id
from earmark.system.files import make_private_folder, read_file, replace_file

_VERSION = 1
_MAX_BYTES = 4 * 1024 * 1024
_KEPT_SECONDS = 30 * 86_400


class SessionFiles:
    """One file a session. A file that is damaged, or of another version, counts as missing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, agent: str, session: str) -> dict[str, Any]:
        return _read(self.path(agent, session))

    def put(self, agent: str, session: str, **values: Any) -> None:
        """A full or read-only disk must not cost the model its answer, so this is then left undone."""
        content = {"version": _VERSION, "agent": agent, "session": session, **values}
        with contextlib.suppress(OSError):
            make_private_folder(self._folder)
            replace_file(self.path(agent, session), json.dumps(content).encode())

    def all(self) -> list[dict[str, Any]]:
        return [content for path in sorted(self._folder.glob("*.json")) if (content := _read(path))]

    def drop_old(self) -> None:
        with contextlib.suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(entry.path)

    def path(self, agent: str, session: str) -> Path:
        return self._folder / f"{derived_id(agent, session)}.json"


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_file(path, _MAX_BYTES) or b"{}")
    except (StoreError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) and content.get("version") == _VERSION else {}
