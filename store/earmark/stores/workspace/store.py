"""A project's records: facts, lessons, plans, tasks, progress, handoffs and links."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from earmark import clock
from earmark.arguments import SOURCE_RELATION
from earmark.errors import Conflict, NearDuplicate, NotFound, Refused
from earmark.item import Item, random_id
from earmark.stores.base import EraseTarget, Store, Version
from earmark.stores.checks import checked_reason, checked_text, checked_word, refuse_keyed_secret
from earmark.stores.workspace import citations
from earmark.stores.workspace.facts import Facts
from earmark.stores.workspace.handoff_layout import passages_in
from earmark.stores.workspace.handoffs import StoredHandoffs
from earmark.stores.workspace.items import ItemTable
from earmark.stores.workspace.links import LinkRows
from earmark.stores.workspace.model import FACT_OR_LESSON, LINK, LIVE, Record
from earmark.stores.workspace.plans import StoredPlans
from earmark.stores.workspace.rows import PUT_UNSCRUBBED
from earmark.stores.workspace.source import latest_change


class Workspace(Store):
    def __init__(self, table: ItemTable) -> None:
        self.table = table
        self.facts = Facts(table)
        self.plans = StoredPlans(table)
        self.handoffs = StoredHandoffs(table)
        self.links = LinkRows(table)

    @property
    def path(self) -> Path:
        return self.table.file.path

    @property
    def enabled(self) -> bool:
        return self.table.file.enabled

    @property
    def exists(self) -> bool:
        """Whether the caller can find anything in it."""
        return bool(latest_change(self.table))

    def transaction(self) -> AbstractContextManager[object]:
        """The writes in the block happen together or not at all."""
        return self.table.writing()

    # Finding

    def with_key(self, key: str) -> list[Item]:
        return self.table.items(f"key = ? AND {LIVE}", key)

    def newest(self, kinds: Sequence[str], limit: int) -> list[Item]:
        of_kind = f"kind IN ({', '.join('?' * len(kinds))})"
        order = "ORDER BY time DESC, rowid DESC LIMIT ?"
        return self.table.items(f"{of_kind} AND entry IS NULL AND {LIVE} {order}", *kinds, limit)

    def in_doubt(self) -> list[Item]:
        """The facts and lessons that are stale, or that a newer one conflicts with. The newest first."""
        stated = self.table.items(f"{FACT_OR_LESSON} ORDER BY time DESC")
        return [item for item in stated if item.stale or "outdated_by" in item.details]

    def pinned_ids(self, limit: int) -> list[str]:
        """Of records and of pi.md's entries, the newest first."""
        pinned = self.table.select(f"pinned AND {LIVE} ORDER BY time DESC LIMIT ?", limit)
        return [record.public_id for record in pinned]

    def counts(self) -> dict[str, int]:
        """How many live records there are of each kind, and how many events and items in the trash."""
        by_kind = f"SELECT kind, count(*) FROM records WHERE entry IS NULL AND {LIVE} GROUP BY kind"
        counts = dict(self.table.query(by_kind)) | {"event": 0, "trash": 0}
        for events, trashed in self.table.query(
            "SELECT (SELECT count(*) FROM events), count(trashed) FROM records"
        ):
            counts |= {"event": events, "trash": trashed}
        return counts

    def last_erasure(self) -> int:
        """When text was last erased here, or an erasure arrived, by this machine's clock; 0 if never."""
        # A database of an earlier version has only the tombstones. A time to come is a wrong clock's.
        found = self.table.query(
            "SELECT coalesce("
            "(SELECT value FROM meta WHERE name = 'erased' AND CAST(value AS INTEGER) <= ?1), "
            "(SELECT max(time) FROM tombstones WHERE time <= ?1))",
            clock.now(),
        )
        return int(found[0][0] or 0) if found else 0

    def history(self, item: Item) -> list[Version]:
        record = self.table.get(item.id)
        return self.table.versions(record, record.text) if record else []

    def prepare_link(self, item: Item) -> str:
        if item.kind == LINK:
            raise Refused("A link cannot be the end of another link.")
        with self.table.changing(item) as record:
            return record.id

    # Making and changing

    def create(
        self,
        kind: str,
        text: str,
        *,
        source: str | None,
        plan: Item | None,
        key: str | None,
        files: Sequence[str] = (),
    ) -> Item:
        """Raises NearDuplicate for a fact or a lesson that is stored already, unless it has a key."""
        text = checked_text(text)
        with self.transaction():
            if kind == "plan":
                item = self.plans.create(text).item
            elif kind == "task":
                [item] = self.plans.add_tasks([text], plan)
            elif kind in ("fact", "lesson"):
                item = self.facts.remember(text, kind=kind, key=key, files=files).item
                if item.text != text:
                    reason = f"Not stored, since it is nearly the same as the {item.kind} {item.short_id}."
                    raise NearDuplicate(reason, item.id)
            else:
                item = self.table.item(self.table.add(kind, text))
            if source and source != item.id:
                self.links.add(item.id, source, SOURCE_RELATION)
            return item

    def add_progress(self, status: str, description: str, evidence: str, files: Sequence[str]) -> Item:
        status, text = checked_word(status, "The status"), checked_text(description, "The description")
        if status == "delete":
            raise Refused("`delete` cannot be a status, since it is the word that removes progress.")
        if evidence.strip():
            text = checked_text(f"{text}\nEvidence: {evidence.strip()}")
        cited = citations.cite(files, self.table.caller.cwd, self.table.project)
        return self.table.checked_item(self.table.add("progress", text, status=status, files=cited))

    def edit(self, item: Item, text: str) -> Item:
        table, text = self.table, checked_text(text)
        with table.changing(item) as record:
            refuse_keyed_secret(record.key, text)
            if record.text not in (item.text, text):
                raise Conflict(
                    f"The {item.kind} was changed elsewhere meanwhile. Read it again, then edit that."
                )
            if record.text != text:
                # A handoff stays that of its conversation, and in its place among the others.
                if record.kind == "handoff":
                    details = {name: part for name, part in record.details.items() if name != "digest"}
                    restated: dict[str, Any] = {"details": details}
                else:
                    restated = table.provenance()
                files = citations.renewed(record.files, table.project)
                record = table.change(record, "edited", text=text, files=files, **restated)
            return table.checked_item(record)

    def mark(self, item: Item, action: str, **fields: Any) -> Item:
        with self.table.changing(item) as record:
            return self.table.checked_item(self.table.change(record, action, **fields))

    def set_status(self, item: Item, status: str, reason: str) -> Item:
        if item.kind not in ("plan", "task"):
            return super().set_status(item, status, reason)
        return self.plans.set_status(item, status, reason)

    def move(self, item: Item, offset: int) -> Item:
        if item.kind != "task":
            return super().move(item, offset)
        return self.plans.move(item, offset)

    # Removing

    def trash(self) -> list[Item]:
        """A plan stands for the tasks that went with it."""
        trashed = self.table.select("entry IS NULL AND trashed IS NOT NULL ORDER BY rowid DESC")
        return [self.table.item(record) for record in trashed if not record.details.get("with_plan")]

    def trashed_once_named(self, prefix: str) -> list[Item]:
        """All in the trash, entries of pi.md too, whose present or former id starts so. The latest is last."""
        has_id = (
            "instr(coalesce(entry, id), ?1) = 1 OR id IN (SELECT record FROM aliases WHERE instr(id, ?1) = 1)"
        )
        return self.table.items(f"trashed IS NOT NULL AND ({has_id}) ORDER BY trashed", prefix)

    def forget(self, item: Item, reason: str) -> None:
        """A plan takes its tasks along."""
        table, reason, now = self.table, checked_reason(reason), clock.now()
        with table.changing(item) as record:
            for task in table.select(f"plan = ? AND {LIVE}", record.id):
                table.change(task, "forgotten", trashed=now, details={**task.details, "with_plan": True})
            table.change(record, "forgotten", reason, trashed=now, trash_reason=reason or None)

    def restore(self, item: Item) -> Item:
        table = self.table
        with table.writing():
            record = table.first("id = ? AND trashed IS NOT NULL", item.id)
            if record is None:
                raise NotFound(f"The {item.kind} {item.short_id} is not in the trash.")
            status = table.admitted(record).status
            for task in table.select("plan = ? AND trashed IS NOT NULL", record.id):
                details = dict(task.details)
                if details.pop("with_plan", False):
                    table.change(task, "restored", trashed=None, details=details)
            restored = table.change(record, "restored", trashed=None, trash_reason=None, status=status)
            return table.checked_item(restored)

    def erase_target(self, item: Item) -> EraseTarget:
        record = self.table.get(item.id)
        if record is None:
            raise NotFound(f"The {item.kind} {item.short_id} has been erased already.")
        texts = [item.text, *self.table.all_texts(record)]
        if item.kind != "handoff":
            return EraseTarget(item.id, texts=texts, passages=texts)
        return EraseTarget(item.id, handoffs={item.session or "": texts}, passages=passages_in(texts))

    def erase(self, item: Item) -> Sequence[str]:
        table = self.table
        with table.writing():
            if item.kind not in ("handoff", LINK) and (record := table.get(item.id)):
                table.cut_from_histories(table.all_texts(record), spared=item.id)
            table.erase(item.id)
        return []

    def clear_target(self) -> EraseTarget:
        """pi.md loses only what it copied: the handoffs, and the titles of decisions now in the trash."""
        table = self.table
        table.refuse_if_closed()
        handoffs: dict[str, list[str]] = {}
        titles, passages = [], []
        for record in self._cleared():
            if record.kind == "handoff":
                handoffs.setdefault(record.session or "", []).extend(table.all_texts(record))
                # The rest is the conversation's own, and stays searchable.
                passages.append(record.details.get("note", ""))
                continue
            texts = table.all_texts(record)
            passages += texts
            if record.kind == "decision" and record.trashed is not None:
                titles += [text.partition("\n")[0] for text in texts]
        return EraseTarget(texts=titles, handoffs=handoffs, passages=passages, files=[self.path])

    def clear(self) -> int:
        """Erases all records, links, trash and history, and returns how many records that were."""
        if not self.exists:
            return 0
        with self.table.writing() as connection:
            records = self._cleared()
            for record in records:
                self.table.erase(record.id)
            connection.execute("DELETE FROM events")
            connection.execute("DELETE FROM intents")
            # What was said before this moment stays out of later handoffs, and the files get scrubbed.
            moment = random_id()
            self.table.add_tombstones({moment: clock.now()})
            connection.execute(PUT_UNSCRUBBED, (moment,))
        return len(records)

    def _cleared(self) -> list[Record]:
        return self.table.select("entry IS NULL OR trashed IS NOT NULL ORDER BY time DESC")

    def needs_scrubbing(self) -> bool:
        """Whether erased text may linger in the file's free pages or its log."""
        return bool(self.table.query("SELECT 1 FROM unscrubbed"))
