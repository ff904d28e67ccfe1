"""Gathering what an export consists of."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from earmark.backend import Backend
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import Snapshot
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
    own = ProjectFiles(backend).snapshot(problems)
    if scope == "project":
        return [own]
    directories = [
        *backend.search.filter_values("dir", "all"),
        *(found.item.cwd for found in backend.personal.unsaved()),
    ]
    roots = {backend.at(Path(directory)).project.root for directory in directories if directory}
    found, taken = [own], {*own.saved, *own.unsaved}
    # A renamed project claims the messages of its former name, so those that are gone come last.
    for root in sorted(roots - {backend.project.root}, key=lambda root: (not os.path.isdir(root), root)):
        snapshot = ProjectFiles(backend.at(root)).snapshot(problems)
        saved = {id_: message for id_, message in snapshot.saved.items() if id_ not in taken}
        unsaved = {id_: message for id_, message in snapshot.unsaved.items() if id_ not in taken}
        found.append(snapshot._replace(saved=saved, unsaved=unsaved, erased_saved=frozenset()))
        taken.update(snapshot.saved, snapshot.unsaved)
    return [snapshot for snapshot in found if not snapshot.is_empty]


def passed_over(backend: Backend, scope: str) -> list[str]:
    remarks = [
        f"{name} is off here, so that store is not exported."
        for name in ("notes.enabled", "workspace.enabled")
        if not backend.settings[name]
    ]
    roots = {known.root for known in backend.personal.directories()} if scope == "all" else set()
    if gone := sorted(root for root in roots if not os.path.isdir(root)):
        listed = ", ".join(gone[:_MOST_LISTED]) + (", …" if len(gone) > _MOST_LISTED else "")
        remarks.append(
            f"These folders are gone: {listed}. If one was moved, run earmark there and export again."
        )
    return remarks
