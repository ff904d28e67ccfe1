"""A list beside or above its preview."""

import os
import re
from functools import partial
from typing import NamedTuple

from earmark import clock
from earmark.item import Item
from earmark.search.marks import excerpt, match_spans
from earmark.text.clean import one_line
from earmark_tui import wording
from earmark_tui.draw.header import draw_completion, draw_header, selectable
from earmark_tui.draw.texts import WHEEL_ROWS, draw_preview, kind_style
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.shell.frame import Area, Frame, Zone
from earmark_tui.state.browser import Browser
from earmark_tui.state.listing import MAX_ROWS, Listing, Row
from earmark_tui.state.screen import identity
from earmark_tui.text.document import TITLED_KINDS
from earmark_tui.wording import _

_SIDE_BY_SIDE_WIDTH = 100
_STACKED_HEIGHT = 12
# From this width on, a row also says where its item comes from.
_ROOMY_ROW = 88
_ORIGIN_WIDTH = 18
_STATUS_SIGNS = {
    **dict.fromkeys(("open", "pending"), ("dim", "○")),
    **dict.fromkeys(("active", "in_progress"), ("accent", "◐")),
    **dict.fromkeys(("done", "closed"), ("good", "✓")),
    "blocked": ("error", "⊘"),
    "cancelled": ("dim", "✗"),
}


class _Widths(NamedTuple):
    """Of the columns, taken over all rows so that scrolling does not shift them."""

    kind: int
    relation: int


def draw_listing(listing: Listing, frame: Frame) -> None:
    top = draw_header(listing, frame)
    body = Area(0, top, frame.width, frame.height - top - 1)
    has_preview = bool(listing.rows) or not listing.has_loaded
    rows_area, preview_area = _divide(body, listing.has_long_rows) if has_preview else (body, None)
    _draw_rows(listing, frame, rows_area)
    if preview_area:
        draw_preview(listing, frame, preview_area)
    if isinstance(listing, Browser) and listing is listing.picker.screen:
        draw_completion(listing, frame)


def bar(done: int, total: int, length: int) -> Line:
    filled = length * done // max(total, 1)
    return [("good", "█" * filled), ("border", "░" * (length - filled))]


def _divide(body: Area, has_long_rows: bool) -> tuple[Area, Area | None]:
    if body.width >= (2 * _ROOMY_ROW if has_long_rows else _SIDE_BY_SIDE_WIDTH):
        half = body.width // 2
        return body._replace(width=half), Area(half, body.y, body.width - half, body.height)
    if body.height >= _STACKED_HEIGHT:
        half = (body.height + 1) // 2
        return body._replace(height=half), Area(0, body.y + half, body.width, body.height - half)
    return body, None


def _draw_rows(listing: Listing, frame: Frame, area: Area) -> None:
    room, picker = area.inside.width, listing.picker
    shown = listing.visible(area.inside.height)
    kinds = {
        (row.item.role or row.item.kind, row.item.agent): row.item for row in listing.rows if not row.caption
    }
    widths = _Widths(
        min(12, max((cells.text_width(wording.kind_of(item)) for item in kinds.values()), default=0)),
        max(map(cells.text_width, {row.relation for row in listing.rows}), default=0),
    )
    lines = [
        selectable(_row(listing, listing.rows[index], room - 1, widths), room, index == listing.index)
        for index in shown
    ]
    if listing.has_loaded and not lines:
        lines = _empty(listing, area.inside)
    frame.box(area, lines, _activity(listing), _position(listing))

    def click(row: int) -> None:
        if shown.start + row == listing.index:
            listing.accept()
        elif shown.start + row in shown:
            listing.select(shown.start + row)

    frame.zones.append(
        Zone(
            area.inside,
            click=lambda row: picker.clicked(partial(click, row)),
            wheel=lambda step: picker.clicked(
                partial(listing.move, step * (1 if len(shown) < 20 else WHEEL_ROWS))
            ),
        )
    )


def _row(listing: Listing, row: Row, room: int, widths: _Widths) -> Line:
    item = row.item
    if row.caption:
        return cells.spread([("bold", f"  {row.caption}")], [("dim", f" {row.figure} ")], room)
    left: Line = [_flag(listing, item), ("border", row.branch)]
    if row.relation:
        relation = [("accent", f"{one_line(row.relation)}  ")]
        left += relation if row.branch else cells.fit(relation, widths.relation + 2)
    if listing.shows_kinds:
        label = [(kind_style(item), wording.kind_of(item))]
        left += [*(label if row.branch else cells.fit(label, widths.kind)), ("", " ")]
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
    elif room >= _ROOMY_ROW and listing.shows_kinds and not row.branch:
        right += [("", "  "), *cells.fit([("dim", _origin(listing, item))], _ORIGIN_WIDTH)]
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
    return ("accent", "★ " if item.kind == "saved" else "◆ " if item.pinned else "  ")


def _origin(listing: Listing, item: Item) -> str:
    """The directory if it is another one, else the conversation's name or the tags."""
    if item.cwd and item.cwd != str(listing.picker.memory.cwd):
        return one_line(os.path.basename(item.cwd))
    if item.kind == "conversation":
        return _("{count} messages", count=item.details.get("messages", 0))
    return one_line(" ".join(f"#{tag}" for tag in item.tags) or item.session_name or "")


def _passage(listing: Listing, item: Item, room: int) -> Line:
    key = (item.text, room)
    if key not in listing.passages:
        marks = listing.content.marks
        text = item.text
        if not listing.shows_kinds or item.kind in TITLED_KINDS:
            title = text.partition("\n")[0]
            text = title if match_spans(title, marks) or not match_spans(text, marks) else text
        line = excerpt(text, marks, room + 8)
        if (wide := cells.text_width(line)) > len(line):
            line = excerpt(text, marks, room * len(line) // wide)
        line = cells.steady(re.sub(r"```\w* ?|\*\*|`|(?:^|(?<= ))#{1,6} ", "", line) or line)
        listing.passages[key] = cells.mark([("", line)], match_spans(line, marks), "match")
    return listing.passages[key]


def _empty(listing: Listing, area: Area) -> list[Line]:
    problem = listing.content.problem
    heading, *advice = (problem or listing.empty_text()).split("\n")
    lines: list[Line] = []
    for style, text in [("error" if problem else "bold", heading), *(("dim", text) for text in advice)]:
        for line in cells.wrap([(style, one_line(text))], min(area.width - 2, 72)):
            lines.append([("", " " * ((area.width - cells.width(line)) // 2)), *line])
    return [[] for _row in range((area.height - len(lines)) // 3)] + lines


def _activity(listing: Listing) -> Line:
    picker = listing.picker
    line: Line = []
    if picker.marked and listing.uses_marks:
        marked = _("{count} marked", count=len(picker.marked))
        line += [
            ("accent", wording.joined(marked, wording.size_of(*(i.text for i in picker.marked.values()))))
        ]
    if progress := picker.progress:
        line += [
            ("dim", f"{' · ' if line else ''}{_('Indexing')} "),
            *bar(progress.bytes_done, progress.bytes, 10),
        ]
        line.append(("dim", f" {progress.files_done:,}/{progress.files:,}"))
    return line


def _position(listing: Listing) -> Line:
    if not listing.rows:
        return []
    if listing.index == MAX_ROWS - 1 and not listing.content.complete:
        return [("warning", _("Type more to narrow the list."))]
    total = f"{listing.total:,}" if listing.total else f"{len(listing.rows):,}+"
    return [("dim", _("{number} of {total}", number=f"{listing.index + 1:,}", total=total))]
