"""What a choice in the menu can lead to."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias


class Row(NamedTuple):
    label: str
    choose: Callable[[], "Step"]
    emoji: str = ""
    value: str = ""
    # Further lines, which make the row a card.
    details: Sequence[str] = ()
    is_done: bool = False
    # A button, as opposed to something that the page lists.
    is_action: bool = False


class Content(NamedTuple):
    title: str
    rows: Sequence[Row] = ()
    # Labels and values, and sentences, that stand above the rows.
    facts: Sequence[tuple[str, str]] = ()
    remarks: Sequence[str] = ()
    selected: int = 0


class Page(NamedTuple):
    # Called anew after every choice.
    read: Callable[[], Content]
    # What Esc does before the page closes; Ctrl+C skips it.
    save: Callable[[], str] | None = None


class Ask(NamedTuple):
    title: str
    submit: Callable[[str], "Step"]
    text: str = ""


class Confirm(NamedTuple):
    question: str
    consequence: str
    accept: Callable[[], "Step"]


class Paste(NamedTuple):
    """Ends the menu, and puts the text into the draft."""

    text: str


class Back(NamedTuple):
    notice: str = ""


# A text is a notice to show on the same page.
Step: TypeAlias = Page | Ask | Confirm | Paste | Back | str
