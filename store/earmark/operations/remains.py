"""Where an erased text still stands: in transcripts, in git's history and in other items."""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from earmark.backend import Backend
from earmark.errors import Busy, StoreError
from earmark.item import Item
from earmark.kinds import KEPT_KINDS
from earmark.merge.project_files import ProjectFiles
from earmark.merge.sync_state import read_state, state_file
from earmark.operations.erase import MAX_TEXTS_SOUGHT, sought_passages
from earmark.operations.lookup import Lookup
from earmark.operations.summaries import distinctive_lines
from earmark.search.query import Query
from earmark.search.syntax import opening_phrase
from earmark.stores.base import EraseTarget
from earmark.system.project import find_project
from earmark.system.tracked import is_tracked
from earmark.text.clean import one_line, without_credentials

_MOST_INSTRUCTIONS = 20_000
# One of these is in each line that holds a block of ours, or a call of our tools or command, or its result.
_SIGNS = (b"memory", b"punched_", b"earmark")


class Erasure(NamedTuple):
    # Records and links, those in the trash included.
    erased: int
    transcripts: list[str]
    # Saved messages, notes and records that say the same, and are the person's to remove.
    copies: list[Item]
    # The sync remote, whose history keeps what was pushed; and files of this project that git tracks.
    remote: str | None = None
    tracked: Sequence[str] = ()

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
    files = [*ProjectFiles(home).notes_paths, home.database.path]
    return Erasure(
        erased=1,
        transcripts=sorted({*transcripts, *repeating}),
        copies=_copies(home, [*target.passages, *target.message_texts][:MAX_TEXTS_SOUGHT]),
        remote=_remote(home),
        tracked=[str(file) for file in files if is_tracked(file)],
    )


def _remote(home: Backend) -> str | None:
    with contextlib.suppress(StoreError):
        if state := read_state(state_file(home.paths, home.project)):
            return without_credentials(state.url)
    return None


def _copies(home: Backend, texts: Sequence[str]) -> list[Item]:
    """Those in the trash too."""
    lines = distinctive_lines(text.partition("\n")[0] for text in texts)
    if not lines:
        return []
    trash = Lookup(home).trash()
    found: dict[str, Item] = {}
    for line in lines:
        hits = home.find(Query(opening_phrase(line), "project", KEPT_KINDS, limit=20)).items
        found |= {hit.id: hit for hit in (*hits, *trash) if line in one_line(hit.text)}
    # Promoting may have marked something in it as code.
    unmarked = [line.replace("`", "") for line in lines]
    for instruction in home.find(Query("", "project", ("instruction",), limit=_MOST_INSTRUCTIONS)).items:
        text = one_line(instruction.text).replace("`", "")
        if any(line in text for line in unmarked):
            found[instruction.id] = instruction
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
        if home.is_global:
            return True
        return directory is not None and find_project(Path(directory)).root == home.project.root

    for found in home.search.transcripts.all():
        if is_ours(found.conversation.cwd) and os.path.isfile(found.key) and _holds(found.key, marks):
            yield found.key


def _holds(transcript: str, marks: list[bytes]) -> bool:
    with contextlib.suppress(OSError), open(transcript, "rb") as file:
        ours = (line for line in file if any(sign in line for sign in _SIGNS))
        return any(mark in line for line in ours for mark in marks)
    return False
