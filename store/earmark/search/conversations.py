"""Whole conversations: finding them, and reading one."""

from heapq import merge

from earmark.item import ROLES, Item
from earmark.kinds import ACTION_KINDS
from earmark.search.history import HistoryIndex, IndexedConversation
from earmark.search.index import EVERYTHING, Hit
from earmark.search.indexes import Indexes
from earmark.search.results import Loader
from earmark.search.selection import facet
from earmark.search.syntax import ACTION_FILTERS, Parsed
from earmark.search.typed import TypedSearch
from earmark.search.visible import Visible
from earmark.text.words import fold

# Conversations are ranked by this many of the best hits for each one asked for, and more if need be.
_HITS_PER_CONVERSATION = 5

# An agent and its id for the conversation.
_Key = tuple[str, str]


class ConversationSearch:
    def __init__(self, indexes: Indexes, search: TypedSearch, visible: Visible, parsed: Parsed) -> None:
        self._indexes = indexes
        self._search = search
        self._query = visible.query
        self._in_scope = _in_scope(indexes.history, visible, parsed)
        has_filter = not parsed.filters.keys().isdisjoint(ACTION_FILTERS)
        self._needs_hits = bool(self._in_scope) and (has_filter or bool(parsed.terms))
        self._named = {
            key: found
            for key, found in self._in_scope.items()
            if not has_filter and _name_matches(found.conversation.name or "", parsed)
        }

    def find(self, loader: Loader, hidden: frozenset[str]) -> list[IndexedConversation]:
        history, limit, ranked = self._indexes.history, self._query.limit, dict(self._named)
        depth, seen, is_complete = limit * _HITS_PER_CONVERSATION, 0, not self._needs_hits
        while not is_complete:
            hits = self._search.hits(depth)
            for item in loader.items(hits[seen:], self._query).values():
                for holder in history.holding(item.message_id or item.id):
                    key = holder.conversation[:2]
                    if key in self._in_scope and not (key in ranked and ranked[key].item):
                        ranked[key] = self._in_scope[key]._replace(item=item)
            is_complete = len(hits) < depth or len(ranked) >= min(limit, len(self._in_scope))
            depth, seen = 8 * depth, len(hits)
        return [
            found._replace(item=found.item or _first_message(history, found, hidden))
            for found in list(ranked.values())[:limit]
        ]

    def count(self) -> int:
        if not self._needs_hits:
            return len(self._named)
        history, records = self._indexes.history, self._indexes.records
        hits, saved = self._all_hits(), records.saved_messages()
        rowids = [rowid for index, rowid in hits if index is history]
        rowids += history.rowids_of(
            saved[rowid] for index, rowid in hits if index is records and rowid in saved
        )
        return len(self._named.keys() | (self._in_scope.keys() & history.sessions_holding(rowids)))

    def _all_hits(self) -> list[Hit]:
        matches = self._search.matches()
        if matches is None:
            return self._search.hits(EVERYTHING)
        return [
            (index, rowid)
            for index, wanted, skip in matches
            for rowid in index.all(wanted)
            if rowid not in skip
        ]


def _in_scope(history: HistoryIndex, visible: Visible, parsed: Parsed) -> dict[_Key, IndexedConversation]:
    """The latest first. Where one conversation spans several files, the latest stands for it."""
    if not visible.history:
        return {}
    _, selection, skip = visible.history[0]
    roles = {facet("role", role) for role in ROLES}
    in_scope: dict[_Key, IndexedConversation] = {}
    for found in history.conversations(filter(roles.isdisjoint, selection.facets)):
        if (parsed.since or 0) <= found.time and (parsed.before is None or found.time < parsed.before):
            in_scope.setdefault(found.conversation[:2], found)
    # With words, an exclusion rules out messages. Alone, it can only mean whole conversations.
    if parsed.excluded and not parsed.terms:
        excluding = visible.without(parsed.excluded).history[0].selection
        holding = [selection._replace(literals=(literal,)) for literal in excluding.banned]
        if excluding.mismatch:
            holding.append(selection._replace(match=excluding.mismatch))
        rowids = [rowid for each in holding for rowid in history.all(each) if rowid not in skip]
        for key in history.sessions_holding(rowids):
            in_scope.pop(key, None)
    return in_scope


def _name_matches(name: str, parsed: Parsed) -> bool:
    folded = fold(name)
    if any(term.text in folded for term in parsed.excluded):
        return False
    return any(all(term.text in folded for term in terms) for terms in parsed.alternatives)


def _first_message(history: HistoryIndex, found: IndexedConversation, hidden: frozenset[str]) -> Item | None:
    return next(
        (item for item in history.turns(found, ["message"], len(hidden) + 1) if item.id not in hidden), None
    )


def read_conversation(
    history: HistoryIndex, agent: str, session: str, live: dict[str, Item], *, with_actions: bool
) -> list[Item]:
    transcripts = [
        found for found in history.of_session(session) if found.conversation[:2] == (agent, session)
    ]
    transcripts.reverse()
    said = {item.id: item for found in transcripts for item in history.turns(found, ["message"])}
    said |= {id_: item for id_, item in live.items() if item.session == session}
    if not with_actions:
        return list(said.values())
    done = {item.id: item for found in transcripts for item in history.turns(found, ACTION_KINDS)}
    return list(merge(said.values(), sorted(done.values(), key=_time), key=_time))


def _time(item: Item) -> int:
    return item.time or 0
