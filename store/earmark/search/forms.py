"""What a typed term may stand for in one index, from the strictest reading to the loosest."""

from earmark.search.selection import phrase
from earmark.search.syntax import Term
from earmark.search.vocabulary import LONGEST_WORD, Vocabulary

# Whole, prefix, inside a word or without its vowels, one typo, two typos, letters in order.
LEVELS = 6
WHOLE, PREFIX, _INSIDE = 0, 1, 2

# Up to this length FTS5 has an index of prefixes.
_INDEXED_PREFIX = 3
# For a longer one it merges the lists of all completions before it answers. Naming them lets it stop early.
_MOST_NAMED = 1000
_SHORTEST_INSIDE = 3
_SHORTEST_TYPO = 4
_NO_VOWELS = str.maketrans("", "", "aeiou")


class Forms:
    """Each level is looked up only when it is reached. Words that differ from the term are added to `marks`."""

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
            level = min(level, _INSIDE)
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
        self._marks += different
        return [f'"{word}"' for word in different]

    @property
    def _is_plain_word(self) -> bool:
        term = self.term
        return (
            len(term.words) == 1 and not term.has_signs and not term.is_unspaced and not term.text.isdigit()
        )


def _consonants(word: str) -> str:
    return word.translate(_NO_VOWELS)
