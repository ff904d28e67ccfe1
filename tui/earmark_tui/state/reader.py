"""A whole text, or a whole conversation, with a cursor that can choose a passage."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain

from earmark.errors import NotFound
from earmark.item import Item
from earmark.kinds import ACTION_KINDS
from earmark.memory import Memory
from earmark.text import _
from earmark_tui.display_kinds import FOLD
from earmark_tui.state import folds
from earmark_tui.state.picker import Picker
from earmark_tui.state.screen import FAR, Screen, identity
from earmark_tui.text.scroll import HEADING, Place, Scroll
from earmark_tui.whole import is_excerpt, made_whole

_MARGIN = 3


class Reader(Screen):
    hints: tuple[str, ...] = (
        *("quote-here", "back", "select", "next-code", "quote-markdown", "copy", "save", "remember", "edit"),
        *("conversation", "next-match", "delete", "find", "help"),
    )

    def __init__(
        self,
        picker: Picker,
        item: Item,
        marks: tuple[str, ...] = (),
        *,
        is_live: bool = True,
        title: str = "",
    ) -> None:
        super().__init__()
        self.picker = picker
        self.is_live = is_live
        # Of a text that is no stored item, such as the status.
        self.title = title
        self.scroll = Scroll([item], marks)
        self.cursor = self.scroll.start
        # The line at which the passage was begun; the cursor is its other end.
        self.anchor: int | None = None
        # The section and lines of the code block that was last chosen as one.
        self._block: tuple[int, range] | None = None
        self._is_placed = False
        self.has_loaded = not is_excerpt(item)

    @property
    def current(self) -> Item:
        return self.scroll.items[self.cursor.section]

    @property
    def passage_lines(self) -> range:
        if self.anchor is None:
            return range(0)
        return range(min(self.anchor, self.cursor.line), max(self.anchor, self.cursor.line) + 1)

    @property
    def passage(self) -> str | None:
        lines = self.passage_lines
        if not lines:
            return None
        document = self.scroll.document(self.cursor.section)
        return "\n".join(document.lines[lines.start : lines.stop]).rstrip("\r")

    @property
    def is_passage_a_block(self) -> bool:
        return self._block == (self.cursor.section, self.passage_lines)

    def fetch(self) -> Callable[[], Sequence[Item]]:
        item, memory = self.current, self.picker.memory
        return lambda: made_whole(memory, [memory.lookup.item(identity(item))])

    def reload(self, *, quietly: bool = False) -> None:
        if self.is_live:
            self.is_loading = self.is_loading or not quietly
            self.picker.read(f"text {id(self)}", self.fetch(), self.show, self._lose)

    def replace(self, before: Item, after: Item) -> None:
        self.show([after if item.id == before.id else item for item in self.scroll.items])

    def show(self, items: Sequence[Item]) -> None:
        old, current, self.is_loading = self.scroll, self.current, False
        if items == old.items:
            return
        self.scroll = Scroll(items, old.marks, headed=old.headed)
        self.scroll.resize(old.room, old.height)
        sections = {identity(item): section for section, item in enumerate(items)}
        shift = sections.get(identity(current), self.cursor.section) - self.cursor.section
        self.scroll.top = self._shifted(old.top, shift)
        self.cursor = self._shifted(self.cursor, shift)
        if not self.has_loaded:
            # The whole text has come in place of an excerpt, whose lines were others.
            self.has_loaded, self.cursor = True, self.scroll.start
            if self.anchor is None:
                self._is_placed = False
            else:
                self.anchor = 0
        elif self.current.text != current.text:
            self.anchor = None

    def _lose(self, error: Exception) -> None:
        self.is_loading = False
        if not isinstance(error, NotFound):
            self.picker.fail(error)
        elif self in self.picker.screens:
            self.is_live = False
            self.picker.tell(_("This no longer exists."), "warning")

    def resize(self, room: int, height: int) -> None:
        has_changed = (room, height) != (self.scroll.room, self.scroll.height)
        self.scroll.resize(room, height)
        self.page, self.cursor = self.scroll.height, self.scroll.valid(self.cursor)
        if not self._is_placed:
            self._place()
        elif has_changed:
            self.scroll.reveal(self.cursor, 0)

    def move(self, rows: int) -> None:
        self._place()
        scroll = self.scroll
        if abs(rows) == FAR:
            self._go(scroll.end if rows > 0 else scroll.start)
            return
        if abs(rows) > 1 and self.anchor is None:
            scroll.scroll(rows)
        self._go(scroll.moved(self.cursor, rows))

    def wheel(self, rows: int) -> None:
        self.scroll.scroll(rows)
        if self.anchor is None:
            visible = self.scroll.visible()
            self.cursor = min(max(self.cursor, visible[0]), visible[-1])

    def point(self, row: int) -> None:
        visible = self.scroll.visible()
        self._go(visible[min(row, len(visible) - 1)], margin=0)

    def may_close(self) -> bool:
        """The first Esc only drops a chosen passage."""
        if self.anchor is None:
            return True
        self.anchor = None
        return False

    def toggle_passage(self) -> None:
        self._place()
        self.cursor = max(self.cursor, Place(self.cursor.section, 0))
        self.anchor = self.cursor.line if self.anchor is None else None
        self._block = None

    def choose_code(self, step: int) -> bool:
        """Makes the next or previous code block the passage, going round at the ends."""
        # Without a passage it looks from half a line back, so that a block at the cursor is the next one.
        line = self.cursor.line - step / 2 if self.anchor is None else self.passage_lines.start
        here = (self.cursor.section, line)
        blocks = [
            (section, block.start, block.end)
            for section, item in enumerate(self.scroll.items)
            if "```" in item.text or "~~~" in item.text
            for block in self.scroll.document(section).blocks
            if block.end > block.start
        ][::step]
        if not blocks:
            return False
        if step > 0:
            ahead = (block for block in blocks if block[:2] > here)
        else:
            ahead = (block for block in blocks if block[:2] < here)
        section, start, end = next(ahead, blocks[0])
        self.anchor, self.cursor = end - 1, Place(section, start)
        self._block = (section, range(start, end))
        self._is_placed = True
        self.scroll.reveal(self.scroll.last_row(section, end - 1), 1)
        self.scroll.reveal(self.cursor, 1)
        return True

    def find(self, step: int) -> bool:
        """Goes to the next or previous match, going round at the ends."""
        start, end = self.scroll.start, self.scroll.end
        edge = start._replace(row=-1) if step > 0 else end._replace(row=end.row + 1)
        found = next(chain(self.scroll.matches(self.cursor, step), self.scroll.matches(edge, step)), None)
        if found:
            self.anchor = None
            self._jump(found)
        return found is not None

    def next_item(self, step: int) -> None:
        self._go_to_next(step, lambda item: item.kind != FOLD)

    def _go_to_next(self, step: int, is_wanted: Callable[[Item], bool]) -> None:
        items, here = self.scroll.items, self.cursor.section
        ahead = range(here + step, len(items) if step > 0 else -1, step)
        section = next((section for section in ahead if is_wanted(items[section])), here)
        self.anchor, self.cursor = None, Place(section, HEADING)
        self.scroll.reveal(self.scroll.last_row(section), 0)
        self.scroll.reveal(self.cursor, 0)

    def _place(self) -> None:
        """Starts at the item's best match: at the first drawing, or for a key that was typed before it."""
        if not self._is_placed:
            self._jump(self.scroll.best_match(self.cursor.section) or self.cursor)

    def _jump(self, place: Place) -> None:
        self.cursor, self._is_placed = place, True
        self.scroll.jump_to(place)

    def _go(self, place: Place, margin: int = _MARGIN) -> None:
        if self.anchor is not None:
            # A passage belongs to one message.
            section = self.cursor.section
            place = min(max(place, Place(section, 0)), self.scroll.last_row(section))
        self.cursor, self._is_placed = place, True
        self.scroll.reveal(place, margin)

    def _shifted(self, place: Place, sections: int) -> Place:
        shifted = place._replace(section=max(0, place.section + sections))
        return max(self.scroll.start, self.scroll.valid(shifted))


class Conversation(Reader):
    hints = (
        *("quote-here", "back", "fold", "next-message", "next-prompt", "next-match", "select", "next-code"),
        *("quote-markdown", "resume", "save", "remember", "mark", "find", "help"),
    )
    uses_marks = True

    def __init__(self, picker: Picker, messages: Sequence[Item], at: Item, marks: tuple[str, ...]) -> None:
        super().__init__(picker, at, marks)
        self.has_loaded = True
        self._origin = at
        self.is_unfolded = at.kind in ACTION_KINDS
        self.scroll = Scroll(messages, marks, headed=True)
        sections = _sections(messages)
        # A record stands after the last message before it; a whole conversation opens at its best match.
        said_before = len([item for item in messages if (item.time or 0) <= (at.time or 0)])
        fallback = 0 if at.kind == "conversation" else max(0, said_before - 1)
        self.cursor = Place(sections.get(at.details.get("at") or identity(at), fallback), HEADING)

    def fetch(self) -> Callable[[], Sequence[Item]]:
        return self._reading(is_unfolded=self.is_unfolded)

    def _reading(self, *, is_unfolded: bool) -> Callable[[], Sequence[Item]]:
        return partial(_read, self.picker.memory, self._origin, self.scroll.items, is_unfolded=is_unfolded)

    @property
    def has_actions(self) -> bool:
        return any(item.kind in (FOLD, *ACTION_KINDS) for item in self.scroll.items)

    def hint_words(self) -> Mapping[str, str]:
        return {"fold": _("fold")} if self.is_unfolded else {}

    def toggle_folds(self) -> None:
        def arrive(items: Sequence[Item]) -> None:
            current, place = self.current, self.cursor
            row = self.scroll.visible().index(place) if place in self.scroll.visible() else 0
            self.is_unfolded = not self.is_unfolded
            self.show(items)
            if current.kind in (FOLD, *ACTION_KINDS):
                section = _sections(items).get(current.id, self.cursor.section)
                self.anchor, self.cursor = None, Place(section, HEADING)
            # The cursor keeps its row on the screen, whatever opens or closes above it.
            self.scroll.top = self.scroll.moved(self.cursor, -row)
            self.scroll.scroll(0)
            # This replaces a reading that was asked for before the change.
            self.reload(quietly=True)

        self.picker.work(self._reading(is_unfolded=not self.is_unfolded), arrive)

    def next_prompt(self, step: int) -> None:
        """Goes to the next or previous message of the person's own."""
        self._go_to_next(step, lambda item: item.role == "user")


def open_conversation(picker: Picker, item: Item, marks: tuple[str, ...]) -> None:
    """Opens the conversation that the item comes from, at the item."""
    picker.work(
        partial(_read, picker.memory, item, (), is_unfolded=item.kind in ACTION_KINDS),
        lambda messages: picker.open(Conversation(picker, messages, item, marks)),
    )


def _read(memory: Memory, at: Item, shown: Sequence[Item], *, is_unfolded: bool) -> list[Item]:
    items = memory.search.transcripts.conversation(at.agent or "", at.session or "", with_actions=True)
    if not items:
        raise NotFound(_("Its conversation is gone or hidden."))
    return folds.unfolded(memory, items, shown, at) if is_unfolded else folds.folded(items)


def _sections(items: Sequence[Item]) -> dict[str, int]:
    """Where each item stands, also one that is inside a fold."""
    return {
        identity(member): section
        for section, item in enumerate(items)
        for member in (item.details["actions"] if item.kind == FOLD else [item])
    }
