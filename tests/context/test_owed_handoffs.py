"""A handoff that a killed session owes can be changed like a stored one, and no erasure costs it."""

import pytest

from earmark import clock
from earmark.history.model import LiveSession
from earmark.memory import Memory
from support.doors import ask, command, must
from support.machines import Machine
from support.sessions import conversation

GOAL = "Migrate the zebra tables"


@pytest.fixture
def owed(project):
    session = conversation(project, GOAL, "Half done.", time=clock.now() - 600_000)
    with Memory(session=LiveSession("pi", session.id, file=str(session.path))) as memory:
        memory.hook_session(10_000).prompt(GOAL)
    handoff = ask("handoff")
    assert not (project / ".pi").exists()
    return handoff["id"]


def test_it_can_be_pinned(owed):
    must("record", "pin", owed)
    assert ask("show", owed)["pinned"]


def test_it_can_be_edited(owed):
    must("record", "edit", owed, "Goal: Rest")
    assert ask("handoff")["text"] == "Goal: Rest"


def test_it_can_be_linked(owed):
    fact = ask("remember", "The schema is frozen")
    must("link", "add", fact["id"], "supports", owed)
    assert GOAL in must("link", "show", fact["id"])


def test_a_model_can_forget_it(owed):
    must("tool", "memory_forget", f'{{"id": "{owed}"}}')
    assert [item["id"] for item in ask("restore")] == [owed]
    assert GOAL not in command("handoff").text


def test_a_clear_erases_it(owed):
    must("record", "clear", "--yes")
    assert GOAL not in command("handoff").text
    assert GOAL not in must("context", "where were we?")


def test_it_outlives_the_purge_of_something_else(owed):
    fact = ask("remember", "The build needs the marmalade flag")
    must("forget", "--purge", "--yes", fact["id"])
    assert GOAL in ask("handoff")["text"]


def test_it_outlives_the_deletion_of_the_notes(owed, project):
    must("todo", "add", "Count the boats")
    must("notes", "forget", "--yes")
    assert GOAL in ask("handoff")["text"]
    assert not (project / "pi.md").exists()


def test_it_outlives_an_erasure_that_an_import_brings(owed, tmp_path):
    other, export = Machine(tmp_path / "other", "app"), tmp_path / "export.jsonl"
    other.add("fact", "The build needs the marmalade flag")
    export.write_bytes(other.export())
    must("import", str(export))
    other.change("purge", "marmalade")
    export.write_bytes(other.export())

    must("import", str(export))

    assert "marmalade" not in must("export")
    assert GOAL in ask("handoff")["text"]
