"""The command line's part: run in process, but for the tests that need real standard input."""

import json

import pytest

from earmark_cli.main import main
from support import world
from support.sessions import conversation


@pytest.fixture
def run(capsys):
    def command(*arguments, status=0):
        assert main(list(arguments)) == status, capsys.readouterr()
        shown = capsys.readouterr()
        return json.loads(shown.out) if "--json" in arguments else shown

    return command


def test_remember_prints_the_item_and_tells_of_a_duplicate_on_stderr(run, project):
    (project / "a.py").write_text("one")
    item = run(
        "remember", "Use", "pnpm", "--key=pm", "--lesson", "--pin", "--file=a.py", "--tag=js", "--json"
    )
    assert item | {"text": "Use pnpm", "kind": "lesson", "key": "pm", "pinned": True, "tags": ["js"]} == item
    assert (item["author"], item["cwd"], item["role"]) == ("person", str(project), None)
    again = run("remember", "use pnpm.")
    assert again.out.startswith(item["id"][:8]) and f"--key {item['id'][:8]}" in again.err
    assert "Use pnpm" not in again.err

    (project / "a.py").write_text("three")
    assert "[possibly stale]" in run("search", "pnpm").out
    assert not run("record", "confirm", "pm", "--json")["stale"]
    assert not run("record", "--json", "unpin", "pm")["pinned"]
    assert run("record", "tag", "pm", "a", "b", "--json")["tags"] == ["a", "b"]
    run("record", "edit", "pm", "Use", "yarn")
    events = run("events", "pm", "--json")
    assert (events[0]["text"], events[0]["before"]["text"]) == ("Use yarn", "Use pnpm")
    assert [event["text"] for event in run("events", "--limit=2", "--json")] == ["Use yarn", "Use pnpm"]


def test_remember_reads_standard_input_as_editors_save_it():
    assert world.earmark_json("remember", "-", stdin="\ufeffOne\r\nTwo\r\n")["text"] == "One\nTwo"
    assert "limit of 100,000" in world.earmark("remember", "-", stdin="x" * 400_001, status=2).stderr


def test_a_plan_is_followed_to_its_end(run):
    assert "No plan is active" in run("plan", status=1).err
    plan = run("plan", "new", "Ship", "Write", "Test", "--goal", "By Friday", "--json")
    write, test = (task["id"] for task in plan["tasks"])
    [tag] = run("task", "add", "Tag", "--plan", plan["id"][:6], "--json")
    assert run("task", "move", tag["id"], "-2", "--json")["next"] == tag["id"]
    run("task", "cancel", tag["id"])
    assert "(no CI yet)" in run("task", "block", test, "no", "CI", "yet").out
    assert run("plan", "next", "--json")["id"] == write
    run("task", "done", write)
    assert "1 task blocked" in run("plan", "next", status=1).err
    assert [task["status"] for task in run("task", "--json")] == ["cancelled", "done", "blocked"]
    run("plan", "close", plan["id"])
    assert run("plan", "list", "--json", status=1) == []
    assert "closed, 1/2 done" in run("plan", "list", "--all").out


def test_decisions_progress_and_links(run, project):
    assert run("decision", "--json", status=1) == run("progress", "--json", status=1) == []
    decision = run("decision", "add", "Use SQLite", "--why=One file", "--alternative=Postgres", "--json")
    progress = run("progress", "add", "done", "Schema", "--evidence=3 passed", "--json")
    assert "- Postgres" in (project / "pi.md").read_text()
    assert [item["id"] for item in run("decision", "list", "--json")] == [decision["id"]]

    link = run("link", "add", progress["id"], "implements", decision["id"], "--json")
    assert "<-implements-" in run("link", "show", decision["id"]).out
    assert 'n1 -->|"implements"| n0' in run("link", "show", decision["id"], "--mermaid").out
    assert [node["direction"] for node in run("link", "show", progress["id"], "--json")["nodes"]] == [
        None,
        "out",
    ]
    run("forget", link["id"], "--yes")
    assert run("link", "--json", status=1) == []
    run("restore", link["id"])
    assert run("link").out.startswith(link["id"][:8])


def test_a_handoff_is_written_from_the_newest_conversation(run, project):
    assert "no handoff yet" in run("handoff", status=1).err
    conversation(project, "Rewrite the importer for CSV", "Half of it is done.")
    saved = run("handoff", "save", "Quoting", "is", "broken", "--json")
    assert "Note: Quoting is broken" in run("handoff").out
    assert [item["id"] for item in run("handoff", "list", "--json")] == [saved["id"]]


def test_clear_is_confirmed(run):
    run("remember", "One")
    assert "Add --yes" in world.earmark("record", "clear", status=2).stderr
    assert run("record", "--json")["fact"] == 1
    nothing_remains = {"transcripts": [], "copies": [], "remote": None, "tracked": []}
    assert run("record", "clear", "--yes", "--json") == {"erased": 1, **nothing_remains}
    assert run("record", "stats", "--json")["fact"] == 0
