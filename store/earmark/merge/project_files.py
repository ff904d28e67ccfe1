"""Which saved messages and notes files belong to a project on this machine, and taking its snapshot."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from earmark.backend import Backend
from earmark.errors import StoreError
from earmark.merge.snapshot import NotesName, Portable, Snapshot, portable
from earmark.search.scopes import Scopes
from earmark.stores.notes import location
from earmark.stores.notes.document import Document
from earmark.stores.notes.file import read_files, why_foreign
from earmark.stores.notes.merge import merge_pieces, read_pieces
from earmark.stores.saved.lines import Line, parse_line
from earmark.stores.saved.merge import MESSAGE_PREFIX
from earmark.stores.workspace.bulk import Rows, rows_of
from earmark.system.backups import Backups
from earmark.system.paths import is_within, normalise
from earmark.system.project import find_project
from earmark.text.clean import encodable


class ProjectFiles:
    def __init__(self, backend: Backend, top: Path | None = None) -> None:
        self.backend = backend
        project = backend.project
        is_bare = project.git_dir is not None and not os.path.exists(project.root / ".git")
        self.root = project.root
        # What folders are relative to.
        self.top = top or (project.checkout if is_bare else project.root)
        self._scopes = Scopes(backend)

    @cached_property
    def backups(self) -> Backups:
        return Backups(self.backend.paths, self.backend.project)

    def own_saved(self, lines: Iterable[Line]) -> dict[str, Portable]:
        """Those that were said in this project: in a subfolder, a worktree, or under a former name."""
        roots = self._scopes.all_directories()
        folders = {}
        for directory in self._scopes.in_project(own_only=True):
            tops = find_project(Path(directory)).checkout, roots.get(directory), self.top
            folders[directory] = _relative(directory, tops)
        return {
            line.item.id: portable(line, folders[directory])
            for line in lines
            if (directory := normalise(line.item.cwd or "")) in folders
        }

    def erased_saved(self) -> frozenset[str]:
        """The ids of erased saved messages, and a tombstone for each erased message, however it is saved."""
        hidden = self.backend.personal.hidden
        return frozenset([*hidden("erased-saved"), *(MESSAGE_PREFIX + id_ for id_ in hidden("erased"))])

    def notes_path(self, folder: str) -> Path | None:
        """None where notes are off, or the folder has become something else than a part of this project."""
        directory = self.top / folder
        at = self.backend.at(directory)
        is_inside = Path(os.path.realpath(directory)).is_relative_to(os.path.realpath(self.top))
        is_nested_repository = at.project.git_dir is not None and at.project.root != self.root
        if not is_inside or is_nested_repository:
            return None
        return location.notes_file(at.settings, at.project, at.cwd)

    @cached_property
    def notes_paths(self) -> list[Path]:
        """Every notes file that exists, those of the main checkout first."""
        directories = {str(self.top), *self._scopes.in_project(own_only=True), *self._scopes.with_notes()}
        found = set()
        for directory in filter(os.path.isdir, directories):
            at = self.backend.at(Path(directory))
            path = location.notes_file(at.settings, at.project, at.cwd)
            if at.project.root == self.root and path and location.stamp(path) and not why_foreign(path):
                found.add(path)
        return sorted(found, key=lambda path: (self.is_of_worktree(path), path))

    def is_of_worktree(self, path: Path) -> bool:
        """A worktree usually shares the main checkout's notes, but may have a file of its own."""
        return find_project(path.parent).checkout != self.top

    @staticmethod
    def folder_of(path: Path) -> str:
        return path.parent.relative_to(find_project(path.parent).checkout).as_posix()

    def snapshot(self, problems: list[str]) -> Snapshot:
        """What cannot be read is left out, and `problems` says why."""
        backend = self.backend
        contents = backend.saved.load()
        saved = self.own_saved(contents.lines)
        if contents.problem:
            problems.append(contents.problem)
        trash = {found.item.id: found for found in backend.personal.unsaved() if found.item.id not in saved}
        unsaved = self._own_unsaved(parse_line(found.line) for found in trash.values())
        notes: dict[NotesName, str] = {}
        for path in self.notes_paths:
            try:
                for file in read_files(path):
                    name = NotesName(self.folder_of(path), file.is_archive)
                    if file.is_blank:
                        continue
                    text = _joined(notes[name], file.document) if name in notes else file.document.text
                    notes[name] = encodable(text)
            except StoreError as error:
                problems.append(str(error))
        try:
            rows = rows_of(backend.table)
        except StoreError as error:
            rows = Rows()
            problems.append(str(error))
        return Snapshot(
            root=str(self.top),
            saved=saved,
            unsaved={id_: (record, trash[id_].time) for id_, record in unsaved.items()},
            erased_saved=self.erased_saved(),
            notes=notes,
            rows=rows,
        )

    def _own_unsaved(self, lines: Iterable[Line]) -> dict[str, Portable]:
        """Their directories may be known from nothing else."""
        found = {}
        for line in lines:
            project = find_project(Path(directory := normalise(line.item.cwd or "")))
            if project.root == self.root:
                found[line.item.id] = portable(line, _relative(directory, [project.checkout]))
        return found


def _relative(directory: str, tops: Iterable[Path | str | None]) -> str:
    above = [str(top) for top in tops if top and str(top) != directory and is_within(directory, str(top))]
    is_checkout = os.path.lexists(os.path.join(directory, ".git"))
    return os.path.relpath(directory, above[0]) if above and not is_checkout else "."


def _joined(text: str, other: Document) -> str:
    document = Document(text)
    merge_pieces(read_pieces(document), read_pieces(other), {}).write_to(document)
    return document.text
