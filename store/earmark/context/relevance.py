"""Which answers to a prompt are worth the model's attention unasked. Mostly none are.

Evidence is in log odds that a record bears on the prompt, so it adds up, and above zero is enough. The weights
are those of a logistic fit, rounded, on stores of 1 to 10,000 records.
"""

import re
from itertools import pairwise
from math import log
from typing import NamedTuple

from earmark.item import Item
from earmark.search.query import Scored
from earmark.search.sentence import is_common, is_ordinary, shortened
from earmark.search.wordlists import STOP_WORDS
from earmark.text.words import words

MOST_RECALLED = 5
FINISHED = ("done", "closed", "cancelled")

_DOUBT = 1.0
# For each shared word, by how seldom people say it. Rarity in the store cannot tell: `far` may be as rare as `Okta`.
_EVERYDAY_WORD, _ORDINARY_WORD, _SPECIAL_WORD = 0.5, 1.5, 3.5
# Two of them stand side by side in both texts; one is a name; one is among the words that open the record.
_PHRASE, _NAME, _SUBJECT = 2.5, 1.5, 1.5
_SUBJECT_WORDS = 2
# Against it, times a logarithm: how many records there are, and how many of them hold its rarest shared word.
_POOL, _HOLDERS = 0.2, 1.5
_USUAL_CHARACTERS = 100
_READ_CHARACTERS = 1000
_SHARE_OF_BEST = 0.5
_SHARE_IF_SUBSUMED = 0.75


class _Weighed(NamedTuple):
    evidence: float
    answer: Scored


def relevant(prompt: str, answers: list[Scored]) -> list[tuple[Item, str]]:
    """Each with its reason, the likeliest first. One that is much weaker than the best is left out."""
    asked = _telling_words(shortened(prompt))
    weighed = [
        _Weighed(_evidence(asked, answer), answer) for answer in answers if answer.item.status not in FINISHED
    ]
    passed = [answer for evidence, answer in sorted(weighed, key=lambda each: -each.evidence) if evidence > 0]
    return [
        (answer.item, f"shares {', '.join(answer.matched)} ({answer.coverage:.0%} of the prompt's weight)")
        for answer in passed
        if not _is_outshone(answer, passed[0])
    ][:MOST_RECALLED]


def _is_outshone(answer: Scored, best: Scored) -> bool:
    """One that shares only some of the best one's words is mostly the same fact about something else."""
    is_subsumed = set(answer.matched) < set(best.matched)
    return answer.coverage < best.coverage * (_SHARE_IF_SUBSUMED if is_subsumed else _SHARE_OF_BEST)


def _evidence(asked: list[str], answer: Scored) -> float:
    if not answer.matched:
        return 0
    evidence = sum(map(_worth, answer.matched)) - (
        _DOUBT
        - log(answer.coverage)
        + _POOL * log(max(answer.pool, 1))
        # A word that runs through the whole project says little, unless it is all that the prompt says.
        + _HOLDERS * log(answer.holders) * (1 - answer.coverage)
        + log(max(len(answer.item.text) / _USUAL_CHARACTERS, 1))
    )
    # In a large project most answers are past saving, and their texts need no reading.
    most_from_wording = _NAME + _SUBJECT
    if len(answer.matched) > 1:
        most_from_wording += _PHRASE
    if evidence + most_from_wording <= 0:
        return evidence
    return evidence + _from_wording(asked, answer)


def _from_wording(asked: list[str], answer: Scored) -> float:
    text, titled = answer.item.text[:_READ_CHARACTERS], _telling_words(answer.item.key or "")
    said = titled + _telling_words(text)
    places = {word: _places(word, said) for word in answer.matched}
    telling = [word for word in answer.matched if not is_common(word)]
    shares_phrase = any(
        abs(first - second) == 1
        for word, following in pairwise(asked)
        for first in places.get(word, ())
        for second in places.get(following, ())
    )
    is_subject = any(place < len(titled) + _SUBJECT_WORDS for word in telling for place in places[word])
    is_name = not _names(text).isdisjoint(telling)
    signs = ((shares_phrase, _PHRASE), (is_name, _NAME), (is_subject, _SUBJECT))
    return sum(weight for holds, weight in signs if holds)


def _worth(word: str) -> float:
    if is_common(word):
        return _EVERYDAY_WORD
    return _ORDINARY_WORD if is_ordinary(word) else _SPECIAL_WORD


def _telling_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def _places(word: str, said: list[str]) -> list[int]:
    """Where it stands, in any form: the two may differ in the last two letters of the shorter one."""
    start = word[:3]
    return [
        place
        for place, other in enumerate(said)
        if other[:3] == start and other.startswith(word[: min(len(word), len(other)) - 2])
    ]


def _names(text: str) -> set[str]:
    """The words that it writes like Redis, CORS or useFlag, other than by starting a sentence."""
    return {name.lower() for name in re.findall(r"(?a)(?<=\w )[A-Z]\w*|\b\w+[A-Z]\w*", text)}
