"""Where Claude Code keeps its transcripts: a file per session, and one per subagent."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from earmark.history.discovery import file_stem, find_files
from earmark.history.model import (
    CLAUDE,
    Agent,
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
from earmark.history.records import parse_object, read_small_file
from earmark.system.paths import Paths


class ClaudeReader(Reader):
    agent = CLAUDE

    def __init__(self, folders: Folders) -> None:
        self._homes = folders.homes

    def discover(self) -> Iterator[Transcript]:
        roots = (f"{home}/projects" for home in self._homes)
        # Down to <project>/<session>/subagents/workflows/<run>, where other logs lie beside the subagents'.
        for found in find_files(roots, (".jsonl",), depth=5):
            if "/subagents/" not in found.key or self.is_of_subagent(found.key):
                yield found

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        from earmark.history.claude_session import read_session

        return read_session(key, cursor, whole, is_subagent=self.is_of_subagent(key))

    def subagent_keys(self, key: str) -> list[str]:
        found = find_files([f"{key.rpartition('.')[0]}/subagents"], (".jsonl",), depth=2)
        return [each.key for each in found if self.is_of_subagent(each.key)]

    def is_of_subagent(self, key: str) -> bool:
        return file_stem(key).startswith("agent-")

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["claude", "--resume", conversation.session.partition("/")[0]]


def _start_command(prompt: str, file: str) -> list[str]:
    """It attaches a file that a prompt mentions. For its tool to read one outside the project, it would ask."""
    return ["claude", prompt.replace(file, f'@"{file}"')]


def _deletes_transcripts(home: Path) -> bool:
    if not (home / "projects").is_dir():
        return False
    days = parse_object(read_small_file(home / "settings.json")).get("cleanupPeriodDays")
    return not isinstance(days, int) or days <= 365


def _loading(paths: Paths, home: str, checkout: str) -> Loading:
    def memory_folder(root: str) -> str:
        return f"{home}/projects/{re.sub('[^A-Za-z0-9]', '-', root)}/memory"

    return Loading(
        home=home,
        of_user=[["CLAUDE.md"]],
        in_folder=[["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"], ["AGENTS.md"]],
        rules=[".claude/rules/**/*.md"],
        user_rules=["rules/**/*.md"],
        looks_above=True,
        looks_below=True,
        import_depth=4,
        memory=OwnMemory(memory_folder, most_lines=200, others=["agent-memory/*/*.md"]),
    )


AGENT = Agent(
    name=CLAUDE,
    title="Claude Code",
    home=Home(default=".claude", variable="CLAUDE_CONFIG_DIR"),
    reader=ClaudeReader,
    loading=_loading,
    start_command=_start_command,
    expiry=Expiry(default_days=30, is_on=_deletes_transcripts),
)
