"""What connecting each agent takes."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from earmark.errors import EarmarkError, Refused, explain
from earmark.history import homes
from earmark.history.homes import CLAUDE, CODEX, GEMINI, OH_MY_PI, OPENCODE, PI, TITLES
from earmark.system.paths import Paths
from earmark_agent.hooks import EVENTS
from earmark_agent.install import pi
from earmark_agent.install.configs import Config, Entry
from earmark_agent.install.entries import Hook, Server
from earmark_agent.install.plan import Plan

_OTHER_NAMES = {"claude-code": CLAUDE, "codex-cli": CODEX, "gemini-cli": GEMINI, "oh-my-pi": OH_MY_PI}
# Codex starts servers in a cleared environment, where ours would look in other folders than the user's.
_FOLDER_VARIABLES = [
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "PI_CODING_AGENT_DIR",
    "PI_CODING_AGENT_SESSION_DIR",
    *homes.VARIABLES,
]
_HOOK_SECONDS = 10
# The most that Codex allows at the end of a session.
_LAST_HOOK_SECONDS = 3


class Connection(NamedTuple):
    agent: str
    title: str
    state: Literal["absent", "not connected", "connected", "outdated", "unreadable"]
    advice: str | None = None


def find_agent(name: str) -> str:
    wanted = name.strip().lower().replace(" ", "-")
    agent = _OTHER_NAMES.get(wanted, wanted)
    if agent not in TITLES:
        raise Refused(f"earmark does not know the agent {name!r}. It knows: {', '.join(TITLES)}.")
    return agent


def plan(paths: Paths, agent: str, *, adding: bool) -> Plan:
    if agent == PI:
        return pi.install(paths) if adding else pi.uninstall(paths)
    plans = [config.plan(adding=adding) for config in _CONFIGS[agent](paths)]
    return Plan(
        [change for one in plans for change in one.changes],
        _next_steps(agent) if adding else [],
        [advice for one in plans for advice in one.by_hand],
    )


def connections(paths: Paths) -> list[Connection]:
    return [_connection(paths, agent) for agent in TITLES]


def _connection(paths: Paths, agent: str) -> Connection:
    title, install = TITLES[agent], f"`earmark install {agent}`"
    try:
        adding, removing = plan(paths, agent, adding=True), plan(paths, agent, adding=False)
    except (EarmarkError, OSError) as error:
        return Connection(agent, title, "unreadable", explain(error))
    if adding.by_hand:
        return Connection(
            agent, title, "unreadable", f"Its configuration cannot be edited; {install} says why."
        )
    if not adding.pending:
        return Connection(agent, title, "connected")
    if removing.pending:
        return Connection(agent, title, "outdated", f"Run {install} again.")
    folder = paths.pi_agent if agent == PI else _CONFIGS[agent](paths)[0].path.parent
    if folder.is_dir() or shutil.which(agent, path=paths.environ.get("PATH", "")):
        return Connection(agent, title, "not connected", f"Run {install}.")
    return Connection(agent, title, "absent")


def _next_steps(agent: str) -> list[str]:
    approval = ["Codex skips new hooks until you approve them: open /hooks there."] if agent == CODEX else []
    key = "Ctrl+X E" if agent == OPENCODE else "Ctrl+G"
    visual = "earmark-visual"
    if not shutil.which(visual):
        visual = shlex.quote(str(Path(sys.executable).with_name(visual)))
    return [
        f"Restart {TITLES[agent]}.",
        *approval,
        f"To open the picker with {key} there, export VISUAL={visual} in your shell's profile.",
    ]


def _earmark(*arguments: str) -> list[str]:
    """By its full path, since an agent started from a desktop may have another PATH."""
    script = Path(sys.executable).with_name("earmark")
    # -P keeps the project's own modules from standing in for ours.
    program = [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "earmark_cli"]
    return [*program, *arguments]


def _server(section: str, **more: object) -> Server:
    command, *arguments = _earmark("mcp")
    return Server(section, {"command": command, "args": arguments, **more})


def _hooks(agent: str, units_per_second: int = 1) -> list[Hook]:
    # The shell's own failures, as when earmark has been removed, must not reach the agent either.
    command = f"{shlex.join(_earmark('hook', agent))} || true"
    return [
        Hook(
            event,
            command,
            units_per_second * (_LAST_HOOK_SECONDS if event == "SessionEnd" else _HOOK_SECONDS),
        )
        for event in EVENTS[agent]
    ]


def _claude(paths: Paths) -> list[Config]:
    state_folder = paths.from_variable("CLAUDE_CONFIG_DIR") or paths.home
    return [
        Config(homes.home(paths, CLAUDE) / "settings.json", _hooks(CLAUDE)),
        Config(state_folder / ".claude.json", [_server("mcpServers", type="stdio")]),
    ]


def _codex(paths: Paths) -> list[Config]:
    home = homes.home(paths, CODEX)
    return [
        Config(home / "hooks.json", _hooks(CODEX)),
        Config(home / "config.toml", [_server("mcp_servers", env_vars=_FOLDER_VARIABLES)]),
    ]


def _gemini(paths: Paths) -> list[Config]:
    entries: list[Entry] = [_server("mcpServers"), *_hooks(GEMINI, units_per_second=1000)]
    return [Config(homes.home(paths, GEMINI) / "settings.json", entries)]


def _opencode(paths: Paths) -> list[Config]:
    folder = (paths.from_variable("XDG_CONFIG_HOME") or paths.home / ".config") / "opencode"
    plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
    server = Server("mcp", {"type": "local", "command": _earmark("mcp")})
    # Where there are both, the one that we are in already.
    is_in_commented = os.path.isfile(commented) and Config(commented, [server]).plan(adding=False).pending
    path = (
        commented if is_in_commented or (os.path.lexists(commented) and not os.path.lexists(plain)) else plain
    )
    return [Config(paths.from_variable("OPENCODE_CONFIG") or path, [server])]


def _oh_my_pi(paths: Paths) -> list[Config]:
    folder = paths.from_variable("PI_CODING_AGENT_DIR") or paths.home / ".omp/agent"
    return [Config(folder / "mcp.json", [_server("mcpServers")])]


_CONFIGS: dict[str, Callable[[Paths], list[Config]]] = {
    CLAUDE: _claude,
    CODEX: _codex,
    GEMINI: _gemini,
    OPENCODE: _opencode,
    OH_MY_PI: _oh_my_pi,
}
