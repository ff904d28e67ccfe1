"""Writing a directory's notes file with every guard in place: creating it, changing it and deleting it."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from earmark.errors import EarmarkError, NotFound, Refused, explain
from earmark.policy import FilePolicy
from earmark.settings import Settings
from earmark.stores.caller import Caller
from earmark.stores.notes.backup import back_up_notes
from earmark.stores.notes.file import read_files
from earmark.stores.notes.gitignore import keep_out_of_git
from earmark.stores.notes.location import archive_file, written_files
from earmark.stores.notes.setup import NotesSetup, NotesState
from earmark.stores.notes.writer import NotesEdit, Writer
from earmark.stores.personal import file_policy
from earmark.stores.workspace.journal import Journal, Purpose
from earmark.system.backups import Backups
from earmark.system.files import make_folder, remove_leftovers, sync_folder
from earmark.system.ignore_rules import is_exposed
from earmark.system.project import find_project
from earmark.text.languages import detect_language
from earmark.text.translate import _

T = TypeVar("T")


class WritableNotes(NotesSetup):
    def __init__(
        self,
        caller: Caller,
        settings: Settings,
        state: NotesState,
        journal: Journal,
        other_path: Path | None = None,
    ) -> None:
        super().__init__(caller, settings, state, other_path)
        self.journal = journal

    def at(self, path: Path) -> Self:
        """Another notes file, such as a subfolder's, under the same settings."""
        if path == self.path:
            return self
        return type(self)(self._caller, self.settings, self._state, self.journal, path)

    def writer(self, purpose: Purpose | None = None) -> Writer:
        path = self.required_path()
        self._policy.refuse_write(*written_files(path))
        return Writer(self._caller.paths, path, partial(self.journal.recording, purpose=purpose))

    @property
    def _policy(self) -> FilePolicy:
        return file_policy(self._caller.paths, self._caller.project)

    def write(
        self, change: Callable[[NotesEdit], T], *, is_archive: bool = False, purpose: Purpose | None = None
    ) -> T:
        """A write that someone asked for. It creates the file if need be, and keeps it out of git."""
        path = self.required_path()
        # First, since this also brings a moved project's trust to where the writer looks for it.
        self._caller.remember_directory()
        writer, is_new = self.writer(purpose), not self.exists

        def begun(edit: NotesEdit) -> T:
            if edit.is_blank:
                edit.begin(self.language())
            result = change(edit)
            if edit.document.is_changed:
                self._keep_out_of_git(path)
                if self._caller.cwd.is_dir():
                    # A worktree's folder may be one that the main checkout lacks.
                    make_folder(path.parent)
            return result

        with writer.lock():
            result = writer.write(begun, is_archive=is_archive)
        if is_new and not is_archive:
            self._state.notices.append(_("Created {path}.", path=path))
        return result

    def write_unasked(self, change: Callable[[NotesEdit], object]) -> None:
        """An automatic write. It touches only notes that exist."""
        if self.is_usable and self._is_safe_from_a_clone(self.required_path()):
            writer = self.writer()
            with writer.lock():
                writer.write(lambda edit: edit.is_blank or change(edit))

    def _is_safe_from_a_clone(self, path: Path) -> bool:
        try:
            self._policy.refuse_write(*written_files(path))
            if self.is_exposed():
                self._policy.accepted_exception(path)
        except Refused:
            return False
        return True

    def create(self) -> None:
        self.write(lambda edit: None)

    def back_up(self) -> None:
        """For what an editor or punched-memory changed. Our own writes back themselves up."""
        if path := self.path:
            back_up_notes(self._caller.paths, path)

    def delete_file(self) -> None:
        """With its archive and its backups. A file that we would not write is not deleted either."""
        path = self.required_path()
        with self.writer().lock():
            files = read_files(path)
            for file in reversed(files):
                Backups(self._caller.paths, find_project(path.parent)).erase_copies_of(file.path)
                remove_leftovers(file.path)
                file.path.unlink(missing_ok=True)
            folder = archive_file(path).parent
            if folder.is_dir() and os.listdir(folder) == [".gitignore"]:
                (folder / ".gitignore").unlink()
                folder.rmdir()
            sync_folder(path.parent)
        if all(file.content is None for file in files):
            raise NotFound(f"There is no {path}.")

    def adapt_language(self, users_text: str) -> None:
        """Follows what the person writes, unless they have chosen a language."""
        if self.settings["notes.language"] == "auto" and (language := detect_language(users_text)):
            self._state.detected_language = language
            self.store_language(language)

    def store_language(self, language: str) -> None:
        if self._stored_language() != language:
            self.write_unasked(lambda edit: edit.front_matter.set("language", language))

    def is_exposed(self) -> bool:
        """Whether git would take the file, although the settings say that it should not."""
        return bool(self.settings["notes.autoGitignore"]) and is_exposed(self.required_path())

    def _keep_out_of_git(self, path: Path) -> None:
        if not self.settings["notes.autoGitignore"]:
            return
        notices = self._state.notices
        try:
            if changed := keep_out_of_git(self._caller.paths, path):
                notices.append(_("Added {name} to {path}.", name=path.name, path=changed))
        except Refused:
            raise
        except (EarmarkError, OSError) as error:
            notices.append(f"{_('git does not ignore {path}.', path=path)} {explain(error)}")
