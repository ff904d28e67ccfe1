"""Merging an export or a Keepwise database: checked whole, then written whole.

No transaction spans the three stores. So what is to be merged is first put in the data folder, and if the
process dies, the next start of earmark finishes the work.
"""

import contextlib
import os
from pathlib import Path
from typing import Any, BinaryIO

from earmark.backend import Backend
from earmark.errors import Busy, EarmarkError, Refused, explain
from earmark.merge.plan import MergePlan, Mode, plan_merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.report import Report
from earmark.merge.snapshot import Snapshot
from earmark.stores.saved.contents import RAISE_THE_LIMIT
from earmark.stores.saved.file import size_of
from earmark.stores.workspace.bulk import Rows
from earmark.system import files
from earmark.system.locks import locked
from earmark.system.salvage import is_database
from earmark.text.clean import counted
from earmark.transfer import jsonl
from earmark.transfer.apply import apply

# Each keeps some files open until all are written, and a process may have as few as 256.
PROJECTS_AT_ONCE = 25


class Import:
    """`project` picks one project of an export, or one Keepwise workspace, to go into this project."""

    def __init__(self, backend: Backend, project: str | None = None) -> None:
        self._backend = backend
        self._project = project
        self._top = str(ProjectFiles(backend).top)
        # Each with the root that it goes to.
        self._snapshots: list[Snapshot] = []
        self.report = Report()
        # How a Keepwise database's tables were understood.
        self.mapping: list[str] = []

    def read_file(self, path: Path) -> None:
        # A shell's pipes have names under /dev. Any other pipe may never be written to.
        if not path.is_file() and not (path.is_fifo() and path.is_relative_to("/dev")):
            raise Refused(f"There is no file {path}. Check the path.")
        if not is_database(path):
            with open(path, "rb") as file:
                self.read_export(file, str(path))
            return
        from earmark.transfer.keepwise.importer import Keepwise

        keepwise = Keepwise(self._backend, path, self._project)
        self._snapshots = [keepwise.snapshot()._replace(root=self._top)]
        self.mapping, self.report.left_out = keepwise.mapping, keepwise.left_out

    def read_export(self, file: BinaryIO, name: str) -> None:
        scope, snapshots = jsonl.read_export(file, name)
        if self._project is not None:
            wanted = os.path.normpath(self._project)
            chosen = [each for each in snapshots if wanted in (each.root, os.path.basename(each.root))]
            if len({each.root for each in chosen}) != 1:
                roots = ", ".join(each.root for each in snapshots)
                raise Refused(f"{name} has no single project {self._project!r}. Choose one of: {roots}.")
            scope, snapshots = "project", chosen
        self._snapshots = [self._placed(snapshot, scope) for snapshot in snapshots]

    def run(self, *, dry_run: bool) -> None:
        plans = [_plan(self._backend, snapshot) for snapshot in self._snapshots]
        self._refuse_overflow(plans)
        if not dry_run and any(plan.report.here.any for plan in plans):
            plans = self._apply(plans)
        for plan in plans:
            self.report.add(plan.report)

    def to_json(self) -> dict[str, Any]:
        return {**self.report.to_json(), "mapping": self.mapping}

    def _apply(self, plans: list[MergePlan]) -> list[MergePlan]:
        pending = self._backend.paths.pending_import
        with locked(self._backend.paths, pending):
            files.replace_file(pending, b"".join(jsonl.write_export("all", self._snapshots)))
            try:
                return _apply_in_batches(plans, needs_room=True)
            finally:
                pending.unlink()

    def _placed(self, snapshot: Snapshot, scope: str) -> Snapshot:
        """One of several projects goes to its own folder, else to the one known project of that name."""
        if snapshot.is_global:
            return snapshot._replace(root=str(self._backend.global_home.cwd))
        if scope == "project":
            return snapshot._replace(root=self._top)
        if os.path.isdir(snapshot.root):
            return snapshot
        name = os.path.basename(snapshot.root)
        known = {self._top, *(directory.root for directory in self._backend.personal.directories())}
        namesakes = [root for root in known if os.path.basename(root) == name and os.path.isdir(root)]
        if len(namesakes) == 1:
            return snapshot._replace(root=namesakes[0])
        if snapshot.notes or snapshot.rows.records:
            self.report.left_out.append(
                f"The notes and records of {snapshot.root}, which is not on this machine. "
                f"In the folder where they belong, import the file with `--project {snapshot.root}`."
            )
        return snapshot._replace(notes={}, rows=Rows())

    def _refuse_overflow(self, plans: list[MergePlan]) -> None:
        store = self._backend.saved
        present = store.load().lines
        known = {line.item.id for line in present}
        gone = {line.item.id for plan in plans for line in plan.saved.erased}
        new = [line for plan in plans for line in plan.saved.new if line.item.id not in known]
        lines = [*(line for line in present if line.item.id not in gone), *new]
        missing = sum(len(plan.saved.without_room) for plan in plans)
        if missing or (new and (len(lines) > store.limits.messages or size_of(lines) > store.limits.size)):
            raise Refused(
                f"{store.path} has no room for {counted(len(new) + missing, 'more saved message')}: its limit is "
                f"{store.limits.messages:,} messages or {store.limits.size:,} bytes. Nothing was changed. "
                f"Delete some, or {RAISE_THE_LIMIT}."
            )


def finish_interrupted(backend: Backend) -> list[str]:
    """Gives what the person should hear. An import whose process is alive is left to it."""
    pending, problems = backend.paths.pending_import, []
    with (
        contextlib.suppress(Busy, OSError),
        locked(backend.paths, pending, wait=0),
        open(pending, "rb") as file,
    ):
        try:
            _, snapshots = jsonl.read_export(file, str(pending))
            _apply_in_batches([_plan(backend, snapshot) for snapshot in snapshots], needs_room=False)
        except (EarmarkError, OSError) as error:
            problem = f"An import was cut short and could not be finished: {explain(error)}"
            problems.append(f"{problem} Then import the file again.")
        pending.unlink()
    return problems


def _apply_in_batches(plans: list[MergePlan], *, needs_room: bool) -> list[MergePlan]:
    starts = range(0, len(plans), PROJECTS_AT_ONCE)
    batches = (plans[start : start + PROJECTS_AT_ONCE] for start in starts)
    return [plan for batch in batches for plan in apply(batch, needs_room=needs_room)]


def _plan(backend: Backend, snapshot: Snapshot) -> MergePlan:
    project = ProjectFiles(backend)
    if str(project.top) != snapshot.root:
        project = ProjectFiles(backend.at(Path(snapshot.root)), top=Path(snapshot.root))
    return plan_merge(project, snapshot, mode=Mode.IMPORT)
