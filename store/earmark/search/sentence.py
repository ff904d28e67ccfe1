"""What a sentence asks for: its telling words, and the days that it names."""

import re
import time
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from earmark import clock
from earmark.search.particles import forms_with_particles
from earmark.search.selection import any_of, phrase
from earmark.search.wordlists import (
    COMMON_WORDS,
    ENGLISH_GRAMMAR,
    ORDINARY_WORDS,
    OTHER_GRAMMAR,
    SMALL_TALK,
    STOP_CHARACTERS,
    STOP_WORDS,
    WORD_FORMS,
)
from earmark.text.words import camel_parts, is_unspaced, words

# Of a long prompt only the two ends are read: what lies between is mostly pasted.
MAX_CHARACTERS = 4000
MAX_KEYWORDS = 32

_INFLECTIONS = ("ing", "ed", "es", "s")
_ENDINGS = (*_INFLECTIONS, "ly", "er", "est")
_MONTHS = "january february march april may june july august september october november december"
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_DATE = rf"(?i)\b(?:{_DAY} (?:of )?)?({_MONTHS.replace(' ', '|')})\b(?: {_DAY}\b)?(?:,? (\d{{4}})\b)?"
# People tell of a day for a few days after it.
_DAYS_AFTER = 3
_FEW_TERMS = 4
_ENDING_CHARACTERS, _ENDING_KEYWORDS = 200, 3
# Without its signs, such a name is another thing altogether.
_SIGNED_NAME = r"(?ai)(?<![\w.])(?:[a-z]+(?:\+\+|#(?!\w))|\.net\b)"
# Korean writes a particle straight after a name in Latin letters.
_BEFORE_HANGUL = "(?<=[A-Za-z0-9])(?=[가-힣])"


class Keyword(NamedTuple):
    word: str
    # The FTS5 expression that finds it, and what stands in for that where SQLite has no FTS5.
    match: str
    root: str
    # What the text must hold besides, since the index drops signs.
    literals: tuple[str, ...] = ()


def shortened(sentence: str) -> str:
    if len(sentence) <= MAX_CHARACTERS:
        return sentence
    half = MAX_CHARACTERS // 2
    return f"{sentence[: half - 1]} {sentence[-half:]}"


def ending(text: str) -> str:
    """Its last sentence or line, which after a paste is the request. "Any ideas?" takes the one before along."""
    end = text.rstrip()[-_ENDING_CHARACTERS:]
    for gap in reversed(list(re.finditer(r"[.?!]\s|\n", end))):
        if len(keywords(last := end[gap.end() :])) >= _ENDING_KEYWORDS:
            return last
    return end


def keywords(sentence: str) -> list[Keyword]:
    """The words to search for, in order, with one for each root."""
    sentence = shortened(sentence).replace("won't", "not").replace("won’t", "not")
    parts = {word.lower(): camel_parts(word) for word in re.findall("[A-Za-z0-9]+", sentence)}
    by_root: dict[str, Keyword] = {}
    if any(sign in sentence.lower() for sign in ("#", "++", ".net")):
        for name in map(str.lower, re.findall(_SIGNED_NAME, sentence)):
            by_root[name] = Keyword(word=name, match=phrase(words(name)), root=name, literals=(name,))
        sentence = re.sub(_SIGNED_NAME, " ", sentence)
    if not sentence.isascii():
        sentence = re.sub(_BEFORE_HANGUL, " ", sentence)
    for is_unspaced_run, run in groupby(words(sentence), key=_is_unspaced_word):
        if is_unspaced_run:
            for piece in _unspaced_pieces("".join(run)):
                by_root[piece] = Keyword(word=piece, match=phrase(piece), root=piece)
            continue
        for word in run:
            keyword = _keyword(word, parts.get(word))
            if STOP_WORDS.isdisjoint((word, keyword.word)):
                by_root.setdefault(keyword.root, keyword)
    return _within_limit(list(by_root.values()))


def _is_unspaced_word(word: str) -> bool:
    return len(word) == 1 and is_unspaced(word)


def _within_limit(found: list[Keyword]) -> list[Keyword]:
    """Of too many, the common words go first, and then those in the middle."""
    if len(found) > MAX_KEYWORDS:
        uncommon = [keyword for keyword in found if not is_common(keyword.word)]
        found = uncommon or found
    if len(found) > MAX_KEYWORDS:
        half = MAX_KEYWORDS // 2
        found = found[:half] + found[-half:]
    return found


def _keyword(word: str, parts: list[str] | None) -> Keyword:
    if parts:
        return Keyword(word=word, match=any_of([phrase([word]), phrase(parts)]), root=word)
    if forms := WORD_FORMS.get(word):
        return Keyword(word=word, match=any_of(phrase([form]) for form in forms), root=word)
    if not word.isascii() and (found := forms_with_particles(word)):
        return Keyword(word=found.stem, match=found.match, root=found.stem)
    if not word.isascii() and len(word) > 4:
        # The index stems only English; other languages mostly inflect a word's last two letters.
        root = word[: max(4, len(word) - 2)]
        return Keyword(word=word, match=phrase([root]) + "*", root=root)
    return Keyword(word=word, match=phrase([word]), root=_without_inflection(word))


def _without_inflection(word: str) -> str:
    for ending in _INFLECTIONS:
        if word.endswith(ending) and len(word) - len(ending) > 3:
            return word.removesuffix(ending)
    return word


def _unspaced_pieces(run: str) -> list[str]:
    """Katakana words whole, other scripts as overlapping pairs, and no hiragana, which is mostly grammar."""
    pieces = []
    for katakana, other in re.findall(f"([\u30a0-\u30ff]+)|([^\u3040-\u30ff{STOP_CHARACTERS}]+)", run):
        if katakana:
            pieces.append(katakana)
        elif len(other) == 1:
            pieces.append(other)
        else:
            pieces += [other[start : start + 2] for start in range(len(other) - 1)]
    return pieces


@lru_cache(maxsize=4096)
def is_common(word: str) -> bool:
    """Whether the word could turn up in a prompt about anything."""
    is_short = len(word) == 1 or (word.isdigit() and len(word) < 3)
    return is_short or word in SMALL_TALK or _is_among(COMMON_WORDS, word)


@lru_cache(maxsize=4096)
def is_ordinary(word: str) -> bool:
    """Whether it is plain English, and so may be shared by chance, though less often than a common word."""
    return _is_among(ORDINARY_WORDS, word)


def is_plain(word: str) -> bool:
    return is_common(word) or is_ordinary(word)


def language_of(text: str) -> Literal["English", "other", "unknown"]:
    """A guess by its everyday words. A few technical terms alone pass for English, and more are unknown."""
    worded = [word for word in words(shortened(text)) if word.isalpha()]
    foreign = [word for word in worded if word in OTHER_GRAMMAR or not word.isascii()]
    english = [word for word in worded if len(word) > 1 and _is_everyday_english(word)]
    if len(foreign) > len(english) or not worded:
        return "other"
    if english or len(worded) <= _FEW_TERMS:
        return "English"
    return "unknown"


def _is_everyday_english(word: str) -> bool:
    """Small talk does not count, since its list holds all languages."""
    return word in ENGLISH_GRAMMAR or (word not in SMALL_TALK and is_plain(word))


def _is_among(listed: frozenset[str], word: str) -> bool:
    """Whether the word is listed, as it stands, in another form or without its ending."""
    forms = list(WORD_FORMS.get(word, [word]))
    for ending in _ENDINGS:
        root = word.removesuffix(ending)
        if root != word and len(root) > 1:
            forms += [root, _respelt(root), root + "e"]
    return not listed.isdisjoint(forms)


def _respelt(root: str) -> str:
    """`runn` of running gives run, and `tri` of tried gives try."""
    if root[-1] == root[-2]:
        return root[:-1]
    if root[-1] == "i":
        return root[:-1] + "y"
    return root


class NamedDate(NamedTuple):
    year: int | None
    month: int
    day: int | None

    def closeness(self, moment: int) -> int:
        """2 on the day or just after it, 1 elsewhere in the month, else 0."""
        if self.day:
            for days_back in range(_DAYS_AFTER + 1):
                earlier = _local_time(moment - days_back * clock.DAY)
                if self._has_month_of(earlier) and earlier.tm_mday == self.day:
                    return 2
        if self._has_month_of(_local_time(moment)):
            return 1
        return 0

    def _has_month_of(self, date: time.struct_time) -> bool:
        if self.year and self.year != date.tm_year:
            return False
        return self.month == date.tm_mon


def _local_time(moment: int) -> time.struct_time:
    return time.localtime(moment // clock.SECOND)


def named_date(sentence: str) -> NamedDate | None:
    """The day or month that the sentence names, as `2026-08-04`, "yesterday" or "4 August" do."""
    sentence = sentence[:MAX_CHARACTERS]
    if iso := re.search(r"\b(\d{4})-(\d\d)-(\d\d)\b", sentence):
        return NamedDate(year=int(iso[1]), month=int(iso[2]), day=int(iso[3]))
    if re.search(r"(?i)\byesterday\b", sentence):
        yesterday = _local_time(clock.now() - clock.DAY)
        return NamedDate(year=yesterday.tm_year, month=yesterday.tm_mon, day=yesterday.tm_mday)
    for date in re.finditer(_DATE, sentence):
        day_before, name, day_after, year = date.groups()
        day = day_before or day_after
        # "May I ask" and "it may fail" name no month.
        is_verb = name.lower() == "may" and (name != "May" or date.start() == 0)
        if day or year or not is_verb:
            month = _MONTHS.split().index(name.lower()) + 1
            return NamedDate(year=int(year) if year else None, month=month, day=int(day) if day else None)
    return None
