"""Qwen Code: the MCP server and the hooks in one settings file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from earmark.history.wrappers import qwen_prompt
from earmark_agent.connect import Connector, Events, Hooks
from earmark_agent.connect.gemini import lists_of_servers

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup

_HOOKS = Hooks(
    events=Events(
        after_call="PostToolUse",
        after_failed_call="PostToolUseFailure",
        tools="^(read_file|run_shell_command)$",
    ),
    prompt_in=lambda texts: qwen_prompt(texts.get("submitted_prompt"), [texts.get("prompt", "")]),
    # It submits an empty prompt after every tool call.
    is_idle=lambda fields: fields.get("prompt") == "",
    loss_marks=(b'"subtype":"rewind"',),
    forgets_on_resume=True,
)


def _parts(setup: "Setup") -> list["Part"]:
    hooks = setup.hooks(_HOOKS.events)
    return [setup.config(setup.home / "settings.json", setup.server("mcpServers"), *hooks)]


def _obstacles(setup: "Setup") -> Iterator[str]:
    yield from setup.switches(setup.home / "settings.json", {"disableAllHooks": True})
    yield from lists_of_servers(setup)


CONNECTOR = Connector(
    parts=_parts,
    obstacles=_obstacles,
    hooks=_HOOKS,
    draft=r"qwen-edit-\w+/buffer\.txt",
    editor_key="Ctrl+X",
)
