"""Looking for secrets in what a sync would send. What the remote holds already is not looked at again."""

from collections.abc import Iterator, Mapping
from typing import Any

from earmark.errors import Refused
from earmark.item import SHORT_ID_LENGTH
from earmark.merge.plan import MergePlan
from earmark.text.secrets import find_secrets

_MOST_LISTED = 10


def refuse_secrets_in(plan: MergePlan) -> None:
    """The message says where each one is and of what kind, never what it is."""
    places = list(dict.fromkeys([*_in_notes(plan), *_in_items(plan)]))
    if places:
        if len(places) > _MOST_LISTED:
            places[_MOST_LISTED:] = [f"and {len(places) - _MOST_LISTED:,} more"]
        listed = "".join(f"\n  {place}" for place in places)
        raise Refused(
            f"Nothing was pushed, since this seems to hold a secret:{listed}\n"
            "Cut it out of pi.md in your editor, or erase the item and its history with "
            "`earmark forget --purge ID`, and sync again."
        )


def _in_notes(plan: MergePlan) -> Iterator[str]:
    for name, merged in plan.notes.items():
        text, sent = merged.after.text, plan.input.theirs.notes.get(name, "")
        if not merged.is_news or text == sent:
            continue
        known = {sent[found.start : found.end] for found in find_secrets(sent)}
        for finding in find_secrets(text):
            if text[finding.start : finding.end] not in known:
                line = text.count("\n", 0, finding.start) + 1
                yield f"{merged.after.file.path}, line {line} ({finding.name})"


def _in_items(plan: MergePlan) -> Iterator[str]:
    new, old = plan.outgoing, plan.input.theirs
    for saved_id, message in new.saved.items():
        if saved_id not in old.saved:
            yield from _found("saved message", saved_id, message)
    for record in new.rows.records.values():
        known = old.rows.records.get(record.id)
        changed = [value for at, value in enumerate(record) if known is None or known[at] != value]
        keyed = f"{record.key}: {record.text}" if record.key and record.text in changed else ""
        yield from _found(record.kind, record.public_id, [*changed, keyed])
    for event in new.rows.events.values():
        if event.id not in old.rows.events:
            owner = new.rows.records.get(event.item)
            item_id = owner.public_id if owner else event.item
            yield from _found(f"the history of {event.kind}", item_id, [event.reason, event.before])


def _found(what: str, item_id: str, value: Any) -> Iterator[str]:
    for text in _texts(value):
        for finding in find_secrets(text):
            yield f"{what} {item_id[:SHORT_ID_LENGTH]} ({finding.name})"


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts(list(value.values()))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner)
