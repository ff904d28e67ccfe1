"""The checks of the SQLite files. A damaged one is set aside whole, and a new one gets all that can be read."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from earmark.disk import database
from earmark.disk.backups import BEFORE_REPAIR, Backups
from earmark.disk.salvage import damage_in, read_only, readable_rows
from earmark.errors import StoreError
from earmark.history import kept
from earmark.operations.doctor.finding import Finding
from earmark.operations.doctor.losses import read_copy
from earmark.operations.exchange.applying import apply
from earmark.operations.exchange.holdings import Holdings
from earmark.operations.exchange.jsonl import only_valid
from earmark.operations.exchange.merge import Merge
from earmark.operations.exchange.snapshot import Snapshot
from earmark.personal import store as personal
from earmark.search.engine import Search
from earmark.search.shelf import has_fts5
from earmark.sources import Sources
from earmark.text.clean import counted
from earmark.workspace.model import LIVE, STANDALONE
from earmark.workspace.transfer import Rows, rows_of, salvage_rows

_COMPANIONS = ("-wal", "-shm", "-journal")


def check_index(holdings: Holdings, search: Search) -> Iterator[Finding]:
    cache = holdings.sources.paths.cache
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


def check_personal(holdings: Holdings, search: Search) -> list[Finding]:
    sources, findings = holdings.sources, []
    stores = {
        sources.personal.path: (personal.APPLICATION_ID, personal.MIGRATIONS),
        kept.KeptTranscripts(sources.paths).path: (kept.APPLICATION_ID, kept.MIGRATIONS),
    }
    for path, (application_id, migrations) in stores.items():
        if not path.exists():
            continue
        if damage := damage_in(path):
            repair = partial(_rebuild, sources, path, application_id, migrations)
            findings.append(Finding("problem", f"{path} is damaged ({damage}).", repair))
        else:
            with closing(database.connect(path, create=False)) as connection:
                database.checked_version(connection, path, application_id, len(migrations))
    return findings or [Finding("ok", f"sound, in {sources.paths.data}")]


def _rebuild(
    sources: Sources, path: Path, application_id: int, migrations: Sequence[database.Migration]
) -> str:
    sources.personal.close()
    copy = _keep_whole(Backups.of_user(sources.paths), path)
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
    if path == sources.personal.path:
        said += " Messages that you had hidden or erased may be found in their transcripts again."
    return said


def check_workspace(holdings: Holdings, search: Search) -> Iterator[Finding]:
    workspace = holdings.sources.workspace
    if not workspace.enabled:
        yield Finding("ok", "off")
        return
    try:
        is_made = bool(workspace.stamp())
    except StoreError as error:
        # A foreign or newer database is not ours to repair.
        if not (isinstance(error.__cause__, sqlite3.Error) and database.is_damage(error.__cause__)):
            raise
        damage: str | None = str(error.__cause__)
    else:
        if not is_made:
            yield Finding("ok", "none yet")
            return
        damage = damage_in(workspace.path) or _bad_rows(holdings.sources)
    if damage:
        yield Finding(
            "problem", f"{workspace.path} is damaged ({damage}).", partial(_recover, holdings, search)
        )
    else:
        [(count,)] = workspace.query(f"SELECT count(*) FROM records WHERE {STANDALONE} AND {LIVE}")
        yield Finding("ok", f"{counted(count, 'record')} in {workspace.path}")


def _bad_rows(sources: Sources) -> str | None:
    try:
        rows = rows_of(sources.workspace)
    except StoreError:
        return "a row cannot be read"
    return None if only_valid(rows) == rows else "a row holds an impossible value"


def _recover(holdings: Holdings, search: Search) -> str:
    """From the latest backup, and from whatever in the damaged file is newer than that."""
    workspace, backups = holdings.sources.workspace, holdings.backups
    path = workspace.path
    workspace.close()
    aside = _keep_whole(backups, path)
    with read_only(path) as connection:
        rows = only_valid(salvage_rows(connection))
    copies = [
        copy
        for copy in backups.copies()
        if copy.is_daily and holdings.sources.project.root / copy.original == path
    ]
    copy, backed_up = next(
        ((copy, found) for copy in copies if (found := read_copy(holdings, copy))), (None, None)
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
    merge = apply(Merge(Holdings(holdings.sources), Snapshot(rows=rows), is_own_past=True), search)
    if copy:
        backups.mark_restored(path, copy.lineage)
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
