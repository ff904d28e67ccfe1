"""A stored handoff tells a model nothing that was hidden since."""

import json

import pytest

from earmark import clock
from support.doors import ask, must
from support.sessions import conversation

GOAL = "Migrate the zebra tables before the audit"


@pytest.fixture
def stored(project):
    session = conversation(project, GOAL, "Half of the okapi rows are in.", time=clock.now() - 600_000)
    return session, ask("handoff", "save", "Mind the walrus")


def told(handoff):
    calls = [
        ("memory_search", {"query": "zebra"}),
        ("memory_search", {"query": "walrus"}),
        ("memory_get", {"id": handoff["id"]}),
        ("memory_get", {"id": handoff["id"], "what": "history"}),
        ("memory_get", {"what": "handoff"}),
    ]
    results = [ask("tool", name, json.dumps(arguments)) for name, arguments in calls]
    return json.dumps(results) + must("context", "where were we?")


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_hidden_message_is_left_out_until_it_is_restored(stored, is_edited):
    _, handoff = stored
    if is_edited:
        must("record", "edit", handoff["id"], f"Goal: {GOAL}\nNote: Mind the walrus")
    (message,) = ask("search", "kind:message", "zebra")

    must("forget", "--yes", message["id"])
    while_hidden = told(handoff)
    must("restore", message["id"])

    assert "zebra tables" not in while_hidden
    assert "Mind the walrus" in while_hidden
    assert GOAL in must("tool", "memory_get", json.dumps({"id": handoff["id"]}))


def test_the_handoff_of_a_hidden_conversation_is_not_found(stored, memory):
    session, _ = stored
    memory.removal.hide_conversation("pi", session.id)
    assert "zebra" not in must("tool", "memory_search", '{"query": "walrus"}')
