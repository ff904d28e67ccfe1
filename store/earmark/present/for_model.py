"""Items as a model gets them: redacted first, then cut to a bounded size.

Some agents show their model only the structured part of a result, so that must say all that the text does.
"""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from earmark.item import Item
from earmark.policy import redacted
from earmark.present import describe
from earmark.text.marks import excerpt

if TYPE_CHECKING:
    from earmark.stores.workspace.plans import Plan

# Of the text that a model reads in one result, and of the items' texts in its structured part.
MAX_CHARACTERS = 12_000
MAX_ROWS = 50
HIT_LENGTH = 240
# pi cuts its own tools' results at about this size.
_MAX_NOTES_CHARACTERS = 48_000
_MAX_DETAILS_CHARACTERS = 1000


def public(item: Item, length: int = MAX_CHARACTERS, offset: int = 0) -> dict[str, Any]:
    """The item's JSON. `details.next_offset` says where a text that was cut goes on."""
    text, details = redacted(item.text), dict(item.details)
    if len(json.dumps(details)) > _MAX_DETAILS_CHARACTERS:
        details = {name: value for name, value in details.items() if len(json.dumps(value)) <= 100}
    if len(text) > offset + length:
        details["next_offset"] = offset + length
    return item._replace(text=text[offset : offset + length], details=details).to_json()


def public_list(items: Sequence[Item]) -> list[dict[str, Any]]:
    return [public(item, MAX_CHARACTERS // len(items)) for item in items]


def in_brief(item: Item) -> dict[str, Any]:
    """For the many rows of a plan or a tree."""
    brief: dict[str, Any] = {
        "id": item.id,
        "kind": item.kind,
        "status": item.status,
        "text": describe.brief(item.text),
    }
    if reason := item.details.get("reason"):
        brief["reason"] = describe.brief(reason)
    if item.stale:
        brief["stale"] = True
    if places := item.where_it_holds():
        brief["holds"] = places
    return brief


def whole_text(item: Item, offset: int = 0) -> str:
    shown = public(item, offset=offset)
    rest = shown["details"].get("next_offset")
    more = f"\n[Cut here. memory_get with id {item.short_id} and offset {rest} gives more.]" if rest else ""
    return f"{describe.heading(item)}\n{shown['text']}{more}"


def bounded(text: str) -> str:
    """Cuts a list of short lines at the end of one."""
    if len(text) <= MAX_CHARACTERS:
        return text
    kept = text[:MAX_CHARACTERS].rpartition("\n")[0]
    return f"{kept}\n[{text[len(kept) :].count(chr(10)):,} more lines were left out.]"


def hit(item: Item, matched: Sequence[str]) -> str:
    return f"{describe.label(item)}: {excerpt(redacted(item.text), matched, HIT_LENGTH)}"


def plan_in_brief(plan: "Plan") -> dict[str, Any]:
    return in_brief(plan.item) | {"done": plan.done, "total": plan.total}


def notes_text(markdown: str) -> tuple[str, bool]:
    """The notes, and whether they had to be cut."""
    shown = redacted(markdown[: 4 * _MAX_NOTES_CHARACTERS])
    if max(len(shown), len(markdown)) <= _MAX_NOTES_CHARACTERS:
        return shown, False
    kept = shown[:_MAX_NOTES_CHARACTERS]
    whole_lines = kept.rpartition("\n")[0] or kept
    return f"{whole_lines}\n[Truncated: the notes are longer. Search for the rest.]", True
