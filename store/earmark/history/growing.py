"""The timeline of a file that is read piece by piece, where a result can come a read later than its call."""

from collections.abc import Callable, Container, Iterable
from typing import Any

from earmark.history.jsonl import Lines
from earmark.history.model import Reading
from earmark.history.records import Record, string
from earmark.history.timeline import At, Call, Timeline, Tool, plan_entry

# The id, tool and arguments of each call in a record.
CallsIn = Callable[[Record], Iterable[tuple[str, Tool, Record]]]

# Stands for an open reply that an earlier read gave.
_EARLIER = ""


class GrowingTimeline(Timeline):
    """The cursor is stored unredacted, so it holds the place of a waiting call's line and none of its text."""

    def __init__(self, lines: Lines, calls_in: CallsIn, wanted: Container[str]) -> None:
        super().__init__(wanted)
        self._lines = lines
        self._offsets: dict[str, int] = {}
        if lines.state.get("has_open_reply"):
            self.open_reply = _EARLIER
        for id_, offset, entry, at in lines.state.get("waiting", ()):
            for found, tool, arguments in calls_in(lines.record_at(offset)):
                if found == id_:
                    self.waiting[id_], self._offsets[id_] = Call(At(*at), entry, tool, arguments), offset

    def narrate(self) -> None:
        if self.open_reply == _EARLIER:
            self._lines.start_over()
        super().narrate()

    def call(self, id_: str, call: Call) -> None:
        self._offsets[id_] = self._lines.start
        super().call(id_, call)

    def plan(self, at: At, given: object) -> None:
        """A plan that is put again unchanged is said once."""
        if plan := string(given):
            self._lines.start_over()
            if plan_entry(plan) not in self.said:
                self.propose(at, plan_entry(plan), plan.strip())

    def resumable(self, reading: Reading, **state: Any) -> Reading:
        """The reading, with a cursor that hands `state` and what is unfinished here to the next pass."""
        waiting = [(id_, self._offsets[id_], call.entry, call.at) for id_, call in self.waiting.items()]
        state |= {"waiting": waiting, "has_open_reply": self.open_reply is not None}
        return self._lines.finish(reading, state)
