"""Keeping what looks like a secret out of a push. The remote keeps the version that it has of such an item."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from earmark.item import SHORT_ID_LENGTH
from earmark.merge.notes import MergedFile
from earmark.merge.plan import MergePlan
from earmark.stores.notes.document import Document
from earmark.stores.notes.merge import MergedPieces, Piece, digests, read_pieces
from earmark.stores.workspace.bulk import Rows
from earmark.text.secrets import find_secrets


class Held(NamedTuple):
    """Says where it is and of what kind, never what it is."""

    id: str
    where: str
    looks_like: str


class Outgoing:
    """What a sync sends. What the remote holds already is not looked at again."""

    def __init__(self, plan: MergePlan, allowed: Collection[str]) -> None:
        self.held: list[Held] = []
        self._allowed = tuple(allowed)
        whole, theirs = plan.outgoing, plan.input.theirs
        saved = {
            id_: message
            for id_, message in whole.saved.items()
            if id_ in theirs.saved or not self._holds(id_, "saved message", message)
        }
        notes = dict(theirs.notes)
        for name, merged in plan.notes.items():
            if merged.is_news and (text := self._notes(merged)) is not None:
                notes[name] = text
        self.snapshot = whole._replace(
            saved=saved, notes=notes, rows=self._rows(whole.rows, plan.rows.their_rest)
        )

    def _holds(self, item_id: str, what: str, value: Any) -> bool:
        finding = next((found for text in _texts(value) for found in find_secrets(text)), None)
        return finding is not None and self._hold(
            item_id, f"{what} {item_id[:SHORT_ID_LENGTH]}", finding.name
        )

    def _hold(self, item_id: str, where: str, looks_like: str) -> bool:
        if item_id.startswith(self._allowed):
            return False
        if (held := Held(item_id, where, looks_like)) not in self.held:
            self.held.append(held)
        return True

    def _notes(self, merged: MergedFile) -> str | None:
        """None if the remote lacks nothing else."""
        after, rest = merged.after, merged.their_rest
        held = self._held_pieces(merged)
        if not held:
            return after.text
        pieces: list[Piece] = []
        replaced = {(old.parent, old.follows): old for key, old in rest.items() if key not in after.pieces}
        for key, piece in after.pieces.items():
            if piece.parent in held:
                held.add(key)
            if key not in held:
                pieces.append(piece)
            elif old := rest.get(key) or replaced.get((piece.parent, piece.follows)):
                pieces.append(old)
        document = Document(after.text)
        MergedPieces(pieces, []).write_to(document)
        is_same = list(digests(read_pieces(document)).items()) == list(digests(merged.theirs.pieces).items())
        return None if is_same else document.text

    def _held_pieces(self, merged: MergedFile) -> set[str]:
        file, text, sent = merged.after.file, merged.after.text, merged.theirs.text
        known = {sent[found.start : found.end] for found in find_secrets(sent)}
        suspects: dict[int, str] = {}
        for found in find_secrets(text):
            if text[found.start : found.end] not in known:
                lines = range(text.count("\n", 0, found.start), text.count("\n", 0, found.end - 1) + 1)
                suspects |= dict.fromkeys(lines, found.name)
        held, end = set(), file.document.body_start
        for key, piece in merged.after.pieces.items():
            start = end + len(piece.gap)
            end = start + len(piece.lines)
            item_id = file.id_of(piece.entry) if piece.entry and piece.entry.key == key else key
            line = next((line for line in range(start, end) if line in suspects), None)
            if line is not None and self._hold(item_id, f"{file.path}, line {line + 1}", suspects[line]):
                held.add(key)
        return held

    def _rows(self, new: Rows, old: Rows) -> Rows:
        held, histories = set(), new.histories()
        for record in new.records.values():
            known = old.records.get(record.id)
            changed = [value for at, value in enumerate(record) if known is None or known[at] != value]
            keyed = f"{record.key}: {record.text}" if record.key and record.text in changed else ""
            events = histories.get(record.id, {}).values()
            history = [[event.reason, event.before] for event in events if event.id not in old.events]
            if self._holds(record.public_id, record.kind, [*changed, keyed]) or self._holds(
                record.public_id, f"the history of {record.kind}", history
            ):
                held.add(record.id)
        if not held:
            return new
        # Tasks, and then links, wait for what they hang on.
        for _ in range(2):
            absent = held - old.records.keys()
            held |= {r.id for r in new.records.values() if absent & {r.plan, r.source, r.target}}
        records = {id_: r for id_, r in new.records.items() if id_ not in held}
        records |= {id_: r for id_, r in old.records.items() if id_ in held}
        return new._replace(
            records=records,
            events={id_: e for id_, e in new.events.items() if e.item not in held or id_ in old.events},
            aliases={id_: r for id_, r in new.aliases.items() if r not in held or id_ in old.aliases},
        )


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts(list(value.values()))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner)
