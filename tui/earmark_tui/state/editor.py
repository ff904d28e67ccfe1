"""The screen on which a record is written or corrected."""

from collections.abc import Callable, Sequence

from earmark.item import Item
from earmark_tui.state.dialogs import may_drop_text
from earmark_tui.state.field import Field
from earmark_tui.state.picker import Picker
from earmark_tui.state.screen import Screen


class Editor(Screen):
    hints = ("store", "next-kind", "external-editor", "back")
    field: Field

    def __init__(
        self,
        picker: Picker,
        text_for: Callable[[str], str],
        kinds: Sequence[str],
        *,
        original: Item | None = None,
        source: Item | None = None,
        plan: Item | None = None,
        store: Callable[[str], None] | None = None,
    ) -> None:
        """`text_for` gives the text to start from, for a kind."""
        kind = original.kind if original else kinds[0]
        super().__init__(Field(text_for(kind), multiline=True))
        self.picker = picker
        self.kinds = kinds
        self.kind = kind
        # The record as it was read, if this edits one. Storing fails if it has changed since.
        self.original = original
        # What a new record is made from and linked back to, and the plan that a new task would join.
        self.source = source
        self.plan = plan
        # Takes the text, if that is not stored as any record is.
        self.store = store
        self._text_for = text_for
        self._text_at_start = self.field.text
        self._place_cursor()

    @property
    def has_unsaved_text(self) -> bool:
        is_other_kind = self.original is not None and self.kind != self.original.kind
        return is_other_kind or self.field.text != self._text_at_start

    def turn_kind(self, step: int) -> None:
        self.kind = self.kinds[(self.kinds.index(self.kind) + step) % len(self.kinds)]
        if self.field.text == self._text_at_start:
            self.field.set(self._text_for(self.kind))
            self._text_at_start = self.field.text
            self._place_cursor()

    def _place_cursor(self) -> None:
        """An entry made of an answer opens at its title, and a record with files before their line."""
        text = self.field.text
        statement = self.picker.memory.writing.statement_in(self.kind, text)
        if self.source and statement is None and "\n" in text:
            self.field.buffer.cursor_position = text.index("\n")
        elif statement and statement.files is not None:
            self.field.buffer.cursor_position = text.rindex("\n")

    def may_close(self) -> bool:
        return may_drop_text(self.picker)
