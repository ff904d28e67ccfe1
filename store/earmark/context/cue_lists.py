"""Writes the lists by which `earmark.cues` rules out a tool call."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from earmark.backend import Backend
from earmark.context.session_files import SessionFiles
from earmark.cues import CueList, Cues, file_cue, given_by, mistake_cue, stamps_of
from earmark.errors import EarmarkError
from earmark.stores.workspace import cued
from earmark.system.files import make_private_folder, replace_file
from earmark.system.locks import folder_locked
from earmark.system.project import DATABASE, SETTINGS_FILE
from earmark.system.repository import folders_up_from
from earmark.tool_call import ToolCall


def given_by_records(backend: Backend, cues: Cues, call: ToolCall) -> list[str]:
    """The call's cues that some record waits for."""
    listed = cues.listed.read()
    if listed is None:
        listed = renew(backend, cues)
    return given_by(call, listed)


def renew(backend: Backend, cues: Cues) -> str:
    """It reads as the person, so that the list holds whether or not the project is trusted later."""
    stamps = stamps_of(_deciding_files(backend))
    # Read after their stamps were taken.
    backend.settings.refresh()
    project, listed = backend.project, []
    for home in backend.record_homes():
        try:
            listed += [file_cue(str(project.path_of(name))) for name in cued.cited_files(home.table)]
            listed += map(mistake_cue, cued.mistake_keys(home.table))
        except EarmarkError:
            # It may only be busy, so the list is not kept. The briefing and a search tell of any damage.
            stamps = {}
    if stamps:
        SessionFiles(Path(cues.listed.path).parent).drop_old()
        _write(cues.listed, listed, stamps)
    return " ".join(listed)


@contextlib.contextmanager
def answering(backend: Backend, cues: Cues, given: list[str], *, told: Path) -> Iterator[None]:
    """Rules the `given` cues out afterwards, until the records change, or trust, or what the session was `told`."""
    # An agent runs several calls at once, each with a hook of its own.
    with folder_locked(Path(cues.listed.path).parent):
        answered = (cues.answered.read() or "").split()
        stamps = stamps_of([cues.listed.path, str(backend.personal.path)])
        yield
        _write(cues.answered, [*answered, *given], stamps | stamps_of([str(told)]))


def _deciding_files(backend: Backend) -> list[str]:
    """The databases, and all that decides which ones hold here. Most of them do not exist."""
    databases = [backend.database.path, backend.paths.global_records]
    files = [f"{database}{ending}" for database in databases for ending in ("", "-wal")]
    files += map(str, backend.settings.files)
    if backend.settings.project_files:
        # With the trust in them.
        files.append(str(backend.personal.path))
    for folder in folders_up_from(str(backend.cwd)):
        files += [os.path.join(folder, name) for name in (".git", DATABASE, SETTINGS_FILE)]
        if folder == str(backend.project.checkout) and backend.project.repository:
            break
    return files


def _write(cue_list: CueList, cues: list[str], stamps: dict[str, str]) -> None:
    """On a full or read-only disk, every call is looked up in the records."""
    path = Path(cue_list.path)
    with contextlib.suppress(OSError):
        make_private_folder(path.parent)
        replace_file(path, cue_list.content(cues, stamps))
