"""What drawing makes: lines, and what the mouse does on them. The layout decides where they go."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line

WHEEL_ROWS = 3


class Pane(NamedTuple):
    lines: list[Line]
    # Given the column and the row.
    click: Callable[[int, int], object] | None = None
    # Given 1 for down and -1 for up.
    wheel: Callable[[int], object] | None = None


class Button(NamedTuple):
    line: Line
    # None for plain text.
    run: Callable[[], object] | None = None


# The parts of one line.
Bar = list[Button]


def gap(width: int) -> Button:
    return Button([("", " " * width)])


def bar_line(bar: Bar) -> Line:
    return [fragment for button in bar for fragment in button.line]


def box(
    lines: Sequence[Line],
    width: int,
    height: int,
    *,
    title: Line | None = None,
    foot: Line | None = None,
    border: str = "border",
    thumb: Container[int] = (),
) -> list[Line]:
    """Lines in a rounded border. `thumb` holds the rows at which its right side is a scrollbar."""
    room = max(0, width - 2)
    top, bottom = _label(title, room - 1), _label(foot, room - 1)
    top_rule, bottom_rule = ("─" * (room - 1 - cells.width(label)) for label in (top, bottom))
    boxed = [[(border, "╭─"), *top, (border, top_rule + "╮")]]
    for row in range(height - 2):
        line = cells.fit(lines[row] if row < len(lines) else [], room)
        boxed.append([(border, "│"), *line, ("dim", "┃") if row in thumb else (border, "│")])
    return [*boxed, [(border, "╰" + bottom_rule), *bottom, (border, "─╯")]]


def selectable(line: Line, room: int, is_selected: bool) -> Line:
    """A row of a list. The bar tells the selection where there is no colour."""
    if not is_selected:
        return [("", " "), *line]
    return cells.restyle([("accent", "▌"), *cells.fit(line, room - 1)], "selected")


def _label(line: Line | None, room: int) -> Line:
    return [("", " "), *cells.cut(line, room - 2), ("", " ")] if line and room > 2 else []
