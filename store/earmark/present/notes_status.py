"""The state of a directory's notes, in figures."""

from typing import NamedTuple

from earmark import clock
from earmark.errors import EarmarkError, explain
from earmark.present.notes import local_time
from earmark.stores.notes import dates
from earmark.stores.notes.entries import read_kind
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.file import NotesFile
from earmark.stores.notes.sessions import find_blocks
from earmark.stores.notes.setup import NotesSetup
from earmark.text.languages import NAMES
from earmark.text.translate import _

_MOST_WARNINGS = 3


class Status(NamedTuple):
    """JSON values, as `earmark notes --json` prints them."""

    language: str
    path: str | None = None
    exists: bool = False
    # Why the notes cannot be used.
    problem: str | None = None
    project: str = ""
    updated: str | None = None
    sessions: int = 0
    decisions: int = 0
    gotchas: int = 0
    open_todos: int = 0
    todos: int = 0
    warnings: tuple[str, ...] = ()

    @property
    def rows(self) -> list[tuple[str, str]]:
        """Labels and values, for a person."""
        state = _("on") if self.exists else _("no file yet")
        if self.problem:
            state = _("off")
        rows = [
            (_("Project"), self.project),
            (_("Status"), state),
            (_("Language"), f"{NAMES[self.language][1]} ({self.language})"),
            (_("File"), self.path or ""),
            (_("Last update"), local_time(self.updated)),
        ]
        return [(label, value) for label, value in rows + self.counts if value]

    @property
    def counts(self) -> list[tuple[str, str]]:
        if self.problem or not self.exists:
            return []
        return [
            (_("Sessions"), str(self.sessions)),
            (_("Decisions"), str(self.decisions)),
            (_("Gotchas"), str(self.gotchas)),
            (_("Open TODOs"), f"{self.open_todos}/{self.todos}"),
        ]

    @property
    def remarks(self) -> list[str]:
        return [self.problem] if self.problem else list(self.warnings)

    @property
    def text(self) -> str:
        return "\n".join([*(f"{label}: {value}" for label, value in self.rows), *self.remarks])


def read_status(notes: NotesSetup) -> Status:
    path = notes.path
    status = Status(
        notes.language(),
        str(path) if path else None,
        notes.exists,
        notes.why_off,
        path.parent.name if path else "",
    )
    if status.problem or not status.exists:
        return status
    try:
        page = notes.read()
    except (EarmarkError, OSError) as error:
        return status._replace(problem=explain(error))
    decisions, gotchas, todos = (read_kind(page.document, kind) for kind in ("decision", "gotcha", "todo"))
    updated = clock.parse(page.front_matter.get("lastUpdated"))
    return status._replace(
        project=page.front_matter.get("project") or status.project,
        updated=None if updated is None else clock.to_iso(updated),
        sessions=len(find_blocks(page.document)),
        decisions=len(decisions),
        gotchas=len(gotchas),
        open_todos=sum(todo.status == "open" for todo in todos),
        todos=len(todos),
        warnings=_date_warnings(page, decisions + gotchas),
    )


def _date_warnings(page: NotesFile, entries: list[Entry]) -> tuple[str, ...]:
    unsure = [entry for entry in entries if entry.time is None and entry.fields["date"]]
    return tuple(
        _(
            "{path}, line {line}: the date {date} could be {readings}. Write it as YYYY-MM-DD.",
            path=page.path,
            line=entry.span.start + 1,
            date=entry.fields["date"],
            readings=" / ".join(readings),
        )
        for entry in unsure[:_MOST_WARNINGS]
        if len(readings := dates.readings(entry.fields["date"])) > 1
    )
