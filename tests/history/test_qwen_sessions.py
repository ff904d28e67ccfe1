from itertools import count

import pytest

from earmark.history.model import Step
from support.recorded import append, recorded
from support.transcripts import done, followed, read_all, read_one, reader_of, spoken

_numbers = count()


def record(kind, *parts, **fields):
    return {"uuid": f"record-{next(_numbers)}", "type": kind, "message": {"parts": parts}, **fields}


def call(name, /, **arguments):
    return record("assistant", {"functionCall": {"id": "call", "name": name, "args": arguments}})


def result(**response):
    return record("tool_result", {"functionResponse": {"id": "call", "response": response}})


@pytest.fixture
def log(project):
    return recorded("qwen-scripted", project)


def test_a_run_with_a_failure_and_edits(log, project):
    reading = read_one("qwen")
    edit = reading.actions[-1]
    assert [(message.part, message.text) for message in reading.messages] == [
        ("prompt", "Make the pelican parser stricter"),
        ("narration", "Let me try."),
        ("answer", "It failed."),
    ]
    assert done(reading) == ["failed: echo 'Error: no pelican'; exit 3", "edit: p.py", "edit: p.py"]
    whole = reader_of("qwen").whole_actions(str(log), [edit.entry])
    assert "@@ -1,2 +1,2 @@\n-a = 1\n+a = 5\n" in whole[edit.entry]
    assert reading.conversation[:5] == ("qwen", "212b3795", str(project), None, "main")
    assert (reading.skipped, reading.problem) == (0, None)


def test_a_subagent_has_a_transcript_of_its_own(log, project):
    path = recorded("qwen-subagent", project)
    reader = reader_of("qwen")
    _, reading = read_all("qwen")
    assert reader.subagent_keys(str(log)) == [str(path)]
    assert {message.part for message in reading.messages} == {"subagent"}
    assert done(reading) == ["ok: wc -l p.py"]
    assert reader.resume_command(str(path), reading.conversation) == ["qwen", "--resume", "212b3795"]


def test_files_commands_answers_a_title_a_rewind_and_a_compaction(project):
    recorded("qwen-interactive", project)
    reading = read_one("qwen")
    assert [line for line in spoken(reading) if "user: " in line] == [
        "user: Explain @p.py briefly",
        "user: /inspect the parser",
        "user: Ask me",
        "user: Ask me again",
        "user: Stork",
        "[user: Wrong turn]",
        "user: Right turn",
        "user: After that",
    ]
    assert done(reading) == ["unknown: sleep 4", "ok: rm p.py"]
    assert (reading.conversation.name, reading.skipped) == ("Bird work", 0)
    assert reading.extras.summary.text == "The parser was made stricter."


@pytest.mark.parametrize("name", ["qwen-scripted", "qwen-interactive", "qwen-subagent"])
def test_a_growing_transcript_reads_as_a_whole_one(project, name):
    log = recorded(name, project)
    follower = followed("qwen", log)
    whole = read_one("qwen")
    append(log, record("user", {"text": "One more"}))
    assert follower.messages == whole.messages
    assert list(follower.actions.values()) == whole.actions
    assert follower.catch_up().appended


def test_without_hooks_a_prompt_is_told_from_what_was_added_to_it(project):
    log = recorded("qwen-interactive", project)
    expected = spoken(read_one("qwen"))
    log.write_text(log.read_text().replace("displayText", "unused"))
    assert spoken(read_one("qwen")) == expected


def test_only_what_a_person_typed_is_theirs(log):
    shown = {"displayText": "See [Pasted Content 2000 chars]"}
    append(
        log,
        record("user", {"text": "<system-reminder>Plan.</system-reminder>"}, {"text": "Plan it"}),
        record("user", {"text": "See this trace"}, systemPayload=shown),
        record("user", {"text": "A task has ended"}, subtype="notification"),
        record("user", {"text": "Go on to the goal"}, provenance="goal_runtime"),
        call("run_shell_command", command="make"),
        record(
            "user", {"text": "Note: x"}, subtype="mid_turn_user_message", systemPayload={"displayText": "x"}
        ),
        result(output="Output: built\nExit Code: 0"),
        record("assistant", {"text": "Hmm", "thought": True}, {"text": "Done."}),
    )
    reading = read_one("qwen")
    assert spoken(reading)[3:] == ["user: Plan it", "user: See this trace", "user: x", "assistant: Done."]
    assert (done(reading)[-1], reading.skipped) == ("ok: make", 0)


def test_a_failure_is_read_from_its_text_without_what_our_hook_added(log, project):
    text = "Command: make\nDirectory: web\nOutput: boom\nError: (none)\nExit Code: 2\nSignal: (none)"
    append(log, call("run_shell_command", command="make", directory="web"))
    append(log, result(error=f"{text}\n\n&lt;memory&gt;\nBeware\n&lt;/memory&gt;"))
    action = read_one("qwen").actions[-1]
    assert (action.status, action.excerpt, action.cwd) == ("failed", "boom", f"{project}/web")


def test_a_failed_edit_is_none(log):
    append(log, call("edit", file_path="q.py", old_string="a", new_string="b"), result(error="Not found"))
    assert "edit: q.py" not in done(read_one("qwen"))


def test_plans_and_steps(log):
    todos = [{"content": "Feed the stork", "status": "pending"}]
    append(log, call("exit_plan_mode", plan="# Feed"), call("exit_plan_mode", plan="# Feed"))
    append(log, call("tool_call", name="todo_write", arguments={"todos": todos}))
    reading = read_one("qwen")
    assert spoken(reading)[3:] == ["assistant: # Feed"]
    assert reading.extras.steps == [Step("Feed the stork", "pending")]


def test_unknown_and_unpaired_records_are_counted(log):
    append(log, record("speech", {"text": "Hello"}), record("assistant"), result(output="late"))
    reading = read_one("qwen")
    assert (len(reading.messages), reading.skipped) == (3, 3)


def test_moved_and_archived_transcripts_are_read_and_ledgers_are_not(log, home, monkeypatch):
    moved = home / "runtime/projects/app/chats/archive/old.jsonl"
    moved.parent.mkdir(parents=True)
    moved.write_text(log.read_text())
    log.with_suffix(".ledger.jsonl").touch()
    monkeypatch.setenv("QWEN_RUNTIME_DIR", str(home / "runtime"))
    readings = [reading for reading in read_all("qwen") if reading.conversation or reading.problem]
    assert [reading.conversation.session for reading in readings] == ["212b3795", "old"]


@pytest.mark.parametrize(("name", "is_scripted"), [("qwen-scripted", True), ("qwen-interactive", False)])
def test_a_headless_run_is_scripted(project, name, is_scripted):
    recorded(name, project)
    assert read_one("qwen").extras.is_scripted == is_scripted
