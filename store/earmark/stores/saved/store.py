"""Saved messages as a store. A deleted one waits in the personal database, where it can be restored."""

import contextlib
from collections.abc import Sequence
from functools import partial

from earmark import kinds, undo
from earmark.errors import NotFound, StoreError
from earmark.item import Item
from earmark.stores.base import Changes, EraseTarget, IndexSource, Store, as_trashed
from earmark.stores.personal import Personal
from earmark.stores.saved.file import SavedFile

WHY_MESSAGES_STAY = "a message is kept as it was said. Make a fact or a lesson of it, and change that."


class SavedStore(Store):
    why_read_only = WHY_MESSAGES_STAY

    def __init__(self, file: SavedFile, personal: Personal) -> None:
        self._file = file
        self._personal = personal

    def index_source(self) -> IndexSource:
        file = self._file

        def stamp() -> str:
            of_file = file.stamp()
            return f"{file.path}:{of_file}" if of_file else ""

        def changes(since: str) -> Changes:
            contents = file.load()
            return Changes(contents.items, problem=contents.problem)

        return IndexSource(kinds.SAVED, file.path.parent, [file.path], stamp, changes)

    def trash(self) -> list[Item]:
        saved = {item.id for item in self._file.load().items}
        return [as_trashed(item, time) for item, _, time in self._personal.unsaved() if item.id not in saved]

    def add(self, message: Item, entry: str) -> Item:
        saved = self._file.add(message, entry)
        undo.note(partial(self._file.remove, saved.id))
        return saved

    def forget(self, item: Item, reason: str) -> None:
        self._file.remove(item.id, lambda line: self._personal.keep_unsaved(item, line))
        undo.note(partial(self.restore, item))

    def restore(self, item: Item) -> Item:
        for unsaved in self._personal.unsaved():
            if unsaved.item.id == item.id:
                restored = self._file.put_back(unsaved.line)
                self._personal.drop_unsaved(item.id)
                undo.note(partial(self.forget, restored, ""))
                return restored
        raise NotFound(f"The saved message {item.short_id} is no longer in the trash.")

    def erase_target(self, item: Item) -> EraseTarget:
        """A message and its saved copies go together, whichever of them is given."""
        copies = self._copies_of(item)
        # Before any tombstone, which a later sync would act on.
        if copies and (problem := self._file.load().problem):
            raise StoreError(problem)
        return EraseTarget(
            item.id,
            message_ids=[item.message_id or item.id],
            saved_ids=copies,
            message_texts=[item.text],
            directories=[item.cwd] if item.cwd else [],
        )

    def erase(self, item: Item) -> Sequence[str]:
        for saved_id in self._copies_of(item):
            self._personal.hide("erased-saved", saved_id)
            with contextlib.suppress(NotFound):
                self._file.remove(saved_id)
            self._personal.drop_unsaved(saved_id)
        return []

    def _copies_of(self, message: Item) -> list[str]:
        copies = [*self._file.load().items, *(unsaved.item for unsaved in self._personal.unsaved())]
        return [copy.id for copy in copies if copy.message_id == (message.message_id or message.id)]
