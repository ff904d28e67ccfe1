"""What every screen has in common."""

from collections.abc import Callable, Mapping

from earmark.item import Item
from earmark_tui.state.field import Field

# More rows than any screen holds: a move this long goes to the very start or end.
FAR = 1_000_000_000


def identity(item: Item) -> str:
    """Stays the same when a message is saved or unsaved."""
    return item.message_id or item.id


class Screen:
    # The actions that the footer offers, most wanted first.
    hints: tuple[str, ...] = ()
    # A dialog is drawn over the screen below it.
    is_dialog = False
    # Whether its items are as they are stored now, and so can be changed.
    is_live = True
    uses_marks = False

    def __init__(self, field: Field | None = None) -> None:
        self.field = field
        if field:
            field.on_change = self.typed
        self.has_loaded = True
        # While it is, keys that act on the selection wait.
        self.is_loading = False
        # The rows in view when it was last drawn.
        self.page = 10

    @property
    def current(self) -> Item | None:
        return None

    @property
    def awaits_index(self) -> bool:
        """Whether it is empty only because transcripts are still being read."""
        return False

    @property
    def has_unsaved_text(self) -> bool:
        return False

    def reload(self, *, quietly: bool = False) -> None:
        """Reads its content again. Meanwhile keys act on the old content only if `quietly`."""

    def replace(self, before: Item, after: Item) -> None:
        """Follows an item whose id an edit may have changed."""

    def next_item(self, step: int) -> None:
        self.move(step)

    def move(self, rows: int) -> None:
        """Moves the selection down, or up if negative."""

    def accept(self) -> None:
        """What Enter does."""

    def may_close(self) -> bool:
        """Asked on Esc. A screen that has something to do first does it, and may stay."""
        return True

    def hint_words(self) -> Mapping[str, str]:
        """The footer's words for actions, by name, where they are not the usual ones."""
        return {}

    def before_key(self) -> None:
        """Hears that a key has been pressed, before it is held back or run."""

    def typed(self) -> None:
        """Hears that the field's text has changed."""

    def overrides(self) -> Mapping[str, Callable[[], object]]:
        """Keys that it takes just now, ahead of the key table."""
        return {}

    def paste(self, text: str) -> None:
        if self.field:
            self.field.insert(text)
