"""Streaming a JSON Lines transcript, plain or compressed, from its start or where the last read ended."""

import errno
import io
import json
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import IO, Any, TypedDict, TypeVar

from earmark.history.model import Conversation, Reading
from earmark.history.records import MAX_RECORD_BYTES, Record, parse_object, with_problem

# Given the start of a line, returns a stand-in for its record if the rest is not worth parsing.
Glance = Callable[[bytes], Record | None]

T = TypeVar("T")

_CURSOR_VERSION = 2
_BUFFER_BYTES = 128 * 1024
_PIECE_BYTES = 1024 * 1024
_SAMPLE_BYTES = 2048
_COMPRESSED = (".gz", ".zst")
_ENCODED_FILE = rb'"(?:data|image_url)":"[\w+/=:;,]{1000,}+"'

_RECORD_START = rb'\{"(?:parentUuid|type|timestamp|id|uuid)":'
_MOST_STARTS = 20

_parse = json.JSONDecoder(strict=False).decode


def fields(names: str, **nested: Any) -> Any:
    """The shape of an object of which only these fields are wanted. Skipping the others is faster than decoding."""
    return TypedDict("Fields", dict.fromkeys(names.split(), Any) | nested, total=False)  # type: ignore[operator]


class _StartOver(Exception):
    pass


class Lines:
    """One pass over a file. If it resumes another, `conversation` and `state` are as that left them."""

    def __init__(self, path: str, descriptor: int, cursor: str) -> None:
        self.path = path
        self._descriptor = descriptor
        self._info = os.fstat(descriptor)
        if not stat.S_ISREG(self._info.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        self.modified = self._info.st_mtime_ns // 1_000_000
        mark = parse_object(cursor) if cursor else {}
        self.resumed = self._has_only_grown(mark)
        if not self.resumed:
            mark = {}
        self.conversation = Conversation(*mark["conversation"]) if mark else None
        self.state: Record = mark.get("state", {})
        # The number of the line that was read last.
        self.number: int = mark.get("lines", 0)
        self._offset: int = mark.get("offset", 0)
        # Where that line begins.
        self.start = self._offset
        self._unreadable: int = mark.get("unreadable", 0)
        self._unreadable_before = self._unreadable
        self._first_unreadable: int = mark.get("first_unreadable", 0)
        self._is_cut_short = False

    def _has_only_grown(self, mark: Record) -> bool:
        # A file that changed without growing was edited in place, perhaps where no sample would show it.
        return (
            mark.get("version") == _CURSOR_VERSION
            and mark["size"] < self._info.st_size
            and mark["sample"] == self._sample(mark["offset"])
        )

    def _sample(self, offset: int) -> str:
        """Identifies the file's first `offset` bytes by the file and both their ends."""
        length = min(offset, _SAMPLE_BYTES)
        ends = os.pread(self._descriptor, length, 0) + os.pread(self._descriptor, length, offset - length)
        return f"{self._info.st_ino}-{zlib.crc32(ends):x}"

    def start_over(self) -> None:
        """For a line that changes what earlier ones meant: a resumed pass gives way to a whole one."""
        if self.resumed:
            raise _StartOver

    def records(self, shape: Any = None, glance: Glance = lambda line: None) -> Iterator[Record]:
        """A record may hold more than the fields of `shape`, and those may be of any type."""
        # The few lines of a resumed pass do not repay loading the faster decoder.
        decode = _record if shape is None or self.resumed else _decoder(shape)
        os.lseek(self._descriptor, self._offset, os.SEEK_SET)
        with open(self._descriptor, "rb", _BUFFER_BYTES, closefd=False) as file:
            if not self.path.endswith(_COMPRESSED):
                yield from self._records(file, decode, glance)
                return
            stream, errors = _decompressed(self.path, file)
            try:
                yield from self._records(stream, decode, glance)
            except errors:
                self._is_cut_short = True

    def record_at(self, start: int) -> Record:
        """Reads a line of an earlier pass again."""
        with open(self._descriptor, "rb", closefd=False) as file:
            file.seek(start)
            line = file.readline(MAX_RECORD_BYTES)
        return _record(line) or _after_cut(line) or {}

    def _records(self, file: IO[bytes], decode: Glance, glance: Glance) -> Iterator[Record]:
        readline = file.readline
        while line := readline(_PIECE_BYTES):
            length, is_ended = len(line), line.endswith(b"\n")
            # A last line without its end may be half written, which only parsing can tell.
            record = glance(line) if is_ended or length == _PIECE_BYTES else None
            if length == _PIECE_BYTES and not is_ended:
                line, length, is_ended = _long_line(line, file, keep=record is None)
            if record is None:
                record = decode(line)
            if record is None and not is_ended:
                # Nobody appends to a compressed file, and zstandard does not complain of a missing end.
                self._is_cut_short = self.path.endswith(_COMPRESSED)
                return
            self.start = self._offset
            self._offset += length
            self.number += 1
            if record is None:
                self._unreadable += 1
                self._first_unreadable = self._first_unreadable or self.number
                record = _after_cut(line)
            if record:
                yield record

    def _damage(self) -> str | None:
        if self._is_cut_short:
            return "the compressed data is damaged or cut short"
        if self._unreadable > 1:
            return f"skipped {self._unreadable:,} unreadable lines, from line {self._first_unreadable}"
        return f"skipped unreadable line {self._first_unreadable}" if self._unreadable else None

    def finish(self, reading: Reading, state: Record | None = None) -> Reading:
        """Completes a pass that reached the end. With `state`, the next one can resume it and is handed that."""
        # Until there is a message, every read starts at the top, so that "no messages" stays true.
        can_resume = (self.resumed or reading.messages) and not self.path.endswith(_COMPRESSED)
        cursor = self._cursor(reading.conversation, state) if can_resume and state else ""
        skipped = reading.skipped + self._unreadable - self._unreadable_before + int(self._is_cut_short)
        return with_problem(
            reading._replace(appended=self.resumed, cursor=cursor, skipped=skipped), self._damage()
        )

    def _cursor(self, conversation: Conversation | None, state: Record) -> str:
        mark = {
            "version": _CURSOR_VERSION,
            "size": max(self._info.st_size, self._offset),
            "offset": self._offset,
            "sample": self._sample(self._offset),
            "lines": self.number,
            "unreadable": self._unreadable,
            "first_unreadable": self._first_unreadable,
            "conversation": conversation,
            "state": state,
        }
        return json.dumps(mark, separators=(",", ":"))


def read_lines(path: str, cursor: str, parse: Callable[[Lines], T]) -> T:
    """Has `parse` read the new lines if there is a valid cursor, and all of them if not or if it asks to."""
    with _opened(path) as descriptor:
        try:
            return parse(Lines(path, descriptor, cursor))
        except _StartOver:
            return parse(Lines(path, descriptor, ""))


def first_record(path: str) -> Record:
    """Empty if the file has none or cannot be read."""
    try:
        with _opened(path) as descriptor:
            return next(Lines(path, descriptor, "").records(), {})
    except OSError:
        return {}


@contextmanager
def _opened(path: str) -> Iterator[int]:
    # O_NONBLOCK: opening a named pipe must not hang.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@cache
def _decoder(shape: Any) -> Glance:
    import msgspec  # Slow to import.

    decode_strictly = msgspec.json.Decoder(shape).decode

    def decode(line: bytes) -> Record | None:
        try:
            record: Record = decode_strictly(line)
        except (ValueError, RecursionError):
            # Half a surrogate pair, a raw control character or a field of an unusual type.
            return _record(line)
        return record

    return decode


def _record(line: bytes) -> Record | None:
    """Empty for a blank line, None for an unreadable one."""
    text = line.decode("utf-8", "replace").lstrip("\ufeff")
    try:
        record = _parse(text)
    except (ValueError, RecursionError):
        return {} if text.isspace() else None
    return record if isinstance(record, dict) else None


def _after_cut(line: bytes) -> Record | None:
    """An agent that died while writing a record puts its next one on the same line."""
    starts = (found.start() for found in re.finditer(_RECORD_START, line))
    records = (_record(line[start:]) for start in islice(starts, 1, _MOST_STARTS))
    # A block inside a record may open alike, but has no time.
    return next((record for record in records if record and "timestamp" in record), None)


def _long_line(start: bytes, file: IO[bytes], *, keep: bool) -> tuple[bytes, int, bool]:
    """The whole line (empty if unwanted or too long), its length, and whether it has its end."""
    line, length, piece = bytearray(start if keep else b""), len(start), start
    while not piece.endswith(b"\n") and (piece := file.readline(_PIECE_BYTES)):
        length += len(piece)
        if keep and length <= MAX_RECORD_BYTES:
            line += piece
        else:
            line.clear()
    # Mostly it is an image that makes a line long, and decoding that could take five times its size.
    return re.sub(_ENCODED_FILE, b'"data":""', line), length, bool(piece)


def _decompressed(path: str, file: IO[bytes]) -> tuple[Any, tuple[type[Exception], ...]]:
    """The plain stream, and what it raises on damaged data."""
    if path.endswith(".gz"):
        import gzip

        return gzip.GzipFile(fileobj=file), (gzip.BadGzipFile, EOFError, zlib.error)
    import zstandard

    stream: Any = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
    return io.BufferedReader(stream), (zstandard.ZstdError,)
