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
_NEGATIONS = frozenset(("not", "no", "never", "t", "cannot", "without", "avoid", "except", "unless"))
# A number, or a letter as in "plan B"; the s of "it's" is none.
_NUMBERING = r"\d|^[a-rt-z]$"
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# Shares of the words of both texts that the two have in common.
_SAME_SHARE = 0.75
_SIMILAR_SHARE = 0.5
# A word this long may be short for another, as `repo` is.
_SHORTEST_ABBREVIATION = 4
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
    others = {record: _spelt_like(words, _words(stored[record])) for _, _, record in nearest}
    ranked = sorted(others, key=lambda record: -_share(words, others[record]))
    alike = (record for record in ranked if _says_the_same(words, others[record]))
    duplicate = next((record for record in alike if not _changes_roles(text, stored[record])), None)
    similar = [r for r in ranked if r != duplicate and _share(words, others[r]) >= _SIMILAR_SHARE]
    return Likeness(duplicate, similar[:MAX_SIMILAR])


def _share(words: set[str], other: set[str]) -> float:
    return len(words & other) / len(words | other)


def _says_the_same(words: set[str], other: set[str]) -> bool:
    """One may add a word. A word in another's place may be a synonym, but also `production` for `staging`."""
    if any(word in _NEGATIONS or re.search(_NUMBERING, word) for word in words ^ other):
        return False
    return (words <= other or other <= words) and _share(words, other) >= _SAME_SHARE


def _changes_roles(text: str, other: str) -> bool:
    """Whether the subject is another, or two words trade sides, as in "npm, not pnpm". Clauses may move."""
    ours, theirs = _sequence(text), _sequence(other)
    subjects = [next((word for word in each if word not in _FILLERS), "") for each in (ours, theirs)]
    are_strangers = subjects[0] not in theirs and subjects[1] not in ours
    if are_strangers and not max(subjects).startswith(min(subjects)):
        return True
    places = {word: place for place, word in enumerate(theirs)}
    order = [places[word] for word in ours if word in places][:_MOST_ORDERED]
    return any(max(order[:at]) > order[at] > min(order[at + 1 :]) for at in range(1, len(order) - 1))


def _spelt_like(words: set[str], other: set[str]) -> set[str]:
    """The other text's words, with each that shortens or spells out one of `words` replaced by that."""
    ours, theirs = (
        sorted(filter(str.isalpha, unmatched))[:50] for unmatched in (words - other, other - words)
    )
    twins = {
        word: twin
        for word in theirs
        for twin in ours
        if min(len(word), len(twin)) >= _SHORTEST_ABBREVIATION
        and (word.startswith(twin) or twin.startswith(word))
    }
    return {twins.get(word, word) for word in other}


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
    if word in _NEGATIONS or not word.isalpha():
        return word
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=\w{2})(?:ing|ed|es|e|s)$", "", word))
