"""The two lines above a list: where one is, and what was typed."""

from functools import partial
from itertools import product
from typing import NamedTuple

from earmark.search.query import Scope
from earmark.text import _, one_line
from earmark_tui.draw.panes import Bar, Button, Pane, bar_line, box, gap, selectable
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.browser import ROLE_NAMES, SCOPE_NAMES, Browser

BRAND = ("bold accent", " earmark ")
_LEAST_FIELD = 16
_COMPLETION_ROWS = 11


class Bars(NamedTuple):
    top: Bar
    beside_query: Bar


def title(name: str, about: str, width: int) -> Bar:
    left = [BRAND, ("dim", "› "), ("bold", one_line(name))]
    right = cells.cut([("dim", about)], max(width // 2, width - cells.width(left) - 3))
    return [Button(cells.spread(left, [("", " "), *right, ("", " ")], width))]


def field_label(label: str, width: int) -> Line:
    return cells.cut([("dim", f" {label} " if label else " ")], width // 2)


def completions(browser: Browser, width: int, height: int) -> Pane:
    completion = browser.completion
    if not completion.values or browser is not browser.picker.screen:
        return Pane([])
    rows = min(len(completion.values), _COMPLETION_ROWS, height - 5)
    top = max(0, completion.index - rows + 1)
    values = [one_line(value) for value in completion.values[top : top + rows]]
    width = min(width, max(12, *map(cells.text_width, values)) + 5)
    lines = [
        selectable([("", f" {value}")], width - 2, top + row == completion.index)
        for row, value in enumerate(values)
    ]

    def click(column: int, row: int) -> None:
        if 1 <= row <= rows and top + row <= len(completion.values):
            completion.accept(top + row - 1)

    return Pane(box(lines, width, rows + 2, border="accent"), click)


def browser_bars(browser: Browser, width: int) -> Bars:
    """The views, and the scopes beside them or else beside the query."""
    tabs = {
        name: Button(
            [("tab" if name == browser.view else "dim", f" {_(view.title)} ")],
            partial(browser.set_view, name),
        )
        for name, view in browser.views.items()
    }
    views = [Button([BRAND]), gap(1), *tabs.values()]
    if cells.width(bar_line(views)) > width:
        views[2:] = [tabs[browser.view]]
    room_above = width - cells.width(bar_line(views))
    role = Button(_role(browser))
    room_below = width - cells.text_width(browser.field_label()) - cells.width(role.line) - 3
    room_below -= max(_LEAST_FIELD, cells.text_width(browser.field.text) + 4)
    row, lines = _fitting_scopes(browser, (room_above - 2, room_below))
    scopes: Bar = []
    for scope, line in lines.items():
        scopes += [Button(line, partial(browser.set_scope, scope)), Button([("dim", " · ")])]
    scopes[-1:] = [gap(1)]
    if row:
        return Bars(views, [role, *scopes])
    return Bars([*views, gap(room_above - cells.width(bar_line(scopes))), *scopes], [role])


def _fitting_scopes(browser: Browser, rooms: tuple[int, int]) -> tuple[int, dict[Scope, Line]]:
    """The fullest form that fits beside the views or else beside the query, and that line's number."""
    for scopes in (browser.scopes, [browser.scope]):
        for row, is_short in product((0, 1), (False, True)):
            buttons = {scope: _scope(browser, scope, is_short) for scope in scopes}
            # Judged as if every count had three digits, so that the form does not flicker as one types.
            widths = (cells.width([name]) + max(4, cells.width([count])) for name, count in buttons.values())
            if sum(widths) + 3 * (len(buttons) - 1) <= rooms[row]:
                return row, buttons
    return 1, {}


def _scope(browser: Browser, scope: Scope, is_short: bool) -> Line:
    count = browser.counts.get(scope)
    name = _("Session") if is_short and scope == "session" else _(SCOPE_NAMES[scope])
    style = "bold accent" if scope == browser.scope else "dim"
    return [
        (f"{style} underline" if scope == browser.scope else style, name),
        (style, "" if count is None else f" {count:,}"),
    ]


def _role(browser: Browser) -> Line:
    return [("tab", f" {_(ROLE_NAMES[browser.role])} "), ("", " ")] if browser.role_in_force else []
