"""The moments at which an agent runs our hook."""

from typing import NamedTuple


class Events(NamedTuple):
    """By the agent's own names."""

    start: str = "SessionStart"
    prompt: str = "UserPromptSubmit"
    end: str = "SessionEnd"
    # For an agent whose subagents fire none of the others.
    subagent: str | None = None
    # Those that follow a tool call, and a pattern for the tools that read a file or run a command.
    after_call: str | None = None
    after_failed_call: str | None = None
    tools: str | None = None

    @property
    def of_calls(self) -> list[str]:
        return [name for name in (self.after_call, self.after_failed_call) if name]

    @property
    def names(self) -> list[str]:
        return [name for name in (self.start, self.prompt, self.end, self.subagent, *self.of_calls) if name]
