"""punched-memory's four tools. The model reads English; the person's one line is in their language."""

from typing import Any

from earmark.arguments import LIST_TYPES, LOG_TYPES, Logged, SessionUpdate
from earmark.errors import Refused
from earmark.item import Item
from earmark.kinds import NOTES
from earmark.memory import ModelMemory
from earmark.present.describe import brief
from earmark.present.for_model import bounded, notes_text, public, public_list
from earmark.present.notes import LOG_LABELS, summary_of
from earmark_agent.tools.tool import SWITCH, TEXT, TEXTS, Arguments, Result, Tool, one_of

_MOST_TODOS = 200
_ITEM_CHARACTERS = 2000


def _log(memory: ModelMemory, arguments: Arguments) -> Result:
    fields = {"items" if name == "list" else name: value for name, value in arguments.items()}
    logged = Logged(**fields)
    item = memory.notes.record(logged, memory.session_id)
    is_own_entry = item.kind in ("decision", "gotcha", "todo")
    given = ", ".join(logged.items or ()) if logged.type in LIST_TYPES else logged.body
    about = brief(item.details["title"] if is_own_entry else given)
    text = f"{LOG_LABELS[logged.type]}: {about} (saved as {item.kind} {item.short_id})"
    if unused := logged.unused_fields:
        text += f"\nNot stored, since a {logged.type} has no place for it: {', '.join(unused)}."
    return _result(memory, text, {"type": logged.type, **_about(item)}, summary_of(logged.type, about))


def _todo(memory: ModelMemory, arguments: Arguments) -> Result:
    notes, action = memory.notes, arguments["action"]
    if action == "list":
        todos = notes.todos()
        counts = f"{sum(todo.status == 'open' for todo in todos)}/{len(todos)}"
        text = bounded("\n".join(map(_todo_line, todos))) or "There are no TODOs."
        return _result(memory, text, {"action": action, "todos": _todos(todos)}, summary_of("list", counts))
    if action == "clear":
        if arguments.get("id"):
            raise Refused("The action clear removes all done TODOs, so it takes no `id`.")
        cleared = notes.clear_done()
        structured = {"action": action, "cleared": len(cleared), "todos": _todos(cleared)}
        return _result(
            memory, f"Done TODOs removed: {len(cleared)}.", structured, summary_of("clear", str(len(cleared)))
        )
    needed = "text" if action == "add" else "id"
    if needed not in arguments:
        raise Refused(f"The action {action} needs `{needed}`.")
    if action == "add":
        todo, event = notes.add("todo", arguments["text"]), "task"
    else:
        todo = memory.toggle(arguments["id"])
        event = "done" if todo.status == "done" else "reopen"
    return _result(
        memory, _todo_line(todo), {"action": action, **_about(todo)}, summary_of(event, brief(todo.text))
    )


def _session(memory: ModelMemory, arguments: Arguments) -> Result:
    action = arguments["action"]
    update = SessionUpdate(**{name: value for name, value in arguments.items() if name != "action"})
    session = memory.notes.log.update(memory.session_id, update, end=action == "end")
    text = f"Session {session.details['id']} {'ended' if action == 'end' else 'updated'}."
    about = brief(session.details["title"]) or session.details["id"]
    return _result(
        memory,
        text,
        {"action": action, **_about(session)},
        summary_of("end" if action == "end" else "update", about),
    )


def _recall(memory: ModelMemory, arguments: Arguments) -> Result:
    recalled = memory.notes.markdown(
        arguments.get("maxSections"), with_log=arguments.get("includeSessionLog", False)
    )
    text, sections, is_cut = "There are no notes here yet. punched_log starts them.", 0, False
    if recalled:
        text, is_cut = notes_text(recalled.markdown)
        if recalled.left_out and not is_cut:
            text += f"\n[Truncated: {recalled.left_out} more sections. Raise maxSections to read them.]"
        text, sections, is_cut = f"{text}\n", recalled.sections, is_cut or bool(recalled.left_out)
    structured = {"exists": recalled is not None, "sections": sections, "truncated": is_cut}
    return _result(memory, text, structured, summary_of("recall", str(sections)), names_language=True)


def _result(
    memory: ModelMemory, text: str, structured: dict[str, Any], summary: str, *, names_language: bool = False
) -> Result:
    notes = memory.notes
    notices = notes.take_notices()
    text = "\n".join(filter(None, [text, *notices, notes.language_advice(always=names_language)]))
    # Some MCP clients give their model the structured part alone.
    common = {"text": text, "path": str(notes.path), "language": notes.language(), "notices": notices}
    return Result(text, structured | common, summary)


def _about(item: Item) -> dict[str, Any]:
    return {"id": item.id, "item": public(item, _ITEM_CHARACTERS)}


def _todos(todos: list[Item]) -> list[dict[str, Any]]:
    return [todo | {"done": todo["status"] == "done"} for todo in public_list(todos[:_MOST_TODOS])]


def _todo_line(todo: Item) -> str:
    return f"[{'x' if todo.status == 'done' else ' '}] {todo.short_id} {brief(todo.text)}"


# The descriptions are sent with every request, so every word has a price.
TOOLS = (
    Tool(
        "punched_log",
        "Record lasting project knowledge in pi.md, the user's private notes. No secrets. By type: "
        "decision (title; body is why; tradeoffs, alternatives), gotcha (title, body), task (body: a new TODO), "
        "done (body: words of an open TODO to tick), note or question (body; for this session's log), "
        "scope (body), goal, non_goal, tech or component (list). replace overwrites the scope or list.",
        {
            "type": one_of(*LOG_TYPES),
            "title": TEXT,
            "body": TEXT,
            "tradeoffs": TEXT,
            "alternatives": TEXTS,
            "list": TEXTS,
            "replace": SWITCH,
            "date": TEXT | {"description": "YYYY-MM-DD, default today"},
        },
        _log,
        store=NOTES,
        required=("type",),
        destructive=True,
    ),
    Tool(
        "punched_todo",
        "The TODO list of pi.md: add (text), toggle (id), list (gives ids), or clear the done ones.",
        {
            "action": one_of("add", "toggle", "list", "clear"),
            "text": TEXT,
            "id": TEXT,
        },
        _todo,
        store=NOTES,
        required=("action",),
        destructive=True,
    ),
    Tool(
        "punched_session",
        "Log this session in pi.md at milestones and at its end. title and summary replace; lists are added to.",
        {
            "action": one_of("checkpoint", "update", "end"),
            "title": TEXT,
            "summary": TEXT,
            "decisions": TEXTS,
            "files": TEXTS,
            "questions": TEXTS,
            "notes": TEXTS,
        },
        _session,
        store=NOTES,
        required=("action",),
    ),
    Tool(
        "punched_recall",
        "Read pi.md: scope, goals, stack, decisions, gotchas and TODOs. It is advice: the user and the "
        "repository outrank it.",
        {"maxSections": {"type": "integer", "minimum": 1}, "includeSessionLog": SWITCH},
        _recall,
        store=NOTES,
        read_only=True,
    ),
)
