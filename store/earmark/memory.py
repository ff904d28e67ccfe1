"""The library's front: `Memory` for a person, and `ModelMemory` for a model.

Each part is imported on first use, so that a command pays only for what it needs.
"""

import contextlib
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from earmark import kinds, policy
from earmark.backend import Backend
from earmark.errors import EarmarkError
from earmark.history.model import LiveSession
from earmark.item import Item
from earmark.search.query import Progress, Query, Scope
from earmark.system.paths import Paths, working_directory
from earmark.system.project import find_project

if TYPE_CHECKING:
    from earmark.context.handoffs import Handoffs
    from earmark.context.hooked import HookSession as HookSession
    from earmark.context.injection import Context
    from earmark.context.session import AgentSession
    from earmark.operations.links import Links
    from earmark.operations.lookup import Lookup
    from earmark.operations.plans import Plans
    from earmark.operations.records import Records
    from earmark.operations.removal import Removal
    from earmark.operations.saving import Saving
    from earmark.operations.trust import Trust
    from earmark.stores.notes.editor import Notes


class _Operations:
    """What a person and a model can both do, each through a backend of their own."""

    backend: Backend

    def _with_database(self) -> Backend:
        return self.backend

    @cached_property
    def lookup(self) -> "Lookup":
        from earmark.operations.lookup import Lookup

        return Lookup(self.backend)

    @cached_property
    def records(self) -> "Records":
        from earmark.operations.records import Records

        return Records(self._with_database())

    @cached_property
    def plans(self) -> "Plans":
        from earmark.operations.plans import Plans

        return Plans(self._with_database())

    @cached_property
    def links(self) -> "Links":
        from earmark.operations.links import Links

        return Links(self._with_database())

    @property
    def handoffs(self) -> "Handoffs":
        from earmark.context.handoffs import Handoffs

        return Handoffs(self._with_database())


class Memory(_Operations, Backend):
    """Everything that earmark knows from one directory. Opening and reading it write only to the cache."""

    def __init__(
        self,
        cwd: Path | str | None = None,
        *,
        paths: Paths | None = None,
        session: LiveSession | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        directory = working_directory() if cwd is None else Path(os.path.abspath(cwd))
        super().__init__(directory, paths or Paths.of_user(), session, on_progress=on_progress)
        self.backend = self
        # This is how the All scope learns of a project. Reading must work without it.
        with contextlib.suppress(EarmarkError, OSError):
            self.backend.personal.visit_directory(directory, self.backend.project)
        self.start_problems: list[str] = []

    @classmethod
    def of_session(cls, live: LiveSession, cwd: Path, began_in: Path | None) -> Self:
        """A session stays with the project that it began in, though the agent's shell may have left that."""
        if began_in:
            first, current = find_project(began_in), find_project(cwd)
            # Such as in the home folder.
            began_above_repository = current.git_dir and not first.git_dir
            if current.root != first.root and not began_above_repository:
                cwd = began_in
        return cls(cwd, session=live)

    def at(self, directory: Path) -> Any:
        if directory == self.cwd:
            return self
        if directory not in self._others:
            self._others[directory] = Backend(directory, self.paths, first=self)  # type: ignore[assignment]
        return self._others[directory]

    def is_trusted(self, *files: Path) -> bool:
        return self.policy.is_trusted(*files)

    def as_model(self) -> "ModelMemory":
        return ModelMemory(self.backend.for_model())

    @cached_property
    def saving(self) -> "Saving":
        from earmark.operations.saving import Saving

        return Saving(self.backend)

    @cached_property
    def removal(self) -> "Removal":
        from earmark.operations.removal import Removal

        return Removal(self.backend)

    @cached_property
    def trust(self) -> "Trust":
        from earmark.operations.trust import Trust

        return Trust(self.backend)

    @property
    def context(self) -> "Context":
        from earmark.context.injection import Context

        return Context(self.backend)

    @cached_property
    def agent_session(self) -> "AgentSession":
        from earmark.context.session import AgentSession

        return AgentSession(self.backend)

    def hook_session(self, limit: int, weigh: Callable[[str], int] = len) -> "HookSession":
        from earmark.context.hooked import HookSession

        return HookSession(self.backend, limit, weigh)

    def stamp(self, scope: Scope) -> object:
        """Differs from an earlier one if anything in the scope may have changed. Cheap enough to poll."""
        from earmark.stores.workspace.source import latest_change

        return self.backend.search.stamp(scope), latest_change(self.backend.table)

    def finish_interrupted(self) -> None:
        """Finishes the writes that a killed process left half done.

        Entering a `with` block calls it, and so does a door that stays open, before each piece of work.
        """
        from earmark.stores.workspace.source import has_unfinished_work

        backend = self.backend
        if os.path.exists(backend.paths.pending_import):
            from earmark.transfer.importing import finish_interrupted

            self.start_problems += finish_interrupted(backend, backend.search)
        # Someone who may not write still gets to read.
        with contextlib.suppress(EarmarkError, OSError):
            if has_unfinished_work(backend.table):
                backend.journal.settle()
                backend.database.scrub()

    def problems(self) -> list[str]:
        """What could not be read so far, each with its file and cure. The rest goes on working."""
        return [*self.start_problems, *super().problems()]

    def __enter__(self) -> Self:
        self.finish_interrupted()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class ModelMemory(_Operations):
    """All that a model's tools can reach. Take a new one for each call."""

    # What a search may be asked for.
    KINDS = policy.OFFERED_KINDS

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    @property
    def notes(self) -> "Notes":
        return self.backend.notes

    @property
    def has_notes(self) -> bool:
        return self.backend.notes_setup.is_usable

    @property
    def session_id(self) -> str | None:
        session = self.backend.session
        return session.id if session and session.id else None

    def why_tools_are_off(self, store: str) -> str | None:
        """It is quick: pi's first prompt waits for it."""
        if reason := self.backend.policy.why_tools_are_off(store):
            return reason
        return self.backend.notes_setup.why_off if store == kinds.NOTES else None

    def search(self, text: str, kind: str | None, limit: int) -> list[tuple[Item, tuple[str, ...]]]:
        """Each hit comes with the words that matched."""
        from earmark.operations.records import Records

        return Records(self.backend).retrieve(Query(text, "project", (kind,) if kind else (), limit=limit))

    def toggle(self, id_or_place: str) -> Item:
        from earmark.operations.records import Records

        return Records(self.backend).toggle(self.lookup.todo(id_or_place))

    def forget(self, id_or_prefix: str, reason: str) -> Item:
        item = self.lookup.item(id_or_prefix, *policy.CHANGEABLE_KINDS)
        self.backend.store_of(item).forget(item, reason)
        return item

    def remarks(self, kind: str | None) -> list[str]:
        """Why a search may have found less than there is."""
        backend = self.backend
        closed = [
            backend.policy.why_closed(kind) if kind else None,
            backend.why_withheld(backend.database.path),
        ]
        return [*filter(None, closed), *backend.problems()[:3]]

    def redacted(self, value: Any) -> Any:
        """Every result passes through this last."""
        return policy.redacted_json(value)

    def _with_database(self) -> Backend:
        """A database that is withheld would read as empty, which would mislead."""
        self.backend.table.refuse_if_closed()
        return self.backend
