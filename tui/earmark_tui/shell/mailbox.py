"""Callbacks from other threads to the screen's, with a descriptor that an event loop can wait on."""

import os
import threading
from collections.abc import Callable


class Mailbox:
    def __init__(self) -> None:
        self.descriptor, self._bell = os.pipe()
        self._lock = threading.Lock()
        self._waiting: list[Callable[[], None]] = []
        self._is_closed = False

    def post(self, callback: Callable[[], None]) -> None:
        with self._lock:
            if not (self._is_closed or self._waiting):
                os.write(self._bell, b".")
            self._waiting.append(callback)

    def deliver(self) -> None:
        """Call it when the descriptor can be read."""
        with self._lock:
            os.read(self.descriptor, 1)
            waiting, self._waiting = self._waiting, []
        for callback in waiting:
            callback()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            os.close(self.descriptor)
            os.close(self._bell)
