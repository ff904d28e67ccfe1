"""What the memory_* tools do. Each gets the arguments that `workspace.py` declares."""

from typing import Any

from earmark.errors import Refused
from earmark.item import Item
from earmark.memory import Memory
from earmark.present import describe
from earmark.search.marks import excerpt
from earmark.search.query import Query
from earmark.stores.workspace.plans import Plan
from earmark.text.clean import counted
from earmark.text.secrets import redact
from earmark_agent.tools.results import MAX_ROWS, bounded, in_brief, public, public_list, result, whole_text
from earmark_agent.tools.tool import Result

Arguments = dict[str, Any]

_DEFAULT_HITS = 8
_MAX_QUERY = 10_000
_HIT_LENGTH = 240
# Of a text that the model has just written itself.
_ECHO_LENGTH = 1000


def search(memory: Memory, arguments: Arguments) -> Result:
    text, kind = arguments["query"][:_MAX_QUERY].strip(), arguments.get("kind")
    limit = min(arguments.get("limit", _DEFAULT_HITS), MAX_ROWS)
    hits = memory.records.retrieve(
        Query(text, "project", (kind,) if kind else (), limit=limit, for_model=True)
    )
    items = [item for item, _ in hits]
    if items and text.lower() in (items[0].id, items[0].short_id):
        return Result(whole_text(items[0]), {"results": [public(items[0])]}, describe.line(items[0]))
    rows = [
        f"{describe.label(item)}: {excerpt(redact(item.text), marks, _HIT_LENGTH)}" for item, marks in hits
    ]
    remarks = _search_remarks(memory, kind)
    hint = (
        ["memory_get gives a whole text by its id."]
        if any(len(item.text) > _HIT_LENGTH for item in items)
        else []
    )
    listing = bounded("\n".join([*(rows or ["Nothing was found."]), *hint, *remarks]))
    summary = f"{counted(len(items), 'hit')} for {describe.brief(text, 60)!r}"
    return Result(
        listing, {"results": public_list(items)} | ({"remarks": remarks} if remarks else {}), summary
    )


def _search_remarks(memory: Memory, kind: str | None) -> list[str]:
    remarks = []
    if kind == "message" and not memory.settings["history.modelSearch"]:
        remarks.append("Past conversations are closed to you until the user turns on history.modelSearch.")
    if not memory.is_trusted(memory.workspace.path):
        remarks.append(_untrusted(memory))
    return remarks + memory.problems()[:3]


def get(memory: Memory, arguments: Arguments) -> Result:
    what, offset = arguments.get("what", "item"), arguments.get("offset", 0)
    if what == "stats":
        counts = _trusted(memory).records.statistics()
        return Result(describe.statistics(counts), {"counts": counts}, "Counted this project's memory")
    if what == "handoff" and not arguments.get("id"):
        item = _trusted(memory).handoffs.last()
        if item is None:
            return result("There is no handoff yet.", item=None)
    else:
        item = _readable(memory, _needed(arguments, "id", "to get an item or its history"))
    if what != "history":
        return Result(whole_text(item, offset), {"item": public(item, offset=offset)}, describe.line(item))
    versions = _trusted(memory).records.history(item)[:MAX_ROWS]
    history = [
        version.event._replace(before={}).to_json() | {"text": describe.brief(version.text)}
        for version in versions
    ]
    return result(describe.events(versions), history=history)


def remember(memory: Memory, arguments: Arguments) -> Result:
    stored = _trusted(memory).records.remember(
        arguments["text"],
        kind=arguments.get("kind"),
        key=arguments.get("key"),
        files=arguments.get("files", ()),
    )
    text = describe.remembered(stored, lambda short_id: f'call again with key "{short_id}"')
    advice = {"advice": text} if stored.outcome == "duplicate" or stored.similar else {}
    return result(
        text, id=stored.item.id, outcome=stored.outcome, item=public(stored.item, _ECHO_LENGTH), **advice
    )


def log(memory: Memory, arguments: Arguments) -> Result:
    kind, detail = arguments["kind"], arguments.get("detail", "")
    records = _trusted(memory).records
    if kind == "handoff":
        item = memory.handoffs.save(f"{arguments.get('text', '')}\n{detail}".strip(), author="model")
    elif kind == "decision":
        item = records.decide(_needed(arguments, "text", "for a decision"), detail)
    else:
        item = records.report_progress(
            arguments.get("status") or "done", _needed(arguments, "text", "for progress"), detail
        )
    return result(f"Recorded {describe.line(item)}", id=item.id, item=public(item, _ECHO_LENGTH))


def plan(memory: Memory, arguments: Arguments) -> Result:
    plans, action, wanted = _trusted(memory).workspace.plans, arguments["action"], arguments.get("id", "")
    if action == "list":
        listed = plans.listed(finished_too=True)[:MAX_ROWS]
        return result(describe.plan_lines(listed), plans=[_plan_in_brief(each) for each in listed])
    if action == "set":
        status = _needed(arguments, "status", "to set one")
        item = memory.workspace.find(_needed(arguments, "id", "to set a status"), "task", "plan")
        item = plans.set_status(item, status, arguments.get("reason", ""))
        owner = plans.holding(item)
        return result(describe.status_change(item, owner), item=in_brief(item), **_plan_fields(owner))
    if action == "create":
        shown = plans.create(_needed(arguments, "text", "for a new plan"), arguments.get("tasks", ()))
    elif action == "add":
        if arguments.get("text"):
            raise Refused("The action add takes `tasks`, and would not store `text`.")
        added = plans.add_tasks(_needed(arguments, "tasks", "to add them"), wanted)
        shown = plans.holding(added[0])
    else:
        shown = plans.holding(memory.workspace.find(wanted, "plan", "task")) if wanted else plans.get()
    tasks = (shown.tasks if len(shown.tasks) <= MAX_ROWS else shown.open_tasks)[:MAX_ROWS]
    left_out = (
        f"\n{len(shown.tasks) - len(tasks):,} tasks are not listed." if len(tasks) < len(shown.tasks) else ""
    )
    return result(
        describe.plan_with(shown, tasks) + left_out,
        tasks=list(map(in_brief, tasks)),
        **_plan_fields(shown),
    )


def _plan_in_brief(shown: Plan) -> dict[str, Any]:
    return in_brief(shown.item) | {"done": shown.done, "total": shown.total}


def _plan_fields(shown: Plan) -> dict[str, Any]:
    return {"plan": _plan_in_brief(shown), "next": shown.next_task and in_brief(shown.next_task)}


def link(memory: Memory, arguments: Arguments) -> Result:
    source = _readable(_trusted(memory), arguments["id"])
    if arguments.get("to"):
        target = _readable(memory, arguments["to"])
        made = memory.links.link(source, target, arguments.get("relation", ""), arguments.get("note", ""))
        return result(f"Recorded {describe.line(made)}", id=made.id, item=public(made))
    found = memory.links.tree(
        source, arguments.get("depth", 1), arguments.get("direction", "both"), limit=MAX_ROWS
    )
    links = [
        {
            "id": node.link.id,
            "from": node.link.details["source"],
            "relation": node.relation,
            "to": node.link.details["target"],
            "note": describe.brief(node.link.text, 80),
            "depth": depth,
            "item": node.item and in_brief(node.item),
        }
        for depth, node in found.root.walk()
        if node.link
    ]
    return result(describe.tree(found), links=links, complete=found.complete)


def forget(memory: Memory, arguments: Arguments) -> Result:
    item = _trusted(memory).records.find(arguments["id"])
    memory.records.forget(item, arguments.get("reason", ""))
    return result(f"Moved to the trash: {describe.line(item)}", id=item.id, kind=item.kind)


def _readable(memory: Memory, id_or_key: str) -> Item:
    if memory.is_trusted(memory.workspace.path):
        return memory.records.find_any(id_or_key)
    return memory.lookup.item(id_or_key, for_model=True)


def _trusted(memory: Memory) -> Memory:
    """Even a write would tell the model what the database holds, such as a near-duplicate."""
    if not memory.is_trusted(memory.workspace.path):
        raise Refused(_untrusted(memory))
    return memory


def _untrusted(memory: Memory) -> str:
    return f"{memory.workspace.path} came with a clone, and is not used until the user runs `earmark trust`."


def _needed(arguments: Arguments, name: str, purpose: str) -> Any:
    if not arguments.get(name):
        raise Refused(f"`{name}` is required {purpose}.")
    return arguments[name]
