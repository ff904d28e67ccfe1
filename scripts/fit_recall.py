"""Fits the weights by which recall decides, and rewrites store/earmark/context/recall_weights.py.

    .venv/bin/python scripts/fit_recall.py --sets CLONE_OF_AIDER CLONE_OF_GITBUGS

It needs the extra `meaning`, and takes about three minutes. It never reads recall_held_out.toml.

Each project's prompts are asked of real stores of several sizes. A logistic fit then weighs the signs of every
record that was a candidate. Last, the threshold and its growth with the store's size are set, so that a project
alone and one among 500 other records both keep silent as often as `SILENCE` says.
"""

import random
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from benchmarks.harness import recall_sets, stores  # noqa: E402
from benchmarks.harness.home import Home  # noqa: E402
from benchmarks.harness.recall_sets import Project  # noqa: E402
from earmark.context.intent import read_intent  # noqa: E402
from earmark.context.relevance import signs, telling_words  # noqa: E402

OF_BOTH = ["always", "pool", "special words", "holders", "subject", "name"]
SIGNS = {
    "BY_WORDS": [*OF_BOTH, "one plain word", "several words", "log coverage", "phrase", "length"],
    "WITH_MEANING": [*OF_BOTH, "coverage", "cosine", "crowd", "generality"],
}
SILENCE = 0.905
# How much each kind of store counts. Bugs' titles are far more alike than records are.
SHARES = {"alone": 1.0, "small": 1.0, "mixed": 0.5, "crowd": 0.5, "easy": 0.5, "bugs": 0.1}
# A wrong record costs more than a missing one, and most where nothing was needed.
COST_OF_SPEAKING = 4
# Most people's stores are small, so each project is also cut into stores of 1 to 15 records.
CUTS = ((0, 1), (1, 3), (3, 7), (7, 15), (15, 30))
RIDGE = 0.05


class Asked(NamedTuple):
    store: str
    is_related: bool
    # The signs of each candidate, and whether it is the right record.
    candidates: list[tuple[dict[str, float], bool]]


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", nargs="+", type=Path, required=True, metavar="CLONE")
    parser.add_argument("--cache", type=Path, help="keeps the model between runs")
    arguments = parser.parse_args()
    lines = ['"""The weight of each of `relevance.signs`. scripts/fit_recall.py writes this file."""']
    with tempfile.TemporaryDirectory() as scratch, stores.encoding_once():
        cache = arguments.cache or Path(scratch)
        for gate, names in SIGNS.items():
            asked = []
            for store, project in tuning_stores(arguments.sets, cache):
                home = Home(Path(tempfile.mkdtemp(dir=scratch)))
                if gate == "WITH_MEANING":
                    stores.turn_on_meaning(home, cache)
                asked += ask(home, store, project)
            weights = with_threshold(fitted(asked, names), asked)
            lines += ["", f"{gate} = {{", *(f'    "{name}": {weights[name]:.2f},' for name in names), "}"]
    (ROOT / "store/earmark/context/recall_weights.py").write_text("\n".join(lines) + "\n")


def tuning_stores(clones: Sequence[Path], cache: Path) -> Iterator[tuple[str, Project]]:
    hard, chance = recall_sets.invented(*recall_sets.TUNING), random.Random(1)
    others = stores.other_records(cache)
    for project, mixed in zip(hard, recall_sets.mixed(hard), strict=True):
        yield "alone", project
        yield "mixed", mixed
        yield "crowd", project._replace(records=project.records + others)
        shuffled = chance.sample(project.records, len(project.records))
        for start, end in CUTS:
            records = shuffled[start:end]
            related = {prompt: record for prompt, record in project.related.items() if record in records}
            yield "small", Project(records, related, chance.sample(project.unrelated, max(len(records), 4)))
    yield from (("easy", project) for project in recall_sets.invented("coding_set"))
    yield from (("bugs", project) for project in recall_sets.bugs(clones))


def ask(home: Home, store: str, project: Project) -> Iterator[Asked]:
    with home.memory() as memory:
        stores.fill(memory, project.records)
        for prompt, needed in (project.related | dict.fromkeys(project.unrelated)).items():
            subject = read_intent(prompt, is_opening=False).subject
            answers = memory.context.candidates(subject) if subject else []
            candidates = [
                (signs(telling_words(subject), answer), answer.item.text == needed)
                for answer in answers
                if not answer.is_named and (answer.nearness or not memory.search.has_meaning)
            ]
            yield Asked(store, needed is not None, candidates)


def fitted(asked: list[Asked], names: list[str]) -> dict[str, float]:
    """Logistic regression, by Newton's method."""
    rows = [(prompt, shown, is_right) for prompt in asked for shown, is_right in prompt.candidates]
    inputs = np.array([[shown.get(name, 0) for name in names] for _, shown, _ in rows], float)
    truths = np.array([is_right for *_, is_right in rows], float)
    shares = np.array(
        [SHARES[prompt.store] * (1 if prompt.is_related else COST_OF_SPEAKING) for prompt, *_ in rows]
    )
    weights = np.zeros(len(names))
    for _ in range(25):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        slope = inputs.T @ (shares * (chances - truths)) + RIDGE * weights
        curvature = inputs.T * (shares * chances * (1 - chances)) @ inputs + RIDGE * np.eye(len(names))
        weights -= np.linalg.solve(curvature, slope)
    return dict(zip(names, weights.tolist(), strict=True))


def with_threshold(weights: dict[str, float], asked: list[Asked]) -> dict[str, float]:
    def evidence(prompt: Asked) -> float:
        sums = (sum(weights[name] * shown.get(name, 0) for name in weights) for shown, _ in prompt.candidates)
        return max(sums, default=-100)

    pools, thresholds = [], []
    for store in ("alone", "crowd"):
        unrelated = [prompt for prompt in asked if prompt.store == store and not prompt.is_related]
        pools.append(next(shown["pool"] for prompt in unrelated for shown, _ in prompt.candidates))
        thresholds.append(np.quantile([evidence(prompt) for prompt in unrelated], SILENCE))
    growth, start = np.polyfit(pools, thresholds, 1)
    return weights | {"always": weights["always"] - start, "pool": weights["pool"] - growth}


if __name__ == "__main__":
    main()
