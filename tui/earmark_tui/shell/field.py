"""Text that is being typed, with the editing keys of a shell."""

import re
from collections.abc import Callable

from earmark.text import clean_query, printable
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line


class Field:
    def __init__(self, text: str = "", *, multiline: bool = False) -> None:
        self.multiline = multiline
        self.text = text if multiline else clean_query(text)
        self.cursor = len(self.text)
        # The width at which it was last drawn, which decides what Up and Down mean.
        self.room = 80
        self._earlier: list[tuple[str, int]] = []

    def set(self, text: str) -> None:
        self._replace(0, len(self.text), text)

    def insert(self, text: str) -> None:
        self._replace(self.cursor, self.cursor, printable(text) if self.multiline else clean_query(text))

    def press(self, key: str) -> bool:
        """Types or edits, and says whether the key meant anything here."""
        if len(key) == 1 or key == "space":
            self.insert(" " if key == "space" else key)
        elif key in _MOVES:
            self.cursor = _MOVES[key](self)
        elif key in _DELETIONS:
            start, end = sorted((self.cursor, _DELETIONS[key](self)))
            self._replace(start, end, "")
        elif self.multiline and key in _MULTILINE:
            _MULTILINE[key](self)
        else:
            return False
        return True

    def view(self, room: int) -> tuple[Line, int]:
        """The stretch of a one-line field that holds the cursor, and the cursor's column in it."""
        start = self.cursor - cells.fitting(self.text[: self.cursor][::-1], room - 1)
        return cells.cut([("", self.text[start:])], room), cells.text_width(self.text[start : self.cursor])

    def wrapped(self, room: int) -> tuple[list[Line], int, int]:
        """All rows of a multiline field, and the cursor's column and row."""
        self.room = room
        spans, row = self._rows()
        shown = self._shown()
        lines = [[("", shown[start:end])] for start, end in spans]
        return lines, cells.text_width(shown[spans[row][0] : self.cursor]), row

    def _shown(self) -> str:
        return re.sub("[^\n]+", lambda line: clean_query(line[0]), self.text)

    def _rows(self) -> tuple[list[tuple[int, int]], int]:
        spans, offset = [], 0
        for line in self._shown().split("\n"):
            spans += [(offset + start, offset + end) for start, end in cells.breaks(line, self.room)]
            offset += len(line) + 1
        return spans, sum(start <= self.cursor for start, _ in spans) - 1

    def _move_rows(self, step: int) -> None:
        spans, row = self._rows()
        column = cells.text_width(self.text[spans[row][0] : self.cursor])
        start, end = spans[max(0, min(row + step, len(spans) - 1))]
        is_wrapped = self.text[end : end + 1] not in ("\n", "")
        self.cursor = start + cells.fitting(self.text[start : end - is_wrapped], column)

    def _replace(self, start: int, end: int, text: str) -> None:
        if text != self.text[start:end]:
            self._earlier = [*self._earlier[-200:], (self.text, self.cursor)]
        self.text = self.text[:start] + text + self.text[end:]
        self.cursor = start + len(text)

    def _undo(self) -> None:
        if self._earlier:
            self.text, self.cursor = self._earlier.pop()

    def _left(self) -> int:
        return max(0, self.cursor - 1)

    def _right(self) -> int:
        return min(len(self.text), self.cursor + 1)

    def _line_start(self) -> int:
        return self.text.rfind("\n", 0, self.cursor) + 1

    def _line_end(self) -> int:
        return (self.text + "\n").index("\n", self.cursor)

    def _word_start(self, word: str = r"\W*\w*") -> int:
        return self.cursor - _length(word, self.text[: self.cursor][::-1])

    def _word_end(self) -> int:
        return self.cursor + _length(r"\W*\w*", self.text[self.cursor :])


def _length(pattern: str, text: str) -> int:
    found = re.match(pattern, text)
    return found.end() if found else 0


_MOVES: dict[str, Callable[[Field], int]] = {
    **dict.fromkeys(("left", "ctrl+b"), Field._left),
    **dict.fromkeys(("right", "ctrl+f"), Field._right),
    **dict.fromkeys(("home", "ctrl+a"), Field._line_start),
    **dict.fromkeys(("end", "ctrl+e"), Field._line_end),
    **dict.fromkeys(("alt+b", "alt+left", "ctrl+left"), Field._word_start),
    **dict.fromkeys(("alt+f", "alt+right", "ctrl+right"), Field._word_end),
}
# Each gives the far end of what it deletes.
_DELETIONS: dict[str, Callable[[Field], int]] = {
    "backspace": Field._left,
    **dict.fromkeys(("delete", "ctrl+d"), Field._right),
    "ctrl+u": Field._line_start,
    "ctrl+k": Field._line_end,
    "ctrl+w": lambda field: field._word_start(r"\s*\S*"),
    "alt+backspace": Field._word_start,
    "alt+d": Field._word_end,
}
_MULTILINE: dict[str, Callable[[Field], None]] = {
    "enter": lambda field: field.insert("\n"),
    **dict.fromkeys(("up", "ctrl+p"), lambda field: field._move_rows(-1)),
    **dict.fromkeys(("down", "ctrl+n"), lambda field: field._move_rows(1)),
    "pageup": lambda field: field._move_rows(-10),
    "pagedown": lambda field: field._move_rows(10),
    "ctrl+z": Field._undo,
}
