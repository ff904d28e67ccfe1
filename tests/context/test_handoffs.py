import pytest

from earmark.errors import NotFound, Refused
from earmark.memory import Memory
from support.host import StandIn
from support.secrets import github_token, noise
from support.sessions import conversation
from support.world import files_holding, git, git_init


def call(pi, tool, path, failed=False):
    pi.say("assistant", [{"type": "toolCall", "id": path, "name": tool, "arguments": {"path": path}}])
    result = {"role": "toolResult", "toolCallId": path, "isError": failed, "timestamp": 0}
    pi.add("message", message=result)


def handoffs(memory):
    return [handoff.text for handoff in memory.handoffs.newest(10)]


def test_a_handoff_has_goal_note_outcome_tasks_decisions_and_files(memory, project):
    plan = memory.plans.create("Move to Postgres", ["Dump", "Load", "Switch"])
    memory.records.set_status(plan.tasks[0], "done")
    memory.records.set_status(plan.tasks[2], "blocked", "needs a window")
    with StandIn() as pi:
        pi.prompt("hello", "Hi!")
        pi.prompt("Migrate the orders table")
        call(pi, "write", str(project / "db/dump.sql"))
        call(pi, "read", "README.md")
        call(pi, "edit", "missing.py", failed=True)
        pi.command("/decision Use pgloader")
        pi.command("/memory-save Ask Ana first")
        pi.prompt("Now check the row counts", "All 120 rows are\nin the dump.")
        pi.prompt("thanks", "You're welcome!")
    assert handoffs(memory) == [
        "Goal: Migrate the orders table\nNote: Ask Ana first\nLast request: Now check the row counts\n"
        "Outcome: All 120 rows are in the dump.\nPlan: Move to Postgres\n"
        "Open tasks:\n- Load\n- Switch (blocked: needs a window)\nDecisions:\n- Use pgloader\n"
        "Files touched: db/dump.sql"
    ]
    [block] = [item for item in memory.notes.items() if item.kind == "session"]
    assert "All 120 rows" in block.details["summary"] and block.details["files"] == ["db/dump.sql"]


@pytest.mark.parametrize("reason", ["new", "resume", "fork", "quit"])
def test_every_way_out_leaves_one_handoff(memory, reason):
    with StandIn() as pi:
        pi.prompt("Migrate the orders table", "Begun.")
        pi.compact()
        assert handoffs(memory) == [
            "Goal: Migrate the orders table\nOutcome: Begun.\nThe agent's summary: What happened so far."
        ]
        pi.prompt(
            "go on", "The orders table now lives in Postgres, with its indexes and all three of its triggers."
        )
        pi.shutdown(reason)
    [handoff] = handoffs(memory)
    assert "now lives in Postgres" in handoff


@pytest.mark.parametrize("prompts", [[], ["thanks"], ["where were we?"]])
def test_an_empty_session_leaves_nothing_and_hides_nothing(memory, project, prompts):
    def visit():
        with StandIn() as pi:
            for prompt in prompts:
                pi.prompt(prompt, "A long answer. " * 20)

    git_init(project)
    visit()
    assert git(project, "status", "--ignored", "--short") == ""
    with StandIn() as pi:
        pi.prompt("Migrate the orders table")
    visit()
    assert handoffs(memory) == ["Goal: Migrate the orders table\nOutcome: OK"]


def test_a_session_that_only_carries_on_inherits_the_goal(memory):
    with StandIn() as pi:
        pi.prompt("Migrate the orders table")
    with StandIn() as pi:
        pi.prompt("continue")
        call(pi, "edit", "load.py")
    assert handoffs(memory)[0] == "Goal: Migrate the orders table\nFiles touched: load.py"


def test_a_session_that_pi_does_not_record_is_handed_off_only_on_request(memory):
    with StandIn(keep_file=False) as pi:
        pi.prompt("Something private")
    assert handoffs(memory) == []
    with StandIn(keep_file=False) as pi:
        pi.prompt("Tune the cache")
        pi.command("/memory-save")
    assert "Tune the cache" in handoffs(memory)[0]


def test_when_pi_dies_its_last_entries_come_from_the_file(memory):
    pi = StandIn()
    pi.prompt("Migrate the orders table")
    pi.say("user", "Now the invoices")
    call(pi, "write", "invoices.sql")
    pi.vanish()
    assert "Last request, unanswered: Now the invoices" in handoffs(memory)[0]
    assert "invoices.sql" in handoffs(memory)[0]


def test_when_both_die_the_next_reader_rebuilds_it_but_not_after_it_is_forgotten(memory):
    memory.records.remember("The schema is frozen")
    pi = StandIn(own_process=True)
    pi.prompt("Migrate the orders table", "Half done.")
    pi.process.kill()
    pi.vanish()
    assert handoffs(memory) == []
    assert "Outcome: Half done." in memory.context.preview("where were we?").text
    memory.removal.forget(memory.handoffs.last())
    pi.say("assistant", "More.")
    assert memory.handoffs.last() is None


def test_secrets_are_redacted_even_where_the_text_is_cut(memory, home):
    with StandIn() as pi:
        pi.prompt("Deploy " + "now " * 70 + github_token(), "The db password is plum-42.")
    assert "[redacted: password]" in handoffs(memory)[0]
    for secret in ("plum-42", noise(36)[:6]):
        assert files_holding(secret, home) == [pi.transcript.path]
    with pytest.raises(Refused, match="secret"):
        memory.handoffs.save("the db password is plum-42")


def test_quitting_does_not_write_back_what_was_cleared(home):
    with StandIn() as pi:
        pi.prompt("Remember: The vendor is Quillfeather")
        pi.tool("memory_remember", text="The vendor is Quillfeather")
        pi.command("/memory-clear", True)
    assert files_holding("Quillfeather", home) == [pi.transcript.path]


def test_a_handoff_is_served_without_what_was_finished_or_forgotten_since(memory):
    plan = memory.plans.create("Move to Postgres", ["Dump it", "Load it", "Switch over"])
    with StandIn() as pi:
        pi.command("/decision Use pgloader")
        pi.prompt("Migrate the orders table")
    memory.records.set_status(plan.tasks[0], "done")
    memory.removal.forget(next(item for item in memory.notes.items() if item.kind == "decision"))
    told = memory.context.preview("where were we?").recall.text
    assert "Switch over" in told and not any(word in told for word in ("Dump it", "pgloader", "Decisions"))


def test_a_small_budget_gets_the_start_of_the_handoff(memory):
    with StandIn() as pi:
        pi.prompt("Migrate the orders table", "Long. " * 100)
    memory.settings.set("workspace.maxInjectedChars", 300)
    assert memory.context.preview("where were we?").text.endswith(
        "] Goal: Migrate the orders table\n</memory>"
    )


def test_a_request_that_names_a_subject_gets_that_handoff(memory):
    for goal in ("Refactor the OAuth login", "Tune the Redis cache"):
        with StandIn() as pi:
            pi.prompt(goal)
    told = {
        p: memory.context.preview(p).text for p in ("continue the OAuth work", "continue the poem", "resume")
    }
    assert "OAuth" in told["continue the OAuth work"] and "Redis" in told["resume"]
    assert told["continue the poem"] == memory.context.preview("fix the OAuth login").text == ""


def test_from_a_shell_the_newest_conversation_is_handed_off(memory, project):
    with pytest.raises(NotFound):
        memory.handoffs.save()
    assert memory.handoffs.save("Start with the docs").text == "Note: Start with the docs"
    session = conversation(project, "Migrate the orders table", "Half done.")
    handoff = memory.handoffs.save("Ask Ana")
    assert handoff.session == session.id and "Half done." in handoff.text
    assert memory.handoffs.last() == handoff


def test_a_hidden_directory_gets_no_handoffs(memory, project):
    memory.removal.hide_directory(project)
    with StandIn() as pi:
        pi.prompt("Something private")
    assert handoffs(memory) == []


def test_a_model_without_a_session_cannot_read_a_transcript_through_a_handoff(memory, project):
    conversation(project, "Draft the okapi merger letter for the board", "Here is the letter.")
    handoff = memory.for_model().handoffs.save("Stopped at the parser.")
    assert "Stopped at the parser." in handoff.text and "okapi" not in handoff.text
    memory.settings.set("history.modelSearch", True)
    assert "okapi" in memory.for_model().handoffs.save("Stopped again.").text


def test_a_skill_or_a_file_before_the_request_is_only_named(memory):
    memory.records.remember("Stripe webhooks can arrive twice")
    skill = '<skill name="review" location="/s/SKILL.md">\nCheck Stripe webhooks.\n</skill>\n\nthe invoice exporter'
    with StandIn() as pi:
        pi.prompt(skill)
        pi.prompt(f'<file name="/var/log.txt">\n{"ERROR " * 900}\n</file>\nWhy does it crash?')
    assert handoffs(memory) == [
        "Goal: /skill:review the invoice exporter\nLast request: @log.txt Why does it crash?\nOutcome: OK"
    ]
    assert "Stripe" not in memory.context.preview(skill).text


def test_a_purge_neither_lends_a_session_another_goal_nor_takes_from_its_saved_handoff(memory):
    with StandIn() as pi:
        pi.prompt("Write a commit message")
    for key in ("wifi", "lift"):
        memory.records.remember(f"The office {key} is slow", key=key)
    with StandIn() as pi:
        pi.prompt("Add dark mode")
        call(pi, "write", "dark.css")
        pi.command("/memory purge wifi --yes")
        pi.say("user", "thanks")
    assert handoffs(memory)[0] == "Files touched: dark.css"
    with StandIn() as pi:
        pi.prompt("Add a rate limiter", "It is half done.")
        pi.command("/memory-save")
        pi.command("/memory purge lift --yes")
        pi.say("user", "Now its tests")
    assert handoffs(memory)[0] == (
        "Goal: Add a rate limiter\nLast request, unanswered: Now its tests\nOutcome: It is half done."
    )


def test_notes_left_from_a_shell_in_two_projects_have_two_ids(memory, home):
    (home / "other").mkdir()
    with Memory(home / "other") as other:
        assert other.handoffs.save("Start here").id != memory.handoffs.save("Start here").id


def test_a_reopened_task_is_listed_with_its_reason_alone(memory):
    [task] = memory.plans.create("Feed the zoo", ["Weigh the walrus"]).tasks
    memory.records.set_status(task, "done")
    memory.records.set_status(task, "open", "the scale was off")

    handoff = memory.handoffs.save()

    assert "- Weigh the walrus (the scale was off)" in handoff.text.split("\n")
