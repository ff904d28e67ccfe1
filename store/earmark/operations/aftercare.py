"""What an erasure has to do about backups, syncs and imports.

Every command on records loads this module, so it imports the rest only when there is an erasure.
"""

import contextlib
import sqlite3
from collections.abc import Sequence
from typing import TYPE_CHECKING

from earmark.disk.files import remove_leftovers
from earmark.errors import EarmarkError, Refused
from earmark.sources import Sources

if TYPE_CHECKING:
    from earmark.disk.backups import Copy


def ensure_backups(sources: Sources) -> None:
    """Call it before an erasure: a first copy claims those that were made under a former path."""
    from earmark.notes.safekeeping import back_up_notes
    from earmark.operations.exchange.holdings import Holdings
    from earmark.workspace.transfer import birthmark

    holdings, workspace = Holdings(sources), sources.workspace
    for path in holdings.notes_paths:
        back_up_notes(sources.paths, path)
    with contextlib.suppress(EarmarkError, OSError, sqlite3.Error), workspace.reading() as connection:
        if connection and holdings.backups.latest(workspace.path) is None:
            holdings.backups.keep_database(workspace.path, connection, birthmark(connection))


def copies_to_spare(sources: Sources, lines: Sequence[str]) -> "list[Copy]":
    """An erasure removes whole backups, and some are all that is left of a file. Refuses if one holds a line."""
    from earmark.disk.backups import holding_any
    from earmark.operations.doctor.losses import only_copies
    from earmark.operations.exchange.holdings import Holdings

    copies = only_copies(Holdings(sources))
    for copy in filter(holding_any(lines), copies):
        raise Refused(
            f"Nothing was erased: this text is also in {copy.path}, the only copy of memory that was lost. "
            "Restore that as `earmark doctor` says, or delete it, and erase again."
        )
    return copies


def finish_erasure(sources: Sources) -> None:
    """Removes what killed processes left, and replaces the backups that went for holding similar words."""
    from earmark.operations.exchange.pairing import abandoned_repositories, remove_repository

    for repository in abandoned_repositories(sources.paths):
        remove_repository(sources.paths, repository)
    remove_leftovers(sources.paths.pending_import)
    sources.personal.scrub()
    ensure_backups(sources)
