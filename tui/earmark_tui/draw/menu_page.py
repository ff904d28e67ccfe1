"""A menu that stays open, such as the notes menu: one box in the middle of the screen."""

from earmark.present.menus import Choice, Content
from earmark.text import one_line
from earmark_tui.draw.edges import notice_lines
from earmark_tui.draw.panes import Pane, box, selectable
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.dialogs import MenuPage

_NARROWEST = 56
_WIDEST = 96
# A line, and the index of the choice that it belongs to.
_OwnedLine = tuple[int | None, Line]


def menu_page(page: MenuPage, page_width: int, page_height: int) -> Pane:
    """The notice stands right under the box."""
    content, picker = page.content, page.picker
    notice = notice_lines(picker, page_width)[: (page_height - 1) // 2]
    width = min(page_width, _natural_width(content))
    lines = _lines(content, width - 2, picker.shows_emoji)
    room = page_height - len(notice)
    height = min(len(lines) + 2, room)
    # A little above the middle, where the eye looks first.
    left, top = (page_width - width) // 2, (room - height) // 3
    _scroll_to_selection(page, lines, height - 2)
    # Only the lines on show are laid out, as a list may be long.
    shown, owners = [], {}
    for row, (owner, line) in enumerate(lines[page.top : page.top + height - 2], top + 1):
        if owner is not None:
            line = _with_value(line, content.choices[owner], width - 3)
            line = selectable(line, width - 2, owner == page.index)
            owners[row] = owner
        shown.append(line)
    position: Line = []
    if content.choices and len(lines) > height - 2:
        position = [("dim", f"{page.index + 1}/{len(content.choices)}")]
    title = f"🪡 {content.title}" if picker.shows_emoji else content.title
    boxed = box(shown, width, height, title=[("bold accent", one_line(title))], foot=position)
    notice_left = min(left, page_width - max(map(cells.width, notice), default=0))

    def click(column: int, row: int) -> None:
        if row in owners and left <= column < left + width:
            page.click(owners[row])

    placed: list[Line] = [[] for _row in range(top)]
    placed += [[("", " " * left), *line] for line in boxed]
    placed += [[("", " " * notice_left), *line] for line in notice]
    return Pane(placed, click, wheel=lambda step: page.select(page.index + step))


def _lines(content: Content, width: int, with_emoji: bool) -> list[_OwnedLine]:
    lines: list[_OwnedLine] = [(None, line) for line in _introduction(content, width)]
    for index, choice in enumerate(content.choices):
        starts_a_part = index == 0 or choice.is_button != content.choices[index - 1].is_button
        if lines and (starts_a_part or choice.details):
            lines.append((None, []))
        label = f"{choice.emoji} {choice.label}" if choice.emoji and with_emoji else choice.label
        lines.append((index, [(_style(choice), label)]))
        lines += [(index, [("dim", detail)]) for detail in choice.details]
    return lines


def _style(choice: Choice) -> str:
    if choice.is_done:
        return "dim"
    return "bold" if choice.details else ""


def _scroll_to_selection(page: MenuPage, lines: list[_OwnedLine], height: int) -> None:
    selected = [number for number, (owner, _line) in enumerate(lines) if owner == page.index] or [0]
    least = selected[-1] - height + 1
    # The first choice brings what stands above it into view.
    most = selected[0] if page.index else least
    page.top = max(0, min(max(page.top, least), most, len(lines) - height))


def _with_value(line: Line, choice: Choice, width: int) -> Line:
    clean = [(style, f" {one_line(text)}") for style, text in line]
    return cells.spread(clean, cells.cut([("accent", f" {one_line(choice.value)} ")], width // 2), width)


def _introduction(content: Content, width: int) -> list[Line]:
    indent = max((cells.text_width(label) for label, _value in content.facts), default=0) + 3
    lines: list[Line] = []
    for label, value in content.facts:
        fact = [*cells.fit([("dim", f" {label}")], indent), ("", one_line(value))]
        lines += cells.wrap(fact, width - 1, indent)
    for remark in content.remarks:
        wrapped = cells.wrap([("warning", one_line(remark))], max(width - 2, 1))
        lines += [[("", " "), *line] for line in wrapped]
    return lines


def _natural_width(content: Content) -> int:
    texts = [f"{choice.label}{choice.value}" for choice in content.choices[:100]]
    texts += [detail for choice in content.choices[:100] for detail in choice.details]
    texts += [f"{' ' * 10}{value}" for _label, value in content.facts]
    widest = max(map(cells.text_width, [content.title, *texts, *content.remarks]))
    return max(_NARROWEST, min(widest + 12, _WIDEST))
