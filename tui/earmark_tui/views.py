"""The one list of views. Which kinds each one lists is written in `earmark.kinds`."""

from typing import Literal, NamedTuple

from earmark.kinds import MESSAGE_KINDS, kinds_in_view
from earmark.text import later

# How the matches become rows; `state/view_rows.py` reads each.
Layout = Literal["items", "plans", "conversations"]

_USUAL_HINTS = ("real-editor", "open", "quote", "next-view", "next-scope", "save", "delete", "more", "help")
_INBOX_HINTS = ("inbox-accept", "inbox-edit", "inbox-promote", "inbox-reject")
_NO_HISTORY = later(
    "Your agents' conversations will appear here by themselves.\n"
    "To look around with invented data: earmark --demo\n"
    "To open this from inside pi: earmark install pi"
)


class View(NamedTuple):
    title: str
    # Empty for all kinds.
    kinds: tuple[str, ...]
    # What to say while it is empty in every scope.
    advice: str
    layout: Layout = "items"
    has_roles: bool = False
    # The actions that the footer offers. A narrow one drops them from the end, but for the last.
    hints: tuple[str, ...] = _USUAL_HINTS


VIEWS = {
    "all": View(later("All"), (), _NO_HISTORY, has_roles=True),
    "saved": View(
        later("Saved"), kinds_in_view("saved"), later("{save} on any message keeps it here."), has_roles=True
    ),
    "history": View(later("History"), kinds_in_view("history"), _NO_HISTORY, has_roles=True),
    "memory": View(
        later("Memory"),
        kinds_in_view("memory"),
        later("{remember} turns a message into memory, and {add} writes a new record."),
        hints=(
            *_INBOX_HINTS,
            "open",
            "quote",
            "next-view",
            "add",
            "edit",
            "open-file",
            "delete",
            "more",
            "help",
        ),
    ),
    "tasks": View(
        later("Tasks"),
        kinds_in_view("tasks"),
        later("{add} adds a TODO or a plan."),
        layout="plans",
        hints=("tick", "add", "next-view", "activate", "delete", "more", "help"),
    ),
    "sessions": View(
        later("Sessions"),
        MESSAGE_KINDS,
        _NO_HISTORY,
        layout="conversations",
        hints=("open", "resume", "next-view", "next-scope", "continue-elsewhere", "delete", "more", "help"),
    ),
}
