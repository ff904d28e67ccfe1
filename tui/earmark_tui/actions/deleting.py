"""Unsaving, hiding and trashing; undoing, restoring and erasing."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from earmark.item import Item
from earmark.present import describe
from earmark.present.menus import Choice, Confirm, one_of
from earmark.search.query import Query
from earmark.text import _, later, preview
from earmark.undo import Undone, take_back
from earmark_tui.display_kinds import REPORT
from earmark_tui.state.browser import browser_of
from earmark_tui.state.dialogs import show
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Conversation, Reader


class _Words(NamedTuple):
    hint: str
    question: str
    consequence: str
    report: str


_EFFECTS = {
    "unsave": _Words(
        later("unsave"),
        later("Unsave this message?"),
        later("It goes to the trash; this is not secure erasure. Its conversation is not changed."),
        later("Unsaved."),
    ),
    "hide": _Words(
        later("hide"),
        later("Hide this from earmark?"),
        later("The transcript is not changed. You can bring it back from the trash."),
        later("Hidden."),
    ),
    "trash": _Words(
        later("trash"),
        later("Move this to the trash?"),
        later("It can be restored from there; this is not secure erasure."),
        later("Moved to the trash."),
    ),
}
# More than this opens as a page, since a notice cannot be scrolled.
_MOST_NOTICE_LINES = 4


def delete_hint(picker: Picker) -> str:
    effects = {describe.effect_of_forgetting(item) for item in picker.chosen()}
    return _(_EFFECTS[effects.pop()].hint) if len(effects) == 1 else _("delete")


def delete(picker: Picker) -> None:
    items = picker.chosen()
    effects = [describe.effect_of_forgetting(item) for item in items]
    _hint, question, consequence, report = map(_, _EFFECTS[effects[0]])
    if len(items) > 1:
        question = _("Delete {count} items?", count=len(items))
        tally = " · ".join(
            f"{_(_EFFECTS[effect].hint)}: {effects.count(effect)}" for effect in dict.fromkeys(effects)
        )
        if len(set(effects)) > 1:
            consequence = _(_EFFECTS["trash"].consequence)
        consequence = f"{tally}\n{consequence}"
        report = _("Deleted {count} items.", count=len(items))
    if folded := _folded_commands(items):
        runs = sum(command.details["count"] for command in folded)
        consequence += "\n" + _("All {count} runs are hidden.", count=f"{runs:,}")
    show(picker, Confirm(question, partial(_delete, picker, items, report), consequence, items))


def _folded_commands(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.kind == "command" and item.details.get("count", 1) > 1]


def _delete(picker: Picker, items: Sequence[Item], report: str) -> None:
    folded, browser = _folded_commands(items), browser_of(picker)
    query = browser.query
    if not {item.id for item in folded} <= {row.item.id for row in browser.rows}:
        # They were marked under another query, whose runs this one may not see.
        query = Query("", browser.scope, ("command",))

    def forget_all() -> int:
        runs = picker.memory.search.runs(folded, query) if folded else []
        return picker.memory.removal.forget_all([*items, *runs])

    def done(gone: int) -> None:
        picker.unmark(items)
        if isinstance(picker.screen, Reader) and not isinstance(picker.screen, Conversation):
            picker.close()
        picker.tell(report)
        if gone:
            picker.tell(_("This no longer exists."), "warning")

    def failed(error: Exception) -> None:
        picker.fail(error, _("Try again, or press {key} for the status.", key=picker.key("status")))

    picker.change(forget_all, done, failed, is_deletion=True)


def hide_more(picker: Picker, item: Item) -> None:
    """Hides the item's whole conversation or directory."""

    def hide(place: Callable[[], Item]) -> None:
        def done(hidden: Item) -> None:
            del picker.screens[1:]
            picker.tell(_("Hidden."))

        picker.change(place, done, is_deletion=True)

    agent, session, cwd = item.agent or "", item.session or "", item.cwd or ""
    forks = item.details.get("forks", ())
    choices = [
        Choice(
            _("This conversation"),
            partial(hide, lambda: picker.memory.removal.hide_conversation(agent, session, forks)),
        )
    ]
    if cwd:
        label = _("All conversations in {path}", path=picker.folder(cwd))
        choices.append(Choice(label, partial(hide, lambda: picker.memory.removal.hide_directory(cwd))))
    show(picker, one_of(_("Hide from earmark (transcripts are not changed)"), choices))


def undo(picker: Picker) -> None:
    if not picker.undoable:
        nothing = _("Nothing to undo. Earlier deletions are in the trash: {key}.", key=picker.key("trash"))
        picker.tell(nothing, "warning")
        return
    change = picker.undoable[-1]

    def done(undone: Undone) -> None:
        picker.undoable.pop()
        browser_of(picker).want(change.selected)
        about = f" “{preview(change.subject.text, 50)}”" if change.subject else ""
        if not undone.reverted:
            picker.tell(_("Not undone: it was changed elsewhere meanwhile.") + about, "warning")
        elif undone.conflicts:
            picker.tell(_("Undone, except for what was changed elsewhere meanwhile."), "warning")
        else:
            picker.tell((_("Restored.") if change.is_deletion else _("Undone.")) + about)

    picker.work_and_reload(lambda: take_back(change.reverts), done)


def restore(picker: Picker, item: Item) -> None:
    picker.change(lambda: picker.memory.removal.restore(item), lambda restored: picker.tell(_("Restored.")))


def erase(picker: Picker, item: Item) -> None:
    def done(remains: list[str]) -> None:
        # The query that found it may repeat its words.
        browser_of(picker).keeps_queries = False
        report = "\n".join([_("Erased."), *remains])
        if len(report.splitlines()) > _MOST_NOTICE_LINES:
            picker.open(Reader(picker, Item("remains", REPORT, report), is_live=False, title=_("Erased.")))
        else:
            picker.tell(report, "warning" if remains else "good")

    def purge() -> None:
        # Undoing an earlier change could bring the text back.
        picker.undoable.clear()
        picker.work_and_reload(lambda: describe.remains(picker.memory.removal.purge(item)), done)

    consequence = _("It leaves all of earmark's files, and cannot be restored.")
    consequence += "\n" + _("This cannot be undone, and after it neither can your earlier changes.")
    show(picker, Confirm(_("Erase this for good?"), purge, consequence, [item], is_final=True))
