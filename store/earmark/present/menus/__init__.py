"""Menus as data. Each menu is imported when it is opened, since the picker's first frame needs only the model."""

from earmark.memory import Memory
from earmark.present.menus.model import (
    Back,
    Choice,
    Confirm,
    Content,
    Menu,
    Notice,
    Paste,
    Prompt,
    Step,
    one_of,
)

__all__ = [
    "Back",
    "Choice",
    "Confirm",
    "Content",
    "Menu",
    "Notice",
    "Paste",
    "Prompt",
    "Step",
    "notes_menu",
    "one_of",
    "saved_menu",
]


def notes_menu(memory: Memory, page: str) -> Menu:
    """`page` is `menu`, `status`, `sessions`, `todos` or `settings`."""
    from earmark.present.menus.notes import NotesMenu

    return NotesMenu(memory).page(page)


def saved_menu(memory: Memory, query: str, help_text: str) -> Menu:
    """Saving and recalling messages. With a query, it starts at the matches."""
    from earmark.present.menus.saved import SavedMenu

    menu = SavedMenu(memory, help_text)
    return menu.matches(query) if query else menu.main()
