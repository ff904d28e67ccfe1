"""How a decision is stored: a block in the Decisions Log, newest first.

### 2026-03-02 — Use SQLite
**Why:** One file, and no server.

**Trade-offs:** One writer at a time.

**Alternatives considered:**
- Postgres
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from earmark.stores.notes import dates
from earmark.stores.notes.document import Document, Heading
from earmark.stores.notes.entry import (
    Entry,
    Revision,
    free_number,
    join_blocks,
    number_added,
    number_after_edit,
    number_twins,
    paragraphs,
    read_label,
    read_title,
    split_title,
    write_title,
)
from earmark.stores.notes.lists import BULLET, without_bullet
from earmark.stores.notes.markdown import escape_line, escape_prose, unescape_line, unescape_prose
from earmark.stores.notes.outline import ensure_part, find_parts, insert_block

# The field that each label begins.
_FIELD_OF_LABEL = {
    "why": "why",
    "por qué": "why",
    "pourquoi": "why",
    "trade-offs": "tradeoffs",
    "tradeoffs": "tradeoffs",
    "trade offs": "tradeoffs",
    "trade-off": "tradeoffs",
    "alternatives considered": "alternatives",
    "alternatives": "alternatives",
    "alternativas": "alternatives",
    "alternativas consideradas": "alternatives",
}
_DATE = rf"(?P<date>{dates.DATE})"
_DATE_FIRST = rf"[\[(]?{_DATE}(?:[ T]{dates.TIME})?[\])]?(?:\s*(?:[—–:|·]|--?)\s*|\s+)(?P<title>.+)"
_DATE_LAST = rf"(?P<title>.+) [\[(`]+{_DATE}[\])`]+"


class Decision(NamedTuple):
    title: str
    why: str = ""
    tradeoffs: str = ""
    alternatives: Sequence[str] = ()

    @classmethod
    def from_text(cls, text: str) -> "Decision":
        """The reverse of `text`."""
        title, rest = split_title(text)
        body = f"\n{rest}"
        alternatives = []
        before, label, listed = body.rpartition("\n\nAlternatives considered:\n- ")
        if label and all(line.startswith(("- ", "  ")) for line in listed.split("\n")[1:]):
            body = before
            alternatives = [item.replace("\n  ", "\n") for item in listed.split("\n- ")]
        why, _, tradeoffs = body.partition("\n\nTrade-offs: ")
        return cls(title=title, why=why, tradeoffs=tradeoffs, alternatives=alternatives)

    @property
    def text(self) -> str:
        """The decision as one plain text, as it is shown, searched and edited."""
        parts = [self.title, self.why]
        if self.tradeoffs:
            parts.append(f"Trade-offs: {self.tradeoffs}")
        if self.alternatives:
            items = ["- " + item.replace("\n", "\n  ") for item in self.alternatives]
            parts.append("\n".join(["Alternatives considered:", *items]))
        return paragraphs(*parts)

    def lines(self, date: str, number: int, compact: bool) -> list[str]:
        """Return the decision as it is stored."""
        blocks = [_labelled("Why", self.why), _labelled("Trade-offs", self.tradeoffs)]
        if items := [f"- {escape_line(item)}" for item in self.alternatives if item.strip()]:
            blocks.append(["**Alternatives considered:**", *items])
        return [f"### {date} — {write_title(self.title, number)}", *join_blocks(blocks, compact)]


def read_decisions(document: Document, containing: str = "") -> list[Entry]:
    sections = find_parts(document, "decisions")
    headings = [heading for section in sections for heading in document.headings(3, section, containing)]
    oldest_first = [_read_decision(document, heading) for heading in reversed(headings) if heading.title]
    return number_twins(oldest_first)[::-1]


def add_decision(document: Document, decision: Decision, date: str, compact: bool) -> Entry:
    number = free_number(document, read_decisions, decision.title)
    at = insert_decision(document, decision.lines(date, number, compact), compact)
    return number_added(document, read_decisions, _read_decision(document, document.heading_at(at)))


def insert_decision(document: Document, lines: list[str], compact: bool) -> int:
    """Insert a decision's lines as the newest. Return the line of its heading."""
    section = ensure_part(document, "decisions", compact)
    return insert_block(document, document.next_heading(section.start, 3), lines, compact)


def revise_decision(document: Document, entry: Entry, text: str, compact: bool) -> Revision:
    """The heading stays as it was typed if the title is the same, and the body if only the title is new."""
    decision = Decision.from_text(text)
    number = number_after_edit(document, read_decisions, entry, decision.title)
    heading, *body = decision.lines(entry.fields["date"] or dates.today(), number, compact)
    if decision.title == entry.name:
        return Revision(entry.own, [document.lines[entry.span.start], *body])
    _, new_body = split_title(text)
    if new_body == entry.text.removeprefix(entry.name).removeprefix("\n"):
        return Revision(entry.own[:1], [heading])
    return Revision(entry.own, [heading, *body])


def _labelled(label: str, text: str) -> list[str]:
    lines = escape_prose(text, tight=True)
    if lines:
        lines[0] = f"**{label}:** {lines[0]}"
    return lines


def _read_decision(document: Document, heading: Heading) -> Entry:
    date, written_title = _split_heading(heading.title)
    title, number = read_title(written_title)
    span = document.without_blank_ends(heading.start, heading.end)
    decision = _read_body(document, title, span[1:])
    day = dates.read_date(date)
    return Entry(
        kind="decision",
        name=title,
        text=decision.text,
        span=span,
        own=span,
        fields={"section": "decisions", "date": day or date or None, **decision._asdict()},
        time=dates.start_of_day(day),
        written_number=number,
    )


def _split_heading(heading: str) -> tuple[str, str]:
    """Return the date as it is spelt, and the title."""
    for pattern in (_DATE_FIRST, _DATE_LAST):
        found = re.fullmatch(pattern, heading)
        if found and dates.readings(found["date"]):
            return found["date"], found["title"]
    return "", heading


def _read_body(document: Document, title: str, body: range) -> Decision:
    lines: dict[str, list[str]] = {"why": [], "tradeoffs": [], "alternatives": []}
    field = "why"
    opaque = document.opaque
    for at in body:
        line = document.lines[at]
        label = read_label(line)
        if label and label.name in _FIELD_OF_LABEL and at not in opaque:
            field, line = _FIELD_OF_LABEL[label.name], label.text
        elif field == "alternatives" and line[:1].strip() and not BULLET.match(line):
            # Prose after the list is another paragraph of the reason.
            field = "why"
            if lines["why"] and lines["why"][-1]:
                lines["why"].append("")
        lines[field].append(line)
    return Decision(
        title=title,
        why=unescape_prose(lines["why"]),
        tradeoffs=unescape_prose(lines["tradeoffs"]),
        alternatives=[unescape_line(without_bullet(line)) for line in lines["alternatives"] if line.strip()],
    )
