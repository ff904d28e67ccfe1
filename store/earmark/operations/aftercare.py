"""What an erasure has to do about backups, syncs and imports.

Every command on records loads this module, so it imports the rest only when there is an erasure.
"""

import contextlib
import sqlite3
from collections.abc import Sequence
from typing import TYPE_CHECKING

from earmark.errors import EarmarkError, Refused
from earmark.stores.directory import Stores
from earmark.system.files import remove_leftovers

if TYPE_CHECKING:
    from earmark.system.backups import Copy


def ensure_backups(stores: Stores) -> None:
    """Call it before an erasure: a first copy claims those that were made under a former path."""
    from earmark.merge.project_files import ProjectFiles
    from earmark.stores.notes.writer import back_up_notes
    from earmark.stores.workspace.tables import file_id

    project_files, workspace = ProjectFiles(stores), stores.workspace
    for path in project_files.notes_paths:
        back_up_notes(stores.paths, path)
    with contextlib.suppress(EarmarkError, OSError, sqlite3.Error), workspace.reading() as connection:
        if connection and project_files.backups.latest(workspace.path) is None:
            project_files.backups.keep_database(workspace.path, connection, file_id(connection))


def copies_to_spare(stores: Stores, lines: Sequence[str]) -> "list[Copy]":
    """An erasure removes whole backups, and some are all that is left of a file. Refuses if one holds a line."""
    from earmark.doctor.losses import only_copies
    from earmark.merge.project_files import ProjectFiles
    from earmark.system.backups import holding_any

    copies = only_copies(ProjectFiles(stores))
    for copy in filter(holding_any(lines), copies):
        raise Refused(
            f"Nothing was erased: this text is also in {copy.path}, the only copy of memory that was lost. "
            "Restore that as `earmark doctor` says, or delete it, and erase again."
        )
    return copies


def finish_erasure(stores: Stores) -> None:
    """Removes what killed processes left, and replaces the backups that went for holding similar words."""
    from earmark.merge.sync_state import abandoned_repositories, remove_repository

    for repository in abandoned_repositories(stores.paths):
        remove_repository(stores.paths, repository)
    remove_leftovers(stores.paths.pending_import)
    stores.personal.scrub()
    ensure_backups(stores)
