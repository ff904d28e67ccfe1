"""What a person might type to find a text again: two or three of its words, half remembered in one way."""

import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple


class Case(NamedTuple):
    typed: str
    # The text that it was made from.
    wanted: str
    # The phrase, the camelCase part, or the word before it was damaged; and the words typed beside that.
    anchor: str
    others: list[str]


class _Kind(NamedTuple):
    make: Callable[[str, random.Random], Case | None]
    # Given a text and an anchor, all that could have been drawn from the text in its place.
    choices: Callable[[str, str], list[str]]


def _words(text: str, shortest: int = 4) -> list[str]:
    return [
        word for word in dict.fromkeys(re.findall(r"\b[a-z]{4,}\b", text.lower())) if len(word) >= shortest
    ]


def _some_words(text: str, chance: random.Random, shortest_first: int = 4) -> Case | None:
    """In any order."""
    words, long = _words(text), _words(text, shortest_first)
    if not long or len(words) < 3:
        return None
    first = chance.choice(long)
    words.remove(first)
    others = chance.sample(words, chance.randint(1, 2))
    return Case(" ".join([first, *others]), text, first, others)


def _runs(text: str, length: int) -> list[str]:
    return re.findall(rf"(?<!\S)(?=((?:[a-z]{{3,}} ){{{length - 1}}}[a-z]{{3,}})\b)", text.lower())


def _phrase(text: str, chance: random.Random) -> Case | None:
    runs = _runs(text, chance.randint(2, 3))
    return Case(run := chance.choice(runs), text, run, []) if runs else None


def _with_first(shortest: int, change: Callable[[str, random.Random], str]) -> _Kind:
    def make(text: str, chance: random.Random) -> Case | None:
        if not (case := _some_words(text, chance, shortest)):
            return None
        words = [change(case.anchor, chance), *case.others]
        return case._replace(typed=" ".join(chance.sample(words, len(words))))

    return _Kind(make, lambda text, _: _words(text, shortest))


def _mistyped(word: str, chance: random.Random) -> str:
    at, letter = chance.randrange(1, len(word) - 1), chance.choice("abcdefghijklmnopqrstuvwxyz")
    start, rest = word[:at], word[at:]
    slips = [rest[1:], letter + rest, letter + rest[1:], rest[1] + rest[0] + rest[2:]]
    return start + chance.choice([slip for slip in slips if slip != rest])


def _later_parts(text: str) -> list[str]:
    """`reader` for StreamReader."""
    return [part.lower() for part in re.findall("(?<=[a-z])[A-Z][a-z]{3,}", text)]


def _camel_part(text: str, chance: random.Random) -> Case | None:
    parts, case = _later_parts(text), _some_words(text, chance)
    if not (parts and case):
        return None
    part = chance.choice(parts)
    return case._replace(typed=" ".join([part, *case.others]), anchor=part)


KINDS = {
    "words": _Kind(_some_words, lambda text, _: _words(text)),
    "phrase": _Kind(_phrase, lambda text, run: _runs(text, len(run.split()))),
    "prefix": _with_first(6, lambda word, chance: word[: chance.randint(3, len(word) - 2)]),
    "typo": _with_first(5, _mistyped),
    "camelCase part": _Kind(_camel_part, lambda text, _: _later_parts(text)),
    "no vowels": _with_first(6, lambda word, _: word[0] + re.sub("[aeiou]", "", word[1:])),
}


def queries(kind: str, texts: Sequence[str], chance: random.Random) -> Iterator[Case]:
    """Ends only if the texts allow next to none."""
    failures = 0
    while failures < 10_000:
        case = KINDS[kind].make(texts[chance.randrange(len(texts))], chance)
        failures = 0 if case else failures + 1
        if case:
            yield case


def likelihood(kind: str, case: Case, text: str) -> float:
    """How likely it is that this text yields the case's words. No ranking does better than one by this."""
    words, choices = _words(text), KINDS[kind].choices(text, case.anchor)
    if case.anchor not in choices or (case.others and (len(words) < 3 or not {*case.others} <= {*words})):
        return 0
    pool = max(len(words) - (kind != "camelCase part"), 0)
    return choices.count(case.anchor) / len(choices) / math.perm(pool, len(case.others))
