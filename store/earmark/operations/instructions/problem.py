"""What is certainly wrong with an instruction file, as plain data."""

from typing import Any, Literal, NamedTuple


class Problem(NamedTuple):
    kind: Literal["not loaded", "cut off", "gone", "failing"]
    path: str
    # None if it concerns the whole file.
    line: int | None
    # One sentence for a person.
    text: str
    # What the file says on that line.
    quoted: str = ""
    # The installed agents that do not get the file, or the line.
    agents: tuple[str, ...] = ()
    # The path that is gone, or the call that fails most, such as `npm run`.
    subject: str = ""
    # Of a failing command. The error is untrusted text: one line, bounded.
    program: str | None = None
    error: str | None = None
    conversations: int = 0
    # When it last failed.
    time: int | None = None

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict() | {"agents": list(self.agents)}
        del fields["time"]
        return fields
