"""Writing merges to all three stores. If any write fails, the others are undone."""

import stat
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from earmark.errors import Busy, EarmarkError
from earmark.merge.notes import MergedFile
from earmark.merge.plan import Merge
from earmark.operations.erase import erasing
from earmark.search.engine import Search
from earmark.stores.base import EraseTarget
from earmark.stores.notes.gitignore import keep_out_of_git
from earmark.stores.notes.writer import NotesEdit, Writer
from earmark.stores.saved.lines import Line
from earmark.stores.workspace.bulk import take_back_rows, write_rows
from earmark.system import files
from earmark.system.backups import BEFORE_MERGE, series_of


def apply(planned: Merge, search: Search) -> Merge:
    return apply_together([planned], search, needs_room=False)[0]


def apply_together(plans: Sequence[Merge], search: Search, *, needs_room: bool) -> list[Merge]:
    """Merges again with every lock held, writes that, and returns it."""
    due = [plan for plan in plans if plan.report.here.any]
    with ExitStack() as erasures:
        for plan in due:
            if target := _erase_target(plan):
                erasures.enter_context(erasing(plan.project_files.stores, target))
        merges = _write_all(due, needs_room)
        for merge in merges.values():
            _finish(merge)
    return [merges.get(plan, plan) for plan in plans]


def _write_all(due: Sequence[Merge], needs_room: bool) -> dict[Merge, Merge]:
    with ExitStack() as locks, ExitStack() as undo:
        # The order in which every other writer takes them.
        saving = next((plan.project_files.stores.saved for plan in due if plan.lines != plan.old_lines), None)
        write_lines = locks.enter_context(saving.editing())[1] if saving else None
        writers = {
            file.after.page.notes_path: Writer(
                plan.project_files.stores.paths, file.after.page.notes_path, None
            )
            for plan in due
            for file in plan.files.values()
        }
        for path in sorted(writers):
            locks.enter_context(writers[path].lock())
        with ExitStack() as transactions:
            merges = {
                plan: _write(plan, writers, write_lines, transactions, undo, needs_room) for plan in due
            }
        undo.pop_all()
    return merges


def _write(
    planned: Merge,
    writers: Mapping[Path, Writer],
    write_lines: Callable[[Sequence[Line]], None] | None,
    transactions: ExitStack,
    undo: ExitStack,
    needs_room: bool,
) -> Merge:
    table = planned.project_files.stores.table

    def after_commit(failure: object, *_: object) -> None:
        """Another project's commit may yet fail."""
        if failure is None:
            undo.callback(_quietly, take_back_rows, table, merge.old_rows, merge.rows)

    if changes_rows := planned.rows != planned.old_rows:
        transactions.push(after_commit)
        transactions.enter_context(table.writing())
    merge = planned.merged_again()
    if (
        (merge.lines != merge.old_lines and not write_lines)
        or (merge.rows != merge.old_rows and not changes_rows)
        or (merge.without_room and needs_room)
        or any(file.after.page.notes_path not in writers for file in merge.files.values())
    ):
        raise Busy("This project's memory was changed during the merge. Nothing was merged; try again.")
    if changes_rows:
        write_rows(table, merge.old_rows, merge.rows)
    # An archive first, so that a crash leaves a session in both files rather than in neither.
    for file in reversed(merge.files.values()):
        if file.is_changed:
            _write_notes(merge, file, writers[file.after.page.notes_path], undo)
    _fill_trash(merge, undo)
    if write_lines and merge.lines != merge.old_lines:
        undo.callback(_quietly, write_lines, merge.old_lines)
        write_lines(merge.lines)
    return merge


def _erase_target(plan: Merge) -> EraseTarget | None:
    """What was erased on the other side and is here still."""
    texts, erased = plan.erased_texts, [line.item for line in plan.erased_lines]
    if not (texts or erased or plan.old_rows.records.keys() - plan.rows.records.keys()):
        return None
    saved_again = {line.item.message_id for line in plan.lines}
    return EraseTarget(
        texts=texts,
        passages=texts,
        message_ids=[
            item.message_id for item in erased if item.message_id and item.message_id not in saved_again
        ],
        saved_ids=[item.id for item in erased],
    )


def _write_notes(merge: Merge, file: MergedFile, writer: Writer, undo: ExitStack) -> None:
    stores, page = merge.project_files.stores, file.before.page
    page.notes_path.parent.mkdir(parents=True, exist_ok=True)
    if stores.settings["notes.autoGitignore"]:
        keep_out_of_git(stores.paths, page.notes_path)
    if page.content and not file.erased:
        merge.project_files.backups.keep_before(BEFORE_MERGE, page.path, page.content)

    def put_back() -> None:
        if page.content is None:
            page.path.unlink(missing_ok=True)
        else:
            files.replace_file(page.path, page.content, mode=stat.S_IMODE(page.path.stat().st_mode))

    def change(draft: NotesEdit) -> None:
        if draft.content != page.content:
            raise Busy(f"{page.path} was saved by an editor during the merge. Nothing was merged; try again.")
        draft.replace_text(file.text)

    try:
        writer.write(change, is_archive=page.is_archive, touch=page.content is not None)
    except OSError:
        # It may have failed after the rename.
        undo.callback(_quietly, put_back)
        raise
    undo.callback(_quietly, put_back)


def _fill_trash(merge: Merge, undo: ExitStack) -> None:
    personal = merge.project_files.stores.personal
    for line, time in merge.to_trash:
        personal.keep_unsaved(line.item, line.raw, time)
        undo.callback(_quietly, personal.drop_unsaved, line.item.id)


def _finish(merge: Merge) -> None:
    stores = merge.project_files.stores
    stores.remember_directory()
    for file in merge.files.values():
        if file.before.page.content and file.before.created != file.after.created:
            merge.project_files.backups.mark_restored(file.before.page.path, series_of(file.before.created))
    live = {line.item.id for line in merge.lines}
    for back in live.intersection(found.item.id for found in stores.personal.unsaved()):
        stores.personal.drop_unsaved(back)
    erased = [line.item for line in merge.erased_lines]
    for item in erased:
        stores.personal.drop_unsaved(item.id)
    for saved_id in merge.new_saved_tombstones:
        stores.personal.hide("erased-saved", saved_id)


def _quietly(step: Callable[..., object], *arguments: object) -> None:
    """The failure that led here is the one to report."""
    with suppress(OSError, EarmarkError):
        step(*arguments)
