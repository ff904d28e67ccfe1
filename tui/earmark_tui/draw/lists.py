"""A list beside or above its preview."""

from functools import partial

from earmark.present import describe
from earmark.text import _, one_line
from earmark_tui import wording
from earmark_tui.draw.header import draw_completion, draw_header, selectable
from earmark_tui.draw.rows import ROOMY, bar, columns_of, row_line
from earmark_tui.draw.texts import WHEEL_ROWS, draw_preview
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.shell.frame import Area, Frame, Zone
from earmark_tui.state.browser import Browser
from earmark_tui.state.listing import MAX_ROWS, Listing

_SIDE_BY_SIDE_WIDTH = 100
_STACKED_HEIGHT = 12


def draw_listing(listing: Listing, frame: Frame) -> None:
    top = draw_header(listing, frame)
    body = Area(0, top, frame.width, frame.height - top - 1)
    has_preview = bool(listing.rows) or not listing.has_loaded
    rows_area, preview_area = _divide(body, listing) if has_preview else (body, None)
    _draw_rows(listing, frame, rows_area)
    if preview_area:
        draw_preview(listing, frame, preview_area)
    if isinstance(listing, Browser) and listing is listing.picker.screen:
        draw_completion(listing, frame)


def _divide(body: Area, listing: Listing) -> tuple[Area, Area | None]:
    if body.width >= (2 * ROOMY if listing.has_long_rows else _SIDE_BY_SIDE_WIDTH):
        half = body.width // 2
        return body._replace(width=half), Area(half, body.y, body.width - half, body.height)
    if body.height >= _STACKED_HEIGHT:
        half = (body.height + 1) // 2
        if listing.has_long_rows:
            half = min(half, max(6, len(listing.rows) + 2))
        return body._replace(height=half), Area(0, body.y + half, body.width, body.height - half)
    return body, None


def _draw_rows(listing: Listing, frame: Frame, area: Area) -> None:
    room, picker = area.inside.width, listing.picker
    shown = listing.visible(area.inside.height)
    columns = columns_of(listing, room - 1)
    lines = [
        selectable(row_line(listing, listing.rows[index], room - 1, columns), room, index == listing.index)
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
            ("accent", describe.joined(marked, wording.size_of(*(i.text for i in picker.marked.values()))))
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
