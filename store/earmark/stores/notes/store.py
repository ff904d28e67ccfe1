"""The entries of a project's notes files as a store. The file holds their text, and the database the rest."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from earmark.arguments import MAX_ENTRY
from earmark.errors import NotFound, Refused, StoreError
from earmark.item import Item
from earmark.stores.base import EraseTarget, Store, Version
from earmark.stores.checks import checked_reason, checked_text
from earmark.stores.notes.editor import Notes
from earmark.stores.notes.file import read_files
from earmark.stores.notes.location import archive_file
from earmark.stores.notes.outline import PARTS
from earmark.stores.workspace.journal import Purpose
from earmark.stores.workspace.marks import phrases_of
from earmark.stores.workspace.model import Record


class NotesStore(Store):
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._rows = notes.journal.rows
        self._table = self._rows.table

    def create(self, kind: str, text: str, *, source: str | None, plan: Item | None, key: str | None) -> Item:
        purpose = Purpose(source=source) if source else None
        return self._notes.add(kind, checked_text(text, limit=MAX_ENTRY), purpose=purpose)

    def edit(self, item: Item, text: str) -> Item:
        return self._notes.holding(item).edit(
            item.id, checked_text(text, limit=MAX_ENTRY), expected=item.text
        )

    def mark(self, item: Item, action: str, **fields: Any) -> Item:
        entry = self._as_it_is_now(item)
        with self._table.writing():
            self._table.change(self._rows.ensure(entry), action, **fields)
        return self._as_it_is_now(item)

    def set_status(self, item: Item, status: str, reason: str) -> Item:
        if item.kind != "todo":
            return super().set_status(item, status, reason)
        if status not in ("open", "pending", "done"):
            raise Refused(
                f"A TODO of pi.md is open or done. To mark work {status}, make it a task of a plan."
            )
        return self._notes.holding(item).set_done(item.id, status == "done")

    def move(self, item: Item, offset: int) -> Item:
        if item.kind != "todo":
            return super().move(item, offset)
        moved = self._notes.holding(item).move(item.id, offset)
        # The order is pi.md's alone, so it can change while the database is off or unreadable.
        with suppress(Refused, StoreError), self._table.writing():
            self._table.change(self._rows.ensure(moved), "moved", before={})
        return moved

    def history(self, item: Item) -> list[Version]:
        row = self._row(item)
        return self._table.versions(row, item.text) if row else []

    def link_id(self, item: Item) -> str | None:
        row = self._row(item)
        return row.id if row else None

    def prepare_link(self, item: Item) -> str:
        entry = self._as_it_is_now(item)
        with self._table.writing():
            return self._rows.ensure(entry).id

    def trash(self) -> list[Item]:
        return self._rows.trash()

    def forget(self, item: Item, reason: str) -> None:
        if not self._table.file.enabled:
            raise Refused("There is no trash while workspace.enabled is false. Turn it on, or use --purge.")
        self._table.refuse_if_closed()
        self._notes.holding(item).remove(item.id, purpose=Purpose(reason=checked_reason(reason)))

    def restore(self, item: Item) -> Item:
        row = self._rows.last_trashed(item.id) if _is_in_file(item) else self._row(item)
        if row is None or row.trashed is None:
            raise NotFound(f"The {item.kind} {item.short_id} is not in the trash.")
        return self._notes.restore_row(row)

    def erase_target(self, item: Item) -> EraseTarget:
        row = self._row(item)
        if row is None and not _is_in_file(item):
            raise NotFound(f"The {item.kind} {item.short_id} has been erased already.")
        texts = self._all_texts(item, row)
        return EraseTarget(item.id, texts=texts, passages=texts)

    def erase(self, item: Item) -> Sequence[str]:
        if item.kind != "session":
            row = self._row(item)
            lines = {line for text in self._all_texts(item, row) for line in text.split("\n")}
            titles = {part.title for part in PARTS.values()}
            self._table.cut_from_histories(lines - titles, spared=row.id if row else "")
        if _is_in_file(item):
            self._notes.holding(item).remove(item.id, purpose=Purpose(erases=True))
        else:
            self._table.erase(item.details["record"])
        return []

    def file_target(self) -> EraseTarget:
        """For deleting this directory's notes. It raises for a file that is not ours to touch."""
        path = self._notes.required_path()
        items = self._notes.items()
        rows = self._rows.of_file(path, {item.id for item in items})
        # A session's block is a copy of its handoff, not the other way round.
        texts = [item.text for item in items if item.kind != "session"]
        texts += [row.text for row in rows if row.kind != "session"]
        return EraseTarget(texts=texts, passages=texts, files=[path, archive_file(path)])

    def erase_file(self, *, is_synced: bool) -> None:
        """With the entries' history, pins and links, and those that are in the trash."""
        path, table = self._notes.required_path(), self._table
        items = [file.item(entry) for file in read_files(path) for entry in file.entries()]
        if table.is_open and (table.file.path.exists() or is_synced):
            with table.writing():
                # Without tombstones, a sync takes a deleted notes file for a lost one and fills it again.
                for item in items:
                    table.erase(self._rows.ensure(item).id, phrases_of([item.text]))
                for row in self._rows.of_file(path, {item.id for item in items}):
                    table.erase(row.id)
        self._notes.delete_file()

    def _row(self, item: Item) -> Record | None:
        """Live or in the trash, as the item is."""
        return self._rows.of(item.id) if _is_in_file(item) else self._table.get(item.details["record"])

    def _all_texts(self, item: Item, row: Record | None) -> list[str]:
        return [item.text, *self._table.all_texts(row)] if row else [item.text]

    def _as_it_is_now(self, item: Item) -> Item:
        if not _is_in_file(item):
            raise NotFound(f"The {item.kind} {item.short_id} is in the trash. Restore it first.")
        return self._notes.holding(item).item(item.id)


def _is_in_file(entry: Item) -> bool:
    """As opposed to an entry that was read from the trash."""
    return "file" in entry.details
