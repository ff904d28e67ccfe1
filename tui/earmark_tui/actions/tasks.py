"""Working through plans and TODOs."""

from functools import partial

from earmark.item import Item
from earmark.present.menus import Confirm
from earmark.text import _
from earmark_tui.actions.editing import change_each
from earmark_tui.state.browser import browser_of
from earmark_tui.state.dialogs import ask_and_store, show
from earmark_tui.state.picker import Failed, Picker

_SPELLINGS = {"closed": "done", "in_progress": "active"}


def toggle(picker: Picker, status: str, reason: str = "", failed: Failed | None = None) -> None:
    """Gives the chosen items this status, or opens them again if they all have it."""
    items = picker.chosen()
    wanted = "open" if _all_have(items, status) else status

    def apply() -> None:
        change_each(
            picker, items, lambda item: picker.memory.records.set_status(item, wanted, reason), failed=failed
        )

    def count_open_tasks() -> int:
        ending = {item.id for item in items}
        tasks = [task for plan in plans for task in picker.memory.plans.holding(plan).open_tasks]
        return len([task for task in tasks if task.id not in ending])

    def ask(count: int) -> None:
        if count:
            question = _("Close this plan?") if wanted == "done" else _("Cancel this plan?")
            show(picker, Confirm(question, apply, _("Tasks not done: {count}", count=count), plans))
        else:
            apply()

    plans = [item for item in items if item.kind == "plan"]
    if wanted not in ("open", "done") and any(item.kind == "todo" for item in items):
        picker.tell(_("A TODO is only open or done. The tasks of a plan have more states."), "warning")
    elif plans and wanted in ("done", "cancelled"):
        picker.work(count_open_tasks, ask)
    else:
        apply()


def activate_hint(picker: Picker) -> str:
    """A TODO has no such state."""
    return "" if any(item.kind == "todo" for item in picker.chosen()) else _("activate")


def block(picker: Picker) -> None:
    items = picker.chosen()
    if _all_have(items, "blocked") or any(item.kind == "todo" for item in items):
        toggle(picker, "blocked")
    else:
        ask_and_store(picker, _("What blocks it?"), partial(toggle, picker, "blocked"), allows_blank=True)


def reorder(picker: Picker, item: Item, step: int) -> None:
    picker.change(lambda: picker.memory.records.move(item, step), browser_of(picker).want)


def _all_have(items: list[Item], status: str) -> bool:
    return all(_SPELLINGS.get(item.status or "", item.status) == status for item in items)
