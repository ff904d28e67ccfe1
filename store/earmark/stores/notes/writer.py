"""The one way in which a notes file changes: lock, reread, change, and replace it atomically."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from earmark import clock
from earmark.errors import Busy, Refused, StoreError
from earmark.stores.notes.document import Document
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.file import FORMAT_VERSION, NotesFile
from earmark.stores.notes.front_matter import pair
from earmark.stores.notes.location import written_files
from earmark.stores.notes.outline import PARTS
from earmark.stores.notes.snippets import Snippet
from earmark.stores.personal import file_policy
from earmark.stores.workspace.journal import EntryChange
from earmark.system import files
from earmark.system.backups import Backups
from earmark.system.ignore_rules import append_rules
from earmark.system.locks import folder_locked, locked
from earmark.system.paths import Paths
from earmark.system.project import find_project
from earmark.text.translate import in_language, later

T = TypeVar("T")

_ATTEMPTS = 5
_TITLE = later("Project Memory")
_NOTICE = later("Persistent project memory, kept by `earmark`.")
_WARNING = later("This file is **private**: never commit it to git or share it publicly.")


# Goes round each replacement, and gets the file, its old and new bytes, and the changes.
OnChange = Callable[[Path, bytes, bytes, Sequence[EntryChange]], AbstractContextManager[object]]


class NotesEdit(NotesFile):
    """A notes file that is being changed."""

    def __init__(self, notes_path: Path, *, is_archive: bool = False) -> None:
        super().__init__(notes_path, is_archive=is_archive)
        self.changes: list[EntryChange] = []

    def begin(self, language: str, created: str = "") -> None:
        """Gives a missing or empty file the start that punched-memory expects."""
        if not self.is_blank:
            return
        now = clock.to_iso(clock.now())
        values = {
            "project": self.notes_path.parent.name,
            "language": language,
            "created": created or now,
            "lastUpdated": now,
        }
        title, notice, warning = (in_language(language, text) for text in (_TITLE, _NOTICE, _WARNING))
        lines = ["---", f"punched-version: {FORMAT_VERSION}", *(pair(*value) for value in values.items())]
        lines += ["sessions:", "  []", "---", "", f"# 🪡 pi.md — {title}", "", f"> {notice}", warning, ""]
        self.document.splice(
            0, len(self.document.lines), [*lines, PARTS["scope"].line, PARTS["sessions"].line]
        )

    def replace_text(self, text: str) -> None:
        if text != self.document.text:
            self.document = Document(text)
            self.document.is_changed = True

    def report(self, before: Entry | None, after: Entry | None, snippet: Snippet | None = None) -> None:
        old, new = (self.item(entry) if entry else None for entry in (before, after))
        if old != new:
            self.changes.append(EntryChange(old, new, snippet._asdict() if snippet else None))


class _SavedMeanwhile(Exception):
    pass


class Writer:
    def __init__(self, paths: Paths, path: Path, on_change: OnChange | None) -> None:
        self._paths = paths
        self._path = path
        self._on_change = on_change

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """It guards the notes and their archive."""
        with locked(self._paths, self._path), folder_locked(self._path.parent):
            yield

    def write(self, change: Callable[[NotesEdit], T], *, is_archive: bool = False, touch: bool = True) -> T:
        """Hold the lock. An editor takes none, so `change` runs again if one saves the file meanwhile."""
        for _attempt in range(_ATTEMPTS):
            edit = NotesEdit(self._path, is_archive=is_archive)
            result = change(edit)
            if not edit.document.is_changed:
                return result
            if touch:
                edit.front_matter.set("lastUpdated", clock.to_iso(clock.now()))
            with contextlib.suppress(_SavedMeanwhile):
                self._publish(edit)
                return result
        raise Busy(f"{self._path} keeps being changed by another program. Try again when that has finished.")

    def _publish(self, edit: NotesEdit) -> None:
        path, content = edit.path, edit.encoded()
        if len(content) > edit.limit:
            raise Refused(
                f"{path} would pass its limit of {edit.limit:,} bytes. Move part of it to another file."
            )
        project = find_project(self._path.parent)
        file_policy(self._paths, project).refuse_write(*written_files(self._path))
        mode = files.PRIVATE_FILE if edit.content is None else _writable_mode(path)
        if edit.is_archive:
            _make_archive_folder(path.parent)

        def check_unchanged() -> None:
            # The bytes, not the times: some file systems give two saves in one second the same.
            if files.read_file(path, edit.limit) != edit.content:
                raise _SavedMeanwhile

        with contextlib.ExitStack() as stack:
            if self._on_change:
                stack.enter_context(self._on_change(path, edit.content or b"", content, edit.changes))
            files.replace_file(path, content, mode=mode, before_publish=check_unchanged)
        backups = Backups(self._paths, project)
        backups.keep_text(path, content, edit.front_matter.get("created"))


def _writable_mode(path: Path) -> int:
    try:
        mode = stat.S_IMODE(os.stat(path).st_mode)
    except FileNotFoundError:
        raise _SavedMeanwhile from None
    # A rename would succeed all the same, but the person has said that the file is not to change.
    if not mode & stat.S_IWUSR:
        raise StoreError(f"{path} is read-only. Make it writable to change the notes.")
    return mode


def _make_archive_folder(folder: Path) -> None:
    """It ignores itself, since archiving happens unasked and must not touch the project's .gitignore."""
    files.make_private_folder(folder)
    if not os.path.lexists(folder / ".gitignore"):
        append_rules(folder / ".gitignore", [b"*"])
