"""Codex CLI: hooks in a JSON file, and the MCP server in its TOML configuration."""

from typing import TYPE_CHECKING

from earmark_agent.connect import RESTART, Connector, Hooks

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


# It cuts out the middle past 2,500 tokens, which it takes to be four bytes each.
_HOOKS = Hooks(limit=10_000, weigh=_bytes)


def _parts(setup: "Setup") -> list["Part"]:
    # It starts servers in a cleared environment, where ours would look in other folders than the user's.
    server = setup.server("mcp_servers", env_vars=setup.folder_variables, open_lists=["env_vars"])
    return [
        setup.config(setup.home / "hooks.json", *setup.hooks(_HOOKS.events)),
        setup.config(setup.home / "config.toml", server),
    ]


CONNECTOR = Connector(
    parts=_parts,
    hooks=_HOOKS,
    draft=r"\.tmp[A-Za-z0-9]{6}\.md",
    editor_key="Ctrl+G",
    after_install=(RESTART, "Codex skips new hooks until you approve them: open /hooks there."),
)
