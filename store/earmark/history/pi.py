"""pi's session files, versions 1 to 3, and those of oh-my-pi, which keeps pi's format."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from earmark.history.discovery import file_stem, find_files
from earmark.history.jsonl import Glance, Lines, read_lines
from earmark.history.model import Agent, Conversation, Folders, Home, Message, Reading, Transcript
from earmark.history.records import (
    Record,
    directory,
    mapping,
    moment,
    parse_object,
    read_small_file,
    string,
    texts,
)
from earmark.history.tree import Tree
from earmark.item import ROLES
from earmark.system.paths import Paths
from earmark.text.clean import is_blank

PI = "pi"
# It may write into pi's folders, where only its title line tells its sessions apart.
OH_MY_PI = "omp"
PROJECT_SETTINGS = ".pi/settings.json"
_SESSIONS_VARIABLE = "PI_CODING_AGENT_SESSION_DIR"


class PiReader:
    agent = PI

    def __init__(self, folders: Folders) -> None:
        self._folders = folders

    def discover(self) -> Iterator[Transcript]:
        paths = self._folders.paths
        extra = (paths.expand(str(folder)) for folder in self._folders.extra)
        return find_files([paths.pi_agent / "sessions", *extra], (".jsonl",), depth=1)

    def read(self, key: str, cursor: str) -> Reading:
        return read_lines(key, cursor, lambda lines: _read_session(lines, self.agent))

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["omp", "--resume", key] if conversation.agent == OH_MY_PI else ["pi", "--session", key]


AGENT = Agent(
    name=PI,
    title="pi",
    home=Home(default=".pi/agent", variable="PI_CODING_AGENT_DIR"),
    reader=PiReader,
    other_variables=(_SESSIONS_VARIABLE,),
    writing_tools=("edit", "write"),
    path_arguments=("path",),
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


def branch_messages(entries: Iterable[object]) -> list[Message]:
    """What was said in the entries that a running pi gives for `getBranch()`, oldest first."""
    records = (entry for entry in map(mapping, entries) if string(entry.get("id")))
    return [message for record in records if (message := _message(record, record["id"], None))]


def _message(record: Record, entry: str, fallback_time: int | None) -> Message | None:
    body = record.get("message")
    if not isinstance(body, dict) or body.get("role") not in ROLES or record.get("type") != "message":
        return None
    text = "\n".join(texts(body.get("content")))
    # oh-my-pi prompts the model by itself, as when it goes on after compacting.
    if is_blank(text) or body.get("synthetic") is True:
        return None
    time = moment(body.get("timestamp"))
    if time is None:
        time = moment(record.get("timestamp")) or fallback_time
    return None if time is None else Message(entry, body["role"], time, text)


@cache
def _glance() -> Glance:
    """Most bytes are in lines without speech, of which only the place in the tree is needed."""
    start_of_message = re.compile(
        rb'\{"type": ?"message", ?"id": ?"([\w-]+)", ?"parentId": ?"([\w-]+)", ?"timestamp": ?"[^"]*", ?'
        rb'"message": ?\{"role": ?"(?:(toolResult|system|bashExecution)"|assistant", ?"content": ?\[)'
    ).match

    def glance(line: bytes) -> Record | None:
        found = start_of_message(line)
        if found and (found[3] or (b'"text"' not in line and line.endswith(b"}\n"))):
            return {"id": found[1].decode(), "parentId": found[2].decode()}
        return None

    return glance


def _read_session(lines: Lines, agent: str) -> Reading:
    conversation = lines.conversation or Conversation(agent, "", None)
    tree = Tree(lines)
    time: int = lines.state.get("time", lines.modified)
    # The transcript of another agent to which the opening messages are left.
    origin: str | None = lines.state.get("origin")
    if origin and not _is_still_there(origin):
        lines.start_over()
    for record in lines.records(_glance()):
        kind = record.get("type")
        if kind == "session":
            if not conversation.session:
                conversation = _with_header(conversation, record)
                time = moment(record.get("timestamp")) or time
            continue
        if kind == "title" and tree.leaf is None:
            conversation = conversation._replace(agent=OH_MY_PI, name=string(record.get("title")))
            continue
        entry = record.get("id")
        if not isinstance(entry, str):
            entry = f"line-{lines.number}"  # Version 1 has no ids, and no parents.
        tree.add(entry, record.get("parentId", tree.leaf))
        if kind == "message":
            if message := _message(record, entry, time):
                tree.messages[entry], time = message, message.time
        elif kind == "session_info":
            conversation = conversation._replace(name=string(record.get("name")))
        elif kind == "custom" and (source := _imported_from(record)) and _is_still_there(source):
            lines.start_over()
            tree.messages.clear()
            origin = source
    if not conversation.session:
        if not tree.messages:
            return Reading(None, problem=f"not a session file of {agent}")
        conversation = conversation._replace(session=file_stem(lines.path).rpartition("_")[2])
    if origin and not tree.messages:
        return Reading(None)
    return lines.reading(conversation, tree.said(), leaf=tree.leaf, time=time, origin=origin)


def _with_header(conversation: Conversation, header: Record) -> Conversation:
    return conversation._replace(
        session=string(header.get("id")) or "",
        cwd=directory(header.get("cwd")),
        name=conversation.name or string(header.get("title")),
    )


def _imported_from(record: Record) -> str | None:
    """The transcript from which oh-my-pi copied all that is before this entry."""
    is_import = record.get("customType") == "foreign_session_import"
    return string(mapping(record.get("data")).get("sourcePath")) if is_import else None


def _is_still_there(origin: str) -> bool:
    """Codex may have archived or compressed it since."""
    archived = f"{origin.rpartition('/sessions/')[0]}/archived_sessions/{os.path.basename(origin)}"
    return any(os.path.isfile(path + suffix) for path in (origin, archived) for suffix in ("", ".zst"))
