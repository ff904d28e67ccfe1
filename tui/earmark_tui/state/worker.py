"""The one thread that talks to the library, so that keys never wait for a search or a lock."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Job(NamedTuple):
    run: Callable[[], Any]
    # Called on the screen's thread.
    done: Callable[[Any], None] | None = None
    failed: Callable[[Exception], None] | None = None
    # A newer job in the same slot takes its place. Changes have no slot: each runs, in order, to its end.
    slot: str | None = None
    # Seconds to wait first. Such a job gives way to all others, and starts again if it was interrupted.
    delay: float = 0


class Worker:
    def __init__(self, post: Callable[[Callable[[], None]], None], interrupt: Callable[[], None]) -> None:
        self._post = post
        self._interrupt = interrupt
        self._changed = threading.Condition()
        self._waiting: list[tuple[float, Job]] = []
        self._running: Job | None = None
        self._was_interrupted = False
        self._is_closed = False
        # The newest job of each slot; the results of older ones are dropped.
        self._newest: dict[str, Job] = {}
        self._thread = threading.Thread(target=self._work, name="library", daemon=True)
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        with self._changed:
            return not self._waiting and self._running is None

    def submit(self, job: Job) -> None:
        with self._changed:
            if self._is_closed:
                return
            if job.slot:
                self._newest[job.slot] = job
                self._waiting = [entry for entry in self._waiting if entry[1].slot != job.slot]
            self._waiting.append((time.monotonic() + job.delay if job.delay else 0, job))
            running = self._running
            if running and running.slot and (running.slot == job.slot or (running.delay and not job.delay)):
                self._was_interrupted = True
                self._interrupt()
            self._changed.notify()

    def close(self) -> None:
        """Finishes the changes that were asked for, and nothing else."""
        with self._changed:
            self._is_closed = True
            self._waiting = [entry for entry in self._waiting if not entry[1].slot]
            if self._running and self._running.slot:
                self._interrupt()
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while job := self._next():
            try:
                self._report(job, job.done, job.run())
            except Exception as error:
                with self._changed:
                    if not self._was_interrupted:
                        self._report(job, job.failed, error)
                    elif self._is_wanted(job) and not self._is_closed:
                        self._waiting.append((time.monotonic() + job.delay, job))

    def _next(self) -> Job | None:
        with self._changed:
            self._running, self._was_interrupted = None, False
            while self._waiting or not self._is_closed:
                first = min(self._waiting, key=lambda entry: entry[0], default=None)
                if first and first[0] <= time.monotonic():
                    self._waiting = [entry for entry in self._waiting if entry is not first]
                    self._running = first[1]
                    break
                self._changed.wait(first[0] - time.monotonic() if first else None)
            return self._running

    def _is_wanted(self, job: Job) -> bool:
        return job.slot is None or self._newest[job.slot] is job

    def _report(self, job: Job, callback: Callable[[Any], None] | None, value: Any) -> None:
        if callback:
            self._post(lambda: callback(value) if self._is_wanted(job) else None)
