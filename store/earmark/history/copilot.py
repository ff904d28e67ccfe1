"""Copilot CLI's sessions: a folder for each, with one log of events that holds its subagents' too.

A rewind cuts the log, so nothing in it is abandoned.
"""

import os
import re
import sqlite3
from collections.abc import Collection, Container, Iterator

from earmark.history import diffs
from earmark.history.agents import LAYOUTS
from earmark.history.discovery import LayoutReader
from earmark.history.foreign import open_read_only
from earmark.history.growing import GrowingTimeline
from earmark.history.jsonl import Lines, fields, read_lines
from earmark.history.model import QUESTION_SUFFIX, Agent, Conversation, Reading, Step
from earmark.history.records import (
    Record,
    directory,
    first_string,
    integer,
    mapping,
    moment,
    parse_object,
    read_small_file,
    string,
)
from earmark.history.timeline import At, Call, Tool
from earmark.item import derived_id

_NAME = "copilot"
_LAYOUT = LAYOUTS[_NAME]
_EVENT = fields(
    "type id timestamp agentId",
    data=fields(
        "context cwd branch content source delivery isAutopilotContinuation summary summaryContent"
        " toolCallId parentToolCallId toolName arguments isUserRequested success error shellExecution result"
        " toolRequests response kind"
    ),
)
_TOOLS: dict[str, Tool] = {
    "bash": "command",
    "powershell": "command",
    "create": "edit",
    "edit": "edit",
    "apply_patch": "edit",
    "str_replace_editor": "edit",
    "ask_user": "question",
    "exit_plan_mode": "plan",
}
# The starts of the types that tell nothing more. Only the families that hold no speech are passed over whole.
_BOOKKEEPING = (
    "abort",
    "assistant.fusion_",
    "assistant.reasoning",
    "assistant.turn_",
    "external_tool.",
    "hook.",
    "mcp.",
    "permission.",
    "session.",
    "skill.",
    "subagent.",
    "system.",
    "tool.user_requested",
    "tool_search.",
)
# The sources of prompts that no person typed.
_AUTOMATIC = ("agent-", "autopilot", "hook", "instruction", "jit-", "schedule", "skill-", "system")
_EXITED = re.compile(r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>")
_RUNNING = re.compile(r"\n?<command [^<>]*?shellId: ([\w-]+)[^<>]*>")
_REFUSAL = "The user rejected this tool call. User feedback: "
_ANSWER = re.compile(r"(?s)User (?:responded|selected): (.*)")


class CopilotReader(LayoutReader):
    agent = _NAME
    layout = _LAYOUT

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        return read_lines(key, cursor, lambda lines: _Session(lines, whole).read())

    def key_of(self, session: str) -> str | None:
        return f"{self._folders.homes[0]}/session-state/{os.path.basename(session)}/events.jsonl"

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["copilot", f"--resume={conversation.session}"]


class _Session:
    def __init__(self, lines: Lines, wanted: Container[str]) -> None:
        self._lines = lines
        self._folder = os.path.dirname(lines.path)
        self._timeline = GrowingTimeline(lines, _calls_in, wanted)
        self._conversation = lines.conversation or Conversation(_NAME, os.path.basename(self._folder), None)
        self._time: int = lines.state.get("time", lines.modified)
        self._cwd: str | None = lines.state.get("cwd")
        self._commit: str | None = lines.state.get("commit")
        # By their shell's id: the commands that outlasted their call, each with its output so far.
        self._running: dict[str, tuple[Call, str]] = {}
        self._has_todos = False

    def read(self) -> Reading:
        lines, timeline = self._lines, self._timeline
        about = read_small_file(f"{self._folder}/workspace.yaml")
        name = _scalar(about, "name") or _scalar(about, "summary")
        if lines.state.get("name") != derived_id(name):
            lines.start_over()
        for event in lines.records(_EVENT, _glance):
            self._add(event)
        conversation = self._conversation
        if not lines.resumed:
            conversation = conversation._replace(
                cwd=conversation.cwd or directory(_scalar(about, "cwd")), name=self._title(name)
            )
            if self._has_todos:
                timeline.steps = _todos(f"{self._folder}/session.db")
        reading = timeline.reading(conversation)
        return timeline.resumable(
            reading._replace(commit=self._commit),
            time=self._time,
            cwd=self._cwd,
            commit=self._commit,
            name=derived_id(name),
        )

    def _title(self, name: str) -> str | None:
        """Until it has a better name, a session bears the start of its first prompt."""
        opening = next((said.text for said in self._timeline.said.values()), "")
        return None if " ".join(opening.split()).startswith(" ".join(name.rstrip(".…").split())) else name

    def _add(self, event: Record) -> None:
        timeline, kind, data = self._timeline, str(event.get("type")), mapping(event.get("data"))
        entry = string(event.get("id")) or f"line-{self._lines.number}"
        self._time = moment(event.get("timestamp")) or self._time
        by_subagent = bool(event.get("agentId") or data.get("parentToolCallId"))
        at = At(entry, self._time, self._cwd, self._conversation.branch, by_subagent)
        match kind:
            case "user.message":
                self._add_prompt(at, data)
            case "assistant.message" if isinstance(data.get("content"), str):
                timeline.say(at, entry, "assistant", data["content"])
                if data.get("toolRequests"):
                    timeline.narrate()
            case "assistant.turn_end":
                timeline.open_reply = None
            case "tool.execution_start":
                self._add_call(at, event)
            case "tool.execution_complete":
                # What the person runs with `!` is not the agent's doing.
                if not data.get("isUserRequested") and (call := timeline.answered(data.get("toolCallId"))):
                    self._add_result(at, call, data)
            case "human_response.recorded":
                review = mapping(data.get("response"))
                timeline.plan(at, review.get("planContent"))
                timeline.respond(at, entry, [review.get("feedback")])
            case "system.notification":
                notice = mapping(data.get("kind"))
                self._add_late_end(notice.get("shellId"), notice.get("exitCode"), "")
            case "system.message" if not by_subagent:
                timeline.is_scripted = "in non-interactive mode" in first_string(data, "content")[:300]
            case "session.start" | "session.resume" | "session.context_changed" if not by_subagent:
                self._move(mapping(data.get("context")) or data)
            case "session.compaction_complete" if not by_subagent:
                timeline.sum_up(at, first_string(data, "summaryContent"))
            case "session.task_complete":
                timeline.propose(at, entry, first_string(data, "summary"))
            case _ if not kind.startswith(_BOOKKEEPING):
                timeline.skipped += 1

    def _move(self, context: Record) -> None:
        known = self._conversation
        if cwd := directory(context.get("cwd")):
            self._cwd = cwd
            self._conversation = known._replace(cwd=known.cwd or cwd, branch=string(context.get("branch")))
        if known.cwd is None:
            self._commit = string(context.get("headCommit"))

    def _add_prompt(self, at: At, data: Record) -> None:
        timeline, text = self._timeline, data.get("content")
        if not isinstance(text, str):
            timeline.skipped += 1
        elif at.by_subagent:
            timeline.say(at, at.node, "user", text)
        elif not (data.get("isAutopilotContinuation") or str(data.get("source")).startswith(_AUTOMATIC)):
            timeline.say(at, at.node, "user", text)
            # A subagent may work on in the background.
            is_busy = any(call.at.by_subagent for call in timeline.waiting.values())
            if not is_busy and data.get("delivery") != "steering":
                timeline.begin_turn()

    def _add_call(self, at: At, event: Record) -> None:
        if "toolName" not in mapping(event.get("data")):
            self._timeline.skipped += 1
        for id_, tool, arguments in _calls_in(event):
            call = Call(at, f"{id_}@{at.time}", tool, arguments)
            self._timeline.call(id_, call)
            self._has_todos |= "todos" in first_string(arguments, "query")
            if tool in ("question", "plan"):
                asked = first_string(arguments, "question", "message", "summary")
                self._timeline.propose(at, call.entry + QUESTION_SUFFIX, asked)

    def _add_result(self, at: At, call: Call, data: Record) -> None:
        timeline, result = self._timeline, mapping(data.get("result"))
        output = first_string(result, "content") or first_string(mapping(data.get("error")), "message")
        has_failed = data.get("success") is False or bool(data.get("error"))
        if has_failed and output.startswith(_REFUSAL):
            timeline.respond(at, call.entry, [output.removeprefix(_REFUSAL)])
            output = ""
        if call.tool == "command":
            exit_code, own = _outcome(data, output)
            if exit_code is None and (running := _RUNNING.search(own)):
                own = own[: running.start()]
                self._running[running[1]] = call, own
            timeline.ran(call, exit_code, own)
        elif call.tool == "edit" and not has_failed:
            # The files in the session's own folder are drafts, such as the plan's.
            drafts = f"/session-state/{self._conversation.session}/"
            changes = _changes(call.arguments, first_string(result, "detailedContent"))
            timeline.edited(call, [change for change in changes if drafts not in change[0]])
        elif call.tool == "question" and (answer := _ANSWER.match(output)):
            timeline.respond(at, call.entry, [answer[1]])
        elif call.tool is None:
            self._add_late_end(call.arguments.get("shellId"), *_outcome(data, output))

    def _add_late_end(self, shell: object, exit_code: object, output: str) -> None:
        """A slow command's end comes in a notice, or when the agent next reads from its shell."""
        if shell is None or not isinstance(exit_code, int):
            return
        self._lines.start_over()
        if running := self._running.get(str(shell)):
            call, earlier = running
            if not output.startswith(earlier):
                output = f"{earlier}\n{output}"
            self._running[str(shell)] = call, output
            self._timeline.ran(call, exit_code, output)


def _glance(line: bytes) -> Record | None:
    """Hooks' events repeat every prompt and result."""
    return {} if line.startswith(b'{"type":"hook.') else None


def _calls_in(event: Record) -> Iterator[tuple[str, Tool, Record]]:
    data = mapping(event.get("data"))
    given, tool = data.get("arguments"), _TOOLS.get(str(data.get("toolName")))
    # A patch is given as plain text.
    arguments = mapping(given) or parse_object(given) or {"input": given}
    if tool == "edit" and arguments.get("command") == "view":
        tool = None
    yield str(data.get("toolCallId")), tool, arguments


def _outcome(data: Record, output: str) -> tuple[int | None, str]:
    """`success` is true whatever the exit code."""
    if stated := list(_EXITED.finditer(output)):
        return int(stated[-1][1]), output[: stated[-1].start()]
    return integer(mapping(data.get("shellExecution")).get("exitCode")), output


def _changes(arguments: Record, diff: str) -> list[tuple[str, str]]:
    if patch := first_string(arguments, "input", "patch"):
        return list(diffs.in_patch(patch))
    asked = {
        "content": arguments.get("file_text"),
        "old_string": arguments.get("old_str"),
        "new_string": arguments.get("new_str"),
    }
    return [(diffs.path_in(arguments), diffs.hunks_of(diff) or diffs.requested(asked))]


def _scalar(document: str, name: str) -> str:
    """A value of one line at the top level of a YAML document."""
    found = re.search(rf"(?m)^{name}: *([^|>\s].*)", document)
    value = found[1].strip() if found else ""
    if value.startswith('"'):
        return first_string(parse_object(f'{{"value":{value}}}'), "value")
    return value[1:-1].replace("''", "'") if value.startswith("'") else value


def _todos(database: str) -> dict[str, Step]:
    try:
        with open_read_only(database) as connection:
            rows = connection.execute("SELECT id, title, status FROM todos").fetchall()
    except (sqlite3.Error, OSError):
        return {}
    return {str(id_): Step(str(title), str(status)) for id_, title, status in rows}


AGENT = Agent(
    name=_NAME,
    title="Copilot CLI",
    home=_LAYOUT.home,
    reader=CopilotReader,
    loading=_LAYOUT.loading,
    start_command=lambda prompt, file: ["copilot", "--interactive", prompt],
)
