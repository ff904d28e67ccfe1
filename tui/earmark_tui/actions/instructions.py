"""Opening an instruction at its line, and promoting a record into an instruction file."""

from functools import partial
from typing import TYPE_CHECKING

from earmark.errors import Refused
from earmark.item import Item
from earmark.present.menus import Confirm
from earmark.text import _
from earmark_tui.state.dialogs import show
from earmark_tui.state.picker import Picker

if TYPE_CHECKING:
    from earmark.memory import Promotion


def open_at_line(picker: Picker, instruction: Item) -> None:
    from earmark_tui.editor import real_editor_at

    try:
        if status := picker.host.lend(
            real_editor_at(instruction.details["path"], instruction.details["line"])
        ):
            raise Refused(_("{program} ended with status {status}.", program="$EDITOR", status=status))
    except (Refused, OSError) as error:
        picker.fail(error)
    picker.reload()


def promote(picker: Picker, record: Item) -> None:
    picker.work(lambda: picker.memory.instructions.plan(record), partial(offer, picker))


def offer(picker: Picker, promotion: "Promotion") -> None:
    """Who will see it comes first, since a long diff may not fit."""
    from earmark.present import instructions as words

    memory = picker.memory

    def write() -> None:
        said = words.promoted(promotion, memory.cwd, memory.paths.home)
        picker.change(lambda: memory.instructions.promote(promotion), lambda nothing: picker.tell(said))

    question = words.question(promotion, memory.cwd, memory.paths.home)
    show(picker, Confirm(question, write, f"{words.readers(promotion)}\n{words.added_lines(promotion)}"))
