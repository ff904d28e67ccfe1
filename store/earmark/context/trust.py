"""The memory files that git tracks. They may have come with a clone, so a model gets them only on trust."""

from pathlib import Path

from earmark.disk.tracked import is_tracked
from earmark.item import NOTE_KINDS
from earmark.notes.files import archive_file
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.sources import Sources

_MOST_ENTRIES = 100_000


def tracked_files(sources: Sources, search: Search, *, explores: bool = True) -> list[Path]:
    """The project's database and notes. `explores` adds the folders where earmark has never been used."""
    if sources.project.git_dir is None:
        return []
    entries = search.find(Query("", "project", NOTE_KINDS, limit=_MOST_ENTRIES, explores=explores)).items
    notes = {Path(file) for entry in entries if (file := entry.details.get("file"))}
    files = {sources.workspace.path, *notes, *map(archive_file, notes)}
    return sorted(file for file in files if file.exists() and is_tracked(file))


def withheld_files(sources: Sources, search: Search) -> list[Path]:
    return [] if sources.personal.trusts(sources.project) else tracked_files(sources, search, explores=False)
