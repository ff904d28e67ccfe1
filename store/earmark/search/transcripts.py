"""What transcripts hold, asked for by conversation, file or id and not by words."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from earmark import policy
from earmark.errors import Cancelled
from earmark.history.model import Conversation
from earmark.item import Item
from earmark.kinds import ACTION_KINDS, HISTORY_KINDS
from earmark.search.hidden import Hidden
from earmark.search.history import IndexedConversation
from earmark.search.index import EVERYTHING, Index
from earmark.search.indexes import Indexes, guarded
from earmark.search.query import Query
from earmark.search.results import Loader
from earmark.search.selection import path_facet
from earmark.search.syntax import parse
from earmark.search.upkeep import Upkeep
from earmark.search.visible import Visibility, Visible
from earmark.stores.directory import Stores
from earmark.text.clean import printable

if TYPE_CHECKING:
    from earmark.search.mistakes import Failure


class _Entries(set[str]):
    """A reader asks at each action whether it is wanted, which is where `Search.interrupt` can end the read."""

    def __init__(self, entries: Iterable[str], index: Index) -> None:
        super().__init__(entries)
        self._index = index

    def __contains__(self, entry: object) -> bool:
        if self._index.is_called_off:
            raise Cancelled
        return super().__contains__(entry)


class Transcripts:
    def __init__(
        self, stores: Stores, indexes: Indexes, visibility: Visibility, loader: Loader, upkeep: Upkeep
    ) -> None:
        self._stores = stores
        self._indexes = indexes
        self._visibility = visibility
        self._loader = loader
        self._upkeep = upkeep

    # Which there are

    @guarded
    def all(self) -> list[IndexedConversation]:
        return self._upkeep.fresh_history().conversations()

    @guarded
    def problems(self) -> dict[str, str]:
        """By its key, what was wrong with any transcript when it was last read."""
        return self._indexes.history.problems()

    @guarded
    def skipped_records(self) -> dict[str, int]:
        """By the key of each transcript that has any, how many records were cut, huge, unknown or unpaired."""
        return self._upkeep.fresh_history().skipped_records()

    @guarded
    def of_session(self, session: str) -> list[IndexedConversation]:
        """Of the sessions whose id starts so, the latest first."""
        return self._upkeep.fresh_history().of_session(session)

    @guarded
    def holding(self, message_id: str) -> list[IndexedConversation]:
        return self._upkeep.fresh_history().holding(message_id)

    @guarded
    def hidden_conversations(self) -> dict[str, Conversation]:
        return self._upkeep.fresh_history().hidden_conversations()

    # What was said and done

    @guarded
    def conversation(self, agent: str, session: str, *, with_actions: bool = False) -> list[Item]:
        """Its messages in the order said, saved ones as such and hidden ones left out."""
        from earmark.search.conversations import read_conversation

        self._visibility.refresh("cwd")
        history, live = self._upkeep.fresh_history(), self._visibility.live.items()
        items = read_conversation(history, agent, session, live, with_actions=with_actions)
        hidden = self._visibility.hidden_ids()
        return [item for item in self._loader.as_they_stand(items) if item.id not in hidden]

    @guarded
    def edits_of(self, file: str) -> list[Item]:
        """This project's edits of one file, the newest first."""
        visible = self._in_project("edit")
        history, selection, skip = visible.history[0]
        wanted = selection.narrowed(map(path_facet, self._visibility.names_of(file)))
        hits = [(history, rowid) for rowid in history.newest(wanted, EVERYTHING, skip)]
        return list(self._loader.items(hits, visible.query).values())

    @guarded
    def mistakes(self) -> dict[str, list["Failure"]]:
        """By key, each mistake in calling a command that was made in this project, with its failures in all."""
        from earmark.search.mistakes import failures_by_key

        _, selection, skip = self._in_project("command").history[0]
        with self._indexes.interruptible():
            return failures_by_key(self._indexes.history, selection, skip)

    @guarded
    def unredacted(self, actions: Sequence[Item]) -> dict[str, str]:
        """The outputs and diffs that transcripts still hold, by id. Never to be shown as they are."""
        readers = {reader.agent: reader for reader in self._stores.readers}
        ids: dict[tuple[str, str], dict[str, str]] = {}
        for action in actions:
            transcript = self._transcript_of(action)
            # An agent's reader goes with its folder.
            if transcript and transcript.reader in readers:
                ids.setdefault((transcript.reader, transcript.key), {})[action.details["entry"]] = action.id
        wholes: dict[str, str] = {}
        for (agent, key), by_entry in ids.items():
            with self.interruptible_read(by_entry) as entries:
                found = readers[agent].whole_actions(key, entries)
            wholes |= {by_entry[entry]: whole for entry, whole in found.items()}
        return wholes

    @guarded
    def has_history_before(self, time: int) -> bool:
        """Whether anything was said or done in this project before then."""
        visible = self._in_project(*HISTORY_KINDS)
        return any(
            index.newest(selection._replace(before=time), 1, skip)
            for index, selection, skip in visible.history
        )

    @guarded
    def whole_text(self, item: Item) -> str:
        """A command with all its output, or an edit's path and diff. For the rest, and failing that, its text."""
        return self.whole_texts([item]).get(item.id, item.text)

    @guarded
    def whole_texts(self, items: Sequence[Item]) -> dict[str, str]:
        """The same by id, for the actions whose transcript holds that."""
        wholes = self.unredacted([item for item in items if item.kind in ACTION_KINDS])
        if not wholes:
            return {}
        erased = Hidden(self._stores.personal).erased_text
        erased.add(self._indexes.history.erased_digests())
        texts = {item.id: item.text for item in items if item.id in wholes}
        for item in items:
            if whole := wholes.get(item.id):
                head = item.details.get("path") or item.command_line
                texts[item.id] = f"{head}\n{erased.blanked(policy.redacted(printable(whole)))}"
        return texts

    def _transcript_of(self, item: Item) -> IndexedConversation | None:
        holders = self._indexes.history.holding(item.id)
        return next((found for found in holders if found.conversation.session == item.session), None)

    @guarded
    def as_said(self, message: Item) -> Item:
        """With the role, time and text from which its id is derived. An item's own text lacks quotes and wrappers."""
        original, live = self._indexes.history.original(message.id), self._stores.session
        if live and message.session == live.id:
            for said in live.messages or ():
                if said.entry == message.details.get("entry"):
                    original = said.released or (said.role, said.time, said.text)
        if original is None:
            return message
        role, time, text = original
        return message._replace(role=role, time=time, text=text)

    @guarded
    def live_messages(self) -> list[Item]:
        """Those of the agent's active branch, in the order said."""
        return list(self._visibility.live.items().values())

    @contextlib.contextmanager
    def interruptible_read(self, entries: Iterable[str] = ()) -> Iterator[Collection[str]]:
        """Gives the entries in a form with which `Reader.read` can be interrupted like a search."""
        with self._indexes.lock:
            wanted = _Entries(entries, self._indexes.history)
            with self._indexes.interruptible():
                yield wanted

    def _in_project(self, *kinds: str) -> Visible:
        self._upkeep.freshen()
        visible = self._visibility.of(Query("", "project", kinds), parse(""))
        return self._visibility.without_repeated_plans(visible)
