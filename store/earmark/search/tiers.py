"""Typed search: every term must match, and looser kinds of match rank after stricter ones.

| Tier | `pool size` finds |
|---|---|
| phrase | the pool size |
| whole words | size of the pool |
| prefixes | pooled sizes |
| inside a word | threadpool resize |
| one typo, then two | pol size |
| letters in order | (for `pl sz`) pool size |

Each tier's selection includes all before it, so the last one gives the count.
"""

from collections.abc import Iterator, Sequence

from earmark.search.forms import LEVELS, Forms
from earmark.search.selection import Selection, all_of, any_of, phrase
from earmark.search.shelf import Shelf
from earmark.search.syntax import Term, make_term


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
    """Yields each tier's selection for each shelf, or None where that adds nothing to the tiers before.

    A term that no shelf holds as typed starts as loose as it must be, while the others are still strict. So
    `thraed limit` gives "thread limit" before "thread limitations", and tiers that must be empty cost nothing.
    """

    def __init__(self, parts: Sequence[tuple[Shelf, Selection]], terms: Sequence[Term]) -> None:
        self._terms = [term for term in terms if term.words]
        self._bases = [
            base._replace(
                literals=tuple(term.text for term in terms if term.has_signs or not shelf.has_words)
            )
            for shelf, base in parts
        ]
        self._has_words = all(shelf.has_words for shelf, _ in parts)
        self.marks = [term.text for term in terms] + [" ".join(term.parts) for term in terms if term.parts]
        self._shelves = [shelf for shelf, _ in parts]

    def __iter__(self) -> Iterator[Sequence[Selection | None]]:
        if not (self._terms and self._has_words and self._shelves):
            yield self._bases
            return
        forms = self._forms()
        floors = [_floor(of_term) for of_term in zip(*forms, strict=True)]
        all_words = [word for term in self._terms for word in term.words]
        self.marks.append(" ".join(all_words))
        before = [""] * len(forms)
        if not any(floors) and len(self._terms) + len(self._terms[0].parts) > 1:
            yield [base._replace(match=phrase(all_words)) for base in self._bases]
        for level in range(LEVELS):
            matches = [_match(of_shelf, [max(level, floor) for floor in floors]) for of_shelf in forms]
            yield [
                base._replace(match=match) if match != earlier else None
                for base, match, earlier in zip(self._bases, matches, before, strict=True)
            ]
            before = matches

    def widest(self) -> Sequence[Selection | None]:
        """The last tier, which includes all the others; None for a shelf that can have no match."""
        if not (self._terms and self._has_words):
            return self._bases
        matches = [_match(of_shelf, [LEVELS - 1] * len(of_shelf)) for of_shelf in self._forms()]
        return [
            base._replace(match=match) if match else None
            for base, match in zip(self._bases, matches, strict=True)
        ]

    def _forms(self) -> list[list[Forms]]:
        for shelf in self._shelves:
            shelf.vocabulary.refresh()
        return [
            [Forms(shelf.vocabulary, term, self.marks) for term in self._terms] for shelf in self._shelves
        ]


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
