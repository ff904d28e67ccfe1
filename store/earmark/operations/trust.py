"""The person's trust in the memory files that git tracks. `policy` withholds them from a model without it."""

from pathlib import Path

from earmark.backend import Backend
from earmark.system.tracked import is_tracked


class Trust:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @property
    def is_given(self) -> bool:
        return self._backend.personal.trusts(self._backend.project)

    def set(self, is_given: bool) -> None:
        self._backend.personal.set_trust(self._backend.project, is_given)

    def tracked_files(self, *, explores: bool = True) -> list[Path]:
        """`explores` adds the folders where earmark has never been used."""
        if self._backend.project.git_dir is None:
            return []
        sources = self._backend.search.sources("project", explores=explores)
        return sorted({file for source in sources for file in source.files if is_tracked(file)})

    def withheld_files(self) -> list[Path]:
        return [] if self.is_given else self.tracked_files(explores=False)
