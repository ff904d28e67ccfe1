"""Taking the terminal and giving it back, also when stdin or stdout is a pipe."""

import contextlib
import os
import signal
import sys
import termios
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from types import FrameType, TracebackType

from earmark.errors import Refused
from earmark.settings import Settings
from earmark_tui.shell.frame import Frame
from earmark_tui.shell.theme import Theme

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
# The alternate screen and bracketed paste; no wrapping, so that the last cell does not scroll.
_TAKE_SCREEN = "\x1b[?1049h\x1b[?2004h\x1b[?7l"
_GIVE_SCREEN_BACK = "\x1b[0m\x1b[?7h\x1b[?2004l\x1b[?25h\x1b[?1049l"
_ASK_BACKGROUND = "\x1b]11;?\x07"


class Terminal:
    """Enter it before anything slow: from then on keys wait in line, Ctrl+S and Ctrl+D included."""

    def __init__(self, settings: Settings) -> None:
        self.theme = Theme(settings)
        self.has_mouse: bool = settings["picker.mouse"]

    def __enter__(self) -> "Terminal":
        with contextlib.ExitStack() as undo:
            self.input = _open(0, os.O_RDONLY)
            undo.callback(os.close, self.input)
            self.output = _open(1, os.O_WRONLY)
            undo.callback(os.close, self.output)
            for number in ENDING_SIGNALS:
                undo.callback(signal.signal, number, signal.signal(number, _end))
            self._modes = termios.tcgetattr(self.input)
            undo.callback(self._give_back)
            self._take()
            if self.theme.wants_probe:
                self.write(_ASK_BACKGROUND)
            self._undo = undo.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._undo.close()

    def write(self, text: str) -> None:
        with open(self.output, "wb", closefd=False) as file:
            file.write(text.encode(sys.getfilesystemencoding(), "replace"))

    def read(self) -> bytes:
        with contextlib.suppress(OSError):
            if typed := os.read(self.input, 65536):
                return typed
        raise SystemExit(128 + signal.SIGHUP)

    def size(self) -> tuple[int, int]:
        columns, rows = os.get_terminal_size(self.output)
        return columns or 80, rows or 24

    def paint(self, frame: Frame) -> None:
        """Writes a whole frame."""
        pieces = ["\x1b[?25l"]
        for y in range(frame.height):
            pieces.append(f"\x1b[{y + 1}H")
            for style, run in groupby(frame.cells(y), itemgetter(0)):
                pieces += [self.theme.escape_code(style), "".join(map(itemgetter(1), run))]
        if frame.cursor:
            pieces.append(f"\x1b[{frame.cursor[1] + 1};{frame.cursor[0] + 1}H\x1b[?25h")
        self.write("".join(pieces).translate(str.maketrans(self.theme.glyphs)) + "\x1b[0m")

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        """The terminal as the shell left it, for a child that gets Ctrl+C instead of us. Ctrl+Z stops both."""
        handlers = {number: signal.signal(number, _ignore) for number in (signal.SIGINT, signal.SIGQUIT)}
        handlers[signal.SIGTSTP] = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        self._give_back()
        try:
            yield
        finally:
            self._take()
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _take(self) -> None:
        modes = termios.tcgetattr(self.input)
        modes[0] &= ~(termios.IXON | termios.IXOFF | termios.ICRNL | termios.INLCR | termios.IGNCR)
        modes[3] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
        modes[6][termios.VMIN] = 1
        termios.tcsetattr(self.input, termios.TCSANOW, modes)
        self.write(_TAKE_SCREEN)

    def _give_back(self) -> None:
        # A terminal that has hung up has nothing left to restore.
        with contextlib.suppress(OSError):
            self.write(_GIVE_SCREEN_BACK)
        with contextlib.suppress(termios.error):
            termios.tcsetattr(self.input, termios.TCSANOW, self._modes)


def _open(standard: int, flags: int) -> int:
    if os.isatty(standard):
        return os.dup(standard)
    try:
        return os.open("/dev/tty", flags)
    except OSError:
        raise Refused("This screen needs a terminal. In a script, use `earmark search` instead.") from None


def _end(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)


def _ignore(number: int, frame: FrameType | None) -> None:
    """Unlike SIG_IGN, a handler is not inherited by the child."""
