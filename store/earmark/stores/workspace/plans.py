"""Plans and their tasks. At most one plan is active."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from earmark import clock
from earmark.errors import NotFound, Refused
from earmark.item import Item
from earmark.stores.checks import checked_reason, checked_text, checked_word
from earmark.stores.workspace.items import ItemTable
from earmark.stores.workspace.model import (
    LIVE,
    OPEN_PLAN_STATES,
    OPEN_TASK_STATES,
    PLAN_STATES,
    TASK_STATES,
    Record,
)
from earmark.text.clean import preview

MAX_TASKS = 1000

_COMMON_SPELLINGS = {"canceled": "cancelled"}
_SPELLINGS = {
    "plan": _COMMON_SPELLINGS | {"done": "closed", "completed": "closed"},
    "task": _COMMON_SPELLINGS | {"open": "pending", "active": "in_progress", "completed": "done"},
}
_STATES = {"plan": PLAN_STATES, "task": TASK_STATES}


class Plan(NamedTuple):
    # The first line of its text is the title, the rest the goal.
    item: Item
    tasks: list[Item]

    @property
    def title(self) -> str:
        return self.item.text.partition("\n")[0]

    @property
    def goal(self) -> str:
        return self.item.text.partition("\n")[2].strip()

    @property
    def done(self) -> int:
        return sum(task.status == "done" for task in self.tasks)

    @property
    def total(self) -> int:
        return sum(task.status != "cancelled" for task in self.tasks)

    @property
    def open_tasks(self) -> list[Item]:
        return [task for task in self.tasks if task.status in OPEN_TASK_STATES]

    @property
    def next_task(self) -> Item | None:
        """The first in progress, else the first pending. A finished plan has none."""
        if self.item.status not in OPEN_PLAN_STATES:
            return None
        by_state = (
            task for state in ("in_progress", "pending") for task in self.tasks if task.status == state
        )
        return next(by_state, None)

    def to_json(self) -> dict[str, Any]:
        next_id = self.next_task.id if self.next_task else None
        return self.item.to_json() | {"tasks": [task.to_json() for task in self.tasks], "next": next_id}


class StoredPlans:
    def __init__(self, table: ItemTable) -> None:
        self._table = table

    def active(self) -> Plan | None:
        return next(iter(self._select("status = 'active' ORDER BY updated DESC LIMIT 1")), None)

    def listed(self, *, finished_too: bool = False) -> list[Plan]:
        """The active one first, then the open ones, each group newest first."""
        wanted = "1" if finished_too else "status IN ('active', 'open')"
        return self._select(
            f"{wanted} ORDER BY status != 'active', status != 'open', created DESC, rowid DESC"
        )

    def holding(self, item: Item | None) -> Plan:
        """The plan of a task, or the plan itself. Without an item, the active plan."""
        if item is None:
            plan = self.active()
            if plan is None:
                raise NotFound("No plan is active. Create or activate one.")
            return plan
        plans = self._select("id = ?", item.details.get("plan", item.id))
        if not plans:
            raise NotFound(f"The {item.kind} {item.short_id} was removed meanwhile.")
        return plans[0]

    def create(self, text: str, tasks: Sequence[str] = ()) -> Plan:
        """The new plan becomes the active one."""
        text, steps = checked_text(text, "The plan's title"), _checked_tasks(tasks)
        with self._table.writing():
            self._set_aside_active()
            plan = Plan(self._table.item(self._table.add("plan", text, status="active")), [])
            return plan._replace(tasks=self._append(plan, steps))

    def add_tasks(self, tasks: Sequence[str], to: Item | None = None) -> list[Item]:
        steps, found = _checked_tasks(tasks), self.holding(to)
        with self._table.writing():
            plan = self.holding(found.item)
            if plan.item.status not in OPEN_PLAN_STATES:
                raise Refused(f"Plan {plan.item.short_id} is {plan.item.status}. Activate it to add tasks.")
            return self._append(plan, steps)

    def set_status(self, item: Item, status: str, reason: str = "") -> Item:
        """Of a plan or a task."""
        status, reason = _checked_status(item.kind, status), checked_reason(reason)
        if status == "blocked" and not reason:
            raise Refused("Say why the task is blocked, so that the next conversation knows what to clear.")
        with self._table.changing(item) as record:
            details = {name: value for name, value in record.details.items() if name != "reason"}
            if reason:
                details["reason"] = reason
            if record.status != status or (reason and details != record.details):
                if status == "active":
                    self._set_aside_active()
                record = self._table.change(
                    record, status, reason, status=status, details=details, time=clock.now()
                )
            return self._table.item(record)

    def move(self, task: Item, offset: int) -> Item:
        """Moves a task by so many places, stopping at either end of its plan."""
        with self._table.changing(task) as record:
            order = self._tasks(record.plan)
            place = next(index for index, other in enumerate(order) if other.id == record.id)
            order.insert(min(max(place + offset, 0), len(order) - 1), order.pop(place))
            for position, other in enumerate(order, 1):
                self._table.change(other, "moved", position=position)
            return self._table.items("id = ?", record.id)[0]

    def _select(self, condition: str, *values: str) -> list[Plan]:
        table = self._table
        with table.reading():
            plans = table.items(f"kind = 'plan' AND {LIVE} AND {condition}", *values)
            return [Plan(plan, [table.item(task) for task in self._tasks(plan.id)]) for plan in plans]

    def _tasks(self, plan_id: str | None) -> list[Record]:
        return self._table.select(f"plan = ? AND {LIVE} ORDER BY position, created, id", plan_id)

    def _append(self, plan: Plan, steps: Sequence[str]) -> list[Item]:
        if len(plan.tasks) + len(steps) > MAX_TASKS:
            raise Refused(f"A plan can have {MAX_TASKS:,} tasks. Start another plan.")
        # The trash counts too, so that a restored task finds its place free.
        [(last,)] = self._table.query("SELECT max(position) FROM records WHERE plan = ?", plan.item.id)
        added = [
            self._table.add("task", step, status="pending", plan=plan.item.id, position=position)
            for position, step in enumerate(steps, int(last or 0) + 1)
        ]
        return [self._table.item(task) for task in added]

    def _set_aside_active(self) -> None:
        for plan in self._table.select(f"kind = 'plan' AND status = 'active' AND {LIVE}"):
            self._table.change(plan, "open", "another plan became active", status="open")


def _checked_tasks(tasks: Sequence[str]) -> list[str]:
    if len(tasks) > MAX_TASKS:
        raise Refused(
            f"A plan can have {MAX_TASKS:,} tasks, not {len(tasks):,}. Split it into several plans."
        )
    return [checked_text(task, "A task") for task in tasks]


def _checked_status(kind: str, status: str) -> str:
    word = checked_word(status, "The status")
    word = _SPELLINGS[kind].get(word, word)
    if word not in _STATES[kind]:
        raise Refused(f"A {kind} cannot be {preview(status, 40)!r}. Choose from: {', '.join(_STATES[kind])}.")
    return word
