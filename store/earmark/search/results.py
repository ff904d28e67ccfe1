"""From hits to the rows that a person sees: repeats and copies are folded away, and the rest is loaded as items."""

import contextlib
from collections.abc import Iterable

from earmark.errors import EarmarkError
from earmark.item import Item
from earmark.search.history import HistoryIndex
from earmark.search.index import EVERYTHING, Hit, Index
from earmark.search.indexes import Indexes
from earmark.search.order import FAILURES, USES_OF_KIND, Use, use_of
from earmark.search.query import Query
from earmark.search.record_index import RecordIndex
from earmark.search.selection import facet
from earmark.search.typed import TypedSearch
from earmark.search.visible import Subset, Visibility
from earmark.stores.directory import Stores
from earmark.text.clean import one_line

_MOST_ORIGINALS = 50
# A copy may cut a long title short.
_TITLE_START = 40


def first_rows(search: TypedSearch, wanted: int) -> list[Hit]:
    depth = wanted
    while True:
        hits = search.hits(depth)
        rows = folded(search, hits)
        if len(rows) >= wanted or len(hits) < depth:
            return rows[:wanted]
        depth *= 4


def count_rows(search: TypedSearch) -> int:
    matches = search.matches()
    if matches is None:
        return len(first_rows(search, EVERYTHING))
    copies: list[Hit] = [
        (index, rowid)
        for index, selection, _ in matches
        if isinstance(index, RecordIndex)
        for rowid in index.all(selection.of_uses([Use.COPY]))
    ]
    total = sum(index.count_rows(selection, skip) for index, selection, skip in matches)
    return total - len(_folding_away(search, copies))


def folded(search: TypedSearch, hits: list[Hit]) -> list[Hit]:
    copies = _folding_away(search, [hit for hit in hits if use_of(hit[1]) == Use.COPY])
    return without_repeats([hit for hit in hits if hit not in copies])


def without_repeats(hits: list[Hit]) -> list[Hit]:
    """The first run of each command stands for the others."""
    history = next((index for index, _ in hits if isinstance(index, HistoryIndex)), None)
    repeats = history.repeats(rowid for index, rowid in hits if index is history) if history else {}
    first = {repeats[rowid]: rowid for _, rowid in reversed(hits) if rowid in repeats}
    return [hit for hit in hits if hit[1] not in repeats or first[repeats[hit[1]]] == hit[1]]


def _folding_away(search: TypedSearch, copies: list[Hit]) -> set[Hit]:
    """Those handoffs and log entries that another row stands for.

    That is a matching record which they repeat, a matching message of their conversation, or its first copy.
    """
    if not copies or not search.has_terms:
        return set()
    records = copies[0][0]
    titles, history = _matching_titles(search), search.close_matches(search.visible.history[:1])
    sessions: set[str] = set()
    found = set()
    for rowid, copy in records.items(rowid for _, rowid in copies).items():
        is_repeat = copy.session in sessions or any(title in copy.text for title in titles)
        if is_repeat or (copy.session and _holds_message_of(history, copy.session)):
            found.add((records, rowid))
        elif copy.session:
            sessions.add(copy.session)
    return found


def _matching_titles(search: TypedSearch) -> set[str]:
    return {
        title
        for index, selection, skip in search.close_matches(search.visible.records)
        for item in index.items(index.best(selection.of_uses([Use.SAID]), _MOST_ORIGINALS, skip)).values()
        if (title := one_line(item.text.partition("\n")[0])[:_TITLE_START])
    }


def _holds_message_of(subsets: list[Subset], session_start: str) -> bool:
    """The log names a session by the start of its id."""
    for history, selection, _ in subsets:
        assert isinstance(history, HistoryIndex)
        sessions = [facet("session", each.conversation.session) for each in history.of_session(session_start)]
        if history.all(selection.of_uses(USES_OF_KIND["message"]).narrowed(sessions), limit=1):
            return True
    return False


def runs_of_rows(search: TypedSearch, rows: list[Hit]) -> dict[int, list[int]]:
    """By row id, the runs that each command among the rows stands for."""
    found: dict[int, list[int]] = {}
    for subset in search.visible.history[:1]:
        history = subset.owner
        assert isinstance(history, HistoryIndex)
        repeats = history.repeats(rowid for index, rowid in rows if index is history)
        failures = {repeat for rowid, repeat in repeats.items() if use_of(rowid) in FAILURES}
        runs = _runs(history, [subset], set(repeats.values()))
        # One command can fail with several errors, and the terms may name just one.
        matching = _runs(history, search.close_matches([subset]), failures) if failures else {}
        found = {
            rowid: matching.get(repeat) or runs.get(repeat, [rowid]) for rowid, repeat in repeats.items()
        }
    return found


def _runs(history: HistoryIndex, subsets: list[Subset], repeats: set[int]) -> dict[int, list[int]]:
    repeat_of = {
        rowid: repeat
        for _, selection, skip in subsets
        for rowid, repeat in history.runs(repeats, selection).items()
        if rowid not in skip
    }
    runs: dict[int, list[int]] = {}
    for rowid, repeat in repeat_of.items():
        runs.setdefault(repeat, []).append(rowid)
    return runs


class Loader:
    def __init__(self, stores: Stores, indexes: Indexes, visibility: Visibility) -> None:
        self._stores = stores
        self._indexes = indexes
        self._visibility = visibility

    def items(self, hits: Iterable[Hit], query: Query) -> dict[Hit, Item]:
        """In the given order, less any that another process has just removed."""
        hits = list(hits)
        loaded = {
            index: self._load(index, [rowid for owner, rowid in hits if owner is index], query)
            for index in {index for index, _ in hits}
        }
        return {(index, rowid): loaded[index][rowid] for index, rowid in hits if rowid in loaded[index]}

    def _load(self, index: Index, rowids: list[int], query: Query) -> dict[int, Item]:
        if isinstance(index, RecordIndex):
            stored = index.items(rowids)
            # A global record may be overridden, which decides whether a model gets it at all.
            wanted = {rowid: item for rowid, item in stored.items() if query.with_doubts or item.is_global}
            records = stored | dict(zip(wanted, self._checked(list(wanted.values())), strict=True))
            if query.for_model:
                return {rowid: item for rowid, item in records.items() if "overridden_by" not in item.details}
            return records
        if isinstance(index, HistoryIndex):
            found = index.placed_items(rowids, self._preferred(query))
        else:
            found = index.items(rowids)
        current = self.as_they_stand(list(found.values()), for_model=query.for_model)
        return dict(zip(found, current, strict=True))

    def _preferred(self, query: Query) -> list[str]:
        """Of a message that forks repeat, the nearest copy is shown."""
        visibility = self._visibility
        if query.scope == "session" and (session := visibility.current_session()):
            return [facet("session", session.session)]
        near = visibility.directories(query) if query.for_model else visibility.scopes.here()
        return [facet("dir", directory) for directory in near]

    def _checked(self, items: list[Item]) -> list[Item]:
        """With all that puts them in doubt. A database that cannot be read adds nothing."""
        if all(item.kind == "saved" for item in items):
            return items
        homes = [self._stores]
        if any(item.is_global for item in items):
            homes.append(self._stores.at(self._stores.paths.global_records.parent))
        with contextlib.suppress(EarmarkError):
            items = [self._stores.table.with_staleness(item) for item in items]
        for home in homes:
            with contextlib.suppress(EarmarkError):
                items = home.table.as_they_hold(items)
        return items

    def as_they_stand(self, items: list[Item], *, for_model: bool = False) -> list[Item]:
        """Each as its saved copy if it has one, else as the live session has it."""
        records = self._indexes.records
        rowids = {} if for_model else records.saved_as(item.id for item in items)
        saved = {copy.message_id: copy for copy in records.items(rowids.values()).values()}
        return [saved.get(item.id, item) for item in self._visibility.live.corrected(items)]
