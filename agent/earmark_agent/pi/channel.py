"""JSON lines to and from the extension."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from typing import Any, BinaryIO

# A whole conversation can come in one line.
MAX_LINE_BYTES = 256 * 1024 * 1024


class Channel:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._sending = threading.Lock()

    @classmethod
    def take_standard_streams(cls) -> "Channel":
        """Moves them aside, so that no stray print and no child process can disturb the conversation."""
        channel = cls(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        point_standard_streams_at(os.devnull)
        return channel

    def send(self, message: dict[str, Any]) -> None:
        # ASCII, because half a surrogate pair has no UTF-8 form.
        line = json.dumps(message, separators=(",", ":")).encode("ascii") + b"\n"
        # With pi gone, the work in hand is still worth finishing.
        with self._sending, contextlib.suppress(OSError):
            self._outgoing.write(line)
            self._outgoing.flush()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each message until the input ends. A line that is no JSON object is answered and skipped."""
        with contextlib.suppress(ConnectionResetError):
            while line := self._incoming.readline(MAX_LINE_BYTES):
                try:
                    message = json.loads(line)
                except (ValueError, RecursionError):
                    message = None
                if isinstance(message, dict):
                    yield message
                elif line.strip():
                    problem = f"Expected a JSON object on one line of at most {MAX_LINE_BYTES:,} bytes."
                    self.send({"id": None, "error": problem})

    def wait_for_end(self) -> None:
        # Unbuffered: a thread that holds the buffer's lock would make Python abort at exit.
        with contextlib.suppress(OSError):
            while os.read(self._incoming.fileno(), 4096):
                pass


def point_standard_streams_at(device: str) -> None:
    descriptor = os.open(device, os.O_RDWR)
    os.dup2(descriptor, 0)
    os.dup2(descriptor, 1)
    os.close(descriptor)
