"""Asking about instruction files."""

from pathlib import Path

from earmark.memory import Memory
from earmark.search.query import Query


def install(*folders):
    """Makes agents count as installed, by their folders in the home."""
    for folder in folders:
        (Path.home() / folder).mkdir(parents=True, exist_ok=True)


def instructions(text="", scope="project", cwd=None):
    with Memory(cwd) as memory:
        return memory.search.find(Query(text, scope, ("instruction",), limit=500)).items


def loaders(cwd=None):
    """By each file's path from the home, the agents that load it."""
    with Memory(cwd) as memory:
        return {
            str(Path(file.path).relative_to(Path.home())): set(file.agents)
            for file in memory.instructions.files()
        }


def problems(kind):
    with Memory() as memory:
        return [problem for problem in memory.instructions.problems() if problem.kind == kind]
