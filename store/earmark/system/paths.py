"""Where the user's files are. Nothing here creates anything."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from earmark.errors import Refused
from earmark.folders import cache_folder, config_folder, data_folder


class Paths(NamedTuple):
    home: Path
    config: Path
    # Durable, private state that spans projects.
    data: Path
    # All that reading writes. docs/formats.md says what deleting it loses.
    cache: Path
    # The variables by which agents move their folders.
    environ: Mapping[str, str]

    @classmethod
    def of_user(cls) -> "Paths":
        return cls(
            home=Path.home(),
            config=Path(config_folder()),
            data=Path(data_folder()),
            cache=Path(cache_folder()),
            environ=os.environ,
        )

    @classmethod
    def inside(cls, home: Path) -> "Paths":
        """Folders under another home, which ignore the real user's files and environment."""
        return cls(
            home=home,
            config=home / ".config/earmark",
            data=home / ".local/share/earmark",
            cache=home / ".cache/earmark",
            environ={},
        )

    @property
    def pi_agent(self) -> Path:
        return self.from_variable("PI_CODING_AGENT_DIR") or self.home / ".pi/agent"

    @property
    def global_records(self) -> Path:
        """Its folder stands in for a project's."""
        return self.data / "global/earmark.sqlite"

    @property
    def meaning_choice(self) -> Path:
        """Exists while search by meaning is on."""
        return self.data / "meaning/choice.json"

    @property
    def has_meaning(self) -> bool:
        return os.path.lexists(self.meaning_choice)

    @property
    def default_model(self) -> Path:
        return self.data / "meaning/all-MiniLM-L6-v2"

    @property
    def pending_import(self) -> Path:
        """Exists only while an import is under way, or after one was killed."""
        return self.data / "pending-import.jsonl"

    @property
    def pending_erasures(self) -> Path:
        """Holds a file while an erasure is under way, or after one was killed."""
        return self.data / "pending-erasures"

    @property
    def sync_states(self) -> Path:
        return self.data / "sync"

    def sync_state(self, project_id: str) -> Path:
        return self.sync_states / f"{project_id}.json"

    def unfinished_sessions(self, project_id: str) -> Path:
        return self.data / "unfinished" / project_id

    @property
    def carried_digests(self) -> Path:
        """Holds a file while an agent runs that was started with a digest, or after that was killed."""
        return self.cache / "carried"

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


def from_windows(path: str) -> str | None:
    """A Windows path as WSL spells it, which is where earmark meets one."""
    slashed = path.replace("\\", "/").removeprefix("//?/")
    if drive := re.match(r"([A-Za-z]):(?=/)", slashed):
        return f"/mnt/{drive[1].lower()}{slashed[2:]}"
    inside = re.match(r"(?i)(?://|UNC/)wsl(?:\.localhost|\$)/[^/]+", slashed)
    if inside is None:
        return None
    return slashed[inside.end() :] or "/"


def is_within(directory: str, parent: str) -> bool:
    return directory == parent or directory.startswith(parent.rstrip(os.sep) + os.sep)


def working_directory() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise Refused("The working directory no longer exists. Change to one that does.") from None
