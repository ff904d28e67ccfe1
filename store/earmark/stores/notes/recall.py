"""Notes as Markdown, for a model or a draft."""

from typing import NamedTuple

from earmark.stores.notes.document import Document
from earmark.stores.notes.outline import part_of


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
