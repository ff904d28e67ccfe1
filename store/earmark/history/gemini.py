"""Where Gemini CLI keeps its chats."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from earmark.history.discovery import find_files, subfolders
from earmark.history.model import (
    GEMINI,
    Agent,
    Conversation,
    Expiry,
    Folders,
    Home,
    Reader,
    Reading,
    Transcript,
)
from earmark.history.records import mapping, parse_object, read_small_file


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
        from earmark.history.gemini_chat import project_root

        return project_root(key.rpartition("/chats/")[0])

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["gemini", "--resume", conversation.session.partition("/")[0]]


def _start_command(prompt: str, file: str) -> list[str]:
    """Its tools refuse a file outside the project. One that a prompt mentions is attached, if the person agrees."""
    mention = "@" + re.sub(r"([^\w/.-])", r"\\\1", file)
    return ["gemini", "--prompt-interactive", prompt.replace(file, mention)]


def _deletes_transcripts(home: Path) -> bool:
    if not (home / "tmp").is_dir():
        return False
    general = mapping(parse_object(read_small_file(home / "settings.json")).get("general"))
    return mapping(general.get("sessionRetention")).get("enabled") is not False


AGENT = Agent(
    name=GEMINI,
    title="Gemini CLI",
    home=Home(default=".gemini", variable="GEMINI_CLI_HOME", suffix="/.gemini"),
    reader=GeminiReader,
    start_command=_start_command,
    expiry=Expiry(default_days=30, is_on=_deletes_transcripts),
)
