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

from collections.abc import Callable, Iterator, Sequence

from earmark.search.selection import Selection, all_of, any_of, phrase
from earmark.search.shelf import Shelf
from earmark.search.syntax import Term, make_term

# Up to this length FTS5 has an index of prefixes.
_INDEXED_PREFIX = 3
_SHORTEST_INSIDE = 3
_SHORTEST_TYPO = 4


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
    """Yields each tier's selection for one shelf, or None where a tier adds nothing to the one before."""

    def __init__(self, shelf: Shelf, terms: Sequence[Term], base: Selection) -> None:
        self._shelf = shelf
        self._terms = [term for term in terms if term.words]
        literal = [term.text for term in terms if term.has_signs or not shelf.has_words]
        self._base = base._replace(literals=tuple(literal))
        # What each term may be, as FTS5 phrases.
        self._alternatives = [[phrase(t.words), *([phrase(t.parts)] if t.parts else [])] for t in self._terms]
        self.marks = [term.text for term in terms] + [" ".join(t.parts) for t in terms if t.parts]

    def __iter__(self) -> Iterator[Selection | None]:
        if not self._terms or not self._shelf.has_words:
            yield self._base
            return
        self._shelf.vocabulary.refresh()
        all_words = [word for term in self._terms for word in term.words]
        self.marks.append(" ".join(all_words))
        yield self._base._replace(match=phrase(all_words))
        yield self._selection() if len(self._terms) > 1 or self._terms[0].parts else None
        yield self._widened(self._completions)
        yield self._widened(self._inside)
        yield self._widened(lambda term: self._corrections(term, 1))
        yield self._widened(lambda term: self._corrections(term, 2))
        yield self._widened(self._spelt_out)

    def _selection(self) -> Selection:
        return self._base._replace(match=all_of(map(any_of, self._alternatives)))

    def _widened(self, expand: Callable[[Term], list[str]]) -> Selection | None:
        grew = False
        for term, alternatives in zip(self._terms, self._alternatives, strict=True):
            known = set(alternatives)
            new = [] if term.quoted else [option for option in expand(term) if option not in known]
            alternatives += new
            grew = grew or bool(new)
        return self._selection() if grew else None

    def _completions(self, term: Term) -> list[str]:
        *first, last = term.words
        if not term.text.endswith(last) or (term.is_unspaced and not last.isascii()):
            return []
        # FTS5 merges every completion's list before it answers; naming a few lets it stop early.
        named = self._shelf.vocabulary.completions(last) if _INDEXED_PREFIX < len(last) < 20 else None
        return [phrase(term.words) + "*"] if named is None else [phrase([*first, word]) for word in named]

    def _inside(self, term: Term) -> list[str]:
        first, *rest = term.words
        if term.is_unspaced or not term.text.startswith(first):
            return []
        if rest:
            # The literal check vouches for the start of `rc/app.py`.
            return [phrase(rest) + "*"] if len("".join(rest)) >= _SHORTEST_INSIDE else []
        long_enough = len(first) >= (_SHORTEST_INSIDE if first.isascii() else 2)
        return [phrase([word]) for word in self._shelf.vocabulary.containing(first)] if long_enough else []

    def _corrections(self, term: Term, edits: int) -> list[str]:
        word = term.text
        if not _is_plain_word(term) or len(word) < _SHORTEST_TYPO:
            return []
        # `sha256` and `sha512` are different things, not typos, as long as both exist.
        if not word.isalpha() and word in self._shelf.vocabulary:
            return []
        return self._marked(self._shelf.vocabulary.corrections(word, edits))

    def _spelt_out(self, term: Term) -> list[str]:
        word = term.text
        if not _is_plain_word(term) or not word.isalpha() or len(word) < 2:
            return []
        if set(word) & set("aeiou") and (len(word) < _SHORTEST_INSIDE or word in self._shelf.vocabulary):
            return []
        return self._marked(self._shelf.vocabulary.spelling_out(word))

    def _marked(self, words: list[str]) -> list[str]:
        self.marks += words
        return [phrase([word]) for word in words]


def _is_plain_word(term: Term) -> bool:
    return len(term.words) == 1 and not term.has_signs and not term.is_unspaced and not term.text.isdigit()
