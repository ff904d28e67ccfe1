"""The front matter, read and changed one key at a time, so that comments and unknown keys stay."""

import json
import re
from typing import Any, NamedTuple

from earmark.stores.notes.document import Document

_MAX_YAML_CHARACTERS = 256 * 1024
_KEY = r"""\s*(?:- +)?["']?([\w-]+)["']?\s*:(.*)"""
# What YAML and punched-memory's reader both take for the same text.
_PLAIN = r"[^\W_](?:[\w.+/-]|:(?=\d)| (?=\w))*"
_BEFORE_COMMENT = r"""[^:]*:(?:\s*"(?:[^"\\]|\\.)*"|\s*'[^']*'|(?:\s*+[^\s"'#]++)*+)(?=\s+#)"""
_NOT_TEXT_IN_YAML = r"(?i)true|false|yes|no|on|off|null|[\d._]+|[\d.]+e[-+]?\d+|0[xob][\da-f]+"


class SessionRecord(NamedTuple):
    # By lower-case key: id, started, ended, title, and our own, which `_record_lines` names.
    values: dict[str, str]
    lines: range


class FrontMatter:
    """Where a file has none, nothing is read and nothing is written."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def get(self, key: str) -> str:
        lines = self._lines_of(key)
        return _scalar(self._document.lines[lines.start : lines.stop]) if lines else ""

    def set(self, key: str, value: str) -> None:
        block = self._document.front_matter
        if block is None or self.get(key) == value:
            return
        end = (self._lines_of("sessions") or range(block.stop, block.stop)).start
        lines = self._lines_of(key) or range(end, end)
        self._replace(lines, [pair(key, value)])

    def sessions(self) -> list[SessionRecord]:
        block = self._lines_of("sessions")
        if not block:
            return []
        lines = self._document.lines
        starts = [number for number in block if lines[number].lstrip().startswith("- ")]
        if not starts or any(lines[number].lstrip("- ").startswith("{") for number in starts):
            return [SessionRecord(values, range(0)) for values in self._flow_sessions(block)]
        starts = [at for at in starts if lines[at].index("-") <= lines[starts[0]].index("-")]
        spans = map(range, starts, [*starts[1:], block.stop])
        return [
            SessionRecord({key: _scalar([lines[at]]) for key, at in _keys(lines, span).items()}, span)
            for span in spans
        ]

    def add_sessions(self, new: list[dict[str, str]]) -> None:
        """Adds records, which follow each other, where the first one's start belongs."""
        if self._document.front_matter is None or not new:
            return
        records = self._block_sessions()
        if not records:
            self._rewrite_sessions(new)
            return
        later = (r for r in records if r.values.get("started", "") > new[0].get("started", ""))
        at = next((record.lines.start for record in later), records[-1].lines.stop)
        indent = self._document.lines[records[0].lines.start].partition("-")[0]
        self._document.splice(at, at, [line for values in new for line in _record_lines(values, indent)])

    def change_session(self, position: int, values: dict[str, str]) -> None:
        """Of the record at that position in `sessions()`. An empty value removes its key."""
        for key, value in values.items():
            record = self._block_sessions()[position]
            if record.values.get(key.lower(), "") != value:
                self._set_in(record, key, value)

    def remove_sessions(self, positions: list[int]) -> None:
        if not positions:
            return
        records = self._block_sessions()
        for position in sorted(positions, reverse=True):
            self._replace(records[position].lines, [])
        if len(positions) == len(records):
            self._rewrite_sessions([])

    def _set_in(self, record: SessionRecord, key: str, value: str) -> None:
        lines = self._document.lines
        keys, indent = _keys(lines, record.lines), " " * _column(lines[record.lines.start])
        number = keys.get(key.lower())
        if number is None:
            # punched-memory writes `ended` straight after `started`.
            at = keys["started"] + 1 if key == "ended" and "started" in keys else record.lines.stop
            self._document.splice(at, at, [indent + pair(key, value)])
            return
        end = min((other for other in keys.values() if other > number), default=record.lines.stop)
        line = lines[number][: len(indent)] + pair(key, value)
        self._replace(range(number, end), [line] if value or number == record.lines.start else [])

    def _replace(self, span: range, new: list[str]) -> None:
        """Keeps the comments on lines of their own, and one that follows the first line's value."""
        old = self._document.lines[span.start : span.stop]
        if old and new and (found := re.match(_BEFORE_COMMENT, old[0])):
            new = [new[0] + old[0][found.end() :], *new[1:]]
        comments = [line for line in old if line.lstrip()[:1] in ("#", "")]
        self._document.splice(span.start, span.stop, new + comments)

    def _block_sessions(self) -> list[SessionRecord]:
        records = self.sessions()
        if records and not records[0].lines:
            self._rewrite_sessions([record.values for record in records])
            return self.sessions()
        return records

    def _rewrite_sessions(self, records: list[dict[str, str]]) -> None:
        end = self._document.body_start - 1
        block = self._lines_of("sessions") or range(end, end)
        lines = [line for values in records for line in _record_lines(values, "  ")]
        self._replace(block, ["sessions:", *(lines or ["  []"])])

    def _flow_sessions(self, block: range) -> list[dict[str, str]]:
        lines = self._document.lines[block.start : block.stop]
        loaded = _load_value(lines) if any("{" in line for line in lines) else None
        records = (
            [record for record in loaded if isinstance(record, dict)] if isinstance(loaded, list) else []
        )
        return [{key.lower(): v for key, v in record.items() if isinstance(v, str)} for record in records]

    def _lines_of(self, key: str) -> range | None:
        """The key's line and those that continue its value."""
        lines, block = self._document.lines, self._document.front_matter or range(0)
        for number in block:
            found = lines[number][:1] not in " \t-" and re.match(_KEY, lines[number])
            if found and found[1].lower() == key.lower():
                end = number + 1
                for later in range(end, block.stop):
                    if lines[later].strip() and not lines[later].lstrip().startswith("#"):
                        if lines[later][0] not in " \t-]":
                            break
                        end = later + 1
                return range(number, end)
        return None


def pair(key: str, value: str) -> str:
    """Valid YAML that punched-memory reads too."""
    is_plain = re.fullmatch(_PLAIN, value) and not re.fullmatch(_NOT_TEXT_IN_YAML, value)
    if is_plain and key != "title":
        return f"{key}: {value}"
    return f"{key}: {json.dumps(''.join(filter(str.isprintable, value)), ensure_ascii=False)}"


def _record_lines(values: dict[str, str], indent: str) -> list[str]:
    spelling = {key.lower(): key for key in ("fullId", "autoSummary", "summaryParagraphs")}
    pairs = [pair(spelling.get(key, key), value) for key, value in values.items() if value]
    return [f"{indent}{'  ' if position else '- '}{text}" for position, text in enumerate(pairs)]


def _keys(lines: list[str], record: range) -> dict[str, int]:
    """The line of each of a record's own keys. Deeper ones belong to a value."""
    column = _column(lines[record.start])
    matches = ((at, re.match(_KEY, lines[at])) for at in record if _column(lines[at]) <= column)
    return {found[1].lower(): at for at, found in matches if found}


def _column(line: str) -> int:
    return len(line) - len(line.lstrip("- \t"))


def _scalar(lines: list[str]) -> str:
    value = lines[0].partition(":")[2].strip()
    if len(lines) == 1 and re.fullmatch(rf'{_PLAIN}|"(?:[^"\\]|\\")*"|', value):
        return value[1:-1].replace('\\"', '"') if value.startswith('"') else value
    loaded = _load_value([f"value: {value}", *lines[1:]])
    if isinstance(loaded, str):
        return loaded.strip()
    # Not YAML. To punched-memory a value is the rest of the line, less its outer quotes.
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "\"'" else value


def _load_value(lines: list[str]) -> Any:
    """The value of one `key: value` in YAML, with every scalar as text; None if it is no YAML."""
    import yaml  # Slow to import, and what punched-memory and we write seldom needs it.

    text = "\n".join(lines)
    try:
        # Aliases let a few bytes stand for megabytes.
        events = yaml.parse(text, yaml.BaseLoader)
        if len(text) > _MAX_YAML_CHARACTERS or any(isinstance(event, yaml.AliasEvent) for event in events):
            return None
        loaded = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    return next(iter(loaded.values())) if isinstance(loaded, dict) and loaded else None
