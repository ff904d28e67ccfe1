"""Controls that show what `draw` makes, and the window of a text field."""

from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import chain, repeat
from typing import TYPE_CHECKING

from prompt_toolkit.application import get_app, get_app_or_none
from prompt_toolkit.formatted_text import StyleAndTextTuples, fragment_list_to_text
from prompt_toolkit.layout import (
    AnyDimension,
    BufferControl,
    Container,
    Dimension,
    FormattedTextControl,
    Window,
    to_dimension,
)
from prompt_toolkit.layout.mouse_handlers import MouseHandlers
from prompt_toolkit.layout.processors import AfterInput, Processor, Transformation, TransformationInput
from prompt_toolkit.layout.screen import Char, Screen, WritePosition
from prompt_toolkit.mouse_events import MouseButton, MouseEvent, MouseEventType

from earmark.text import clean_query
from earmark_tui.draw.panes import Bar, Pane
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Fragment, Line
from earmark_tui.state.field import Field
from earmark_tui.state.picker import Picker

if TYPE_CHECKING:
    from prompt_toolkit.key_binding.key_bindings import NotImplementedOrNone

_WHEEL = {MouseEventType.SCROLL_DOWN: 1, MouseEventType.SCROLL_UP: -1}
_BLANK = Char(" ")
# The second cell of a wide character.
_COVERED = Char("")
_LINES_KEPT = 256


class Look:
    """How one screen's lines become fragments. Under a dialog it is faded, and ignores the mouse."""

    def __init__(self, picker: Picker, glyphs: dict[int, str], is_covered: Callable[[], bool]) -> None:
        self.is_covered = is_covered
        self._picker = picker
        self._glyphs = glyphs
        self._cells_of = lru_cache(maxsize=_LINES_KEPT)(self._make_cells)

    def fragments(self, line: Line) -> Line:
        return [(classes(style), self._shown(text)) for style, text in self._faded(line)]

    def cells(self, line: Line) -> list[Char]:
        return self._cells_of(*self._faded(line))

    def _faded(self, line: Line) -> Line:
        return [("border", cells.plain(line))] if self.is_covered() else line

    def _shown(self, text: str) -> str:
        return cells.steady(text.translate(self._glyphs) if self._glyphs else text)

    def _make_cells(self, *line: Fragment) -> list[Char]:
        row: list[Char] = []
        for style, text in line:
            char_of = _chars_in(style)
            if text.isascii():
                row += map(char_of, text)
                continue
            for char in map(char_of, self._shown(text)):
                if char.width == 1:
                    row.append(char)
                elif char.width:
                    row += [char, _COVERED]
                elif row:
                    # An accent shares the cell of its letter.
                    last = -2 if row[-1] is _COVERED else -1
                    row[last] = Char(row[last].char + char.char, row[last].style)
        return row

    def click(self, run: Callable[[], object], event: MouseEvent) -> "NotImplementedOrNone":
        is_press = event.event_type == MouseEventType.MOUSE_DOWN and event.button == MouseButton.LEFT
        if self.is_covered() or not is_press:
            return NotImplemented
        self._picker.clicked(run)
        return None


@lru_cache(maxsize=512)
def classes(style: str) -> str:
    return " ".join(f"class:ui.{name}" for name in style.split())


@lru_cache(maxsize=512)
def _chars_in(style: str) -> Callable[[str], Char]:
    return lru_cache(maxsize=4096)(partial(Char, style=classes(style)))


class PaneView(Container):
    """Shows a pane at the size that the layout gives it.

    A `Window` would place every character anew in each drawing, which takes as long as the search for a key.
    """

    def __init__(
        self,
        look: Look,
        draw: Callable[[int, int], Pane],
        *,
        width: AnyDimension = None,
        height: AnyDimension = None,
    ) -> None:
        self._look = look
        self._draw = draw
        self._width = width
        self._height = height

    def reset(self) -> None:
        pass

    def get_children(self) -> list[Container]:
        return []

    def preferred_width(self, max_available_width: int) -> Dimension:
        return to_dimension(self._width)

    def preferred_height(self, width: int, max_available_height: int) -> Dimension:
        return to_dimension(self._height)

    def write_to_screen(
        self,
        screen: Screen,
        mouse_handlers: MouseHandlers,
        write_position: WritePosition,
        parent_style: str,
        erase_bg: bool,
        z_index: int | None,
    ) -> None:
        paint = partial(self._paint, screen, mouse_handlers, write_position)
        if z_index is None:
            paint()
        else:
            screen.draw_with_z_index(z_index, paint)

    def _paint(self, screen: Screen, mouse_handlers: MouseHandlers, place: WritePosition) -> None:
        if not (place.width and place.height):
            return
        pane = self._draw(place.width, place.height)
        left, right, top, bottom = place.xpos, place.xpos + place.width, place.ypos, place.ypos + place.height
        for y, line in zip(range(top, bottom), chain(pane.lines, repeat([])), strict=False):
            row = screen.data_buffer[y]
            # A wide character that an edge cuts in half would push the border aside.
            if row.get(left - 1, _BLANK).width == 2:
                row[left - 1] = _BLANK
            if row.get(right - 1, _BLANK).width == 2:
                row[right] = _BLANK
            row.update(zip(range(left, right), chain(self._look.cells(line), repeat(_BLANK)), strict=False))
        screen.height = max(screen.height, bottom)
        mouse_handlers.set_mouse_handler_for_range(
            left, right, top, bottom, partial(self._point, pane, place)
        )

    def _point(self, pane: Pane, place: WritePosition, event: MouseEvent) -> "NotImplementedOrNone":
        if event.event_type in _WHEEL:
            if pane.wheel and not self._look.is_covered():
                pane.wheel(_WHEEL[event.event_type])
            return None
        if pane.click is None:
            return NotImplemented
        column, row = event.position.x - place.xpos, event.position.y - place.ypos
        return self._look.click(partial(pane.click, column, row), event)


def popup(look: Look, draw: Callable[[int, int], Pane]) -> PaneView:
    """For a float: its pane chooses its own size, given that of the screen."""

    @lru_cache(maxsize=1)
    def pane_at(frame_number: int) -> Pane:
        return draw(*screen_size())

    def pane() -> Pane:
        return pane_at(get_app().render_counter)

    return PaneView(
        look,
        lambda width, height: pane(),
        width=lambda: max(map(cells.width, pane().lines), default=0),
        height=lambda: len(pane().lines),
    )


def screen_size() -> tuple[int, int]:
    application = get_app_or_none()
    if application is None:
        # The layout is still being built, and `get_app` would make up a whole application for each call.
        return 80, 24
    size = application.output.get_size()
    return size.columns, size.rows


def bar_window(look: Look, draw: Callable[[int], Bar], *, fills: bool = True) -> Window:
    """One line, with parts that can be clicked. `draw` is given the width of the screen."""

    def text() -> StyleAndTextTuples:
        fragments: StyleAndTextTuples = []
        for line, run in draw(screen_size()[0]):
            for style, words in look.fragments(line):
                fragments.append((style, words, partial(look.click, run)) if run else (style, words))
        return fragments

    return Window(FormattedTextControl(text, show_cursor=False), height=1, dont_extend_width=not fills)


def field_window(look: Look, field: Field, ghost: Callable[[], str] = str) -> Window:
    """`ghost` gives what is shown after the text but is no part of it."""
    processor: Processor = AfterInput(ghost, style=classes("dim"))
    if field.multiline:
        processor = _WrapAtWords(field)
    return Window(
        BufferControl(field.buffer, [processor], include_default_input_processors=False),
        wrap_lines=field.multiline,
        style=lambda: classes("border") if look.is_covered() else "",
    )


class _WrapAtWords(Processor):
    """A window wraps in the middle of a word, so each row is filled up with spaces after its last whole one."""

    def __init__(self, field: Field) -> None:
        self._field = field

    def apply_transformation(self, line: TransformationInput) -> Transformation:
        text = clean_query(fragment_list_to_text(line.fragments))
        self._field.room = max(1, line.width - 1)
        shown = ""
        # Where each character is shown, and the end.
        places: list[int] = []
        for start, end in cells.breaks(text, self._field.room):
            places += range(len(shown), len(shown) + end - start)
            shown += text[start:end]
            if end < len(text):
                shown += " " * (line.width - sum(map(cells.char_width, text[start:end])))
        places.append(len(shown))
        return Transformation(
            [("", shown)],
            source_to_display=lambda index: places[min(index, len(text))],
            display_to_source=lambda shown_at: max(0, bisect_right(places, shown_at) - 1),
        )
