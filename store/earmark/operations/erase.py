"""The one erase sequence. A purge, a clear, the deletion of notes and an erasure from a sync all go through it."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence

from earmark.backend import Backend
from earmark.errors import EarmarkError, Refused
from earmark.merge.losses import only_copies
from earmark.merge.project_files import ProjectFiles
from earmark.merge.sync_state import remove_abandoned_repositories
from earmark.operations.summaries import cut_from_summaries, distinctive_lines, plain_stretches, spellings
from earmark.stores.base import EraseTarget
from earmark.stores.notes.backup import back_up_notes
from earmark.stores.workspace.bulk import file_id
from earmark.system.backup_text import holding_any
from earmark.system.backups import Backups, Copy
from earmark.system.files import remove_leftovers

# Each text costs a search of the backups and the transcripts, so only the first so many are sought there.
MAX_TEXTS_SOUGHT = 500


@contextlib.contextmanager
def erasing(home: Backend, target: EraseTarget) -> Iterator[set[str]]:
    """Remove the original in the block. Afterwards the set names the transcripts that still hold the text.

    Copies go before the original, so that an erasure that was cut short can be repeated.
    """
    # A first backup claims those that were made under a former path, so that they are searched too.
    _back_up(home)
    spared = _copies_to_spare(home, target)
    cut_from_summaries(home, target)
    _erase_backups(home, target, spared)
    transcripts = _transcripts_holding(home, target.message_ids)
    yield transcripts
    # Another process may have backed the original up meanwhile.
    _erase_backups(home, target, spared)
    messages = home.search.scrub(sought_passages(target), target.message_ids)
    transcripts |= _transcripts_holding(home, [message.id for message in messages])
    home.personal.unhide("message", *target.message_ids)
    # Killed processes may have left copies too.
    remove_abandoned_repositories(home.paths)
    remove_leftovers(home.paths.pending_import)
    home.personal.scrub()
    # This replaces the backups that went for holding similar words.
    _back_up(home)


def sought_passages(target: EraseTarget) -> list[str]:
    return spellings(_first(target.passages))[: 2 * MAX_TEXTS_SOUGHT]


def _lines(target: EraseTarget) -> list[str]:
    texts = _first([*target.texts, *(text for versions in target.handoffs.values() for text in versions)])
    return distinctive_lines(texts) or texts


def _erase_backups(home: Backend, target: EraseTarget, spared: Sequence[Copy]) -> None:
    backups = home.database.backups
    for path in target.files:
        backups.erase_copies_of(path)
    if len(target.texts) > MAX_TEXTS_SOUGHT:
        backups.erase_copies_of(home.database.path)
    backups.erase(plain_stretches(_lines(target)), spared)
    if target.saved_ids:
        Backups.of_user(home.paths).erase(target.saved_ids)


def _copies_to_spare(home: Backend, target: EraseTarget) -> list[Copy]:
    """Backups go whole, and some are all that is left of a file. Refuses if one of those holds a line."""
    lines = _lines(target)
    if not lines:
        return []
    copies = [
        copy
        for copy in only_copies(ProjectFiles(home))
        if home.project.root / copy.original not in target.files
    ]
    holds_a_line = holding_any(lines)
    for copy in (copy for copy in copies if holds_a_line(copy.path)):
        raise Refused(
            f"Nothing was erased: this text is also in {copy.path}, the only copy of memory that was lost. "
            "Restore that as `earmark doctor` says, or delete it, and erase again."
        )
    return copies


def _back_up(home: Backend) -> None:
    for path in ProjectFiles(home).notes_paths:
        back_up_notes(home.paths, path)
    database = home.database
    with contextlib.suppress(EarmarkError, OSError, sqlite3.Error), database.reading() as connection:
        if connection and database.backups.latest(database.path) is None:
            database.backups.keep_database(database.path, connection, file_id(connection))


def _transcripts_holding(home: Backend, message_ids: Sequence[str]) -> set[str]:
    return {found.key for message_id in message_ids for found in home.search.transcripts_holding(message_id)}


def _first(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))[:MAX_TEXTS_SOUGHT]
