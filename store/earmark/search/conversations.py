"""Whole conversations: finding them by anything in them, and reading one."""

from collections.abc import Callable, Iterable
from heapq import merge
from itertools import chain

from earmark.item import ROLES, Item
from earmark.kinds import ACTION_KINDS
from earmark.search.families import Family, all_families, families_by_transcript, holders
from earmark.search.history import HistoryIndex
from earmark.search.listed import Listed, listed
from earmark.search.selection import facet
from earmark.search.syntax import Parsed, Term
from earmark.search.tiers import INSIDE, LEVELS, Tiers, without_signs
from earmark.search.typed import TypedSearch, exact_hits
from earmark.search.visible import Subset, Visible

# Conversations are ranked by this many of the best messages and actions. The others follow, the latest first.
_RANKED_HITS = 300
_SELECTIONS_KEPT = 16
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
        parsed, limit = self._parsed, self._visible.query.limit
        if not self._visible.history:
            return []
        has_action_filter = bool(parsed.filters.keys() & _OF_AN_ACTION)
        if not (parsed.terms or has_action_filter):
            return listed(self._history, self._matching()[:limit], {}, self._hidden)
        search = self._searching(self._visible, parsed)
        best, are_close = self._best_hits(search)
        families: list[Family] = []
        if parsed.terms and are_close and not (has_action_filter or parsed.as_text):
            # These all match, and come first. If they are enough, the many other matches need not be read.
            families = self._leading(self._in_scope(), best)
        if len(families) < limit:
            matching = self._matching()
            leading = self._leading(matching, best) if parsed.terms else []
            placed = {family.key for family in leading}
            families = leading + [family for family in matching if family.key not in placed]
        marks = tuple(dict.fromkeys(filter(None, search.marks)))
        return [
            row._replace(marks=marks) for row in listed(self._history, families[:limit], best, self._hidden)
        ]

    def _leading(self, families: list[Family], best: dict[int, int]) -> list[Family]:
        """Those whose name holds the terms, then those with one of the best hits; each by its best hit."""
        of_transcript, wanted = families_by_transcript(self._history), {family.key for family in families}
        with_hit = [family for family in map(of_transcript.get, best) if family and family.own]
        named = {
            family.key: family
            for family in families
            if family.names and any(_name_holds(family, terms) for terms in self._parsed.alternatives)
        }
        leading = {family.key: family for family in with_hit if family.key in wanted} | named
        return sorted(leading.values(), key=lambda family: family.key not in named)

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
        exact = holders(self._history, (rowid for _, rowid in exact_hits(subsets, parsed.text)))
        by_id = set(chain.from_iterable(exact.values()))
        found = {family.key for family in _among(families, by_id)} if by_id else set()
        for terms in parsed.alternatives:
            left = families
            # A short word is in most conversations, and need not be read once a longer one has left none.
            for term in sorted(terms, key=lambda term: -len(term.text)):
                holding = self._holding_term(subsets, term) if left else set()
                left = [family for family in left if _holds(family, holding) or _name_holds(family, [term])]
            found.update(family.key for family in left)
        return [family for family in families if family.key in found]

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
        """While the last word is typed, the others stay."""
        known: dict[Subset, set[int]] = self._history.remembered("holding", None, dict)
        if len(known) > _SELECTIONS_KEPT:
            known.clear()
        found: set[int] = set()
        for subset in subsets:
            if subset not in known:
                known[subset] = self._history.transcripts_with(subset.selection, subset.skip)
            found |= known[subset]
        return found

    def _best_hits(self, search: TypedSearch) -> tuple[dict[int, int], bool]:
        """By transcript, the row id of its best match, the best first; and whether none is a mere look-alike."""
        # To ask for more than match closely would have look-alikes sought.
        alternatives = self._parsed.alternatives
        close = [found for terms in alternatives for found in Tiers(search.visible.history, terms).closest()]
        wanted = sum(len(index.all(selection, limit=_RANKED_HITS)) for index, selection, _ in close)
        hits = search.hits(min(wanted, _RANKED_HITS) or _RANKED_HITS)
        holding = holders(self._history, (rowid for _, rowid in hits))
        best: dict[int, int] = {}
        for _, rowid in hits:
            for transcript in holding[rowid]:
                best.setdefault(transcript, rowid)
        return best, wanted > 0


def _holds(family: Family, transcripts: set[int]) -> bool:
    return any(member.transcript in transcripts for member in family.members)


def _among(families: list[Family], transcripts: set[int]) -> list[Family]:
    return [family for family in families if _holds(family, transcripts)]


def _name_holds(family: Family, terms: list[Term]) -> bool:
    return any(all(term.text in name for term in terms) for name in family.names)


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
