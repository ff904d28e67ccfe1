"""Everything that docs/interface.md promises is still there: Python names, commands, flags, tools, settings."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from earmark.errors import EarmarkError
from earmark.item import Item
from earmark.memory import Memory
from earmark.operations.quoting import quote
from earmark.search.query import Query
from released import surface
from support.doors import must
from support.sessions import conversation
from support.world import earmark, earmark_json

RELEASED = json.loads(Path(__file__).with_name("interface.json").read_text())
# In their order, each with a value of its own.
FIELDS = {
    "id": "0123456789abcdef",
    "kind": "saved",
    "text": "Use WAL & one writer.",
    "time": 1_785_846_896_000,
    "role": "assistant",
    "cwd": "/srv/orchard",
    "agent": "pi",
    "session": "session-1",
    "session_name": "Storage",
    "branch": "main",
    "author": "person",
    "key": "storage",
    "status": "abandoned",
    "tags": ("sqlite",),
    "pinned": True,
    "stale": False,
    "message_id": "fedcba9876543210",
    "details": {"anything": 1},
}


def texts(memory, query):
    return sorted(item.text for item in memory.search.find(query).items)


def test_an_item_has_its_fields_by_name_and_by_position():
    by_name, by_position = Item(**FIELDS), Item(*FIELDS.values())
    assert by_name == by_position
    assert {name: getattr(by_position, name) for name in FIELDS} == FIELDS


def test_an_item_as_json_has_exactly_the_released_fields():
    assert Item(**FIELDS).to_json() == FIELDS | {"time": "2026-08-04T12:34:56.000Z", "tags": ["sqlite"]}


def test_fields_that_do_not_apply_are_still_in_the_json():
    empty = dict.fromkeys(FIELDS) | {"tags": [], "pinned": False, "stale": False, "details": {}}
    assert Item("1", "fact", "A text.").to_json() == empty | {"id": "1", "kind": "fact", "text": "A text."}


def test_a_stored_item_has_the_same_json_in_python_and_on_the_command_line(memory):
    item = memory.records.remember("Install with pnpm").item
    printed = earmark_json("show", item.id)
    assert set(printed) == set(item.to_json()) == set(FIELDS)
    assert printed["time"] == item.to_json()["time"]
    assert isinstance(item.time, int)


def test_an_item_built_by_hand_can_be_quoted():
    message = Item("1", "message", "Use WAL & one writer.", time=FIELDS["time"], role="assistant")
    fact = Item(id="2", kind="fact", text="Use pnpm.", time=FIELDS["time"], stale=True)
    assert quote([message]) == (
        '<recalled_message role="assistant" message_timestamp="2026-08-04T12:34:56.000Z">\n'
        "Use WAL &amp; one writer.\n</recalled_message>\n\n"
        "The user intentionally recalled and quoted the saved message above.\n\n"
    )
    assert quote(items=[fact]).startswith(
        '<recalled_memory kind="fact" time="2026-08-04T12:34:56.000Z" possibly_stale="true">\nUse pnpm.\n'
    )


def test_the_documented_example_runs():
    with Memory(".") as memory:
        memory.records.remember("Install with pnpm", key="packages")
        found = memory.search.find(Query("pnpm", scope="project", limit=5))
        assert "\nInstall with pnpm\n" in quote(found.items)


def test_remember_takes_a_kind_and_a_key(project):
    with Memory(cwd=project) as memory:
        first = memory.records.remember(text="Lint before a push.", kind="lesson", key="lint").item
        second = memory.records.remember("Format, then lint.", kind="lesson", key="lint").item
        found = memory.lookup.item(first.id)
    assert second.id == first.id
    assert (found.kind, found.key, found.text) == ("lesson", "lint", "Format, then lint.")


def test_each_part_of_a_query_narrows_the_search(memory, project, home):
    conversation(project, "Which queue?", "A ring queue.")
    conversation(home / "elsewhere", "Another queue.")
    memory.records.remember("The queue has sixty slots.")
    assert memory.search.count(Query("queue")) == 3
    assert memory.search.count(query=Query(text="queue", scope="all")) == 4
    assert texts(memory, Query("queue", kinds=("fact",))) == ["The queue has sixty slots."]
    assert texts(memory, Query("queue", role="user")) == ["Which queue?"]
    assert len(memory.search.find(query=Query("queue", limit=2)).items) == 2
    assert texts(memory, Query("queue", "all", ("message",), "user", 9)) == ["Another queue.", "Which queue?"]


def test_a_question_is_answered_with_items(memory):
    fact = memory.records.remember("The staging server listens on port 9090.").item
    memory.records.remember("Install with pnpm.")
    answers = memory.search.ask(query=Query("Which port does the staging server use?"))
    assert answers[0].item.id == fact.id


def test_a_message_is_saved_and_found_by_both_ids(memory, project):
    conversation(project, "Which queue?", "A ring buffer.")
    (message,) = memory.search.find(Query("ring")).items
    saved = memory.saving.save(message)
    assert (saved.kind, saved.message_id) == ("saved", message.id)
    assert memory.lookup.item(saved.id).text == "A ring buffer."
    assert memory.lookup.item(message.id).id == saved.id


@pytest.mark.parametrize("words", ["pnpm", "ring"], ids=["a fact", "a message"])
def test_an_item_is_forgotten_restored_and_purged(memory, project, words):
    conversation(project, "Which queue?", "A ring buffer.")
    memory.records.remember("Install with pnpm.")
    (item,) = memory.search.find(Query(words)).items
    memory.removal.forget(item=item)
    assert texts(memory, Query(words)) == []
    memory.removal.restore(item=item)
    assert memory.lookup.item(item.id).text == item.text
    memory.removal.purge(item=memory.lookup.item(item.id))
    assert texts(memory, Query(words)) == []
    earmark("restore", item.id, status=1)


def test_an_expected_failure_is_an_earmark_error(memory):
    with pytest.raises(EarmarkError, match="abcdef12"):
        memory.lookup.item("abcdef12")


def test_every_released_command_and_flag_is_offered():
    assert set(RELEASED["commands"]) - set(surface.commands(must)) == set()


@pytest.mark.parametrize(("part", "offered"), [("tools", surface.tools), ("settings", surface.settings)])
def test_every_released_tool_argument_and_setting_is_offered(part, offered):
    def run(*arguments, stdin=""):
        return earmark(*arguments, stdin=stdin).stdout

    assert set(RELEASED[part]) - set(offered(run)) == set()


def first_answer(*arguments, request=None):
    """Installed configurations start these through Python, by the module's name."""
    command = [sys.executable, "-m", "earmark_cli", *arguments]
    stdin = json.dumps(request) + "\n" if request else ""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, start_new_session=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.splitlines()[0])


def test_the_module_starts_the_bridge():
    assert first_answer("bridge", request={"id": 7, "call": "unknown", "arguments": {}})["id"] == 7


def test_the_module_starts_the_screen():
    assert first_answer("screen")["ready"] is True


def test_the_module_starts_the_mcp_server():
    assert first_answer("mcp", request={"jsonrpc": "2.0", "id": 7, "method": "ping"})["result"] == {}


def test_the_module_starts_the_hook(project):
    earmark("remember", "Install with pnpm.", "--pin")
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(project)}
    told = first_answer("hook", "claude", request=event)
    assert "Install with pnpm." in told["hookSpecificOutput"]["additionalContext"]
