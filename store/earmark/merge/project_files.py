"""Which saved messages and notes files belong to a project on this machine, and taking its snapshot."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from pathlib import Path

from earmark.backend import Backend
from earmark.errors import StoreError
from earmark.merge.snapshot import NotesName, Portable, Snapshot, portable
from earmark.search.scopes import Scopes
from earmark.stores.notes import location
from earmark.stores.notes.document import Document
from earmark.stores.notes.file import read_files, why_foreign
from earmark.stores.notes.merge import merge_pieces, read_pieces
from earmark.stores.personal import Unsaved
from earmark.stores.saved.lines import Line, parse_line
from earmark.stores.saved.merge import MESSAGE_PREFIX
from earmark.stores.workspace.bulk import Rows, rows_of
from earmark.system.backups import Backups
from earmark.system.paths import is_within, normalise
from earmark.system.project import find_project, real_folder
from earmark.text.clean import encodable


class ProjectFiles:
    def __init__(self, backend: Backend, top: Path | None = None) -> None:
        self.backend = backend
        project = backend.project
        is_bare = project.repository is not None and not os.path.exists(project.root / ".git")
        self.root = project.root
        # What folders are relative to.
        self.top = top or (project.checkout if is_bare else project.root)
        self._scopes = Scopes(backend)

    @cached_property
    def backups(self) -> Backups:
        return Backups(self.backend.paths, self.backend.project)

    def own_saved(self, lines: Sequence[Line]) -> dict[str, Portable]:
        """Those that were said in this project: in a subfolder, a worktree, or under a former name."""
        roots, known = self._scopes.all_directories(), self.backend.known
        found = []
        for directory in self._scopes.in_project(own_only=True):
            if said_there := self._by_directory(lines).get(directory):
                tops = known.project_of(directory).checkout, roots.get(directory), self.top
                folder = _relative(known.real(directory), tops)
                found += [(place, line, folder) for place, line in said_there]
        return {line.item.id: portable(line, folder) for _, line, folder in sorted(found, key=itemgetter(0))}

    def _by_directory(self, lines: Sequence[Line]) -> dict[str, list[tuple[int, Line]]]:
        """Each with its place among all. The projects of one export share the answer."""

        def compute() -> dict[str, list[tuple[int, Line]]]:
            groups = defaultdict(list)
            for place, line in enumerate(lines):
                groups[normalise(line.item.cwd or "")].append((place, line))
            return dict(groups)

        return self.backend.known.remembered("saved by directory", [lines], compute)

    def erased_saved(self) -> frozenset[str]:
        """The ids of erased saved messages, and a tombstone for each erased message, however it is saved."""
        hidden = self.backend.personal.hidden
        return frozenset([*hidden("erased-saved"), *(MESSAGE_PREFIX + id_ for id_ in hidden("erased"))])

    def notes_path(self, folder: str) -> Path | None:
        """None where notes are off, or the folder has become something else than a part of this project."""
        directory = self.top / folder
        at = self.backend.at(directory)
        is_inside = Path(os.path.realpath(directory)).is_relative_to(os.path.realpath(self.top))
        is_nested_repository = at.project.repository is not None and at.project.root != self.root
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

    def folder_of(self, path: Path) -> str:
        folder = Path(real_folder(str(path.parent)))
        # Without git, a folder passes for a project of its own while the database above it is lost.
        if self.backend.project.repository is None and folder.is_relative_to(self.root):
            return folder.relative_to(self.root).as_posix()
        return find_project(folder).place_of(folder).as_posix()

    def snapshot(self, problems: list[str], trash: Iterable[Unsaved]) -> Snapshot:
        """`trash` is the project's deleted saved messages. What cannot be read is left out, and `problems` says why."""
        backend = self.backend
        contents = backend.saved.load()
        saved = self.own_saved(contents.lines)
        if contents.problem:
            problems.append(contents.problem)
        unsaved = {}
        for found in trash:
            if found.item.id not in saved:
                directory = backend.known.real(normalise(found.item.cwd or ""))
                folder = _relative(directory, [backend.known.project_of(directory).checkout])
                unsaved[found.item.id] = portable(parse_line(found.line), folder), found.time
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
            unsaved=unsaved,
            notes=notes,
            rows=rows,
            is_global=backend.is_global,
        )


def _relative(directory: str, tops: Iterable[Path | str | None]) -> str:
    above = [str(top) for top in tops if top and str(top) != directory and is_within(directory, str(top))]
    is_checkout = os.path.lexists(os.path.join(directory, ".git"))
    return os.path.relpath(directory, above[0]) if above and not is_checkout else "."


def _joined(text: str, other: Document) -> str:
    document = Document(text)
    merge_pieces(read_pieces(document), read_pieces(other), {}).write_to(document)
    return document.text
