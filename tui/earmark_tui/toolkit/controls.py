"""Controls that show what `draw` makes, and the window of a text field."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from prompt_toolkit.application import get_app
from prompt_toolkit.formatted_text import StyleAndTextTuples, fragment_list_to_text
from prompt_toolkit.layout import BufferControl, FormattedTextControl, UIContent, UIControl, Window
from prompt_toolkit.layout.mouse_handlers import MouseHandlers
from prompt_toolkit.layout.processors import AfterInput, Processor, Transformation, TransformationInput
from prompt_toolkit.layout.screen import Char, Screen, WritePosition
from prompt_toolkit.mouse_events import MouseButton, MouseEvent, MouseEventType

from earmark.text import clean_query
from earmark_tui.draw.panes import Bar, Pane
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.field import Field
from earmark_tui.state.picker import Picker

if TYPE_CHECKING:
    from prompt_toolkit.key_binding.key_bindings import NotImplementedOrNone

_WHEEL = {MouseEventType.SCROLL_DOWN: 1, MouseEventType.SCROLL_UP: -1}
_BLANK = Char(" ")


class Look:
    """How one screen's lines become fragments. Under a dialog it is faded, and ignores the mouse."""

    def __init__(self, picker: Picker, glyphs: dict[int, str], is_covered: Callable[[], bool]) -> None:
        self.is_covered = is_covered
        self._picker = picker
        self._glyphs = glyphs

    def fragments(self, line: Line) -> Line:
        if self.is_covered():
            line = [("border", cells.plain(line))]
        if self._glyphs:
            line = [(style, text.translate(self._glyphs)) for style, text in line]
        return [(classes(style), cells.steady(text)) for style, text in line]

    def click(self, run: Callable[[], object], event: MouseEvent) -> "NotImplementedOrNone":
        is_press = event.event_type == MouseEventType.MOUSE_DOWN and event.button == MouseButton.LEFT
        if self.is_covered() or not is_press:
            return NotImplemented
        self._picker.clicked(run)
        return None


@lru_cache(maxsize=512)
def classes(style: str) -> str:
    return " ".join(f"class:ui.{name}" for name in style.split())


class PaneControl(UIControl):
    """Draws a pane at the size that the layout gives it."""

    def __init__(self, look: Look, draw: Callable[[int, int], Pane]) -> None:
        self._look = look
        self._draw = draw
        self._pane = Pane([])

    def create_content(self, width: int, height: int) -> UIContent:
        self._pane = self._draw(width, height)
        lines: list[StyleAndTextTuples] = [[*self._look.fragments(line)] for line in self._pane.lines] or [[]]
        return UIContent(lines.__getitem__, line_count=len(lines), show_cursor=False)

    def mouse_handler(self, mouse_event: MouseEvent) -> "NotImplementedOrNone":
        pane, (index, row) = self._pane, mouse_event.position
        if mouse_event.event_type in _WHEEL:
            if pane.wheel and not self._look.is_covered():
                pane.wheel(_WHEEL[mouse_event.event_type])
            return None
        if pane.click is None:
            return NotImplemented
        column = cells.text_width(cells.plain(pane.lines[row])[:index])
        return self._look.click(partial(pane.click, column, row), mouse_event)


class Popup(Window):
    """For a float: its pane chooses its own size, given that of the screen."""

    def __init__(self, look: Look, draw: Callable[[int, int], Pane]) -> None:
        @lru_cache(maxsize=1)
        def pane_at(frame_number: int) -> Pane:
            return draw(*screen_size())

        def pane() -> Pane:
            return pane_at(get_app().render_counter)

        super().__init__(
            PaneControl(look, lambda width, height: pane()),
            width=lambda: max(map(cells.width, pane().lines), default=0),
            height=lambda: len(pane().lines),
        )

    def write_to_screen(
        self,
        screen: Screen,
        mouse_handlers: MouseHandlers,
        write_position: WritePosition,
        parent_style: str,
        erase_bg: bool,
        z_index: int | None,
    ) -> None:
        """Clears wide characters that an edge would cut in half, which would push the border aside."""
        place = write_position
        for y in range(place.ypos, place.ypos + place.height):
            row, right = screen.data_buffer[y], place.xpos + place.width
            if place.xpos and row[place.xpos - 1].width == 2:
                row[place.xpos - 1] = _BLANK
            if row[right - 1].width == 2:
                row[right] = _BLANK
        super().write_to_screen(screen, mouse_handlers, place, parent_style, erase_bg, z_index)


def screen_size() -> tuple[int, int]:
    size = get_app().output.get_size()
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
            display_to_source=lambda shown_at: max(0, sum(place <= shown_at for place in places) - 1),
        )
