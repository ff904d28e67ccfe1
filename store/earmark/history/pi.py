"""Where pi keeps its session files. oh-my-pi may write there too, and only its title line tells them apart."""

import os
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from earmark.history.agents import templates_of
from earmark.history.discovery import find_files
from earmark.history.model import (
    OH_MY_PI,
    PI,
    Agent,
    Commands,
    Conversation,
    Folders,
    Home,
    Loading,
    Reader,
    Reading,
    Transcript,
)
from earmark.history.records import parse_object, read_small_file, string
from earmark.system.paths import Paths

PROJECT_SETTINGS = ".pi/settings.json"
_HOME = Home(default=".pi/agent", variable="PI_CODING_AGENT_DIR")
_SESSIONS_VARIABLE = "PI_CODING_AGENT_SESSION_DIR"


class PiReader(Reader):
    agent = PI

    def __init__(self, folders: Folders) -> None:
        self._folders = folders

    def discover(self) -> Iterator[Transcript]:
        paths = self._folders.paths
        extra = (paths.expand(str(folder)) for folder in self._folders.extra)
        return find_files([paths.pi_agent / "sessions", *extra], (".jsonl",), depth=1)

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        from earmark.history.pi_session import read_session

        return read_session(key, cursor, whole, self.agent, partial(templates_of, self._folders.paths))

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["omp", "--resume", key] if conversation.agent == OH_MY_PI else ["pi", "--session", key]


def _loading(paths: Paths, home: str, checkout: str) -> Loading:
    names = [["AGENTS.override.md"], ["AGENTS.md"], ["AGENTS.MD"], ["CLAUDE.md"], ["CLAUDE.MD"]]
    return Loading(home=home, of_user=names, in_folder=names, looks_above=True)


AGENT = Agent(
    name=PI,
    title="pi",
    home=_HOME,
    reader=PiReader,
    loading=_loading,
    commands=Commands(".pi", _HOME, ["prompts"]),
    start_command=lambda prompt, file: ["pi", f"@{file}", prompt],
    other_variables=(_SESSIONS_VARIABLE,),
)


def configured_folders(paths: Paths, cwd: Path, *, heeds_project: bool = True) -> list[Path]:
    """Where pi's variable and settings send the sessions that are started in `cwd`."""
    files = [paths.pi_agent / "settings.json"]
    if heeds_project:
        files.append(cwd / PROJECT_SETTINGS)
    named = [paths.environ.get(_SESSIONS_VARIABLE)]
    named += [parse_object(text).get("sessionDir") for text in map(read_small_file, files) if text]
    names = filter(None, map(string, named))
    return [paths.expand(name if name.startswith("~") else os.path.join(cwd, name)) for name in names]
