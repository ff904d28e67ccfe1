"""What a person might type to find a text again: two or three of its words, half remembered in one way."""

import random
import re
from collections.abc import Callable, Iterator, Sequence

_Maker = Callable[[str, random.Random], list[str] | None]


def _some_words(text: str, chance: random.Random, shortest_first: int = 4) -> list[str] | None:
    """In any order. The first has at least `shortest_first` letters."""
    words = list(dict.fromkeys(re.findall(r"\b[a-z]{4,}\b", text.lower())))
    long = [word for word in words if len(word) >= shortest_first]
    if not long or len(words) < 3:
        return None
    first = chance.choice(long)
    words.remove(first)
    return [first, *chance.sample(words, chance.randint(1, 2))]


def _phrase(text: str, chance: random.Random) -> list[str] | None:
    length = chance.randint(2, 3)
    runs = re.findall(rf"(?<!\S)(?=((?:[a-z]{{3,}} ){{{length - 1}}}[a-z]{{3,}})\b)", text.lower())
    return chance.choice(runs).split() if runs else None


def _with_first(shortest: int, change: Callable[[str, random.Random], str]) -> _Maker:
    def make(text: str, chance: random.Random) -> list[str] | None:
        words = _some_words(text, chance, shortest)
        return words and chance.sample([change(words[0], chance), *words[1:]], len(words))

    return make


def _mistyped(word: str, chance: random.Random) -> str:
    at, letter = chance.randrange(1, len(word) - 1), chance.choice("abcdefghijklmnopqrstuvwxyz")
    start, rest = word[:at], word[at:]
    slips = [rest[1:], letter + rest, letter + rest[1:], rest[1] + rest[0] + rest[2:]]
    return start + chance.choice([slip for slip in slips if slip != rest])


def _camel_part(text: str, chance: random.Random) -> list[str] | None:
    """A part after the first: `reader` for StreamReader."""
    parts = [part.lower() for part in re.findall("(?<=[a-z])[A-Z][a-z]{3,}", text)]
    words = _some_words(text, chance)
    return [chance.choice(parts), *words[1:]] if parts and words else None


KINDS: dict[str, _Maker] = {
    "words": _some_words,
    "phrase": _phrase,
    "prefix": _with_first(6, lambda word, chance: word[: chance.randint(3, len(word) - 2)]),
    "typo": _with_first(5, _mistyped),
    "camelCase part": _camel_part,
    "no vowels": _with_first(6, lambda word, _: word[0] + re.sub("[aeiou]", "", word[1:])),
}


def queries(kind: str, texts: Sequence[str], chance: random.Random) -> Iterator[tuple[str, int]]:
    """Each with the index of the text that it was made from. Ends only if the texts allow next to none."""
    failures = 0
    while failures < 10_000:
        target = chance.randrange(len(texts))
        words = KINDS[kind](texts[target], chance)
        failures = 0 if words else failures + 1
        if words:
            yield " ".join(words), target
