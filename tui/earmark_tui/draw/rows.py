"""One row of a list: flags, kind, the passage that matched, where it comes from, and its age."""

import os
import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from earmark import clock
from earmark.item import Item
from earmark.kinds import ACTION_KINDS, kinds_in_view
from earmark.present import describe
from earmark.text import _, excerpt, match_spans, one_line
from earmark_tui import wording
from earmark_tui.display_kinds import INBOX, has_title
from earmark_tui.draw.texts import kind_style
from earmark_tui.shell import cells
from earmark_tui.shell.cells import Line
from earmark_tui.state.listing import Listing, Row
from earmark_tui.state.screen import identity
from earmark_tui.whole import is_listed_conversation

# Up to this width of a list, all further room goes to the text. The next half as much says where items are from.
FULL_ROW = 120
# With an ellipsis at either end.
_LEAST_TEXT = 52
_LEAST_KIND = 7
# The flag and the spaces between the columns.
_SPACING = 5
_LEAST_ORIGIN = 6
_LEAST_FOR_REMARKS = 100
_WIDEST_OF_A_CONVERSATION = 48
_ROOM_FOR_FORKS = 5
_REACH = 800
_LEAST_FOR_TWO_PARTS = 30
_MARKUP = r"```\w* ?|\*\*|`|^# |(?<![^ ])#{2,6} "
_STATUS_SIGNS = {
    **dict.fromkeys(("open", "pending"), ("dim", "○")),
    **dict.fromkeys(("active", "in_progress"), ("accent", "◐")),
    **dict.fromkeys(("done", "closed"), ("good", "✓")),
    "blocked": ("error", "⊘"),
    "cancelled": ("dim", "✗"),
    "failed": ("error", "✗"),
}


class Columns(NamedTuple):
    """Their widths, taken over all rows so that scrolling does not shift them."""

    kind: int
    relation: int
    origin: int
    age: int


def columns_of(listing: Listing, room: int) -> Columns:
    items = [row.item for row in listing.rows if not row.caption]
    kinds = {(item.role or item.kind, item.agent): item for item in items}
    kind = min(12, max((cells.text_width(_kind(item)) for item in kinds.values()), default=0))
    times = [row.time for row in listing.rows if not row.caption and row.time is not None]
    age = max(4, len(_age(min(times, default=None))))
    signs = max((cells.width(_signs(item)) for item in items if item.status or item.stale), default=0)
    spare = room - age - signs - _SPACING - _LEAST_TEXT
    kind = min(kind, max(spare, _LEAST_KIND))
    origin = 0
    if listing.shows_kinds:
        # In a narrow list, only another directory is worth the room.
        elsewhere = {_elsewhere(listing, item) for item in items} - {""}
        name = max((cells.text_width(place) + 1 for place in elsewhere), default=0)
        if spare - kind >= _LEAST_ORIGIN:
            origin = min(name, 12, spare - kind)
        origin += max(0, min(room + 3 - FULL_ROW, FULL_ROW // 2))
    if places := {(item.cwd, item.branch): item for item in items if is_listed_conversation(item)}:
        widest = max(cells.text_width(" ".join(_place_and_size(listing, item))) for item in places.values())
        origin = max(0, min(widest + _ROOM_FOR_FORKS, spare - kind, _WIDEST_OF_A_CONVERSATION))
    relation = max(map(cells.text_width, {row.relation for row in listing.rows}), default=0)
    return Columns(kind=kind, relation=relation, origin=origin, age=age)


def bar(done: int, total: int, length: int) -> Line:
    filled = length * done // max(total, 1)
    return [("good", "█" * filled), ("border", "░" * (length - filled))]


def row_line(listing: Listing, row: Row, room: int, columns: Columns) -> Line:
    item = row.item
    if row.caption:
        return cells.spread([("bold", f"  {row.caption}")], [("dim", f" {row.figure} ")], room)
    left: Line = [_flag(listing, item), ("border", row.branch)]
    if row.relation:
        relation = [("accent", f"{one_line(row.relation)}  ")]
        left += relation if row.branch else cells.fit(relation, columns.relation + 2)
    if listing.shows_kinds:
        label = [(kind_style(item), _kind(item))]
        left += [*(label if row.branch else cells.fit(label, columns.kind)), ("", " ")]
    left += _signs(item)
    if item.is_global:
        left.append(("cyan", f"[{_('global')}] "))
    if branch := item.details.get("unmerged_branch"):
        name = f"[{one_line(branch)}]"
        left += [*cells.fit([("warning", name)], min(cells.text_width(name), room // 4)), ("", " ")]
    if item.key and cells.text_width(item.key) + cells.text_width(item.text[:room]) < room // 2:
        # A short value, such as a port's number, means little without its key.
        left.append(("dim", f"{one_line(item.key)} := "))

    right: Line = []
    if row.progress:
        right += [
            ("", " "),
            *bar(*row.progress, 8 if room > 50 else 4),
            ("dim", " {}/{}".format(*row.progress)),
        ]
    elif row.figure and room >= _LEAST_FOR_REMARKS:
        right += [("", "  "), *cells.fit([("dim italic", one_line(row.remark))], room // 4)]
    elif is_listed_conversation(item):
        right += _beside_conversation(listing, item, columns.origin)
    elif columns.origin and not row.branch:
        right += cells.fit([("dim", _origin(listing, item, columns.origin))], columns.origin)
    if room > 30:
        right.append(("dim", f" {row.figure:>12}" if row.figure else f" {_age(row.time):>{columns.age}}"))
    right.append(("", " "))

    spare = room - cells.width(left) - cells.width(right)
    if (item.text, spare) not in listing.passages:
        listing.passages[item.text, spare] = _passage(listing, item, spare)
    passage = listing.passages[item.text, spare]
    if item.status in ("done", "closed", "cancelled", "abandoned"):
        passage = cells.restyle(passage, "dim strike" if item.status == "cancelled" else "dim")
    elif row.progress:
        passage = cells.restyle(passage, "bold")
    return cells.spread([*left, *passage], right, room)


def _signs(item: Item) -> Line:
    signs: Line = [("accent", "~ ")] if item.is_by_meaning else []
    if item.status in _STATUS_SIGNS:
        style, sign = _STATUS_SIGNS[item.status]
        signs.append((style, f"{sign} "))
    if item.kind in ("command", INBOX) and item.details.get("count", 1) > 1:
        signs.append(("dim", f"{item.details['count']:,}× "))
    if item.stale or "outdated_by" in item.details or "overridden_by" in item.details:
        signs.append(("bold warning", "! "))
    return signs


def _kind(item: Item) -> str:
    """The agent's name says more than "assistant", in less room."""
    return one_line(item.agent) if item.role == "assistant" and item.agent else describe.kind_label(item)


def _age(moment: int | None) -> str:
    """`5m` or `3d`, then `Mar 02`, and after a year `2025-03`."""
    if moment is None:
        return ""
    elapsed = clock.now() - moment
    if elapsed < wording.DATED_AFTER:
        return clock.age(moment)
    return time.strftime("%b %d" if elapsed < clock.YEAR else "%Y-%m", time.localtime(moment // clock.SECOND))


def _flag(listing: Listing, item: Item) -> cells.Fragment:
    marked = listing.picker.marked
    if listing.uses_marks and identity(item) in marked:
        number = list(marked).index(identity(item)) + 1
        return ("tab", f"{number:<2}" if number < 100 else "• ")
    if item.kind == "saved":
        return ("accent", "★ ")
    return ("accent", "◆ " if item.pinned else "  ")


def _elsewhere(listing: Listing, item: Item) -> str:
    """The name of an instruction's file, or of the item's directory if that is another one."""
    if item.kind == "instruction":
        return str(os.path.basename(item.details["path"]))
    return "" if item.cwd in (None, str(listing.picker.memory.cwd)) else os.path.basename(item.cwd or "")


def _origin(listing: Listing, item: Item, room: int) -> str:
    """The directory if it is another one, else the conversation's name or the tags."""
    if room > 3 and (place := _elsewhere(listing, item)):
        return f" {one_line(place)}"
    if room < 16:
        return ""
    return " " + one_line(" ".join(f"#{tag}" for tag in item.tags) or item.session_name or "")


def _beside_conversation(listing: Listing, conversation: Item, room: int) -> Line:
    """Where not both fit, another directory's name matters more than the size."""
    place, size = _place_and_size(listing, conversation)
    least_place = _LEAST_ORIGIN if _elsewhere(listing, conversation) else 0
    if least_place + 1 + cells.text_width(size) > room:
        return cells.fit([("dim", f" {place}")], room)
    return cells.spread([("dim", f" {place}")], [("dim", f" {size}")], room)


def _place_and_size(listing: Listing, conversation: Item) -> tuple[str, str]:
    """`+2` counts the forks and subagents that are folded into the row."""
    details = conversation.details
    size = _("prompts: {count}", count=f"{details['prompts']:<2}")
    if folded := len(details["forks"]) + len(details["subagents"]):
        size = f"+{folded} {size}"
    return describe.joined(_elsewhere(listing, conversation), conversation.branch), size


def _passage(listing: Listing, item: Item, room: int) -> Line:
    text, marks = item.text, listing.marks_of(item)
    if item.kind in ACTION_KINDS or is_listed_conversation(item):
        return _two_parts(item, marks, room)
    if has_title(item) or item.kind in kinds_in_view("tasks"):
        title = text.partition("\n")[0]
        text = title if match_spans(title, marks) or not match_spans(text, marks) else text
    return _matching_part(text, marks, room, is_markdown=item.kind != INBOX)


def _two_parts(action: Item, marks: tuple[str, ...], room: int) -> Line:
    """The command, the path or the title stays in view, whatever else matched. The rest follows."""
    subject, rest, marks_in_rest = describe.two_parts(action, marks)
    if action.kind == "conversation" and (match_spans(subject, marks) or room < _LEAST_FOR_TWO_PARTS):
        rest = ""
    if not rest.strip() or room < _LEAST_FOR_TWO_PARTS:
        return _matching_part(f"{subject}\n{rest}", marks, room, is_markdown=False)
    share = max(room // 2, room - 3 - cells.text_width(one_line(rest)))
    if action.kind == "edit":
        subject = _end_of(subject, share)
    start = cells.cut(_matching_part(subject, marks, share, is_markdown=False), share)
    end = _matching_part(rest, marks_in_rest, room - cells.width(start) - 3, is_markdown=False)
    return [*start, ("dim", " · "), *cells.restyle(end, "dim")]


def _end_of(path: str, length: int) -> str:
    return path if len(path) < length else "…" + path[2 - length :]


def _matching_part(text: str, marks: Sequence[str], room: int, *, is_markdown: bool = True) -> Line:
    """Markup takes no cells and Japanese takes two, so the length that shows the match must be tried out."""
    text, tried = _near_first_match(text, marks), []
    for length in (room + 8, room, room // 2):
        line = excerpt(text, marks, length)
        if is_markdown:
            line = re.sub(_MARKUP, "", line) or line
        line = cells.steady(line)
        spans, fits = match_spans(line, marks), cells.fitting(line, room - 1)
        in_view = {line[start:end].lower() for start, end in spans if end <= fits}
        tried.append((sum(map(len, in_view)), length, line, spans))
        if not spans or spans[-1][1] <= fits:
            break
    _in_view, _length, line, spans = max(tried)
    return cells.mark([("", line)], spans, "match")


def _near_first_match(text: str, marks: Sequence[str]) -> str:
    """Weighing every match of a screenful of long messages would take ten frames' time."""
    if len(text) <= 2 * _REACH or not marks:
        return text
    lower = text.lower()
    places = (lower.find(mark.strip()) for mark in sorted(marks, key=len, reverse=True))
    place = next((place for place in places if place >= 0), None)
    return text if place is None else text[max(0, place - _REACH) : place + _REACH]
