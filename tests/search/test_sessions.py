"""`earmark sessions`, and `earmark show` of a conversation."""

import shutil

import pytest

from earmark import clock
from earmark.errors import NotFound, Refused
from earmark.search.query import Query
from support.doors import ask, run
from support.sessions import START, conversation
from support.transcripts import ClaudeSession, CodexThread, GeminiChat, OpenCodeDatabase, spawned_by

LATER = START + clock.DAY


def titles(memory, text=""):
    rows = memory.search.conversations(Query(text))
    assert memory.search.count_conversations(Query(text)) == len(rows)
    return [row.title for row in rows]


def subagent_of(parent, cwd, name="agent-a1"):
    file = f"{parent.id}/subagents/{name}.jsonl"
    return ClaudeSession(cwd, file=file, session=parent.id, time=parent.time, isSidechain=True)


@pytest.fixture
def work(project):
    session = ClaudeSession(project, gitBranch="orders")
    session.exchange("Can you move the orders table to Postgres?", "Which schema?")
    session.user("Use the walrus schema")
    session.edit(project / "src/orders.py", "sqlite", "postgres")
    session.edit(project / "src/orders.py", "a", "b")
    session.run("make test", "boom: 1 failed", exit_code=2)
    session.assistant("Moved, but one test fails:\n```\nboom")
    return session


def test_a_row_says_what_where_and_how_much(work, project):
    rows = ask("sessions")
    line = run("sessions").stdout

    assert rows == [
        {
            "session": work.id,
            "agent": "claude",
            "title": "move the orders table to Postgres",
            "time": clock.to_iso(work.time),
            "cwd": str(project),
            "branch": "orders",
            "prompts": 2,
            "files": 1,
            "forks": [],
            "subagents": [],
        }
    ]
    assert line.startswith(f"{work.id[:8]}  claude")
    assert line.endswith("  move the orders table to Postgres  2 prompts · 1 file · orders\n")


def test_the_size_follows_a_growing_transcript(work, memory, project):
    titles(memory)
    work.user("And the users")
    work.edit(project / "src/users.py", "a", "b")
    work.edit(project / "src/orders.py", "b", "c")

    (row,) = ask("sessions")

    assert (row["prompts"], row["files"]) == (3, 2)


def test_a_clock_that_ran_ahead_does_not_pin_the_first_row(memory, project):
    conversation(project, "Fix the otter login", time=clock.now() + clock.YEAR)
    conversation(project, "Paint the shed")

    assert titles(memory) == ["Paint the shed", "Fix the otter login"]


def test_finding_nothing_points_to_a_wider_scope(home):
    conversation(home / "other", "Paint the shed")

    nothing = run("sessions", "--json", status=1)

    assert nothing.stdout == "[]\n"
    assert "--scope all" in nothing.stderr
    assert "Paint the shed  1 prompt · in other" in run("sessions", "--scope", "all").stdout


@pytest.mark.parametrize(
    ("said", "title"),
    [
        (["/mode", "Modes.", "ok, continue", "With what?", "Add a dark theme"], "Add a dark theme"),
        (["hi", "The build is green."], "The build is green"),
        (["Where were we?", "At the loader.", "Batch the rows"], "Batch the rows"),
        (["commit"], "commit"),
        (["fix login", "Done.", "Now rewrite all of the docs"], "fix login"),
        (["look at https://github.com/acme/shop/issues/12#issuecomment-3"], "look at shop#12"),
        (["please read @packages/agent/src/core/main.ts"], "read core/main.ts"),
        (
            ["The exporter drops the last row of a file. I saw it today."],
            "The exporter drops the last row of a file",
        ),
        (
            ["ok, read src/orders.ts and users.ts in full. Join them"],
            "read src/orders.ts and users.ts in full. Join them",
        ),
        (["word " * 50], "word " * 15 + "word…"),
        (["ログインを直して"], "ログインを直して"),
        (["evil \x1b]0;title\x07\x9b\u202etext\nmore"], "evil text more"),
    ],
)
def test_a_title_names_the_subject(memory, project, said, title):
    conversation(project, *said)

    assert titles(memory) == [title]


def test_a_conversation_that_opens_with_a_plan_has_its_heading(memory, project):
    session = ClaudeSession(project)
    session.exchange("Implement the following plan:\n\n# Plan: Batch the exports\n\n## Context", "Done.")
    session.exchange("update the changelog", "Done.")

    assert titles(memory) == ["Batch the exports"]


def test_words_and_filters_may_each_be_met_by_another_message(work, memory, project):
    conversation(project, "Is a walrus a seal?", "No, and neither is a welrus.", time=LATER).name("Animals")
    conversation(project, "Order the welrus", time=LATER)
    moving = "move the orders table to Postgres"

    assert titles(memory, "walrus table") == [moving]
    assert titles(memory, "schema file:orders.py is:failed") == [moving]
    assert titles(memory, "file:src") == titles(memory, "branch:orders") == titles(memory, "boom") == [moving]
    assert titles(memory, "animals seal") == titles(memory, "walrus agent:pi") == ["Animals"]
    assert titles(memory, "seal file:orders.py") == titles(memory, "seal table") == []
    assert sorted(titles(memory, "walrus")) == sorted(titles(memory, "seal | table")) == ["Animals", moving]
    assert titles(memory, "postgers tabel") == titles(memory, "schema!? table") == [moving]


def test_subagents_fold_under_their_parent_in_every_agent(work, memory, project):
    subagent = subagent_of(work, project)
    subagent.exchange("Look for narwhals", "None.")
    subagent.edit(project / "notes.txt", "a", "b")
    thread = CodexThread(project)
    thread.exchange("Tune the codex cache", "Done.")
    CodexThread(project, source=spawned_by(thread), time=LATER).exchange("Measure it", "Slow.")
    chat = GeminiChat(project)
    chat.exchange("Tune the gemini cache", "Done.")
    GeminiChat(project, file=f"{chat.id}/subagent.jsonl", kind="subagent").exchange("Weigh it", "Heavy.")
    database = OpenCodeDatabase()
    database.session("ses_1", project)
    database.say_1x("ses_1", "user", "Tune the opencode cache")
    database.session("ses_2", project, parent="ses_1")
    database.say_1x("ses_2", "user", "Count it")
    outer = conversation(project, "Tune the omp cache", folder=memory.paths.home / ".omp/agent/sessions/app")
    conversation(project, "Time it", folder=outer.path.with_suffix(""))

    rows = memory.search.conversations(Query())

    assert {row.conversation.agent: len(row.subagents) for row in rows} == dict.fromkeys(
        ("claude", "codex", "gemini", "opencode", "omp"), 1
    )
    assert len(rows) == 5
    (found,) = memory.search.conversations(Query("narwhals walrus"))
    assert (found.current.session, found.prompts, found.files) == (work.id, 2, 2)


def test_warm_ups_and_subagents_without_a_parent_are_left_out(work, memory, project):
    subagent_of(work, project).exchange("Warmup", "Ready.")
    ClaudeSession(project, isSidechain=True, time=LATER).exchange("Warmup", "Ready.")
    CodexThread(project, source={"subagent": "review"}).exchange("Review the changes", "Fine.")

    (row,) = memory.search.conversations(Query())

    assert (row.conversation.session, row.subagents) == (work.id, [])


def test_forks_are_one_row_that_leads_to_the_latest_or_the_match(memory, project):
    first = conversation(project, "Pick a queue", "Redis or SQS.")
    second = first.fork(project)
    first.user("Take the yak")
    second.user("Take the gnu")
    third = second.fork(project)
    third.user("And add retries")

    (row,) = memory.search.conversations(Query())
    (matching,) = memory.search.conversations(Query("yak"))

    assert (row.conversation.session, row.current.session, row.prompts) == (first.id, third.id, 3)
    assert [fork.session for fork in row.forks] == [third.id, second.id]
    assert matching.current.session == first.id
    assert f"2 forks, see {third.id[:8]}" in run("sessions").stdout


def test_what_is_hidden_or_purged_is_in_no_title_match_or_markdown(memory, project):
    session = conversation(
        project, "The zebra password", "Noted.", "The okapi password", "Noted too.", "Tidy up"
    )
    memory.removal.forget(memory.search.find(Query("zebra")).items[0])
    memory.removal.purge(memory.search.find(Query("okapi")).items[0])

    shown = run("show", session.id).stdout

    assert titles(memory) == ["Tidy up"]
    assert titles(memory, "zebra") == titles(memory, "okapi") == []
    assert "Noted too." in shown
    assert "password" not in shown


def test_a_hidden_conversation_takes_its_subagents_along(work, memory, project):
    subagent_of(work, project).exchange("Look for narwhals", "None.")

    memory.removal.hide_conversation("claude", work.id)

    assert titles(memory) == []
    assert memory.search.find(Query("narwhals")).items == []
    with pytest.raises(NotFound):
        memory.lookup.conversation(work.id)


def test_show_prints_a_conversation_as_markdown(work, project):
    subagent_of(work, project).exchange("Look for narwhals", "None.")
    (command,) = ask("search", "is:failed")

    shown = run("show", work.id[:8].upper()).stdout
    item = ask("show", work.id)

    assert shown.startswith(f"# move the orders table to Postgres\n\n- claude · `{work.id}`")
    assert f"- Subagents: `{work.id}/agent-a1`" in shown
    assert (
        "## Assistant\n\nWhich schema?\n\n## User\n\nUse the walrus schema\n\n## Assistant\n\n- Edited"
        in shown
    )
    assert f"- Ran `make test`, which failed ({command['id'][:8]})" in shown
    assert shown.endswith("```\nboom\n```\n")
    assert (item["kind"], item["session"], item["text"]) == ("conversation", work.id, shown)
    assert "narwhals" in run("show", f"{work.id}/agent-a1").stdout


def test_an_items_id_wins_over_a_sessions(memory, project):
    fact = memory.records.remember("Use pnpm").item
    conversation(project, "Paint the shed", session=f"{fact.short_id}-0000")

    assert memory.lookup.from_list(fact.short_id, or_conversation=True).kind == "fact"
    assert memory.lookup.conversation(fact.short_id).text == "Paint the shed"


def test_ids_that_start_alike_are_listed_longer_and_refused_short(memory, project):
    conversation(project, "Paint the shed", session="019d0000-aaaa-7000")
    conversation(project, "Mow the lawn", session="019d0000-bbbb-7000")

    listed = [line.split()[0] for line in run("sessions").stdout.splitlines()]

    assert sorted(listed) == ["019d0000-aaaa", "019d0000-bbbb"]
    with pytest.raises(Refused, match="019d0000-bbbb-7000  conversation  Mow the lawn"):
        memory.lookup.conversation("019d0000")


def test_a_messages_id_names_its_conversation(work, memory):
    (message,) = memory.search.find(Query("walrus")).items

    assert memory.lookup.conversation(message.short_id).session == work.id


def test_an_expired_conversation_is_listed_from_its_copy(work, project):
    subagent_of(work, project).exchange("Look for narwhals", "None.")
    run("config", "history.keepExpired", "true")
    run("index")

    shutil.rmtree(work.path.parent)

    assert [(row["session"], len(row["subagents"])) for row in ask("sessions")] == [(work.id, 1)]


@pytest.mark.parametrize("query", ["walrus", "walr", "wlarus sleeps", "walrus tusk", "walrus !seal"])
def test_a_short_list_is_the_start_of_the_whole_one(memory, project, query):
    for number in range(8):
        said = [f"walrus sleeps {'long ' * number}", f"tusk {number}" if number % 2 else "a walrus seal"]
        session = conversation(project, *said, time=START + number * clock.DAY)
        if number in (2, 5):
            session.name(f"Walrus {number}")
    whole = titles(memory, query)
    assert len(whole) >= 4
    for limit in (1, 3):
        assert [row.title for row in memory.search.conversations(Query(query, limit=limit))] == whole[:limit]


def test_a_hidden_row_takes_its_fork_along_and_brings_it_back(project):
    origin = conversation(project, "Move the orders table", "Moved.")
    origin.fork(project).user("Try the narwhal schema")

    run("forget", "--yes", origin.id)
    while_hidden = ask("sessions", status=1)
    (trashed,) = ask("restore")
    run("restore", trashed["id"])

    assert while_hidden == []
    assert [len(row["forks"]) for row in ask("sessions")] == [1]
    assert ask("restore", status=1) == []


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_hidden_conversation_takes_the_subagents_of_its_subagents_along(memory, project, is_indexed, order):
    database = OpenCodeDatabase()
    for session, parent in [("top", None), ("child", "top"), ("grandchild", "child")][::order]:
        database.session(session, project, parent=parent)
        database.say_1x(session, "user", f"narwhals of the {session}")
    if is_indexed:
        assert len(memory.search.find(Query("narwhals")).items) == 3

    hidden = memory.removal.hide_conversation("opencode", "top")
    while_hidden = memory.search.find(Query("narwhals")).items
    memory.removal.restore(hidden)

    assert while_hidden == []
    assert len(memory.search.find(Query("narwhals")).items) == 3


def test_a_hidden_prompt_is_not_counted(work, memory):
    memory.removal.forget(memory.search.find(Query("walrus")).items[0])
    assert [row["prompts"] for row in ask("sessions")] == [1]
