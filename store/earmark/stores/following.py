"""Once a project has another id, what the data folder holds under the old one is filed under that."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from earmark.item import derived_id
from earmark.stores.known import KnownFolders
from earmark.stores.personal import KnownDirectory, Personal
from earmark.stores.workspace.location import folders_of_records
from earmark.system.backup_folders import set_aside
from earmark.system.backups import Backups
from earmark.system.paths import Paths
from earmark.system.project import Project


class Follower(NamedTuple):
    paths: Paths
    project: Project
    known: KnownFolders
    personal: Personal

    def follow(self, database: Path) -> None:
        """Each step can be repeated, and the directories, which say that one is due, are noted last."""
        project, known = self.project, self.known
        formers, regrouped = known.formers_by_top(project), known.regrouped(project)
        rows = [KnownDirectory.of(Path(path), project) for path in known.directories_in(project)]
        if predecessor := known.predecessor(project):
            self._set_aside(predecessor)
        elif known.may_have_predecessor(project):
            self._set_aside_doubtful_remote()
            if project.folder_mark():
                set_aside(self.paths, project.id(), derived_id(project.root, "unmarked"))
        if mark := project.folder_mark():
            self._take(derived_id(mark), project.root)
            self.personal.pass_trust(project, ())
        for top, former in formers:
            for former_id in known.filed_under(former, project):
                self._take(former_id, top)
            if top == project.root:
                self.personal.pass_trust(project, former.trust_keys)
            if not known.is_taken(former, project):
                # Under the project's mark, they go on telling where its conversations were held.
                rows[:0] = (row._replace(fingerprint=project.lasting_mark()) for row in known.rows_of(former))
        self._follow_regrouped(regrouped)
        if formers or regrouped:
            # After several changes in a row, only the records still tell which folders have notes.
            folders = (os.path.normpath(project.root / folder) for folder in folders_of_records(database))
            ours = (
                path for path in filter(os.path.isdir, folders) if known.root_of(path) == str(project.root)
            )
            rows += (KnownDirectory.of(Path(path), project) for path in ours)
            self.personal.note_directories(list({row.path: row for row in rows}.values()))

    def _take(self, former_id: str, top: Path) -> None:
        self._backups.take_over(former_id, top, lambda original: True)
        if former_id == self.project.id():
            return
        self._take_sessions(former_id)
        if top == self.project.root:
            self._take_remote(former_id)

    def _follow_regrouped(self, rows: list[KnownDirectory]) -> None:
        """Trust does not pass between a part and the whole, and a remote only where the project has just grown."""
        root = str(self.project.root)
        others = {(row.root, row.fingerprint) for row in rows}

        def is_ours(original: Path) -> bool:
            return self.known.root_of(str(original.parent)) == root

        for top, mark in others:
            for id_ in (derived_id(top), derived_id(mark)):
                self._backups.take_over(id_, Path(top), is_ours)
        inner = {top for top, _ in others if self.known.root_of(top) == root}
        for top in inner:
            self._take_sessions(derived_id(top))
        if len(inner) == 1 and self.project.lasting_mark() not in self.known.log.written_marks:
            self._take_remote(derived_id(*inner))

    def _set_aside(self, mark: str) -> None:
        """Outside git things are filed by path, and must not pass to another folder that is made there."""
        root = str(self.project.root)
        by_path, by_mark = derived_id(root), derived_id(mark)
        set_aside(self.paths, by_path, by_mark)
        for place in (self.paths.sync_state, self.paths.unfinished_sessions):
            _rename(place(by_path), place(by_mark))
        # From here on, what is filed under the path is this project's.
        theirs = [row for row in self.known.log.by_mark[mark] if row.root == root]
        self.personal.note_directories([row._replace(fingerprint=None) for row in theirs])

    def _set_aside_doubtful_remote(self) -> None:
        """A new folder may have the old one's inode, but nothing in it is older than that one's last sync."""
        root, state = self.project.root, self.paths.sync_state(self.project.id())
        mark = self.known.log.written_mark_at.get(str(root))
        if mark and state.exists() and not _has_entry_older_than(root, state.stat().st_mtime_ns):
            _rename(state, self.paths.sync_state(derived_id(mark)))

    def _take_remote(self, former_id: str) -> None:
        _rename(self.paths.sync_state(former_id), self.paths.sync_state(self.project.id()))

    def _take_sessions(self, former_id: str) -> None:
        old, new = map(self.paths.unfinished_sessions, (former_id, self.project.id()))
        with suppress(FileNotFoundError):
            for name in os.listdir(old):
                new.mkdir(mode=0o700, exist_ok=True)
                os.replace(old / name, new / name)
            old.rmdir()

    @property
    def _backups(self) -> Backups:
        return Backups(self.paths, self.project)


def _has_entry_older_than(folder: Path, nanoseconds: int) -> bool:
    """By ctime, which no copy or archive brings along."""
    with suppress(OSError):
        return any(entry.lstat().st_ctime_ns < nanoseconds for entry in folder.iterdir())
    return False


def _rename(old: Path, new: Path) -> None:
    if not new.exists():
        with suppress(FileNotFoundError):
            old.rename(new)
