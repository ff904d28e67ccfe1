"""Gemini CLI's chats: a log of changes to a list of messages, or in older releases the list itself."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from earmark.history.discovery import file_stem, find_files, subfolders
from earmark.history.jsonl import Lines, read_lines
from earmark.history.model import Agent, Conversation, Expiry, Folders, Home, Message, Reading, Transcript
from earmark.history.records import (
    Record,
    delegated,
    directory,
    mapping,
    moment,
    parse_object,
    read_small_file,
    reading,
    sequence,
    string,
    without_spans,
)
from earmark.text.clean import is_blank

GEMINI = "gemini"

_ADDED_SPANS = ("session_context", "hook_context")
_ATTACHED_FILES = "--- Content from referenced files ---"
# Compression puts a recap and this reply in place of the older messages.
_RECAP = "<state_snapshot>"
_RECAP_REPLY = "Got it. Thanks for the additional context!"


class GeminiReader:
    agent = GEMINI

    def __init__(self, folders: Folders) -> None:
        self._homes = folders.homes

    def discover(self) -> Iterator[Transcript]:
        roots = (f"{project}/chats" for home in self._homes for project in subfolders(f"{home}/tmp"))
        found = {transcript.key: transcript for transcript in find_files(roots, (".json", ".jsonl"), depth=1)}
        # Resuming an old document copies it into a log beside it.
        return (transcript for key, transcript in found.items() if f"{key}l" not in found)

    def read(self, key: str, cursor: str) -> Reading:
        """Always reads the whole file, since any line may change an earlier message."""
        if key.endswith(".json"):
            modified = os.stat(key).st_mtime_ns // 1_000_000
            return _read_chat(key, [parse_object(read_small_file(key))], modified)
        return read_lines(key, "", _read_log)

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["gemini", "--resume", conversation.session.partition("/")[0]]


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
    writing_tools=("write_file", "replace"),
    path_arguments=("file_path",),
    expiry=Expiry(default_days=30, is_on=_deletes_transcripts),
)


def _read_log(lines: Lines) -> Reading:
    return _read_chat(lines.path, lines.records(), lines.modified, lines)


def _read_chat(path: str, records: Iterable[Record], modified: int, lines: Lines | None = None) -> Reading:
    chat = _Chat(modified)
    for record in records:
        chat.replay(record)
    messages = chat.said()
    session = string(chat.header.get("sessionId"))
    if not (session or messages):
        return Reading(None, problem="not a chat of Gemini CLI, or not valid JSON")
    session = session or file_stem(path)
    project, is_in_chats, place = path.rpartition("/chats/")
    parent = os.path.dirname(place) if is_in_chats else ""
    if parent:
        session = f"{parent}/{session}"
    if parent or chat.header.get("kind") == "subagent":
        messages = delegated(messages)
    conversation = Conversation(GEMINI, session, _project_root(project), string(chat.header.get("summary")))
    return reading(conversation, messages, lines.damage() if lines else None)


def _project_root(folder: str) -> str | None:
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


class _Chat:
    """Gemini's list of messages. What leaves the list stays here, marked unless it was only compressed."""

    def __init__(self, time: int) -> None:
        self.header: Record = {}
        self._time = time
        self._messages: dict[str, Message] = {}
        # The list as Gemini has it now, silent entries included, each with the entry that holds its text.
        self._listed: dict[str, str] = {}
        # The entries from a recap on, until the older ones are dropped.
        self._since_recap: list[str] = []
        # Prompts that open with a hook's text. Gemini drops them on resuming, though nobody undid them.
        self._behind_hook: set[str] = set()

    def said(self) -> list[Message]:
        return list(self._messages.values())

    def replay(self, record: Record) -> None:
        if "$rewindTo" in record:
            listed = list(self._listed)
            self._drop(
                listed[listed.index(record["$rewindTo"]) :] if record["$rewindTo"] in listed else listed
            )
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
            message = self._messages.get(self._listed.pop(entry, entry))
            if message and (twins := copies.get((message.role, message.text))):
                self._listed[twins[-1]] = message.entry
                del self._messages[twins.pop()]
            elif message and not self._since_recap and entry not in self._behind_hook:
                self._messages[message.entry] = message._replace(abandoned=True)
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
    text = _text(record.get("displayContent") or record.get("content") or record.get("parts"))
    if record.get("type") in ("gemini", "model"):
        return "assistant", text
    typed = without_spans(text if record.get("type") == "user" else "", _ADDED_SPANS)
    if _ATTACHED_FILES in typed:
        typed = typed.partition(_ATTACHED_FILES)[0].rstrip()
    first_word = "".join(typed.split(maxsplit=1)[:1])
    # "/help" is a command, but "/etc/hosts is wrong" is a prompt.
    is_command = first_word.startswith("?") or first_word.rfind("/") == 0
    return "user", "" if is_command or first_word.startswith(
        ("<session_context>", "<hook_context>")
    ) else typed
