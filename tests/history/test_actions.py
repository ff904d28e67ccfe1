"""Commands and edits, in each agent's notation."""

import json
from pathlib import Path

import pytest

from earmark import clock
from earmark.history.diffs import added_lines
from support.sessions import START, conversation
from support.transcripts import (
    ClaudeSession,
    CodexThread,
    Follower,
    GeminiChat,
    OpenCodeDatabase,
    done,
    followed,
    read_all,
    read_one,
    reader_of,
    spoken,
)

ERROR = "press.c:3:1: error: no pulp"
DIFF = "--- a\n+++ b\n@@ -1,2 +1,2 @@\n keep\n-old\n+new"
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n-old\n+new\n*** End Patch"
REFUSAL = "The user doesn't want to proceed with this tool use."


def claude(project):
    session = ClaudeSession(project)
    session.exchange("build it", "Trying.")
    session.run("ls", "a.py")
    session.run("make", ERROR, 2)
    session.result(session.call("Bash", command="rm -r out"), REFUSAL, True)
    session.result(session.call("Edit", file_path="b.py", old_string="x", new_string="y"), "Not found", True)
    hunk = {"oldStart": 1, "oldLines": 2, "newStart": 1, "newLines": 2, "lines": [" keep", "-old", "+new"]}
    call = session.call("Edit", file_path=str(project / "a.py"))
    session.result(call, "Updated.", toolUseResult={"structuredPatch": [hunk], "originalFile": "keep\nold"})
    session.result(session.call("Read", file_path="a.py"), "long " * 2000)
    session.run("earmark search pulp", "what was found")
    session.assistant("Built.")
    return session.path


def codex(project):
    thread = CodexThread(project)
    thread.exchange("build it", "Trying.")
    thread.run("ls", "a.py")
    thread.result(thread.call("exec_command", cmd="make"), "", "running with session ID 7")
    thread.result(thread.call("write_stdin", session_id=7), ERROR, "running with session ID 7")
    thread.result(thread.call("write_stdin", session_id=7), "", "exited with code 2")
    thread.result(thread.call("shell", command=["bash", "-lc", "rm -r out"]), "exec command rejected by user")
    thread.result(
        thread.call("apply_patch", input=PATCH.replace("a.py", "b.py")), "apply_patch verification failed"
    )
    thread.line("response_item", type="custom_tool_call", name="apply_patch", call_id="p", input=PATCH)
    applied = json.dumps({"output": "Done", "metadata": {"exit_code": 0}})
    thread.line("response_item", type="custom_tool_call_output", call_id="p", output=applied)
    thread.assistant("Built.")
    return thread.path


def pi(project, *, is_omp=False):
    folder = Path.home() / ".omp/agent/sessions" if is_omp else None
    session = conversation(project, "build it", "Trying.", folder=folder)

    def call(name, arguments, output, **result):
        session.assistant([{"type": "toolCall", "id": "reused", "name": name, "arguments": arguments}])
        session.say("toolResult", output, toolCallId="reused", **result)

    call("bash", {"command": "ls"}, "a.py")
    call("bash", {"command": "make"}, f"{ERROR}\n\nCommand exited with code 2", isError=True)
    call("bash", {"command": "rm -r out"}, "Command aborted", isError=True)
    call("edit", {"path": "b.py", "edits": [{"oldText": "x", "newText": "y"}]}, "Not found", isError=True)
    call("write", {"path": "xd://mcp__earmark_memory_search", "content": "{}"}, "Found")
    if is_omp:
        call(
            "edit", {"input": "[a.py#0127]\nPUT 2.=2:\n+new"}, "", details={"diff": " 1|keep\n-2|old\n+2|new"}
        )
    else:
        call("edit", {"path": "@a.py", "edits": [{"oldText": "keep\nold", "newText": "keep\nnew"}]}, "Done")
    session.assistant("Built.")
    return session.path


def omp(project):
    return pi(project, is_omp=True)


def gemini(project):
    chat = GeminiChat(project)

    def call(name, arguments, output, status="success", **fields):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {
            "id": f"{name}{arguments}",
            "name": name,
            "args": arguments,
            "status": status,
            "result": result,
        } | fields

    chat.user("build it")
    calls = [
        call("run_shell_command", {"command": "ls"}, "Output: a.py\nProcess Group PGID: 1"),
        call(
            "run_shell_command",
            {"command": "make"},
            f"<untrusted_context>\nOutput: {ERROR}\nExit Code: 2\n</untrusted_context>",
        ),
        call("run_shell_command", {"command": "rm -r out"}, "", "cancelled"),
        call("replace", {"file_path": "b.py"}, "", "error"),
        call("replace", {"file_path": "a.py"}, "", resultDisplay={"fileDiff": DIFF}),
    ]
    first = chat.assistant("Trying.", toolCalls=[each | {"status": "scheduled"} for each in calls])
    chat.write(chat.said[first] | {"toolCalls": calls})
    chat.assistant("Built.")
    return chat.path


def opencode(project):
    database = OpenCodeDatabase()

    def call(tool, arguments, status="completed", **state):
        state |= {"status": status, "input": arguments}
        return {"type": "tool", "tool": tool, "callID": f"{tool}{arguments}", "state": state}

    database.session("s", project)
    database.say_1x("s", "user", "build it")
    database.say_1x(
        "s",
        "assistant",
        "Trying.",
        call("bash", {"command": "ls"}, output="a.py", metadata={"exit": 0}),
        call("bash", {"command": "make"}, output=ERROR, metadata={"exit": 2}),
        call("bash", {"command": "rm -r out"}, "error", error="The user rejected permission"),
        call("edit", {"filePath": "b.py"}, "error", error="Not found"),
        call("edit", {"filePath": str(project / "a.py")}, metadata={"diff": DIFF}),
    )
    database.say_1x("s", "assistant", "Built.")


WRITERS = {"claude": claude, "codex": codex, "pi": pi, "omp": omp, "gemini": gemini, "opencode": opencode}


@pytest.mark.parametrize("agent", WRITERS)
def test_the_same_work_reads_the_same_in_every_agent(project, agent):
    WRITERS[agent](project)
    reader = reader_of(agent)
    (transcript,) = reader.discover()
    reading = reader.read(transcript.key, "")
    looked, failed, _, edit = reading.actions
    whole = reader.whole_actions(transcript.key, [looked.entry, edit.entry, "none such"])

    assert done(reading) == ["ok: ls", "failed: make", "unknown: rm -r out", "edit: a.py"]
    assert [action.excerpt for action in reading.actions] == ["", ERROR, "", "new"]
    assert [action.only_looks for action in reading.actions] == [True, False, False, False]
    assert {action.cwd for action in reading.actions} == {str(project)}
    assert edit.subject == str(project / "a.py")
    assert [message.part for message in reading.messages] == ["prompt", "narration", "answer"]
    assert (reading.skipped, reading.problem) == (0, None)
    assert whole.keys() == {looked.entry, edit.entry}
    assert whole[looked.entry] == "a.py"
    assert whole[edit.entry].splitlines()[-3:] == [" keep", "-old", "+new"]
    assert reader.whole_actions(transcript.key, [failed.entry])[failed.entry].strip() == ERROR


@pytest.mark.parametrize("agent", ["claude", "codex", "pi", "omp"])
def test_following_the_work_equals_reading_it_whole(project, agent):
    follower = followed(agent, WRITERS[agent](project))
    whole = read_one(agent)
    assert follower.messages == whole.messages
    assert list(follower.actions.values()) == whole.actions


def test_a_result_is_paired_without_reading_all_again_and_the_cursor_holds_no_text(project):
    session = ClaudeSession(project)
    session.user("build it")
    call = session.call("Bash", command="make cider")
    follower = Follower("claude", session.path)
    before = follower.catch_up()
    session.result(call, f"Exit code 2\n{ERROR}", True)
    after = follower.catch_up()

    assert (done(before), done(after)) == (["unknown: make cider"], ["failed: make cider"])
    assert after.appended
    assert before.actions[0].id("claude") == after.actions[0].id("claude")
    assert "cider" not in before.cursor


def test_a_result_may_be_written_before_its_call(project):
    session = ClaudeSession(project)
    session.user("look")
    session.result("early", "a.py")
    session.assistant([{"type": "tool_use", "id": "early", "name": "Bash", "input": {"command": "ls"}}])
    assert (done(read_one("claude")), read_one("claude").skipped) == (["ok: ls"], 0)
    assert list(followed("claude", session.path).actions.values()) == read_one("claude").actions


def test_the_added_lines_are_bounded_but_all_there_on_demand(project):
    session, lines = ClaudeSession(project), [f"++ line {number}" for number in range(2000)]
    session.result(session.call("Write", file_path="a.py", content="\n".join(lines)), "Created.")
    (edit,) = read_one("claude").actions
    assert 3900 < len(edit.excerpt) <= 4000
    assert (
        added_lines(reader_of("claude").whole_actions(str(session.path), [edit.entry])[edit.entry]) == lines
    )
    session.path.unlink()
    assert reader_of("claude").whole_actions(str(session.path), [edit.entry]) == {}


def test_each_has_the_place_in_which_it_happened(project):
    session = ClaudeSession(project)
    session.user("start")
    session.fields |= {"cwd": "\\\\wsl.localhost\\Ubuntu\\srv\\shop", "gitBranch": "fix"}
    session.run("make")
    session.user("on", cwd="C:\\Users\\dev\\shop")
    reading = read_one("claude")
    places = [(each.cwd, each.branch) for each in (*reading.messages, *reading.actions)]
    assert places == [(str(project), "main"), ("/mnt/c/Users/dev/shop", "fix"), ("/srv/shop", "fix")]


def test_codex_moves_with_its_turns_and_a_commands_folder(project):
    thread = CodexThread(project)
    thread.user("start")
    thread.line("turn_context", cwd="/srv/shop")
    thread.user("on")
    thread.call("exec_command", cmd="make", workdir="lib")
    reading = read_one("codex")
    assert [each.cwd for each in (*reading.messages, *reading.actions)] == [
        str(project),
        "/srv/shop",
        "/srv/shop/lib",
    ]


def test_codexs_events_give_real_diffs_late_exit_codes_and_commands_run_from_a_script(project):
    thread = CodexThread(project)
    thread.user("go")
    patch = thread.call("apply_patch", input=PATCH)
    changes = {
        "/srv/a.py": {"type": "update", "unified_diff": DIFF},
        "/srv/n.py": {"type": "add", "content": "x\n"},
    }
    thread.line(
        "event_msg", type="item_completed", item={"type": "FileChange", "id": patch, "changes": changes}
    )
    thread.result(patch, "Success. Updated")
    slow = thread.call("exec_command", cmd="make")
    thread.result(slow, "", "running with session ID 7")
    thread.line("event_msg", type="exec_command_end", call_id=slow, exit_code=2, aggregated_output=ERROR)
    item = {"type": "CommandExecution", "id": "inner", "command": ["sh", "-c", "date"], "exit_code": 0}
    thread.line("event_msg", type="item_completed", item=item)

    reading = read_one("codex")
    assert done(reading) == ["edit: a.py", "edit: n.py", "failed: make", "ok: date"]
    assert [action.excerpt for action in reading.actions] == ["new", "x", ERROR, ""]
    assert list(followed("codex", thread.path).actions.values()) == reading.actions


def test_a_forks_copy_of_an_action_is_the_same_action(project):
    parent = CodexThread(project)
    fork = CodexThread(project, time=START + clock.HOUR, forked_from_id=parent.id)
    for thread in (parent, fork):
        thread.user("build it")
        thread.result(thread.call("exec_command", "same", cmd="make"), "", "exited with code 0")
    first, second = read_all("codex")
    assert first.actions == second.actions


def test_a_rewind_or_a_rollback_abandons_actions_too(project):
    session, thread = ClaudeSession(project), CodexThread(project)
    for log in (session, thread):
        log.user("first")
        kept = log.run("make one")
        log.user("second")
        log.run("make two")
        log.leaf = kept
    session.user("again")
    thread.line("event_msg", type="thread_rolled_back", num_turns=1)
    assert done(read_one("claude")) == done(read_one("codex")) == ["ok: make one", "[ok: make two]"]


def test_an_undo_in_a_fork_of_opencode_goes_by_position(project):
    database = OpenCodeDatabase()
    database.session("s", project, table="session_v2")
    for number in (4, 20, 132):
        database.insert(
            "session_message",
            f"msg_X_{number}",
            "s",
            "user",
            number,
            START,
            json.dumps({"text": str(number)}),
        )
    database.connection.execute("UPDATE session_v2 SET revert = ?", ['{"messageID": "msg_X_132"}'])
    assert spoken(read_one("opencode")) == ["user: 4", "user: 20", "[user: 132]"]


def test_damaged_unknown_and_unpaired_records_are_counted_and_cost_nothing_else(project):
    session = ClaudeSession(project)
    session.user("half a pair \ud83d")
    session.call("Write", file_path="never.py", content="x")
    session.result("of no call", "output")
    session.write({"type": "of-the-future"})
    with session.path.open("a") as file:
        file.write('{"type": "user", "message": {"cont\n')
    session.user("go on")
    session.run("make \udc00")

    reading = read_one("claude")
    assert spoken(reading) == ["user: half a pair \ud83d", "user: go on"]
    assert (done(reading), reading.skipped) == (["ok: make \udc00"], 4)


@pytest.mark.parametrize("agent, log", [("claude", ClaudeSession), ("codex", CodexThread)])
def test_a_record_that_follows_a_cut_one_on_its_line_is_read(project, agent, log):
    session = log(project)
    session.exchange("start", "Started.")
    with session.path.open("a") as file:
        file.write('{"type":"user","message":{"content":[{"type":"text","text":"half')
    session.run("make", "no pulp", 2)

    reading = read_one(agent)
    follower = followed(agent, session.path)

    assert (done(reading), reading.skipped) == (["failed: make"], 1)
    assert list(follower.actions.values()) == reading.actions


def test_a_handoff_names_the_files_that_subagents_edited(memory, project):
    session = ClaudeSession(project)
    session.user("Add dark mode")
    session.edit(project / "main.css", "a", "b")
    subagent = ClaudeSession(project, file=f"{session.id}/subagents/agent-1.jsonl", time=session.time)
    subagent.edit(project / "dark.css", "a", "b")
    session.time = subagent.time
    session.assistant("Done.")
    assert memory.handoffs.save().text.endswith("Files touched: main.css, dark.css")


def test_oh_my_pis_subagents_are_read_as_such(project):
    parent = omp(project)
    child = conversation(project, "Count the zebras", "Three.", folder=project / "scratch")
    parent.with_suffix("").mkdir()
    moved = child.path.rename(parent.with_suffix("") / "Counter.jsonl")
    reading = reader_of("omp").read(str(moved), "")
    assert len(read_all("omp")) == 2
    assert reader_of("omp").subagent_keys(str(parent)) == [str(moved)]
    assert {(message.role, message.part) for message in reading.messages} == {("assistant", "subagent")}


@pytest.mark.parametrize(
    "command",
    ["make pulp && earmark search pear", "earmark search pear | head; make", "earmark todo || make"],
)
def test_a_command_that_also_runs_earmark_is_kept_without_its_output(project, command):
    session = ClaudeSession(project)
    session.run(command, "Error: what was found", exit_code=2)

    (action,) = read_one("claude").actions
    whole = reader_of("claude").whole_actions(str(session.path), [action.entry])[action.entry]

    assert (action.subject, action.status, action.excerpt) == (command, "failed", "")
    assert not whole
