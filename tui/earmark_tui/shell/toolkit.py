"""A program on prompt_toolkit, which reads the keys and the mouse and repaints only what has changed."""

import asyncio
import contextlib
import os
import re
import selectors
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.data_structures import Point
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.input.vt100_parser import Vt100Parser
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import Layout, Window
from prompt_toolkit.layout.mouse_handlers import MouseHandlers
from prompt_toolkit.layout.screen import Char, Screen, WritePosition
from prompt_toolkit.mouse_events import MouseButton, MouseEvent, MouseEventType
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output

from earmark_tui.shell import keynames
from earmark_tui.shell.cells import Fragment, Line, text_width
from earmark_tui.shell.frame import Frame, Program
from earmark_tui.shell.mailbox import Mailbox
from earmark_tui.shell.terminal import ENDING_SIGNALS, Terminal

# How long a lone Esc waits to see whether it begins a sequence.
_ESCAPE_SECONDS = 0.04
# An Enter that was typed before the terminal became raw arrives as a line feed.
_TAKES_ALT = (Keys.ControlM, Keys.ControlJ, Keys.ControlH)
# `CSI M` is left out: it only begins a mouse report.
_SEQUENCE = r"\x1b\[(?!M)[0-9;]{0,40}[A-Za-z~]"
_WHEEL = {MouseEventType.SCROLL_DOWN: 1, MouseEventType.SCROLL_UP: -1}


class Toolkit:
    def __init__(self, terminal: Terminal, program: Program, mailbox: Mailbox) -> None:
        self._terminal = terminal
        self._program = program
        self._mailbox = mailbox
        self._signal: int | None = None
        self._has_alt = False

    def run(self, typed: str) -> None:
        """Returns when the program has finished; a signal or a lost terminal raises SystemExit."""
        terminal, encoding = self._terminal, sys.getfilesystemencoding()
        with (
            _keeping_signal_handlers(),
            open(terminal.input, encoding=encoding, closefd=False) as keyboard,
            # Closing flushes, which fails on a terminal that has hung up.
            contextlib.suppress(OSError, EOFError),
            open(terminal.output, "w", encoding=encoding, errors="replace", closefd=False) as display,
            # macOS cannot watch /dev/tty with kqueue, its default.
            asyncio.Runner(
                loop_factory=lambda: asyncio.SelectorEventLoop(selectors.SelectSelector())
            ) as runner,
        ):
            self._application: Application[None] = Application(
                Layout(_Canvas(self._program, terminal, self._settle)),
                key_bindings=self._bindings(),
                full_screen=True,
                mouse_support=terminal.has_mouse,
                include_default_pygments_style=False,
                enable_page_navigation_bindings=False,
                max_render_postpone_time=None,
                input=(keys := _Input(keyboard, self._take_reply)),
                output=_Output.from_pty(display, os.environ.get("TERM"), ColorDepth.from_env()),
            )
            self._application.ttimeoutlen = _ESCAPE_SECONDS
            runner.run(self._run(keys.keys_in(typed)))
        if self._signal or not self._program.finished:
            raise SystemExit(128 + (self._signal or 1))

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        self._application.renderer.erase()
        try:
            yield
        finally:
            self._application.renderer.reset()
            self._application.invalidate()

    async def _run(self, typed: list[KeyPress]) -> None:
        def start() -> None:
            loop = asyncio.get_running_loop()
            for number in ENDING_SIGNALS:
                loop.add_signal_handler(number, self._end, number)
            loop.add_signal_handler(signal.SIGTSTP, self._stop)
            loop.set_exception_handler(self._fail)
            loop.add_reader(self._mailbox.descriptor, self._call, self._mailbox.deliver)
            self._application.key_processor.feed_multiple(typed)
            self._settle()

        await self._application.run_async(pre_run=start, set_exception_handler=False, handle_sigint=False)

    def _take_reply(self, typed: str) -> str:
        keys = self._terminal.theme.take_reply(typed)
        if keys != typed:
            self._application.invalidate()
        return keys

    def _call(self, callback: Callable[[], None]) -> None:
        if not self._program.finished:
            callback()
        self._settle()

    def _settle(self) -> None:
        if self._program.finished:
            self._exit()
        else:
            self._application.invalidate()

    def _end(self, number: int) -> None:
        self._signal = number
        self._exit()

    def _stop(self) -> None:
        """Leaves the shell a sound terminal until the job is continued."""
        with self.suspended(), self._terminal.lent():
            signal.raise_signal(signal.SIGTSTP)

    def _fail(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Ends the program with the error, once the terminal is restored."""
        self._exit(context.get("exception") or RuntimeError(context["message"]))

    def _exit(self, error: BaseException | None = None) -> None:
        future = self._application.future
        if future and not future.done():
            self._application.exit(exception=error) if error else self._application.exit()

    def _bindings(self) -> KeyBindings:
        """Every key goes to the program. They are eager, so that none waits to become an Emacs chord."""
        bindings = KeyBindings()
        for key in Keys:
            if not key.value.startswith("<"):
                bindings.add(key, eager=True)(self._press)
        bindings.add(Keys.Any)(self._press)
        bindings.add(Keys.BracketedPaste)(lambda event: self._call(lambda: self._program.paste(event.data)))
        bindings.add(Keys.Ignore)(self._press_reported)
        return bindings

    def _press_reported(self, event: KeyPressEvent) -> None:
        if re.fullmatch(_SEQUENCE, event.data) and (name := keynames.from_report(event.data)):
            self._call(lambda: self._program.press(name))

    def _press(self, event: KeyPressEvent) -> None:
        key = event.key_sequence[0].key
        waiting = event.key_processor.input_queue
        # Alt+X arrives as Esc and X in one read.
        if key == Keys.Escape and waiting and _takes_alt(waiting[0]):
            self._has_alt = True
            return
        name = "alt+" * self._has_alt + keynames.from_toolkit(key.value if isinstance(key, Keys) else key)
        self._has_alt = False
        if name == "ctrl+l":
            self._application.renderer.clear()
        self._call(lambda: self._program.press(name))


@contextlib.contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """A closing event loop resets them, while the terminal is still to be given back."""
    handlers = {number: signal.getsignal(number) for number in ENDING_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _takes_alt(following: KeyPress) -> bool:
    # The second half of a sequence such as Alt+Left carries no data of its own.
    return len(following.key) == 1 or following.key in _TAKES_ALT or not following.data


class _Parser(Vt100Parser):
    """Keeps an unknown sequence whole. In pieces it would be typed, or run as single-key actions."""

    def _get_match(self, prefix: str) -> Keys | tuple[Keys, ...] | None:
        return super()._get_match(prefix) or (Keys.Ignore if re.fullmatch(_SEQUENCE, prefix) else None)


class _Input(Vt100Input):
    """Takes the terminal's answers out of what is typed."""

    def __init__(self, keyboard: Any, take_reply: Callable[[str], str]) -> None:
        super().__init__(keyboard)
        self.vt100_parser = _Parser(self.vt100_parser.feed_key_callback)
        self._take_reply = take_reply

    def read_keys(self) -> list[KeyPress]:
        self.vt100_parser.feed(self._take_reply(self.stdin_reader.read(65536)))
        keys, self._buffer = self._buffer, []
        return keys

    def keys_in(self, typed: str) -> list[KeyPress]:
        """Of input that was read earlier. A paste that it ends in goes on with the next read."""
        self.vt100_parser.feed(typed)
        return self.flush_keys()


class _Output(Vt100_Output):
    """The alternate screen is the Terminal's, which has entered it already."""

    def enter_alternate_screen(self) -> None:
        self.write_raw("\x1b[H")

    def quit_alternate_screen(self) -> None:
        pass


class _Canvas(Window):
    """Copies the program's frame straight to the screen, which is several times faster than a layout."""

    def __init__(self, program: Program, terminal: Terminal, after_mouse: Callable[[], None]) -> None:
        super().__init__()
        self._program = program
        self._theme = terminal.theme
        self._after_mouse = after_mouse
        self._frame = Frame(0, 0)
        self._background = self._theme.background
        self._chars: dict[Fragment, Char] = {}
        self._rows: list[dict[int, Char]] = []

    def write_to_screen(
        self, screen: Screen, mouse_handlers: MouseHandlers, write_position: WritePosition, *_: Any, **__: Any
    ) -> None:
        frame = Frame(write_position.width, write_position.height)
        self._program.draw(frame)
        is_alike = (frame.width, frame.height) == (self._frame.width, self._frame.height)
        if self._background != self._theme.background:
            self._background, self._chars, is_alike = self._theme.background, {}, False
        self._rows = [
            self._rows[y] if is_alike and row == self._frame.rows[y] else self._painted(frame.cells(y))
            for y, row in enumerate(frame.rows)
        ]
        self._frame = frame
        for y, chars in enumerate(self._rows):
            screen.data_buffer[y].update(chars)
        screen.height = frame.height
        screen.show_cursor = frame.cursor is not None
        screen.set_cursor_position(self, Point(*(frame.cursor or (0, 0))))
        screen.visible_windows_to_write_positions[self] = write_position
        mouse_handlers.set_mouse_handler_for_range(0, frame.width, 0, frame.height, self._on_mouse)

    def _painted(self, row: Line) -> dict[int, Char]:
        for style, char in set(row).difference(self._chars):
            painted = Char(self._theme.glyphs.get(char, char), self._theme.resolve(style))
            painted.width = text_width(char)
            self._chars[style, char] = painted
        return dict(enumerate(map(self._chars.__getitem__, row)))

    def _on_mouse(self, event: MouseEvent) -> Any:
        if event.event_type in _WHEEL:
            self._frame.wheel(*event.position, _WHEEL[event.event_type])
        elif event.event_type == MouseEventType.MOUSE_DOWN and event.button == MouseButton.LEFT:
            self._frame.click(*event.position)
        else:
            return NotImplemented
        return self._after_mouse()
