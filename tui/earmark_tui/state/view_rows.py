"""How each view gets its rows. All of this runs on the worker."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from earmark import clock
from earmark.item import Item, derived_id
from earmark.memory import Memory
from earmark.search.query import Query, Scope
from earmark.text import _
from earmark_tui.display_kinds import CHECKLIST
from earmark_tui.state.listing import MAX_ROWS, Page, Row
from earmark_tui.views import View

if TYPE_CHECKING:
    from earmark.memory import Plan

# By their id, the plans that have been read while only the query changed.
KnownPlans = dict[str, "Plan"]

# The order of the Tasks view: open plans by their state, then these.
_PLAN_RANKS: dict[str | None, int] = {"active": 0, "open": 1}
_TODOS_RANK = 2
_FINISHED_RANK = 3
# Further down, partial matches have little to do with the query.
_MOST_RELATED = 20


def read_rows(memory: Memory, view: View, query: Query, known: KnownPlans | None = None) -> Page:
    if view.layout == "plans":
        return _plans_and_todos(memory, query, {} if known is None else known)
    if view.layout == "conversations":
        return _conversations(memory, query)
    return _items(memory, query)


def read_nearest_rows(
    memory: Memory, view: View, query: Query, wider: Sequence[Scope], known: KnownPlans
) -> Page:
    """Those of the first scope that has exact matches, or else of the first that has some of the words."""
    best = read_rows(memory, view, query, known)
    for scope in wider:
        if best.exact:
            break
        page = read_rows(memory, view, query._replace(scope=scope), known)
        if page.exact or (_has_words(page) and not _has_words(best)):
            best = page._replace(wider_scope=scope)
    if best.lacks_related and not (best.rows or query.related):
        return read_nearest_rows(memory, view, query._replace(related=True), wider, known)
    return best


def _has_words(page: Page) -> bool:
    """Rows that meaning adds later must not change the scope under the selection."""
    return not all(row.item.is_by_meaning for row in page.rows)


def count_matches(memory: Memory, view: View, query: Query) -> int:
    if view.layout == "conversations":
        return memory.search.count_conversations(query)
    return memory.search.count(query)


def _items(memory: Memory, query: Query) -> Page:
    results = memory.search.find(query)
    related = min(results.related, _MOST_RELATED)
    rows = [Row(item) for item in results.items[: results.exact + related]]
    if query.kinds == ("saved",):
        rows = [row._replace(ordered_by=clock.parse(row.item.details["saved_at"])) for row in rows]
    has_all = query.related and (query.by_meaning or not memory.search.has_meaning)
    lacks_related = not has_all and results.complete and bool(query.text.strip())
    return Page(
        rows,
        results.complete,
        results.marks,
        related=related,
        lacks_related=lacks_related,
        by_meaning=query.by_meaning,
    )


def _conversations(memory: Memory, query: Query) -> Page:
    rows, conversations = [], memory.search.conversations(query)
    for found in conversations:
        item = found.as_item()
        if found.item and found.is_match:
            details = {**item.details, "at": found.item.id}
            item = item._replace(text=f"{item.text}\n\n{found.item.text}", details=details)
        rows.append(Row(item))
    return Page(rows, len(rows) < query.limit, conversations[0].marks if conversations else ())


def _plans_and_todos(memory: Memory, query: Query, known: KnownPlans) -> Page:
    """Open plans with their tasks, then each pi.md's TODOs, then finished plans; each in its own order."""
    results = memory.search.find(query._replace(limit=MAX_ROWS, by_meaning=False))
    found = {item.id: item for item in results.items}
    plans = {
        item.details.get("plan", item.id): item for item in results.items if item.kind in ("plan", "task")
    }
    files = {item.details["file"]: item for item in results.items if item.kind == "todo"}
    groups: list[tuple[int, list[Row]]] = []
    for plan_id, member in plans.items():
        if plan_id not in known:
            known[plan_id] = memory.plans.holding(member)
        plan = known[plan_id]
        tasks = [task for task in plan.tasks if plan_id in found or task.id in found]
        rank = _PLAN_RANKS.get(plan.item.status, _FINISHED_RANK)
        groups.append((rank, [Row(plan.item, progress=(plan.done, plan.total)), *_hanging(tasks)]))
    groups += [(_TODOS_RANK, _checklist(memory, member, found)) for member in files.values()]
    # Any other kind of this view stands on its own.
    groups += [
        (_TODOS_RANK, [Row(item)]) for item in results.items if item.kind not in ("plan", "task", "todo")
    ]
    groups.sort(key=lambda group: group[0])
    return Page([row for _rank, rows in groups for row in rows], marks=results.marks)


def _checklist(memory: Memory, member: Item, found: Mapping[str, Item]) -> list[Row]:
    """A heading for all the TODOs of the member's file, and under it those that were found."""
    todos = [item for item in memory.notes.holding(member).items() if item.kind == "todo"]
    lines = [f"- [{'x' if todo.status == 'done' else ' '}] {todo.text}" for todo in todos]
    heading = Item(
        derived_id(member.details["file"]), CHECKLIST, "\n".join([_("TODOs"), *lines]), cwd=member.cwd
    )
    progress = ([todo.status for todo in todos].count("done"), len(todos))
    return [
        Row(heading, progress=progress),
        *_hanging([found[todo.id] for todo in todos if todo.id in found]),
    ]


def _hanging(items: Sequence[Item]) -> list[Row]:
    return [Row(item, "└─ " if item is items[-1] else "├─ ") for item in items]
