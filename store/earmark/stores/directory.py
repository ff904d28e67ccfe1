"""The stores that belong to one working directory. Each is imported and opened on first use."""

import contextlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.errors import EarmarkError
from earmark.history.model import LiveSession, Reader
from earmark.settings import Settings
from earmark.stores.personal import Personal
from earmark.system.paths import Paths
from earmark.system.project import find_project

if TYPE_CHECKING:
    from earmark.stores.notes.store import Notes
    from earmark.stores.saved.store import SavedStore
    from earmark.stores.workspace.store import Workspace


class Stores:
    def __init__(self, cwd: Path, paths: Paths, session: LiveSession | None = None) -> None:
        self.cwd = cwd
        self.paths = paths
        # An agent's door replaces this as the conversation moves on.
        self.session = session
        # Who is making changes: "person", or "model" during a tool call.
        self.author = "person"
        self.project = find_project(cwd)
        self._others: dict[Path, Stores] = {}

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.paths, self.project, self.cwd)

    @cached_property
    def personal(self) -> Personal:
        return Personal(self.paths)

    @cached_property
    def saved(self) -> "SavedStore":
        from earmark.stores.saved.store import SavedStore

        return SavedStore(self.paths, self.settings)

    @cached_property
    def notes(self) -> "Notes":
        from earmark.stores.notes.store import Notes

        return Notes(
            self.paths,
            self.settings,
            self.project,
            self.cwd,
            on_change=lambda *change: self.workspace.journal.recording(*change),
        )

    @cached_property
    def workspace(self) -> "Workspace":
        from earmark.stores.workspace.model import Origin
        from earmark.stores.workspace.store import Workspace

        def origin() -> Origin:
            agent, session = (self.session.agent, self.session.id) if self.session else (None, None)
            return Origin(self.author, agent, session, self.cwd)

        return Workspace(self.paths, self.settings, self.project, origin)

    @property
    def readers(self) -> list[Reader]:
        from earmark.history.pi import configured_folders
        from earmark.history.readers import all_readers

        folders = [Path(folder) for folder in configured_folders(self.paths, self.cwd)]
        # Remembered, so that a shell without pi's variables does not drop their conversations.
        with contextlib.suppress(EarmarkError, OSError):
            for folder in filter(Path.is_dir, folders):
                self.personal.note_session_folder(folder)
            folders += self.personal.session_folders()
        return all_readers(self.paths, self.settings, folders)

    def at(self, directory: Path) -> "Stores":
        """The stores of another directory, under its own settings. They are closed with these."""
        if directory == self.cwd:
            return self
        if directory not in self._others:
            self._others[directory] = Stores(directory, self.paths)
            self._others[directory].personal = self.personal
        return self._others[directory]

    def is_trusted(self, *files: Path) -> bool:
        """Whether a model may read these memory files: those that git tracks came with a clone."""
        from earmark.system.tracked import is_tracked

        return not any(map(is_tracked, files)) or self.personal.trusts(self.project)

    def close(self) -> None:
        for other in self._others.values():
            other.close()
        for name in ("workspace", "personal"):
            if name in vars(self):
                getattr(self, name).close()
