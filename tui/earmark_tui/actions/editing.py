"""Making records and correcting them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from earmark.errors import Conflict, NearDuplicate, Refused
from earmark.item import Item
from earmark.kinds import CREATABLE_KINDS, kinds_in_view
from earmark.present import describe
from earmark.present.menus import Confirm
from earmark.system import decode, read_file
from earmark.text import _
from earmark_tui.actions.quoting import passage_of
from earmark_tui.state.browser import browser_of
from earmark_tui.state.dialogs import ask_and_store, show
from earmark_tui.state.editor import Editor
from earmark_tui.state.picker import Failed, Picker
from earmark_tui.state.reader import Reader
from earmark_tui.state.side_lists import Versions
from earmark_tui.whole import as_indexed

# A task is offered only where a plan is selected for it to join.
_NEW_KINDS = tuple(kind for kind in CREATABLE_KINDS if kind != "task")
_NEW_WORK_KINDS = tuple(kind for kind in _NEW_KINDS if kind in kinds_in_view("tasks"))
_FROM_TALK = tuple(kind for kind in _NEW_KINDS if kind not in ("note", "plan"))
_MAX_EDITED_BYTES = 1024 * 1024


def remember(picker: Picker, item: Item) -> None:
    """A whole output or diff is too long for a record, so that starts from the excerpt."""
    passage = passage_of(picker)
    text = as_indexed(item).text if passage is None else passage
    draft_for = partial(picker.memory.writing.as_draft, text=text.strip())
    picker.open(Editor(picker, draft_for, _FROM_TALK, source=item))


def add(picker: Picker) -> None:
    browser = browser_of(picker)
    if picker.screen is not browser or browser.view != "tasks":
        picker.open(Editor(picker, _empty, _NEW_KINDS))
        return
    above = [row.item for row in browser.rows[: browser.index + 1] if row.progress]
    if above and above[-1].kind == "plan":
        picker.open(Editor(picker, _empty, ("task", *_NEW_WORK_KINDS), plan=above[-1]))
    else:
        picker.open(Editor(picker, _empty, _NEW_WORK_KINDS))


def _empty(kind: str) -> str:
    return ""


def edit(picker: Picker, item: Item) -> None:
    record = as_indexed(item)
    kinds = _FROM_TALK if record.kind in _FROM_TALK else (record.kind,)
    picker.open(Editor(picker, partial(picker.memory.writing.as_written, record), kinds, original=record))


def edit_outside(picker: Picker) -> None:
    """From the built-in editor it returns there; from elsewhere it stores the result at once."""
    item = picker.screen.current
    if item:
        edit(picker, item)
    editor = picker.screen
    assert isinstance(editor, Editor)
    try:
        editor.field.set(_edited_outside(picker, editor.field.text))
    except (Refused, OSError) as error:
        picker.fail(error)
    if item and not editor.has_unsaved_text:
        picker.close()
    elif item:
        store(picker)


def _edited_outside(picker: Picker, text: str) -> str:
    import tempfile

    from earmark_tui.editor import real_editor

    with tempfile.TemporaryDirectory(prefix="earmark-") as folder:
        path = Path(folder, "record.md")
        path.write_text(text + "\n", encoding="utf-8", errors="replace")
        run_editor(picker, [*real_editor(), str(path)])
        return decode(read_file(path, _MAX_EDITED_BYTES) or b"").replace("\r\n", "\n").rstrip("\n")


def run_editor(picker: Picker, command: Sequence[str]) -> None:
    if status := picker.host.lend(command):
        raise Refused(_("{program} ended with status {status}.", program="$EDITOR", status=status))


def store(picker: Picker, replacing: Item | None = None) -> None:
    editor, memory = picker.screen, picker.memory
    assert isinstance(editor, Editor)
    original, text = editor.original, editor.field.text
    if editor.store:
        editor.store(text)
        return

    def write() -> Item:
        if original:
            return memory.writing.edit(original, text, kind=editor.kind)
        plan = editor.plan if editor.kind == "task" else None
        return memory.writing.add(editor.kind, text, source=editor.source, plan=plan, replacing=replacing)[-1]

    def done(item: Item) -> None:
        picker.close()
        if original:
            picker.replace(original, item)
        elif editor.source is None:
            browser_of(picker).want(item)
        elif isinstance(picker.screen, Reader):
            picker.screen.anchor = None
        stored = _("Stored: {kind} {id}", kind=describe.word(item.kind), id=item.short_id)
        picker.tell(describe.joined(stored, *memory.notes.take_notices()))

    def failed(error: Exception) -> None:
        picker.fail(error)
        if isinstance(error, NearDuplicate) and not original:
            question = _("Nearly the same is stored already. Replace that with your text?")
            picker.work(
                partial(memory.lookup.item, error.stored_id),
                partial(_offer_to_replace, picker, editor, question),
            )
        elif original and isinstance(error, Conflict):
            question = _("It was changed elsewhere meanwhile, to this. Replace that with your text?")
            picker.work(
                lambda: memory.lookup.item(original.id),
                partial(_offer_to_replace, picker, editor, question),
                lambda gone: None,
            )

    picker.change(write, done, failed)


def _offer_to_replace(picker: Picker, editor: Editor, question: str, theirs: Item) -> None:
    """Only someone who has been shown the other version may store over it."""

    def replace() -> None:
        if editor.original:
            editor.original = theirs
        store(picker, theirs)

    picker.notice = None
    show(picker, Confirm(question, replace, _("Your text stays in the editor."), [theirs], is_final=True))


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


def tag(picker: Picker) -> None:
    """Of several items, the tags that they share are edited and the others kept."""
    items = picker.chosen()
    shared = [name for name in items[0].tags if all(name in item.tags for item in items)]

    def retagged(names: list[str], item: Item) -> Item:
        kept = [name for name in item.tags if name not in shared]
        return picker.memory.records.tag(item, [*kept, *names])

    def entered(text: str, failed: Failed) -> None:
        names = [word.lstrip("#") for word in text.replace(",", " ").split()]
        change_each(picker, items, partial(retagged, names), failed=failed)

    text = "".join(f"{name} " for name in shared)
    ask_and_store(picker, _("Tags, separated by spaces"), entered, text, allows_blank=True)


def pin(picker: Picker) -> None:
    items = picker.chosen()
    pinned = not all(item.pinned for item in items)
    said = _("Pinned: the model is told this in every conversation.") if pinned else _("Unpinned.")
    change_each(picker, items, lambda item: picker.memory.records.pin(item, pinned), said)


def confirm(picker: Picker) -> None:
    change_each(
        picker,
        picker.chosen(),
        lambda item: picker.memory.records.confirm(item),
        _("Confirmed as still true."),
    )


def change_each(
    picker: Picker,
    items: Sequence[Item],
    change: Callable[[Item], Item],
    said: str = "",
    failed: Failed | None = None,
) -> None:
    def done(changed: list[Item]) -> None:
        picker.unmark(items)
        for before, after in zip(items, changed, strict=True):
            picker.replace(before, after)
        if said:
            picker.tell(said)

    picker.change(lambda: list(map(change, items)), done, failed)
