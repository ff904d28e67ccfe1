"""Moving through a text, and from a message to its conversation and its agent."""

import os
import shlex
import shutil
from functools import partial

from earmark.errors import Refused
from earmark.item import Item
from earmark.present.menus import Confirm, Prompt
from earmark.text import _, fold
from earmark_tui.request import Outcome
from earmark_tui.state.dialogs import leave, show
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
    def prepare() -> Confirm:
        command, cwd = _resume_command(picker, item)
        # An agent that can switch is resumed by the path of the transcript.
        transcript = command[-1]
        if _is_callers(picker, item) and os.path.isfile(transcript):
            proceed = partial(leave, picker, Outcome(switch_to=transcript))
            consequence = _("It takes the place of the current one, and a running answer is stopped.")
        else:
            _check_can_run(command[0], cwd)
            proceed = partial(_run_agent, picker, command, cwd)
            consequence = f"{picker.folder(cwd)} $ {shlex.join(command)}"
        question = _("Resume this conversation in {agent}?", agent=item.agent)
        return Confirm(question, proceed, consequence, [item])

    picker.work(prepare, partial(show, picker))


def _is_callers(picker: Picker, item: Item) -> bool:
    """Whether it is a conversation of the agent that the picker was opened in."""
    running = picker.memory.session
    return picker.request.is_inside_agent and running is not None and running.agent == item.agent


def _run_agent(picker: Picker, command: list[str], cwd: str) -> None:
    try:
        status = picker.host.lend(command, cwd)
    except OSError as error:
        picker.fail(error)
        return
    if status:
        picker.tell(_("{program} ended with status {status}.", program=command[0], status=status), "warning")


def _resume_command(picker: Picker, item: Item) -> tuple[list[str], str]:
    memory, was_indexing = picker.memory, picker.is_indexing
    if memory.session and memory.session.id == item.session:
        raise Refused(_("You are in this conversation already."))
    found = memory.resume_command(item)
    if found is None and was_indexing:
        raise Refused(_("Reading your conversations…"))
    if found is None:
        raise Refused(_("Its conversation is gone or hidden."))
    return found


def _check_can_run(program: str, cwd: str) -> None:
    if not os.path.isdir(cwd):
        raise Refused(_("Its directory, {path}, no longer exists.", path=cwd))
    if not shutil.which(program):
        raise Refused(_("{program} is not installed, or not on your PATH.", program=program))
