"""Where the user's files are. Nothing here creates anything."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from earmark.errors import Refused


class Paths(NamedTuple):
    home: Path
    config: Path
    # Durable, private state that spans projects.
    data: Path
    # Derived, safe to delete.
    cache: Path
    # The variables by which agents move their folders.
    environ: Mapping[str, str]

    @classmethod
    def of_user(cls) -> "Paths":
        # Importing platformdirs would be an eighth of a prompt hook's time, and Linux's rule is short.
        if sys.platform == "linux":
            usual = cls.inside(Path.home())
            moved = (os.environ.get(f"XDG_{name}_HOME", "") for name in ("CONFIG", "DATA", "CACHE"))
            config, data, cache = (
                Path(base, "earmark") if os.path.isabs(base) else default
                for base, default in zip(moved, (usual.config, usual.data, usual.cache), strict=True)
            )
            return cls(usual.home, config, data, cache, os.environ)
        import platformdirs

        folders = platformdirs.PlatformDirs("earmark", appauthor=False)
        return cls(
            Path.home(), folders.user_config_path, folders.user_data_path, folders.user_cache_path, os.environ
        )

    @classmethod
    def inside(cls, home: Path) -> "Paths":
        """A world of its own that ignores the real user's files and environment."""
        return cls(home, home / ".config/earmark", home / ".local/share/earmark", home / ".cache/earmark", {})

    @property
    def pi_agent(self) -> Path:
        return self.from_variable("PI_CODING_AGENT_DIR") or self.home / ".pi/agent"

    @property
    def pending_import(self) -> Path:
        """Exists only while an import is under way, or after one was killed."""
        return self.data / "pending-import.jsonl"

    def from_variable(self, name: str) -> Path | None:
        value = self.environ.get(name, "").strip()
        return self.expand(value) if value else None

    def expand(self, path: str) -> Path:
        """Makes a path absolute, with `~` expanded and symlinks left alone."""
        if path == "~" or path.startswith("~/"):
            path = f"{self.home}{path[1:]}"
        return Path(os.path.abspath(path))


def normalise(directory: str) -> str:
    """The form in which directories are compared: lexical, as in pi-recall, with symlinks unresolved."""
    lexical = os.path.normcase(os.path.normpath(directory))
    return lexical[1:] if lexical.startswith("//") else lexical


def is_within(directory: str, parent: str) -> bool:
    return directory == parent or directory.startswith(parent.rstrip(os.sep) + os.sep)


def working_directory() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise Refused("The working directory no longer exists. Change to one that does.") from None
