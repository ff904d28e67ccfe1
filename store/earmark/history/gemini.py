"""Where Gemini CLI keeps its chats."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from earmark.history.discovery import find_files, subfolders
from earmark.history.model import (
    GEMINI,
    Agent,
    Commands,
    Conversation,
    Expiry,
    Folders,
    Home,
    Loading,
    OwnMemory,
    Reader,
    Reading,
    Transcript,
)
from earmark.history.records import mapping, parse_object, read_small_file, sequence, string
from earmark.system.paths import Paths

_HOME = Home(default=".gemini", variable="GEMINI_CLI_HOME", suffix="/.gemini")


class GeminiReader(Reader):
    agent = GEMINI

    def __init__(self, folders: Folders) -> None:
        self._homes = folders.homes

    def discover(self) -> Iterator[Transcript]:
        roots = (f"{project}/chats" for home in self._homes for project in subfolders(f"{home}/tmp"))
        found = {transcript.key: transcript for transcript in find_files(roots, (".json", ".jsonl"), depth=1)}
        # Resuming an old document copies it into a log beside it.
        return (transcript for key, transcript in found.items() if f"{key}l" not in found)

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        """Always reads the whole file, since any line may change an earlier message."""
        from earmark.history.gemini_chat import read_chat

        return read_chat(key, whole)

    def began_in(self, key: str) -> str | None:
        return _root_of(key.rpartition("/chats/")[0])

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["gemini", "--resume", conversation.session.partition("/")[0]]


def _root_of(folder: str) -> str | None:
    from earmark.history.gemini_chat import project_root

    return project_root(folder)


def _start_command(prompt: str, file: str) -> list[str]:
    """Its tools refuse a file outside the project. One that a prompt mentions is attached, if the person agrees."""
    mention = "@" + re.sub(r"([^\w/.-])", r"\\\1", file)
    return ["gemini", "--prompt-interactive", prompt.replace(file, mention)]


def _deletes_transcripts(home: Path) -> bool:
    if not (home / "tmp").is_dir():
        return False
    general = mapping(parse_object(read_small_file(home / "settings.json")).get("general"))
    return mapping(general.get("sessionRetention")).get("enabled") is not False


def context_names(settings_file: str) -> list[str]:
    """What the setting `context.fileName` says. Qwen Code has it too."""
    named = mapping(parse_object(read_small_file(settings_file)).get("context")).get("fileName")
    return list(filter(None, map(string, sequence(named) or [named])))


def _loading(paths: Paths, home: str, checkout: str) -> Loading:
    @cache
    def memory_folders() -> dict[str | None, str]:
        projects = (folder for folder in subfolders(f"{home}/tmp") if os.path.isdir(f"{folder}/memory"))
        return {_root_of(folder): f"{folder}/memory" for folder in projects}

    names = context_names(f"{home}/settings.json") or ["GEMINI.md"]
    return Loading(
        home=home,
        of_user=[names],
        in_folder=[context_names(f"{checkout}/.gemini/settings.json") or names],
        looks_below=True,
        import_depth=5,
        memory=OwnMemory(lambda root: memory_folders().get(root)),
    )


AGENT = Agent(
    name=GEMINI,
    title="Gemini CLI",
    home=_HOME,
    reader=GeminiReader,
    loading=_loading,
    commands=Commands(".gemini", _HOME, ["commands"]),
    start_command=_start_command,
    expiry=Expiry(default_days=30, is_on=_deletes_transcripts),
)
