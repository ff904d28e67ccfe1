"""Which documents of a shelf are wanted, and the SQL that finds them.

A document's row id is its *place*: a class of text size, then its time. Reading matches by falling row id
therefore gives short texts first and, among those, the newest, however many match and in whatever order they
were indexed. (The fewer words a text has, the less likely it is to hold the query's by chance.)
"""

from bisect import bisect
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from earmark.item import derived_id

TIME_BITS = 44
TIME_MASK = (1 << TIME_BITS) - 1
# Leaves room to step past places that are taken.
_LATEST = TIME_MASK - (1 << 30)
# The least size of each class, in letters of different words. All texts of up to about a line share the first.
_SIZES = (0, *(round(50 * 1.12**step) for step in range(39)))
# By the number that a place starts with.
CLASS_SIZES = _SIZES[::-1]


def ideal_place(length: int, different_words: Iterable[str], time: int) -> int:
    # A pasted log that repeats one line is still no short text.
    size = max(len("".join(different_words)), length // 4)
    return (len(_SIZES) - bisect(_SIZES, size)) << TIME_BITS | min(time, _LATEST)


@lru_cache(maxsize=4096)
def facet(name: str, value: str) -> str:
    """A word that stands for a property, such as a directory. No text can yield it, so none can match it."""
    return "§§§" + derived_id(name, value)[:12]


def any_of(alternatives: Iterable[str]) -> str:
    return "(" + " OR ".join(alternatives) + ")"


def all_of(conditions: Iterable[str]) -> str:
    return " AND ".join(filter(None, conditions))


def phrase(words: Iterable[str]) -> str:
    # Words hold no signs, so quoting them is all that FTS5 needs.
    return '"' + " ".join(words) + '"'


class Selection(NamedTuple):
    # A document needs one facet of each group.
    facets: tuple[tuple[str, ...], ...] = ()
    # FTS5 expressions over the words, which must and must not match.
    match: str = ""
    mismatch: str = ""
    # Folded text that must and must not occur as it is.
    literals: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()
    since: int | None = None
    before: int | None = None
    # The lowest and the highest place, where it is known that no match lies outside them.
    span: tuple[int, int] | None = None

    @property
    def is_impossible(self) -> bool:
        return not all(self.facets)

    @property
    def times(self) -> tuple[int, int]:
        """The first and the last that are wanted."""
        return max(self.since or 0, 0), TIME_MASK if self.before is None else min(self.before - 1, TIME_MASK)

    def narrowed(self, facets: Iterable[str]) -> "Selection":
        return self._replace(facets=(*self.facets, tuple(facets)))

    def facet_match(self) -> str:
        return all_of(any_of(phrase([word]) for word in group) for group in self.facets)

    def to_sql(
        self, *, has_words: bool, among: Collection[int] | None = None, skip: Collection[int] = ()
    ) -> tuple[str, list[Any]]:
        """`FROM ... WHERE ...`, in which `found.rowid` is the place. `among` is for a handful of places."""
        if among is None and has_words and (expression := all_of([self.match, self.facet_match()])):
            source = "words AS found"
            if self.literals or self.banned:
                source += " CROSS JOIN documents ON documents.rowid = found.rowid"
            conditions = [] if self.match else _listed("NOT IN", self.mismatch)
            if self.match and self.mismatch:
                expression = f"({expression}) NOT {self.mismatch}"
            conditions.append(("found.words MATCH ?", [expression]))
        else:
            source = "documents AS found"
            conditions = _listed("IN", self.match) + _listed("NOT IN", self.mismatch)
            conditions += [
                (any_of(["instr(facets, ?)"] * len(group)), list(group)) for group in self.facets if group
            ]
        if among is not None:
            conditions.append((f"found.rowid IN ({','.join(map(str, among))})", []))
        if skip:
            conditions.append((f"+found.rowid NOT IN ({','.join(map(str, skip))})", []))
        if self.span:
            conditions.append(("found.rowid BETWEEN ? AND ?", list(self.span)))
        if self.since is not None or self.before is not None:
            conditions.append((f"found.rowid & {TIME_MASK} BETWEEN ? AND ?", list(self.times)))
        conditions += [_holds(literal) for literal in self.literals]
        conditions += [(f"NOT {test}", values) for test, values in map(_holds, self.banned)]
        where = " AND ".join(test for test, _ in conditions) or "1"
        return f"FROM {source} WHERE {where}", [value for _, values in conditions for value in values]


def _listed(keyword: str, match: str) -> list[tuple[str, list[Any]]]:
    """SQLite lists the matches once for the whole statement."""
    test = f"+found.rowid {keyword} (SELECT rowid FROM words WHERE words MATCH ?)"
    return [(test, [match])] if match else []


def _holds(literal: str) -> tuple[str, list[Any]]:
    """LIKE is exact for most text. Only what folding changes, such as accents, needs the slow test in Python."""
    if " " in literal:
        return "holds(body, ?)", [literal]
    pattern = "%" + literal.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_") + "%"
    return r"(CASE WHEN is_plain THEN body LIKE ? ESCAPE '\' ELSE holds(body, ?) END)", [pattern, literal]
