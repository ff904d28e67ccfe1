"""What a store knows of whoever uses it."""

from pathlib import Path
from typing import Protocol

from earmark.history.model import LiveSession
from earmark.system.paths import Paths
from earmark.system.project import Project


class Caller(Protocol):
    cwd: Path
    paths: Paths
    project: Project
    # "person" or "model".
    author: str
    session: LiveSession | None

    def why_withheld(self, *files: Path) -> str | None:
        """None if this caller may use the files."""

    def remember_directory(self) -> None:
        """Called before a write, so that the All scope goes on finding what was written here."""
