"""The rows of a project's database. Each change to a record writes its event in the same transaction.

Only this package writes SQL for that database.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from earmark import clock, undo
from earmark.errors import Conflict, NotFound, Refused, StoreError
from earmark.item import Item, random_id
from earmark.kinds import SUMMARY_KINDS
from earmark.policy import GLOBAL_IS_READ_ONLY
from earmark.stores.base import Event, Version
from earmark.stores.workspace import location, rows
from earmark.stores.workspace.connection import DatabaseFile
from earmark.stores.workspace.marks import Finder, Mark, Reach, phrases_of
from earmark.stores.workspace.model import LINK, LIVE, Record, RowChange
from earmark.text.clean import encodable

if TYPE_CHECKING:
    from earmark.stores.caller import Caller

# Fields whose old values tell a reader of the history nothing.
_BOOKKEEPING = ("time", "files", "trashed", "trash_reason", "agent", "session", "cwd")

_Row = TypeVar("_Row")


class RecordTable:
    """While the database is off, missing or withheld from the caller, reads find nothing."""

    def __init__(self, file: DatabaseFile, caller: "Caller") -> None:
        self.file = file
        self.caller = caller
        self.project = caller.project
        self._polled: dict[str, tuple[str, list[Any]]] = {}
        # What the open transaction has written so far.
        self._written: list[RowChange] | None = None

    @cached_property
    def is_global(self) -> bool:
        return self.file.path == self.caller.paths.global_records

    @property
    def is_open(self) -> bool:
        return self.file.enabled and self.caller.why_withheld(self.file.path) is None

    def refuse_if_closed(self) -> None:
        self.file.refuse_if_off()
        if reason := self.caller.why_withheld(self.file.path):
            raise Refused(reason)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection | None]:
        if not self.is_open:
            yield None
            return
        with self.file.reading() as connection:
            yield connection

    @contextmanager
    def writing(self, *, back_up: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction, or a part of the enclosing one. The first creates the file."""
        self.refuse_if_closed()
        if self.is_global and self.caller.author != "person":
            raise Refused(GLOBAL_IS_READ_ONLY)
        with self.file.writing(back_up=back_up) as connection:
            self.caller.remember_directory()
            if self._written is not None:
                yield connection
                return
            written = self._written = []
            try:
                yield connection
            finally:
                self._written = None
        if written:
            undo.note(partial(self._revert, written))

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

    # Reading

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self.reading() as connection:
            return connection.execute(sql, values).fetchall() if connection else []

    def poll(self, sql: str) -> list[Any]:
        """Like `query`, but it leaves an unchanged file unopened: a picker asks every project, again and again."""
        if not self.is_open or not location.is_at_rest(self.file.path):
            return self.query(sql)
        stamp = self.file.stamp()
        if sql not in self._polled or self._polled[sql][0] != stamp:
            self._polled[sql] = stamp, self.query(sql)
        return self._polled[sql][1]

    def select(self, condition: str, *values: Any) -> list[Record]:
        """The records that meet an SQL condition, which may end in ORDER BY and LIMIT."""
        found = self.query(f"SELECT {rows.RECORD_COLUMNS} FROM records WHERE {condition}", *values)
        return self._decoded(rows.record_from, found)

    def first(self, condition: str, *values: Any) -> Record | None:
        return next(iter(self.select(f"{condition} LIMIT 1", *values)), None)

    def get(self, record_id: str) -> Record | None:
        """Also from the trash."""
        return self.first("id = ?", record_id)

    def events(self, record_id: str) -> list[Event]:
        """Newest first, by revision, which a wrong clock cannot upset."""
        return self._events("WHERE item = ? ORDER BY revision DESC, time DESC, rowid DESC", record_id)

    def latest_events(self, limit: int) -> list[Event]:
        """One from a clock that ran ahead counts as having happened with the one that was stored before it."""
        before = "SELECT time FROM events e WHERE e.rowid < events.rowid AND time <= ?1 ORDER BY rowid DESC"
        order = f"CASE WHEN time <= ?1 THEN time ELSE ({before} LIMIT 1) END DESC, rowid DESC"
        return self._events(f"ORDER BY {order} LIMIT ?2", clock.latest_believable(), limit)

    def versions(self, record: Record, text: str) -> list[Version]:
        """Works back from the present text. Events name the item by its present id."""
        versions = []
        for event in self.events(record.id):
            versions.append(Version(event._replace(item=record.public_id), text))
            if "text" in event.before:
                text = event.before["text"]
            elif event.action == "updated":
                # What a handoff said before an erasure cut it is not kept.
                text = ""
        return versions

    def all_texts(self, record: Record) -> list[str]:
        """All that it and its tasks say or once said."""
        records = [record, *self.select("plan = ?", record.id)]
        texts = [each.text for each in records]
        texts += [event.before.get("text", "") for each in records for event in self.events(each.id)]
        texts += [each.details.get("reason", "") for each in records]
        return list(dict.fromkeys(filter(None, texts)))

    def is_erased(self, record_id: str) -> bool:
        return bool(self.query("SELECT 1 FROM tombstones WHERE id = ?", record_id))

    def _events(self, clauses: str, *values: Any) -> list[Event]:
        found = self.query(f"SELECT {rows.EVENT_COLUMNS} FROM events {clauses}", *values)
        return self._decoded(rows.event_from, found)

    def _decoded(self, decode: Callable[[Any], _Row], found: Iterable[Any]) -> list[_Row]:
        with self.decoding():
            return [decode(row) for row in found]

    @contextmanager
    def decoding(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, RecursionError):
            raise StoreError(
                f"{self.file.path} is damaged (a row holds invalid JSON) and was left alone. "
                "Run `earmark doctor`."
            ) from None

    # Writing

    def provenance(self) -> dict[str, Any]:
        """The fields of a record that say who states it now, and where."""
        session, branch = self.caller.session, self.project.branch()
        return {
            "time": clock.now(),
            "author": self.caller.author,
            "agent": session.agent if session else None,
            "session": encodable(session.id) if session else None,
            "branch": encodable(branch) if branch else None,
            "cwd": self.relative(self.caller.cwd) or ".",
        }

    def relative(self, path: Path) -> str | None:
        """The place in the project, which is the same in all its worktrees. None outside it."""
        if path.is_relative_to(self.project.checkout):
            return encodable(str(self.project.place_of(path)))
        if path.is_relative_to(self.project.root):
            return encodable(str(path.relative_to(self.project.root)))
        return None

    def new_record(self, kind: str, text: str, **fields: Any) -> Record:
        """It is not stored yet."""
        now = clock.now()
        values: dict[str, Any] = {"id": random_id(), "created": now, "updated": now}
        return Record(kind=kind, text=text, **values | self.provenance() | fields)

    def add(
        self,
        kind: str,
        text: str,
        *,
        action: str = "added",
        by: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Record:
        """`by` is the provenance of the event, where that is not the caller's."""
        record = self.new_record(kind, text, **fields)
        self._put(RowChange(None, record), action, reason="", before={}, by=by)
        return record

    def change(
        self,
        record: Record,
        action: str,
        reason: str = "",
        *,
        before: Mapping[str, Any] | None = None,
        by: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Record:
        """Give a record read in the same transaction. `before` replaces the old values that the event keeps."""
        differing = {name: value for name, value in fields.items() if getattr(record, name) != value}
        if not differing and before is None:
            return record
        if before is None:
            before = {name: getattr(record, name) for name in differing if name not in _BOOKKEEPING}
        changed = record._replace(**differing, updated=clock.now(), revision=record.revision + 1)
        self._put(RowChange(record, changed), action, reason=reason, before=before, by=by)
        return changed

    def _put(
        self,
        change: RowChange,
        action: str,
        *,
        reason: str,
        before: Mapping[str, Any],
        by: Mapping[str, Any] | None,
    ) -> None:
        record, maker = change.after, by or self.provenance()
        event = Event(
            id=random_id(),
            item=record.id,
            kind=record.kind,
            action=action,
            time=record.updated,
            revision=record.revision,
            author=maker["author"],
            agent=maker["agent"],
            session=maker["session"],
            branch=maker["branch"],
            reason=reason or None,
            before=before,
        )
        with self.writing() as connection:
            connection.execute(rows.PUT_RECORD, rows.record_row(record))
            connection.execute(rows.PUT_EVENT, rows.event_row(event))
            # What only follows a write to pi.md is taken back with that.
            follows_notes = by is not None or (record.entry and change.before is None)
            if self._written is not None and not follows_notes:
                self._written.append(change)

    def admitted(self, record: Record) -> Record:
        """The record as it can stand among the live ones. Raises Conflict if another has taken its place."""
        others = f"{LIVE} AND id != ? AND"
        if record.key and (holder := self.first(f"{others} key = ?", record.id, record.key)):
            raise Conflict(f"The key {record.key!r} now belongs to {holder.id}. Forget that one first.")
        if record.plan and not self.first(f"id = ? AND {LIVE}", record.plan):
            raise Conflict(f"This task's plan is in the trash. Restore {record.plan} first.")
        if record.kind == "handoff":
            same = f"{others} kind = 'handoff' AND agent = ? AND session = ?"
            if newer := self.first(same, record.id, record.agent, record.session):
                raise Conflict(f"That conversation has a newer handoff, {newer.id}. Forget that one first.")
        is_active = record.kind == "plan" and record.status == "active"
        if is_active and self.first(f"{others} kind = 'plan' AND status = 'active'", record.id):
            return record._replace(status="open")
        return record

    def _revert(self, changes: Sequence[RowChange]) -> None:
        """Takes a transaction back, whole or not at all."""
        from earmark.stores.workspace.reverting import reverting_fields  # Only the picker undoes.

        added = {change.after.id for change in changes if change.before is None}
        reverted = []
        with self.writing():
            for change in reversed(changes):
                current = self.get(change.after.id)
                if current and (fields := reverting_fields(change, current, added)):
                    reverted.append(self._put_back(current, fields))
            for record in reverted:
                if record.trashed and self.first(f"plan = ? AND {LIVE}", record.id):
                    raise Conflict("The plan was given tasks elsewhere meanwhile.")
        if not reverted:
            raise NotFound("Nothing is left of that change.")

    def _put_back(self, record: Record, fields: dict[str, Any]) -> Record:
        wanted = record._replace(**fields)
        if wanted.trashed:
            return self.change(record, "forgotten", "undone", **fields)
        action = "restored" if record.trashed else "undone"
        fields["status"] = self.admitted(wanted).status
        return self.change(record, action, **fields)

    def erase(self, record_id: str, phrases: Iterable[str] = ()) -> None:
        """Leaves of a record, its tasks, links and history only tombstones. The commit scrubs the files.

        `phrases` are those of its entry in pi.md.
        """
        with self.writing():
            for record in self.select("id = ?1 OR plan = ?1", record_id):
                texts = [record.text, *(event.before.get("text", "") for event in self.events(record.id))]
                own = phrases if record.id == record_id else ()
                self.mark_erased(record.id, _reach_of(record), [*own, *phrases_of(texts)])
            self.drop(record_id, clock.now())

    def mark_erased(self, owner: str, reach: Reach, phrases: Iterable[str]) -> None:
        self.add_tombstones({Mark(owner, reach, phrase).id: clock.now() for phrase in phrases})

    def add_tombstones(self, times: Mapping[str, int]) -> None:
        """Their times may be by another machine's clock, so ours is noted beside them."""
        if not times:
            return
        with self.writing() as connection:
            added = connection.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?)", times.items())
            if added.rowcount:
                connection.execute("REPLACE INTO meta VALUES ('erased', ?)", (clock.now(),))

    def drop(self, record_id: str, time: int) -> None:
        """Like `erase`, for an erasure that was made elsewhere: it marks nothing as seen."""
        with self.writing() as connection:
            record = self.get(record_id)
            connection.execute("DELETE FROM records WHERE id = ?", (record_id,))
            connection.execute("DELETE FROM events WHERE item = ?", (record_id,))
            self.add_tombstones({record_id: time})
            if record is None:
                return
            connection.execute(rows.PUT_UNSCRUBBED, (record_id,))
            if record.entry:
                connection.execute("DELETE FROM aliases WHERE record = ?", (record_id,))
                connection.execute("DELETE FROM intents WHERE instr(body, ?)", (record.entry,))
            dependent = "SELECT id FROM records WHERE plan = ?1 OR source = ?1 OR target = ?1"
            for (dependent_id,) in self.query(dependent, record_id):
                self.drop(dependent_id, time)

    def cut_from_histories(self, texts: Iterable[str], spared: str) -> None:
        """A line that was moved, or parted by a conflict, is in the earlier versions of another item too."""
        finder, changed = Finder(phrases_of(texts)), []
        for event in self._events("WHERE item != ? AND kind != 'handoff' AND before != '{}'", spared):
            old = event.before.get("text", "")
            if (new := finder.cut(old, lambda found: found.is_telling)) != old:
                changed.append(event._replace(before={**event.before, "text": new}))
        if changed:
            with self.writing() as connection:
                for event in changed:
                    connection.execute(rows.SET_BEFORE, (rows.to_json(event.before), event.id))
                    connection.execute(rows.PUT_UNSCRUBBED, (event.item,))


def _reach_of(record: Record) -> Reach:
    # A summary repeats what other items say, and erasing it does not erase them.
    if record.kind in (*SUMMARY_KINDS, LINK):
        return "own"
    return "entry" if record.entry else "record"
