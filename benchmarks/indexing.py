"""Indexing."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from statistics import median
from typing import NamedTuple

from benchmarks.harness import processes
from benchmarks.harness.bench import Bench
from benchmarks.harness.history import History
from benchmarks.harness.home import EARMARK, Home
from benchmarks.harness.sessions import SessionFile, quoted
from benchmarks.harness.spoken import parse_every_line
from benchmarks.harness.table import Row
from benchmarks.harness.terminal import Program
from earmark import clock
from earmark.memory import Memory
from earmark.search.query import Query

_MEDIUM, _LARGE = 100_000, 1_000_000
_ROUNDS = 3
_RESCANNED_FILES = 5000
_WATCHED_FILES = 20_000
_IDLE_SECONDS = 60
_LONG_TRANSCRIPT_BYTES = 50_000_000


class _Cost(NamedTuple):
    seconds: float
    peak_megabytes: float
    index_megabytes: float


def measure(bench: Bench) -> Iterator[Row]:
    costs: dict[int, _Cost] = {}
    for size in bench.sizes:
        history, label = bench.history(size, indexed=False), f"{size:,} messages"
        # Brings the files into the page cache, for all alike.
        transcripts = sum(len(path.read_bytes()) for path in history.transcripts()) / 1e6
        runs, parsings = [], []
        # In turns, since a shared machine's speed drifts by a fifth within a minute.
        for _ in range(_ROUNDS if size < _LARGE else 1):
            runs.append(_first_index(bench, history))
            if size < _LARGE:
                parsings.append(bench.milliseconds(partial(parse_every_line, history.transcripts())))
        cost = costs[size] = _Cost(*map(median, zip(*runs, strict=True)))
        if parsings:
            parsing = median(parsings) / 1000
            target = 3.5 if size >= _MEDIUM else None
            yield Row(f"First index, {label}", cost.seconds, "s", parsing, "json-parsing every line", target)
        if size == _MEDIUM:
            yield from _beside_fast_resume(bench, history, cost)
            newest = _until_newest(bench, history)
            yield Row("… until this directory's newest message is found", newest, "s", cost.seconds, "in all")
        if size >= _MEDIUM:
            yield Row(f"Index size, {label}", cost.index_megabytes, "MB", transcripts, "of transcripts")
            target = 200 if size == _LARGE else None
            yield Row(f"Indexer's peak memory, {label}", cost.peak_megabytes, "MB", at_most=target)
    if (small := costs.get(_MEDIUM)) and (large := costs.get(_LARGE)):
        against = f"at {_MEDIUM:,}"
        yield Row(f"Index time at {_LARGE:,}", large.seconds, "s", small.seconds, against, 15)
        yield Row(
            f"Index size at {_LARGE:,}", large.index_megabytes, "MB", small.index_megabytes, against, 15
        )
    yield _rescan(bench)
    yield _append(bench)
    yield from _idle_picker(bench)


def _first_index(bench: Bench, history: History) -> _Cost:
    shutil.rmtree(history.paths.cache, ignore_errors=True)
    peaks = [0.0]

    def index() -> None:
        command = [EARMARK, "index", "--json"]
        with subprocess.Popen(
            command, cwd=history.cwd, env=history.environment, stdout=subprocess.PIPE
        ) as child:
            while child.poll() is None:
                peaks.append(sum(map(processes.megabytes, [child.pid, *processes.children(child.pid)])))
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.5)
            indexed = json.loads(child.communicate()[0])["agents"]["pi"]["messages"]
        if indexed != history.size:
            raise RuntimeError(f"Only {indexed:,} of {history.size:,} messages were indexed.")

    seconds = bench.milliseconds(index) / 1000
    return _Cost(
        seconds, max(peaks), sum(file.stat().st_size for file in history.paths.cache.iterdir()) / 1e6
    )


def _beside_fast_resume(bench: Bench, history: History, cost: _Cost) -> Iterator[Row]:
    rebuild = partial(history.run, bench.peers.fast_resume, "--rebuild", "--list", "--limit", 1)
    theirs = bench.milliseconds(rebuild) / 1000
    yield Row("… beside a peer", cost.seconds, "s", theirs, "fast-resume")


def _until_newest(bench: Bench, history: History) -> float:
    """In seconds, with no index yet, as the picker would see it."""
    with history.memory() as memory:
        newest = memory.search.find(Query(limit=1)).items
    with Memory(history.cwd, paths=history.paths._replace(cache=bench.home().paths.cache)) as memory:
        started = time.perf_counter()
        indexer = memory.search.index_in_background()
        while indexer.running and memory.search.find(Query(limit=1)).items != newest:
            time.sleep(0.01)
        return time.perf_counter() - started


def _short_sessions(home: Home, count: int) -> list[SessionFile]:
    """Written and indexed, the newest last. Every twentieth is in the working directory."""
    sessions, folders = [], [home.cwd, *(home.cwd / f"project-{number}" for number in range(19))]
    for number in range(count):
        began = clock.now() - (count - number) * clock.HOUR
        session = SessionFile(home, began, folders[number % len(folders)])
        session.say("user", f"question {number}")
        session.write()
        sessions.append(session)
    home.earmark("index")
    return sessions


def _idle_picker(bench: Bench) -> Iterator[Row]:
    home = bench.home()
    sessions = _short_sessions(home, _WATCHED_FILES)
    with Program([EARMARK], home) as picker:
        picker.until("question")
        # Its start is no idleness.
        time.sleep(5)
        family = [picker.process.pid, *processes.children(picker.process.pid)]
        before = sum(map(processes.cpu_seconds, family))
        time.sleep(_IDLE_SECONDS)
        share = 100 * (sum(map(processes.cpu_seconds, family)) - before) / _IDLE_SECONDS
        yield Row(f"An idle picker's share of a core, {_WATCHED_FILES:,} transcripts", share, "%", at_most=3)
        for age, session in (("recent", sessions[-20]), ("long-idle", sessions[0])):
            # A change is followed by one more listing, which would find the next one by chance.
            time.sleep(5)
            session.time = clock.now()
            session.say("user", f"the {age} one goes on")
            started = time.perf_counter()
            session.write()
            picker.until(f"the {age} one goes on")
            yield Row(
                f"… until it shows a {age} conversation's new message", time.perf_counter() - started, "s"
            )


def _rescan(bench: Bench) -> Row:
    home = bench.home()
    _short_sessions(home, _RESCANNED_FILES)

    def rescan() -> None:
        # Opened anew, so that nothing is remembered from the round before.
        with home.memory() as memory:
            memory.search.index_history()

    ours, floor = bench.medians(rescan, partial(_stat_every_file, home), rounds=25)
    return Row(f"Unchanged rescan, {_RESCANNED_FILES:,} files", ours, "ms", floor, "scandir with stat", 1.5)


def _stat_every_file(home: Home) -> None:
    for folder in os.scandir(home.paths.pi_agent / "sessions"):
        for entry in os.scandir(folder):
            entry.stat()


def _append(bench: Bench) -> Row:
    home, output = bench.home(), quoted("one line of a tool's output\n" * 400)
    session = SessionFile(home, clock.now() - clock.WEEK)
    for number in range(_LONG_TRANSCRIPT_BYTES // len(output)):
        session.use_tool(output)
        session.say("assistant", f"Step {number} is done.")
    session.write()
    home.earmark("index")
    with home.memory() as memory:
        # The first append pays for imports, which are reads too.
        for text in ("warming up", "the appended message"):
            session.say("user", text)
            session.write()
            before = processes.bytes_read()
            found = memory.search.find(Query(text, limit=1)).items
            read = processes.bytes_read() - before
            if [item.text for item in found] != [text]:
                raise RuntimeError("The appended message was not found.")
    size = session.path.stat().st_size
    return Row("Read to find one appended message", read / 1000, "kB", size / 1000, "transcript", 1 / 100)
