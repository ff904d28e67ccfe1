"""When an action applies."""

from collections.abc import Callable

from earmark.kinds import HISTORY_KINDS, KINDS
from earmark_tui.display_kinds import DIAGRAM, FOLD, INBOX
from earmark_tui.state.browser import Browser
from earmark_tui.state.dialogs import MenuDialog
from earmark_tui.state.editor import Editor
from earmark_tui.state.listing import Listing
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Conversation, Reader
from earmark_tui.state.screen import Screen
from earmark_tui.state.side_lists import LinkTarget, Trash

Condition = Callable[[Picker], bool]
OF_CONVERSATIONS = (*HISTORY_KINDS, "conversation")


def on(*screens: type[Screen]) -> Condition:
    return lambda picker: isinstance(picker.screen, screens)


def both(first: Condition, second: Condition) -> Condition:
    return lambda picker: first(picker) and second(picker)


def either(first: Condition, second: Condition) -> Condition:
    return lambda picker: first(picker) or second(picker)


def selected(*kinds: str) -> Condition:
    """The selected item is stored, and of one of these kinds."""

    def holds(picker: Picker) -> bool:
        item = picker.screen.current
        return item is not None and picker.screen.is_live and item.kind in kinds

    return holds


def chosen(*kinds: str) -> Condition:
    """So are all marked items, or the selected one if none is marked."""

    def holds(picker: Picker) -> bool:
        items = picker.chosen()
        return bool(items) and picker.screen.is_live and all(item.kind in kinds for item in items)

    return holds


def always(picker: Picker) -> bool:
    return True


def on_page(picker: Picker) -> bool:
    return isinstance(picker.screen, Listing | Reader) and not isinstance(picker.screen, LinkTarget)


def has_text(picker: Picker) -> bool:
    return on_page(picker) and bool(picker.chosen())


def can_quote(picker: Picker) -> bool:
    return has_text(picker) and all(item.kind in (*KINDS, DIAGRAM) for item in picker.chosen())


def can_read(picker: Picker) -> bool:
    item = picker.screen.current
    return on_page(picker) and item is not None and item.kind != "conversation"


def can_move(picker: Picker) -> bool:
    return isinstance(picker.screen, Listing | Reader | MenuDialog)


def has_matches(picker: Picker) -> bool:
    return isinstance(picker.screen, Reader) and bool(picker.screen.scroll.marks)


def has_code(picker: Picker) -> bool:
    item = picker.screen.current
    is_fenced = item is not None and ("```" in item.text or "~~~" in item.text)
    return can_read(picker) and (is_fenced or isinstance(picker.screen, Conversation))


def has_conversation(picker: Picker) -> bool:
    """Also a record, which knows the conversation that it was made in."""
    item = picker.screen.current
    return (
        on_page(picker) and picker.screen.is_live and item is not None and bool(item.agent and item.session)
    )


def outside_conversation(picker: Picker) -> bool:
    return not isinstance(picker.screen, Conversation)


def has_actions(picker: Picker) -> bool:
    return isinstance(picker.screen, Conversation) and picker.screen.has_actions


def on_fold(picker: Picker) -> bool:
    return selected(FOLD)(picker)


def can_accept(picker: Picker) -> bool:
    """A problem of an instruction file has no text to store."""
    row = picker.screen.current
    return row is not None and selected(INBOX)(picker) and row.details["suggestion"].kind != "instruction"


def can_mark(picker: Picker) -> bool:
    return picker.screen.uses_marks and selected(*KINDS, "conversation")(picker)


def is_recalling(picker: Picker) -> bool:
    return isinstance(picker.screen, Browser) and picker.screen.is_recalling


def in_tasks(picker: Picker) -> bool:
    return isinstance(picker.screen, Browser) and picker.screen.view == "tasks"


def in_trash(picker: Picker) -> bool:
    return isinstance(picker.screen, Trash) and picker.screen.current is not None


def has_kinds(picker: Picker) -> bool:
    return isinstance(picker.screen, Editor) and len(picker.screen.kinds) > 1
