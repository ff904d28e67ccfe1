"""Which edit wrote a line, judged by the line's text and its neighbours'."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from earmark.history.diffs import hunks_of
from earmark.item import Item

# How many lines on each side are neighbours. A diff has no more context than this.
_REACH = 3
# Characters that an edit must share with the file. Fewer, as in `return None`, are shared by chance.
_ENOUGH = 20
_SHORTEST_ALONE = 6
# One long line must not outvote all the others.
_MOST_WEIGHT = 40

# How far below a line another stands, and its text.
_Neighbour = tuple[int, str]


class Change(NamedTuple):
    edit: Item
    # Each line that it added, with the lines that stood round it.
    added: dict[str, set[_Neighbour]]
    removed: set[str]

    @classmethod
    def of(cls, edit: Item, diff: str | None) -> "Change":
        """Without a diff, the first of the added lines are still in the edit's text."""
        rows = hunks_of(diff).split("\n") if diff else [f"+{line}" for line in edit.text.split("\n")[1:]]
        after = [row for row in rows if not row.startswith(("-", "\\"))]
        keys = [_key(row[1:]) for row in after]
        added: dict[str, set[_Neighbour]] = defaultdict(set)
        for index, row in enumerate(after):
            if row.startswith("+"):
                added[keys[index]] |= _neighbours(keys, index)
        return cls(edit, dict(added), {_key(row[1:]) for row in rows if row.startswith("-")})


class Authorship:
    """Of the lines of one file."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._keys = list(map(_key, lines))
        self._counts = Counter(self._keys)

    def writer(self, number: int, changes: Sequence[Change]) -> Item | None:
        key, neighbours = self._keys[number - 1], _neighbours(self._keys, number - 1)
        votes = [(self._vote(key, neighbours, change), change) for change in changes if key in change.added]
        needed = max([_ENOUGH, *(weight / 2 for weight, _ in votes)])
        likely = [change for weight, change in votes if weight >= needed]
        if not likely:
            return None
        # An edit that also removed the line only moved or indented it.
        return max(likely, key=lambda change: (key not in change.removed, change.edit.time or 0)).edit

    def _vote(self, key: str, neighbours: set[_Neighbour], change: Change) -> float:
        weight = self._weight(key) + sum(self._weight(text) for _, text in neighbours & change.added[key])
        # An edit that made just this line, which the file has once, did not match it by chance.
        if len(change.added) == 1 and self._counts[key] == 1 and len(key) >= _SHORTEST_ALONE:
            return max(weight, _ENOUGH)
        return weight

    def _weight(self, key: str) -> float:
        """A line that the file repeats says less about which place is meant."""
        return min(len(key), _MOST_WEIGHT) / sqrt(self._counts[key])


def _key(line: str) -> str:
    """Without what a formatter changes: blanks, the kind of quotes, and a closing comma or semicolon."""
    return "".join(line.split()).replace("'", '"').rstrip(",;")


def _neighbours(keys: Sequence[str], index: int) -> set[_Neighbour]:
    near = range(max(index - _REACH, 0), min(index + _REACH + 1, len(keys)))
    return {(other - index, keys[other]) for other in near if other != index}
