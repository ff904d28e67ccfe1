"""The one erase sequence. A purge, a clear, the deletion of notes and an erasure from a sync all go through it."""

import contextlib
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from earmark.backend import Backend
from earmark.context.handoff_text import gists_of
from earmark.errors import EarmarkError, Refused
from earmark.history.model import Conversation
from earmark.merge.losses import only_copies
from earmark.merge.project_files import ProjectFiles
from earmark.merge.sync_state import remove_abandoned_repositories
from earmark.operations.pending_erasure import PendingErasure, pending_file, remove_pending, write_pending
from earmark.operations.summaries import (
    cut_from_summaries,
    distinctive_lines,
    plain_stretches,
    spellings,
    without,
)
from earmark.search.erasing import own_words
from earmark.stores.base import EraseTarget
from earmark.stores.notes.backup import back_up_notes
from earmark.system.backup_folders import Copy, copies_of_former_projects
from earmark.system.backup_text import cut_out, holding_any
from earmark.system.backups import Backups
from earmark.system.files import remove_leftovers
from earmark.system.locks import locked

# Each text costs a search of the backups and the transcripts, so only the first so many are sought there.
MAX_TEXTS_SOUGHT = 500
# A shorter line of a message, such as "Thank you", stands in others by chance.
_SHORTEST_REPEATED_LINE = 20


@contextlib.contextmanager
def erasing(
    home: Backend, target: EraseTarget, original: Sequence[str] = (), *, is_resumed: bool = False
) -> Iterator[set[str]]:
    """Remove the original in the block. Afterwards the set names the transcripts that still hold the text.

    If the process dies, the next command gets `original` back and goes through this again. An error before
    the original has gone calls the erasure off instead, since the person has seen it fail. Nobody is waiting
    for one that `is_resumed`, so only a refusal calls that off.
    """
    pending = pending_file(home.paths, home.project.root)
    with locked(home.paths, pending):
        holders = _transcripts_holding(home, target.message_ids)
        target = _with_traces_of_messages(home, target, holders.values())
        projects = _projects_concerned(home, target)
        # This and a first backup claim the copies that were made under a former path, so that they are searched too.
        for project in projects:
            project.follow()
        _back_up(projects)
        try:
            spared = [copy for project in projects for copy in _copies_to_spare(project, target)]
            write_pending(pending, PendingErasure(str(home.cwd), target, list(original)))
            for project in projects:
                cut_from_summaries(project, target)
            transcripts = set(holders)
            yield transcripts
        except Exception as error:
            if isinstance(error, Refused) or not is_resumed:
                remove_pending(pending)
            raise

        for project in projects:
            _erase_backups(project, target, spared)
        _cut_from_former_backups(home, target)
        messages = home.search.scrub(sought_passages(target), target.message_ids)
        others = [message.id for message in messages if message.id not in target.message_ids]
        transcripts.update(_transcripts_holding(home, others))
        home.personal.unhide("message", *target.message_ids)
        # Killed processes may have left copies too.
        remove_abandoned_repositories(home.paths)
        remove_leftovers(home.paths.pending_import)
        shutil.rmtree(home.paths.carried_digests, ignore_errors=True)
        home.personal.scrub()
        # This replaces the backups that went.
        _back_up(projects)
        remove_pending(pending)


def sought_passages(target: EraseTarget) -> list[str]:
    return spellings(_first(target.passages))[: 2 * MAX_TEXTS_SOUGHT]


def _with_traces_of_messages(
    home: Backend, target: EraseTarget, holders: Iterable[Conversation]
) -> EraseTarget:
    """Adds what a handoff or another message could repeat of each, and the directories in which it was said."""
    said = list(target.message_texts)
    if target.message_ids:
        for message in home.search.messages(list(target.message_ids)):
            said += [own_words(message), own_words(home.search.transcripts.as_said(message))]
    gists = distinctive_lines(gist for text in said for gist in gists_of(text))
    lines = [line for line in distinctive_lines(said) if len(line) >= _SHORTEST_REPEATED_LINE]
    return target._replace(
        texts=list(dict.fromkeys([*target.texts, *gists, *_first(lines)])),
        passages=list(dict.fromkeys([*target.passages, *_first(lines)])),
        directories=[*target.directories, *(holder.cwd for holder in holders if holder.cwd)],
    )


def _projects_concerned(home: Backend, target: EraseTarget) -> list[Backend]:
    directories = list(target.directories)
    if home.is_global:
        # Any project's summaries may repeat a global record.
        directories += sorted({written.root for written in home.personal.written_directories()})
    others = [home.at(Path(directory)) for directory in directories if Path(directory).is_dir()]
    return list({project.project.root: project for project in (*others, home)}.values())


def _lines(target: EraseTarget) -> list[str]:
    texts = _first([*target.texts, *(text for versions in target.handoffs.values() for text in versions)])
    return distinctive_lines(texts) or texts


def _copies_to_spare(home: Backend, target: EraseTarget) -> list[Copy]:
    """Backups go whole, and some are all that is left of a file. Refuses if one of those holds a line."""
    lines = _lines(target)
    if not lines:
        return []
    holds_a_line, spared = holding_any(lines), []
    for copy in only_copies(ProjectFiles(home)):
        if home.project.root / copy.original in target.files:
            continue
        if holds_a_line(copy.path):
            raise Refused(
                f"Nothing was erased: this text is also in {copy.path}, the only copy of memory that was lost. "
                "Restore that as `earmark doctor` says, or delete it, and erase again."
            )
        spared.append(copy)
    return spared


def _erase_backups(home: Backend, target: EraseTarget, spared: Sequence[Copy]) -> None:
    backups = home.database.backups
    for path in target.files:
        backups.erase_copies_of(path)
    if len(target.texts) > MAX_TEXTS_SOUGHT:
        backups.erase_copies_of(home.database.path)
    backups.erase(plain_stretches(_lines(target)), spared)
    if target.saved_ids:
        Backups.of_user(home.paths).erase(target.saved_ids)


def _cut_from_former_backups(home: Backend, target: EraseTarget) -> None:
    """Nothing tells a former clone from another project that is away, so these lose only the text."""
    lines = distinctive_lines(_first([*target.texts, *target.passages]))
    holds_a_line = holding_any(lines)
    for copy in copies_of_former_projects(home.paths):
        if holds_a_line(copy.path):
            with contextlib.suppress(sqlite3.Error):
                cut_out(copy.path, partial(without, lines))
            # It is damaged, or spells the text in a way that cannot be cut.
            if holds_a_line(copy.path):
                copy.path.unlink()


def _back_up(projects: Sequence[Backend]) -> None:
    for home in projects:
        for path in ProjectFiles(home).notes_paths:
            back_up_notes(home.paths, path)
        with contextlib.suppress(EarmarkError, OSError):
            home.database.back_up_if_missing()


def _transcripts_holding(home: Backend, message_ids: Sequence[str]) -> dict[str, Conversation]:
    """By key."""
    return {
        found.key: found.conversation for id_ in message_ids for found in home.search.transcripts.holding(id_)
    }


def _first(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))[:MAX_TEXTS_SOUGHT]
