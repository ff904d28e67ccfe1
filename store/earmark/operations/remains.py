"""Where an erased text still stands: in transcripts, which are never changed, and in other items."""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from earmark.backend import Backend
from earmark.errors import Busy
from earmark.item import Item
from earmark.kinds import KEPT_KINDS
from earmark.operations.erase import MAX_TEXTS_SOUGHT, sought_passages
from earmark.operations.summaries import distinctive_lines
from earmark.search.query import Query
from earmark.stores.base import EraseTarget
from earmark.system.project import find_project
from earmark.text.clean import one_line

_PHRASE_WORDS = 12
# One of these is in each line that holds a block of ours, or a call of our tools or command, or its result.
_SIGNS = (b"memory", b"punched_", b"earmark")


class Erasure(NamedTuple):
    # Records and links, those in the trash included.
    erased: int
    transcripts: list[str]
    # Saved messages, notes and records that say the same, and are the person's to remove.
    copies: list[Item]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"copies": [item.to_json() for item in self.copies]}


def what_remains(home: Backend, target: EraseTarget, transcripts: set[str]) -> Erasure:
    """`transcripts` are those that the erase sequence came upon."""
    if not target.message_ids and home.workspace.needs_scrubbing():
        raise Busy(
            f"The text is erased, but {home.workspace.path}-wal holds traces while another process uses it. "
            "The next earmark command removes them."
        )
    repeating = _transcripts_repeating(home, sought_passages(target))
    return Erasure(1, sorted({*transcripts, *repeating}), _copies(home, target.passages[:MAX_TEXTS_SOUGHT]))


def _copies(home: Backend, texts: Sequence[str]) -> list[Item]:
    found: dict[str, Item] = {}
    for line in distinctive_lines(text.partition("\n")[0] for text in texts):
        phrase = " ".join(line[:200].replace('"', " ").split()[:_PHRASE_WORDS])
        hits = home.find(Query(f'"{phrase}"', "project", KEPT_KINDS, limit=20)).items
        found |= {hit.id: hit for hit in hits if line in one_line(hit.text)}
    return list(found.values())


def _transcripts_repeating(home: Backend, lines: Sequence[str]) -> Iterator[str]:
    """Those of the project's JSON transcripts in which a line was injected, stored or fetched.

    That happens outside their messages, which are all that the index knows.
    """
    if not lines:
        return
    marks = [json.dumps(line, ensure_ascii=False)[1:-1].encode("utf-8", "replace") for line in lines]

    @cache
    def is_ours(directory: str | None) -> bool:
        return directory is not None and find_project(Path(directory)).root == home.project.root

    for found in home.search.transcripts()[0]:
        if is_ours(found.conversation.cwd) and os.path.isfile(found.key) and _holds(found.key, marks):
            yield found.key


def _holds(transcript: str, marks: list[bytes]) -> bool:
    with contextlib.suppress(OSError), open(transcript, "rb") as file:
        ours = (line for line in file if any(sign in line for sign in _SIGNS))
        return any(mark in line for line in ours for mark in marks)
    return False
