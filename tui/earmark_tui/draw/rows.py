"""One row of a list: flags, kind, the passage that matched, where it comes from, and its age."""

import os
import re
from typing import NamedTuple

from earmark import clock
from earmark.item import Item
from earmark.kinds import kinds_in_view
from earmark.present import describe
from earmark.text import _, excerpt, match_spans, one_line
from earmark_tui.display_kinds import has_title
from earmark_tui.draw.texts import kind_style
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.listing import Listing, Row
from earmark_tui.state.screen import identity

# From this width on, every row says where its item comes from.
ROOMY = 88
_REACH = 800
_MARKUP = r"```\w* ?|\*\*|`|^# |(?<![^ ])#{2,6} "
_STATUS_SIGNS = {
    **dict.fromkeys(("open", "pending"), ("dim", "○")),
    **dict.fromkeys(("active", "in_progress"), ("accent", "◐")),
    **dict.fromkeys(("done", "closed"), ("good", "✓")),
    "blocked": ("error", "⊘"),
    "cancelled": ("dim", "✗"),
}


class Columns(NamedTuple):
    """Their widths, taken over all rows so that scrolling does not shift them."""

    kind: int
    relation: int
    origin: int


def columns_of(listing: Listing, room: int) -> Columns:
    items = [row.item for row in listing.rows if not row.caption]
    kinds = {(item.role or item.kind, item.agent): item for item in items}
    # In a narrow list, only another directory is worth the room.
    elsewhere = {item.cwd or "" for item in items} - {"", str(listing.picker.memory.cwd)}
    names = (cells.text_width(os.path.basename(directory)) for directory in elsewhere)
    if not listing.shows_kinds or room < 50:
        origin = 0
    elif room < ROOMY:
        origin = min(10, max(names, default=0))
    else:
        origin = 18
    return Columns(
        kind=min(
            12, max((cells.text_width(describe.kind_label(item)) for item in kinds.values()), default=0)
        ),
        relation=max(map(cells.text_width, {row.relation for row in listing.rows}), default=0),
        origin=origin,
    )


def bar(done: int, total: int, length: int) -> Line:
    filled = length * done // max(total, 1)
    return [("good", "█" * filled), ("border", "░" * (length - filled))]


def row_line(listing: Listing, row: Row, room: int, columns: Columns) -> Line:
    item = row.item
    if row.caption:
        return cells.spread([("bold", f"  {row.caption}")], [("dim", f" {row.figure} ")], room)
    left: Line = [_flag(listing, item), ("border", row.branch)]
    if row.relation:
        relation = [("accent", f"{one_line(row.relation)}  ")]
        left += relation if row.branch else cells.fit(relation, columns.relation + 2)
    if listing.shows_kinds:
        label = [(kind_style(item), describe.kind_label(item))]
        left += [*(label if row.branch else cells.fit(label, columns.kind)), ("", " ")]
    if item.status in _STATUS_SIGNS:
        style, sign = _STATUS_SIGNS[item.status]
        left.append((style, f"{sign} "))
    if item.stale:
        left.append(("bold warning", "! "))

    right: Line = []
    if row.progress:
        right += [
            ("", " "),
            *bar(*row.progress, 8 if room > 50 else 4),
            ("dim", " {}/{}".format(*row.progress)),
        ]
    elif row.figure and room > 60:
        right += [("", "  "), *cells.fit([("dim italic", one_line(row.remark))], room // 4)]
    elif columns.origin and not row.branch:
        right += [("", "  "), *cells.fit([("dim", _origin(listing, item, room))], columns.origin)]
    if room > 30:
        right.append(("dim", f" {row.figure:>12}" if row.figure else f" {_age(item):>4}"))
    right.append(("", " "))

    passage = _passage(listing, item, room - cells.width(left) - cells.width(right))
    if item.status in ("done", "closed", "cancelled", "abandoned"):
        passage = cells.restyle(passage, "dim strike" if item.status == "cancelled" else "dim")
    elif row.progress:
        passage = cells.restyle(passage, "bold")
    return cells.spread([*left, *passage], right, room)


def _age(item: Item) -> str:
    return "" if item.time is None else clock.age(item.time)


def _flag(listing: Listing, item: Item) -> cells.Fragment:
    marked = listing.picker.marked
    if listing.uses_marks and identity(item) in marked:
        number = list(marked).index(identity(item)) + 1
        return ("tab", f"{number:<2}" if number < 100 else "• ")
    if item.kind == "saved":
        return ("accent", "★ ")
    return ("accent", "◆ " if item.pinned else "  ")


def _origin(listing: Listing, item: Item, room: int) -> str:
    """The directory if it is another one, else the conversation's name or the tags."""
    if item.cwd and item.cwd != str(listing.picker.memory.cwd):
        return one_line(os.path.basename(item.cwd))
    if room < ROOMY:
        return ""
    if item.kind == "conversation":
        return _("messages: {count}", count=item.details.get("messages", 0))
    return one_line(" ".join(f"#{tag}" for tag in item.tags) or item.session_name or "")


def _passage(listing: Listing, item: Item, room: int) -> Line:
    key = (item.text, room)
    if key not in listing.passages:
        text, marks = item.text, listing.content.marks
        if has_title(item) or item.kind in kinds_in_view("tasks"):
            title = text.partition("\n")[0]
            text = title if match_spans(title, marks) or not match_spans(text, marks) else text
        listing.passages[key] = _matching_part(text, marks, room)
    return listing.passages[key]


def _matching_part(text: str, marks: tuple[str, ...], room: int) -> Line:
    """Markup takes no cells and Japanese takes two, so the length that shows the match must be tried out."""
    text, tried = _near_first_match(text, marks), []
    for length in (room + 8, room, room // 2):
        line = excerpt(text, marks, length)
        line = cells.steady(re.sub(_MARKUP, "", line) or line)
        spans, fits = match_spans(line, marks), cells.fitting(line, room - 1)
        in_view = {line[start:end].lower() for start, end in spans if end <= fits}
        tried.append((len(in_view), length, line, spans))
        if not spans or spans[-1][1] <= fits:
            break
    _in_view, _length, line, spans = max(tried)
    return cells.mark([("", line)], spans, "match")


def _near_first_match(text: str, marks: tuple[str, ...]) -> str:
    """Weighing every match of a screenful of long messages would take ten frames' time."""
    if len(text) <= 2 * _REACH or not marks:
        return text
    lower = text.lower()
    places = (lower.find(mark) for mark in sorted(marks, key=len, reverse=True))
    place = next((place for place in places if place >= 0), None)
    return text if place is None else text[max(0, place - _REACH) : place + _REACH]
