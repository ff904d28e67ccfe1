"""Questions, menus and the editor."""

from collections.abc import Iterator
from functools import partial
from math import ceil

from earmark.kinds import kind_named
from earmark.present import describe
from earmark.present.menus import Choice
from earmark.text import _, one_line, preview
from earmark_tui import wording
from earmark_tui.draw.header import draw_field, draw_title, selectable
from earmark_tui.draw.texts import WHEEL_ROWS, kind_style
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.shell.frame import Area, Frame, Zone
from earmark_tui.state.dialogs import ConfirmDialog, MenuDialog, PromptDialog
from earmark_tui.state.editor import Editor

_WIDTH = 76
_PREVIEW_CHARACTERS = 400
_LISTED_ITEMS = 8


def draw_confirm(dialog: ConfirmDialog, frame: Frame) -> None:
    confirm, room = dialog.confirm, min(_WIDTH, frame.width) - 4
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
    spare = frame.height - 3 - len(question) - len(consequence)
    gap: list[Line] = [[]] if spare >= len(about) + 2 else []
    lines = list(question)
    if about:
        lines += gap + about[: max(0, spare)]
    if consequence:
        lines += gap + consequence
    key = dialog.picker.key
    answers = [("key", key("yes")), ("dim", f" {_('yes')}   "), ("key", key("no")), ("dim", f" {_('no')}")]
    _dialog(frame, [[("", " "), *line] for line in lines], room + 4, foot=answers)


def draw_prompt(dialog: PromptDialog, frame: Frame) -> None:
    area = _dialog(frame, [[]], _WIDTH, dialog.prompt.title)
    draw_field(frame, area, "", dialog.field)


def draw_menu(menu: MenuDialog, frame: Frame) -> None:
    if menu.field is None:
        _draw_columns(menu, frame)
        return
    height = min(len(menu.content.choices) + 10, frame.height - 3, 40)
    area = _dialog(frame, [[] for _row in range(height)], _WIDTH + 8, menu.content.title)
    draw_field(frame, area._replace(height=1), _("Search:"), menu.field)
    area = area._replace(y=area.y + 1, height=area.height - 1)
    entries = list(_with_headings(menu))
    selected = next((row for row, entry in enumerate(entries) if entry == menu.index), 0)
    menu.page = area.height
    menu.top = max(0, selected - area.height + 1, min(menu.top, selected - 1))
    entries = entries[menu.top : menu.top + area.height]
    for row, entry in enumerate(entries):
        if isinstance(entry, str):
            line = [("bold accent", f" {entry}")]
        else:
            choice = menu.shown[entry]
            keys = cells.cut(
                [("key" if choice.is_available else "dim", f" {choice.value} ")], area.width // 2
            )
            line = cells.spread(
                [("" if choice.is_available else "dim", f"  {one_line(choice.label)}")], keys, area.width - 1
            )
            line = selectable(line, area.width, entry == menu.index)
            _make_clickable(menu, entry, frame, Area(area.x, area.y + row, area.width, 1))
        frame.put(area.x, area.y + row, cells.fit(line, area.width))
    frame.zones.append(Zone(area, wheel=lambda step: menu.move(step * WHEEL_ROWS)))


def draw_editor(editor: Editor, frame: Frame) -> None:
    draw_title(frame, _("Edit") if editor.original else _("New record"))
    x = 1
    kinds = editor.kinds if frame.width >= 70 else [editor.kind]
    for kind in kinds:
        tab = [("tab" if kind == editor.kind else "dim", f" {describe.word(kind)} ")]
        x = frame.button(
            x, 1, tab, partial(editor.turn_kind, editor.kinds.index(kind) - editor.kinds.index(editor.kind))
        )
    area = Area(0, 2, frame.width, frame.height - 3)
    inside = area.inside
    lines, column, row = editor.field.wrapped(inside.width - 3)
    editor.top = max(0, row - inside.height + 1, min(editor.top, row, len(lines) - inside.height))
    title = ""
    if editor.kind == "task" and editor.plan:
        title = _("In the plan: {title}", title=editor.plan.text.partition("\n")[0])
    elif kind_named(editor.kind).has_title:
        title = _("The first line is the title.")
    shown = [[("", " "), *line] for line in lines[editor.top : editor.top + inside.height]]
    foot = wording.size_of(editor.field.text)
    if source := editor.source:
        name = describe.joined(describe.kind_label(source), source.session_name)
        foot = describe.joined(_("linked to: {source}", source=name), foot)
    frame.box(area, shown, [("dim", one_line(title))] if title else None, [("dim", foot)])
    frame.cursor = (inside.x + 1 + column, inside.y + row - editor.top)
    frame.zones.append(Zone(inside, wheel=lambda step: editor.move(step * WHEEL_ROWS)))


def _dialog(frame: Frame, lines: list[Line], width: int, title: str = "", foot: Line | None = None) -> Area:
    """Draws a box in the middle, above the footer, and returns its inside."""
    width, height = min(width, frame.width), min(len(lines) + 2, frame.height - 1)
    area = Area((frame.width - width) // 2, (frame.height - 1 - height) // 2, width, height)
    frame.dim()
    frame.box(area, lines, [("bold", one_line(title))] if title else None, foot, border="accent")
    return area.inside


def _draw_columns(menu: MenuDialog, frame: Frame) -> None:
    """Short choices, in as many columns as their number needs."""
    key_width = max(cells.text_width(choice.value) for choice in menu.shown)
    lines = [_keyed(choice, key_width) for choice in menu.shown]
    column_width = max(*map(cells.width, lines), cells.text_width(menu.content.title) + 2) + 3
    columns = max(
        1, min(ceil(len(lines) / max(1, frame.height - 5)), (frame.width - 2) // min(column_width, 36))
    )
    rows = min(ceil(len(lines) / columns), frame.height - 3)
    area = _dialog(frame, [[] for _row in range(rows)], columns * column_width + 2, menu.content.title)
    column_width, menu.page = area.width // columns, rows
    first = menu.index // (rows * columns) * rows * columns
    for index in range(first, min(len(lines), first + rows * columns)):
        column, row = divmod(index - first, rows)
        cell = Area(area.x + column * column_width, area.y + row, column_width, 1)
        frame.put(
            cell.x,
            cell.y,
            cells.fit(selectable(lines[index], column_width, index == menu.index), column_width),
        )
        _make_clickable(menu, index, frame, cell)
    frame.zones.append(Zone(area, wheel=menu.move))


def _keyed(choice: Choice, key_width: int) -> Line:
    return [*cells.fit([("bold accent", f" {choice.value}")], key_width + 3), ("", one_line(choice.label))]


def _with_headings(menu: MenuDialog) -> Iterator[str | int]:
    """Each choice's index, after its group's name while the menu is whole."""
    group = ""
    for index, choice in enumerate(menu.shown):
        if choice.group != group and len(menu.shown) == len(menu.content.choices):
            yield (group := choice.group)
        yield index


def _make_clickable(menu: MenuDialog, index: int, frame: Frame, area: Area) -> None:
    frame.zones.append(Zone(area, click=lambda row: menu.picker.clicked(partial(menu.click, index))))
