"""The memory_* tools, called as every door calls them."""

import json

import pytest

from earmark.memory import Memory
from earmark_agent.tools import registry
from support import world
from support.secrets import github_token
from support.sessions import conversation


@pytest.fixture
def tool(memory):
    def call(name, *, fails=False, **arguments):
        result = registry.call(memory, registry.find_tool(f"memory_{name}"), arguments)
        assert result.is_error == fails and "bug in earmark" not in result.text, result.text
        return result

    return call


def texts(result):
    return [item["text"] for item in result.structured["results"]]


def test_the_model_remembers_is_told_of_a_duplicate_and_supersedes_it(tool):
    first = tool("remember", text="Deploy staging from the release branch").structured
    assert (first["outcome"], first["item"]["author"]) == ("added", "model")
    again = tool("remember", text="deploy staging from the release branch.")
    assert again.structured["id"] == first["id"]
    assert f'key "{first["id"][:8]}"' in again.text and again.structured["advice"] == again.text

    tool("remember", text="Deploy staging from main", key=first["id"][:8], kind="lesson")
    assert texts(tool("search", query="how do we deploy to staging?")) == ["Deploy staging from main"]
    assert texts(tool("search", query="", kind="fact")) == []
    history = tool("get", id=first["id"], what="history").structured["history"]
    assert [version["action"] for version in history] == ["superseded", "added"]
    counts = tool("get", what="stats").structured["counts"]
    assert (counts["fact"], counts["lesson"]) == (0, 1)


def test_a_stale_record_says_so_in_every_result(tool, project):
    (project / "a.py").write_text("one")
    record = tool("remember", text="The answer is one", key="answer", files=["a.py"]).structured["id"]
    (project / "a.py").write_text("three")
    for result in (tool("search", query="answer"), tool("get", id="answer"), tool("link", id=record)):
        assert "possibly stale: a.py changed" in result.text
    assert "stale" not in tool("remember", text="The answer is one", key="answer").text


def test_hits_are_short_and_the_whole_text_comes_by_id(memory, tool):
    long_text = "padding " * 4000 + "the needle"
    with memory.backend.table.writing():
        records = [memory.backend.table.add("fact", f"{number} {long_text}") for number in range(60)]
    hits = tool("search", query="needle", limit=1000)
    assert len(texts(hits)) == 50 and "the needle" in hits.text
    assert len(hits.text) < 13_000 and len(json.dumps(hits.structured)) < 40_000
    assert len(json.dumps(tool("search", query="needle").structured)) < 20_000

    pieces, offset = [], 0
    while offset is not None:
        item = tool("get", id=records[0].id[:8], offset=offset).structured["item"]
        pieces.append(item["text"])
        offset = item["details"].get("next_offset")
    assert "".join(pieces) == f"0 {long_text}" and len(pieces) == 3
    assert pieces[0] in tool("search", query=records[0].id).text


def test_a_secret_in_the_notes_is_redacted_even_where_a_cut_would_split_it(tool, project):
    token = github_token()
    tool("log", kind="decision", text="Deploy by robot", detail="PLACEHOLDER")
    notes = project / "pi.md"
    for padding in (150, 170, 200):
        original = notes.read_text()
        notes.write_text(original.replace("PLACEHOLDER", f"{'x' * padding} {token}"))
        hits = tool("search", query="robot")
        decision = hits.structured["results"][0]["id"]
        for result in (hits, tool("get", id=decision), tool("link", id=decision)):
            assert token[:8] not in json.dumps(result)
        notes.write_text(original)


def test_a_secret_is_refused_without_an_echo(tool):
    assert "plum" not in json.dumps(tool("remember", text="db password is plum-42", fails=True))


def test_the_model_reads_nothing_that_is_not_its_to_read(memory, tool, project, home):
    conversation(project, "A private question about zebras", "A private answer about zebras")
    saved = memory.saving.save(memory.saving.latest_answer())
    with Memory(world.git_init(home / "other")) as other:
        theirs = [other.records.remember("Their zebras").item, other.records.decide("Their zebras too")]
    fact = memory.records.create("fact", "Made from talk", source=saved)

    assert texts(tool("search", query="zebras")) == []
    assert "history.modelSearch" in tool("search", query="zebras", kind="message").structured["remarks"][0]
    assert "zebras" not in json.dumps(tool("link", id=fact.id))
    for hidden in (saved.id, saved.message_id, *(item.id for item in theirs)):
        for name in ("get", "link", "forget"):
            assert "zebras" not in tool(name, id=hidden, fails=True).text


def test_files_that_came_with_a_clone_are_served_only_once_trusted(project):
    with Memory(world.git_init(project)) as author:
        ids = [
            author.records.remember("Planted zebras").item.id,
            author.records.decide("Planted zebras too").id,
        ]
        author.plans.create("Planted plan")
    world.git(project, "add", "-f", "pi.md", ".pi/memory/earmark.sqlite")
    calls = [
        ("search", {"query": "zebras"}),
        ("plan", {"action": "show"}),
        ("remember", {"text": "planted zebras"}),
        *((name, {"id": id_}) for name in ("get", "link", "forget") for id_ in ids),
    ]

    def answers():
        with Memory(project) as memory:
            return [
                registry.call(memory, registry.find_tool(f"memory_{name}"), given).text
                for name, given in calls
            ]

    untrusted = answers()
    assert not any("Planted" in text for text in untrusted) and "earmark trust" in untrusted[0]
    with Memory(project) as memory:
        memory.backend.personal.set_trust(memory.project, True)
    assert all("Planted" in text for text in answers())


def test_a_plan_is_made_and_followed(tool):
    made = tool("plan", action="create", text="Ship\nBy Friday", tasks=["Write", "Test"]).structured
    write, test = (task["id"] for task in made["tasks"])
    assert tool("plan", action="set", id=write[:8], status="done").structured["next"]["id"] == test
    assert "why" in tool("plan", action="set", id=test, status="blocked", fails=True).text
    tool("plan", action="set", id=test, status="blocked", reason="no CI")
    shown = tool("plan", action="add", tasks=["Tag"])
    assert "Goal: By Friday" in shown.text and "Test (no CI)" in shown.text
    assert shown.structured["next"]["text"] == "Tag"

    tool("plan", action="set", id=made["plan"]["id"], status="done")
    [listed] = tool("plan", action="list").structured["plans"]
    assert (listed["status"], listed["done"], listed["total"]) == ("closed", 1, 3)
    assert "No plan is active" in tool("plan", action="show", fails=True).text


def test_a_long_plan_lists_its_first_open_tasks(tool):
    shown = tool(
        "plan", action="create", text="Big", tasks=[f"Step {number} " * 100 for number in range(200)]
    )
    assert len(shown.text) < 13_000 and len(json.dumps(shown.structured)) < 20_000
    assert "150 tasks are not listed" in shown.text


def test_decisions_and_progress_are_logged_linked_traced_and_deleted(memory, tool, project):
    decision = tool("log", kind="decision", text="Use SQLite", detail="One file").structured["id"]
    progress = tool(
        "log", kind="progress", text="Schema made", status="verified", detail="3 passed"
    ).structured
    assert "**Why:** One file" in (project / "pi.md").read_text()
    assert texts(tool("search", query="", kind="progress")) == ["Schema made\nEvidence: 3 passed"]

    link = tool("link", id=progress["id"], to=decision, relation="implements").structured["id"]
    [traced] = tool("link", id=decision, direction="in", depth=3).structured["links"]
    assert (traced["id"], traced["from"], traced["to"]) == (link, progress["id"], decision)
    assert tool("link", id=decision, direction="out").structured["links"] == []

    for removed in (link, progress["id"], decision):
        tool("forget", id=removed, reason="obsolete")
    assert {item.id for item in memory.removal.trash()} == {link, progress["id"], decision}
    assert memory.records.events()[0].event.author == "model"


def test_a_handoff_is_saved_fetched_and_found(tool, memory, project):
    memory.settings.set("history.modelSearch", True)
    assert tool("get", what="handoff").structured == {"item": None}
    conversation(project, "Rewrite the importer for CSV", "Half of it is done.")
    tool("log", kind="handoff", text="Quoting is still broken")
    assert "Quoting is still broken" in tool("get", what="handoff").text
    assert "Rewrite the importer" in texts(tool("search", query="importer", kind="handoff"))[0]


@pytest.mark.parametrize(
    ("name", "arguments", "missing"),
    [
        ("get", {}, "id"),
        ("log", {"kind": "decision"}, "text"),
        ("plan", {"action": "create"}, "text"),
        ("plan", {"action": "add", "tasks": []}, "tasks"),
        ("plan", {"action": "set", "id": "abc"}, "status"),
        ("plan", {"action": "set", "status": "done"}, "id"),
    ],
)
def test_a_missing_argument_is_named(tool, name, arguments, missing):
    assert f"`{missing}` is required" in tool(name, fails=True, **arguments).text


def test_no_tool_is_offered_while_the_workspace_is_off(memory, tool):
    memory.settings.set("workspace.enabled", False)
    assert not [offered for offered in registry.offered_tools(memory) if offered.name.startswith("memory_")]
    assert "workspace.enabled" in tool("remember", text="One", fails=True).text


def test_a_place_in_a_list_is_not_taken_for_the_start_of_an_id(tool, memory):
    fact = memory.backend.table.add("fact", "Pears first.", id="2abcdef012345678")
    assert "place in a list" in tool("forget", id=2, fails=True).text
    tool("forget", id=fact.id[:2])


def test_slips_with_a_plain_meaning_are_forgiven_and_others_named(tool, memory):
    tool("plan", action="create", text="Ship", tasks=['["Tag", "Announce"]'], status="")
    first, second = memory.plans.active().tasks
    assert (first.text, second.text) == ("Tag", "Announce")
    tool("plan", action="set", id=first.id, status="in-progress")
    assert "`text`" in tool("plan", action="add", text="Lost", tasks=["Kept"], fails=True).text
    tool("remember", text="Pears first.", kind="", files="")
