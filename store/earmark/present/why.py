"""The answer of `why`, in words."""

from typing import TYPE_CHECKING

from earmark import clock
from earmark.item import SHORT_ID_LENGTH, Item
from earmark.present.describe import brief, joined
from earmark.text.clean import counted

if TYPE_CHECKING:
    from earmark.operations.why import Explanation

_MOST_EDITS = 5
_MOST_RUNS = 6
_SAID_LENGTH = 400


def explanation(found: "Explanation") -> str:
    parts = [_edit(edit) for edit in found.edits[:_MOST_EDITS]]
    if rest := found.edits[_MOST_EDITS:]:
        parts.append(f"And {counted(len(rest), 'more edit')}. Name fewer lines, or add --json.")
    written = sum(last - first + 1 for edit in found.edits for first, last in edit.details["lines"])
    if unexplained := len(found.numbers) - written:
        parts.append(f"No conversation wrote the other {counted(unexplained, 'line')}.")
    return "\n\n".join(parts)


def _edit(edit: Item) -> str:
    time = clock.to_local(edit.time) if edit.time else None
    rows = [
        _lines(edit.details["lines"]),
        f"  edit          {edit.short_id}  {joined(edit.details['path'], time, edit.branch)}",
        f"  conversation  {joined(edit.session, edit.agent, edit.session_name)}",
    ]
    said = [("objection", objection) for objection in edit.details["objections"]]
    if request := edit.details["request"]:
        said.insert(0, ("request" if request["role"] == "user" else "task", request))
    for label, message in said:
        rows.append(f"  {label:<14}{message['id'][:SHORT_ID_LENGTH]}  {brief(message['text'], _SAID_LENGTH)}")
    return "\n".join(rows)


def _lines(runs: list[list[int]]) -> str:
    if len(runs) == 1 and runs[0][0] == runs[0][1]:
        return f"Line {runs[0][0]}"
    named = [str(first) if first == last else f"{first}-{last}" for first, last in runs[:_MOST_RUNS]]
    if len(runs) > _MOST_RUNS:
        named.append("…")
    return f"Lines {', '.join(named)}"
