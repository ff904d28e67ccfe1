"""What the model has been told, read back from pi's branch, so that it survives reloads, forks and /tree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from earmark import clock
from earmark.item import BLOCK_TAG
from earmark_agent.pi.feature import MESSAGE_TYPE

# The keys of an entry's details. They are in users' session files, so they stay as they are.
BRIEFING = "briefing"
RECALLED = "recalled"
SIZE = "size"


class Briefing(NamedTuple):
    body: str
    # The version of each record in it, by id.
    marks: dict[str, str]

    @property
    def size(self) -> int:
        """With the tags that pi puts round it."""
        return len(f"<{BLOCK_TAG}>\n{self.body}\n</{BLOCK_TAG}>") if self.body else 0


class Told(NamedTuple):
    # The latest compaction's entry; a briefing lasts until the next one.
    compaction: str | None
    briefing: Briefing
    # The records in the messages that the model still gets.
    recalled: dict[str, str]
    # When the model last saw this briefing; None if it has not been asked anything since the compaction.
    last_turn: int | None
    # The characters that were recalled with the latest prompt and its tool calls.
    spent: int


def read_branch(branch: Sequence[dict[str, Any]]) -> Told:
    compacted = next(
        (at for at in reversed(range(len(branch))) if branch[at].get("type") == "compaction"), None
    )
    since = kept = 0
    if compacted is not None:
        since, first_kept = compacted, branch[compacted].get("firstKeptEntryId")
        kept = next((at for at in range(compacted) if branch[at].get("id") == first_kept), compacted)
    briefing, last_turn = Briefing("", {}), None
    recalled: dict[str, str] = {}
    spent = 0
    for at, entry in enumerate(branch[kept:], kept):
        if entry.get("customType") == MESSAGE_TYPE:
            details = _object(entry.get("details") or entry.get("data"))
            recalled |= _marks(details.get(RECALLED))
            if isinstance(size := details.get(SIZE), int):
                spent += size
            if at >= since and isinstance(body := _object(details.get(BRIEFING)).get("body"), str):
                briefing = Briefing(body, _marks(details[BRIEFING].get("marks")))
        elif at >= since and entry.get("type") == "message":
            last_turn = entry.get("timestamp")
            if _object(entry.get("message")).get("role") == "user":
                spent = 0
    compaction = None if compacted is None else branch[compacted].get("id")
    return Told(compaction, briefing, recalled, clock.parse(last_turn), spent)


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _marks(value: Any) -> dict[str, str]:
    return {id_: version for id_, version in _object(value).items() if isinstance(version, str)}
