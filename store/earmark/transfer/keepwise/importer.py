"""Reading a Keepwise database. Its schema is not published, so tables and columns are known by their names."""

import json
import os
import sqlite3
from collections import Counter
from pathlib import Path
from typing import Any

from earmark import clock
from earmark.arguments import MAX_TEXT
from earmark.backend import Backend
from earmark.errors import Refused
from earmark.item import derived_id
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import NotesName, Snapshot
from earmark.stores.base import Event
from earmark.stores.checks import MAX_NAME
from earmark.stores.notes.decisions import Decision
from earmark.stores.workspace.bulk import Rows
from earmark.stores.workspace.model import LINK, NO_MAKER, Record
from earmark.stores.workspace.schema import APPLICATION_ID
from earmark.system.database import naming_errors, read_only
from earmark.text.clean import counted, one_line
from earmark.text.secrets import find_secrets
from earmark.transfer.keepwise.decisions import DatedDecision, decisions_as_notes
from earmark.transfer.keepwise.tables import COMMON, PLAN_STATES, TASK_STATES, Row, Table, find_tables

MAX_ROWS = 200_000


class _Skipped(Exception):
    """The message says why a row is left out."""


class Keepwise:
    """Never writes the database. Ids derive from the rows, so a second import finds them all here."""

    def __init__(self, backend: Backend, path: Path, workspace: str | None) -> None:
        self._project = ProjectFiles(backend)
        self._path = path
        self._workspace = workspace
        self._notes_path = self._project.notes_path(".")
        self._records: dict[str, Record] = {}
        self._decisions: list[DatedDecision] = []
        # Our id for each of theirs, by its kind.
        self._ids: dict[str, dict[str, str]] = {}
        self.mapping: list[str] = []
        self.left_out: list[str] = []

    def snapshot(self) -> Snapshot:
        with naming_errors(self._path), read_only(self._path) as connection:
            # A write may be under way; this keeps every table at one moment.
            connection.execute("BEGIN")
            self._read(connection)
        notes = {}
        if self._decisions and self._notes_path:
            notes[NotesName(".")], entry_ids = decisions_as_notes(self._notes_path, self._decisions)
            for record_id, entry_id in entry_ids.items():
                self._records[record_id] = self._records[record_id]._replace(text="", entry=entry_id)
        events = {event.id: event for event in map(_imported, self._records.values())}
        return Snapshot(notes=notes, rows=Rows(self._records, events))

    def _read(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
            raise Refused(
                f"{self._path} is earmark's own database. Run `earmark export` in its project instead."
            )
        tables = find_tables(connection)
        if sum(table.size for table in tables if table.is_usable) > MAX_ROWS:
            raise Refused(f"{self._path} has more than {MAX_ROWS:,} rows, which is the limit of an import.")
        if not any(table.is_usable for table in tables):
            names = ", ".join(table.name for table in tables[:20]) or "none"
            raise Refused(
                f"{self._path} does not look like Keepwise's: it has no table of facts, lessons, plans, decisions, "
                f"progress or handoffs. Its tables: {names}."
            )
        contents = [(table, list(table.rows(connection))) for table in tables if table.is_usable]
        workspace = self._chosen_workspace(contents)
        for table, rows in contents:
            self._take(table, rows, workspace)
        for table in tables:
            if table.size and not table.is_usable:
                size = counted(table.size, "row")
                self.left_out.append(f"The table {table.name} ({size}): {table.why_unusable}.")

    def _chosen_workspace(self, contents: list[tuple[Table, list[Row]]]) -> str:
        used = {row["workspace"] for _, rows in contents for row in rows} - {""}
        if self._workspace is None and len(used) <= 1:
            return min(used, default="")
        roots = {
            row["id"]: row["root"] for table, rows in contents if table.kind == "workspace" for row in rows
        }
        wanted = os.path.normpath(self._workspace or self._project.top)
        chosen = [name for name in used if wanted in map(os.path.normpath, (name, roots.get(name, name)))]
        if len(chosen) != 1:
            names = ", ".join(sorted(roots.get(name, name) for name in used)) or "it names none"
            raise Refused(f"{self._path} has no workspace {wanted}. Choose one with --project: {names}.")
        return chosen[0]

    def _take(self, table: Table, rows: list[Row], workspace: str) -> None:
        if table.kind == "workspace":
            return
        skipped: Counter[str] = Counter()
        for position, row in enumerate(rows, 1):
            try:
                _check(row, workspace)
                self._take_row(table, row, position)
            except _Skipped as reason:
                skipped[str(reason)] += 1
        if not rows or table.kind == "node":
            return
        columns = ", ".join(f"{name} as {role}" for role, name in table.columns.items() if role not in COMMON)
        self.mapping.append(f"{table.name}: {counted(len(rows) - skipped.total(), table.kind)} ({columns})")
        for why, count in skipped.items():
            self.left_out.append(f"{counted(count, 'row')} of {table.name}: {why}.")
        if table.unused:
            self.left_out.append(f"The columns {', '.join(table.unused)} of {table.name}: not understood.")

    def _take_row(self, table: Table, row: Row, position: int) -> None:
        kind = table.kind
        if kind == "node":
            self._ids.setdefault(kind, {})[row["id"]] = self._end(row["item"], row["type"])
            return
        text, fields = self._link(row) if kind == LINK else self._content(kind, row, position)
        if not text and kind != LINK:
            raise _Skipped("no text")
        if len(text) > MAX_TEXT:
            raise _Skipped(f"longer than {MAX_TEXT:,} characters")
        ends = fields.get("source"), fields.get("target")
        # A row that has changed since an earlier import is still that record.
        is_known_by_id = row["id"] and row["created"]
        record_id = derived_id(
            "keepwise", kind, row["id"], row["created"], "" if is_known_by_id else text, *ends
        )
        created = _time(row["created"]) or _time(row["updated"]) or self._first_imported(record_id)
        time = _time(row["updated"]) or created
        self._records[record_id] = Record(
            record_id, kind, text, time, created=created, updated=time, **fields
        )
        self._ids.setdefault(kind, {})[row["id"]] = record_id
        if kind == "decision":
            title, _, rest = row["text"].partition("\n")
            why = "\n\n".join(filter(None, (rest.strip(), row["rationale"], row["details"])))
            self._decisions.append(DatedDecision(record_id, created, Decision(title, why)))

    def _first_imported(self, record_id: str) -> int:
        known = self._project.backend.table.get(record_id)
        return known.created if known else clock.now()

    def _content(self, kind: str, row: Row, position: int) -> tuple[str, dict[str, Any]]:
        text, status = row["text"], "_".join(row["status"].lower().replace("-", " ").split())
        match kind:
            case "fact" | "lesson":
                spelled = (tag.lower().replace(" ", "-") for tag in _listed(row["tags"]))
                tags = tuple(dict.fromkeys(filter(None, spelled)))
                return text, {"key": one_line(row["key"])[:MAX_NAME] or None, "tags": tags}
            case "plan":
                title = "\n".join(dict.fromkeys(filter(None, (text, row["goal"]))))
                is_active = row["active"] in ("1", "true")
                return title, {"status": "active" if is_active else PLAN_STATES.get(status, "open")}
            case "task":
                plan = self._ids.get("plan", {}).get(row["plan"])
                if plan is None:
                    raise _Skipped("of a plan that was left out")
                if row["position"].isdecimal() and len(row["position"]) < 10:
                    position = int(row["position"]) + 1
                details = {"reason": row["reason"]} if row["reason"] else {}
                fields = {"plan": plan, "position": position, "status": TASK_STATES.get(status, "pending")}
                return _lines(text, ("Details", row["details"])), fields | {"details": details}
            case "decision":
                return _lines(text, ("Why", row["rationale"]), ("Details", row["details"])), {}
            case "progress":
                return _lines(text, ("Evidence", row["evidence"])), {"status": status or "done"}
        return _readable(text), {"agent": "pi", "session": row["session"] or row["id"] or None}

    def _link(self, row: Row) -> tuple[str, dict[str, Any]]:
        source = self._end(row["source"], row["source_type"])
        target = self._end(row["target"], row["target_type"])
        relation = "_".join(row["relation"].lower().replace("-", " ").split()) or "relates_to"
        return row["text"], {"source": source, "target": target, "relation": relation}

    def _end(self, their_id: str, their_type: str) -> str:
        """Numbered rows have the same ids in every table, so a type, or being a node, decides."""
        kinds = [kind for kind in self._ids if kind in their_type.lower()][-1:]
        if not kinds and their_id in self._ids.get("node", {}):
            kinds = ["node"]
        elif not their_type and not kinds:
            kinds = list(self._ids)
        found = [self._ids[kind][their_id] for kind in kinds if their_id in self._ids[kind]]
        if len(found) != 1:
            raise _Skipped("an end was left out or cannot be told")
        return found[0]


def _check(row: Row, workspace: str) -> None:
    if row["workspace"] not in ("", workspace):
        raise _Skipped("of another workspace")
    if row["deleted"].lower() not in ("", "0", "false") or row["status"].lower() in ("deleted", "forgotten"):
        raise _Skipped("deleted in Keepwise")
    for text in (*row.values(), f"{row['key']}: {row['text']}"):
        for finding in find_secrets(text):
            raise _Skipped(f"seems to hold a secret ({finding.name})")


def _imported(record: Record) -> Event:
    return Event(
        id=derived_id("imported", record.id),
        item=record.id,
        kind=record.kind,
        action="added",
        time=record.updated,
        revision=1,
        reason="from Keepwise",
        before={},
        **NO_MAKER,
    )


def _lines(text: str, *labelled: tuple[str, str]) -> str:
    if not text:
        return ""
    return "\n".join([text, *(f"{label}: {value}" for label, value in labelled if value)])


def _time(value: str) -> int:
    """Epoch seconds or milliseconds, or ISO 8601, which SQLite writes in UTC without saying so. Else 0."""
    try:
        number = float(value)
    except ValueError:
        return clock.parse(f"{value}+00:00") or clock.parse(value) or 0
    return clock.parse(number * 1000 if number < 1e11 else number) or 0


def _json(text: str) -> Any:
    try:
        return json.loads(text) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _listed(text: str) -> list[str]:
    value = _json(text)
    parts = value if isinstance(value, list) else text.split(",")
    return [one_line(str(part))[:MAX_NAME] for part in parts]


def _readable(text: str) -> str:
    """A handoff may be stored as a JSON object."""
    value = _json(text)
    if not isinstance(value, dict):
        return text
    parts = (
        (name, "; ".join(map(str, part)) if isinstance(part, list) else part) for name, part in value.items()
    )
    return "\n".join(
        one_line(f"{name.replace('_', ' ').capitalize()}: {part}") for name, part in parts if part
    )
