"""The snapshots that an export consists of."""

import os
from pathlib import Path

from earmark.backend import Backend
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import Snapshot
from earmark.search.engine import Search

_MOST_LISTED = 5


def snapshots(stores: Backend, search: Search, scope: str, problems: list[str]) -> list[Snapshot]:
    """This project's, or with the scope `all` every known project's. `problems` hears what is unreadable."""
    own = ProjectFiles(stores).snapshot(problems)
    if scope == "project":
        return [own]
    directories = [
        *search.filter_values("dir", "all"),
        *(found.item.cwd for found in stores.personal.unsaved()),
    ]
    roots = {stores.at(Path(directory)).project.root for directory in directories if directory}
    found, taken = [own], {*own.saved, *own.unsaved}
    # A renamed project claims the messages of its former name, so those that are gone come last.
    for root in sorted(roots - {stores.project.root}, key=lambda root: (not os.path.isdir(root), root)):
        snapshot = ProjectFiles(stores.at(root)).snapshot(problems)
        found.append(
            snapshot._replace(
                saved={id_: message for id_, message in snapshot.saved.items() if id_ not in taken},
                unsaved={id_: message for id_, message in snapshot.unsaved.items() if id_ not in taken},
                erased_saved=frozenset(),
            )
        )
        taken.update(snapshot.saved, snapshot.unsaved)
    return [snapshot for snapshot in found if not snapshot.is_empty]


def passed_over(stores: Backend, scope: str) -> list[str]:
    """What an export lacks although nothing is wrong with it."""
    remarks = [
        f"{name} is off here, so that store is not exported."
        for name in ("notes.enabled", "workspace.enabled")
        if not stores.settings[name]
    ]
    roots = {known.root for known in stores.personal.directories()} if scope == "all" else set()
    if gone := sorted(root for root in roots if not os.path.isdir(root)):
        listed = ", ".join(gone[:_MOST_LISTED]) + (", …" if len(gone) > _MOST_LISTED else "")
        remarks.append(
            f"These folders are gone: {listed}. If one was moved, run earmark there and export again."
        )
    return remarks
