"""Whether a new fact says what a stored one already says."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

MAX_SIMILAR = 3

_FILLERS = frozenset(
    "a always an and are as at be by for in is it its of on our please should that the this to we when with".split()  # noqa: SIM905
)
# The only words that a repeat may add. Any other could be a negation, in any language.
_ASIDES = frozenset(
    """all also any codebase currently do here just must note now only project really remember repo s
    there these they those you your""".split()  # noqa: SIM905
)
_SHORT_FORMS = {
    "repository": "repo",
    "configuration": "config",
    "database": "db",
    "directory": "dir",
    "environment": "env",
    "production": "prod",
}
# Comparisons, signed numbers and a command's flags. `-d` is not `-D`.
_SIGNS = r"[<>]=?|[!=]=|(?<![\w-])[-+]{1,2}\w+"
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# The share of the words of both texts that the two have in common.
_SIMILAR_SHARE = 0.5
_CANDIDATES = 25
_MOST_ORDERED = 200


class Likeness(NamedTuple):
    # The id of the record that already says it.
    duplicate: str | None
    # Ids of records on the same subject that say something else, and may now be wrong.
    similar: list[str]


def compare(text: str, stored: Mapping[str, str]) -> Likeness:
    """Holding back a new fact costs more than keeping a twin, so any sign of another meaning makes it new."""
    from rapidfuzz import fuzz, process, utils

    words = _words(text)
    nearest = process.extract(
        text[:500],
        {record: other[:500] for record, other in stored.items()},
        scorer=fuzz.token_sort_ratio,
        processor=lambda each: utils.default_process(each) or each,
        limit=_CANDIDATES,
        score_cutoff=50,
    )
    others = {record: _words(stored[record]) for _, _, record in nearest}
    ranked = sorted(others, key=lambda record: -_share(words, others[record]))
    duplicate = next((record for record in ranked if _says_the_same(text, stored[record])), None)
    similar = [record for record in ranked if record != duplicate and _is_similar(words, others[record])]
    return Likeness(duplicate, similar[:MAX_SIMILAR])


def _share(words: set[str], other: set[str]) -> float:
    return len(words & other) / len(words | other)


def _is_similar(words: set[str], other: set[str]) -> bool:
    """Short texts, such as "use npm" and "use pnpm", share little even where one word is all that differs."""
    return _share(words, other) >= _SIMILAR_SHARE or (bool(words & other) and len(words ^ other) == 2)


def _says_the_same(text: str, other: str) -> bool:
    ours, theirs = _words(text), _words(other)
    # An aside in another's place is a change: "all" is not "only".
    if not (ours ^ theirs <= _ASIDES and (ours <= theirs or theirs <= ours)):
        return False
    return set(re.findall(_SIGNS, text)) == set(re.findall(_SIGNS, other)) and not _changes_roles(text, other)


def _changes_roles(text: str, other: str) -> bool:
    """Whether two words trade sides, as in "npm, not pnpm". Clauses may move."""
    ours, theirs = _sequence(text), _sequence(other)
    places = {word: place for place, word in enumerate(theirs)}
    order = [places[word] for word in ours if word in places][:_MOST_ORDERED]
    return any(max(order[:at]) > order[at] > min(order[at + 1 :]) for at in range(1, len(order) - 1))


def _words(text: str) -> set[str]:
    return {_stem(word) for word in _split(text) if word not in _FILLERS} or {text.casefold().strip()}


def _sequence(text: str) -> list[str]:
    """The words that occur once, in order."""
    counts = Counter(word if word in _FILLERS else _stem(word) for word in _split(text))
    return [word for word, count in counts.items() if count == 1]


def _split(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.findall(rf"[{_UNSPACED}]|\d+(?:[.,:]\d+)+|[^\W{_UNSPACED}]+[+#]*", folded)


def _stem(word: str) -> str:
    """`run`, `runs` and `running` come out the same."""
    word = _SHORT_FORMS.get(word, word)
    # Without its ending, `note` would be `not`.
    if word in _ASIDES or not word.isalpha():
        return word
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=\w{2})(?:ing|ed|es|e|s)$", "", word))
