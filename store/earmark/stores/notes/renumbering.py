"""An entry's id goes by its folder's place in the repository, which `git init` above the folder changes."""

from contextlib import suppress
from pathlib import Path

from earmark.errors import StoreError
from earmark.settings import Settings
from earmark.stores.notes.file import read_files
from earmark.stores.notes.location import file_name
from earmark.stores.workspace.bulk import Rows, rows_of, write_rows
from earmark.stores.workspace.table import RecordTable


def renumber(table: RecordTable, settings: Settings) -> None:
    """It writes only if there is something to change."""
    rows = rows_of(table)
    if renumbered(rows, table.project.root, settings) != rows:
        with table.writing():
            rows = rows_of(table)
            write_rows(table, rows, renumbered(rows, table.project.root, settings))


def renumbered(rows: Rows, root: Path, settings: Settings) -> Rows:
    """With the entries' rows under their present ids, so that pins, links, history and former ids hold."""
    present: dict[str, str] = {}
    for folder in {record.cwd for record in rows.records.values() if record.entry}:
        with suppress(StoreError):
            for file in read_files(root / folder / file_name(settings)):
                present |= file.ids_under_nearer_tops()
    records, aliases = dict(rows.records), dict(rows.aliases)
    for record in rows.records.values():
        if record.entry and record.entry in present:
            aliases[record.entry] = record.id
            records[record.id] = record._replace(entry=present[record.entry])
    return rows._replace(records=records, aliases=aliases)
