"""Agents hand their draft to `$VISUAL` as a file. This tells such a file from others, and adds to it."""

import os
import re
from pathlib import Path

from earmark.text.clean import printable

# The end of a draft's path, by agent.
_DRAFTS = {
    "Claude Code": r"claude-prompt-[\w-]+\.md",
    "Codex": r"\.tmp[A-Za-z0-9]{6}\.md",
    "Gemini CLI": r"gemini-edit-\w+/buffer\.txt",
    "OpenCode": r"(?:tmp|T|{temporary})/\d{13}\.md",
    "oh-my-pi": r"omp-editor-[\w-]+(?:\.omp)?\.md",
    "pi": r"pi-editor-\w+(?:/prompt|\.pi)\.md",
}


def is_draft(path: str) -> bool:
    temporary = re.escape(os.path.basename(os.path.normpath(os.environ.get("TMPDIR") or "tmp")))
    pattern = "|".join(_DRAFTS.values()).replace("{temporary}", temporary)
    return bool(re.search(rf"/(?:{pattern})\Z", os.path.abspath(path))) and os.path.isfile(path)


def append_quote(path: Path, quote: str) -> None:
    """Adds it after a blank line. What is there stays byte for byte."""
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - 4))
        ending = file.read().replace(b"\r", b"")
        breaks = len(ending) - len(ending.rstrip(b"\n"))
        # The agent will draw this text, so it may hold nothing that a terminal acts on.
        file.write(b"\n" * (2 - breaks if ending else 0) + printable(quote).encode())
