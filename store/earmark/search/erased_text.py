"""Recognises purged text inside commands and edits, by digests from which it cannot be read.

A text is known by its runs of five words, its shorter lines, and its words that look like keys. Case and signs
play no part, since a command quotes and escapes what it repeats.
"""

import re
from binascii import crc32
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from earmark.item import derived_id
from earmark.search.sentence import is_common
from earmark.search.wordlists import STOP_WORDS
from earmark.stores.base import ERASED

_RUN_WORDS = 5
_SHORTEST_RUN_BYTES = 8
_SHORTEST_KEY = 10
_MOST_DIGESTS = 20_000
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
# The letter of `\n` is no part of the next word. It stays a string, since it is slow to compile.
_WORD = rf"\\[nrt]|([{_UNSPACED}]|[^\W_{_UNSPACED}]+)"


def digests_of(text: str) -> set[str]:
    """Each holds the number of its words, a hint of the first, and a digest of all."""
    runs = (run for line in text.splitlines() for run in _runs(_words(line)) if _is_telling(run))
    return {f"{len(run)} {_hint(run[0])} {derived_id(*run)}" for run in islice(runs, _MOST_DIGESTS)}


def _runs(words: list[str]) -> Iterator[list[str]]:
    for start in range(max(len(words) - _RUN_WORDS, 0) + 1):
        yield words[start : start + _RUN_WORDS]
    for word in words:
        if len(word) >= _SHORTEST_KEY and not (word.isalpha() or word.isdigit()):
            yield [word]


def _is_telling(run: list[str]) -> bool:
    """Blanking a few everyday words wherever they stand would only spoil other actions."""
    if len("".join(run).encode()) < _SHORTEST_RUN_BYTES:
        return False
    return len(run) == _RUN_WORDS or not all(word in STOP_WORDS or is_common(word) for word in run)


def _words(text: str) -> list[str]:
    return [word.casefold() for word in re.findall(_WORD, text) if word]


def _hint(word: str) -> int:
    return crc32(word.encode()) & 0xFFFF


class ErasedText:
    def __init__(self, digests: Iterable[str]) -> None:
        self._digests: set[str] = set()
        # By the hint of a first word, the lengths of the runs that may start with it.
        self._lengths: dict[int, set[int]] = defaultdict(set)
        self.add(digests)

    def __bool__(self) -> bool:
        return bool(self._digests)

    def add(self, digests: Iterable[str]) -> None:
        for length, hint, digest in map(str.split, digests):
            self._digests.add(digest)
            self._lengths[int(hint)].add(int(length))

    def blanked(self, text: str) -> str:
        if not self._digests:
            return text
        words = _words(text)
        lengths = {word: self._lengths[hint] for word in set(words) if (hint := _hint(word)) in self._lengths}
        erased = {
            number
            for start, word in enumerate(words)
            for length in lengths.get(word, ())
            if derived_id(*words[start : start + length]) in self._digests
            for number in range(start, start + length)
        }
        if not erased:
            return text
        pieces, end = [], 0
        for number, word in enumerate(found for found in re.finditer(_WORD, text) if found[1]):
            if number in erased:
                if number - 1 not in erased:
                    pieces += [text[end : word.start()], ERASED]
                end = word.end()
        return "".join([*pieces, text[end:]])
