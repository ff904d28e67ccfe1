"""Whether two facts conflict: they are the same sentence, but for a negation or one word that gives a value.

"Install with npm" and "Install with pnpm" do. "The app uses React" and "The app uses Redis" do not, nor do
"Staging is down" and "Production is down", nor "The API is public" and "The API is versioned".
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

# A longer text is no single statement.
_MAX_CHARACTERS = 300
# A sentence that stands with more values than this is a list.
_MOST_VALUES = 3
# Of the texts that start alike.
_MOST_COMPARED = 200

_START, _END = "substr({}, 1, 8) COLLATE NOCASE", "substr(rtrim({}, '.! '), -8) COLLATE NOCASE"
# An SQL condition that spares most records the comparison. Its parameter is a JSON list of texts.
# Two that conflict differ in one place, so unless they are short they start or end alike.
MAY_CONFLICT = f"""length(text) <= {_MAX_CHARACTERS} AND (
    length(text) < 32
    OR {_START.format("text")} IN (SELECT {_START.format("value")} FROM json_each(?1))
    OR {_END.format("text")} IN (SELECT {_END.format("value")} FROM json_each(?1))
)"""

# After such a start, a last word is the one way to do a thing, or the one value of a setting.
_BEFORE_ONLY_VALUE = r"""(?x)
    (?:we\ |always\ )? (?:install|build|format|lint|deploy|indent|manage|publish|run|test)\b.*\ (?:with|via|using|to)
    | .*\ (?:installed|built|formatted|linted|deployed|hosted|managed|published|written)\ (?:with|via|using|to|on|in)
    | .*\b(?:name|owner|manager|formatter|linter|framework|language|region|license|default(?:\ \S+)?)\ is
"""
# A last word after one of these is a value if it is a path or an address.
_PLACING = frozenset({"is", "are", "be", "in", "at"})
# A number after one of these is a value.
_LEADING = frozenset({"with", "to", "in", "on", "at", "via", "using", "is", "are", "be"})
_CHOOSING = frozenset({"use", "uses", "prefer"})
_PURPOSE = frozenset({"for", "as", "to"})
# Prohibitions add up, and so do the things that something works or fails with.
_ADDING_UP = (
    r"\b(?:not|never|no|don't|doesn't|avoid|also|supports?|works?|compatible|fails?|breaks?|depends?|can)\b"
)
_OPPOSITES = (
    ("always ", "never "),
    ("always ", "do not "),
    ("always ", "don't "),
    ("use ", "never use "),
    ("use ", "do not use "),
    ("use ", "don't use "),
    *((f"{verb} ", f"{verb} not ") for verb in ("is", "are", "must", "should")),
)
# Of each, a project takes one.
_ALTERNATIVES = (
    {"npm", "pnpm", "yarn", "bun"},
    {"pip", "uv", "poetry", "pipenv", "conda"},
    {"jest", "vitest", "mocha"},
    {"pytest", "unittest"},
    {"postgres", "mysql", "mariadb", "sqlite"},
    {"tabs", "spaces"},
    {"main", "master"},
)


class Statements:
    """Texts by their ids, sorted so that one is compared with few of the others."""

    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        self._ids: dict[str, list[str]] = defaultdict(list)
        for id_, text in texts:
            self._ids[_plain(text)].append(id_)
        self._sorted = sorted(self._ids)

    def conflicting(self, text: str) -> list[str]:
        """The ids of those that conflict with the text."""
        if len(text) > _MAX_CHARACTERS:
            return []
        sentence = _plain(text)
        others = [*_opposites(sentence), *self._with_other_values(sentence)]
        return [id_ for other in others for id_ in self._ids.get(other, ())]

    def _with_other_values(self, sentence: str) -> Iterator[str]:
        if re.search(_ADDING_UP, sentence):
            return
        words = sentence.split()
        for place in range(1, len(words)):
            if may_replace := _replacements(words[:place], words[place], words[place + 1 :]):
                start, end = " ".join([*words[:place], ""]), " ".join(["", *words[place + 1 :]])
                values = [value for value in self._between(start, end) if may_replace(value)]
                if len(values) <= _MOST_VALUES:
                    yield from (start + value + end for value in values if value != words[place])

    def _between(self, start: str, end: str) -> Iterator[str]:
        """The single words that stand between the two in a text."""
        first = bisect_left(self._sorted, start)
        near = self._sorted[first : first + _MOST_COMPARED]
        for text in takewhile(lambda text: text.startswith(start), near):
            value = text[len(start) :].removesuffix(end)
            if text == start + value + end and " " not in value:
                yield value


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("`", "").split()).rstrip(".!")


def _opposites(sentence: str) -> Iterator[str]:
    spaced = f" {sentence}"
    for pair in _OPPOSITES:
        for one, other in (pair, pair[::-1]):
            if f" {one}" in spaced:
                yield spaced.replace(f" {one}", f" {other}", 1).strip()


def _replacements(before: list[str], word: str, after: list[str]) -> Callable[[str], bool] | None:
    """Tells the words that would give another value in its place. None if it gives no value."""
    is_last_value = not after and re.fullmatch(_BEFORE_ONLY_VALUE, " ".join(before))
    is_choice = before[-1] in _CHOOSING and not _PURPOSE.isdisjoint(after[:1])
    if is_last_value or is_choice:
        return bool
    # Before the verb, a number says what the sentence is about.
    if _is_number(word) and not (_LEADING.isdisjoint(before) and _CHOOSING.isdisjoint(before)):
        return _is_number
    if before[-1] in _PLACING and not after and _is_place(word):
        return _is_place
    return next((family.__contains__ for family in _ALTERNATIVES if word in family), None)


def _is_number(word: str) -> bool:
    return word.removeprefix("v")[:1].isdigit()


def _is_place(word: str) -> bool:
    """A path or an address."""
    return "/" in word or "." in word
