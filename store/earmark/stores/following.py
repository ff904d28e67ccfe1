"""Once a project has another id, what the data folder holds under the old one is filed under that."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from earmark.item import derived_id
from earmark.stores.known import Former, KnownFolders
from earmark.stores.personal import KnownDirectory, Personal
from earmark.system.backups import Backups
from earmark.system.paths import Paths
from earmark.system.project import Project


class Follower(NamedTuple):
    paths: Paths
    project: Project
    known: KnownFolders
    personal: Personal

    def follow(self) -> None:
        """Each step can be repeated, and the directories, which say that one is due, are noted last."""
        project, known = self.project, self.known
        formers, regrouped = known.formers_by_top(project), known.regrouped(project)
        rows = [KnownDirectory.of(Path(path), project) for path in known.directories_in(project)]
        self._set_aside_predecessors_remote([former for _, former in formers])
        if project.repository is None:
            self._take_remote(derived_id(project.folder_mark()))
        for top, former in formers:
            is_taken = known.is_taken(former, project)
            if not (is_taken and former.is_filed_by_path):
                self._follow_former(former, top)
            if not is_taken:
                # Under the project's mark, they go on telling where its conversations were held.
                rows[:0] = (row._replace(fingerprint=project.lasting_mark()) for row in known.rows_of(former))
        self._follow_regrouped(regrouped)
        if formers or regrouped:
            self.personal.note_directories(list({row.path: row for row in rows}.values()))

    def _follow_former(self, former: Former, top: Path) -> None:
        self._backups.take_over(former.id, top, lambda original: True)
        if former.id == self.project.id():
            return
        self._take_sessions(former.id)
        if top == self.project.root:
            self._take_remote(former.id)
            self.personal.pass_trust(former.trust_key, self.project)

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

    def _set_aside_predecessors_remote(self, formers: list[Former]) -> None:
        """Outside git a remote is filed by path, and must not pass to another folder that is made there."""
        mark = self.known.predecessor(self.project)
        if mark and all(former.mark != mark for former in formers):
            _rename(self.paths.sync_state(self.project.id()), self.paths.sync_state(derived_id(mark)))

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


def _rename(old: Path, new: Path) -> None:
    if not new.exists():
        with suppress(FileNotFoundError):
            old.rename(new)
