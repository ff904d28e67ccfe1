"""Carrying out, on one side of a merge, the erasures that this side has not heard of.

Only the lines that an erasure marked go. What a side holds although it knows the erasure was written again
on purpose, and stays. No time is compared.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from earmark.errors import Refused
from earmark.kinds import SUMMARY_KINDS
from earmark.stores.base import ERASED, Event
from earmark.stores.notes.document import Document
from earmark.stores.notes.editing import revise
from earmark.stores.notes.entries import read_entries
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.merge import Piece, read_pieces
from earmark.stores.workspace.bulk import Rows
from earmark.stores.workspace.handoffs import each_text
from earmark.stores.workspace.marks import (
    SHORTEST_LINE,
    Finder,
    Found,
    Mark,
    cut_stretches,
    has_words,
    marks_in,
    phrases_of,
)
from earmark.stores.workspace.merge import CONFLICT_TAG, survivor_of
from earmark.stores.workspace.model import LINK, Record

# The ids by which marks may name an entry, and what the other side's copy of it says.
Counterpart = Callable[[Entry], tuple[Collection[str], str]]


class Unheard:
    """`known` are the tombstones of this side, and `known_there` those of the other."""

    def __init__(self, tombstones: Mapping[str, int], known: Collection[str], known_there: Collection[str]):
        self.tombstones = tombstones
        marks = marks_in(tombstones)
        # An erasure by an earlier version has no marks, and so takes its item whole.
        self.marked = {mark.owner for mark in marks if mark.reach != "summary"}
        self._own_phrases: dict[str, set[str]] = {}
        for mark in marks:
            if mark.owner in tombstones and mark.owner in self.marked:
                self._own_phrases.setdefault(mark.owner, set()).add(mark.phrase)
        self._marks: dict[str, list[Mark]] = {}
        for mark in marks:
            if mark.id not in known:
                self._marks.setdefault(mark.phrase, []).append(mark)
        self._known_there = known_there
        self._finder = Finder(self._marks)
        # The texts that were cut, whose other copies must go too.
        self.cut: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._marks)

    def lines_in(self, text: str, spared: Collection[str]) -> list[str]:
        """The erased lines in a copy that belongs to no item, but for these phrases."""
        return [
            found.text
            for found in self._finder.find(text)
            if found.is_telling and self._reaches(found, ("summary", "record", "entry"), spared)
        ]

    def seen_lines(self, record_id: str, text: str) -> list[str]:
        """Of one version of an erased record, the lines that its eraser saw."""
        own, lines = self._own_phrases.get(record_id), text.split("\n")
        return lines if own is None else [line for line in lines if own.issuperset(phrases_of([line]))]

    def phrases_in(self, texts: Iterable[str]) -> set[str]:
        return {found.phrase for text in texts for found in self._finder.find(text)}

    def is_in_own_entry(self, text: str, ids: Collection[str]) -> bool:
        return any(self._is_own(found, ids) for found in self._finder.find(text))

    # Notes

    def clean_pieces(self, text: str, counterpart: Counterpart, others: Iterable[Entry]) -> dict[str, Piece]:
        """The pieces of a notes file without the erased lines. `others` are the other side's entries."""
        document = Document(text)
        held = self.phrases_in(entry.text for entry in others if entry.kind != "session")
        entries, emptied = read_entries(document), set()
        for at in range(len(entries)):
            # A revision may have left fewer entries.
            if at >= len(entries):
                break
            entry = entries[at]
            rest = self._rest_of_entry(entry, *counterpart(entry), held)
            if rest is None:
                emptied.add(at)
            elif rest != entry.text:
                with suppress(Refused):
                    revise(document, entry, rest, compact=False)
                entries = read_entries(document)
        starts = {entry.span.start for at, entry in enumerate(entries) if at in emptied}
        pieces = read_pieces(document)
        gone = [piece for piece in pieces.values() if piece.entry and piece.entry.span.start in starts]
        for piece in gone:
            del pieces[piece.key]
        # A heading of the user's own is its note's first line.
        headings = {piece.parent for piece in gone if piece.entry and not piece.entry.fields["section"]}
        for key in headings - {piece.parent for piece in pieces.values()}:
            pieces.pop(key, None)
        return pieces

    def _rest_of_entry(
        self, entry: Entry, ids: Collection[str], there: str, held: Collection[str]
    ) -> str | None:
        """None if its author saw all of it."""
        if not self._finder.find(entry.text):
            return entry.text
        in_counterpart = self.phrases_in([there])
        is_erased = not self._own_phrases.keys().isdisjoint(ids)

        def is_unwanted(found: Found) -> bool:
            if self._is_own(found, ids) and (found.is_whole_line or found.is_telling):
                return found.phrase not in in_counterpart
            if entry.kind == "session":
                return self._is_in_summary(found, in_counterpart)
            is_all_it_says = found.text == entry.text
            return (found.is_telling or is_all_it_says) and self._reaches(found, ("entry",), held)

        # The title of a part, such as Goals, is not the user's text.
        is_part = entry.kind == "note" and entry.fields["section"]
        old = entry.fields["body"] if is_part else entry.text
        new = self._cut(old, is_unwanted)
        if new == old:
            return entry.text
        if entry.kind == "session":
            return None if is_erased and not has_words(new) else new
        # A title may be spared for the sake of a twin, and is no entry by itself.
        seen = {phrase for id_ in ids for phrase in self._own_phrases.get(id_, ())}
        if seen.issuperset(phrases_of([new])):
            return None
        rest = _without_cut_lines(new, keep_first=not is_part and bool(entry.fields["title"]))
        return f"{entry.fields['title']}\n\n{rest}" if is_part else rest

    # Records

    def clean_rows(self, rows: Rows, other: Rows) -> Rows:
        """What is left of an erased record gets a new id, since its own is dead on every machine."""
        records, events = dict(rows.records), dict(rows.events)
        if self:
            events = {id_: self._clean_event(event, other.events.get(id_)) for id_, event in events.items()}
        survivors, tombstones = {}, dict(rows.tombstones)
        for record in rows.records.values():
            if record.id in self.tombstones:
                if rest := self._rest_of_erased(record):
                    survivors[record.id] = survivor_of(rest)
            elif self:
                records[record.id] = clean = self._clean_record(record, other.records.get(record.id))
                is_emptied = clean.text != record.text and not has_words(clean.text)
                if is_emptied and record.id not in other.records and record.kind != "plan":
                    marks = [Mark(record.id, "own", phrase).id for phrase in phrases_of([record.text])]
                    tombstones |= dict.fromkeys([record.id, *marks], record.updated)
        kept = [record for record in records.values() if record.id not in self.tombstones]
        for record, event in survivors.values():
            kept.append(record)
            events[event.id] = event
        for record in kept:
            plan = rows.records.get(record.plan or "")
            if plan and plan.id in self.tombstones and record.trashed is None:
                # A task that the eraser never saw needs a plan to be found in.
                stand_in, event = survivors.get(plan.id) or survivor_of(plan._replace(text=ERASED))
                records[stand_in.id], events[event.id] = stand_in, event
                record = record._replace(plan=stand_in.id)
            records[record.id] = record
        return rows._replace(records=records, events=events, tombstones=tombstones)

    def _rest_of_erased(self, record: Record) -> Record | None:
        if record.id not in self.marked or record.kind == LINK or not record.text:
            return None
        own = self._own_phrases[record.id]
        # Another machine may have erased what an earlier merge left of this record.
        finder = Finder({*own, *self._marks})

        def is_unwanted(found: Found) -> bool:
            if found.is_telling and self._reaches(found, ("record", "entry"), ()):
                self.cut.append(found.text)
                return True
            is_seen = found.phrase in own and (found.is_whole_line or found.is_telling)
            if is_seen and record.kind not in SUMMARY_KINDS:
                self.cut.append(found.text)
            return is_seen

        text = finder.cut(record.text, is_unwanted)
        if not has_words(text):
            return None
        seen = self.phrases_in([record.text]) | own
        details = each_text(
            lambda value: finder.cut(value, lambda found: found.phrase in seen), record.details
        )
        if not record.entry:
            text = _without_cut_lines(text, keep_first=False)
        return record._replace(text=text, details=details)

    def _clean_record(self, record: Record, there: Record | None) -> Record:
        """Any other record that says the same is an item of its own, as it is where the erasure was made."""
        if record.kind in SUMMARY_KINDS:
            reaches: tuple[str, ...] = ()
        elif record.entry:
            reaches = ("entry",)
        elif CONFLICT_TAG in record.tags or (there and CONFLICT_TAG in there.tags):
            reaches = ("record",)
        else:
            return record
        spared = self.phrases_in([there.text] if there else [])

        def is_unwanted(found: Found) -> bool:
            if not reaches:
                return self._is_in_summary(found, spared)
            return found.is_telling and self._reaches(found, reaches, spared)

        text = self._cut(record.text, is_unwanted)
        gone = self.phrases_in([record.text]) - self.phrases_in([text])
        details = each_text(
            lambda value: self._cut(value, lambda found: found.phrase in gone or is_unwanted(found)),
            record.details,
        )
        return record._replace(text=text, details=details)

    def _clean_event(self, event: Event, there: Event | None) -> Event:
        old = event.before.get("text", "")
        if event.item in self.tombstones and event.kind in SUMMARY_KINDS:
            return event
        spared = self.phrases_in([there.before.get("text", "")] if there else [])

        def is_unwanted(found: Found) -> bool:
            if event.kind in SUMMARY_KINDS:
                return self._is_in_summary(found, spared)
            return found.is_telling and self._reaches(found, ("record", "entry"), spared)

        new = self._cut(old, is_unwanted)
        return event if new == old else event._replace(before={**event.before, "text": new})

    # Which of the lines found go

    def _is_own(self, found: Found, ids: Collection[str]) -> bool:
        return any(mark.owner in ids for mark in self._marks[found.phrase])

    def _is_in_summary(self, found: Found, spared: Collection[str]) -> bool:
        return len(found.text) >= SHORTEST_LINE and self._reaches(
            found, ("summary", "record", "entry"), spared
        )

    def _reaches(self, found: Found, reaches: Collection[str], spared: Collection[str]) -> bool:
        """`spared` is what the other side holds, which counts only if it knew of the erasure."""
        return any(
            mark.reach in reaches and not (found.phrase in spared and mark.id in self._known_there)
            for mark in self._marks.get(found.phrase, ())
        )

    def _cut(self, text: str, is_unwanted: Callable[[Found], bool]) -> str:
        self.cut += [found.text for found in self._finder.find(text) if is_unwanted(found)]
        return self._finder.cut(text, is_unwanted)


def marks_of_cut_handoffs(ours: Rows, theirs: Rows) -> Iterator[Mark]:
    """Purging a message leaves no tombstone, but two copies of one version of a handoff show what was cut."""
    our_histories, their_histories = ours.histories(), theirs.histories()
    for record_id, record in ours.records.items():
        other = theirs.records.get(record_id)
        if record.kind != "handoff" or other is None:
            continue
        mine, yours = our_histories.get(record_id, {}), their_histories.get(record_id, {})
        pairs = [(_last_shared_text(record, mine, yours), _last_shared_text(other, yours, mine))]
        for event_id in mine.keys() & yours.keys():
            pairs.append((mine[event_id].before.get("text", ""), yours[event_id].before.get("text", "")))
        for one, another in pairs:
            for phrase in phrases_of([*cut_stretches(one, another), *cut_stretches(another, one)]):
                yield Mark(record_id, "summary", phrase)


def _last_shared_text(record: Record, events: Mapping[str, Event], others: Mapping[str, Event]) -> str:
    news = [event for event in events.values() if event.id not in others and "text" in event.before]
    return str(min(news, key=lambda event: event.revision).before["text"]) if news else record.text


def _without_cut_lines(text: str, *, keep_first: bool) -> str:
    """A title has to stay, if only as ERASED."""
    lines = text.split("\n")
    title = lines[:1] if keep_first else []
    rest = [line for line in lines[len(title) :] if ERASED not in line or has_words(line)]
    return "\n".join([*title, *rest]).strip("\n")
