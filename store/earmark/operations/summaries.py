"""Cuts a purged text out of the summaries that we wrote from it: handoffs, and pi.md's session log."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from earmark.backend import Backend
from earmark.item import Item
from earmark.search.query import Query
from earmark.stores.base import ERASED, EraseTarget
from earmark.stores.workspace.handoff_layout import said_in
from earmark.text.clean import one_line

# A shorter line, such as "done", would match text that has nothing to do with it.
_SHORTEST_LINE = 6
# A summary may hold just the start of a line, cut with an ellipsis.
_OPENING = 24
_MOST_BLOCKS = 100_000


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


def cut_from_summaries(home: Backend, target: EraseTarget) -> None:
    lines = distinctive_lines(target.texts)
    if not lines and not target.handoffs:
        return
    for block in home.find(Query("", "all", ("session",), limit=_MOST_BLOCKS)).items:
        is_going = block.id == target.item_id or Path(block.details["file"]) in target.files
        if not is_going and home.home_of(block) is home:
            _rewrite(home, block, without(lines, _without_handoffs(block, target.handoffs)))
    if lines:
        home.workspace.handoffs.rewrite(partial(without, lines), spared=target.item_id)


def _without_handoffs(block: Item, handoffs: Mapping[str, Sequence[str]]) -> str:
    """The block's text less what it took from its session's handoff. What others wrote into it stays."""
    parts = {
        part
        for session, versions in handoffs.items()
        if block.session and session.startswith(block.session)
        for version in versions
        for part in said_in(version)
    }
    replacements = dict.fromkeys(parts, ERASED)
    for part in parts:
        replacements[f"- {part}"] = replacements[f"- `{part}`"] = f"- {ERASED}"
    lines = (replacements.get(line, line) for line in block.text.split("\n"))
    # A note of several lines is one line here.
    return without(distinctive_lines(parts), "\n".join(lines))


def _rewrite(home: Backend, block: Item, text: str) -> None:
    if text != block.text:
        home.database.backups.erase(plain_stretches(set(block.text.splitlines()) - set(text.splitlines())))
        home.notes.holding(block).edit(block.id, text, expected=block.text)
