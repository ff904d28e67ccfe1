"""Taking the terminal and giving it back, also when stdin or stdout is a pipe."""

import contextlib
import os
import signal
import termios
from collections.abc import Iterator
from types import FrameType, TracebackType

from earmark.disk.settings import Settings
from earmark.errors import Refused
from earmark_tui.shell.theme import Theme

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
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
            undo.callback(self._restore_modes)
            self._go_raw()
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
            file.write(text.encode())

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        """The terminal as the shell left it, for a child that gets Ctrl+C instead of us."""
        handlers = {number: signal.signal(number, _ignore) for number in (signal.SIGINT, signal.SIGQUIT)}
        self._restore_modes()
        try:
            yield
        finally:
            self._go_raw()
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _go_raw(self) -> None:
        modes = termios.tcgetattr(self.input)
        modes[0] &= ~(termios.IXON | termios.IXOFF | termios.ICRNL | termios.INLCR | termios.IGNCR)
        modes[3] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
        modes[6][termios.VMIN] = 1
        termios.tcsetattr(self.input, termios.TCSANOW, modes)

    def _restore_modes(self) -> None:
        # A terminal that has hung up has no modes left to restore.
        with contextlib.suppress(termios.error):
            termios.tcsetattr(self.input, termios.TCSANOW, self._modes)


def _open(standard: int, flags: int) -> int:
    if os.environ.get("TERM") == "dumb":
        raise Refused("This terminal (TERM=dumb) cannot show a full screen. Use `earmark search` instead.")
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
