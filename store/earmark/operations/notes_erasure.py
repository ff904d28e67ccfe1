"""Deleting a directory's notes, and every copy that we made of them."""

from pathlib import Path

from earmark.notes.entries import read_entries
from earmark.notes.page import read_pages
from earmark.operations.aftercare import ensure_backups, finish_erasure
from earmark.operations.erasure import distinctive_lines, erase_from_handoffs
from earmark.operations.exchange.pairing import pairing_file
from earmark.search.engine import Search
from earmark.sources import Sources


def erase_notes(sources: Sources, search: Search) -> Path:
    """Copies go first, so that an erasure that was cut short can be repeated. Gives the file that went."""
    notes, workspace = sources.notes, sources.workspace
    path = notes.required_path()
    # This raises for a file that is not ours to touch.
    items = notes.items()
    # The stand-ins hold the entries' history, pins and links, and those that are in the trash.
    stand_ins = workspace.select("entry IS NOT NULL")
    ids, folder = {item.id for item in items}, workspace.relative(path.parent)
    ours = [record for record in stand_ins if record.entry in ids or record.cwd == folder]
    # A session's block is a copy of its handoff, not the other way round.
    texts = [item.text for item in items if item.kind != "session"]
    texts += [record.text for record in ours if record.kind != "session"]
    ensure_backups(sources)
    erase_from_handoffs(workspace, distinctive_lines(texts), spared="")
    if ours:
        with workspace.writing():
            for record in ours:
                workspace.erase(record.id)
    _leave_tombstones(sources, path)
    notes.delete_file()
    search.scrub()
    finish_erasure(sources)
    return path


def _leave_tombstones(sources: Sources, path: Path) -> None:
    """Without them, a sync takes a deleted notes file for a lost one and fills it again."""
    workspace = sources.workspace
    if not workspace.enabled or not (
        workspace.stamp() or pairing_file(sources.paths, sources.project).exists()
    ):
        return
    pages = read_pages(path)
    with workspace.writing():
        for entry_id in (page.id_of(entry) for page in pages for entry in read_entries(page.document)):
            # A stand-in of that id may since have followed its entry to another id or file.
            if workspace.get(entry_id) is None:
                workspace.erase(entry_id)
