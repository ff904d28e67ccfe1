"""A window onto one text or a whole conversation. It walks row by row, so length costs nothing."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from earmark.item import Item
from earmark.text.fences import CodeBlock
from earmark_tui.display_kinds import FOLD
from earmark_tui.text.document import Document

# In a conversation, these two lines stand before each message.
GAP, HEADING = -2, -1


class Place(NamedTuple):
    section: int
    line: int
    row: int = 0


class Scroll:
    def __init__(self, items: Sequence[Item], marks: tuple[str, ...] = (), *, headed: bool = False) -> None:
        self.items = items
        self.marks = marks
        self.headed = headed
        self.top = self.start
        self.room = 80
        self.height = 20
        self._documents: dict[int, Document] = {}

    @property
    def start(self) -> Place:
        return Place(0, HEADING if self.headed else 0)

    @property
    def end(self) -> Place:
        return self.last_row(len(self.items) - 1)

    def document(self, section: int) -> Document:
        if section not in self._documents:
            self._documents[section] = Document(self.items[section], self.marks)
        return self._documents[section]

    def set_marks(self, marks: tuple[str, ...]) -> None:
        self.marks, self._documents = marks, {}

    def resize(self, room: int, height: int) -> None:
        self.room, self.height = max(1, room), max(1, height)
        self.top = self.valid(self.top)

    def valid(self, place: Place) -> Place:
        """The nearest place that exists, after the width or the text has changed."""
        section = min(place.section, len(self.items) - 1)
        line = min(place.line, len(self.document(section).lines) - 1)
        return Place(section, line, min(place.row, self._row_count(section, line) - 1))

    def last_row(self, section: int, line: int | None = None) -> Place:
        line = len(self.document(section).lines) - 1 if line is None else line
        return Place(section, line, self._row_count(section, line) - 1)

    def visible(self) -> list[Place]:
        return [self.top, *islice(self._walk(self.top, 1), self.height - 1)]

    def share(self, place: Place) -> float:
        """Roughly how far down the place is, from 0 to 1."""
        row = place.row / self._row_count(place.section, place.line)
        lines = (max(0, place.line) + row) / len(self.document(place.section).lines)
        return (place.section + lines) / len(self.items)

    def uncoloured(self) -> list[tuple[Document, CodeBlock]]:
        sections = dict.fromkeys(place.section for place in self.visible())
        return [
            (document, piece) for document in map(self.document, sections) for piece in document.uncoloured
        ]

    def moved(self, place: Place, rows: int) -> Place:
        return [place, *islice(self._walk(place, 1 if rows > 0 else -1), abs(rows))][-1]

    def scroll(self, rows: int) -> None:
        """Stops when the last row is at the bottom."""
        self.top = self.moved(self.top, rows)
        self.top = self.moved(self.top, len(self.visible()) - self.height)

    def reveal(self, place: Place, margin: int) -> None:
        """Scrolls as little as shows the place with `margin` rows around it."""
        margin = min(margin, (self.height - 1) // 2)
        self.top = min(self.top, self.moved(place, -margin))
        self.top = max(self.top, self.moved(self.moved(place, margin), 1 - self.height))

    def jump_to(self, place: Place) -> None:
        """Puts a place that is out of view near the top."""
        if place not in self.visible():
            self.top = place
            self.scroll(-(self.height // 4))

    def best_match(self, section: int) -> Place | None:
        document = self.document(section)
        line = document.best_line
        return None if line is None else Place(section, line, document.matching_rows(line, self.room)[0])

    def matches(self, place: Place, step: int) -> Iterator[Place]:
        """The rows that hold a match, from after `place` onwards or backwards."""
        if not self.marks:
            return
        for section in range(place.section, len(self.items) if step > 0 else -1, step):
            document = self.document(section)
            for line in document.matching_lines[::step]:
                if section != place.section or (line - place.line) * step >= 0:
                    rows = (
                        Place(section, line, row) for row in document.matching_rows(line, self.room)[::step]
                    )
                    yield from (row for row in rows if (row > place if step > 0 else row < place))

    def _row_count(self, section: int, line: int) -> int:
        return 1 if line < 0 else self.document(section).row_count(line, self.room)

    def _walk(self, place: Place, step: int) -> Iterator[Place]:
        while following := self._after(place) if step > 0 else self._before(place):
            yield (place := following)

    def _after(self, place: Place) -> Place | None:
        section, line, row = place
        if row + 1 < self._row_count(section, line):
            return Place(section, line, row + 1)
        if line + 1 < len(self.document(section).lines):
            return Place(section, line + 1)
        return Place(section + 1, self._first_line(section + 1)) if section + 1 < len(self.items) else None

    def _before(self, place: Place) -> Place | None:
        section, line, row = place
        if place <= self.start:
            return None
        if row:
            return Place(section, line, row - 1)
        if line <= self._first_line(section):
            return self.last_row(section - 1)
        return self.last_row(section, line - 1)

    def _first_line(self, section: int) -> int:
        """A fold stands close under the message that led to it."""
        return HEADING if self.items[section].kind == FOLD else GAP
