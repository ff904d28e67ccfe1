import sqlite3
from contextlib import closing
from itertools import count

import pytest

from earmark.history.model import Step
from support.recorded import append, recorded
from support.transcripts import Follower, done, followed, read_one, reader_of, spoken

RUNNING = "collecting\n<command with shellId: 7 is still running after 30 seconds. Use read_bash.>"
_numbers = count()


def event(kind, /, **data):
    return {"type": kind, "data": data, "id": f"event-{next(_numbers)}", "timestamp": "2027-01-01T10:00:00Z"}


def tool(name, arguments, output):
    id_ = f"call-{next(_numbers)}"
    return (
        event("tool.execution_start", toolCallId=id_, toolName=name, arguments=arguments),
        event("tool.execution_complete", toolCallId=id_, success=True, result={"content": output}),
    )


@pytest.fixture
def log(project):
    return recorded("copilot-scripted", project)


def test_a_resumed_run_with_a_failure_edits_and_a_subagent(log, project):
    reading = read_one("copilot")
    assert [(message.part, message.text) for message in reading.messages] == [
        ("prompt", "Make the pelican parser stricter"),
        ("narration", "Let me try."),
        ("answer", "It failed."),
        ("prompt", "Second prompt"),
        ("subagent", "Count the herons"),
        ("subagent", "Counting."),
        ("subagent", "Two herons."),
        ("answer", "It failed."),
    ]
    assert [(action.status, action.excerpt, action.by_subagent) for action in reading.actions] == [
        ("failed", "Error: no pelican", False),
        (None, "a = 1\nb = 2", False),
        (None, "a = 5", False),
        ("ok", "", True),
    ]
    assert reading.conversation[:5] == ("copilot", log.parent.name, str(project), None, "main")
    assert (reading.skipped, reading.problem, len(reading.commit)) == (0, None, 40)


def test_whole_output_and_diffs_are_read_when_asked_for(log):
    command, _, edit, _ = read_one("copilot").actions
    whole = reader_of("copilot").whole_actions(str(log), [command.entry, edit.entry])
    assert whole[command.entry] == "Error: no pelican"
    assert "@@ -1,3 +1,3 @@\n-a = 1\n+a = 5\n" in whole[edit.entry]


def test_refusals_and_answers_are_the_persons_and_plans_and_autopilot_are_not(project):
    recorded("copilot-interactive", project)
    reading = read_one("copilot")
    assert [message.text for message in reading.messages if message.role == "user"] == [
        "Remove the file",
        "No, keep the file please",
        "Second thing",
        "Ask me",
        "A stork",
        "feed the birds",
    ]
    assert {"assistant: Which bird?", "assistant: # Plan\n1. Feed the stork"} < set(spoken(reading))
    assert done(reading) == ["unknown: rm p.py"]
    assert reading.extras.summary.text == "The parser was made stricter."
    assert reading.skipped == 0


@pytest.mark.parametrize("name", ["copilot-scripted", "copilot-interactive"])
def test_a_growing_log_reads_as_a_whole_one(project, name):
    log = recorded(name, project)
    follower = followed("copilot", log)
    whole = read_one("copilot")
    append(log, event("user.message", content="One more"))
    assert follower.messages == whole.messages
    assert list(follower.actions.values()) == whole.actions
    assert follower.catch_up().appended


def test_a_rewind_cuts_the_log(log):
    before, follower = log.read_text(), Follower("copilot", log)
    append(log, event("user.message", content="Wrong turn"))
    follower.catch_up()
    log.write_text(before)
    append(log, event("session.info", infoType="rewind"), event("user.message", content="The right turn"))
    follower.catch_up()
    assert [message.text for message in follower.messages[-2:]] == ["It failed.", "The right turn"]


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("name: Bird work", "Bird work"),
        ("name: 'Birds: the stork''s turn'\r", "Birds: the stork's turn"),
        ('summary: "Birds \\"again\\""', 'Birds "again"'),
        ("name: Make the pelican par...", None),
        ("name: |-\n  Make the", None),
    ],
)
def test_its_title_is_beside_the_log_unless_that_only_repeats_the_prompt(log, line, title):
    follower = Follower("copilot", log)
    follower.catch_up()
    (log.parent / "workspace.yaml").write_text(f"client_name: github/cli\n{line}\nuser_named: true\n")
    append(log, event("session.shutdown"))
    assert follower.catch_up().conversation.name == title


@pytest.mark.parametrize(
    ("ending", "excerpt"),
    [
        (tool("read_bash", {"shellId": "7"}, "1 failed\n<exited with exit code 1>"), "collecting\n1 failed"),
        ([event("system.notification", kind={"shellId": "7", "exitCode": 1})], "collecting"),
    ],
)
def test_a_slow_commands_failure_is_known_when_it_ends(log, ending, excerpt):
    append(log, *tool("bash", {"command": "pytest"}, RUNNING))
    unfinished = read_one("copilot").actions[-1]
    append(log, *ending)
    ended = followed("copilot", log).actions[unfinished.entry]
    assert unfinished.status == "unknown"
    assert (ended.status, ended.excerpt) == ("failed", excerpt)


def test_what_a_hook_adds_to_a_result_is_no_output(log):
    output = "boom\n<shellId: 1 completed with exit code 2>\n\nA hook says: beware"
    append(log, *tool("bash", {"command": "make"}, output))
    assert read_one("copilot").actions[-1].excerpt == "boom"


def test_a_patch_edits_each_of_its_files_and_a_view_none(log):
    patch = (
        "*** Begin Patch\n*** Add File: a.py\n+one\n*** Update File: b.py\n@@\n-two\n+three\n*** End Patch"
    )
    append(log, *tool("apply_patch", patch, "Done"))
    append(log, *tool("str_replace_editor", {"command": "view", "path": "c.py"}, "1. four"))
    assert done(read_one("copilot"))[4:] == ["edit: a.py", "edit: b.py"]


def test_each_message_has_the_place_in_which_it_was_said(log, project):
    append(log, event("session.context_changed", cwd=f"{project}/web", branch="topic"))
    append(log, event("user.message", content="Over here"))
    first, *_, last = followed("copilot", log).messages
    assert (first.cwd, first.branch) == (str(project), "main")
    assert (last.cwd, last.branch) == (f"{project}/web", "topic")
    assert read_one("copilot").conversation.cwd == str(project)


def test_skills_are_not_typed_and_a_steering_prompt_is(log):
    start, complete = tool("bash", {"command": "make"}, "<exited with exit code 0>")
    append(log, event("user.message", content="How to fill in forms", source="skill-pdf"), start)
    append(log, event("user.message", content="Use two jobs", delivery="steering"), complete)
    append(log, event("session.task_complete", summary="It is built."))
    reading = read_one("copilot")
    assert spoken(reading)[8:] == ["user: Use two jobs", "assistant: It is built."]
    assert (done(reading)[-1], reading.skipped) == ("ok: make", 0)


def test_its_own_list_of_things_to_do_is_in_a_database(log):
    with closing(sqlite3.connect(log.parent / "session.db")) as database, database:
        database.execute("CREATE TABLE todos (id, title, status)")
        database.execute("INSERT INTO todos VALUES ('a', 'Write tests', 'pending')")
    assert read_one("copilot").extras.steps == [Step("Write tests", "pending")]


def test_unknown_and_unpaired_events_are_counted(log):
    append(log, event("assistant.speech", text="Hello"), event("user.message", text="Hello"))
    append(log, tool("bash", {"command": "make"}, "")[1], event("session.something_new"))
    reading = read_one("copilot")
    assert (len(reading.messages), reading.skipped) == (8, 3)
