"""Exchanging a project's memory through a git remote: fetch, merge here, push what the remote lacks.

Each push adds a random token, its round, to a list in the remote. A base counts only while its round is in
that list, so a push that may or may not have arrived, or a remote that was reset, deletes nothing by mistake.
"""

import contextlib
import io
import os
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.backend import Backend
from earmark.errors import Busy, EarmarkError, Refused
from earmark.item import SHORT_ID_LENGTH, random_id
from earmark.merge.plan import MergePlan, Mode, changes_between, plan_merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.report import ChangeCounts, Report
from earmark.merge.snapshot import NO_BASE, Base, NotesBase, Snapshot
from earmark.merge.sync_state import (
    SyncState,
    all_states,
    read_state,
    repository_for,
    state_file,
    write_state,
)
from earmark.operations.owed import store_last_handoff
from earmark.stores.notes.document import Document
from earmark.stores.notes.location import archive_file
from earmark.stores.notes.merge import digests, read_pieces
from earmark.stores.saved.merge import MESSAGE_PREFIX
from earmark.stores.workspace.bulk import rows_of_backup
from earmark.system.backups import Backups
from earmark.system.locks import locked
from earmark.system.project import Project, find_project
from earmark.system.salvage import is_database
from earmark.system.tracked import tracking_in_words
from earmark.text.clean import without_credentials
from earmark.transfer import jsonl
from earmark.transfer.apply import apply
from earmark.transfer.clones import Clone, is_same_project, read_clones, this_clone
from earmark.transfer.git_remote import BRANCH_PREFIX, GitFailed, Remote, opened
from earmark.transfer.git_settings import connection_settings
from earmark.transfer.held_back import Held, Outgoing
from earmark.transfer.naming import address_of, default_name

MEMORY_FILE = "memory.jsonl"
ROUNDS_FILE = "rounds"
CLONES_FILE = "clones"
MAX_CLONES = 50
MAX_ROUNDS = 10_000
ATTEMPTS = 5

_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"


class Sync:
    """Whatever `run` raises, `received` says what has been merged here."""

    def __init__(self, backend: Backend, remote: str | None, name: str | None, send: Sequence[str]) -> None:
        self._backend = backend
        backend.follow()
        self._state_file = state_file(backend.paths, backend.project)
        known = read_state(self._state_file)
        if remote is None and known is None:
            raise Refused("Name a git remote the first time, as in `earmark sync git@host:you/memory.git`.")
        if name is not None and not re.fullmatch(_NAME, name):
            raise Refused("A project's name consists of up to 100 letters, digits, `-` and `_`.")
        self._url = known.url if known and remote is None else address_of(backend, remote or "")
        if known and _has_grown(known, backend.project):
            # That name is the folder's, whose notes lie at the top there.
            known = None
        self.name = name or (known.name if known else default_name(backend, self._url))
        if any(len(item_id) < SHORT_ID_LENGTH for item_id in send):
            raise Refused("--send takes the id that `earmark sync` shows for an item that it holds back.")
        self._allowed = sorted({*send, *(known.allowed if known else ())})
        self._is_new_to_remote = known is None or (known.url, known.name) != (self._url, self.name)
        self._is_name_guessed = name is None and known is None
        self._clone = this_clone(backend.project.checkout) if backend.project.git_dir else None
        self.held: list[Held] = []
        self.received = Report()
        self.sent = ChangeCounts()
        # Set when the remote does not know this project: the names that it does know.
        self.other_names: list[str] | None = None

    @property
    def remote(self) -> str:
        return without_credentials(self._url)

    @property
    def branch(self) -> str:
        return BRANCH_PREFIX + self.name

    def run(self, *, dry_run: bool = False) -> None:
        self._refuse_untrusted()
        if not dry_run:
            # The other machine has none of this one's history.
            store_last_handoff(self._backend)
        with locked(self._backend.paths, self._state_file):
            known = read_state(self._state_file)
            try:
                self._run(dry_run)
            except EarmarkError:
                # A remote that was tried in vain does not replace the one that works.
                if known and known.url != self._url:
                    write_state(self._state_file, known)
                raise

    def _refuse_untrusted(self) -> None:
        """What comes back from the remote is untracked, and so would pass for the person's own."""
        backend = self._backend
        files = [file for path in ProjectFiles(backend).notes_paths for file in (path, archive_file(path))]
        if backend.workspace.enabled:
            files.append(backend.workspace.path)
        for file in files:
            if not backend.policy.is_trusted(file):
                raise Refused(
                    f"{tracking_in_words(file)}, so it may have come with a clone. Read it, run `earmark trust`, "
                    "and sync again."
                )

    def _run(self, dry_run: bool) -> None:
        project = self._backend.project
        settings = connection_settings(project.checkout, self._url) if project.git_dir else []
        with opened(
            self._url, self.name, repository_for(self._state_file), project.checkout, settings
        ) as remote:
            if self._is_new_to_remote:
                # The branch may well be missing, and then the list saves asking for it.
                names = remote.names()
                if self._is_name_guessed and self._clone:
                    self._tell_from_namesakes(remote, names, self._clone)
            head = remote.fetch()
            self.other_names = None if head else remote.names()
            for _ in range(ATTEMPTS):
                try:
                    self._exchange(remote, head, dry_run)
                    return
                except GitFailed as error:
                    before = head
                    remote.look_again()
                    with contextlib.suppress(GitFailed):
                        head = remote.fetch()
                    if head == before:
                        raise EarmarkError(
                            f"{self.remote} did not take the push. Nothing is lost: sync again once that is "
                            f"put right. git says: {error}"
                        ) from None
        raise Busy(f"Other machines keep pushing to {self.remote}. Nothing is lost; sync again in a moment.")

    def _tell_from_namesakes(self, remote: Remote, names: list[str], clone: Clone) -> None:
        """A merge of two projects cannot be taken back."""
        own_name = f"{self.name}-{clone.origin[1:9]}"
        if own_name not in names:
            others = _clones_at(remote, remote.fetch())
            if not others or any(is_same_project(clone, other) for other in others):
                return
            if not all(
                clone.is_hosted and other.is_hosted and clone.origin != other.origin for other in others
            ):
                raise Refused(
                    f"{self.remote} has a project with the same first commit, but another origin or other commits. "
                    f"Give this one a name of its own with --name, or `--name {self.name}` if the two are one."
                )
        self.name = own_name
        remote.choose(own_name)

    def _erased_in_former_clones(self) -> dict[str, int]:
        """A clone may be deleted before its purge is sent. Its backup still has the tombstones."""
        paths = self._backend.paths
        tombstones: dict[str, int] = {}
        for state in all_states(paths).values():
            if state.root and (state.url, state.name) == (self._url, self.name):
                for copy in Backups(paths, find_project(Path(state.root))).copies():
                    with contextlib.suppress(EarmarkError, OSError, sqlite3.Error):
                        if is_database(copy.path):
                            tombstones.update(rows_of_backup(copy.path).tombstones)
        return tombstones

    def to_json(self) -> dict[str, Any]:
        return {
            "remote": self.remote,
            "name": self.name,
            **self.received.to_json(),
            "sent": self.sent.to_json(),
            "held_back": [held._asdict() for held in self.held],
        }

    def _exchange(self, remote: Remote, head: str | None, dry_run: bool) -> None:
        theirs, rounds = self._read(remote, head) if head else (Snapshot(), [])
        known = read_state(self._state_file)
        bases = [base for token, base in known.bases.items() if token in rounds] if known else []
        base = bases[-1] if bases else NO_BASE
        inherited = {} if known else self._erased_in_former_clones()
        plan = plan_merge(ProjectFiles(self._backend), theirs, mode=Mode.SYNC, base=base, inherited=inherited)
        if not dry_run:
            [plan] = apply([plan])
        self.received.add(plan.report)
        outgoing, new_round = Outgoing(plan, self._allowed), random_id()
        self.held, has_news = outgoing.held, _has_news(outgoing.snapshot, theirs)
        if not dry_run:
            kept = {token: _base_after(plan, theirs) for token in rounds[-1:]}
            if has_news:
                kept[new_round] = _base_after(plan, outgoing.snapshot)
            root = str(self._backend.project.root)
            write_state(
                self._state_file, SyncState(self._url, self.name, kept, allowed=self._allowed, root=root)
            )
        if not has_news:
            return
        sent = changes_between(plan, outgoing.snapshot) if outgoing.held else plan.report.there
        sent.any = True
        if not dry_run:
            contents = {
                MEMORY_FILE: b"".join(jsonl.write_export("project", [outgoing.snapshot])),
                ROUNDS_FILE: "".join(f"{token}\n" for token in [*rounds, new_round][-MAX_ROUNDS:]).encode(),
                CLONES_FILE: self._clones_with_ours(remote, head),
            }
            remote.push(head, contents, f"Sync memory\n\n{sent}")
        self.sent = sent

    def _clones_with_ours(self, remote: Remote, head: str | None) -> bytes:
        clones = _clones_at(remote, head)
        if ours := self._clone:
            others = [clone for clone in clones if (clone.folder, clone.origin) != (ours.folder, ours.origin)]
            clones = [*others, ours]
        return "".join(f"{clone.line}\n" for clone in clones[-MAX_CLONES:]).encode()

    def _read(self, remote: Remote, head: str) -> tuple[Snapshot, list[str]]:
        content = remote.read(head, MEMORY_FILE)
        place = f"{MEMORY_FILE} on the branch {self.branch} of {self.remote}"
        snapshots = jsonl.read_export(io.BytesIO(content), place)[1] if content is not None else []
        if len(snapshots) != 1:
            raise Refused(
                f"The branch {self.branch} of {self.remote} holds something else than one project's memory, "
                "and was left alone. Choose another with --name."
            )
        return snapshots[0], (remote.read(head, ROUNDS_FILE) or b"").decode("utf-8", "replace").split()


def _clones_at(remote: Remote, head: str | None) -> list[Clone]:
    return read_clones(remote.read(head, CLONES_FILE) or b"") if head else []


def _has_grown(state: SyncState, project: Project) -> bool:
    """Whether the state is that of a folder above which `git init` has run since."""
    return project.root in Path(state.root).parents and os.path.isdir(state.root)


def _has_news(outgoing: Snapshot, theirs: Snapshot) -> bool:
    """The tombstones of messages, which may be of any project, go only along with something else."""
    erased = outgoing.erased_saved - theirs.erased_saved
    is_same_otherwise = outgoing._replace(erased_saved=theirs.erased_saved) == theirs
    return not is_same_otherwise or any(not id_.startswith(MESSAGE_PREFIX) for id_ in erased)


def _base_after(plan: MergePlan, there: Snapshot) -> Base:
    """What both sides have held once the plan is applied here, and the remote holds this."""
    notes = dict(plan.input.base.notes)
    for name, merged in plan.notes.items():
        pieces = read_pieces(Document(there.notes.get(name, "")))
        notes[name] = NotesBase(merged.after.created, digests(pieces))
    return Base(frozenset(there.saved) - plan.saved.not_taken, notes, frozenset(plan.unheard.tombstones))
