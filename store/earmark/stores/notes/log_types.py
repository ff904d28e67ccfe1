"""The eleven types of thing that can be logged, for the model's tool and the command line alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from earmark.errors import Refused
from earmark.item import Item

if TYPE_CHECKING:
    from earmark.stores.notes.store import Notes

LIST_TYPES = {"goal": "goals", "non_goal": "non_goals", "tech": "tech", "component": "components"}
TITLED_TYPES = ("decision", "gotcha")
TYPES = (*TITLED_TYPES, "task", "done", "note", "question", "scope", *LIST_TYPES)


class Logged(NamedTuple):
    type: str
    title: str = ""
    body: str = ""
    tradeoffs: str = ""
    alternatives: Sequence[str] = ()
    items: Sequence[str] | None = None
    replace: bool = False
    date: str | None = None


def log(notes: "Notes", session_id: str | None, logged: Logged) -> Item:
    """Gives the entry that was added or changed."""
    from earmark.stores.notes.sessions import SessionUpdate

    _check(logged)
    if logged.type == "decision":
        return notes.add_decision(
            logged.title, logged.body, logged.tradeoffs, logged.alternatives, logged.date
        )
    if logged.type == "gotcha":
        return notes.add_gotcha(logged.title, logged.body, logged.date)
    if logged.type in LIST_TYPES:
        return notes.extend_list(LIST_TYPES[logged.type], logged.items or (), replace=logged.replace)
    if logged.type == "done":
        return notes.tick_first(logged.body)
    # These have no title of their own, and one that was given must not be lost.
    text = f"{logged.title.strip()}: {logged.body}" if logged.title.strip() else logged.body
    if logged.type == "task":
        return notes.add("todo", text)
    if logged.type == "scope":
        return notes.add_scope(text, replace=logged.replace)
    update = SessionUpdate(notes=[text]) if logged.type == "note" else SessionUpdate(questions=[text])
    return notes.log.update(session_id, update)


def unused_fields(logged: Logged) -> list[str]:
    """What was given but has no place in this type. Doors say so, lest it be taken for stored."""
    if logged.type in LIST_TYPES:
        used = ["list"]
    else:
        used = ["title", "body", *(("tradeoffs", "alternatives") if logged.type == "decision" else ())]
    given = {
        "title": logged.title,
        "body": logged.body,
        "tradeoffs": logged.tradeoffs,
        "alternatives": logged.alternatives,
        "list": logged.items,
    }
    return [name for name, value in given.items() if value and name not in used]


def _check(logged: Logged) -> None:
    is_list = logged.type in LIST_TYPES
    needed = "list" if is_list else "title" if logged.type in TITLED_TYPES else "body"
    # An empty list clears the part, but not if its items were put into another field by mistake.
    is_misplaced = not "".join(logged.items or ()).strip() and (logged.title or logged.body)
    if (logged.items is None or is_misplaced) if is_list else not getattr(logged, needed).strip():
        raise Refused(f"The type {logged.type} needs `{needed}`.")
