"""Any form of an id works, through every door, wherever the operation suits the item's kind.

An id of an unsuitable kind gets an error that names the kind. To a model, what it may not read has no id.
"""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import pytest

from earmark.errors import EarmarkError
from earmark.memory import Memory
from earmark.operations.quoting import quote
from support.doors import Reply, ask, command, must, slash, tools_by_command, tools_in_pi, tools_over_mcp
from support.picker import Driver

# The item that each form names, and how it is spelt.
FORMS = {
    "whole": ("fact", lambda item: item["id"]),
    "short": ("task", lambda item: item["id"][:8]),
    "upper": ("todo", lambda item: item["id"].upper()),
    "spaced": ("task", lambda item: f" {item['id'].upper()} "),
    "key": ("fact", lambda item: item["key"].title()),
    "former": ("todo", lambda item: item["former_id"][:8]),
    "link": ("link", lambda item: item["id"][:8]),
    "message": ("message", lambda item: item["id"][:8].upper()),
    "saved": ("saved", lambda item: item["message_id"]),
    "foreign": ("foreign todo", lambda item: item["id"][:8]),
}
CLOSED_TO_A_MODEL = {"message", "saved", "foreign todo"}
NEW_TEXT = "Moor at the quay"


def bird_of(item):
    return item["text"].split()[-1]


def now(item):
    """The item as it is, or None. An entry of pi.md is found by its id from before an edit, too."""
    if item["kind"] == "link":
        return next((link for link in ask("link", "list") if link["id"] == item["id"]), None)
    with Memory(item["cwd"]) as memory:
        try:
            return memory.lookup.item(item["id"]).to_json()
        except EarmarkError:
            return None


def in_trash(item):
    return item["id"] in [trashed["id"] for trashed in ask("restore", cwd=item["cwd"])]


def is_gone(item):
    return now(item) is None and not in_trash(item)


def is_shown(item, reply):
    return bird_of(item) in reply.text


def is_linked(item, reply):
    return any(
        "mentions" in line and bird_of(item) in line for line in must("link", "show", "quay").splitlines()
    )


class Operation(NamedTuple):
    # Gets the item as it was, and the door's reply.
    has_worked: Callable
    unsuitable_kinds: tuple = ()
    # By their names in FORMS: those to which the rule gives no answer.
    untested_items: tuple = ()
    prepare: Callable = lambda item: None


MESSAGES = ("message", "saved")
SHOW = Operation(is_shown)
QUOTE = Operation(lambda item, reply: f"{item['text']}\n</recalled_" in reply.text, untested_items=("link",))
HISTORY = Operation(lambda item, reply: "added" in reply.text and is_shown(item, reply), MESSAGES)
UNPIN = Operation(
    lambda item, reply: not now(item)["pinned"],
    MESSAGES,
    untested_items=("link",),
    prepare=lambda item: item["kind"] in MESSAGES or must("record", "pin", item["id"], cwd=item["cwd"]),
)
EDIT = Operation(lambda item, reply: now(item)["text"] == NEW_TEXT, MESSAGES, untested_items=("link",))
FINISH = Operation(lambda item, reply: now(item)["status"] == "done", (*MESSAGES, "fact", "link"))
LINK = Operation(
    is_linked,
    ("link",),
    untested_items=("foreign todo",),
    prepare=lambda item: must("remember", NEW_TEXT, "--key", "quay"),
)
FORGET = Operation(lambda item, reply: now(item) is None and in_trash(item))
RESTORE = Operation(
    lambda item, reply: now(item) is not None and not in_trash(item),
    prepare=lambda item: must("forget", item["id"], "--yes"),
)
PURGE = Operation(lambda item, reply: is_gone(item))


class Door(NamedTuple):
    operation: Operation
    # Gets the id as it is typed.
    send: Callable[[str], Reply]
    is_model: bool = False
    forms: tuple = tuple(FORMS)


def by_command(operation, line):
    return Door(operation, lambda id_: command(*(_filled(word, id_) for word in line.split())))


def by_slash(operation, line):
    return Door(operation, lambda id_: slash(" ".join(_filled(word, id_) for word in line.split())))


def _filled(word, id_):
    return {"ID": id_, "TEXT": NEW_TEXT}.get(word, word)


def by_python(operation, act):
    def send(id_):
        with Memory(".") as memory:
            try:
                return Reply(True, str(act(memory, memory.lookup.item(id_))))
            except EarmarkError as error:
                return Reply(False, str(error))

    return Door(operation, send)


def quoted_in_picker(id_):
    with Memory(".") as memory, closing(Driver(memory, query=id_)) as picker:
        picker.settle().press("ctrl+q")
        return Reply(True, picker.quote)


def _tool_door(operation, name, arguments, call_tools, forms):
    return Door(operation, lambda id_: call_tools([(name, {"id": id_, **arguments})])[0], True, forms)


def by_tool(label, operation, name, **arguments):
    """All three ways to a tool share its code, so two of them get a sample of the forms."""
    return {
        f"{label} in pi": _tool_door(operation, name, arguments, tools_in_pi, tuple(FORMS)),
        f"{label} by command": _tool_door(
            operation, name, arguments, tools_by_command, ("former", "foreign")
        ),
        f"{label} over MCP": _tool_door(operation, name, arguments, tools_over_mcp, ("upper", "foreign")),
    }


COMMANDS = {
    "show ID": SHOW,
    "quote ID": QUOTE,
    "events ID": HISTORY,
    "record unpin ID": UNPIN,
    "record edit ID TEXT": EDIT,
    "notes edit ID TEXT": EDIT._replace(unsuitable_kinds=(*MESSAGES, "fact", "task")),
    "todo done ID": FINISH,
    "task done ID": FINISH,
    "link add quay mentions ID": LINK,
    "forget ID --yes": FORGET,
    "restore ID": RESTORE,
    "forget ID --yes --purge": PURGE,
}
SLASH_COMMANDS = {
    "/memory show ID": SHOW,
    "/memory history ID": HISTORY,
    "/memory unpin ID": UNPIN,
    "/memory edit ID TEXT": EDIT,
    "/plan done ID": FINISH,
    "/graph link quay mentions ID": LINK,
    "/memory-forget ID": FORGET,
    "/memory restore ID": RESTORE,
    "/memory purge ID --yes": PURGE,
}
DOORS = {
    **{line: by_command(operation, line) for line, operation in COMMANDS.items()},
    **{line: by_slash(operation, line) for line, operation in SLASH_COMMANDS.items()},
    **by_tool("memory_get", SHOW, "memory_get"),
    **by_tool("memory_get history", HISTORY, "memory_get", what="history"),
    **by_tool("memory_plan", FINISH, "memory_plan", action="set", status="done"),
    **by_tool("punched_todo", FINISH, "punched_todo", action="toggle"),
    **by_tool("memory_link", LINK, "memory_link", relation="mentions", to="quay"),
    **by_tool("memory_forget", FORGET, "memory_forget"),
    "lookup.item": by_python(SHOW, lambda memory, item: item.text),
    "quoting.quote": by_python(QUOTE, lambda memory, item: quote([item])),
    "removal.forget": by_python(FORGET, lambda memory, item: memory.removal.forget(item)),
    "removal.purge": by_python(PURGE, lambda memory, item: memory.removal.purge(item)),
    # The picker searches, and a search takes a present id or a key, within its scope.
    "picker": Door(
        QUOTE, quoted_in_picker, forms=("whole", "short", "upper", "spaced", "key", "message", "saved")
    ),
}


def cases():
    for label, door in DOORS.items():
        for form in door.forms:
            if FORMS[form][0] in door.operation.untested_items:
                continue
            yield pytest.param(door, form, id=f"{label}: {form}")


@pytest.mark.parametrize(("door", "form"), list(cases()))
def test_an_id_works_wherever_the_operation_suits_its_item(items, door, form):
    name, spell = FORMS[form]
    item, operation = items[name], door.operation
    operation.prepare(item)
    is_closed = door.is_model and name in CLOSED_TO_A_MODEL
    if not is_closed and item["kind"] not in operation.unsuitable_kinds:
        reply = door.send(spell(item))
        assert reply.ok, reply.text
        assert operation.has_worked(item, reply), reply.text
        return
    before = now(item)
    reply = door.send(spell(item))
    assert not reply.ok, reply.text
    assert now(item) == before
    if is_closed:
        assert bird_of(item) not in reply.text
    else:
        assert item["kind"] in reply.text
