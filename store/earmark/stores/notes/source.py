"""What the search index reads of a notes file. Every search imports this, so the parser loads on demand."""

from contextlib import suppress
from pathlib import Path

from earmark.errors import ForeignDocument, StoreError
from earmark.policy import FilePolicy
from earmark.stores.base import Changes, IndexSource
from earmark.stores.notes import location
from earmark.stores.workspace.entry_rows import EntryRows
from earmark.system import files


def notes_source(path: Path, rows: EntryRows, policy: FilePolicy) -> IndexSource:
    """`rows` and `policy` are those of the file's project."""
    archive = _source_of(path, rows, policy, is_archive=True)._replace(has_pins=rows.has_pinned_session)
    return _source_of(path, rows, policy, is_archive=False)._replace(archive=archive)


def _source_of(notes: Path, rows: EntryRows, policy: FilePolicy, *, is_archive: bool) -> IndexSource:
    both = [notes, location.archive_file(notes)]
    path = both[1] if is_archive else notes

    def is_annotated() -> bool:
        """A model searches the same index, and a pin or a tag decides what it is told."""
        return policy.is_trusted(rows.table.file.path)

    def stamp() -> str:
        of_file = files.stamp(path)
        if of_file and rows.table.project.repository:
            # An entry's id goes by its folder's place in the repository.
            of_file += f"+{len(rows.table.project.root.parts)}"
        if of_file and is_archive and _may_be_archiving(notes):
            of_file += f"+{files.stamp(notes)}"
        if of_file and is_annotated():
            return f"{of_file}:{rows.stamp(only_sessions=is_archive)}"
        return of_file

    def changes(since: str) -> Changes:
        from earmark.stores.notes.backup import copy_to_cache
        from earmark.stores.notes.file import NotesFile

        copy_to_cache(rows.table.caller.paths, notes)
        try:
            items = NotesFile(notes, is_archive=is_archive).items()
            if is_archive:
                with suppress(StoreError):
                    in_notes = {item.id for item in NotesFile(notes).items()}
                    items = [item for item in items if item.id not in in_notes]
            return Changes(rows.annotated(items) if is_annotated() else items)
        except ForeignDocument:
            # Only where it stands in the way of notes is it worth a warning.
            if notes.parent == rows.table.caller.cwd:
                raise
            return Changes([])

    return IndexSource(name=str(path), directory=notes.parent, files=both, stamp=stamp, changes=changes)


def _may_be_archiving(notes: Path) -> bool:
    """The archive is written first. Until the notes follow, a session is in both, and counts as theirs."""
    try:
        return notes.stat().st_ctime_ns <= location.archive_file(notes).stat().st_ctime_ns
    except OSError:
        return False


def entry_ids(path: Path) -> set[str]:
    """Of a notes file and its archive, given either."""
    from earmark.stores.notes.file import read_items

    return {item.id for item in read_items(location.notes_of_archive(path))}
