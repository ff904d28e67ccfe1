"""What the punched_* tools do. The model reads English; the person's one line is in their language."""

from typing import Any

from earmark.errors import Refused
from earmark.item import Item
from earmark.memory import Memory
from earmark.present.describe import brief
from earmark.stores.notes import log_types
from earmark.stores.notes.location import archive_file
from earmark.stores.notes.recall import recall
from earmark.stores.notes.sessions import SessionUpdate
from earmark.stores.notes.wording import LOG_LABELS, summary_of
from earmark.text.languages import NAMES
from earmark.text.secrets import redact
from earmark_agent.tools.results import bounded, public, public_list
from earmark_agent.tools.tool import Result

# pi cuts its own tools' results at about this size.
MAX_RECALLED_CHARACTERS = 48_000
_MOST_TODOS = 200
_ITEM_CHARACTERS = 2000


def call(name: str, memory: Memory, arguments: dict[str, Any]) -> Result:
    notes = memory.notes
    path = notes.required_path()
    # Writes are refused too, since their results quote the file.
    if not memory.is_trusted(path, archive_file(path)):
        raise Refused(
            f"git tracks {path}, so it may have come with a clone, and is not served. "
            "The user can read it and then run `earmark trust`."
        )
    result = {"log": _log, "todo": _todo, "session": _session, "recall": _recall}[name](memory, arguments)
    notices, language = notes.take_notices(), notes.language()
    advice = f"Write project notes in {NAMES[language][0]}."
    remarks = [*notices, advice] if name == "recall" or notes.language_advice() else notices
    text = "\n".join([result.text, *remarks])
    # Some MCP clients give their model the structured part alone.
    common = {"text": text, "path": str(path), "language": language, "notices": notices}
    return result._replace(text=text, structured={**result.structured, **common})


def _log(memory: Memory, arguments: dict[str, Any]) -> Result:
    fields = {"items" if name == "list" else name: value for name, value in arguments.items()}
    logged = log_types.Logged(**fields)
    item = log_types.log(memory.notes, _session_id(memory), logged)
    is_own_entry = item.kind in ("decision", "gotcha", "todo")
    given = ", ".join(logged.items or ()) if logged.type in log_types.LIST_TYPES else logged.body
    about = brief(item.details["title"] if is_own_entry else given)
    text = f"{LOG_LABELS[logged.type]}: {about} (saved as {item.kind} {item.short_id})"
    if unused := log_types.unused_fields(logged):
        text += f"\nNot stored, since a {logged.type} has no place for it: {', '.join(unused)}."
    return Result(text, {"type": logged.type, **_about(item)}, summary_of(logged.type, about))


def _todo(memory: Memory, arguments: dict[str, Any]) -> Result:
    notes, action = memory.notes, arguments["action"]
    if action == "list":
        todos = notes.todos()
        counts = f"{sum(todo.status == 'open' for todo in todos)}/{len(todos)}"
        text = bounded("\n".join(map(_todo_line, todos))) or "There are no TODOs."
        return Result(text, {"action": action, "todos": _todos(todos)}, summary_of("list", counts))
    if action == "clear":
        if arguments.get("id"):
            raise Refused("The action clear removes all done TODOs, so it takes no `id`.")
        cleared = notes.clear_done()
        structured = {"action": action, "cleared": len(cleared), "todos": _todos(cleared)}
        return Result(
            f"Done TODOs removed: {len(cleared)}.", structured, summary_of("clear", str(len(cleared)))
        )
    needed = "text" if action == "add" else "id"
    if needed not in arguments:
        raise Refused(f"The action {action} needs `{needed}`.")
    if action == "add":
        todo, event = notes.add("todo", arguments["text"]), "task"
    else:
        todo = notes.set_done(arguments["id"])
        event = "done" if todo.status == "done" else "reopen"
    return Result(_todo_line(todo), {"action": action, **_about(todo)}, summary_of(event, brief(todo.text)))


def _session(memory: Memory, arguments: dict[str, Any]) -> Result:
    action = arguments["action"]
    update = SessionUpdate(**{name: value for name, value in arguments.items() if name != "action"})
    session = memory.notes.log.update(_session_id(memory), update, end=action == "end")
    text = f"Session {session.details['id']} {'ended' if action == 'end' else 'updated'}."
    about = brief(session.details["title"]) or session.details["id"]
    return Result(
        text, {"action": action, **_about(session)}, summary_of("end" if action == "end" else "update", about)
    )


def _recall(memory: Memory, arguments: dict[str, Any]) -> Result:
    page = memory.notes.read()
    if page.is_blank:
        structured = {"exists": False, "sections": 0, "truncated": False}
        return Result(
            "There are no notes here yet. punched_log starts them.", structured, summary_of("recall", "0")
        )
    recalled = recall(
        page.document, arguments.get("maxSections"), with_log=arguments.get("includeSessionLog", False)
    )
    # Redacted before it is cut, since half a secret is no longer recognised as one.
    markdown = redact(recalled.markdown[: 4 * MAX_RECALLED_CHARACTERS])
    is_cut = max(len(markdown), len(recalled.markdown)) > MAX_RECALLED_CHARACTERS
    if is_cut:
        kept = markdown[:MAX_RECALLED_CHARACTERS]
        markdown = (
            f"{kept.rpartition(chr(10))[0] or kept}\n[Truncated: the notes are longer. Search for the rest.]"
        )
    elif recalled.left_out:
        markdown += f"\n[Truncated: {recalled.left_out} more sections. Raise maxSections to read them.]"
    structured = {
        "exists": True,
        "sections": recalled.sections,
        "truncated": is_cut or bool(recalled.left_out),
    }
    return Result(f"{markdown}\n", structured, summary_of("recall", str(recalled.sections)))


def _session_id(memory: Memory) -> str | None:
    return memory.session.id if memory.session and memory.session.id else None


def _about(item: Item) -> dict[str, Any]:
    return {"id": item.id, "item": public(item, _ITEM_CHARACTERS)}


def _todos(todos: list[Item]) -> list[dict[str, Any]]:
    return [todo | {"done": todo["status"] == "done"} for todo in public_list(todos[:_MOST_TODOS])]


def _todo_line(todo: Item) -> str:
    return f"[{'x' if todo.status == 'done' else ' '}] {todo.short_id} {brief(todo.text)}"
