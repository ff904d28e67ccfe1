"""For a process that waits to show the picker: pays for its imports and patterns ahead of time."""

import earmark_tui.early_keys  # noqa: F401
from earmark.item import Item
from earmark.memory import Memory
from earmark.text import excerpt
from earmark_tui.picker import import_toolkit
from earmark_tui.text.document import Document


def preload() -> None:
    """Touches neither the terminal nor any store."""
    sample = Document(Item("", "message", "- `é` **a**\n```\nb\n```"))
    for line in range(len(sample.lines)):
        sample.row(line, 0, 80)
    excerpt(sample.item.text, (), 80)
    Memory.preload()
    import_toolkit()
