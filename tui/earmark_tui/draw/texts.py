"""An item's text: as a preview, or as the whole page."""

from bisect import bisect_right

from earmark import clock
from earmark.item import Item
from earmark.kinds import ACTION_KINDS, HISTORY_KINDS, KINDS
from earmark.present import describe
from earmark.text import _, one_line
from earmark_tui import wording
from earmark_tui.display_kinds import FOLD
from earmark_tui.draw import header
from earmark_tui.draw.panes import WHEEL_ROWS, Bar, Pane, box
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.listing import Listing
from earmark_tui.state.reader import Conversation, Reader
from earmark_tui.state.screen import identity
from earmark_tui.text.scroll import HEADING, Place, Scroll
from earmark_tui.whole import is_listed_conversation, lacks_rest

# Longer lines are hard to read.
_WIDEST_TEXT = 132
_KIND_STYLES = {
    "user": "blue",
    "assistant": "dim",
    "conversation": "blue",
    "decision": "purple",
    "gotcha": "error",
    "fact": "cyan",
    "command": "accent",
    "edit": "accent",
    "lesson": "good",
    "instruction": "cyan",
    **dict.fromkeys(("todo", "task", "plan", "progress"), "warning"),
}


def kind_style(item: Item) -> str:
    return _KIND_STYLES.get(item.role or item.kind, "dim")


def preview(listing: Listing, width: int, height: int) -> Pane:
    item = listing.current
    if item is None:
        return Pane(box([], width, height))
    item = listing.previewed(item)
    notes = _notes(item, listing.rows[listing.index].remark, width, height)
    scroll = listing.preview(item, min(width - 4, _WIDEST_TEXT), height - 2 - len(notes))
    places = scroll.visible()
    lines = [[("", " "), *_row(scroll, place)] for place in places]
    size = wording.size_of_conversation(item) if is_listed_conversation(item) else wording.size_of_items(item)
    where = describe.joined(listing.picker.folder(describe.place(item)), item.branch)
    listing.picker.colour(scroll)
    foot, thumb = _foot(where, size, width), _thumb(scroll, places, height - 2)
    boxed = box(notes + lines, width, height, title=_title(item), foot=foot, thumb=thumb)
    return Pane(boxed, wheel=lambda step: scroll.scroll(step * WHEEL_ROWS))


def reader_title(reader: Reader, width: int) -> Bar:
    item, picker = reader.current, reader.picker
    if isinstance(reader, Conversation):
        about = describe.joined(item.agent, picker.folder(item.cwd or ""), item.branch)
        return header.title(_("Conversation"), about, width)
    name = reader.title or describe.word("message" if item.role else item.kind)
    about = "" if reader.title else describe.provenance(item, picker.memory.paths.home)
    return header.title(name[:1].upper() + name[1:], about, width)


def reader(reader: Reader, width: int, height: int) -> Pane:
    picker = reader.picker
    is_conversation = isinstance(reader, Conversation)
    notes = [] if is_conversation else _notes(reader.current, "", width, height)
    reader.resize(min(width - 5, _WIDEST_TEXT), height - 2 - len(notes))
    item, scroll = reader.current, reader.scroll
    places = scroll.visible()
    lines = [_reader_row(reader, place, width - 2) for place in places]

    if is_conversation:
        heading: Line = [("bold", one_line(item.session_name or ""))] if item.session_name else []
        counted = [section for section, each in enumerate(scroll.items) if each.kind != FOLD]
        position = _(
            "{number} of {total}", number=bisect_right(counted, reader.cursor.section), total=len(counted)
        )
    else:
        heading = [] if reader.title else _title(item)
        position = _(
            "line {number} of {total}", number=reader.cursor.line + 1, total=len(scroll.document(0).lines)
        )

    if (passage := reader.passage) is not None:
        lines_chosen = _(
            "lines {first}-{last}", first=reader.passage_lines[0] + 1, last=reader.passage_lines[-1] + 1
        )
        foot = [("accent", describe.joined(lines_chosen, wording.size_of(passage)))]
    elif picker.marked and reader.uses_marks:
        foot = [("accent", wording.marked(*picker.marked.values()))]
    else:
        foot = _foot(position, "" if item.kind == FOLD else wording.size_of_items(item), width)
    picker.colour(scroll)
    return Pane(
        box(notes + lines, width, height, title=heading, foot=foot, thumb=_thumb(scroll, places, height - 2)),
        click=lambda column, row: reader.point(max(0, row - 1 - len(notes))),
        wheel=lambda step: reader.wheel(step * WHEEL_ROWS),
    )


def _reader_row(reader: Reader, place: Place, room: int) -> Line:
    line = _row(reader.scroll, place)
    if place.line == HEADING:
        line = _heading(reader, reader.scroll.items[place.section])
    is_here = place.section == reader.cursor.section
    if is_here and place.line in reader.passage_lines:
        return cells.restyle([("accent", "┃ "), *cells.fit(line, room - 2)], "passage")
    if place == reader.cursor:
        return [("accent", "▌ "), *line]
    return [("border", "▏ " if is_here and reader.scroll.headed and place.line >= HEADING else "  "), *line]


def _row(scroll: Scroll, place: Place) -> Line:
    return [] if place.line < 0 else scroll.document(place.section).row(place.line, place.row, scroll.room)


def _heading(reader: Reader, item: Item) -> Line:
    if item.kind == FOLD:
        return _fold_heading(item.details["actions"])
    marked = list(reader.picker.marked)
    line: Line = []
    if identity(item) in marked:
        line += [("tab", f" {marked.index(identity(item)) + 1} "), ("", " ")]
    line.append(("accent", "★ " if item.kind == "saved" else ""))
    time = "" if item.time is None else clock.to_local(item.time)
    if item.kind in ACTION_KINDS:
        line += [(kind_style(item), describe.kind_label(item)), ("dim", f"  {time}  ")]
        return [*line, *_failure(item), ("dim", _shortfall(item))]
    line.append(("bold blue" if item.role == "user" else "bold purple", describe.kind_label(item)))
    return [*line, ("dim", "  " + describe.joined(time, describe.word(item.status or "")))]


def _fold_heading(actions: list[Item]) -> Line:
    commands = sum(action.kind == "command" for action in actions)
    counts = []
    if commands:
        counts.append(_("commands: {count}", count=commands))
    if edits := len(actions) - commands:
        counts.append(_("edits: {count}", count=edits))
    line: Line = [("accent", f"▸ {describe.joined(*counts)}")]
    if failures := sum(action.status == "failed" for action in actions):
        line.append(("error", f"  ✗ {describe.word('failed')}: {failures}"))
    return line


def _failure(item: Item) -> Line:
    return [("error", f"✗ {describe.word('failed')} ")] if item.status == "failed" else []


def _shortfall(action: Item) -> str:
    return _("The transcript is gone, or holds no more of this.") if lacks_rest(action) else ""


def _title(item: Item) -> Line:
    if item.time is None and item.kind not in KINDS:
        return []
    if item.kind in HISTORY_KINDS:
        source = [item.agent, item.session_name]
    elif item.kind == "instruction":
        source = [item.details["section"]]
    else:
        source = [describe.word(item.author or "")]
    rest = describe.joined(*source, None if item.time is None else wording.ago(item.time))
    star = ("accent", "★ " if item.kind == "saved" else "")
    style = kind_style(item).replace("dim", "")
    return [
        star,
        *_failure(item),
        (f"bold {style}", describe.kind_label(item)),
        ("dim", f" · {rest}" if rest else ""),
    ]


def _notes(item: Item, remark: str, width: int, height: int) -> list[Line]:
    """What there is to know besides the text; a blank line sets it apart."""
    facts: Line = []
    if item.is_global:
        facts.append(("cyan", f"{_('global')}  "))
    if item.pinned:
        facts.append(("accent", f"◆ {_('pinned')}  "))
    if item.kind in ACTION_KINDS:
        facts.append(("dim", _shortfall(item)))
    elif status := describe.joined(describe.word(item.status or ""), item.details.get("reason")):
        facts.append(("warning", f"{status}  "))
    if item.key:
        facts.append(("dim", _("key: {key}", key=one_line(item.key)) + "  "))
    if item.tags:
        facts.append(("cyan", one_line(" ".join(f"#{tag}" for tag in item.tags))))
    doubts = " ".join(describe.doubts(item))
    paragraphs = [[("italic accent", one_line(remark))], facts, [("warning", doubts)]]
    lines = [
        [("", " "), *row] for line in paragraphs if cells.plain(line) for row in cells.wrap(line, width - 5)
    ]
    return [*lines, []][: (height - 2) // 2] if lines else []


def _foot(where: str, size: str, width: int) -> Line:
    """A long path loses its start, since its end tells projects apart."""
    room = width - cells.text_width(size) - 9
    if cells.text_width(where) > room:
        kept = cells.fitting(where[::-1], room - 1)
        where = "…" + where[len(where) - kept :] if room > 8 else ""
    return [("dim", describe.joined(where, size))]


def _thumb(scroll: Scroll, places: list[Place], height: int) -> range:
    """The rows of the scrollbar; none if all is in view."""
    if places[0] == scroll.start and scroll.moved(places[-1], 1) == places[-1]:
        return range(0)
    first, last = (min(height - 1, int(scroll.share(place) * height)) for place in (places[0], places[-1]))
    if scroll.moved(places[-1], 1) == places[-1]:
        first, last = first + height - 1 - last, height - 1
    return range(first, last + 1)
