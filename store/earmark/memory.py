"""`Memory`: everything that earmark knows from one directory, and what the doors call."""

import contextlib
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from earmark.errors import EarmarkError
from earmark.history.model import LiveSession
from earmark.search.query import Progress
from earmark.stores.directory import Stores
from earmark.system.paths import Paths, working_directory

if TYPE_CHECKING:
    from earmark.context.handoffs import Handoffs
    from earmark.context.injection import Context
    from earmark.operations.links import Links
    from earmark.operations.lookup import Lookup
    from earmark.operations.records import Records
    from earmark.operations.removal import Removal
    from earmark.operations.saving import Saving
    from earmark.search.engine import Search


class Memory(Stores):
    """Hands out its parts, each imported on first use so that a command pays only for what it needs."""

    def __init__(
        self,
        cwd: Path | str | None = None,
        *,
        paths: Paths | None = None,
        session: LiveSession | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        directory = working_directory() if cwd is None else Path(os.path.abspath(cwd))
        super().__init__(directory, paths or Paths.of_user(), session)
        self._on_progress = on_progress
        # This is how the All scope learns of a project. Reading must work without it.
        with contextlib.suppress(EarmarkError, OSError):
            self.personal.note_directory(self.cwd, self.project)
        self.start_problems: list[str] = []
        if os.path.exists(self.paths.pending_import):
            from earmark.transfer.importing import finish_interrupted

            self.start_problems = finish_interrupted(self, self.search)

    @cached_property
    def search(self) -> "Search":
        from earmark.search.engine import Search

        return Search(self, self._on_progress)

    @cached_property
    def lookup(self) -> "Lookup":
        from earmark.operations.lookup import Lookup

        return Lookup(self, self.search)

    @cached_property
    def saving(self) -> "Saving":
        from earmark.operations.saving import Saving

        return Saving(self, self.search)

    @cached_property
    def removal(self) -> "Removal":
        from earmark.operations.removal import Removal

        return Removal(self, self.search)

    @cached_property
    def records(self) -> "Records":
        from earmark.operations.records import Records

        return Records(self, self.search)

    @cached_property
    def links(self) -> "Links":
        from earmark.operations.links import Links

        return Links(self, self.search)

    @cached_property
    def context(self) -> "Context":
        from earmark.context.injection import Context

        return Context(self, self.search)

    @cached_property
    def handoffs(self) -> "Handoffs":
        from earmark.context.handoffs import Handoffs

        return Handoffs(self, self.search)

    def problems(self) -> list[str]:
        """What could not be read so far, each with its file and cure. The rest goes on working."""
        from_settings = self.settings.problems if "settings" in vars(self) else []
        from_search = self.search.problems() if "search" in vars(self) else []
        return [*self.start_problems, *from_settings, *from_search]

    def close(self) -> None:
        if "search" in vars(self):
            self.search.close()
        super().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
