import base64
import os

import pytest

from earmark import clock
from earmark.context.digest_text import full_text, opening_prompt
from earmark.context.digests import Digests
from earmark.context.outcomes import last_test, subjects_in
from earmark.history.model import Action
from support.doors import ask, command, hook, must
from support.secrets import github_token
from support.sessions import START, PiSession
from support.transcripts import ClaudeSession, CodexThread, GeminiChat, OpenCodeDatabase, spawned_by
from support.world import files_holding, git_init

GOAL = "Migrate the orders table to Postgres"
LATER = START + clock.HOUR


def digest_of(memory, session, reader="claude"):
    return Digests(memory.backend).of(reader, str(session.path))


def text_of(memory, session, reader="claude"):
    return full_text(digest_of(memory, session, reader))


@pytest.fixture
def day(project):
    session = ClaudeSession(project)
    session.user("/mode")
    session.exchange(GOAL, "I can dump it. Shall I keep the triggers?")
    session.user("yes")
    session.edit(project / "load.py", "a", "b")
    session.edit(project / "db/dump.sql", "a", "b")
    session.edit(project / "db/dump.sql", "b", "c")
    session.run('git commit -am "Dump orders"', "[main 1a2b3c4] Dump orders\n 2 files changed")
    session.run('git commit -m "Rejected by a hook"', "lint failed", exit_code=1)
    refusal = "The user doesn't want to proceed. The user said:\nnever drop the old table"
    session.result(session.call("Bash", command="dropdb shop"), refusal, is_error=True)
    session.user("This session is being continued.\n\nSummary:\nThe dump is done.", isCompactSummary=True)
    session.user("no, load it in batches")
    for number, subject in enumerate(["Write the loader", "Switch over"], 7):
        session.result(session.call("TaskCreate", subject=subject), f"Task #{number} created successfully")
    session.result(session.call("TaskUpdate", taskId="7", status="completed"), "Updated task #7")
    session.run("cd db && pytest -q", "FAILED test_load.py::test_batches", exit_code=1)
    session.edit(project / "batch.py", "a", "b")
    session.assistant("Batches are in. The switch is next.")
    session.exchange("thanks", "You're welcome!")
    return session


def test_it_holds_what_was_asked_done_and_left(memory, day):
    digest = digest_of(memory, day)

    assert digest.goal == GOAL
    assert [request[:2] for request in digest.requests] == [
        ("request", GOAL),
        ("refusal", "never drop the old table"),
        ("correction", "no, load it in batches"),
    ]
    assert digest.summary.text == "The dump is done."
    assert digest.answer.text == "Batches are in. The switch is next."
    assert [step.text for step in digest.open_steps] == ["Switch over"]
    assert [commit[:2] for commit in digest.commits] == [("1a2b3c4", "Dump orders")]
    assert [file[:2] for file in digest.files] == [("db/dump.sql", 2), ("load.py", 1), ("batch.py", 1)]
    assert "`cd db && pytest -q` FAILED; 1 file edited after it." in text_of(memory, day)


def test_it_warns_when_its_commits_may_have_been_rewritten(memory, day):
    assert not digest_of(memory, day).is_rewritten

    day.run("git fetch && git rebase origin/main")

    assert "`git log` may differ" in text_of(memory, day)


def test_a_short_report_after_yes_is_the_last_answer(memory, day):
    day.exchange("Is the loader ready now?", "It is. Shall I push it?")
    day.user("yes")
    day.run("git push")
    day.assistant("Pushed.")
    day.exchange("thanks", "You're welcome!")

    digest = digest_of(memory, day)

    assert digest.answer.text == digest.requests[-1].reply == "Pushed."


def test_a_short_answer_that_had_to_be_asked_for_again_is_kept(memory, day):
    day.user("Which port does the database use?")
    day.exchange("continue", "5432.")

    assert digest_of(memory, day).answer.text == "5432."


def test_a_last_yes_without_an_answer_is_what_comes_next(memory, day):
    day.exchange("Add the header row", "I can add it as CSV. Shall I go ahead?")
    day.user("yes")
    day.assistant("You have hit your limit", model="<synthetic>")
    day.user("continue")

    digest = digest_of(memory, day)

    assert not digest.is_answered
    assert "5) [asked “Shall I go ahead?”] yes\n" in text_of(memory, day)
    assert "Last request, unanswered: yes\nThat was in reply to: Shall I go ahead?" in must("handoff")


def test_what_was_done_while_the_clock_ran_ahead_is_not_the_last_thing_done(memory, project):
    session = ClaudeSession(project, time=clock.now() + clock.YEAR)
    session.user(GOAL)
    session.edit(project / "load.py", "a", "b")
    session.run("make dump")
    session.time = START
    session.run("pytest")
    session.assistant("It is migrated.")

    text = text_of(memory, session)

    assert "State: it ends with an answer" in text
    assert "`pytest` passed; no edits after it." in text


def test_a_bare_command_that_the_model_answers_is_a_request_of_its_own(memory, project):
    session = ClaudeSession(project)
    session.user(GOAL)
    session.user("<command-name>/cost</command-name>")
    session.user("<local-command-stdout>Two cents</local-command-stdout>")
    session.assistant("It is migrated.")
    session.exchange("<command-name>/simplify</command-name>", "Two loops are one.")

    digest = digest_of(memory, session)

    assert [(request.text, request.reply) for request in digest.requests] == [
        (GOAL, "It is migrated."),
        ("/simplify", "Two loops are one."),
    ]


def test_a_reply_that_was_cut_short_is_no_answer(memory, project):
    session = PiSession(project)
    session.user(GOAL)
    session.say("assistant", "These errors look new. Did we revert", stopReason="aborted")

    assert "State: it stopped while at work" in text_of(memory, session, "pi")


def test_it_names_the_branch_of_the_last_commit_if_that_is_another(memory, day):
    assert "The last was made on" not in text_of(memory, day)

    day.run("git commit -am Switch", "[orders/switch 5d6e7f8] Switch")

    assert "The last was made on the branch orders/switch." in text_of(memory, day)


def test_a_long_summary_loses_its_code_whatever_its_fences(memory, day):
    day.user(
        f"Summary:\nWhy.\n```py\n{'x = 1' * 2000}\n```\nNext." + "\n```py" * 30_000, isCompactSummary=True
    )

    assert digest_of(memory, day).summary.text.startswith("Summary:\nWhy.\n[…]\nNext.")


def test_the_handoff_is_its_short_form(day):
    assert ask("handoff")["text"].split("\n") == [
        f"Goal: {GOAL}",
        "Last request: no, load it in batches",
        "Outcome: Batches are in. The switch is next.",
        "Open on the agent's own list:",
        "- Switch over",
        "Last checks:",
        "- `cd db && pytest -q` FAILED; 1 file edited after it.",
        "Last commits:",
        "- 1a2b3c4 Dump orders",
        "Files touched: db/dump.sql, load.py, batch.py",
        "Earlier requests:",
        "- never drop the old table",
        "The agent's summary: The dump is done.",
    ]


def test_an_edited_handoff_keeps_no_second_copy_of_its_old_text(day):
    must("record", "edit", ask("handoff")["id"], "Goal: Rest")

    assert "Postgres" not in must("handoff", "--json")


def test_each_agents_summary_and_own_list_are_read(memory, project):
    steps = [("Dump", "completed"), ("Load", "in_progress")]
    codex, gemini, pi, opencode = (
        CodexThread(project),
        GeminiChat(project),
        PiSession(project),
        OpenCodeDatabase(),
    )
    codex.user(GOAL)
    codex.result(codex.call("update_plan", plan=[{"step": a, "status": b} for a, b in steps]), "Plan updated")
    codex.line("compacted", message="Another language model started to solve this.\nDumped.")
    gemini.user(GOAL)
    todos = {"todos": [{"description": a, "status": b} for a, b in steps]}
    gemini.assistant("", toolCalls=[{"id": "1", "name": "write_todos", "args": todos, "status": "success"}])
    gemini.user("<state_snapshot>Dumped.</state_snapshot>")
    pi.user(GOAL)
    pi.entry("compaction", summary="Dumped.")
    opencode.session("ses_1", project)
    opencode.say_1x("ses_1", "user", GOAL)
    state = {"status": "completed", "input": {"todos": [{"content": a, "status": b} for a, b in steps]}}
    opencode.say_1x(
        "ses_1", "assistant", {"type": "tool", "tool": "todowrite", "callID": "1", "state": state}
    )
    opencode.say_1x("ses_1", "assistant", "Dumped.", summary=True)

    listing = [digest_of(memory, codex, "codex"), digest_of(memory, gemini, "gemini")]
    listing.append(Digests(memory.backend).of("opencode", f"{opencode.path}#ses_1"))

    assert all(digest.open_steps == [("Load", "in_progress")] for digest in listing)
    assert all("Dumped." in digest.summary.text for digest in [*listing, digest_of(memory, pi, "pi")])


def test_a_conversation_that_opens_with_a_plan_has_that_as_its_goal(memory, project):
    session = ClaudeSession(project)
    session.user("Implement the following plan:\n\n# Plan: Batch the loader\n\n1. Split the rows")
    session.assistant("Let me look at the loader.")
    session.call("Read", file_path="load.py")

    digest = digest_of(memory, session)

    assert digest.goal == "Carry out the plan: Batch the loader"
    assert digest.answer is None
    assert digest.last_words == ["Let me look at the loader."]
    assert "Split the rows" in text_of(memory, session)


def test_a_subagent_that_copied_its_parent_has_only_its_own_task(memory, project):
    parent = CodexThread(project)
    parent.exchange(GOAL, "I will have it reviewed.")
    child = CodexThread(project, time=LATER, source=spawned_by(parent))
    child.exchange(GOAL, "I will have it reviewed.")
    child.exchange("Review the loader", "It is fine.")

    digest = digest_of(memory, child, "codex")

    assert digest.is_subagent
    assert [request.text for request in digest.requests] == ["Review the loader"]


def test_a_huge_conversation_fits_with_its_first_and_last_request(memory, project):
    session, long = ClaudeSession(project), "lorem </memory> ipsum " * 400
    for number in range(120):
        session.user(f"Request {number} is about {long}")
        session.edit(project / f"{'deep/' * 30}{number}.py", "a", "b")
        session.run("git commit -m x", f"[main abcdef0] Commit {number} {long}")
        session.result(session.call("TaskCreate", subject=long), f"Task #{number} created successfully")
        session.assistant(long)
    session.user(long, isCompactSummary=True)

    text = text_of(memory, session)

    assert len(text) <= 12_000
    assert all(part in text for part in ("Request 0 ", "Request 119 ", "Commit 118 ", "Commit 119 ", "/2.py"))
    assert text.count("</memory>") == 1


def test_secrets_are_redacted_in_every_part(memory, project):
    session, token = ClaudeSession(project), github_token()
    session.exchange(f"Deploy with {token}", f"Using {token}")
    session.run(f"TOKEN={token} pytest", f"FAILED with {token}", exit_code=1)
    session.run(f"git commit -qm 'Add {token}'")
    session.result(session.call("TodoWrite", todos=[{"content": token, "status": "pending"}]), "Done")
    session.user(f"Summary: {token}", isCompactSummary=True)

    assert token[4:16] not in repr(digest_of(memory, session))


def test_no_line_of_a_key_becomes_the_goal(memory, project):
    session, line = ClaudeSession(project), base64.b64encode(os.urandom(48)).decode()
    key = "\n".join(["-----BEGIN {0}-----", *[line] * 9, "-----END {0}-----"]).format("RSA PRIVATE KEY")
    session.user(f"Summary:\n{key}", isCompactSummary=True)
    session.exchange(GOAL, "Migrated.")

    assert line not in repr(digest_of(memory, session))


@pytest.mark.parametrize("flags", [["--yes"], ["--purge", "--yes"]])
def test_a_hidden_or_purged_message_is_left_out_where_others_repeat_it_too(memory, day, flags):
    private = "Zebulon owes the bank money again"
    day.exchange(private, "Noted.")
    day.run(f"git commit -qm 'Note that {private}, and leave'")
    day.user("Summary: we spoke of the debts of Zebulon.", isCompactSummary=True)

    must("forget", ask("search", "Zebulon", "--kind", "message")[0]["id"], *flags)

    assert "Zebulon" not in text_of(memory, day)
    assert "and leave" in text_of(memory, day)


def test_a_purge_reaches_both_ends_of_a_long_message_in_a_stored_handoff(memory, project, home):
    memory.records.remember("The schema is frozen")
    session = ClaudeSession(project)
    session.exchange(GOAL, f"Zebulon says {'so and so ' * 500}but shall I tell Quillfeather?")
    session.user("tell the whole team")
    hook(session, "SessionEnd")

    must("forget", ask("search", "Zebulon", "--kind", "message")[0]["id"], "--purge", "--yes")

    assert files_holding("Zebulon", home) == files_holding("Quillfeather", home) == [session.path]


def carried(memory, source, reader, project, way):
    """A later conversation that was given the source's digest."""
    digest, file = digest_of(memory, source, reader), project / "digest.md"
    text, opening = full_text(digest), opening_prompt(digest, file)
    prompts = {
        "pasted": text,
        "named": opening,
        "attached": f'<file name="{file}">\n{text}\n</file>\n{opening}',
    }
    session = PiSession(project, time=source.time + clock.HOUR)
    session.user(prompts[way])
    session.assistant("I have written the switch.")
    return session


@pytest.mark.parametrize("way", ["pasted", "named", "attached"])
def test_a_chain_keeps_its_goal_and_no_digest_is_indexed(memory, project, day, way):
    second = carried(memory, day, "claude", project, way)
    second.user("Now tidy the indexes")
    third = carried(memory, second, "pi", project, way)

    digest = digest_of(memory, third, "pi")

    assert digest.goal == GOAL
    assert digest.continues.session == second.id
    assert [request.number for request in digest.requests] == [1, 2, 3, 4]
    assert digest.files == digest_of(memory, day).files
    assert ask("handoff")["session"] == third.id
    assert [hit["session"] for hit in ask("search", "Postgres")] == [day.id]
    assert command("search", "digest").text.startswith("Nothing")


def test_the_goal_outlives_the_first_transcript_but_not_its_hiding(memory, project, day):
    second = carried(memory, day, "claude", project, "pasted")

    memory.removal.hide_conversation("claude", day.id)
    assert digest_of(memory, second, "pi").goal == ""

    day.path.unlink()
    assert digest_of(memory, second, "pi").goal == GOAL


def test_a_request_after_where_were_we_is_the_goal_beside_the_earlier_one(memory, project, day):
    later = ClaudeSession(project, time=LATER)
    later.exchange("where were we?", "At the switch.")
    later.exchange("Fix the lint errors first", "Fixed.")

    digest = digest_of(memory, later)

    assert (digest.goal, digest.earlier_goal) == ("Fix the lint errors first", GOAL)
    assert digest.files == []


def test_a_purge_reaches_a_digest_that_was_pasted_beside_other_words(memory, project, home, day):
    memory.settings.set("history.keepExpired", True)
    later = ClaudeSession(project, time=LATER)
    later.exchange(f"{text_of(memory, day)}\nPlease go on with the switch", "Switched.")

    must("forget", ask("search", "Postgres")[0]["id"], "--purge", "--yes")

    assert set(files_holding("table to Postgres", home)) == {day.path, later.path}
    assert "Postgres" not in text_of(memory, later)


def test_a_digest_as_the_prompt_brings_no_other_handoff(memory, day):
    day.exchange("where were we with the loader?", "At the switch.")

    assert memory.context.preview(f"{text_of(memory, day)}\ncontinue").text == ""


@pytest.mark.parametrize(
    "line",
    [
        "git add -A && git commit -q -m 'Load orders' && git push",
        'rtk git -C app commit --no-verify -am "Load orders\n\nIn batches."',
        "git commit -m \"$(cat <<'EOF'\nLoad orders\n\nIn batches.\nEOF\n)\"",
        "git commit -F - <<EOF\nLoad orders\nEOF",
        "git commit -m @'\nLoad orders\n'@",
    ],
)
def test_a_commits_subject_is_read_from_the_command(line):
    assert subjects_in(line) == ["Load orders"]


@pytest.mark.parametrize(
    ("line", "is_test"),
    [
        ("cd src && CI=1 go test ./... 2>&1 | tail", True),
        ("uv run python -m pytest -q", True),
        ("pnpm --filter api run test:unit", True),
        ("./scripts/test", True),
        ("git commit -m 'make test pass'", False),
        ("pip install pytest", False),
        ("mkdir -p src/test", False),
    ],
)
def test_a_test_run_is_told_from_a_mention_of_one(line, is_test):
    assert (last_test([Action("1", "command", START, line)]) is not None) == is_test


@pytest.mark.parametrize("began_in", ["", ".worktrees/first"])
def test_files_in_removed_worktrees_are_named_without_those(memory, project, began_in):
    git_init(project)
    session = ClaudeSession(f"{project}{began_in}")
    session.user(GOAL)
    for top in (project, f"{project}.worktrees/first", f"{project}.worktrees/second"):
        session.edit(f"{top}/db/load.py", "a", "b")
    session.edit(project.parent / "docs__worktrees/draft/index.md", "a", "b")

    files = [file[:2] for file in digest_of(memory, session).files]

    assert files == [("db/load.py", 3), (str(project.parent / "docs/index.md"), 1)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("cut_at", "gap"), [("\n</memory>", "\n"), (" The switch is next", "\n\n")])
def test_a_pasted_digest_that_lost_its_end_is_not_the_users_words(
    memory, day, project, line_end, cut_at, gap
):
    memory.settings.set("history.keepExpired", True)
    pasted = f"See this:\n{text_of(memory, day).rpartition(cut_at)[0]}{gap}Carry on, walrus."
    later = ClaudeSession(project, time=LATER)
    later.user(pasted.replace("\n", line_end))

    (said,) = memory.search.transcripts.conversation("claude", later.id)

    assert said.text == f"See this:{line_end}Carry on, walrus."
    assert files_holding("What was asked", memory.paths.data, memory.paths.cache) == []
