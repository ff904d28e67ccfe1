"""The four punched_* tools, called as every door calls them."""

import pytest

from earmark_agent.tools.notes import TOOLS
from earmark_agent.tools.registry import call, find_tool, offered_tools
from support.notes import TIDY, read_as_original
from support.secrets import github_token, private_key
from support.world import git, git_init

EVERY_CALL = [
    ("punched_recall", {"includeSessionLog": True}),
    ("punched_todo", {"action": "list"}),
    ("punched_todo", {"action": "toggle", "id": 1}),
    ("punched_todo", {"action": "clear"}),
    ("punched_log", {"type": "scope", "body": "more"}),
    ("punched_session", {"action": "end"}),
]


@pytest.fixture
def tool(memory):
    def run(name, fails=False, **arguments):
        result = call(memory, find_tool(name), arguments)
        assert result.is_error == fails and "bug in earmark" not in result.text, result.text
        assert result.structured["error" if fails else "text"] == result.text
        assert result.summary and "\n" not in result.summary
        return result

    return run


def test_all_eleven_types_are_written(tool, file):
    logged = {
        "decision": {
            "title": "Use WAL",
            "body": "two writers",
            "alternatives": ["a lock"],
            "date": "2026-01-02T10:00",
        },
        "gotcha": {"title": "NFS", "body": "no WAL there"},
        "task": {"body": "Measure it"},
        "done": {"body": "MEASURE"},
        "note": {"body": "slow disk"},
        "question": {"body": "which disk?"},
        "scope": {"body": "A queue."},
        **{name: {"list": [f"one {name}"]} for name in ("goal", "non_goal", "tech", "component")},
    }
    summaries = [tool("punched_log", type=name, **arguments).summary for name, arguments in logged.items()]
    assert summaries[:4] == ["Decision: Use WAL", "Gotcha: NFS", "New TODO: Measure it", "Done: Measure it"]
    text = file.read_text()
    read = read_as_original(text)
    assert (read.decisions[0].date, read.decisions[0].fields["Alternatives considered"]) == (
        "2026-01-02",
        ["- a lock"],
    )
    assert (read.gotchas[0][:2], read.todos) == (("NFS", "no WAL there"), [("x", "Measure it")])
    assert read.sessions[0].lists == {
        "Open questions": ["- which disk?", ""],
        "Notes": ["- slow disk", "", ""],
    }
    for part in (
        "Scope\nA queue.",
        "Goals\n- one goal",
        "goals\n- one non_goal",
        "Stack\n- one tech",
        "ents\n- one comp",
    ):
        assert part in text


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("punched_log", {"type": "decision", "body": "b"}, "`title`"),
        ("punched_log", {"type": "task", "title": "t"}, "`body`"),
        ("punched_log", {"type": "goal", "body": "g"}, "`list`"),
        ("punched_log", {"type": "goal", "list": []}, "empty"),
        ("punched_log", {"type": "done", "body": "nothing"}, "No open TODO"),
        ("punched_todo", {"action": "add"}, "`text`"),
        ("punched_todo", {"action": "toggle"}, "`id`"),
        ("punched_todo", {"action": "toggle", "id": "7"}, "no TODO 7"),
        ("punched_todo", {"action": "toggle", "id": "ffffffff"}, "ffffffff"),
    ],
)
def test_a_wrong_call_says_why_and_creates_nothing(tool, project, name, arguments, cause):
    assert cause in tool(name, fails=True, **arguments).text
    assert not list(project.iterdir())


def test_text_that_has_no_place_is_not_passed_off_as_stored(tool, memory):
    assert "no place for it: body." in tool("punched_log", type="goal", list=["g"], body="aside").text
    tool("punched_log", type="task", title="Deck", body="scrub it")
    assert memory.notes.todos()[0].text == "Deck: scrub it"


def test_the_model_gets_the_todos_with_ids_that_it_can_use(tool, memory, tidy):
    listed = tool("punched_todo", action="list")
    box, _, rest = listed.text.split("\n")[1].partition("] ")
    todo_id, text = rest.split(" ", 1)
    assert (box, text, listed.summary) == ("[ ", "print boarding passes", "Open TODOs: 2/3")
    assert tool("punched_todo", action="toggle", id=todo_id).text == f"[x] {todo_id} {text}"
    assert tool("punched_todo", action="toggle", id=2).summary == "Reopened: import the timetable"
    assert tool("punched_todo", action="clear").structured["cleared"] == 1
    assert [item.text for item in memory.removal.trash()] == [text]


def test_a_session_is_checkpointed_and_ended(tool):
    tool("punched_session", action="checkpoint", title="A", summary="one", decisions=["d1"])
    tool("punched_session", action="update", summary="two", decisions=["d2"])
    details = tool("punched_session", action="end").structured["item"]["details"]
    assert (details["title"], details["summary"], details["decisions"]) == ("A", "two", ["d1", "d2"])
    assert details["ended"]


def test_recall_leaves_out_the_log_and_flags_a_cut(tool, file):
    assert tool("punched_recall").structured["exists"] is False
    file.write_text(TIDY)
    plain = tool("punched_recall")
    assert (
        "price bicycles" in plain.text
        and 'timetable\\" import' not in plain.text
        and "importer" not in plain.text
    )
    assert not plain.structured["truncated"] and plain.text.endswith("Write project notes in English.")
    cut = tool("punched_recall", maxSections=2)
    assert "island ferry" in cut.text and "Tech Stack" not in cut.text and "4 more sections" in cut.text
    assert TIDY.rstrip() in tool("punched_recall", includeSessionLog=True).text


def test_recall_is_bounded_and_never_shows_half_a_secret(tool, file):
    padding = "Nothing to see here.\n" * (47_900 // 21)
    file.write_text(TIDY.replace("Booking", f"{padding}{private_key()}\n{padding}")[: 10**6])
    result = tool("punched_recall")
    assert result.structured["truncated"] and len(result.text) < 48_200
    assert private_key().split("\n")[1] not in result.text


@pytest.mark.parametrize(("name", "arguments"), EVERY_CALL)
def test_a_secret_typed_by_hand_is_redacted(tool, file, name, arguments):
    token = github_token()
    file.write_text(TIDY.replace("bicycles", token).replace("ferry.", token).replace("the timetable", token))
    assert token not in repr(tool(name, **arguments))


def test_nothing_of_a_file_that_came_with_a_clone_is_served_until_it_is_trusted(tool, memory, tidy, project):
    git(git_init(project), "add", "pi.md")
    for name, arguments in EVERY_CALL:
        result = tool(name, fails=True, **arguments)
        assert "earmark trust" in result.text and "bicycles" not in repr(result)
    assert tidy.read_text() == TIDY
    memory.backend.personal.set_trust(memory.project, True)
    assert "bicycles" in tool("punched_recall").text


@pytest.mark.parametrize("setting", ["notes.enabled", "notes.llmToolsEnabled"])
def test_switched_off_means_all_four(tool, memory, tidy, setting):
    memory.settings.set(setting, False)
    assert not {t.name for t in TOOLS} & {t.name for t in offered_tools(memory)}
    for name, arguments in EVERY_CALL:
        assert setting in tool(name, fails=True, **arguments).text
    assert tidy.read_text() == TIDY


def test_the_model_is_told_the_language(tool, memory):
    memory.configure("language", "pt")
    assert tool("punched_log", type="task", body="x").text.endswith("Write project notes in Portuguese.")
    assert "Write project notes in Portuguese." in memory.context.preview().text


def test_a_call_that_would_remove_more_than_it_says_is_refused(tool, memory, project):
    tool("punched_log", type="tech", list=["python"])
    memory.notes.set_done(memory.notes.add("todo", "Keep me").id)
    before = (project / "pi.md").read_bytes()
    tool("punched_log", fails=True, type="tech", body="Rust", list=[], replace=True)
    tool("punched_log", fails=True, type="tech", list="", replace=True)
    tool("punched_todo", fails=True, action="clear", id="1")
    assert (project / "pi.md").read_bytes() == before
