"""Transcripts as a store. They are never changed: to forget a message is to hide it."""

import os
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import Refused
from earmark.history.kept import KeptTranscripts
from earmark.item import Item, derived_id
from earmark.search.engine import Search
from earmark.search.hidden import is_among
from earmark.search.history import conversation_key
from earmark.stores.base import EraseTarget, Store, as_trashed
from earmark.stores.directory import Stores
from earmark.stores.personal import HiddenKind
from earmark.stores.saved.store import WHY_MESSAGES_STAY
from earmark.system.paths import normalise

# Whole conversations and directories stand in the trash as items of these kinds.
_GROUPS: dict[str, HiddenKind] = {"conversation": "conversation", "directory": "directory"}


class HistoryStore(Store):
    why_read_only = WHY_MESSAGES_STAY

    def __init__(self, stores: Stores, search: Search) -> None:
        self._stores = stores
        self._personal = stores.personal
        self._search = search

    def hide_conversation(self, agent: str, session: str) -> Item:
        return self._hide("conversation", conversation_key(agent, session))

    def hide_directory(self, directory: Path) -> Item:
        return self._hide("directory", normalise(str(directory)))

    def resume_command(self, item: Item) -> tuple[list[str], str] | None:
        """What continues the item's conversation in its agent, and the directory to run that in."""
        for found in self._search.transcripts()[0]:
            if found.conversation[:2] == (item.agent, item.session):
                reader = next(reader for reader in self._stores.readers if reader.agent == found.reader)
                command = reader.resume_command(found.key, found.conversation)
                return command, found.conversation.cwd or str(self._stores.cwd)
        return None

    def trash(self) -> list[Item]:
        found = []
        if hidden := self._personal.hidden("message"):
            found += [as_trashed(item, hidden[item.id]) for item in self._search.messages(list(hidden))]
        if hidden := self._personal.hidden("conversation"):
            known = self._search.hidden_conversations()
            for key, time in hidden.items():
                item = _group("conversation", key, time)
                # An agent's id for a conversation means nothing to a person.
                if conversation := known.get(key):
                    item = item._replace(
                        text=" · ".join(filter(None, (conversation.name, conversation.cwd, key)))
                    )
                found.append(item)
        found += [
            _group("directory", path, time) for path, time in self._personal.hidden("directory").items()
        ]
        return found

    def forget(self, item: Item, reason: str) -> None:
        if item.kind == "conversation":
            self.hide_conversation(item.agent or "", item.session or "")
        else:
            self._personal.hide("message", item.id)

    def restore(self, item: Item) -> Item:
        if item.kind in _GROUPS:
            self._personal.unhide(_GROUPS[item.kind], item.details["target"])
            self._search.index_history(seconds=0)
        else:
            self._personal.unhide("message", item.id)
        return item._replace(
            details={name: value for name, value in item.details.items() if name != "trashed"}
        )

    def erase_target(self, item: Item) -> EraseTarget:
        return EraseTarget(item.id) if item.kind in _GROUPS else self._stores.saved_store.erase_target(item)

    def erase(self, item: Item) -> Sequence[str]:
        if item.kind not in _GROUPS:
            return self._stores.saved_store.erase(item)
        # It stays hidden. All that we can hold of it is the copy of a transcript that its agent deletes.
        target = [item.details["target"]]
        named = (target, []) if item.kind == "conversation" else ([], target)
        keys = KeptTranscripts(self._stores.paths).erase_conversations(lambda each: is_among(each, *named))
        if not keys:
            raise Refused(
                f"A hidden {item.kind} is already out of the index, and transcripts are never changed."
            )
        self._search.scrub_hidden()
        return list(filter(os.path.exists, keys))

    def _hide(self, what: HiddenKind, target: str) -> Item:
        self._personal.hide(what, target)
        self._search.index_history(seconds=0)
        return _group(what, target, self._personal.hidden(what)[target])


def _group(what: HiddenKind, target: str, time: int) -> Item:
    return Item(derived_id(what, target), what, target, time, details={"target": target, "trashed": time})
