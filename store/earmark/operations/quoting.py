"""The text that lands in the draft. A message's quote is pi-recall's, to the byte."""

from collections.abc import Iterable

from earmark import clock
from earmark.item import MEMORY_QUOTE_NOTICE, MEMORY_QUOTE_TAG, MESSAGE_QUOTE_NOTICE, MESSAGE_QUOTE_TAG, Item
from earmark.kinds import MESSAGE_KINDS

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})


def quote(items: Iterable[Item]) -> str:
    return "".join(_quoted(item, item.text, {}) for item in items)


def quote_excerpt(item: Item, passage: str) -> str:
    """Quotes a part of the item's text, and says that it is one."""
    return _quoted(item, passage, {"excerpt": None if passage == item.text else "true"})


def _quoted(item: Item, text: str, extra: dict[str, str | None]) -> str:
    time = None if item.time is None else clock.to_iso(item.time)
    if item.kind in MESSAGE_KINDS:
        tag, notice = MESSAGE_QUOTE_TAG, MESSAGE_QUOTE_NOTICE
        attributes = {"role": item.role, "message_timestamp": time}
    else:
        tag, notice = MEMORY_QUOTE_TAG, MEMORY_QUOTE_NOTICE
        attributes = {"kind": item.kind, "time": time or "", "possibly_stale": "true" if item.stale else None}
    written = "".join(
        f' {name}="{value.translate(_ESCAPES)}"'
        for name, value in (attributes | extra).items()
        if value is not None
    )
    return f"<{tag}{written}>\n{text.translate(_ESCAPES)}\n</{tag}>\n\n{notice}\n\n"
