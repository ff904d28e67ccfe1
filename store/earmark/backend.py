"""One directory's stores and the index over them, as one caller may use them. Every operation takes one."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from earmark import kinds, policy
from earmark.history.model import LiveSession
from earmark.item import Item
from earmark.search.query import Progress, Query, Results, Scored
from earmark.settings import Settings
from earmark.stores.base import IndexSource, Store
from earmark.stores.directory import Stores
from earmark.system.paths import Paths
from earmark.system.project import Project

if TYPE_CHECKING:
    from earmark.search.engine import Search
    from earmark.search.history_store import HistoryStore
    from earmark.stores.known import KnownFolders
    from earmark.stores.saved.file import SavedFile
    from earmark.stores.workspace.connection import DatabaseFile


class Backend(Stores):
    """The person's, to whom nothing is closed."""

    is_global = False

    def __init__(
        self,
        cwd: Path,
        paths: Paths,
        session: LiveSession | None = None,
        *,
        first: Self | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        super().__init__(cwd, paths, session, first=first)
        self._on_progress = on_progress
        self._search: Search | None = None
        self._global: Backend | None = None

    def for_model(self) -> "Backend":
        return _ModelBackend(self, self.project.root)

    def reopen(self, cwd: Path) -> None:
        super().reopen(cwd)
        self._search = None
        self._global = None

    def at(self, directory: Path) -> Self:
        first = self._first
        if directory != self.paths.global_records.parent:
            return Stores.at(first, directory)
        if first._global is None:
            first._global = _GlobalBackend(directory, self.paths, first=cast(_GlobalBackend, first))
        first._global.session = first.session
        return cast(Self, first._global)

    @property
    def global_home(self) -> Self:
        """That of the records which hold in every project."""
        return self.at(self.paths.global_records.parent)

    def record_homes(self) -> list[Self]:
        """Those whose records hold here: this one, and then the global one if it has a database."""
        if self.is_global or not os.path.exists(self.paths.global_records):
            return [self]
        return [self, self.global_home]

    def record_with_key(self, key: str) -> Item | None:
        """The project's own wins over a global one."""
        return next((item for home in self.record_homes() for item in home.workspace.with_key(key)), None)

    def project_sources(self) -> list[IndexSource]:
        homes = self.record_homes() if self is self._first else [self]
        return [source for home in homes for source in Stores.project_sources(home)]

    def home_of(self, item: Item) -> Self:
        """The backend of the item's project, which the All scope may have found elsewhere."""
        if item.is_global:
            return self.global_home
        if item.store in (kinds.SAVED, kinds.HISTORY, kinds.INSTRUCTIONS) or item.cwd is None:
            return self
        other = self.at(Path(item.cwd))
        # The folder in which a record was made may since have become a repository of its own.
        if other.project.root == self.project.root or (
            item.store == kinds.WORKSPACE and self.table.get(item.id)
        ):
            return self
        return other

    def store_of(self, item: Item) -> Store:
        return self.home_of(item).store_named(item.store)

    def store_named(self, name: str) -> Store:
        return self.history if name == kinds.HISTORY else super().store_named(name)

    @property
    def history(self) -> "HistoryStore":
        from earmark.search.history_store import HistoryStore

        return HistoryStore(self, self.search)

    @property
    def search(self) -> "Search":
        """The whole index. An operation that a model may call uses the methods below."""
        return self._index()

    def find(self, query: Query) -> Results:
        return self._index().find(self._allowed(query))

    def count(self, query: Query) -> int:
        return self._index().count(self._allowed(query))

    def ask(self, query: Query) -> list[Scored]:
        return self._index().ask(self._allowed(query))

    def starting_with(self, prefix: str, query: Query) -> list[Item]:
        return self._index().starting_with(prefix, self._allowed(query))

    def with_ids(self, ids: Sequence[str], query: Query) -> list[Item]:
        return self._index().with_ids(ids, self._allowed(query)) if ids else []

    def drop_vector(self, forgotten: Item) -> None:
        if self.paths.has_meaning:
            self._index().drop_vectors([forgotten.id])

    def checking_once(self) -> AbstractContextManager[None]:
        return self._index().checking_once()

    def problems(self) -> list[str]:
        """What could not be read so far, each with its file and cure. The rest goes on working."""
        search = self._first._search
        return [*self.settings.problems, *(search.problems() if search else ())]

    def _allowed(self, query: Query) -> Query:
        return query

    def _index(self) -> "Search":
        first = self._first
        if first._search is None:
            from earmark.search.engine import Search

            first._search = Search(first, first._on_progress)
            self._closers.append(first._search.close)
        return first._search


class _GlobalBackend(Backend):
    """The global records, as a project that has a database and nothing else."""

    is_global = True

    def _open(self, cwd: Path) -> None:
        super()._open(cwd)
        # Whatever repository or project the data folder lies in.
        self.cwd, self.project = cwd, Project(root=cwd, checkout=cwd)

    @cached_property
    def database(self) -> "DatabaseFile":
        from earmark.stores.workspace.global_file import GlobalFile

        database = GlobalFile(self.paths, self.settings, self.project, self.policy, stays_open=True)
        self._closers.append(database.close)
        return database

    def has_trust(self) -> bool:
        return True

    def remember_directory(self) -> None:
        """It is found without that."""

    def follow(self) -> None:
        """It has never been anywhere else."""


class _ModelBackend(Backend):
    """The same files and connections, with `policy` asked at every way in.

    A database that is withheld reads as empty and refuses writes, and a withheld notes file refuses both.
    """

    author = "model"

    def __init__(self, own: Backend, project_root: Path) -> None:
        self._own = own
        self._project_root = project_root
        self.cwd, self.paths, self.project, self.session = own.cwd, own.paths, own.project, own.session
        self.personal, self.notes_state, self.is_global = own.personal, own.notes_state, own.is_global

    def for_model(self) -> Backend:
        return self

    def at(self, directory: Path) -> Self:
        return self if directory == self.cwd else type(self)(self._own.at(directory), self._project_root)

    def why_withheld(self, *files: Path) -> str | None:
        if self.project.root != self._project_root and not self.is_global:
            return policy.OTHER_PROJECT
        return self._own.policy.why_withheld(*files)

    def remember_directory(self) -> None:
        self._own.remember_directory()

    def problems(self) -> list[str]:
        """Those of a clone's settings quote what a stranger wrote."""
        untrusted = tuple(map(str, self.settings.untrusted_files))
        return [problem for problem in self._own.problems() if not problem.startswith(untrusted)]

    @cached_property
    def settings(self) -> Settings:
        return self._own.settings

    @cached_property
    def known(self) -> "KnownFolders":
        return self._own.known

    @cached_property
    def database(self) -> "DatabaseFile":
        return self._own.database

    @cached_property
    def saved(self) -> "SavedFile":
        raise policy.refuse_for_model("saved messages")

    @property
    def search(self) -> "Search":
        raise policy.refuse_for_model("the whole index")

    def _allowed(self, query: Query) -> Query:
        return query._replace(for_model=True)

    def _index(self) -> "Search":
        return self._own._index()
