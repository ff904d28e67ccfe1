"""Typed search: the documents that hold every term.

The order is: exact id or key, group of tiers, what leads, tier, records before history, and then that of `order`.
Commands that the query spells out come straight after the first.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from earmark.item import SHORT_ID_LENGTH, Item
from earmark.kinds import HISTORY_KINDS, kinds_in_view
from earmark.search.index import EVERYTHING, Hit, Index
from earmark.search.named_commands import named_commands
from earmark.search.order import ALL_USES, TIME_MASK, Use, leads
from earmark.search.record_index import SAVED, RecordIndex
from earmark.search.selection import Selection, facet
from earmark.search.syntax import Parsed, Term
from earmark.search.tiers import PREFIX, Tiers, without_signs
from earmark.search.visible import Subset, Visibility, Visible
from earmark.stores.directory import Stores
from earmark.text.clean import encodable
from earmark.text.words import fold

# Outside the Saved view. A longer text holds the letters of almost any query in order.
_LONGEST_LOOSELY_MATCHED = 120

# Lower is better.
_Rank = tuple[int, bool, int, bool, int]


class TypedSearch:
    def __init__(self, stores: Stores, visibility: Visibility, visible: Visible, parsed: Parsed) -> None:
        self._stores = stores
        self._parsed = parsed
        self.has_terms = bool(parsed.terms)
        self._unfiltered = visible.without(parsed.excluded)
        self.visible = visibility.with_action_filters(self._unfiltered, parsed)
        kinds = set(parsed.filters.get("kind") or visible.query.kinds)
        self._is_saved_view = set(visible.query.kinds or kinds) == {"saved"}
        # The whole of History is no choice of a kind.
        chooses_kinds = bool(kinds) and not kinds.issuperset(HISTORY_KINDS)
        asks_for_more = parsed.terms or visible.query.file or parsed.filters.keys() & {"file", "is"}
        if not (asks_for_more or chooses_kinds):
            self.visible = self.visible._replace(history=_of_uses(self.visible.history, [Use.SAID]))
        # Nor is the whole of Memory.
        if not (asks_for_more or ("instruction" in kinds and not kinds.issuperset(kinds_in_view("memory")))):
            self.visible = self.visible._replace(records=_of_uses(self.visible.records, [Use.SAID, Use.COPY]))
        # The words that the query stood for, as far as it has been followed.
        self.marks: list[str] = []

    def hits(self, wanted: int) -> list[Hit]:
        """The first so many. A shorter list is always the start of a longer one."""
        parsed = self._parsed
        hits = exact_hits(self.visible.subsets, parsed.text) if parsed.terms else []
        if parsed.as_text:
            hits += self._ranked(self._unfiltered, [parsed.as_text], wanted - len(hits), hits)
        if not parsed.terms:
            hits += [hit for hit in self._newest(wanted) if hit not in hits]
        else:
            for alternatives in self._attempts():
                hits += self._ranked(self.visible, alternatives, wanted - len(hits), hits)
                if hits:
                    break
            if len(hits) > 1:
                named = named_commands(self.visible.history, parsed.alternatives[0])
                hits = list(dict.fromkeys([hits[0], *named, *hits]))
        if parsed.text and len(hits) < wanted and (self._is_saved_view or not hits):
            hits += self._by_pi_recalls_rule(hits)
        return hits[:wanted]

    def matches(self) -> list[Subset] | None:
        """All the hits, for counting them without listing them. None where that takes more than one selection."""
        parsed, subsets = self._parsed, self.visible.subsets
        if self._is_saved_view or parsed.as_text or exact_hits(subsets, parsed.text):
            return None
        for (terms,) in self._attempts():
            found = Tiers(subsets, terms).up_to()
            if any(index.best(selection, 1, skip) for index, selection, skip in found):
                return found
        return None

    def close_matches(self, subsets: Sequence[Subset]) -> list[Subset]:
        """What these hold of the terms as typed or as begun."""
        return [found for terms in self._parsed.alternatives for found in Tiers(subsets, terms).up_to(PREFIX)]

    def _attempts(self) -> list[list[list[Term]]]:
        """The terms as typed; for when nothing holds those, also without their signs."""
        alternatives = self._parsed.alternatives
        bare = list(filter(None, map(without_signs, alternatives)))
        return [alternatives, bare] if bare else [alternatives]

    def _newest(self, wanted: int) -> list[Hit]:
        if self._is_saved_view:
            return [hit for hit, _ in self._saved_in_scope()][:wanted]
        hits = _newest_of(self.visible.subsets, ALL_USES - {Use.COPY}, wanted)
        # A conversation's handoff and log entry are newer than all that they repeat.
        if len(hits) < wanted:
            hits += _newest_of(self.visible.records, {Use.COPY}, wanted - len(hits))
        return hits

    def _ranked(
        self, visible: Visible, alternatives: list[list[Term]], wanted: int, known: list[Hit]
    ) -> list[Hit]:
        if wanted <= 0:
            return []
        ranks: dict[Hit, _Rank] = {}
        for terms in alternatives:
            tiers = Tiers(visible.subsets, terms)
            for hit, rank in _ranks(tiers, wanted, known).items():
                ranks[hit] = min(rank, ranks.get(hit, rank))
            self.marks += tiers.marks
        return sorted(ranks, key=ranks.__getitem__)[:wanted]

    def _by_pi_recalls_rule(self, known: list[Hit]) -> list[Hit]:
        """Among saved messages only. To that rule, quotes and `!` are plain characters."""
        candidates = {
            item.id: (hit, item)
            for hit, item in self._saved_in_scope(with_excluded=True)
            if self._is_saved_view or len(item.text) <= _LONGEST_LOOSELY_MATCHED
        }
        if not candidates:
            return []
        from earmark.stores.saved.matching import loose_matches

        def is_excluded(item: Item) -> bool:
            text = fold(item.text) if self._parsed.excluded else ""
            return any(term.text in text and f"!{term.text}" not in text for term in self._parsed.excluded)

        matches = loose_matches([item for _, item in candidates.values()], self._parsed.text)
        seen = set(known)
        return [
            hit for item in matches if (hit := candidates[item.id][0]) not in seen and not is_excluded(item)
        ]

    def _saved_in_scope(self, *, with_excluded: bool = False) -> list[tuple[Hit, Item]]:
        """In the reverse of their order in the file."""
        found = []
        for index, selection, _ in self.visible.records:
            if with_excluded:
                selection = selection._replace(mismatch="", banned=())
            if not (rowids := index.ids_at(index.best(selection.narrowed([SAVED]), EVERYTHING))):
                continue
            for item in reversed(self._stores.saved.load().items):
                if (rowid := rowids.get(encodable(item.id))) is not None:
                    found.append(((index, rowid), item))
        return found


def _of_uses(subsets: Sequence[Subset], uses: Collection[Use]) -> list[Subset]:
    return [subset._replace(selection=subset.selection.of_uses(uses)) for subset in subsets]


def _newest_of(subsets: Sequence[Subset], uses: Collection[Use], wanted: int) -> list[Hit]:
    hits = [
        (index, rowid)
        for index, selection, skip in subsets
        for rowid in index.newest(selection.of_uses(uses), wanted, skip)
    ]
    return sorted(hits, key=lambda hit: hit[1] & TIME_MASK, reverse=True)[:wanted]


def _ranks(tiers: Tiers, wanted: int, known: list[Hit]) -> dict[Hit, _Rank]:
    """Of at least the first `wanted` matches. A looser group of tiers is read only if they are too few."""
    ranks: dict[Hit, _Rank] = {}
    for number, group in enumerate(tiers.groups()):
        missing, seen = wanted - len(ranks), [*known, *ranks]
        for (index, _, skip), *selections in zip(tiers.subsets, *group, strict=True):
            found = _tiers_of_best(index, selections, missing, skip | _rowids_in(index, seen))
            is_history = not isinstance(index, RecordIndex)
            for rowid, tier in found.items():
                ranks[index, rowid] = (number, not leads(rowid), tier, is_history, -rowid)
        if len(ranks) >= wanted:
            break
    return ranks


def _tiers_of_best(
    index: Index, selections: Sequence[Selection | None], wanted: int, skip: Collection[int]
) -> dict[int, int]:
    """The first matches of each tier, with the number of the strictest that has them.

    Asks the loosest first: most add nothing, and then the stricter ones cannot either.
    """
    tiers: dict[int, int] = {}
    rowids: list[int] = []
    asked, span = None, None
    for number, selection in reversed(list(enumerate(selections))):
        if selection and selection != asked:
            asked, rowids = selection, index.best(selection._replace(span=span), wanted, skip)
        if not (selection and rowids):
            break
        tiers |= dict.fromkeys(rowids, number)
        if len(rowids) < wanted:
            span = rowids[-1], rowids[0]
    return tiers


def exact_hits(subsets: Sequence[Subset], text: str) -> list[Hit]:
    """The documents whose id or key the whole query is."""
    if not (text := text.strip()):
        return []
    could_be_id = len(text) >= SHORT_ID_LENGTH and re.fullmatch("[0-9a-fA-F-]+", text)
    key = [facet("key", text.casefold())]
    hits: list[Hit] = []
    for index, selection, skip in subsets:
        among = index.starting_with(text.lower(), 20) if could_be_id else index.rowids_of([text])
        rowids = index.best(selection, len(among), skip, among) if among else []
        # Asked without the scope first, which is quicker and nearly always the end of it.
        if isinstance(index, RecordIndex) and index.best(Selection().narrowed(key), 1):
            rowids += index.best(selection.narrowed(key), 20, {*skip, *rowids})
        hits += [(index, rowid) for rowid in rowids]
    return hits


def _rowids_in(index: Index, hits: Iterable[Hit]) -> set[int]:
    return {rowid for owner, rowid in hits if owner is index}
