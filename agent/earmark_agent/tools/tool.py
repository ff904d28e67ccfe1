"""What a tool is, and what it gives back."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from earmark.memory import Memory


class Result(NamedTuple):
    # What the model reads.
    text: str
    # The same for programs, as JSON values.
    structured: Mapping[str, Any]
    # The one line that the person sees.
    summary: str
    is_error: bool = False


class Tool(NamedTuple):
    name: str
    description: str
    # JSON Schema by argument name; `arguments.py` lists the keywords that are checked.
    properties: Mapping[str, Mapping[str, Any]]
    # Gets checked arguments, with defaults filled in and nulls left out. Raises EarmarkError to refuse.
    run: Callable[["Memory", dict[str, Any]], Result]
    required: tuple[str, ...] = ()
    read_only: bool = False
    destructive: bool = False
    # Says why the tool is switched off, or None. It must be quick: pi's first prompt waits for it.
    why_off: Callable[["Memory"], str | None] = lambda memory: None

    @property
    def schema(self) -> dict[str, Any]:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": dict(self.properties), **required}

    @property
    def hints(self) -> dict[str, bool]:
        """MCP's annotations, which pi understands too."""
        return {"readOnlyHint": self.read_only, "destructiveHint": self.destructive, "openWorldHint": False}
