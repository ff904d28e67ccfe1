"""The shelves as one collection: which part of it a query may see, and its documents as items."""

import contextlib
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from earmark import clock
from earmark.errors import EarmarkError
from earmark.history.model import Conversation, LiveSession
from earmark.item import Item
from earmark.kinds import KINDS, MESSAGE_KINDS
from earmark.policy import WIDEST_SCOPE
from earmark.search.curated import SAVED, CuratedShelf, source_facet
from earmark.search.hidden import is_among
from earmark.search.history import HistoryShelf, conversation_facets, in_conversation, message_item
from earmark.search.query import Query, Scope
from earmark.search.scopes import Scopes
from earmark.search.selection import Selection, facet
from earmark.search.shelf import Document, Shelf
from earmark.search.syntax import Parsed
from earmark.stores.base import IndexSource
from earmark.stores.directory import Stores
from earmark.system import database
from earmark.system.files import stamp
from earmark.system.paths import is_within, normalise

T = TypeVar("T")


class Part(NamedTuple):
    """The documents of one shelf that a query may see, before its words are looked at."""

    shelf: Shelf
    selection: Selection
    # Places to leave out: hidden messages, and those that another shelf supplies.
    skip: frozenset[int] = frozenset()


class Reach(NamedTuple):
    query: Query
    # Empty, or the curated shelf.
    curated: list[Part]
    # The shelf of transcripts, and that of the live messages which are in none.
    messages: list[Part]

    @property
    def parts(self) -> list[Part]:
        return self.curated + self.messages


class _Snapshot(NamedTuple):
    """The live session as the agent last described it."""

    session: LiveSession | None
    taken_at: int
    file_stamp: str
    items: dict[str, Item]


def wanted_kinds(query: Query, parsed: Parsed, stores: Stores) -> set[str]:
    kinds = set(query.kinds or KINDS) & set(parsed.filters.get("kind", KINDS))
    if query.for_model:
        kinds &= stores.policy.readable_kinds
    return kinds


class Library:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self.scopes = Scopes(
            stores, lambda: self._kept("directories", self.history.version(), self.history.directories)
        )
        self._cache: dict[Hashable, tuple[object, Any]] = {}
        # While `Search.checking_once` lasts: the sources of each scope that has been refreshed.
        self.checked: dict[Hashable, list[IndexSource]] | None = None
        self._live = _Snapshot(None, 0, "", {})

    @cached_property
    def curated(self) -> CuratedShelf:
        return CuratedShelf(self._stores.paths)

    @cached_property
    def history(self) -> HistoryShelf:
        return HistoryShelf(self._stores.paths)

    @cached_property
    def live(self) -> Shelf:
        """In memory: a conversation that its agent does not record must not be recorded by us."""
        return Shelf(self._stores.paths, None)

    def open_shelves(self) -> dict[str, Shelf]:
        return {name: shelf for name, shelf in list(vars(self).items()) if isinstance(shelf, Shelf)}

    def version(self) -> object:
        """Differs after any change to the shelves or to what is hidden."""
        return [(shelf, shelf.version()) for shelf in (self.curated, self.history)], self.hidden_ids()

    def damaged_shelf(self) -> str | None:
        """Which one SQLite has just complained of. Only the curated one is small enough to check."""
        shelves = self.open_shelves()
        if "curated" in shelves and ("history" not in shelves or self.curated.is_damaged()):
            return "curated"
        return "history" if "history" in shelves else None

    def close(self, *names: str) -> None:
        """Closes these shelves, or all. They open again when next needed."""
        for name, shelf in self.open_shelves().items():
            if name in names or not names:
                delattr(self, name)
                shelf.close()
        self._cache.clear()

    def _kept(self, name: Hashable, valid_for: object, compute: Callable[[], T]) -> T:
        """Spares each key press the work whose inputs have not changed."""
        if name not in self._cache or self._cache[name][0] != valid_for:
            self._cache[name] = valid_for, compute()
        result: T = self._cache[name][1]
        return result

    def refresh(self, scope: Scope, *, for_model: bool = False, explores: bool = True) -> list[IndexSource]:
        """Rereads the saved messages, notes and records in scope where they have changed."""
        checked, key = (
            {} if self.checked is None else self.checked,
            (scope, for_model, explores, self.curated),
        )
        if key in checked:
            return checked[key]
        sources = self.scopes.sources(scope, for_model=for_model, explores=explores)
        everything = list(sources) if for_model else [self._stores.saved_store.index_source(), *sources]
        if scope == "all":
            self.curated.keep_only(everything)
        self.curated.refresh(everything)
        checked[key] = sources
        return sources

    def reach(self, query: Query, parsed: Parsed) -> Reach:
        if query.for_model and query.scope == "all":
            query = query._replace(scope=WIDEST_SCOPE)
        kinds = wanted_kinds(query, parsed, self._stores)
        sources = self.refresh(query.scope, for_model=query.for_model, explores=query.explores)
        selection = self._filtered(
            query, parsed, sources, with_directories=not kinds.isdisjoint(MESSAGE_KINDS)
        )
        curated, messages = [], []
        if kinds - {"message"}:
            own = selection
            if kinds | {"message"} != set(KINDS):
                own = own.narrowed(facet("kind", kind) for kind in sorted(kinds))
            if query.scope == "session":
                own = own.narrowed([SAVED, *(source_facet(source) for source in sources)])
            curated.append(Part(self.curated, own))
        if "message" in kinds:
            left_out = self.hidden_ids() | self._saved_ids(query, curated if "saved" in kinds else None)
            messages = self._message_parts(selection, left_out)
        return Reach(query, curated, messages)

    def _filtered(
        self, query: Query, parsed: Parsed, sources: list[IndexSource], *, with_directories: bool
    ) -> Selection:
        selection = Selection(since=parsed.since, before=parsed.before)
        if query.scope == "session":
            session = self.current_session()
            selection = selection.narrowed([facet("session", session.session)] if session else [])
        if query.scope in ("cwd", "project") or query.for_model:
            directories = self._directories(query) if with_directories else []
            selection = selection.narrowed(_place_facets(directories, sources))
        if wanted := parsed.filters.get("dir"):
            matches = self._directory_test(wanted)
            selection = selection.narrowed(
                _place_facets(
                    filter(matches, self.scopes.all_directories()),
                    (f for f in sources if matches(str(f.directory))),
                )
            )
        if query.role:
            selection = selection.narrowed([facet("role", query.role)])
        for name in ("role", "agent", "tag"):
            if values := parsed.filters.get(name):
                selection = selection.narrowed(facet(name, value) for value in values)
        return selection

    def _directories(self, query: Query) -> list[str]:
        return (
            self.scopes.here() if query.scope == "cwd" else self.scopes.in_project(own_only=query.for_model)
        )

    def _directory_test(self, wanted: list[str]) -> Callable[[str], bool]:
        """A path means that folder and all below it; anything else is a part of a folder's path."""

        def matches(directory: str, value: str) -> bool:
            if not value.startswith(("/", "~", ".")):
                return value.lower().rstrip("/") in directory.lower()
            path = self._stores.paths.expand(value) if value[0] == "~" else self._stores.cwd / value
            return is_within(directory, normalise(str(path)))

        return lambda directory: any(matches(directory, value) for value in wanted)

    def current_session(self) -> Conversation | None:
        """The agent's, or outside an agent this directory's newest."""
        if live := self._stores.session:
            return Conversation(live.agent, live.id, str(self._stores.cwd), live.name or None)
        return self.history.latest_session(self.scopes.here())

    def hidden_ids(self) -> frozenset[str]:
        personal = self._stores.personal
        with contextlib.suppress(FileNotFoundError, PermissionError):
            return frozenset([*personal.hidden("message"), *personal.hidden("erased")])
        return frozenset()

    def _saved_ids(self, query: Query, shown: list[Part] | None) -> frozenset[str]:
        """The messages that are listed as `saved`, or would be; a model knows nothing of saving."""
        if query.for_model:
            return frozenset()

        def compute() -> frozenset[str]:
            saved = self.curated.saved_messages()
            if shown is None or not saved:
                return frozenset(saved.values())
            in_scope = self.curated.best(shown[0].selection.narrowed([SAVED]), len(saved))
            return frozenset(saved[place] for place in in_scope if place in saved)

        selection = shown and shown[0].selection
        return self._kept(("saved", query.scope), (self.curated.version(), selection), compute)

    def _message_parts(self, selection: Selection, left_out: frozenset[str]) -> list[Part]:
        history = self.history
        skip = self._kept(
            ("skip", selection.facets),
            (history.version(), left_out),
            lambda: frozenset(history.places_of(left_out)),
        )
        parts = [Part(history, selection, skip)]
        conversation, hidden = self.live_items() and self.current_session(), self._stores.personal.hidden
        if conversation and not is_among(conversation, hidden("conversation"), hidden("directory")):
            self._kept("live", history.version(), self._fill_live)
            parts.append(Part(self.live, selection, frozenset(self.live.places_of(left_out))))
        return parts

    def live_items(self) -> dict[str, Item]:
        """The messages of the live session's active branch, by id and in order."""
        session = self._stores.session
        if session is not self._live.session:
            conversation = session and self.current_session()
            items = {
                item.id: in_conversation(item, conversation, message.entry, False)
                for message in (session and session.messages) or ()
                if conversation and (item := message_item(conversation.agent, message))
            }
            file_stamp = (session and session.file_stamp) or _file_stamp(session)
            self._live = _Snapshot(session, clock.now(), file_stamp, items)
            self._cache.pop("live", None)
        return self._live.items

    def _fill_live(self) -> None:
        conversation = self.current_session()
        assert conversation
        wanted = {id_: item for id_, item in self.live_items().items() if not self.history.places_of([id_])}
        present = dict(self.live.connection.execute("SELECT id, place FROM documents"))
        facets = conversation_facets(conversation)
        with database.transaction(self.live.connection):
            # Documents of an earlier session carry that session's facets.
            current = set(self.live.best(Selection().narrowed(facets[:1]), len(present)))
            kept = {id_ for id_, place in present.items() if id_ in wanted and place in current}
            self.live.remove(place for id_, place in present.items() if id_ not in kept)
            new = [item for id_, item in wanted.items() if id_ not in kept]
            self.live.add([Document(item, [facet("role", item.role or ""), *facets]) for item in new])

    def items(self, hits: Iterable[tuple[Shelf, int]], query: Query) -> list[Item]:
        """In the given order, less any that another process has just removed."""
        hits = list(hits)
        loaded = {
            shelf: self._load(shelf, [p for s, p in hits if s is shelf], query)
            for shelf in {s for s, _ in hits}
        }
        return [loaded[shelf][place] for shelf, place in hits if place in loaded[shelf]]

    def _load(self, shelf: Shelf, places: list[int], query: Query) -> dict[int, Item]:
        if isinstance(shelf, CuratedShelf):
            return {place: self._checked(item) for place, item in shelf.items(places).items()}
        if isinstance(shelf, HistoryShelf):
            session = self.current_session() if query.scope == "session" else None
            here = self._directories(query) if query.for_model else self.scopes.here()
            preferred = [facet("session", session.session)] if session else _place_facets(here, [])
            found = shelf.messages(places, preferred)
        else:
            found = shelf.items(places)
        return dict(
            zip(found, self.as_they_stand(list(found.values()), for_model=query.for_model), strict=True)
        )

    def _checked(self, item: Item) -> Item:
        if item.kind == "saved":
            return item
        with contextlib.suppress(EarmarkError):
            return self._stores.table.with_staleness(item)
        return item

    def as_they_stand(self, messages: list[Item], *, for_model: bool = False) -> list[Item]:
        """Each as its saved copy if it has one, else as the live session has it, which its file may not tell."""
        places = {} if for_model else self.curated.saved_as(item.id for item in messages)
        saved = self.curated.items(places.values())
        live, (session, taken_at, file_stamp, _) = self.live_items(), self._live
        if not saved and not session:
            return messages
        # Once the agent has written again, as when an answer ends, its file tells which branch is active.
        knows_better = session and session.messages is not None and _file_stamp(session) == file_stamp

        def current(item: Item) -> Item:
            if places.get(item.id) in saved:
                return saved[places[item.id]]
            if item.id in live:
                return live[item.id]
            left_behind = session and knows_better and item.session == session.id
            return item._replace(status="abandoned") if left_behind and (item.time or 0) < taken_at else item

        return list(map(current, messages))


def _file_stamp(session: LiveSession | None) -> str:
    return stamp(Path(session.file)) if session and session.file else ""


def _place_facets(directories: Iterable[str], sources: Iterable[IndexSource]) -> list[str]:
    return [
        *(facet("dir", directory) for directory in directories),
        *(source_facet(source) for source in sources),
    ]
