import json
import os
import subprocess
import sys
import uuid

import pytest

from earmark.history.kept import KeptTranscripts
from earmark.search.query import Query
from earmark_agent.hooks import answer
from support.transcripts import LOGS, ClaudeSession, CodexThread, GeminiChat
from support.world import EARMARK, earmark, git_init

PROMPT_EVENTS = {"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
PINNED = "Deploys go through the blue-green script"
RELATED = "The upload test is flaky because its temp dir is shared"
QUESTION = "Why is the upload test flaky?"


@pytest.fixture
def facts(memory):
    memory.records.remember(PINNED, pin=True)
    memory.records.remember(RELATED)


def told(agent, event, log=None, **fields):
    place = {"session_id": log.id, "transcript_path": str(log.path)} if log else {"session_id": "s"}
    output = answer(agent, {"hook_event_name": event, "cwd": os.getcwd(), **place, **fields})
    assert not output or output["hookSpecificOutput"]["hookEventName"] == event
    return output["hookSpecificOutput"]["additionalContext"] if output else ""


def with_deadline(seconds, *patches):
    """The real hook, with another limit on its wait."""
    setup = f"from earmark_cli.commands import hook; hook._ANSWER_SECONDS = {seconds}"
    return [sys.executable, "-c", "; ".join([setup, *patches, "hook.raw_hook(['claude'])"])]


@pytest.mark.parametrize("agent", PROMPT_EVENTS)
def test_a_session_gets_a_briefing_then_recall_and_leaves_a_handoff(project, memory, facts, agent):
    log, event = LOGS[agent](project), PROMPT_EVENTS[agent]
    briefing = told(agent, "SessionStart", log, source="startup")
    assert PINNED in briefing and RELATED not in briefing
    assert told(agent, event, log, prompt="Write a haiku about autumn") == ""
    recall = told(agent, event, log, prompt=QUESTION)
    assert RELATED in recall and PINNED not in recall
    assert told(agent, event, log, prompt=QUESTION) == ""

    log.exchange("Make the upload test reliable", "Each test now has a temp dir of its own.")
    assert told(agent, "SessionEnd", log) == told(agent, "SessionEnd", log) == ""
    (handoff,) = memory.search.find(Query(kinds=("handoff",))).items
    assert "Make the upload test reliable" in handoff.text
    assert (handoff.agent, handoff.session) == (agent, log.id)


@pytest.mark.parametrize(
    ("agent", "encoding", "limit"), [("claude", "utf-16-le", 20_000), ("codex", "utf-8", 10_000)]
)
def test_an_answer_fits_the_agents_limit(memory, agent, encoding, limit):
    memory.settings.set("workspace.maxInjectedChars", 200_000)
    for number in range(60):
        memory.records.remember(f"Rule {number}: " + f"🦜{number}" * 60, key=f"rule-{number}", pin=True)
    assert limit / 2 < len(told(agent, "SessionStart").encode(encoding)) <= limit


def test_gemini_is_briefed_again_only_after_it_has_lost_the_briefing(project, facts):
    chat = GeminiChat(project)
    briefing = told("gemini", "SessionStart", chat)
    chat.exchange("hello", "hello")
    assert (
        told("gemini", "BeforeAgent", chat, prompt=f"<hook_context>{briefing} {QUESTION}</hook_context>hi")
        == ""
    )
    chat.user("<state_snapshot>a recap</state_snapshot>")
    assert PINNED in told("gemini", "BeforeAgent", chat, prompt="hi")
    assert told("gemini", "BeforeAgent", chat, prompt="hi") == ""
    assert told("gemini", "SessionStart", chat, source="resume") == ""
    assert PINNED in told("gemini", "BeforeAgent", chat, prompt="hi")


@pytest.mark.parametrize("is_repository", [False, True])
def test_claude_keeps_its_memory_when_its_shell_enters_a_subfolder(
    project, facts, monkeypatch, is_repository
):
    (project / "src").mkdir()
    if is_repository:
        git_init(project)
        git_init(project / "src")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    assert RELATED in told("claude", "UserPromptSubmit", cwd=str(project / "src"), prompt=QUESTION)


def test_the_end_of_a_session_keeps_its_transcript_if_asked(project, memory):
    memory.settings.set("history.keepExpired", True)
    session = ClaudeSession(project)
    session.exchange("question", "answer")
    told("claude", "SessionEnd", session)
    assert len(KeptTranscripts(memory.paths).read(str(session.path), ())[1]) == 2


def test_the_command_answers_for_the_events_directory_though_its_input_stays_open(home, project, facts):
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s",
        "cwd": str(project),
        "prompt": QUESTION,
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(with_deadline(60), cwd=home, **pipes) as hook:
        hook.stdin.write(b"\xef\xbb\xbf" + json.dumps(event | {"transcript_path": None}).encode() + b"\r\n")
        hook.stdin.flush()
        assert RELATED in json.load(hook.stdout)["hookSpecificOutput"]["additionalContext"]
    assert hook.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "event"),
    [
        ([], ""),
        (["--no-such-flag"], "{}"),
        (["claude"], "not json"),
        (["claude"], "[]"),
        (["nobody"], '{"hook_event_name": "SessionStart", "session_id": "s"}'),
        (["claude"], '{"hook_event_name": ["SessionStart"], "session_id": 7}'),
        (["claude"], '{"hook_event_name": "SessionStart", "session_id": "s", "cwd": "\\u0000"}'),
    ],
    ids=range(7),
)
def test_bad_input_never_blocks_the_prompt(arguments, event):
    assert earmark("hook", *arguments, stdin=event).stdout in ("", "{}\n")


def test_input_that_keeps_coming_is_given_up_at_the_deadline(home):
    event = home / "event"
    event.write_text(json.dumps({"prompt": "}" * 3_000_000}))
    # Each look at the clock costs over a third of the two seconds that the input may take.
    slow = "import itertools; hook.time.monotonic = itertools.count(0, 0.7).__next__"
    with event.open() as stdin:
        done = subprocess.run(with_deadline(60, slow), stdin=stdin, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"{}\n") and b"no JSON object" in done.stderr


def test_a_closed_output_never_blocks_the_prompt():
    assert subprocess.run(f"'{EARMARK}' hook claude >&- 2>&-", shell=True, input=b"{").returncode == 0


def hook_that_first(trouble, event):
    patch = f"real = hooks.answer; hooks.answer = lambda *given: [{trouble}, real(*given)][1]"
    command = with_deadline(0.1, "import os; from earmark_agent import hooks", patch)
    done = subprocess.run(command, input=json.dumps(event).encode(), capture_output=True)
    assert b"going on without" in done.stderr
    return done.returncode, done.stdout


def test_a_crash_never_blocks_the_prompt():
    assert hook_that_first("os.kill(os.getpid(), 9)", {}) == (0, b"{}\n")


def test_a_hang_never_blocks_the_prompt_and_the_late_briefing_comes_with_the_next_one(home, facts):
    gate = home / "gate"
    os.mkfifo(gate)
    event = {"hook_event_name": "SessionStart", "session_id": "s"}
    # The child keeps the gate's other end open until it exits.
    hang = f"setattr(hooks, 'gate', open({str(gate)!r}, 'w'))"
    assert hook_that_first(hang, event) == (0, b"{}\n")
    assert gate.read_text() == ""
    assert PINNED in told("claude", "UserPromptSubmit", prompt="hello")


def test_a_damaged_database_never_blocks_the_prompt(memory, facts):
    path = memory.backend.workspace.path
    memory.close()
    path.write_bytes(b"damaged" * 999)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": QUESTION}
    reply = earmark("hook", "claude", stdin=json.dumps(event)).stdout
    # An agent takes this field for a refusal of the prompt.
    assert "decision" not in reply
    assert path.read_bytes() == b"damaged" * 999


def test_claude_that_was_started_above_a_repository_gets_its_memory(home, project, facts, monkeypatch):
    git_init(project)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(home))
    assert RELATED in told("claude", "UserPromptSubmit", cwd=str(project), prompt=QUESTION)


def send(log, prompt, *, answered=True):
    """As Claude Code does: the hook runs, and only then is the prompt written."""
    prompt_id = str(uuid.uuid4())
    text = told("claude", "UserPromptSubmit", log, prompt=prompt, prompt_id=prompt_id)
    log.user(prompt, promptId=prompt_id)
    if answered:
        log.assistant([{"type": "tool_use", "id": prompt_id, "name": "Read", "input": {}}])
        log.user([{"type": "tool_result", "tool_use_id": prompt_id, "content": "x"}], promptId=prompt_id)
        log.assistant("Done.")
    return text


@pytest.fixture
def claude(project, facts):
    log = ClaudeSession(project, entrypoint="cli")
    told("claude", "SessionStart", log)
    send(log, "hello")
    return log


def test_a_record_that_the_model_still_has_is_not_given_again(claude):
    first = send(claude, QUESTION)
    later = [
        send(claude, prompt) for prompt in ("Is the flaky upload test mended by now?", "Thanks", QUESTION)
    ]
    assert RELATED in first
    assert later == ["", "", ""]


def test_a_record_is_given_again_after_escape_took_its_prompt_back(claude):
    before = claude.leaf
    send(claude, QUESTION, answered=False)
    claude.leaf = before
    again = send(claude, "Look into that flaky upload test")
    assert RELATED in again and PINNED not in again
    assert send(claude, QUESTION) == ""


@pytest.mark.parametrize(("entrypoint", "is_given"), [("cli", True), ("sdk-cli", False)])
def test_an_amended_prompt_counts_as_a_rewind_where_there_is_a_terminal(claude, entrypoint, is_given):
    claude.fields["entrypoint"] = entrypoint
    send(claude, QUESTION)
    again = send(claude, f"{QUESTION} Be brief.")
    assert (RELATED in again) == is_given


def test_a_record_is_given_again_once_the_transcript_shows_its_prompt_abandoned(claude):
    before = claude.leaf
    send(claude, QUESTION)
    send(claude, "Thanks")
    claude.leaf = before
    send(claude, "Write a haiku about autumn")
    assert RELATED in send(claude, QUESTION)


def test_a_briefing_that_came_with_a_prompt_goes_with_it(project, facts):
    log = ClaudeSession(project)
    send(log, "hello", answered=False)
    assert PINNED in send(log, "good morning")


def test_gemini_is_told_all_again_after_a_rewind(project, facts):
    chat = GeminiChat(project)
    told("gemini", "BeforeAgent", chat, prompt=QUESTION)
    chat.write({"$rewindTo": chat.user(QUESTION)})
    again = told("gemini", "BeforeAgent", chat, prompt=QUESTION)
    assert PINNED in again and RELATED in again


def test_codex_is_told_all_again_when_a_revert_goes_on_in_another_file(project, facts):
    thread, reverted = CodexThread(project), CodexThread(project)
    reverted.id = thread.id
    told("codex", "UserPromptSubmit", thread, prompt=QUESTION)
    thread.exchange(QUESTION, "It shares a folder.")
    told("codex", "SessionStart", thread, source="resume")
    after_resuming = told("codex", "UserPromptSubmit", thread, prompt=QUESTION)
    told("codex", "SessionStart", reverted, source="resume")
    after_reverting = told("codex", "UserPromptSubmit", reverted, prompt=QUESTION)
    assert after_resuming == ""
    assert PINNED in after_reverting and RELATED in after_reverting


@pytest.mark.parametrize(
    ("agent", "notice"),
    [
        ("claude", f"<task-notification>\n<summary>{QUESTION}</summary>\n</task-notification>"),
        ("claude", f"Stop hook feedback: {QUESTION}"),
        ("claude", f"<ide_selection>{QUESTION}</ide_selection>Rename this"),
        ("codex", f"<subagent_notification>{QUESTION}</subagent_notification>"),
        ("codex", f"# Context from my IDE setup:\n{QUESTION}\n## My request for Codex:\nRename this"),
    ],
    ids=range(5),
)
def test_recall_hears_only_what_the_person_typed(facts, agent, notice):
    told(agent, "SessionStart")
    for_notice = told(agent, "UserPromptSubmit", prompt=notice)
    for_person = told(agent, "UserPromptSubmit", prompt=QUESTION)
    assert for_notice == ""
    assert RELATED in for_person


def test_a_subagent_is_told_apart_from_its_parent(project, facts):
    parent, child = CodexThread(project), CodexThread(project)
    told("codex", "SessionStart", parent)
    fields = {"agent_id": child.id, "transcript_path": str(child.path)}
    for_child = told("codex", "UserPromptSubmit", parent, prompt=QUESTION, **fields)
    for_parent = told("codex", "UserPromptSubmit", parent, prompt=QUESTION)
    assert PINNED in for_child and RELATED in for_child
    assert RELATED in for_parent and PINNED not in for_parent


def test_briefing_a_subagent_of_claude_code_leaves_its_parents_recall_alone(claude):
    send(claude, QUESTION)
    briefing = told("claude", "SubagentStart", claude, agent_id="a1", agent_type="general-purpose")
    assert PINNED in briefing
    assert send(claude, "Look into that flaky upload test") == ""
