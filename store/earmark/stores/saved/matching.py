"""pi-recall's loose match, in which each word of the query need only be a subsequence of the message."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from earmark.item import Item
from earmark.text.clean import WHITESPACE, clean_query, one_line

MAX_QUERY_LENGTH = 256


class _Cost(NamedTuple):
    """Lower is better, and an earlier field outweighs the later ones."""

    skipped_letters: int
    starts_inside_word: int
    position: int


def loose_matches(items: Iterable[Item], query: str) -> list[Item]:
    """Return those that match, best first; ties stay in the given order. Too long a query matches nothing."""
    if len(query) > MAX_QUERY_LENGTH:
        return []
    words = re.findall(f"[^/{WHITESPACE}]+", clean_query(query).lower())
    if not words:
        return list(items)
    matches = []
    for item in items:
        cost = _total_cost(words, _searched_text(item.text, item.role, item.session_name))
        if cost is not None:
            matches.append((cost, item))
    matches.sort(key=lambda match: match[0])
    return [item for _, item in matches]


# The picker asks again at every key, and cleaning costs far more than matching.
@lru_cache(maxsize=10_000)
def _searched_text(text: str, role: str | None, session_name: str | None) -> str:
    parts = (one_line(text), role, one_line(session_name or ""))
    return " ".join(part for part in parts if part).lower()


def _total_cost(words: Sequence[str], text: str) -> _Cost | None:
    """Return the sum of the words' costs, or None unless every word matches."""
    costs = []
    for word in words:
        cost = _word_cost(word, text) or _swapped_cost(word, text)
        if cost is None:
            return None
        costs.append(cost)
    return _Cost(*map(sum, zip(*costs, strict=True)))


def _word_cost(word: str, text: str) -> _Cost | None:
    first = text.find(word)
    if first < 0:
        return _subsequence_cost(word, text)
    at = first
    while at > 0 and text[at - 1].isalnum():
        at = text.find(word, at + 1)
    if at < 0:
        return _Cost(skipped_letters=0, starts_inside_word=1, position=first)
    return _Cost(skipped_letters=0, starts_inside_word=0, position=at)


def _swapped_cost(word: str, text: str) -> _Cost | None:
    """Try letters and digits the other way round, so `2v` finds `v2`. That counts as a skipped letter."""
    halves = re.fullmatch("([a-z]+)([0-9]+)|([0-9]+)([a-z]+)", word)
    if not halves:
        return None
    cost = _word_cost("".join(reversed(halves.groups(""))), text)
    if cost is None:
        return None
    return cost._replace(skipped_letters=cost.skipped_letters + 1)


def _subsequence_cost(word: str, text: str) -> _Cost | None:
    end = 0
    for letter in word:
        end = text.find(letter, end) + 1
        if end == 0:
            return None
    # Going back from the end finds the closest start: `wntr` is in "we like winter" from "winter" on.
    start = end
    for letter in reversed(word):
        start = text.rfind(letter, 0, start)
    return _Cost(skipped_letters=end - start - len(word), starts_inside_word=0, position=start)
