"""Deciding on a row of the inbox."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from earmark.item import Item
from earmark.present import describe
from earmark.text import _
from earmark_tui.actions import editing, instructions
from earmark_tui.state.browser import browser_of
from earmark_tui.state.editor import Editor
from earmark_tui.state.picker import Picker

if TYPE_CHECKING:
    from earmark.memory import Promotion, Suggestion


def accept(picker: Picker, row: Item, text: str | None = None) -> None:
    suggestion = _suggestion_of(row)

    def done(stored: Item) -> None:
        if isinstance(picker.screen, Editor):
            picker.close()
        browser_of(picker).drop_from_inbox(row)
        picker.tell(_("Accepted: {kind} {id}", kind=describe.word(stored.kind), id=stored.short_id))

    picker.change(lambda: picker.memory.inbox.accept(suggestion, text), done)


def edit(picker: Picker, row: Item) -> None:
    """A lesson is accepted when its text is stored."""
    suggestion = _suggestion_of(row)
    if suggestion.lesson:
        picker.open(
            Editor(picker, lambda kind: suggestion.text, ("lesson",), store=partial(accept, picker, row))
        )
    elif suggestion.record:
        editing.edit(picker, suggestion.record)
    elif suggestion.problem:
        instructions.open_file(picker, suggestion.problem.path, suggestion.problem.line or 1)


def promote(picker: Picker, row: Item) -> None:
    suggestion, inbox = _suggestion_of(row), picker.memory.inbox

    def write(promotion: "Promotion", said: str) -> None:
        _settle(picker, row, partial(inbox.promote, suggestion, promotion), said)

    picker.work(partial(inbox.plan, suggestion), partial(instructions.offer, picker, write))


def reject(picker: Picker, row: Item) -> None:
    write = partial(picker.memory.inbox.reject, _suggestion_of(row))
    _settle(picker, row, write, _("Rejected for good."))


def _settle(picker: Picker, row: Item, write: Callable[[], object], said: str) -> None:
    def done(result: object) -> None:
        browser_of(picker).drop_from_inbox(row)
        picker.tell(said)

    picker.change(write, done)


def _suggestion_of(row: Item) -> "Suggestion":
    suggestion: Suggestion = row.details["suggestion"]
    return suggestion
