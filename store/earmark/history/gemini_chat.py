"""One of Gemini CLI's chats: a log of changes to a list of messages, or in older releases the list itself."""

import os
from collections.abc import Collection, Container, Iterable
from typing import NamedTuple

from earmark.history.discovery import file_stem
from earmark.history.gemini_tools import add_call
from earmark.history.jsonl import Lines, read_lines
from earmark.history.model import GEMINI, Conversation, Message, Reading
from earmark.history.records import (
    Record,
    directory,
    mapping,
    moment,
    parse_object,
    read_small_file,
    sequence,
    string,
    with_problem,
)
from earmark.history.timeline import At, Timeline
from earmark.history.wrappers import gemini_prompt, without_nudge
from earmark.text.clean import is_blank

_ASSISTANT = ("gemini", "model")
# Compression puts a recap and this reply in place of the older messages.
_RECAP = "<state_snapshot>"
_RECAP_REPLY = "Got it. Thanks for the additional context!"


def read_chat(path: str, wanted: Container[str]) -> Reading:
    def read_log(lines: Lines) -> Reading:
        reading = _read(path, lines.records(Record), lines.modified, wanted)
        return lines.finish(reading) if reading.conversation else reading

    if not path.endswith(".json"):
        return read_lines(path, "", read_log)
    reading = _read(
        path, [parse_object(read_small_file(path))], os.stat(path).st_mtime_ns // 1_000_000, wanted
    )
    return with_problem(reading) if reading.conversation else reading


def _read(path: str, records: Iterable[Record], modified: int, wanted: Container[str]) -> Reading:
    chat = _Chat(modified)
    for record in records:
        chat.replay(record)
    project, is_in_chats, place = path.rpartition("/chats/")
    parent = os.path.dirname(place) if is_in_chats else ""
    root, timeline = project_root(project), Timeline(wanted)
    is_subagent = bool(parent) or chat.header.get("kind") == "subagent"
    chat.tell(timeline, root, is_subagent=is_subagent)
    session = string(chat.header.get("sessionId"))
    if not (session or timeline.said):
        return Reading(None, problem="not a chat of Gemini CLI, or not valid JSON")
    session = session or file_stem(path)
    if parent:
        session = f"{parent}/{session}"
    conversation = Conversation(GEMINI, session, root, string(chat.header.get("summary")))
    reading = timeline.reading(conversation, _unwrap, chat.undone.__contains__)
    return reading._replace(parent=parent if is_subagent else None)


def _unwrap(role: str, text: str) -> tuple[str, str]:
    if role == "user":
        return role, without_nudge(text)
    return role, text


def project_root(folder: str) -> str | None:
    """Chats record no directory. A project's folder is named by an id, or by a hash of its path."""
    if marked := directory(read_small_file(f"{folder}/.project_root").strip("\r\n")):
        return marked
    from hashlib import sha256  # Slow to import.

    home, _, name = folder.rpartition("/tmp/")
    known = parse_object(read_small_file(f"{home}/projects.json"))
    for root, project_id in mapping(known.get("projects", known)).items():
        if name in (project_id, sha256(root.encode("utf-8", "replace")).hexdigest()):
            return directory(root)
    return None


class _Entry(NamedTuple):
    time: int
    record: Record


class _Chat:
    """Gemini's list of messages. What leaves the list stays here, marked unless it was only compressed."""

    def __init__(self, time: int) -> None:
        self.header: Record = {}
        # The entries that a rewind took back.
        self.undone: set[str] = set()
        self._time = time
        # The latest record of every entry that was ever listed, with the time of its first.
        self._entries: dict[str, _Entry] = {}
        self._messages: dict[str, Message] = {}
        # The list as Gemini has it now, silent entries included, each with the entry that holds its text.
        self._listed: dict[str, str] = {}
        # The entries from a recap on, until the older ones are dropped.
        self._since_recap: list[str] = []
        # Prompts that open with a hook's text. Gemini drops them on resuming, though nobody undid them.
        self._behind_hook: set[str] = set()

    def tell(self, timeline: Timeline, cwd: str | None, *, is_subagent: bool) -> None:
        # A slash command, which is a prompt only if the model answers it.
        command: tuple[At, str] | None = None
        for entry, (time, record) in self._entries.items():
            message = self._messages.get(entry)
            at = At(entry, message.time if message else time, cwd, None, is_subagent)
            if record.get("type") in _ASSISTANT and command:
                timeline.command(*command)
            typed = _typed(record)
            command = (at, typed) if _is_command(typed) and typed[0] == "/" and " " in typed.strip() else None
            if message:
                timeline.say(at, entry, message.role, message.text)
            elif _RECAP in typed:
                timeline.sum_up(at, typed[typed.index(_RECAP) :])
            for call in map(mapping, sequence(record.get("toolCalls"))):
                if str(call.get("id")) not in timeline.actions:
                    add_call(timeline, at._replace(time=time), call)

    def replay(self, record: Record) -> None:
        if "$rewindTo" in record:
            listed = list(self._listed)
            start = listed.index(record["$rewindTo"]) if record["$rewindTo"] in listed else 0
            self._drop(listed[start:])
        elif "$patch" in record:
            # Its updates only bring the content into the form that the model saw.
            removed = sequence(mapping(record["$patch"]).get("removeIds"))
            self._drop([entry for entry in removed if string(entry) and entry in self._listed])
        elif "type" in record:
            self._put(record)
        else:
            changes = mapping(record.get("$set", record))
            self.header |= {key: changes[key] for key in ("sessionId", "kind", "summary") if key in changes}
            self._time = moment(changes.get("startTime")) or self._time
            if isinstance(changes.get("messages"), list):
                self._replace_all(changes["messages"])

    def _replace_all(self, records: list[object]) -> None:
        before = dict(self._listed)
        now = dict.fromkeys(self._put(mapping(record)) for record in records)
        self._drop([entry for entry in before if entry not in now], [e for e in now if e not in before])

    def _put(self, record: Record) -> str:
        entry = string(record.get("id")) or f"entry-{len(self._messages)}"
        role, text = _speech(record)
        is_new = entry not in self._listed
        is_recap = role == "user" and _RECAP in text and text.rstrip().endswith("</state_snapshot>")
        if is_new and (is_recap or self._since_recap):
            self._since_recap.append(entry)
        if _text(record.get("content")).startswith("<hook_context>"):
            self._behind_hook.add(entry)
        holder = self._listed.setdefault(entry, entry)
        known = self._entries.get(holder)
        time = known.time if known else (moment(record.get("timestamp")) or self._time)
        self._entries[holder] = _Entry(time, record)
        self.undone.discard(holder)
        if not (is_blank(text) or is_recap or text == _RECAP_REPLY):
            self._time = moment(record.get("timestamp")) or self._time
            first = self._messages.get(holder)
            self._messages[holder] = Message(holder, role, first.time if first else self._time, text)
        return entry

    def _drop(self, dropped: list[str], added: Collection[str] = ()) -> None:
        """A dropped message that comes back under a new id is still the same message."""
        copies: dict[tuple[str, str], list[str]] = {}
        leaving = set(dropped)
        for entry in dict.fromkeys([*self._since_recap, *added]):
            if entry in self._messages and entry not in leaving:
                copies.setdefault((self._messages[entry].role, self._messages[entry].text), []).append(entry)
        for entry in reversed(dropped):
            holder = self._listed.pop(entry, entry)
            message = self._messages.get(holder)
            if message and (twins := copies.get((message.role, message.text))):
                self._listed[twins[-1]] = message.entry
                del self._messages[twins.pop()]
            elif not self._since_recap and entry not in self._behind_hook:
                self.undone.add(holder)
        self._since_recap = []


def _text(content: object) -> str:
    parts = []
    for part in content if isinstance(content, list) else [content]:
        text = part if isinstance(part, str) else mapping(part).get("text")
        if isinstance(text, str) and not mapping(part).get("thought"):
            parts.append(text)
    return "".join(parts)


def _speech(record: Record) -> tuple[str, str]:
    """The role and the text, which is empty if nobody said anything."""
    if record.get("type") in _ASSISTANT:
        return "assistant", _shown(record)
    typed = _typed(record)
    return "user", "" if _is_command(typed) else typed


def _shown(record: Record) -> str:
    return _text(record.get("displayContent") or record.get("content") or record.get("parts"))


def _typed(record: Record) -> str:
    return gemini_prompt(_shown(record)) if record.get("type") == "user" else ""


def _is_command(typed: str) -> bool:
    """`/help` is a command, but "/etc/hosts is wrong" is a prompt."""
    first_word = "".join(typed.split(maxsplit=1)[:1])
    return first_word.startswith("?") or first_word.rfind("/") == 0
