"""The list of agents. Importing it loads none of their modules."""

import os
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.errors import Refused
from earmark.history.discovery import Layout, UnloadedReader
from earmark.history.model import Agent, Folders, Home, Loading, Reader
from earmark.history.model import LiveSession as LiveSession
from earmark.history.model import Message as Message
from earmark.settings import Settings
from earmark.system.paths import Paths

if TYPE_CHECKING:
    from earmark.history.templates import Templates

# The module that defines each one's `AGENT`. `earmark_agent.connect` lists the same names.
MODULES = {
    "pi": "earmark.history.pi",
    "claude": "earmark.history.claude",
    "codex": "earmark.history.codex",
    "gemini": "earmark.history.gemini",
    "opencode": "earmark.history.opencode",
    "omp": "earmark.history.omp",
    "copilot": "earmark.history.copilot",
    "qwen": "earmark.history.qwen",
}


def _copilot_loading(paths: Paths, home: str, checkout: str) -> Loading:
    return Loading(
        home=home,
        of_user=[["copilot-instructions.md"]],
        in_folder=[[".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"]],
        rules=[".claude/rules/**/*.md", ".github/instructions/**/*.instructions.md"],
        looks_below=True,
        import_depth=7,
        without_imports=["GEMINI.md"],
    )


def _qwen_loading(paths: Paths, home: str, checkout: str) -> Loading:
    from earmark.history.gemini import context_names

    names = context_names(f"{home}/settings.json") or ["QWEN.md", "AGENTS.md"]
    in_project = context_names(f"{checkout}/.qwen/settings.json") or names
    return Loading(home=home, of_user=[names], in_folder=[in_project], import_depth=5)


# An agent whose layout is stated here is loaded only when one of its transcripts has to be read.
LAYOUTS = {
    "copilot": Layout(
        Home(".copilot", "COPILOT_HOME"),
        places=["session-state"],
        suffix="events.jsonl",
        loading=_copilot_loading,
    ),
    "qwen": Layout(
        Home(".qwen", "QWEN_HOME"),
        places=["projects/*/chats", "projects/*/subagents"],
        suffix=".jsonl",
        other_variables=["QWEN_RUNTIME_DIR"],
        loading=_qwen_loading,
    ),
}


def agent_names() -> list[str]:
    return list(MODULES)


def agent_named(name: str) -> Agent:
    agent: Agent = import_module(MODULES[name]).AGENT
    return agent


def all_agents() -> list[Agent]:
    return [agent_named(name) for name in MODULES]


def has_expiry(name: str) -> bool:
    """Whether it deletes old transcripts. One that does needs its module on every search, so has no layout."""
    return name not in LAYOUTS and agent_named(name).expiry is not None


def find_agent(typed: str) -> Agent:
    """By its name or its title, in any case, with spaces or dashes."""
    for agent in all_agents():
        if _with_dashes(typed) in (agent.name, _with_dashes(agent.title)):
            return agent
    raise Refused(f"earmark does not know the agent {typed!r}. It knows: {', '.join(MODULES)}.")


def folder_variables() -> list[str]:
    """Every variable that moves an agent's transcripts."""
    variables = (name for agent in all_agents() for name in (agent.home.variable, *agent.other_variables))
    return list(dict.fromkeys(variables))


def moved_homes(paths: Paths) -> dict[str, str]:
    """The folders that variables name, and the files that stand for one, each with its agent's name."""
    moved = {}
    for name in MODULES:
        agent = _described(name)
        if paths.from_variable(agent.home.variable):
            moved[agent.home.all(paths)[0]] = name
        for place in filter(None, map(paths.from_variable, agent.other_variables)):
            moved[str(place)] = name
    return moved


def all_readers(
    paths: Paths, settings: Settings, pi_folders: Iterable[str | Path], seen: Mapping[str, str] = {}
) -> list[Reader]:
    """`pi_folders` are searched for pi's sessions too. `seen` is what `moved_homes` has given before."""
    homes = {name: _described(name).home.all(paths) for name in MODULES}
    for folder, name in seen.items():
        if name in homes and folder not in homes[name]:
            homes[name].append(folder)
    extra = [*settings["history.folders"], *pi_folders, *(f"{home}/sessions" for home in homes["pi"][1:])]
    return [
        _reader(name, Folders(paths, folders, extra))
        for name, folders in homes.items()
        if name not in LAYOUTS or any(map(os.path.isdir, folders))
    ]


def loadings(paths: Paths, checkout: Path, *, only: str | None = None) -> dict[str, Loading]:
    """By the agent's name, which instruction files it loads."""
    described = {name: _described(name) for name in MODULES if only in (None, name)}
    return {
        name: agent.loading(paths, agent.home.all(paths)[0], str(checkout))
        for name, agent in described.items()
        if agent.loading
    }


def transcript_key(paths: Paths, name: str, session: str) -> str | None:
    agent = agent_named(name)
    return agent.reader(Folders(paths, agent.home.all(paths), ())).key_of(session)


def templates_of(paths: Paths, name: str, cwd: str | None) -> "Templates":
    """An agent with a layout has none."""
    from earmark.history.templates import Templates  # A search has no use for it.

    commands = None if name in LAYOUTS else agent_named(name).commands
    return Templates(commands.folders(paths, cwd) if commands else ())


def pi_messages(entries: Sequence[dict[str, Any]], templates: "Templates") -> list[Message]:
    """What was said in entries that a running pi has sent."""
    from earmark.history.pi_session import branch_messages

    return branch_messages(entries, templates)


def _described(name: str) -> Layout | Agent:
    """What tells an agent's folders and files at the least cost."""
    return LAYOUTS.get(name) or agent_named(name)


def _reader(name: str, folders: Folders) -> Reader:
    def load() -> Reader:
        return agent_named(name).reader(folders)

    return UnloadedReader(name, LAYOUTS[name], folders, load) if name in LAYOUTS else load()


def _with_dashes(name: str) -> str:
    return name.strip().lower().replace(" ", "-")
