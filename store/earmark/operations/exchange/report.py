"""What a merge did, or would do."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

PARTS = {"saved": "saved messages", "notes": "entries of the notes", "records": "records and links"}
_ACTIONS = ("added", "changed", "removed")


class Conflict(NamedTuple):
    """Both sides changed one thing."""

    # A notes file, or a record's kind and id.
    where: str
    versions: tuple[str, str]
    # Where the two versions are now.
    outcome: str


class Changes:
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

    def add(self, other: "Changes") -> None:
        self._counts += other._counts
        self.any |= other.any

    def to_json(self) -> dict[str, Any]:
        return {part: {action: self.count(part, action) for action in _ACTIONS} for part in PARTS}

    def __str__(self) -> str:
        parts = [
            f"{title}: {counts}"
            for part, title in PARTS.items()
            if (
                counts := ", ".join(
                    f"{n:,} {action}" for action in _ACTIONS if (n := self.count(part, action))
                )
            )
        ]
        return "; ".join(parts) or ("only history, order or the trash" if self.any else "nothing")


class Report:
    def __init__(self) -> None:
        self.here = Changes()
        self.conflicts: list[Conflict] = []
        # Each a sentence that says what, why, and what to do about it.
        self.left_out: list[str] = []

    def add(self, other: "Report") -> None:
        self.here.add(other.here)
        self.conflicts += other.conflicts
        self.left_out = list(dict.fromkeys([*self.left_out, *other.left_out]))

    def to_json(self) -> dict[str, Any]:
        return {
            "changed": self.here.any,
            "changes": self.here.to_json(),
            "conflicts": [conflict._asdict() for conflict in self.conflicts],
            "left_out": self.left_out,
        }
