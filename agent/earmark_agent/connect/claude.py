"""Claude Code: hooks in its settings, and the MCP server in its state file."""

from typing import TYPE_CHECKING

from earmark_agent.connect import Connector, Hooks

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup

# Past the limit it gives the model only a preview.
_HOOKS = Hooks(limit=10_000, start_directory_variable="CLAUDE_PROJECT_DIR")


def _parts(setup: "Setup") -> list["Part"]:
    state_folder = setup.paths.from_variable("CLAUDE_CONFIG_DIR") or setup.paths.home
    return [
        setup.config(setup.home / "settings.json", *setup.hooks(_HOOKS.events)),
        setup.config(state_folder / ".claude.json", setup.server("mcpServers", type="stdio")),
    ]


CONNECTOR = Connector(parts=_parts, hooks=_HOOKS, draft=r"claude-prompt-[\w-]+\.md", editor_key="Ctrl+G")
