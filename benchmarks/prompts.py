"""Per-prompt recall, and search of records"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mean

from benchmarks.harness import recall_sets, stores
from benchmarks.harness.bench import Bench
from benchmarks.harness.recall_sets import Project
from benchmarks.harness.table import Row
from earmark.memory import Memory
from earmark.search.query import Query

_REAL_PROMPTS = 60

# For each measure, whether it held for each prompt.
_Outcomes = dict[str, list[bool]]
_MEASURES = {
    "right": "the right record",
    "wrong": "… another record, with it or in its place",
    "silent": "… silent on unrelated prompts",
    "real": "… silent on real prompts of another project",
    "found": "… the right one in the top five of a search (R@5)",
}


def measure(bench: Bench) -> Iterator[Row]:
    held_out, others = recall_sets.invented("recall_held_out"), stores.other_records(bench.cache)
    real = list(recall_sets.aider(bench.sets).related) if bench.sets else []

    def compared(title: str, projects: Sequence[Project], real: Sequence[str] = ()) -> list[dict[str, Row]]:
        return [
            _rows(f"{title}, {way}", _judged(bench, projects, real, has_meaning=way == "with meaning"))
            for way in ("by words", "with meaning")
        ]

    with stores.encoding_once():
        words, meaning = compared("Held out, 40 records", held_out, real)
        yield from _with_targets(words, right=33, silent=88)
        yield from _with_targets(meaning, right=50, silent=88)
        words, meaning = compared("Held out, three projects mixed", recall_sets.mixed(held_out), real)
        yield from (*words.values(), *_with_targets(meaning, found=84))
        crowded = [project._replace(records=project.records + others) for project in held_out]
        words, meaning = compared(f"Held out, among {len(others)} other records", crowded, real)
        yield from words.values()
        yield from _with_targets(meaning, right=words["right"].figure, silent=words["silent"].figure)
        for rows in compared("Fitted on: the easy set", recall_sets.invented("coding_set")):
            yield from rows.values()
        for rows in compared("Held out: aider's commits", [recall_sets.aider(bench.sets)]):
            yield from rows.values()
        for rows in compared("Fitted on: duplicate bugs", recall_sets.bugs(bench.sets)):
            yield from rows.values()


def _judged(
    bench: Bench, projects: Sequence[Project], real: Sequence[str], *, has_meaning: bool
) -> _Outcomes:
    outcomes: _Outcomes = defaultdict(list)
    chance = random.Random(bench.seed)
    for project in projects:
        home = bench.home()
        if has_meaning:
            stores.turn_on_meaning(home, bench.cache)
        with home.memory() as memory:
            stores.fill(memory, project.records)
            for prompt, needed in project.related.items():
                given, found = _recalled(memory, prompt), memory.search.ask(Query(prompt, limit=5))
                outcomes["right"].append(needed in given)
                outcomes["wrong"].append(bool(given - {needed}))
                outcomes["found"].append(any(answer.item.text == needed for answer in found))
            strange = chance.sample(real, min(len(real), _REAL_PROMPTS))
            outcomes["silent"] += [not _recalled(memory, prompt) for prompt in project.unrelated]
            outcomes["real"] += [not _recalled(memory, prompt) for prompt in strange]
    return outcomes


def _recalled(memory: Memory, prompt: str) -> set[str]:
    return {entry.item.text for entry in memory.context.preview(prompt).recall.entries}


def _rows(title: str, outcomes: _Outcomes) -> dict[str, Row]:
    names = _MEASURES | {"right": f"{title}: {_MEASURES['right']}"}
    return {
        measure: Row(f"{name} (of {len(outcomes[measure])})", 100 * mean(outcomes[measure]), "%")
        for measure, name in names.items()
        if outcomes[measure]
    }


def _with_targets(rows: dict[str, Row], **targets: float) -> list[Row]:
    return [row._replace(at_least=targets.get(measure)) for measure, row in rows.items()]
