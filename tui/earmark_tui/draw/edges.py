"""What every screen has at its lower edge: the notice and the footer."""

from functools import partial

from earmark.text import _, printable
from earmark_tui.draw.panes import Bar, Button, Pane, gap
from earmark_tui.keys.keymap import Action
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.picker import Picker


def is_too_small(width: int, height: int) -> bool:
    return width < 20 or height < 6


def too_small(width: int, height: int) -> Pane:
    return Pane([cells.cut([("warning", _("The window is too small."))], width)])


def notice(picker: Picker, width: int, height: int) -> Pane:
    """It covers the bottom border, and more if it is long, so that nothing shifts."""
    if picker.is_working:
        return Pane([[("border", "╰─"), ("dim", f" {_('Working…')} ")]])
    return Pane([cells.fit(line, width) for line in notice_lines(picker, width)[: height - 3]])


def notice_lines(picker: Picker, width: int) -> list[Line]:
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


def footer(picker: Picker, width: int) -> Bar:
    """The last hint stays when the rest do not all fit."""
    hints = []
    for name in picker.screen.hints:
        action = picker.keymap.actions[name]
        key = picker.key(name)
        if key and action.when(picker) and (word := _hint_word(picker, action)):
            hints.append(Button([("key", key), ("dim", f" {word}")], partial(action.run, picker)))
    space = 3 if sum(cells.width(hint.line) + 3 for hint in hints) <= width else 2
    while len(hints) > 1 and sum(cells.width(hint.line) + space for hint in hints) > width:
        del hints[-2]
    bar = [gap(1)]
    for hint in hints:
        bar += [hint, gap(space)]
    return bar[:-1]


def _hint_word(picker: Picker, action: Action[Picker]) -> str:
    if word := picker.screen.hint_words().get(action.name):
        return word
    return action.hint(picker) if callable(action.hint) else _(action.hint)
