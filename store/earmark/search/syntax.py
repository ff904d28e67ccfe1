"""The typed query: words, "phrases", 'exact, a | b, !exclusions and name:value filters. The rest is text."""

import re
import time
from itertools import islice, product
from typing import NamedTuple

from earmark import clock
from earmark.errors import Refused
from earmark.kinds import KINDS
from earmark.search.query import FILTER_VALUES
from earmark.text.clean import clean_query
from earmark.text.words import camel_parts, fold, is_unspaced, words

# In UTF-16 units, as in pi-recall.
MAX_QUERY_LENGTH = 256

# Text holds these too, so a query with one also finds the text.
ACTION_FILTERS = ("file", "branch", "is")

_MOST_ALTERNATIVES = 64
_PHRASE_WORDS = 16
_TOKEN = r'(!?)(?:(\w+):)?"([^"]+)"(?=\s|$)|\S+'
_ROLES = {"user": "user", "you": "user", "assistant": "assistant"}
_UNITS = {
    "m": clock.MINUTE,
    "h": clock.HOUR,
    "d": clock.DAY,
    "w": clock.WEEK,
    "mo": clock.MONTH,
    "y": clock.YEAR,
}


class Term(NamedTuple):
    # As typed, folded.
    text: str
    words: tuple[str, ...]
    # Its camelCase parts, if it has any.
    parts: tuple[str, ...] = ()
    quoted: bool = False
    # It may be part of a word, but is never corrected.
    exact: bool = False

    @property
    def has_signs(self) -> bool:
        """The index drops signs, so such a term is also checked against the text itself."""
        return self.text.replace(" ", "") != "".join(self.words)

    @property
    def is_unspaced(self) -> bool:
        return not self.text.isascii() and any(map(is_unspaced, self.text))


class Parsed(NamedTuple):
    # A document needs all the terms of one of these. Only `a | b` makes several.
    alternatives: list[list[Term]]
    excluded: list[Term]
    # By name, the values given, any of which may match.
    filters: dict[str, list[str]]
    since: int | None
    before: int | None
    # The query without its filters.
    text: str
    # If it has syntax that ordinary text holds too, as `ls | wc` and `file:///tmp` do: its terms read as text.
    as_text: list[Term]
    # What has a filter's name but none of its values, as `is:faild` does. It is among the terms.
    not_filters: list[str]

    @property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys(term for terms in self.alternatives for term in terms))


def opening_phrase(text: str) -> str:
    """The query for what holds the text's first words in order, whatever its signs. Empty if none fits."""
    opening = words(text)[:_PHRASE_WORDS]
    while _is_too_long(query := f'"{" ".join(opening)}"'):
        opening.pop()
    return query if opening else ""


def _is_too_long(query: str) -> bool:
    return len(query.encode("utf-16-le", "surrogatepass")) > 2 * MAX_QUERY_LENGTH


def parse(query: str) -> Parsed:
    if _is_too_long(query):
        raise Refused(f"The query is too long: the limit is {MAX_QUERY_LENGTH} characters. Shorten it.")
    terms: list[Term] = []
    excluded: list[Term] = []
    as_text: list[Term] = []
    filters: dict[str, list[str]] = {}
    times: dict[str, int] = {}
    plain = []
    not_filters = []
    for match in re.finditer(_TOKEN, clean_query(query)):
        token, negated, name, phrase = match[0], match[1], match[2], match[3]
        name, value = (name or "", phrase) if phrase else token.partition(":")[::2]
        name = name.lower()
        if name in ("since", "before") and not negated and (moment := _moment(value)) is not None:
            times[name] = moment
        elif not negated and (values := _filter_values(name, value)):
            filters.setdefault(name, []).extend(values)
            if name in ACTION_FILTERS:
                as_text.append(make_term(token))
        else:
            plain.append(token)
            if name in FILTER_VALUES and value and not negated:
                not_filters.append(token)
            term = make_term(phrase, quoted=True) if phrase and not name else _unquoted_term(token)
            if term.text and _is_exclusion(token, is_phrase=term.quoted):
                excluded.append(term)
            elif term.text:
                terms.append(term)
                as_text.append(term)
    alternatives = _alternatives(terms)
    return Parsed(
        alternatives=alternatives,
        excluded=excluded,
        filters=filters,
        since=times.get("since"),
        before=times.get("before"),
        text=" ".join(plain),
        as_text=[] if [as_text] == alternatives else [term._replace(exact=True) for term in as_text],
        not_filters=not_filters,
    )


def _is_exclusion(token: str, *, is_phrase: bool = False) -> bool:
    """`!=` and `!!` are things to look for."""
    return token.startswith("!") and (is_phrase or bool(words(token)))


def _unquoted_term(token: str) -> Term:
    if _is_exclusion(token):
        return make_term(token[1:])
    if token.startswith("'") and token[1:2].isalnum() and "'" not in token[1:]:
        return make_term(token[1:])._replace(exact=True)
    return make_term(token)


def _alternatives(terms: list[Term]) -> list[list[Term]]:
    """`a b | c` is `a b` or `a c`, as in fzf."""
    choices: list[list[Term]] = []
    follows_bar = False
    for number, term in enumerate(terms):
        if follows_bar:
            choices[-1].append(term)
            follows_bar = False
        elif term.text == "|" and not term.quoted and 0 < number < len(terms) - 1:
            follows_bar = True
        else:
            choices.append([term])
    return [list(chosen) for chosen in islice(product(*choices), _MOST_ALTERNATIVES)]


def make_term(typed: str, *, quoted: bool = False) -> Term:
    parts = camel_parts(typed) if typed.isascii() and typed.isalnum() else []
    return Term(" ".join(fold(typed).split()), tuple(words(typed)), tuple(parts), quoted)


def _filter_values(name: str, value: str) -> list[str]:
    """Empty if this is no filter after all, as in `kind:Deployment`."""
    if name in ("dir", "file"):
        return [value] if value else []
    if name == "is":
        return ["failed"] if value.lower() == "failed" else []
    values = [part for part in value.lower().split(",") if part]
    if name == "kind":
        kinds = [part if part in KINDS else part.removesuffix("s") for part in values]
        return kinds if all(kind in KINDS for kind in kinds) else []
    if name == "role":
        return [_ROLES[part] for part in values] if all(part in _ROLES for part in values) else []
    return values if name in ("agent", "tag", "branch") else []


def _moment(value: str) -> int | None:
    """`3d`, `2w`, `today`, `yesterday`, or a local date such as `2026-08-04`, `2026/8` or `2026`."""
    value = value.lower()
    if value in ("today", "yesterday"):
        year, month, day = time.localtime()[:3]
        return int(time.mktime((year, month, day - (value == "yesterday"), 0, 0, 0, 0, 0, -1))) * clock.SECOND
    if (span := re.fullmatch(r"([0-9]{1,4})([a-z]+)", value)) and span[2] in _UNITS:
        return max(clock.now() - int(span[1]) * _UNITS[span[2]], 0)
    if date := re.fullmatch(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?", value):
        return clock.parse(f"{date[1]}-{int(date[2] or 1):02d}-{int(date[3] or 1):02d}")
    return clock.parse(value.upper())
