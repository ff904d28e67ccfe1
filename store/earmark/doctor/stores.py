"""The checks of the settings, the saved messages and the notes."""

from collections.abc import Iterator
from functools import partial

from earmark.backend import Backend
from earmark.doctor.finding import Finding
from earmark.errors import StoreError
from earmark.merge.project_files import ProjectFiles
from earmark.merge.sync_state import forget_bases
from earmark.search.engine import Search
from earmark.stores.notes.file import read_items, why_foreign
from earmark.stores.notes.location import guard_warning
from earmark.stores.saved.contents import parse_contents
from earmark.stores.saved.lines import NewerLine
from earmark.system import files
from earmark.system.backups import BEFORE_REPAIR, Backups
from earmark.text.clean import counted


def check_settings(project_files: ProjectFiles, search: Search) -> list[Finding]:
    settings = project_files.stores.settings
    return [Finding("problem", problem) for problem in settings.problems] or [Finding("ok", "all valid")]


def check_saved(project_files: ProjectFiles, search: Search) -> Iterator[Finding]:
    store = project_files.stores.saved
    contents, repair = store.load(), partial(_repair_saved, project_files.stores)
    if contents.problem:
        is_newer = any(isinstance(flaw.error, NewerLine) for flaw in contents.flaws)
        yield Finding("problem", contents.problem, repair if contents.flaws and not is_newer else None)
    elif contents.is_untidy:
        yield Finding(
            "note", f"{store.path} has a byte order mark or blank lines, which pi-recall refuses.", repair
        )
    elif contents.warning:
        yield Finding("note", contents.warning)
    else:
        yield Finding("ok", f"{len(contents.lines):,} of {store.limits.messages:,} in {store.path}")


def _repair_saved(stores: Backend) -> str:
    store, backups = stores.saved, Backups.of_user(stores.paths)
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
            forget_bases(stores.paths)
        write(lines)
    return f"{said} The file as it was is {copy}."


def check_notes(project_files: ProjectFiles, search: Search) -> Iterator[Finding]:
    stores = project_files.stores
    if warning := guard_warning(stores.settings, stores.cwd):
        yield Finding("note", warning)
    elif stores.notes.path and (cause := why_foreign(stores.notes.path)):
        yield Finding("problem", cause)
    elif not project_files.notes_paths:
        yield Finding("ok", "none yet" if stores.settings["notes.enabled"] else "off")
    for path in project_files.notes_paths:
        try:
            yield Finding("ok", f"{counted(len(read_items(path)), 'item')} in {path}")
        except StoreError as error:
            yield Finding("problem", str(error))
