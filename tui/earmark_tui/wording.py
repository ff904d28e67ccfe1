"""An age and a size, as the picker words them. `present.describe` words the item itself."""

from earmark import clock
from earmark.item import Item
from earmark.text import _, approximate_tokens, later
from earmark_tui.whole import is_excerpt

DATED_AFTER = 2 * clock.WEEK


def ago(time: int) -> str:
    """Or the date, for what is old."""
    if clock.now() - time >= DATED_AFTER:
        return clock.to_local(time).partition(" ")[0]
    age = clock.age(time)
    return _("now") if age == "now" else _("{age} ago", age=age)


def size_of(*texts: str) -> str:
    return _("~{count} tokens", count=f"{sum(map(approximate_tokens, texts)):,}")


def size_of_items(*items: Item) -> str:
    """With a plus sign while the whole of a command or an edit has not been read."""
    size = size_of(*(item.text for item in items))
    return f"{size} +" if any(map(is_excerpt, items)) else size


def marked(*items: Item) -> str:
    return f"{_('{count} marked', count=len(items))} · {size_of_items(*items)}"


def size_of_conversation(item: Item) -> str:
    details = item.details
    counts = (
        (later("prompts: {count}"), details["prompts"]),
        (later("files: {count}"), details["files"]),
        (later("forks: {count}"), len(details["forks"])),
        (later("subagents: {count}"), len(details["subagents"])),
    )
    return " · ".join(_(label, count=count) for label, count in counts if count)
