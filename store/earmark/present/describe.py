"""Items, plans and links in words, the same in the picker, tools, slash commands and the command line.

What a model or a program reads (`line`, `label`, `row`, `columns`) names kinds and states as they are stored.
What only people read (`word`, `kind_label`, `provenance`) is in the interface's language.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from earmark import clock
from earmark.item import BY_MEANING, SHORT_ID_LENGTH, Item
from earmark.kinds import ACTION_KINDS, HISTORY, RECORD_KINDS, SAVED, kind_named
from earmark.policy import redacted
from earmark.text.clean import counted, one_line, preview
from earmark.text.marks import excerpt, match_spans, strictest_marks
from earmark.text.translate import _, later
from earmark.text.words import ERROR_WORDS

if TYPE_CHECKING:
    from earmark.operations.links import Node, Tree
    from earmark.operations.remains import Erasure
    from earmark.stores.base import Version
    from earmark.stores.workspace.facts import Remembered
    from earmark.stores.workspace.plans import Plan

LINE_LENGTH = 200
_BOXES = {"pending": "[ ]", "in_progress": "[>]", "blocked": "[!]", "done": "[x]", "cancelled": "[-]"}
_SPARED = "pi.md and saved messages are spared, but for what the session log has copied from handoffs."
_MAX_LISTED = 50
_MAX_BRIEFED_CHARACTERS = 8000
_SHORTEST_WITH_TWO_PARTS = 20
_CHANGE_OF_DIRECTORY = r"""^cd +(?:"[^"\n]*"|'[^'\n]*'|[^\s;&]+) *&&\s*"""
_NAMES_AN_ERROR = rf"(?im)^.*(?:{ERROR_WORDS}|:\d+:\d+: )"
# Roles, authors and states. Kinds have their labels in `kinds.py`.
_WORDS = {
    "user": later("you"),
    "assistant": later("assistant"),
    "person": later("by you"),
    "model": later("by the model"),
    **dict.fromkeys(("open", "pending"), later("to do")),
    **dict.fromkeys(("active", "in_progress"), later("active")),
    **dict.fromkeys(("done", "closed"), later("done")),
    "blocked": later("blocked"),
    "cancelled": later("cancelled"),
    "abandoned": later("abandoned branch"),
    "failed": later("failed"),
    # What happened to a record.
    **dict.fromkeys(("added", "found"), later("added")),
    **dict.fromkeys(("edited", "updated"), later("edited")),
    "superseded": later("superseded"),
    "confirmed": later("confirmed"),
    **dict.fromkeys(("tagged", "marked"), later("tagged")),
    "pinned": later("pinned"),
    "unpinned": later("unpinned"),
    "moved": later("moved"),
    "forgotten": later("deleted"),
    "restored": later("restored"),
    "undone": later("undone"),
}


def word(name: str) -> str:
    """A kind, role, author, status or event, for people."""
    if name in _WORDS:
        return _(_WORDS[name])
    return one_line(_(kind_named(name).label)).replace("_", " ")


def kind_label(item: Item) -> str:
    """Who said a message, which agent a conversation was with, and else the kind."""
    if item.kind == "conversation" and item.agent:
        return one_line(item.agent)
    return word(item.role or item.kind)


def states(item: Item) -> list[str]:
    """Such as `done`, `pinned` and `possibly stale`."""
    found = [BY_MEANING] if item.is_by_meaning else []
    # Most commands end well.
    if item.status and (item.kind != "command" or item.status == "failed"):
        found.append(one_line(item.status))
    if item.kind == "command" and item.details.get("count", 1) > 1:
        found.append(f"{item.details['count']:,} times")
    found += map(one_line, item.where_it_holds())
    if item.pinned:
        found.append("pinned")
    if item.stale:
        found.append("possibly stale")
    return found


def marks_of(item: Item, marks: Sequence[str]) -> tuple[str, ...]:
    """Those of a search's marks by which the item matched."""
    if item.is_by_meaning:
        return ()
    return strictest_marks(item.text, marks, is_related="related" in item.details)


def doubts(item: Item) -> list[str]:
    """Why it may not hold here, in sentences for people."""
    details, found = item.details, []
    if item.stale:
        found.append(_("Possibly stale: {files} changed.", files=", ".join(details.get("changed_files", ()))))
    if own := details.get("overridden_by"):
        found.append(_("This project's own record {id} overrides it.", id=own[:SHORT_ID_LENGTH]))
    if branch := details.get("unmerged_branch"):
        found.append(_("From the branch {branch}, which is not merged here.", branch=branch))
    if newer := details.get("outdated_by"):
        found.append(_("Possibly outdated: the newer {id} says otherwise.", id=newer[:SHORT_ID_LENGTH]))
    return [one_line(doubt) for doubt in found]


def provenance(item: Item, home: Path | None = None) -> str:
    """Who said or recorded it, when and where."""
    parts: list[str | None] = [kind_label(item)]
    if item.author:
        parts.append(word(item.author))
    if item.time is not None:
        parts.append(clock.to_local(item.time))
    if (saved := clock.parse(item.details.get("saved_at"))) is not None:
        parts.append(_("saved {time}", time=clock.to_local(saved)))
    if item.session_name or item.role:
        parts.append(item.session_name or _("unnamed"))
    if where := place(item):
        parts.append(folder(where, home))
    return joined(*parts, item.branch)


def place(item: Item) -> str:
    """An instruction's file and line, or else the directory."""
    if item.kind == "instruction":
        return f"{item.details['path']}:{item.details['line']}"
    return item.cwd or ""


def full_provenance(item: Item) -> str:
    """With the whole id, the key, the states and the agent."""
    return joined(item.id, item.key, *states(item), item.agent, provenance(item))


def row(item: Item, length: int) -> str:
    """`assistant · 2026-08-04T09:30:00.000Z · Use WAL mode.`"""
    time = "undated" if item.time is None else clock.to_iso(item.time)
    return joined(item.role or item.kind, time, preview(item.text, length))


def columns(item: Item) -> str:
    """`3f9a1c2e  fact        2d  [pinned] `, which the text follows. Programs read these rows."""
    kind = item.role if item.kind == "message" and item.role else item.kind
    age = clock.age(item.time) if item.time else ""
    marks = "".join(f"[{state}] " for state in states(item))
    return f"{one_line(item.short_id):<8}  {kind:<9} {age:>4}  {marks}"


def passage(item: Item, marks: Sequence[str], length: int) -> str:
    """The line that shows why it matched. A command or an edit's path stays in view, whatever else did."""
    if item.kind not in ACTION_KINDS or length < _SHORTEST_WITH_TWO_PARTS:
        return excerpt(item.text, marks, length)
    subject, rest, marks_in_rest = two_parts(item, marks)
    if not rest.strip():
        return excerpt(subject, marks, length)
    start = excerpt(subject, marks, length // 2)
    return f"{start} · {excerpt(rest, marks_in_rest, length - len(start) - 3)}"


def two_parts(item: Item, marks: Sequence[str]) -> tuple[str, str, Sequence[str]]:
    """A command and its error, or else the first line and the others; and the marks to show of the second part."""
    text = short_command(item) if item.kind == "command" else item.text
    first, _newline, others = text.partition("\n")
    if "error_at" not in item.details:
        return first, others, marks
    # An output often repeats its command, as in a line of usage, which must not displace the error.
    lacking = [mark for mark in marks if not match_spans(text, [mark])]
    output, error = item.text[item.details["error_at"] :], error_of(item)
    if match_spans(output, lacking):
        return first, error if match_spans(error, lacking) else output, lacking
    return text, error, lacking


def short_command(command: Item) -> str:
    """Agents begin many commands with `cd` and a long path, which would fill a row."""
    return re.sub(_CHANGE_OF_DIRECTORY, "… ", command.command_line)


def error_of(command: Item) -> str:
    """What is kept of a failure's output, without the context before its first error."""
    output = command.text[command.details.get("error_at", len(command.text)) :]
    line = re.search(_NAMES_AN_ERROR, output)
    return output[line.start() :] if line else output


def folder(path: str, home: Path | None) -> str:
    """With `~` in place of `home`."""
    if home and Path(path).is_relative_to(home):
        path = str("~" / Path(path).relative_to(home))
    return one_line(path)


def joined(*parts: str | None) -> str:
    return " · ".join(one_line(part) for part in parts if part)


def brief(text: str, length: int = LINE_LENGTH) -> str:
    """Redacts before it cuts, since half a secret is no longer recognised as one."""
    return preview(redacted(text[:_MAX_BRIEFED_CHARACTERS]), length)


def label(item: Item) -> str:
    """`3f9a1c2e fact (2d, key: package-manager, pinned)`"""
    notes = []
    if item.role:
        notes.append(item.role)
    if item.time:
        notes.append(clock.age(item.time))
    if item.key:
        notes.append(f"key: {item.key}")
    listed = ", ".join([*notes, *states(item)])
    if item.stale:
        # That state comes last.
        listed += f": {preview(', '.join(item.details.get('changed_files', ())), 120)} changed"
    return one_line(f"{item.short_id} {item.kind} ({listed})" if listed else f"{item.short_id} {item.kind}")


def line(item: Item) -> str:
    return link_line(item) if item.kind == "link" else f"{label(item)}: {brief(item.text)}"


def lines(items: Iterable[Item], if_none: str) -> str:
    return "\n".join(map(line, items)) or if_none


def newest_lines(items: Sequence[Item], if_none: str) -> str:
    more = [f"{len(items) - _MAX_LISTED:,} older ones are not listed."] if len(items) > _MAX_LISTED else []
    return "\n".join([lines(items[:_MAX_LISTED], if_none), *more])


def effect_of_forgetting(item: Item) -> str:
    """`unsave`, `hide` or `trash`, for confirmations and hints."""
    return {SAVED: "unsave", HISTORY: "hide"}.get(item.store, "trash")


def forgotten(item: Item) -> str:
    return f"Moved to the trash: {line(item)}\n/memory restore {item.short_id} brings it back."


def heading(item: Item) -> str:
    """The label, and what else is known of the item."""
    facts = []
    if item.author:
        facts.append(f"by the {item.author}")
    if item.branch:
        facts.append(f"on branch {item.branch}")
    if item.session:
        facts.append(f"in conversation …{item.session[-SHORT_ID_LENGTH:]}")
    if item.tags:
        facts.append(f"tags: {', '.join(item.tags)}")
    if files := item.details.get("files"):
        facts.append(f"files: {', '.join(files)}")
    if reason := item.details.get("reason"):
        facts.append(f"reason: {reason}")
    return "\n".join(filter(None, [label(item), brief("; ".join(facts), 600)]))


def whole(item: Item) -> str:
    return f"{heading(item)}\n{item.text}"


def remembered(result: "Remembered", how_to_replace: Callable[[str], str], *, is_shown: bool = False) -> str:
    """`how_to_replace` gives the door's own way of superseding the record with an id.

    A record that `is_shown` already is not repeated.
    """
    item = result.item
    opening = {
        "added": "Remembered",
        "superseded": "Replaced the old text of",
        "confirmed": "Confirmed",
        "duplicate": "Not stored, since it is nearly the same as",
    }[result.outcome]
    parts = [f"{opening} {item.short_id}." if is_shown else f"{opening} {line(item)}"]
    if result.outcome == "duplicate":
        parts.append(
            f"To replace it, {how_to_replace(item.short_id)}. To keep both, give this one a new key."
        )
    if result.similar:
        parts += [
            "Similar, so forget any that no longer holds:",
            *(f"  {line(other)}" for other in result.similar),
        ]
    return "\n".join(parts)


def plan_line(plan: "Plan") -> str:
    state = f"{plan.item.status}, {plan.done}/{plan.total} done"
    return f"{plan.item.short_id} plan ({state}): {brief(plan.title)}{_reason(plan.item)}"


def plan_lines(plans: Iterable["Plan"]) -> str:
    return "\n".join(map(plan_line, plans)) or "There are no such plans."


def plan_with(plan: "Plan", tasks: Sequence[Item]) -> str:
    """The plan, the given tasks of it, and where to carry on."""
    goal = [f"Goal: {brief(plan.goal, 1000)}"] if plan.goal else []
    numbers = {task.id: number for number, task in enumerate(plan.tasks, 1)}
    rows = [f"{numbers[task.id]:>3}. {_task_line(task)}" for task in tasks]
    return "\n".join([plan_line(plan), *goal, *rows, next_step(plan)])


def _task_line(task: Item) -> str:
    return f"{_BOXES.get(task.status or '', '[?]')} {task.short_id} {brief(task.text)}{_reason(task)}"


def next_step(plan: "Plan") -> str:
    if task := plan.next_task:
        return f"Next: {task.short_id} {brief(task.text)}"
    if plan.item.status in ("closed", "cancelled"):
        return f"The plan is {plan.item.status}."
    if plan.open_tasks:
        return f"No task can be started: {counted(len(plan.open_tasks), 'task')} blocked."
    return (
        "Every task is finished, so the plan can be closed." if plan.tasks else "The plan has no tasks yet."
    )


def status_change(item: Item, plan: "Plan") -> str:
    """Of a task, or of the plan itself."""
    if item.kind == "plan":
        return plan_line(plan) if not plan.next_task else f"{plan_line(plan)}\n{next_step(plan)}"
    return f"{line(item)}{_reason(item)}\n{next_step(plan)}"


def _reason(item: Item) -> str:
    return f" ({brief(reason)})" if (reason := item.details.get("reason")) else ""


def tree(found: "Tree") -> str:
    rows = [f"{'  ' * depth}{_node(node)}" for depth, node in found.root.walk()]
    if not found.root.children:
        rows.append("  It has no links.")
    return "\n".join(rows if found.complete else [*rows, "More links were left out; ask for less depth."])


def _node(node: "Node") -> str:
    end = line(node.item) if node.item else f"{node.id[:SHORT_ID_LENGTH]} (dangling: not found)"
    if node.link is None:
        return end
    arrow = f"-{node.relation}->" if node.outgoing else f"<-{node.relation}-"
    note = f": {brief(node.link.text, 80)}" if node.link.text else ""
    return f"{one_line(arrow)} {end}{' (again)' if node.repeated else ''} [link {node.link.short_id}{note}]"


def link_line(link: Item) -> str:
    source, target = (link.details[end][:SHORT_ID_LENGTH] for end in ("source", "target"))
    note = f" ({brief(link.text)})" if link.text else ""
    return one_line(f"{link.short_id} link: {source} -{link.details['relation']}-> {target}{note}")


def events(versions: Iterable["Version"]) -> str:
    rows = []
    for event, text in versions:
        start = f"{clock.to_local(event.time)} {event.item[:SHORT_ID_LENGTH]} {event.kind} {event.action}"
        if event.author:
            start += f" by the {event.author}"
        if event.branch:
            start += f" on {event.branch}"
        reason = f" ({brief(event.reason)})" if event.reason else ""
        rows.append(one_line(start) + reason + (f": {brief(text)}" if text else ""))
    return "\n".join(rows) or "No changes are on record."


def statistics(counts: Mapping[str, int]) -> str:
    names = {"progress": "progress", "trash": "in the trash", "todo": "TODOs", "session": "logged sessions"}
    return "\n".join(f"{names.get(kind, kind + 's')}: {count:,}" for kind, count in counts.items())


def remains(erasure: "Erasure") -> list[str]:
    """Where an erased text still stands."""
    in_files = [one_line(place(item)) for item in erasure.copies if item.kind == "instruction"]
    others = [item for item in erasure.copies if item.kind != "instruction"]
    places = {
        _("earmark never changes transcripts, and these still hold the text:"): erasure.transcripts,
        _("These items hold the text too, and were left:"): [label(item) for item in others],
        _("A purge never changes instruction files, and these still hold the text:"): in_files,
        _("git tracks these, so its history may still hold the text:"): erasure.tracked,
        _("Other machines erase it when they sync. If it was pushed, the history of this remote keeps it:"): (
            [erasure.remote] if erasure.remote else []
        ),
    }
    return ["\n  ".join([title, *found]) for title, found in places.items() if found]


def cleared(erasure: "Erasure") -> str:
    done = f"Cleared this project's memory: {counted(erasure.erased, 'record')} erased, with all history."
    return "\n".join([done, _SPARED, *remains(erasure)])


def clear_warning(counts: Mapping[str, int]) -> str:
    doomed = [counted(counts[kind], kind) for kind in (*RECORD_KINDS, "link") if counts[kind]]
    listed = ", ".join([*doomed, "the trash"])
    return f"This erases {listed} and all history, for good. {_SPARED}"
