"""What the picker needs of the process around it: calls from other threads, and the terminal."""

import contextlib
import queue
import time
from collections.abc import Callable, Sequence

from earmark_tui.shell.terminal import Terminal


class Mail:
    """Callbacks for the screen's thread. They can be posted before there is an event loop to wake."""

    def __init__(self) -> None:
        self.wake: Callable[[], object] = lambda: None
        self._callbacks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def post(self, callback: Callable[[], None]) -> None:
        self._callbacks.put(callback)
        # The loop may have closed just now.
        with contextlib.suppress(RuntimeError):
            self.wake()

    def deliver(self, until: Callable[[], bool], seconds: float = 0) -> None:
        """Runs what is posted, and waits for more no longer than `seconds`."""
        deadline = time.monotonic() + seconds
        while not until():
            try:
                callback = self._callbacks.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                return
            callback()


class TerminalHost(Mail):
    def __init__(self, terminal: Terminal) -> None:
        super().__init__()
        self.terminal = terminal

    def write(self, text: str) -> None:
        self.terminal.write(text)

    def lend(self, command: Sequence[str], cwd: str | None = None) -> int:
        """Gives the terminal to another program until that ends, and returns its exit status."""
        import subprocess

        terminal = self.terminal
        with terminal.lent():
            return subprocess.call(
                command, cwd=cwd, stdin=terminal.input, stdout=terminal.output, stderr=terminal.output
            )
