"""Screens that ask: a question, a line of text, a choice, or a text to edit."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from earmark.item import Item
from earmark.text.translate import _
from earmark_tui.shell.field import Field
from earmark_tui.state.screen import Screen

if TYPE_CHECKING:
    from earmark_tui.state.picker import Picker


class Confirm(Screen):
    is_dialog = True
    hints = ("yes", "no")

    def __init__(
        self,
        picker: "Picker",
        question: str,
        agreed: Callable[[], None],
        items: Sequence[Item] = (),
        consequence: str = "",
        *,
        is_final: bool = False,
    ) -> None:
        super().__init__(picker)
        self.question = question
        self.items = items
        self.consequence = consequence
        # What cannot be undone is not agreed to by a stray Enter.
        self.is_final = is_final
        self._agreed = agreed

    def agree(self) -> None:
        self.picker.close()
        self._agreed()

    def accept(self) -> None:
        if not self.is_final:
            self.agree()


class Prompt(Screen):
    is_dialog = True
    hints = ("accept", "back")
    field: Field

    def __init__(self, picker: "Picker", title: str, entered: Callable[[str], None], text: str = "") -> None:
        super().__init__(picker, Field(text))
        self.title = title
        self._entered = entered

    def accept(self) -> None:
        self.picker.close()
        self._entered(self.field.text)


class Choice(NamedTuple):
    label: str
    run: Callable[[], None]
    # As shown beside it.
    keys: str = ""
    group: str = ""
    is_available: bool = True
    # More words to find it by.
    aliases: str = ""


class Menu(Screen):
    """With a field it is searched; without one, `shortcuts` run a choice by a single key."""

    is_dialog = True
    hints = ("accept", "back")

    def __init__(
        self,
        picker: "Picker",
        title: str,
        choices: Sequence[Choice],
        field: Field | None = None,
        shortcuts: dict[str, Callable[[], None]] | None = None,
    ) -> None:
        super().__init__(picker, field)
        self.title = title
        self.shown = self._choices = choices
        self.size = len(choices)
        self.index = next((index for index, choice in enumerate(choices) if choice.is_available), 0)
        self.top = 0
        self._shortcuts = shortcuts or {}

    def typed(self) -> None:
        query = self.field.text.casefold() if self.field else ""
        found = [
            choice
            for choice in self._choices
            if all(
                word in f"{choice.label} {choice.keys} {choice.aliases}".casefold() for word in query.split()
            )
        ]
        if query.strip():
            found.sort(key=lambda choice: (not choice.is_available, query not in choice.aliases.split()))
        self.shown, self.index = found, 0

    def move(self, rows: int) -> None:
        self.index = max(0, min(self.index + rows, len(self.shown) - 1))

    def intercept(self, key: str) -> bool:
        if key in self._shortcuts:
            self.picker.close()
            self._shortcuts[key]()
        return key in self._shortcuts

    def accept(self) -> None:
        if self.shown:
            self.choose(self.index)

    def choose(self, index: int) -> None:
        self.picker.close()
        self.shown[index].run()


class Editor(Screen):
    hints = ("store", "next-kind", "external-editor", "back")
    field: Field

    def __init__(
        self,
        picker: "Picker",
        text: str,
        kinds: Sequence[str],
        *,
        original: Item | None = None,
        source: Item | None = None,
        plan: Item | None = None,
    ) -> None:
        super().__init__(picker, Field(text, multiline=True))
        self.kinds = kinds
        self.kind = kinds[0]
        # The record as it was read, if this edits one. Storing fails if it has changed since.
        self.original = original
        # What a new record is made from and linked back to, and the plan that a new task would join.
        self.source = source
        self.plan = plan
        self.top = 0
        self._text_at_start = text

    def move(self, rows: int) -> None:
        for _row in range(abs(rows)):
            self.field.press("down" if rows > 0 else "up")

    def turn_kind(self, step: int) -> None:
        self.kind = self.kinds[(self.kinds.index(self.kind) + step) % len(self.kinds)]

    def leave(self) -> None:
        if self.field.text == self._text_at_start:
            self.picker.close()
        else:
            self.picker.open(Confirm(self.picker, _("Discard your changes?"), self.picker.close))
