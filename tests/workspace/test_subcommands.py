"""The command line's part: run in process, but for the tests that need real standard input."""

import json

from support import world
from support.doors import ask, run
from support.sessions import conversation


def test_remember_prints_the_item_and_tells_of_a_duplicate_on_stderr(project):
    (project / "a.py").write_text("one")
    item = ask("remember", "Use", "pnpm", "--key=pm", "--lesson", "--pin", "--file=a.py", "--tag=js")
    assert item | {"text": "Use pnpm", "kind": "lesson", "key": "pm", "pinned": True, "tags": ["js"]} == item
    assert (item["author"], item["cwd"], item["role"]) == ("person", str(project), None)
    again = run("remember", "use pnpm.")
    assert again.stdout.startswith(item["id"][:8]) and f"--key {item['id'][:8]}" in again.stderr
    assert "Use pnpm" not in again.stderr

    (project / "a.py").write_text("three")
    assert "[possibly stale]" in run("search", "pnpm").stdout
    assert not ask("record", "confirm", "pm")["stale"]
    assert not json.loads(run("record", "--json", "unpin", "pm").stdout)["pinned"]
    assert ask("record", "tag", "pm", "a", "b")["tags"] == ["a", "b"]
    run("record", "edit", "pm", "Use", "yarn")
    events = ask("events", "pm")
    assert (events[0]["text"], events[0]["before"]["text"]) == ("Use yarn", "Use pnpm")
    assert [event["text"] for event in ask("events", "--limit=2")] == ["Use yarn", "Use pnpm"]


def test_remember_reads_standard_input_as_editors_save_it():
    assert world.earmark_json("remember", "-", stdin="\ufeffOne\r\nTwo\r\n")["text"] == "One\nTwo"
    assert "limit of 100,000" in world.earmark("remember", "-", stdin="x" * 400_001, status=2).stderr


def test_a_plan_is_followed_to_its_end():
    assert "No plan is active" in run("plan", status=1).stderr
    plan = ask("plan", "new", "Ship", "Write", "Test", "--goal", "By Friday")
    write, test = (task["id"] for task in plan["tasks"])
    [tag] = ask("task", "add", "Tag", "--plan", plan["id"][:6])
    assert ask("task", "move", tag["id"], "-2")["next"] == tag["id"]
    run("task", "cancel", tag["id"])
    assert "(no CI yet)" in run("task", "block", test, "no", "CI", "yet").stdout
    assert ask("plan", "next")["id"] == write
    run("task", "done", write)
    assert "1 task blocked" in run("plan", "next", status=1).stderr
    assert [task["status"] for task in ask("task")] == ["cancelled", "done", "blocked"]
    run("plan", "close", plan["id"])
    assert ask("plan", "list", status=1) == []
    assert "closed, 1/2 done" in run("plan", "list", "--all").stdout


def test_decisions_progress_and_links(project):
    assert ask("decision", status=1) == ask("progress", status=1) == []
    decision = ask("decision", "add", "Use SQLite", "--why=One file", "--alternative=Postgres")
    progress = ask("progress", "add", "done", "Schema", "--evidence=3 passed")
    assert "- Postgres" in (project / "pi.md").read_text()
    assert [item["id"] for item in ask("decision", "list")] == [decision["id"]]

    link = ask("link", "add", progress["id"], "implements", decision["id"])
    assert "<-implements-" in run("link", "show", decision["id"]).stdout
    assert 'n1 -->|"implements"| n0' in run("link", "show", decision["id"], "--mermaid").stdout
    assert [node["direction"] for node in ask("link", "show", progress["id"])["nodes"]] == [
        None,
        "out",
    ]
    run("forget", link["id"], "--yes")
    assert ask("link", status=1) == []
    run("restore", link["id"])
    assert run("link").stdout.startswith(link["id"][:8])


def test_a_handoff_is_written_from_the_newest_conversation(project):
    assert "no handoff yet" in run("handoff", status=1).stderr
    conversation(project, "Rewrite the importer for CSV", "Half of it is done.")
    saved = ask("handoff", "save", "Quoting", "is", "broken")
    assert "Note: Quoting is broken" in run("handoff").stdout
    assert [item["id"] for item in ask("handoff", "list")] == [saved["id"]]


def test_clear_is_confirmed():
    run("remember", "One")
    assert "Add --yes" in run("record", "clear", status=2).stderr
    assert ask("record")["fact"] == 1
    nothing_remains = {"transcripts": [], "copies": [], "remote": None, "tracked": []}
    assert ask("record", "clear", "--yes") == {"erased": 1, **nothing_remains}
    assert ask("record", "stats")["fact"] == 0
