"""The one resolver of ids: from a whole id, any unambiguous start of one, a key or a former id, to the item."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from earmark import clock
from earmark.backend import Backend
from earmark.errors import EarmarkError, NotFound, Refused, StoreError
from earmark.item import SHORT_ID_LENGTH, Item
from earmark.kinds import HISTORY_KINDS, KEPT_KINDS, KINDS, PROJECT_KINDS, TABLE
from earmark.search.query import Query, Scope
from earmark.text.clean import encodable, preview

_MAX_LISTED = 10
# Whoever says "task 2" means the second, and not one whose random id happens to start so.
_PLACE = r"\d\d?"
# An id has eight characters as shown, so a number this short is a place in the list of TODOs.
_TODO_PLACE = r"#?(\d{1,3})"


class Lookup:
    """A person's ids are sought in every project, and a model's only among what it may read."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def item(self, id_or_prefix: str, *kinds: str, or_forgotten: bool = False) -> Item:
        """A live item of one of the kinds, or of any kind if none is given."""
        wanted = encodable(id_or_prefix).strip()
        found = self._live(wanted, kinds)
        if not found and or_forgotten:
            found = [item for item in self._forgotten(wanted) if item.kind in kinds or not kinds]
        if found:
            return _only_match(wanted, found)
        needed = kinds[0] if 0 < len(kinds) <= 3 else "record"
        missing = f"No {needed} has" if kinds else "Nothing has"
        if kinds and len(others := self._live(wanted, ())) == 1:
            raise NotFound(f"{missing} the id {preview(wanted, 60)!r}: that is a {others[0].kind}.")
        raise NotFound(
            f"{missing} the id {preview(wanted, 60)!r}. `earmark search` lists items with their ids."
        )

    def from_list(
        self, id_or_prefix: str, *, or_forgotten: bool = False, or_conversation: bool = False
    ) -> Item:
        """Any item, as named after reading a list. There 1 means the first, even if it is also a fact's key."""
        try:
            item = self.item(id_or_prefix, or_forgotten=or_forgotten)
        except NotFound:
            wanted = encodable(id_or_prefix).strip()
            if not (or_conversation and (found := self._conversations(wanted))):
                raise
            item = _only_match(wanted, found)
        if id_or_prefix.strip() != item.id:
            _refuse_place(id_or_prefix.strip())
        return item

    def conversation(self, session_or_id: str) -> Item:
        """By its agent's id for it, or by the id of anything that was said, done or recorded in it."""
        wanted = encodable(session_or_id).strip()
        found = self._conversations(wanted)
        if not found and (items := self._live(wanted, ())):
            found = self._conversations(_only_match(wanted, items).session or "")
        if found:
            return _only_match(wanted, found)
        raise NotFound(
            f"No conversation has the id {preview(wanted, 60)!r}. `earmark sessions --scope all` lists them. "
            "One that its agent has deleted is there only if `history.keepExpired` was on."
        )

    def record(self, id_or_prefix: str, *, or_forgotten: bool = False) -> Item:
        """Anything but a message."""
        return self.item(id_or_prefix, *PROJECT_KINDS, "link", or_forgotten=or_forgotten)

    def todo(self, id_or_place: str) -> Item:
        """A TODO also goes by its place in this directory's list, which is how punched-memory numbers them."""
        notes = self._backend.notes
        notes.required_path()
        place = re.fullmatch(_TODO_PLACE, id_or_place.strip())
        if place is None:
            return self.item(id_or_place.strip().removeprefix("#"), "todo", "task")
        todos = notes.todos()
        if not 1 <= int(place[1]) <= len(todos):
            raise NotFound(f"There is no TODO {place[1]}. List them to see their ids.")
        return todos[int(place[1]) - 1]

    def forgotten(self, id_or_prefix: str) -> Item:
        """An item of the trash."""
        wanted = encodable(id_or_prefix).strip()
        if found := self._forgotten(wanted):
            return _only_match(wanted, found)
        raise NotFound(
            f"Nothing in the trash has the id {preview(wanted, 60)!r}. `earmark restore` lists what is there."
        )

    def trash(self) -> list[Item]:
        """All that can be restored, the latest first; `details["trashed"]` says when it went."""
        stores = [self._backend.store_named(name) for name in dict.fromkeys(kind.store for kind in TABLE)]
        stores += (home.workspace for home in self._backend.record_homes()[1:])
        found = [item for store in stores for item in store.trash()]
        found.sort(key=lambda item: item.details["trashed"], reverse=True)
        # Or what went under a clock that ran ahead would stay on top.
        return sorted(found, key=lambda item: clock.is_ahead(item.details["trashed"]))

    def _live(self, wanted: str, kinds: Sequence[str]) -> list[Item]:
        if not wanted:
            return []
        try:
            for candidates in self._meanings(wanted, kinds or (*KINDS, "link")):
                if found := [item for item in candidates if item.kind in kinds or not kinds]:
                    return found
        except StoreError:
            # An unusable database must not keep a message or a note from being found.
            if found := self._indexed(wanted, "all", kinds or KINDS):
                return found
            raise
        return []

    def _meanings(self, wanted: str, kinds: Sequence[str]) -> Iterator[list[Item]]:
        """What the text could name. The first that is not empty counts."""
        backend, prefix = self._backend, wanted.lower()
        # Before ids: the key `db` could also be the start of one.
        if keyed := backend.record_with_key(wanted):
            yield [keyed]
        links = backend.workspace.links.starting_with(prefix) if "link" in kinds else []
        if len(wanted) >= SHORT_ID_LENGTH:
            # The usual case, an id from nearby, needs no look at transcripts or other projects.
            near = self._indexed(wanted, "cwd", [kind for kind in kinds if kind in KEPT_KINDS])
            yield links + [item for item in near if item.id == wanted or item.kind != "saved"]
        if set(kinds).isdisjoint(HISTORY_KINDS):
            yield links + self._indexed(wanted, "project", kinds)
        yield links + self._indexed(wanted, "all", kinds)
        present_ids = backend.entry_rows.present_ids(prefix)
        yield [item for present in present_ids for item in self._indexed(present, "all", PROJECT_KINDS)]
        if "handoff" in kinds:
            from earmark.context.handoffs import Handoffs  # Slow to load, and only a miss comes this far.

            yield [handoff for handoff in Handoffs(backend).owed() if handoff.id.startswith(prefix)]

    def _indexed(self, prefix: str, scope: Scope, kinds: Sequence[str]) -> list[Item]:
        searched = tuple(kind for kind in kinds if kind in KINDS)
        if not searched:
            return []
        query = Query("", scope, searched)
        found = self._backend.starting_with(prefix, query)
        # Our ids are in lower case, but one from pi-recall's file can be in any.
        if not found and prefix != prefix.lower():
            found = self._backend.starting_with(prefix.lower(), query)
        return found

    def _conversations(self, start: str) -> list[Item]:
        if not start:
            return []
        named = self._backend.search.conversations_named
        return [row.as_item() for row in named(start) or named(start.lower())]

    def _forgotten(self, wanted: str) -> list[Item]:
        """Of those with one key or one id, only the last that was forgotten."""
        if not wanted:
            return []
        trash, prefix = self.trash(), wanted.lower()
        if keyed := [item for item in trash if item.key and item.key.casefold() == wanted.casefold()]:
            return keyed[:1]
        found = [
            item
            for item in reversed(trash)
            if item.id.lower().startswith(prefix) or (item.message_id or "").startswith(prefix)
        ]
        found = found or self._backend.workspace.trashed_once_named(prefix) or self._trashed_elsewhere(prefix)
        return list({item.id: item for item in found}.values())

    def _trashed_elsewhere(self, prefix: str) -> list[Item]:
        found = []
        for root in {known.root for known in self._backend.personal.directories()}:
            with contextlib.suppress(EarmarkError):
                found += self._backend.at(Path(root)).workspace.trashed_once_named(prefix)
        return found


def _only_match(wanted: str, candidates: Sequence[Item]) -> Item:
    """An id that is given whole wins over the longer ones that start with it."""
    for item in candidates:
        if wanted in (_typed_id(item), item.message_id) or wanted.casefold() == (item.key or "").casefold():
            return item
    if len(candidates) > 1:
        lines = [
            f"  {_typed_id(item)}  {item.kind}  {preview(item.text, 60)}"
            for item in sorted(candidates, key=_typed_id)[:_MAX_LISTED]
        ]
        question = f"More than one id starts with {preview(wanted, 60)!r}. Give more of it:"
        raise Refused("\n".join([question, *lines]))
    _refuse_place(wanted)
    return candidates[0]


def _typed_id(item: Item) -> str:
    return item.session if item.kind == "conversation" and item.session else item.id


def _refuse_place(wanted: str) -> None:
    if re.fullmatch(_PLACE, wanted):
        raise Refused(f"{wanted} looks like a place in a list. Give the item's id, which every list shows.")
