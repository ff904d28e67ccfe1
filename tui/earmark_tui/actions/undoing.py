"""Taking back the picker's changes, and going back to an earlier version."""

from earmark.errors import Refused
from earmark.item import Item
from earmark.text import _, preview
from earmark.undo import Undone, take_back
from earmark_tui.state.browser import browser_of
from earmark_tui.state.picker import Picker
from earmark_tui.state.side_lists import Versions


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


def restore_version(picker: Picker, version: Item) -> None:
    screen = picker.screen
    assert isinstance(screen, Versions)
    record = screen.record

    def restore() -> Item:
        if not version.details["is_kept"]:
            raise Refused(_("The text of this version was not kept."))
        return picker.memory.records.edit(record, version.text)

    def done(restored: Item) -> None:
        picker.close()
        picker.replace(record, restored)
        picker.tell(_("Restored."))

    picker.change(restore, done)
