"""The picker as a prompt_toolkit application, on any input and output."""

import asyncio
from functools import cache, partial

from prompt_toolkit.application import Application
from prompt_toolkit.input import Input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import Output
from prompt_toolkit.styles import DynamicStyle, Style
from wcwidth import wcwidth

from earmark_tui.shell import cells
from earmark_tui.shell.keynames import is_character
from earmark_tui.shell.theme import STYLE_NAMES, Theme
from earmark_tui.state.picker import Picker
from earmark_tui.toolkit.bindings import Bindings, key_presses
from earmark_tui.toolkit.keyboard import Event
from earmark_tui.toolkit.layout import PickerLayout

# How long a drawing waits for rows that are being read. Most come sooner, and then a key costs one drawing.
_ROWS_SECONDS = 0.02


class PickerApplication(Application[None]):
    def __init__(self, picker: Picker, theme: Theme, keyboard: Input, display: Output) -> None:
        cells.measure_with(wcwidth)
        self.picker = picker
        self._picker_layout = PickerLayout(picker, str.maketrans(theme.glyphs))
        self._picker_bindings = Bindings(picker)
        self._wait_for_rows: asyncio.TimerHandle | None = None
        style_on = cache(lambda background: _style(theme))
        super().__init__(
            self._picker_layout,
            key_bindings=self._picker_bindings,
            style=DynamicStyle(lambda: style_on(theme.background)),
            include_default_pygments_style=False,
            full_screen=True,
            erase_when_done=True,
            mouse_support=picker.memory.settings["picker.mouse"],
            enable_page_navigation_bindings=False,
            # A new line does not copy the indentation of the one above.
            paste_mode=True,
            max_render_postpone_time=None,
            before_render=lambda application: self._picker_layout.follow_screens(),
            input=keyboard,
            output=display,
        )
        self.timeoutlen = None  # type: ignore[assignment]  # Documented: no timer for chords.

    def take(self, event: Event) -> None:
        """Keys and pastes keep their order, and wait while the picker is not ready for them."""
        if isinstance(event, str):
            self._take_key(event)
        elif event.key == Keys.BracketedPaste:
            self.picker.admit("", partial(self._process, [event]))
        else:
            self._process([event])
        self.exit_if_finished()

    def invalidate(self) -> None:
        if not (self.loop and self.picker.screen.is_loading):
            self._draw_soon()
        elif self._wait_for_rows is None:
            self._wait_for_rows = self.loop.call_later(_ROWS_SECONDS, self._draw_soon)

    def _draw_soon(self) -> None:
        if self._wait_for_rows:
            self._wait_for_rows.cancel()
            self._wait_for_rows = None
        super().invalidate()

    def exit_if_finished(self) -> None:
        if self.picker.finished:
            self.end()

    def end(self, error: BaseException | None = None) -> None:
        if self.future is None or self.future.done():
            return
        if error:
            self.exit(exception=error)
        else:
            self.exit()

    def _take_key(self, key: str) -> None:
        if key == "ctrl+l":
            self.renderer.clear()
        if key == "ctrl+c":
            self.picker.interrupt()
        elif is_character(key) or key in self._picker_bindings.known:
            self.picker.admit(key, partial(self._process, key_presses(key)))
        self.invalidate()

    def _process(self, presses: list[KeyPress]) -> None:
        self._picker_layout.follow_screens()
        # Dragging the mouse selects text, and the library types nothing while there is a selection.
        self.current_buffer.exit_selection()
        self.key_processor.feed_multiple(presses)
        self.key_processor.process_keys()


def _style(theme: Theme) -> Style:
    rules = {f"ui.{name}": theme.resolve(name) for name in STYLE_NAMES}
    return Style.from_dict(rules | {"nbsp": "nounderline fg:default"})
