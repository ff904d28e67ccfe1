"""Where a transcript holds a record's text outside its messages, which are all that the index knows."""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from earmark.search.engine import Search
from earmark.stores.directory import Stores
from earmark.system.project import find_project

# One of these is in each line that holds a block of ours, or a call of our tools or command, or its result.
_SIGNS = (b"memory", b"punched_", b"earmark")


def transcripts_repeating(home: Stores, search: Search, lines: Sequence[str]) -> Iterator[str]:
    """Those of the project's JSON transcripts in which one of the lines was injected, stored or fetched."""
    marks = [json.dumps(line, ensure_ascii=False)[1:-1].encode("utf-8", "replace") for line in lines]

    @cache
    def is_ours(directory: str | None) -> bool:
        return directory is not None and find_project(Path(directory)).root == home.project.root

    for found in search.transcripts()[0] if marks else ():
        if is_ours(found.conversation.cwd) and os.path.isfile(found.key) and _holds(found.key, marks):
            yield found.key


def _holds(transcript: str, marks: list[bytes]) -> bool:
    with contextlib.suppress(OSError), open(transcript, "rb") as file:
        ours = (line for line in file if any(sign in line for sign in _SIGNS))
        return any(mark in line for line in ours for mark in marks)
    return False
