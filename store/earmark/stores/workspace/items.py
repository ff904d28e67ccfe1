"""A project's records as items, with all that puts one in doubt.

A file that it cites has changed, its branch is unmerged, a newer one conflicts, or the project overrides it.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.item import Item
from earmark.kinds import NOTES, PROJECT_KINDS, SUMMARY_KINDS, WORKSPACE, kind_named
from earmark.stores.workspace import citations, conflicts, rows
from earmark.stores.workspace.connection import DatabaseFile
from earmark.stores.workspace.model import FACT_OR_LESSON, LIVE, Record
from earmark.stores.workspace.table import RecordTable
from earmark.system.project import Project, find_project

if TYPE_CHECKING:
    from earmark.stores.caller import Caller

# Details that an item does not take from its row: a clone's record must not pass for a global one.
_NOT_SHOWN = ("snippet", "global", "overridden_by", "outdated_by", "unmerged_branch")


class ItemTable(RecordTable):
    def __init__(self, file: DatabaseFile, caller: "Caller") -> None:
        super().__init__(file, caller)
        # What `_conflicting` has found, and the state of the database for which it holds.
        self._conflicts: tuple[object, dict[str, list[str]]] = None, {}

    def items(self, condition: str, *values: Any) -> list[Item]:
        return self.as_they_hold([self.checked_item(record) for record in self.select(condition, *values)])

    def checked_item(self, record: Record) -> Item:
        return self.with_staleness(self.item(record))

    def item(self, record: Record) -> Item:
        """Does not look at the files that the record cites."""
        extras = {
            "revision": record.revision,
            "plan": record.plan,
            "position": record.position,
            "source": self._public_id(record.source),
            "target": self._public_id(record.target),
            "relation": record.relation,
            "files": dict(record.files) or None,
            "trashed": record.trashed,
            "trash_reason": record.trash_reason,
            # Two entries in the trash may have had the same id in pi.md.
            "record": record.id if record.entry else None,
            "global": self.is_global or None,
        }
        details = {name: value for name, value in record.details.items() if name not in _NOT_SHOWN}
        details |= {name: value for name, value in extras.items() if value is not None}
        store = NOTES if record.entry else WORKSPACE
        return Item(
            record.public_id,
            record.kind,
            record.text,
            record.time,
            cwd=None if self.is_global else self._directory(record),
            agent=record.agent,
            session=record.session,
            branch=record.branch,
            author=record.author,
            key=record.key,
            status=record.status,
            tags=record.tags,
            pinned=record.pinned,
            details=details,
            other_store=None if store == kind_named(record.kind).store else store,
        )

    def with_staleness(self, item: Item) -> Item:
        """Marks an item of any project if a file that it cites has changed, and names those files."""
        files = item.details.get("files")
        if not files or not isinstance(files, Mapping) or item.cwd is None:
            return item
        root = find_project(Path(item.cwd)).root
        owner = self.project if root == self.project.root else Project(root=root, checkout=root)
        details = {name: value for name, value in item.details.items() if name != "changed_files"}
        if changed := citations.changed_files(files, owner):
            details["changed_files"] = changed
        return item._replace(stale=bool(changed), details=details)

    def as_they_hold(self, items: Sequence[Item]) -> list[Item]:
        """Adds to each item's details why it may not hold in the caller's checkout."""
        stated = {item.text for item in items if item.kind in ("fact", "lesson")}
        doubts = _Doubts(self, self._conflicting(stated) if stated else {})
        return [doubts.added_to(item) for item in items]

    def _conflicting(self, texts: Collection[str]) -> Mapping[str, list[str]]:
        """For each text, the ids of the facts and lessons that conflict with it. A picker asks at every key."""
        version = self.query("SELECT sequence, token FROM changes ORDER BY sequence DESC LIMIT 1")
        if self._conflicts[0] != version:
            self._conflicts = version, {}
        known = self._conflicts[1]
        if new := [text for text in texts if text not in known]:
            alike = f"SELECT id, text FROM records WHERE {FACT_OR_LESSON} AND {conflicts.MAY_CONFLICT}"
            statements = conflicts.Statements(self.query(alike, rows.to_json(new)))
            known |= {text: statements.conflicting(text) for text in new}
        return known

    def _directory(self, record: Record) -> str:
        """Always inside the project, whatever a database that came with a clone says."""
        return str(self.project.root) + os.path.normpath(f"/{record.cwd.lstrip('/')}").rstrip("/")

    def _public_id(self, record_id: str | None) -> str | None:
        if record_id and (record := self.get(record_id)):
            return record.public_id
        return record_id


class _Doubts:
    """For one list of items. git is asked only if one is from another branch."""

    def __init__(self, table: RecordTable, conflicting: Mapping[str, list[str]]) -> None:
        self._table = table
        self._project = table.project
        self._conflicting = conflicting

    def added_to(self, item: Item) -> Item:
        # A summary names its branch itself.
        if item.kind not in PROJECT_KINDS or item.kind in SUMMARY_KINDS:
            return item
        found = {}
        if item.is_global and item.key:
            for own in self._table.select(f"key = ? AND id != ? AND {LIVE}", item.key, item.id):
                found["overridden_by"] = own.id
        if item.branch and self._is_unmerged(item.branch) and self._is_ours(item):
            found["unmerged_branch"] = item.branch
        if item.kind in ("fact", "lesson") and (newer := self._newer_in_conflict(item)):
            found["outdated_by"] = newer.id
        return item._replace(details={**item.details, **found}) if found else item

    def _is_ours(self, item: Item) -> bool:
        return item.cwd is not None and find_project(Path(item.cwd)).root == self._project.root

    def _is_unmerged(self, branch: str | None) -> bool:
        return branch not in (None, self._branch) and branch in self._unmerged

    def _newer_in_conflict(self, item: Item) -> Record | None:
        """The newest. One from an unmerged branch outdates nothing here."""
        # A merge has found two texts for one key, and left the key to the later.
        if item.key and (key := item.key.removesuffix(f"~{item.short_id}")) != item.key:
            holders = self._table.select(f"key = ? AND {LIVE}", key) if self._is_ours(item) else []
            return next((holder for holder in holders if not _holds_beside(item.details, holder)), None)
        ids = self._conflicting[item.text]
        if not ids:
            return None
        places = ", ".join("?" * (len(ids) + 1))
        records = self._table.select(f"id IN ({places}) ORDER BY time DESC, rowid DESC", item.id, *ids)
        own = next((record for record in records if record.id == item.id), None)
        if own is None:
            return None
        for newer in records[: records.index(own)]:
            if not _stand_apart(own, newer) and not self._is_unmerged(newer.branch):
                return newer
        return None

    @cached_property
    def _branch(self) -> str | None:
        return self._project.branch()

    @cached_property
    def _unmerged(self) -> frozenset[str]:
        repository = self._project.repository
        return repository.unmerged_branches() if repository else frozenset()


def _stand_apart(older: Record, newer: Record) -> bool:
    """Their keys or files show that they speak of different things, or the person has said so."""
    if older.key and newer.key and older.key.casefold() != newer.key.casefold():
        return True
    if older.files and newer.files and older.files.keys().isdisjoint(newer.files):
        return True
    return _holds_beside(older.details, newer)


def _holds_beside(details: Mapping[str, Any], other: Record) -> bool:
    return other.id in str(details.get("holds_beside", ""))
