"""Forgetting, restoring and erasing any item. What that means depends on where the item lives."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.errors import NotFound, Refused, StoreError
from earmark.history.model import Conversation
from earmark.item import Item, derived_id
from earmark.operations.lookup import Lookup
from earmark.search.engine import Search
from earmark.search.hidden import is_among
from earmark.search.history import conversation_key
from earmark.stores.directory import Stores
from earmark.stores.personal import HiddenKind
from earmark.stores.prefixes import only_match
from earmark.system.paths import normalise

if TYPE_CHECKING:
    from earmark.operations.records import Records
    from earmark.operations.trash import Erasure

# Whole conversations and directories stand in the trash as items of these kinds.
_PLACES: dict[str, HiddenKind] = {"conversation": "conversation", "directory": "directory"}


def effect_of_forgetting(item: Item) -> str:
    """`unsave`, `hide` or `trash`, for confirmations and hints."""
    return {"saved": "unsave", "message": "hide"}.get(item.kind, "trash")


class Removal:
    def __init__(self, stores: Stores, search: Search) -> None:
        self._stores = stores
        self._search = search

    @property
    def _records(self) -> "Records":
        from earmark.operations.records import Records

        return Records(self._stores, self._search)

    def find(self, id_or_prefix: str, *, or_forgotten: bool = False) -> Item:
        """Anything that can be forgotten, links included."""
        try:
            return Lookup(self._stores, self._search).item(id_or_prefix)
        except NotFound as missing:
            with contextlib.suppress(NotFound):
                return self._records.find(id_or_prefix)
            if or_forgotten:
                with contextlib.suppress(NotFound):
                    return self.forgotten(id_or_prefix)
            raise missing from None

    def forget(self, item: Item, reason: str = "") -> None:
        """Unsaves a saved message, hides a transcript's, and moves anything else to the trash."""
        personal = self._stores.personal
        if item.kind == "saved":
            self._stores.saved.remove(item.id, lambda line: personal.keep_unsaved(item, line))
        elif item.kind == "message":
            self.hide_messages([item])
        else:
            self._records.forget(item, reason)

    def hide_messages(self, messages: Sequence[Item]) -> None:
        self._stores.personal.hide("message", *(message.id for message in messages))

    def unhide_messages(self, messages: Sequence[Item]) -> None:
        self._stores.personal.unhide("message", *(message.id for message in messages))

    def hide_conversation(self, agent: str, session: str) -> Item:
        """Returns its entry row in the trash. Its saved messages stay."""
        return self._hide("conversation", conversation_key(agent, session))

    def hide_directory(self, directory: Path | str) -> Item:
        """Hides the conversations held in it and below it, later ones too."""
        return self._hide("directory", normalise(str(self._stores.cwd / directory)))

    def _hide(self, what: HiddenKind, target: str) -> Item:
        self._stores.personal.hide(what, target)
        self._search.index_history(seconds=0)
        return _place_item(what, target, self._stores.personal.hidden(what)[target])

    def trash(self) -> list[Item]:
        """All that can be restored, the latest first; `details["trashed"]` says when it went."""
        personal = self._stores.personal
        saved = {item.id for item in self._stores.saved.load().items}
        hidden = personal.hidden("message")
        known = self._search.hidden_conversations() if personal.hidden("conversation") else {}
        found = [
            *(_trashed(item, time) for item, _, time in personal.unsaved() if item.id not in saved),
            *(
                _trashed(item, hidden[item.id])
                for item in (self._search.messages(list(hidden)) if hidden else ())
            ),
            *(
                _described(_place_item(what, target, time), known.get(target))
                for what in _PLACES.values()
                for target, time in personal.hidden(what).items()
            ),
            *self._records.trash(),
        ]
        return sorted(found, key=lambda item: item.details["trashed"], reverse=True)

    def forgotten(self, id_or_prefix: str) -> Item:
        """By the start of its id, or the last one that had this key."""
        wanted, trash = id_or_prefix.strip(), self.trash()
        if keyed := [item for item in trash if item.key and item.key.casefold() == wanted.casefold()]:
            return keyed[0]
        candidates = [
            item
            for item in trash
            if wanted
            and any(id_.lower().startswith(wanted.lower()) for id_ in (item.id, item.message_id or ""))
        ]
        if not candidates:
            # An entry of pi.md also answers to the ids that it had before an edit.
            with contextlib.suppress(NotFound):
                return self._records.forgotten(wanted)
            raise NotFound(
                f"Nothing in the trash has the id {wanted[:60]!r}. `earmark restore` lists what is there."
            )
        return only_match(wanted, candidates)

    def restore(self, item: Item) -> Item:
        """Undoes `forget`, given the item as it was before or as the trash lists it."""
        personal = self._stores.personal
        if item.kind == "saved":
            for unsaved in personal.unsaved():
                if unsaved.item.id == item.id:
                    restored = self._stores.saved.put_back(unsaved.line)
                    personal.drop_unsaved(item.id)
                    return restored
            raise NotFound(f"The saved message {item.short_id} is no longer in the trash.")
        if item.kind == "message":
            self.unhide_messages([item])
        elif item.kind in _PLACES:
            personal.unhide(_PLACES[item.kind], item.details["target"])
            self._search.index_history(seconds=0)
        else:
            return self._records.restore(item)
        return item._replace(details={name: v for name, v in item.details.items() if name != "trashed"})

    def purge(self, item: Item) -> "Erasure":
        """Leaves the text in none of our files. The item may be live or in the trash."""
        if item.kind in _PLACES:
            return self._purge_place(item)
        if item.kind not in ("saved", "message"):
            return self._records.purge(item)
        from earmark.operations.aftercare import finish_erasure
        from earmark.operations.trash import Erasure
        from earmark.system.backups import Backups

        personal, message_id = self._stores.personal, item.message_id or item.id
        transcripts = [found.key for found in self._search.transcripts_holding(message_id)]
        saved = self._stores.saved.load()
        for copy in (*saved.items, *(unsaved.item for unsaved in personal.unsaved())):
            if copy.message_id == message_id:
                # Before the tombstone, which a later sync would act on.
                if saved.problem:
                    raise StoreError(saved.problem)
                personal.hide("erased-saved", copy.id)
                Backups.of_user(self._stores.paths).erase([copy.id])
                with contextlib.suppress(NotFound):
                    self._stores.saved.remove(copy.id)
                personal.drop_unsaved(copy.id)
        self._search.scrub(message_ids=[message_id])
        personal.unhide("message", message_id)
        finish_erasure(self._stores)
        return Erasure(1, transcripts, [])

    def _purge_place(self, place: Item) -> "Erasure":
        """It stays hidden. All that we can hold of it is the copy of a transcript that its agent deletes."""
        from earmark.history.kept import KeptTranscripts
        from earmark.operations.trash import Erasure

        target = [place.details["target"]]
        named = (target, []) if place.kind == "conversation" else ([], target)
        keys = KeptTranscripts(self._stores.paths).erase_conversations(lambda each: is_among(each, *named))
        if not keys:
            raise Refused(
                f"A hidden {place.kind} is already out of the index, and transcripts are never changed."
            )
        self._search.scrub_hidden()
        return Erasure(len(keys), list(filter(os.path.exists, keys)), [])


def _trashed(item: Item, time: int) -> Item:
    return item._replace(details={**item.details, "trashed": time})


def _place_item(what: HiddenKind, target: str, time: int) -> Item:
    return Item(derived_id(what, target), what, target, time, details={"target": target, "trashed": time})


def _described(place: Item, conversation: Conversation | None) -> Item:
    """An agent's id for a conversation means nothing to a person."""
    if conversation is None:
        return place
    return place._replace(text=" · ".join(filter(None, (conversation.name, conversation.cwd, place.text))))
