"""The memory files that git tracks. They may have come with a clone, so a model gets them only on trust."""

from pathlib import Path

from earmark.kinds import NOTE_KINDS
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.stores.directory import Stores
from earmark.stores.notes.location import archive_file
from earmark.system.tracked import is_tracked

_MOST_ENTRIES = 100_000


def tracked_files(stores: Stores, search: Search, *, explores: bool = True) -> list[Path]:
    """The project's database and notes. `explores` adds the folders where earmark has never been used."""
    if stores.project.git_dir is None:
        return []
    entries = search.find(Query("", "project", NOTE_KINDS, limit=_MOST_ENTRIES, explores=explores)).items
    notes = {Path(file) for entry in entries if (file := entry.details.get("file"))}
    files = {stores.workspace.path, *notes, *map(archive_file, notes)}
    return sorted(file for file in files if file.exists() and is_tracked(file))


def withheld_files(stores: Stores, search: Search) -> list[Path]:
    return [] if stores.personal.trusts(stores.project) else tracked_files(stores, search, explores=False)
