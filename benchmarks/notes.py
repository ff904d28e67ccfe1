"""Project notes"""

import os
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from benchmarks.harness.bench import Bench
from benchmarks.harness.table import Row
from earmark.arguments import SessionUpdate
from earmark.memory import Memory

_SMALL, _LARGE = 100_000, 1_000_000
_SESSIONS = 40
_ROUNDS = 21

_ADDING: dict[str, Callable[[Memory, int], object]] = {
    "a decision": lambda memory, n: memory.notes.add_decision(
        f"Keep queue {n} in SQLite", "one less service"
    ),
    "a gotcha": lambda memory, n: memory.notes.add_gotcha(f"Timeout {n}", "the default is unlimited"),
    "a TODO": lambda memory, n: memory.notes.add("todo", f"check the index of table {n}"),
    "a session note": lambda memory, n: memory.notes.log.update("live", SessionUpdate(notes=[f"tried {n}"])),
}


def measure(bench: Bench) -> Iterator[Row]:
    for what, add in _ADDING.items():
        homes = [bench.home(), bench.home()]
        for home, size in zip(homes, (_SMALL, _LARGE), strict=True):
            (home.cwd / "pi.md").write_text(_notes_of(size))
        copy = bench.home().cwd / "pi.md"
        copy.write_text(_notes_of(_LARGE))
        with homes[0].memory() as small, homes[1].memory() as large:
            works = (_numbered(add, small), _numbered(add, large), _bare_rewrite(copy))
            at_small, at_large, bare = bench.medians(*works, rounds=_ROUNDS)
        yield Row(f"Add {what} to 1 MB", at_large, "ms", at_small, "at 100 KB", at_most=12)
        yield Row(f"Add {what} to 1 MB", at_large, "ms", bare, "read, split and atomic rewrite", at_most=10)


def _numbered(add: Callable[[Memory, int], object], memory: Memory) -> Callable[[], object]:
    numbers = count()
    return lambda: add(memory, next(numbers))


def _bare_rewrite(path: Path) -> Callable[[], None]:
    def rewrite() -> None:
        lines = path.read_bytes().decode().split("\n")
        temporary = path.with_suffix(".tmp")
        with open(temporary, "wb") as file:
            file.write("\n".join([*lines, ""]).encode())
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)

    return rewrite


def _notes_of(size: int) -> str:
    """In punched-memory's layout, with as many decisions, gotchas and TODOs as fill the size."""
    days = [f"2026-03-{number % 28 + 1:02d}" for number in range(_SESSIONS)]
    records = "".join(f"  - id: {n:012x}\n    started: {day}T09:00:00.000Z\n" for n, day in enumerate(days))
    log = "".join(
        f"### 🪡 Session {n:012x} — {day} 09:00 → —\n**Summary:**\nWorked on part {n}.\n\n"
        for n, day in enumerate(days)
    )
    entries = [
        "### 2026-03-04 — Store the totals of report {0} as cents\n**Why:** floats drift when they are summed, "
        "and the audit compares to the cent\n\n**Alternatives considered:**\n- decimal columns\n- rounding\n\n",
        "- **Coupon {0}**: percent coupons apply before fixed ones, see `cart.py` (`2026-03-04`)\n",
        "- [ ] add the VAT rules of country {0}\n",
    ]
    times = (size - len(records) - len(log)) // len("".join(entries).format(1000).encode())
    decisions, gotchas, todos = ("".join(map(entry.format, range(times))) for entry in entries)
    return (
        "---\npunched-version: 1\nproject: shop\nlanguage: en\ncreated: 2026-03-01T09:00:00.000Z\n"
        f"lastUpdated: 2026-03-01T09:00:00.000Z\nsessions:\n{records}---\n\n# 🪡 pi.md — Project Memory\n\n"
        f"## 📋 Project Scope\nA shop.\n\n## 🧠 Decisions Log\n{decisions}## ⚠️ Gotchas & Pitfalls\n{gotchas}\n"
        f"## ✅ Tasks & TODO Checklist\n### Pending\n{todos}\n## 📝 Working Session Log\n{log}"
    )
