import os

import pytest

from real_agents.agents import AGENTS
from real_agents.recordings import restore
from support.doors import ask
from support.recorded import recorded
from support.transcripts import ClaudeSession


def changes_named():
    findings = ask("doctor")["findings"]
    return [finding["message"] for finding in findings if "changed its format" in finding["message"]]


def test_known_formats_and_a_few_unanswered_prompts_are_no_change(project):
    for name in ("copilot-scripted", "qwen-scripted", "qwen-subagent"):
        recorded(name, project)
    ClaudeSession(project).user("Anyone there?")
    assert changes_named() == []


@pytest.mark.parametrize(
    ("name", "known", "changed", "sign"),
    [
        ("copilot-scripted", '"content"', '"text"', "Copilot CLI may have changed its format: nothing was"),
        ("copilot-scripted", "assistant.message", "assistant.said", "no answer was found"),
        (
            "qwen-scripted",
            '"type":"user"',
            '"type":"human"',
            "Qwen Code may have changed its format: no prompt",
        ),
    ],
)
def test_unknown_records_in_place_of_speech_are_named(project, name, known, changed, sign):
    log = recorded(name, project)
    log.write_text(log.read_text().replace(known, changed))
    (message,) = changes_named()
    assert sign in message and str(log) in message


@pytest.mark.parametrize(
    ("agent", "known", "changed", "sign"),
    [
        ("omp", '"role"', '"speaker"', "oh-my-pi may have changed its format"),
        ("pi", '"content"', '"blocks"', "pi may have changed its format"),
        ("qwen", "real_user", "person", "Qwen Code may have changed its format: no prompt"),
        ("copilot", '"toolName"', '"tool"', "Skipped 3 records"),
    ],
)
def test_a_renamed_field_is_never_silent(home, memory, agent, known, changed, sign):
    restore(agent, home)
    (log,) = home.glob(AGENTS[agent].transcripts)
    log.write_text(log.read_text().replace(known, changed))
    memory.search.index_history()
    findings = ask("doctor")["findings"]
    assert any(sign in finding["message"] for finding in findings)


def test_a_renamed_field_is_named_though_older_transcripts_still_read(project):
    old = ClaudeSession(project)
    old.exchange("Which queue?", "A ring.")
    os.utime(old.path, (1, 1))
    for _ in range(5):
        log = ClaudeSession(project)
        log.exchange("Which queue?", "A ring.")
        log.path.write_text(log.path.read_text().replace('"content"', '"parts"'))
    (message,) = changes_named()
    assert message.startswith("Claude Code may have changed its format")


def test_a_database_that_cannot_be_read_is_named(home):
    database = home / ".local/share/opencode/opencode.db"
    database.parent.mkdir(parents=True)
    database.write_bytes(b"junk" * 2000)

    findings = ask("doctor")["findings"]

    (message,) = [finding["message"] for finding in findings if str(database) in finding["message"]]
    assert "not a database" in message
