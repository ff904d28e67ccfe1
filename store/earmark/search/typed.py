"""Typed search across the shelves. The order is: exact id or key, tier, curated before said, short, new."""

import re
from collections.abc import Collection, Iterable, Sequence

from earmark.item import SHORT_ID_LENGTH, Item
from earmark.search.curated import SAVED, CuratedShelf
from earmark.search.library import Library, Part, Reach
from earmark.search.query import Results
from earmark.search.selection import TIME_MASK, Selection, facet
from earmark.search.shelf import Shelf
from earmark.search.syntax import Parsed, Term
from earmark.search.tiers import Ladder, Tier, relaxed, without_excluded
from earmark.stores.directory import Stores
from earmark.text.clean import encodable
from earmark.text.words import fold

Hit = tuple[Shelf, int]
EVERYTHING = 1 << 40


class TypedSearch:
    def __init__(self, stores: Stores, library: Library, reach: Reach, parsed: Parsed) -> None:
        self._stores = stores
        self._library = library
        self._parsed = parsed
        self._query = reach.query
        self._curated, self._messages = (
            [
                part._replace(
                    selection=without_excluded(
                        part.selection, parsed.excluded, has_words=part.shelf.has_words
                    )
                )
                for part in parts
            ]
            for parts in (reach.curated, reach.messages)
        )
        self._parts = self._curated + self._messages
        kinds = set(self._query.kinds or parsed.filters.get("kind", ()))
        self._is_saved_view = kinds == {"saved"}
        self._marks: list[str] = []

    def find(self) -> Results:
        # One more than asked for tells whether the list is complete.
        wanted = self._query.limit + 1
        if not self._parsed.terms:
            hits = self._newest(wanted)
        else:
            hits = exact_hits(self._parts, self._parsed.text)
            for terms in self._attempts():
                hits = hits + self._ranked(terms, wanted - len(hits), hits)
                if hits:
                    break
        if self._parsed.text and len(hits) < wanted and (self._is_saved_view or not hits):
            hits += self._loose(hits)
        items = self._library.items(hits[: self._query.limit], self._query)
        return Results(items, len(hits) < wanted, tuple(dict.fromkeys(filter(None, self._marks))))

    def count(self) -> int:
        if self._is_saved_view:
            self._query = self._query._replace(limit=EVERYTHING)
            return len(self.find().items)
        exact = exact_hits(self._parts, self._parsed.text)
        for terms in self._attempts():
            counts = (
                shelf.count(widest, skip | _places_on(shelf, exact))
                for shelf, widest, skip in self._widest(terms)
            )
            if total := len(exact) + sum(counts):
                return total
        return len(self._loose([])) if self._parsed.text else 0

    def all_hits(self) -> list[Hit]:
        """What `count` counts, in no order."""
        hits = exact_hits(self._parts, self._parsed.text)
        for terms in self._attempts():
            for shelf, widest, skip in self._widest(terms):
                hits += [(shelf, place) for place in shelf.best(widest, EVERYTHING, skip)]
            if hits:
                return hits
        return self._loose([])

    def _widest(self, terms: Sequence[Term]) -> list[Part]:
        selections = Ladder([part[:2] for part in self._parts], terms).widest()
        return [
            part._replace(selection=own) for part, own in zip(self._parts, selections, strict=True) if own
        ]

    def _attempts(self) -> list[Sequence[Term]]:
        return [self._parsed.terms, *filter(None, [relaxed(self._parsed.terms)])]

    def _newest(self, wanted: int) -> list[Hit]:
        if self._is_saved_view:
            return [hit for hit, _ in self._saved_in_scope()][:wanted]
        hits = [
            (shelf, p)
            for shelf, selection, skip in self._parts
            for p in shelf.newest(selection, wanted, skip)
        ]
        return sorted(hits, key=lambda hit: hit[1] & TIME_MASK, reverse=True)[:wanted]

    def _ranked(self, terms: Sequence[Term], wanted: int, known: list[Hit]) -> list[Hit]:
        ladder = Ladder([part[:2] for part in self._parts], terms)
        hits: list[Hit] = []
        for flight in ladder:
            hits += self._in_flight(flight, wanted - len(hits), known + hits)
            if len(hits) >= wanted:
                break
        self._marks += ladder.marks
        return hits

    def _in_flight(self, flight: list[Tier], wanted: int, known: list[Hit]) -> list[Hit]:
        if wanted <= 0:
            return []
        ranks: dict[Hit, int] = {}
        for (shelf, _, skip), *selections in zip(self._parts, *flight, strict=True) if flight else ():
            tiers = _tiers_of_best(shelf, selections, wanted, skip | _places_on(shelf, known))
            ranks |= {(shelf, place): tier for place, tier in tiers.items()}
        return sorted(ranks, key=lambda hit: (ranks[hit], not isinstance(hit[0], CuratedShelf), -hit[1]))[
            :wanted
        ]

    def _loose(self, known: list[Hit]) -> list[Hit]:
        """The saved messages that pi-recall's rule finds. To that rule, quotes and `!` are plain characters."""
        candidates = {item.id: (hit, item) for hit, item in self._saved_in_scope(with_excluded=True)}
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
        for shelf, selection, _ in self._curated:
            if with_excluded:
                selection = selection._replace(mismatch="", banned=())
            places = shelf.ids_at(shelf.best(selection.narrowed([SAVED]), EVERYTHING))
            for item in reversed(self._stores.saved.load().items if places else ()):
                if (place := places.get(encodable(item.id))) is not None:
                    found.append(((shelf, place), item))
        return found


def _tiers_of_best(
    shelf: Shelf, selections: Sequence[Selection | None], wanted: int, skip: Collection[int]
) -> dict[int, int]:
    """The first matches of each tier, with the number of the strictest that has them.

    Asks the loosest first: most add nothing, and then the stricter ones cannot either.
    """
    tiers: dict[int, int] = {}
    places: list[int] = []
    asked, span = None, None
    for number, selection in reversed(list(enumerate(selections))):
        if selection and selection != asked:
            asked, places = selection, shelf.best(selection._replace(span=span), wanted, skip)
        if not (selection and places):
            break
        tiers |= dict.fromkeys(places, number)
        if len(places) < wanted:
            span = places[-1], places[0]
    return tiers


def exact_hits(parts: Sequence[Part], text: str) -> list[Hit]:
    """The documents whose id or key the whole query is."""
    text = text.strip()
    could_be_id = len(text) >= SHORT_ID_LENGTH and re.fullmatch("[0-9a-fA-F-]+", text)
    key = [facet("key", text.casefold())]
    hits: list[Hit] = []
    for shelf, selection, skip in parts if text else ():
        among = shelf.starting_with(text.lower(), 20) if could_be_id else shelf.places_of([text])
        places = shelf.best(selection, len(among), skip, among) if among else []
        # Asked without the scope first, which is quicker and nearly always the end of it.
        if isinstance(shelf, CuratedShelf) and shelf.best(Selection().narrowed(key), 1):
            places += shelf.best(selection.narrowed(key), 20, {*skip, *places})
        hits += [(shelf, place) for place in places]
    return hits


def _places_on(shelf: Shelf, hits: Iterable[Hit]) -> set[int]:
    return {place for owner, place in hits if owner is shelf}
