"""The names by which the tables and columns of a Keepwise database are recognised."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from earmark.text.clean import WHITESPACE

# Each value as text, by its column's role; empty for NULL and for a role that the table lacks.
Row = Mapping[str, str]

COMMON = {
    "id": "id uuid",
    "workspace": "workspaceid workspace workspacekey workspaceroot workspacepath projectid",
    "created": "createdat created startedat timestamp time",
    "updated": "updatedat updated endedat modifiedat",
    "deleted": "deletedat deleted isdeleted forgottenat removedat",
}
_TEXT = "text content body description summary"
# In the order of reading, so that a row finds what it refers to. A table needs a column for the first role.
_KINDS = {
    "workspace": {"root": "root rootpath path cwd directory"},
    "fact": {"text": f"value fact {_TEXT}", "key": "key name", "tags": "tags tagsjson category"},
    "lesson": {"text": f"lesson rule {_TEXT}", "tags": "tags tagsjson category"},
    "plan": {
        "text": "title name goal",
        "goal": f"goal objective {_TEXT}",
        "status": "status state",
        "active": "active isactive",
    },
    "task": {
        "text": f"title {_TEXT}",
        "details": "details description",
        "plan": "planid plan",
        "position": "position sortorder orderindex order ordinal sequence seq",
        "status": "status state",
        "reason": "reason blockedreason statusreason",
    },
    "decision": {
        "text": f"summary title decision {_TEXT}",
        "rationale": "rationale why reason",
        "details": "details implementationdetails implementation",
    },
    "progress": {
        "text": f"description title {_TEXT}",
        "status": "status state",
        "evidence": "evidence verification",
    },
    "handoff": {
        "text": f"handoff handoffjson handoffsummary {_TEXT}",
        "session": "pisessionid sessionid session",
    },
    "node": {
        "item": "itemid recordid entityid refid",
        "type": "itemtype recordtype entitytype reftype type kind",
    },
    "link": {
        "source": "fromid sourceid fromitemid sourceitemid from source",
        "target": "toid targetid toitemid targetitemid to target",
        "source_type": "fromtype sourcetype fromitemtype sourceitemtype",
        "target_type": "totype targettype toitemtype targetitemtype",
        "relation": "relation relationship relationshiptype relationtype linktype type kind",
        "text": "note description",
    },
}
# A table goes by the last of these words in its name: `plan_tasks` holds tasks.
_KIND_OF_WORD = {kind: kind for kind in _KINDS} | {
    "session": "handoff",
    "edge": "link",
    "item": "node",
    "step": "task",
    "milestone": "progress",
    "event": "",
    "message": "",
}
_BOOKKEEPING = r"(?i)sqlite_.*|.*migrations?|(?:schema_)?(?:meta|version)"
_FULL_TEXT_PARTS = ("data", "idx", "content", "docsize", "config", "segments", "segdir", "stat")

_FINISHED = ("done", "complete", "completed", "closed", "finished")
_CANCELLED = dict.fromkeys(("cancelled", "canceled", "abandoned", "skipped"), "cancelled")
PLAN_STATES = {"active": "active", **dict.fromkeys(_FINISHED, "closed"), **_CANCELLED}
TASK_STATES = {
    **dict.fromkeys(("in_progress", "active", "doing", "started"), "in_progress"),
    **dict.fromkeys(_FINISHED, "done"),
    "blocked": "blocked",
    **_CANCELLED,
}


class Table(NamedTuple):
    name: str
    size: int
    # Empty if the name says nothing.
    kind: str
    # By role.
    columns: Mapping[str, str]
    # Those that hold something and have no role.
    unused: list[str]

    @property
    def is_usable(self) -> bool:
        return bool(self.kind) and next(iter(_KINDS[self.kind])) in self.columns

    @property
    def why_unusable(self) -> str:
        return "no column holds what one would expect" if self.kind else "earmark has no place for it"

    def rows(self, connection: sqlite3.Connection) -> Iterator[Row]:
        selected = ", ".join(
            f"coalesce(CAST({_quoted(column)} AS TEXT), '')" for column in self.columns.values()
        )
        for values in connection.execute(f"SELECT {selected} FROM {_quoted(self.name)}"):
            texts = (value.replace("\r\n", "\n").replace("\0", " ").strip(WHITESPACE) for value in values)
            yield defaultdict(str, zip(self.columns, texts, strict=True))


def find_tables(connection: sqlite3.Connection) -> list[Table]:
    """In the order of reading, without full-text indexes and bookkeeping."""
    listed = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
    virtual = [name for name, sql in listed if re.match(r"(?i)\s*create\s+virtual", sql or "")]
    hidden = {*virtual, *(f"{name}_{part}" for name in virtual for part in _FULL_TEXT_PARTS)}
    names = [name for name, _ in listed if name not in hidden and not re.fullmatch(_BOOKKEEPING, name)]
    return sorted(
        (_table(connection, name) for name in names), key=lambda table: [*_KINDS, ""].index(table.kind)
    )


def _table(connection: sqlite3.Connection, name: str) -> Table:
    words = [word.lower() for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    kinds = [_KIND_OF_WORD[form] for word in words for form in (word, word[:-1]) if form in _KIND_OF_WORD]
    # `progress_items` holds progress, whereas `graph_items` holds nodes and `plan_items` tasks.
    if kinds[-2:] == ["plan", "node"]:
        kinds = ["task"]
    kind = next((kind for kind in reversed(kinds) if kind != "node"), "node" if kinds else "")
    described = connection.execute("SELECT name FROM pragma_table_info(?)", (name,))
    free = {re.sub("[^a-z]", "", column.lower()): column for (column,) in described}
    columns = {}
    roles = _KINDS[kind] | COMMON if kind else {}
    for role, spellings in roles.items():
        if spelling := next((spelling for spelling in spellings.split() if spelling in free), None):
            columns[role] = free.pop(spelling)
    counts = ", ".join(["count(*)", *(f"count(nullif({_quoted(column)}, ''))" for column in free.values())])
    size, *filled = connection.execute(f"SELECT {counts} FROM {_quoted(name)}").fetchone()
    unused = [
        column
        for column, count in zip(free.values(), filled, strict=True)
        if count and "delete" not in column
    ]
    return Table(name, size, kind, columns, unused)


def _quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'
