"""A project's database while some of its records still lie in others, or others' in it."""

import os
import sqlite3
from collections.abc import Iterator, Set
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.item import derived_id
from earmark.policy import FilePolicy
from earmark.stores.caller import Caller
from earmark.stores.notes.renumbering import renumbered
from earmark.stores.strays import Stray, StrayFinder
from earmark.stores.workspace import bulk, location
from earmark.stores.workspace.bulk import Rows
from earmark.stores.workspace.connection import DatabaseFile
from earmark.stores.workspace.merge import merge_rows
from earmark.stores.workspace.model import Record
from earmark.stores.workspace.table import RecordTable
from earmark.system import database
from earmark.system.backup_folders import series_of
from earmark.system.locks import locked
from earmark.system.paths import is_within
from earmark.system.project import find_project

# A stray that cannot be used must not stand in the way of the project's own database. `doctor` names it.
_FAILURES = (EarmarkError, OSError, sqlite3.Error, ValueError, TypeError)


class GatheringFile(DatabaseFile):
    """A write first brings its own over. Reading writes nothing, and sees a copy in memory as it will be."""

    def __init__(self, caller: Caller, policy: FilePolicy, finder: StrayFinder, *, stays_open: bool) -> None:
        super().__init__(caller.paths, finder.settings, caller.project, policy, stays_open=stays_open)
        self._caller = caller
        self._finder = finder
        self._view: tuple[str, sqlite3.Connection] | None = None
        self._is_gathering = False

    def _find_strays(self) -> list[Stray]:
        return self._finder.find([str(self._caller.cwd)])

    def stamp(self) -> str:
        strays = [(stray.path, location.stamp(stray.path)) for stray in self._find_strays()]
        return derived_id(super().stamp(), strays, sorted(self._finder.others_folders()))

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection | None]:
        with self._lock:
            is_plain = self._depth > 0 or self._is_gathering or not self.enabled
            if not is_plain and (self._find_strays() or self._finder.others_folders()):
                yield self._view_of_own_records()
            else:
                self._view = None
                with super().reading() as connection:
                    yield connection

    @contextmanager
    def writing(self, *, back_up: bool = True) -> Iterator[sqlite3.Connection]:
        with self._lock:
            if self._depth == 0 and not self._is_gathering:
                for stray in self._find_strays():
                    with suppress(*_FAILURES):
                        self.gather(stray)
            with super().writing(back_up=back_up) as connection:
                yield connection

    def gather(self, stray: Stray) -> None:
        """The records are committed here before they go there, and a second merge changes nothing."""
        table = RecordTable(self, self._caller)
        with self._lock, ExitStack() as held:
            held.enter_context(self._gathering())
            held.enter_context(locked(self._paths, stray.path))
            if not stray.path.exists():
                return
            held.enter_context(database.naming_errors(stray.path))
            there = held.enter_context(closing(database.connect(stray.path, create=False)))
            # No write of another process may fall between reading the records and removing them.
            there.execute("BEGIN IMMEDIATE")
            theirs = self._rows_in(stray)
            with table.writing():
                ours = bulk.rows_of(table)
                bulk.write_rows(table, ours, merge_rows(ours, theirs)[0])
            if stray.folders is None:
                self.backups.mark_taken_in(series_of(bulk.file_id(there)))
                location.remove_database(stray.path)
            else:
                bulk.hand_over(there, theirs.records)
                there.commit()
                # A purge here would not reach its free pages and its backups.
                outer = find_project(stray.top)
                DatabaseFile(self._paths, self._settings, outer, self._policy, stays_open=False).scrub()

    @contextmanager
    def _gathering(self) -> Iterator[None]:
        self._is_gathering = True
        try:
            yield
        finally:
            self._is_gathering = False

    def _view_of_own_records(self) -> sqlite3.Connection:
        stamp = self.stamp()
        if self._view is None or self._view[0] != stamp:
            with super().reading() as connection, database.naming_errors(self.path):
                rows = bulk.read_rows(connection) if connection else Rows()
                file_id = bulk.file_id(connection) if connection else ""
            others = _made_in(self._finder.others_folders(), rows)
            rows = _only(rows.records.keys() - others.records.keys(), rows)
            for stray in self._find_strays():
                with suppress(*_FAILURES):
                    rows = merge_rows(rows, self._rows_in(stray))[0]
            self._view = stamp, bulk.in_memory(rows, path=self.path, file_id=file_id, version=stamp)
        return self._view[1]

    def _rows_in(self, stray: Stray) -> Rows:
        """This project's, as they would stand in its own database."""
        rows = bulk.rows_of_other(stray.path)
        if stray.folders is not None:
            rows = _made_in(stray.folders, rows)
        root = self._project.root
        records = {id_: _rebased(record, stray.top, root) for id_, record in rows.records.items()}
        return renumbered(rows._replace(records=records), root, self._settings)


def _made_in(folders: frozenset[str], rows: Rows) -> Rows:
    """A task goes where its plan goes, and a link where its source does."""

    def deciding(record: Record) -> Record:
        return rows.records.get(record.plan or record.source or "", record)

    return _only(
        {id_ for id_, record in rows.records.items() if deciding(deciding(record)).cwd in folders}, rows
    )


def _only(ids: Set[str], rows: Rows) -> Rows:
    records = {id_: record for id_, record in rows.records.items() if id_ in ids}
    return Rows(
        records=records,
        events={id_: event for id_, event in rows.events.items() if event.item in records},
        aliases={id_: record for id_, record in rows.aliases.items() if record in records},
        tombstones=rows.tombstones,
    )


def _rebased(record: Record, top: Path, root: Path) -> Record:
    """With its paths from `root` rather than from `top`. A file outside the project cannot be cited."""

    def place(path: str) -> str | None:
        whole = os.path.normpath(top / path)
        return os.path.relpath(whole, root) if is_within(whole, str(root)) else None

    files = {new: digest for old, digest in record.files.items() if (new := place(old))}
    return record._replace(cwd=place(record.cwd) or ".", files=files)
