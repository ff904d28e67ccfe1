"""Many projects"""

import json
import resource
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.harness.bench import Bench
from benchmarks.harness.home import Home
from benchmarks.harness.table import Row
from earmark.memory import Memory

_FEW, _MANY = 100, 1000
_OPEN_FILES = 256
# Ten times the projects may take ten times as long, and some noise.
_LINEAR = 13


def measure(bench: Bench) -> Iterator[Row]:
    homes = {count: _with_projects(bench.home(), count) for count in (_FEW, _MANY)}
    works: dict[str, Callable[[Home, int], object]] = {
        "A first search": _first_search,
        "A search": _search,
        "An export": _export,
        "A purge": _purge,
    }
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES, limits[1]))
    try:
        for what, work in works.items():
            few, many = (bench.milliseconds(partial(work, home, count)) for count, home in homes.items())
            yield Row(f"{what} of {_MANY:,} projects", many, "ms", few, f"of {_FEW}", at_most=_LINEAR)
        few, many = (_look_of_picker(bench, home) for home in homes.values())
        yield Row(f"The picker's look at {_MANY:,} projects", many, "ms", few, f"at {_FEW}", at_most=_LINEAR)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def _with_projects(home: Home, count: int) -> Home:
    """Each has a fact, and every fifth has notes that were written by hand."""
    for number in range(count):
        folder = home.path / f"work/p{number}"
        folder.mkdir()
        with Memory(folder, paths=home.paths) as memory:
            memory.records.remember(f"The apples of tree {number} ripen late.")
        if number % 5 == 0:
            (folder / "pi.md").write_text(
                f"---\npunched-version: 1\n---\n\n## Tasks\n\n- [ ] Pick tree {number}\n"
            )
    return home


def _first_search(home: Home, count: int) -> None:
    for index in home.paths.cache.glob("*.sqlite*"):
        index.unlink()
    _search(home, count)


def _search(home: Home, count: int) -> None:
    found = json.loads(home.earmark("search", "--scope", "all", "--limit", 2 * count, "--json", "apples"))
    if len(found) != count:
        raise RuntimeError(f"The search found {len(found)} of {count} facts.")


def _export(home: Home, count: int) -> None:
    if home.earmark("export", "--scope", "all").count("ripen late") != count:
        raise RuntimeError("The export is not whole.")


def _purge(home: Home, count: int) -> None:
    fact = json.loads(home.earmark("remember", "--json", "The pears ripen early."))
    home.earmark("forget", "--purge", "--yes", fact["id"])


def _look_of_picker(bench: Bench, home: Home) -> float:
    """What an open picker does, again and again, to notice changes."""
    with home.memory() as memory:

        def look() -> None:
            memory.refresh()
            memory.stamp("all")

        return bench.medians(look, rounds=3)[0]
