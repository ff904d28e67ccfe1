"""The inbox on real histories.

A model read each suggestion and labelled whether it is worth keeping. The labels go by id, and one that has none
counts as not worth keeping. The rules were written with these histories in view.
"""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness.bench import Bench
from benchmarks.harness.table import Row
from earmark.memory import Memory
from earmark.operations.inbox import Suggestion

_LABELS = Path(__file__).parent / "data/real_inbox.json"


def measure(bench: Bench) -> Iterator[Row]:
    history = bench.real_history()
    is_worth_keeping = json.loads(_LABELS.read_text())
    found: dict[str, Suggestion] = {}
    slowest = 0.0
    for project in history.projects.values():
        with Memory(project, paths=history.paths) as memory:
            memory.search.index_history()
            started = time.process_time()
            found |= {each.id: each for each in memory.inbox.suggestions()}
            slowest = max(slowest, time.process_time() - started)
    lessons = [each for each in found.values() if each.lesson]
    yield Row("Suggestions in all projects", len(found), at_most=25)
    yield Row("… of those, lessons", len(lessons), at_least=1)
    for label, judged in (("Suggestions", list(found.values())), ("Lessons", lessons)):
        kept = sum(is_worth_keeping.get(each.id, False) for each in judged)
        yield Row(
            f"{label} worth keeping (model-labelled)", 100 * kept / max(len(judged), 1), "%", at_least=75
        )
    with_line = [each.sessions for each in lessons if each.problem]
    yield Row(
        "Conversations of the commonest mistake with a line behind it", max(with_line, default=0), at_least=2
    )
    yield Row("Reading the slowest project's inbox (CPU)", 1000 * slowest, "ms")
