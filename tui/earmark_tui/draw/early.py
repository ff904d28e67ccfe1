"""The first screen as plain lines, for the one frame that is painted before prompt_toolkit is imported."""

from earmark_tui.draw import edges, header, lists, texts
from earmark_tui.draw.panes import bar_line
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.browser import Browser


def early_frame(browser: Browser, width: int, height: int) -> list[Line]:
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
