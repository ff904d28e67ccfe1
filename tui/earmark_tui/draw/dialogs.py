"""Questions, menus and the editor."""

from collections.abc import Iterator
from functools import partial
from math import ceil

from earmark.kinds import kind_named
from earmark.present import describe
from earmark.present.menus import Choice
from earmark.text import _, one_line, preview
from earmark_tui import wording
from earmark_tui.draw import header
from earmark_tui.draw.panes import WHEEL_ROWS, Bar, Button, Pane, box, gap, selectable
from earmark_tui.draw.texts import kind_style
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.dialogs import ConfirmDialog, MenuDialog, PromptDialog
from earmark_tui.state.editor import Editor

_WIDTH = 76
_PREVIEW_CHARACTERS = 400
_LISTED_ITEMS = 8


def confirm(dialog: ConfirmDialog, width: int, height: int) -> Pane:
    confirm, room = dialog.confirm, min(_WIDTH, width) - 4
    consequence = [
        row
        for text in confirm.consequence.split("\n")
        if text
        for row in cells.wrap([("warning", text)], room)
    ]
    about: list[Line] = []
    if len(confirm.items) == 1:
        about += cells.wrap(
            [("dim", describe.provenance(confirm.items[0], dialog.picker.memory.paths.home))], room
        )
        about += cells.wrap([("", cells.steady(preview(confirm.items[0].text, _PREVIEW_CHARACTERS)))], room)
    else:
        for item in confirm.items[:_LISTED_ITEMS]:
            about.append(
                [(kind_style(item), f"{describe.kind_label(item)}  "), ("", preview(item.text[:1000], room))]
            )
        if len(confirm.items) > _LISTED_ITEMS:
            about.append([("dim", f"+{len(confirm.items) - _LISTED_ITEMS:,}")])
    question = cells.wrap([("bold", one_line(confirm.question))], room)
    spare = height - 3 - len(question) - len(consequence)
    blank: list[Line] = [[]] if spare >= len(about) + 2 else []
    lines = list(question)
    if about:
        lines += blank + about[: max(0, spare)]
    if consequence:
        lines += blank + consequence
    key = dialog.picker.key
    answers = [("key", key("yes")), ("dim", f" {_('yes')}   "), ("key", key("no")), ("dim", f" {_('no')}")]
    return Pane(_dialog([[("", " "), *line] for line in lines[: height - 3]], room + 4, foot=answers))


def prompt(dialog: PromptDialog, width: int, height: int) -> Pane:
    return Pane(_dialog([[]], min(_WIDTH, width), dialog.prompt.title))


def searched_menu(menu: MenuDialog, width: int, height: int) -> Pane:
    """Its first line is left for the field."""
    width, menu.page = min(_WIDTH + 8, width), min(len(menu.content.choices) + 9, height - 4, 39)
    entries = list(_with_headings(menu))
    selected = next((row for row, entry in enumerate(entries) if entry == menu.index), 0)
    menu.top = max(0, selected - menu.page + 1, min(menu.top, selected - 1))
    shown = dict(enumerate(entries[menu.top : menu.top + menu.page], 1))
    lines = [_entry(menu, shown.get(row, ""), width - 2) for row in range(menu.page + 1)]

    def click(column: int, row: int) -> None:
        if isinstance(entry := shown.get(row - 1), int):
            menu.click(entry)

    return Pane(_dialog(lines, width, menu.content.title), click, lambda step: menu.move(step * WHEEL_ROWS))


def short_menu(menu: MenuDialog, width: int, height: int) -> Pane:
    """Short choices, in as many columns as their number needs."""
    key_width = max(cells.text_width(choice.value) for choice in menu.shown)
    choices = [_keyed(choice, key_width) for choice in menu.shown]
    column_width = max(*map(cells.width, choices), cells.text_width(menu.content.title) + 2) + 3
    columns = max(1, min(ceil(len(choices) / max(1, height - 5)), (width - 2) // min(column_width, 36)))
    rows = menu.page = min(ceil(len(choices) / columns), height - 3)
    width = min(width, columns * column_width + 2)
    column_width = (width - 2) // columns
    first = menu.index // (rows * columns) * rows * columns
    shown = range(first, min(len(choices), first + rows * columns))
    lines: list[Line] = [[] for _row in range(rows)]
    for index in shown:
        line = selectable(choices[index], column_width, index == menu.index)
        lines[(index - first) % rows] += cells.fit(line, column_width)

    def click(column: int, row: int) -> None:
        index = first + (column - 1) // column_width * rows + row - 1
        if 1 <= row <= rows and index in shown:
            menu.click(index)

    return Pane(_dialog(lines, width, menu.content.title), click, menu.move)


def editor_title(editor: Editor, width: int) -> Bar:
    return header.title(_("Edit") if editor.original else _("New record"), "", width)


def editor_kinds(editor: Editor, width: int) -> Bar:
    bar = [gap(1)]
    for kind in editor.kinds if width >= 70 else [editor.kind]:
        tab = [("tab" if kind == editor.kind else "dim", f" {describe.word(kind)} ")]
        steps = editor.kinds.index(kind) - editor.kinds.index(editor.kind)
        bar.append(Button(tab, partial(editor.turn_kind, steps)))
    return bar


def editor_box(editor: Editor, width: int, height: int) -> Pane:
    """Empty: the text lies over it."""
    hint = _how_it_is_read(editor)
    title: Line = [("dim", hint)] if hint else []
    foot = wording.size_of(editor.field.text)
    if source := editor.source:
        name = describe.joined(describe.kind_label(source), source.session_name)
        foot = describe.joined(_("linked to: {source}", source=name), foot)
    return Pane(box([], width, height, title=title, foot=[("dim", foot)]))


def _how_it_is_read(editor: Editor) -> str:
    """The grammar of the kind, or what it has made of the text so far."""
    if statement := editor.picker.memory.writing.statement_in(editor.kind, editor.field.text):
        _text, key, files = statement
        named = _("key: {key}", key=key) if key else ""
        cited = _("files: {files}", files=", ".join(files)) if files else ""
        return describe.joined(named, cited) or _(
            "Optional: start with `key := `, end with a line `files: a.py, b.py`"
        )
    if editor.kind == "plan":
        if editor.original:
            return _("A new line that starts with `- ` adds a task.")
        return _("The first line is the title, and each further line a task.")
    if editor.kind in ("task", "todo") and not (editor.original or editor.source):
        plan = editor.plan.text.partition("\n")[0] if editor.plan and editor.kind == "task" else ""
        return describe.joined(_("One on each line."), _("In the plan: {title}", title=plan) if plan else "")
    return _("The first line is the title.") if kind_named(editor.kind).has_title else ""


def _dialog(lines: list[Line], width: int, title: str = "", foot: Line | None = None) -> list[Line]:
    heading = [("bold", one_line(title))] if title else None
    return box(lines, width, len(lines) + 2, title=heading, foot=foot, border="accent")


def _entry(menu: MenuDialog, entry: str | int, room: int) -> Line:
    if isinstance(entry, str):
        return [("bold accent", f" {entry}")]
    choice = menu.shown[entry]
    keys = cells.cut([("key" if choice.is_available else "dim", f" {choice.value} ")], room // 2)
    label = [("" if choice.is_available else "dim", f"  {one_line(choice.label)}")]
    return selectable(cells.spread(label, keys, room - 1), room, entry == menu.index)


def _keyed(choice: Choice, key_width: int) -> Line:
    return [*cells.fit([("bold accent", f" {choice.value}")], key_width + 3), ("", one_line(choice.label))]


def _with_headings(menu: MenuDialog) -> Iterator[str | int]:
    """Each choice's index, after its group's name while the menu is whole."""
    group = ""
    for index, choice in enumerate(menu.shown):
        if choice.group != group and len(menu.shown) == len(menu.content.choices):
            yield (group := choice.group)
        yield index
