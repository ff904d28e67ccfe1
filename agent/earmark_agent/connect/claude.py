"""Claude Code: hooks in its settings, and the MCP server in its state file."""

from typing import TYPE_CHECKING

from earmark.history.claude_prompts import prompts_taken_back, typed_words
from earmark_agent.connect import RESTART, Connector, Events, Hooks
from earmark_agent.tool_events import CLAUDE_START_DIRECTORY

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup

_HOOKS = Hooks(
    events=Events(
        subagent="SubagentStart",
        after_call="PostToolUse",
        after_failed_call="PostToolUseFailure",
        tools="Read|Bash|PowerShell",
    ),
    # Past that it gives the model only a preview.
    limit=10_000,
    typed_prompt=typed_words,
    taken_back=prompts_taken_back,
    start_directory_variable=CLAUDE_START_DIRECTORY,
)


def _parts(setup: "Setup") -> list["Part"]:
    state_folder = setup.paths.from_variable("CLAUDE_CONFIG_DIR") or setup.paths.home
    return [
        setup.config(setup.home / "settings.json", *setup.hooks(_HOOKS.events)),
        setup.config(state_folder / ".claude.json", setup.server("mcpServers", type="stdio")),
    ]


CONNECTOR = Connector(
    parts=_parts,
    obstacles=lambda setup: setup.switches(setup.home / "settings.json", {"disableAllHooks": True}),
    hooks=_HOOKS,
    draft=r"claude-prompt-[\w-]+\.md",
    editor_key="Ctrl+G",
    after_install=(
        RESTART,
        "So that it need not ask before each memory tool, allow mcp__earmark in /permissions.",
    ),
)
