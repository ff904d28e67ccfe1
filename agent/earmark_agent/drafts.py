"""Agents hand their draft to `$VISUAL` as a file. This tells such a file from others, and adds to it."""

import os
import re
from pathlib import Path

from earmark.text import printable
from earmark_agent.connect import MODULES, connector_of


def is_draft(path: str) -> bool:
    temporary = re.escape(os.path.basename(os.path.normpath(os.environ.get("TMPDIR") or "tmp")))
    endings = [connector_of(agent).draft for agent in MODULES]
    pattern = "|".join(filter(None, endings)).replace("{temporary}", temporary)
    return bool(re.search(rf"/(?:{pattern})\Z", os.path.abspath(path))) and os.path.isfile(path)


def without_agent_options(arguments: list[str]) -> list[str]:
    """The editor's arguments, less the options that an agent has put in front of the file."""
    for agent in MODULES:
        for options in connector_of(agent).editor_options:
            first, rest = arguments[: len(options)], arguments[len(options) :]
            if first == options and rest:
                arguments = rest
    return arguments


def append_quote(path: Path, quote: str) -> None:
    """Adds it after a blank line. What is there stays byte for byte."""
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - 4))
        ending = file.read().replace(b"\r", b"")
        if ending:
            breaks = len(ending) - len(ending.rstrip(b"\n"))
            file.write(b"\n" * (2 - breaks))
        # The agent will draw this text, so it may hold nothing that a terminal acts on.
        file.write(printable(quote).encode())
