"""`Search`: the one way into the index. It leads a query through the parts that the package describes."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from earmark.errors import Refused
from earmark.item import Item
from earmark.kinds import HISTORY_KINDS, KEPT_KINDS, KINDS, SUMMARY_KINDS
from earmark.search.index import EVERYTHING, Hit, Index
from earmark.search.indexes import Indexes, guarded
from earmark.search.order import USES_OF_KIND
from earmark.search.query import FILTER_VALUES, Progress, Query, Results, Scope, Scored
from earmark.search.results import Loader, count_rows, first_rows, folded, runs_of_rows, without_repeats
from earmark.search.syntax import Parsed, parse
from earmark.search.typed import TypedSearch
from earmark.search.upkeep import Upkeep
from earmark.search.visible import Visibility, Visible, wanted_kinds
from earmark.stores.base import IndexSource
from earmark.stores.directory import Stores
from earmark.text.clean import encodable

if TYPE_CHECKING:
    from earmark.search.background import BackgroundIndexer
    from earmark.search.conversations import ConversationSearch
    from earmark.search.listed import Listed
    from earmark.search.meaning.ranking import Meaning
    from earmark.search.transcripts import Transcripts
    from earmark.search.vector_upkeep import VectorUpkeep

MAX_CANDIDATES = 10
_EDITS_READ_FOR_PATHS = 1000


class Search:
    """Safe to call from several threads, one at a time; `interrupt` does not wait its turn."""

    def __init__(self, stores: Stores, on_progress: Callable[[Progress], None] | None = None) -> None:
        self._stores = stores
        self._indexes = Indexes(stores.paths)
        self._visibility = Visibility(stores, self._indexes)
        self._loader = Loader(stores, self._indexes, self._visibility)
        self._upkeep = Upkeep(stores, self._indexes, on_progress)
        # What the last typed search in each scope could see, after all that this depended on.
        self._typing: dict[Scope, tuple[object, Visible]] = {}
        self._meaning: Meaning | None = None

    @cached_property
    def transcripts(self) -> "Transcripts":
        from earmark.search.transcripts import Transcripts

        return Transcripts(self._stores, self._indexes, self._visibility, self._loader, self._upkeep)

    @cached_property
    def vectors(self) -> "VectorUpkeep":
        from earmark.search.vector_upkeep import VectorUpkeep

        return VectorUpkeep(self._indexes, self._visibility, lambda: self._meaning_for(Query()))

    # Searching

    @guarded
    def find(self, query: Query) -> Results:
        """Typed search: every term must match. An empty query lists the newest."""
        parsed = parse(query.text)
        visible = self._visible_while_typing(query, parsed)
        with self._indexes.interruptible():
            search = TypedSearch(self._stores, self._visibility, visible, parsed)
            # One more than asked for tells whether the list is complete.
            rows = first_rows(search, query.limit + 1)
            is_complete, rows = len(rows) <= query.limit, rows[: query.limit]
            related: dict[Hit, dict[str, object]] = {}
            if query.related and parsed.terms and len(rows) < query.limit:
                related = self._related(search, parsed, rows, self._meaning_for(query))
            runs, items = runs_of_rows(search, [*rows, *related]), []
            for hit, item in self._shown([*rows, *related], visible.query).items():
                added = related.get(hit, {})
                if item.kind == "command":
                    added["count"] = len(runs.get(hit[1], [hit]))
                items.append(item._replace(details={**item.details, **added}) if added else item)
        marks = tuple(dict.fromkeys(filter(None, search.marks)))
        return Results(items, is_complete, marks, sum("related" in item.details for item in items))

    def _related(
        self, search: TypedSearch, parsed: Parsed, rows: list[Hit], meaning: "Meaning | None"
    ) -> dict[Hit, dict[str, object]]:
        """What follows these exact rows, each with what its item's details are to say of that."""
        from earmark.search.question import related_to, with_meaning_in_sight

        query = search.visible.query
        found = related_to(search.visible, parsed, query.limit + len(rows), meaning)
        hits = folded(search, list(dict.fromkeys([*rows, *found])))[len(rows) :]
        hits = with_meaning_in_sight(hits, found)[: query.limit - len(rows)]
        if hits:
            search.marks += sorted({word for answer in found.values() for word in answer.matched})
        return {hit: {"related": True, **found[hit].details} for hit in hits}

    @guarded
    def runs(self, commands: Sequence[Item], query: Query) -> list[Item]:
        """All the runs that these rows of the query's list stand for."""
        parsed, history = parse(query.text), self._indexes.history
        search = TypedSearch(self._stores, self._visibility, self._visible(query, parsed), parsed)
        rows: list[Hit] = [(history, rowid) for rowid in history.rowids_of(item.id for item in commands)]
        runs = [(history, run) for found in runs_of_rows(search, rows).values() for run in found]
        return list(self._loader.items(runs, query).values())

    def parse(self, query: Query) -> Parsed:
        """How `find` reads the query's text."""
        return parse(query.text)

    @guarded
    def count(self, query: Query) -> int:
        """How many exact matches `find` would give with no limit."""
        parsed = parse(query.text)
        visible = self._visible(query, parsed)
        with self._indexes.interruptible():
            return count_rows(TypedSearch(self._stores, self._visibility, visible, parsed))

    @guarded
    def ask(self, query: Query) -> list[Scored]:
        """Question search: takes a sentence of any length, in which nothing is syntax."""
        from earmark.search.question import answers

        visible = self._visible(query, parse(""))
        with self._indexes.interruptible():
            found = answers(visible, query.text, query.limit, self._meaning_for(query))
            items = self._shown(without_repeats(list(found)), visible.query)
        # A message and its saved copy may both have matched.
        first = {item.id: hit for hit, item in reversed(items.items())}
        return [
            Scored(item._replace(details={**item.details, **found[hit].details}), *found[hit])
            for hit, item in items.items()
            if first[item.id] == hit
        ]

    @property
    def has_meaning(self) -> bool:
        """Whether search by meaning is turned on."""
        return self._stores.paths.has_meaning

    def _meaning_for(self, query: Query) -> "Meaning | None":
        if not self.has_meaning:
            self._meaning = None
        elif self._meaning is None:
            from earmark.search.meaning.ranking import Meaning

            self._meaning = Meaning(self._stores.paths, self._indexes.is_called_off)
        return self._meaning if query.by_meaning else None

    @guarded
    def conversations(self, query: Query) -> list["Listed"]:
        """The latest first; with words, those whose name has them, then by their best message or action."""
        search = self._conversation_search(query)
        with self._indexes.interruptible():
            return search.find()

    @guarded
    def count_conversations(self, query: Query) -> int:
        """How many `conversations` would give with no limit."""
        search = self._conversation_search(query)
        with self._indexes.interruptible():
            return search.count()

    def _conversation_search(self, query: Query) -> "ConversationSearch":
        from earmark.search.conversations import ConversationSearch

        parsed = parse(query.text)
        self._upkeep.freshen()
        visible = self._visibility.of_transcripts(query._replace(kinds=HISTORY_KINDS), parsed)
        searching = partial(TypedSearch, self._stores, self._visibility)
        hidden = self._visibility.hidden_ids()
        return ConversationSearch(self._indexes.history, visible, parsed, searching, hidden)

    @guarded
    def conversations_named(self, start: str) -> list["Listed"]:
        """Those of any directory whose id starts so."""
        from earmark.search.listed import named

        return named(self._upkeep.fresh_history(), start, self._visibility.hidden_ids())

    @guarded
    def short_sessions(self) -> dict[str, str]:
        from earmark.search.listed import short_sessions

        return short_sessions(self._indexes.history)

    def _visible(self, query: Query, parsed: Parsed) -> Visible:
        return self._visibility.without_repeated_plans(self._visible_by_id(query, parsed))

    def _visible_by_id(self, query: Query, parsed: Parsed) -> Visible:
        if unknown := set(query.kinds) - set(KINDS):
            raise Refused(f"There is no kind {min(unknown)!r}. The kinds are: {', '.join(KINDS)}.")
        needs_session = query.scope == "session" and not self._stores.session
        if needs_session or not wanted_kinds(query, parsed, self._stores).isdisjoint(USES_OF_KIND):
            self._upkeep.freshen(for_model=query.for_model)
        return self._visibility.of(query._replace(text=encodable(query.text)), parsed)

    def _visible_while_typing(self, query: Query, parsed: Parsed) -> Visible:
        """A picker polls `stamp`, so a key need not look at every project's files again.

        The same text twice is no key but a reload after some change, and sees everything fresh.
        """
        if not self._upkeep.is_in_background:
            return self._visible(query, parsed)
        last, filters = self._typing.get(query.scope), (parsed.filters, parsed.since, parsed.before)
        basis = (
            query._replace(text="", related=False, by_meaning=False),
            filters,
            self._stores.session,
            self._version(),
        )
        if last and last[0] == basis and last[1].query.text != query.text:
            visible = last[1]._replace(query=last[1].query._replace(text=query.text))
        else:
            visible = self._visible(query, parsed)
        self._typing[query.scope] = basis, visible
        return visible

    def _version(self) -> object:
        return self._indexes.version(), self._visibility.hidden_ids()

    # Items by their id

    @guarded
    def starting_with(self, prefix: str, query: Query) -> list[Item]:
        """A few of the items that the query may see whose id starts so, one for each id.

        A copied folder holds the same ids as its original, and then the nearest is meant.
        """
        found = self._among(
            query, lambda index: index.starting_with(encodable(prefix), 50 * MAX_CANDIDATES), MAX_CANDIDATES
        )
        twins = {id_: [item for item in found if item.id == id_] for id_ in (item.id for item in found)}
        return [self._nearest(same, query) for same in twins.values()]

    def _nearest(self, twins: list[Item], query: Query) -> Item:
        if len(twins) == 1 or twins[0].kind in HISTORY_KINDS:
            return twins[0]
        for scope in ("cwd", "project"):
            if near := self.with_ids([twins[0].id], query._replace(scope=scope)):
                return near[0]
        folders = ", ".join(sorted({str(item.cwd) for item in twins}))
        raise Refused(f"Copies of {twins[0].short_id} are in {folders}. Run this in the one that you mean.")

    @guarded
    def with_ids(self, ids: Sequence[str], query: Query) -> list[Item]:
        """Those of these items that the query may see."""
        return self._among(query, lambda index: index.rowids_of(ids), EVERYTHING)

    def _among(self, query: Query, candidates: Callable[[Index], list[int]], most: int) -> list[Item]:
        """Those of each index's candidates that the query may see, up to `most` of each."""
        visible = self._visible_by_id(query, parse(""))
        hits: list[Hit] = [
            (index, rowid)
            for index, selection, skip in visible.subsets
            if (among := candidates(index))
            for rowid in index.best(selection, most, skip, among)
        ]
        return list(self._shown(hits, visible.query).values())

    def _shown(self, hits: list[Hit], query: Query) -> dict[Hit, Item]:
        items = self._loader.items(hits, query)
        if not (query.for_model and any(item.kind in SUMMARY_KINDS for item in items.values())):
            return items
        from earmark.search.retold import without_hidden  # Few searches meet a summary.

        def load(ids: list[str]) -> list[Item]:
            self._upkeep.freshen(for_model=True)
            history = self._indexes.history
            return list(history.placed_items(history.rowids_of(ids)).values())

        return without_hidden(items, self._stores.personal, load, are_matches=bool(query.text))

    @guarded
    def messages(self, ids: list[str]) -> list[Item]:
        """Those of these messages and actions that a transcript holds, hidden or not."""
        history, live = self._upkeep.fresh_history(), self._visibility.live.items()
        indexed = {item.id: item for item in history.placed_items(history.rowids_of(ids)).values()}
        return [item for id_ in ids if (item := live.get(id_) or indexed.get(id_))]

    # For a picker

    @guarded
    def filter_values(self, name: str, scope: Scope = "all") -> list[str]:
        """What can follow `name:` in a query."""
        indexes, scopes = self._indexes, self._visibility.scopes
        if name == "dir":
            return sorted(scopes.all_directories() if scope == "all" else scopes.in_project())
        if name == "agent":
            return sorted({found.conversation.agent for found in indexes.history.conversations()})
        if name == "branch":
            return sorted(indexes.history.branches())
        if name == "file":
            edits = self.find(Query("", scope, ("edit",), limit=_EDITS_READ_FOR_PATHS)).items
            return sorted({edit.details["path"] for edit in edits})
        if name == "tag":
            return indexes.records.tags(
                self._visible(Query("", scope, KEPT_KINDS), parse("")).records[0].selection
            )
        return list(FILTER_VALUES.get(name, ()))

    @guarded
    def sources(self, scope: Scope, *, explores: bool) -> list[IndexSource]:
        """The files of notes and records in scope."""
        return self._visibility.scopes.sources(scope, for_model=False, explores=explores)

    @guarded
    def stamp(self, scope: Scope = "cwd") -> object:
        """Differs from an earlier one if results in this scope may have changed. Cheap enough to poll."""
        self._visibility.refresh(scope)
        return self._version()

    @contextlib.contextmanager
    def checking_once(self) -> Iterator[None]:
        """Several searches share one look at whether notes and records have changed. Entering looks anew."""
        with self._indexes.lock:
            self._visibility.checked = {}
            try:
                yield
            finally:
                self._visibility.checked = None

    def interrupt(self) -> None:
        """Makes a search that is running in another thread raise Cancelled."""
        self._indexes.interrupt()

    # Handed on to `VectorUpkeep`, which is not loaded while meaning is off

    def add_vectors(
        self,
        scope: Scope,
        seconds: float | None = None,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> None:
        if self.has_meaning:
            self.vectors.add(scope, seconds, on_progress)

    def drop_vectors(self, ids: Sequence[str]) -> None:
        if self.has_meaning:
            self.vectors.drop(ids)

    # Handed on to `Upkeep`

    @guarded
    def index_history(self, seconds: float | None = None) -> int:
        return self._upkeep.index_history(seconds)

    def index_in_background(self) -> "BackgroundIndexer":
        return self._upkeep.index_in_background()

    @guarded
    def scrub(self, texts: Sequence[str] = (), message_ids: Sequence[str] = ()) -> list[Item]:
        self._visibility.refresh("all")
        return self._upkeep.scrub(texts, message_ids)

    @guarded
    def scrub_hidden(self) -> None:
        self._upkeep.scrub_hidden()

    @guarded
    def rebuild(self) -> None:
        self._upkeep.rebuild()

    def problems(self) -> list[str]:
        of_meaning = [self._meaning.problem] if self._meaning and self._meaning.problem else []
        return [*self._indexes.problems(), *self._upkeep.problems(), *of_meaning]

    def close(self) -> None:
        self._upkeep.stop()
        self.interrupt()
        self._indexes.close()
