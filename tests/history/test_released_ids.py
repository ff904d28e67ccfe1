"""The first release derived ids from messages as it read them. What it stored under those ids still holds."""

import sqlite3
from contextlib import closing

import pytest

from earmark import clock
from earmark.history.kept import KeptTranscripts
from earmark.item import Item, message_id
from earmark.search.erased_text import digests_of
from earmark.search.query import Query
from support.doors import ask
from support.secrets import github_token
from support.sessions import START, conversation
from support.transcripts import ClaudeSession, CodexThread, read_one
from support.world import files_holding

WORDS = "graft the pelican pear"
# An agent, and a prompt whose text or role reads differently since.
PROMPTS = {
    "paste": ("claude", f'<pasted_content id="1">\n{WORDS}\n</pasted_content id="1">'),
    "colour": ("claude", f"\x1b[31m{WORDS}\x1b[0m"),
    "plan": ("claude", f"Implement the following plan:\n\n{WORDS}"),
    "request": ("codex", f"# Files mentioned by the user:\n\n## a.png\n\n## My request:\n{WORDS}"),
    "skill": ("pi", f'<skill name="tidy" location="/s">\nSort imports.\n</skill>\n\n{WORDS}'),
}


@pytest.fixture(params=PROMPTS)
def released(request, project):
    """The message as the first release gave it out."""
    agent, text = PROMPTS[request.param]
    if agent == "pi":
        log = conversation(project, text)
    else:
        log = ClaudeSession(project) if agent == "claude" else CodexThread(project, forms=["event"])
        log.user(text)
    id_ = message_id(agent, "user", log.time, text)
    return Item(id_, "message", text, log.time, "user", cwd=str(project), agent=agent, session=log.id)


def found(memory):
    return memory.search.find(Query("pelican")).items


def test_the_id_names_the_message_without_its_wrapper(released, memory):
    (item,) = found(memory)
    assert item.id == released.id
    assert item.text.endswith(WORDS) and item.text != released.text


@pytest.mark.parametrize("how", ["message", "erased"])
def test_what_was_hidden_or_purged_stays_away(released, memory, how):
    memory.backend.personal.hide(how, released.id)
    assert found(memory) == []


def test_what_was_saved_is_still_that_message(released, memory):
    memory.backend.saved.add(released, "entry")
    assert [(item.kind, item.message_id) for item in found(memory)] == [("saved", released.id)]


def test_saving_it_afresh_keeps_the_id(released, memory):
    memory.saving.save(found(memory)[0])
    assert [(item.kind, item.message_id) for item in found(memory)] == [("saved", released.id)]


def test_a_link_still_ends_at_it(released, memory):
    assert memory.links.end(released.id).text.endswith(WORDS)


@pytest.fixture
def kept(memory):
    memory.settings.set("history.keepExpired", True)

    def read_after_indexing(session):
        memory.search.index_history()
        return KeptTranscripts(memory.paths).read(str(session.path), ())

    return read_after_indexing


def test_a_kept_copy_has_the_ids_parts_places_and_actions_of_its_transcript(project, kept):
    session = ClaudeSession(project)
    session.exchange(PROMPTS["plan"][1], "Trying.")
    session.run("make", "no pulp", 2)
    session.edit(project / "a.py", "old", "new")
    copy, original = kept(session), read_one("claude")
    assert (copy.messages, copy.actions) == (original.messages, original.actions)


def test_no_secret_is_kept_in_an_action_or_a_wrapper(project, memory, kept):
    session, token = ClaudeSession(project), github_token()
    session.user(f'<pasted_content id="1">{token}</pasted_content id="1">')
    session.run(f"deploy {token}", f"bad token {token}", 1)
    session.edit(project / "a.py", "old", token)
    assert len(kept(session).actions) == 2
    assert files_holding(token, memory.paths.data) == []


@pytest.mark.parametrize("how", ["message", "erased", "erased-passage"])
def test_hidden_or_purged_text_is_not_kept_inside_a_later_action(project, memory, kept, how):
    session, text = ClaudeSession(project), PROMPTS["paste"][1]
    session.user(text)
    id_, start = message_id("claude", "user", START + clock.SECOND, text), text.index(WORDS)
    memory.backend.personal.hide(
        how, f"{id_} {start} {start + len(WORDS)}" if how == "erased-passage" else id_
    )
    session.user("go on")
    kept(session)
    session.run(f"announce '{WORDS}'")
    session.run("make")
    assert [action.subject for action in kept(session).actions] == ["make"]
    assert files_holding("pelican", memory.paths.data) == []


@pytest.mark.parametrize("how", ["message", "erased", "erased-passage"])
def test_feedback_on_a_plan_is_covered_by_what_the_release_did_to_the_whole(project, memory, kept, how):
    session = ClaudeSession(project)
    text = f"Implement the following plan:\n\nPrune the trees.\n\nUser feedback on this plan: {WORDS}"
    session.user(text)
    id_, start = message_id("claude", "user", session.time, text), text.index(WORDS)
    memory.backend.personal.hide(how, f"{id_} {start} {len(text)}" if how == "erased-passage" else id_)
    session.user("go on")
    kept(session)
    assert found(memory) == []
    assert files_holding("pelican", memory.paths.data) == []


def test_a_purge_takes_the_actions_that_repeat_a_message_from_an_expired_copy(project, memory, kept):
    session = ClaudeSession(project)
    session.user(WORDS)
    session.run(f"announce '{WORDS}'")
    kept(session)
    session.path.unlink()
    memory.removal.purge(next(item for item in found(memory) if item.kind == "message"))
    assert files_holding("pelican", memory.paths.data) == []


def test_what_happened_in_a_hidden_directory_is_not_kept(project, memory, kept):
    session = ClaudeSession(project)
    session.user("start")
    session.fields["cwd"] = str(project / "private")
    session.user(WORDS)
    session.run("make pelican")
    kept(session)
    memory.removal.purge(memory.removal.hide_directory(project / "private"))
    assert files_holding("pelican", memory.paths.data) == []
    session.run("make pelican again")
    assert [each.text for each in kept(session).messages] == ["start"]
    assert files_holding("pelican", memory.paths.data) == []


@pytest.fixture
def carried_plan(project):
    """The id of the copy with which a new conversation opens, once a plan is approved with a clear context."""
    proposing, opening = ClaudeSession(project), ClaudeSession(project, time=START + clock.HOUR)
    proposing.user("make a plan")
    proposing.call("ExitPlanMode", plan=WORDS)
    opening.user(PROMPTS["plan"][1])
    return message_id("claude", "user", opening.time, PROMPTS["plan"][1])


def test_a_carried_plan_is_one_row_and_each_conversation_still_has_it(memory, carried_plan):
    rows = found(memory)
    copies = [
        memory.search.transcripts.conversation("claude", each.conversation.session)[-1]
        for each in memory.search.transcripts.all()
    ]
    assert [row.id for row in rows] == [carried_plan]
    assert memory.search.count(Query("pelican")) == 1
    assert [memory.links.end(copy.id).text for copy in copies] == [WORDS, WORDS]


@pytest.mark.parametrize("how", ["message", "erased"])
def test_a_plan_that_was_hidden_or_purged_does_not_return_as_its_proposal(memory, carried_plan, how):
    memory.backend.personal.hide(how, carried_plan)
    assert found(memory) == []


@pytest.mark.parametrize("days", [-1, 1])
def test_purged_text_returns_in_no_message_that_the_release_passed_over(project, memory, days):
    purged, other = ClaudeSession(project), ClaudeSession(project, time=START + days * clock.DAY)
    other.user(f"<command-name>/note</command-name><command-args>{WORDS}</command-args>")
    other.result(other.call("Bash", command="make"), "Refused.", True, userFeedback=f"no, {WORDS}")
    other.write({"type": "queue-operation", "operation": "enqueue", "content": f"also {WORDS}"})
    other.write({"type": "queue-operation", "operation": "remove"})
    if days < 0:
        memory.search.index_history()
    purged.user(WORDS)
    memory.backend.personal.hide("erased", message_id("claude", "user", purged.time, WORDS))

    memory.search.index_history()

    said = [message.text for message in memory.search.transcripts.conversation("claude", other.id)]
    assert said == ["/note [erased]", "no, [erased]", "also [erased]"]
    assert files_holding("pelican", memory.paths.cache) == []


def test_purged_text_is_not_kept_inside_a_later_refusal(project, memory, kept):
    session = ClaudeSession(project)
    session.user(WORDS)
    memory.backend.personal.hide("erased", message_id("claude", "user", session.time, WORDS))
    session.user("go on")
    session.result(session.call("Bash", command="make"), "Refused.", True, userFeedback=f"no, {WORDS}")
    assert [message.text for message in kept(session).messages] == ["go on"]


def test_a_hidden_plan_stays_away_though_a_purge_took_words_from_it(memory, carried_plan):
    memory.backend.personal.hide("message", carried_plan)
    memory.backend.personal.hide("erased-words", *digests_of("graft the pelican"))
    assert memory.search.find(Query("pear")).items == []


@pytest.mark.parametrize("days", [-1, 1])
def test_purged_text_that_another_transcript_repeats_outlives_neither_it_nor_the_index(
    project, memory, kept, days
):
    purged, other = ClaudeSession(project), ClaudeSession(project, time=START + days * clock.DAY)
    purged.user(WORDS)
    other.user("make a plan")
    other.call("ExitPlanMode", plan=f"First {WORDS}, then rest.")
    other.run(f"announce '{WORDS}'")
    memory.backend.personal.hide("erased", message_id("claude", "user", purged.time, WORDS))

    kept(other)
    purged.path.unlink()
    memory.search.rebuild()
    other.call("ExitPlanMode", plan=f"Again {WORDS}.")
    copy = kept(other)

    assert [each.text for each in copy.messages[1:]] == ["First [erased], then rest.", "Again [erased]."]
    assert found(memory) == []
    assert files_holding("pelican", memory.paths.data, memory.paths.cache) == []


@pytest.mark.parametrize(
    "shown",
    [
        "<memory>\n- [fact {id}, today] orchard: {text}\n</memory>",
        "Remembered {id} fact (now): {text}",
        "{id} fact (2d, key: orchard)\nby the person\n{text}",
        "Listed:\n{id}  fact       now  {text}",
        '[{{"id": "{id}01234567", "kind": "fact", "text": "{text}"}}]',
    ],
)
def test_a_purged_record_is_known_by_its_id_where_an_agent_was_shown_it(project, memory, shown):
    purged, other = ask("remember", WORDS), ask("remember", "prune the walrus plum")
    with closing(sqlite3.connect(project / ".pi/memory/earmark.sqlite")) as connection, connection:
        connection.execute("DELETE FROM records WHERE id = ?", (purged["id"],))
        connection.execute("INSERT INTO tombstones VALUES (?, 1)", (purged["id"],))
    told, later = ClaudeSession(project), ClaudeSession(project, time=START + clock.DAY)
    for fact in (purged, other):
        told.result(told.call("memory_search"), shown.format(id=fact["id"][:8], text=fact["text"]))
        later.run(f"announce '{fact['text']}'")

    commands = memory.search.find(Query("announce")).items

    assert sorted(each.text for each in commands) == [
        "announce '[erased]'",
        "announce 'prune the walrus plum'",
    ]
    assert found(memory) == []
