"""Text that is being typed. prompt_toolkit's `Buffer` edits it, but it can be read before that is imported."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from earmark.text import clean_query, printable
from earmark_tui.shell import cells
from earmark_tui.shell.keynames import is_character

if TYPE_CHECKING:
    from prompt_toolkit.buffer import Buffer

# The keys that are left to the library's bindings. Its others would begin chords, or submit and clear the text.
_LINE_KEYS = {
    *("left", "right", "home", "end", "ctrl+a", "ctrl+e", "ctrl+b", "ctrl+f"),
    *("alt+b", "alt+f", "alt+left", "alt+right", "ctrl+left", "ctrl+right"),
    *("backspace", "delete", "ctrl+d", "ctrl+u", "ctrl+k", "ctrl+w", "alt+backspace", "alt+d", "ctrl+delete"),
    *("ctrl+_", "ctrl+j"),
}
ROW_KEYS = {"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1, "pageup": -10, "pagedown": 10}
_MULTILINE_KEYS = {*ROW_KEYS, "enter", "ctrl+z", "ctrl+y", "ctrl+home", "ctrl+end"}
EDITING_KEYS = _LINE_KEYS | _MULTILINE_KEYS


class Field:
    def __init__(self, text: str = "", *, multiline: bool = False) -> None:
        self.multiline = multiline
        self.text = text if multiline else clean_query(text)
        self.cursor = len(self.text)
        self.on_change: Callable[[], None] = lambda: None
        # The width at which it was last wrapped, which decides what Up and Down mean.
        self.room = 80

    @cached_property
    def buffer(self) -> "Buffer":
        from prompt_toolkit.buffer import Buffer
        from prompt_toolkit.document import Document

        return Buffer(
            document=Document(self.text),
            multiline=self.multiline,
            on_text_changed=self._follow,
            on_cursor_position_changed=self._follow,
        )

    def edits_with(self, key: str) -> bool:
        return is_character(key) or key in (EDITING_KEYS if self.multiline else _LINE_KEYS)

    def comes_first(self, key: str) -> bool:
        """Whether the key is the field's even if an action has it. Home and End are, until the cursor is there."""
        ends = {"home": 0, "end": len(self.text)}
        return is_character(key) or self.cursor != ends.get(key, self.cursor)

    def set(self, text: str) -> None:
        self.buffer.save_to_undo_stack()
        self.buffer.text = text
        self.buffer.cursor_position = len(text)

    def type_early(self, letters: str) -> None:
        """Only before `buffer` is first used."""
        self.text += letters
        self.cursor = len(self.text)
        self.on_change()

    def insert(self, text: str) -> None:
        self.buffer.insert_text(printable(text) if self.multiline else clean_query(text))

    def move_rows(self, step: int) -> None:
        """By wrapped rows. The library moves by whole lines, and a paragraph is one line."""
        rows, offset = [], 0
        for line in self.text.split("\n"):
            rows += [(offset + start, offset + end) for start, end in cells.breaks(line, self.room)]
            offset += len(line) + 1
        row = bisect_right(rows, self.cursor, key=lambda span: span[0]) - 1
        column = cells.text_width(self.text[rows[row][0] : self.cursor])
        start, end = rows[max(0, min(row + step, len(rows) - 1))]
        if self.text[end : end + 1] not in ("\n", ""):
            end -= 1
        self.buffer.cursor_position = start + cells.fitting(self.text[start:end], column)

    def _follow(self, buffer: "Buffer") -> None:
        has_changed = buffer.text != self.text
        self.text, self.cursor = buffer.text, buffer.cursor_position
        if has_changed:
            self.on_change()
