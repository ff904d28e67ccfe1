"""Typed search."""

import math
import random
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from benchmarks.harness.bench import Bench, p95
from benchmarks.harness.history import OLDEST_MESSAGE, OLDEST_PHRASE, History
from benchmarks.harness.home import EARMARK
from benchmarks.harness.queries import KINDS, queries
from benchmarks.harness.rounds import warm_medians
from benchmarks.harness.table import Row
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark_tui.state.listing import FIRST_ROWS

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
            kind: [case.typed for case in islice(queries(kind, texts, chance), _QUERIES_PER_KIND)]
            for kind in KINDS
        }
        exact, label = [text for kind in _EXACT_KINDS for text in typed[kind][:2]], f"{size:,} messages"
        one_shot, fzf, *others = _one_shot(bench, history, exact)
        yield Row(f"`earmark search`, {label}", one_shot, "ms", fzf, _FZF, _ONE_SHOT_TARGETS.get(size))
        for other in others:
            yield Row(f"`earmark search`, {label}", one_shot, "ms", other, "fast-resume")
        with history.memory() as memory:
            # As in the picker, a child process watches the transcripts.
            search, indexer = memory.search, memory.search.index_in_background()
            while indexer.running:
                time.sleep(0.01)
            texts = [text for group in typed.values() for text in group]
            target = _PER_KEY_TARGETS.get(size)
            keys = _per_key(bench, search, texts, related=False)
            yield Row(f"Per key, p95, {label}", p95(keys), "ms", fzf, _FZF, target)
            if size in _PER_KEY_TARGETS:
                yield Row("… median", statistics.median(keys), "ms", fzf, _FZF)
                yield Row("… worst", max(keys), "ms", fzf, _FZF)
                related = p95(_per_key(bench, search, texts, related=True))
                yield Row("… p95 with the related rows, as in the picker", related, "ms", fzf, _FZF, target)
                counts = [bench.milliseconds(partial(search.count, Query(text, "all"))) for text in texts]
                yield Row("… the exact count once typing pauses, p95", p95(counts), "ms", fzf, _FZF)
                yield _oldest_exact_match(search)


def _per_key(bench: Bench, search: Search, texts: list[str], *, related: bool) -> list[float]:
    return [
        bench.milliseconds(
            partial(search.find, Query(text[:length], "all", limit=FIRST_ROWS, related=related))
        )
        for text in texts
        for length in range(1, len(text) + 1)
    ]


def _one_shot(bench: Bench, history: History, texts: list[str]) -> list[float]:
    """The medians of earmark, of fzf and, where there is a target, of fast-resume."""

    def commands(text: str) -> Iterator[Callable[[], object]]:
        yield partial(history.run, EARMARK, "search", "--scope", "all", text)
        yield partial(history.run, bench.peers.fzf, "--exact", "--filter", text, stdin=history.lines)
        if history.size in _ONE_SHOT_TARGETS:
            yield partial(history.run, bench.peers.fast_resume, "--list", "--limit", 20, text)

    # Long runs vary less, and are repeated less.
    rounds = [texts[0], *texts * (3 if history.size <= max(_ONE_SHOT_TARGETS) else 1)]
    return warm_medians([list(map(bench.milliseconds, commands(text))) for text in rounds])


def _oldest_exact_match(search: Search) -> Row:
    query = Query(OLDEST_PHRASE, "all")
    texts = [item.text for item in search.find(query).items]
    rank = texts.index(OLDEST_MESSAGE) + 1 if OLDEST_MESSAGE in texts else math.inf
    return Row(
        f"… rank of the oldest message, the one exact match of {search.count(query):,}", rank, at_most=1
    )
