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

from earmark.search.selection import Selection, all_of, any_of, phrase
from earmark.search.syntax import Term, make_term
from earmark.search.visible import Subset
from earmark.search.vocabulary import LONGEST_WORD, Vocabulary
from earmark.text.marks import Correction

# Whole, prefix, inside a word or without its vowels, one typo, two typos, letters in order.
LEVELS = 6
WHOLE, PREFIX, INSIDE = 0, 1, 2

# Up to this length FTS5 has an index of prefixes.
_INDEXED_PREFIX = 3
# For a longer one it merges the lists of all completions before it answers. Naming them lets it stop early.
_MOST_NAMED = 1000
_SHORTEST_INSIDE = 3
_SHORTEST_TYPO = 4
_NO_VOWELS = str.maketrans("", "", "aeiou")
# Each named ending of a phrase reads its other words again, so past this many a prefix is quicker.
_MOST_ENDINGS = 4
# So many terms are a sentence. A long text holds its little words inside others, or but for a typo, by chance.
_SENTENCE_TERMS = 4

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


class Forms:
    """What one term may stand for in one index, from the strictest reading to the loosest.

    Each level is looked up only when it is reached. Words that differ from the term are added to `marks`.
    """

    def __init__(self, vocabulary: Vocabulary, term: Term, marks: list[str], *, reads_all: bool) -> None:
        """`reads_all` says that every match will be read, as in counting."""
        self._reads_all = reads_all
        self._vocabulary = vocabulary
        self.term = term
        self._marks = marks
        # The forms up to each level.
        self._levels: list[list[str]] = []

    def up_to(self, level: int) -> list[str]:
        """As FTS5 phrases."""
        if self.term.quoted:
            level = WHOLE
        elif self.term.exact:
            level = min(level, INSIDE)
        lookups = (
            self._whole,
            self._completions,
            lambda: self._inside() + self._with_vowels(),
            self._one_typo,
            self._two_typos,
            self._spelt_out,
        )
        for look_up in lookups[len(self._levels) : level + 1]:
            stricter = self._levels[-1] if self._levels else []
            forms = dict.fromkeys(stricter + look_up())
            # `"a"*` finds all that `"a"` does.
            self._levels.append([form for form in forms if f"{form}*" not in forms])
        return self._levels[level]

    def at(self, level: int) -> list[str]:
        stricter = set(self.up_to(level - 1))
        return [form for form in self.up_to(level) if form not in stricter]

    def _whole(self) -> list[str]:
        return [
            phrase(words)
            for words in (self.term.words, self.term.parts)
            if words and all(word[:LONGEST_WORD] in self._vocabulary for word in words)
        ]

    def _completions(self) -> list[str]:
        term = self.term
        *first, last = term.words
        if not term.text.endswith(last) or (term.is_unspaced and not last.isascii()):
            return []
        is_indexed = len(last) <= _INDEXED_PREFIX
        most_named = 0 if is_indexed or first or self._reads_all else _MOST_NAMED
        named = self._vocabulary.completions(last[:LONGEST_WORD], most_named + 1)
        if len(named) > most_named or any(len(word) == LONGEST_WORD for word in named):
            return [phrase(term.words) + "*"]
        return [f'"{word}"' for word in named]

    def _inside(self) -> list[str]:
        first, *rest = self.term.words
        if self.term.is_unspaced or not self.term.text.startswith(first):
            return []
        if rest:
            # The literal check vouches for the start of `rc/app.py`.
            return [phrase(rest) + "*"] if len("".join(rest)) >= _SHORTEST_INSIDE else []
        long_enough = len(first) >= (_SHORTEST_INSIDE if first.isascii() else 2)
        return [f'"{word}"' for word in self._vocabulary.containing(first)] if long_enough else []

    def _with_vowels(self) -> list[str]:
        """`rtrn` stands for `return` sooner than for a typo of `turn`."""
        word = self.term.text
        if self.term.exact or len(word) < _SHORTEST_INSIDE or _consonants(word[1:]) != word[1:]:
            return []
        return self._marked([full for full in self._holders() if _consonants(full) == _consonants(word)])

    def _one_typo(self) -> list[str]:
        return self._corrections(1)

    def _two_typos(self) -> list[str]:
        return self._corrections(2)

    def _corrections(self, edits: int) -> list[str]:
        word = self.term.text
        if not self._is_plain_word or len(word) < _SHORTEST_TYPO:
            return []
        # `sha256` and `sha512` are different things, not typos, as long as both exist.
        if not word.isalpha() and word in self._vocabulary:
            return []
        return self._marked(self._vocabulary.corrections(word, edits))

    def _spelt_out(self) -> list[str]:
        return self._marked(self._holders())

    def _holders(self) -> list[str]:
        """The words that hold the term's letters in order."""
        word = self.term.text
        if not self._is_plain_word or not word.isalpha() or len(word) < 2:
            return []
        if _consonants(word) != word and (len(word) < _SHORTEST_INSIDE or word in self._vocabulary):
            return []
        return self._vocabulary.spelling_out(word)

    def _marked(self, words: list[str]) -> list[str]:
        # A completion was found at an earlier level.
        different = [word for word in words if not word.startswith(self.term.text)]
        self._marks += [Correction(word, self.term.text) for word in different]
        return [f'"{word}"' for word in different]

    @property
    def _is_plain_word(self) -> bool:
        term = self.term
        return (
            len(term.words) == 1 and not term.has_signs and not term.is_unspaced and not term.text.isdigit()
        )


def _consonants(word: str) -> str:
    return word.translate(_NO_VOWELS)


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
            levels = list(map(max, self._levels(forms, level), floors))
            return [_match(of_index, levels) for of_index in forms]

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
        forms = self._forms(reads_all=True)
        return self._matching(forms, self._levels(forms, level))

    def closest(self) -> list[Subset]:
        """What the first two groups hold: each term as typed or as begun, or else as loose as it must be."""
        if not self._terms:
            return self.subsets
        forms = self._forms(reads_all=False)
        return self._matching(forms, [max(PREFIX, _floor(of_term)) for of_term in zip(*forms, strict=True)])

    def _matching(self, forms: list[list[Forms]], levels: list[int]) -> list[Subset]:
        matches = (_match(of_index, levels) for of_index in forms)
        return [
            subset._replace(selection=subset.selection._replace(match=match))
            for subset, match in zip(self.subsets, matches, strict=True)
            if match
        ]

    def _levels(self, forms: list[list[Forms]], level: int) -> list[int]:
        """For each term. In a sentence, a word that some text holds as typed or as begun is taken as meant."""
        if level <= PREFIX or len(self._terms) < _SENTENCE_TERMS:
            return [level] * len(self._terms)
        return [PREFIX if _floor(of_term) <= PREFIX else level for of_term in zip(*forms, strict=True)]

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
