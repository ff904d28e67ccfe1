"""`Bench`: what a benchmark's `measure` is given."""

import math
import resource
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.harness.history import History
from benchmarks.harness.home import Home
from benchmarks.harness.peers import Peers, Unavailable
from benchmarks.harness.real import RealHistory
from benchmarks.harness.rounds import warm_medians

__all__ = ["Bench", "Unavailable", "p95"]


class Bench:
    def __init__(
        self,
        cache: Path,
        scratch: Path,
        sizes: list[int],
        seed: int,
        locomo: Path | None,
        counts_cpu: bool,
        release: Path | None,
        clones: list[Path],
        sets: list[Path],
    ) -> None:
        self.cache = cache
        self._scratch = scratch
        # The sizes of history to measure, smallest first.
        self.sizes = sizes
        self.seed = seed
        self.locomo = locomo
        self.counts_cpu = counts_cpu
        # The command of an earlier release, to compare with.
        self.release = release
        # Clones of the projects whose histories are published.
        self.clones = clones
        # Clones that hold the public sets for recall.
        self.sets = sets
        self.peers = Peers(cache / "peers")

    def home(self) -> Home:
        """An empty one, removed after the run."""
        return Home(Path(tempfile.mkdtemp(dir=self._scratch)))

    def history(self, size: int, *, indexed: bool = True) -> History:
        """It is kept for later runs, so store nothing in it."""
        history = History(self.cache, size)
        if indexed:
            history.earmark("index")
        return history

    def real_history(self) -> RealHistory:
        """It is kept for later runs, so store nothing in it."""
        return RealHistory(self.cache / "real", self.needed_clones())

    def needed_clones(self) -> list[Path]:
        if not self.clones:
            raise Unavailable("give the clones of the published histories with --histories")
        return self.clones

    def needed_release(self) -> Path:
        if self.release is None:
            raise Unavailable("give an earlier release's command with --release")
        return self.release

    def history_copy(self, size: int) -> Home:
        """Works in that history's project, but keeps what it stores, and its copy of the index, to itself."""
        history, home = self.history(size), self.home()
        home.cwd = history.cwd
        shutil.copytree(history.paths.cache, home.paths.cache)
        with home.memory() as memory:
            memory.settings.set("workspace.dbPath", str(home.path / "records.sqlite"))
            memory.settings.set("history.folders", [str(history.paths.pi_agent / "sessions")])
        return home

    def milliseconds(self, work: Callable[[], object]) -> float:
        """How long it takes, with any child processes that it waits for."""
        now = _cpu_seconds if self.counts_cpu else time.perf_counter
        started = now()
        work()
        return (now() - started) * 1000

    def medians(self, *works: Callable[[], object], rounds: int = 9) -> list[float]:
        """In milliseconds. The works take turns, after one round of warming up, so that noise hits all alike."""
        return warm_medians([[self.milliseconds(work) for work in works] for _ in range(rounds + 1)])


def p95(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[math.ceil(0.95 * len(ordered)) - 1]


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
