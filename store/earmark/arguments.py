"""What the operations take besides items and queries: the words to choose from, the limits, the plain values.

Commands and tools declare their arguments from these, so this module loads nothing else.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

# In characters: the text of a record, and all that one write puts into pi.md.
MAX_TEXT = 100_000
MAX_ENTRY = 200_000

QUOTE_FORMATS = ("xml", "markdown", "plain")

# Links

Direction = Literal["both", "out", "in"]
DIRECTIONS: tuple[Direction, ...] = ("both", "out", "in")
SOURCE_RELATION = "derived_from"
# Suggestions; any word will do.
RELATIONS = ("relates_to", "depends_on", "blocks", "implements", "supports", "contradicts", SOURCE_RELATION)
DEFAULT_DEPTH = 2
MAX_DEPTH = 10

# Notes

# Each with the list of pi.md that it extends.
LIST_TYPES = {"goal": "goals", "non_goal": "non_goals", "tech": "tech", "component": "components"}
TITLED_TYPES = ("decision", "gotcha")
LOG_TYPES = (*TITLED_TYPES, "task", "done", "note", "question", "scope", *LIST_TYPES)


class Logged(NamedTuple):
    """One of the eleven types of thing that punched-memory logs."""

    type: str
    title: str = ""
    body: str = ""
    tradeoffs: str = ""
    alternatives: Sequence[str] = ()
    items: Sequence[str] | None = None
    replace: bool = False
    date: str | None = None

    @property
    def unused_fields(self) -> list[str]:
        """What was given but has no place in this type. Doors say so, lest it be taken for stored."""
        used = ["list"] if self.type in LIST_TYPES else ["title", "body"]
        if self.type == "decision":
            used += ["tradeoffs", "alternatives"]
        given = {
            "title": self.title,
            "body": self.body,
            "tradeoffs": self.tradeoffs,
            "alternatives": self.alternatives,
            "list": self.items,
        }
        return [name for name, value in given.items() if value and name not in used]

    @property
    def missing_field(self) -> str | None:
        if self.type in TITLED_TYPES:
            return None if self.title.strip() else "title"
        if self.type not in LIST_TYPES:
            return None if self.body.strip() else "body"
        # An empty list clears the part, but not if its items were put into another field by mistake.
        is_misplaced = not "".join(self.items or ()).strip() and (self.title or self.body)
        return "list" if self.items is None or is_misplaced else None


class SessionUpdate(NamedTuple):
    """A title or summary replaces the old one; the lists are added to."""

    title: str = ""
    summary: str = ""
    decisions: Sequence[str] = ()
    files: Sequence[str] = ()
    questions: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def lists(self) -> list[Sequence[str]]:
        return [self.decisions, self.files, self.questions, self.notes]

    def with_each(self, change: Callable[[str], str]) -> "SessionUpdate":
        lists = [[change(item) for item in items] for items in self.lists]
        return SessionUpdate(change(self.title), change(self.summary), *lists)
