"""Plans and their tasks. `Records` sets their status and order."""

from collections.abc import Sequence

from earmark.backend import Backend
from earmark.item import Item
from earmark.operations.lookup import Lookup
from earmark.stores.workspace.plans import Plan, StoredPlans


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

    def _own(self) -> StoredPlans:
        """While the workspace is off, "no plan is active" would hide the reason."""
        self._backend.table.refuse_if_closed()
        return self._backend.workspace.plans
