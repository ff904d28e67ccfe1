"""A project's records. Each change to one writes its event in the same transaction."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from earmark import clock
from earmark.errors import EarmarkError, NotFound, StoreError
from earmark.item import Item, random_id
from earmark.settings import Settings
from earmark.stores.prefixes import only_match
from earmark.stores.workspace import citations, rows
from earmark.stores.workspace.connection import DatabaseFile
from earmark.stores.workspace.handoffs import StoredHandoffs
from earmark.stores.workspace.journal import Journal
from earmark.stores.workspace.model import LIVE, STANDALONE, Event, Origin, Record
from earmark.stores.workspace.plans import Plans
from earmark.system.paths import Paths
from earmark.system.project import Project, find_project
from earmark.text.clean import encodable

# Fields whose old values tell a reader of the history nothing.
_BOOKKEEPING = ("time", "files", "trashed", "trash_reason", "agent", "session", "cwd")
_Row = TypeVar("_Row")


class Workspace:
    """While it is off or has no file, reads find nothing. Only a write creates the file."""

    def __init__(
        self, paths: Paths, settings: Settings, project: Project, origin: Callable[[], Origin]
    ) -> None:
        self.project = project
        self.origin = origin
        self.file = DatabaseFile(paths, settings, project)
        self.journal = Journal(self)
        self.plans = Plans(self)
        self.handoffs = StoredHandoffs(self)

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def enabled(self) -> bool:
        return self.file.enabled

    def close(self) -> None:
        self.file.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection | None]:
        self._finish_interrupted_work()
        with self.file.reading() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        self._finish_interrupted_work()
        with self.file.writing() as connection:
            yield connection

    @contextmanager
    def changing(self, item: Item) -> Iterator[Record]:
        """A transaction, with the item's record as it is now."""
        with self.writing():
            record = self.first(f"id = ? AND {LIVE}", item.id)
            if record is None:
                raise NotFound(
                    f"The {item.kind} {item.short_id} was removed meanwhile, so nothing was changed."
                )
            yield record

    def _finish_interrupted_work(self) -> None:
        if self.file.is_in_use:
            return
        with self.file.reading() as connection:
            due = "SELECT EXISTS (SELECT 1 FROM intents), EXISTS (SELECT 1 FROM unscrubbed)"
            has_intents, needs_scrub = connection.execute(due).fetchone() if connection else (False, False)
        # A reader who may not write still gets to read.
        with suppress(EarmarkError, OSError):
            if has_intents:
                self.journal.settle()
            if needs_scrub:
                self.file.scrub()

    # Reading

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self.reading() as connection:
            return connection.execute(sql, values).fetchall() if connection else []

    def select(self, condition: str, *values: Any) -> list[Record]:
        """The records that meet an SQL condition, which may end in ORDER BY and LIMIT."""
        found = self.query(f"SELECT {rows.RECORD_COLUMNS} FROM records WHERE {condition}", *values)
        return self._decoded(rows.record_from, found)

    def first(self, condition: str, *values: Any) -> Record | None:
        return next(iter(self.select(f"{condition} LIMIT 1", *values)), None)

    def get(self, record_id: str) -> Record | None:
        """Also from the trash."""
        return self.first("id = ?", record_id)

    def entry_row(self, entry: str) -> Record | None:
        return self.first(f"entry = ? AND {LIVE} ORDER BY created, id", entry)

    def alias(self, id_or_prefix: str) -> list[str]:
        """The present ids of the pi.md entries that once had such an id."""
        found = self.query(
            "SELECT DISTINCT entry FROM aliases JOIN records ON records.id = record "
            f"WHERE aliases.id >= ?1 AND aliases.id < ?1 || '~' AND {LIVE}",
            encodable(id_or_prefix),
        )
        return [entry for (entry,) in found]

    def events(self, record_id: str | None = None, limit: int = -1) -> list[Event]:
        """Newest first. One record's go by revision, which a wrong clock cannot upset."""
        wanted, values = (
            ("WHERE item = ? ORDER BY revision DESC,", [record_id]) if record_id else ("ORDER BY", [])
        )
        sql = f"SELECT {rows.EVENT_COLUMNS} FROM events {wanted} time DESC, rowid DESC LIMIT ?"
        return self._decoded(rows.event_from, self.query(sql, *values, limit))

    def is_erased(self, record_id: str) -> bool:
        return bool(self.query("SELECT 1 FROM tombstones WHERE id = ?", record_id))

    def last_erasure(self) -> int:
        """When text was last purged or cleared; 0 if never."""
        found = self.query("SELECT max(time) FROM tombstones")
        return int(found[0][0] or 0) if found else 0

    def _decoded(self, decode: Callable[[Any], _Row], found: Iterable[Any]) -> list[_Row]:
        try:
            return [decode(row) for row in found]
        except (ValueError, TypeError, RecursionError):
            raise StoreError(
                f"{self.path} is damaged (a row holds invalid JSON) and was left alone. Run `earmark doctor`."
            ) from None

    # Records as items

    def item(self, record: Record) -> Item:
        extras = {
            "revision": record.revision,
            "plan": record.plan,
            "position": record.position,
            "source": record.source and self._public_id(record.source),
            "target": record.target and self._public_id(record.target),
            "relation": record.relation,
            "files": dict(record.files) or None,
            "trashed": record.trashed,
            "trash_reason": record.trash_reason,
            # Two entries in the trash may have had the same id in pi.md.
            "record": record.id if record.entry else None,
        }
        return Item(
            record.public_id,
            record.kind,
            record.text,
            record.time,
            cwd=self._directory(record),
            agent=record.agent,
            session=record.session,
            branch=record.branch,
            author=record.author,
            key=record.key,
            status=record.status,
            tags=record.tags,
            pinned=record.pinned,
            details={name: value for name, value in record.details.items() if name != "snippet"}
            | {name: value for name, value in extras.items() if value is not None},
        )

    def _directory(self, record: Record) -> str:
        """Always inside the project, whatever a database that came with a clone says."""
        return str(self.project.root) + os.path.normpath(f"/{record.cwd.lstrip('/')}").rstrip("/")

    def _public_id(self, record_id: str) -> str:
        record = self.get(record_id)
        return record.public_id if record else record_id

    def items(self, condition: str, *values: Any) -> list[Item]:
        return [self.with_staleness(self.item(record)) for record in self.select(condition, *values)]

    def starting_with(self, prefix: str, *kinds: str) -> list[Item]:
        """The live records and links whose id starts so, of any kind if none is given."""
        prefix = encodable(prefix).strip().lower()
        of_kind = f"AND +kind IN ({', '.join('?' * len(kinds))})" if kinds else ""
        condition = f"id >= ? AND id < ? AND entry IS NULL AND {LIVE} {of_kind} LIMIT 50"
        return self.items(condition, prefix, prefix + "~", *kinds) if prefix else []

    def find(self, id_or_prefix: str, *kinds: str) -> Item:
        return only_match(
            id_or_prefix, self.starting_with(id_or_prefix, *kinds), " or ".join(kinds) or "record"
        )

    def newest(self, *kinds: str, session: str | None = None, limit: int = -1) -> list[Item]:
        """The live records of these kinds, or only those that were last stated in one conversation."""
        condition = f"kind IN ({', '.join('?' * len(kinds))}) AND entry IS NULL AND {LIVE}"
        condition += " AND coalesce(session = ?, ? IS NULL) ORDER BY time DESC, rowid DESC LIMIT ?"
        return self.items(condition, *kinds, session, session, limit)

    def annotated(self, entries: Sequence[Item]) -> list[Item]:
        """Adds to pi.md entries what their entry rows know: pin, tags, maker and branch."""
        entry_rows: dict[str | None, Record] = {}
        # Here and in `notes_stamp`: the notes stay readable beside a database that is not.
        with suppress(StoreError):
            entry_rows = {
                r.entry: r for r in self.select(f"entry IS NOT NULL AND {LIVE} ORDER BY created DESC")
            }
        return [
            _annotated(entry, entry_rows[entry.id]) if entry.id in entry_rows else entry for entry in entries
        ]

    def with_staleness(self, item: Item) -> Item:
        """Marks an item of any project if a file that it cites has changed, and names those files."""
        files = item.details.get("files")
        if not files or not isinstance(files, Mapping) or item.cwd is None:
            return item
        owner = find_project(Path(item.cwd))
        is_ours = owner.root == self.project.root
        changed = citations.changed_files(files, self.project.checkout if is_ours else owner.root)
        details = {name: value for name, value in item.details.items() if name != "changed_files"}
        return item._replace(
            stale=bool(changed), details=details | ({"changed_files": changed} if changed else {})
        )

    # Feeding the search index

    def stamp(self) -> str:
        """Changes with every change to a record or link; empty when there is no database."""
        latest = self.query("SELECT sequence || '-' || token FROM changes ORDER BY sequence DESC LIMIT 1")
        return str(latest[0][0]) if latest else ""

    def notes_stamp(self) -> str:
        """Changes whenever `annotated` may give another answer."""
        with suppress(StoreError):
            sql = "SELECT count(*), total(revision), total(updated) FROM records WHERE entry IS NOT NULL"
            return "".join(
                f"{count}-{revisions}-{times}" for count, revisions, times in self.query(sql) if count
            )
        return ""

    def changes(self, since: str) -> tuple[list[Item], list[str], bool]:
        """The items changed and the ids removed since an earlier stamp, or all items and True."""
        sequence, _, token = since.partition("-")
        with self.reading():
            if not self.query("SELECT 1 FROM changes WHERE sequence = ? AND token = ?", sequence, token):
                return [self.item(record) for record in self.select(f"{STANDALONE} AND {LIVE}")], [], True
            touched = "SELECT DISTINCT record FROM changes WHERE sequence > ? AND record IS NOT NULL"
            live = self.select(f"id IN ({touched}) AND {STANDALONE} AND {LIVE}", sequence)
            removed = {found for (found,) in self.query(touched, sequence)} - {record.id for record in live}
        return [self.item(record) for record in live], sorted(removed), False

    # Writing

    def provenance(self) -> dict[str, Any]:
        """The fields of a record that say who states it now, and where."""
        origin = self.origin()
        return {
            "time": clock.now(),
            "author": origin.author,
            "agent": origin.agent,
            "session": origin.session and encodable(origin.session),
            "branch": (branch := self.project.branch()) and encodable(branch),
            "cwd": self.relative(origin.cwd) or ".",
        }

    def relative(self, path: Path) -> str | None:
        """The place in the project, which is the same in all its worktrees. None outside it."""
        tops = [top for top in (self.project.checkout, self.project.root) if path.is_relative_to(top)]
        return encodable(str(path.relative_to(tops[0]))) if tops else None

    def add(self, kind: str, text: str, *, action: str = "added", **fields: Any) -> Record:
        now = clock.now()
        values: dict[str, Any] = (
            {"id": random_id(), "created": now, "updated": now} | self.provenance() | fields
        )
        record = Record(kind=kind, text=text, **values)
        self._put(record, action, "", {})
        return record

    def change(
        self,
        record: Record,
        action: str,
        reason: str = "",
        *,
        before: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Record:
        """Give a record read in the same transaction. `before` replaces the old values that the event keeps."""
        differing = {name: value for name, value in fields.items() if getattr(record, name) != value}
        if not differing and before is None:
            return record
        if before is None:
            before = {name: getattr(record, name) for name in differing if name not in _BOOKKEEPING}
        changed = record._replace(**differing, updated=clock.now(), revision=record.revision + 1)
        self._put(changed, action, reason, before)
        return changed

    def add_entry_row(self, entry: str, kind: str, *, action: str, **fields: Any) -> Record:
        """It takes the entry's id where that is free, so that two machines make the same one."""
        is_free = self.get(entry) is None and not self.is_erased(entry)
        return self.add(kind, "", action=action, id=entry if is_free else random_id(), entry=entry, **fields)

    def _put(self, record: Record, action: str, reason: str, before: Mapping[str, Any]) -> None:
        maker = self.journal.maker or self.provenance()
        event = Event(
            random_id(),
            record.id,
            record.kind,
            action,
            record.updated,
            record.revision,
            maker["author"],
            maker["agent"],
            maker["session"],
            maker["branch"],
            reason or None,
            before,
        )
        with self.writing() as connection:
            connection.execute(rows.PUT_RECORD, rows.record_row(record))
            connection.execute(rows.PUT_EVENT, rows.event_row(event))

    def erase(self, record_id: str, time: int | None = None) -> None:
        """Leaves of a record, its tasks, links and history only tombstones. The commit scrubs the files."""
        with self.writing() as connection:
            record = self.get(record_id)
            connection.execute("DELETE FROM records WHERE id = ?", (record_id,))
            connection.execute("DELETE FROM events WHERE item = ?", (record_id,))
            connection.execute(
                "INSERT OR IGNORE INTO tombstones VALUES (?, ?)", (record_id, time or clock.now())
            )
            if record is None:
                return
            connection.execute("INSERT OR IGNORE INTO unscrubbed VALUES (?)", (record_id,))
            if record.entry:
                connection.execute("DELETE FROM aliases WHERE record = ?", (record_id,))
                connection.execute("DELETE FROM intents WHERE instr(body, ?)", (record.entry,))
            dependent = "SELECT id FROM records WHERE plan = ?1 OR source = ?1 OR target = ?1"
            for (dependent_id,) in self.query(dependent, record_id):
                self.erase(dependent_id, time)


def _annotated(entry: Item, entry_row: Record) -> Item:
    # pi.md holds a date at best. Where the entry row saw the entry added on that day, it knows the hour.
    knows_hour = (
        entry_row.author
        and entry.kind != "session"
        and abs((entry.time or entry_row.created) - entry_row.created) < clock.DAY
    )
    return entry._replace(
        time=entry_row.created if knows_hour else entry.time,
        tags=(*entry.tags, *entry_row.tags),
        pinned=entry_row.pinned,
        author=entry_row.author,
        agent=entry.agent or entry_row.agent,
        session=entry.session or entry_row.session,
        branch=entry_row.branch,
    )
