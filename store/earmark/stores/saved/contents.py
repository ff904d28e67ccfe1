"""The whole of pi-recall.jsonl: its limits, its good lines, and what keeps it from being written."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from earmark.item import Item
from earmark.stores.saved.lines import BadLine, Line, NewerLine, parse_line
from earmark.system.files import decode, encoding_of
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
        """Return the limits for a setting. The size limit grows with the count."""
        size = PI_RECALL_BYTES * max_saved // PI_RECALL_COUNT
        return cls(messages=max_saved, size=min(max(size, PI_RECALL_BYTES), MAX_BYTES))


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
        """A sentence for when earmark can use the file and pi-recall cannot."""
        if self.problem is None and (len(self.lines) > PI_RECALL_COUNT or self.size > PI_RECALL_BYTES):
            return (
                f"There are more saved messages than pi-recall allows ({PI_RECALL_COUNT}, or 12 MiB), "
                "so it no longer reads the file. earmark does."
            )
        return None


def parse_contents(path: Path, content: bytes, limits: Limits) -> Contents:
    """Read the file's bytes. What is wrong with them is returned in `problem`, not raised."""
    lines: dict[str, Line] = {}
    flaws: list[Flaw] = []
    problem: str | None
    for number, raw in _split_lines(content):
        if len(lines) + len(flaws) == MAX_LINES:
            problem = f"{path} has more than {MAX_LINES:,} lines. Move part of it to another file."
            return Contents(lines=list(lines.values()), size=len(content), problem=problem)
        try:
            line = parse_line(raw)
            if line.item.id in lines:
                raise BadLine('its "id" is that of an earlier line')
            lines[line.item.id] = line
        except BadLine as error:
            flaws.append(Flaw(line_number=number, raw=raw, error=error))
    good = list(lines.values())
    is_untidy = not flaws and joined(good) not in (content, content + b"\n")
    problem = _describe_flaws(path, flaws) or _describe_excess(path, len(good), limits)
    return Contents(lines=good, size=len(content), problem=problem, flaws=flaws, is_untidy=is_untidy)


def joined(lines: Iterable[Line]) -> bytes:
    """Return the content of a file that holds these lines."""
    return b"".join(line.raw + b"\n" for line in lines)


def _split_lines(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the number and the UTF-8 bytes of each line that is not blank, without a byte order mark."""
    if encoding_of(content) != "utf-8":
        content = decode(content).encode()
    # Only a line feed ends a line, since U+2028 and U+0085 occur raw in text; or CR, in a file without any.
    if b"\n" not in content and b"}\r{" in content:
        content = content.replace(b"\r", b"\n")
    number, counted = 1, 0
    # Searching, unlike splitting, takes no time or memory over millions of blank lines.
    for found in re.finditer(rb"\S[^\n]*", content):
        start = content.rfind(b"\n", 0, found.start()) + 1
        number += content.count(b"\n", counted, start)
        counted = start
        raw = content[start : found.end()].removeprefix(codecs.BOM_UTF8)
        if raw.startswith(b"{") or not is_blank(raw.decode("utf-8", "replace")):
            yield number, raw


def _describe_flaws(path: Path, flaws: Sequence[Flaw]) -> str | None:
    if not flaws:
        return None
    if newer := [flaw for flaw in flaws if isinstance(flaw.error, NewerLine)]:
        flaw, cure = newer[0], "Upgrade earmark"
    else:
        flaw, cure = flaws[0], "Correct it, or run `earmark doctor --fix` to set it aside"
    others = f" (one of {len(flaws):,} bad lines)" if len(flaws) > 1 else ""
    return (
        f"{path}, line {flaw.line_number}{others}: {flaw.error}. {cure}. "
        "Until then saved messages are read-only."
    )


def _describe_excess(path: Path, count: int, limits: Limits) -> str | None:
    # A setting below pi-recall's limit stops saving, but must not stop the deleting that makes room.
    allowed = max(limits.messages, PI_RECALL_COUNT)
    if count <= allowed:
        return None
    return (
        f"{path} holds {count:,} messages, and the limit is {allowed:,}. Move some lines to another "
        f"file, or {RAISE_THE_LIMIT}. Until then saved messages are read-only."
    )
