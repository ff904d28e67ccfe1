"""The list of agents, and what each one's module declares in order to be connected.

Every prompt's hook imports this and one agent's module, and the editor key imports them all. So those modules
import nothing heavy: the means to describe their configuration come to them in a `Setup`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from earmark.errors import Refused
from earmark_agent.hook_events import Events as Events

if TYPE_CHECKING:
    from mmap import mmap

    from earmark_agent.connect.setup import Part, Setup

# The module that defines each one's `CONNECTOR`. `earmark.history.agents` lists the same names.
MODULES = {
    "pi": "earmark_agent.connect.pi",
    "claude": "earmark_agent.connect.claude",
    "codex": "earmark_agent.connect.codex",
    "gemini": "earmark_agent.connect.gemini",
    "opencode": "earmark_agent.connect.opencode",
    "omp": "earmark_agent.connect.omp",
    "copilot": "earmark_agent.connect.copilot",
    "qwen": "earmark_agent.connect.qwen",
}

RESTART = "Restart {title}."


def _utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _additional_context(event: str, text: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


class Hooks(NamedTuple):
    """How an agent's hooks behave. The defaults are the convention that most agents follow."""

    events: Events = Events()
    # The most that it takes from one hook, in the units of `weigh`.
    limit: int = 10_000
    weigh: Callable[[str], int] = _utf16_units
    # The output that brings a text to the model, given the event's name and the text.
    reply: Callable[[str, str], dict[str, Any]] = _additional_context
    # The prompt without what the agent has added to it. Empty if the person typed none of it.
    typed_prompt: Callable[[str], str] = str
    # Given an event's texts: its prompt, for an agent that sends several forms of it.
    prompt_in: Callable[[Mapping[str, str]], str] = lambda texts: texts.get("prompt", "")
    # Given an event's fields: whether there is nothing to do, as for a prompt that no person sent.
    is_idle: Callable[[Mapping[str, Any]], bool] = lambda fields: False
    # The `source` of a conversation that has just begun.
    new_source: str = "startup"
    # If an event's directory follows the agent's shell: the variable with the one that the session began in.
    start_directory_variable: str | None = None
    # What it writes into its transcript after compacting or rewinding, where no session starts then.
    loss_marks: Sequence[bytes] = ()
    # If its events have a `prompt_id`, and a rewind leaves no such mark: finds the ids of those taken back.
    taken_back: Callable[["mmap", int, str], set[str]] | None = None
    # Whether it resumes a conversation without the briefing that opened it.
    forgets_on_resume: bool = False
    # If not, its reader finds the transcript by the session's id.
    names_transcript: bool = True


class Connector(NamedTuple):
    # The files that connect it.
    parts: Callable[["Setup"], Sequence["Part"]]
    # Whether the first part's folder, if it exists, shows that the agent is on the machine.
    is_own_folder: Callable[["Setup"], bool] = lambda setup: True
    # A sentence for each of its settings that keeps it from using those files.
    obstacles: Callable[["Setup"], Iterable[str]] = lambda setup: ()
    # A pattern for the end of the path of the draft that it hands to `$VISUAL`, if it does. In the pattern,
    # `{temporary}` stands for the name of the folder for temporary files.
    draft: str | None = None
    # The key that does so, to be named after installing.
    editor_key: str | None = None
    # Options that it may put before the path of the draft.
    editor_options: Sequence[list[str]] = ()
    hooks: Hooks | None = None
    # What the user should know or do next. `{title}` stands for the agent's title.
    after_install: Sequence[str] = (RESTART,)
    after_uninstall: Sequence[str] = ()


def connector_of(agent: str) -> Connector:
    if agent not in MODULES:
        raise Refused(f"earmark cannot connect {agent!r}. It can connect: {', '.join(MODULES)}.")
    connector: Connector = import_module(MODULES[agent]).CONNECTOR
    return connector


def hooks_of(agent: str) -> Hooks:
    hooks = connector_of(agent).hooks
    if hooks is None:
        raise Refused(f"earmark has no hooks for {agent!r}. `earmark install AGENT` sets up what there is.")
    return hooks
