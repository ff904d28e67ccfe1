"""One item's text, as lines that are styled and wrapped on demand."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from earmark.item import Item
from earmark.kinds import ACTION_KINDS
from earmark.text import match_spans, printable
from earmark.text.fences import CodeBlock, code_blocks
from earmark_tui.display_kinds import FOLD, has_title, is_verbatim
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.text import actions, markdown
from earmark_tui.text.markdown import Styled

# Long blocks are coloured in pieces, so that no search waits long behind one.
_PIECE_LINES = 120
_LONGEST_COLOURED_LINE = 1000


class _Laid(NamedTuple):
    styled: Styled
    rows: list[tuple[int, int]]
    matches: list[tuple[int, int]]


class Document:
    def __init__(self, item: Item, marks: tuple[str, ...] = ()) -> None:
        self.item = item
        self.marks = marks
        # As stored, so that a passage is quoted exactly.
        self.lines = item.text.rstrip("\r\n").split("\n")
        # Pieces of code that were drawn before they had colours.
        self.uncoloured: set[CodeBlock] = set()
        self._colours: dict[int, Line] = {}
        self._laid: dict[int, _Laid] = {}
        self._tables: dict[int, Styled | None] = {}
        self._room = 0

    @cached_property
    def blocks(self) -> list[CodeBlock]:
        return code_blocks(self.lines)

    @cached_property
    def _words_by_line(self) -> dict[int, set[str]]:
        """The different words that match in each line that has any."""
        text, starts = self.item.text, list(accumulate(len(line) + 1 for line in self.lines))
        found: dict[int, set[str]] = {}
        for start, end in match_spans(text, self.marks):
            found.setdefault(bisect_right(starts, start), set()).update(text[start:end].lower().split())
        return found

    @property
    def matching_lines(self) -> list[int]:
        return list(self._words_by_line)

    @property
    def best_line(self) -> int | None:
        """The first with the most of the query's words."""
        return max(self._words_by_line, key=lambda line: len(self._words_by_line[line]), default=None)

    def row_count(self, line: int, room: int) -> int:
        return len(self._lay(line, room).rows)

    def matching_rows(self, line: int, room: int) -> list[int]:
        laid = self._lay(line, room)
        ends = [end for _, end in laid.rows]
        return sorted({bisect_right(ends, start) for start, _ in laid.matches}) or [0]

    def row(self, line: int, row: int, room: int) -> Line:
        styled, rows, matches = self._lay(line, room)
        start, end = rows[row]
        inside = [(max(a, start) - start, min(b, end) - start) for a, b in matches if a < end and b > start]
        body = cells.mark(cells.part(styled.body, start, end), inside, "match")
        return [*(styled.hang if row else styled.lead), *body]

    def shown_lines(self, piece: CodeBlock) -> list[str]:
        return [_shown(line) for line in self.lines[piece.start : piece.end]]

    def colour(self, piece: CodeBlock, lines: list[Line]) -> None:
        self.uncoloured.discard(piece)
        for number, line in enumerate(lines, piece.start):
            self._colours[number] = line
            self._laid.pop(number, None)

    def _lay(self, line: int, room: int) -> _Laid:
        if room != self._room:
            self._room, self._laid, self._tables = room, {}, {}
        if line not in self._laid:
            styled = self._styled(line)
            text = cells.plain(styled.body)
            lead = cells.width(styled.lead)
            rows = list(cells.breaks(text, max(1, room - lead), cells.width(styled.hang) - lead))
            self._laid[line] = _Laid(styled, rows, match_spans(text, self.marks))
        return self._laid[line]

    def _table_row(self, line: int) -> Styled | None:
        if line not in self._tables:
            start, end = line, line + 1
            while start and markdown.is_table_row(self.lines[start - 1]):
                start -= 1
            while end < len(self.lines) and markdown.is_table_row(self.lines[end]):
                end += 1
            is_short = end - start <= _PIECE_LINES
            rows = markdown.table(list(map(_shown, self.lines[start:end])), self._room) if is_short else None
            self._tables |= {number: rows[number - start] if rows else None for number in range(start, end)}
        return self._tables[line]

    def _styled(self, line: int) -> Styled:
        text = _shown(self.lines[line])
        if self.item.kind in ACTION_KINDS:
            return actions.styled(self.item, line, text)
        if self.item.kind == FOLD:
            return Styled(cells.cut([("dim", text)], max(1, self._room - 2)), [("", "  ")], [])
        if is_verbatim(self.item):
            return Styled([("", text)], [], [])
        before = bisect_right(self.blocks, line + 1, key=lambda block: block.start)
        block = self.blocks[before - 1] if before else None
        if block is None or line > block.end:
            if markdown.is_table_row(text) and (row := self._table_row(line)):
                return row
            styled = markdown.prose(text)
            is_title = line == 0 and len(self.lines) > 1 and has_title(self.item)
            return styled._replace(body=cells.restyle(styled.body, "bold")) if is_title else styled
        if line < block.start:
            return markdown.fence("╭", _shown(block.language))
        if line == block.end:
            return markdown.fence("╰")
        if block.language and line not in self._colours:
            start = line - (line - block.start) % _PIECE_LINES
            piece = CodeBlock(block.language, start, min(start + _PIECE_LINES, block.end))
            if max(map(len, self.lines[piece.start : piece.end])) <= _LONGEST_COLOURED_LINE:
                self.uncoloured.add(piece)
        return markdown.code(self._colours.get(line, [("", text)]))


def _shown(line: str) -> str:
    return cells.steady(printable(line.rstrip("\r")).replace("\n", " ").expandtabs(4))
