"""The checks of the SQLite files. A damaged one is set aside whole, and a new one gets all that can be read."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from earmark.backend import Backend
from earmark.doctor.finding import Finding
from earmark.errors import StoreError
from earmark.history import kept
from earmark.kinds import KINDS
from earmark.merge.losses import read_copy
from earmark.merge.plan import Merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import Snapshot
from earmark.search.engine import Search
from earmark.search.shelf import has_fts5
from earmark.stores import personal as personal
from earmark.stores.workspace.bulk import Rows, rows_of, salvage_rows
from earmark.system import database
from earmark.system.backups import BEFORE_REPAIR, Backups
from earmark.system.salvage import damage_in, read_only, readable_rows
from earmark.text.clean import counted
from earmark.transfer.apply import apply
from earmark.transfer.jsonl import only_valid

_COMPANIONS = ("-wal", "-shm", "-journal")


def check_index(project_files: ProjectFiles, search: Search) -> Iterator[Finding]:
    cache = project_files.stores.paths.cache
    damaged = {path: damage for path in sorted(cache.glob("*.sqlite")) if (damage := damage_in(path))}
    for path, damage in damaged.items():
        yield Finding("problem", f"{path} is damaged ({damage}).", partial(_discard_index, path))
    if not has_fts5():
        yield Finding(
            "note", "This Python's SQLite lacks FTS5, so search is slower and finds less. Use another build."
        )
    elif not damaged:
        yield Finding("ok", f"sound, in {cache}")


def _discard_index(path: Path) -> str:
    _remove(path)
    return f"Removed {path}; the next search rebuilds it."


def check_personal(project_files: ProjectFiles, search: Search) -> list[Finding]:
    stores, findings = project_files.stores, []
    formats = {
        stores.personal.path: (personal.APPLICATION_ID, personal.MIGRATIONS),
        kept.KeptTranscripts(stores.paths).path: (kept.APPLICATION_ID, kept.MIGRATIONS),
    }
    for path, (application_id, migrations) in formats.items():
        if not path.exists():
            continue
        if damage := damage_in(path):
            repair = partial(_rebuild, stores, path, application_id, migrations)
            findings.append(Finding("problem", f"{path} is damaged ({damage}).", repair))
        else:
            with closing(database.connect(path, create=False)) as connection:
                database.checked_version(connection, path, application_id, len(migrations))
    return findings or [Finding("ok", f"sound, in {stores.paths.data}")]


def _rebuild(
    stores: Backend, path: Path, application_id: int, migrations: Sequence[database.Migration]
) -> str:
    stores.personal.close()
    copy = _keep_whole(Backups.of_user(stores.paths), path)
    rebuilt = path.with_name(f"{path.name}.new")
    _remove(rebuilt)
    with read_only(path) as old, closing(database.connect(rebuilt, create=True)) as new:
        database.migrate(new, rebuilt, application_id, migrations, wal=False)
        with database.transaction(new):
            before = new.total_changes
            for (table,) in new.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                columns = [name for (name,) in new.execute("SELECT name FROM pragma_table_info(?)", (table,))]
                statement = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
                new.executemany(statement, readable_rows(old, table, ", ".join(columns)))
            count = new.total_changes - before
    _remove(path, _COMPANIONS)
    rebuilt.replace(path)
    said = f"Rebuilt {path} from the {counted(count, 'row')} that could be read. The damaged file is {copy}."
    if path == stores.personal.path:
        said += " Messages that you had hidden or erased may be found in their transcripts again."
    return said


def check_workspace(project_files: ProjectFiles, search: Search) -> Iterator[Finding]:
    workspace = project_files.stores.workspace
    if not workspace.enabled:
        yield Finding("ok", "off")
        return
    try:
        is_made = workspace.exists
    except StoreError as error:
        # A foreign or newer database is not ours to repair.
        if not (isinstance(error.__cause__, sqlite3.Error) and database.is_damage(error.__cause__)):
            raise
        damage: str | None = str(error.__cause__)
    else:
        if not is_made:
            yield Finding("ok", "none yet")
            return
        damage = damage_in(workspace.path) or _bad_rows(project_files.stores)
    if damage:
        yield Finding(
            "problem", f"{workspace.path} is damaged ({damage}).", partial(_recover, project_files, search)
        )
    else:
        count = sum(number for kind, number in workspace.counts().items() if kind in KINDS)
        yield Finding("ok", f"{counted(count, 'record')} in {workspace.path}")


def _bad_rows(stores: Backend) -> str | None:
    try:
        rows = rows_of(stores.table)
    except StoreError:
        return "a row cannot be read"
    return None if only_valid(rows) == rows else "a row holds an impossible value"


def _recover(project_files: ProjectFiles, search: Search) -> str:
    """From the latest backup, and from whatever in the damaged file is newer than that."""
    workspace, backups = project_files.stores.workspace, project_files.backups
    path = workspace.path
    project_files.stores.database.close()
    aside = _keep_whole(backups, path)
    with read_only(path) as connection:
        rows = only_valid(salvage_rows(connection))
    copies = [
        copy
        for copy in backups.copies()
        if copy.is_daily and project_files.stores.project.root / copy.original == path
    ]
    copy, backed_up = next(
        ((copy, found) for copy in copies if (found := read_copy(project_files, copy))), (None, None)
    )
    if backed_up:
        newer = {
            id_: r
            for id_, r in rows.records.items()
            if r.revision > backed_up.rows.records.get(id_, r).revision
        }
        rows = Rows._make({**salvaged, **old} for salvaged, old in zip(rows, backed_up.rows, strict=True))
        rows = rows._replace(records={**rows.records, **newer})
    _remove(path)
    merge = apply(Merge(ProjectFiles(project_files.stores), Snapshot(rows=rows), is_own_past=True), search)
    if copy:
        backups.mark_restored(path, copy.series)
    source = (
        "what could be read of it and its latest backup"
        if copy
        else "what could be read of it; it had no backup"
    )
    count = counted(merge.report.here.count("records", "added"), "record")
    return f"Rebuilt {path} with {count}, from {source}. The damaged file is {aside}."


def _keep_whole(backups: Backups, path: Path) -> Path:
    with suppress(FileNotFoundError):
        log = Path(f"{path}-wal")
        if content := log.read_bytes():
            backups.keep_before(BEFORE_REPAIR, log, content)
    return backups.keep_before(BEFORE_REPAIR, path, path.read_bytes())


def _remove(path: Path, suffixes: Sequence[str] = (*_COMPANIONS, "")) -> None:
    for suffix in suffixes:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
