"""What this machine remembers of a project's remote. It is in the data folder, so a clone cannot set it."""

import contextlib
import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from earmark.errors import Busy, StoreError
from earmark.merge.snapshot import Base, NotesBase, NotesName
from earmark.system import files
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.system.project import Project

VERSION = 1
_MAX_BYTES = 256 * 1024 * 1024


class SyncState(NamedTuple):
    url: str
    # The project's name in the remote.
    name: str
    # By the round that they belong to, oldest first: the one last fetched, and the one last pushed or tried.
    bases: Mapping[str, Base]
    # The ids of the items to send although they look like secrets.
    allowed: Sequence[str] = ()
    # Where the project lay.
    root: str = ""


def state_file(paths: Paths, project: Project) -> Path:
    return paths.sync_state(project.id())


def repository_for(path: Path) -> Path:
    """Where the throwaway repository lies while a sync holds the state file's lock."""
    return path.with_suffix(".git")


def abandoned_repositories(paths: Paths) -> list[Path]:
    """The copies of remotes that killed syncs left, of any project."""
    found = []
    for repository in sorted(paths.sync_states.glob("*.git")):
        with contextlib.suppress(Busy), locked(paths, repository.with_suffix(".json"), wait=0):
            found.append(repository)
    return found


def remove_abandoned_repositories(paths: Paths) -> None:
    for repository in abandoned_repositories(paths):
        remove_repository(paths, repository)


def remove_repository(paths: Paths, repository: Path) -> None:
    """Unless a sync has begun to use it, which then removes it itself."""
    with contextlib.suppress(Busy), locked(paths, repository.with_suffix(".json"), wait=0):
        shutil.rmtree(repository, ignore_errors=True)


def read_state(path: Path) -> SyncState | None:
    content = files.read_file(path, _MAX_BYTES)
    if content is None:
        return None
    try:
        stored = json.loads(content)
        if stored["version"] != VERSION:
            raise StoreError(f"{path} was written by a newer earmark. Upgrade earmark.")
        bases = {}
        for token, base in stored["bases"].items():
            notes = {}
            for name, created, digests in base["notes"]:
                notes[NotesName(*name)] = NotesBase(created, dict(digests))
            bases[token] = Base(frozenset(base["saved"]), notes, frozenset(base.get("tombstones", ())))
        return SyncState(
            str(stored["url"]),
            str(stored["name"]),
            bases,
            allowed=list(map(str, stored.get("allowed", ()))),
            root=str(stored.get("root", "")),
        )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise StoreError(
            f"{path} is damaged. Delete it and name the remote again; no memory is in it."
        ) from None


def write_state(path: Path, state: SyncState) -> None:
    bases = {}
    for token, base in state.bases.items():
        notes = [[name, *known] for name, known in base.notes.items()]
        bases[token] = {
            "saved": sorted(base.saved or ()),
            "notes": notes,
            "tombstones": sorted(base.tombstones),
        }
    files.make_private_folder(path.parent)
    stored = {"version": VERSION, **state._asdict(), "bases": bases}
    files.replace_file(path, json.dumps(stored).encode())


def all_states(paths: Paths) -> dict[Path, SyncState]:
    """Those that can be read, of any project."""
    states = {}
    for path in paths.sync_states.glob("*.json"):
        with contextlib.suppress(StoreError):
            if state := read_state(path):
                states[path] = state
    return states


def forget_bases(paths: Paths) -> None:
    """After a repair, what is missing here was lost, and the next sync must not take it for deleted."""
    for path, state in all_states(paths).items():
        write_state(path, state._replace(bases={}))
