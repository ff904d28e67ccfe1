"""Working out what merging a snapshot into this machine's copy gives. Nothing here writes."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from earmark import clock
from earmark.errors import StoreError
from earmark.item import SHORT_ID_LENGTH
from earmark.merge.notes import Copy, History, MergedFile, Side, merge_file, their_file
from earmark.merge.project_files import ProjectFiles
from earmark.merge.report import Changes, Conflict, Report
from earmark.merge.snapshot import Base, NotesBase, NotesName, Snapshot, placed
from earmark.stores.notes.file import NotesFile
from earmark.stores.notes.merge import digests
from earmark.stores.saved.contents import RAISE_THE_LIMIT, Contents
from earmark.stores.saved.lines import Line, parse_line
from earmark.stores.saved.merge import merge_lines
from earmark.stores.workspace.bulk import Rows, rows_of
from earmark.stores.workspace.merge import CONFLICT_TAG, merge_rows
from earmark.stores.workspace.model import LINK, Record
from earmark.text.clean import counted

_CHANGE_STAYS = "The changed version stays."


class Merge:
    """With a `base` it is an exchange, in which what one side deleted goes from the other too.

    Notes that were begun separately take one side's `created`, and with it that side's ids.
    A snapshot that `is_own_past` is a backup, whose erasures and removals were carried out here long ago.
    """

    def __init__(
        self,
        project_files: ProjectFiles,
        theirs: Snapshot,
        *,
        base: Base | None = None,
        is_own_past: bool = False,
    ) -> None:
        self.project_files = project_files
        self.theirs = theirs
        self._stores = project_files.stores
        self._base = base
        self._is_own_past = is_own_past
        self._adopts_ids = is_own_past or base is not None
        self.report = Report()
        # What the other side lacks, and what it should hold once it has that.
        self.there = Changes()
        self.outgoing = theirs

        self.old_lines: list[Line] = []
        self.lines: list[Line] = []
        # Each with the time at which it was deleted, if that is known.
        self.to_trash: list[tuple[Line, int | None]] = []
        self.erased_lines: list[Line] = []
        self.new_saved_tombstones: frozenset[str] = frozenset()
        self.without_room: set[str] = set()
        self._not_taken: set[str] = set()
        if base is not None or theirs.saved or theirs.unsaved or theirs.erased_saved:
            self._merge_saved(self._stores.saved.load())

        is_needed = base is not None or any(theirs.rows) or theirs.notes
        self.old_rows = self.rows = rows_of(self._stores.table) if is_needed else Rows()
        self.files: dict[NotesName, MergedFile] = {}
        histories = [History(rows, erases=not is_own_past) for rows in (self.old_rows, theirs.rows)]
        self._merge_notes(*histories)
        self._merge_rows(*(history.with_new_ids() for history in histories))
        if base is None and not is_own_past:
            self._mention_erased()

    def merged_again(self) -> "Merge":
        return Merge(self.project_files, self.theirs, base=self._base, is_own_past=self._is_own_past)

    @property
    def erased_texts(self) -> list[str]:
        """What is here still, and was erased on the other side."""
        old = self.old_rows
        gone = {
            id_
            for id_, record in old.records.items()
            if id_ not in self.rows.records and record.kind != "handoff"
        }
        texts = [
            *(text for file in self.files.values() for text in file.erased),
            *(old.records[id_].text for id_ in gone),
            *(event.before.get("text", "") for event in old.events.values() if event.item in gone),
        ]
        return list(dict.fromkeys(filter(None, texts)))

    def base_with(self, *, outgoing: bool) -> Base:
        """What both sides have held once this is applied here, and the other side has `theirs` or `outgoing`."""
        notes = dict(self._base.notes) if self._base else {}
        for name, file in self.files.items():
            notes[name] = NotesBase(
                file.after.created, digests((file.after if outgoing else file.theirs).pieces)
            )
        return Base(frozenset((self.outgoing if outgoing else self.theirs).saved) - self._not_taken, notes)

    def _merge_saved(self, contents: Contents) -> None:
        if contents.problem:
            raise StoreError(contents.problem)
        store, personal, theirs = self._stores.saved, self._stores.personal, self.theirs
        root = str(self.project_files.top)
        trash = {found.item.id: found.line for found in personal.unsaved()}
        known_erased = frozenset(personal.hidden("erased-saved"))
        incoming = {id_: placed(message, root) for id_, message in theirs.saved.items()}
        erased = (
            known_erased | theirs.erased_saved | _saved_before_erasure(incoming, personal.hidden("erased"))
        )
        ours = self.project_files.own_saved(contents.lines)
        shared = self._base.saved if self._base else None
        # A file that is missing, or has others and no trace of several shared ones, was lost rather than emptied.
        traces = {*trash, *erased, *(line.item.id for line in contents.lines)}
        if not store.stamp() or (shared and len(shared) > 1 and contents.lines and shared.isdisjoint(traces)):
            shared = None
        merged = merge_lines(
            contents.lines,
            incoming,
            deleted_there=shared.difference(theirs.saved) if shared else (),
            deleted_here=trash if shared is None else shared,
            erased=erased,
            replaceable=ours if self._adopts_ids else (),
            limits=store.limits,
        )
        self.old_lines, self.lines = list(contents.lines), merged.lines
        before, after = (
            dict.fromkeys(line.item.id for line in lines) for lines in (self.old_lines, self.lines)
        )
        self.to_trash = [(line, None) for line in merged.deleted_there]
        self.to_trash += [
            (placed(message, root), time)
            for id_, (message, time) in theirs.unsaved.items()
            if id_ not in after and id_ not in trash and id_ not in erased
        ]
        self.erased_lines = [line for line in self.old_lines if line.item.id in erased]
        self.erased_lines += [parse_line(raw) for id_, raw in trash.items() if id_ in erased]
        self.new_saved_tombstones = erased - known_erased
        self.without_room, self._not_taken = merged.without_room, merged.without_room | merged.twins
        self.report.here.compare("saved", before, after)
        self.report.here.any |= bool(before != after or self.to_trash or self.new_saved_tombstones)
        if merged.without_room:
            self.report.left_out.append(
                f"{counted(len(merged.without_room), 'saved message')}, for lack of room in {store.path}. "
                f"Delete some, or {RAISE_THE_LIMIT}, and run this again."
            )
        if merged.deleted_here and self._base is None:
            self.report.left_out.append(
                f"{counted(len(merged.deleted_here), 'saved message')} in the trash here. See `earmark restore`."
            )
        kept = {
            id_: m for id_, m in theirs.saved.items() if id_ not in merged.deleted_here and id_ not in erased
        }
        kept |= {id_: message for id_, message in ours.items() if id_ in after and id_ not in kept}
        self.there.compare("saved", dict.fromkeys(theirs.saved), dict.fromkeys(kept))
        self.outgoing = self.outgoing._replace(saved=kept, erased_saved=erased)

    def _merge_notes(self, our_history: History, their_history: History) -> None:
        outgoing = dict(self.theirs.notes)
        for folder, path in self._notes_paths():
            names = NotesName(folder), NotesName(folder, is_archive=True)
            try:
                notes, archive = (Copy(NotesFile(path, is_archive=name.is_archive)) for name in names)
            except StoreError as error:
                if self._base is None and any(name in outgoing for name in names):
                    raise
                self.report.left_out.append(str(error))
                continue
            ours = Side(notes, archive, our_history)
            notes, archive = (self._their_copy(path, name) for name in names)
            theirs = Side(notes, archive, their_history)
            first, second = (theirs, ours) if self._adopts_ids else (ours, theirs)
            # Without `created`, ids go by the file's path, which is another on each machine.
            today = "" if self._base is None else clock.to_iso(clock.now())
            created = first.created or second.created or today
            for name in names:
                base = self._base.notes.get(name) if self._base else None
                file = merge_file(ours, theirs, name.is_archive, base, created)
                if not file.after.page.is_blank:
                    self._note_file(name, file)
                    outgoing |= {name: file.text} if file.is_news else {}
        self.outgoing = self.outgoing._replace(notes=outgoing)

    def _their_copy(self, path: Path, name: NotesName) -> Copy:
        try:
            return Copy(their_file(path, name.is_archive, self.theirs.notes.get(name, "")))
        except StoreError as error:
            raise StoreError(f"The other copy of the notes cannot be used. As that file: {error}") from None

    def _note_file(self, name: NotesName, file: MergedFile) -> None:
        self.files[name] = file
        self.report.here.compare("notes", file.before.summary(), file.after.summary())
        self.report.here.any |= file.is_changed
        self.there.compare("notes", file.theirs.summary(), file.after.summary())
        path = str(file.after.page.path)
        self.report.conflicts += [
            Conflict(path, pair, "Both are in the file; delete one." if all(pair) else _CHANGE_STAYS)
            for pair in file.conflicts
        ]

    def _notes_paths(self) -> Iterator[tuple[str, Path]]:
        project_files = self.project_files
        folders = {name.folder for name in self.theirs.notes}
        if self._base is not None or (self.theirs.rows.tombstones and not self._is_own_past):
            for path in project_files.notes_paths:
                if not project_files.is_of_worktree(path):
                    folders.add(project_files.folder_of(path))
                elif self._base is not None:
                    self.report.left_out.append(
                        f"{path} is a worktree's own notes file, which is not synced."
                    )
        for folder in sorted(folders):
            if found := project_files.notes_path(folder):
                yield folder, found
            else:
                self.report.left_out.append(
                    f"The notes of {project_files.top / folder}: notes are off there, or it is no part of this project."
                )

    def _mention_erased(self) -> None:
        count = len(self.theirs.saved.keys() & self.outgoing.erased_saved) + sum(
            record.id in self.old_rows.tombstones and record.kind != LINK
            for record in self.theirs.rows.records.values()
        )
        if count:
            self.report.left_out.append(
                f"{counted(count, 'erased item')}. What was erased here stays erased."
            )

    def _merge_rows(self, ours: Rows, theirs: Rows) -> None:
        if not self._stores.workspace.enabled:
            if any(theirs):
                self.report.left_out.append("The records and links, since workspace.enabled is false here.")
            return
        self.rows, conflicts = merge_rows(ours, theirs)
        self.outgoing = self.outgoing._replace(rows=self.rows)
        self.report.here.compare("records", _visible(self.old_rows), _visible(self.rows))
        self.report.here.any |= self.rows != self.old_rows
        self.there.compare("records", _visible(self.theirs.rows), _visible(self.rows))
        self.report.conflicts += [_conflict(*pair) for pair in conflicts]
        self.report.marked_elsewhere = len((_marked(theirs) & _marked(self.rows)) - _marked(ours))


def _saved_before_erasure(lines: Mapping[str, Line], erased_messages: Mapping[str, int]) -> set[str]:
    """Another machine's save of a message has an id of its own, which no tombstone here names."""
    return {
        id_
        for id_, line in lines.items()
        if (erased_at := erased_messages.get(line.item.message_id or "")) is not None
        and (clock.parse(line.item.details["saved_at"]) or 0) <= erased_at
    }


def _marked(rows: Rows) -> set[str]:
    return {id_ for id_, record in _visible(rows).items() if CONFLICT_TAG in record.tags}


def _visible(rows: Rows) -> Mapping[str, Record]:
    return {
        id_: record for id_, record in rows.records.items() if record.entry is None and record.trashed is None
    }


def _conflict(kept: Record, other: Record) -> Conflict:
    kept_id, other_id = kept.id[:SHORT_ID_LENGTH], other.id[:SHORT_ID_LENGTH]
    where = f"{kept.kind} {kept.key or kept_id}"
    if other.trashed is not None:
        return Conflict(where, (kept.text, ""), _CHANGE_STAYS)
    if kept.id == other.id:
        versions = f"{kept.text} [{kept.status}]", f"{other.text} [{other.status}]"
        return Conflict(where, versions, f"The first holds; the second is in `earmark events {kept_id}`.")
    outcome = f"They are now {kept_id} and {other_id}, both tagged {CONFLICT_TAG}; forget one."
    return Conflict(where, (kept.text, other.text), outcome)
