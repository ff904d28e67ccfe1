"""Recall at a tool call, through the hook that the agents run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from earmark.system.paths import Paths
from earmark_agent import tool_events
from earmark_agent.connect import installer
from earmark_agent.connect.plan import apply
from earmark_agent.hooks import answer
from support.doors import ask, run
from support.mistakes import ERROR, LESSON, slip
from support.projects import add_submodule, remember
from support.transcripts import ClaudeSession
from support.world import EARMARK, git, git_init

FACT = "Amounts are whole cents, never floats"
KEY = "mistake:wrap/bun/unknown"
FAILURE = {
    "tool_name": "Bash",
    "tool_input": {"command": "wrap bun run lint"},
    "error": f"Exit code 2\n{ERROR}",
}


@pytest.fixture
def cited(project, memory):
    (project / "src").mkdir()
    (project / "src/money.py").write_text("CENTS = 100\n")
    (project / "src/other.py").write_text("pass\n")
    return memory.records.remember(FACT, files=["src/money.py"]).item


def event(name="PostToolUse", **fields):
    return {"hook_event_name": name, "session_id": "one", "cwd": os.getcwd(), **fields}


def reading(path="src/money.py", **fields):
    return event(tool_name="Read", tool_input={"file_path": path}, **fields)


def told(fields, agent="claude"):
    """As the hook's process goes about it, which asks the cues first."""
    if tool_events.is_of_call(fields) and tool_events.is_ruled_out(agent, fields):
        return ""
    output = answer(agent, fields)
    if not output:
        return ""
    if agent == "copilot":
        assert list(output) == ["additionalContext"]
        return output["additionalContext"]
    assert list(output) == ["hookSpecificOutput"]
    assert list(output["hookSpecificOutput"]) == ["hookEventName", "additionalContext"]
    assert output["hookSpecificOutput"]["hookEventName"] == fields["hook_event_name"]
    return output["hookSpecificOutput"]["additionalContext"]


def test_a_file_brings_its_records_once_in_a_conversation(cited):
    assert told(reading("src/other.py")) == ""
    assert FACT in told(reading())
    assert told(reading()) == ""
    assert told(event("UserPromptSubmit", prompt="Are amounts whole cents or floats?")) == ""
    assert FACT in told(reading(session_id="two"))
    assert FACT in told(reading(agent_id="a subagent of the first"))


def test_a_file_of_a_submodule_brings_its_records_in_that_ones_worktree(project, home):
    module, tree = add_submodule(git_init(project), "libs/till"), home / "tree"
    git(module, "worktree", "add", "-q", tree)
    for folder in (module, tree):
        (folder / "money.py").write_text("CENTS = 100\n")
    remember(module, FACT, files=["money.py"])
    assert FACT in told(reading("money.py", cwd=str(tree)))


def test_a_compaction_lets_it_be_told_again(cited):
    told(reading())
    told(event("SessionStart", source="compact"))
    assert FACT in told(reading())


def test_what_was_briefed_or_recalled_or_instructed_is_not_told(project, cited):
    assert FACT in told(event("UserPromptSubmit", prompt="Are amounts whole cents or floats?"))
    assert told(reading()) == ""

    (project / "CLAUDE.md").write_text(f"- {FACT}\n")
    assert told(reading(session_id="instructed")) == ""

    (project / "CLAUDE.md").unlink()
    run("record", "pin", cited.id)
    assert FACT in told(event("SessionStart", session_id="briefed"))
    assert told(reading(session_id="briefed")) == ""


@pytest.mark.parametrize(
    ("command", "is_read"),
    [
        ("cat src/money.py", True),
        ("sed -n '1,80p' src/money.py", True),
        ("cd src && nl -ba './money.py' | head -20", True),
        ("rtk cat src/other.py src/money.py", True),
        ("git add src/money.py; cat src/other.py", False),
        ("cat src/other.py > src/money.py", False),
        ("cat money.py", False),
    ],
)
def test_a_shell_reads_files_too(cited, command, is_read):
    text = told(event(tool_name="Bash", tool_input={"command": command}, tool_response="1"), "codex")
    assert (FACT in text) == is_read


@pytest.mark.parametrize(
    ("agent", "name", "tool", "result"),
    [
        ("claude", "PostToolUseFailure", "Bash", {"error": f"Exit code 2\n{ERROR}"}),
        ("claude", "PostToolUse", "Bash", {"tool_response": {"stdout": ERROR, "stderr": ""}}),
        ("codex", "PostToolUse", "Bash", {"tool_response": ERROR}),
        ("gemini", "AfterTool", "run_shell_command", {"tool_response": {"llmContent": f"Output: {ERROR}"}}),
        ("qwen", "PostToolUseFailure", "run_shell_command", {"error": f"Command: x\nOutput: {ERROR}"}),
        ("copilot", "PostToolUse", "Bash", {"tool_result": {"text_result_for_llm": ERROR}}),
        ("opencode", "called", "bash", {"tool_response": ERROR}),
    ],
)
def test_a_failure_brings_its_lesson(memory, agent, name, tool, result):
    memory.records.remember(LESSON, kind="lesson", key=KEY)
    call = event(name, tool_name=tool, tool_input={"command": "wrap bun run lint"})
    assert told(call, agent) == ""
    assert LESSON in told(call | result, agent)
    assert told(call | result, agent) == ""


def test_what_an_agent_keeps_inside_a_result_is_not_indexed(project, memory):
    memory.records.remember(LESSON + " Mind that." * 60, kind="lesson", key=KEY)
    added = told(event("PostToolUseFailure", **FAILURE))
    ClaudeSession(project).run("wrap bun test | tail", f"{ERROR}\n\n{added}", exit_code=0)
    [failure] = ask("search", "is:failed")
    assert failure["text"] == f"wrap bun test | tail\n{ERROR}"


def test_only_an_accepted_lesson_is_told(project):
    slip(project, 1)
    slip(project, 2)
    [suggestion] = ask("inbox")
    assert told(event("PostToolUseFailure", **FAILURE)) == ""
    run("inbox", "accept", suggestion["id"])
    assert LESSON in told(event("PostToolUseFailure", **FAILURE))


def test_a_first_global_lesson_is_noticed_at_once():
    assert told(event("PostToolUseFailure", **FAILURE)) == ""
    run("remember", "--global", "--key", KEY, LESSON)
    assert LESSON in told(event("PostToolUseFailure", **FAILURE))


def test_the_cues_follow_every_change(project, memory, cited):
    told(reading())
    assert tool_events.is_ruled_out("claude", reading())
    assert tool_events.is_ruled_out("claude", reading("src/other.py"))

    second = memory.records.remember("Refunds round half up", files=["src/money.py", "src/other.py"]).item
    text = told(reading())
    assert second.text in text
    assert FACT not in text

    run("forget", second.id, "--yes")
    assert told(reading("src/other.py", session_id="two")) == ""

    run("config", "workspace.dbPath", "elsewhere.sqlite")
    assert told(reading(session_id="three")) == ""
    run("remember", "It is kept elsewhere", "--file", "src/other.py")
    assert "kept elsewhere" in told(reading("src/other.py", session_id="three"))


def test_damaged_cues_are_made_anew_and_hold_no_words(cited):
    told(reading())
    for file in (Paths.of_user().cache / "cues").iterdir():
        assert "money" not in file.read_text()
        file.write_text('{"stamps": 3')
    assert FACT in told(reading(session_id="two"))


def test_a_tracked_database_tells_nothing_until_it_is_trusted(project, cited):
    git_init(project)
    git(project, "add", "--force", ".pi/memory/earmark.sqlite")
    assert told(reading()) == ""
    run("trust")
    assert FACT in told(reading())


def test_a_turn_keeps_to_the_budget_and_leaves_room_for_a_lesson(project, memory):
    memory.settings.set("workspace.maxInjectedChars", 3000)
    memory.records.remember(LESSON, kind="lesson", key=KEY)
    for number in range(8):
        (project / f"{number}.py").write_text("pass\n")
        memory.records.remember(f"Rule {number}: " + f"word{number} " * 60, files=[f"{number}.py"])

    texts = [told(reading(f"{number}.py")) for number in range(8)]
    texts.append(told(event("PostToolUseFailure", **FAILURE)))
    assert 2000 < len("".join(texts)) <= 3000
    assert texts[7] == ""
    assert LESSON in texts[8]

    told(event("UserPromptSubmit", prompt="Go on"))
    assert "Rule 7" in told(reading("7.py"))


@pytest.mark.parametrize("name", ["größe 1.py", 'say "hi".py'])
def test_an_odd_name_is_found_and_a_secret_is_redacted(project, memory, name):
    (project / name).write_text("pass\n")
    token = "ghp_" + "a1B2c3" * 6
    record = memory.records.remember("It signs in", files=[name]).item
    with memory.backend.table.changing(record) as row:
        memory.backend.table.change(row, "updated", text=f"It signs in with {token}")
    text = told(reading(str(project / name)))
    assert "It signs in with" in text
    assert token not in text


def test_no_budget_no_recall(memory, cited):
    memory.settings.set("workspace.maxInjectedChars", 0)
    assert told(reading()) == ""


def test_calls_that_end_together_are_told_once_and_index_nothing(cited):
    hooks = [
        subprocess.Popen(
            [EARMARK, "hook", "claude"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        for _ in range(2)
    ]
    indexed = set(Paths.of_user().cache.rglob("*.sqlite"))
    for hook in hooks:
        print(json.dumps(reading()), file=hook.stdin, flush=True)
    outputs = [hook.communicate()[0] for hook in hooks]
    assert "".join(outputs).count(FACT) == 1
    assert set(Paths.of_user().cache.rglob("*.sqlite")) == indexed == set()


def test_a_silent_hook_imports_nothing_slow(memory, cited):
    memory.records.remember(LESSON, kind="lesson", key=KEY)
    told(event("SessionStart"))
    call = event(tool_name="Bash", tool_input={"command": "cat src/other.py; x"}, error="sh: x: not found")
    command = [sys.executable, "-X", "importtime", "-m", "earmark_cli", "hook", "claude"]
    done = subprocess.run(command, input=json.dumps(call), capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == ""
    assert "earmark.cues" in loaded
    assert loaded.isdisjoint({"typing", "sqlite3", "pathlib", "earmark.text", "earmark_agent.connect"})


def test_installing_adds_the_hook_to_an_earlier_set_up(home):
    def change(adding):
        for each in installer.plan(Paths.inside(home), "claude", adding=adding).pending:
            apply(each)

    settings = Path(home, ".claude/settings.json")
    change(adding=True)
    earlier = json.loads(settings.read_text())
    own = {"matcher": "Edit", "hooks": [{"type": "command", "command": "format"}]}
    earlier["hooks"]["PostToolUse"] = [own]
    del earlier["hooks"]["PostToolUseFailure"]
    settings.write_text(json.dumps(earlier))

    change(adding=True)
    hooks = json.loads(settings.read_text())["hooks"]
    assert [group["matcher"] for group in hooks["PostToolUse"]] == ["Edit", "Read|Bash|PowerShell"]
    assert len(hooks["PostToolUseFailure"]) == 1

    change(adding=False)
    assert json.loads(settings.read_text())["hooks"] == {"PostToolUse": [own]}


def test_the_person_sees_what_a_call_would_bring(memory, cited):
    lesson = memory.records.remember(LESSON, kind="lesson", key=KEY).item
    listed = ask("context")["at_tool_calls"]
    assert {each["id"]: each["reason"] for each in listed} == {
        cited.id: "when src/money.py is read",
        lesson.id: "when a command fails in this way",
    }
    assert "when src/money.py is read" in run("context", "--explain").stdout
