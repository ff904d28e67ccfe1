"""The checks of the settings, search by meaning, the saved messages and the notes."""

from collections.abc import Iterator
from functools import partial

from earmark.backend import Backend
from earmark.doctor.finding import Finding
from earmark.errors import StoreError
from earmark.merge.project_files import ProjectFiles
from earmark.merge.sync_state import forget_bases
from earmark.operations.meaning import MeaningSwitch
from earmark.stores.notes.file import read_items, why_foreign
from earmark.stores.notes.location import guard_warning
from earmark.stores.saved.contents import parse_contents
from earmark.stores.saved.lines import NewerLine
from earmark.system import files
from earmark.system.backup_folders import BEFORE_REPAIR
from earmark.system.backups import Backups
from earmark.text.clean import counted


def check_settings(backend: Backend) -> list[Finding]:
    findings = [Finding("problem", problem) for problem in backend.settings.problems]
    return findings or [Finding("ok", "all valid")]


def check_meaning(backend: Backend) -> Iterator[Finding]:
    state = MeaningSwitch(backend).state()
    if state.problem:
        yield Finding("problem", state.problem)
    elif state.waiting:
        yield Finding("note", f"{counted(state.waiting, 'record')} without a vector. Run `earmark index`.")
    elif state.on:
        yield Finding("ok", f"on, with the model in {state.model}")


def check_saved(backend: Backend) -> Iterator[Finding]:
    store = backend.saved
    contents, repair = store.load(), partial(_repair_saved, backend)
    if contents.problem:
        is_newer = any(isinstance(flaw.error, NewerLine) for flaw in contents.flaws)
        yield Finding("problem", contents.problem, repair if contents.flaws and not is_newer else None)
    elif contents.is_untidy:
        message = f"{store.path} has a byte order mark or blank lines, which pi-recall refuses."
        yield Finding("note", message, repair)
    elif contents.warning:
        yield Finding("note", contents.warning)
    else:
        yield Finding("ok", f"{len(contents.lines):,} of {store.limits.messages:,} in {store.path}")


def _repair_saved(backend: Backend) -> str:
    store, backups = backend.saved, Backups.of_user(backend.paths)
    with store.editing(despite_flaws=True) as (lines, write):
        content = files.read_file(store.path, store.limits.size) or b""
        flaws = parse_contents(store.path, content, store.limits).flaws
        said = f"Tidied {store.path}."
        copy = backups.keep_before(BEFORE_REPAIR, store.path, content)
        if flaws:
            # Apart from the copy, which a purge of any message in it removes.
            bad_lines = b"".join(flaw.raw + b"\n" for flaw in flaws)
            aside = backups.keep_before(BEFORE_REPAIR, store.path.with_name("bad-lines.jsonl"), bad_lines)
            said = f"Set {counted(len(flaws), 'bad line')} of {store.path} aside in {aside}."
            forget_bases(backend.paths)
        write(lines)
    return f"{said} The file as it was is {copy}."


def check_notes(backend: Backend) -> Iterator[Finding]:
    notes_paths = ProjectFiles(backend).notes_paths
    if warning := guard_warning(backend.settings, backend.cwd):
        yield Finding("note", warning)
    elif backend.notes.path and (cause := why_foreign(backend.notes.path)):
        yield Finding("problem", cause)
    elif not notes_paths:
        yield Finding("ok", "none yet" if backend.settings["notes.enabled"] else "off")
    for path in notes_paths:
        try:
            yield Finding("ok", f"{counted(len(read_items(path)), 'item')} in {path}")
        except StoreError as error:
            yield Finding("problem", str(error))
