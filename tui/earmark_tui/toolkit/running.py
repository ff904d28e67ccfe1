"""Runs the application on the real terminal, until the picker has finished or a signal ends it."""

import asyncio
import contextlib
import os
import selectors
import signal
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output

from earmark_tui.shell.host import TerminalHost
from earmark_tui.shell.terminal import ENDING_SIGNALS
from earmark_tui.state.picker import Picker
from earmark_tui.toolkit.application import PickerApplication
from earmark_tui.toolkit.keyboard import Keyboard


def run(picker: Picker, host: TerminalHost) -> None:
    """A signal or a lost terminal raises SystemExit."""
    terminal, encoding = host.terminal, sys.getfilesystemencoding()
    try:
        with (
            _keeping_signal_handlers(),
            open(terminal.input, encoding=encoding, closefd=False) as keys,
            open(terminal.output, "w", encoding=encoding, errors="replace", closefd=False) as screen,
            # macOS cannot watch /dev/tty with kqueue, its default.
            asyncio.Runner(
                loop_factory=lambda: asyncio.SelectorEventLoop(selectors.SelectSelector())
            ) as runner,
        ):
            keyboard = Keyboard(keys, terminal, lambda event: application.take(event))
            display = _Display.from_pty(screen, os.environ.get("TERM"), ColorDepth.from_env(), False)
            application: PickerApplication = PickerApplication(picker, terminal.theme, keyboard, display)
            start = partial(_start, application, host, keyboard)
            runner.run(application.run_async(start, set_exception_handler=False, handle_sigint=False))
    except _Signalled as ending:
        raise SystemExit(128 + ending.args[0]) from None
    except (OSError, EOFError) as error:
        if isinstance(error, OSError) and not terminal.has_hung_up():
            raise
        if not picker.finished:
            raise SystemExit(128 + signal.SIGHUP) from None


class _Signalled(Exception):
    """Carries the signal's number out of the event loop."""


class _Display(Vt100_Output):
    """The alternate screen is the Terminal's, which has entered it already."""

    def enter_alternate_screen(self) -> None:
        self.write_raw("\x1b[H")

    def quit_alternate_screen(self) -> None:
        pass


def _start(application: PickerApplication, host: TerminalHost, keyboard: Keyboard) -> None:
    picker, loop = application.picker, asyncio.get_running_loop()

    def deliver() -> None:
        host.deliver(until=lambda: picker.finished)
        application.invalidate()
        application.exit_if_finished()

    def stop() -> None:
        """Leaves the shell a sound terminal until the job is continued."""
        with host.terminal.lent():
            signal.raise_signal(signal.SIGTSTP)

    def stand_aside() -> None:
        application.renderer.erase()
        application.invalidate()

    def fail(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        application.end(context.get("exception") or RuntimeError(context["message"]))

    for number in ENDING_SIGNALS:
        loop.add_signal_handler(number, application.end, _Signalled(number))
    loop.add_signal_handler(signal.SIGTSTP, stop)
    loop.set_exception_handler(fail)
    keyboard.on_reply = application.invalidate
    host.terminal.before_lending = stand_aside
    host.wake = partial(loop.call_soon_threadsafe, deliver)
    deliver()
    # What was typed meanwhile is in the first drawing already.
    keyboard.feed(picker.request.typed + host.terminal.read())


@contextlib.contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """A closing event loop resets them, while the terminal is still to be given back."""
    handlers = {number: signal.getsignal(number) for number in ENDING_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
