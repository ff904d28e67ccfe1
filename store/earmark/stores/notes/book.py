"""Which notes file a directory uses, in which language, and writing it with every guard in place.

pi's start and every hook ask whether notes are on, so the parser and the writer load only when needed.
"""

import contextlib
import copy
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from earmark.errors import EarmarkError, NotFound, Refused, explain
from earmark.options import find_option
from earmark.settings import Settings
from earmark.stores.notes import location
from earmark.system.files import remove_leftovers, stamp, sync_folder
from earmark.system.paths import Paths
from earmark.system.project import Project, find_project
from earmark.text.languages import NAMES, detect_language, known_language, system_language
from earmark.text.translate import _

if TYPE_CHECKING:
    from earmark.stores.notes.file import NotesFile
    from earmark.stores.notes.writer import NotesEdit, OnChange, Writer

T = TypeVar("T")


class Book:
    def __init__(
        self,
        paths: Paths,
        settings: Settings,
        project: Project,
        cwd: Path,
        on_change: "OnChange | None" = None,
    ) -> None:
        self.settings = settings
        self._paths = paths
        self._project = project
        self._cwd = cwd
        self._on_change = on_change
        self._other_path: Path | None = None
        # punched-memory is loaded in this pi. It takes no lock, and would overwrite whatever we wrote.
        self.left_to_original = False
        self._notices: list[str] = []
        self._detected_language: str | None = None
        # The front matter's language, with the stamp of the file that it was read from.
        self._read_language: tuple[str, str | None] = ("", None)

    @property
    def path(self) -> Path | None:
        """None when notes are off. The file may not exist yet."""
        return self._other_path or location.notes_file(self.settings, self._project, self._cwd)

    @property
    def why_off(self) -> str | None:
        if self.left_to_original:
            return _(
                "punched-memory is loaded, so earmark leaves pi.md to it. To switch, find it with `pi list`, "
                "run `pi remove` on it and restart pi. Your notes stay as they are."
            )
        if self.path is not None:
            return None
        warning = location.guard_warning(self.settings, self._cwd)
        return warning or _("Notes are off. Turn them on with `earmark config notes.enabled true`.")

    @property
    def enabled(self) -> bool:
        return self.why_off is None

    @property
    def exists(self) -> bool:
        return (path := self.path) is not None and os.path.lexists(path)

    @property
    def compact(self) -> bool:
        return bool(self.settings["notes.mdStyle"] == "compact")

    def required_path(self) -> Path:
        path = self.path
        if path is None or self.left_to_original:
            raise Refused(self.why_off)
        return path

    def at(self, path: Path) -> Self:
        """Another notes file, such as a subfolder's, under the same settings."""
        if path == self.path:
            return self
        other = copy.copy(self)
        other._other_path, other.left_to_original = path, False
        return other

    def read(self) -> "NotesFile":
        from earmark.stores.notes.file import NotesFile

        return NotesFile(self.path or self.required_path())

    def language(self) -> str:
        """The choice in the settings, else the one detected for these notes, else the system's."""
        chosen = known_language(self.settings["notes.language"]) or self._stored_language()
        return chosen or self._detected_language or system_language(self._paths.environ)

    def language_advice(self) -> str:
        """What the model is told. It is nothing where English is merely the default."""
        is_chosen = self.settings["notes.language"] != "auto"
        if not (self.enabled and self.settings["notes.llmToolsEnabled"] and (is_chosen or self.exists)):
            return ""
        language = self.language()
        return f"Write project notes in {NAMES[language][0]}." if is_chosen or language != "en" else ""

    def adapt_language(self, users_text: str) -> None:
        """Follows what the person writes, unless they have chosen a language."""
        if self.settings["notes.language"] == "auto" and (language := detect_language(users_text)):
            self._detected_language = language
            self._store_language(language)

    def configure(self, name: str, value: Any, *, for_project: bool | None = None) -> Path:
        """Stores a setting and gives the file. By default that is where the value will take effect."""
        option = find_option(name)
        is_file_name = option is not None and option.name == "notes.filename"
        if is_file_name and (problem := location.name_problem(str(value).strip() or location.DEFAULT_NAME)):
            raise Refused(problem)
        if for_project is None:
            origin = self.settings.values[option.name].origin if option else None
            for_project = origin is not None and origin.name in location.PROJECT_SETTINGS
        changed = self.settings.set(name, value, for_project=for_project)
        if option and option.name == "notes.language" and self.settings[option.name] != "auto":
            # The setting holds even if the file is one that we leave alone.
            with contextlib.suppress(EarmarkError, OSError):
                self._store_language(self.settings[option.name])
        return changed

    def take_notices(self) -> list[str]:
        """What the person should hear about the writes since the last call."""
        notices = list(dict.fromkeys(self._notices))
        self._notices.clear()
        return notices

    def write(self, change: Callable[["NotesEdit"], T], *, is_archive: bool = False) -> T:
        """A write that someone asked for. It creates the file if need be, and keeps it out of git."""
        path, writer = self.required_path(), self.writer()
        is_new = not self.exists

        def begun(draft: "NotesEdit") -> T:
            if draft.is_blank:
                draft.begin(self.language())
            result = change(draft)
            if draft.document.is_changed:
                self._keep_out_of_git(path)
            return result

        with writer.lock():
            result = writer.write(begun, is_archive=is_archive)
        if is_new and not is_archive:
            self._notices.append(_("Created {path}.", path=path))
        return result

    def write_unasked(self, change: Callable[["NotesEdit"], object]) -> None:
        """An automatic write. It touches only notes that exist."""
        if self.enabled and self.exists:
            writer = self.writer()
            with writer.lock():
                writer.write(lambda draft: draft.is_blank or change(draft))

    def create(self) -> None:
        self.write(lambda draft: None)

    def delete_file(self) -> None:
        """With its archive and its backups. A file that we would not write is not deleted either."""
        from earmark.stores.notes.file import read_files
        from earmark.system.backups import Backups

        path = self.required_path()
        with self.writer().lock():
            pages = read_files(path)
            for page in reversed(pages):
                Backups(self._paths, find_project(path.parent)).erase_copies_of(page.path)
                remove_leftovers(page.path)
                page.path.unlink(missing_ok=True)
            folder = location.archive_file(path).parent
            if folder.is_dir() and os.listdir(folder) == [".gitignore"]:
                (folder / ".gitignore").unlink()
                folder.rmdir()
            sync_folder(path.parent)
        if all(page.content is None for page in pages):
            raise NotFound(f"There is no {path}.")

    def writer(self) -> "Writer":
        from earmark.stores.notes.writer import Writer

        return Writer(self._paths, self.required_path(), self._on_change)

    def _stored_language(self) -> str | None:
        """Every prompt asks, so the file is parsed only when it has changed."""
        present = stamp(path) if (path := self.path) else ""
        if present != self._read_language[0]:
            self._read_language = (present, None)
            with contextlib.suppress(EarmarkError, OSError):
                self._read_language = (present, known_language(self.read().front_matter.get("language")))
        return self._read_language[1]

    def _store_language(self, language: str) -> None:
        if self._stored_language() != language:
            self.write_unasked(lambda draft: draft.front_matter.set("language", language))

    def _keep_out_of_git(self, path: Path) -> None:
        from earmark.stores.notes.gitignore import keep_out_of_git

        try:
            if self.settings["notes.autoGitignore"] and (changed := keep_out_of_git(self._paths, path)):
                self._notices.append(_("Added {name} to {path}.", name=path.name, path=changed))
        except (EarmarkError, OSError) as error:
            self._notices.append(f"{_('git does not ignore {path}.', path=path)} {explain(error)}")
