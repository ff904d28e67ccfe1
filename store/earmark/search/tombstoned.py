"""Finds what purged records said, in the transcripts in which an agent stored them or was told them.

The first release left of a purged record only its random id. Our own output has that id beside the text.
"""

import contextlib
import json
import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.item import SHORT_ID_LENGTH
from earmark.search.scopes import local_path
from earmark.stores.directory import Stores
from earmark.stores.workspace.source import erased_ids
from earmark.system.project import find_project

# No summary, since that repeats messages which were not purged with it.
_KINDS = ("fact", "lesson", "decision", "gotcha", "todo", "note", "progress", "plan", "task")
_KIND = f"(?:{'|'.join(_KINDS)})"
_ID = rf"([0-9a-f]{{{SHORT_ID_LENGTH}}})"
_STRING = r'"(?:[^"\\]++|\\.)*+"'
# As the first release worded a record in a block, in a tool's result and in a list.
_SHOWN = (
    rf"\[{_KIND} {_ID}[^\]\n]*\] (.*(?:\n  .*)*)",
    rf"{_ID} {_KIND} \([^)\n]*\)(?:: |\nby .*\n)(.*)",
    rf"{_ID}  {_KIND} +\S+ +(.*)",
)
_AS_JSON = rf'"id": ?"{_ID}\w*",\s*"kind": ?"{_KIND}",\s*"text": ?({_STRING})'


class Tombstoned:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._ids_at = cache(self._read_ids)

    def texts_in(self, transcript: str, cwd: str) -> Iterator[str]:
        """Of the records that were purged from the project in which this conversation was held."""
        ids = self._ids_at(local_path(cwd)) if self._roots else set()
        if not ids:
            return
        with contextlib.suppress(OSError), open(transcript, encoding="utf-8", errors="replace") as file:
            for line in file:
                if any(kind in line for kind in _KINDS) and ids.intersection(re.findall(_ID, line)):
                    yield from (text for id_, text in _records_in(line) if id_ in ids)

    @cached_property
    def _roots(self) -> set[str]:
        return {known.root for known in self._stores.personal.written_directories()}

    def _read_ids(self, directory: str) -> set[str]:
        root = find_project(Path(directory)).root
        if str(root) in self._roots:
            # `doctor` reports a database that cannot be read.
            with contextlib.suppress(EarmarkError, OSError):
                return {id_[:SHORT_ID_LENGTH] for id_ in erased_ids(self._stores.at(root).table)}
        return set()


def _records_in(line: str) -> Iterator[tuple[str, str]]:
    """Short ids with their texts, from a line of JSON."""
    strings = "\n\n".join(map(_decoded, re.findall(_STRING, line)))
    for id_, text in re.findall(_AS_JSON, line + strings):
        yield id_, _decoded(text)
    for form in _SHOWN:
        for id_, text in re.findall(form, strings):
            yield id_, text
            # A key may stand before it.
            yield id_, re.sub(r"^\S+: ", "", text)


def _decoded(string: str) -> str:
    try:
        return str(json.loads(string))
    except ValueError:
        return ""
