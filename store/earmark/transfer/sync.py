"""Exchanging a project's memory through a git remote: fetch, merge here, push what the remote lacks.

Each push adds a random token, its round, to a list in the remote. A base counts only while its round is in
that list, so a push that may or may not have arrived, or a remote that was reset, deletes nothing by mistake.
"""

import contextlib
import io
import os
import re
import unicodedata
from pathlib import Path
from typing import Any

from earmark.backend import Backend
from earmark.errors import Busy, EarmarkError, Refused, StoreError
from earmark.item import derived_id, random_id
from earmark.merge.plan import MergePlan, Mode, plan_merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.report import ChangeCounts, Report
from earmark.merge.snapshot import NO_BASE, Base, NotesBase, Snapshot
from earmark.merge.sync_state import SyncState, read_state, repository_for, state_file, write_state
from earmark.stores.notes.location import archive_file
from earmark.stores.notes.merge import digests
from earmark.system.locks import locked
from earmark.system.project import find_project
from earmark.transfer import jsonl
from earmark.transfer.apply import apply
from earmark.transfer.git_remote import BRANCH_PREFIX, GitFailed, Remote, opened, run_git, without_credentials
from earmark.transfer.secret_check import refuse_secrets_in

MEMORY_FILE = "memory.jsonl"
ROUNDS_FILE = "rounds"
MAX_ROUNDS = 10_000
ATTEMPTS = 5

_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"


class Sync:
    """Whatever `run` raises, `received` says what has been merged here."""

    def __init__(self, backend: Backend, remote: str | None = None, name: str | None = None) -> None:
        self._backend = backend
        self._state_file = state_file(backend.paths, backend.project)
        known = read_state(self._state_file)
        if remote is None and known is None:
            raise Refused("Name a git remote the first time, as in `earmark sync git@host:you/memory.git`.")
        if name is not None and not re.fullmatch(_NAME, name):
            raise Refused("A project's name consists of up to 100 letters, digits, `-` and `_`.")
        self._url = known.url if known and remote is None else self._address(remote or "")
        self.name = name or (known.name if known else self._default_name())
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
                    f"git tracks {file}, so it may have come with a clone. Read it, run `earmark trust`, "
                    "and sync again."
                )

    def _run(self, dry_run: bool) -> None:
        with opened(self._url, self.name, repository_for(self._state_file)) as remote:
            heads = remote.heads()
            self.other_names = None if self.name in heads else sorted(heads)
            for _ in range(ATTEMPTS):
                head = remote.fetch() if self.name in heads else None
                try:
                    self._exchange(remote, head, dry_run)
                    return
                except GitFailed as error:
                    with contextlib.suppress(GitFailed):
                        heads = remote.heads()
                    if heads.get(self.name) == head:
                        raise EarmarkError(
                            f"{self.remote} did not take the push. Nothing is lost: sync again once that is "
                            f"put right. git says: {error}"
                        ) from None
        raise Busy(f"Other machines keep pushing to {self.remote}. Nothing is lost; sync again in a moment.")

    def to_json(self) -> dict[str, Any]:
        return {
            "remote": self.remote,
            "name": self.name,
            **self.received.to_json(),
            "sent": self.sent.to_json(),
        }

    def _exchange(self, remote: Remote, head: str | None, dry_run: bool) -> None:
        theirs, rounds = self._read(remote, head) if head else (Snapshot(), [])
        known = read_state(self._state_file)
        bases = [base for token, base in known.bases.items() if token in rounds] if known else []
        base = bases[-1] if bases else NO_BASE
        plan = plan_merge(ProjectFiles(self._backend), theirs, mode=Mode.SYNC, base=base)
        if not dry_run:
            [plan] = apply([plan])
        self.received.add(plan.report)
        has_news, new_round = plan.outgoing != theirs, random_id()
        if not dry_run:
            kept = {token: _base_after(plan, is_pushed=False) for token in rounds[-1:]}
            if has_news:
                kept[new_round] = _base_after(plan, is_pushed=True)
            write_state(self._state_file, SyncState(self._url, self.name, kept))
        if not has_news:
            return
        refuse_secrets_in(plan)
        plan.report.there.any = True
        if not dry_run:
            contents = {
                MEMORY_FILE: b"".join(jsonl.write_export("project", [plan.outgoing])),
                ROUNDS_FILE: "".join(f"{token}\n" for token in [*rounds, new_round][-MAX_ROUNDS:]).encode(),
            }
            remote.push(head, contents, f"Sync memory\n\n{plan.report.there}")
        self.sent = plan.report.there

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

    def _address(self, remote: str) -> str:
        """A remote of the project's repository, a folder, or anything else that git takes."""
        backend = self._backend
        if not remote.strip() or remote.startswith("-"):
            raise Refused(f"{remote!r} is no git remote. Give an address or a folder.")
        relative_to = backend.cwd
        if backend.project.git_dir:
            with contextlib.suppress(GitFailed):
                named = os.fsdecode(run_git(backend.cwd, "remote", "get-url", "--", remote)).strip()
                pushed = run_git(
                    backend.cwd, "config", "--default", named, "--get", f"remote.{remote}.pushurl"
                )
                if (elsewhere := os.fsdecode(pushed).strip()) != named:
                    raise Refused(
                        f"The remote {remote} is fetched from {without_credentials(named)} but pushed to "
                        f"{without_credentials(elsewhere)}. Give the address that you mean."
                    )
                remote, relative_to = named, backend.project.checkout
        # As git decides: a colon before any slash makes it an address.
        is_folder = ":" not in remote.partition("/")[0]
        return os.path.abspath(relative_to / os.path.expanduser(remote)) if is_folder else remote

    def _default_name(self) -> str:
        """The first commit is the same in every clone, wherever it lies and whatever its origin is called."""
        project = self._backend.project
        if project.common_dir and (project.common_dir / "shallow").exists():
            raise Refused(
                "This is a shallow clone, which lacks the first commit that identifies a project. "
                "Give --name, as `earmark sync` shows it on another machine."
            )
        if project.git_dir:
            with contextlib.suppress(GitFailed):
                first = run_git(
                    self._backend.cwd, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"
                )
                return first.decode()[:12]
        name = _name_for_folder(project.root.name)
        self._refuse_namesake(name)
        return name

    def _refuse_namesake(self, name: str) -> None:
        """Two folders called `docs` are seldom one project, and a merge cannot be taken back."""
        backend = self._backend
        roots = {Path(known.root) for known in backend.personal.directories()} - {backend.project.root}
        for root in sorted(filter(Path.is_dir, roots)):
            with contextlib.suppress(StoreError):
                other = read_state(state_file(backend.paths, find_project(root)))
                if other and (other.url, other.name) == (self._url, name):
                    raise Refused(
                        f"{root} already syncs with this remote as {name}. Give this project another name "
                        f"with --name, or `--name {name}` if the two are one."
                    )


def _base_after(plan: MergePlan, *, is_pushed: bool) -> Base:
    """What both sides have held once the plan is applied here."""
    notes = dict(plan.input.base.notes)
    for name, merged in plan.notes.items():
        there = merged.after if is_pushed else merged.theirs
        notes[name] = NotesBase(merged.after.created, digests(there.pieces))
    saved = plan.saved.outgoing if is_pushed else plan.input.theirs.saved
    return Base(frozenset(saved) - plan.saved.not_taken, notes)


def _name_for_folder(folder: str) -> str:
    plain = "-".join(re.findall("[A-Za-z0-9_]+", folder)).strip("_-")[:90] or "project"
    # Some file systems take accents apart.
    return plain if folder.isascii() else f"{plain}-{derived_id(unicodedata.normalize('NFC', folder))[:8]}"
