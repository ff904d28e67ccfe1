"""Commands and edits with their whole output or diff, plans with their tasks, conversations as their digest."""

from collections.abc import Sequence

from earmark.item import Item
from earmark.kinds import ACTION_KINDS
from earmark.memory import Memory


def is_excerpt(item: Item) -> bool:
    """Whether the rest of it has yet to be looked for."""
    has_more = item.kind in (*ACTION_KINDS, "plan") or is_listed_conversation(item)
    return has_more and "excerpt" not in item.details


def is_listed_conversation(item: Item) -> bool:
    """As opposed to a hidden one in the trash."""
    return item.kind == "conversation" and "prompts" in item.details


def lacks_rest(item: Item) -> bool:
    return "lacks_rest" in item.details


def as_indexed(item: Item) -> Item:
    """With the text that it had before it was made whole."""
    return item._replace(text=item.details.get("excerpt", item.text))


def made_whole(memory: Memory, items: Sequence[Item]) -> list[Item]:
    """Reads transcripts, so it belongs on the worker. Items of other kinds pass through."""
    excerpts = list(filter(is_excerpt, items))
    texts = memory.quoting.whole_texts(excerpts) if excerpts else {}
    return [_with_text(item, texts.get(item.id)) if is_excerpt(item) else item for item in items]


def _with_text(item: Item, text: str | None) -> Item:
    details = {**item.details, "excerpt": item.text}
    if text is None and item.kind in ACTION_KINDS:
        details["lacks_rest"] = True
    elif item.kind == "edit":
        details["is_diff"] = True
    return item._replace(text=text or item.text, details=details)
