"""Gemini CLI: the MCP server and the hooks in one settings file."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from earmark.history.wrappers import gemini_prompt, without_nudge
from earmark_agent.connect import Connector, Events, Hooks

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup

# It states no limit, so the usual one is kept.
_HOOKS = Hooks(
    events=Events(prompt="BeforeAgent", after_call="AfterTool", tools="^(read_file|run_shell_command)$"),
    typed_prompt=lambda prompt: without_nudge(gemini_prompt(prompt)),
    # The first ends a recap. Its PreCompress event is no help, since that fires on every request.
    loss_marks=(b'</state_snapshot>"', b'{"$rewindTo"'),
    forgets_on_resume=True,
)


def _parts(setup: "Setup") -> list["Part"]:
    hooks = setup.hooks(_HOOKS.events, units_per_second=1000)
    return [setup.config(setup.home / "settings.json", setup.server("mcpServers"), *hooks)]


def _obstacles(setup: "Setup") -> Iterator[str]:
    command = setup.hooks(_HOOKS.events)[0].command
    off: dict[str, bool | str] = {
        "hooksConfig.enabled": False,
        "hooksConfig.disabled": command,
    }
    yield from setup.switches(setup.home / "settings.json", off)
    yield from setup.switches(setup.home / "mcp-server-enablement.json", {"earmark.enabled": False})
    yield from lists_of_servers(setup)


def lists_of_servers(setup: "Setup") -> Iterator[str]:
    """Words for those that shut ours out. Qwen Code has the same lists."""
    path = setup.home / "settings.json"
    yield from setup.switches(path, {"mcp.excluded": "earmark"})
    allowed = setup.setting(path, "mcp.allowed")
    if (
        allowed
        and isinstance(allowed, list)
        and not any(fnmatchcase("earmark", str(name)) for name in allowed)
    ):
        yield f"`mcp.allowed` in {path} does not list earmark."


CONNECTOR = Connector(
    parts=_parts,
    obstacles=_obstacles,
    hooks=_HOOKS,
    draft=r"gemini-edit-\w+/buffer\.txt",
    editor_key="Ctrl+G",
    # It guesses them when the path of the editor happens to contain "vi", "code" or the like.
    editor_options=(["-i", "NONE"], ["--wait"], ["-w"]),
)
