"""Merging another copy of a project's saved messages into the file. They never change, only come and go."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from earmark.stores.saved.contents import Limits
from earmark.stores.saved.lines import Line
from earmark.stores.saved.store import size_of, with_line


class MergedLines(NamedTuple):
    # The whole file.
    lines: list[Line]
    # Ours that they deleted.
    deleted_there: list[Line]
    # The ids of theirs that were not taken: deleted here, held under another id, or past a limit.
    deleted_here: set[str]
    twins: set[str]
    without_room: set[str]


def merge_lines(
    lines: Sequence[Line],
    theirs: Mapping[str, Line],
    *,
    deleted_there: Collection[str],
    deleted_here: Collection[str],
    erased: Collection[str],
    replaceable: Collection[str],
    limits: Limits,
) -> MergedLines:
    """Where both saved one message, theirs takes the place of ours if that is `replaceable`."""
    present = [line for line in lines if line.item.id not in erased]
    kept = [line for line in present if line.item.id not in deleted_there]
    merged = MergedLines(
        kept, [line for line in present if line.item.id in deleted_there], set(), set(), set()
    )
    holders = {mark: line for line in kept for mark in line.identities}
    size = size_of(kept)
    for line_id, line in theirs.items():
        if line_id in erased or line_id in holders:
            continue
        if line_id in deleted_here:
            merged.deleted_here.add(line_id)
            continue
        twin = next((holders[mark] for mark in line.identities if mark in holders), None)
        if twin and (twin.item.id in theirs or twin.item.id not in replaceable or twin not in kept):
            merged.twins.add(line_id)
            continue
        new_size = size + size_of([line]) - size_of([twin] if twin else [])
        if (twin is None and len(kept) >= limits.messages) or new_size > limits.size:
            (merged.twins if twin else merged.without_room).add(line_id)
            continue
        if twin:
            kept.remove(twin)
        kept[:] = with_line(kept, line)
        holders |= dict.fromkeys(line.identities, line)
        size = new_size
    return merged
