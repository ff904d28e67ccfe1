"""Notices what other processes change, and how far the indexer has come."""

import time
from functools import partial
from typing import NamedTuple

from earmark.errors import explain
from earmark.search.query import Progress
from earmark_tui.state.browser import Browser
from earmark_tui.state.picker import Picker
from earmark_tui.state.worker import Job

_SECONDS_WHILE_INDEXING = 0.15
_SECONDS = 0.7
# A look at a thousand projects is long, and the pause after it grows to this many times its length.
_PAUSE_FACTOR = 30
_LONGEST_SECONDS = 20.0


class _Seen(NamedTuple):
    stamp: object = None
    is_indexing: bool = False
    progress: Progress | None = None
    problems: tuple[str, ...] = ()


class Watcher:
    """Runs on the worker, and wakes the screen only when something has changed."""

    def __init__(self, picker: Picker, browser: Browser) -> None:
        self._picker = picker
        self._browser = browser
        self._seen = _Seen()
        self._shown = _Seen()

    def start(self) -> None:
        """Call it before the first search, which would otherwise read the transcripts itself."""
        self._picker.is_indexing = True
        self._picker.worker.submit(Job(lambda: self._picker.memory.search.index_in_background()))
        self._look(_SECONDS_WHILE_INDEXING)

    def _look(self, delay: float) -> None:
        self._picker.worker.submit(Job(self._compare, slot="watch", delay=delay))

    def _compare(self) -> None:
        started = time.thread_time()
        try:
            seen = self._read()
        except Exception as error:
            seen = self._seen._replace(problems=(explain(error),))
        if seen != self._seen:
            self._seen = seen
            self._picker.host.post(partial(self._show, seen))
        if seen.is_indexing or seen.progress:
            self._look(_SECONDS_WHILE_INDEXING)
        else:
            self._look(min(max(_SECONDS, _PAUSE_FACTOR * (time.thread_time() - started)), _LONGEST_SECONDS))

    def _read(self) -> _Seen:
        memory = self._picker.memory
        memory.refresh()
        memory.finish_interrupted()
        indexer = memory.search.index_in_background()
        # Asked first: if the indexer has finished by now, the stamp holds all that it wrote.
        is_indexing = indexer.running
        stamp = (is_indexing, memory.stamp(self._browser.scope_in_force))
        return _Seen(
            stamp, is_indexing, indexer.progress, (*self._picker.keymap.problems, *memory.problems())
        )

    def _show(self, seen: _Seen) -> None:
        picker, before, self._shown = self._picker, self._shown, seen
        picker.is_indexing, picker.progress = seen.is_indexing, seen.progress
        if seen.stamp != before.stamp:
            self._browser.completion.forget_values()
            picker.reload(quietly=True)
        if new := [problem for problem in seen.problems if problem not in before.problems]:
            picker.tell("\n".join(new[:2]), "warning")
