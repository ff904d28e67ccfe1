"""Runs the benchmarks and prints their table. The exit status is 1 if a target was missed."""

import os
import pkgutil
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

from benchmarks.harness.bench import Bench, Unavailable
from benchmarks.harness.page import rewrite_page
from benchmarks.harness.table import Row, conditions, markdown

_FOLDER = Path(__file__).parent
_PAGE = _FOLDER / "README.md"
_SIZES = [200, 100_000, 1_000_000]
_NAMES = [
    found.name for found in pkgutil.iter_modules([str(_FOLDER)]) if not (found.ispkg or found.name[0] == "_")
]


def main() -> int:
    arguments = _arguments()
    groups: dict[str, list[Row]] = {}
    is_partial = bool(arguments.names) or sorted(arguments.sizes) != _SIZES
    arguments.cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.cache, prefix="scratch-") as scratch:
        bench = Bench(
            arguments.cache,
            Path(scratch),
            sorted(arguments.sizes),
            arguments.seed,
            arguments.locomo,
            counts_cpu=arguments.cpu,
            release=arguments.release,
            clones=arguments.histories,
            sets=arguments.sets,
        )
        # The benchmark of indexing leaves behind the indexes that the others search.
        for name in sorted(arguments.names or _NAMES, key=lambda name: name != "indexing"):
            module, started = import_module(f"benchmarks.{name}"), time.monotonic()
            rows = groups[(module.__doc__ or name).splitlines()[0].rstrip(".")] = []
            print(f"{name} ...", file=sys.stderr)
            try:
                for row in module.measure(bench):
                    rows.append(row)
            except Unavailable as reason:
                is_partial = True
                print(f"{name} is incomplete: {reason}", file=sys.stderr)
            print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
        report = f"{markdown(groups)}\n\n{conditions(bench)}"
    print(report)
    if arguments.write:
        rewrite_page(_PAGE, report, is_partial=is_partial)
    return int(any(row.is_met is False for rows in groups.values() for row in rows))


def _arguments() -> Namespace:
    parser = ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(_NAMES)}")
    parser.add_argument(
        "--sizes", nargs="+", type=int, default=_SIZES, metavar="N", help="messages in each history"
    )
    parser.add_argument("--seed", type=int, default=2, help="of the queries; 1 was used for tuning")
    parser.add_argument("--locomo", type=_absolute, metavar="PATH", help="LoCoMo's JSON file")
    parser.add_argument(
        "--histories", nargs="+", type=_absolute, default=[], metavar="CLONE", help="see benchmarks/README.md"
    )
    parser.add_argument(
        "--sets", nargs="+", type=_absolute, default=[], metavar="CLONE", help="of aider and of GitBugs"
    )
    parser.add_argument(
        "--release", type=_absolute, metavar="PATH", help="the earmark command of an earlier release"
    )
    parser.add_argument(
        "--cpu", action="store_true", help="count CPU time where possible: for a busy machine"
    )
    parser.add_argument(
        "--write", action="store_true", help="put the rows into benchmarks/README.md, keeping those not run"
    )
    parser.add_argument(
        "--cache",
        type=_absolute,
        default=Path(tempfile.gettempdir()).resolve() / f"earmark-benchmarks-{os.getuid()}",
        metavar="FOLDER",
        help="keeps the histories and peers between runs; about 10 GB (default: %(default)s)",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(_NAMES):
        parser.error(f"there is no benchmark {min(unknown)!r}; choose from {', '.join(_NAMES)}")
    if min(arguments.sizes) < 1:
        parser.error("a history needs at least one message")
    if arguments.locomo and not arguments.locomo.exists():
        parser.error(f"{arguments.locomo} does not exist")
    return arguments


def _absolute(path: str) -> Path:
    return Path(path).expanduser().resolve()


if __name__ == "__main__":
    sys.exit(main())
