"""Making, reading and correcting what a project remembers, in whichever store it is kept."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from earmark import clock
from earmark.arguments import MAX_ENTRY
from earmark.backend import Backend
from earmark.errors import Refused
from earmark.item import Item
from earmark.kinds import CREATABLE_KINDS, NOTE_KINDS, RECORD_KINDS, kind_named
from earmark.operations.links import Links
from earmark.operations.owed import store_if_owed, store_to_change
from earmark.search.query import Query
from earmark.search.syntax import MAX_QUERY_LENGTH
from earmark.stores.base import Store, Version
from earmark.stores.checks import checked_tags, checked_text
from earmark.stores.workspace import citations
from earmark.stores.workspace.facts import Remembered
from earmark.text.clean import is_blank, one_line
from earmark.text.words import fold

# The limit of a query counts an emoji twice.
_LONGEST_SUBSTRING = MAX_QUERY_LENGTH // 2


class Records:
    """Methods take an item as it was read, of any project, and give it as it is afterwards."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    # Making

    def remember(
        self,
        text: str,
        *,
        kind: str | None = None,
        key: str | None = None,
        files: Sequence[str] = (),
        tags: Iterable[str] = (),
        pin: bool = False,
        is_global: bool = False,
    ) -> Remembered:
        """Stores a fact or lesson. A `key` that is a record's key or id replaces that record's text."""
        home = self._backend.global_home if is_global else self._home_of_id(key or "")
        return home.workspace.facts.remember(text, kind=kind, key=key, files=files, tags=tags, pin=pin)

    def _home_of_id(self, key: str) -> Backend:
        """A global record's id names that record, while its key makes one of the project's own."""
        if re.fullmatch(r"[0-9a-fA-F]+", key := key.strip()):
            for home in self._backend.record_homes():
                if home.workspace.facts.with_id(key):
                    return home
        return self._backend

    def decide(
        self, title: str, why: str = "", tradeoffs: str = "", alternatives: Sequence[str] = ()
    ) -> Item:
        """Goes to pi.md, or to the database while the notes are off."""
        title = checked_text(title, "The decision", MAX_ENTRY)
        if self._backend.notes_setup.enabled:
            first_line, _, rest = title.partition("\n")
            return self._backend.notes.add_decision(
                first_line, f"{rest}\n{why}".strip(), tradeoffs, alternatives
            )
        parts = {"Why": why, "Trade-offs": tradeoffs, "Alternatives considered": "; ".join(alternatives)}
        lines = [title, *(f"{label}: {part}" for label, part in parts.items() if part.strip())]
        return self.create("decision", "\n".join(lines))

    def report_progress(
        self, status: str, description: str, evidence: str = "", files: Sequence[str] = ()
    ) -> Item:
        """`status` is a word of the caller's choice, such as done or verified."""
        return self._backend.workspace.add_progress(status, description, evidence, files)

    def create(
        self,
        kind: str,
        text: str,
        *,
        source: Item | None = None,
        plan: Item | None = None,
        key: str | None = None,
        files: Sequence[str] = (),
    ) -> Item:
        """Any of CREATABLE_KINDS from one text, linked to its `source`. A task joins the active plan.

        Raises NearDuplicate for a fact or a lesson, unless it has a `key` as `remember` takes one.
        Only those two can cite `files`.
        """
        if kind not in CREATABLE_KINDS:
            raise Refused(f"A {kind} cannot be created. Choose from: {', '.join(CREATABLE_KINDS)}.")
        home = self._backend.home_of(plan) if plan else self._backend
        if source:
            store_if_owed(home, source)
        source_id = Links(home).prepare_end(source) if source and home.workspace.enabled else None
        if files:
            return home.workspace.create(kind, text, source=source_id, plan=plan, key=key, files=files)
        return _store_for_new(home, kind).create(kind, text, source=source_id, plan=plan, key=key)

    # Correcting

    def edit(self, item: Item, text: str) -> Item:
        """Raises Conflict if the text changed elsewhere since the item was read."""
        return store_to_change(self._backend, item).edit(item, text)

    def tag(self, item: Item, tags: Iterable[str]) -> Item:
        """Replaces the tags."""
        return store_to_change(self._backend, item).mark(item, "tagged", tags=checked_tags(tags))

    def pin(self, item: Item, pinned: bool = True) -> Item:
        return store_to_change(self._backend, item).mark(
            item, "pinned" if pinned else "unpinned", pinned=pinned
        )

    def confirm(self, item: Item) -> Item:
        """Says that it still holds: on this branch, and with its cited files as they are now."""
        project = self._backend.home_of(item).project
        fields: dict[str, Any] = {"files": citations.renewed(item.details.get("files", ()), project)}
        if "unmerged_branch" in item.details:
            fields["branch"] = self._backend.table.provenance()["branch"]
        return store_to_change(self._backend, item).mark(item, "confirmed", time=clock.now(), **fields)

    def backdate(self, item: Item, time: int) -> Item:
        """Says that it was made at another time, as the demo's invented records were."""
        return store_to_change(self._backend, item).mark(item, "confirmed", time=time, created=time)

    def set_status(self, item: Item, status: str, reason: str = "") -> Item:
        """Of a plan, a task or a TODO. `open` and `done` suit all three, and `active` activates a plan."""
        return store_to_change(self._backend, item).set_status(item, status, reason)

    def toggle(self, item: Item) -> Item:
        return self.set_status(item, "open" if item.status == "done" else "done")

    def move(self, item: Item, offset: int) -> Item:
        """Moves a task or a TODO by so many places."""
        return store_to_change(self._backend, item).move(item, offset)

    # Reading

    def listed(self, *kinds: str, limit: int = 100_000) -> list[Item]:
        """This project's and the global ones, newest first."""
        if set(kinds) <= set(RECORD_KINDS):
            found = (home.workspace.newest(kinds, limit) for home in self._backend.record_homes())
            return sorted(chain(*found), key=lambda item: -(item.time or 0))[:limit]
        return self._backend.find(Query("", "project", kinds, limit=limit)).items

    def retrieve(self, query: Query) -> list[tuple[Item, tuple[str, ...]]]:
        """Exact id or key, then full text; failing both, substring. Each hit comes with the words that matched."""
        if not is_blank(query.text) and (answers := self._backend.ask(query)):
            return [(answer.item, answer.matched) for answer in answers]
        literal = fold(one_line(query.text))
        # Typed search finds the inside of words, but also reads signs as syntax and forgives typing errors.
        terms = " ".join(re.sub(r'["!:]', " ", literal[:_LONGEST_SUBSTRING]).split())
        found = self._backend.find(query._replace(text=terms)).items
        matched = (literal,) if literal else ()
        return [(item, matched) for item in found if literal in fold(one_line(item.text))]

    def history(self, item: Item) -> list[Version]:
        """Newest first."""
        backend = self._backend
        versions = backend.store_of(item).history(item)
        if item.kind == "handoff" and backend.author == "model" and backend.personal.hidden("message"):
            # Any of them may repeat what is hidden.
            return [version._replace(text="") for version in versions]
        return versions

    def events(self, limit: int = 50) -> list[Version]:
        """The project's latest changes, newest first."""
        table, links = self._backend.table, Links(self._backend)
        latest = table.latest_events(limit)
        versions: dict[str, Version] = {}
        for record in filter(None, map(table.get, {event.item for event in latest})):
            text = record.text or record.relation or ""
            # The text of a live entry is in pi.md.
            if record.entry and not record.trashed and (entry := links.end(record.id)):
                text = entry.text
            versions |= {version.event.id: version for version in table.versions(record, text)}
        return [versions[event.id] for event in latest if event.id in versions]

    def statistics(self) -> dict[str, int]:
        """How many of each kind this project holds, and of links, events and the trash."""
        counts = dict.fromkeys((*RECORD_KINDS, *NOTE_KINDS, "link"), 0) | self._backend.workspace.counts()
        return counts | {kind: self._backend.count(Query("", "project", (kind,))) for kind in NOTE_KINDS}


def _store_for_new(home: Backend, kind: str) -> Store:
    if kind == "decision" and not home.notes_setup.enabled:
        return home.workspace
    return home.store_named(kind_named(kind).store)
