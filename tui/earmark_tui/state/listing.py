"""A list of items with a selection and a preview."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from earmark.errors import explain
from earmark.item import Item
from earmark.kinds import KINDS
from earmark.present import describe
from earmark.search.query import Scope
from earmark_tui.shell.cells import Line
from earmark_tui.state.field import Field
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Reader
from earmark_tui.state.screen import Screen, identity
from earmark_tui.text.scroll import Place, Scroll
from earmark_tui.whole import as_indexed, is_excerpt, made_whole

FIRST_ROWS = 60
# Rows hold whole texts, so a list cannot be endless. Past this, it asks for a narrower search.
MAX_ROWS = 2000
# A transcript is read once the keys rest, and the next key calls that off.
_WHOLE_DELAY_SECONDS = 0.15


class Row(NamedTuple):
    item: Item
    # The lines of a tree, and how the item hangs in it.
    branch: str = ""
    relation: str = ""
    # Stands at the right in place of the age.
    figure: str = ""
    # Said above the preview.
    remark: str = ""
    # Done and all, drawn as a bar.
    progress: tuple[int, int] | None = None
    # Shown in place of the item's kind and text.
    caption: str = ""
    # The link by which a tree reaches the item.
    link: Item | None = None
    # The moment that the list is ordered by, if that is not the item's own.
    ordered_by: int | None = None

    @property
    def time(self) -> int | None:
        return self.item.time if self.ordered_by is None else self.ordered_by


class Page(NamedTuple):
    rows: Sequence[Row] = ()
    complete: bool = True
    marks: tuple[str, ...] = ()
    # Said beside the title.
    summary: str = ""
    problem: str | None = None
    # It was read while transcripts were still being indexed.
    is_partial: bool = False
    # How many of the rows, at the end, match only in part.
    related: int = 0
    # Those have not been looked for yet, or not by meaning.
    lacks_related: bool = False
    # It was read by meaning too, so reading it again need not wait for the model to load.
    by_meaning: bool = False
    # Where the rows are from, if the scope that was asked for has none.
    wider_scope: Scope | None = None

    @property
    def exact(self) -> int:
        """How many rows stand above the divider."""
        return len(self.rows) - self.related


class Listing(Screen):
    # Whether the rows need the width more than the preview needs to be beside them.
    has_long_rows = False

    def __init__(self, picker: Picker, title: str = "", field: Field | None = None) -> None:
        super().__init__(field)
        self.picker = picker
        self.title = title
        self.content = Page()
        self.has_loaded = False
        self.index = 0
        self.top = 0
        self.limit = FIRST_ROWS
        # Finding the matching passage reads a row's whole text, so drawing keeps it here.
        self.passages: dict[tuple[str, int], Line] = {}
        self._preview: Scroll | None = None
        # The selected command or edit, and the same with all that has been read of it.
        self._whole: tuple[Item, Item] | None = None
        # The item that the person went to. Until they do, the selection follows the best match.
        self._wanted: Item | None = None
        # The deepest row in which it was seen, and whether to read on until it is found.
        self._depth = 0
        self._is_sought = False
        self._is_retyped = False

    def fetch(self) -> Callable[[], Page]:
        """What the worker runs to get the rows for the state as it is now."""
        raise NotImplementedError

    def field_label(self) -> str:
        return ""

    def empty_text(self) -> str:
        """Why there are no rows, and what to do next."""
        return ""

    def remark(self) -> str:
        """Said above the rows."""
        return ""

    @property
    def rows(self) -> Sequence[Row]:
        return self.content.rows

    @property
    def current(self) -> Item | None:
        return self.rows[self.index].item if self.rows else None

    @property
    def total(self) -> int | None:
        """How many rows there would be without a limit, if that is known."""
        return len(self.rows) if self.content.complete else None

    @property
    def shows_kinds(self) -> bool:
        return True

    def marks_of(self, item: Item) -> tuple[str, ...]:
        return describe.marks_of(item, self.content.marks)

    def reload(self, *, quietly: bool = False) -> None:
        self.is_loading = self.is_loading or not quietly
        self._read(self.fetch(), self.show)

    def _read(self, fetch: Callable[[], Page], arrive: Callable[[Page], None], delay: float = 0) -> None:
        self.picker.read(f"rows {id(self)}", fetch, arrive, self._show_problem, delay)

    def typed(self) -> None:
        if self._wanted and self._wanted == self.current:
            self._depth = max(self._depth, self.index)
        self._is_retyped = True
        self.limit = max(FIRST_ROWS, self._depth + 1) if self._wanted else FIRST_ROWS
        self.reload()

    def refilter(self) -> None:
        """After a change of scope, role or view, an item that typing had hidden is no longer waited for."""
        if self._wanted:
            self._wanted = self.current
        self._is_sought = self._wanted is not None
        self.typed()

    def want(self, item: Item | None) -> None:
        """Selects this item when the rows are next read."""
        self._wanted = item

    def replace(self, before: Item, after: Item) -> None:
        if self.current and self.current.id == before.id:
            self.want(after)

    def show(self, content: Page) -> None:
        sought = self._wanted if self._is_sought else None
        self._is_sought = False
        listed = (identity(row.item) for row in content.rows)
        if sought and not content.complete and identity(sought) not in listed:
            self.limit = MAX_ROWS
            self.reload()
            return
        if self._whole and self._whole[0].kind == "plan":
            # Its tasks may have changed, though it has not.
            self._whole = None
        before, was_partial = self.current, self.content.is_partial
        earlier, old_rows = self.rows[: self.index], self.rows[self.index :]
        if content != self.content:
            self.content, self.passages = content, {}
        if self._is_retyped or not self.has_loaded or (was_partial and not self._wanted):
            candidates = [self._wanted, before] if self._wanted else []
        else:
            # What was deleted gives way to the next row, else to the one before.
            candidates = [self._wanted, *(row.item for row in (*old_rows, *reversed(earlier)))]
        self.index = self._first_found([item for item in candidates if item])
        if self._wanted and not self._is_retyped and self.current and before and self._wanted.id == before.id:
            self._wanted = self.current
        self.is_loading, self.has_loaded, self._is_retyped = False, True, False

    def read_related(self, fetch: Callable[[], Page], delay: float) -> None:
        """They join the rows on show without holding up a key."""

        def arrive(content: Page) -> None:
            if content.rows[: content.exact] == self.rows:
                self.content, self.passages = content, {}
            else:
                self.show(content)

        self._read(fetch, arrive, delay)

    def move(self, rows: int) -> None:
        self.select(self.index + rows)

    def select(self, index: int) -> None:
        self.index = max(0, min(index, len(self.rows) - 1))
        self._wanted, self._depth = self.current, 0
        is_near_limit = not self.content.complete and self.index + self.page >= len(self.rows)
        if (is_near_limit and self.limit < MAX_ROWS) or (self.content.lacks_related and index > self.index):
            self._read_more(index)

    def accept(self) -> None:
        self.open_current()

    def open_current(self) -> None:
        if item := self.current:
            is_live = self.is_live and item.kind in KINDS
            self.picker.open(Reader(self.picker, self._as_read(item), self.marks_of(item), is_live=is_live))

    def visible(self, height: int) -> range:
        """The rows to draw, with the selection among them."""
        self.page = max(1, height)
        self.top = max(0, self.index - self.page + 1, min(self.top, self.index, len(self.rows) - self.page))
        if not (self.content.complete or self.is_loading) and self.limit < self.page:
            self.limit = self.page
            self.reload()
        return range(self.top, min(self.top + self.page, len(self.rows)))

    def previewed(self, item: Item) -> Item:
        """A command or an edit shows its excerpt until the rest has come from its transcript."""

        def arrive(found: list[Item]) -> None:
            self._whole = item, found[0]

        if is_excerpt(item) and not (self._whole and self._whole[0] == item):
            self._whole = item, item
            read = partial(made_whole, self.picker.memory, [item])
            self.picker.read(f"whole {id(self)}", read, arrive, delay=_WHOLE_DELAY_SECONDS)
        return self._as_read(item)

    def _as_read(self, item: Item) -> Item:
        return self._whole[1] if self._whole and self._whole[0] == item else item

    def preview(self, item: Item, room: int, height: int) -> Scroll:
        """The item's text, at its best match or its error until it is scrolled."""
        shown, marks = self._preview, self.marks_of(item)
        if shown is None or shown.items[0].text != item.text or shown.marks != marks:
            shown = self._preview = Scroll([item], marks)
            shown.resize(room, height)
            shown.jump_to(shown.best_match(0) or _error_in(shown))
        shown.resize(room, height)
        return shown

    def scroll_preview(self, rows: int) -> None:
        if self._preview:
            self._preview.scroll(rows)

    def _read_more(self, index: int) -> None:
        def arrive(content: Page) -> None:
            self.show(content)
            self.index = max(0, min(index, len(self.rows) - 1))
            self._wanted = self.current

        self.limit = min(MAX_ROWS, max(2 * self.limit, index + 2 * self.page))
        self.is_loading = True
        self._read(self.fetch(), arrive)

    def _first_found(self, items: list[Item]) -> int:
        # Typing leaves an item that no longer matches, even if it is still listed as related.
        rows = self.rows[: self.content.exact] if self._is_retyped else self.rows
        places = {identity(row.item): index for index, row in reversed(list(enumerate(rows)))}
        # The same item may stand in a tree twice.
        if self.index < len(rows):
            places[identity(self.rows[self.index].item)] = self.index
        return next((places[identity(item)] for item in items if identity(item) in places), 0)

    def _show_problem(self, error: Exception) -> None:
        self.show(Page(problem=explain(error)))


def _error_in(scroll: Scroll) -> Place:
    """Where a failed command's error begins; the start of anything else."""
    item = scroll.items[0]
    if item.status != "failed":
        return scroll.start
    error = describe.error_of(as_indexed(item)).strip().partition("\n")[0]
    lines = scroll.document(0).lines
    return next((Place(0, number) for number, line in enumerate(lines) if error in line), scroll.start)
