"""The two lines above a list: where one is, and what was typed."""

from functools import partial
from itertools import product
from operator import itemgetter

from earmark.search.query import Scope
from earmark.text import _, one_line
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.shell.field import Field
from earmark_tui.shell.frame import Area, Frame, Zone
from earmark_tui.state.browser import ROLE_NAMES, SCOPE_NAMES, Browser
from earmark_tui.state.listing import Listing
from earmark_tui.views import VIEWS

BRAND = ("bold accent", " earmark ")
_LEAST_FIELD = 16
_COMPLETION_ROWS = 11


def draw_title(frame: Frame, title: str, right: Line | None = None) -> None:
    left = [BRAND, ("dim", "› "), ("bold", one_line(title))]
    right = cells.cut(right or [], max(frame.width // 2, frame.width - cells.width(left) - 3))
    frame.put(0, 0, cells.spread(left, [("", " "), *right, ("", " ")], frame.width))


def draw_field(frame: Frame, area: Area, label: str, field: Field, ghost: str = "") -> None:
    lead = cells.cut([("dim", f" {label} " if label else " ")], area.width // 2)
    text, column = field.view(area.width - cells.width(lead) - 1)
    frame.put(area.x, area.y, cells.fit([*lead, *text, ("dim", ghost)], area.width))
    frame.cursor = (area.x + cells.width(lead) + column, area.y)


def draw_header(listing: Listing, frame: Frame) -> int:
    """Returns the number of lines that it took."""
    if isinstance(listing, Browser):
        _draw_browser_header(listing, frame)
        return 2
    draw_title(frame, listing.title, [("dim", listing.content.summary)])
    if listing.field is None:
        return 1
    draw_field(frame, Area(0, 1, frame.width, 1), listing.field_label(), listing.field)
    return 2


def draw_completion(browser: Browser, frame: Frame) -> None:
    completion = browser.completion
    if not (completion.values and frame.cursor):
        return
    height = min(len(completion.values), _COMPLETION_ROWS, frame.height - 5)
    top = max(0, completion.index - height + 1)
    values = [one_line(value) for value in completion.values[top : top + height]]
    width = min(frame.width, max(12, *map(cells.text_width, values)) + 5)
    area = Area(max(0, min(frame.cursor[0] - 3, frame.width - width)), 2, width, height + 2)
    lines = [
        selectable([("", f" {value}")], width - 2, top + row == completion.index)
        for row, value in enumerate(values)
    ]
    frame.box(area, lines, border="accent")
    frame.zones.append(Zone(area.inside, click=lambda row: browser.complete(top + row)))


def selectable(line: Line, room: int, is_selected: bool) -> Line:
    """A row of a list. The bar tells the selection where there is no colour."""
    if not is_selected:
        return [("", " "), *line]
    return cells.restyle([("accent", "▌"), *cells.fit(line, room - 1)], "selected")


def _draw_browser_header(browser: Browser, frame: Frame) -> None:
    clicked = browser.picker.clicked
    tabs = {
        name: [("tab" if name == browser.view else "dim", f" {_(view.title)} ")]
        for name, view in VIEWS.items()
    }
    if sum(map(cells.width, tabs.values())) + len(BRAND[1]) + 1 > frame.width:
        tabs = {browser.view: tabs[browser.view]}
    frame.put(0, 0, [BRAND])
    x = len(BRAND[1]) + 1
    for name, tab in tabs.items():
        x = frame.button(x, 0, tab, partial(clicked, partial(browser.set_view, name)))

    label = _("Search:")
    right = _role(browser)
    room_below = frame.width - cells.text_width(label) - cells.width(right) - 3
    room_below -= max(_LEAST_FIELD, cells.text_width(browser.field.text) + 4)
    y, buttons = _fitting_scopes(browser, (frame.width - x - 2, room_below))
    x = max(0, frame.width - 1 - (sum(cells.width(line) + 3 for line in buttons.values()) - 3))
    field_width = max(0, (x if y else frame.width) - 1 - cells.width(right))
    for number, (scope, line) in enumerate(buttons.items()):
        if number:
            frame.put(x - 3, y, [("dim", " · ")])
        x = frame.button(x, y, line, partial(clicked, partial(browser.set_scope, scope))) + 3
    frame.put(field_width, 1, right)
    draw_field(frame, Area(0, 1, field_width, 1), label, browser.field, browser.completion.rest_of_name)


def _fitting_scopes(browser: Browser, rooms: tuple[int, int]) -> tuple[int, dict[Scope, Line]]:
    """The fullest form that fits beside the views or else beside the query, and that line's number."""
    for scopes in (browser.scopes, [browser.scope]):
        for y, is_short in product((0, 1), (False, True)):
            buttons = {scope: _scope(browser, scope, is_short) for scope in scopes}
            # Judged as if every count had three digits, so that the form does not flicker as one types.
            widths = (
                cells.text_width(name) + max(4, len(count)) + 3
                for name, count in (map(itemgetter(1), line) for line in buttons.values())
            )
            if sum(widths) - 3 <= rooms[y]:
                return y, buttons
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
