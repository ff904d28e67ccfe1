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
    draft = NotesEdit(path)
    # That of the notes here, so that the entries have the same ids at every import.
    created = draft.front_matter.get("created")
    draft.replace_text("")
    draft.begin("en", created)
    insert_decision(
        draft.document, [line for block in reversed(blocks) for line in (*block, "")][:-1], compact=False
    )
    page = their_file(path, False, draft.document.text)
    entries = reversed(read_kind(page.document, "decision"))
    return page.document.text, {
        dated.id: page.id_of(entry) for dated, entry in zip(oldest_first, entries, strict=True)
    }
