"""Runs a program full screen. This is the only module that knows prompt_toolkit."""

import asyncio
import contextlib
import os
import selectors
import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol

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
from prompt_toolkit.output.vt100 import Vt100_Output

from earmark_tui.shell import keynames
from earmark_tui.shell.cells import Fragment, Line
from earmark_tui.shell.frame import Frame
from earmark_tui.shell.terminal import ENDING_SIGNALS, Terminal

# How long a lone Esc waits to see whether it begins a sequence.
_ESCAPE_SECONDS = 0.04
_TAKES_ALT = (Keys.ControlM, Keys.ControlH)
_WHEEL = {MouseEventType.SCROLL_DOWN: 1, MouseEventType.SCROLL_UP: -1}


class Program(Protocol):
    """State that takes keys and draws itself. The screen is drawn again after each event."""

    # Set it to end the program.
    finished: bool

    def draw(self, frame: Frame) -> None: ...

    def press(self, key: str) -> None:
        """Takes a key by its name in `keynames`."""

    def paste(self, text: str) -> None:
        """Takes text as it came, control codes and all; `Field.insert` cleans it."""


class App:
    def __init__(self, terminal: Terminal, typed: str = "") -> None:
        """`typed` is raw input that comes before what waits on the terminal."""
        self._terminal = terminal
        self._typed = typed
        # macOS cannot watch /dev/tty with kqueue, its default.
        self._loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
        self._signal: int | None = None
        self._has_alt = False

    def run(self, program: Program) -> None:
        """Returns when the program has finished; a signal or a lost terminal raises SystemExit."""
        self._program = program
        self._canvas = _Canvas(program, self._terminal, self._settle)
        encoding = sys.getfilesystemencoding()
        with (
            open(self._terminal.input, encoding=encoding, closefd=False) as keyboard,
            # Closing flushes, which fails on a terminal that has hung up.
            contextlib.suppress(OSError),
            open(self._terminal.output, "w", encoding=encoding, errors="replace", closefd=False) as display,
        ):
            self._application: Application[None] = Application(
                Layout(self._canvas),
                key_bindings=self._bindings(),
                full_screen=True,
                mouse_support=self._terminal.has_mouse,
                include_default_pygments_style=False,
                enable_page_navigation_bindings=False,
                max_render_postpone_time=None,
                input=_Input(keyboard, self._terminal.theme.take_reply),
                output=Vt100_Output.from_pty(display, term=os.environ.get("TERM")),
            )
            self._application.ttimeoutlen = _ESCAPE_SECONDS
            with contextlib.suppress(EOFError), asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._run())
        if self._signal or not program.finished:
            raise SystemExit(128 + (self._signal or 1))

    def post(self, callback: Callable[[], None]) -> None:
        """Calls back on the program's thread, from any thread, and draws again."""
        with contextlib.suppress(RuntimeError):  # The program has ended.
            self._loop.call_soon_threadsafe(self._call, callback)

    def write(self, sequence: str) -> None:
        self._terminal.write(sequence)

    def lend(self, command: Sequence[str], cwd: str | None = None) -> int:
        """Gives the terminal to another program until that ends, and returns its exit status."""
        import subprocess

        self._application.renderer.erase()
        try:
            with self._terminal.lent():
                streams = {"stdout": self._terminal.output, "stderr": self._terminal.output}
                return subprocess.call(command, cwd=cwd, stdin=self._terminal.input, **streams)  # type: ignore[arg-type]
        finally:
            self._application.renderer.reset()
            self._application.invalidate()

    async def _run(self) -> None:
        def start() -> None:
            for number in ENDING_SIGNALS:
                self._loop.add_signal_handler(number, self._end, number)
            self._loop.set_exception_handler(self._fail)
            self._application.key_processor.feed_multiple(_keys_in(self._typed))
            self._settle()

        await self._application.run_async(pre_run=start, set_exception_handler=False, handle_sigint=False)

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
        return bindings

    def _press(self, event: KeyPressEvent) -> None:
        key = event.key_sequence[0].key
        waiting = event.key_processor.input_queue
        # Alt+X arrives as Esc and X in one read.
        if key == Keys.Escape and waiting and _takes_alt(waiting[0]):
            self._has_alt = True
            return
        name = "alt+" * self._has_alt + keynames.from_toolkit(key.value if isinstance(key, Keys) else key)
        self._has_alt = False
        self._call(lambda: self._program.press(name))


def _keys_in(typed: str) -> list[KeyPress]:
    keys: list[KeyPress] = []
    Vt100Parser(keys.append).feed_and_flush(typed)
    return keys


def _takes_alt(following: KeyPress) -> bool:
    # The second half of a sequence such as Alt+Left carries no data of its own.
    return len(following.key) == 1 or following.key in _TAKES_ALT or not following.data


class _Input(Vt100Input):
    """Takes the terminal's answers out of what is typed."""

    def __init__(self, keyboard: Any, take_reply: Callable[[str], str]) -> None:
        super().__init__(keyboard)
        self._take_reply = take_reply

    def read_keys(self) -> list[KeyPress]:
        self.vt100_parser.feed(self._take_reply(self.stdin_reader.read(65536)))
        keys, self._buffer = self._buffer, []
        return keys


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
            self._chars[style, char] = Char(self._theme.glyphs.get(char, char), self._theme.resolve(style))
        return dict(enumerate(map(self._chars.__getitem__, row)))

    def _on_mouse(self, event: MouseEvent) -> Any:
        if event.event_type in _WHEEL:
            self._frame.wheel(*event.position, _WHEEL[event.event_type])
        elif event.event_type == MouseEventType.MOUSE_DOWN and event.button == MouseButton.LEFT:
            self._frame.click(*event.position)
        else:
            return NotImplemented
        return self._after_mouse()
