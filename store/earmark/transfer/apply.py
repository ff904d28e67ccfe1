"""Writing merges to all three stores. If any write fails, the others are undone."""

import stat
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from earmark.errors import Busy, EarmarkError
from earmark.merge.notes import MergedFile
from earmark.merge.plan import MergePlan, plan_merge
from earmark.operations.erase import erasing
from earmark.operations.owed import store_owed_handoffs
from earmark.stores.notes.gitignore import keep_out_of_git
from earmark.stores.notes.writer import NotesEdit, Writer
from earmark.stores.saved.lines import Line
from earmark.stores.workspace.bulk import take_back_rows, write_rows
from earmark.system import files
from earmark.system.backup_folders import BEFORE_MERGE, series_of
from earmark.transfer.arrived_erasures import cut_from_only_copies, erase_target


class _Held(NamedTuple):
    writers: Mapping[Path, Writer]
    # None unless the saved messages are locked.
    write_lines: Callable[[Sequence[Line]], None] | None
    transactions: ExitStack
    undo: ExitStack


def apply(plans: Sequence[MergePlan], *, needs_room: bool = False) -> list[MergePlan]:
    """Plans each merge again with every lock held, writes that, and returns it."""
    due = [plan for plan in plans if plan.report.here.any]
    with ExitStack() as erasures:
        for plan in due:
            if target := erase_target(plan):
                store_owed_handoffs(plan.backend)
                cut_from_only_copies(plan.input.project, target)
                erasures.enter_context(erasing(plan.backend, target))
        written = _write_all(due, needs_room)
        for plan in written:
            _finish(plan)
    return [written.pop(0) if plan.report.here.any else plan for plan in plans]


def _write_all(due: Sequence[MergePlan], needs_room: bool) -> list[MergePlan]:
    with ExitStack() as locks, ExitStack() as undo:
        # The order in which every other writer takes them.
        saving = next((plan.backend.saved for plan in due if plan.saved.new != plan.saved.old), None)
        write_lines = locks.enter_context(saving.editing())[1] if saving else None
        writers = {}
        for plan in due:
            for merged in plan.notes.values():
                writers[merged.notes_path] = Writer(plan.backend.paths, merged.notes_path, None)
        for path in sorted(writers):
            locks.enter_context(writers[path].lock())
        with ExitStack() as transactions:
            held = _Held(writers, write_lines, transactions, undo)
            written = [_write(plan, held, needs_room) for plan in due]
        undo.pop_all()
    return written


def _write(first_plan: MergePlan, held: _Held, needs_room: bool) -> MergePlan:
    backend, undo = first_plan.backend, held.undo

    def after_commit(failure: object, *_: object) -> None:
        """Another project's commit may yet fail."""
        if failure is None:
            undo.callback(_quietly, take_back_rows, backend.table, plan.rows.old, plan.rows.new)

    if changes_rows := first_plan.rows.new != first_plan.rows.old:
        held.transactions.push(after_commit)
        held.transactions.enter_context(backend.table.writing())
    project, theirs, mode, base, inherited = first_plan.input
    plan = plan_merge(project, theirs, mode=mode, base=base, inherited=inherited)
    saved = plan.saved
    if (
        (saved.new != saved.old and not held.write_lines)
        or (plan.rows.new != plan.rows.old and not changes_rows)
        or (saved.without_room and needs_room)
        or any(merged.notes_path not in held.writers for merged in plan.notes.values())
    ):
        raise Busy("This project's memory was changed during the merge. Nothing was merged; try again.")
    if changes_rows:
        write_rows(backend.table, plan.rows.old, plan.rows.new)
    # An archive first, so that a crash leaves a session in both files rather than in neither.
    for merged in reversed(list(plan.notes.values())):
        if merged.is_changed:
            _write_notes(plan, merged, held.writers[merged.notes_path], undo)
    for line, time in saved.to_trash:
        backend.personal.keep_unsaved(line.item, line.raw, time)
        undo.callback(_quietly, backend.personal.drop_unsaved, line.item.id)
    if held.write_lines and saved.new != saved.old:
        undo.callback(_quietly, held.write_lines, saved.old)
        held.write_lines(saved.new)
    return plan


def _write_notes(plan: MergePlan, merged: MergedFile, writer: Writer, undo: ExitStack) -> None:
    backend, old = plan.backend, merged.before.file
    files.make_folder(old.notes_path.parent)
    if backend.settings["notes.autoGitignore"]:
        keep_out_of_git(backend.paths, old.notes_path)
    if old.content and not plan.unheard.cut:
        plan.input.project.backups.keep_before(BEFORE_MERGE, old.path, old.content)

    def put_back() -> None:
        if old.content is None:
            old.path.unlink(missing_ok=True)
        else:
            files.replace_file(old.path, old.content, mode=stat.S_IMODE(old.path.stat().st_mode))

    def change(edit: NotesEdit) -> None:
        if edit.content != old.content:
            raise Busy(f"{old.path} was saved by an editor during the merge. Nothing was merged; try again.")
        edit.replace_text(merged.after.text)

    try:
        writer.write(change, is_archive=old.is_archive, touch=old.content is not None)
    except OSError:
        # It may have failed after the rename.
        undo.callback(_quietly, put_back)
        raise
    undo.callback(_quietly, put_back)


def _finish(plan: MergePlan) -> None:
    personal, backups = plan.backend.personal, plan.input.project.backups
    plan.backend.remember_directory()
    for merged in plan.notes.values():
        if merged.before.file.content and merged.before.created != merged.after.created:
            backups.mark_restored(merged.before.file.path, series_of(merged.before.created))
    live = {line.item.id for line in plan.saved.new}
    for back in live.intersection(found.item.id for found in personal.unsaved()):
        personal.drop_unsaved(back)
    for line in plan.saved.erased:
        personal.drop_unsaved(line.item.id)
    personal.hide("erased-saved", *plan.saved.new_tombstones)


def _quietly(step: Callable[..., object], *arguments: object) -> None:
    """The failure that led here is the one to report."""
    with suppress(OSError, EarmarkError):
        step(*arguments)
