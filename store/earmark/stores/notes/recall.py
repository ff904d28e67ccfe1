"""Notes as Markdown, for a model or a draft."""

from typing import NamedTuple

from earmark.item import Item
from earmark.stores.notes.document import Document
from earmark.stores.notes.outline import part_of

_CARD_LISTS = {"decisions": "Decisions", "files": "Files", "questions": "Open questions", "notes": "Notes"}


class Recalled(NamedTuple):
    markdown: str
    sections: int
    left_out: int


def recall(document: Document, max_sections: int | None = None, *, with_log: bool = False) -> Recalled:
    """The first sections but for the session log; what stands above them counts as one. With the log, all."""
    sections = document.headings(2)
    if with_log:
        return Recalled("\n".join(document.lines), len(sections) + 1, 0)
    spans = [(document.body_start, sections[0].start if sections else len(document.lines))]
    spans += [(found.start, found.end) for found in sections if part_of(found.title) != "sessions"]
    kept = spans[:max_sections]
    markdown = "\n".join(line for start, end in kept for line in document.lines[start:end]).strip("\n")
    return Recalled(markdown, len(kept), len(spans) - len(kept))


def session_for_draft(session: Item) -> str:
    """In punched-memory's form."""
    details = session.details
    facts = {"started": details["started"], "ended": details["ended"] or "(open)", "title": details["title"]}
    bullets = [f"- {name}: {value}" for name, value in facts.items() if value]
    parts = ["\n".join([f"## 🪡 Session {details['id']}", *bullets])]
    if details["summary"]:
        parts.append(f"### Summary\n{details['summary']}")
    for name, heading in _CARD_LISTS.items():
        items = [f"- `{item}`" if name == "files" else f"- {item}" for item in details[name]]
        if items:
            parts.append("\n".join([f"### {heading}", *items]))
    return "\n\n".join(parts) + "\n"
