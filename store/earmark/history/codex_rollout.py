"""One of Codex's rollout files. It holds most messages twice: as an event, and as the model saw it."""

import re
from collections.abc import Callable
from typing import Any

from earmark import clock
from earmark.history.jsonl import Lines, first_record
from earmark.history.model import Conversation, Message, Reading
from earmark.history.records import Record, delegated, directory, mapping, moment, sequence, string, texts
from earmark.item import ROLES, derived_id
from earmark.text.clean import is_blank

CODEX = "codex"

# The three forms of a message. The model's also holds instructions, so an event's text is preferred.
_EVENT, _ITEM, _MODEL = "e", "i", "m"

_SILENT = (
    rb'\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(?:compacted|world_state|token_usage_record|'
    rb'(?:response_item|event_msg)","payload":\{"type":"(?:\w*_call\w*|reasoning|token_count|exec_\w+))"'
)
# Codex adds many kinds of context as a user's message, each a single element.
_ADDED_TEXT = (
    r"(?s)\s*(?:# AGENTS\.md instructions.*|</?image\b[^<>]*>"
    r"|<([a-z]{1,20}[_ ][\w ]{1,40}|skill)\b.*</\1>)\s*"
)
_ADDED_OPENINGS = (
    "<environment_context>",
    "<user_instructions>",
    "<permissions instructions>",
    "<skills_instructions>",
    "<recommended_plugins>",
    "Warning: apply_patch was requested via ",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged for potentially high-risk",
)
# In messages. The forms of one message lie close together, while a turn can run for hours.
_MAX_PAIRING_DISTANCE = 50
_IDE_REQUEST = "## My request for Codex:"


class Rollout:
    """`reverted_from` is the first ordinal that a later file undid; `said_in` gives a thread's messages."""

    def __init__(
        self, lines: Lines, thread: str, reverted_from: int | None, said_in: Callable[[str], list[Message]]
    ) -> None:
        self._lines = lines
        self._thread = thread
        self._reverted_from = reverted_from
        self._said_in = said_in
        self._conversation = lines.conversation or Conversation(CODEX, "", None)
        self._messages: list[Message] = []
        self._header: Record = {}
        self._time: int = lines.state.get("time", lines.modified)
        self._is_subagent: bool = lines.state.get("is_subagent", False)
        # For each message of the current turn: its role, a digest of its text, and the forms seen so far.
        self._turn: list[list[str]] = lines.state.get("turn", [])

    def read(self) -> Reading:
        if self._lines.state.get("is_all_copied"):
            self._lines.start_over()
        is_silent = re.compile(_SILENT).match
        for record in self._lines.records(lambda line: {} if is_silent(line) else None):
            self._add(record)
        if not (self._conversation.session or self._messages):
            return Reading(None, problem="not a rollout file of Codex")
        if _is_housekeeping(self._header):
            return Reading(None)
        copied = self._originals_of_copies()
        own = self._messages[len(copied) :]
        return self._lines.reading(
            self._conversation._replace(session=self._conversation.session or self._thread),
            copied + (delegated(own) if self._is_subagent else own),
            time=self._time,
            is_subagent=self._is_subagent,
            is_all_copied=bool(copied and not own),
            turn=self._turn,
        )

    def _add(self, record: Record) -> None:
        # The first releases wrote payloads bare, after a header without a type.
        payload = mapping(record.get("payload", record))
        kind = payload.get("type")
        if record.get("type", "session_meta") == "session_meta":
            if not self._conversation.session and string(payload.get("id")):
                self._add_header(payload)
        elif kind == "thread_name_updated":
            if payload.get("thread_id", self._conversation.session) == self._conversation.session:
                self._conversation = self._conversation._replace(name=string(payload.get("thread_name")))
        elif kind == "thread_rolled_back":
            self._roll_back(payload.get("num_turns"))
        elif speech := _speech(record.get("type"), payload):
            self._add_speech(record, *speech)
        elif self._conversation.cwd is None:
            stated = re.search("<cwd>([^<]*)</cwd>", "".join(texts(payload.get("content"), ("input_text",))))
            cwd = directory(stated[1] if stated else payload.get("cwd"))
            self._conversation = self._conversation._replace(cwd=cwd)

    def _add_header(self, header: Record) -> None:
        self._header = header
        self._time = moment(header.get("timestamp")) or self._time
        self._is_subagent = "subagent" in mapping(header.get("source")) or bool(
            header.get("parent_thread_id")
        )
        branch = string(mapping(header.get("git")).get("branch"))
        self._conversation = Conversation(CODEX, header["id"], directory(header.get("cwd")), None, branch)

    def _add_speech(self, record: Record, form: str, role: str, text: str) -> None:
        if self._is_repeat(form, role, text):
            return
        earlier = [] if role == "user" else self._turn[-_MAX_PAIRING_DISTANCE:]
        self._turn = [*earlier, [role, derived_id(text.strip()), form]]
        self._time = moment(record.get("timestamp")) or self._time
        ordinal = record.get("ordinal", self._lines.number - 1)
        is_reverted = (
            self._reverted_from is not None and isinstance(ordinal, int) and ordinal >= self._reverted_from
        )
        # A thread's files all count their lines from one, but their ordinals go on.
        entry = f"{ordinal}.{self._lines.number}"
        self._messages.append(Message(entry, role, self._time, text, is_reverted))

    def _is_repeat(self, form: str, role: str, text: str) -> bool:
        """Whether the turn already has this message in another form."""
        lacking = [
            (place, seen)
            for place, seen in enumerate(self._turn, -len(self._turn))
            if seen[0] == role and form not in seen[2]
        ]
        digest = derived_id(text.strip())
        for _, seen in lacking:
            if seen[1] == digest:
                seen[2] += form
                return True
        if not lacking:
            return False
        # The model's form can hold more than the event does, such as citations.
        place, seen = lacking[-1]
        if -place > len(self._messages):
            self._lines.start_over()
        earlier = self._messages[place]
        if seen[2] == _MODEL and text.strip() in earlier.text:
            self._messages[place], seen[1] = earlier._replace(text=text), digest
        elif form != _MODEL or earlier.text.strip() not in text:
            return False
        seen[2] += form
        return True

    def _roll_back(self, turns: object) -> None:
        self._lines.start_over()
        self._turn = []
        remaining = turns if isinstance(turns, int) else 0
        for place in reversed(range(len(self._messages))):
            message = self._messages[place]
            if remaining > 0 and not message.abandoned:
                self._messages[place] = message._replace(abandoned=True)
                remaining -= message.role == "user"

    def _originals_of_copies(self) -> list[Message]:
        """The opening messages that were copied from a parent, with their first times, and so their ids."""
        header = self._header
        if not header or header.get("history_base"):
            return []
        spawn = mapping(mapping(mapping(header.get("source")).get("subagent")).get("thread_spawn"))
        parents = (
            header.get("forked_from_id"),
            header.get("parent_thread_id"),
            spawn.get("parent_thread_id"),
        )
        parent = next(filter(string, parents), None) or self._thread
        # One iterator for all, since copies keep their order.
        candidates = iter(self._said_in(parent))
        began = moment(header.get("timestamp")) or clock.LATEST
        copied: list[Message] = []
        for message in self._messages:
            original = next((said for said in candidates if said.text == message.text), None)
            if original is None or original.time > max(began, message.time):
                break
            copied.append(message._replace(role=original.role, time=original.time))
        return copied


def first_reverted_ordinal(path: str) -> int | None:
    """Where a file that continues a reverted thread leaves the earlier ones."""
    base = mapping(mapping(first_record(path).get("payload")).get("history_base"))
    ordinal = base.get("end_ordinal_exclusive")
    return ordinal if isinstance(ordinal, int) else None


def _is_housekeeping(header: Record) -> bool:
    """Threads in which Codex judges, compacts or memorises another one only repeat it."""
    purpose = mapping(header.get("source")).get("subagent")
    return purpose in ("compact", "memory_consolidation") or mapping(purpose).get("other") == "guardian"


def _speech(record_type: object, payload: Record) -> tuple[str, str, str] | None:
    """The form, role and text of a message."""
    kind, item = payload.get("type"), mapping(payload.get("item"))
    role: Any
    if kind in ("user_message", "agent_message") and record_type == "event_msg":
        form, role = _EVENT, "user" if kind == "user_message" else "assistant"
        parts = [part for part in texts(payload.get("message")) if not part.startswith(_ADDED_OPENINGS)]
    elif kind == "item_completed" and item.get("type") in ("UserMessage", "AgentMessage"):
        form, role = _ITEM, "user" if item["type"] == "UserMessage" else "assistant"
        parts = texts(item.get("content"), ("text", "Text"))
    elif kind == "message" and payload.get("role") in ROLES:
        form, role = _MODEL, payload["role"]
        parts = texts(payload.get("content"), ("input_text", "output_text"))
        if role == "user":
            parts = [part for part in parts if not _is_added(part)] if _may_be_typed(payload) else []
    else:
        return None
    text = "\n".join(parts)
    if role == "user" and _IDE_REQUEST in text and text.lstrip().startswith("#"):
        text = text.partition(_IDE_REQUEST)[2].strip()
    return None if is_blank(text) else (form, role, text)


def _is_added(part: str) -> bool:
    return part.lstrip().startswith(_ADDED_OPENINGS) or bool(re.fullmatch(_ADDED_TEXT, part))


def _may_be_typed(payload: Record) -> bool:
    """Recent releases say where each part of a message came from."""
    notes = mapping(payload.get("internal_chat_message_metadata_passthrough"))
    kinds = sequence(notes.get("content_item_kinds"))
    return not kinds or any(str(kind).startswith(("user.", "unknown")) for kind in kinds)
