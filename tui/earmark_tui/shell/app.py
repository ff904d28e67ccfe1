"""Runs a program full screen.

Importing prompt_toolkit takes longer than all the rest of a start. So the first frames are painted directly,
and the usual keys work, while it is imported on another thread. Other input waits for it, in order.
"""

import codecs
import contextlib
import gc
import select
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from earmark_tui.shell import keynames
from earmark_tui.shell.frame import Frame, Program
from earmark_tui.shell.mailbox import Mailbox
from earmark_tui.shell.terminal import Terminal

if TYPE_CHECKING:
    from earmark_tui.shell.toolkit import Toolkit

# The import would slow the program's first answer down, so it waits this long for that.
_HEAD_START_SECONDS = 0.15


def import_toolkit() -> None:
    # Nothing that an import makes is garbage, now or at any later collection.
    gc.disable()
    try:
        import_module("earmark_tui.shell.toolkit")
        gc.freeze()
    finally:
        gc.enable()


class App:
    def __init__(self, terminal: Terminal, typed: str = "") -> None:
        """`typed` is raw input that comes before what waits on the terminal."""
        self._terminal = terminal
        self._typed = typed
        self._mailbox = Mailbox()
        self._toolkit: Toolkit | None = None

    def run(self, program: Program, *, expects_mail: bool = False) -> None:
        """Returns when the program has finished; a signal or a lost terminal raises SystemExit."""
        try:
            self._bridge_the_import(program, expects_mail)
            if not program.finished:
                from earmark_tui.shell.toolkit import Toolkit

                self._toolkit = Toolkit(self._terminal, program, self._mailbox)
                self._toolkit.run(self._typed)
        finally:
            self._mailbox.close()

    def post(self, callback: Callable[[], None]) -> None:
        """Calls back on the program's thread, from any thread, and draws again."""
        self._mailbox.post(callback)

    def write(self, sequence: str) -> None:
        self._terminal.write(sequence)

    def lend(self, command: Sequence[str], cwd: str | None = None) -> int:
        """Gives the terminal to another program until that ends, and returns its exit status."""
        import subprocess

        terminal = self._terminal
        with self._toolkit.suspended() if self._toolkit else contextlib.nullcontext(), terminal.lent():
            return subprocess.call(
                command, cwd=cwd, stdin=terminal.input, stdout=terminal.output, stderr=terminal.output
            )

    def _bridge_the_import(self, program: Program, expects_mail: bool) -> None:
        terminal, mailbox = self._terminal, self._mailbox
        imported: list[bool] = []

        def load() -> None:
            try:
                import_toolkit()
            finally:
                mailbox.post(lambda: imported.append(True))

        # No daemon: a program can finish first, and Python may crash if it shuts down during an import.
        loader = threading.Thread(target=load, name="import", daemon=False)
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        patience = _HEAD_START_SECONDS if expects_mail else 0
        self._press_simple_keys(program)
        while not (imported or program.finished):
            frame = Frame(*terminal.size())
            program.draw(frame)
            terminal.paint(frame)
            if not patience and loader.ident is None:
                loader.start()
            ready = select.select([mailbox.descriptor, terminal.input], [], [], patience or None)[0]
            if terminal.input in ready:
                self._typed += terminal.theme.take_reply(decoder.decode(terminal.read()))
            if mailbox.descriptor in ready:
                mailbox.deliver()
            self._press_simple_keys(program)
            if ready != [terminal.input]:
                patience = 0

    def _press_simple_keys(self, program: Program) -> None:
        while not program.finished and (found := keynames.first_simple(self._typed)):
            key, self._typed = found
            program.press(key)
