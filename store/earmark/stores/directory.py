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
from earmark.stores.personal import KnownDirectory, Personal, file_policy
from earmark.system.paths import Paths
from earmark.system.project import find_project, real_folder
from earmark.system.repository import find_repository

if TYPE_CHECKING:
    from earmark.stores.known import KnownFolders
    from earmark.stores.notes.editor import Notes
    from earmark.stores.saved.file import SavedFile
    from earmark.stores.saved.store import SavedStore
    from earmark.stores.strays import Stray, StrayFinder
    from earmark.stores.workspace.connection import DatabaseFile
    from earmark.stores.workspace.entry_rows import EntryRows
    from earmark.stores.workspace.items import ItemTable
    from earmark.stores.workspace.journal import Journal
    from earmark.stores.workspace.store import Workspace


class Stores:
    """As the person uses them. `first` is the directory in which the process works, if this is another."""

    author = "person"

    def __init__(
        self, cwd: Path, paths: Paths, session: LiveSession | None = None, *, first: Self | None = None
    ) -> None:
        self.paths = paths
        # An agent's door replaces this as the conversation moves on.
        self.session = session
        self.notes_state = NotesState()
        self.personal: Personal = first.personal if first else Personal(paths)
        self._first: Self = first or self
        self._open(cwd)

    def _open(self, cwd: Path) -> None:
        first = self._first
        self.cwd = Path(real_folder(str(cwd)))
        self.project = find_project(self.cwd) if self is first else self.known.project_of(str(self.cwd))
        self._fingerprint = self.project.fingerprint()
        self._closers: list[Callable[[], None]] = [self.personal.close] if self is first else first._closers
        self._others: dict[Path, Self] = {}
        # That of `known` when the others were last checked.
        self._generation = 0
        self._remembered: KnownDirectory | None = None
        # None until the database is first used.
        self._has_strays: bool | None = None

    def reopen(self, cwd: Path) -> None:
        """In place, so that the operations which hold these stores go on with the new project."""
        self.close()
        self._open(cwd)
        for name, member in vars(Stores).items():
            if isinstance(member, cached_property):
                vars(self).pop(name, None)

    def at(self, directory: Path) -> Self:
        """The stores of another directory, under its own settings. They keep no file open."""
        first, directory = self._first, Path(self.known.real(str(directory)))
        if directory == first.cwd:
            return first
        if directory not in first._others:
            first._others[directory] = type(self)(directory, self.paths, first=first)
        return first._others[directory]

    def look_again(self) -> bool:
        """For a process that stays open. False if these stores are out of date, and must be opened anew."""
        self.known.look_again(self.project)
        if self._generation != self.known.generation:
            self._generation = self.known.generation
            self._others = {path: other for path, other in self._others.items() if other._is_current()}
        return self._is_current()

    def _is_current(self) -> bool:
        if (find_project(self.cwd), self.project.fingerprint()) != (self.project, self._fingerprint):
            return False
        return self._has_strays is not False or not self._finds_strays()

    def _finds_strays(self) -> bool:
        return bool(self.strays() or self.stray_finder.others_folders())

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
        if name == kinds.INSTRUCTIONS:
            from earmark.stores.instructions.source import InstructionStore

            return InstructionStore()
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
        repository = find_repository(self.cwd)
        if repository is None:
            return
        from earmark.stores.notes.gitignore import exclude_existing
        from earmark.stores.workspace.location import exclude_database

        with contextlib.suppress(EarmarkError, OSError):
            name = file_name(self.settings)
            if self.settings["notes.autoGitignore"] and not name_problem(name):
                exclude_existing(self.paths, repository, name, self._known_folders())
            if os.path.isfile(self.database.path):
                exclude_database(self.paths, self.database.path)

    def _known_folders(self) -> Iterator[Path]:
        yield from (self.cwd, self.project.checkout, self.project.root)
        yield from map(Path, self.known.directories_in(self.project))

    # Their parts

    @cached_property
    def known(self) -> "KnownFolders":
        from earmark.stores.known import KnownFolders

        return KnownFolders(self.paths, self.personal) if self is self._first else self._first.known

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.paths, self.project, self.cwd, FilePolicy(self.has_trust))

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.settings, self.has_trust)

    def has_trust(self) -> bool:
        """No while the answer cannot be read, so that `doctor` still starts."""
        with contextlib.suppress(EarmarkError, OSError):
            formers = self.known.formers(self.project)
            return self.personal.trusts(
                self.project, (key for former in formers for key in former.trust_keys)
            )
        return False

    @cached_property
    def saved(self) -> "SavedFile":
        from earmark.stores.saved.file import SavedFile

        return SavedFile(self.paths, self.settings) if self is self._first else self._first.saved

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

        # There may be more projects than a process may have open files.
        stays_open = self is self._first
        self._has_strays = self._finds_strays()
        if self._has_strays:
            from earmark.stores.gathering import GatheringFile

            database: DatabaseFile = GatheringFile(
                self, self.policy, self.stray_finder, stays_open=stays_open
            )
        else:
            database = DatabaseFile(
                self.paths, self.settings, self.project, self.policy, stays_open=stays_open
            )
        if stays_open:
            self._closers.append(database.close)
        return database

    @property
    def stray_finder(self) -> "StrayFinder":
        from earmark.stores.strays import StrayFinder

        return StrayFinder(self.paths, self.settings, self.project, self.known)

    def strays(self) -> "list[Stray]":
        return self.stray_finder.find([str(self.cwd)])

    @cached_property
    def table(self) -> "ItemTable":
        from earmark.stores.workspace.items import ItemTable

        return ItemTable(self.database, self)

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
        from earmark.history.agents import all_readers, moved_homes
        from earmark.history.pi import PROJECT_SETTINGS, configured_folders

        of_project = self.cwd / PROJECT_SETTINGS
        is_heeded = os.path.exists(of_project) and self.policy.is_trusted(of_project)
        folders = configured_folders(self.paths, self.cwd, heeds_project=is_heeded)
        # Remembered, so that a shell without an agent's variables does not drop their conversations.
        with contextlib.suppress(EarmarkError, OSError):
            for folder in filter(Path.is_dir, folders):
                self.personal.visit_session_folder(folder)
            # pi itself may have followed a clone's setting to transcripts that came with it.
            for folder in self.personal.session_folders():
                if file_policy(self.paths, find_project(folder)).is_trusted(folder):
                    folders.append(folder)
        seen: dict[str, str] = {}
        with contextlib.suppress(EarmarkError, OSError):
            seen = self.personal.agent_folders()
        for home, agent in moved_homes(self.paths).items():
            if home not in seen and os.path.exists(home):
                self.personal.visit_agent_folder(home, agent)
        return all_readers(self.paths, self.settings, folders, seen)

    # What a store asks of its caller

    def why_withheld(self, *files: Path) -> str | None:
        return None

    def remember_directory(self) -> None:
        here = KnownDirectory.of(self.cwd, self.project)
        if here != self._remembered:
            self._remembered = here
            try:
                # Every prompt comes here, so a project that was last written as it is now is left at that.
                is_as_written = self.known.log.written_mark_at.get(here.root) == here.fingerprint
                if not is_as_written or self.known.regrouped(self.project):
                    self.follow()
                self.personal.note_directories([here])
                self.personal.note_agent_folders()
            except (EarmarkError, OSError):
                # A write to the project must work without it.
                self._remembered = None

    def follow(self) -> None:
        """Files under the project what it left in the data folder when it changed."""
        known, project = self.known, self.project
        if not project.root.is_dir():
            return
        from earmark.stores.following import Follower

        has_gained_git = project.repository and any(
            former.is_filed_by_path for former in known.formers(project)
        )
        has_regrouped = bool(known.regrouped(project))
        if has_gained_git and self.database.enabled:
            from earmark.stores.notes.renumbering import renumber

            renumber(self.table, self.settings)
        Follower(self.paths, project, known, self.personal).follow(self.database.path)
        if has_gained_git or has_regrouped:
            self.keep_out_of_git()
