"""The front matter, read and changed one key at a time, so that comments and unknown keys stay.

It is not loaded as one YAML document: punched-memory writes lines that are no valid YAML, and every hook
reads these keys and has no time to import PyYAML. PyYAML reads each value that is more than plain text.
"""

import json
import re
from typing import Any, NamedTuple

from earmark.stores.notes.document import Document

_MAX_YAML_CHARACTERS = 256 * 1024
_KEY = r"""\s*(?:- +)?["']?([\w-]+)["']?\s*:"""
# What YAML and punched-memory's reader both take for the same text.
_PLAIN = r"[^\W_](?:[\w.+/-]|:(?=\d)| (?=\w))*"
_QUOTED = r'"(?:[^"\\]|\\")*"'
_NOT_TEXT_IN_YAML = r"(?i)true|false|yes|no|on|off|null|[\d._]+|[\d.]+e[-+]?\d+|0[xob][\da-f]+"
_BEFORE_COMMENT = r"""[^:]*:(?:\s*"(?:[^"\\]|\\.)*"|\s*'[^']*'|(?:\s*+[^\s"'#]++)*+)(?=\s+#)"""
# How the keys that earmark adds to a session's record are written.
_SPELLINGS = {key.lower(): key for key in ("fullId", "autoSummary", "summaryParagraphs")}


class SessionRecord(NamedTuple):
    # By lower-case key: id, started, ended, title, and those in _SPELLINGS.
    values: dict[str, str]
    # Empty for a record in YAML's flow style, `{id: ...}`.
    lines: range


class FrontMatter:
    """Where a file has none, nothing is read and nothing is written."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def get(self, key: str) -> str:
        lines = self._lines_of(key)
        if not lines:
            return ""
        return _read_text(self._document.lines[lines.start : lines.stop])

    def set(self, key: str, value: str) -> None:
        """A new key goes above the sessions."""
        if self._document.front_matter is None or self.get(key) == value:
            return
        lines = self._lines_of(key)
        if not lines:
            at = self._session_lines().start
            lines = range(at, at)
        self._replace(lines, [pair(key, value)])

    def sessions(self) -> list[SessionRecord]:
        block = self._lines_of("sessions")
        if not block:
            return []
        lines = self._document.lines
        dashes = [at for at in block if lines[at].lstrip().startswith("- ")]
        if not dashes or any(lines[at].lstrip("- ").startswith("{") for at in dashes):
            return _read_flow_records(lines[block.start : block.stop])
        # A dash that is indented further belongs to a value.
        starts = [at for at in dashes if lines[at].index("-") <= lines[dashes[0]].index("-")]
        records = []
        for span in map(range, starts, [*starts[1:], block.stop]):
            values = {key: _read_text([lines[at]]) for key, at in _key_lines(lines, span).items()}
            records.append(SessionRecord(values, span))
        return records

    def add_sessions(self, new: list[dict[str, str]]) -> None:
        """Add the records together, at the place where the first one's start belongs."""
        if self._document.front_matter is None or not new:
            return
        records = self._editable_sessions()
        if not records:
            self._rewrite_sessions(new)
            return
        started = new[0].get("started", "")
        later = (record for record in records if record.values.get("started", "") > started)
        at = next((record.lines.start for record in later), records[-1].lines.stop)
        indent = self._document.lines[records[0].lines.start].partition("-")[0]
        self._document.splice(at, at, _record_lines(new, indent))

    def change_session(self, position: int, values: dict[str, str]) -> None:
        """Set values in the record at that position of `sessions()`. An empty value removes its key."""
        for key, value in values.items():
            record = self._editable_sessions()[position]
            if record.values.get(key.lower(), "") != value:
                self._set_in_record(record, key, value)

    def remove_sessions(self, positions: list[int]) -> None:
        if not positions:
            return
        records = self._editable_sessions()
        for position in sorted(positions, reverse=True):
            self._replace(records[position].lines, [])
        if len(positions) == len(records):
            self._rewrite_sessions([])

    def _set_in_record(self, record: SessionRecord, key: str, value: str) -> None:
        lines = self._document.lines
        key_lines = _key_lines(lines, record.lines)
        column = _key_column(lines[record.lines.start])
        start = key_lines.get(key.lower())
        if start is None:
            at = record.lines.stop
            # punched-memory writes `ended` straight after `started`.
            if key == "ended" and "started" in key_lines:
                at = key_lines["started"] + 1
            self._document.splice(at, at, [" " * column + pair(key, value)])
            return
        end = min((at for at in key_lines.values() if at > start), default=record.lines.stop)
        # The first line holds the record's dash, so it always stays.
        if value or start == record.lines.start:
            self._replace(range(start, end), [lines[start][:column] + pair(key, value)])
        else:
            self._replace(range(start, end), [])

    def _replace(self, span: range, new: list[str]) -> None:
        """Replace lines, but keep blank ones, comments on their own, and a comment after the first value."""
        old = self._document.lines[span.start : span.stop]
        if old and new and (found := re.match(_BEFORE_COMMENT, old[0])):
            new = [new[0] + old[0][found.end() :], *new[1:]]
        comments = [line for line in old if _is_comment_or_blank(line)]
        self._document.splice(span.start, span.stop, new + comments)

    def _editable_sessions(self) -> list[SessionRecord]:
        """Return the records, after rewriting any in flow style with one key to a line."""
        records = self.sessions()
        if records and not records[0].lines:
            self._rewrite_sessions([record.values for record in records])
            return self.sessions()
        return records

    def _rewrite_sessions(self, records: list[dict[str, str]]) -> None:
        lines = _record_lines(records, indent="  ") or ["  []"]
        self._replace(self._session_lines(), ["sessions:", *lines])

    def _session_lines(self) -> range:
        """Return the lines of `sessions`, or the empty range at the end where it would go."""
        end = self._document.body_start - 1
        return self._lines_of("sessions") or range(end, end)

    def _lines_of(self, key: str) -> range | None:
        """Return the line of a top-level key, with those that continue its value."""
        lines = self._document.lines
        block = self._document.front_matter or range(0)
        for start in block:
            if lines[start].startswith((" ", "\t", "-")):
                continue
            found = re.match(_KEY, lines[start])
            if found and found[1].lower() == key.lower():
                return range(start, _value_end(lines, start, block.stop))
        return None


def pair(key: str, value: str) -> str:
    """Return `key: value` as valid YAML that punched-memory reads too."""
    is_plain = re.fullmatch(_PLAIN, value) and not re.fullmatch(_NOT_TEXT_IN_YAML, value)
    if is_plain and key != "title":
        return f"{key}: {value}"
    printable = "".join(filter(str.isprintable, value))
    return f"{key}: {json.dumps(printable, ensure_ascii=False)}"


def _record_lines(records: list[dict[str, str]], indent: str) -> list[str]:
    lines = []
    for values in records:
        prefix = "- "
        for key, value in values.items():
            if value:
                lines.append(indent + prefix + pair(_SPELLINGS.get(key, key), value))
                prefix = "  "
    return lines


def _value_end(lines: list[str], start: int, stop: int) -> int:
    end = start + 1
    for at in range(start + 1, stop):
        if _is_comment_or_blank(lines[at]):
            continue
        if not lines[at].startswith((" ", "\t", "-", "]")):
            break
        end = at + 1
    return end


def _is_comment_or_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("#", "")


def _key_lines(lines: list[str], record: range) -> dict[str, int]:
    """Return the line of each of a record's own keys. Deeper ones belong to a value."""
    column = _key_column(lines[record.start])
    matches = ((at, re.match(_KEY, lines[at])) for at in record if _key_column(lines[at]) <= column)
    return {found[1].lower(): at for at, found in matches if found}


def _key_column(line: str) -> int:
    return len(line) - len(line.lstrip("- \t"))


def _read_text(lines: list[str]) -> str:
    """Return the value of one `key: value` as text."""
    value = lines[0].partition(":")[2].strip()
    if len(lines) == 1:
        if not value or re.fullmatch(_PLAIN, value):
            return value
        if re.fullmatch(_QUOTED, value):
            return value[1:-1].replace('\\"', '"')
    loaded = _load_yaml_value([f"value: {value}", *lines[1:]])
    if isinstance(loaded, str):
        return loaded.strip()
    # Not YAML. To punched-memory a value is the rest of the line, less its outer quotes.
    if len(value) > 1 and value[0] in "\"'" and value[-1] == value[0]:
        return value[1:-1]
    return value


def _read_flow_records(lines: list[str]) -> list[SessionRecord]:
    if not any("{" in line for line in lines):
        return []
    loaded = _load_yaml_value(lines)
    if not isinstance(loaded, list):
        return []
    records = []
    for record in loaded:
        if isinstance(record, dict):
            values = {key.lower(): value for key, value in record.items() if isinstance(value, str)}
            records.append(SessionRecord(values, range(0)))
    return records


def _load_yaml_value(lines: list[str]) -> Any:
    """Return the value of one `key: value`, with every scalar as text, or None if it is not YAML."""
    import yaml  # Slow to import, and what punched-memory and earmark write seldom needs it.

    text = "\n".join(lines)
    if len(text) > _MAX_YAML_CHARACTERS:
        return None
    try:
        # Aliases let a few bytes stand for megabytes.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
            return None
        loaded = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    if not isinstance(loaded, dict):
        return None
    return next(iter(loaded.values()), None)
