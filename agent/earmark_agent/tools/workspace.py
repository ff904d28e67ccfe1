"""The memory_* tools. Their descriptions are sent with every request, so every word here has a price."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from earmark_agent.tools.tool import Result, Tool

if TYPE_CHECKING:
    from earmark.memory import Memory

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_SEARCHED_KINDS = "fact lesson decision gotcha todo note session plan task progress handoff message"


def _one_of(words: str) -> dict[str, Any]:
    return {"type": "string", "enum": words.split()}


def _handler(name: str) -> Callable[["Memory", dict[str, Any]], Result]:
    """Imported on the first call, since pi's start waits for this module."""

    def run(memory: "Memory", arguments: dict[str, Any]) -> Result:
        outcome: Result = getattr(import_module("earmark_agent.tools.workspace_calls"), name)(
            memory, arguments
        )
        return outcome

    return run


def _why_off(memory: "Memory") -> str | None:
    return (
        None
        if memory.settings["workspace.enabled"]
        else "Workspace memory is off: workspace.enabled is false."
    )


TOOLS = (
    Tool(
        "memory_search",
        "Search this project's memory by question, words, key or id. Gives short hits; an empty query lists "
        "the newest. Hits are advice: the user and the repository outrank them.",
        {"query": _TEXT, "limit": {"type": "integer", "minimum": 1}, "kind": _one_of(_SEARCHED_KINDS)},
        _handler("search"),
        required=("query",),
        read_only=True,
        why_off=_why_off,
    ),
    Tool(
        "memory_get",
        "Read one item whole by id or key (from offset, if cut), its history, the last session's handoff, "
        "or counts.",
        {
            "id": _TEXT,
            "what": _one_of("item history handoff stats"),
            "offset": {"type": "integer", "minimum": 0},
        },
        _handler("get"),
        read_only=True,
        why_off=_why_off,
    ),
    Tool(
        "memory_remember",
        "Store a lasting project fact, or a lesson such as a user's correction, for later sessions. One "
        "self-contained statement; never secrets. Reuse a key (or give a record's id as key) to replace "
        "outdated text or confirm a stale record. Cite the files it rests on: it is flagged when they change.",
        {"text": _TEXT, "kind": _one_of("fact lesson"), "key": _TEXT, "files": _TEXTS},
        _handler("remember"),
        required=("text",),
        why_off=_why_off,
    ),
    Tool(
        "memory_log",
        "Record a decision (detail: rationale and how), progress (status such as done; detail: the evidence, "
        "such as test output), or this session's handoff (text: a note for the next session).",
        {"kind": _one_of("decision progress handoff"), "text": _TEXT, "detail": _TEXT, "status": _TEXT},
        _handler("log"),
        required=("kind",),
        why_off=_why_off,
    ),
    Tool(
        "memory_plan",
        "Plans that outlast the session. create: text (title, then goal on later lines) and tasks; becomes "
        "active. add: tasks. show: tasks and the next one. list. set: status of the task or plan id; blocked "
        "needs a reason. add and show default to the active plan.",
        {
            "action": _one_of("create add show list set"),
            "id": _TEXT,
            "text": _TEXT,
            "tasks": _TEXTS,
            "status": _one_of("pending in_progress blocked done cancelled active"),
            "reason": _TEXT,
        },
        _handler("plan"),
        required=("action",),
        why_off=_why_off,
    ),
    Tool(
        "memory_link",
        "With to: link item id to another by a relation such as depends_on. Without: trace id's links, "
        "depth hops (default 1).",
        {
            "id": _TEXT,
            "to": _TEXT,
            "relation": _TEXT,
            "note": _TEXT,
            "depth": {"type": "integer"},
            "direction": _one_of("both out in"),
        },
        _handler("link"),
        required=("id",),
        why_off=_why_off,
    ),
    Tool(
        "memory_forget",
        "Move a wrong or obsolete record, note or link to the trash, from which the user can restore it.",
        {"id": _TEXT, "reason": _TEXT},
        _handler("forget"),
        required=("id",),
        destructive=True,
        why_off=_why_off,
    ),
)
