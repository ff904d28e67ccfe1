"""Taking the terminal and giving it back, also when stdin or stdout is a pipe."""

import codecs
import contextlib
import fcntl
import os
import select
import signal
import sys
import termios
from collections.abc import Callable, Iterator
from types import FrameType, TracebackType

from earmark.errors import Refused
from earmark.settings import Settings
from earmark_tui.shell.cells import Line, steady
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
        # How much of the waiting input was typed before the terminal became raw.
        self._cooked_bytes = 0
        self._decoder = codecs.getincrementaldecoder(sys.getfilesystemencoding())("surrogateescape")
        self.before_lending: Callable[[], None] = lambda: None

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

    def read(self) -> str:
        """What has been typed, without waiting. Raises EOFError once the terminal is gone."""
        if not select.select([self.input], [], [], 0)[0]:
            return ""
        if not (typed := os.read(self.input, 65536)):
            raise EOFError
        # An Enter typed before the terminal became raw has been turned into Ctrl+J.
        cooked, self._cooked_bytes = self._cooked_bytes, max(0, self._cooked_bytes - len(typed))
        return self._decoder.decode(typed[:cooked].replace(b"\n", b"\r") + typed[cooked:])

    def write(self, text: str) -> None:
        with open(self.output, "wb", closefd=False) as file:
            file.write(text.encode(sys.getfilesystemencoding(), "replace"))

    def has_hung_up(self) -> bool:
        return not os.isatty(self.output)

    def size(self) -> tuple[int, int]:
        columns, rows = os.get_terminal_size(self.output)
        return columns or 80, rows or 24

    def paint(self, lines: list[Line]) -> None:
        pieces = ["\x1b[?25l"]
        for row, line in enumerate(lines, 1):
            pieces.append(f"\x1b[{row}H")
            pieces += [self.theme.escape_code(style) + steady(text) for style, text in line]
        self.write("".join(pieces).translate(str.maketrans(self.theme.glyphs)) + "\x1b[0m")

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        """The terminal as the shell left it, for a child that gets Ctrl+C instead of us. Ctrl+Z stops both."""
        handlers = {number: signal.signal(number, _ignore) for number in (signal.SIGINT, signal.SIGQUIT)}
        handlers[signal.SIGTSTP] = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        self.before_lending()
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
        waiting = fcntl.ioctl(self.input, termios.FIONREAD, bytes(4))
        self._cooked_bytes = int.from_bytes(waiting, sys.byteorder)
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
