"""Finding a known text again: mean reciprocal rank."""

import random
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from statistics import mean

from benchmarks.harness import prose
from benchmarks.harness.bench import Bench
from benchmarks.harness.home import Home
from benchmarks.harness.queries import KINDS, Case, likelihood, queries
from benchmarks.harness.sessions import SessionFile
from benchmarks.harness.table import Row
from earmark import clock
from earmark.item import derived_id
from earmark.search.query import Query

_RANKS_COUNTED = 50
_MESSAGES_PER_SESSION = 50
_MANY, _FEW = 20_000, 200
# fzf is about as good at these, so it takes more queries to tell the two apart.
_CLOSE_KINDS = ("words", "prefix")
_CLOSE_QUERIES = 500


def measure(bench: Bench) -> Iterator[Row]:
    chance, paragraphs = random.Random(bench.seed), prose.paragraphs(bench.cache)
    # Each with the number of queries of the other kinds, and the target.
    corpora = {
        f"{_MANY:,} messages": (_messages(bench, _MANY), 100, 1.4),
        f"{_FEW} long answers": (_long_answers(paragraphs, chance), 200, 1.2),
        f"{_MANY:,} single paragraphs": (chance.sample(paragraphs, min(_MANY, len(paragraphs))), 100, 1.4),
        f"{_FEW} messages": (_messages(bench, _FEW), 100, 1.2),
    }
    for label, (texts, count, target) in corpora.items():
        ranks = _mean_reciprocal_ranks(bench, texts, count, chance)
        ours, theirs, ideal = map(mean, zip(*ranks.values(), strict=True))
        yield Row(f"All kinds, {label}", ours, "", theirs, "fzf", at_least=target)
        yield Row("… the most that any ranking could reach", ideal, "", theirs, "fzf")
        for kind, (ours, theirs, _) in ranks.items():
            yield Row(f"… {kind}", ours, "", theirs, "fzf", at_least=1)


def _messages(bench: Bench, size: int) -> list[str]:
    return bench.history(size, indexed=False).lines.read_text("utf-8").split("\n")[:-1]


def _long_answers(paragraphs: list[str], chance: random.Random) -> list[str]:
    """What people save: about a page on one subject. No two share a paragraph."""
    stride = len(paragraphs) // _FEW
    lengths = (min(1 + int(chance.lognormvariate(2.7, 0.8)), stride) for _ in range(_FEW))
    texts = [" ".join(paragraphs[number * stride :][:length]) for number, length in enumerate(lengths)]
    return chance.sample(texts, _FEW)


def _mean_reciprocal_ranks(
    bench: Bench, texts: list[str], count: int, chance: random.Random
) -> dict[str, tuple[float, float, float]]:
    """Of earmark, of fzf and of the ideal ranking, by kind of query."""
    home = bench.home()
    for first in range(0, len(texts), _MESSAGES_PER_SESSION):
        session = SessionFile(home, clock.YEAR * 55 + first * clock.MINUTE)
        for turn, text in enumerate(texts[first : first + _MESSAGES_PER_SESSION]):
            session.say("assistant" if turn % 2 else "user", text)
        session.write()
    found = {}
    with home.memory() as memory:
        for kind in KINDS:
            cases = list(
                islice(queries(kind, texts, chance), _CLOSE_QUERIES if kind in _CLOSE_KINDS else count)
            )
            results = ([item.text for item in memory.search.find(Query(case.typed)).items] for case in cases)
            ours = mean(map(_reciprocal_rank, (case.wanted for case in cases), results))
            theirs = _of_fzf(bench, home, texts, [case[:2] for case in cases])
            found[kind] = ours, theirs, _of_ideal(kind, texts, cases)
    return found


def _of_ideal(kind: str, texts: list[str], cases: list[Case]) -> float:
    """It is told each query's kind and undamaged words, and puts first the texts that most likely gave them."""
    copies = Counter(texts)
    lowered = [(text.lower(), text) for text in copies]

    def rank(case: Case) -> float:
        holders = [
            text for lower, text in lowered if case.anchor in lower and all(w in lower for w in case.others)
        ]
        holders.sort(key=lambda text: copies[text] * likelihood(kind, case, text), reverse=True)
        return _reciprocal_rank(case.wanted, holders)

    return mean(map(rank, cases))


def _of_fzf(bench: Bench, home: Home, texts: list[str], cases: list[tuple[str, str]]) -> float:
    """It takes minutes, and is the same for the same program, texts and queries, so it is kept."""
    fzf, lines = bench.peers.fzf, home.path / "texts.txt"
    kept = bench.cache / "fzf-ranks" / derived_id(home.run(fzf, "--version"), texts, cases, _RANKS_COUNTED)

    def rank(typed: str, wanted: str) -> float:
        return _reciprocal_rank(
            wanted, home.run(fzf, "--filter", typed, stdin=lines).split("\n", _RANKS_COUNTED)
        )

    if not kept.exists():
        lines.write_text("".join(f"{text}\n" for text in texts), "utf-8")
        with ThreadPoolExecutor(2) as pool:
            result = mean(pool.map(rank, *zip(*cases, strict=True)))
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(str(result))
    return float(kept.read_text())


def _reciprocal_rank(wanted: str, results: list[str]) -> float:
    return 1 / (results.index(wanted) + 1) if wanted in results[:_RANKS_COUNTED] else 0
