"""What the search index reads of a notes file. Every search imports this, so the parser loads on demand."""

from pathlib import Path

from earmark.errors import ForeignDocument
from earmark.item import Item
from earmark.policy import FilePolicy
from earmark.stores.base import Changes, IndexSource
from earmark.stores.notes import location
from earmark.stores.workspace.entry_rows import EntryRows
from earmark.system.paths import Paths


def notes_source(path: Path, rows: EntryRows, policy: FilePolicy) -> IndexSource:
    """`rows` and `policy` are those of the file's project."""

    def is_annotated() -> bool:
        """A model searches the same index, and a pin or a tag decides what it is told."""
        return policy.is_trusted(rows.table.file.path)

    def stamp() -> str:
        of_file = location.stamp(path)
        return f"{of_file}:{rows.stamp()}" if of_file and is_annotated() else of_file

    def changes(since: str) -> Changes:
        _copy_to_cache(rows.table.caller.paths, path)
        try:
            items = _items(path)
            return Changes(rows.annotated(items) if is_annotated() else items)
        except ForeignDocument:
            # Only where it stands in the way of notes is it worth a warning.
            if path.parent == rows.table.caller.cwd:
                raise
            return Changes([])

    return IndexSource(str(path), path.parent, [path, location.archive_file(path)], stamp, changes)


def entry_ids(path: Path) -> set[str]:
    """Of a notes file and its archive, given either."""
    return {item.id for item in _items(location.notes_of_archive(path))}


def _copy_to_cache(paths: Paths, path: Path) -> None:
    from earmark.stores.notes.backup import copy_to_cache

    copy_to_cache(paths, path)


def _items(path: Path) -> list[Item]:
    from earmark.stores.notes.file import read_items

    return read_items(path)
