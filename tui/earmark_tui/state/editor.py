"""The screen on which a record is written or corrected."""

from collections.abc import Sequence

from earmark.item import Item
from earmark.present.menus import Confirm
from earmark.text import _
from earmark_tui.shell.field import Field
from earmark_tui.state.dialogs import show
from earmark_tui.state.picker import Picker
from earmark_tui.state.screen import Screen


class Editor(Screen):
    hints = ("store", "next-kind", "external-editor", "back")
    field: Field

    def __init__(
        self,
        picker: Picker,
        text: str,
        kinds: Sequence[str],
        *,
        original: Item | None = None,
        source: Item | None = None,
        plan: Item | None = None,
    ) -> None:
        super().__init__(Field(text, multiline=True))
        self.picker = picker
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

    def may_close(self) -> bool:
        if self.field.text == self._text_at_start:
            return True
        show(self.picker, Confirm(_("Discard your changes?"), self.picker.close))
        return False
