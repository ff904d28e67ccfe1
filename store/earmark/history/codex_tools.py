"""Codex's tool calls. The model's own records pair them; events add what those lack."""

import re
import shlex
from collections.abc import Container, Iterator

from earmark.history import diffs
from earmark.history.growing import GrowingTimeline
from earmark.history.jsonl import Lines
from earmark.history.records import (
    Record,
    first_string,
    integer,
    mapping,
    parse_object,
    sequence,
    texts,
)
from earmark.history.timeline import At, Call, Tool

CALLS = ("function_call", "custom_tool_call", "local_shell_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")
ENDINGS = ("exec_command_end", "patch_apply_end", "CommandExecution", "FileChange")

_SHELLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell_call")
_HEADER = re.compile(
    r"(?:Exit code: (-?\d{1,10})\n|(?s:.*?)Wall time: .*\nProcess (?:exited with code (-?\d{1,10})"
    r"|running with session ID (\d+))\n)"
    r"(?:(?:Wall time|Original token count|Total output lines): .*\n)*(?:Output:\n?)?"
)
_RECENT_CALLS = 20


def calls_in(record: Record) -> Iterator[tuple[str, Tool, Record]]:
    payload = mapping(record.get("payload", record))
    id_, name = str(payload.get("call_id")), payload.get("name", payload.get("type"))
    if name in _SHELLS:
        arguments = mapping(payload.get("action")) or parse_object(payload.get("arguments"))
        command = _command_line(arguments.get("cmd") or arguments.get("command"))
        if command.startswith("apply_patch") and "*** Begin Patch" in command:
            yield id_, "edit", arguments | {"input": command}
        else:
            yield id_, "command", {"command": command, "workdir": arguments.get("workdir")}
    elif name == "apply_patch":
        yield id_, "edit", parse_object(payload.get("arguments")) or {"input": payload.get("input")}
    elif name == "request_user_input":
        yield id_, "question", parse_object(payload.get("arguments"))
    elif name == "update_plan":
        yield id_, "steps", parse_object(payload.get("arguments"))
    elif name == "write_stdin":
        yield id_, None, {"process": str(parse_object(payload.get("arguments")).get("session_id"))}
    else:
        yield id_, None, {}


class Tools:
    def __init__(self, lines: Lines, wanted: Container[str]) -> None:
        self._lines = lines
        self.timeline = GrowingTimeline(lines, calls_in, wanted)
        # The commands that outlasted their call, by process, each with its output so far.
        self._running: dict[str, tuple[Call, list[str]]] = {}
        # The same for earlier passes, as the ids of their calls.
        self._running_before: dict[str, str] = lines.state.get("running", {})
        self._recent: list[str] = lines.state.get("recent", [])

    def state(self) -> Record:
        running = {process: call.entry for process, (call, _) in self._running.items()}
        recent = [*self._recent, *self.timeline.actions][-_RECENT_CALLS:]
        return {"running": self._running_before | running, "recent": recent}

    def add_call(self, at: At, record: Record) -> None:
        for id_, tool, arguments in calls_in(record):
            place = at.within(first_string(arguments, "workdir"))
            # Not the time, which a fork's copy changes.
            self.timeline.call(id_, Call(place, id_, tool, arguments))

    def add_output(self, payload: Record) -> None:
        call = self.timeline.answered(payload.get("call_id"))
        if call is None or call.tool == "steps" or not (call.tool or call.arguments):
            return
        text = "\n".join(texts(payload.get("output"), ("input_text",)))
        if call.tool == "question":
            answers = (
                mapping(each).get("answers") for each in mapping(parse_object(text).get("answers")).values()
            )
            typed = (str(answer).removeprefix("user_note: ") for each in answers for answer in sequence(each))
            self.timeline.respond(call.at, call.entry, typed)
            return
        exit_code, process, output = _outcome(text)
        if call.tool == "command":
            self.timeline.ran(call, exit_code, output)
            if process:
                self._running[process] = (call, [output])
        elif call.tool is None:
            self._add_more_output(call.arguments["process"], exit_code, output)
        elif (exit_code == 0 or output.startswith("Success.")) and not self._has_actions(call):
            self.timeline.edited(call, diffs.in_patch(first_string(call.arguments, "input")))

    def has_use_for_ending(self, id_: str) -> bool:
        """Whether the event that ends a command can tell more than its call's output does."""
        if id_ in self._running_before.values():
            self._lines.start_over()
        return any(call.entry == id_ for call, _ in self._running.values()) or not self._is_known(id_)

    def add_ending(self, at: At, event: Record) -> None:
        """A command that the model ran from a script has no call of its own, and only this tells of it."""
        id_ = first_string(event, "call_id", "id")
        if "changes" in event:
            is_applied = event.get("success", True) and event.get("status", "completed") == "completed"
            if is_applied and (id_ in self.timeline.waiting or not self._is_known(id_)):
                call = self.timeline.waiting.get(id_) or Call(at, id_, "edit", {})
                self.timeline.edited(call, _changes(mapping(event["changes"])))
        elif self.has_use_for_ending(id_) and event.get("source") != "unified_exec_interaction":
            call = Call(at, id_, "command", {"command": _command_line(event.get("command"))})
            for process in [process for process, (each, _) in self._running.items() if each.entry == id_]:
                call, _ = self._running.pop(process)
            exit_code = event.get("exit_code")
            has_ended = isinstance(exit_code, int) and exit_code >= 0 and event.get("status") != "declined"
            self.timeline.ran(
                call, exit_code if has_ended else None, first_string(event, "aggregated_output")
            )

    def _add_more_output(self, process: str, exit_code: int | None, output: str) -> None:
        if process in self._running_before:
            self._lines.start_over()
        if process in self._running:
            call, outputs = self._running[process]
            outputs.append(output)
            self.timeline.ran(call, exit_code, "".join(outputs))
            if exit_code is not None:
                del self._running[process]

    def _is_known(self, id_: str) -> bool:
        return id_ in self.timeline.actions or id_ in self.timeline.waiting or id_ in self._recent

    def _has_actions(self, call: Call) -> bool:
        return call.entry in self.timeline.actions and bool(self.timeline.actions[call.entry][1])


def _command_line(command: object) -> str:
    if isinstance(command, str):
        return command
    words = list(map(str, sequence(command)))
    if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command"):
        return words[-1]
    return "\n".join(words) if words[:1] == ["apply_patch"] else shlex.join(words)


def _outcome(text: str) -> tuple[int | None, str | None, str]:
    """The exit code, or else the process that is still running, and the output without its header."""
    if text.startswith('{"output"') and (older := parse_object(text)):
        return integer(mapping(older.get("metadata")).get("exit_code")), None, first_string(older, "output")
    header = _HEADER.match(text)
    if header is None:
        return None, None, text
    stated = header[1] or header[2]
    return int(stated) if stated else None, header[3], text[header.end() :]


def _changes(changes: Record) -> Iterator[tuple[str, str]]:
    for path, change in changes.items():
        change = mapping(change)
        if change.get("type") == "add":
            yield path, diffs.new_file(first_string(change, "content"))
        else:
            yield (
                first_string(change, "move_path") or path,
                diffs.hunks_of(first_string(change, "unified_diff")),
            )
