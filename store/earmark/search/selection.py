"""Which documents of an index are wanted, and the SQL that finds them."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from earmark.item import derived_id
from earmark.search.order import ALL_USES, TIME_MASK, Use, has_use_sql


@lru_cache(maxsize=4096)
def facet(name: str, value: str) -> str:
    """A word that stands for a property, such as a directory. No text can yield it, so none can match it."""
    return "§§§" + derived_id(name, value)[:12]


def path_facet(path: str, *, from_start: bool = True, to_end: bool = True) -> str:
    """A word for each name in the path. As a phrase, a part of a path finds all the paths that hold it."""
    names = [facet("file", name) for name in path.casefold().split("/") if name]
    if from_start:
        names.insert(0, facet("path", "start"))
    if to_end:
        names.append(facet("path", "end"))
    return " ".join(names)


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
    uses: frozenset[Use] = ALL_USES
    # FTS5 expressions over the words, which must and must not match.
    match: str = ""
    mismatch: str = ""
    # Folded text that must and must not occur as it is.
    literals: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()
    since: int | None = None
    before: int | None = None
    # The lowest and the highest row id, where it is known that no match lies outside them.
    span: tuple[int, int] | None = None

    @property
    def is_impossible(self) -> bool:
        return not (all(self.facets) and self.uses)

    @property
    def times(self) -> tuple[int, int]:
        """The first and the last that are wanted."""
        return max(self.since or 0, 0), TIME_MASK if self.before is None else min(self.before - 1, TIME_MASK)

    def narrowed(self, facets: Iterable[str]) -> "Selection":
        return self._replace(facets=(*self.facets, tuple(facets)))

    def of_uses(self, uses: Iterable[Use]) -> "Selection":
        return self._replace(uses=self.uses.intersection(uses))

    def to_sql(
        self, *, among: Collection[int] | None = None, skip: Collection[int] = ()
    ) -> tuple[str, list[Any]]:
        """`FROM ... WHERE ...`, in which the documents are called `found`. `among` is for a few row ids."""
        of_facets = (any_of(phrase([word]) for word in group) for group in self.facets)
        if among is None and (expression := all_of([self.match, *of_facets])):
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
            conditions += [(any_of(["instr(facets, ?)"] * len(group)), list(group)) for group in self.facets]
        if self.uses != ALL_USES:
            conditions.append((has_use_sql("found.rowid", self.uses), []))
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
