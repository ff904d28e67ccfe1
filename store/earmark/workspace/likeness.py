"""Whether a new fact says what a stored one already says."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

MAX_SIMILAR = 3

_FILLERS = frozenset(
    "a always an and are as at be by for in is it its of on our please should that the this to we when with".split()  # noqa: SIM905
)
_NEGATIONS = frozenset(("not", "no", "never", "t", "cannot", "without", "avoid"))
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# Shares of the words of both texts that the two have in common.
_DUPLICATE_SHARE = 0.75
_SIMILAR_SHARE = 0.5
_CANDIDATES = 25


class Likeness(NamedTuple):
    # The id of the record that already says it.
    duplicate: str | None
    # Ids of records on the same subject that say something else, and may now be wrong.
    similar: list[str]


def compare(text: str, stored: Mapping[str, str]) -> Likeness:
    """Refusing a new fact costs more than keeping a twin, so a changed word or number makes it new."""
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
    shares = {record: len(words & other) / len(words | other) for record, other in others.items()}
    ranked = sorted(shares, key=lambda record: -shares[record])
    duplicate = next(
        (r for r in ranked if shares[r] >= _DUPLICATE_SHARE and _only_rewords(words, others[r])), None
    )
    similar = [record for record in ranked if shares[record] >= _SIMILAR_SHARE and record != duplicate]
    return Likeness(duplicate, similar[:MAX_SIMILAR])


def _only_rewords(words: set[str], other: set[str]) -> bool:
    """One may add a word to the other, but none takes another's place, negates or gives a number."""
    changes_meaning = any(word in _NEGATIONS or re.search(r"\d", word) for word in words ^ other)
    return (words <= other or other <= words) and not changes_meaning


def _words(text: str) -> set[str]:
    folded = unicodedata.normalize("NFKC", text).casefold()
    found = re.findall(rf"[{_UNSPACED}]|\d+(?:[.,:]\d+)+|[^\W{_UNSPACED}]+[+#]*", folded)
    return {_stem(word) for word in found if word not in _FILLERS} or {folded.strip()}


def _stem(word: str) -> str:
    """`run`, `runs` and `running` come out the same."""
    if word in _NEGATIONS or not word.isalpha():
        return word
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=\w{2})(?:ing|ed|es|e|s)$", "", word))
