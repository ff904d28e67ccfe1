"""Everything durable of one project, in a form that does not depend on where the project lies."""

import json
import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from earmark.stores.saved.lines import Line, encode, parse_line
from earmark.stores.workspace.bulk import Rows

_NONE: Mapping[Any, Any] = MappingProxyType({})

# A record of pi-recall.jsonl whose `source.cwd` is relative to the project's root.
Portable = Mapping[str, Any]


class NotesName(NamedTuple):
    # Relative to the project's root. The file's name is each machine's own setting.
    folder: str
    is_archive: bool = False


class Snapshot(NamedTuple):
    # Where it was taken; empty in a sync remote.
    root: str = ""
    saved: Mapping[str, Portable] = _NONE
    # Those in the trash, each with the time at which it went there.
    unsaved: Mapping[str, tuple[Portable, int]] = _NONE
    erased_saved: frozenset[str] = frozenset()
    notes: Mapping[NotesName, str] = _NONE
    rows: Rows = Rows()
    # Of the global records, which have only rows.
    is_global: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.saved or self.unsaved or self.erased_saved or self.notes or any(self.rows))


class NotesBase(NamedTuple):
    # Of the file here. One that was made anew says nothing about what was deleted.
    created: str
    digests: Mapping[str, str]


class Base(NamedTuple):
    """What this machine and a remote both held once, without any text. It tells deleting from adding."""

    # None before the first exchange.
    saved: frozenset[str] | None
    notes: Mapping[NotesName, NotesBase] = _NONE
    # Those that were carried out here, which the database cannot tell once it is lost or switched off.
    tombstones: frozenset[str] = frozenset()


NO_BASE = Base(None)


def portable(line: Line, folder: str) -> Portable:
    return _with_cwd(json.loads(line.raw.decode("utf-8", "replace"), parse_int=_whole), folder)


def placed(record: Portable, root: str) -> Line:
    cwd = os.path.normpath(os.path.join(root, record["source"]["cwd"]))
    return parse_line(encode(_with_cwd(record, cwd)))


def _with_cwd(record: Portable, cwd: str) -> Portable:
    return {**record, "source": {**record["source"], "cwd": cwd}}


def _whole(digits: str) -> int | str:
    """Python refuses to read a number of thousands of digits."""
    return int(digits) if len(digits) < 4000 else digits
