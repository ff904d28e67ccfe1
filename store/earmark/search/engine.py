"""`Search`: the one way into the index. It keeps the index fresh, and rebuilds it when it is damaged."""

import contextlib
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from earmark.errors import Cancelled, Refused
from earmark.history.model import Conversation
from earmark.item import Item
from earmark.kinds import KEPT_KINDS, KINDS, MESSAGE_KINDS
from earmark.search.hidden import Hidden, erase_passage
from earmark.search.history import IndexedConversation
from earmark.search.indexer import Indexer, read_again
from earmark.search.library import Library, Reach, wanted_kinds
from earmark.search.query import FILTER_VALUES, Progress, Query, Results, Scope, Scored
from earmark.search.shelf import Shelf
from earmark.search.syntax import Parsed, parse
from earmark.search.typed import TypedSearch
from earmark.stores.base import IndexSource
from earmark.stores.directory import Stores
from earmark.system import database
from earmark.text.clean import encodable

if TYPE_CHECKING:
    from earmark.search.background import BackgroundIndexer

P = ParamSpec("P")
T = TypeVar("T")

# A model's search reads new transcripts for this long at most; the next one carries on.
_MODEL_INDEXING_SECONDS = 3.0
MAX_CANDIDATES = 10


def _guarded(method: Callable[Concatenate["Search", P], T]) -> Callable[Concatenate["Search", P], T]:
    @wraps(method)
    def call(self: "Search", /, *arguments: P.args, **options: P.kwargs) -> T:
        return self._with_sound_index(lambda: method(self, *arguments, **options))

    return call


class Search:
    """Safe to call from several threads, one at a time; `interrupt` does not wait its turn."""

    def __init__(self, stores: Stores, on_progress: Callable[[Progress], None] | None = None) -> None:
        self._stores = stores
        self._on_progress = on_progress
        self._library = Library(stores)
        self._lock = threading.RLock()
        self._interrupting = threading.Lock()
        self._is_interruptible = False
        self._background: BackgroundIndexer | None = None
        # The last reach, after all that it depended on.
        self._typing: tuple[object, Reach] | None = None

    @_guarded
    def find(self, query: Query) -> Results:
        """Typed search: every term must match. An empty query lists the newest."""
        parsed = parse(query.text)
        typed = TypedSearch(self._stores, self._library, self._reach_while_typing(query, parsed), parsed)
        return self._interruptibly(typed.find)

    @_guarded
    def count(self, query: Query) -> int:
        """How many items `find` would give with no limit."""
        parsed = parse(query.text)
        return self._interruptibly(
            TypedSearch(self._stores, self._library, self._reach(query, parsed), parsed).count
        )

    @_guarded
    def ask(self, query: Query) -> list[Scored]:
        """Question search: takes a sentence of any length, in which nothing is syntax."""
        from earmark.search.question import answer

        reach = self._reach(query, parse(""))
        return self._interruptibly(lambda: answer(self._library, reach))

    @_guarded
    def conversations(self, query: Query) -> list[IndexedConversation]:
        """The latest first; with words, those whose name has them, then by their best message."""
        from earmark.search.conversations import find_conversations

        query = query._replace(kinds=MESSAGE_KINDS)
        reach = self._reach(query, parsed := parse(query.text))
        return self._interruptibly(lambda: find_conversations(self._stores, self._library, reach, parsed))

    @_guarded
    def count_conversations(self, query: Query) -> int:
        """How many `conversations` would give with no limit."""
        from earmark.search.conversations import count_conversations

        query = query._replace(kinds=MESSAGE_KINDS)
        reach = self._reach(query, parsed := parse(query.text))
        return self._interruptibly(lambda: count_conversations(self._stores, self._library, reach, parsed))

    @_guarded
    def conversation(self, agent: str, session: str) -> list[Item]:
        """Its messages in the order said, saved ones as such and hidden ones left out."""
        from earmark.search.conversations import messages_of

        self._library.refresh("cwd")
        self._freshen_history()
        return messages_of(self._library, agent, session)

    @_guarded
    def transcripts_holding(self, message_id: str) -> list[IndexedConversation]:
        self._freshen_history()
        return self._library.history.holding(message_id)

    @_guarded
    def hidden_conversations(self) -> dict[str, Conversation]:
        self._freshen_history()
        return self._library.history.hidden_conversations()

    @_guarded
    def current_session(self) -> Conversation | None:
        """The agent's, or outside an agent this directory's newest."""
        if not self._stores.session:
            self._freshen_history()
        return self._library.current_session()

    @_guarded
    def starting_with(self, prefix: str, query: Query) -> list[Item]:
        """A few of the items in the query's reach whose id starts so, one for each id.

        A copied folder holds the same ids as its original, and then the nearest is meant.
        """
        found = self._in_reach(
            query, lambda shelf: shelf.starting_with(encodable(prefix), 50 * MAX_CANDIDATES), MAX_CANDIDATES
        )
        twins = {id_: [item for item in found if item.id == id_] for id_ in (item.id for item in found)}
        return [self._nearest(same, query) for same in twins.values()]

    def _nearest(self, twins: list[Item], query: Query) -> Item:
        if len(twins) == 1 or twins[0].kind in MESSAGE_KINDS:
            return twins[0]
        for scope in ("cwd", "project"):
            if near := self.with_ids([twins[0].id], query._replace(scope=scope)):
                return near[0]
        folders = ", ".join(sorted({str(item.cwd) for item in twins}))
        raise Refused(f"Copies of {twins[0].short_id} are in {folders}. Run this in the one that you mean.")

    @_guarded
    def with_ids(self, ids: Sequence[str], query: Query) -> list[Item]:
        """Those of these items that are in the query's reach."""
        return self._in_reach(query, lambda shelf: shelf.places_of(ids))

    def _in_reach(
        self, query: Query, candidates: Callable[[Shelf], list[int]], most: int | None = None
    ) -> list[Item]:
        """Those of each shelf's candidates that the query may see, up to `most` a shelf."""
        reach = self._reach(query, parse(""))
        hits = [
            (shelf, place)
            for shelf, selection, skip in reach.parts
            if (among := candidates(shelf))
            for place in shelf.best(selection, most or len(among), skip, among)
        ]
        return self._library.items(hits, reach.query)

    @_guarded
    def messages(self, ids: list[str]) -> list[Item]:
        """Those of these messages that a transcript holds, hidden or not."""
        self._freshen_history()
        history, live = self._library.history, self._library.live_items()
        indexed = {item.id: item for item in history.messages(history.places_of(ids)).values()}
        return [item for id_ in ids if (item := live.get(id_) or indexed.get(id_))]

    @_guarded
    def live_messages(self) -> list[Item]:
        """Those of the agent's active branch, in the order said."""
        return list(self._library.live_items().values())

    @_guarded
    def original_text(self, message: Item) -> str:
        """The text as it was said. An item's own lacks any quotes of ours that it held."""
        live = self._stores.session
        if live and message.session == live.id:
            for said in live.messages or ():
                if said.entry == message.details.get("entry"):
                    return said.text
        return self._library.history.original_text(message.id) or message.text

    @_guarded
    def filter_values(self, name: str, scope: Scope = "all") -> list[str]:
        """What can follow `name:` in a query."""
        if name == "dir":
            scopes = self._library.scopes
            return sorted(scopes.all_directories() if scope == "all" else scopes.in_project())
        if name == "agent":
            return sorted({found.conversation.agent for found in self._library.history.conversations()})
        if name == "tag":
            return self._library.curated.tags(
                self._reach(Query("", scope, KEPT_KINDS), parse("")).curated[0].selection
            )
        return list(FILTER_VALUES.get(name, ()))

    @_guarded
    def sources(self, scope: Scope, *, explores: bool) -> list[IndexSource]:
        """The files of notes and records in scope."""
        return self._library.scopes.sources(scope, for_model=False, explores=explores)

    @_guarded
    def stamp(self, scope: Scope = "cwd") -> object:
        """Differs from an earlier one if results in this scope may have changed. Cheap enough to poll."""
        self._library.refresh(scope)
        return self._library.version()

    @_guarded
    def index_history(self, seconds: float | None = None) -> int:
        """Reads what is new in the transcripts, and returns how many of them had changed."""
        from earmark.search.keeping import readers_with_kept

        hidden = Hidden(self._stores.personal)
        indexer = Indexer(self._library.history, readers_with_kept(self._stores), hidden, self._stores.cwd)
        return indexer.run(self._on_progress, seconds)

    def index_in_background(self) -> "BackgroundIndexer":
        """From now on, searches do not wait for transcripts to be read. It stops when this is closed."""
        from earmark.search.background import BackgroundIndexer

        self._background = self._background or BackgroundIndexer(self._stores)
        return self._background

    @_guarded
    def scrub(self, texts: Sequence[str] = (), message_ids: Sequence[str] = ()) -> list[Item]:
        """After a purge, leaves no word of what was removed in the index.

        The given messages leave it for good, and the texts are blanked in its copy of any message that holds
        them. Returns all those messages, since their transcripts are never changed.
        """
        self._library.refresh("all")
        self._library.curated.scrub()
        if not texts and not message_ids:
            return []
        self.index_history()
        history, personal, ids = self._library.history, self._stores.personal, message_ids
        personal.hide("erased", *ids)
        changed = history.messages(history.places_of(ids))
        holders = dict(changed)
        for text in texts:
            found = history.messages(history.holding_text(text))
            holders |= found
            changed |= erase_passage(personal, text, found)
        if changed:
            from earmark.history.kept import KeptTranscripts

            KeptTranscripts(self._stores.paths).erase([item.id for item in changed.values()])
            with database.transaction(history.connection):
                read_again(history, list(changed))
            self.index_history()
        if changed or ids:
            history.scrub()
        return list(holders.values())

    @_guarded
    def scrub_hidden(self) -> None:
        """Leaves no word of hidden conversations in the index."""
        self.index_history()
        self._library.history.scrub()

    @_guarded
    def rebuild(self) -> None:
        """Throws the index away. It fills again as it is used."""
        for shelf in (self._library.curated, self._library.history):
            shelf.discard()
        self._library.close()

    @_guarded
    def transcripts(self) -> tuple[list[IndexedConversation], dict[str, str]]:
        """Every indexed conversation, and what is wrong with any transcript, by its key."""
        self._freshen_history()
        return self._library.history.conversations(), self._library.history.problems()

    def problems(self) -> list[str]:
        shelves = self._library.open_shelves()
        of_feeds = self._library.curated.problems.values() if "curated" in shelves else ()
        of_indexer = self._background.problem if self._background else None
        return list(filter(None, [*of_feeds, *(shelf.problem for shelf in shelves.values()), of_indexer]))

    @contextlib.contextmanager
    def checking_once(self) -> Iterator[None]:
        """Several searches share one look at whether notes and records have changed. Entering looks anew."""
        with self._lock:
            self._library.checked = {}
            try:
                yield
            finally:
                self._library.checked = None

    def interrupt(self) -> None:
        """Makes a search that is running in another thread raise Cancelled."""
        with self._interrupting:
            for shelf in self._library.open_shelves().values() if self._is_interruptible else ():
                shelf.is_called_off = True
                shelf.connection.interrupt()

    def close(self) -> None:
        if self._background:
            self._background.stop()
            self._background = None
        self.interrupt()
        with self._lock:
            self._library.close()

    def _reach_while_typing(self, query: Query, parsed: Parsed) -> Reach:
        """A picker polls `stamp`, so a key need not look at every project's files again.

        The same text twice is no key but a reload after some change, and sees everything fresh.
        """
        if not self._background or self._library.history.problem:
            return self._reach(query, parsed)
        last, filters = self._typing, (parsed.filters, parsed.since, parsed.before)
        basis = (query._replace(text=""), filters, self._stores.session, self._library.version())
        if last and last[0] == basis and last[1].query.text != query.text:
            reach = last[1]._replace(query=last[1].query._replace(text=query.text))
        else:
            reach = self._reach(query, parsed)
        self._typing = basis, reach
        return reach

    def _reach(self, query: Query, parsed: Parsed) -> Reach:
        if unknown := set(query.kinds) - set(KINDS):
            raise Refused(f"There is no kind {min(unknown)!r}. The kinds are: {', '.join(KINDS)}.")
        query = query._replace(text=encodable(query.text))
        needs_session = query.scope == "session" and not self._stores.session
        if "message" in wanted_kinds(query, parsed, self._stores) or needs_session:
            self._freshen_history(_MODEL_INDEXING_SECONDS if query.for_model else None)
        return self._library.reach(query, parsed)

    def _freshen_history(self, seconds: float | None = None) -> None:
        # A child cannot fill an index that exists only in this process's memory.
        if not self._background or self._library.history.problem:
            self.index_history(seconds)

    def _interruptibly(self, search: Callable[[], T]) -> T:
        """Only reading may be interrupted: a refresh that each key called off would never end."""
        self._is_interruptible = True
        try:
            return search()
        finally:
            with self._interrupting:
                self._is_interruptible = False
                for shelf in self._library.open_shelves().values():
                    shelf.is_called_off = False

    def _with_sound_index(self, work: Callable[[], T]) -> T:
        with self._lock:
            if replaced := [
                name for name, shelf in self._library.open_shelves().items() if shelf.was_replaced
            ]:
                self._library.close(*replaced)
            discarded: set[str] = set()
            while True:
                try:
                    return work()
                except sqlite3.Error as error:
                    name = self._library.damaged_shelf() if database.is_damage(error) else None
                    if name is None or name in discarded:
                        raise self._translated(error) from error
                discarded.add(name)
                self._library.open_shelves()[name].discard()
                self._library.close(name)

    def _translated(self, error: sqlite3.Error) -> Exception:
        if database.primary_code(error) == sqlite3.SQLITE_INTERRUPT:
            return Cancelled()
        return database.named_error(self._stores.paths.cache, error)
