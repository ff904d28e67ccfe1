"""Other agents' conversations, through the index."""

import json

import pytest

from earmark.history.expiry import advice
from earmark.history.kept import KeptTranscripts
from earmark.memory import Memory
from earmark.operations.quoting import quote
from earmark.search.query import Query
from support.secrets import github_token
from support.sessions import conversation
from support.transcripts import LOGS, ClaudeSession, CodexThread, GeminiChat, OpenCodeDatabase
from support.world import earmark, files_holding


def found(words):
    with Memory() as memory:
        return memory.search.find(Query(words)).items


def texts(words):
    return sorted(item.text for item in found(words))


def say(agent, home, project, *prompts):
    if agent == "opencode":
        database = OpenCodeDatabase()
        database.session("s", project)
        for prompt in prompts:
            database.say_1x("s", "user", prompt)
        database.connection.close()
        return
    log = (
        conversation(project, folder=home / ".omp/agent/sessions/-app")
        if agent == "omp"
        else LOGS[agent](project)
    )
    for prompt in prompts:
        log.user(prompt)


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode", "omp"])
def test_a_message_is_found_saved_and_quoted_and_its_echoes_are_not(home, project, memory, agent):
    conversation(project, "the walrus original")
    echo = quote(found("walrus")) + "<memory>\nthe walrus again\n</memory>\n"
    say(agent, home, project, "pelican in half \ud83d", f"{echo}pelican two")

    assert texts("walrus") == ["the walrus original"]
    assert texts("pelican") == ["pelican in half \ufffd", "pelican two"]
    memory.saving.save(found("half")[0])
    (saved,) = found("half")
    assert (saved.kind, saved.agent, saved.cwd) == ("saved", agent, str(project))
    assert "pelican in half" in quote([saved])


def test_a_fork_with_new_timestamps_repeats_no_message(project):
    parent = CodexThread(project)
    parent.user("pelican")
    CodexThread(project, time=parent.time + 5000, forked_from_id=parent.id).exchange("pelican", "a pelican!")
    assert texts("pelican") == ["a pelican!", "pelican"]


def test_status_names_a_file_that_yields_nothing_and_offers_to_keep_what_expires(project):
    drifted = CodexThread(project)
    drifted.line("event_msg", type="speech_of_the_future", words="hello")
    ClaudeSession(project).user("hello")
    done = earmark("status")
    assert drifted.path.name in done.stdout + done.stderr
    assert "history.keepExpired" in done.stdout + done.stderr


def test_a_saved_message_outlives_its_transcript_and_the_rest_do_not(project, memory):
    session = ClaudeSession(project)
    session.exchange("pelican question", "pelican answer")
    memory.saving.save(found("answer")[0])
    session.path.unlink()
    assert [(item.kind, item.text) for item in found("pelican")] == [("saved", "pelican answer")]


@pytest.mark.parametrize("agents_log", [ClaudeSession, GeminiChat])
def test_kept_text_is_redacted_and_outlives_the_transcript_the_index_and_the_setting(
    project, memory, agents_log
):
    log, token = agents_log(project), github_token()
    log.user("pelican, indexed before the setting")
    (before,) = found("pelican")
    memory.settings.set("history.keepExpired", True)
    found("pelican")
    log.assistant(f"pelican {token}")
    assert len(found("pelican")) == 2

    log.path.unlink()
    memory.settings.set("history.keepExpired", False)
    for file in memory.paths.cache.glob("*.sqlite*"):
        file.unlink()
    later, earlier = sorted(found("pelican"), key=lambda item: item.role)
    assert earlier == before
    assert token not in later.text and not files_holding(token, memory.paths.data)
    assert KeptTranscripts(memory.paths).path.stat().st_mode & 0o777 == 0o600


def test_what_was_forgotten_does_not_come_back_from_the_copy(project, memory):
    memory.settings.set("history.keepExpired", True)
    session = ClaudeSession(project)
    for text in ("pelican kept", f"pelican hidden {github_token()}", "pelican purged"):
        session.user(text)
    earmark("forget", found("hidden")[0].id, "--yes")
    earmark("forget", found("purged")[0].id, "--yes", "--purge")
    assert not files_holding("pelican purged", memory.paths.data)
    session.path.unlink()
    assert texts("pelican") == ["pelican kept"]


def test_a_deleted_copy_is_made_again_and_a_damaged_one_hides_nothing(project, memory):
    memory.settings.set("history.keepExpired", True)
    session, store = ClaudeSession(project), KeptTranscripts(memory.paths)
    session.user("pelican")
    found("pelican")
    store.path.write_bytes(b"damaged" * 999)
    assert texts("pelican") == ["pelican"]
    store.path.unlink()
    found("pelican")
    session.path.unlink()
    assert texts("pelican") == ["pelican"]


def test_keeping_is_only_suggested_where_it_would_help(home, project, memory):
    conversation(project, "pi deletes nothing")
    assert advice(memory.paths, memory.settings) is None
    ClaudeSession(project).user("hello")
    assert "Claude Code deletes" in advice(memory.paths, memory.settings)
    (home / ".claude/settings.json").write_text(json.dumps({"cleanupPeriodDays": 9999}))
    assert advice(memory.paths, memory.settings) is None


def test_the_kept_copy_of_a_hidden_conversation_can_be_erased(memory, project, home):
    memory.settings.set("history.keepExpired", True)
    session, other = ClaudeSession(project), ClaudeSession(project)
    session.exchange("the okapi merger", "noted")
    other.exchange("lunch", "soup")
    memory.search.index_history()
    for transcript in (session, other):
        transcript.path.unlink()
    [message] = memory.search.find(Query("okapi")).items
    memory.removal.purge(memory.removal.hide_conversation("claude", message.session))
    assert files_holding("okapi", home) == [] and memory.search.find(Query("soup")).items
