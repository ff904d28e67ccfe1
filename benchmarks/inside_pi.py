"""Inside pi"""

import re
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.harness.bench import Bench
from benchmarks.harness.home import Home
from benchmarks.harness.pi import PAUSE_SECONDS, need_pi
from benchmarks.harness.processes import children, megabytes
from benchmarks.harness.rounds import warm_medians
from benchmarks.harness.table import Row
from benchmarks.harness.terminal import BARE_APP, BARE_APP_READY, Program
from earmark_agent.connect.pi import WAIT_SECONDS
from earmark_agent.connect.program import earmark_command
from support.pi import MODEL_NAME, RealPi

_ROUNDS = 9
_RECORDS = 10_000
_LARGEST_HISTORY = 100_000


class _Pi(Program):
    def until_started(self) -> float:
        """pi names the terminal once its extensions are ready, and takes prompts from then on."""
        return self.until(lambda text: self._screen.title)


def measure(bench: Bench) -> Iterator[Row]:
    need_pi()
    yield from _start(bench)
    yield from _shortcut(bench)


def _start(bench: Bench) -> Iterator[Row]:
    homes = [bench.home(), bench.home()]
    with homes[0].memory() as memory:
        memory.records.decide("Keep tasks in SQLite", "Two writers may overlap.")
        with memory.backend.table.writing():
            for number in range(_RECORDS):
                memory.backend.table.add("fact", f"Service {number} listens on port {20_000 + number}.")
    homes[0].earmark("index")

    with RealPi(home=homes[0].path) as ours, RealPi(home=homes[1].path, install=False) as bare:
        ours.reconfigure(waitSeconds=WAIT_SECONDS)
        pairs = list(zip((ours, bare), homes, strict=True))
        for mode, start in (("terminal", _start_terminal), ("RPC", _start_rpc)):
            times = [[start(pi, home) for pi, home in pairs] for _ in range(_ROUNDS + 1)]
            figure, baseline = warm_medians(times)
            name = f"Start until ready for a prompt, {mode} mode, {_RECORDS:,} records"
            yield Row(name, figure, "ms", baseline, "pi without earmark", at_most=1.15)


def _start_terminal(pi: Any, home: Home) -> float:
    with _Pi([pi.program], home, pi.environment()) as program:
        elapsed = program.until_started()
        # Our processes get to finish, so that they do not slow the next start.
        program.settle(0.3)
        return elapsed


def _start_rpc(pi: Any, home: Home) -> float:
    started = time.perf_counter()
    rpc = pi.rpc(cwd=home.cwd)
    rpc.request("get_state")
    elapsed = (time.perf_counter() - started) * 1000
    rpc.quit()
    return elapsed


def _shortcut(bench: Bench) -> Iterator[Row]:
    size = max([size for size in bench.sizes if size <= _LARGEST_HISTORY] or bench.sizes[:1])
    history = bench.history(size)
    with ExitStack() as stack:
        pi = stack.enter_context(RealPi(home=bench.home().path))
        # pi keeps to a home of its own, since nothing may be stored in the history's.
        pi.reconfigure(
            command=["env", "-u", "PI_CODING_AGENT_DIR", f"HOME={history.path}", *earmark_command()]
        )
        program = stack.enter_context(_Pi([pi.program, "--no-session"], history, pi.environment()))
        program.until_started()
        shortcut, bare = [], []
        for _ in range(_ROUNDS + 1):
            time.sleep(PAUSE_SECONDS)
            with Program(BARE_APP, history) as baseline:
                bare.append(baseline.until(BARE_APP_READY))
            waiting = _running(program, "screen")
            memory = sum(map(megabytes, waiting))
            program.settle()
            program.type("\x1br")
            shortcut.append(program.until(lambda text: re.search(r"\b1 of ", text)))
            program.type("\x03")
            program.until(MODEL_NAME)
        bridge = sum(map(megabytes, _running(program, "bridge")))
        time.sleep(PAUSE_SECONDS)
        left = _left_after_quitting(program)

    figure, baseline_figure = statistics.median(shortcut[1:]), statistics.median(bare[1:])
    name = f"Alt+R to the first frame with rows, {size:,} messages"
    yield Row(name, figure, "ms", baseline_figure, "bare prompt_toolkit app", at_most=0.5)
    yield Row("Memory of the picker's process while it waits", memory, "MB", at_most=40)
    yield Row("Memory of the bridge", bridge, "MB")
    yield Row("Processes left after pi has quit", left, "", at_most=0)


def _running(program: Program, subcommand: str) -> Sequence[int]:
    return [
        child for child in children(program.process.pid) if _command_line(child).endswith(f"\0{subcommand}\0")
    ]


def _command_line(process: int) -> str:
    try:
        return Path(f"/proc/{process}/cmdline").read_text()
    except OSError:
        return ""


def _left_after_quitting(program: Program) -> int:
    ours = children(program.process.pid)
    program.type("\x04")
    try:
        program.process.wait(10)
    except subprocess.TimeoutExpired:
        raise RuntimeError(f"pi did not quit:\n{program.text()}") from None
    time.sleep(PAUSE_SECONDS)
    return sum(bool(_command_line(process)) for process in ours)
