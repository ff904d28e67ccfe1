"""Making and correcting what is remembered, in the database and in pi.md alike."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from earmark import clock
from earmark.errors import Conflict, NotFound, Refused, StoreError
from earmark.item import SHORT_ID_LENGTH, Item
from earmark.kinds import NOTE_KINDS
from earmark.operations.browsing import Browsing
from earmark.operations.homes import entry_row_for, home_of, is_entry, notes_of
from earmark.operations.links import Links
from earmark.operations.trash import Trash
from earmark.stores.workspace import citations
from earmark.stores.workspace.checks import checked_name, checked_tags, checked_text, checked_word
from earmark.stores.workspace.journal import SOURCE_RELATION, Purpose
from earmark.stores.workspace.model import KNOWLEDGE_KINDS, LIVE, Record

CREATABLE_KINDS = (*KNOWLEDGE_KINDS, "decision", "gotcha", "todo", "note", "plan", "task")
_KNOWLEDGE = f"kind IN ('fact', 'lesson') AND {LIVE}"


class Remembered(NamedTuple):
    item: Item
    # "added", "superseded", "confirmed" (the key had this text already) or "duplicate" (nothing new stored).
    outcome: str
    # Records on the same subject that say something else.
    similar: Sequence[Item] = ()


class NearDuplicate(Refused):
    def __init__(self, stored: Item) -> None:
        super().__init__(f"Not stored, since it is nearly the same as the {stored.kind} {stored.short_id}.")
        self.stored = stored


class Records(Browsing, Trash):
    """Methods take an item as it was read, of any project, and give it as it is afterwards."""

    def remember(
        self,
        text: str,
        *,
        kind: str | None = None,
        key: str | None = None,
        files: Sequence[str] = (),
        tags: Iterable[str] = (),
        pin: bool = False,
    ) -> Remembered:
        """Stores a fact or lesson. A `key` that is a record's key or id replaces that record's text."""
        stores, workspace = self._stores, self._stores.workspace
        if kind not in (None, *KNOWLEDGE_KINDS):
            raise Refused(f"Only a fact or a lesson is remembered this way, not a {kind}.")
        text, new_tags = checked_text(text), checked_tags(tags)
        key = checked_name(key, "The key") if key and key.strip() else None
        _refuse_keyed_secret(key, text)
        cited = citations.cite(files, stores.cwd, stores.project)
        with workspace.writing():
            known, similar = (self._by_key(key, text), []) if key else self._alike(text)
            if known is None:
                record = workspace.add(kind or "fact", text, key=key, files=cited, tags=new_tags, pinned=pin)
                return Remembered(self._shown(record), "added", similar)
            marks: dict[str, Any] = {
                "tags": checked_tags([*known.tags, *new_tags]),
                "pinned": known.pinned or pin,
            }
            if key is None:
                renewed = citations.renewed(known.files, stores.project.checkout)
                record = workspace.change(known, "marked", files={**known.files, **renewed, **cited}, **marks)
                return Remembered(self._shown(record), "duplicate", similar)
            _refuse_keyed_secret(known.key, text)
            outcome = "confirmed" if known.text == text else "superseded"
            record = workspace.change(
                known,
                outcome,
                text=text,
                kind=kind or known.kind,
                key=known.key or (None if known.id.startswith(key.lower()) else key),
                files=cited or citations.renewed(known.files, stores.project.checkout),
                **marks | workspace.provenance(),
            )
            return Remembered(self._shown(record), outcome)

    def decide(
        self, title: str, why: str = "", tradeoffs: str = "", alternatives: Sequence[str] = ()
    ) -> Item:
        """Goes to pi.md, or to the database while the notes are off."""
        stores = self._stores
        title = checked_text(title, "The decision")
        if stores.notes.enabled:
            first_line, _, rest = title.partition("\n")
            entry = stores.notes.add_decision(first_line, f"{rest}\n{why}".strip(), tradeoffs, alternatives)
            return stores.workspace.annotated([entry])[0]
        parts = {"Why": why, "Trade-offs": tradeoffs, "Alternatives considered": "; ".join(alternatives)}
        lines = [title, *(f"{label}: {part}" for label, part in parts.items() if part.strip())]
        text = checked_text("\n".join(lines), "The decision")
        return self._shown(stores.workspace.add("decision", text))

    def report_progress(
        self, status: str, description: str, evidence: str = "", files: Sequence[str] = ()
    ) -> Item:
        """`status` is a word of the caller's choice, such as done or verified."""
        stores = self._stores
        status, text = checked_word(status, "The status"), checked_text(description, "The description")
        if status == "delete":
            raise Refused("`delete` cannot be a status, since it is the word that removes progress.")
        if evidence.strip():
            text = checked_text(f"{text}\nEvidence: {evidence.strip()}")
        cited = citations.cite(files, stores.cwd, stores.project)
        return self._shown(stores.workspace.add("progress", text, status=status, files=cited))

    def create(
        self,
        kind: str,
        text: str,
        *,
        source: Item | None = None,
        plan: Item | None = None,
        key: str | None = None,
    ) -> Item:
        """Any of CREATABLE_KINDS from one text, linked to its `source`. A task joins the active plan.

        Raises NearDuplicate for a fact or a lesson, unless it has a `key` as `remember` takes one.
        """
        stores, workspace = self._stores, self._stores.workspace
        if kind not in CREATABLE_KINDS:
            raise Refused(f"A {kind} cannot be created. Choose from: {', '.join(CREATABLE_KINDS)}.")
        if plan and (home := home_of(stores, plan)) is not stores:
            return Records(home, self._search).create(kind, text, source=source, plan=plan)
        text, links = checked_text(text), Links(stores, self._search)
        if kind in NOTE_KINDS and (kind != "decision" or stores.notes.enabled):
            if source is None or not workspace.enabled:
                return workspace.annotated([stores.notes.add(kind, text)])[0]
            with workspace.journal.meaning(Purpose(source=links.node(source))):
                return workspace.annotated([stores.notes.add(kind, text)])[0]
        with workspace.writing():
            item = self._create_record(kind, text, plan, key)
            if source and source.id != item.id:
                links.link(item, source, SOURCE_RELATION)
            return item

    def edit(self, item: Item, text: str) -> Item:
        """Raises Conflict if the text changed elsewhere since the item was read."""
        home, text = home_of(self._stores, item), checked_text(text)
        workspace = home.workspace
        if is_entry(item):
            return workspace.annotated([notes_of(home, item).edit(item.id, text, expected=item.text)])[0]
        with workspace.changing(item) as record:
            _refuse_keyed_secret(record.key, text)
            if record.text not in (item.text, text):
                raise Conflict(
                    f"The {item.kind} was changed elsewhere meanwhile. Read it again, then edit that."
                )
            if record.text != text:
                # A handoff stays that of its conversation, and in its place among the others.
                restated = {} if record.kind == "handoff" else workspace.provenance()
                files = citations.renewed(record.files, home.project.checkout)
                record = workspace.change(record, "edited", text=text, files=files, **restated)
            return workspace.with_staleness(workspace.item(record))

    def tag(self, item: Item, tags: Iterable[str]) -> Item:
        """Replaces the tags."""
        return self._mark(item, "tagged", tags=checked_tags(tags))

    def pin(self, item: Item, pinned: bool = True) -> Item:
        return self._mark(item, "pinned" if pinned else "unpinned", pinned=pinned)

    def confirm(self, item: Item) -> Item:
        """Says that it still holds, with its cited files as they are now."""
        files = citations.renewed(item.details.get("files", ()), home_of(self._stores, item).project.checkout)
        return self._mark(item, "confirmed", files=files, time=clock.now())

    def set_status(self, item: Item, status: str, reason: str = "") -> Item:
        """Of a plan, a task or a TODO. `open` and `done` suit all three, and `active` activates a plan."""
        home = home_of(self._stores, item)
        if item.kind != "todo":
            return home.workspace.plans.set_status(item, status, reason)
        if status not in ("open", "pending", "done"):
            raise Refused(
                f"A TODO of pi.md is open or done. To mark work {status}, make it a task of a plan."
            )
        return home.workspace.annotated([notes_of(home, item).set_done(item.id, status == "done")])[0]

    def move(self, item: Item, offset: int) -> Item:
        """Moves a task or a TODO by so many places."""
        home = home_of(self._stores, item)
        if item.kind == "todo":
            moved = notes_of(home, item).move(item.id, offset)
            # The order is pi.md's alone, so it can change while the database is off or unreadable.
            with suppress(Refused, StoreError), home.workspace.writing():
                home.workspace.change(entry_row_for(home, moved), "moved", before={})
            return home.workspace.annotated([moved])[0]
        if item.kind != "task":
            raise Refused(f"A {item.kind} has no place in an order; only tasks and TODOs have.")
        return home.workspace.plans.move(item, offset)

    def _create_record(self, kind: str, text: str, plan: Item | None, key: str | None) -> Item:
        plans = self._stores.workspace.plans
        if kind == "plan":
            return plans.create(text).item
        if kind == "task":
            return plans.add_tasks([text], plan.id if plan else "")[0]
        if kind == "decision":
            return self.decide(text)
        item = self.remember(text, kind=kind, key=key).item
        if item.text != text:
            raise NearDuplicate(item)
        return item

    def _mark(self, item: Item, action: str, **fields: Any) -> Item:
        home = home_of(self._stores, item)
        workspace = home.workspace
        if not is_entry(item):
            with workspace.changing(item) as record:
                return workspace.with_staleness(workspace.item(workspace.change(record, action, **fields)))
        if "file" not in item.details:
            raise NotFound(f"The {item.kind} {item.short_id} is in the trash. Restore it first.")
        entry = notes_of(home, item).item(item.id)
        with workspace.writing():
            workspace.change(entry_row_for(home, entry), action, **fields)
        return workspace.annotated([entry])[0]

    def _by_key(self, key: str, text: str) -> Record | None:
        workspace = self._stores.workspace
        if record := workspace.first(f"key = ? AND {LIVE} ORDER BY time DESC", key):
            return record
        by_id = workspace.starting_with(key, *KNOWLEDGE_KINDS) if len(key) >= SHORT_ID_LENGTH else []
        if len(by_id) == 1:
            return workspace.get(by_id[0].id)
        # The same words, stored earlier without a key, take this one instead of gaining a twin.
        return workspace.first(f"{_KNOWLEDGE} AND key IS NULL AND text = ?", text)

    def _alike(self, text: str) -> tuple[Record | None, list[Item]]:
        from earmark.stores.workspace.duplicates import compare

        workspace = self._stores.workspace
        stored = dict(
            workspace.query(f"SELECT id, text FROM records WHERE {_KNOWLEDGE} ORDER BY time DESC, id")
        )
        duplicate, similar = compare(text, stored) if stored else (None, [])
        return workspace.get(duplicate) if duplicate else None, [workspace.find(other) for other in similar]

    def _shown(self, record: Record) -> Item:
        workspace = self._stores.workspace
        return workspace.with_staleness(workspace.item(record))


def _refuse_keyed_secret(key: str | None, text: str) -> None:
    """A value that is harmless alone can be a secret under a key such as db_password."""
    from earmark.text.secrets import refuse_secrets

    if key:
        refuse_secrets(f"{key}: {text}")
