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
from earmark.settings import Settings
from earmark.system.paths import Paths, working_directory
from earmark.system.project import find_project, inode_of, is_common_ground, real_folder

# Those with `as` are the types of results, which doors name in their annotations.
if TYPE_CHECKING:
    from earmark.context.block import Block as Block
    from earmark.context.block import Entry as Entry
    from earmark.context.block import Injection as Injection
    from earmark.context.digest import Digest as Digest
    from earmark.context.handoffs import Handoffs
    from earmark.context.hooked import HookSession as HookSession
    from earmark.context.injection import Context
    from earmark.context.session import AgentSession
    from earmark.doctor.checkup import Doctor
    from earmark.operations.continuing import Continuation as Continuation
    from earmark.operations.continuing import Continuing
    from earmark.operations.inbox import Inbox
    from earmark.operations.inbox import Learned as Learned
    from earmark.operations.inbox import Suggestion as Suggestion
    from earmark.operations.instructions.front import InstructionFile as InstructionFile
    from earmark.operations.instructions.front import Instructions
    from earmark.operations.instructions.problem import Problem as Problem
    from earmark.operations.instructions.promoting import Promotion as Promotion
    from earmark.operations.links import Links
    from earmark.operations.links import Node as Node
    from earmark.operations.links import Tree as Tree
    from earmark.operations.lookup import Lookup
    from earmark.operations.meaning import MeaningState as MeaningState
    from earmark.operations.meaning import MeaningSwitch
    from earmark.operations.plans import Plans
    from earmark.operations.quoting import Quoting
    from earmark.operations.records import Records
    from earmark.operations.removal import Removal
    from earmark.operations.saving import Saving
    from earmark.operations.trust import Trust
    from earmark.operations.why import Explanation
    from earmark.operations.writing import Writing
    from earmark.search.engine import Search
    from earmark.search.listed import Listed as Listed
    from earmark.stores.notes.editor import Notes as Notes
    from earmark.stores.notes.setup import NotesSetup as NotesSetup
    from earmark.stores.workspace.plans import Plan as Plan
    from earmark.transfer.front import Transfer


class _Operations:
    """What a person and a model can both do, each through a backend of their own."""

    # For the library's own use. Doors never touch it.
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
    def notes(self) -> "Notes":
        return self.backend.notes

    @property
    def handoffs(self) -> "Handoffs":
        from earmark.context.handoffs import Handoffs

        return Handoffs(self._with_database())


class Memory(_Operations):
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
        self.backend = Backend(directory, paths or Paths.of_user(), session, on_progress=on_progress)
        self.paths = self.backend.paths
        self._opened_at = directory, inode_of(directory)
        self._start_problems: list[str] = []
        self._arrive(directory)

    def _arrive(self, directory: Path) -> None:
        self.cwd, self.project = directory, self.backend.project
        # This is how the All scope learns of a project. Reading must work without it.
        with contextlib.suppress(EarmarkError, OSError):
            self.backend.personal.visit_directory(directory, self.project)

    def refresh(self) -> None:
        """For a door that stays open: the settings may have changed, or the project, or its place."""
        from earmark.stores.known import whereabouts

        directory = whereabouts(*self._opened_at)
        if real_folder(str(directory)) != str(self.backend.cwd) or not self.backend.look_again():
            self.backend.reopen(directory)
            self._arrive(directory)
        self.settings.refresh()

    @classmethod
    def of_session(cls, live: LiveSession, cwd: Path, began_in: Path | None) -> Self:
        """A session stays with the project that it began in, though the agent's shell may have left that."""
        if began_in:
            first, current = find_project(began_in), find_project(cwd)
            began_above_repository = current.git_dir and (
                not first.git_dir or is_common_ground(str(first.root))
            )
            if current.root != first.root and not began_above_repository:
                cwd = began_in
        return cls(cwd, session=live)

    @staticmethod
    def preload() -> None:
        """For a process that waits to be used: imports the parts that the picker needs."""
        from earmark.history import claude, codex, gemini, omp, opencode, pi  # noqa: F401
        from earmark.operations import quoting, removal, saving  # noqa: F401
        from earmark.search import background, engine, instruction_scopes, syntax  # noqa: F401
        from earmark.stores import strays  # noqa: F401
        from earmark.stores.instructions import source as _instructions  # noqa: F401
        from earmark.stores.notes import source as _notes  # noqa: F401
        from earmark.stores.workspace import source as _workspace  # noqa: F401

        syntax.parse("a")

    def for_model(self) -> "ModelMemory":
        return ModelMemory(self.backend.for_model())

    @property
    def session(self) -> LiveSession | None:
        """The conversation of the agent that earmark runs in. Its door replaces this as that moves on."""
        return self.backend.session

    @session.setter
    def session(self, live: LiveSession | None) -> None:
        self.backend.session = live

    @property
    def settings(self) -> Settings:
        return self.backend.settings

    @property
    def search(self) -> "Search":
        return self.backend.search

    @property
    def notes_setup(self) -> "NotesSetup":
        """The part of `notes` that is quick to load."""
        return self.backend.notes_setup

    @cached_property
    def saving(self) -> "Saving":
        from earmark.operations.saving import Saving

        return Saving(self.backend)

    @cached_property
    def quoting(self) -> "Quoting":
        from earmark.operations.quoting import Quoting

        return Quoting(self.backend)

    @cached_property
    def writing(self) -> "Writing":
        from earmark.operations.writing import Writing

        return Writing(self.backend)

    @cached_property
    def removal(self) -> "Removal":
        from earmark.operations.removal import Removal

        return Removal(self.backend)

    @property
    def continuing(self) -> "Continuing":
        from earmark.operations.continuing import Continuing

        return Continuing(self.backend)

    @property
    def inbox(self) -> "Inbox":
        from earmark.operations.inbox import Inbox

        return Inbox(self.backend)

    @property
    def instructions(self) -> "Instructions":
        """The agents' instruction files as they are at this moment: their `problems`, and promoting a record."""
        from earmark.operations.instructions.front import Instructions

        return Instructions(self.backend)

    @cached_property
    def trust(self) -> "Trust":
        from earmark.operations.trust import Trust

        return Trust(self.backend)

    @property
    def meaning(self) -> "MeaningSwitch":
        from earmark.operations.meaning import MeaningSwitch

        return MeaningSwitch(self.backend)

    @property
    def transfer(self) -> "Transfer":
        from earmark.transfer.front import Transfer

        return Transfer(self.backend)

    @property
    def doctor(self) -> "Doctor":
        from earmark.doctor.checkup import Doctor

        return Doctor(self.backend, self._start_problems)

    @property
    def context(self) -> "Context":
        from earmark.context.injection import Context

        return Context(self.backend)

    @cached_property
    def agent_session(self) -> "AgentSession":
        from earmark.context.session import AgentSession

        return AgentSession(self.backend)

    def told_at_calls(self, told: "Injection") -> "list[Entry]":
        """What tool calls may add to what a model was `told`, each with its occasion as the reason."""
        from earmark.context.at_call import waiting

        return waiting(self.backend, told)

    def hook_session(self, limit: int, weigh: Callable[[str], int] = len) -> "HookSession":
        from earmark.context.hooked import HookSession

        return HookSession(self.backend, limit, weigh)

    def configure(self, name: str, value: Any, *, for_project: bool | None = None) -> Path:
        """Stores a setting and gives the file. By default that is where the value will take effect."""
        from earmark.operations.configuring import configure

        return configure(self.backend, name, value, for_project=for_project)

    def why(self, place: str) -> "Explanation":
        """The edits that wrote `FILE`, `FILE:LINE` or `FILE:LINE-LINE`, each with the request that led to it."""
        from earmark.operations.why import explain_lines

        return explain_lines(self.backend, place)

    def past_queries(self) -> list[str]:
        return self.backend.personal.queries()

    def note_query(self, text: str) -> None:
        self.backend.personal.note_query(text)

    def note_session_folder(self, folder: Path) -> None:
        """Nothing but a running pi can tell where `--session-dir` points."""
        if not folder.is_relative_to(self.paths.pi_agent / "sessions"):
            self.backend.personal.note_session_folder(folder)

    def cancel_waits(self) -> None:
        """Makes the saves that wait for pi-recall's lock in other threads raise Cancelled."""
        self.backend.saved.cancel_waits()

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

            self._start_problems += finish_interrupted(backend)
        # Someone who may not write still gets to read.
        for home in backend.record_homes():
            with contextlib.suppress(EarmarkError, OSError):
                if has_unfinished_work(home.table):
                    home.journal.settle()
                    home.database.scrub()
        with contextlib.suppress(OSError):
            if os.listdir(self.paths.pending_erasures):
                self._start_problems += self.removal.finish_interrupted()

    def problems(self) -> list[str]:
        """What could not be read so far, each with its file and cure. The rest goes on working."""
        return [*self._start_problems, *self.backend.problems()]

    def close(self) -> None:
        self.backend.close()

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

    def search(
        self, text: str, kind: str | None, limit: int, file: str | None = None
    ) -> list[tuple[Item, tuple[str, ...]]]:
        """Each hit comes with the words that matched."""
        from earmark.operations.records import Records

        query = Query(text, "project", (kind,) if kind else (), limit=limit, file=file)
        return Records(self.backend).retrieve(query)

    def toggle(self, id_or_place: str) -> Item:
        from earmark.operations.records import Records

        return Records(self.backend).toggle(self.lookup.todo(id_or_place))

    def forget(self, id_or_prefix: str, reason: str) -> Item:
        from earmark.operations.removal import Removal

        item = self.lookup.item(id_or_prefix, *policy.CHANGEABLE_KINDS)
        Removal(self.backend).forget(item, reason)
        return item

    def remarks(self, kind: str | None) -> list[str]:
        """Why a search may have found less than there is."""
        backend = self.backend
        closed = [
            backend.policy.why_closed(kind) if kind else None,
            backend.why_withheld(backend.database.path),
        ]
        return [*filter(None, closed), *backend.problems()[:3]]

    @staticmethod
    def redacted(value: Any) -> Any:
        """Every result passes through this last."""
        return policy.redacted_json(value)

    def _with_database(self) -> Backend:
        """A database that is withheld would read as empty, which would mislead."""
        self.backend.table.refuse_if_closed()
        return self.backend
