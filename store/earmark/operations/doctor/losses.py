"""Noticing that a project's memory is gone, as after `git clean -fdx`, and bringing it back from the backups."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import zip_longest
from pathlib import Path

from earmark import clock
from earmark.disk import database
from earmark.disk.backups import Copy, lineage_of
from earmark.disk.salvage import is_database, read_only
from earmark.disk.tracked import is_tracked
from earmark.errors import EarmarkError, StoreError
from earmark.notes.files import ARCHIVE_FOLDER, archive_file
from earmark.notes.page import Page, read_pages, why_foreign
from earmark.operations.doctor.finding import Finding
from earmark.operations.exchange.applying import apply
from earmark.operations.exchange.holdings import Holdings
from earmark.operations.exchange.merge import Merge
from earmark.operations.exchange.pairing import forget_bases
from earmark.operations.exchange.snapshot import NotesFile, Snapshot
from earmark.search.engine import Search
from earmark.text.clean import counted
from earmark.workspace.schema import APPLICATION_ID, MIGRATIONS
from earmark.workspace.transfer import Rows, birthmark, read_rows, rows_of

Lost = Sequence[tuple[Copy, Snapshot]]


def check_losses(holdings: Holdings, search: Search) -> list[Finding]:
    root, findings = holdings.sources.project.root, []
    for lost in _losses(holdings):
        names = " and ".join(
            f"{root / copy.original} (backup of {clock.to_local(copy.time)})" for copy, _ in lost
        )
        message = (
            f"Lost or made anew, as by `git clean`: {names}. "
            f"If that was meant, delete the copies in {lost[0][0].path.parent}."
        )
        findings.append(Finding("problem", message, partial(_restore, holdings, search, lost)))
    for copy in _of_unreadable_files(holdings):
        findings.append(
            Finding("note", f"{root / copy.original} cannot be compared with its backup, {copy.path}.")
        )
    return findings or [Finding("ok", "nothing that was backed up is missing")]


def only_copies(holdings: Holdings) -> list[Copy]:
    """Those that hold, or may hold, something which is nowhere else."""
    return [*(copy for lost in _losses(holdings) for copy, _ in lost), *_of_unreadable_files(holdings)]


def _of_unreadable_files(holdings: Holdings) -> list[Copy]:
    unreadable = (path for path, lineage in _lineages(holdings).items() if lineage is None)
    return list(filter(None, map(holdings.backups.latest, unreadable)))


def _losses(holdings: Holdings) -> Iterator[Lost]:
    for lost in _generations(holdings):
        if Merge(holdings, _together(lost), is_own_past=True).report.here.any:
            yield lost


def read_copy(holdings: Holdings, copy: Copy) -> Snapshot | None:
    """None if it cannot be used."""
    try:
        if is_database(copy.path):
            return Snapshot(rows=_rows_in(copy.path))
        original = holdings.sources.project.root / copy.original
        is_archive = original.parent.name == ARCHIVE_FOLDER
        notes_path = original.parent if is_archive else original
        page = Page(notes_path.parent / original.name, content=copy.path.read_bytes())
        name = NotesFile(holdings.folder_of(notes_path), is_archive)
        return None if page.is_blank else Snapshot(notes={name: page.document.text})
    except (EarmarkError, OSError, sqlite3.Error, ValueError, TypeError):
        return None


def _rows_in(path: Path) -> Rows:
    """Brought up to date in memory, since a copy may be from before a migration."""
    with read_only(path) as stored, closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        stored.backup(connection)
        database.migrate(connection, path, APPLICATION_ID, MIGRATIONS)
        return read_rows(connection)


def _generations(holdings: Holdings) -> Iterator[Lost]:
    """The latest usable copy of each lineage that is gone. Files that went together come together."""
    lineages = _lineages(holdings)
    present = {_identity(path, lineage) for path, lineage in lineages.items() if lineage}
    lost: dict[str, dict[str, tuple[Copy, Snapshot]]] = {}
    for copy in holdings.backups.copies():
        original = holdings.sources.project.root / copy.original
        # Of a file that cannot be read, the check of its store says what comes first.
        is_here = _identity(original, copy.lineage) in present or lineages.get(original, "") is None
        # A worktree's own notes go with the worktree, and a database that dbPath no longer names is not lost.
        is_elsewhere = os.path.isabs(copy.original) and not original.parent.is_dir()
        is_unused = original != holdings.sources.workspace.path and is_database(original)
        known = lost.setdefault(copy.original, {})
        if not copy.is_daily or is_here or is_elsewhere or is_unused or copy.lineage in known:
            continue
        if snapshot := read_copy(holdings, copy):
            known[copy.lineage] = copy, snapshot
    for generation in zip_longest(*(known.values() for known in lost.values())):
        yield list(filter(None, generation))


def _identity(path: Path, lineage: str) -> tuple[object, str]:
    """A file is known wherever it was moved to, unless it does not say when it was created."""
    return path if lineage == lineage_of("") else path.parent.name == ARCHIVE_FOLDER, lineage


def _lineages(holdings: Holdings) -> dict[Path, str | None]:
    """Of each file that is there now or stands in a copy's place; None if it cannot be read."""
    root, workspace = holdings.sources.project.root, holdings.sources.workspace
    backed_up_notes = dict.fromkeys(
        root / copy.original for copy in holdings.backups.copies() if not is_database(copy.path)
    )
    found: dict[Path, str | None] = dict.fromkeys(filter(why_foreign, backed_up_notes))
    for path in holdings.notes_paths:
        try:
            pages = [page for page in read_pages(path) if not page.is_blank]
            found |= {page.path: lineage_of(page.front_matter.get("created")) for page in pages}
        except StoreError:
            found |= dict.fromkeys((path, archive_file(path)))
    try:
        with workspace.reading() as connection:
            return found | ({workspace.path: lineage_of(birthmark(connection))} if connection else {})
    except StoreError:
        return found | {workspace.path: None}


def _together(lost: Lost) -> Snapshot:
    notes = {name: text for _, snapshot in lost for name, text in snapshot.notes.items()}
    return Snapshot(
        notes=notes, rows=next((snapshot.rows for _, snapshot in lost if any(snapshot.rows)), Rows())
    )


def _restore(holdings: Holdings, search: Search, lost: Lost) -> str:
    """What was written since stays. The lost notes' ids come back, since links and other machines know those."""
    sources = holdings.sources
    forget_bases(sources.paths)
    merge = apply(Merge(Holdings(sources), _together(lost), is_own_past=True), search)
    present = set(_lineages(Holdings(sources)).values())
    for copy, _ in lost:
        if copy.lineage not in present and not merge.report.left_out:
            holdings.backups.mark_restored(sources.project.root / copy.original, copy.lineage)
    conflicts = [
        f"Both versions of {found.where} are kept. {found.outcome}" for found in merge.report.conflicts
    ]
    left_out = [f"Left out: {remark}" for remark in merge.report.left_out]
    return " ".join([f"Restored from the backups: {merge.report.here}.", *conflicts, *left_out])


def check_backups(holdings: Holdings, search: Search) -> list[Finding]:
    root, copies = holdings.sources.project.root, holdings.backups.copies()
    latest = {(root / copy.original, copy.lineage): copy for copy in reversed(copies)}
    findings = []
    for path, lineage in _lineages(holdings).items():
        try:
            if lineage and not is_tracked(path) and _is_behind(holdings, path, latest.get((path, lineage))):
                message = f"{path} has changes that no backup holds yet."
                findings.append(Finding("note", message, partial(_back_up, holdings, path)))
        except StoreError:
            lineage = None
        if lineage is None and path.exists():
            findings.append(Finding("note", f"None is made of {path} while it cannot be read."))
    summary = (
        f"{counted(len(copies), 'file')} in {holdings.backups.folder}" if copies else "nothing to back up yet"
    )
    return findings or [Finding("ok", summary)]


def _is_behind(holdings: Holdings, path: Path, copy: Copy | None) -> bool:
    if path != holdings.sources.workspace.path:
        return not holdings.backups.holds(path, path.read_bytes())
    backed_up = copy and read_copy(holdings, copy)
    return backed_up is None or backed_up.rows != rows_of(holdings.sources.workspace)


def _back_up(holdings: Holdings, path: Path) -> str:
    workspace = holdings.sources.workspace
    if path == workspace.path:
        with closing(database.connect(path, create=False)) as connection:
            holdings.backups.keep_database(path, connection, birthmark(connection), now=True)
    else:
        page = Page(path, content=path.read_bytes())
        holdings.backups.keep_text(path, page.content or b"", page.front_matter.get("created"), now=True)
    return f"Backed up {path}."
