"""The checks of the SQLite files. A damaged one is set aside whole, and a new one gets all that can be read."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from earmark import clock
from earmark.backend import Backend
from earmark.doctor.finding import Finding
from earmark.doctor.formats import check_formats
from earmark.errors import StoreError
from earmark.history import kept
from earmark.kinds import KINDS
from earmark.merge.losses import read_copy
from earmark.merge.plan import Mode, plan_merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import Snapshot
from earmark.policy import why_not_repaired
from earmark.search.index import has_fts5
from earmark.stores import personal
from earmark.stores.personal_backups import latest_copies
from earmark.stores.workspace.bulk import Rows, rows_of, salvage_rows
from earmark.system import database
from earmark.system.backup_folders import BEFORE_REPAIR, Copy
from earmark.system.backups import Backups
from earmark.system.database import read_only
from earmark.system.salvage import damage_in, pad_if_cut, readable_rows
from earmark.system.tracked import SIDE_FILES
from earmark.text.clean import counted
from earmark.transfer.apply import apply
from earmark.transfer.jsonl import only_valid


def check_index(backend: Backend) -> Iterator[Finding]:
    cache = backend.paths.cache
    damaged = {path: damage for path in sorted(cache.glob("*.sqlite")) if (damage := damage_in(path))}
    for path, damage in damaged.items():
        yield Finding("problem", f"{path} is damaged ({damage}).", partial(_discard_index, path))
    if not has_fts5():
        message = "This Python's SQLite lacks FTS5, so search is slower and finds less. Use another build."
        yield Finding("note", message)
    elif not damaged:
        yield Finding("ok", f"sound, in {cache}")
    # Opening a damaged index would rebuild it, and only a repair may change things.
    if not damaged and (skipped := backend.search.transcripts.skipped_records()):
        yield Finding("note", _skipped_in_words(skipped))
    yield from check_formats(backend)


def _skipped_in_words(skipped: dict[str, int]) -> str:
    worst = max(skipped, key=lambda key: skipped[key])
    return (
        f"Skipped {counted(sum(skipped.values()), 'record')} in {counted(len(skipped), 'transcript')} "
        f"as cut, huge, unknown or unpaired; the rest is indexed. {worst} has {skipped[worst]:,}."
    )


def _discard_index(path: Path) -> str:
    _remove(path)
    return f"Removed {path}; the next search rebuilds it."


def check_personal(backend: Backend) -> list[Finding]:
    findings = []
    formats = {
        backend.personal.path: (personal.APPLICATION_ID, personal.MIGRATIONS),
        kept.KeptTranscripts(backend.paths).path: (kept.APPLICATION_ID, kept.MIGRATIONS),
    }
    for path, (application_id, migrations) in formats.items():
        if not path.exists():
            continue
        if damage := damage_in(path):
            repair = partial(_rebuild, backend, path, application_id, migrations)
            findings.append(Finding("problem", f"{path} is damaged ({damage}).", repair))
        else:
            with closing(database.connect(path, create=False)) as connection:
                database.checked_version(connection, path, application_id, len(migrations))
    return findings or _check_personal_backups(backend) or [Finding("ok", f"sound, in {backend.paths.data}")]


def _check_personal_backups(backend: Backend) -> list[Finding]:
    path, is_behind = backend.personal.path, False
    if path.exists():
        with backend.personal.backups() as backups:
            lost, is_behind = backups.lost(), backups.is_behind()
    else:
        lost = latest_copies(backend.paths, path)
    if lost:
        message = (
            f"Lost or made anew: {path} (backup of {clock.to_local(lost[0].time)}), which says what is hidden, "
            f"erased and trusted. If that was meant, delete its copies in {lost[0].path.parent}."
        )
        return [Finding("problem", message, partial(_restore_personal, backend, lost))]
    if is_behind:
        return [
            Finding(
                "note", f"{path} has changes that no backup holds yet.", partial(_back_up_personal, backend)
            )
        ]
    return []


def _restore_personal(backend: Backend, copies: Sequence[Copy]) -> str:
    with backend.personal.backups() as backups:
        backups.restore(copies)
        backups.keep()
    backend.settings.refresh()
    # It may have taken in what is hidden or erased meanwhile.
    backend.search.rebuild()
    return f"Restored {backend.personal.path} from its backup."


def _back_up_personal(backend: Backend) -> str:
    with backend.personal.backups() as backups:
        backups.keep()
    return f"Backed up {backend.personal.path}."


def _rebuild(
    backend: Backend, path: Path, application_id: int, migrations: Sequence[database.Migration]
) -> str:
    backend.personal.close()
    copy = _keep_whole(Backups.of_user(backend.paths), path)
    rebuilt = path.with_name(f"{path.name}.new")
    _remove(rebuilt)
    pad_if_cut(path)
    with read_only(path) as old, closing(database.connect(rebuilt, create=True)) as new:
        database.migrate(new, rebuilt, application_id, migrations, wal=False)
        with database.transaction(new):
            before = new.total_changes
            for (table,) in new.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                columns = [name for (name,) in new.execute("SELECT name FROM pragma_table_info(?)", (table,))]
                statement = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
                new.executemany(statement, readable_rows(old, table, ", ".join(columns)))
            count = new.total_changes - before
    _remove(path, SIDE_FILES)
    rebuilt.replace(path)
    said = f"Rebuilt {path} from the {counted(count, 'row')} that could be read. The damaged file is {copy}."
    if path != backend.personal.path:
        return said
    if copies := latest_copies(backend.paths, path)[:1]:
        return f"{said} {_restore_personal(backend, copies)}"
    return f"{said} It had no backup, so messages that you hid or erased may be found in their transcripts again."


def check_workspace(backend: Backend) -> Iterator[Finding]:
    workspace = backend.workspace
    if not workspace.enabled:
        yield Finding("ok", "off")
        return
    try:
        is_made = workspace.exists
    except StoreError as error:
        # A foreign or newer database is not ours to repair.
        if not (isinstance(error.__cause__, sqlite3.Error) and database.is_damage(error.__cause__)):
            raise
        is_unknown = database.primary_code(error.__cause__) == sqlite3.SQLITE_NOTADB
        if is_unknown and backend.database.backups.latest(workspace.path) is None:
            raise StoreError(
                f"{workspace.path} is no database, and no backup shows that it was one. "
                "Move it aside, or change workspace.dbPath."
            ) from None
        damage: str | None = str(error.__cause__)
    else:
        # Its records may all still lie in other databases.
        if not is_made or not workspace.path.exists():
            yield Finding("ok", "none yet")
            return
        # The full check opens the file for writing, side files and all.
        damage = damage_in(workspace.path) if backend.policy.is_trusted(workspace.path) else None
        damage = damage or _bad_rows(backend)
    if damage and (reason := why_not_repaired(workspace.path)):
        yield Finding("problem", f"{workspace.path} is damaged ({damage}). {reason}")
    elif damage:
        yield Finding("problem", f"{workspace.path} is damaged ({damage}).", partial(_recover, backend))
    else:
        count = sum(number for kind, number in workspace.counts().items() if kind in KINDS)
        yield Finding("ok", f"{counted(count, 'record')} in {workspace.path}")


def _bad_rows(backend: Backend) -> str | None:
    try:
        rows = rows_of(backend.table)
    except StoreError:
        return "a row cannot be read"
    return None if only_valid(rows) == rows else "a row holds an impossible value"


def _recover(backend: Backend) -> str:
    """From the latest backup, and from whatever in the damaged file is newer than that."""
    project, path = ProjectFiles(backend), backend.workspace.path
    backend.database.close()
    aside = _keep_whole(project.backups, path)
    pad_if_cut(path)
    with read_only(path) as connection:
        rows = only_valid(salvage_rows(connection))
    used = None
    for copy in project.backups.copies():
        if copy.is_daily and project.root / copy.original == path and (backed_up := read_copy(project, copy)):
            used, rows = copy, _newest_of(rows, backed_up.rows)
            break
    _remove(path)
    [plan] = apply([plan_merge(ProjectFiles(backend), Snapshot(rows=rows), mode=Mode.RESTORE)])
    if used:
        project.backups.mark_restored(path, used.series)
    backup = " and its latest backup" if used else "; it had no backup"
    count = counted(plan.report.here.count("records", "added"), "record")
    return f"Rebuilt {path} with {count}, from what could be read of it{backup}. The damaged file is {aside}."


def _newest_of(salvaged: Rows, backed_up: Rows) -> Rows:
    newer = {
        id_: r for id_, r in salvaged.records.items() if r.revision > backed_up.records.get(id_, r).revision
    }
    rows = Rows._make({**found, **old} for found, old in zip(salvaged, backed_up, strict=True))
    return rows._replace(records={**rows.records, **newer})


def _keep_whole(backups: Backups, path: Path) -> Path:
    for log in (Path(f"{path}-wal"), Path(f"{path}-journal")):
        with suppress(FileNotFoundError):
            if content := log.read_bytes():
                backups.keep_before(BEFORE_REPAIR, log, content)
    return backups.keep_before(BEFORE_REPAIR, path, path.read_bytes())


def _remove(path: Path, suffixes: Sequence[str] = (*SIDE_FILES, "")) -> None:
    for suffix in suffixes:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
