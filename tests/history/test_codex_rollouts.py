import json
import os
import sqlite3
from contextlib import closing

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from earmark import clock
from support.sessions import START
from support.transcripts import (
    CodexThread,
    Follower,
    followed,
    read_all,
    read_one,
    reader_of,
    spawned_by,
    spoken,
)

LATER = START + clock.HOUR
FORMS = [("item",), ("event",), ("model",), ("model", "item"), ("event", "model"), ("model", "event", "item")]


@pytest.mark.parametrize("forms", FORMS, ids="+".join)
def test_each_message_is_read_once_in_whichever_forms_it_is_written(project, forms):
    thread = CodexThread(project, forms=forms)
    thread.say("developer", "Follow the rules", "model")
    for added in (
        "# AGENTS.md instructions for x",
        "<environment_context>x",
        "<turn_aborted>x</turn_aborted>",
        "Warning: apply_patch was requested via exec_command. Use the tool instead.",
    ):
        thread.say("user", added, "model")
    thread.exchange("go on", "ok")
    thread.line("response_item", type="function_call_output", output="text")
    thread.assistant("ok")
    thread.line("compacted", message="a recap")
    thread.line("of_the_future", type="unknown")
    thread.exchange("go on", "<b>ok</b>")

    reading = read_one("codex")
    assert spoken(reading) == [
        "user: go on",
        "assistant: ok",
        "assistant: ok",
        "user: go on",
        "assistant: <b>ok</b>",
    ]
    assert reading.conversation == ("codex", thread.id, str(project), None, "main")
    assert reader_of("codex").resume_command("", reading.conversation) == ["codex", "resume", thread.id]


def test_the_event_wins_where_the_model_saw_more(project):
    thread = CodexThread(project)
    thread.user("# Context from my IDE setup:\n## Open tabs: a.py\n## My request for Codex:\nFix it\n")
    thread.say("assistant", "Fixed.<oai-mem-citation>a</oai-mem-citation>", "model")
    thread.say("assistant", "Fixed.", "event")
    thread.say("assistant", "Tested.", "item")
    thread.say("assistant", "Tested.<oai-mem-citation>b</oai-mem-citation>", "model")
    assert spoken(read_one("codex")) == ["user: Fix it", "assistant: Fixed.", "assistant: Tested."]


@given(
    st.sampled_from(FORMS), st.lists(st.sampled_from(["user", "assistant", "undo"]), max_size=8), st.data()
)
def test_following_a_rollout_equals_reading_it_whole(project, forms, steps, data):
    thread = CodexThread(project, forms=forms)
    for step in steps:
        if step == "undo":
            thread.line("event_msg", type="thread_rolled_back", num_turns=1)
        else:
            thread.say(step, data.draw(st.sampled_from(["ok", "ok then", "no"])))
    follower = followed("codex", thread.path)
    assert follower.messages == reader_of("codex").read(follower.key, "").messages
    assert len(follower.messages) == len(steps) - steps.count("undo")


def test_a_new_turn_is_read_without_the_old_ones(project):
    thread = CodexThread(project)
    thread.exchange("one", "1")
    follower = Follower("codex", thread.path)
    follower.catch_up()
    thread.exchange("two", "2")
    assert spoken(follower.catch_up()) == ["user: two", "assistant: 2"]


def test_rolled_back_turns_are_marked(project):
    thread = CodexThread(project)
    for turn in "abc":
        thread.exchange(turn, turn.upper())
    thread.line("event_msg", type="thread_rolled_back", num_turns=2)
    thread.user("d")
    assert [message.text for message in read_one("codex").messages if not message.abandoned] == [
        "a",
        "A",
        "d",
    ]


def test_a_revert_in_a_later_file_marks_what_it_undid(project):
    thread = CodexThread(project)
    thread.exchange("kept", "yes")
    base = {"thread_id": thread.id, "end_ordinal_exclusive": thread.ordinal}
    thread.exchange("undone", "no")
    (before,) = reader_of("codex").discover()
    CodexThread(project, thread=thread.id, suffix="_next", time=LATER, history_base=base).user("kept")

    first, second = read_all("codex")
    assert spoken(first) == ["user: kept", "assistant: yes", "[user: undone]", "[assistant: no]"]
    assert (spoken(second), second.conversation.session) == (["user: kept"], thread.id)
    assert second.messages[0].time > LATER
    assert before not in reader_of("codex").discover()


def test_copies_in_forks_and_subagents_get_their_first_time_back(project):
    parent = CodexThread(project)
    parent.exchange("question", "answer")
    fork = CodexThread(project, time=LATER, forked_from_id=parent.id)
    child = CodexThread(project, time=LATER + clock.HOUR, source=spawned_by(fork))
    for copier in (fork, child):
        copier.line("session_meta", id=parent.id, cwd="/elsewhere")
        copier.exchange("question", "answer")
    fork.user("question")
    child.exchange("a task", "done")

    original, forked, delegated = ([message[1:5] for message in one.messages] for one in read_all("codex"))
    assert forked[:2] == delegated[:2] == original
    assert forked[2] not in original
    assert [(role, text) for role, _, text, _ in delegated[2:]] == [
        ("assistant", "a task"),
        ("assistant", "done"),
    ]
    assert [one.conversation.session for one in read_all("codex")] == [parent.id, fork.id, child.id]


def test_threads_that_name_each_other_as_parent_are_still_read(project):
    CodexThread(project, thread="a", forked_from_id="b").user("one")
    CodexThread(project, thread="b", forked_from_id="a").user("two")
    assert [spoken(reading) for reading in read_all("codex")] == [["user: one"], ["user: two"]]


def test_a_guardians_thread_is_passed_over(project):
    CodexThread(project, source={"subagent": {"other": "guardian"}}).exchange(
        "The transcript so far", "allow"
    )
    assert (read_one("codex").conversation, read_one("codex").problem) == (None, None)


def test_compressed_and_archived_files_are_read_and_a_plain_twin_wins(home, project, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    thread = CodexThread(project, root=home / "moved")
    thread.user("archived")
    archive = home / "moved/archived_sessions" / f"{thread.path.name}.zst"
    archive.parent.mkdir()
    archive.write_bytes(b"".join(map(zstandard.compress, thread.path.read_bytes().splitlines(keepends=True))))
    thread.user("resumed")
    assert spoken(read_one("codex")) == ["user: archived", "user: resumed"]
    thread.path.unlink()
    assert spoken(read_one("codex")) == ["user: archived"]
    archive.write_bytes(b"not zstd")
    assert read_one("codex").problem


def test_a_compressed_file_that_is_cut_short_is_reported(project):
    thread = CodexThread(project)
    thread.exchange("whole", os.urandom(200_000).hex())
    packed = zstandard.compress(thread.path.read_bytes())
    thread.path.rename(f"{thread.path}.zst").write_bytes(packed[: len(packed) // 3])
    reading = read_one("codex")
    assert spoken(reading) == ["user: whole"] and "cut short" in reading.problem


def test_a_name_comes_from_the_index_else_an_event_else_the_database(home, project):
    thread = CodexThread(project)
    thread.user("prompt")
    with closing(sqlite3.connect(home / ".codex/state_5.sqlite", isolation_level=None)) as database:
        database.execute("CREATE TABLE threads (id, title, first_user_message)")
        database.execute("INSERT INTO threads VALUES (?, 'From the database', 'prompt')", (thread.id,))
    assert read_one("codex").conversation.name == "From the database"
    thread.line("event_msg", type="thread_name_updated", thread_name="From an event")
    assert read_one("codex").conversation.name == "From an event"
    (before,) = reader_of("codex").discover()
    (home / ".codex/session_index.jsonl").write_text(json.dumps({"id": thread.id, "thread_name": "Renamed"}))
    assert read_one("codex").conversation.name == "Renamed"
    assert before not in reader_of("codex").discover()


def test_the_first_layout_had_no_envelopes(project):
    thread = CodexThread(project)
    thread.path.unlink()
    thread.write({"id": thread.id, "timestamp": clock.to_iso(START), "instructions": None})
    thread.write({"record_type": "state"})
    for text in (f"<environment_context><cwd>{project}</cwd></environment_context>", "hello"):
        thread.write({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]})
    reading = read_one("codex")
    assert (spoken(reading), reading.conversation.cwd) == (["user: hello"], str(project))
    assert reading.messages[0].time == START


def test_the_sample_transcripts_are_read(home, samples):
    (home / ".codex").mkdir()
    (home / ".codex/sessions").symlink_to(samples / "transcripts/codex")
    child, root, record_types, rich, tools = read_all("codex")
    assert {message.role for message in child.messages} == {"assistant"}
    assert [len(reading.messages) for reading in (root, rich, tools)] == [2, 1, 13]
    assert spoken(record_types)[:2] == ["user: List the files", "assistant: Found 2 files."]
