"""What a check says."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

# A note is worth knowing, and stops nothing from working.
Level = Literal["ok", "note", "problem"]


class Finding(NamedTuple):
    level: Level
    # Unless there is a `fix`, it ends with what to do.
    message: str
    # Repairs it, and says what it did.
    fix: Callable[[], str] | None = None

    def to_json(self) -> dict[str, Any]:
        return {"level": self.level, "message": self.message, "fixable": self.fix is not None}
