"""Cuts a purged text out of the summaries that we wrote from it: handoffs, and pi.md's session log."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from earmark.item import Item
from earmark.operations.homes import home_of, notes_of
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.sources import Sources
from earmark.text.clean import one_line
from earmark.workspace.store import Workspace

ERASED = "[erased]"
# A shorter line, such as "done", would match text that has nothing to do with it.
_SHORTEST_LINE = 6
# A summary may hold just the start of a line, cut with an ellipsis.
_OPENING = 24


def distinctive_lines(texts: Iterable[str]) -> list[str]:
    lines = (one_line(line) for text in texts for line in text.splitlines())
    return list(
        dict.fromkeys(line for line in lines if len(line) >= _SHORTEST_LINE and not line.endswith(":"))
    )


def spellings(texts: Iterable[str]) -> list[str]:
    """Each telling line, spaced as it is, both as it would start a sentence and as it would stand in one."""
    lines = (
        line.strip().removesuffix(".")
        for text in texts
        for line in text.splitlines()
        if distinctive_lines([line])
    )
    return list(
        dict.fromkeys(start + line[1:] for line in lines for start in (line[0].upper(), line[0].lower()))
    )


def plain_stretches(lines: Iterable[str]) -> list[str]:
    """Of each line, the longest part that no Markdown or JSON escaping would have changed in a file."""
    return [max(re.split(r"[^\w .,']|_", line), key=len).strip() or line for line in lines]


def without(lines: Sequence[str], text: str) -> str:
    """In any case, and with or without the full stop, as a line reads inside someone's sentence."""
    for line in sorted((line.removesuffix(".").lower() for line in lines), key=len, reverse=True):
        if line[:_OPENING] not in text.lower():
            continue
        text = re.sub(f"(?i){re.escape(line)}", ERASED, text)
        for cut in re.findall(f"(?i){re.escape(line[:_OPENING])}[^\n…]*(?=…)", text):
            if line.startswith(cut.lower()):
                text = text.replace(f"{cut}…", ERASED)
    return text


def erase_from_handoffs(workspace: Workspace, lines: Sequence[str], spared: str) -> None:
    if not workspace.stamp():
        return
    with workspace.writing() as connection:
        for handoff in workspace.select("kind = 'handoff' AND id != ?", spared):
            text, details = without(lines, handoff.text), _value_without(lines, dict(handoff.details))
            if (text, details) != (handoff.text, handoff.details):
                workspace.change(handoff, "updated", before={}, text=text, details=details)
                connection.execute("UPDATE events SET before = '{}' WHERE item = ?", (handoff.id,))
                connection.execute("INSERT OR IGNORE INTO unscrubbed VALUES (?)", (handoff.id,))


def blank_summaries(home: Sources, search: Search, lines: Sequence[str], spared: str) -> None:
    for block in _session_blocks(home, search):
        if block.id != spared:
            _blank(home, block, lines)


def blank_summary_of(home: Sources, search: Search, handoff: Item) -> None:
    """Its conversation's block repeats its goal, note and outcome, without their labels."""
    parts = distinctive_lines(line.partition(": ")[2] for line in handoff.text.splitlines())
    for block in _session_blocks(home, search):
        if block.session and (handoff.session or "").startswith(block.session):
            _blank(home, block, parts)


def _session_blocks(home: Sources, search: Search) -> list[Item]:
    blocks = search.find(Query("", "all", ("session",), limit=100_000)).items
    return [block for block in blocks if home_of(home, block) is home]


def _blank(home: Sources, block: Item, lines: Sequence[str]) -> None:
    text = without(lines, block.text)
    if text != block.text:
        home.workspace.file.backups.erase(
            plain_stretches(set(block.text.splitlines()) - set(text.splitlines()))
        )
        notes_of(home, block).edit(block.id, text, expected=block.text)


def _value_without(lines: Sequence[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _value_without(lines, inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_value_without(lines, inner) for inner in value]
    return without(lines, value) if isinstance(value, str) else value
