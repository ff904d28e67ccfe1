"""Keeps the database in step with pi.md, whenever a process dies.

A write to pi.md first leaves an intent here, which changes nothing that a reader sees. The file's atomic
replacement is the moment of commit: whoever next finds the new content applies the intent, exactly once.
"""

import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from earmark import clock
from earmark.arguments import SOURCE_RELATION
from earmark.errors import EarmarkError, Refused
from earmark.item import Item, blake2b, random_id
from earmark.stores.workspace.entry_rows import EntryRows
from earmark.stores.workspace.marks import cut_stretches, phrases_of
from earmark.stores.workspace.model import LINK, NO_MAKER, Record
from earmark.stores.workspace.rows import to_json
from earmark.system.files import read_file
from earmark.text.clean import encodable

_MAX_NOTES_BYTES = 256 * 1024 * 1024

# The provenance of whoever wrote pi.md, which may have been another process.
_Maker = Mapping[str, Any]
# What happened to one entry, as it is stored in an intent.
_Step = Mapping[str, Any]


class EntryChange(NamedTuple):
    """One entry of pi.md before and after a write. None stands for its absence."""

    before: Item | None
    after: Item | None
    # Of a removed entry: the fields of the Snippet that puts it back.
    snippet: dict[str, Any] | None = None
    # Of a TODO that was ticked or moved: where it stood among its siblings.
    place: int | None = None


class Purpose(NamedTuple):
    """What a write to pi.md means, where the write alone does not say."""

    reason: str = ""
    # The removed entry is erased, not moved to the trash.
    erases: bool = False
    # The row that the added entry comes back to.
    restores: str | None = None
    # What the added entry was made from.
    source: str | None = None


class Journal:
    """`entry_ids` gives the ids of the entries that a notes file holds now."""

    def __init__(self, rows: EntryRows, entry_ids: Callable[[Path], Collection[str]]) -> None:
        self.rows = rows
        self._table = rows.table
        self._entry_ids = entry_ids

    @contextmanager
    def recording(
        self, path: Path, old: bytes, new: bytes, changes: Sequence[EntryChange], purpose: Purpose | None
    ) -> Iterator[None]:
        """Goes round the replacement of a notes file, with that file's lock held.

        A write that has a purpose, or takes text away, fails if the database is on and cannot follow it.
        """
        table, intent = self._table, None
        changes = [change for change in changes if change.before != change.after]
        takes_text = any(map(_takes_text, changes))
        if takes_text and table.file.enabled and (reason := table.caller.why_withheld(table.file.path)):
            raise Refused(f"Nothing was changed, since the old text could not be kept: {reason}")
        try:
            intent = self._begin(path, old, new, changes, purpose or Purpose())
        except (EarmarkError, OSError):
            # The notes stay usable while the database is not, unless a text or a row would be lost.
            if purpose or takes_text or self._has_row(changes):
                raise
        try:
            yield
        finally:
            if intent:
                # If this fails, the next command settles it.
                with suppress(EarmarkError, OSError):
                    self.settle(finished=intent)

    def settle(self, finished: str | None = None) -> None:
        """Applies the intents whose file was replaced. Any other may belong to a writer still at work."""
        for intent_id, path, stored in self._table.query("SELECT id, path, body FROM intents ORDER BY rowid"):
            # One that cannot be understood stays until the next write to its file, and harms nothing.
            with suppress(ValueError, LookupError, TypeError):
                body = json.loads(stored)
                is_published = self._is_published(self._table.project.root / path, body)
                if not is_published and intent_id != finished:
                    continue
                with self._table.writing() as connection:
                    is_ours = connection.execute("DELETE FROM intents WHERE id = ?", (intent_id,)).rowcount
                    if is_ours and is_published:
                        self._apply(body["steps"], Purpose(**body["purpose"]), body["maker"])

    def _begin(
        self, path: Path, old: bytes, new: bytes, changes: Sequence[EntryChange], purpose: Purpose
    ) -> str | None:
        table = self._table
        folder = table.relative(path.parent)
        if not table.is_open or folder is None:
            return None
        place = encodable(os.path.relpath(path, table.project.root))
        if table.query("SELECT 1 FROM intents WHERE path = ?", place):
            # We hold the file's lock, so the writers of the intents that stay died before they published.
            self.settle()
            with table.writing(back_up=False) as connection:
                connection.execute("DELETE FROM intents WHERE path = ?", (place,))
        if not changes:
            return None
        body = {
            "old": _digest(old),
            "new": _digest(new),
            "steps": [_step(change, purpose) for change in changes],
            "purpose": purpose._asdict(),
            "maker": table.provenance() | {"cwd": folder},
        }
        intent = random_id()
        with table.writing(back_up=False) as connection:
            connection.execute("INSERT INTO intents VALUES (?, ?, ?)", (intent, place, to_json(body)))
        return intent

    def _has_row(self, changes: Sequence[EntryChange]) -> bool:
        with suppress(EarmarkError, OSError):
            return any(change.before and self.rows.of(change.before.id) for change in changes)
        return False

    def _is_published(self, path: Path, body: Mapping[str, Any]) -> bool:
        digest = _digest(read_file(path, _MAX_NOTES_BYTES) or b"")
        if digest in (body["new"], body["old"]):
            return bool(digest == body["new"])
        # The file was edited by hand after the crash. Go by the entries that it holds.
        brought = {step["new_id"] for step in body["steps"]} - {None}
        taken = {step["old_id"] for step in body["steps"]} - brought
        present = self._entry_ids(path)
        return brought.issubset(present) and taken.isdisjoint(present)

    def _apply(self, steps: Sequence[_Step], purpose: Purpose, maker: _Maker) -> None:
        # Twins take over each other's ids: find every row before moving any, and add entries last.
        known = [(step, self.rows.of(step["old_id"])) for step in steps if step["old_id"]]
        for step, row in known:
            if row is None and step["is_same"]:
                continue
            if row is None:
                # The entry was written by hand, by another program, or while the database was off.
                row = self.rows.add(
                    step["old_id"], step["kind"], action="found", by=maker, cwd=maker["cwd"], **NO_MAKER
                )
            if step["new_id"]:
                self._edited(row, step, purpose, maker)
            else:
                self._removed(row, step, purpose, maker)
        for step in steps:
            if not step["old_id"]:
                self._added(step, purpose, maker)
            if purpose.source and not step["is_same"] and (made := self.rows.of(step["new_id"])):
                ends = {"source": made.id, "target": purpose.source, "relation": SOURCE_RELATION}
                self._table.add(LINK, "", action="added", by=maker, **ends, **maker)

    def _added(self, step: _Step, purpose: Purpose, maker: _Maker) -> None:
        entry_id = step["new_id"]
        if purpose.restores and (trashed := self._table.get(purpose.restores)):
            self.rows.keep_former_id(trashed, entry_id)
            self._table.change(
                trashed,
                "restored",
                before={},
                by=maker,
                entry=entry_id,
                text="",
                status=None,
                details={},
                trashed=None,
                trash_reason=None,
            )
        elif left_behind := self.rows.of(entry_id):
            self._table.change(left_behind, "added", before={}, by=maker, **maker)
        else:
            self.rows.add(entry_id, step["kind"], action="added", by=maker, **maker)

    def _edited(self, row: Record, step: _Step, purpose: Purpose, maker: _Maker) -> None:
        self.rows.keep_former_id(row, step["new_id"])
        self._table.mark_erased(row.id, "summary", step.get("erased", ()))
        action = step["new_status"] or "edited"
        if step["is_same"]:
            action = "renumbered"
        self._table.change(row, action, purpose.reason, before=step["before"], by=maker, entry=step["new_id"])

    def _removed(self, row: Record, step: _Step, purpose: Purpose, maker: _Maker) -> None:
        if purpose.erases:
            self._table.erase(row.id, step.get("erased", ()))
            return
        self._table.change(
            row,
            "forgotten",
            purpose.reason,
            before={},
            by=maker,
            trashed=clock.now(),
            trash_reason=purpose.reason or None,
            **step["kept"],
        )


def _takes_text(change: EntryChange) -> bool:
    """Whether only the trash or the history would still hold what the entry said. Neither keeps a session's."""
    old, new = change.before, change.after
    if old is None or old.kind == "session":
        return False
    return new is None or any(line not in new.text for line in old.text.splitlines())


def _step(change: EntryChange, purpose: Purpose) -> _Step:
    old, new = change.before, change.after
    entry = old or new
    assert entry is not None
    step: dict[str, Any] = {
        "kind": entry.kind,
        "old_id": old.id if old else None,
        "new_id": new.id if new else None,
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
        if old.kind == "session":
            step["erased"] = phrases_of(cut_stretches(old.text, new.text))
    elif old and purpose.erases:
        step["erased"] = phrases_of([old.text])
    elif old:
        details = {"snippet": change.snippet, "notes_file": os.path.basename(old.details.get("file", ""))}
        step["kept"] = {
            "text": old.text,
            "status": old.status,
            "time": old.time or clock.now(),
            "details": details,
        }
    return step


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=12).hexdigest()
