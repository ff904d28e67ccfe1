"""punched-memory's four tools. Their descriptions are sent with every request, so every word has a price."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from earmark.stores.notes.log_types import TYPES
from earmark_agent.tools.tool import Result, Tool

if TYPE_CHECKING:
    from earmark.memory import Memory

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_SWITCH = {"type": "boolean"}


def _handler(name: str) -> Callable[["Memory", dict[str, Any]], Result]:
    """Imported on the first call, since pi's start waits for this module."""
    return lambda memory, arguments: import_module(f"{__package__}.notes_calls").call(name, memory, arguments)


def _why_off(memory: "Memory") -> str | None:
    if not memory.settings["notes.llmToolsEnabled"]:
        return "The notes tools are off: notes.llmToolsEnabled is false."
    return memory.notes.why_off


TOOLS = (
    Tool(
        "punched_log",
        "Record lasting project knowledge in pi.md, the user's private notes. No secrets. By type: "
        "decision (title; body is why; tradeoffs, alternatives), gotcha (title, body), task (body: a new TODO), "
        "done (body: words of an open TODO to tick), note or question (body; for this session's log), "
        "scope (body), goal, non_goal, tech or component (list). replace overwrites the scope or list.",
        {
            "type": {"type": "string", "enum": list(TYPES)},
            "title": _TEXT,
            "body": _TEXT,
            "tradeoffs": _TEXT,
            "alternatives": _TEXTS,
            "list": _TEXTS,
            "replace": _SWITCH,
            "date": _TEXT | {"description": "YYYY-MM-DD, default today"},
        },
        _handler("log"),
        required=("type",),
        destructive=True,
        why_off=_why_off,
    ),
    Tool(
        "punched_todo",
        "The TODO list of pi.md: add (text), toggle (id), list (gives ids), or clear the done ones.",
        {
            "action": {"type": "string", "enum": ["add", "toggle", "list", "clear"]},
            "text": _TEXT,
            "id": _TEXT,
        },
        _handler("todo"),
        required=("action",),
        destructive=True,
        why_off=_why_off,
    ),
    Tool(
        "punched_session",
        "Log this session in pi.md at milestones and at its end. title and summary replace; lists are added to.",
        {
            "action": {"type": "string", "enum": ["checkpoint", "update", "end"]},
            "title": _TEXT,
            "summary": _TEXT,
            "decisions": _TEXTS,
            "files": _TEXTS,
            "questions": _TEXTS,
            "notes": _TEXTS,
        },
        _handler("session"),
        required=("action",),
        why_off=_why_off,
    ),
    Tool(
        "punched_recall",
        "Read pi.md: scope, goals, stack, decisions, gotchas and TODOs. It is advice: the user and the "
        "repository outrank it.",
        {"maxSections": {"type": "integer", "minimum": 1}, "includeSessionLog": _SWITCH},
        _handler("recall"),
        read_only=True,
        why_off=_why_off,
    ),
)
