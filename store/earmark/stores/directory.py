"""The stores of one working directory. Each is imported and opened on first use."""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from earmark import kinds
from earmark.errors import EarmarkError
from earmark.history.model import LiveSession, Reader
from earmark.policy import FilePolicy, Policy
from earmark.settings import Settings
from earmark.stores.base import IndexSource, Store
from earmark.stores.notes.location import file_name, name_problem, notes_file
from earmark.stores.notes.setup import NotesSetup, NotesState
from earmark.stores.personal import Personal, file_policy
from earmark.system.paths import Paths
from earmark.system.project import find_project

if TYPE_CHECKING:
    from earmark.stores.notes.editor import Notes
    from earmark.stores.saved.file import SavedFile
    from earmark.stores.saved.store import SavedStore
    from earmark.stores.workspace.connection import DatabaseFile
    from earmark.stores.workspace.entry_rows import EntryRows
    from earmark.stores.workspace.journal import Journal
    from earmark.stores.workspace.store import Workspace
    from earmark.stores.workspace.table import RecordTable


class Stores:
    """As the person uses them. `first` is the directory in which the process works, if this is another."""

    author = "person"

    def __init__(
        self, cwd: Path, paths: Paths, session: LiveSession | None = None, *, first: Self | None = None
    ) -> None:
        self.cwd = cwd
        self.paths = paths
        # An agent's door replaces this as the conversation moves on.
        self.session = session
        self.project = find_project(cwd)
        self.notes_state = NotesState()
        self.personal: Personal = first.personal if first else Personal(paths)
        self._first: Self = first or self
        self._others: dict[Path, Self] = {}
        self._closers: list[Callable[[], None]] = first._closers if first else [self.personal.close]
        self._is_remembered = False

    def at(self, directory: Path) -> Self:
        """The stores of another directory, under its own settings. They are closed with these."""
        first = self._first
        if directory == first.cwd:
            return first
        if directory not in first._others:
            first._others[directory] = type(self)(directory, self.paths, first=first)
        return first._others[directory]

    def close(self) -> None:
        for close in reversed(self._closers):
            close()

    # The stores

    def store_named(self, name: str) -> Store:
        if name == kinds.SAVED:
            return self.saved_store
        if name == kinds.WORKSPACE:
            return self.workspace
        if name == kinds.NOTES:
            from earmark.stores.notes.store import NotesStore

            return NotesStore(self.notes)
        # It refuses every change, which is all that a store that is only read needs.
        return Store()

    def directory_sources(self, project: "Stores") -> list[IndexSource]:
        """What the index reads in this directory. `project` holds the database of its project."""
        from earmark.stores.notes.source import notes_source

        path = notes_file(self.settings, self.project, self.cwd)
        return [notes_source(path, project.entry_rows, project.policy)] if path else []

    def project_sources(self) -> list[IndexSource]:
        """What the index reads once for the whole project."""
        from earmark.stores.workspace.source import workspace_source

        return [workspace_source(self.table)] if self.database.enabled else []

    def keep_out_of_git(self) -> None:
        """Adds the rules that existing memory lacks, as after `git init`. It never raises."""
        from earmark.stores.notes.gitignore import exclude_existing
        from earmark.stores.workspace.location import exclude_database

        if self.project.git_dir is None:
            return
        with contextlib.suppress(EarmarkError, OSError):
            name = file_name(self.settings)
            if self.settings["notes.autoGitignore"] and not name_problem(name):
                exclude_existing(self.paths, self.project, name, self._known_folders())
            if os.path.isfile(self.database.path):
                exclude_database(self.paths, self.database.path)

    def _known_folders(self) -> Iterator[Path]:
        yield from (self.cwd, self.project.checkout, self.project.root)
        inside = f"{self.project.root}/"
        yield from (
            Path(known.path) for known in self.personal.directories() if known.path.startswith(inside)
        )

    # Their parts

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.paths, self.project, self.cwd, FilePolicy(self._is_trusted))

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.settings, self._is_trusted)

    def _is_trusted(self) -> bool:
        """No while the answer cannot be read, so that `doctor` still starts."""
        with contextlib.suppress(EarmarkError, OSError):
            return self.personal.trusts(self.project)
        return False

    @cached_property
    def saved(self) -> "SavedFile":
        from earmark.stores.saved.file import SavedFile

        return SavedFile(self.paths, self.settings)

    @cached_property
    def saved_store(self) -> "SavedStore":
        from earmark.stores.saved.store import SavedStore

        return SavedStore(self.saved, self.personal)

    @cached_property
    def notes_setup(self) -> NotesSetup:
        """The part of `notes` that is quick to load."""
        return NotesSetup(self, self.settings, self.notes_state)

    @cached_property
    def notes(self) -> "Notes":
        from earmark.stores.notes.editor import Notes

        return Notes(self, self.settings, self.notes_state, self.journal)

    @cached_property
    def database(self) -> "DatabaseFile":
        from earmark.stores.workspace.connection import DatabaseFile

        database = DatabaseFile(self.paths, self.settings, self.project, self.policy)
        self._closers.append(database.close)
        return database

    @cached_property
    def table(self) -> "RecordTable":
        from earmark.stores.workspace.table import RecordTable

        return RecordTable(self.database, self)

    @cached_property
    def entry_rows(self) -> "EntryRows":
        from earmark.stores.workspace.entry_rows import EntryRows

        return EntryRows(self.table)

    @cached_property
    def journal(self) -> "Journal":
        from earmark.stores.notes.source import entry_ids
        from earmark.stores.workspace.journal import Journal

        return Journal(self.entry_rows, entry_ids)

    @cached_property
    def workspace(self) -> "Workspace":
        from earmark.stores.workspace.store import Workspace

        return Workspace(self.table)

    @property
    def readers(self) -> list[Reader]:
        from earmark.history.agents import all_readers
        from earmark.history.pi import PROJECT_SETTINGS, configured_folders

        of_project = self.cwd / PROJECT_SETTINGS
        is_heeded = os.path.exists(of_project) and self.policy.is_trusted(of_project)
        folders = configured_folders(self.paths, self.cwd, heeds_project=is_heeded)
        # Remembered, so that a shell without pi's variables does not drop their conversations.
        with contextlib.suppress(EarmarkError, OSError):
            for folder in filter(Path.is_dir, folders):
                self.personal.visit_session_folder(folder)
            # pi itself may have followed a clone's setting to transcripts that came with it.
            for folder in self.personal.session_folders():
                if file_policy(self.paths, find_project(folder)).is_trusted(folder):
                    folders.append(folder)
        return all_readers(self.paths, self.settings, folders)

    # What a store asks of its caller

    def why_withheld(self, *files: Path) -> str | None:
        return None

    def remember_directory(self) -> None:
        if not self._is_remembered:
            # A write to the project must work without it.
            with contextlib.suppress(EarmarkError, OSError):
                self.personal.note_directory(self.cwd, self.project)
                self._is_remembered = True
