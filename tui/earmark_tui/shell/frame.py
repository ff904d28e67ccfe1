"""One screenful, built from lines and boxes. It knows no terminal, so tests read it as text."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line


class Program(Protocol):
    """State that takes keys and draws itself. The screen is drawn again after each event."""

    # Set it to end the program.
    finished: bool

    def draw(self, frame: "Frame") -> None: ...

    def press(self, key: str) -> None:
        """Takes a key by its name in `keynames`."""

    def paste(self, text: str) -> None:
        """Takes text as it came, control codes and all; `Field.insert` cleans it."""


class Area(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def inside(self) -> "Area":
        """What a box leaves within its border."""
        return Area(self.x + 1, self.y + 1, max(0, self.width - 2), max(0, self.height - 2))

    def holds(self, x: int, y: int) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


class Zone(NamedTuple):
    """A part of the screen that answers to the mouse."""

    area: Area
    # Given the row that was clicked, counted from the top of the area.
    click: Callable[[int], None] | None = None
    # Given 1 for down and -1 for up.
    wheel: Callable[[int], None] | None = None


class Frame:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        # For each row, the lines put on it and their columns. Later ones cover earlier ones.
        self.rows: list[list[tuple[int, Line]]] = [[] for _ in range(height)]
        self.cursor: tuple[int, int] | None = None
        self.zones: list[Zone] = []

    def put(self, x: int, y: int, line: Line) -> None:
        if 0 <= y < self.height:
            self.rows[y].append((x, line))

    def dim(self) -> None:
        """Fades all that is drawn so far, for a dialog to stand out."""
        self.rows = [[(x, [("border", cells.plain(line))]) for x, line in row] for row in self.rows]

    def box(
        self,
        area: Area,
        lines: Sequence[Line],
        title: Line | None = None,
        foot: Line | None = None,
        border: str = "border",
    ) -> None:
        """Lines in a rounded border, with a title at the top left and a foot at the bottom right."""
        room = area.inside.width
        top, bottom = _label(title, room - 1), _label(foot, room - 1)
        top_rule, bottom_rule = ("─" * (room - 1 - cells.width(label)) for label in (top, bottom))
        self.put(area.x, area.y, [(border, "╭─"), *top, (border, top_rule + "╮")])
        for row in range(area.inside.height):
            line = cells.fit(lines[row] if row < len(lines) else [], room)
            self.put(area.x, area.y + 1 + row, [(border, "│"), *line, (border, "│")])
        self.put(area.x, area.y + area.height - 1, [(border, "╰" + bottom_rule), *bottom, (border, "─╯")])

    def footer(self, hints: Iterable[tuple[str, str, Callable[[], None]]]) -> None:
        """Clickable hints (key, label, what it does). The last one stays when the rest do not all fit."""
        entries = [([("key", key), ("dim", f" {label}")], run) for key, label, run in hints]
        gap = 3 if sum(cells.width(line) + 3 for line, _ in entries) <= self.width else 2
        while len(entries) > 1 and sum(cells.width(line) + gap for line, _ in entries) > self.width:
            del entries[-2]
        x = 1
        for line, run in entries:
            x = self.button(x, self.height - 1, line, run) + gap

    def button(self, x: int, y: int, line: Line, run: Callable[[], None]) -> int:
        """Returns the column after it."""
        line = cells.cut(line, self.width - x)
        self.put(x, y, line)
        self.zones.append(Zone(Area(x, y, cells.width(line), 1), click=lambda row: run()))
        return x + cells.width(line)

    def click(self, x: int, y: int) -> None:
        for zone in reversed(self.zones):
            if zone.click and zone.area.holds(x, y):
                zone.click(y - zone.area.y)
                return

    def wheel(self, x: int, y: int, step: int) -> None:
        for zone in reversed(self.zones):
            if zone.wheel and zone.area.holds(x, y):
                zone.wheel(step)
                return

    def cells(self, y: int) -> Line:
        """The row's style and character in each column. A wide character is followed by an empty one."""
        row: Line = [("", " ")] * self.width
        for x, line in self.rows[y]:
            laid = _laid_out(line)[: max(0, self.width - x)]
            end = x + len(laid)
            # Half a wide character cannot stay.
            if laid and x and not row[x][1]:
                row[x - 1] = ("", " ")
            if laid and end < self.width and not row[end][1]:
                row[end] = ("", " ")
            row[x:end] = laid
        return row

    def text(self) -> str:
        return "\n".join(cells.plain(self.cells(y)).rstrip() for y in range(self.height))


def _label(line: Line | None, room: int) -> Line:
    return [("", " "), *cells.cut(line, room - 2), ("", " ")] if line and room > 2 else []


def _laid_out(line: Line) -> Line:
    laid: Line = []
    for style, text in line:
        if text.isascii():
            laid += [(style, char) for char in text]
            continue
        for char in cells.steady(text):
            if size := cells.char_width(char):
                laid += [(style, char), (style, "")][:size]
            elif laid and char >= "\u0300":
                base = -1 if laid[-1][1] else -2
                laid[base] = (laid[base][0], laid[base][1] + char)
    return laid
