"""How a person writes a record as one text, in the picker's editor and after a slash command alike.

fact, lesson        `key := text`, and a last line `files: a.py, b.py`; both are optional
plan                a title, then a task on each line
task, TODO          one on each line
decision, gotcha    a title, then the reason
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from earmark.text.clean import preview
from earmark.text.fences import code_blocks

STATEMENT_KINDS = ("fact", "lesson")

_KEYED = r'(?s)(?:(?:(?P<key>[\w./:-]+)|"(?P<quoted>[^\n]+?)") +)?:= +(?P<text>.+)'
_CITING = r"(?s)(?P<text>.+)\nfiles:(?P<files>[^\n]*)"
_BULLET = r"\s*(?:[-*]|\d+[.)])\s+(?:\[ \]\s+)?"
_HEADING = r"\s*#{1,6}\s+"
_RULE = r"\s*(?:-{3,}|={3,}|\*{3,})\s*"
_LONGEST_TITLE = 100


class Statement(NamedTuple):
    """A fact or a lesson. None stands for a part that was not written."""

    text: str
    key: str | None = None
    files: Sequence[str] | None = None


def read_statement(written: str) -> Statement:
    text, key, files = written.strip(), None, None
    if citing := re.fullmatch(_CITING, text):
        names = citing["files"].split("," if "," in citing["files"] else None)
        text, files = citing["text"].rstrip(), [name.strip() for name in names if name.strip()]
    if keyed := re.fullmatch(_KEYED, text):
        text, key = keyed["text"], keyed["key"] or keyed["quoted"] or ""
    return Statement(text, key, files)


def write_statement(text: str, key: str | None = None, files: Sequence[str] = ()) -> str:
    """The reverse. A text that only looks as if it had a key or files gets an empty one, and so stays text."""
    misread = read_statement(text)
    if key:
        text = f"{key} := {text}" if re.fullmatch(r"[\w./:-]+", key) else f'"{key}" := {text}'
    elif misread.key is not None:
        text = f":= {text}"
    if files or misread.files is not None:
        ending = "," if len(files) == 1 and " " in files[0] else ""
        text += f"\nfiles: {', '.join(files)}{ending}"
    return text


def list_items(written: str) -> list[str]:
    """The lines, without the bullets or numbers of a pasted list."""
    return [re.sub(f"^{_BULLET}", "", line) for line in written.splitlines() if line.strip()]


def split_new_tasks(written: str, old: str) -> tuple[str, list[str]]:
    """Of a plan that is being edited: its text, and the tasks that were added to that as a list."""
    title, *rest = written.strip().split("\n")
    added = [line for line in rest if re.match(_BULLET, line) and line not in old.split("\n")]
    return "\n".join([title, *(line for line in rest if line not in added)]), list_items("\n".join(added))


def without_title_mark(written: str) -> str:
    return re.sub(f"^{_HEADING}", "", written)


def answer_as_entry(answer: str) -> str:
    """A short title, and a body without the headings and rules that pi.md would have to escape. Code stays."""
    lines = answer.strip().splitlines()
    blocks = code_blocks(lines)
    fenced = {number for block in blocks for number in range(block.start - 1, block.end + 1)}
    plain: list[str] = []
    for number, line in enumerate(lines):
        if number in fenced:
            plain.append(line)
        elif (prose := _plain_prose(line)) or (plain and plain[-1]):
            plain.append(prose)
    if not plain:
        return answer
    first, *rest = plain
    if 0 in fenced:
        prose_lines = [line for number, line in enumerate(lines) if number not in fenced and line.strip()]
        named = next(iter(prose_lines + [line for line in rest if line.strip()]), first)
        return "\n".join([preview(_title(named), _LONGEST_TITLE), "", *plain])
    title = _title(first)
    if len(title) > _LONGEST_TITLE:
        sentence = re.match(rf"(.{{10,{_LONGEST_TITLE}}}?[.!?:])\s+(.*)", title)
        rest.insert(0, sentence[2] if sentence else title)
        title = _title(sentence[1]) if sentence else preview(title, _LONGEST_TITLE)
    body = "\n".join(rest).strip("\n")
    return f"{title}\n\n{body}".strip()


def without_heading_marks(flattened: str) -> str:
    """Of an answer that was put on one line. pi.md would have to escape the first."""
    return re.sub(r"^# |(?<!\S)#{2,6} ", "", flattened)


def _plain_prose(line: str) -> str:
    if re.fullmatch(_RULE, line):
        return ""
    if re.match(_HEADING, line):
        return f"{_title(line)}:"
    return re.sub(r"^(\s*)\*\*(.+?)\*\*", r"\1\2", line).rstrip()


def _title(line: str) -> str:
    bare = re.sub(rf"^(?:{_HEADING}|{_BULLET}|>\s*)", "", line)
    return re.sub(r"\*\*(\S.*?)\*\*", r"\1", bare).strip().removesuffix(":")
