"""Completing the filters of the search line, such as `kind:` and `since:`."""

from collections.abc import Sequence

from earmark.search.query import FILTER_VALUES, FILTERS
from earmark_tui.state.field import Field


class Completion:
    def __init__(self, field: Field) -> None:
        self._field = field
        self.index = 0
        # The agents, tags and directories in use, once the library has been asked.
        self.known: dict[str, Sequence[str]] = {}
        self._dismissed: str | None = None

    @property
    def word(self) -> str:
        """The word that ends at the cursor."""
        text, cursor = self._field.text, self._field.cursor
        return "" if text[cursor : cursor + 1].strip() else text[:cursor].rpartition(" ")[2]

    @property
    def filter(self) -> str | None:
        name, colon, _ = self.word.lower().partition(":")
        return name if colon and name in FILTERS else None

    @property
    def is_unknown(self) -> bool:
        return self.filter is not None and self.filter not in FILTER_VALUES and self.filter not in self.known

    @property
    def rest_of_name(self) -> str:
        """What would make the last word a filter's name. Only shown, since `tag` may be just a word."""
        word = self.word
        if len(word) < 2 or self._field.cursor < len(self._field.text):
            return ""
        return next((f"{name}:"[len(word) :] for name in FILTERS if name.startswith(word)), "")

    @property
    def values(self) -> list[str]:
        """The values on offer; none once the typed one is whole."""
        if self.filter is None or self._dismissed == self._field.text:
            return []
        typed = self._typed_value().lower()
        values = FILTER_VALUES.get(self.filter) or self.known.get(self.filter, ())
        if any(value.lower() == typed for value in values):
            return []
        if self.filter == "dir":
            return [value for value in values if typed in value.lower()]
        return [value for value in values if value.lower().startswith(typed)]

    def searchable_text(self) -> str:
        """The line without a half-typed filter, which would match nothing."""
        text, cursor = self._field.text, self._field.cursor
        return text[: cursor - len(self.word)] + text[cursor:] if self.values else text

    def move(self, step: int) -> None:
        self.index = (self.index + step) % len(self.values)

    def accept(self, index: int) -> None:
        value = self.values[index]
        self._field.buffer.delete_before_cursor(len(self._typed_value()))
        self._field.insert(f'"{value}" ' if " " in value else f"{value} ")

    def forget_values(self) -> None:
        if self.filter is None:
            self.known = {}

    def dismiss(self) -> None:
        self._dismissed = self._field.text

    def _typed_value(self) -> str:
        value = self.word.partition(":")[2]
        return value if self.filter == "dir" else value.rpartition(",")[2]
