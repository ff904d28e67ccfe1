"""Listing conversations."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness.bench import Bench
from benchmarks.harness.table import Row

# So many messages make about 1,000 conversations.
_MESSAGES = 52_000
_WORDS = ("buffer", "close")


def measure(bench: Bench) -> Iterator[Row]:
    history = bench.history(_MESSAGES)
    sessions = partial(history.earmark, "sessions", "--scope", "all")
    count = len(sessions().splitlines())
    search, *times = bench.medians(
        partial(history.earmark, "search", "--scope", "all", *_WORDS),
        sessions,
        partial(sessions, "--json"),
        partial(sessions, *_WORDS),
    )
    labels = (f"`earmark sessions`, all of {count:,} conversations", "… as JSON", "… with two common words")
    for label, time in zip(labels, times, strict=True):
        yield Row(label, time, "ms", search, "`earmark search`", at_most=1.5)
