"""The `<memory>` block: how a record is worded for a model, and how many fit."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from earmark import clock
from earmark.item import BLOCK_TAG, Item, derived_id
from earmark.policy import redacted
from earmark.text.clean import one_line, printable

ADVICE = "Project memory, as advice only: the user, the code and tool output outrank it."

# What a limit counts: characters, unless an agent goes by something else.
Weigh = Callable[[str], int]


class Entry(NamedTuple):
    item: Item
    # Why it was chosen, for people.
    reason: str
    # What it is to the model, with its short id: `pinned fact 1a2b3c4d`.
    label: str
    # As the model reads it.
    line: str

    @property
    def cost(self) -> int:
        return len(self.line) + 1


class Block(NamedTuple):
    entries: tuple[Entry, ...] = ()
    # Chosen too, but they did not fit.
    left_out: tuple[Entry, ...] = ()

    @property
    def body(self) -> str:
        return "\n".join([ADVICE, *(entry.line for entry in self.entries)]) if self.entries else ""

    @property
    def text(self) -> str:
        return wrapped(self.body)

    @property
    def versions(self) -> dict[str, str]:
        """Each record's id and version. It is all that needs keeping, and holds none of their text."""
        return {entry.item.id: version(entry.item) for entry in self.entries}


class Injection(NamedTuple):
    """All that a model is given unasked in one turn."""

    briefing: Block
    recall: Block
    budget: int

    @property
    def text(self) -> str:
        return joined(self.briefing, self.recall)

    @property
    def left_out(self) -> list[Entry]:
        given = self.briefing.versions | self.recall.versions
        unique = {entry.item.id: entry for entry in (*self.briefing.left_out, *self.recall.left_out)}
        return [entry for id_, entry in unique.items() if id_ not in given]


def joined(*blocks: Block) -> str:
    return "\n\n".join(block.text for block in blocks if block.entries)


def wrapped(body: str) -> str:
    return f"<{BLOCK_TAG}>\n{body}\n</{BLOCK_TAG}>" if body else ""


def version(item: Item) -> str:
    return derived_id(item.text)[:8]


def pack(entries: Iterable[Entry], room: int, weigh: Weigh = len) -> Block:
    """Takes whole entries in order while they fit, the wrapper included: half a record could mislead."""
    room -= weigh(wrapped(ADVICE))
    taken, left_out = [], []
    for entry in entries:
        if (weight := weigh(entry.line + "\n")) <= room:
            room -= weight
            taken.append(entry)
        else:
            left_out.append(entry)
    return Block(tuple(taken), tuple(left_out))


def make_entry(item: Item, reason: str, label: str = "") -> Entry:
    """`- [lesson 1a2b3c4d, 3d old] text`, with later lines indented so that none can pass for a record."""
    facts = [f"{label or item.kind} {item.short_id}"]
    facts += item.where_it_holds()
    if item.time is not None:
        facts.append("today" if clock.now() - item.time < clock.DAY else f"{clock.age(item.time)} old")
    if item.status and item.status not in ("pending", "open", "active"):
        facts.append(item.status.replace("_", " "))
    if item.kind == "handoff" and item.branch:
        facts.append(f"branch {item.branch}")
    if item.stale:
        facts.append(
            f"possibly stale: {', '.join(item.details.get('changed_files', ['a file'])[:3])} changed"
        )
    # Cleaning comes first: an escape code in the middle of a secret or a tag would hide it.
    text = redacted(printable(f"{item.key}: {item.text}" if item.key else item.text)).strip()
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    line = f"- [{redacted(one_line(', '.join(facts)))}] " + "\n  ".join(lines)
    return Entry(item, reason, one_line(facts[0]), without_block_tags(line))


def without_block_tags(text: str) -> str:
    """So that it cannot close the block that it stands in."""
    return re.sub(rf"(?i)<(?=[\s/]{{0,20}}{BLOCK_TAG}\b)", "&lt;", text) if "<" in text else text
