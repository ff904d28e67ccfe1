"""A document's row id is its rank, so reading matches by falling row id gives the best first, however many match.

From the highest bits down:

| Bits | Puts first |
|---|---|
| 1 | what leads: prompts, answers, records, edits and commands that do something |
| 6 | the text with fewer different words, which is less likely to hold the query's by chance |
| 3 | its `Use`, by which a search can also be narrowed |
| 44 | the newer |

All but the time is its *class*. Within a class, row ids are in the order of time.
"""

from bisect import bisect
from collections.abc import Iterable
from enum import IntEnum


class Use(IntEnum):
    """What a document is to a person who searches."""

    # A prompt, an answer, a saved message, a note or a record.
    SAID = 7
    FAILURE = 6
    EDIT = 5
    # The same number, in the index of records. Instructions too are many and short.
    INSTRUCTION = 5
    COMMAND = 4
    # The rest follow. Narration, and what was said by or to a subagent:
    ASIDE = 3
    # Commands that only look around, and a subagent's:
    MINOR_FAILURE = 2
    MINOR_COMMAND = 1
    # What earmark wrote from a conversation: handoffs, and entries of the session log.
    COPY = 0


ALL_USES = frozenset(Use)
FAILURES = frozenset({Use.FAILURE, Use.MINOR_FAILURE})
USES_OF_KIND = {
    "message": frozenset({Use.SAID, Use.ASIDE}),
    "command": FAILURES | {Use.COMMAND, Use.MINOR_COMMAND},
    "edit": frozenset({Use.EDIT}),
}

TIME_BITS = 44
TIME_MASK = (1 << TIME_BITS) - 1
# Leaves room to step past row ids that are taken.
_LATEST = TIME_MASK - (1 << 30)
_USE_BITS, _SIZE_BITS = 3, 6
_USE_MASK, _SIZE_MASK = (1 << _USE_BITS) - 1, (1 << _SIZE_BITS) - 1
# The least size of each step, in letters of different words. All texts of up to about a line share the first.
_SIZES = (0, *(round(50 * 1.12**step) for step in range(39)))
# Actions are many and short, so each ranks as a text that is so many steps longer.
_HANDICAPS = {Use.FAILURE: 14, Use.EDIT: 17, Use.COMMAND: 18, Use.MINOR_FAILURE: 4, Use.MINOR_COMMAND: 4}


def ideal_rowid(use: Use, length: int, letters: int, time: int) -> int:
    """`letters` are those of its different words."""
    # A pasted log that repeats one line is still no short text.
    size = max(letters, length // 4)
    return _class_start(use, bisect(_SIZES, size) - 1) | min(time, _LATEST)


def class_starts(uses: Iterable[Use]) -> list[int]:
    return [_class_start(use, step) for use in uses for step in range(len(_SIZES))]


def _class_start(use: Use, step: int) -> int:
    band = 1 << _SIZE_BITS if use >= Use.COMMAND else 0
    return ((band | _SIZE_MASK - step - _HANDICAPS.get(use, 0)) << _USE_BITS | use) << TIME_BITS


def use_of(rowid: int) -> int:
    return rowid >> TIME_BITS & _USE_MASK


def leads(rowid: int) -> bool:
    return use_of(rowid) >= Use.COMMAND


def size_of(rowid: int) -> int:
    rank = rowid >> TIME_BITS + _USE_BITS & _SIZE_MASK
    return _SIZES[_SIZE_MASK - rank - _HANDICAPS.get(Use(use_of(rowid)), 0)]


def has_use_sql(column: str, uses: Iterable[Use]) -> str:
    return f"{sum(1 << use for use in uses)} >> ({column} >> {TIME_BITS} & {_USE_MASK}) & 1"
