"""Gathering what an export consists of."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from earmark.backend import Backend
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import Snapshot
from earmark.stores.personal import Unsaved
from earmark.system.paths import normalise
from earmark.transfer.jsonl import write_export
from earmark.transfer.markdown import write_markdown

_MOST_LISTED = 5


class Export(NamedTuple):
    scope: str
    snapshots: list[Snapshot]
    # What it lacks because that could not be read, and what it lacks although nothing is wrong.
    problems: list[str]
    remarks: list[str]

    def jsonl(self) -> Iterator[bytes]:
        return write_export(self.scope, self.snapshots)

    def markdown(self) -> str:
        return write_markdown(self.snapshots)


def take_snapshots(backend: Backend, scope: str, problems: list[str]) -> list[Snapshot]:
    trash: dict[Path, list[Unsaved]] = defaultdict(list)
    for deleted in backend.personal.unsaved():
        trash[backend.known.project_of(normalise(deleted.item.cwd or "")).root].append(deleted)
    project = ProjectFiles(backend)
    own = project.snapshot(problems, trash[project.root])._replace(erased_saved=project.erased_saved())
    if scope == "project":
        return [own]
    directories = backend.search.filter_values("dir", "all")
    roots = {*trash, *(Path(backend.known.root_of(directory)) for directory in directories)}
    found, taken = [own], {*own.saved, *own.unsaved}
    # A renamed project claims the messages of its former name, so those that are gone come last.
    for root in sorted(
        roots - {project.root, backend.paths.global_records.parent},
        key=lambda root: (not os.path.isdir(root), root),
    ):
        snapshot = ProjectFiles(backend.at(root)).snapshot(problems, trash[root])
        saved = {id_: message for id_, message in snapshot.saved.items() if id_ not in taken}
        unsaved = {id_: message for id_, message in snapshot.unsaved.items() if id_ not in taken}
        found.append(snapshot._replace(saved=saved, unsaved=unsaved))
        taken.update(snapshot.saved, snapshot.unsaved)
    found += (ProjectFiles(home).snapshot(problems, []) for home in backend.record_homes()[1:])
    return [snapshot for snapshot in found if not snapshot.is_empty]


def passed_over(backend: Backend, scope: str) -> list[str]:
    remarks = [
        f"{name} is off here, so that store is not exported."
        for name in ("notes.enabled", "workspace.enabled")
        if not backend.settings[name]
    ]
    if scope == "project" and backend.paths.global_records.exists():
        remarks.append("Global records belong to no project. `--scope all` exports them too.")
    if scope == "all" and (gone := backend.known.gone_roots()):
        listed = ", ".join(gone[:_MOST_LISTED]) + (", …" if len(gone) > _MOST_LISTED else "")
        remarks.append(
            f"These folders are gone: {listed}. If one was moved, run earmark there and export again."
        )
    return remarks
