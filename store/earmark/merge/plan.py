"""Working out what merging a snapshot into this machine's copy gives. Nothing here writes."""

from collections.abc import Iterator, Mapping, Sequence, Set
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from earmark import clock
from earmark.backend import Backend
from earmark.errors import StoreError
from earmark.item import SHORT_ID_LENGTH
from earmark.merge.erasures import Unheard, marks_of_cut_handoffs
from earmark.merge.notes import EntryHistory, MergedFile, NotesSide, ParsedFile, merge_file, their_file
from earmark.merge.project_files import ProjectFiles
from earmark.merge.report import ChangeCounts, MergeConflict, Report
from earmark.merge.snapshot import NO_BASE, Base, NotesName, Portable, Snapshot, placed
from earmark.stores.notes.file import NotesFile
from earmark.stores.saved.contents import RAISE_THE_LIMIT
from earmark.stores.saved.lines import Line, parse_line
from earmark.stores.saved.merge import erased_saves, merge_lines
from earmark.stores.workspace.bulk import Rows, rows_of
from earmark.stores.workspace.merge import CONFLICT_TAG, merge_rows
from earmark.stores.workspace.model import LINK, Record
from earmark.text.clean import counted

_CHANGE_STAYS = "The changed version stays."


class Mode(Enum):
    # Adds what is lacking here. Notes that were begun separately keep this side's `created`, and so its ids.
    IMPORT = auto()
    # What one side deleted since the base goes from the other too. Notes take the other side's ids.
    SYNC = auto()
    # From a backup, whose erasures and removals were carried out here long ago. Notes take its ids.
    RESTORE = auto()


class MergeInput(NamedTuple):
    project: ProjectFiles
    theirs: Snapshot
    mode: Mode
    base: Base
    # The tombstones of this machine's former clones, of which neither side may have heard.
    inherited: Mapping[str, int]


class SavedPlan(NamedTuple):
    old: Sequence[Line] = ()
    new: Sequence[Line] = ()
    # Each with the time at which it was deleted, if that is known.
    to_trash: Sequence[tuple[Line, int | None]] = ()
    erased: Sequence[Line] = ()
    new_tombstones: Set[str] = frozenset()
    without_room: Set[str] = frozenset()
    # Those without room, and those that are here under another id.
    not_taken: Set[str] = frozenset()
    outgoing: Mapping[str, Portable] = {}
    tombstones: frozenset[str] = frozenset()


class RowsPlan(NamedTuple):
    old: Rows
    new: Rows
    outgoing: Rows
    # What the other side would hold if it only carried out the erasures.
    their_rest: Rows


class MergePlan(NamedTuple):
    input: MergeInput
    saved: SavedPlan
    notes: Mapping[NotesName, MergedFile]
    rows: RowsPlan
    report: Report
    # The erasures that are new to this side.
    unheard: Unheard

    @property
    def backend(self) -> Backend:
        return self.input.project.backend

    @property
    def outgoing(self) -> Snapshot:
        """What the other side should hold once it has what it lacks."""
        news = {name: merged.after.text for name, merged in self.notes.items() if merged.is_news}
        return self.input.theirs._replace(
            saved=self.saved.outgoing,
            erased_saved=self.saved.tombstones,
            notes={**self.input.theirs.notes, **news},
            rows=self.rows.outgoing,
        )


def plan_merge(
    project: ProjectFiles,
    theirs: Snapshot,
    *,
    mode: Mode,
    base: Base = NO_BASE,
    inherited: Mapping[str, int] | None = None,
) -> MergePlan:
    given = MergeInput(project=project, theirs=theirs, mode=mode, base=base, inherited=inherited or {})
    report, saved = Report(), SavedPlan()
    if mode is Mode.SYNC or theirs.saved or theirs.unsaved or theirs.erased_saved:
        saved = _plan_saved(given, report)
    old_rows = Rows()
    if mode is Mode.SYNC or any(theirs.rows) or theirs.notes:
        old_rows = rows_of(project.backend.table)
    new_here, new_there = _unheard(given, old_rows)
    our_history = EntryHistory(old_rows, new_here, erases=mode is not Mode.RESTORE)
    their_history = EntryHistory(theirs.rows, new_there, erases=mode is not Mode.RESTORE)
    notes = _plan_notes(given, report, our_history, their_history)
    rows = _plan_rows(given, report, our_history, their_history)
    if mode is Mode.IMPORT:
        erased = [r for r in theirs.rows.records.values() if r.id in old_rows.tombstones and r.kind != LINK]
        if count := len(erased) + len(theirs.saved.keys() & saved.tombstones):
            report.left_out.append(f"{counted(count, 'erased item')}. What was erased here stays erased.")
    return MergePlan(input=given, saved=saved, notes=notes, rows=rows, report=report, unheard=new_here)


def changes_between(plan: MergePlan, sent: Snapshot) -> ChangeCounts:
    """Those made to the other side if it gets this instead of all that is outgoing."""
    counts, theirs = ChangeCounts(), plan.input.theirs
    counts.compare("saved", dict.fromkeys(theirs.saved), dict.fromkeys(sent.saved))
    for name, merged in plan.notes.items():
        counts.compare(
            "notes", merged.theirs.summary(), _their_notes(sent, merged.notes_path, name).summary()
        )
    counts.compare("records", _visible(theirs.rows), _visible(sent.rows))
    return counts


def _unheard(given: MergeInput, ours: Rows) -> tuple[Unheard, Unheard]:
    """The erasures that are new to our side, and those that are new to theirs."""
    theirs = given.theirs.rows
    tombstones = {**given.inherited, **theirs.tombstones, **ours.tombstones}
    if given.mode is Mode.RESTORE:
        return Unheard(tombstones, tombstones, ()), Unheard(tombstones, tombstones, ())
    for mark in marks_of_cut_handoffs(ours, theirs):
        tombstones.setdefault(mark.id, ours.records[mark.owner].updated)
    known = {*ours.tombstones, *given.base.tombstones}
    return Unheard(tombstones, known, theirs.tombstones), Unheard(tombstones, theirs.tombstones, known)


def _plan_saved(given: MergeInput, report: Report) -> SavedPlan:
    project, theirs, mode, base, _ = given
    store, personal, top = project.backend.saved, project.backend.personal, str(project.top)
    contents = store.load()
    if contents.problem:
        raise StoreError(contents.problem)
    old = list(contents.lines)
    before = dict.fromkeys(line.item.id for line in old)
    trash = {found.item.id: found.line for found in personal.unsaved()}
    known_erased = project.erased_saved()
    incoming = {id_: placed(message, top) for id_, message in theirs.saved.items()}
    their_trash = [placed(message, top) for message, _ in theirs.unsaved.values()]
    erased = known_erased | theirs.erased_saved
    erased |= erased_saves([*incoming.values(), *their_trash], known_erased - theirs.erased_saved, before)
    erased |= erased_saves(
        [*old, *map(parse_line, trash.values())], theirs.erased_saved - known_erased, incoming
    )
    ours, shared = project.own_saved(old), base.saved
    # A file that is missing, or has others and no trace of several shared ones, was lost rather than emptied.
    traces = {*trash, *erased, *before}
    if not store.stamp() or (shared and len(shared) > 1 and old and shared.isdisjoint(traces)):
        shared = None
    merged = merge_lines(
        old,
        incoming,
        deleted_there=shared.difference(theirs.saved) if shared else (),
        deleted_here=trash if shared is None else shared,
        erased=erased,
        replaceable=() if mode is Mode.IMPORT else ours,
        limits=store.limits,
    )
    after = dict.fromkeys(line.item.id for line in merged.lines)
    to_trash: list[tuple[Line, int | None]] = [(line, None) for line in merged.deleted_there]
    for id_, (message, time) in theirs.unsaved.items():
        if id_ not in after and id_ not in trash and id_ not in erased:
            to_trash.append((placed(message, top), time))
    erased_lines = [line for line in old if line.item.id in erased]
    erased_lines += [parse_line(raw) for id_, raw in trash.items() if id_ in erased]
    kept = {id_: m for id_, m in theirs.saved.items() if id_ not in merged.deleted_here and id_ not in erased}
    kept |= {id_: message for id_, message in ours.items() if id_ in after and id_ not in kept}

    report.here.compare("saved", before, after)
    report.here.any |= bool(before != after or to_trash or erased != known_erased)
    report.there.compare("saved", dict.fromkeys(theirs.saved), dict.fromkeys(kept))
    if merged.without_room:
        report.left_out.append(
            f"{counted(len(merged.without_room), 'saved message')}, for lack of room in {store.path}. "
            f"Delete some, or {RAISE_THE_LIMIT}, and run this again."
        )
    if merged.deleted_here and mode is not Mode.SYNC:
        report.left_out.append(
            f"{counted(len(merged.deleted_here), 'saved message')} in the trash here. See `earmark restore`."
        )
    return SavedPlan(
        old=old,
        new=merged.lines,
        to_trash=to_trash,
        erased=erased_lines,
        new_tombstones=erased - known_erased,
        without_room=merged.without_room,
        not_taken=merged.without_room | merged.twins,
        outgoing=kept,
        tombstones=erased,
    )


def _plan_notes(
    given: MergeInput, report: Report, our_history: EntryHistory, their_history: EntryHistory
) -> dict[NotesName, MergedFile]:
    planned = {}
    for folder, path in _notes_paths(given, report):
        names = NotesName(folder), NotesName(folder, is_archive=True)
        try:
            notes, archive = (
                ParsedFile(NotesFile(path, is_archive=name.is_archive, keeps_bytes=False)) for name in names
            )
        except StoreError as error:
            if given.mode is not Mode.SYNC and any(name in given.theirs.notes for name in names):
                raise
            report.left_out.append(str(error))
            continue
        ours = NotesSide(notes, archive, our_history)
        notes, archive = (_their_notes(given.theirs, path, name) for name in names)
        theirs = NotesSide(notes, archive, their_history)
        first, second = (ours, theirs) if given.mode is Mode.IMPORT else (theirs, ours)
        created = first.created or second.created
        # Without `created`, ids go by the file's path, which is another on each machine.
        if not created and given.mode is Mode.SYNC:
            created = clock.to_iso(clock.now())
        is_apart = (
            given.mode is Mode.SYNC
            and bool(ours.created and theirs.created and ours.created != theirs.created)
            and names[0] not in given.base.notes
            and our_history.unheard.marked.isdisjoint(our_history.rows.records)
        )
        for name in names:
            base = given.base.notes.get(name)
            merged = merge_file(ours, theirs, name.is_archive, base, created, is_apart=is_apart)
            if not merged.after.file.is_blank:
                planned[name] = merged
                _report_notes(merged, report)
    return planned


def _their_notes(theirs: Snapshot, path: Path, name: NotesName) -> ParsedFile:
    try:
        return ParsedFile(their_file(path, name.is_archive, theirs.notes.get(name, "")))
    except StoreError as error:
        raise StoreError(f"The other copy of the notes cannot be used. As that file: {error}") from None


def _report_notes(merged: MergedFile, report: Report) -> None:
    report.here.compare("notes", merged.before.summary(), merged.after.summary())
    report.here.any |= merged.is_changed
    report.there.compare("notes", merged.theirs.summary(), merged.after.summary())
    for pair in merged.conflicts:
        outcome = "Both are in the file; delete one." if all(pair) else _CHANGE_STAYS
        report.conflicts.append(MergeConflict(str(merged.after.file.path), pair, outcome))


def _notes_paths(given: MergeInput, report: Report) -> Iterator[tuple[str, Path]]:
    project, theirs, mode, *_ = given
    folders = {name.folder for name in theirs.notes}
    if mode is Mode.SYNC or (mode is Mode.IMPORT and theirs.rows.tombstones):
        for path in project.notes_paths:
            if not project.is_of_worktree(path):
                folders.add(project.folder_of(path))
            elif mode is Mode.SYNC:
                report.left_out.append(f"{path} is a worktree's own notes file, which is not synced.")
    for folder in sorted(folders):
        if found := project.notes_path(folder):
            yield folder, found
        else:
            report.left_out.append(
                f"The notes of {project.top / folder}: notes are off there, or it is no part of this project."
            )


def _plan_rows(
    given: MergeInput, report: Report, our_history: EntryHistory, their_history: EntryHistory
) -> RowsPlan:
    """After the notes, which may give their entries new ids."""
    old, ours, theirs = our_history.rows, our_history.with_new_ids(), their_history.with_new_ids()
    if not given.project.backend.workspace.enabled:
        if any(theirs):
            report.left_out.append("The records and links, since workspace.enabled is false here.")
        return RowsPlan(old=old, new=old, outgoing=given.theirs.rows, their_rest=given.theirs.rows)
    ours, theirs = (
        our_history.unheard.clean_rows(ours, theirs),
        their_history.unheard.clean_rows(theirs, ours),
    )
    if given.mode is Mode.SYNC:
        ours = ours._replace(tombstones={**our_history.unheard.tombstones, **ours.tombstones})
    new, conflicts = merge_rows(ours, theirs)
    survivors = {*ours.records, *theirs.records} - {*old.records, *given.theirs.rows.records}
    for record in _visible(new).values():
        if record.id in survivors:
            outcome = (
                f"What its eraser never saw stays, as {record.id[:SHORT_ID_LENGTH]}, tagged {CONFLICT_TAG}."
            )
            report.conflicts.append(MergeConflict(f"an erased {record.kind}", (record.text, ""), outcome))
    report.here.compare("records", _visible(old), _visible(new))
    report.here.any |= new != old
    report.there.compare("records", _visible(given.theirs.rows), _visible(new))
    report.conflicts += [_conflict(*pair) for pair in conflicts]
    report.marked_elsewhere = len((_marked(given.theirs.rows) & _marked(new)) - _marked(ours))
    return RowsPlan(old=old, new=new, outgoing=new, their_rest=theirs)


def _marked(rows: Rows) -> set[str]:
    return {id_ for id_, record in _visible(rows).items() if CONFLICT_TAG in record.tags}


def _visible(rows: Rows) -> Mapping[str, Record]:
    return {
        id_: record for id_, record in rows.records.items() if record.entry is None and record.trashed is None
    }


def _conflict(kept: Record, other: Record) -> MergeConflict:
    kept_id, other_id = kept.id[:SHORT_ID_LENGTH], other.id[:SHORT_ID_LENGTH]
    where = f"{kept.kind} {kept.key or kept_id}"
    if other.trashed is not None:
        return MergeConflict(where, (kept.text, ""), _CHANGE_STAYS)
    if kept.id == other.id:
        versions = f"{kept.text} [{kept.status}]", f"{other.text} [{other.status}]"
        return MergeConflict(
            where, versions, f"The first holds; the second is in `earmark events {kept_id}`."
        )
    outcome = f"They are now {kept_id} and {other_id}, both tagged {CONFLICT_TAG}; forget one."
    return MergeConflict(where, (kept.text, other.text), outcome)
