"""The agents that earmark knows, and the folders in which they keep their files."""

from pathlib import Path

from earmark.system.paths import Paths

# Each agent goes by the name of its command. Message ids are derived from these, so they never change.
PI = "pi"
CLAUDE = "claude"
CODEX = "codex"
GEMINI = "gemini"
OPENCODE = "opencode"
OH_MY_PI = "omp"

TITLES = {
    PI: "pi",
    CLAUDE: "Claude Code",
    CODEX: "Codex CLI",
    GEMINI: "Gemini CLI",
    OPENCODE: "OpenCode",
    OH_MY_PI: "oh-my-pi",
}

# The variable that moves an agent's folder, what is added to its value, and the default below the home.
_HOMES = {
    CLAUDE: ("CLAUDE_CONFIG_DIR", "", ".claude"),
    CODEX: ("CODEX_HOME", "", ".codex"),
    GEMINI: ("GEMINI_CLI_HOME", "/.gemini", ".gemini"),
    OPENCODE: ("XDG_DATA_HOME", "/opencode", ".local/share/opencode"),
    OH_MY_PI: ("XDG_DATA_HOME", "/omp", ".local/share/omp"),
}
VARIABLES = (*dict.fromkeys(variable for variable, _, _ in _HOMES.values()), "OPENCODE_DB")


def homes(paths: Paths, agent: str) -> list[str]:
    """The folder in use, then the default one if that differs: it may hold earlier conversations."""
    variable, suffix, default = _HOMES[agent]
    moved = paths.from_variable(variable)
    return list(dict.fromkeys([*([f"{moved}{suffix}"] if moved else []), f"{paths.home}/{default}"]))


def home(paths: Paths, agent: str) -> Path:
    return Path(homes(paths, agent)[0])
