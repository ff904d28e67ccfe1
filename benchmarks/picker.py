"""The picker."""

import re
import statistics
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import cycle, islice

from benchmarks.harness import processes, prose
from benchmarks.harness.bench import Bench, p95
from benchmarks.harness.history import History
from benchmarks.harness.home import EARMARK, Home
from benchmarks.harness.pi import PAUSE_SECONDS, need_pi
from benchmarks.harness.rounds import warm_medians
from benchmarks.harness.table import Row
from benchmarks.harness.terminal import BARE_APP, BARE_APP_READY, Program
from earmark.search.query import Query
from earmark_tui.views import VIEWS
from support.pi import MODEL_NAME, RealPi

_MEDIUM, _LARGE = 100_000, 1_000_000
_MEMORY_TARGETS = {_MEDIUM: 150, _LARGE: 200}
_BARE = "bare prompt_toolkit app"
_ROUNDS = 7
_FIRST_ROW = re.compile(r" 1 of \d")
_HELP = "\x1bOP"
_DOWN, _TAB, _BACKSPACE, _NEXT_VIEW = "\x1b[B", "\t", "\x7f", "\x14"
_TYPED_AHEAD = "close the file buffer"
_KEYS = [*"the file", _DOWN, _DOWN, _DOWN, *[_BACKSPACE] * 4, *"retrun value", _DOWN, *[_BACKSPACE] * 16]
# Longer than a search takes, and shorter than the pause after which the picker starts counting.
_QUIET_SECONDS = 0.06


def measure(bench: Bench) -> Iterator[Row]:
    for size in bench.sizes:
        history, label = bench.history(size), f"{size:,} messages"
        rounds = [(_bare_start(history), *_start(history)) for _ in range(_ROUNDS + 1)]
        bare, rows, moved, typed, other = warm_medians(rounds)
        yield Row(f"First frame with its rows, {label}", rows, "ms", bare, _BARE, 1.25)
        if size == _MEDIUM:
            yield Row("… a Down pressed at launch takes effect", moved, "ms", bare, _BARE, 1.25)
            yield Row("… a letter typed at launch is answered", typed, "ms", bare, _BARE, 1.25)
            yield Row("… any other key, which waits for prompt_toolkit", other, "ms", bare, _BARE)
            yield from _beside_peers(bench, history, rows)
        if size >= _MEDIUM:
            yield Row(f"Peak memory, {label}", _peak_memory(history), "MB", at_most=_MEMORY_TARGETS.get(size))
    yield Row(
        "Keys lost of those typed while it starts", _lost_keys(bench.history(bench.sizes[-1])), at_most=0
    )
    yield from _key_to_paint(bench, min(_MEDIUM, bench.sizes[-1]))
    yield from _beside_release(bench, min(_MEDIUM, bench.sizes[-1]))


def _bare_start(home: Home) -> float:
    with Program(BARE_APP, home) as program:
        return program.until(BARE_APP_READY)


def _start(home: Home) -> list[float]:
    """Until the first rows, and until each kind of key that was pressed at launch has taken effect."""
    times = []
    for key, effect in (("", " 1 of "), (_DOWN, " 2 of "), ("f", "Search: f"), (_HELP, " Help ")):
        with Program([EARMARK], home) as program:
            program.type(key)
            times.append(program.until(effect))
    return times


def _beside_release(bench: Bench, size: int) -> Iterator[Row]:
    release = bench.needed_release()
    history = bench.history(size)
    # Two releases may share neither an index nor a database.
    own_folders = [f"XDG_{name}_HOME={history.path}/release/{name.lower()}" for name in ("CACHE", "DATA")]
    commands = [
        ["env", f"HOME={history.path}", EARMARK],
        ["env", f"HOME={history.path}", *own_folders, str(release)],
    ]
    history.run(*commands[1], "index")

    def first_frame(command: list[str]) -> float:
        with Program(command, history) as program:
            return program.until(_FIRST_ROW.search)

    name = f"First frame with its rows beside that release, {size:,} messages"
    ours, theirs = warm_medians([list(map(first_frame, commands)) for _ in range(2 * _ROUNDS + 1)])
    yield Row(name, ours, "ms", theirs, "that release", 1.15)
    need_pi()
    with ExitStack() as stack:
        pis = [_pi_with(command, bench.home(), history, stack) for command in commands]
        ours, theirs = warm_medians([list(map(_first_frame_in_pi, pis)) for _ in range(2 * _ROUNDS + 1)])
    yield Row("… inside pi", ours, "ms", theirs, "that release", 1.15)


def _pi_with(command: list[str], home: Home, history: History, stack: ExitStack) -> Program:
    """With that command's own extension. pi keeps to another home, since nothing may be stored in the history's."""
    pi = stack.enter_context(RealPi(home=home.path, install=False))
    home.run(command[-1], "install", "pi")
    pi.reconfigure(command=["env", "-u", "PI_CODING_AGENT_DIR", *command])
    pi.be_patient()
    program = stack.enter_context(Program([pi.program, "--no-session"], history, pi.environment()))
    program.until(MODEL_NAME)
    program.settle(PAUSE_SECONDS)
    return program


def _first_frame_in_pi(program: Program) -> float:
    program.type("\x1br")
    elapsed = program.until(_FIRST_ROW.search)
    program.type("\x03")
    program.until(MODEL_NAME)
    program.settle(PAUSE_SECONDS)
    return elapsed


def _beside_peers(bench: Bench, history: History, ours: float) -> Iterator[Row]:
    def until(command: Sequence[object], shown: str) -> float:
        with Program(command, history) as program:
            return program.until(re.compile(shown).search)

    fzf = ["sh", "-c", 'exec "$0" --exact <"$1"', bench.peers.fzf, history.lines]
    history.run(bench.peers.fast_resume, "--list", "--limit", 1)
    for name, command, shown in (
        ("fzf, all loaded", fzf, f"{history.size}/{history.size}"),
        ("fast-resume", [bench.peers.fast_resume, "--no-images"], r"project-\d|work/app"),
    ):
        theirs = statistics.median(until(command, shown) for _ in range(3))
        yield Row("… with its rows, beside a peer", ours, "ms", theirs, name)


def _peak_memory(history: History) -> float:
    """With the child that watches the transcripts, after searching and counting everything in every view."""
    with Program([EARMARK], history) as program:
        program.until(_FIRST_ROW.search)
        program.type(_TAB)
        for keys in ("e", _BACKSPACE + "the retrun", *[_NEXT_VIEW] * len(VIEWS)):
            program.type(keys)
            program.settle(0.2)
            program.until(re.compile(r"All [\d,]+ ·").search)
        picker = program.process.pid
        return sum(map(processes.megabytes, [picker, *processes.children(picker)]))


def _lost_keys(history: History) -> int:
    """Typed from the moment of launch, through the early frame and the import of prompt_toolkit."""
    with Program([EARMARK], history) as program:
        for key in _TYPED_AHEAD:
            program.type(key)
            program.settle(0.02)
        program.until("Search:")
        program.settle(1)
        shown = program.text().partition("Search: ")[2].split("\n")[0].strip()
    return 0 if shown == _TYPED_AHEAD else max(len(_TYPED_AHEAD) - len(shown), 1)


def _key_to_paint(bench: Bench, size: int) -> Iterator[Row]:
    home = _furnished(bench, size)
    with Program(BARE_APP, home) as program:
        program.until(BARE_APP_READY)
        bare = p95(first for first, _ in _paints(program, [key for key in _KEYS if key != _DOWN]))
    slowest_results = 0.0
    with Program([EARMARK], home) as program:
        program.until(_FIRST_ROW.search)
        program.type(_TAB)
        program.settle(1)
        for view in VIEWS:
            program.until(_FIRST_ROW.search)
            firsts, lasts = zip(*_paints(program, _KEYS), strict=True)
            slowest_results = max(slowest_results, p95(lasts))
            yield Row(
                f"Key to paint, p95, {view.title()}, {size:,} messages", p95(firsts), "ms", bare, _BARE, 2.5
            )
            program.type(_NEXT_VIEW)
            program.settle(0.5)
    yield Row("Key to its results, p95, the slowest view", slowest_results, "ms", bare, _BARE, 1.5)


def _paints(program: Program, keys: list[str]) -> list[tuple[float, float]]:
    """For each key that changes the screen, when its paint had arrived and when the last one had."""
    times = []
    for key in keys:
        if key == _DOWN and not re.search(r" (\d+) of (?!\1 )", program.text()):
            continue
        program.type(key)
        times.append((program.next_output(), program.settle(_QUIET_SECONDS)))
    return times


def _furnished(bench: Bench, size: int) -> Home:
    """A history in which every view has rows."""
    home = bench.history_copy(size)
    texts = cycle(text for text in prose.paragraphs(bench.cache) if "file" in text and "password" not in text)
    with home.memory() as memory:
        for message in memory.search.find(Query("the file", limit=200)).items:
            memory.saving.save(message)
        with memory.backend.table.writing():
            for text in islice(texts, 1000):
                memory.backend.table.add("fact", text)
            for _ in range(10):
                memory.plans.create(next(texts)[:80], [text[:200] for text in islice(texts, 20)])
    return home
