"""Whether a new fact repeats a stored one, and which stored ones resemble it.

Dropping a different fact is far worse than keeping a twin. So a repeat has the same words and signs in the
same order, and nothing is stemmed or taken for a synonym. Resemblance only decides what the reply mentions.
"""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from earmark.text.words import words

MAX_SIMILAR = 3

# The only words that a repeat may add or leave out.
_FILLERS = ("the", "please")
# One that ends a word. That of `git add .` or `cd ..` is an argument.
_FULL_STOP = r"""(?<=[\w)"'`])\.\Z|。\Z"""
# A line break with its indentation counts as a word, since it has a meaning in code.
_WORD = r"\n[ \t]*|\S+"

# Sharing these does not make two texts similar.
_COMMON_WORDS = frozenset(
    "a always an and are as at be by for in is it its of on our please should that the this to we when with".split()  # noqa: SIM905
)
# The share of the words of both texts that the two have in common.
_SIMILAR_SHARE = 0.5
_MAX_CANDIDATES = 25
_CANDIDATE_CHARACTERS = 500


class Comparison(NamedTuple):
    # The id of the record that already says it.
    duplicate: str | None
    # Ids of records on the same subject that say something else, and may now be wrong.
    similar: list[str]


def compare(text: str, stored: Mapping[str, str]) -> Comparison:
    """Compares the text with the stored texts, which are given by id."""
    candidates = _candidates(text, stored)
    wording = _wording(text)
    duplicate = next((record for record in candidates if _wording(stored[record]) == wording), None)

    subject = _subject(text)
    subjects = {record: _subject(stored[record]) for record in candidates if record != duplicate}
    similar = [record for record, other in subjects.items() if _is_similar(subject, other)]
    similar.sort(key=lambda record: _share(subject, subjects[record]), reverse=True)
    return Comparison(duplicate, similar[:MAX_SIMILAR])


def _candidates(text: str, stored: Mapping[str, str]) -> list[str]:
    """The ids of the few texts that are worth a closer look, nearest first."""
    from rapidfuzz import fuzz, process, utils  # Slow to import.

    nearest = process.extract(
        text[:_CANDIDATE_CHARACTERS],
        {record: other[:_CANDIDATE_CHARACTERS] for record, other in stored.items()},
        scorer=fuzz.token_sort_ratio,
        processor=lambda each: utils.default_process(each) or each,
        limit=_MAX_CANDIDATES,
        score_cutoff=50,
    )
    return [record for _, _, record in nearest]


def _wording(text: str) -> list[str]:
    """The form in which a text and its repeat are equal."""
    sentence = re.sub(_FULL_STOP, "", unicodedata.normalize("NFC", text).strip())
    found = [_without_case(word) for word in re.findall(_WORD, sentence)]
    # The last word is never filler: "the magic word is please".
    return [word for word in found[:-1] if word not in _FILLERS] + found[-1:]


def _without_case(word: str) -> str:
    """Lowers a word of prose. Case stays in the likes of `-D`, `Foo.py`, `getUser`, `Q` and `MB`."""
    letters = word.rstrip(".,:;")
    is_capitalised = letters.istitle() and len(letters) > 1
    is_all_capitals = letters.isupper() and len(letters) > 2
    if letters.isalpha() and (is_capitalised or is_all_capitals):
        return word.lower()
    return word


def _subject(text: str) -> set[str]:
    """The words that tell what a text is about; never empty."""
    with_whole_numbers = re.sub(r"(?<=\d)[.,:](?=\d)", "", text)
    telling = set(words(with_whole_numbers)) - _COMMON_WORDS
    return telling or {text.lower()}


def _share(subject: set[str], other: set[str]) -> float:
    return len(subject & other) / len(subject | other)


def _is_similar(subject: set[str], other: set[str]) -> bool:
    if _share(subject, other) >= _SIMILAR_SHARE:
        return True
    # Short texts, such as "use npm" and "use pnpm", share little even where one word is all that differs.
    return bool(subject & other) and len(subject ^ other) == 2
