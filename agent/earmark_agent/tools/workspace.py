"""The memory_* tools."""

from typing import TYPE_CHECKING, Any

from earmark.arguments import DIRECTIONS
from earmark.errors import Refused
from earmark.kinds import WORKSPACE
from earmark.memory import ModelMemory
from earmark.present import describe
from earmark.present.for_model import (
    HIT_LENGTH,
    MAX_ROWS,
    bounded,
    hit,
    in_brief,
    plan_in_brief,
    public,
    public_list,
    whole_text,
)
from earmark.text import counted
from earmark_agent.tools.tool import TEXT, TEXTS, Arguments, Result, Tool, one_of

if TYPE_CHECKING:
    from earmark.memory import Plan

_DEFAULT_HITS = 8
_MAX_QUERY = 10_000
_MAX_PATH = 1000
# Of a text that the model has just written itself.
_ECHO_LENGTH = 1000


def _search(memory: ModelMemory, arguments: Arguments) -> Result:
    text, kind = arguments["query"][:_MAX_QUERY].strip(), arguments.get("kind")
    limit, file = min(arguments.get("limit", _DEFAULT_HITS), MAX_ROWS), arguments.get("file", "").strip()
    hits = memory.search(text, kind, limit=limit, file=file[:_MAX_PATH] or None)
    items = [item for item, _ in hits]
    if items and text.lower() in (items[0].id, items[0].short_id):
        return Result(whole_text(items[0]), {"results": [public(items[0])]}, describe.line(items[0]))
    rows = [hit(item, matched) for item, matched in hits] or ["Nothing was found."]
    if any(len(item.text) > HIT_LENGTH for item in items):
        rows.append("memory_get gives a whole text by its id.")
    structured: dict[str, Any] = {"results": public_list(items)}
    if remarks := memory.remarks(kind):
        structured["remarks"] = remarks
    summary = f"{counted(len(items), 'hit')} for {describe.brief(text, 60)!r}"
    return Result(bounded("\n".join([*rows, *remarks])), structured, summary)


def _get(memory: ModelMemory, arguments: Arguments) -> Result:
    what, offset = arguments.get("what", "item"), arguments.get("offset", 0)
    if what == "stats":
        counts = memory.records.statistics()
        return Result(describe.statistics(counts), {"counts": counts}, "Counted this project's memory")
    if what == "handoff" and not arguments.get("id"):
        item = memory.handoffs.last()
        if item is None:
            return _result("There is no handoff yet.", item=None)
    else:
        wanted = _needed(arguments, "id", "to get an item or its history")
        item = memory.lookup.record(wanted) if what == "history" else memory.lookup.item(wanted)
    if what != "history":
        return Result(whole_text(item, offset), {"item": public(item, offset=offset)}, describe.line(item))
    versions = memory.records.history(item)[:MAX_ROWS]
    history = [
        version.event._replace(before={}).to_json() | {"text": describe.brief(version.text)}
        for version in versions
    ]
    return _result(describe.events(versions), history=history)


def _remember(memory: ModelMemory, arguments: Arguments) -> Result:
    stored = memory.records.remember(
        arguments["text"],
        kind=arguments.get("kind"),
        key=arguments.get("key"),
        files=arguments.get("files", ()),
    )
    text = describe.remembered(stored, lambda short_id: f'call again with key "{short_id}"')
    advice = {"advice": text} if stored.outcome == "duplicate" or stored.similar else {}
    return _result(
        text, id=stored.item.id, outcome=stored.outcome, item=public(stored.item, _ECHO_LENGTH), **advice
    )


def _log(memory: ModelMemory, arguments: Arguments) -> Result:
    kind, detail = arguments["kind"], arguments.get("detail", "")
    records = memory.records
    if kind == "handoff":
        item = memory.handoffs.save(f"{arguments.get('text', '')}\n{detail}".strip())
    elif kind == "decision":
        item = records.decide(_needed(arguments, "text", "for a decision"), detail)
    else:
        item = records.report_progress(
            arguments.get("status") or "done", _needed(arguments, "text", "for progress"), detail
        )
    return _result(f"Recorded {describe.line(item)}", id=item.id, item=public(item, _ECHO_LENGTH))


def _plan(memory: ModelMemory, arguments: Arguments) -> Result:
    plans, action, wanted = memory.plans, arguments["action"], arguments.get("id", "")
    if action == "list":
        listed = plans.listed(finished_too=True)[:MAX_ROWS]
        return _result(describe.plan_lines(listed), plans=[plan_in_brief(each) for each in listed])
    if action == "set":
        return _set_status(memory, arguments)
    if action == "create":
        shown = plans.create(_needed(arguments, "text", "for a new plan"), arguments.get("tasks", ()))
    elif action == "add":
        if arguments.get("text"):
            raise Refused("The action add takes `tasks`, and would not store `text`.")
        added = plans.add_tasks(_needed(arguments, "tasks", "to add them"), wanted)
        shown = plans.holding(added[0])
    else:
        shown = plans.get(wanted)
    tasks = (shown.tasks if len(shown.tasks) <= MAX_ROWS else shown.open_tasks)[:MAX_ROWS]
    text = describe.plan_with(shown, tasks)
    if left_out := len(shown.tasks) - len(tasks):
        text += f"\n{left_out:,} tasks are not listed."
    return _result(text, tasks=list(map(in_brief, tasks)), **_plan_fields(shown))


def _set_status(memory: ModelMemory, arguments: Arguments) -> Result:
    status = _needed(arguments, "status", "to set one")
    item = memory.lookup.item(_needed(arguments, "id", "to set a status"), "task", "plan", "todo")
    item = memory.records.set_status(item, status, arguments.get("reason", ""))
    plan = memory.plans.of(item)
    if plan is None:
        return _result(describe.line(item), item=in_brief(item), plan=None, next=None)
    return _result(describe.status_change(item, plan), item=in_brief(item), **_plan_fields(plan))


def _plan_fields(plan: "Plan") -> dict[str, Any]:
    return {"plan": plan_in_brief(plan), "next": in_brief(plan.next_task) if plan.next_task else None}


def _link(memory: ModelMemory, arguments: Arguments) -> Result:
    links = memory.links
    source = memory.lookup.item(arguments["id"])
    if arguments.get("to"):
        target = memory.lookup.item(arguments["to"])
        made = links.link(source, target, arguments.get("relation", ""), arguments.get("note", ""))
        return _result(f"Recorded {describe.line(made)}", id=made.id, item=public(made))
    found = links.tree(source, arguments.get("depth", 1), arguments.get("direction", "both"), limit=MAX_ROWS)
    rows = [
        {
            "id": node.link.id,
            "from": node.link.details["source"],
            "relation": node.relation,
            "to": node.link.details["target"],
            "note": describe.brief(node.link.text, 80),
            "depth": depth,
            "item": in_brief(node.item) if node.item else None,
        }
        for depth, node in found.root.walk()
        if node.link
    ]
    return _result(describe.tree(found), links=rows, complete=found.complete)


def _forget(memory: ModelMemory, arguments: Arguments) -> Result:
    item = memory.forget(arguments["id"], arguments.get("reason", ""))
    return _result(f"Moved to the trash: {describe.line(item)}", id=item.id, kind=item.kind)


def _result(text: str, **structured: Any) -> Result:
    """For a text whose first line sums it up."""
    return Result(bounded(text), structured, text.partition("\n")[0])


def _needed(arguments: Arguments, name: str, purpose: str) -> Any:
    if not arguments.get(name):
        raise Refused(f"`{name}` is required {purpose}.")
    return arguments[name]


# The descriptions are sent with every request, so every word has a price.
TOOLS = (
    Tool(
        "memory_search",
        "Search this project's memory by question, words, key or id. Gives short hits; an empty query lists "
        "the newest. file keeps to a path's records and edits. Hits are advice: the user and the repository "
        "outrank them.",
        {
            "query": TEXT,
            "limit": {"type": "integer", "minimum": 1},
            "kind": one_of(*ModelMemory.KINDS),
            "file": TEXT,
        },
        _search,
        store=WORKSPACE,
        required=("query",),
        read_only=True,
    ),
    Tool(
        "memory_get",
        "Read one item whole by id or key (from offset, if cut), its history, the last handoff, or counts.",
        {
            "id": TEXT,
            "what": one_of("item", "history", "handoff", "stats"),
            "offset": {"type": "integer", "minimum": 0},
        },
        _get,
        store=WORKSPACE,
        read_only=True,
    ),
    Tool(
        "memory_remember",
        "Store a lasting project fact, or a lesson such as a user's correction, for later conversations. One "
        "self-contained statement; never secrets. Reuse a key (or give a record's id as key) to replace "
        "outdated text or confirm a stale record. Cite the files it rests on: it is flagged when they change.",
        {"text": TEXT, "kind": one_of("fact", "lesson"), "key": TEXT, "files": TEXTS},
        _remember,
        store=WORKSPACE,
        required=("text",),
    ),
    Tool(
        "memory_log",
        "Record a decision (detail: rationale and how), progress (status such as done; detail: the evidence, "
        "such as test output), or this conversation's handoff (text: a note for the next one).",
        {"kind": one_of("decision", "progress", "handoff"), "text": TEXT, "detail": TEXT, "status": TEXT},
        _log,
        store=WORKSPACE,
        required=("kind",),
    ),
    Tool(
        "memory_plan",
        "Plans that outlast the conversation. create: text (title, then goal on later lines) and tasks; becomes "
        "active. add: tasks. show: tasks and the next one. list. set: status of the task or plan id; blocked "
        "needs a reason. add and show default to the active plan.",
        {
            "action": one_of("create", "add", "show", "list", "set"),
            "id": TEXT,
            "text": TEXT,
            "tasks": TEXTS,
            "status": one_of("pending", "in_progress", "blocked", "done", "cancelled", "active"),
            "reason": TEXT,
        },
        _plan,
        store=WORKSPACE,
        required=("action",),
    ),
    Tool(
        "memory_link",
        "With to: link item id to another by a relation such as depends_on. Without: trace id's links, "
        "depth hops (default 1).",
        {
            "id": TEXT,
            "to": TEXT,
            "relation": TEXT,
            "note": TEXT,
            "depth": {"type": "integer"},
            "direction": one_of(*DIRECTIONS),
        },
        _link,
        store=WORKSPACE,
        required=("id",),
    ),
    Tool(
        "memory_forget",
        "Move a wrong or obsolete record, note or link to the trash, from which the user can restore it.",
        {"id": TEXT, "reason": TEXT},
        _forget,
        store=WORKSPACE,
        required=("id",),
        destructive=True,
    ),
)
