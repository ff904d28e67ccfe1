"""Where the copies of all projects lie: in the user's data folder, where `git clean` does not reach.

A copy is named `<file>.<series>.<label>`. The series tells a file from one that was made anew in its
place, so that the first write after a loss cannot overwrite the copies of what was lost.

A copy's mtime is its rank among the copies of its file: each gets a later one than all before it, even if those
were made under a clock that ran ahead.
"""

import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from earmark.item import derived_id
from earmark.system.files import replace_file
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.system.project import find_project

# These stand in the place of a series for copies that are never restored unasked.
BEFORE_MIGRATION = "migration"
BEFORE_MERGE = "merge"
BEFORE_REPAIR = "repair"
RESTORED = "restored"

ROOT_FILE = "project"


class Copy(NamedTuple):
    path: Path
    # The original's path, relative to the project's root if it is inside.
    original: str
    series: str
    time: int
    size: int
    # Higher for a later copy of the same file.
    rank: int

    @property
    def is_daily(self) -> bool:
        return self.series not in (BEFORE_MIGRATION, BEFORE_MERGE, BEFORE_REPAIR, RESTORED)


def series_of(file_id: str) -> str:
    return derived_id(file_id)[:8]


def backups_of_gone_projects(paths: Paths) -> dict[str, list[Copy]]:
    """By the root of each whose folder is gone: a clone that was removed, or one on a disk that is away."""
    found: dict[str, list[Copy]] = defaultdict(list)
    for folder in all_folders(paths):
        if not os.path.isdir(root := str(root_of(folder) or "A project")):
            found[root] += copies_in(folder)
    return {root: copies for root, copies in found.items() if copies}


def copies_of_former_projects(paths: Paths) -> list[Copy]:
    return [copy for folder in filter(is_abandoned, all_folders(paths)) for copy in copies_in(folder)]


def set_aside(paths: Paths, project_id: str, other_id: str) -> None:
    """Files a project's copies under an id that no project adds to."""
    folders = folders_of(paths, project_id)
    with locked(paths, folders[0]):
        for folder in folders:
            if folder.is_dir() and not folder.with_name(other_id).exists():
                folder.rename(folder.with_name(other_id))


def project_ids_by_series(paths: Paths) -> dict[str, set[str]]:
    ids = defaultdict(set)
    for folder in all_folders(paths):
        for copy in copies_in(folder):
            ids[copy.series].add(folder.name)
    return dict(ids)


def folders_of(paths: Paths, project_id: str) -> list[Path]:
    """In the data folder, and in the cache."""
    return [parent / "backups" / project_id for parent in (paths.data, paths.cache)]


def all_folders(paths: Paths) -> list[Path]:
    return [
        folder for parent in dict.fromkeys((paths.data, paths.cache)) for folder in parent.glob("backups/*")
    ]


def root_of(folder: Path) -> Path | None:
    try:
        return Path(os.fsdecode((folder / ROOT_FILE).read_bytes()))
    except OSError:
        return None


def set_root(folder: Path, root: Path) -> None:
    if root_of(folder) != root:
        replace_file(folder / ROOT_FILE, os.fsencode(root))


def is_abandoned(folder: Path) -> bool:
    """Whether its project's folder is gone, or holds a project with another id."""
    root = root_of(folder)
    if root is None or not root.is_dir():
        return True
    # The user's own files are filed under the data folder, whichever project that lies in.
    return root != folder.parent.parent and find_project(root).id() != folder.name


def copies_in(folder: Path) -> list[Copy]:
    copies = []
    for path in folder.iterdir():
        parts = path.name.rsplit(".", 2)
        if len(parts) != 3 or not parts[2][:1].isdigit():
            continue
        flat_name, series, _ = parts
        try:
            info = path.stat()
        except FileNotFoundError:
            continue  # Another process has pruned it meanwhile.
        original = flat_name.replace("%2F", "/").replace("%25", "%")
        copy = Copy(
            path=path,
            original=original,
            series=series,
            time=time_made(info),
            size=info.st_size,
            rank=info.st_mtime_ns,
        )
        copies.append(copy)
    return copies


def time_made(info: os.stat_result) -> int:
    """Where the mtime was set ahead for its rank, the ctime says when that was done."""
    return min(info.st_mtime_ns, info.st_ctime_ns) // 1_000_000
