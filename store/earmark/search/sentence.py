"""What a sentence asks for: its telling words, and the days that it names."""

import re
import time
from functools import lru_cache
from typing import NamedTuple

from earmark import clock
from earmark.search.selection import any_of, phrase
from earmark.search.wordlists import (
    COMMON_WORDS,
    ORDINARY_WORDS,
    SMALL_TALK,
    STOP_CHARACTERS,
    STOP_WORDS,
    WORD_FORMS,
)
from earmark.text.words import camel_parts, is_unspaced, words

# Of a long prompt only the two ends are read: what lies between is mostly pasted.
MAX_CHARACTERS = 4000
MAX_KEYWORDS = 32

_ENDINGS = ("ing", "ed", "es", "s", "ly", "er", "est")
_MONTHS = "january february march april may june july august september october november december"
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_DATE = rf"(?i)\b(?:{_DAY} (?:of )?)?({_MONTHS.replace(' ', '|')})\b(?: {_DAY}\b)?(?:,? (\d{{4}})\b)?"
# People tell of a day for a few days after it.
_ECHO_DAYS = 3


class Keyword(NamedTuple):
    word: str
    # The FTS5 expression that finds it, and what stands in for that where SQLite has no FTS5.
    match: str
    root: str


def shortened(sentence: str) -> str:
    half = MAX_CHARACTERS // 2
    return sentence if len(sentence) <= MAX_CHARACTERS else f"{sentence[: half - 1]} {sentence[-half:]}"


def keywords(sentence: str) -> list[Keyword]:
    sentence = shortened(sentence).replace("won't", "not").replace("won’t", "not")
    parts = {word.lower(): camel_parts(word) for word in re.findall("[A-Za-z0-9]+", sentence)}
    found: dict[str, Keyword] = {}
    run = ""
    for word in [*words(sentence), ""]:
        if len(word) == 1 and is_unspaced(word):
            run += word
            continue
        for piece in _unspaced_pieces(run) if run else ():
            found[piece] = Keyword(piece, phrase(piece), piece)
        run = ""
        if word and word not in STOP_WORDS:
            keyword = _keyword(word, parts.get(word))
            found.setdefault(keyword.root, keyword)
    chosen = list(found.values())
    if len(chosen) > MAX_KEYWORDS:
        chosen = [keyword for keyword in chosen if not is_common(keyword.word)] or chosen
    half = MAX_KEYWORDS // 2
    return chosen if len(chosen) <= MAX_KEYWORDS else chosen[:half] + chosen[-half:]


def _keyword(word: str, parts: list[str] | None) -> Keyword:
    if parts:
        return Keyword(word, any_of([phrase([word]), phrase(parts)]), word)
    if forms := WORD_FORMS.get(word):
        return Keyword(word, any_of(phrase([form]) for form in forms), word)
    if not word.isascii() and len(word) > 4:
        # The index stems only English; other languages mostly inflect a word's last two letters.
        root = word[: max(4, len(word) - 2)]
        return Keyword(word, phrase([root]) + "*", root)
    ending = next((e for e in _ENDINGS[:4] if word.endswith(e) and len(word) - len(e) > 3), "")
    return Keyword(word, phrase([word]), word.removesuffix(ending))


def _unspaced_pieces(run: str) -> list[str]:
    """Katakana words whole, other scripts as overlapping pairs, and no hiragana, which is mostly grammar."""
    pieces = []
    for katakana, other in re.findall(f"([\u30a0-\u30ff]+)|([^\u3040-\u30ff{STOP_CHARACTERS}]+)", run):
        pieces += [katakana] if katakana else [other[at : at + 2] for at in range(max(len(other) - 1, 1))]
    return pieces


@lru_cache(maxsize=4096)
def is_common(word: str) -> bool:
    """Whether the word could turn up in a prompt about anything."""
    is_slight = len(word) == 1 or (word.isdigit() and len(word) < 3)
    return is_slight or word in SMALL_TALK or _is_among(COMMON_WORDS, word)


@lru_cache(maxsize=4096)
def is_ordinary(word: str) -> bool:
    """Whether it is plain English, and so may be shared by chance, though less often than a common word."""
    return _is_among(ORDINARY_WORDS, word)


def _is_among(listed: frozenset[str], word: str) -> bool:
    roots = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending)]
    return not listed.isdisjoint(WORD_FORMS.get(word, [word])) or any(
        form in listed for root in roots if len(root) > 1 for form in (root, _undone(root), root + "e")
    )


def _undone(root: str) -> str:
    """`runn` of running gives run, and `tri` of tried gives try."""
    return root[:-1] if root[-1] == root[-2] else root[:-1] + "y" if root[-1] == "i" else root


class NamedDate(NamedTuple):
    year: int | None
    month: int
    day: int | None

    def closeness(self, moment: int) -> int:
        """2 on the day or just after it, 1 elsewhere in the month, else 0."""
        seconds = moment // clock.SECOND
        for days_back in range(_ECHO_DAYS + 1) if self.day else ():
            year, month, day = time.localtime(seconds - days_back * 86_400)[:3]
            if (year, month, day) == (self.year or year, self.month, self.day):
                return 2
        year, month = time.localtime(seconds)[:2]
        return int((year, month) == (self.year or year, self.month))


def named_date(sentence: str) -> NamedDate | None:
    sentence = sentence[:MAX_CHARACTERS]
    if iso := re.search(r"\b(\d{4})-(\d\d)-(\d\d)\b", sentence):
        return NamedDate(int(iso[1]), int(iso[2]), int(iso[3]))
    if re.search(r"(?i)\byesterday\b", sentence):
        return NamedDate(*time.localtime((clock.now() - clock.DAY) // clock.SECOND)[:3])
    for date in re.finditer(_DATE, sentence):
        day, name, year = date[1] or date[3], date[2], date[4]
        # "May I ask" and "it may fail" name no month.
        if day or year or name.lower() != "may" or (name == "May" and date.start()):
            month = _MONTHS.split().index(name.lower()) + 1
            return NamedDate(int(year) if year else None, month, int(day) if day else None)
    return None
