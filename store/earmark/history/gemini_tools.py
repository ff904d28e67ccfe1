"""Gemini CLI's tool calls, each of which holds its own result."""

import re

from earmark.history import diffs
from earmark.history.records import (
    Record,
    first_string,
    mapping,
    parse_object,
    sequence,
    without_spans,
)
from earmark.history.timeline import At, Call, Timeline, Tool

_TOOLS: dict[str, Tool] = {
    "run_shell_command": "command",
    "replace": "edit",
    "write_file": "edit",
    "ask_user": "question",
    "write_todos": "steps",
}
# The lines that follow a command's own output.
_FOOTER = re.compile(
    r"(?:\n(?:Error: \(none\)|(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*))+\s*\Z"
)
_HEADER = re.compile(r"(?s)\A(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (?:\(empty\))?")
_FEEDBACK = re.compile(r"(?s)Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored at.*)?")


def add_call(timeline: Timeline, at: At, record: Record) -> None:
    """It is known by its id alone, since compression writes the same call again."""
    id_, arguments = str(record.get("id")), mapping(record.get("args"))
    at = at.within(first_string(arguments, "dir_path", "directory"))
    call = Call(at, id_, _TOOLS.get(str(record.get("name"))), arguments)
    timeline.call(id_, call)
    status = record.get("status")
    if status not in ("success", "error", "cancelled"):
        return
    timeline.answered(id_)
    responses = (mapping(mapping(each).get("functionResponse")) for each in sequence(record.get("result")))
    output = "\n".join(first_string(mapping(each.get("response")), "output", "error") for each in responses)
    output = re.sub(r"</?untrusted_context>\n?", "", without_spans(output, ("hook_context",)))
    if call.tool == "command":
        timeline.ran(call, *shell_outcome(output, has_run=status == "success"))
    elif call.tool == "question":
        timeline.respond(at, id_, mapping(parse_object(output).get("answers")).values())
    elif call.tool == "edit" and status == "success":
        hunks = diffs.hunks_of(first_string(mapping(record.get("resultDisplay")), "fileDiff"))
        timeline.edited(call, [(diffs.path_in(arguments), hunks or diffs.requested(arguments))])
    elif feedback := _FEEDBACK.fullmatch(output):
        timeline.respond(at, id_, [feedback[1]])


def shell_outcome(output: str, *, has_run: bool) -> tuple[int | None, str]:
    """A command that exits with an error still has the status `success`."""
    footer = _FOOTER.search(output, max(len(output) - 500, 0))
    own = _HEADER.sub("", output[: footer.start()] if footer else output)
    if stated := re.search(r"Exit Code: (-?\d{1,10})", footer[0] if footer else ""):
        return int(stated[1]), own
    has_ended = has_run and not output.startswith(("Command was ", "Command moved to", "Command is running"))
    return 0 if has_ended else None, own
