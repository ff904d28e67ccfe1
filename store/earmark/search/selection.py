"""Which documents of a shelf are wanted, and the SQL that finds them.

A document's row id is its *place*: a class of text length, then its time. Reading matches by falling row id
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
_CLASS_BOUNDS = (100, 150, 225, 340, 500, 750, 1100, 1700, 2600, 5000, 12_000)
CLASSES = len(_CLASS_BOUNDS) + 1


def ideal_place(length: int, time: int) -> int:
    return (CLASSES - 1 - bisect(_CLASS_BOUNDS, length)) << TIME_BITS | min(time, _LATEST)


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

    def narrowed(self, facets: Iterable[str]) -> "Selection":
        return self._replace(facets=(*self.facets, tuple(facets)))

    def facet_match(self) -> str:
        return all_of(any_of(phrase([word]) for word in group) for group in self.facets)

    def to_sql(self, *, has_words: bool, among: Collection[int] | None = None) -> tuple[str, list[Any]]:
        """`FROM ... WHERE ...`, in which `found.rowid` is the place. `among` is for a handful of places."""
        if among is None and has_words and (expression := all_of([self.match, self.facet_match()])):
            source = "words AS found"
            if self.literals or self.banned:
                source += " CROSS JOIN documents ON documents.rowid = found.rowid"
            negated = f"({expression}) NOT {self.mismatch}" if self.mismatch else expression
            conditions: list[tuple[str, list[Any]]] = [("found.words MATCH ?", [negated])]
        else:
            source = "documents AS found"
            conditions = [
                (any_of(["instr(facets, ?)"] * len(group)), list(group)) for group in self.facets if group
            ]
            for keyword, words in (("IN", self.match), ("NOT IN", self.mismatch)):
                if words:
                    subquery = "(SELECT rowid FROM words WHERE words MATCH ?)"
                    conditions.append((f"+found.rowid {keyword} {subquery}", [words]))
        if among is not None:
            conditions.append((f"found.rowid IN ({','.join(map(str, among))})", []))
        if self.span:
            conditions.append(("found.rowid BETWEEN ? AND ?", list(self.span)))
        if self.since is not None:
            conditions.append((f"found.rowid & {TIME_MASK} >= ?", [self.since]))
        if self.before is not None:
            conditions.append((f"found.rowid & {TIME_MASK} < ?", [self.before]))
        conditions += [_holds(literal) for literal in self.literals]
        conditions += [(f"NOT {test}", values) for test, values in map(_holds, self.banned)]
        where = " AND ".join(test for test, _ in conditions) or "1"
        return f"FROM {source} WHERE {where}", [value for _, values in conditions for value in values]


def _holds(literal: str) -> tuple[str, list[Any]]:
    """LIKE is exact for most text. Only what folding changes, such as accents, needs the slow test in Python."""
    if " " in literal:
        return "holds(body, ?)", [literal]
    pattern = "%" + literal.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_") + "%"
    return r"(CASE WHEN is_plain THEN body LIKE ? ESCAPE '\' ELSE holds(body, ?) END)", [pattern, literal]
