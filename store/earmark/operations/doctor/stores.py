"""The checks of the settings, the saved messages and the notes."""

from collections.abc import Iterator
from functools import partial

from earmark.disk import files
from earmark.disk.backups import BEFORE_REPAIR, Backups
from earmark.errors import StoreError
from earmark.notes.files import guard_warning, read_items
from earmark.notes.page import why_foreign
from earmark.operations.doctor.finding import Finding
from earmark.operations.exchange.holdings import Holdings
from earmark.operations.exchange.pairing import forget_bases
from earmark.saved.contents import parse_contents
from earmark.saved.lines import NewerLine
from earmark.search.engine import Search
from earmark.sources import Sources
from earmark.text.clean import counted


def check_settings(holdings: Holdings, search: Search) -> list[Finding]:
    settings = holdings.sources.settings
    return [Finding("problem", problem) for problem in settings.problems] or [Finding("ok", "all valid")]


def check_saved(holdings: Holdings, search: Search) -> Iterator[Finding]:
    store = holdings.sources.saved
    contents, repair = store.load(), partial(_repair_saved, holdings.sources)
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


def _repair_saved(sources: Sources) -> str:
    store, backups = sources.saved, Backups.of_user(sources.paths)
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
            forget_bases(sources.paths)
        write(lines)
    return f"{said} The file as it was is {copy}."


def check_notes(holdings: Holdings, search: Search) -> Iterator[Finding]:
    sources = holdings.sources
    if warning := guard_warning(sources.settings, sources.cwd):
        yield Finding("note", warning)
    elif sources.notes.path and (cause := why_foreign(sources.notes.path)):
        yield Finding("problem", cause)
    elif not holdings.notes_paths:
        yield Finding("ok", "none yet" if sources.settings["notes.enabled"] else "off")
    for path in holdings.notes_paths:
        try:
            yield Finding("ok", f"{counted(len(read_items(path)), 'item')} in {path}")
        except StoreError as error:
            yield Finding("problem", str(error))
