"""Merging two copies of a project's rows. The result is the same whichever side is ours.

Every change to a record leaves an event with a random id. A copy that has all the other's events is the
newer one; if each has an event that the other lacks, they were changed apart. No clock decides that.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from earmark.item import SHORT_ID_LENGTH, derived_id
from earmark.stores.base import ERASED, Event
from earmark.stores.workspace.bulk import Rows
from earmark.stores.workspace.marks import marks_in
from earmark.stores.workspace.model import LINK, NO_MAKER, Record
from earmark.stores.workspace.rows import record_row, to_json

CONFLICT_TAG = "conflict"

# What one side may change without disturbing the other's change to something else.
_INDEPENDENT = ("kind", "text", "key", "status", "position", "entry", "tags", "pinned", "details", "relation")
# Changing one of these says that the record is still wanted, and outweighs forgetting it elsewhere.
_SUBSTANCE = {"text", "status", "entry"}


def merge_rows(ours: Rows, theirs: Rows) -> tuple[Rows, list[tuple[Record, Record]]]:
    """Each conflict is the version that stays in force, and the one kept beside it or in its history."""
    merger = _Merger(ours, theirs)
    our_histories, their_histories = ours.histories(), theirs.histories()
    for record_id, record in ours.records.items():
        other = theirs.records.get(record_id)
        if other and other != record and record_id not in merger.tombstones:
            mine, yours = our_histories.get(record_id, {}), their_histories.get(record_id, {})
            merger.reconcile(_Version(record, _only_in(mine, yours)), _Version(other, _only_in(yours, mine)))
    merger.erase_unseen_twins(ours, theirs)
    merger.erase_unseen_twins(theirs, ours)
    merger.drop_erased()
    merger.separate_keys()
    merger.settle_plans()
    events = {id_: event for id_, event in merger.events.items() if event.item not in merger.tombstones}
    aliases = {id_: record for id_, record in merger.aliases.items() if record not in merger.tombstones}
    conflicts = [pair for pair in merger.conflicts if all(record.id in merger.records for record in pair)]
    return Rows(merger.records, events, aliases, merger.tombstones), conflicts


def survivor_of(rest: Record) -> tuple[Record, Event]:
    """What an erasure left of a record, as a new one that every machine derives alike."""
    survivor = rest._replace(id=derived_id("survivor", rest.id, rest.text), key=None, revision=1)
    if not rest.entry:
        survivor = survivor._replace(tags=(CONFLICT_TAG,))
    return survivor, _merge_event(derived_id("merged", survivor.id), survivor, {})


def _merge_event(event_id: str, record: Record, before: Mapping[str, Any]) -> Event:
    return Event(
        id=event_id,
        item=record.id,
        kind=record.kind,
        action="merged",
        time=record.updated,
        revision=record.revision,
        reason=None,
        before=before,
        **NO_MAKER,
    )


class _Version(NamedTuple):
    record: Record
    # The events that the other side lacks.
    news: list[Event]

    @property
    def changed(self) -> set[str]:
        # An update without old values only cut erased text out, which both versions have lost by now.
        is_rewritten = any(event.action == "updated" and event.before for event in self.news)
        rewritten = {"text", "details"} if is_rewritten else set()
        return rewritten | {name for event in self.news for name in event.before}

    @property
    def is_wanted(self) -> bool:
        is_back = any(event.action in ("added", "restored") for event in self.news)
        return self.record.trashed is None and (is_back or bool(self.changed & _SUBSTANCE))


def _only_in(events: Mapping[str, Event], others: Mapping[str, Event]) -> list[Event]:
    return [event for event in events.values() if event.id not in others]


def _how_far_cut(event: Event) -> tuple[bool, int, str]:
    """Two copies of an event differ only where a purge cut one."""
    text = event.before.get("text", "")
    return not event.before, -len(text.replace(ERASED, "")), text


def _twin_id(record_id: str, text: str) -> str:
    return derived_id(record_id, text)


def _recency(record: Record) -> tuple[int, int, str]:
    return record.updated, record.revision, to_json(record_row(record))


class _Merger:
    def __init__(self, ours: Rows, theirs: Rows) -> None:
        self.records = dict(ours.records)
        for record in theirs.records.values():
            self.records.setdefault(record.id, record)
        self.events = dict(ours.events)
        for event in theirs.events.values():
            self.events[event.id] = max(self.events.get(event.id, event), event, key=_how_far_cut)
        self.aliases = _least_of(ours.aliases, theirs.aliases)
        self.tombstones = _least_of(ours.tombstones, theirs.tombstones)
        self.conflicts: list[tuple[Record, Record]] = []

    def reconcile(self, *versions: _Version) -> None:
        if not all(version.news for version in versions):
            newer = max(versions, key=lambda v: (bool(v.news), v.record.revision, _recency(v.record)))
            self.records[newer.record.id] = newer.record
            return
        loser, winner = sorted(
            versions, key=lambda v: (v.is_wanted, v.record.trashed is not None, _recency(v.record))
        )
        record, other = winner.record, loser.record
        differing = {name for name in _INDEPENDENT if getattr(record, name) != getattr(other, name)}
        fields = {name: getattr(other, name) for name in differing & (loser.changed - winner.changed)}
        if "text" in fields:
            fields |= {"time": other.time, "files": other.files, "author": other.author}
        disputed = differing & loser.changed & winner.changed
        if "tags" in disputed:
            fields["tags"] = tuple(dict.fromkeys((*record.tags, *other.tags)))
        # The text of a pi.md entry is merged with its file.
        lost = {} if record.entry else {name: getattr(other, name) for name in sorted(disputed - {"tags"})}
        merged = self._change(record._replace(revision=max(record.revision, other.revision)), lost, **fields)
        if "text" in lost and record.kind != LINK:
            twin = other._replace(id=_twin_id(other.id, other.text), revision=0, pinned=False)
            is_second_active = twin.status == "active"
            # An earlier merge may have made it already.
            if twin.id not in self.records:
                self._keep_both(merged, twin._replace(status="open") if is_second_active else twin)
        elif lost.keys() & _SUBSTANCE or (
            winner.is_wanted and other.trashed is not None and not record.entry
        ):
            self.conflicts.append((merged, other))

    def erase_unseen_twins(self, eraser: Rows, other: Rows) -> None:
        """A conflict split a record in two. An erasure that does not say what it saw means both."""
        marked = {mark.owner for mark in marks_in(eraser.tombstones)}
        erased = (eraser.tombstones.keys() & other.records.keys()) - marked
        for record in other.records.values():
            if CONFLICT_TAG in record.tags and record.id not in eraser.records:
                for origin in erased:
                    if record.id == _twin_id(origin, record.text):
                        self.tombstones.setdefault(record.id, eraser.tombstones[origin])

    def drop_erased(self) -> None:
        """A link, or a task in the trash, goes with what it hangs on, wherever it was added."""
        while doomed := {
            record.id: self.tombstones[end]
            for record in self.records.values()
            for end in (record.target, record.source, record.plan, record.id)
            if end in self.tombstones
        }:
            for record_id, time in doomed.items():
                del self.records[record_id]
                self.tombstones[record_id] = time

    def separate_keys(self) -> None:
        """Each side gave the same key to a record of its own. The later one keeps it."""
        holders = defaultdict(list)
        for record in self._live():
            if record.key:
                holders[record.key.lower()].append(record)
        for twins in holders.values():
            *earlier, latest = sorted(twins, key=lambda record: (record.time, record.id))
            for record in earlier:
                if record.text == latest.text:
                    self._change(record, {}, trashed=latest.updated, trash_reason=f"the same as {latest.id}")
                else:
                    self._keep_both(self.records[latest.id], record)

    def settle_plans(self) -> None:
        active = [record for record in self._live() if record.kind == "plan" and record.status == "active"]
        for plan in sorted(active, key=_recency)[:-1]:
            self._change(plan, {"status": plan.status}, status="open")
        for task in self._live():
            owner = self.records.get(task.plan or "")
            if owner and owner.trashed is not None:
                self._change(task, {}, trashed=owner.trashed, details={**task.details, "with_plan": True})

    def _keep_both(self, kept: Record, other: Record) -> None:
        pair = []
        other_key = f"{other.key}~{other.id[:SHORT_ID_LENGTH]}" if other.key else other.key
        for record, key in ((kept, kept.key), (other, other_key)):
            fields = {"key": key, "tags": tuple(dict.fromkeys((*record.tags, CONFLICT_TAG)))}
            before = {name: getattr(record, name) for name in fields if getattr(record, name) != fields[name]}
            pair.append(self._change(record, before, **fields))
        self.conflicts.append((pair[0], pair[1]))

    def _change(self, record: Record, before: Mapping[str, Any], **fields: Any) -> Record:
        """With an event that every machine making this merge derives alike."""
        changed = record._replace(**fields, revision=record.revision + 1)
        event_id = derived_id("merged", record.id, changed.revision, record.updated, *sorted(fields))
        self.events[event_id] = _merge_event(event_id, changed, before)
        self.records[record.id] = changed
        return changed

    def _live(self) -> Iterable[Record]:
        return [record for record in self.records.values() if record.trashed is None]


def _least_of(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    return {**ours, **{id_: min(value, ours.get(id_, value)) for id_, value in theirs.items()}}
