"""Which project, and which of its two stores, holds an item."""

from pathlib import Path

from earmark.errors import Refused
from earmark.item import Item
from earmark.kinds import MESSAGE_KINDS
from earmark.stores.directory import Stores
from earmark.stores.notes.store import Notes
from earmark.stores.workspace.model import NO_MAKER, Record


def is_entry(item: Item) -> bool:
    """Of pi.md. A decision that was made while the notes were off is a record instead."""
    return "file" in item.details or "record" in item.details


def home_of(stores: Stores, item: Item) -> Stores:
    """The stores of the item's project, which the All scope may have found elsewhere."""
    if item.kind in MESSAGE_KINDS:
        raise Refused("A message is kept as it was said. Make a fact or a lesson of it, and change that.")
    other = stores.at(Path(item.cwd or stores.cwd))
    # The folder in which a record was made may since have become a repository of its own.
    is_ours = other.project.root == stores.project.root or (
        not is_entry(item) and stores.workspace.get(item.id)
    )
    return stores if is_ours else other


def notes_of(home: Stores, entry: Item) -> Notes:
    if "file" in entry.details:
        return home.notes.holding(entry)
    return home.notes.at(Path(entry.cwd or home.cwd) / Path(entry.details["notes_file"]).name)


def record_of(home: Stores, item: Item) -> Record | None:
    """The row of a record, or the entry row of an entry; live or in the trash, as the item is."""
    if "file" in item.details:
        return home.workspace.entry_row(item.id)
    return home.workspace.get(item.details.get("record", item.id))


def entry_row_for(home: Stores, entry: Item) -> Record:
    """Call it in a transaction. An entry that was written by hand has none until it needs one."""
    workspace = home.workspace
    folder = workspace.relative(Path(entry.cwd or home.cwd)) or "."
    return workspace.entry_row(entry.id) or workspace.add_entry_row(
        entry.id, entry.kind, action="found", cwd=folder, **NO_MAKER
    )
