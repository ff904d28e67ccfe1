"""One of pi's session files, versions 1 to 3, or of oh-my-pi's, which keeps pi's format."""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial

from earmark.history import diffs
from earmark.history.discovery import file_stem
from earmark.history.growing import GrowingTimeline
from earmark.history.jsonl import Lines, fields, read_lines
from earmark.history.model import OH_MY_PI, Conversation, Message, Reading
from earmark.history.records import (
    Record,
    directory,
    first_string,
    integer,
    mapping,
    moment,
    sequence,
    string,
    texts,
)
from earmark.history.templates import Templates
from earmark.history.timeline import At, Call, Timeline, Tool
from earmark.history.tree import Tree
from earmark.item import ROLES
from earmark.text.attached import as_typed
from earmark.text.clean import is_blank

_RECORD = fields(
    "type id parentId timestamp cwd title name customType data summary",
    message=fields(
        "role timestamp synthetic stopReason toolCallId isError details",
        content=str | list[fields("type text id name arguments")],  # type: ignore[misc]
    ),
)
_TOOLS: dict[str, Tool] = {"bash": "command", "edit": "edit", "write": "edit", "ask": "question"}
# A reply that ended so is no answer.
_CUT_SHORT = ("aborted", "error")
_ENTRY_TYPES = frozenset(
    [
        "message",
        "session_info",
        "custom",
        "custom_message",
        "model_change",
        "thinking_level_change",
        "branch_summary",
        "label",
        "title",
        "title_change",
        "session_init",
        "mode_change",
        "service_tier_change",
        "ttsr_injection",
        "mcp_tool_selection",
        "usage",
        "context_edit",
        "reset_boundary",
        "credential_pin",
        "model_usage",
    ]
)
_SILENT = re.compile(
    rb'\{"type": ?"message", ?"id": ?"(?P<id>[\w-]+)", ?"parentId": ?"(?P<parent>[\w-]+)", ?"timestamp": ?"[^"]*"'
    rb', ?"message": ?\{"role": ?"(?:system"|bashExecution"'
    rb'|(?P<result>toolResult)"(?:, ?"toolCallId": ?"(?P<call>[\w|.:-]+)")?)'
).match
_EXIT_CODE = re.compile(r"\s*Command exited with code (-?\d{1,10})\s*\Z")
_LINE_NUMBER = re.compile(r"(?m)^([-+ ]) *\d+[ |]")
_TAGGED_PATH = re.compile(r"(?m)^\[(.+)#\w+\]$")

# Given an agent's name and a directory.
_TemplatesOf = Callable[[str, str | None], Templates]


def read_session(
    path: str, cursor: str, wanted: Container[str], agent: str, templates_of: _TemplatesOf
) -> Reading:
    return read_lines(path, cursor, lambda lines: _Session(lines, wanted, agent, templates_of).read())


def branch_messages(entries: Iterable[object], templates: Templates) -> list[Message]:
    """What was said in the entries that a running pi gives for `getBranch()`, oldest first."""
    timeline = Timeline()
    for record in map(mapping, entries):
        entry, time = string(record.get("id")), _time_of(record)
        if entry and time is not None and record.get("type") == "message":
            _add_speech(timeline, At(entry, time), mapping(record.get("message")))
            if any(_calls_in(record)):
                timeline.narrate()
    return timeline.messages(partial(_unwrap, templates))


class _Session:
    def __init__(self, lines: Lines, wanted: Container[str], agent: str, templates_of: _TemplatesOf) -> None:
        self._lines = lines
        self._templates_of = templates_of
        self._agent = agent
        self._tree = Tree(lines)
        self._timeline = GrowingTimeline(lines, _calls_in, wanted)
        self._conversation = lines.conversation or Conversation(agent, "", None)
        self._time: int = lines.state.get("time", lines.modified)
        # The transcript of another agent to which the opening messages are left.
        self._origin: str | None = lines.state.get("origin")
        self._parent = _starter_of(lines.path) if agent == OH_MY_PI else None

    def read(self) -> Reading:
        if self._origin and not _is_still_there(self._origin):
            self._lines.start_over()
        for record in self._lines.records(_RECORD, self._glance):
            self._add(record)
        timeline, conversation = self._timeline, self._conversation
        if not conversation.session:
            if not timeline.said:
                return Reading(None, problem=f"not a session file of {self._agent}")
            conversation = conversation._replace(session=file_stem(self._lines.path).rpartition("_")[2])
        if self._origin and not timeline.said:
            return Reading(None)
        unwrap = partial(_unwrap, self._templates_of(conversation.agent, conversation.cwd))
        reading = timeline.reading(conversation, unwrap, self._tree.off_branch(self._tree.leaf))
        reading = reading._replace(parent=self._parent)
        return timeline.resumable(reading, leaf=self._tree.leaf, time=self._time, origin=self._origin)

    def _glance(self, line: bytes) -> Record | None:
        """Most bytes are in what tools read, of which only the place in the tree is needed."""
        start = _SILENT(line)
        if start is None:
            return None
        if start["call"]:
            call = self._timeline.waiting.get(start["call"].decode())
            if call and call.tool:
                return None
            self._timeline.answered(start["call"].decode())
        elif start["result"] and any(call.tool for call in self._timeline.waiting.values()):
            return None
        return {"type": "custom_message", "id": start["id"].decode(), "parentId": start["parent"].decode()}

    def _add(self, record: Record) -> None:
        kind, tree = str(record.get("type")), self._tree
        if kind == "session":
            self._add_header(record)
            return
        if kind == "title" and tree.leaf is None:
            self._conversation = self._conversation._replace(agent=OH_MY_PI, name=string(record.get("title")))
            return
        entry = record.get("id")
        if not isinstance(entry, str):
            entry = f"line-{self._lines.number}"  # Version 1 has no ids, and no parents.
        tree.add(entry, record.get("parentId", tree.leaf))
        if kind == "message":
            self._add_message(record, entry)
        elif kind == "compaction":
            at = At(entry, _time_of(record) or self._time)
            self._timeline.sum_up(at, first_string(record, "summary"))
        elif kind == "session_info":
            self._conversation = self._conversation._replace(name=string(record.get("name")))
        elif kind == "custom" and (source := _imported_from(record)) and _is_still_there(source):
            self._lines.start_over()
            self._timeline.clear()
            self._origin = source
        elif kind not in _ENTRY_TYPES:
            self._timeline.skipped += 1

    def _add_header(self, header: Record) -> None:
        known = self._conversation
        if not known.session:
            self._time = moment(header.get("timestamp")) or self._time
            self._conversation = known._replace(
                session=string(header.get("id")) or "",
                cwd=directory(header.get("cwd")),
                name=known.name or string(header.get("title")),
            )

    def _add_message(self, record: Record, entry: str) -> None:
        timeline, body, time = self._timeline, mapping(record.get("message")), _time_of(record)
        at = At(entry, self._time if time is None else time, by_subagent=self._parent is not None)
        if "role" not in body or (body["role"] in ROLES and "content" not in body):
            timeline.skipped += 1
        if body.get("role") == "toolResult":
            _add_result(timeline, at, body)
            return
        if _add_speech(timeline, at, body):
            self._time = at.time
        if body.get("role") == "user":
            timeline.begin_turn()
        for id_, tool, arguments in _calls_in(record):
            call = Call(at._replace(cwd=self._conversation.cwd), f"{id_}@{at.time}", tool, arguments)
            timeline.call(id_, call)


def _time_of(record: Record) -> int | None:
    time = moment(mapping(record.get("message")).get("timestamp"))
    if time is None:
        time = moment(record.get("timestamp")) or None
    return time


def _add_speech(timeline: Timeline, at: At, body: Record) -> bool:
    text = "\n".join(texts(body.get("content")))
    # oh-my-pi prompts the model by itself, as when it goes on after compacting.
    if body.get("role") not in ROLES or is_blank(text) or body.get("synthetic") is True:
        return False
    timeline.say(at, at.node, body["role"], text)
    if body.get("stopReason") in _CUT_SHORT:
        timeline.narrate()
    return True


def _starter_of(path: str) -> str | None:
    """oh-my-pi keeps a session's subagents in a folder named like its file, and theirs likewise."""
    file = f"{os.path.dirname(path)}.jsonl"
    if not os.path.isfile(file):
        return None
    return _starter_of(file) or file_stem(file).rpartition("_")[2]


def _unwrap(templates: Templates, role: str, text: str) -> tuple[str, str]:
    if role == "user":
        return role, templates.as_typed(as_typed(text))
    return role, text


def _calls_in(record: Record) -> Iterator[tuple[str, Tool, Record]]:
    body = mapping(record.get("message"))
    if body.get("stopReason") in _CUT_SHORT:
        return  # Its calls were never made.
    for block in map(mapping, sequence(body.get("content"))):
        if block.get("type") == "toolCall":
            yield str(block.get("id")), _TOOLS.get(str(block.get("name"))), mapping(block.get("arguments"))


def _add_result(timeline: Timeline, at: At, result: Record) -> None:
    call, details = timeline.answered(result.get("toolCallId")), mapping(result.get("details"))
    if call is None:
        return
    if call.tool == "command":
        # Further blocks are what extensions added.
        output = next(iter(texts(result.get("content"))), "")
        if not result.get("isError"):
            timeline.ran(call, 0, output)
        elif stated := _EXIT_CODE.search(output, max(len(output) - 60, 0)):
            timeline.ran(call, int(stated[1]), output[: stated.start()].removesuffix("(no output)"))
        else:
            timeline.ran(call, integer(details.get("exitCode")), output)
    elif call.tool == "question":
        results = map(mapping, sequence(details.get("results")) or [details])
        answers = [result for result in results if not result.get("timedOut")]
        chosen = [option for answer in answers for option in sequence(answer.get("selectedOptions"))]
        timeline.respond(at, call.entry, [*chosen, *(answer.get("customInput") for answer in answers)])
    elif call.tool == "edit" and (files := sequence(details.get("perFileResults"))):
        applied = (file for file in map(mapping, files) if not file.get("isError"))
        timeline.edited(call, [_change({}, file) for file in applied])
    elif call.tool == "edit" and not result.get("isError"):
        timeline.edited(call, [_change(call.arguments, details)])


def _change(arguments: Record, details: Record) -> tuple[str, str]:
    """oh-my-pi has several notations for an edit, but one for its result."""
    tagged = _TAGGED_PATH.search(first_string(arguments, "input"))
    path = first_string(details, "move", "path") or diffs.path_in(arguments).removeprefix("@")
    if tagged and not path:
        path = tagged[1]
    hunks = diffs.hunks_of(first_string(details, "patch"))
    if not hunks and (numbered := first_string(details, "diff")):
        hunks = "@@\n" + _LINE_NUMBER.sub(r"\1", numbered)
    return path, hunks or diffs.requested(arguments) or diffs.requested(details)


def _imported_from(record: Record) -> str | None:
    """The transcript from which oh-my-pi copied all that is before this entry."""
    is_import = record.get("customType") == "foreign_session_import"
    return string(mapping(record.get("data")).get("sourcePath")) if is_import else None


def _is_still_there(origin: str) -> bool:
    """Codex may have archived or compressed it since."""
    archived = f"{origin.rpartition('/sessions/')[0]}/archived_sessions/{os.path.basename(origin)}"
    return any(os.path.isfile(path + suffix) for path in (origin, archived) for suffix in ("", ".zst"))
