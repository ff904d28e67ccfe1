"""Agents' many notations for a change, each turned into the hunks of a unified diff."""

import difflib
import re
from collections.abc import Iterator

from earmark.history.records import Record, first_string, mapping, sequence

_ADDED = re.compile(r"\n\+(.*)")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?")


def unified(path: str, hunks: str) -> str:
    return f"--- {path}\n+++ {path}\n{hunks}"


def added_lines(diff: str) -> list[str]:
    """All that an edit added, given its whole diff or only the hunks."""
    return _ADDED.findall(f"\n{hunks_of(diff)}")


def hunks_of(diff: str) -> str:
    """A unified diff without the lines that name the file."""
    if diff.startswith("@@"):
        return diff
    start = diff.find("\n@@")
    return diff[start + 1 :] if start >= 0 else ""


def new_file(content: str) -> str:
    if not content:
        return ""
    lines = content.removesuffix("\n").split("\n")
    return f"@@ -0,0 +1,{len(lines)} @@\n+" + "\n+".join(lines)


def path_in(arguments: Record) -> str:
    return first_string(arguments, "file_path", "filePath", "path", "notebook_path")


def requested(arguments: Record) -> str:
    """The change that a call asks for. It has no line numbers, so a result's own diff is better."""
    if content := first_string(arguments, "content", "new_source"):
        return new_file(content)
    lines = []
    for edit in map(mapping, sequence(arguments.get("edits")) or [arguments]):
        old = first_string(edit, "old_string", "oldString", "oldText", "old_text").splitlines()
        new = first_string(edit, "new_string", "newString", "newText", "new_text").splitlines()
        hunks = list(difflib.unified_diff(old, new, lineterm=""))[2:]
        lines += ["@@" if line.startswith("@@") else line for line in hunks]
    return "\n".join(lines)


def in_patch(patch: str) -> Iterator[tuple[str, str]]:
    """Each path and its hunks, from the `*** Begin Patch` notation of OpenAI's models."""
    _, *pieces = _PATCHED_FILE.split(patch.partition("\n*** End Patch")[0] + "\n")
    for path, moved_to, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        hunks = body.replace("*** End of File\n", "").rstrip("\n")
        yield (moved_to or path).strip(), hunks if hunks.startswith("@@") else f"@@\n{hunks}"
