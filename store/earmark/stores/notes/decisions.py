"""A decision: `### date — title`, then Why, Trade-offs and Alternatives."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from earmark.stores.notes import dates
from earmark.stores.notes.document import Document, Heading
from earmark.stores.notes.entry import (
    Entry,
    paragraphs,
    read_label,
    read_title,
    spaced,
    split_title,
    write_title,
)
from earmark.stores.notes.markdown import escape_line, escape_prose, unescape_line, unescape_prose
from earmark.stores.notes.outline import BULLET, ensure_part, insert_block, without_bullet

_LABELS = {
    **dict.fromkeys(("why", "por qué", "pourquoi"), "why"),
    **dict.fromkeys(("trade-offs", "tradeoffs", "trade offs", "trade-off"), "tradeoffs"),
    **dict.fromkeys(
        ("alternatives considered", "alternatives", "alternativas", "alternativas consideradas"),
        "alternatives",
    ),
}
_DATE_FIRST = rf"[\[(]?({dates.DATE})(?:[ T]{dates.TIME})?[\])]?(?:\s*(?:[—–:|·]|--?)\s*|\s+)(?P<title>.+)"
_DATE_LAST = rf"(?P<title>.+) [\[(`]+({dates.DATE})[\])`]+"


class Decision(NamedTuple):
    title: str
    why: str = ""
    tradeoffs: str = ""
    alternatives: Sequence[str] = ()

    @classmethod
    def from_text(cls, text: str) -> "Decision":
        title, rest = split_title(text)
        before, found, listed = f"\n{rest}".rpartition("\n\nAlternatives considered:\n- ")
        is_list = found and all(line.startswith(("- ", "  ")) for line in listed.split("\n")[1:])
        alternatives = [item.replace("\n  ", "\n") for item in listed.split("\n- ")] if is_list else []
        why, _, tradeoffs = (before if is_list else f"\n{rest}").partition("\n\nTrade-offs: ")
        return cls(title, why, tradeoffs, alternatives)

    @property
    def text(self) -> str:
        listed = "".join("\n- " + item.replace("\n", "\n  ") for item in self.alternatives)
        tradeoffs = self.tradeoffs and f"Trade-offs: {self.tradeoffs}"
        return paragraphs(self.title, self.why, tradeoffs, listed and f"Alternatives considered:{listed}")

    def lines(self, date: str, number: int, compact: bool) -> list[str]:
        listed = [f"- {escape_line(item)}" for item in self.alternatives if item.strip()]
        blocks = [
            _labelled("Why", self.why),
            _labelled("Trade-offs", self.tradeoffs),
            listed and ["**Alternatives considered:**", *listed],
        ]
        return [f"### {date} — {write_title(self.title, number)}", *spaced(blocks, compact)]


def _labelled(label: str, text: str) -> list[str]:
    lines = escape_prose(text, tight=True)
    return lines and [f"**{label}:** {lines[0]}", *lines[1:]]


def read_decision(document: Document, heading: Heading) -> Entry:
    date, written_title = _split_heading(heading.title)
    title, number = read_title(written_title)
    span = document.without_blank_ends(heading.start, heading.end)
    parts: dict[str, list[str]] = {"why": [], "tradeoffs": [], "alternatives": []}
    part, opaque = "why", document.opaque
    for at in span[1:]:
        line = document.lines[at]
        label = None if at in opaque else read_label(line)
        if label and label[0] in _LABELS:
            part, line = _LABELS[label[0]], label[1]
        elif part == "alternatives" and line[:1].strip() and not BULLET.match(line):
            # Prose after the list is more of the reason.
            part = "why"
            parts[part] += [""] if parts[part] and parts[part][-1] else []
        parts[part].append(line)
    alternatives = [unescape_line(without_bullet(line)) for line in parts["alternatives"] if line.strip()]
    decision = Decision(title, unescape_prose(parts["why"]), unescape_prose(parts["tradeoffs"]), alternatives)
    day = dates.read_date(date)
    fields = {"section": "decisions", "date": day or date or None, **decision._asdict()}
    return Entry("decision", title, decision.text, span, span, fields, dates.start_of_day(day), None, number)


def _split_heading(heading: str) -> tuple[str, str]:
    """The date as it is spelt, and the title."""
    if (found := re.fullmatch(_DATE_FIRST, heading)) and dates.readings(found[1]):
        return found[1], found["title"]
    if (found := re.fullmatch(_DATE_LAST, heading)) and dates.readings(found[2]):
        return found[2], found["title"]
    return "", heading


def insert_decision(document: Document, lines: list[str], compact: bool) -> int:
    """As the newest. Gives the line of its heading."""
    section = ensure_part(document, "decisions", compact)
    return insert_block(document, document.next_heading(section.start, 3), lines, compact)
