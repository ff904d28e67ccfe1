"""For a process that waits to show the picker: pays for its imports and patterns ahead of time."""

import earmark.context.block
import earmark.operations.quoting
import earmark.operations.removal
import earmark.operations.saving
import earmark.search.background
import earmark.search.engine
import earmark.stores.notes.entries
import earmark.stores.notes.file
import earmark.stores.notes.store
import earmark.stores.saved.store
import earmark.stores.workspace.store  # noqa: F401
import earmark_tui.program  # noqa: F401
from earmark.item import Item
from earmark.search.marks import excerpt
from earmark.search.syntax import parse
from earmark_tui.shell.app import import_toolkit
from earmark_tui.text.document import Document


def preload() -> None:
    """Touches neither the terminal nor any store."""
    sample = Document(Item("", "message", "- `é` **a**\n```\nb\n```"))
    for line in range(len(sample.lines)):
        sample.row(line, 0, 80)
    excerpt(sample.item.text, (), 80)
    parse("a")
    import_toolkit()
