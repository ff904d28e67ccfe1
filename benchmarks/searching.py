"""Typed search."""

import random
import statistics
from collections.abc import Iterator
from functools import partial
from itertools import islice

from benchmarks.harness.bench import Bench, p95
from benchmarks.harness.history import History
from benchmarks.harness.home import EARMARK
from benchmarks.harness.queries import KINDS, queries
from benchmarks.harness.table import Row
from earmark.search.query import Query

_PER_KEY_TARGETS = {100_000: 1 / 50, 1_000_000: 1 / 100}
_ONE_SHOT_TARGETS = {100_000: 1 / 3}
_QUERIES_PER_KIND = 10
# The kinds of query that `fzf --exact` can answer too.
_EXACT_KINDS = ("words", "phrase", "prefix")
_FZF = "`fzf --exact --filter`"


def measure(bench: Bench) -> Iterator[Row]:
    for size in bench.sizes:
        history, chance = bench.history(size), random.Random(bench.seed)
        texts = history.sample(2000, chance)
        typed = {
            kind: [text for text, _ in islice(queries(kind, texts, chance), _QUERIES_PER_KIND)]
            for kind in KINDS
        }
        one_shot, fzf = _one_shot(bench, history, [text for kind in _EXACT_KINDS for text in typed[kind][:3]])
        label = f"{size:,} messages"
        yield Row(f"`earmark search`, {label}", one_shot, "ms", fzf, _FZF, _ONE_SHOT_TARGETS.get(size))
        with history.memory() as memory:
            # As in the picker, a child process watches the transcripts.
            memory.search.index_in_background()
            keys = [
                bench.milliseconds(partial(memory.search.find, Query(text[:length], "all")))
                for group in typed.values()
                for text in group
                for length in range(1, len(text) + 1)
            ]
        yield Row(f"Per key, p95, {label}", p95(keys), "ms", fzf, _FZF, _PER_KEY_TARGETS.get(size))
        yield Row(f"Per key, worst, {label}", max(keys), "ms", fzf, _FZF)


def _one_shot(bench: Bench, history: History, texts: list[str]) -> tuple[float, float]:
    """The medians of earmark and fzf."""
    pairs = [
        bench.medians(
            partial(history.run, EARMARK, "search", "--scope", "all", text),
            partial(history.run, bench.peers.fzf, "--exact", "--filter", text, stdin=history.lines),
            rounds=1,
        )
        for text in texts
    ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return ours, theirs
