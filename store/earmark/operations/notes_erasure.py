"""Deleting a directory's notes, and every copy that we made of them."""

from pathlib import Path

from earmark.merge.sync_state import state_file
from earmark.operations.aftercare import ensure_backups, finish_erasure
from earmark.operations.erasure import distinctive_lines, erase_from_handoffs
from earmark.search.engine import Search
from earmark.stores.directory import Stores
from earmark.stores.notes.entries import read_entries
from earmark.stores.notes.file import read_files


def erase_notes(stores: Stores, search: Search) -> Path:
    """Copies go first, so that an erasure that was cut short can be repeated. Gives the file that went."""
    notes, workspace = stores.notes, stores.workspace
    path = notes.required_path()
    # This raises for a file that is not ours to touch.
    items = notes.items()
    # The entry rows hold the entries' history, pins and links, and those that are in the trash.
    entry_rows = workspace.select("entry IS NOT NULL")
    ids, folder = {item.id for item in items}, workspace.relative(path.parent)
    ours = [record for record in entry_rows if record.entry in ids or record.cwd == folder]
    # A session's block is a copy of its handoff, not the other way round.
    texts = [item.text for item in items if item.kind != "session"]
    texts += [record.text for record in ours if record.kind != "session"]
    ensure_backups(stores)
    erase_from_handoffs(workspace, distinctive_lines(texts), spared="")
    if ours:
        with workspace.writing():
            for record in ours:
                workspace.erase(record.id)
    _leave_tombstones(stores, path)
    notes.delete_file()
    search.scrub()
    finish_erasure(stores)
    return path


def _leave_tombstones(stores: Stores, path: Path) -> None:
    """Without them, a sync takes a deleted notes file for a lost one and fills it again."""
    workspace = stores.workspace
    if not workspace.enabled or not (workspace.stamp() or state_file(stores.paths, stores.project).exists()):
        return
    pages = read_files(path)
    with workspace.writing():
        for entry_id in (page.id_of(entry) for page in pages for entry in read_entries(page.document)):
            # An entry row of that id may since have followed its entry to another id or file.
            if workspace.get(entry_id) is None:
                workspace.erase(entry_id)
