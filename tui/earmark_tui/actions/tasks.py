"""Working through plans and TODOs."""

from earmark.item import Item
from earmark.present.menus import Prompt
from earmark.text import _
from earmark_tui.actions.editing import change_each
from earmark_tui.state.browser import browser_of
from earmark_tui.state.dialogs import show
from earmark_tui.state.picker import Picker

_SPELLINGS = {"closed": "done", "in_progress": "active"}


def toggle(picker: Picker, status: str, reason: str = "") -> None:
    """Gives the chosen items this status, or opens them again if they all have it."""
    items = picker.chosen()
    wanted = "open" if _all_have(items, status) else status
    change_each(picker, items, lambda item: picker.memory.records.set_status(item, wanted, reason))


def block(picker: Picker) -> None:
    if _all_have(picker.chosen(), "blocked"):
        toggle(picker, "blocked")
    else:
        show(
            picker,
            Prompt(_("What blocks it?"), lambda reason: toggle(picker, "blocked", reason), allows_blank=True),
        )


def reorder(picker: Picker, item: Item, step: int) -> None:
    picker.change(lambda: picker.memory.records.move(item, step), browser_of(picker).want)


def _all_have(items: list[Item], status: str) -> bool:
    return all(_SPELLINGS.get(item.status or "", item.status) == status for item in items)
