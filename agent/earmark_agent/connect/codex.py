"""Codex CLI: hooks in a JSON file, and the MCP server in its TOML configuration."""

import json
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from earmark.history.codex_words import typed_words
from earmark_agent.connect import RESTART, Connector, Events, Hooks

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


_HOOKS = Hooks(
    # It reads files through its shell too.
    events=Events(after_call="PostToolUse", tools="Bash"),
    # It cuts out the middle past 2,500 tokens, which it takes to be four bytes each.
    limit=10_000,
    weigh=_bytes,
    typed_prompt=typed_words,
    # Recent versions go on in another file instead.
    loss_marks=(b'"thread_rolled_back"',),
)


def _parts(setup: "Setup") -> list["Part"]:
    # It starts servers in a cleared environment, where ours would look in other folders than the user's.
    server = setup.server("mcp_servers", env_vars=setup.folder_variables, open_lists=["env_vars"])
    return [
        setup.config(setup.home / "hooks.json", *setup.hooks(_HOOKS.events)),
        setup.config(setup.home / "config.toml", server),
    ]


def _obstacles(setup: "Setup") -> Iterator[str]:
    config, hooks = setup.home / "config.toml", setup.home / "hooks.json"
    yield from setup.switches(config, {"features.hooks": False, "mcp_servers.earmark.enabled": False})
    # It keeps an approval by the hook's file, event and position, until the hook changes.
    wanted = {}
    for hook in setup.hooks(_HOOKS.events):
        event, groups = _snake_case(hook.event), setup.setting(hooks, f"hooks.{hook.event}")
        for group, number in hook.positions(groups):
            key = f"{os.path.realpath(hooks)}:{event}:{group}:{number}"
            wanted[key] = _fingerprint(event, groups[group], number)
    if not wanted.items() <= _approved(setup.setting(config, "hooks.state")).items():
        yield "It has the tools, but skips the hooks until you approve them in /hooks there."


def _snake_case(event: str) -> str:
    return re.sub(r"\B[A-Z]", r"_\g<0>", event).lower()


def _fingerprint(event: str, group: dict[str, Any], number: int) -> str:
    """As Codex computes it for one hook of a group."""
    import hashlib  # Slow to import, and every hook loads this module.

    identity = {"event_name": event, "hooks": [{"async": False, "timeout": 600} | group["hooks"][number]]}
    if "matcher" in group and event != "user_prompt_submit":
        identity["matcher"] = group["matcher"]
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode('utf-8', 'replace')).hexdigest()}"


def _approved(states: object) -> dict[str, object]:
    if not isinstance(states, dict):
        return {}
    approved = {}
    for key, state in states.items():
        if isinstance(state, dict) and "trusted_hash" in state and state.get("enabled") is not False:
            file, _, position = key.rpartition(".json:")
            approved[f"{os.path.realpath(f'{file}.json')}:{position}"] = state["trusted_hash"]
    return approved


CONNECTOR = Connector(
    parts=_parts,
    obstacles=_obstacles,
    hooks=_HOOKS,
    draft=r"\.tmp[A-Za-z0-9]{6}\.md",
    editor_key="Ctrl+G",
    after_install=(RESTART, "Codex skips new hooks until you approve them: open /hooks there."),
)
