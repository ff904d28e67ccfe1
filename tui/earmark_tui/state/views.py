"""The six views, and how each gets its rows. All of this runs on the worker."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from earmark.item import Item, derived_id
from earmark.kinds import MESSAGE_KINDS
from earmark.memory import Memory
from earmark.search.query import Query, Scope
from earmark.text.translate import _, later
from earmark_tui.state.listing import MAX_ROWS, Page, Row

WORK_KINDS = ("plan", "task", "todo")
SCOPE_NAMES: dict[Scope, str] = {
    "cwd": later("Current cwd"),
    "project": later("Project"),
    "all": later("All"),
    "session": later("Current session"),
}
ROLE_NAMES = {None: later("All messages"), "user": later("User only"), "assistant": later("Assistant only")}


def _items(memory: Memory, query: Query) -> Page:
    results = memory.search.find(query)
    return Page([Row(item) for item in results.items], results.complete, results.marks)


def _count_items(memory: Memory, query: Query) -> int:
    return memory.search.count(query)


def _conversations(memory: Memory, query: Query) -> Page:
    rows = []
    for found in memory.search.conversations(query):
        agent, session, cwd, name, branch = found.conversation[:5]
        text = "\n\n".join(filter(None, (name, found.item and found.item.text))) or session
        details = {
            "messages": found.messages,
            "at": found.item.id if found.item and query.text.strip() else None,
        }
        item = Item(
            derived_id(agent, session),
            "conversation",
            text,
            found.time,
            None,
            cwd,
            agent,
            session,
            name,
            branch,
        )
        rows.append(Row(item._replace(details=details)))
    marks = memory.search.find(query._replace(limit=1)).marks if query.text.strip() else ()
    return Page(rows, len(rows) < query.limit, marks or tuple(query.text.lower().split()))


def _count_conversations(memory: Memory, query: Query) -> int:
    return memory.search.count_conversations(query)


def _work(memory: Memory, query: Query) -> Page:
    """Open plans with their tasks, then each pi.md's TODOs, then finished plans; each in its own order."""
    from earmark.operations.homes import home_of
    from earmark.stores.workspace.model import OPEN_PLAN_STATES

    results = memory.search.find(query._replace(limit=MAX_ROWS))
    found = {item.id for item in results.items}
    plans = {item.details.get("plan", item.id): item for item in results.items if item.kind != "todo"}
    files = {item.details["file"]: item for item in results.items if item.kind == "todo"}
    groups: list[tuple[int, list[Row]]] = []
    for plan_id, member in plans.items():
        plan = home_of(memory, member).workspace.plans.get(plan_id)
        tasks = [task for task in plan.tasks if found & {task.id, plan_id}]
        rank = OPEN_PLAN_STATES.index(plan.item.status) if plan.item.status in OPEN_PLAN_STATES else 3
        groups.append((rank, [Row(plan.item, progress=(plan.done, plan.total)), *_hanging(tasks)]))
    by_id = {item.id: item for item in results.items}
    for path, member in files.items():
        todos = [item for item in memory.notes.holding(member).items() if item.kind == "todo"]
        checklist = [f"- [{'x' if todo.status == 'done' else ' '}] {todo.text}" for todo in todos]
        heading = Item(derived_id(path), "checklist", "\n".join([_("TODOs"), *checklist]), cwd=member.cwd)
        progress = (sum(todo.status == "done" for todo in todos), len(todos))
        groups.append(
            (2, [Row(heading, progress=progress), *_hanging([by_id[t.id] for t in todos if t.id in by_id])])
        )
    groups.sort(key=lambda group: group[0])
    return Page([row for _rank, rows in groups for row in rows], marks=results.marks)


def _hanging(items: Sequence[Item]) -> list[Row]:
    return [Row(item, "└─ " if item is items[-1] else "├─ ") for item in items]


class View(NamedTuple):
    title: str
    kinds: tuple[str, ...]
    # What to say while it is empty in every scope.
    advice: str
    rows: Callable[[Memory, Query], Page] = _items
    total: Callable[[Memory, Query], int] = _count_items
    has_roles: bool = False


_NO_HISTORY = later(
    "Your agents' conversations will appear here by themselves.\n"
    "To look around with invented data: earmark --demo\n"
    "To open this from inside pi: earmark install pi"
)
VIEWS = {
    "all": View(later("All"), (), _NO_HISTORY, has_roles=True),
    "saved": View(later("Saved"), ("saved",), later("{save} on any message keeps it here."), has_roles=True),
    "history": View(later("History"), MESSAGE_KINDS, _NO_HISTORY, has_roles=True),
    "memory": View(
        later("Memory"),
        ("fact", "lesson", "decision", "gotcha", "note", "progress", "handoff", "session"),
        later("{remember} turns a message into memory, and {add} writes a new record."),
    ),
    "tasks": View(later("Tasks"), WORK_KINDS, later("{add} adds a TODO or a plan."), _work),
    "sessions": View(later("Sessions"), MESSAGE_KINDS, _NO_HISTORY, _conversations, _count_conversations),
}
