"""The entries that are list items: gotchas and TODOs."""

import re
from collections.abc import Iterator, Sequence

from earmark.stores.notes import dates
from earmark.stores.notes.document import Document, Heading
from earmark.stores.notes.entry import Entry, paragraphs, read_title, write_title
from earmark.stores.notes.markdown import escape_bold, escape_line, unescape_line, unescape_prose
from earmark.stores.notes.outline import indent_of, item_end, list_items, without_bullet

CHECKBOX = re.compile(r"\s*(?:[-*+•]|\d{1,4}[.)])\s*\[([ xX✓✔]?)\](?!\()\s*(?=\S)")
# punched-memory misreads a gotcha that has no description.
_NO_DESCRIPTION = "—"


def gotcha_line(title: str, body: str, date: str, number: int) -> str:
    description = escape_line(body)
    if description == _NO_DESCRIPTION:
        description = f"&#{ord(_NO_DESCRIPTION)};"
    return f"- **{escape_bold(write_title(title, number))}**: {description or _NO_DESCRIPTION} (`{date}`)"


def todo_line(text: str, number: int) -> str:
    return f"- [ ] {write_title(text, number)}"


def read_gotchas(document: Document, section: Heading, containing: str = "") -> Iterator[Entry]:
    lines = range(section.start + 1, section.end)
    if any(containing in line for line in document.lines[lines.start : lines.stop]):
        for span in list_items(document, lines):
            if containing in document.lines[span.start]:
                yield read_gotcha(document, span)


def read_gotcha(document: Document, span: range) -> Entry:
    line, date = without_bullet(document.lines[span.start]).rstrip(), ""
    before, bracket, inside = line.rpartition(" (")
    if bracket and inside.endswith(")") and dates.readings(inside[:-1].strip("`")):
        line, date = before, inside[:-1].strip("`")
    written_title, description = line, ""
    if found := re.match(r"\*\*(.+?)\*\*(:|\s+[—–-]\s|$)?(.*)", line):
        if found[2] is not None:
            written_title, description = found[1], found[3].strip()
        elif found[1].endswith(":"):
            written_title, description = found[1][:-1], found[3].strip()
    title, number = read_title(written_title)
    body = unescape_line("" if description == _NO_DESCRIPTION else description)
    body = "\n".join(filter(None, (body, continuation(document, span[1:]))))
    day = dates.read_date(date)
    fields = {"section": "gotchas", "date": day or date or None, "title": title, "body": body}
    return Entry(
        "gotcha", title, paragraphs(title, body), span, span, fields, dates.start_of_day(day), None, number
    )


def read_todos(document: Document, section: Heading, containing: str = "") -> Iterator[Entry]:
    """Nested boxes are TODOs of their own."""
    for at, line in enumerate(document.lines[section.start : section.end], section.start):
        if containing in line and _is_todo(document, at):
            yield read_todo(document, at, section.end)


def read_todo(document: Document, start: int, stop: int) -> Entry:
    line = document.lines[start]
    span = range(start, item_end(document, start, stop, indent_of(line)))
    own, at = [start], start + 1
    while at < span.stop:
        if _is_todo(document, at):
            at = item_end(document, at, span.stop, indent_of(document.lines[at]))
        else:
            own.append(at)
            at += 1
    box, _, written = line.partition("[")[2].partition("]")
    title, number = read_title(written)
    text = "\n".join(filter(None, (title, continuation(document, own[1:]))))
    status = "done" if box.strip() else "open"
    return Entry("todo", title, text, span, own, {"section": "todos", "title": title}, None, status, number)


def _is_todo(document: Document, at: int) -> bool:
    return bool(CHECKBOX.match(document.lines[at])) and at not in document.opaque


def continuation(document: Document, numbers: Sequence[int]) -> str:
    """The text of the lines that someone indented under an item."""
    return unescape_prose(dedented([document.lines[at] for at in numbers])) if numbers else ""


def dedented(lines: list[str]) -> list[str]:
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return [line[indent:] for line in lines]


def with_box(line: str, done: bool) -> str:
    return re.sub(r"\[.?\]", "[x]" if done else "[ ]", line, count=1)
