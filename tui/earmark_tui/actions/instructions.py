"""Opening an instruction at its line, and promoting a record into an instruction file."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from earmark.errors import Refused
from earmark.item import Item
from earmark.present.menus import Confirm
from earmark_tui.actions.editing import run_editor
from earmark_tui.state.dialogs import show
from earmark_tui.state.picker import Picker

if TYPE_CHECKING:
    from earmark.memory import Promotion


def open_at_line(picker: Picker, instruction: Item) -> None:
    open_file(picker, instruction.details["path"], instruction.details["line"])


def open_file(picker: Picker, path: str, line: int) -> None:
    from earmark_tui.editor import real_editor_at

    try:
        run_editor(picker, real_editor_at(path, line))
    except (Refused, OSError) as error:
        picker.fail(error)
    picker.reload()


def promote(picker: Picker, record: Item) -> None:
    def write(promotion: "Promotion", said: str) -> None:
        picker.change(
            lambda: picker.memory.instructions.promote(promotion), lambda nothing: picker.tell(said)
        )

    picker.work(lambda: picker.memory.instructions.plan(record), partial(offer, picker, write))


def offer(picker: Picker, write: Callable[["Promotion", str], None], promotion: "Promotion") -> None:
    """Who will see it comes first, since a long diff may not fit."""
    from earmark.present import instructions as words

    memory = picker.memory
    agreed = partial(write, promotion, words.promoted(promotion, memory.cwd, memory.paths.home))
    question = words.question(promotion, memory.cwd, memory.paths.home)
    show(picker, Confirm(question, agreed, f"{words.readers(promotion)}\n{words.added_lines(promotion)}"))
