"""OpenCode: a plugin that runs our hook, and the MCP server in its configuration, which has either of two names."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.history.wrappers import opencode_prompt
from earmark_agent.connect import Connector, Events, Hooks
from earmark_agent.connect.program import earmark_command

if TYPE_CHECKING:
    from earmark_agent.connect.configs import Config
    from earmark_agent.connect.setup import Part, Setup


# The plugin says `resume` when a conversation goes on without what its model was told.
_HOOKS = Hooks(
    events=Events(start="forgot", prompt="prompt", end="idle", after_call="called"),
    typed_prompt=opencode_prompt,
    forgets_on_resume=True,
    names_transcript=False,
)
_PLUGIN = Path(__file__).with_suffix(".js")


def _folder(setup: "Setup") -> Path:
    return (setup.paths.from_variable("XDG_CONFIG_HOME") or setup.paths.home / ".config") / "opencode"


def _parts(setup: "Setup") -> list["Part"]:
    folder = _folder(setup)
    command = json.dumps([*earmark_command(), "hook", setup.agent])
    plugin = _PLUGIN.read_text(encoding="utf-8").replace("COMMAND = []", f"COMMAND = {command}")
    return [
        _configuration(setup, folder),
        setup.own_files(folder, {"plugins/earmark.js": plugin.encode()}, subject="the plugin"),
    ]


def _configuration(setup: "Setup", folder: Path) -> "Config":
    server = setup.server("mcp", type="local", command=setup.mcp_command)._replace(group="servers")
    if named := setup.paths.from_variable("OPENCODE_CONFIG"):
        return setup.config(named, server)
    plain = setup.config(folder / "opencode.json", server)
    commented = setup.config(folder / "opencode.jsonc", server)
    # Where there are both, the one that we are in already.
    if os.path.isfile(commented.path) and commented.plan(adding=False).pending:
        return commented
    if os.path.lexists(commented.path) and not os.path.lexists(plain.path):
        return commented
    return plain


def _obstacles(setup: "Setup") -> Iterator[str]:
    off = {"mcp.earmark.enabled": False, "mcp.servers.earmark.disabled": True}
    return setup.switches(_configuration(setup, _folder(setup)).path, off)


CONNECTOR = Connector(
    parts=_parts,
    obstacles=_obstacles,
    hooks=_HOOKS,
    draft=r"(?:tmp|T|{temporary})/\d{13}\.md",
    editor_key="Ctrl+X E",
)
