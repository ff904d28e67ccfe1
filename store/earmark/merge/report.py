"""What a merge did, or would do."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from earmark.text.clean import counted

# Links count as records, and every entry of a pi.md as a note.
PARTS = {"saved": "saved message", "notes": "note", "records": "record"}
_ACTIONS = ("added", "changed", "removed")


class MergeConflict(NamedTuple):
    """Both sides changed one thing."""

    # A notes file, or a record's kind and id.
    where: str
    # One is empty if that side deleted it.
    versions: tuple[str, str]
    # Where the two versions are now.
    outcome: str


class ChangeCounts:
    """Those made to one side."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        # Also true when only history, order or the trash changed, which is not counted.
        self.any = False

    def compare(self, part: str, before: Mapping[str, object], after: Mapping[str, object]) -> None:
        self._counts[part, "added"] += len(after.keys() - before.keys())
        self._counts[part, "removed"] += len(before.keys() - after.keys())
        self._counts[part, "changed"] += sum(before.get(key, value) != value for key, value in after.items())

    def count(self, part: str, action: str) -> int:
        return self._counts[part, action]

    def add(self, other: "ChangeCounts") -> None:
        self._counts += other._counts
        self.any |= other.any

    def to_json(self) -> dict[str, Any]:
        return {part: {action: self.count(part, action) for action in _ACTIONS} for part in PARTS}

    def __str__(self) -> str:
        counts = [
            (self.count(part, action), noun, action) for part, noun in PARTS.items() for action in _ACTIONS
        ]
        said = ", ".join(f"{counted(count, noun)} {action}" for count, noun, action in counts if count)
        if said:
            return said
        return "only history, order or the trash" if self.any else "nothing"


class Report:
    def __init__(self) -> None:
        self.here = ChangeCounts()
        # What the other side lacks.
        self.there = ChangeCounts()
        self.conflicts: list[MergeConflict] = []
        # Records that arrived with the mark of a conflict that another machine met.
        self.marked_elsewhere = 0
        # Each a sentence that says what, why, and what to do about it.
        self.left_out: list[str] = []

    def add(self, other: "Report") -> None:
        self.here.add(other.here)
        self.conflicts += other.conflicts
        self.marked_elsewhere += other.marked_elsewhere
        self.left_out = list(dict.fromkeys([*self.left_out, *other.left_out]))

    def to_json(self) -> dict[str, Any]:
        return {
            "changed": self.here.any,
            "changes": self.here.to_json(),
            "conflicts": [conflict._asdict() for conflict in self.conflicts],
            "left_out": self.left_out,
        }
