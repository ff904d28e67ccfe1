"""What a tool is, and what it gives back."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from earmark.memory import ModelMemory

# Checked, with nulls left out.
Arguments = dict[str, Any]

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
SWITCH = {"type": "boolean"}


def one_of(*words: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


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
    # Raises EarmarkError to refuse.
    run: Callable[[ModelMemory, Arguments], Result]
    # The store whose settings switch it on and off.
    store: str
    required: tuple[str, ...] = ()
    read_only: bool = False
    destructive: bool = False

    @property
    def schema(self) -> dict[str, Any]:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": dict(self.properties), **required}

    @property
    def hints(self) -> dict[str, bool]:
        """MCP's annotations, which pi understands too."""
        return {"readOnlyHint": self.read_only, "destructiveHint": self.destructive, "openWorldHint": False}
