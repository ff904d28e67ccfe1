"""Claude Code's transcripts: a tree of records per session, and a file per subagent."""

import os
from collections.abc import Iterator
from pathlib import Path

from earmark.history.discovery import file_stem, find_files
from earmark.history.jsonl import Lines, read_lines
from earmark.history.model import Agent, Conversation, Expiry, Folders, Home, Message, Reading, Transcript
from earmark.history.records import (
    Record,
    directory,
    mapping,
    moment,
    parse_object,
    read_small_file,
    sequence,
    string,
    texts,
    without_spans,
)
from earmark.history.tree import Tree
from earmark.text.clean import is_blank

CLAUDE = "claude"

_SUBAGENT = "agent-"
# Records that name a session, the best last, each with the field that holds the name.
_TITLES = (("summary", "summary"), ("ai-title", "aiTitle"), ("custom-title", "customTitle"))
_ADDED_SPANS = (
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "user-prompt-submit-hook",
    "session-start-hook",
)
_NOT_TYPED = (
    "<command-",
    "<local-command-",
    "<bash-",
    "<task-notification",
    "<teammate-message",
    "[Request interrupted",
    "Stop hook feedback:",
)
_TOOL_RESULT = (b'"role":"user","content":[{"tool_use_id"', b'"role":"user","content":[{"type":"tool_result"')
_UUID_AFTER_CONTENT = b']},"uuid":"'


class ClaudeReader:
    agent = CLAUDE

    def __init__(self, folders: Folders) -> None:
        self._homes = folders.homes

    def discover(self) -> Iterator[Transcript]:
        roots = (f"{home}/projects" for home in self._homes)
        # Down to <project>/<session>/subagents/workflows/<run>, where other logs lie beside the subagents'.
        for found in find_files(roots, (".jsonl",), depth=5):
            if "/subagents/" not in found.key or file_stem(found.key).startswith(_SUBAGENT):
                yield found

    def read(self, key: str, cursor: str) -> Reading:
        return read_lines(key, cursor, lambda lines: _Session(lines).read())

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["claude", "--resume", conversation.session.partition("/")[0]]


def _deletes_transcripts(home: Path) -> bool:
    if not (home / "projects").is_dir():
        return False
    days = parse_object(read_small_file(home / "settings.json")).get("cleanupPeriodDays")
    return not isinstance(days, int) or days <= 365


AGENT = Agent(
    name=CLAUDE,
    title="Claude Code",
    home=Home(default=".claude", variable="CLAUDE_CONFIG_DIR"),
    reader=ClaudeReader,
    writing_tools=("Edit", "Write", "MultiEdit", "NotebookEdit"),
    path_arguments=("file_path", "notebook_path"),
    expiry=Expiry(default_days=30, is_on=_deletes_transcripts),
)


class _Session:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._tree = Tree(lines)
        self._conversation = lines.conversation or Conversation(CLAUDE, "", None)
        self._is_subagent = file_stem(lines.path).startswith(_SUBAGENT)
        self._time: int = lines.state.get("time", lines.modified)
        self._title_rank: int = lines.state.get("title_rank", 0)
        self._has_main_thread: bool = lines.state.get("has_main_thread", False)
        # The model's id of the latest reply, and the entry that holds its text.
        self._reply: list[str] = lines.state.get("reply", [])

    def read(self) -> Reading:
        for record in self._lines.records(_glance):
            if string(record.get("uuid")) or "message" in record:
                self._add_entry(record)
            else:
                self._add_title(record)
        messages = self._tree.said()
        if self._is_subagent and messages and messages[0].text == "Warmup":
            return Reading(None)  # A request that only fills the prompt cache.
        return self._lines.reading(
            self._conversation._replace(session=self._conversation.session or self._session_id(None)),
            messages,
            leaf=self._tree.leaf,
            time=self._time,
            title_rank=self._title_rank,
            has_main_thread=self._has_main_thread,
            reply=self._reply,
        )

    def _add_title(self, record: Record) -> None:
        for rank, (kind, field) in enumerate(_TITLES):
            if record.get("type") == kind and rank >= self._title_rank and string(record.get(field)):
                self._title_rank = rank
                self._conversation = self._conversation._replace(name=record[field])

    def _add_entry(self, record: Record) -> None:
        entry = string(record.get("uuid")) or f"line-{self._lines.number}"
        if entry in self._tree:
            return
        role, text = _speech(record)
        # Early releases wrote subagents into the session's own file.
        is_inline_subagent = self._has_main_thread and record.get("isSidechain") is True
        # Parallel tool calls and compaction fork the tree too, but only a prompt can start from a rewind.
        may_rewind = _is_prompt(record) and not is_inline_subagent
        self._tree.add(entry, record.get("parentUuid", self._tree.leaf) if may_rewind else self._tree.leaf)
        if text or self._conversation.cwd is None:
            self._note_place(record)
        if is_blank(text):
            return
        self._has_main_thread |= not record.get("isSidechain")
        self._time = moment(record.get("timestamp")) or self._time
        reply = string(mapping(record.get("message")).get("id"))
        if reply and self._reply[:1] == [reply]:
            self._continue_reply(text)
            return
        self._reply = [reply, entry] if reply else []
        # A subagent's prompts come from the assistant that started it.
        speaker = "assistant" if self._is_subagent or is_inline_subagent else role
        self._tree.messages[entry] = Message(entry, speaker, self._time, text)

    def _continue_reply(self, text: str) -> None:
        """A reply's lines hold one block each, or each repeats the last with more text."""
        self._lines.start_over()
        begun = self._tree.messages[self._reply[1]]
        whole = text if text.startswith(begun.text) else f"{begun.text}\n{text}"
        self._tree.messages[begun.entry] = begun._replace(text=whole)

    def _note_place(self, record: Record) -> None:
        known = self._conversation
        self._conversation = known._replace(
            session=known.session or self._session_id(string(record.get("sessionId"))),
            # The first one: the directory follows the shell's, and a session resumes where it began.
            cwd=known.cwd or directory(record.get("cwd")),
            branch=string(record.get("gitBranch")) or known.branch,
        )

    def _session_id(self, recorded: str | None) -> str:
        stem = file_stem(self._lines.path)
        if self._is_subagent:
            folder, is_nested, _ = self._lines.path.rpartition("/subagents/")
            return f"{os.path.basename(folder) if is_nested else recorded or stem}/{stem}"
        # A fork's copied records may still name their first session, but its file is named after its own.
        return stem if len(stem) == 36 and stem.count("-") == 4 else recorded or stem


def _glance(line: bytes) -> Record | None:
    start = line[:1024]
    if (_TOOL_RESULT[0] in start or _TOOL_RESULT[1] in start) and b'"type":"text"' not in line:
        found = line.find(_UUID_AFTER_CONTENT)
        uuid = line[found + len(_UUID_AFTER_CONTENT) : found + 100].partition(b'"')[0]
        return {"uuid": uuid.decode("utf-8", "replace")} if found >= 0 else {}
    return None


def _is_prompt(record: Record) -> bool:
    if record.get("type") != "user" or record.get("isCompactSummary"):
        return False
    blocks = sequence(mapping(record.get("message")).get("content"))
    return not any(mapping(block).get("type") == "tool_result" for block in blocks)


def _speech(record: Record) -> tuple[str, str]:
    """The role and the text, which is empty if nobody said anything."""
    kind, body = record.get("type"), mapping(record.get("message"))
    if kind == "assistant":
        is_notice = record.get("isApiErrorMessage") or body.get("model") == "<synthetic>"
        return "assistant", "" if is_notice or record.get("isMeta") else "\n".join(texts(body.get("content")))
    if kind == "user":
        return "user", _typed(record, body.get("content"))
    attachment = mapping(record.get("attachment"))
    if attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
        return "user", _typed(attachment, attachment.get("prompt"))
    return "user", ""


def _typed(record: Record, content: object) -> str:
    origin = mapping(record.get("origin"))
    is_from_agent = origin.get("kind") == "task-notification" or "from" in origin
    if is_from_agent or record.get("isMeta") or record.get("isCompactSummary"):
        return ""
    parts = (without_spans(part, _ADDED_SPANS) for part in texts(content))
    return "\n".join(part for part in parts if part and not part.lstrip().startswith(_NOT_TYPED))
