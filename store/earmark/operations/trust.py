"""The person's trust in the memory and settings that git tracks. `policy` says what depends on it."""

import os
from collections.abc import Iterable
from pathlib import Path

from earmark.backend import Backend
from earmark.history.pi import PROJECT_SETTINGS
from earmark.system.tracked import tracked_part


class Trust:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @property
    def is_given(self) -> bool:
        return self._backend.personal.trusts(self._backend.project)

    def set(self, is_given: bool) -> None:
        self._backend.personal.set_trust(self._backend.project, is_given)
        self._backend.settings.refresh()

    def tracked_files(self) -> list[Path]:
        """The memory files, and the settings."""
        backend = self._backend
        settings = filter(os.path.lexists, [*backend.settings.project_files, backend.cwd / PROJECT_SETTINGS])
        return self._tracked(explores=True, others=settings)

    def withheld_files(self) -> list[Path]:
        return [] if self.is_given else self._tracked(explores=False)

    def _tracked(self, *, explores: bool, others: Iterable[Path] = ()) -> list[Path]:
        """`explores` adds the folders where earmark has never been used."""
        if self._backend.project.git_dir is None:
            return []
        sources = self._backend.search.sources("project", explores=explores)
        files = [*others, *(file for source in sources for file in source.files)]
        return sorted(set(filter(None, map(tracked_part, files))))
