"""What the model is told unasked: a briefing for the session, and with each prompt what bears on it."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from earmark.backend import Backend
from earmark.context.block import Block, Entry, Injection, Weigh, make_entry, pack, version
from earmark.context.intent import Intent, read_intent
from earmark.context.relevance import MOST_RECALLED, relevant
from earmark.errors import StoreError
from earmark.item import Item
from earmark.kinds import PROJECT_KINDS, PROMOTED_KINDS
from earmark.policy import RECALLED_KINDS
from earmark.search.query import Query, Scored

# The rest of the budget is kept for each prompt.
_BRIEFING_SHARE = 0.6
_MOST_PINNED = 500
_READABLE = Query("", "project", PROJECT_KINDS, explores=False)
_RECALLABLE = _READABLE._replace(kinds=RECALLED_KINDS)
# Stands in for the id of the one line that is no record.
_LANGUAGE = "language"
# Between the briefing and the recall.
_GAP = 2

# The version of each record, by id.
Versions = Mapping[str, str]


class BriefingChanges(NamedTuple):
    """What has become of the records in a briefing."""

    corrections: list[Entry]
    # Forgotten, or no longer for a model to read.
    gone: list[str]


class Context:
    """It reads as a model does, and writes nothing."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend.for_model()

    @property
    def budget(self) -> int:
        return self._backend.policy.unasked_characters

    def preview(self, prompt: str = "") -> Injection:
        """Exactly what a new session's model would be told with this prompt."""
        briefing = self.briefing()
        recall = self.recall(
            read_intent(prompt, is_opening=True), briefing.versions, spent=len(briefing.text)
        )
        return Injection(briefing, recall, self.budget)

    def briefing(self, seen: Versions | None = None, limit: int | None = None, weigh: Weigh = len) -> Block:
        """Leaves out what is `seen`. `limit` is an agent's own, in the units of `weigh`."""
        entries = self._news(self._briefing_entries(), seen or {}) if self.budget else []
        return _fitted(entries, self.briefing_budget, limit, weigh)

    @property
    def briefing_budget(self) -> int:
        return int(self.budget * _BRIEFING_SHARE)

    def changes_since(self, briefed: Versions) -> BriefingChanges:
        current = self._backend.with_ids(list(briefed), _READABLE) if self.budget else []
        corrections = [
            make_entry(item, "changed since the briefing", f"corrected {item.kind}")
            for item in current
            if version(item) != briefed[item.id]
        ]
        if any(item.kind == "plan" and item.status != "active" for item in current):
            corrections += self._plan_entries()
        return BriefingChanges(
            corrections, sorted(briefed.keys() - {_LANGUAGE, *(item.id for item in current)})
        )

    def recall(
        self,
        intent: Intent,
        seen: Versions,
        *,
        spent: int,
        updates: Iterable[Entry] = (),
        limit: int | None = None,
        weigh: Weigh = len,
    ) -> Block:
        """`spent` is the briefing's size, and `updates` to it go first. Small talk brings nothing at all."""
        room = self._room_after(spent)
        if room <= 0 or (intent.resume == "no" and not intent.subject):
            return Block()
        entries = [*updates, *self._language_entries()]
        if intent.resume != "no":
            entries += self._resuming(intent, min(room, limit or room), weigh)
        if intent.subject:
            entries += self._bearing_on(intent.subject)
        return self.fitted_news(entries, seen, spent=spent, limit=limit, weigh=weigh)

    def _bearing_on(self, subject: str) -> list[Entry]:
        reasons = {item.id: reason for item, reason in relevant(subject, self.candidates(subject))}
        checked = {item.id: item for item in self._backend.with_ids(list(reasons), _RECALLABLE)}
        return [make_entry(checked[id_], reason) for id_, reason in reasons.items() if id_ in checked]

    def candidates(self, subject: str) -> list[Scored]:
        """The records among which recall chooses."""
        return self._backend.ask(
            _RECALLABLE._replace(text=subject, limit=3 * MOST_RECALLED, with_doubts=False)
        )

    def fitted_news(
        self, entries: Iterable[Entry], seen: Versions, *, spent: int, limit: int | None, weigh: Weigh
    ) -> Block:
        """Those that the model lacks, as far as the turn's budget goes."""
        return _fitted(self._news(entries, seen), self._room_after(spent), limit, weigh)

    def _room_after(self, spent: int) -> int:
        return self.budget - spent - _GAP if spent else self.budget

    def _news(self, entries: Iterable[Entry], seen: Versions) -> list[Entry]:
        """Less what the model was told, and what its agent loads from an instruction file."""
        unseen = _unseen(entries, seen)
        # A correction or a withdrawal concerns what it was told.
        records = [
            entry.item
            for entry in unseen
            if entry.item.kind in PROMOTED_KINDS and entry.item.id not in seen and entry.item.id != _LANGUAGE
        ]
        if not records:
            return unseen
        # Slow to load, and most prompts recall nothing.
        from earmark.context.instructed import instructed_ids

        instructed = instructed_ids(self._backend, records)
        return [entry for entry in unseen if entry.item.id not in instructed]

    def _briefing_entries(self) -> Iterator[Entry]:
        if scope := self._scope():
            untitled = scope._replace(text=scope.text.removeprefix(scope.details.get("title", "")))
            yield make_entry(untitled, "the project's scope", "project scope")._replace(item=scope)
        yield from self._language_entries()
        yield from self._plan_entries()
        yield from (make_entry(item, "pinned", f"pinned {item.kind}") for item in self._pinned())

    def _language_entries(self) -> list[Entry]:
        advice = self._backend.notes_setup.language_advice()
        return [make_entry(Item(_LANGUAGE, "note", advice), "the language of the notes")] if advice else []

    def _scope(self) -> Item | None:
        """Of this directory's pi.md, else of the nearest one above it in the project."""
        project, cwd = self._backend.project, self._backend.cwd
        above = [
            folder.relative_to(project.checkout)
            for folder in (cwd, *cwd.parents)
            if folder.is_relative_to(project.checkout)
        ]
        notes = self._backend.find(_READABLE._replace(kinds=("note",), limit=10_000)).items
        scopes = {
            Path(note.cwd): note for note in notes if note.cwd and note.details.get("section") == "scope"
        }
        folders = (top / folder for folder in above for top in (project.checkout, project.root))
        return next((scopes[folder] for folder in folders if folder in scopes), None)

    def _plan_entries(self) -> list[Entry]:
        plan = self._backend.workspace.plans.active() if _has_records(self._backend) else None
        if plan is None:
            return []
        entries = [make_entry(plan.item, "the active plan", "active plan")]
        if task := plan.next_task:
            entries.append(make_entry(task, "the active plan's next step", "next task"))
        return entries

    def _pinned(self) -> list[Item]:
        """The project's own come first."""
        homes = filter(_has_records, self._backend.record_homes())
        ids = [id_ for home in homes for id_ in home.workspace.pinned_ids(_MOST_PINNED)]
        # The database also holds the pins of pi.md's entries; the index has the entries themselves.
        pinned = self._backend.with_ids(ids, _READABLE)
        return sorted(pinned, key=lambda item: (item.is_global, -(item.time or 0), item.id))

    def _resuming(self, intent: Intent, room: int, weigh: Weigh) -> list[Entry]:
        # Slow to load, and most prompts never need them.
        from earmark.context.handoff_text import shortenings, still_true
        from earmark.context.handoffs import Handoffs

        handoff, reason = None, "the prompt asks to resume"
        query = _READABLE._replace(text=intent.subject, kinds=("handoff",), limit=MOST_RECALLED)
        if intent.subject and (about := relevant(query.text, self._backend.ask(query))):
            handoff, reason = about[0][0], f"{reason}, and {about[0][1]}"
        else:
            handoffs = Handoffs(self._backend)
            with contextlib.suppress(StoreError):
                if intent.subject and (handoff := handoffs.about(intent.subject)):
                    reason += ", and names its subject"
                elif intent.resume == "yes":
                    handoff = handoffs.last()
        if handoff is None:
            return self._plan_entries() if intent.resume == "yes" else []
        mentioned = self._backend.with_ids(list(handoff.details.get("mentions", ())), _READABLE)
        for text in shortenings(still_true(handoff, mentioned)):
            # The entry keeps the stored item, whose version marks it as told.
            entry = make_entry(handoff._replace(text=text), reason)._replace(item=handoff)
            if pack([entry], room, weigh).entries:
                break
        return [entry, *self._plan_entries()]


def _has_records(home: Backend) -> bool:
    try:
        return home.workspace.exists
    except StoreError:
        # The notes are still worth telling, and the search reports what is wrong with the database.
        return False


def _unseen(entries: Iterable[Entry], seen: Versions) -> list[Entry]:
    unseen: dict[str, Entry] = {}
    for entry in entries:
        if seen.get(entry.item.id) != version(entry.item):
            unseen.setdefault(entry.item.id, entry)
    return list(unseen.values())


def _fitted(entries: list[Entry], room: int, limit: int | None, weigh: Weigh) -> Block:
    block = pack(entries, room)
    if limit is None:
        return block
    smaller = pack(block.entries, limit, weigh)
    return smaller._replace(left_out=block.left_out + smaller.left_out)
