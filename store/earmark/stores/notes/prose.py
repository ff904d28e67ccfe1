"""How a note is stored: it is the text under one heading that belongs to no other entry.

The scope, the goals and the manual notes are notes. So are the sections that a person added, and what stands
above the first section.
"""

import re
from collections.abc import Collection, Sequence

from earmark.stores.notes.document import Document, Heading
from earmark.stores.notes.entry import Entry, Revision, number_twins, paragraphs, split_title
from earmark.stores.notes.lists import append_items, list_items, unescape_list, without_bullet
from earmark.stores.notes.markdown import escape_line, escape_prose, unescape_line, unescape_prose
from earmark.stores.notes.outline import (
    LISTS,
    PARTS,
    ensure_part,
    find_parts,
    insert_block,
    own_lines,
    part_of,
    plain_title,
)

_ONLY_COMMENTS_AND_RULES = r"(?sm)(?:\s|<!--(?:(?!-->).)*+-->|^[-=]{3,}+\s*$)*+"
_FILE_TITLE = r"(?i)#\s.*pi\.md"
_PRIVACY_NOTICE = r">.*`(?:punched-memory|earmark)`"


def read_notes(document: Document, taken: Collection[int]) -> list[Entry]:
    """Return the notes. `taken` has the lines of the other entries."""
    notes = [_read_preamble(document)]
    for section in document.headings(2):
        part = part_of(section.title)
        name = part or plain_title(section.title)
        notes.append(_read_under(document, section, part=part, name=name, taken=taken))
        for heading in document.headings(3, section):
            if heading.start in taken:
                continue
            inner_part = part_of(heading.title, part) if part else ""
            inner_name = inner_part or f"{name}/{plain_title(heading.title)}"
            notes.append(_read_under(document, heading, part=inner_part, name=inner_name, taken=taken))
    return number_twins([note for note in notes if note])


def read_part(document: Document, name: str) -> Entry | None:
    """Return a part such as the scope or the goals as a note, or None if it is empty."""
    for heading in find_parts(document, name):
        if note := _read_under(document, heading, part=name, name=name, taken=()):
            return note
    return None


def empty_part(name: str) -> Entry:
    fields = {"section": name, "title": PARTS[name].title, "body": ""}
    return Entry(kind="note", name=name, text="", span=range(0), own=(), fields=fields)


def add_scope(document: Document, text: str, replace: bool, compact: bool) -> None:
    """The new text goes above the old, as in punched-memory."""
    heading = ensure_part(document, "scope", compact)
    own = own_lines(document, heading)
    if not own:
        insert_block(document, heading.start + 1, escape_prose(text), compact)
    elif replace:
        document.write(own.start, own.stop, escape_prose(text))
    else:
        document.write(own.start, own.start, escape_prose(text))


def add_manual_note(document: Document, text: str, compact: bool) -> None:
    heading = ensure_part(document, "manual", compact)
    end = document.without_blank_ends(heading.start, document.next_heading(heading.start, 3)).stop
    # In either style, only a blank line parts one paragraph from the next.
    insert_block(document, end, escape_prose(text), compact=False)


def extend_list(document: Document, name: str, items: Sequence[str], replace: bool, compact: bool) -> None:
    """Add the items that the list lacks. `replace` also removes the others, but no prose among them."""
    wanted = dict.fromkeys(item.strip() for item in items if item.strip())
    present = set()
    for heading in reversed(find_parts(document, name)):
        for span in reversed(list(list_items(document, own_lines(document, heading)))):
            item = unescape_line(without_bullet(document.lines[span.start]))
            if replace and item not in wanted:
                document.splice(span.start, span.stop, [])
            present.add(item)
    if lines := [f"- {escape_line(item)}" for item in wanted if item not in present]:
        append_items(document, ensure_part(document, name, compact), lines, compact)


def insert_note(document: Document, lines: list[str], heading_lines: Sequence[str], compact: bool) -> int:
    """Insert a note's lines after the text under those headings. Return the first of them."""
    if heading_lines and lines[0] == heading_lines[-1]:
        lines = lines[1:]
    if heading := _ensure_headings(document, heading_lines, compact):
        present = _lines_under(document, heading)
    else:
        present = _preamble_lines(document)
    end = document.without_blank_ends(present.start, present.stop).stop
    return insert_block(document, end, lines, compact)


def revise_note(document: Document, entry: Entry, text: str) -> Revision:
    """A new first line renames a heading of the user's own. Under any other heading it is text."""
    old_title = entry.fields["title"]
    title, body = split_title(text)
    if old_title and title == old_title:
        return Revision(entry.own, escape_prose(body))
    if not old_title or entry.fields["section"]:
        return Revision(entry.own, escape_prose(text))
    heading = headings_above(document, entry.span.start)[-1]
    heading_line = f"{'#' * heading.level} {escape_line(title)}"
    return Revision([heading.start, *entry.own], [heading_line, *escape_prose(body)])


def headings_above(document: Document, line: int) -> list[Heading]:
    """Return the section and the subsection that the line stands in, as far as there are any."""
    sections = [heading for heading in document.headings(2) if heading.start < line < heading.end]
    inner = [heading for section in sections for heading in document.headings(3, section)]
    return sections + [heading for heading in inner if heading.start < line < heading.end]


def _ensure_headings(document: Document, heading_lines: Sequence[str], compact: bool) -> Heading | None:
    """Return the innermost of a `##` and a `###` heading, adding those that the file lacks."""
    heading: Heading | None = None
    part = None
    for level, line in enumerate(heading_lines, 2):
        title = line.lstrip("# ")
        part = part_of(title, part)
        candidates = document.headings(level, heading)
        if same := [found for found in candidates if plain_title(found.title) == plain_title(title)]:
            heading = same[0]
        elif part:
            heading = ensure_part(document, part, compact)
        else:
            at = heading.end if heading else len(document.lines)
            # A purge may have blanked the whole line, with its `#` signs.
            made = f"{'#' * level} {title}"
            heading = document.heading_at(insert_block(document, at, [made], compact))
    return heading


def _lines_under(document: Document, heading: Heading) -> range:
    return range(heading.start + 1, document.next_heading(heading.start, 3))


def _preamble_lines(document: Document) -> range:
    return range(document.body_start, document.next_heading(document.body_start - 1, 2))


def _read_under(
    document: Document, heading: Heading, *, part: str, name: str, taken: Collection[int]
) -> Entry | None:
    title = PARTS[part].title if part else unescape_line(heading.title)
    own = _text_lines(document, _lines_under(document, heading), taken)
    return _note(document, own, title=title, part=part, name=name)


def _read_preamble(document: Document) -> Entry | None:
    """Read what stands above the first section, but for the title and the privacy notice."""
    lines = _preamble_lines(document)
    taken = {at for at in lines if re.match(_FILE_TITLE, document.lines[at])}
    notice = next((at for at in lines if re.match(_PRIVACY_NOTICE, document.lines[at])), None)
    if notice is not None:
        taken.add(notice)
        # The notice has a second line, about git, in bold.
        second = notice + 1
        if second in lines and "**" in document.lines[second] and "git" in document.lines[second]:
            taken.add(second)
    return _note(document, _text_lines(document, lines, taken), title="", part="", name="")


def _text_lines(document: Document, lines: range, taken: Collection[int]) -> list[int]:
    """Return the stretches between the taken lines that hold any text, without their blank ends."""
    own: list[int] = []
    start = lines.start
    stops = [at for at in lines if at in taken]
    for stop in [*stops, lines.stop]:
        run = document.without_blank_ends(start, stop)
        if run and not re.fullmatch(
            _ONLY_COMMENTS_AND_RULES, "\n".join(document.lines[run.start : run.stop])
        ):
            own += run
        start = stop + 1
    return own


def _note(document: Document, own: list[int], *, title: str, part: str, name: str) -> Entry | None:
    if not own:
        return None
    written = [document.lines[at] for at in own]
    body = unescape_list(written) if part in LISTS else unescape_prose(written)
    return Entry(
        kind="note",
        name=name,
        text=paragraphs(title, body),
        span=range(own[0], own[-1] + 1),
        own=own,
        fields={"section": part, "title": title, "body": body},
    )
