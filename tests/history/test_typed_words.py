"""All that a person typed is theirs, once. Nothing else is."""

import json

import pytest

from support.sessions import conversation
from support.transcripts import (
    ClaudeSession,
    CodexThread,
    GeminiChat,
    OpenCodeDatabase,
    followed,
    read_all,
    read_one,
    reader_of,
    spoken,
)

PLAN = "# Plan\n1. Graft"
QUESTIONS = [{"question": "Which stock?"}]


def slash(name, arguments):
    return f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"


def read_both_ways(agent, log):
    reading = read_one(agent)
    assert followed(agent, log.path).messages == reading.messages
    return spoken(reading)


def test_reasons_for_refusing_and_answers_in_claude_code(project):
    session = ClaudeSession(project)
    session.user("start")
    refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\n"
    session.result(session.call("Read"), f"{refusal}not that\n\nNote: The user's next message may...", True)
    session.result(session.call("Bash", command="make"), f"{refusal}too slow", True, userFeedback="too slow")
    session.result(
        session.call("AskUserQuestion"), f"{refusal}The user wants to clarify these questions.", True
    )
    session.run("cat log", f"{refusal}only quoted", 1)
    details = {"answers": {"Which stock?": "Quince"}, "annotations": {"Which stock?": {"notes": "dwarfing"}}}
    session.result(session.call("AskUserQuestion", questions=QUESTIONS), "Answered", toolUseResult=details)
    assert read_both_ways("claude", session) == [
        "user: start",
        "user: not that",
        "user: too slow",
        "assistant: Which stock?",
        "user: Quince\ndwarfing",
    ]


def test_a_prompt_typed_during_a_turn_is_read_once(project):
    session = ClaudeSession(project)

    def queue(operation, **fields):
        session.write(
            {"type": "queue-operation", "operation": operation, "timestamp": session.tick(), **fields}
        )

    session.user("start")
    for text in ("<task-notification>done", "only queued", "also attached"):
        queue("enqueue", content=text)
        queue("remove")
    session.entry("attachment", attachment={"type": "queued_command", "prompt": "also attached"})
    queue("enqueue", content="taken back")
    queue("popAll")
    queue("enqueue", content="next turn")
    queue("dequeue")
    session.user("next turn")
    assert read_both_ways("claude", session) == [
        "user: start",
        "user: only queued",
        "user: also attached",
        "user: next turn",
    ]


def test_a_slash_command_is_a_prompt_if_it_has_arguments_and_starts_a_turn(project):
    session = ClaudeSession(project)
    session.user("start")
    session.user(slash("rename", "Orchard"))
    session.user("<local-command-stdout>Renamed</local-command-stdout>")
    session.user(slash("fixit", "the <b> tag"))
    session.user("The command's template", isMeta=True)
    session.assistant("Fixed.")
    session.exchange(slash("simplify", ""), "Simpler.")
    assert read_both_ways("claude", session) == [
        "user: start",
        "user: /fixit the <b> tag",
        "assistant: Fixed.",
        "assistant: Simpler.",
    ]


def test_claude_codes_plan_is_the_assistants(project):
    session = ClaudeSession(project)
    trailer = "If you need specific details from before exiting plan mode, read the transcript."
    session.user(
        f"Implement the following plan:\n\n# Old plan\n\n{trailer}\n\nUser feedback on this plan: be quick"
    )
    session.result(session.call("Write", file_path="/home/dev/.claude/plans/a.md", content=PLAN), "Created.")
    for _ in range(2):
        session.result(session.call("ExitPlanMode", plan=PLAN), "Approved", toolUseResult={"plan": PLAN})
    assert read_both_ways("claude", session) == [
        "assistant: # Old plan",
        "user: be quick",
        f"assistant: {PLAN}",
    ]
    assert read_one("claude").actions == []


@pytest.mark.parametrize("lead", ["", "Here it is."])
def test_codexs_plan_is_the_assistants(project, lead):
    thread = CodexThread(project)
    thread.user("plan it")
    thread.line("event_msg", type="item_completed", item={"type": "Plan", "text": PLAN})
    thread.say("assistant", lead, "event")
    thread.say("assistant", f"{lead}<proposed_plan>\n{PLAN}\n</proposed_plan>", "model")
    thread.user(
        "A previous agent produced the plan below to accomplish the user's task. Implement it.\n\n# Next"
    )
    said = [f"assistant: {text}" for text in (lead, PLAN, "# Next") if text]
    assert read_both_ways("codex", thread) == ["user: plan it", *said]


def test_answers_and_reasons_in_the_other_agents(project):
    thread, chat, database = CodexThread(project), GeminiChat(project), OpenCodeDatabase()
    answers = {"answers": {"stock": {"answers": ["user_note: Quince"]}}}
    thread.result(thread.call("request_user_input", questions=QUESTIONS), json.dumps(answers))
    result = [{"functionResponse": {"response": {"output": '{"answers": {"0": "Quince"}}'}}}]
    asked = {
        "id": "1",
        "name": "ask_user",
        "args": {"questions": QUESTIONS},
        "status": "success",
        "result": result,
    }
    chat.assistant("", toolCalls=[asked])
    database.session("s", project)
    answered = {
        "status": "completed",
        "input": {"questions": QUESTIONS},
        "metadata": {"answers": [["Quince"]]},
    }
    database.say_1x("s", "assistant", {"type": "tool", "tool": "question", "state": answered})
    for agent in ("codex", "gemini", "opencode"):
        assert spoken(read_one(agent)) == ["assistant: Which stock?", "user: Quince"]

    error = "The user rejected permission to use this specific tool call with the following feedback: use rg"
    database.say_1x(
        "s", "assistant", {"type": "tool", "tool": "grep", "state": {"status": "error", "error": error}}
    )
    assert spoken(read_one("opencode"))[-1] == "user: use rg"


def test_wrappers_notices_and_colours_are_nobodys_words(project):
    session, chat = ClaudeSession(project), GeminiChat(project)
    session.user('<pasted_content id="e1">\n\x1b[31mTypeError\x1b[0m\n</pasted_content id="e1">\nwhy?')
    session.user("Operation stopped by hook: busy")
    CodexThread(project).user(
        "# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nwiden it"
    )
    conversation(project, '<skill name="tidy" location="/s">\nSort imports.\n</skill>\n\nthe press')
    chat.user("/model fast")
    chat.exchange("/fixit the press", "Fixed.")
    chat.user("System: Please continue.")

    assert spoken(read_one("claude")) == ["user: TypeError\nwhy?"]
    assert spoken(read_one("codex")) == ["user: widen it"]
    assert spoken(read_one("pi")) == ["user: /skill:tidy the press"]
    assert spoken(read_one("gemini")) == ["user: /fixit the press", "assistant: Fixed."]


def test_a_stray_command_abandons_nothing_and_another_sessions_summary_is_no_title(project):
    session = ClaudeSession(project)
    session.write({"type": "summary", "summary": "Of another session", "leafUuid": "elsewhere"})
    first = session.user("Caveat", isMeta=True)
    last = session.exchange("sort it", "Sorted.")
    session.leaf = first
    session.user("<bash-input>ls</bash-input>")
    assert read_both_ways("claude", session) == ["user: sort it", "assistant: Sorted."]
    assert read_one("claude").conversation.name is None
    session.write({"type": "summary", "summary": "Sorting", "leafUuid": last})
    assert read_one("claude").conversation.name == "Sorting"


def test_what_codex_imported_is_left_to_the_original_while_that_exists(home, project):
    source, thread = ClaudeSession(project), CodexThread(project)
    source.user("imported")
    thread.line("event_msg", type="task_started", turn_id="external-import-turn-1")
    thread.exchange("imported", "<EXTERNAL SESSION IMPORTED>")
    ledger = {"records": [{"source_path": str(source.path), "imported_thread_id": thread.id}]}
    (home / ".codex/external_agent_session_imports.json").write_text(json.dumps(ledger))
    assert [(each.conversation, each.problem) for each in read_all("codex")] == [(None, None)]

    thread.line("event_msg", type="task_started", turn_id="own")
    thread.user("own")
    assert spoken(read_one("codex")) == ["user: own"]
    (before,) = reader_of("codex").discover()
    source.path.unlink()
    assert spoken(read_one("codex")) == ["user: imported", "user: own"]
    assert before not in reader_of("codex").discover()


def test_a_custom_commands_template_is_not_the_persons(home, project):
    template = "Find the cause of $ARGUMENTS and mend it.\n\nThen run all the tests."
    prompt = template.replace("$ARGUMENTS", "the slow press")
    for folder in (project / ".opencode/commands", home / ".omp/agent/commands"):
        folder.mkdir(parents=True)
        (folder / "mend.md").write_text(f"---\ndescription: Mend\n---\n{template}\n")
    conversation(project, prompt, folder=home / ".omp/agent/sessions").user("Find the cause of it")
    database = OpenCodeDatabase()
    database.session("s", project)
    database.say_1x("s", "user", prompt)
    database.say_1x("s", "user", "Find the cause of it")
    for agent in ("omp", "opencode"):
        reading = read_one(agent)
        assert spoken(reading) == ["user: /mend the slow press", "user: Find the cause of it"]
        assert reading.messages[0].released.text == prompt
