"""Moving through a text, and from a message to its conversation and its agent."""

import os
import shlex
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from earmark.errors import NotFound, Refused
from earmark.item import Item
from earmark.present.menus import Choice, Confirm, Menu, Prompt, one_of
from earmark.text import _, fold
from earmark_tui.request import Outcome
from earmark_tui.state.dialogs import leave, show
from earmark_tui.state.listing import Listing
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Reader, open_conversation

if TYPE_CHECKING:
    from earmark.memory import Continuation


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
    picker.work(partial(_question, picker, item, None), partial(show, picker))


def continue_elsewhere(picker: Picker, item: Item) -> None:
    def choose(agent: str) -> None:
        picker.work(partial(_question, picker, item, agent), partial(show, picker))

    def menu() -> Menu:
        agents = picker.memory.continuing.installed_agents()
        if not agents:
            raise Refused(_("No agent is installed, or on your PATH."))
        # Its own comes last. That one starts from the digest only if it has deleted the conversation.
        agents.sort(key=lambda agent: agent.name == item.agent)
        choices = [Choice(agent.title, partial(choose, agent.name)) for agent in agents]
        return one_of(_("Continue in another agent"), choices)

    picker.work(menu, partial(show, picker))


def _question(picker: Picker, item: Item, agent: str | None) -> Confirm:
    continuing, running, was_indexing = picker.memory.continuing, picker.memory.session, picker.is_indexing
    is_own = agent in (None, item.agent)
    if is_own and running and running.id == item.session:
        raise Refused(_("You are in this conversation already."))
    try:
        source = continuing.source_of(item)
    except NotFound:
        if was_indexing:
            raise Refused(_("Reading your conversations…")) from None
        raise
    # An agent that can switch is resumed by the path of the transcript.
    switches = is_own and _is_callers(picker, item) and os.path.isfile(source.key)
    continuation = continuing.plan(source, agent, is_running=switches)
    proceed: Callable[[], None] = partial(_run_agent, picker, continuation)
    question = _("Resume this conversation in {agent}?", agent=continuation.agent)
    if continuation.digest:
        question = _("Start {agent} with this digest?", agent=continuation.agent)
        item = item._replace(text=continuing.shown_digest(continuation))
        consequence = f"{picker.folder(continuation.cwd)} $ {continuation.agent}"
    elif switches:
        proceed = partial(leave, picker, Outcome(switch_to=continuation.command[-1]))
        consequence = _("It takes the place of the current one, and a running answer is stopped.")
    else:
        consequence = f"{picker.folder(continuation.cwd)} $ {shlex.join(continuation.command)}"
    return Confirm(question, proceed, consequence, [item])


def _is_callers(picker: Picker, item: Item) -> bool:
    """Whether it is a conversation of the agent that the picker was opened in."""
    running = picker.memory.session
    return picker.request.is_inside_agent and running is not None and running.agent == item.agent


def _run_agent(picker: Picker, continuation: "Continuation") -> None:
    try:
        with picker.memory.continuing.command(continuation) as command:
            status = picker.host.lend(command, continuation.cwd)
    except OSError as error:
        picker.fail(error)
        return
    if status:
        picker.tell(_("{program} ended with status {status}.", program=command[0], status=status), "warning")
