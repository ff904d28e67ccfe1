"""Claude Code's tool calls and their results."""

import re
from collections.abc import Iterator

from earmark.history import diffs
from earmark.history.claude_words import reason_for_refusing
from earmark.history.growing import GrowingTimeline
from earmark.history.model import Step
from earmark.history.records import Record, mapping, sequence, string, texts
from earmark.history.timeline import Call, Timeline, Tool

_TOOLS: dict[object, Tool] = {
    "Bash": "command",
    "PowerShell": "command",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Write": "edit",
    "AskUserQuestion": "question",
    "ExitPlanMode": "plan",
    "TodoWrite": "steps",
    "TaskCreate": "steps",
    "TaskUpdate": "steps",
}
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_INTERRUPTED = "[Request interrupted by user"
# A draft of the plan, which is read when it is put to the person.
_PLAN_FILE = re.compile(r"[/\\]\.claude[^/\\]*[/\\]plans[/\\]")


def calls_in(record: Record) -> Iterator[tuple[str, Tool, Record]]:
    for block in sequence(mapping(record.get("message")).get("content")):
        if isinstance(block, dict) and block.get("type") == "tool_use":
            yield str(block.get("id")), _TOOLS.get(str(block.get("name"))), mapping(block.get("input"))


def add_result(timeline: GrowingTimeline, call: Call, record: Record, block: Record) -> None:
    has_failed = bool(block.get("is_error"))
    output = "\n".join(texts(block.get("content")))
    details = mapping(record.get("toolUseResult"))
    if call.tool == "command":
        timeline.ran(call, *_outcome(output, details, has_failed=has_failed))
    elif call.tool == "edit" and not has_failed:
        path = diffs.path_in(call.arguments)
        if not _PLAN_FILE.search(path):
            timeline.edited(call, [(path, _hunks(details) or diffs.requested(call.arguments))])
    elif call.tool == "plan" and not string(call.arguments.get("plan")):
        timeline.plan(call.at, details.get("plan"))
    elif call.tool == "steps" and not has_failed:
        _change_step(timeline, call.arguments, output)


def typed_in_result(record: Record, block: Record) -> list[object]:
    """The person's reason for refusing a call, or their answers to its questions."""
    if block.get("is_error") or "userFeedback" in record:
        return [reason_for_refusing(record, "\n".join(texts(block.get("content"))))]
    details = record.get("toolUseResult")
    if not isinstance(details, dict) or "answers" not in details:
        return []
    notes = (mapping(each).get("notes") for each in mapping(details.get("annotations")).values())
    return [*mapping(details["answers"]).values(), *notes]


def _change_step(timeline: Timeline, arguments: Record, output: str) -> None:
    """A new task's id is only in the result."""
    created = re.match(r"Task #(\w+) created", output)
    id_ = created[1] if created else str(arguments.get("taskId"))
    known = timeline.steps.get(id_, Step("", "pending"))
    if text := string(arguments.get("subject")) or known.text:
        timeline.steps[id_] = Step(text, string(arguments.get("status")) or known.status)


def _outcome(output: str, details: Record, *, has_failed: bool) -> tuple[int | None, str]:
    if details.get("interrupted") or details.get("backgroundTaskId"):
        return None, output
    if not has_failed:
        # Of a long output the model was shown only the start.
        if output.startswith("<persisted-output>"):
            output = string(details.get("stdout")) or output
        return 0, output
    # Without an exit code it was refused, or cancelled with a sibling.
    stated = _EXIT_CODE.match(output)
    if stated is None or _INTERRUPTED in output[:100]:
        return None, output
    return int(stated[1]), output[stated.end() :]


def _hunks(details: Record) -> str:
    lines = []
    for hunk in map(mapping, sequence(details.get("structuredPatch"))):
        old = f"{hunk.get('oldStart')},{hunk.get('oldLines', 0)}"
        new = f"{hunk.get('newStart')},{hunk.get('newLines', 0)}"
        lines.append(f"@@ -{old} +{new} @@")
        lines += map(str, sequence(hunk.get("lines")))
    return "\n".join(lines)
