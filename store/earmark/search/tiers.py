"""Typed search: every term must match, and looser kinds of match rank after stricter ones.

| Tier | `pool size` finds |
|---|---|
| phrase | the pool size |
| whole words | size of the pool |
| phrase being typed | the pool sizes |
| prefixes | pooled sizes |
| inside a word, or without its vowels | threadpool resize |
| one typo, then two | pol size |
| letters in order | (for `pl sz`) pool size |
"""

from collections.abc import Iterator, Sequence

from earmark.search.forms import LEVELS, PREFIX, WHOLE, Forms
from earmark.search.selection import Selection, all_of, any_of, phrase
from earmark.search.shelf import Shelf
from earmark.search.syntax import Term, make_term

# Each named ending of a phrase reads its other words again, so past this many a prefix is quicker.
_MOST_ENDINGS = 4

# A selection for each shelf, or None where it has nothing to add.
Tier = Sequence[Selection | None]


def without_excluded(selection: Selection, excluded: Sequence[Term], *, has_words: bool) -> Selection:
    """`!word` drops whole words and their completions; a term with signs is dropped literally."""
    literal = [term for term in excluded if term.has_signs or not has_words]
    worded = [phrase(term.words) + ("" if term.quoted else "*") for term in excluded if term not in literal]
    return selection._replace(
        mismatch=any_of(worded) if worded else "", banned=tuple(term.text for term in literal)
    )


def relaxed(terms: Sequence[Term]) -> list[Term] | None:
    """The terms without their signs, for when nothing holds them literally: `flaky?` becomes `flaky`."""
    loose = [term for term in terms if term.has_signs and not term.quoted]
    # `C++` without its signs is another thing altogether.
    if not loose or not all(term.is_unspaced or len("".join(term.words)) > 2 for term in loose):
        return None
    pieces = [
        ["".join(term.words)] if term.is_unspaced else term.words if term in loose else [] for term in terms
    ]
    return [
        new
        for term, words in zip(terms, pieces, strict=True)
        for new in (map(make_term, words) if term in loose else [term])
    ]


class Ladder:
    """Yields the tiers in flights, strictest first. Within a flight, each tier includes those before it.

    A term that no shelf holds as typed starts as loose as it must be, while the others are still strict. So
    `thraed limit` gives "thread limit" before "thread limitations", and tiers that must be empty cost nothing.
    """

    def __init__(self, parts: Sequence[tuple[Shelf, Selection]], terms: Sequence[Term]) -> None:
        self._shelves = [shelf for shelf, _ in parts]
        has_words = all(shelf.has_words for shelf in self._shelves)
        self._terms = [term for term in terms if term.words and has_words and parts]
        literals = tuple(term.text for term in terms if term.has_signs or not has_words)
        self._bases = [base._replace(literals=literals) for _, base in parts]
        self.marks = [term.text for term in terms] + [" ".join(term.parts) for term in terms if term.parts]

    def __iter__(self) -> Iterator[list[Tier]]:
        if not self._terms:
            yield [self._bases]
            return
        forms = self._forms(reads_all=False)
        floors = [_floor(of_term) for of_term in zip(*forms, strict=True)]
        words = [word for term in self._terms for word in term.words]
        self.marks.append(" ".join(words))

        def at(level: int) -> list[str]:
            return [_match(of_shelf, [max(level, floor) for floor in floors]) for of_shelf in forms]

        def in_order(level: int) -> list[str]:
            possible = level <= PREFIX and not any(floors[:-1])
            return [_phrase_match(words, of_shelf, level) if possible else "" for of_shelf in forms]

        whole = at(WHOLE)
        yield self._flight([in_order(floors[-1]), whole], [""] * len(forms))
        prefixes = at(PREFIX)
        yield self._flight([in_order(PREFIX), prefixes] if floors[-1] == WHOLE else [prefixes], whole)
        yield self._flight([at(level) for level in range(PREFIX + 1, LEVELS)], prefixes)

    def widest(self) -> Tier:
        """The last tier, which includes all the others."""
        if not self._terms:
            return self._bases
        forms = self._forms(reads_all=True)
        return self._tier([_match(of_shelf, [LEVELS - 1] * len(of_shelf)) for of_shelf in forms])

    def _flight(self, matches: list[list[str]], exhausted: list[str]) -> list[Tier]:
        fresh = [
            ["" if own == old else own for own, old in zip(tier, exhausted, strict=True)] for tier in matches
        ]
        return [self._tier(tier) for tier in fresh if any(tier)]

    def _tier(self, matches: list[str]) -> Tier:
        return [
            base._replace(match=own) if own else None for base, own in zip(self._bases, matches, strict=True)
        ]

    def _forms(self, *, reads_all: bool) -> list[list[Forms]]:
        for shelf in self._shelves:
            shelf.vocabulary.refresh()
        return [
            [Forms(shelf.vocabulary, term, self.marks, reads_all=reads_all) for term in self._terms]
            for shelf in self._shelves
        ]


def _phrase_match(words: list[str], forms: list[Forms], level: int) -> str:
    """The words in their order. At the level of prefixes, the last is still being typed."""
    *_, last = forms
    if level == WHOLE:
        return phrase(words) if len(forms) > 1 or last.term.parts else ""
    start = phrase(words[: -len(last.term.words)])
    endings = last.at(PREFIX)
    if len(endings) > _MOST_ENDINGS:
        endings = [phrase(last.term.words) + "*"]
    return any_of(f"{start} + {ending}" for ending in endings) if endings and len(forms) > 1 else ""


def _floor(on_each_shelf: Sequence[Forms]) -> int:
    """The first level at which a term can match anything."""
    return next((level for level in range(LEVELS) if any(forms.up_to(level) for forms in on_each_shelf)), 0)


def _match(forms: list[Forms], levels: list[int]) -> str:
    """Empty if some term has no form."""
    groups = []
    for of_term, level in zip(forms, levels, strict=True):
        if not (alternatives := of_term.up_to(level)):
            return ""
        groups.append(any_of(alternatives))
    return all_of(groups)
