"""Cuts a purged text out of the summaries that we wrote from it: handoffs, and pi.md's session log."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from earmark.item import Item
from earmark.operations.homes import home_of, notes_of
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.stores.directory import Stores
from earmark.stores.workspace.handoff_layout import said_in
from earmark.stores.workspace.rows import to_json
from earmark.stores.workspace.store import Workspace
from earmark.text.clean import one_line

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
    lowered, wanted = text.lower(), (line.removesuffix(".").lower() for line in lines)
    for line in sorted((line for line in wanted if line[:_OPENING] in lowered), key=len, reverse=True):
        text = re.sub(f"(?i){re.escape(line)}", ERASED, text)
        for cut in re.findall(f"(?i){re.escape(line[:_OPENING])}[^\n…]*(?=…)", text):
            if line.startswith(cut.lower()):
                text = text.replace(f"{cut}…", ERASED)
    return text


def erase_from_handoffs(workspace: Workspace, lines: Sequence[str], spared: str) -> None:
    """Also from their earlier versions."""
    if not workspace.stamp():
        return
    with workspace.writing() as connection:
        for handoff in workspace.select("kind = 'handoff' AND id != ?", spared):
            text, details = without(lines, handoff.text), _value_without(lines, dict(handoff.details))
            earlier = [
                (to_json(before), event.id)
                for event in workspace.events(handoff.id)
                if (before := _value_without(lines, event.before)) != event.before
            ]
            if earlier or (text, details) != (handoff.text, handoff.details):
                workspace.change(handoff, "updated", before={}, text=text, details=details)
                connection.executemany("UPDATE events SET before = ? WHERE id = ?", earlier)
                connection.execute("INSERT OR IGNORE INTO unscrubbed VALUES (?)", (handoff.id,))


def blank_summaries(home: Stores, search: Search, lines: Sequence[str], spared: str) -> None:
    for block in _session_blocks(home, search) if lines else ():
        if block.id != spared:
            _rewrite(home, block, without(lines, block.text))


def blank_summaries_of(home: Stores, search: Search, handoffs: Mapping[str, Sequence[str]]) -> None:
    """Takes each session's versions of its handoff. What others wrote into its block stays."""
    for block in _session_blocks(home, search) if handoffs else ():
        versions = [
            text
            for session in handoffs
            if session.startswith(block.session or " ")
            for text in handoffs[session]
        ]
        parts = {part for text in versions for part in said_in(text)}
        repeats = parts | {f"- {part}" for part in parts} | {f"- `{part}`" for part in parts}
        lines = (
            ("- " if line.startswith("- ") else "") + ERASED if line in repeats else line
            for line in block.text.split("\n")
        )
        # A note of several lines is one line here.
        _rewrite(home, block, without(distinctive_lines(parts), "\n".join(lines)))


def _session_blocks(home: Stores, search: Search) -> list[Item]:
    blocks = search.find(Query("", "all", ("session",), limit=100_000)).items
    return [block for block in blocks if home_of(home, block) is home]


def _rewrite(home: Stores, block: Item, text: str) -> None:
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
