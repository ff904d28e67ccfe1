"""Shows the first screen and answers the first keys while prompt_toolkit is still being imported."""

import contextlib
import re

from earmark_tui.draw import edges, header, lists, texts
from earmark_tui.draw.panes import bar_line
from earmark_tui.program import PickerProgram
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.shell.host import TerminalHost
from earmark_tui.state.browser import Browser

# How long a frame waits for its rows.
_ROWS_SECONDS = 0.4
_PLAIN_INPUT = r"(?P<letters>[ -~]+)|(?P<down>\x1b\[B)|(?P<reply>\x1b\]11;[ -~]*(?:\x07|\x1b\\))"


class EarlyKeys:
    """Knows only letters and Down. From the first other key on, all is left in `request.typed`, in order."""

    def __init__(self, program: PickerProgram, host: TerminalHost) -> None:
        self._program = program
        self._browser = program.browser
        self._host = host
        self._is_painted = False

    def answer(self) -> None:
        has_changed = self._take_waiting()
        if has_changed or not self._is_painted:
            self._wait_for_rows()
            terminal, self._is_painted = self._host.terminal, True
            terminal.paint(_early_frame(self._browser, *terminal.size()))

    def _take_waiting(self) -> bool:
        program = self._program
        typed = program.request.typed
        # The application will meet a lost terminal too, and knows what to do.
        with contextlib.suppress(OSError, EOFError):
            typed += self._host.terminal.read()
        rest = typed
        while (piece := re.match(_PLAIN_INPUT, rest)) and self._take(piece):
            rest = rest[piece.end() :]
        program.request = program.request._replace(typed=rest)
        return rest != typed

    def _take(self, piece: re.Match[str]) -> bool:
        if piece["reply"]:
            self._host.terminal.theme.take_reply(piece[0])
            return True
        if self._program.request.at:
            return False
        if piece["letters"]:
            self._browser.field.type_early(piece[0])
            return True
        self._wait_for_rows()
        action = self._program.keymap.action_for(self._program, "down")
        is_ready = not (self._browser.is_loading or self._browser.awaits_index or self._browser.overrides())
        if not (is_ready and action and action.name == "down"):
            return False
        action.run(self._program)
        return True

    def _wait_for_rows(self) -> None:
        self._host.deliver(until=lambda: not self._browser.is_loading, seconds=_ROWS_SECONDS)


def _early_frame(browser: Browser, width: int, height: int) -> list[Line]:
    if edges.is_too_small(width, height):
        return edges.too_small(width, height).lines
    bars = header.browser_bars(browser, width)
    query = [*header.field_label(browser.field_label(), width), ("", browser.field.text)]
    division = lists.divide(browser, width, height)
    body = lists.rows(browser, division.width, division.height).lines
    if division.place == "beside":
        preview = texts.preview(browser, width - division.width, division.height).lines
        body = [left + right for left, right in zip(body, preview, strict=True)]
    elif division.place == "below":
        body += texts.preview(browser, width, lists.body_height(browser, height) - division.height).lines
    return [
        bar_line(bars.top),
        cells.spread(query, bar_line(bars.beside_query), width),
        *body,
        bar_line(edges.footer(browser.picker, width)),
    ]
