"""pi-recall's loose match, in which each word need only be a subsequence, and pi's rank for it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from earmark.item import Item
from earmark.text.clean import WHITESPACE, clean_query, one_line

MAX_QUERY_UNITS = 256

_WORD_STARTS_AFTER = frozenset(WHITESPACE + "-_./:")
_POSITION_COST = 0.1
_WORD_START_BONUS = 10
_RUN_BONUS = 5
_GAP_COST = 2
_WHOLE_TEXT_BONUS = 100
_SWAP_COST = 5


def loose_matches(items: Iterable[Item], query: str) -> list[Item]:
    """Those that match, best first; ties stay in the given order. Too long a query matches nothing."""
    if len(_units(query)) > MAX_QUERY_UNITS:
        return []
    words = tokens(query)
    if not words:
        return list(items)
    scored = [
        (loose_score(words, _haystack(item.text, item.role, item.session_name)), item) for item in items
    ]
    matching = [(score, item) for score, item in scored if score is not None]
    return [item for _, item in sorted(matching, key=lambda pair: pair[0])]


def tokens(query: str) -> list[str]:
    return [_units(token.lower()) for token in re.findall(f"[^/{WHITESPACE}]+", clean_query(query))]


def loose_score(words: Sequence[str], haystack: str) -> float | None:
    """Lower is better; None unless every word matches."""
    total = 0.0
    for word in words:
        score = _word_score(word, haystack)
        if score is None:
            halves = re.fullmatch("([a-z]+)([0-9]+)|([0-9]+)([a-z]+)", word)
            swapped = _word_score("".join(reversed(halves.groups(""))), haystack) if halves else None
            if swapped is None:
                return None
            score = swapped + _SWAP_COST
        total += score
    return total


# The picker asks again at every key, and cleaning costs far more than matching.
@lru_cache(maxsize=10_000)
def _haystack(text: str, role: str | None, session_name: str | None) -> str:
    parts = (one_line(text), role, one_line(session_name or ""))
    return _units(" ".join(filter(None, parts)).lower())


def _units(text: str) -> str:
    """One character per UTF-16 unit, which is what JavaScript compares and counts."""
    return text if text.isascii() else re.sub("[\U00010000-\U0010ffff]", _surrogate_pair, text)


def _surrogate_pair(found: re.Match[str]) -> str:
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def _word_score(word: str, haystack: str) -> float | None:
    greedy, position = [], -1
    for character in word:
        position = haystack.find(character, position + 1)
        if position < 0:
            return None
        greedy.append(position)
    best = _alignment_score(greedy, haystack)
    # A later occurrence can win only by starting a word, and soon its position costs more than that.
    start = haystack.find(word)
    end = start + int(_WORD_START_BONUS / _POSITION_COST) + len(word) + 1
    while start >= 0:
        best = min(best, _alignment_score(range(start, start + len(word)), haystack))
        start = haystack.find(word, start + 1, end)
    return best - _WHOLE_TEXT_BONUS if word == haystack else best


def _alignment_score(positions: Iterable[int], haystack: str) -> float:
    score, previous, run = 0.0, -1, 0
    for position in positions:
        run = run + 1 if position == previous + 1 else 0
        if run:
            score -= _RUN_BONUS * run
        elif previous >= 0:
            score += _GAP_COST * (position - previous - 1)
        if position == 0 or haystack[position - 1] in _WORD_STARTS_AFTER:
            score -= _WORD_START_BONUS
        score += _POSITION_COST * position
        previous = position
    return score
