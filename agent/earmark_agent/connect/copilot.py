"""Copilot CLI: the MCP server in its list of them, and hooks in a file of our name."""

from typing import TYPE_CHECKING

from earmark_agent.connect import Connector, Events, Hooks

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup

# Under these events' usual names it sends the usual fields; under its own, such as `sessionStart`, others.
_HOOKS = Hooks(
    events=Events(after_call="PostToolUse", tools="Read|Bash"),
    reply=lambda event, text: {"additionalContext": text},
    # A subagent's prompt, which the assistant wrote.
    is_idle=lambda fields: "parent_agent_id" in fields,
    new_source="new",
    loss_marks=(b'"type":"session.compaction_complete"', b'"infoType":"rewind"'),
    forgets_on_resume=True,
    names_transcript=False,
)


def _parts(setup: "Setup") -> list["Part"]:
    return [
        setup.config(setup.home / "mcp-config.json", setup.server("mcpServers")),
        setup.config(setup.home / "hooks/earmark.json", *setup.hooks(_HOOKS.events)),
    ]


CONNECTOR = Connector(
    parts=_parts,
    obstacles=lambda setup: setup.switches(
        setup.home / "settings.json", {"disableAllHooks": True, "disabledMcpServers": "earmark"}
    ),
    hooks=_HOOKS,
    draft=r"copilot-edit-\w+/COPILOT_PROMPT\.md",
    editor_key="Ctrl+G",
)
