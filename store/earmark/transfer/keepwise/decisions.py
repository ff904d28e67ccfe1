"""Decisions from another program as a pi.md of their own, ready to be merged like any other copy."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from earmark import clock
from earmark.merge.notes import their_file
from earmark.stores.notes.decisions import Decision, insert_decision
from earmark.stores.notes.entries import read_kind
from earmark.stores.notes.writer import NotesEdit


class DatedDecision(NamedTuple):
    id: str
    time: int
    decision: Decision


def decisions_as_notes(path: Path, decisions: list[DatedDecision]) -> tuple[str, dict[str, str]]:
    """The text, and the id of each decision's entry by the decision's own id."""
    oldest_first = sorted(decisions, key=lambda dated: dated.time)
    numbers: Counter[str] = Counter()
    blocks = []
    for _, time, decision in oldest_first:
        numbers[decision.title] += 1
        blocks.append(decision.lines(clock.to_iso(time)[:10], numbers[decision.title], compact=False))
    edit = NotesEdit(path)
    # That of the notes here, so that the entries have the same ids at every import.
    created = edit.front_matter.get("created")
    edit.replace_text("")
    edit.begin("en", created)
    lines = [line for block in reversed(blocks) for line in (*block, "")]
    insert_decision(edit.document, lines[:-1], compact=False)
    file = their_file(path, False, edit.document.text)
    entries = reversed(read_kind(file.document, "decision"))
    entry_ids = {dated.id: file.id_of(entry) for dated, entry in zip(oldest_first, entries, strict=True)}
    return file.document.text, entry_ids
