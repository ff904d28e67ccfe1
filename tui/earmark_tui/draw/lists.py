"""A list beside or above its preview."""

from typing import NamedTuple

from earmark.text import _, one_line
from earmark_tui import wording
from earmark_tui.draw.panes import WHEEL_ROWS, Pane, box, selectable
from earmark_tui.draw.rows import FULL_ROW, bar, columns_of, row_line
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.listing import MAX_ROWS, Listing

_STACKED_HEIGHT = 12
_NARROWEST_LIST, _NARROWEST_PREVIEW = 80, 40


class Division(NamedTuple):
    # Of the preview: "beside", "below" or "hidden".
    place: str
    # Of the list.
    width: int
    height: int


def body_height(listing: Listing, screen_height: int) -> int:
    """What the header and the footer leave."""
    return screen_height - (3 if listing.field else 2)


def divide(listing: Listing, width: int, screen_height: int) -> Division:
    """By itself the preview goes beside the list only where that takes nothing from the rows' text."""
    height = body_height(listing, screen_height)
    is_wide = width >= FULL_ROW * 3 // 2
    places = ["beside", "below", "hidden"] if is_wide else ["below", "beside", "hidden"]
    if width < _NARROWEST_LIST + _NARROWEST_PREVIEW:
        places.remove("beside")
    place = places[listing.picker.preview_turns % len(places)]
    if listing.has_loaded and not listing.rows:
        place = "hidden"
    if place == "beside":
        return Division(place, max(FULL_ROW if is_wide else _NARROWEST_LIST, width * 3 // 5), height)
    if place == "below" and height >= _STACKED_HEIGHT:
        half = (height + 1) // 2
        if listing.has_long_rows:
            half = min(half, max(6, len(listing.rows) + 2))
        return Division(place, width, half)
    return Division("hidden", width, height)


def rows(listing: Listing, width: int, height: int) -> Pane:
    room, exact = width - 2, listing.content.exact
    divider = _divider(listing, room, height - 2)
    shown = listing.visible(height - 2 - len(divider))
    if shown.stop < exact:
        # The divider is out of view, so a row takes its line.
        shown, divider = range(shown.start, shown.stop + len(divider)), []
    columns = columns_of(listing, room - 1)
    lines = [
        selectable(row_line(listing, listing.rows[index], room - 1, columns), room, index == listing.index)
        for index in shown
    ]
    if listing.has_loaded and not lines:
        lines = _empty(listing, room, height - 2)
    # What each line stands for. Once the exact matches are scrolled away, the divider stays at the top.
    indexes: list[int | None] = list(shown)
    above = max(0, exact - shown.start)
    lines[above:above] = divider
    indexes[above:above] = [None] * len(divider)

    def click(column: int, row: int) -> None:
        index = dict(enumerate(indexes, 1)).get(row)
        if index == listing.index:
            listing.accept()
        elif index is not None:
            listing.select(index)

    def wheel(step: int) -> None:
        listing.picker.clicked(lambda: listing.move(step if len(shown) < 20 else step * WHEEL_ROWS))

    return Pane(box(lines, width, height, title=_activity(listing), foot=_position(listing)), click, wheel)


def _divider(listing: Listing, width: int, height: int) -> list[Line]:
    """Between the exact matches and the related ones. If there are none above it, it says so."""
    if not listing.content.related or height < 2:
        return []
    label = f" {_('Related: only some of the words')} "
    if any(row.item.is_by_meaning for row in listing.rows[listing.content.exact :]):
        label = f" {_('Related: some of the words, or ~ the meaning')} "
    rule = cells.fit(
        [("border", " ──"), ("dim", label), ("border", "─" * max(0, width - cells.text_width(label) - 4))],
        width,
    )
    if listing.content.exact or height < 3:
        return [rule]
    heading, *advice = listing.empty_text().split("\n")
    return [[("bold", f"   {heading} "), ("dim", " ".join(advice))], rule]


def _empty(listing: Listing, width: int, height: int) -> list[Line]:
    problem = listing.content.problem
    heading, *advice = (problem or listing.empty_text()).split("\n")
    lines: list[Line] = []
    for style, text in [("error" if problem else "bold", heading), *(("dim", text) for text in advice)]:
        for line in cells.wrap([(style, one_line(text))], min(width - 2, 72)):
            lines.append([("", " " * ((width - cells.width(line)) // 2)), *line])
    return [[] for _row in range((height - len(lines)) // 3)] + lines


def _activity(listing: Listing) -> Line:
    picker = listing.picker
    line: Line = []
    if remark := listing.remark():
        line += [("bold warning", remark)]
    if picker.marked and listing.uses_marks:
        line += [("dim", " · " if line else ""), ("accent", wording.marked(*picker.marked.values()))]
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
    exact, related = listing.content.exact, listing.content.related
    if related and listing.index < exact:
        return [("dim", _("{number} of {total}", number=listing.index + 1, total=exact))]
    if related:
        return [("dim", _("related: {number} of {total}", number=listing.index - exact + 1, total=related))]
    total = f"{listing.total:,}" if listing.total else f"{len(listing.rows):,}+"
    return [("dim", _("{number} of {total}", number=f"{listing.index + 1:,}", total=total))]
