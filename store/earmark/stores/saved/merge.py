"""Merging another copy of a project's saved messages into the file. They never change, only come and go."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from earmark.stores.saved.contents import Limits
from earmark.stores.saved.file import size_of, with_line
from earmark.stores.saved.lines import Line

# Starts the tombstone of a message, whose saves have another id on each machine.
MESSAGE_PREFIX = "message:"


def erased_saves(lines: Iterable[Line], unheard: Collection[str], kept_there: Collection[str]) -> set[str]:
    """Of one side's lines, those that save a message of whose erasure that side has not heard."""
    return {
        line.item.id
        for line in lines
        if f"{MESSAGE_PREFIX}{line.item.message_id}" in unheard and line.item.id not in kept_there
    }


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
    """Add their lines to ours. Where both saved one message, theirs replaces ours if that is `replaceable`."""
    present = [line for line in lines if line.item.id not in erased]
    kept = [line for line in present if line.item.id not in deleted_there]
    stay_deleted, twins, without_room = set(), set(), set()
    holders = {identity: line for line in kept for identity in line.identities}
    size = size_of(kept)
    for line_id, line in theirs.items():
        if line_id in erased or line_id in holders:
            continue
        if line_id in deleted_here:
            stay_deleted.add(line_id)
            continue
        twin = next((holders[identity] for identity in line.identities if identity in holders), None)
        new_size = size + size_of([line])
        if twin:
            new_size -= size_of([twin])
            may_replace = twin.item.id in replaceable and twin.item.id not in theirs and twin in kept
            if not may_replace or new_size > limits.size:
                twins.add(line_id)
                continue
            kept.remove(twin)
        elif len(kept) >= limits.messages or new_size > limits.size:
            without_room.add(line_id)
            continue
        kept = with_line(kept, line)
        holders |= dict.fromkeys(line.identities, line)
        size = new_size
    return MergedLines(
        lines=kept,
        deleted_there=[line for line in present if line.item.id in deleted_there],
        deleted_here=stay_deleted,
        twins=twins,
        without_room=without_room,
    )
