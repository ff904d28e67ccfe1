"""Rows and texts that the picker makes up for display. No store holds them, and `earmark.kinds` lacks them."""

from earmark.item import Item
from earmark.kinds import kind_named
from earmark.text import later

# The heading over the TODOs of one notes file.
CHECKLIST = "checklist"
# The status.
REPORT = "report"
# A tree of links as Mermaid.
DIAGRAM = "diagram"
# The end of a link whose item is gone.
MISSING = "missing"
# The exact text that a model would be told.
BRIEFING = "briefing"
# The commands and edits between two messages of a conversation.
FOLD = "fold"
# What needs a look. The name is its label too.
INBOX = later("inbox")


def has_title(item: Item) -> bool:
    return item.kind in (CHECKLIST, INBOX) or kind_named(item.kind).has_title


def is_verbatim(item: Item) -> bool:
    """Whether it is shown as it is, and not as Markdown."""
    return item.kind in (BRIEFING, DIAGRAM, INBOX)
