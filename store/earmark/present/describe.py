"""Records, plans and links as plain text, the same for tools, slash commands and the command line."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from earmark import clock
from earmark.item import SHORT_ID_LENGTH, Item
from earmark.kinds import RECORD_KINDS
from earmark.text.clean import counted, one_line, preview

if TYPE_CHECKING:
    from earmark.operations.browsing import Version
    from earmark.operations.links import Node, Tree
    from earmark.operations.records import Remembered
    from earmark.operations.trash import Erasure
    from earmark.stores.workspace.plans import Plan

LINE_LENGTH = 200
_BOXES = {"pending": "[ ]", "in_progress": "[>]", "blocked": "[!]", "done": "[x]", "cancelled": "[-]"}
_SPARED = "pi.md and saved messages are spared, but for what the session log has copied from handoffs."
_MAX_LISTED = 50
_MAX_BRIEFED_CHARACTERS = 8000


def brief(text: str, length: int = LINE_LENGTH) -> str:
    """Redacts before it cuts, since half a secret is no longer recognised as one."""
    from earmark.text.secrets import redact

    return preview(redact(text[:_MAX_BRIEFED_CHARACTERS]), length)


def label(item: Item) -> str:
    """`3f9a1c2e fact (2d, key: package-manager, pinned)`"""
    changed = ", ".join(item.details.get("changed_files", ()))
    notes = [
        item.role,
        item.time and clock.age(item.time),
        item.status,
        item.key and f"key: {item.key}",
        item.pinned and "pinned",
        item.stale and f"possibly stale: {preview(changed, 120)} changed",
    ]
    listed = ", ".join(str(note) for note in notes if note)
    return one_line(f"{item.short_id} {item.kind} ({listed})" if listed else f"{item.short_id} {item.kind}")


def line(item: Item) -> str:
    return link_line(item) if item.kind == "link" else f"{label(item)}: {brief(item.text)}"


def lines(items: Iterable[Item], if_none: str) -> str:
    return "\n".join(map(line, items)) or if_none


def newest_lines(items: Sequence[Item], if_none: str) -> str:
    more = [f"{len(items) - _MAX_LISTED:,} older ones are not listed."] if len(items) > _MAX_LISTED else []
    return "\n".join([lines(items[:_MAX_LISTED], if_none), *more])


def forgotten(item: Item) -> str:
    return f"Moved to the trash: {line(item)}\n/memory restore {item.short_id} brings it back."


def heading(item: Item) -> str:
    """The label, and what else is known of the item."""
    facts = [
        item.author and f"by the {item.author}",
        item.branch and f"on branch {item.branch}",
        item.session and f"in conversation …{item.session[-SHORT_ID_LENGTH:]}",
        item.tags and f"tags: {', '.join(item.tags)}",
        item.details.get("files") and f"files: {', '.join(item.details['files'])}",
        item.details.get("reason") and f"reason: {item.details['reason']}",
    ]
    return "\n".join(filter(None, [label(item), brief("; ".join(str(fact) for fact in facts if fact), 600)]))


def whole(item: Item) -> str:
    return f"{heading(item)}\n{item.text}"


def remembered(result: "Remembered", how_to_replace: Callable[[str], str]) -> str:
    """`how_to_replace` gives the door's own way of superseding the record with an id."""
    item = result.item
    opening = {
        "added": "Remembered",
        "superseded": "Replaced the old text of",
        "confirmed": "Confirmed",
        "duplicate": "Not stored, since it is nearly the same as",
    }[result.outcome]
    parts = [f"{opening} {line(item)}"]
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
    rows = [
        f"  {_BOXES.get(task.status or '', '[?]')} {task.short_id} {brief(task.text)}{_reason(task)}"
        for task in tasks
    ]
    return "\n".join([plan_line(plan), *goal, *rows, next_step(plan)])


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
        maker = " ".join(
            filter(None, [event.author and f"by the {event.author}", event.branch and f"on {event.branch}"])
        )
        start = (
            f"{clock.to_local(event.time)} {event.item[:SHORT_ID_LENGTH]} {event.kind} {event.action} {maker}"
        )
        reason = f" ({brief(event.reason)})" if event.reason else ""
        rows.append(one_line(start) + reason + (f": {brief(text)}" if text else ""))
    return "\n".join(rows) or "No changes are on record."


def statistics(counts: Mapping[str, int]) -> str:
    names = {"progress": "progress", "trash": "in the trash", "todo": "TODOs", "session": "logged sessions"}
    return "\n".join(f"{names.get(kind, kind + 's')}: {count:,}" for kind, count in counts.items())


def remains(erasure: "Erasure") -> list[str]:
    """Where an erased text still stands."""
    places = {
        "earmark never changes transcripts, and these still hold the text:": erasure.transcripts,
        "These items hold the text too, and were left:": [label(item) for item in erasure.copies],
    }
    return ["\n  ".join([title, *found]) for title, found in places.items() if found]


def cleared(erasure: "Erasure") -> str:
    done = f"Cleared this project's memory: {counted(erasure.erased, 'record')} erased, with all history."
    return "\n".join([done, _SPARED, *remains(erasure)])


def clear_warning(counts: Mapping[str, int]) -> str:
    doomed = [counted(counts[kind], kind) for kind in (*RECORD_KINDS, "link") if counts[kind]]
    listed = ", ".join([*doomed, "the trash"])
    return f"This erases {listed} and all history, for good. {_SPARED}"
