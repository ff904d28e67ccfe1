"""Why a record may not hold here: its branch is unmerged, a newer one conflicts, or the project overrides it."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from earmark.item import Item
from earmark.kinds import PROJECT_KINDS
from earmark.stores.workspace.model import LIVE, Record
from earmark.system.project import Project, find_project

# They tell what happened in a conversation, and name its branch themselves.
_REPORTS = ("handoff", "session")


class Doubts:
    """For one list of items. git is asked only if one is from another branch."""

    def __init__(
        self, project: Project, select: Callable[..., list[Record]], conflicting: Mapping[str, list[str]]
    ) -> None:
        self._project = project
        self._select = select
        self._conflicting = conflicting

    def added_to(self, item: Item) -> Item:
        if item.kind not in PROJECT_KINDS or item.kind in _REPORTS:
            return item
        found = {}
        if item.is_global and item.key:
            for own in self._select(f"key = ? AND id != ? AND {LIVE}", item.key, item.id):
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
            holders = self._select(f"key = ? AND {LIVE}", key) if self._is_ours(item) else []
            return next((holder for holder in holders if not _holds_beside(item.details, holder)), None)
        ids = self._conflicting[item.text]
        if not ids:
            return None
        places = ", ".join("?" * (len(ids) + 1))
        records = self._select(f"id IN ({places}) ORDER BY time DESC, rowid DESC", item.id, *ids)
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
