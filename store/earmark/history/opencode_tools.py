"""OpenCode's tool calls, each of which holds its own result."""

from earmark.history import diffs
from earmark.history.records import Record, first_string, integer, mapping, sequence, texts
from earmark.history.timeline import At, Call, Timeline, Tool

_TOOLS: dict[str, Tool] = {
    "bash": "command",
    "shell": "command",
    "edit": "edit",
    "multiedit": "edit",
    "write": "edit",
    "patch": "edit",
    "apply_patch": "edit",
    "question": "question",
    "todowrite": "steps",
}
_FEEDBACK = "The user rejected permission to use this specific tool call with the following feedback: "


def add_call(timeline: Timeline, at: At, part: Record) -> None:
    state = mapping(part.get("state"))
    arguments = mapping(state.get("input"))
    details = mapping(state.get("metadata") or state.get("structured"))
    at = at.within(first_string(arguments, "workdir"))
    id_ = f"{first_string(part, 'callID', 'id')}@{at.time}"
    call = Call(at, id_, _TOOLS.get(first_string(part, "tool", "name")), arguments)
    timeline.call(id_, call)
    if state.get("status") not in ("completed", "error"):
        return
    timeline.answered(id_)
    if state["status"] == "error":
        error = first_string(state, "error") or first_string(mapping(state.get("error")), "message")
        timeline.respond(at, id_, [error.partition(_FEEDBACK)[2]])
        if call.tool == "command":
            timeline.ran(call, None, error)
    elif call.tool == "command":
        output = "\n".join(texts(state.get("output") or state.get("content")))
        timeline.ran(call, integer(details.get("exit", details.get("exitCode"))), output)
    elif call.tool == "question":
        timeline.respond(
            at, id_, (answer for each in sequence(details.get("answers")) for answer in sequence(each))
        )
    elif call.tool == "edit" and (patch := first_string(arguments, "patchText")):
        timeline.edited(call, diffs.in_patch(patch))
    elif call.tool == "edit":
        hunks = diffs.hunks_of(first_string(details, "diff")) or diffs.requested(arguments)
        timeline.edited(call, [(diffs.path_in(arguments), hunks)])
