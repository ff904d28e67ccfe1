"""The tiers of typed search: every term must match, and looser kinds of match rank after stricter ones.

| Group | Tier | `pool size` finds |
|---|---|---|
| 1 | phrase | the pool size |
| 1 | whole words | size of the pool |
| 2 | phrase being typed | the pool sizes |
| 2 | prefixes | pooled sizes |
| 3 | inside a word, or without its vowels | threadpool resize |
| 3 | one typo, then two | pol size |
| 3 | letters in order | (for `pl sz`) pool size |
"""

from collections.abc import Iterator, Sequence

from earmark.search.forms import LEVELS, PREFIX, WHOLE, Forms
from earmark.search.selection import Selection, all_of, any_of, phrase
from earmark.search.syntax import Term, make_term
from earmark.search.visible import Subset

# Each named ending of a phrase reads its other words again, so past this many a prefix is quicker.
_MOST_ENDINGS = 4

# A selection for each subset, or None where it has nothing to add.
Tier = Sequence[Selection | None]


def without_signs(terms: Sequence[Term]) -> list[Term]:
    """For when nothing holds the terms literally: `flaky?` becomes `flaky`. Empty if that would not do."""
    loose = [term for term in terms if term.has_signs and not (term.quoted or term.exact)]
    # `C++` without its signs is another thing altogether.
    if not loose or not all(term.is_unspaced or len("".join(term.words)) > 2 for term in loose):
        return []
    bare: list[Term] = []
    for term in terms:
        if term not in loose:
            bare.append(term)
        elif term.is_unspaced:
            bare.append(make_term("".join(term.words)))
        else:
            bare += map(make_term, term.words)
    return bare


class Tiers:
    """A term that no index holds as typed starts as loose as it must be, while the others are still strict.

    So `thraed limit` gives "thread limit" before "thread limitations", and tiers that must be empty cost nothing.
    """

    def __init__(self, subsets: Sequence[Subset], terms: Sequence[Term]) -> None:
        literals = tuple(term.text for term in terms if term.has_signs)
        self.subsets = [
            subset._replace(selection=subset.selection._replace(literals=literals)) for subset in subsets
        ]
        self._terms = [term for term in terms if term.words and subsets]
        # The words that the terms stood for. Looser tiers add to them as they are reached.
        self.marks = [term.text for term in terms] + [" ".join(term.parts) for term in terms if term.parts]

    def groups(self) -> Iterator[list[Tier]]:
        """The strictest first. Within a group, each tier includes those before it."""
        if not self._terms:
            yield [[subset.selection for subset in self.subsets]]
            return
        forms = self._forms(reads_all=False)
        floors = [_floor(of_term) for of_term in zip(*forms, strict=True)]
        words = [word for term in self._terms for word in term.words]
        self.marks.append(" ".join(words))

        def at(level: int) -> list[str]:
            return [_match(of_index, [max(level, floor) for floor in floors]) for of_index in forms]

        def in_order(level: int) -> list[str]:
            possible = level <= PREFIX and not any(floors[:-1])
            return [_phrase_match(words, of_index, level) if possible else "" for of_index in forms]

        whole = at(WHOLE)
        yield self._group([in_order(floors[-1]), whole], [""] * len(forms))
        prefixes = at(PREFIX)
        yield self._group([in_order(PREFIX), prefixes] if floors[-1] == WHOLE else [prefixes], whole)
        yield self._group([at(level) for level in range(PREFIX + 1, LEVELS)], prefixes)

    def up_to(self, level: int = LEVELS - 1) -> list[Subset]:
        """All that matches up to this level, which by default is all that any tier has."""
        if not self._terms:
            return self.subsets
        matches = (_match(forms, [level] * len(forms)) for forms in self._forms(reads_all=True))
        return [
            subset._replace(selection=subset.selection._replace(match=match))
            for subset, match in zip(self.subsets, matches, strict=True)
            if match
        ]

    def _group(self, tiers: list[list[str]], exhausted: list[str]) -> list[Tier]:
        selections = (
            [
                subset.selection._replace(match=match) if match and match != old else None
                for subset, match, old in zip(self.subsets, tier, exhausted, strict=True)
            ]
            for tier in tiers
        )
        return [tier for tier in selections if any(tier)]

    def _forms(self, *, reads_all: bool) -> list[list[Forms]]:
        vocabularies = [subset.owner.vocabulary for subset in self.subsets]
        for vocabulary in vocabularies:
            vocabulary.refresh()
        return [
            [Forms(vocabulary, term, self.marks, reads_all=reads_all) for term in self._terms]
            for vocabulary in vocabularies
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


def _floor(in_each_index: Sequence[Forms]) -> int:
    """The first level at which a term can match anything."""
    return next((level for level in range(LEVELS) if any(forms.up_to(level) for forms in in_each_index)), 0)


def _match(forms: list[Forms], levels: list[int]) -> str:
    """Empty if some term has no form."""
    groups = []
    for of_term, level in zip(forms, levels, strict=True):
        if not (alternatives := of_term.up_to(level)):
            return ""
        groups.append(any_of(alternatives))
    return all_of(groups)
