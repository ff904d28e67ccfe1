"""How a gotcha is stored: a list item under Gotchas & Pitfalls, oldest first.

- **WAL needs one host**: Keep the database off NFS. (`2026-03-02`)
"""

import re

from earmark.stores.notes import dates
from earmark.stores.notes.document import Document
from earmark.stores.notes.entry import (
    Entry,
    Revision,
    free_number,
    number_added,
    number_after_edit,
    number_twins,
    paragraphs,
    read_title,
    split_title,
    write_title,
)
from earmark.stores.notes.lists import (
    append_items,
    indent_of,
    item_text,
    list_items,
    revise_item,
    without_bullet,
)
from earmark.stores.notes.markdown import escape_bold, escape_line, reference, unescape_line
from earmark.stores.notes.outline import ensure_part, find_parts

# punched-memory misreads a gotcha that has no description.
_NO_DESCRIPTION = "—"
_BOLD_TITLE = r"\*\*(?P<title>.+?)\*\*(?P<separator>:|\s+[—–-]\s|$)?(?P<description>.*)"


def read_gotchas(document: Document, containing: str = "") -> list[Entry]:
    gotchas = []
    for section in find_parts(document, "gotchas"):
        # Finding the items takes far longer than this look.
        if not any(containing in line for line in document.lines[section.start + 1 : section.end]):
            continue
        for span in list_items(document, range(section.start + 1, section.end)):
            if containing in document.lines[span.start]:
                gotchas.append(_read_gotcha(document, span))
    return number_twins(gotchas)


def add_gotcha(document: Document, title: str, body: str, date: str, compact: bool) -> Entry:
    line = _gotcha_line(title, body, date=date, number=free_number(document, read_gotchas, title))
    at = insert_gotcha(document, [line], compact)
    return number_added(document, read_gotchas, _read_gotcha(document, range(at, at + 1)))


def insert_gotcha(document: Document, lines: list[str], compact: bool) -> int:
    """Insert a gotcha's lines as the newest. Return the first of them."""
    return append_items(document, ensure_part(document, "gotchas", compact), lines, compact)


def revise_gotcha(document: Document, entry: Entry, text: str) -> Revision:
    """A plain item that someone typed stays plain until it gets a description."""
    old = document.lines[entry.span.start]
    is_plain = not without_bullet(old).startswith("**") and not entry.fields["date"]

    def write_line(head: str) -> str:
        title, body = split_title(head)
        number = number_after_edit(document, read_gotchas, entry, title)
        if is_plain and not body:
            bullet = old.removesuffix(without_bullet(old))
            return bullet + write_title(title, number)
        date = entry.fields["date"] or dates.today()
        return " " * indent_of(old) + _gotcha_line(title, body, date=date, number=number)

    return revise_item(document, entry, text, write_line)


def _gotcha_line(title: str, body: str, *, date: str, number: int) -> str:
    description = escape_line(body)
    if description == _NO_DESCRIPTION:
        description = reference(_NO_DESCRIPTION)
    return f"- **{escape_bold(write_title(title, number))}**: {description or _NO_DESCRIPTION} (`{date}`)"


def _read_gotcha(document: Document, span: range) -> Entry:
    line, date = _split_date(without_bullet(document.lines[span.start]).rstrip())
    written_title, description = _split_description(line)
    if description == _NO_DESCRIPTION:
        description = ""
    title, number = read_title(written_title)
    body = item_text(document, unescape_line(description), span[1:])
    day = dates.read_date(date)
    return Entry(
        kind="gotcha",
        name=title,
        text=paragraphs(title, body),
        span=span,
        own=span,
        fields={"section": "gotchas", "date": day or date or None, "title": title, "body": body},
        time=dates.start_of_day(day),
        written_number=number,
    )


def _split_date(line: str) -> tuple[str, str]:
    """Return the line without the date in brackets at its end, and that date as it is spelt."""
    before, bracket, inside = line.rpartition(" (")
    date = inside.removesuffix(")").strip("`")
    if bracket and inside.endswith(")") and dates.readings(date):
        return before, date
    return line, ""


def _split_description(line: str) -> tuple[str, str]:
    """Return the title and the description. A line that has no bold title is all title."""
    found = re.match(_BOLD_TITLE, line)
    if found and found["separator"] is not None:
        return found["title"], found["description"].strip()
    if found and found["title"].endswith(":"):
        return found["title"].removesuffix(":"), found["description"].strip()
    return line, ""
