"""What a menu is, and what a choice in it can lead to. The picker and pi's RPC dialogs each show these."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from earmark.item import Item


class Choice(NamedTuple):
    label: str
    run: Callable[[], "Step"]
    emoji: str = ""
    # Shown beside the label: the value of a setting, a count, or the keys of an action.
    value: str = ""
    # Further lines, which make the choice a card.
    details: Sequence[str] = ()
    is_done: bool = False
    # A button, as opposed to something that the menu lists.
    is_button: bool = False
    is_available: bool = True
    # The heading that it stands under, and more words to find it by.
    group: str = ""
    aliases: str = ""


class Content(NamedTuple):
    title: str
    choices: Sequence[Choice] = ()
    # Labels and values, and sentences, that stand above the choices.
    facts: Sequence[tuple[str, str]] = ()
    remarks: Sequence[str] = ()
    selected: int = 0
    # One word for what choosing does.
    verb: str = ""


class Menu(NamedTuple):
    # Called anew after every choice.
    read: Callable[[], Content]
    # False if it closes as soon as something is chosen.
    stays_open: bool = True
    # Stores what was changed, when the person goes back. Cancelling skips it.
    save: Callable[[], "Notice | None"] | None = None


class Prompt(NamedTuple):
    """Asks for a line of text."""

    title: str
    submit: Callable[[str], "Step"]
    text: str = ""
    placeholder: str = ""
    # Otherwise a blank answer declines.
    allows_blank: bool = False
    # One word for what answering does.
    verb: str = ""


class Confirm(NamedTuple):
    question: str
    accept: Callable[[], "Step"]
    consequence: str = ""
    # What it is about.
    items: Sequence[Item] = ()
    # What cannot be undone needs an explicit yes.
    is_final: bool = False


class Notice(NamedTuple):
    """Something to say, while the menu stays."""

    text: str
    is_warning: bool = False


class Back(NamedTuple):
    notice: Notice | None = None
    # How many menus to leave.
    levels: int = 1


class Paste(NamedTuple):
    """Leaves all menus, and puts the text into the draft."""

    text: str


Step: TypeAlias = Menu | Prompt | Confirm | Notice | Back | Paste | None


def one_of(title: str, choices: Sequence[Choice]) -> Menu:
    """A menu that asks once."""
    return Menu(lambda: Content(title, choices), stays_open=False)
