"""Taking text out of the picker: quoting, copying and saving."""

from functools import partial

from earmark.item import Item
from earmark.kinds import HISTORY, KINDS
from earmark.present.menus import Choice, one_of
from earmark.text import _
from earmark_tui.display_kinds import DIAGRAM
from earmark_tui.request import Outcome
from earmark_tui.state.browser import browser_of
from earmark_tui.state.dialogs import leave, show
from earmark_tui.state.listing import MAX_ROWS, Page
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Reader
from earmark_tui.state.screen import identity
from earmark_tui.state.view_rows import read_rows
from earmark_tui.views import VIEWS
from earmark_tui.whole import made_whole


def passage_of(picker: Picker) -> str | None:
    return picker.screen.passage if isinstance(picker.screen, Reader) else None


def quote(picker: Picker, format: str | None = None) -> None:
    """By default in the format of the settings."""
    format = format or picker.memory.quoting.format
    marked, here = list(picker.marked.values()), partial(_quote_here, picker, format)
    has_passage = passage_of(picker) is not None
    if not marked or (marked == picker.chosen() and not has_passage):
        here()
        return
    # Marking moves the cursor on, so Enter, Enter would drop the marks for an item that nobody chose.
    choices = [
        Choice(_("{count} marked", count=len(marked)), partial(_quote_whole, picker, marked, format)),
        Choice(_("Only the passage") if has_passage else _("Only the open text"), here),
    ]
    if has_passage:
        both = partial(_quote_whole, picker, marked, format, _quoted_passage(picker, format))
        choices.insert(0, Choice(_("{count} marked, and the passage", count=len(marked)), both))
    show(picker, one_of(_("What do you want to quote?"), choices))


def _quote_here(picker: Picker, format: str) -> None:
    item = picker.screen.current
    if item and item.kind == DIAGRAM:
        picker.finish(Outcome(f"```mermaid\n{item.text}```\n"))
    elif passage_of(picker) is not None:
        picker.finish(Outcome(_quoted_passage(picker, format)))
    else:
        _quote_whole(picker, picker.chosen(), format)


def _quoted_passage(picker: Picker, format: str) -> str:
    from earmark.operations import quoting

    reader = picker.screen
    assert isinstance(reader, Reader)
    return quoting.quote_lines(
        reader.current, reader.passage_lines, format, is_block=reader.is_passage_a_block
    )


def _quote_whole(picker: Picker, items: list[Item], format: str, ending: str = "") -> None:
    from earmark.operations import quoting

    is_live = picker.screen.is_live

    def fresh(item: Item) -> Item:
        """What was deleted or corrected meanwhile must not be quoted. A message never changes."""
        return picker.memory.lookup.item(item.id) if is_live and item.store != HISTORY else item

    picker.work_and_reload(
        lambda: quoting.quote(made_whole(picker.memory, list(map(fresh, items))), format),
        lambda text: picker.finish(Outcome(text + ending)),
    )


def copy(picker: Picker) -> None:
    from earmark_tui import clipboard

    passage, items, host = passage_of(picker), picker.chosen(), picker.host

    def run() -> str:
        text = passage
        if text is None:
            text = "\n\n".join(item.text for item in made_whole(picker.memory, items))
        return clipboard.copy(text, lambda sequence: host.post(partial(host.write, sequence)))

    picker.work(run, picker.tell)


def save_hint(picker: Picker) -> str:
    return _("save") if any(item.kind == "message" for item in picker.chosen()) else ""


def save(picker: Picker) -> None:
    items, memory = picker.chosen(), picker.memory
    unsaved = [item for item in items if item.kind == "message"] or items[:1]

    def save_all() -> str | None:
        for item in unsaved:
            memory.saving.save(item)
        return memory.saving.warning

    def done(warning: str | None) -> None:
        picker.unmark(items)
        said = _("Saved.") if len(unsaved) == 1 else _("Saved {count} messages.", count=len(unsaved))
        picker.tell(f"{said} {warning or ''}".strip(), "warning" if warning else "good")

    picker.change(save_all, done)


def mark(picker: Picker) -> None:
    screen = picker.screen
    if screen.current:
        picker.toggle_mark(screen.current)
        screen.next_item(1)


def mark_all(picker: Picker) -> None:
    """The exact matches, also those not scrolled to. Unmarks everything if anything is marked."""

    def mark_rows(page: Page) -> None:
        items = (row.item for row in page.rows[: page.exact] if row.item.kind in (*KINDS, "conversation"))
        picker.marked = {identity(item): item for item in items}

    if picker.marked:
        picker.marked = {}
    else:
        browser = browser_of(picker)
        query = browser.query._replace(limit=MAX_ROWS)
        picker.work(partial(read_rows, picker.memory, VIEWS[browser.view], query), mark_rows)


def go_to_real_editor(picker: Picker) -> None:
    leave(picker, Outcome(wants_editor=True))
