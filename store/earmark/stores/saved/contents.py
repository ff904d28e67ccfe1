"""The whole of pi-recall.jsonl: its limits, its good lines, and what keeps it from being written."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from earmark.item import Item
from earmark.stores.saved.lines import BadLine, Line, NewerLine, parse_line
from earmark.system.files import decode
from earmark.text.clean import is_blank

PI_RECALL_COUNT = 200
PI_RECALL_BYTES = 12 * 1024 * 1024
MAX_BYTES = 128 * 1024 * 1024
# Twice what any setting allows. Past this, the file is something else and is not worth the time.
MAX_LINES = 20_000

RAISE_THE_LIMIT = "raise the limit with `earmark config saved.maxSaved N`"


class Limits(NamedTuple):
    messages: int
    size: int

    @classmethod
    def of(cls, max_saved: int) -> "Limits":
        """The size limit grows with the count."""
        size = PI_RECALL_BYTES * max_saved // PI_RECALL_COUNT
        return cls(max_saved, min(max(size, PI_RECALL_BYTES), MAX_BYTES))


class Flaw(NamedTuple):
    line_number: int
    raw: bytes
    error: BadLine


class Contents(NamedTuple):
    # The good ones, oldest first.
    lines: Sequence[Line] = ()
    size: int = 0
    # Why nothing may be written, with the cure.
    problem: str | None = None
    flaws: Sequence[Flaw] = ()
    # Has a byte order mark or blank lines, which we read past and pi-recall does not.
    is_untidy: bool = False

    @property
    def items(self) -> list[Item]:
        return [line.item for line in self.lines]

    @property
    def read_only(self) -> bool:
        return self.problem is not None

    @property
    def warning(self) -> str | None:
        """Set when earmark can use the file and pi-recall cannot."""
        if self.problem is None and (len(self.lines) > PI_RECALL_COUNT or self.size > PI_RECALL_BYTES):
            return (
                f"There are more saved messages than pi-recall allows ({PI_RECALL_COUNT}, or 12 MiB), "
                "so it no longer reads the file. earmark does."
            )
        return None


def parse_contents(path: Path, content: bytes, limits: Limits) -> Contents:
    lines: dict[str, Line] = {}
    flaws: list[Flaw] = []
    for number, raw in _numbered_lines(_as_utf8(content)):
        if len(lines) + len(flaws) == MAX_LINES:
            problem = f"{path} has more than {MAX_LINES:,} lines. Move part of it to another file."
            return Contents(list(lines.values()), len(content), problem)
        try:
            line = parse_line(raw)
            if line.item.id in lines:
                raise BadLine('its "id" is that of an earlier line')
            lines[line.item.id] = line
        except BadLine as error:
            flaws.append(Flaw(number, raw, error))
    good = list(lines.values())
    is_untidy = not flaws and joined(good) not in (content, content + b"\n")
    return Contents(good, len(content), _problem(path, len(good), flaws, limits), flaws, is_untidy)


def joined(lines: Iterable[Line]) -> bytes:
    return b"".join(line.raw + b"\n" for line in lines)


def _as_utf8(content: bytes) -> bytes:
    try:
        return decode(content).encode() if b"\0" in content[:6] else content
    except UnicodeError:
        return content


def _numbered_lines(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Only a line feed ends a line: U+2028 and U+0085 occur raw in text."""
    if b"\n" not in content and b"}\r{" in content:
        content = content.replace(b"\r", b"\n")
    number, counted = 1, 0
    for found in re.finditer(rb"\S[^\n]*", content):
        start = content.rfind(b"\n", 0, found.start()) + 1
        number += content.count(b"\n", counted, start)
        counted = start
        raw = content[start : found.end()].removeprefix(codecs.BOM_UTF8)
        if raw.startswith(b"{") or not is_blank(raw.decode("utf-8", "replace")):
            yield number, raw


def _problem(path: Path, count: int, flaws: Sequence[Flaw], limits: Limits) -> str | None:
    if flaws:
        newer = [flaw for flaw in flaws if isinstance(flaw.error, NewerLine)]
        flaw = (newer or flaws)[0]
        others = f" (one of {len(flaws):,} bad lines)" if len(flaws) > 1 else ""
        cure = "Upgrade earmark" if newer else "Correct it, or run `earmark doctor --fix` to set it aside"
        return (
            f"{path}, line {flaw.line_number}{others}: {flaw.error}. {cure}. "
            "Until then saved messages are read-only."
        )
    # A setting below pi-recall's limit stops saving, but must not stop the deleting that makes room.
    allowed = max(limits.messages, PI_RECALL_COUNT)
    if count > allowed:
        return (
            f"{path} holds {count:,} messages, and the limit is {allowed:,}. Move some lines to another "
            f"file, or {RAISE_THE_LIMIT}. Until then saved messages are read-only."
        )
    return None
