"""The stack of screens as containers: the topmost page, dialogs and the notice as floats, and the footer."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from prompt_toolkit.layout import (
    Container,
    DynamicContainer,
    Float,
    FloatContainer,
    HSplit,
    Layout,
    VSplit,
    Window,
)

from earmark.text import _
from earmark_tui.draw import dialogs, edges, header, lists, texts
from earmark_tui.draw.menu_page import menu_page
from earmark_tui.draw.panes import Button, Pane
from earmark_tui.state.browser import Browser
from earmark_tui.state.dialogs import ConfirmDialog, MenuDialog, MenuPage, PromptDialog
from earmark_tui.state.editor import Editor
from earmark_tui.state.listing import Listing
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Reader
from earmark_tui.state.screen import Screen
from earmark_tui.toolkit.controls import Look, PaneView, bar_window, field_window, popup, screen_size

# Leaves room for the floats inside a screen, below the next dialog.
_LAYER = 10


class _View(NamedTuple):
    container: Container
    # The window of its text field.
    field: Window | None = None


class PickerLayout(Layout):
    def __init__(self, picker: Picker, glyphs: dict[int, str]) -> None:
        self._picker = picker
        self._glyphs = glyphs
        self._views: dict[Screen, _View] = {}
        look = Look(picker, glyphs, is_covered=lambda: False)
        self._footer = bar_window(look, partial(edges.footer, picker))
        self._notice = popup(look, partial(edges.notice, picker))
        self._too_small = PaneView(look, edges.too_small)
        self._stacked = self._stack_screens()
        super().__init__(DynamicContainer(self._root))

    def follow_screens(self) -> None:
        """Call it before each key and each drawing. The focus is on the topmost field, or else on the footer."""
        if list(self._views) != self._picker.screens:
            self._stacked = self._stack_screens()
        window = self._views[self._picker.screen].field or self._footer
        if self.current_window is not window:
            self.current_window = window

    def _root(self) -> Container:
        if edges.is_too_small(*screen_size()) and not isinstance(self._picker.screen, MenuPage):
            return self._too_small
        return self._stacked

    def _stack_screens(self) -> Container:
        screens = self._picker.screens
        self._views = {screen: self._views.get(screen) or self._view_of(screen) for screen in screens}
        first = max(index for index, screen in enumerate(screens) if not screen.is_dialog)
        page, *above = (self._views[screen].container for screen in screens[first:])
        floats = [Float(dialog, z_index=_LAYER * level) for level, dialog in enumerate(above, 1)]
        if above and isinstance(screens[first], MenuPage):
            # Only the corners of its box would show.
            page = Window()
        if not isinstance(screens[-1], MenuPage):
            floats.append(Float(self._notice, left=0, bottom=0, z_index=_LAYER * len(screens)))
        return HSplit([FloatContainer(page, floats), self._footer])

    def _view_of(self, screen: Screen) -> _View:
        look = Look(self._picker, self._glyphs, is_covered=lambda: screen is not self._picker.screen)
        match screen:
            case Browser():
                return _browser(screen, look)
            case Listing():
                return _side_list(screen, look)
            case Reader():
                title = bar_window(look, partial(texts.reader_title, screen))
                return _View(HSplit([title, PaneView(look, partial(texts.reader, screen))]))
            case Editor():
                return _editor(screen, look)
            case MenuPage():
                return _View(PaneView(look, partial(menu_page, screen)))
            case MenuDialog() if screen.field:
                return _dialog(screen, look, partial(dialogs.searched_menu, screen), _("Search:"))
            case MenuDialog():
                return _dialog(screen, look, partial(dialogs.short_menu, screen))
            case PromptDialog():
                return _dialog(screen, look, partial(dialogs.prompt, screen))
            case ConfirmDialog():
                return _dialog(screen, look, partial(dialogs.confirm, screen))
        raise NotImplementedError(type(screen))


def _label(look: Look, label: Callable[[], str]) -> Window:
    return bar_window(look, lambda width: [Button(header.field_label(label(), width))], fills=False)


def _browser(browser: Browser, look: Look) -> _View:
    query = field_window(look, browser.field, ghost=lambda: browser.completion.rest_of_name)
    views = bar_window(look, lambda width: header.browser_bars(browser, width).top)
    filters = bar_window(look, lambda width: header.browser_bars(browser, width).beside_query, fills=False)
    query_line = VSplit([_label(look, browser.field_label), query, filters], height=1)
    completions = popup(look, partial(header.completions, browser))
    floats = [Float(completions, xcursor=True, top=2, attach_to_window=query)]
    return _View(FloatContainer(HSplit([views, query_line, _rows_and_preview(browser, look)]), floats), query)


def _side_list(listing: Listing, look: Look) -> _View:
    title = bar_window(look, lambda width: header.title(listing.title, listing.content.summary, width))
    if listing.field is None:
        return _View(HSplit([title, _rows_and_preview(listing, look)]))
    field = field_window(look, listing.field)
    field_line = VSplit([_label(look, listing.field_label), field], height=1)
    return _View(HSplit([title, field_line, _rows_and_preview(listing, look)]), field)


def _rows_and_preview(listing: Listing, look: Look) -> Container:
    def division() -> lists.Division:
        return lists.divide(listing, *screen_size())

    rows = partial(lists.rows, listing)
    preview = PaneView(look, partial(texts.preview, listing))
    arrangements: dict[str, Container] = {
        "beside": VSplit([PaneView(look, rows, width=lambda: division().width), preview]),
        "below": HSplit([PaneView(look, rows, height=lambda: division().height), preview]),
        "hidden": PaneView(look, rows),
    }
    return DynamicContainer(lambda: arrangements[division().place])


def _editor(editor: Editor, look: Look) -> _View:
    text = field_window(look, editor.field)
    title = bar_window(look, partial(dialogs.editor_title, editor))
    kinds = bar_window(look, partial(dialogs.editor_kinds, editor))
    box = PaneView(look, partial(dialogs.editor_box, editor))
    boxed_text = FloatContainer(box, [Float(text, top=1, bottom=1, left=2, right=1)])
    return _View(HSplit([title, kinds, boxed_text]), text)


def _dialog(dialog: Screen, look: Look, draw: Callable[[int, int], Pane], label: str = "") -> _View:
    """A field lies over the first line of the box."""
    box = popup(look, draw)
    if dialog.field is None:
        return _View(box)
    field = field_window(look, dialog.field)
    field_line = VSplit([_label(look, lambda: label), field])
    return _View(FloatContainer(box, [Float(field_line, top=1, height=1, left=1, right=2)]), field)
