"""The whole screen: the topmost page, any dialogs over it, the notice and the footer."""

from functools import partial

from earmark.text import _, printable
from earmark_tui.draw.dialogs import draw_confirm, draw_editor, draw_menu, draw_prompt
from earmark_tui.draw.lists import draw_listing
from earmark_tui.draw.menu_page import draw_menu_page
from earmark_tui.draw.texts import draw_reader
from earmark_tui.keys.keymap import Action
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.shell.frame import Frame
from earmark_tui.state.dialogs import ConfirmDialog, MenuDialog, MenuPage, PromptDialog
from earmark_tui.state.editor import Editor
from earmark_tui.state.listing import Listing
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Reader
from earmark_tui.state.screen import Screen

_SMALLEST = (20, 6)


def draw(picker: Picker, frame: Frame) -> None:
    if isinstance(picker.screen, MenuPage):
        draw_menu_page(picker.screen, frame, _notice_lines(picker, frame.width)[: frame.height // 2 - 1])
    elif frame.width < _SMALLEST[0] or frame.height < _SMALLEST[1]:
        frame.put(0, 0, cells.cut([("warning", _("The window is too small."))], frame.width))
        return
    else:
        _draw_stack(picker, frame)
        _draw_notice(picker, frame)
    _draw_footer(picker, frame)


def _draw_stack(picker: Picker, frame: Frame) -> None:
    """The box of a menu is left out under a dialog, where only its corners would show."""
    page = max(index for index, screen in enumerate(picker.screens) if not screen.is_dialog)
    for screen in picker.screens[page:]:
        # Only the topmost screen answers to the mouse and has the cursor.
        frame.zones, frame.cursor = [], None
        if not isinstance(screen, MenuPage):
            _draw_one(screen, frame)


def _draw_one(screen: Screen, frame: Frame) -> None:
    match screen:
        case Listing():
            draw_listing(screen, frame)
        case Reader():
            draw_reader(screen, frame)
        case Editor():
            draw_editor(screen, frame)
        case MenuDialog():
            draw_menu(screen, frame)
        case PromptDialog():
            draw_prompt(screen, frame)
        case ConfirmDialog():
            draw_confirm(screen, frame)


def _draw_notice(picker: Picker, frame: Frame) -> None:
    """It covers the bottom border, and more if it is long, so that nothing shifts."""
    if picker.is_working:
        frame.put(2, frame.height - 2, [("dim", f" {_('Working…')} ")])
        return
    lines = _notice_lines(picker, frame.width)[: frame.height - 3]
    for y, line in enumerate(lines, frame.height - 1 - len(lines)):
        frame.put(0, y, cells.fit(line, frame.width))


def _notice_lines(picker: Picker, width: int) -> list[Line]:
    if picker.notice is None:
        return []
    text, style = picker.notice
    sign = "✓" if style == "good" else "!"
    lines = []
    for paragraph in printable(text).split("\n"):
        for row in cells.wrap([(style, paragraph)], max(1, width - 4)):
            lines.append([(style, f" {sign} "), *row])
            sign = " "
    return lines


def _draw_footer(picker: Picker, frame: Frame) -> None:
    keymap, screen = picker.keymap, picker.screen
    hints = []
    for name in screen.hints:
        action = keymap.actions[name]
        key = picker.key(name)
        if key and action.when(picker) and (word := _hint_word(picker, action)):
            hints.append((key, word, partial(picker.clicked, partial(action.run, picker))))
    frame.footer(hints)


def _hint_word(picker: Picker, action: Action[Picker]) -> str:
    if word := picker.screen.hint_words().get(action.name):
        return word
    return action.hint(picker) if callable(action.hint) else _(action.hint)
