"""Every action, with its keys and its words. Where two share a key, the first that applies is taken."""

from collections.abc import Callable
from functools import partial
from typing import Any

from earmark.item import Item
from earmark.kinds import KINDS, MESSAGE_KINDS, PROJECT_KINDS, PROMOTED_KINDS, kinds_in_view
from earmark.present.keys import LAUNCH, LAUNCH_KEY
from earmark.text import later
from earmark_tui.actions import deleting, editing, helping, instructions, linking, quoting, reading, tasks
from earmark_tui.display_kinds import INBOX
from earmark_tui.keys import conditions as c
from earmark_tui.keys.keymap import Action
from earmark_tui.state.browser import Browser
from earmark_tui.state.dialogs import ConfirmDialog, Dialog, MenuPage, cancel_menu
from earmark_tui.state.editor import Editor
from earmark_tui.state.listing import Listing
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Conversation, Reader
from earmark_tui.state.screen import FAR
from earmark_tui.state.side_lists import AgentView, LinkTarget, LinkTree, Trash, Versions
from earmark_tui.views import VIEWS

Run = Callable[[Picker], object]
_MINOR: dict[str, Any] = {"in_menu": False}
# For what does not concern the selection, and so never waits for a search.
_AT_ONCE: dict[str, Any] = {"needs_rows": False, "in_menu": False}


def _of_screen(method: Callable[..., object], *arguments: object) -> Run:
    """For methods that only some screens have; the action's condition sees to that."""
    return lambda picker: method(picker.screen, *arguments)


def _of_item(action: Callable[[Picker, Item], object]) -> Run:
    def run(picker: Picker) -> None:
        if picker.screen.current:
            action(picker, picker.screen.current)

    return run


# The first frame does without the inbox.
def _accept_suggestion(picker: Picker, row: Item) -> None:
    from earmark_tui.actions.inbox import accept

    accept(picker, row)


def _edit_suggestion(picker: Picker, row: Item) -> None:
    from earmark_tui.actions.inbox import edit

    edit(picker, row)


def _promote_suggestion(picker: Picker, row: Item) -> None:
    from earmark_tui.actions.inbox import promote

    promote(picker, row)


def _reject_suggestion(picker: Picker, row: Item) -> None:
    from earmark_tui.actions.inbox import reject

    reject(picker, row)


def _accept(picker: Picker) -> None:
    picker.screen.accept()


def _up(picker: Picker) -> None:
    screen = picker.screen
    if isinstance(screen, Browser) and screen.can_recall:
        screen.recall(1)
    else:
        screen.move(-1)


def _move(rows: int) -> Run:
    return lambda picker: picker.screen.move(rows)


def _page(step: int) -> Run:
    return lambda picker: picker.screen.move(step * max(2, picker.screen.page - 1))


_in_browser = c.on(Browser)
_in_menu = c.on(MenuPage)
_in_reader = c.on(Reader)
_in_list = c.both(c.on(Listing), lambda picker: picker.screen.current is not None)

# fmt: off
GROUPS: dict[str, tuple[Action[Picker], ...]] = {
    later("Take text out"): (
        Action("real-editor", "ctrl+g", later("Go on to your own editor"), quoting.go_to_real_editor,
               lambda picker: picker.request.offers_editor and c.on_page(picker), later("editor"), **_AT_ONCE),
        Action("open", "enter", later("Open the whole text"), _accept,
               c.both(_in_list, c.on_page), later("open")),
        Action("quote-here", "enter", later("Quote the open text or passage"), quoting.quote,
               c.both(_in_reader, c.can_quote), later("quote")),
        Action("quote", "alt+enter ctrl+q", later("Quote the selected or marked items"), quoting.quote,
               c.can_quote, later("quote")),
        Action("quote-markdown", "Q", later("Quote as Markdown"), partial(quoting.quote, format="markdown"),
               c.can_quote, "Markdown"),
        Action("copy", "ctrl+y y", later("Copy the text"), quoting.copy, c.has_text, later("copy"), **_MINOR),
        Action("save", "ctrl+s s", later("Save the message"), quoting.save,
               c.chosen(*MESSAGE_KINDS), quoting.save_hint, **_MINOR),
        Action("mark", "ctrl+v ctrl+space m", later("Mark or unmark"), quoting.mark, c.can_mark, later("mark")),
        Action("mark-all", "*", later("Mark all, or none"), quoting.mark_all, _in_browser),
        Action("select", "v", later("Choose a range of lines"), lambda picker: reading.reader(picker).toggle_passage(),
               c.can_read, later("lines")),
        Action("next-code", "] `", later("Choose the next code block"), partial(reading.choose_code, step=1),
               c.has_code, later("code")),
        Action("previous-code", "[", later("Choose the previous code block"), partial(reading.choose_code, step=-1),
               c.has_code, **_MINOR),
    ),
    later("Context"): (
        Action("conversation", "c", later("Open its conversation"), _of_item(reading.show_conversation),
               c.both(c.has_conversation, c.outside_conversation), later("conversation")),
        Action("next-message", "right tab", later("Next message"), _of_screen(Conversation.next_item, 1),
               c.on(Conversation), later("next")),
        Action("previous-message", "left shift+tab", later("Previous message"), _of_screen(Conversation.next_item, -1),
               c.on(Conversation)),
        Action("next-prompt", "}", later("Your next prompt"), _of_screen(Conversation.next_prompt, 1),
               c.on(Conversation), later("prompt")),
        Action("previous-prompt", "{", later("Your previous prompt"), _of_screen(Conversation.next_prompt, -1),
               c.on(Conversation)),
        Action("fold", ".", later("Unfold or fold commands and edits"), _of_screen(Conversation.toggle_folds),
               c.has_actions, later("unfold")),
        Action("unfold-here", "enter", later("Unfold them from their summary"), _of_screen(Conversation.toggle_folds),
               c.on_fold, **_MINOR),
        Action("find", "/", later("Find in the text"), reading.find, _in_reader, later("find")),
        Action("next-match", "n", later("Next match"), partial(reading.next_match, step=1),
               c.has_matches, later("match")),
        Action("previous-match", "N", later("Previous match"), partial(reading.next_match, step=-1),
               c.has_matches, **_MINOR),
        Action("resume", "r", later("Resume the conversation in its agent"), _of_item(reading.resume),
               c.has_conversation, later("resume")),
        Action("continue-elsewhere", "C", later("Continue in another agent"),
               _of_item(reading.continue_elsewhere), c.has_conversation, later("other agent")),
    ),
    later("Memory"): (
        Action("remember", "ctrl+r R", later("Turn this into memory"), _of_item(editing.remember),
               c.selected(*KINDS), later("remember")),
        Action("add", "a", later("Add a memory, or in Tasks a task"), editing.add, c.on_page, later("add")),
        Action("edit", "e", later("Edit"), _of_item(editing.edit), c.selected(*PROJECT_KINDS), later("edit")),
        Action("external-editor", "E", later("Edit in $EDITOR"), editing.edit_outside,
               c.either(c.selected(*PROJECT_KINDS), c.on(Editor)), "$EDITOR"),
        Action("open-file", "e E", later("Open the instruction at its line in $EDITOR"),
               _of_item(instructions.open_at_line), c.selected("instruction"), later("edit")),
        Action("promote", "I", later("Promote it into an instruction file"), _of_item(instructions.promote),
               c.selected(*PROMOTED_KINDS)),
        Action("inbox-accept", "ctrl+s A", later("Accept what the inbox suggests"), _of_item(_accept_suggestion),
               c.can_accept, later("accept")),
        Action("inbox-edit", "e", later("Edit what the inbox suggests"), _of_item(_edit_suggestion),
               c.selected(INBOX), later("edit")),
        Action("inbox-promote", "I", later("Accept it, and promote it into an instruction file"),
               _of_item(_promote_suggestion), c.can_accept, later("promote")),
        Action("inbox-reject", "ctrl+d D", later("Reject it for good"), _of_item(_reject_suggestion),
               c.chosen(INBOX), later("reject")),
        Action("tag", "t", later("Tag"), editing.tag, c.chosen(*PROJECT_KINDS)),
        Action("pin", "p", later("Pin or unpin"), editing.pin, c.chosen(*PROJECT_KINDS), later("pin")),
        Action("confirm", "o", later("Confirm that it still holds"), editing.confirm, c.chosen(*PROJECT_KINDS)),
        Action("history", "h", later("Show its history"),
               _of_item(lambda picker, item: picker.open(Versions(picker, item))), c.selected(*PROJECT_KINDS)),
        Action("restore-version", "r", later("Go back to this version"), _of_item(editing.restore_version),
               c.both(c.on(Versions), _in_list), later("restore")),
        Action("agent-view", "w", later("What the model is told"),
               lambda picker: picker.open(AgentView(picker)), c.on_page, needs_rows=False),
    ),
    later("Tasks"): (
        Action("tick", "x", later("Tick or untick"), partial(tasks.toggle, status="done"),
               c.chosen(*kinds_in_view("tasks")), later("tick")),
        Action("activate", "A", later("Activate the plan, or start the task"), partial(tasks.toggle, status="active"),
               c.chosen(*kinds_in_view("tasks")), tasks.activate_hint),
        Action("block", "!", later("Block or unblock"), tasks.block, c.chosen("task", "todo")),
        Action("cancel", "-", later("Cancel or reopen"), partial(tasks.toggle, status="cancelled"),
               c.chosen(*kinds_in_view("tasks"))),
        Action("move-up", "K", later("Move it up"), _of_item(partial(tasks.reorder, step=-1)),
               c.both(c.in_tasks, c.selected("task", "todo"))),
        Action("move-down", "J", later("Move it down"), _of_item(partial(tasks.reorder, step=1)),
               c.both(c.in_tasks, c.selected("task", "todo"))),
    ),
    later("Links"): (
        Action("links", "l", later("Show its links as a tree"), _of_item(linking.show_tree), c.selected(*KINDS)),
        Action("walk", "right", later("Walk the tree to this item"), _of_item(linking.show_tree),
               c.both(c.on(LinkTree), c.selected(*KINDS)), later("walk")),
        Action("link", "L", later("Link it to another item"), _of_item(linking.link),
               c.selected(*KINDS), later("link")),
        Action("unlink", "U", later("Remove this link"), linking.unlink, linking.selected_link, later("unlink")),
        Action("mermaid", "M", later("Export the tree as Mermaid"), linking.show_mermaid, c.on(LinkTree), "Mermaid"),
    ),
    later("Deleting"): (
        Action("restore", "r", later("Restore from the trash"), _of_item(deleting.restore),
               c.in_trash, later("restore")),
        Action("erase", "ctrl+d X", later("Erase for good"), _of_item(deleting.erase), c.in_trash, later("erase")),
        Action("delete", "ctrl+d D", later("Delete: unsave, hide or move to the trash"), deleting.delete,
               c.chosen(*c.OF_CONVERSATIONS, *PROJECT_KINDS), deleting.delete_hint, **_MINOR),
        Action("hide", "H", later("Hide its conversation or directory"), _of_item(deleting.hide_more),
               c.selected(*c.OF_CONVERSATIONS)),
        Action("undo", "ctrl+z u", later("Undo the last change"), deleting.undo, c.on_page),
        Action("trash", "z", later("Open the trash"), lambda picker: picker.open(Trash(picker)),
               c.on_page, needs_rows=False),
    ),
    later("Narrow the list"): (
        Action("next-scope", "tab", later("Next scope"), _of_screen(Browser.turn_scope, 1),
               _in_browser, later("scope"), **_AT_ONCE),
        Action("previous-scope", "shift+tab", later("Previous scope"), _of_screen(Browser.turn_scope, -1),
               _in_browser, **_AT_ONCE),
        Action("next-view", "ctrl+t", later("Next view"), _of_screen(Browser.turn_view, 1),
               _in_browser, later("view"), **_AT_ONCE),
        Action("previous-view", "T", later("Previous view"), _of_screen(Browser.turn_view, -1),
               _in_browser, **_AT_ONCE),
        *(
            Action(f"view-{name}", str(number), view.title, _of_screen(Browser.set_view, name), _in_browser, **_AT_ONCE)
            for number, (name, view) in enumerate(VIEWS.items(), 1)
        ),
        Action("next-role", "ctrl+o", later("Next role: all, user, assistant"), _of_screen(Browser.turn_role, 1),
               _in_browser, **_AT_ONCE),
        Action("previous-role", "ctrl+shift+o P", later("Previous role"), _of_screen(Browser.turn_role, -1),
               _in_browser, **_AT_ONCE),
    ),
    later("Project notes"): (
        Action("next-choice", "tab", later("Next choice"), _move(1), _in_menu),
        Action("previous-choice", "shift+tab", later("Previous choice"), _move(-1), _in_menu),
        Action("choose", "space", later("Choose, tick or switch"), _accept, _in_menu),
        Action("cancel-menu", "ctrl+c ctrl+g", later("Leave without saving"), cancel_menu, _in_menu, later("cancel")),
    ),
    later("Move"): (
        Action("up", "up ctrl+p ctrl+k k", later("Up; at the top, an earlier query"), _up, c.can_move, **_MINOR),
        Action("later-query", "ctrl+n", later("After an earlier query, a later one"), _of_screen(Browser.recall, -1),
               c.is_recalling, later("later query"), **_MINOR),
        Action("down", "down ctrl+n ctrl+j j", later("Down"), _move(1), c.can_move, **_MINOR),
        Action("page-up", "pageup b", later("A page up"), _page(-1), c.can_move, **_MINOR),
        Action("page-down", "pagedown f space", later("A page down"), _page(1), c.can_move, **_MINOR),
        Action("first", "home ctrl+home g", later("To the start"), _move(-FAR), c.can_move, **_MINOR),
        Action("last", "end ctrl+end G", later("To the end"), _move(FAR), c.can_move, **_MINOR),
        Action("preview-up", "shift+up <", later("Scroll the preview up"), _of_screen(Listing.scroll_preview, -3),
               _in_list, **_MINOR),
        Action("preview-down", "shift+down >", later("Scroll the preview down"), _of_screen(Listing.scroll_preview, 3),
               _in_list, **_MINOR),
        Action("move-preview", "f3 |", later("Move or hide the preview"), Picker.turn_preview,
               c.on(Listing), needs_rows=False),
    ),
    later("General"): (
        Action("store", "ctrl+s", later("Store what you wrote"), editing.store, c.on(Editor), later("store")),
        Action("next-kind", "tab", later("Next kind of record"), _of_screen(Editor.turn_kind, 1),
               c.has_kinds, later("kind")),
        Action("previous-kind", "shift+tab", later("Previous kind of record"), _of_screen(Editor.turn_kind, -1),
               c.has_kinds),
        Action("accept", "enter", later("Choose or confirm"), _accept,
               c.on(Dialog, LinkTarget), later("choose")),
        Action("yes", "y Y", later("Answer yes"), _of_screen(ConfirmDialog.agree), c.on(ConfirmDialog), later("yes")),
        Action("no", "n N", later("Answer no"), Picker.back, c.on(ConfirmDialog), later("no")),
        Action("more", "ctrl+x", later("List the actions that have a single key"), helping.show_more,
               c.either(c.on_page, c.on(Editor)), later("more")),
        Action("help", "f1 ?", later("Help"), helping.show_help, c.on(Listing, Reader, Editor, MenuPage),
               later("help"), needs_rows=False),
        Action("status", "f2 S", later("Status"), helping.show_status, c.on_page, needs_rows=False),
        Action("walk-back", "left", later("Walk back"), Picker.back, c.on(LinkTree), **_AT_ONCE),
        Action(LAUNCH, LAUNCH_KEY, later("Inside pi, open or close the picker"), lambda picker: picker.cancel(),
               lambda picker: picker.request.is_inside_agent, **_AT_ONCE),
        Action("back", "escape ctrl+g q", later("Go back, or close"), Picker.back,
               c.always, later("back"), **_AT_ONCE),
    ),
}
# fmt: on
