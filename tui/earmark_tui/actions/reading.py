"""Moving through a text, and from a message to its conversation and its agent."""

import os
import shlex
import shutil

from earmark.errors import Refused
from earmark.item import Item
from earmark.memory import Memory
from earmark.present.menus import Confirm, Prompt
from earmark.text import _, fold
from earmark_tui.state.dialogs import show
from earmark_tui.state.listing import Listing
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Reader, open_conversation


def reader(picker: Picker) -> Reader:
    """The text on screen. From a list, the selected item is opened first."""
    if isinstance(picker.screen, Listing):
        picker.screen.open_current()
    assert isinstance(picker.screen, Reader)
    return picker.screen


def choose_code(picker: Picker, step: int) -> None:
    if not reader(picker).choose_code(step):
        picker.tell(_("There is no code block here."), "warning")


def next_match(picker: Picker, step: int) -> None:
    if not reader(picker).find(step):
        picker.tell(_("No matches here."), "warning")


def find(picker: Picker) -> None:
    def entered(text: str) -> None:
        reader(picker).scroll.set_marks(tuple(fold(text).split()))
        next_match(picker, 1)

    show(picker, Prompt(_("Find in the text"), entered, allows_blank=True))


def show_conversation(picker: Picker, item: Item) -> None:
    screen = picker.screen
    marks = screen.marks_of(item) if isinstance(screen, Listing) else reader(picker).scroll.marks
    open_conversation(picker, item, marks)


def resume(picker: Picker, item: Item) -> None:
    def ask(found: tuple[list[str], str]) -> None:
        command, cwd = found
        question = _("Resume this conversation in {agent}?", agent=item.agent)
        consequence = f"{picker.folder(cwd)} $ {shlex.join(command)}"
        show(picker, Confirm(question, lambda: run(command, cwd), consequence, [item]))

    def run(command: list[str], cwd: str) -> None:
        try:
            status = picker.host.lend(command, cwd)
        except OSError as error:
            picker.fail(error)
            return
        if status:
            picker.tell(
                _("{program} ended with status {status}.", program=command[0], status=status), "warning"
            )

    picker.work(lambda: _resume_command(picker.memory, item), ask)


def _resume_command(memory: Memory, item: Item) -> tuple[list[str], str]:
    if memory.session and memory.session.id == item.session:
        raise Refused(_("You are in this conversation already."))
    found = memory.resume_command(item)
    if found is None:
        raise Refused(_("Its conversation is gone or hidden."))
    command, cwd = found
    if not os.path.isdir(cwd):
        raise Refused(_("Its directory, {path}, no longer exists.", path=cwd))
    if not shutil.which(command[0]):
        raise Refused(_("{program} is not installed, or not on your PATH.", program=command[0]))
    return command, cwd
