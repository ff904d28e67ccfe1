"""A program in a pseudo-terminal, with the moment at which each piece of its output arrived."""

import contextlib
import fcntl
import os
import queue
import signal
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import pyte

from benchmarks.harness.home import Home

# Its first frame shows BARE_APP_READY, and each key redraws the whole screen.
BARE_APP = (sys.executable, "-P", str(Path(__file__).with_name("bare_app.py")))
BARE_APP_READY = "row 30"

_PATIENCE_SECONDS = 120
# Emulating the screen is slow, so it waits for a gap in the output and does not compete with the program.
_GAP_SECONDS = 0.03
_MOST_PIECES_WITHOUT_GAP = 50
_WITHIN_BURST_SECONDS = 0.001


class _Screen(pyte.Screen):
    def report_device_status(self, *arguments: Any, **options: Any) -> None:
        """pyte trips over the private sequences that some programs send."""

    def select_graphic_rendition(self, *attributes: int, **options: Any) -> None:
        """Colours do not matter here."""


class Program:
    """A context manager. Times are wall milliseconds since it started or was last typed at."""

    def __init__(
        self, command: Sequence[object], home: Home, environment: Mapping[str, str] | None = None
    ) -> None:
        rows, columns = 40, 120
        self._screen = _Screen(columns, rows)
        self._stream = pyte.ByteStream(self._screen)
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self._arrived: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self._unshown: list[tuple[float, bytes]] = []
        self.process = subprocess.Popen(
            list(map(str, command)),
            cwd=home.cwd,
            env={**home.environment, **(environment or {})},
            preexec_fn=lambda: os.login_tty(slave),
        )
        # Popen returns once the child has called exec.
        self._since = self._shown_at = time.perf_counter()
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            while piece := os.read(self._master, 65536):
                self._arrived.put((time.perf_counter(), piece))

    def type(self, keys: str) -> None:
        self._since = time.perf_counter()
        os.write(self._master, keys.encode())

    def text(self) -> str:
        return "\n".join(self._screen.display)

    def until(self, wanted: str | Callable[[str], object]) -> float:
        """When the screen first showed this text, or first passed this test."""
        holds = (lambda text: wanted in text) if isinstance(wanted, str) else wanted
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not holds(self.text()):
            while not (self._unshown or self._gather(_GAP_SECONDS)):
                if time.monotonic() > deadline or not self._reader.is_alive():
                    raise RuntimeError(f"Waited in vain for {wanted!r}:\n{self.text()}")
            self._show_next()
        return (self._shown_at - self._since) * 1000

    def next_output(self) -> float:
        """When the first burst of output since the last key had arrived whole."""
        while not any(arrived > self._since for arrived, _ in self._unshown):
            self._unshown.append(self._arrived.get(timeout=_PATIENCE_SECONDS))
        self._gather(_WITHIN_BURST_SECONDS)
        return (self._unshown[-1][0] - self._since) * 1000

    def settle(self, seconds: float = _GAP_SECONDS) -> float:
        """Waits until nothing has been drawn for so long, and returns when the last thing was."""
        self._gather(seconds)
        while self._unshown:
            self._show_next()
        return (self._shown_at - self._since) * 1000

    def _gather(self, gap: float) -> bool:
        with contextlib.suppress(queue.Empty):
            for _ in range(_MOST_PIECES_WITHOUT_GAP):
                self._unshown.append(self._arrived.get(timeout=gap))
        return bool(self._unshown)

    def _show_next(self) -> None:
        self._shown_at, piece = self._unshown.pop(0)
        self._stream.feed(piece)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._reader.join(timeout=5)
        os.close(self._master)
