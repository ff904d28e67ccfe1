"""Plans and their tasks. `Records` sets the status and the order of one that is at hand."""

import re
from collections.abc import Sequence

from earmark.backend import Backend
from earmark.errors import NotFound, Refused
from earmark.item import Item
from earmark.operations.lookup import Lookup
from earmark.stores.workspace.plans import Plan, StoredPlans
from earmark.text.clean import one_line, preview
from earmark.text.words import fold

_MAX_LISTED = 10
# A longer one may be the start of an id.
_NUMBER = r"#?(\d\d?)"


class Plans:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def active(self) -> Plan | None:
        return self._own().active()

    def listed(self, *, finished_too: bool = False) -> list[Plan]:
        """The active one first, then the open ones, each group newest first."""
        return self._backend.workspace.plans.listed(finished_too=finished_too)

    def get(self, id_or_prefix: str = "") -> Plan:
        """By its own id or one of its tasks'. Without an id, the active plan."""
        if not id_or_prefix:
            return self._own().holding(None)
        return self.holding(Lookup(self._backend).item(id_or_prefix, "plan", "task"))

    def holding(self, item: Item) -> Plan:
        """The plan of a task, or the plan itself."""
        return self._backend.home_of(item).workspace.plans.holding(item)

    def of(self, item: Item) -> Plan | None:
        """Like `holding`, but None for an item that belongs to no plan, such as a TODO."""
        return self.holding(item) if item.kind in ("plan", "task") else None

    def create(self, text: str, tasks: Sequence[str] = ()) -> Plan:
        """The new plan becomes the active one."""
        return self._own().create(text, tasks)

    def add_tasks(self, tasks: Sequence[str], plan_id: str = "") -> list[Item]:
        plan = self.get(plan_id).item
        return self._backend.home_of(plan).workspace.plans.add_tasks(tasks, plan)

    def set_status(self, kind: str, status: str, name: str = "", rest: str = "") -> Item:
        """Of the plan or task that a person names: by id, by its number in the active plan, or by its words.

        Without a name it is the active plan, or that plan's next task. `rest` is the reason, but words run on
        into it where a status needs none.
        """
        name = name.strip()
        try:
            item = self._named(kind, name)
        except NotFound as missing:
            if not name or re.fullmatch(_NUMBER, name):
                raise
            if status not in ("blocked", "cancelled"):
                name, rest = f"{name} {rest}", ""
            found = self._with_words(kind, status, name)
            if found is None:
                raise NotFound(f"No {kind} has the words {preview(name, 60)!r}. {missing}") from None
            item = found
        return self._backend.store_of(item).set_status(item, status, rest)

    def _named(self, kind: str, name: str) -> Item:
        if kind == "plan":
            return Lookup(self._backend).item(name, "plan") if name else self.get().item
        if not name:
            if task := self.get().next_task:
                return task
            raise NotFound("The active plan has no next task. Name one by its number or its words.")
        if place := re.fullmatch(_NUMBER, name):
            tasks = self.get().tasks
            if not 1 <= int(place[1]) <= len(tasks):
                raise NotFound(f"The active plan has no task {place[1]}: it has {len(tasks)}.")
            return tasks[int(place[1]) - 1]
        return Lookup(self._backend).item(name, "task", "todo")

    def _with_words(self, kind: str, status: str, words: str) -> Item | None:
        """The active plan's tasks come first, then those of the other open plans, then the TODOs."""
        wanted = fold(one_line(words))
        if kind == "plan":
            groups = [[plan.item for plan in self.listed(finished_too=too)] for too in (False, True)]
        else:
            active, notes = self.active(), self._backend.notes
            groups = [active.tasks if active else [], [task for plan in self.listed() for task in plan.tasks]]
            if notes.is_usable:
                groups.append(notes.todos())
        for items in groups:
            found = [item for item in items if all(word in fold(item.text) for word in wanted.split())]
            found = [item for item in found if fold(one_line(item.text)) == wanted] or found
            found = [item for item in found if item.status != status] or found
            if len(found) > 1:
                lines = [f"  {item.short_id}  {preview(item.text, 60)}" for item in found[:_MAX_LISTED]]
                raise Refused(
                    "\n".join([f"More than one {kind} has those words. Give more, or an id:", *lines])
                )
            if found:
                return found[0]
        return None

    def _own(self) -> StoredPlans:
        """While the workspace is off, "no plan is active" would hide the reason."""
        self._backend.table.refuse_if_closed()
        return self._backend.workspace.plans
