"""Whole conversations: finding them by anything in them, and reading one."""

from collections.abc import Callable, Iterable
from heapq import merge

from earmark.item import ROLES, Item
from earmark.kinds import ACTION_KINDS
from earmark.search.families import Family, all_families, holders, transcripts_holding
from earmark.search.history import HistoryIndex
from earmark.search.listed import Listed, listed
from earmark.search.selection import facet
from earmark.search.syntax import Parsed, Term
from earmark.search.tiers import INSIDE, LEVELS, Tiers, without_signs
from earmark.search.typed import TypedSearch, exact_hits
from earmark.search.visible import Subset, Visible
from earmark.text.words import fold

# Conversations are ranked by this many of the best messages and actions. The others follow, the latest first.
_RANKED_HITS = 300
# The filters that one action meets for its whole conversation.
_OF_AN_ACTION = ("file", "is")


class ConversationSearch:
    """`searching` makes the search for a part of the query."""

    def __init__(
        self,
        history: HistoryIndex,
        visible: Visible,
        parsed: Parsed,
        searching: Callable[[Visible, Parsed], TypedSearch],
        hidden: frozenset[str],
    ) -> None:
        self._history = history
        self._parsed = parsed
        self._hidden = hidden
        self._visible = visible
        self._searching = searching

    def find(self) -> list[Listed]:
        families = self._matching()
        best: dict[int, int] = {}
        if families and (self._parsed.terms or self._parsed.filters.keys() & _OF_AN_ACTION):
            best = self._best_hits()
        if self._parsed.terms:
            places = {transcript: place for place, transcript in enumerate(best)}
            families.sort(
                key=lambda family: (
                    not any(_name_holds(family, terms) for terms in self._parsed.alternatives),
                    min(places.get(member.transcript, len(places)) for member in family.members),
                )
            )
        return listed(self._history, families[: self._visible.query.limit], best, self._hidden)

    def count(self) -> int:
        return len(self._matching())

    def _matching(self) -> list[Family]:
        """The latest first. Each word and each filter may be met by another message or action."""
        if not self._visible.history:
            return []
        parsed, families = self._parsed, self._in_scope()
        others = {name: values for name, values in parsed.filters.items() if name not in _OF_AN_ACTION}
        for name in parsed.filters.keys() & _OF_AN_ACTION:
            subsets = self._subsets({**others, name: parsed.filters[name]})
            families = _among(families, self._holding(subsets))
        if parsed.terms:
            return self._with_terms(families, self._subsets(others))
        # With words, an exclusion rules out messages. Alone, it can only mean whole conversations.
        for term in parsed.excluded:
            holding = self._holding(self._excluded_by(term))
            families = [
                family for family in families if not (_holds(family, holding) or _name_holds(family, [term]))
            ]
        return families

    def _in_scope(self) -> list[Family]:
        parsed, roles = self._parsed, {facet("role", role) for role in ROLES}
        groups = [
            set(group) for group in self._visible.history[0].selection.facets if roles.isdisjoint(group)
        ]
        if branches := parsed.filters.get("branch"):
            groups.append({facet("branch", branch.casefold()) for branch in branches})
        families = [family for family in all_families(self._history) if family.own]
        for group in groups:
            families = [
                family
                for family in families
                if any(not group.isdisjoint(member.facets.split()) for member in family.members)
            ]
        return [
            family
            for family in families
            if (parsed.since or 0) <= family.time and (parsed.before is None or family.time < parsed.before)
        ]

    def _subsets(self, filters: dict[str, list[str]]) -> list[Subset]:
        return self._searching(self._visible, self._parsed._replace(filters=filters)).visible.history

    def _with_terms(self, families: list[Family], subsets: list[Subset]) -> list[Family]:
        parsed = self._parsed
        by_id = transcripts_holding(self._history, (rowid for _, rowid in exact_hits(subsets, parsed.text)))
        holding = {term: self._holding_term(subsets, term) for term in parsed.terms}

        def has(family: Family, term: Term) -> bool:
            return _holds(family, holding[term]) or _name_holds(family, [term])

        return [
            family
            for family in families
            if _holds(family, by_id)
            or any(all(has(family, term) for term in terms) for terms in parsed.alternatives)
        ]

    def _holding_term(self, subsets: list[Subset], term: Term) -> set[int]:
        """A long conversation holds a look-alike of any word, so those count only if nothing holds the word."""
        for terms in filter(None, ([term], without_signs([term]))):
            for level in (INSIDE, LEVELS - 1):
                if found := self._holding(Tiers(subsets, terms).up_to(level)):
                    return found
        return set()

    def _excluded_by(self, term: Term) -> list[Subset]:
        (subset,) = self._visible.history
        excluding = self._visible.without([term]).history[0].selection
        selection = subset.selection._replace(match=excluding.mismatch, literals=excluding.banned)
        return [subset._replace(selection=selection)]

    def _holding(self, subsets: Iterable[Subset]) -> set[int]:
        rowids = (
            rowid for index, selection, skip in subsets for rowid in index.all(selection) if rowid not in skip
        )
        return transcripts_holding(self._history, rowids)

    def _best_hits(self) -> dict[int, int]:
        """By transcript, the row id of its best match. The best come first."""
        search = self._searching(self._visible, self._parsed)
        # To ask for more than match closely would have look-alikes sought.
        close = search.close_matches(search.visible.history)
        wanted = sum(len(index.all(selection, limit=_RANKED_HITS)) for index, selection, _ in close)
        hits = search.hits(min(wanted, _RANKED_HITS) or _RANKED_HITS)
        holding = holders(self._history, (rowid for _, rowid in hits))
        best: dict[int, int] = {}
        for _, rowid in hits:
            for transcript in holding[rowid]:
                best.setdefault(transcript, rowid)
        return best


def _holds(family: Family, transcripts: set[int]) -> bool:
    return any(member.transcript in transcripts for member in family.members)


def _among(families: list[Family], transcripts: set[int]) -> list[Family]:
    return [family for family in families if _holds(family, transcripts)]


def _name_holds(family: Family, terms: list[Term]) -> bool:
    names = (fold(member.conversation.name) for member in family.own if member.conversation.name)
    return any(all(term.text in name for term in terms) for name in names)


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
