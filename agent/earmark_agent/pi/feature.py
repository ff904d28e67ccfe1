"""What a feature offers to a pi session: slash commands, and answers to the session's events."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from earmark.tool_call import ToolCall
from earmark_agent.pi.commands import Command
from earmark_agent.pi.host import Host
from earmark_agent.tools.tool import Result


class Injection(NamedTuple):
    """What the model is told with one prompt, or after one tool call."""

    # For the system prompt, without the `<memory>` tags, which pi adds. Give it with every prompt.
    section: str = ""
    # Appended to the conversation as it is, in a `custom_message` entry of type `MESSAGE_TYPE`.
    message: str = ""
    # Kept in that entry's `details`, which the model never sees.
    details: dict[str, Any] | None = None
    # The quiet line that tells the person. It is shown even when there is no message.
    line: str = ""


MESSAGE_TYPE = "earmark"


class Feature:
    """Made once for each session, and so anew after /new, /resume, /fork and /reload.

    Calls come one at a time and in order, but others get their turn while one waits for a dialog or a
    screen. An exception is shown once as a warning, and harms neither pi nor the other features.
    """

    def __init__(self, host: Host) -> None:
        self.host = host
        self.memory = host.memory

    def commands(self) -> Sequence[Command]:
        """The first prompt waits for this and for the constructor, so both must be quick. Neither may use pi."""
        return ()

    def on_start(self, reason: str) -> None:
        """`startup`, `new`, `resume`, `fork` or `reload`. It comes first, and pi does not wait for it."""

    def on_prompt(self, prompt: str) -> Injection | None:
        """pi goes on without a late answer, so trust `host.branch` for what was really delivered."""
        return None

    def on_called(self, call: ToolCall) -> Injection | None:
        """pi has read a file or run a command. The `message` is added to the result, and the model waits."""
        return None

    def before_tool(self, name: str) -> None:
        """Of our own tools only."""

    def after_tool(self, name: str, result: Result) -> None:
        """Follows every `before_tool`, whatever the outcome."""

    def after_command(self) -> None:
        """Of any of our slash commands, and of the picker."""

    def on_settled(self) -> None:
        """The agent has finished a run, retries included."""

    def on_compacted(self) -> None:
        """The branch ends in a `compaction` entry, and still holds all that came before it."""

    def on_shutdown(self, reason: str) -> None:
        """`quit`, `new`, `resume`, `fork`, `reload`, or `lost` if pi was killed. Dialogs are over by now."""
