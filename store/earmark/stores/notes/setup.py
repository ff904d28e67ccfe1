"""Which notes file a directory uses, whether notes are on, and in which language.

pi's start and every hook ask this, so it loads neither the parser nor the writer until a file is read.
"""

import contextlib
import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.errors import EarmarkError, Refused
from earmark.settings import Settings
from earmark.stores.notes import location
from earmark.system.files import stamp
from earmark.text.languages import NAMES, known_language, system_language
from earmark.text.translate import _

if TYPE_CHECKING:
    from earmark.stores.caller import Caller
    from earmark.stores.notes.file import NotesFile


class NotesState:
    """What one process has learned of a directory's notes. The person's and the model's use share it."""

    def __init__(self) -> None:
        # punched-memory is loaded in this pi. It takes no lock, and would overwrite whatever we wrote.
        self.left_to_original = False
        self.detected_language: str | None = None
        self.notices: list[str] = []


class NotesSetup:
    """`other_path` is a notes file other than the directory's own, such as a subfolder's."""

    def __init__(
        self, caller: "Caller", settings: Settings, state: NotesState, other_path: Path | None = None
    ) -> None:
        self.settings = settings
        self._caller = caller
        self._state = state
        self._other_path = other_path

    @property
    def left_to_original(self) -> bool:
        return self._state.left_to_original and self._other_path is None

    @left_to_original.setter
    def left_to_original(self, is_left: bool) -> None:
        self._state.left_to_original = is_left

    @property
    def path(self) -> Path | None:
        """None when notes are off. The file may not exist yet."""
        return self._other_path or location.notes_file(self.settings, self._caller.project, self._caller.cwd)

    @property
    def warning(self) -> str | None:
        """Why notes are off here although the settings want them."""
        return location.guard_warning(self.settings, self._caller.cwd)

    @property
    def why_off(self) -> str | None:
        if self.left_to_original:
            return _(
                "punched-memory is loaded, so earmark leaves pi.md to it. To switch, find it with `pi list`, "
                "run `pi remove` on it and restart pi. Your notes stay as they are."
            )
        if self.path is not None:
            return None
        return self.warning or _("Notes are off. Turn them on with `earmark config notes.enabled true`.")

    @property
    def enabled(self) -> bool:
        return self.why_off is None

    @property
    def exists(self) -> bool:
        return (path := self.path) is not None and os.path.lexists(path)

    @property
    def is_usable(self) -> bool:
        """Whether there is a file that the caller may read and write."""
        return self.enabled and self.exists and self._why_withheld() is None

    @property
    def compact(self) -> bool:
        return bool(self.settings["notes.mdStyle"] == "compact")

    def required_path(self) -> Path:
        """Every write starts here."""
        if reason := self.why_off:
            raise Refused(reason)
        return self._readable_path()

    def read(self) -> "NotesFile":
        from earmark.stores.notes.file import NotesFile

        return NotesFile(self._readable_path())

    def language(self) -> str:
        """The choice in the settings, else the one detected for these notes, else the system's."""
        chosen = known_language(self.settings["notes.language"]) or self._stored_language()
        return chosen or self._state.detected_language or system_language(self._caller.paths.environ)

    def language_advice(self, *, always: bool = False) -> str:
        """What the model is told. Unless `always`, it is nothing where English is merely the default."""
        is_chosen = self.settings["notes.language"] != "auto"
        has_notes = self.enabled and self.settings["notes.llmToolsEnabled"] and (is_chosen or self.exists)
        if always or (has_notes and (is_chosen or self.language() != "en")):
            return f"Write project notes in {NAMES[self.language()][0]}."
        return ""

    def take_notices(self) -> list[str]:
        """What the person should hear about the writes since the last call."""
        notices = list(dict.fromkeys(self._state.notices))
        self._state.notices.clear()
        return notices

    def _readable_path(self) -> Path:
        """Every read starts here."""
        path = self.path
        if path is None:
            raise Refused(self.why_off)
        if reason := self._why_withheld():
            raise Refused(reason)
        return path

    def _why_withheld(self) -> str | None:
        path = self.path
        return self._caller.why_withheld(path, location.archive_file(path)) if path else None

    def _stored_language(self) -> str | None:
        with contextlib.suppress(EarmarkError, OSError):
            if self.exists:
                path = self._readable_path()
                return _language_in(path, stamp(path))
        return None


@lru_cache(maxsize=8)
def _language_in(path: Path, version: str) -> str | None:
    """Every prompt asks, so the file is parsed only when `version` has changed."""
    from earmark.stores.notes.file import NotesFile

    with contextlib.suppress(EarmarkError, OSError):
        return known_language(NotesFile(path).front_matter.get("language"))
    return None
