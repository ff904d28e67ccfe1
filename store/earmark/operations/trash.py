"""Removing records, links and pi.md entries: to the trash and back, or for good."""

from collections.abc import Sequence
from typing import NamedTuple

from earmark import clock
from earmark.errors import Busy, Conflict, NotFound, Refused
from earmark.item import Item, random_id
from earmark.kinds import KINDS
from earmark.operations.aftercare import copies_to_spare, ensure_backups, finish_erasure
from earmark.operations.erasure import (
    blank_summaries,
    blank_summaries_of,
    distinctive_lines,
    erase_from_handoffs,
    plain_stretches,
    spellings,
)
from earmark.operations.homes import home_of, is_entry, notes_of, record_of
from earmark.operations.traces import transcripts_repeating
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.stores.directory import Stores
from earmark.stores.notes.snippets import Snippet
from earmark.stores.workspace.checks import checked_reason
from earmark.stores.workspace.handoff_layout import said_in
from earmark.stores.workspace.journal import Purpose
from earmark.stores.workspace.model import LIVE, Record
from earmark.text.clean import one_line

# Each text costs a search of the transcripts, so a clear looks for the newest ones only.
MAX_TEXTS_SOUGHT = 500
_PHRASE_WORDS = 12


class Erasure(NamedTuple):
    # Records and links, those in the trash included.
    erased: int
    # Where the text still stands: in transcripts, which are never changed, and in other items.
    transcripts: list[str]
    copies: list[Item]


class Trash:
    """The removing part of `Records`."""

    def __init__(self, stores: Stores, search: Search) -> None:
        self._stores = stores
        self._search = search

    def forget(self, item: Item, reason: str = "") -> None:
        """Moves it to the trash; a plan takes its tasks along."""
        home, reason = home_of(self._stores, item), checked_reason(reason)
        workspace = home.workspace
        if is_entry(item):
            if not workspace.enabled:
                raise Refused(
                    "There is no trash while workspace.enabled is false. Turn it on, or use --purge."
                )
            with workspace.journal.meaning(Purpose(reason=reason)):
                notes_of(home, item).remove(item.id)
            return
        with workspace.changing(item) as record:
            now = clock.now()
            for task in workspace.select(f"plan = ? AND {LIVE}", record.id):
                workspace.change(task, "forgotten", trashed=now, details={**task.details, "with_plan": True})
            workspace.change(record, "forgotten", reason, trashed=now, trash_reason=reason or None)

    def trash(self) -> list[Item]:
        """This project's, last forgotten first. A plan stands for the tasks that went with it."""
        records = self._stores.workspace.select("trashed IS NOT NULL ORDER BY trashed DESC, rowid DESC")
        return [
            self._stores.workspace.item(record) for record in records if not record.details.get("with_plan")
        ]

    def restore(self, item: Item) -> Item:
        """Takes an item of `trash`, or the item as it was before it was forgotten."""
        home = home_of(self._stores, item)
        workspace = home.workspace
        if is_entry(item):
            record = _trashed(home, item)
            place = workspace.item(record)
            with workspace.journal.meaning(Purpose(restores=record.id)):
                entry = notes_of(home, place).restore(Snippet(**record.details["snippet"]))
            return workspace.annotated([entry])[0]
        with workspace.writing():
            record = _trashed(home, item)
            _refuse_clash(home, record)
            is_displaced = record.kind == "plan" and record.status == "active" and workspace.plans.active()
            status = "open" if is_displaced else record.status
            for task in workspace.select("plan = ? AND trashed IS NOT NULL", record.id):
                details = dict(task.details)
                if details.pop("with_plan", False):
                    workspace.change(task, "restored", trashed=None, details=details)
            workspace.change(record, "restored", trashed=None, trash_reason=None, status=status)
            return workspace.find(record.id)

    def purge(self, item: Item) -> Erasure:
        """Erases a live or forgotten item, its history, and what our summaries and backups hold of it."""
        home = home_of(self._stores, item)
        workspace, is_live_entry = home.workspace, "file" in item.details
        record = record_of(home, item)
        if record is None and not is_live_entry:
            raise NotFound(f"The {item.kind} {item.short_id} has been erased already.")
        texts = list(dict.fromkeys(filter(None, [item.text, *(_texts(home, record) if record else ())])))
        lines = distinctive_lines(texts)
        ensure_backups(home)
        spared = copies_to_spare(home, lines or texts)
        # Copies go before the original, so that a purge that was cut short can be repeated.
        if item.kind == "handoff":
            blank_summaries_of(home, self._search, {item.session or "": texts})
            texts = [part for text in texts for part in said_in(text) if " " in part]
        else:
            blank_summaries(home, self._search, lines, spared=item.id)
            erase_from_handoffs(workspace, lines, spared=item.id)
        workspace.file.backups.erase(plain_stretches(lines or texts), spared)
        if is_live_entry:
            with workspace.journal.meaning(Purpose(erases=True)):
                notes_of(home, item).remove(item.id)
        elif record:
            workspace.erase(record.id)
        return self._scrub(home, 1, texts)

    def clear(self) -> Erasure:
        """Erases this project's records, links, trash and history. pi.md loses only what we copied from them."""
        workspace = self._stores.workspace
        workspace.file.refuse_if_off()
        doomed: list[Record] = []
        texts: list[str] = []
        ensure_backups(self._stores)
        workspace.file.backups.erase_copies_of(workspace.path)
        if workspace.stamp():
            self._blank_session_log()
            with workspace.writing() as connection:
                doomed = workspace.select("entry IS NULL OR trashed IS NOT NULL ORDER BY time DESC")
                texts = [
                    text for record in doomed[:MAX_TEXTS_SOUGHT] for text in _stated(self._stores, record)
                ]
                for record in doomed:
                    workspace.erase(record.id)
                connection.execute("DELETE FROM events")
                connection.execute("DELETE FROM intents")
                # What was said before this moment stays out of later handoffs, and the files get scrubbed.
                moment = random_id()
                connection.execute("INSERT INTO tombstones VALUES (?, ?)", (moment, clock.now()))
                connection.execute("INSERT INTO unscrubbed VALUES (?)", (moment,))
        return self._scrub(self._stores, len(doomed), texts)

    def _blank_session_log(self) -> None:
        """It repeats the handoffs, and the titles of decisions that are now in the trash."""
        home = self._stores
        handoffs: dict[str, list[str]] = {}
        for handoff in home.workspace.select("kind = 'handoff'"):
            handoffs.setdefault(handoff.session or "", []).extend(_texts(home, handoff))
        blank_summaries_of(home, self._search, handoffs)
        decisions = home.workspace.select("kind = 'decision' AND trashed IS NOT NULL")
        titles = (text.partition("\n")[0] for decision in decisions for text in _texts(home, decision))
        blank_summaries(home, self._search, distinctive_lines(titles), spared="")

    def _scrub(self, home: Stores, erased: int, texts: Sequence[str]) -> Erasure:
        search = self._search
        texts = list(dict.fromkeys(filter(None, texts)))[:MAX_TEXTS_SOUGHT]
        sought = spellings(texts)[: 2 * MAX_TEXTS_SOUGHT]
        messages = search.scrub(sought)
        finish_erasure(home)
        if home.workspace.query("SELECT 1 FROM unscrubbed"):
            raise Busy(
                f"The text is erased, but {home.workspace.path}-wal holds traces while another process uses it. "
                "The next earmark command removes them."
            )
        transcripts = {found.key for message in messages for found in search.transcripts_holding(message.id)}
        transcripts.update(transcripts_repeating(home, search, sought))
        return Erasure(erased, sorted(transcripts), self._copies(texts))

    def _copies(self, texts: Sequence[str]) -> list[Item]:
        """Saved messages, notes and records that say the same, and are the person's to remove."""
        found: dict[str, Item] = {}
        kinds = tuple(kind for kind in KINDS if kind != "message")
        for line in distinctive_lines(text.partition("\n")[0] for text in texts):
            phrase = " ".join(line[:200].replace('"', " ").split()[:_PHRASE_WORDS])
            hits = self._search.find(Query(f'"{phrase}"', "project", kinds, limit=20)).items
            found |= {hit.id: hit for hit in hits if line in one_line(hit.text)}
        return list(found.values())


def _trashed(home: Stores, item: Item) -> Record:
    record = record_of(home, item)
    if "file" in item.details:
        record = home.workspace.first("entry = ? AND trashed IS NOT NULL ORDER BY trashed DESC", item.id)
    if record is None or record.trashed is None:
        raise NotFound(f"The {item.kind} {item.short_id} is not in the trash.")
    return record


def _refuse_clash(home: Stores, record: Record) -> None:
    workspace = home.workspace
    if record.key and (successor := workspace.first(f"key = ? AND {LIVE}", record.key)):
        raise Conflict(f"The key {record.key!r} now belongs to {successor.id}. Forget that one first.")
    if record.plan and not workspace.starting_with(record.plan):
        raise Conflict(f"This task's plan is in the trash. Restore {record.plan} first.")
    if record.kind == "handoff" and (
        newer := workspace.handoffs.of_session(record.agent or "", record.session or "")
    ):
        raise Conflict(f"That conversation has a newer handoff, {newer.id}. Forget that one first.")


def _texts(home: Stores, record: Record) -> list[str]:
    """All that it and its tasks say or once said."""
    records = [record, *home.workspace.select("plan = ?", record.id)]
    earlier = [event.before.get("text", "") for each in records for event in home.workspace.events(each.id)]
    return [*(each.text for each in records), *earlier, *(each.details.get("reason", "") for each in records)]


def _stated(home: Stores, record: Record) -> list[str]:
    """Of a handoff only the note: the rest is the conversation's own, and a clear leaves that searchable."""
    return [record.details.get("note", "")] if record.kind == "handoff" else _texts(home, record)
