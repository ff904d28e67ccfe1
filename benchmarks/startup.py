"""Start-up, beside an earlier release."""

import json
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from benchmarks.harness.bench import Bench
from benchmarks.harness.home import EARMARK, Home
from benchmarks.harness.table import Row
from benchmarks.harness.terminal import Program

_ROUNDS = 31
_MOST = 1.15
_FACT = "The upload test is flaky because its temp dir is shared between workers"
_INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}).encode()
_sessions = count()


def measure(bench: Bench) -> Iterator[Row]:
    commands = (EARMARK, str(bench.needed_release()))
    # A home each, since two releases may not share an index.
    homes = [_home_of(command, bench) for command in commands]
    runs: dict[str, Callable[[str, Home], None]] = {
        "search": _search,
        "hook": _prompt_hook,
        "mcp": _initialize,
    }
    for name, run in runs.items():
        works = [partial(run, command, home) for command, home in zip(commands, homes, strict=True)]
        ours, theirs = bench.medians(*works, rounds=_ROUNDS)
        yield Row(f"`earmark {name}`", ours, "ms", theirs, "that release", _MOST)
    rounds = [list(map(_first_rows, commands, homes)) for _ in range(_ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield Row("The picker's first frame with rows", ours, "ms", theirs, "that release", _MOST)


def _home_of(command: str, bench: Bench) -> Home:
    home = bench.home()
    home.run(command, "remember", _FACT)
    home.run(command, "todo", "add", "Write the changelog")
    return home


def _search(command: str, home: Home) -> None:
    _expect(_FACT, home.run(command, "search", "upload"))


def _prompt_hook(command: str, home: Home) -> None:
    # A session is told a record only once.
    event = {"hook_event_name": "UserPromptSubmit", "session_id": f"s{next(_sessions)}", "cwd": str(home.cwd)}
    sent = json.dumps(event | {"prompt": "Why is the upload test flaky?"}).encode()
    _expect(_FACT, home.run(command, "hook", "claude", stdin=sent))


def _initialize(command: str, home: Home) -> None:
    _expect("serverInfo", home.run(command, "mcp", stdin=_INITIALIZE))


def _first_rows(command: str, home: Home) -> float:
    with Program([command], home) as program:
        return program.until("upload test")


def _expect(text: str, output: str) -> None:
    if text not in output:
        raise RuntimeError(f"{text!r} is missing from: {output}")
