"""Transcripts as a store. They are never changed: to forget a message is to hide it."""

import json
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from earmark import undo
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

    def hide_messages(self, messages: Sequence[Item]) -> None:
        self._set_hidden("message", [message.id for message in messages], is_hidden=True)

    def hide_conversation(self, agent: str, session: str, forks: Sequence[str] = ()) -> Item:
        """The forks go with it, and come back with it."""
        key, hidden = conversation_key(agent, session), self._personal.hidden("conversation")
        along = [other for fork in forks if (other := conversation_key(agent, fork)) not in hidden]
        self._set_hidden("fork", [json.dumps([key, other]) for other in along], is_hidden=True)
        self._set_hidden("conversation", [key, *along], is_hidden=True)
        return _group("conversation", key, self._personal.hidden("conversation")[key])

    def hide_directory(self, directory: Path) -> Item:
        path = normalise(str(directory))
        self._set_hidden("directory", [path], is_hidden=True)
        return _group("directory", path, self._personal.hidden("directory")[path])

    def trash(self) -> list[Item]:
        found = []
        if hidden := self._personal.hidden("message"):
            found += [as_trashed(item, hidden[item.id]) for item in self._search.messages(list(hidden))]
        if hidden := self._personal.hidden("conversation"):
            known = self._search.transcripts.hidden_conversations()
            for key in sorted(hidden.keys() - self._forks().keys()):
                item = _group("conversation", key, hidden[key])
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
            self.hide_conversation(item.agent or "", item.session or "", item.details.get("forks", ()))
        else:
            self.hide_messages([item])

    def restore(self, item: Item) -> Item:
        if item.kind in _GROUPS:
            target, *forks = self._targets(item)
            self._set_hidden("fork", [json.dumps([target, fork]) for fork in forks], is_hidden=False)
            self._set_hidden(_GROUPS[item.kind], [target, *forks], is_hidden=False)
        else:
            self._set_hidden("message", [item.id], is_hidden=False)
        return item._replace(
            details={name: value for name, value in item.details.items() if name != "trashed"}
        )

    def erase_target(self, item: Item) -> EraseTarget:
        return EraseTarget(item.id) if item.kind in _GROUPS else self._stores.saved_store.erase_target(item)

    def erase(self, item: Item) -> Sequence[str]:
        if item.kind not in _GROUPS:
            return self._stores.saved_store.erase(item)
        # It stays hidden. All that we can hold of it is the copy of a transcript that its agent deletes.
        target = self._targets(item)
        named = (target, []) if item.kind == "conversation" else ([], target)
        keys = KeptTranscripts(self._stores.paths).erase_conversations(lambda each: is_among(each, *named))
        if not keys:
            raise Refused(
                f"A hidden {item.kind} is already out of the index, and transcripts are never changed."
            )
        self._search.scrub_hidden()
        return list(filter(os.path.exists, keys))

    def _forks(self) -> dict[str, str]:
        """The key of each fork that was hidden with a conversation, and the key of that."""
        return {fork: key for key, fork in map(json.loads, self._personal.hidden("fork"))}

    def _targets(self, group: Item) -> list[str]:
        target = group.details["target"]
        return [target, *(fork for fork, key in self._forks().items() if key == target)]

    def _set_hidden(self, what: HiddenKind, targets: Sequence[str], *, is_hidden: bool) -> None:
        hidden = self._personal.hidden(what)
        changed = [target for target in targets if (target in hidden) != is_hidden]
        if not changed:
            return
        if is_hidden:
            self._personal.hide(what, *changed)
        else:
            self._personal.unhide(what, *changed)
        undo.note(partial(self._set_hidden, what, changed, is_hidden=not is_hidden))
        if what in _GROUPS:
            self._search.index_history(seconds=0)
        elif what == "message" and is_hidden:
            self._search.drop_vectors(changed)


def _group(what: HiddenKind, target: str, time: int) -> Item:
    return Item(derived_id(what, target), what, target, time, details={"target": target, "trashed": time})
