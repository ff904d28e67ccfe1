"""Draws the notes menu: one box in the middle, with the keys below it."""

from functools import partial

from earmark.present.notes_menu.steps import Ask, Confirm, Content, Row
from earmark.text.clean import one_line
from earmark.text.translate import _
from earmark_tui.draw.header import selectable
from earmark_tui.notes.state import Navigator
from earmark_tui.shell import cells, keynames
from earmark_tui.shell.cells import Line
from earmark_tui.shell.frame import Area, Frame, Zone

_NARROWEST = 56
_WIDEST = 96
_MARGIN = ("", " ")


def draw(navigator: Navigator, frame: Frame, with_emoji: bool) -> None:
    content, question = navigator.current.content, navigator.question
    width = min(frame.width, _WIDEST if question else _natural_width(content))
    notice = _wrapped(
        "error" if navigator.is_error else "good", navigator.notice, min(frame.width, _WIDEST) - 2
    )
    notice = notice[: frame.height // 2 - 1]
    room = Area((frame.width - width) // 2, 0, width, frame.height - 1 - len(notice))
    if isinstance(question, Ask):
        box = _draw_field(navigator, question, frame, room)
    elif isinstance(question, Confirm):
        lines = _wrapped("bold", question.question, width - 4) + _wrapped(
            "warning", question.consequence, width - 4
        )
        box = _placed(room, len(lines))
        frame.box(box, lines, border="error")
    else:
        box = _draw_page(navigator, frame, room, with_emoji)
    left = min(box.x, frame.width - max(map(cells.width, notice), default=0))
    for row, line in enumerate(notice):
        frame.put(max(left, 0), box.y + box.height + row, line)
    frame.footer(
        (keynames.label(key), label, partial(navigator.press, key)) for key, label in _hints(navigator)
    )


def _draw_field(navigator: Navigator, question: Ask, frame: Frame, room: Area) -> Area:
    box = _placed(room, 1)
    line, column = navigator.field.view(box.width - 4)
    frame.box(box, [[_MARGIN, *line]], [("bold", one_line(question.title))], border="accent")
    frame.cursor = (box.x + 2 + column, box.y + 1)
    return box


def _draw_page(navigator: Navigator, frame: Frame, room: Area, with_emoji: bool) -> Area:
    page, width = navigator.current, room.width - 2
    content = page.content
    # Each line, and the row that it belongs to. Only those on show are styled, as a list may be long.
    lines: list[tuple[int | None, Line]] = [(None, line) for line in _introduction(content, width)]
    for index, row in enumerate(content.rows):
        previous = content.rows[index - 1] if index else None
        if (previous and (row.details or row.is_action != previous.is_action)) or (lines and not index):
            lines.append((None, []))
        label = f" {row.emoji} {row.label}" if row.emoji and with_emoji else f" {row.label}"
        lines.append((index, [("dim" if row.is_done else "bold" if row.details else "", label)]))
        lines += [(index, [("dim", f" {detail}")]) for detail in row.details]
    box = _placed(room, len(lines))
    height = box.inside.height
    chosen = [at for at, (index, _line) in enumerate(lines) if index == page.index] or [0]
    page.top = min(
        max(page.top, chosen[-1] - height + 1), chosen[0] if page.index else max(0, chosen[-1] - height + 1)
    )
    page.top = max(0, min(page.top, len(lines) - height))
    shown = []
    for y, (owner, line) in enumerate(lines[page.top : page.top + height], box.y + 1):
        if owner is not None:
            line = selectable(_with_value(line, content.rows[owner], width - 1), width, owner == page.index)
            frame.zones.append(Zone(Area(box.x, y, box.width, 1), click=partial(_click, navigator, owner)))
        shown.append(line)
    position = (
        [("dim", f"{page.index + 1}/{len(content.rows)}")] if len(lines) > height and content.rows else None
    )
    title = f"🪡 {content.title}" if with_emoji else content.title
    frame.box(box, shown, [("bold accent", one_line(title))], position)
    frame.zones.append(Zone(box, wheel=page.move))
    return box


def _click(navigator: Navigator, index: int, row_in_zone: int) -> None:
    navigator.click(index)


def _with_value(line: Line, row: Row, width: int) -> Line:
    clean = [(style, f" {one_line(text)}") for style, text in line]
    return cells.spread(clean, cells.cut([("accent", f" {one_line(row.value)} ")], width // 2), width)


def _introduction(content: Content, width: int) -> list[Line]:
    indent = max((cells.text_width(label) for label, _value in content.facts), default=0) + 3
    lines: list[Line] = []
    for label, value in content.facts:
        lines += cells.wrap(
            [*cells.fit([("dim", f" {label}")], indent), ("", one_line(value))], width - 1, indent
        )
    for remark in content.remarks:
        lines += _wrapped("warning", remark, width - 2)
    return lines


def _wrapped(style: str, text: str, width: int) -> list[Line]:
    return [[_MARGIN, *line] for line in cells.wrap([(style, one_line(text))], max(width, 1))] if text else []


def _natural_width(content: Content) -> int:
    texts = [f"{row.label}{row.value}" for row in content.rows[:100]]
    texts += [detail for row in content.rows[:100] for detail in row.details]
    texts += [f"{' ' * 10}{value}" for _label, value in content.facts]
    widest = max(map(cells.text_width, [content.title, *texts, *content.remarks]))
    return max(_NARROWEST, min(widest + 12, _WIDEST))


def _placed(room: Area, lines: int) -> Area:
    """A little above the middle, where the eye looks first."""
    height = min(lines + 2, room.height)
    return Area(room.x, (room.height - height) // 3, room.width, height)


def _hints(navigator: Navigator) -> list[tuple[str, str]]:
    page = navigator.current
    if isinstance(navigator.question, Ask):
        return [("enter", _("save")), ("escape", _("cancel"))]
    if navigator.question:
        return [("y", _("delete")), ("escape", _("cancel"))]
    if page.page.save:
        return [("enter", _("change")), ("ctrl+c", _("cancel")), ("escape", _("save"))]
    leave = ("escape", _("back") if len(navigator.pages) > 1 else _("close"))
    if not page.content.rows:
        return [leave]
    return [
        ("enter", _("put into the draft") if page.content.rows[page.index].details else _("choose")),
        leave,
    ]
