"""Keeps the database in step with pi.md, whenever a process dies.

A write to pi.md first leaves an intent here, which changes nothing that a reader sees. The file's atomic
replacement is the moment of commit: whoever next finds the new content applies the intent, exactly once.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from earmark import clock
from earmark.errors import EarmarkError
from earmark.item import Item, random_id
from earmark.stores.workspace.model import LINK, NO_MAKER, Record
from earmark.stores.workspace.rows import to_json
from earmark.system.files import read_file
from earmark.text.clean import encodable

if TYPE_CHECKING:
    from earmark.stores.workspace.store import Workspace

SOURCE_RELATION = "derived_from"
_WITNESS_LINES = 20
_MAX_NOTES_BYTES = 256 * 1024 * 1024


class Change(Protocol):
    """One entry of pi.md, before and after a write."""

    @property
    def before(self) -> Item | None: ...

    @property
    def after(self) -> Item | None: ...

    @property
    def snippet(self) -> Mapping[str, Any] | None:
        """Of a removed entry: what puts it back."""


class Purpose(NamedTuple):
    """What a write to pi.md means, where the write alone does not say."""

    reason: str = ""
    # The removed entry is erased, not moved to the trash.
    erases: bool = False
    # The entry row that the added entry comes back to.
    restores: str | None = None
    # What the added entry was made from.
    source: str | None = None


_purpose: ContextVar[Purpose | None] = ContextVar("purpose", default=None)


class Journal:
    def __init__(self, workspace: "Workspace") -> None:
        self._workspace = workspace
        # While an intent is applied: who wrote pi.md, which may have been another process.
        self.maker: Mapping[str, Any] | None = None

    @contextmanager
    def meaning(self, purpose: Purpose) -> Iterator[None]:
        """Writes to pi.md in this block have the purpose, and fail if the database cannot follow them."""
        token = _purpose.set(purpose)
        try:
            yield
        finally:
            _purpose.reset(token)

    @contextmanager
    def recording(self, path: Path, old: bytes, new: bytes, changes: Sequence[Change]) -> Iterator[None]:
        """Goes round the replacement of a notes file, with that file's lock held."""
        intent = None
        try:
            intent = self._begin(path, old, new, changes)
        except (EarmarkError, OSError):
            # The notes stay usable while the database is not, unless it would lose track of an entry.
            if _purpose.get() or self._has_entry_row(changes):
                raise
        try:
            yield
        finally:
            if intent:
                # If this fails, the next reader settles it.
                with suppress(EarmarkError, OSError):
                    self.settle(finished=intent)

    def settle(self, finished: str | None = None) -> None:
        """Applies the intents whose file was replaced. Any other may belong to a writer still at work."""
        workspace = self._workspace
        with workspace.file.reading():
            intents = workspace.query("SELECT id, path, body FROM intents ORDER BY rowid")
        for intent_id, path, stored in intents:
            # One that cannot be understood stays until the next write to its file, and harms nothing.
            with suppress(ValueError, LookupError, TypeError):
                body = json.loads(stored)
                is_published = _is_published(workspace.project.root / path, body)
                if is_published or intent_id == finished:
                    with workspace.file.writing() as connection:
                        claimed = connection.execute(
                            "DELETE FROM intents WHERE id = ?", (intent_id,)
                        ).rowcount
                        if claimed and is_published:
                            self._apply(body)

    def _begin(self, path: Path, old: bytes, new: bytes, changes: Sequence[Change]) -> str | None:
        workspace = self._workspace
        folder = workspace.relative(path.parent)
        if not workspace.enabled or folder is None:
            return None
        purpose = _purpose.get()
        steps = [_step(change, purpose) for change in changes]
        place = encodable(os.path.relpath(path, workspace.project.root))
        if workspace.query("SELECT 1 FROM intents WHERE path = ?", place):
            # We hold the file's lock, so the writers of the intents that stay died before they published.
            self.settle()
            with workspace.file.writing(back_up=False) as connection:
                connection.execute("DELETE FROM intents WHERE path = ?", (place,))
        if not steps:
            return None
        body = {
            "old": _digest(old),
            "new": _digest(new),
            "witness": _witness(old, new),
            "steps": steps,
            "purpose": (purpose or Purpose())._asdict(),
            "maker": workspace.provenance() | {"cwd": folder},
        }
        intent = random_id()
        with workspace.file.writing(back_up=False) as connection:
            connection.execute("INSERT INTO intents VALUES (?, ?, ?)", (intent, place, to_json(body)))
        return intent

    def _has_entry_row(self, changes: Sequence[Change]) -> bool:
        with suppress(EarmarkError, OSError):
            return any(change.before and self._workspace.entry_row(change.before.id) for change in changes)
        return False

    def _apply(self, body: Mapping[str, Any]) -> None:
        workspace, purpose, maker = self._workspace, Purpose(**body["purpose"]), body["maker"]
        # Twins take over each other's ids: find every entry row before moving any, and add entries last.
        known = [(step, workspace.entry_row(step["old_id"])) for step in body["steps"] if step["old_id"]]
        self.maker = maker
        try:
            for step, entry_row in known:
                if entry_row or not step["is_same"]:
                    follow = self._edited if step["new_id"] else self._removed
                    follow(entry_row or self._adopted(step, maker), step, purpose)
            for step in body["steps"]:
                if not step["old_id"]:
                    self._added(step, purpose, maker)
                if purpose.source and not step["is_same"] and (made := workspace.entry_row(step["new_id"])):
                    workspace.add(
                        LINK, "", source=made.id, target=purpose.source, relation=SOURCE_RELATION, **maker
                    )
        finally:
            self.maker = None

    def _adopted(self, step: Mapping[str, Any], maker: Mapping[str, Any]) -> Record:
        """An entry that was written by hand, by another program, or while the database was off."""
        return self._workspace.add_entry_row(
            step["old_id"], step["kind"], action="found", cwd=maker["cwd"], **NO_MAKER
        )

    def _added(self, step: Mapping[str, Any], purpose: Purpose, maker: Mapping[str, Any]) -> None:
        workspace, entry = self._workspace, step["new_id"]
        if purpose.restores and (trashed := workspace.get(purpose.restores)):
            emptied: dict[str, Any] = {
                "text": "",
                "status": None,
                "details": {},
                "trashed": None,
                "trash_reason": None,
            }
            self._keep_alias(trashed, entry)
            workspace.change(trashed, "restored", before={}, entry=entry, **emptied)
        elif left_behind := workspace.entry_row(entry):
            workspace.change(left_behind, "added", before={}, **maker)
        else:
            workspace.add_entry_row(entry, step["kind"], action="added", **maker)

    def _edited(self, entry_row: Record, step: Mapping[str, Any], purpose: Purpose) -> None:
        self._keep_alias(entry_row, step["new_id"])
        action = "renumbered" if step["is_same"] else step["new_status"] or "edited"
        self._workspace.change(entry_row, action, purpose.reason, before=step["before"], entry=step["new_id"])

    def _removed(self, entry_row: Record, step: Mapping[str, Any], purpose: Purpose) -> None:
        if purpose.erases:
            self._workspace.erase(entry_row.id)
            return
        self._workspace.change(
            entry_row,
            "forgotten",
            purpose.reason,
            before={},
            trashed=clock.now(),
            trash_reason=purpose.reason or None,
            **step["kept"],
        )

    def _keep_alias(self, entry_row: Record, new_id: str) -> None:
        if entry_row.entry != new_id:
            with self._workspace.writing() as connection:
                connection.execute(
                    "INSERT OR REPLACE INTO aliases VALUES (?, ?)", (entry_row.entry, entry_row.id)
                )


def _step(change: Change, purpose: Purpose | None) -> dict[str, Any]:
    old, new = change.before, change.after
    entry = old or new
    assert entry is not None
    step: dict[str, Any] = {
        "kind": entry.kind,
        "old_id": old and old.id,
        "new_id": new and new.id,
        "is_same": False,
    }
    if old and new:
        before = {
            name: getattr(old, name)
            for name in ("text", "status")
            if getattr(old, name) != getattr(new, name)
        }
        step["is_same"] = not before
        step["new_status"] = new.status if "status" in before else None
        # A session's block is rewritten often, and also by a purge, whose text must not live on here.
        step["before"] = {} if old.kind == "session" else before
    elif old and not (purpose and purpose.erases):
        details = {"snippet": change.snippet, "notes_file": os.path.basename(old.details.get("file", ""))}
        step["kept"] = {
            "text": old.text,
            "status": old.status,
            "time": old.time or clock.now(),
            "details": details,
        }
    return step


def _digest(content: bytes) -> str:
    from hashlib import blake2b  # Loads OpenSSL, which readers can do without.

    return blake2b(content, digest_size=12).hexdigest()


def _witness(old: bytes, new: bytes) -> tuple[list[str], list[str]]:
    """Digests of some lines that the write takes away, and of some that it brings."""
    old_lines, new_lines = set(old.splitlines()), set(new.splitlines())
    taken, brought = _telling(old_lines - new_lines), _telling(new_lines - old_lines)
    return sorted(taken - brought)[:_WITNESS_LINES], sorted(brought - taken)[:_WITNESS_LINES]


def _telling(lines: Iterable[bytes]) -> set[str]:
    return {_digest(line.strip()) for line in lines if not line.startswith(b"lastUpdated")}


def _is_published(path: Path, body: Mapping[str, Any]) -> bool:
    content = read_file(path, _MAX_NOTES_BYTES) or b""
    if (digest := _digest(content)) in (body["new"], body["old"]):
        return bool(digest == body["new"])
    # The file was edited by hand after the crash. Go by which version's lines it holds.
    lines, (taken, brought) = _telling(content.splitlines()), body["witness"]
    agreeing = sum(line not in lines for line in taken) + sum(line in lines for line in brought)
    return 2 * agreeing > len(taken) + len(brought)
