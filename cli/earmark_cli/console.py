"""What commands share: opening the memory, asking, and printing. Results go to stdout, the rest to stderr."""

import json
import os
import re
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from earmark.errors import Cancelled, Refused
from earmark.item import Item
from earmark.memory import Memory
from earmark.present import describe
from earmark.search.query import Progress
from earmark.text import encodable, match_spans, printable

_BAR_CELLS = 24
# Indexing that ends sooner than this is not worth a word.
_QUIET_SECONDS = 0.3
_PIPED_TEXT_WIDTH = 160
_RAW_CONTROLS = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"


@contextmanager
def open_memory() -> Iterator[Memory]:
    """This directory's memory. At the end it tells what a write did besides, and what could not be read."""
    with Memory(on_progress=ProgressBar()) as memory:
        try:
            yield memory
        finally:
            for notice in memory.notes_setup.take_notices():
                tell(notice)
            # The cause of a failure is told once, as the error.
            failure = str(sys.exception())
            for problem in memory.problems():
                if problem != failure:
                    tell(f"earmark: warning: {problem}")


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_text(text: str) -> None:
    """Exact for a program, and without control codes for a terminal."""
    safe = printable(text) if sys.stdout.isatty() else encodable(text)
    print(safe, end="" if safe.endswith("\n") else "\n")


def print_json(value: Any) -> None:
    # A terminal would act on raw C1 and bidi controls; JSON can carry them escaped.
    text = json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    if not text.isascii() or "\x7f" in text:
        text = re.sub(_RAW_CONTROLS, lambda control: f"\\u{ord(control[0]):04x}", text)
    print(text)


def print_result(arguments: Namespace, text: str, as_json: Any) -> None:
    if arguments.json:
        print_json(as_json)
    else:
        print_text(text)


def print_items(items: Iterable[Item], *, as_json: bool = False, marks: Sequence[str] = ()) -> None:
    """A JSON array, or a line each: short id, kind, age and the passage that matched."""
    if as_json:
        print_json([item.to_json() for item in items])
        return
    on_terminal = sys.stdout.isatty()
    for item in items:
        start = describe.columns(item)
        width = _terminal_columns(sys.stdout.fileno()) - len(start) if on_terminal else _PIPED_TEXT_WIDTH
        held = describe.marks_of(item, marks)
        passage = describe.passage(item, held, max(width, 20))
        print(start + (_emphasised(passage, held) if on_terminal else passage))


def _emphasised(passage: str, marks: Sequence[str]) -> str:
    for start, end in reversed(match_spans(passage, marks)):
        passage = f"{passage[:start]}\x1b[1;4m{passage[start:end]}\x1b[0m{passage[end:]}"
    return passage


def _terminal_columns(descriptor: int) -> int:
    return os.get_terminal_size(descriptor).columns or 80


def add_json_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_yes_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask for confirmation")


def positive_number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 999999999")
    return int(text)


def agrees(question: str) -> bool:
    """Asks on the terminal; with no terminal to ask on, the answer is no."""
    if not sys.stdin.isatty():
        return False
    print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def confirm(question: str, *, yes: bool) -> None:
    """Returns only if the person agrees, now or through --yes."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Refused(f"{question}\nThere is no terminal to ask on, so nothing was changed. Add --yes.")
    if not agrees(question):
        raise Cancelled


def add_vectors(memory: Memory) -> None:
    """For all records that lack one, if search by meaning is on."""
    bar = ProgressBar("records")
    memory.search.add_vectors("all", on_progress=lambda done, total: bar(Progress(done, total, done, total)))


class ProgressBar:
    """Shows indexing on stderr: a bar on a terminal, otherwise a single line."""

    def __init__(self, things: str = "conversations") -> None:
        self._things = things
        self._started: float | None = None
        self._shown = False

    def __call__(self, progress: Progress) -> None:
        self._started = self._started or time.monotonic()
        if progress.files_done >= progress.files:
            if self._shown and sys.stderr.isatty():
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._started, self._shown = None, False
        elif sys.stderr.isatty():
            filled = _BAR_CELLS * progress.bytes_done // max(progress.bytes, 1)
            line = f"Indexing [{'#' * filled:-<{_BAR_CELLS}}] {progress.files_done:,}/{progress.files:,}"
            width = _terminal_columns(sys.stderr.fileno()) - 1
            print(f"\r{line[:width]}\x1b[K", end="", file=sys.stderr, flush=True)
            self._shown = True
        elif not self._shown and time.monotonic() - self._started > _QUIET_SECONDS:
            tell(f"Indexing {progress.files:,} {self._things}...")
            self._shown = True
