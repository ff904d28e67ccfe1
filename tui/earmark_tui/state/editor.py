"""The screen on which a record is written or corrected."""

from collections.abc import Sequence

from earmark.item import Item
from earmark.text import _
from earmark_tui.state.dialogs import ask_before_losing
from earmark_tui.state.field import Field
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
        self._text_at_start = text

    @property
    def has_unsaved_text(self) -> bool:
        return self.field.text != self._text_at_start

    def turn_kind(self, step: int) -> None:
        self.kind = self.kinds[(self.kinds.index(self.kind) + step) % len(self.kinds)]

    def may_close(self) -> bool:
        if not self.has_unsaved_text:
            return True
        ask_before_losing(self.picker, _("Discard your changes?"), self.picker.close)
        return False
