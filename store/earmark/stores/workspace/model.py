"""The rows of a project's database, and their vocabularies."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

LINK = "link"

OPEN_PLAN_STATES = ("active", "open")
PLAN_STATES = (*OPEN_PLAN_STATES, "closed", "cancelled")
OPEN_TASK_STATES = ("pending", "in_progress", "blocked")
TASK_STATES = (*OPEN_TASK_STATES, "done", "cancelled")

# Of a pi.md entry that was written without us.
NO_MAKER: dict[str, Any] = {"author": None, "agent": None, "session": None, "branch": None}

# SQL conditions on records: not in the trash; an item in its own right.
LIVE = "trashed IS NULL"
STANDALONE = f"entry IS NULL AND kind != '{LINK}'"
FACT_OR_LESSON = f"kind IN ('fact', 'lesson') AND {LIVE}"


class Record(NamedTuple):
    """A record, a link, or the entry row of a pi.md entry.

    An entry row holds what pi.md has no room for, and the entry itself while that is in the trash. Links and
    events refer to it, so they outlive the edits that change the entry's id.
    """

    id: str
    kind: str
    text: str
    # When the text was last stated or confirmed.
    time: int = 0
    key: str | None = None
    status: str | None = None
    # Of a task.
    plan: str | None = None
    position: int | None = None
    # Of a link.
    source: str | None = None
    target: str | None = None
    relation: str | None = None
    # Of an entry row: the entry's present id.
    entry: str | None = None
    tags: tuple[str, ...] = ()
    pinned: bool = False
    # The digest of each cited file, by its path from the project's root.
    files: Mapping[str, str] = MappingProxyType({})
    details: Mapping[str, Any] = MappingProxyType({})
    author: str | None = None
    agent: str | None = None
    session: str | None = None
    branch: str | None = None
    # Relative to the project's root.
    cwd: str = "."
    created: int = 0
    updated: int = 0
    revision: int = 1
    trashed: int | None = None
    trash_reason: str | None = None

    @property
    def public_id(self) -> str:
        return self.entry or self.id


class RowChange(NamedTuple):
    # None if the row was added.
    before: Record | None
    after: Record
