"""The person's trust in the memory and settings that git tracks. `policy` says what depends on it."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from earmark.backend import Backend
from earmark.errors import EarmarkError
from earmark.history.pi import PROJECT_SETTINGS
from earmark.system import ignore_rules
from earmark.system.repository import find_repository
from earmark.system.tracked import tracked_part


class Trust:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @property
    def is_given(self) -> bool:
        return self._backend.has_trust()

    def set(self, is_given: bool) -> None:
        # Trust that the project had before it changed is filed anew first, so that it can be taken back.
        self._backend.remember_directory()
        self._backend.personal.set_trust(self._backend.project, is_given)
        self._backend.settings.refresh()
        if is_given and (repository := self._backend.project.repository):
            # The line with its id tells a restored copy, which keeps the trust, from another clone.
            with contextlib.suppress(EarmarkError, OSError):
                ignore_rules.exclude(self._backend.paths, repository, [])

    def tracked_files(self) -> list[Path]:
        """The memory files, and the settings."""
        backend = self._backend
        settings = filter(os.path.lexists, [*backend.settings.project_files, backend.cwd / PROJECT_SETTINGS])
        return self._tracked(explores=True, others=settings)

    def withheld_files(self) -> list[Path]:
        return [] if self.is_given else self._tracked(explores=False)

    def _tracked(self, *, explores: bool, others: Iterable[Path] = ()) -> list[Path]:
        """`explores` adds the folders where earmark has never been used."""
        if find_repository(self._backend.cwd) is None:
            return []
        sources = self._backend.search.sources("project", explores=explores)
        files = [*others, *(file for source in sources for file in source.files)]
        return sorted(set(filter(None, map(tracked_part, files))))
