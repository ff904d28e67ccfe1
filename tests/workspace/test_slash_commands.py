"""Keepwise's commands and ours, through the real bridge, and once through real pi."""

import json
import re

import pytest

from support import world
from support.host import StandIn
from support.pi import RealPi


@pytest.fixture
def pi():
    with StandIn() as session:
        yield session


def ids(text):
    return re.findall(r"\b[0-9a-f]{8}\b", text)


def test_every_command_and_tool_works_in_real_pi(project):
    with RealPi() as real:
        rpc = real.rpc()

        def say(line, expected, *answers):
            shown = rpc.command(line, *answers)
            assert expected in shown, f"{line} showed: {shown}"
            return ids(shown)

        calls = {
            "remember": ({"text": "Run the linter first", "kind": "lesson", "key": "order"}, "Remembered"),
            "search": ({"query": "what runs first?"}, "Run the linter first"),
            "get": ({"id": "order"}, "by the model"),
            "plan": ({"action": "create", "text": "Ship", "tasks": ["Write", "Test", "Tag"]}, "0/3 done"),
            "log": ({"kind": "progress", "text": "Schema made", "detail": "3 passed"}, "Evidence: 3 passed"),
            "link": ({"id": "pm", "to": "order"}, "-relates_to->"),
            "forget": ({"id": "pm"}, "Moved to the trash"),
        }
        [fact] = say("/memory add pm := Use pnpm", "Use pnpm")
        for name, (arguments, _) in calls.items():
            real.model.will_call(f"memory_{name}", **arguments)
        real.model.will_say("The release is planned.")
        rpc.prompt("Plan the first release")
        for answer, (_, expected) in zip(real.model.texts("tool"), calls.values(), strict=True):
            assert expected in answer

        say("/memory", "/graph delete-link <id> [reason]")
        say("/memory help", "/memory-save [note]")
        say("/memory status", "earmark.sqlite")
        say(f"/memory restore {fact}", "Restored")
        say("/memory-stats", "lessons: 1")
        say("/memory-search pnpm", fact)
        say("/memory-lessons lint", "Run the linter first")
        plan, write, test, tag, _ = say("/plan", "Next:")
        say(f"/plan done {write}", f"Next: {test}")
        say(f"/plan block {test} no CI yet", "(no CI yet)")
        say("/plan next", tag)
        say(f"/plan cancel-task {tag} not needed", "1 task blocked")
        say(f"/plan resume {plan}", f"[!] {test}")
        say("/memory-save Ask about CI", "Ask about CI")
        say("/memory-last", "Plan the first release")
        say(f"/plan close {plan}", "closed")
        say("/plan list all", plan)
        say(f"/plan activate {plan}", "active")
        say(f"/plan cancel {plan} no time", "cancelled")
        say("/plan list", "no such plans")
        [decision] = say("/decision Use SQLite", "Recorded")
        say(f"/decision delete {decision} wrong", "Moved to the trash")
        [progress] = say("/progress started The importer", "started")
        say(f"/progress delete {progress}", "Moved to the trash")
        link = say(f"/graph {fact}", "Run the linter first")[-1]
        say(f"/graph delete-link {link} unrelated", "Moved to the trash")
        say(f"/graph delete-item plan {plan}", "Moved to the trash")
        say(f"/memory-forget {fact}", "Moved to the trash")
        say("/memory-clear", "Nothing was changed", False)
        say("/memory-clear", "spared", True)
        say("/memory-stats", "lessons: 0")
        rpc.quit()
    assert world.files_holding("linter", project) == []


def test_a_person_adds_corrects_pins_and_erases_a_fact(pi, home):
    [fact] = ids(pi.command("/memory add Quokkas guard the queue"))
    assert f"use /memory edit {fact}" in pi.command("/memory add quokkas guard the queue.")
    assert pi.command(f"/memory edit {fact}", None) == "Nothing was changed."
    pi.command(f"/memory edit {fact}", lambda dialog: dialog["text"].replace("guard", "drain"))
    assert "pinned" in pi.command(f"/memory pin {fact}")
    assert "pinned" not in pi.command(f"/memory unpin {fact}").partition(" ")[2]
    assert pi.command(f"/memory confirm {fact}").startswith("Confirmed")
    assert re.search(r"by the person; in conversation.*\nQuokkas drain", pi.command(f"/memory show {fact}"))
    assert re.search(r"(?s)edited.*drain.*added.*guard", pi.command(f"/memory history {fact}"))

    pi.command(f"/memory-forget {fact} no longer true")
    assert fact in pi.command("/memory trash") and "(no longer true)" in pi.command("/memory history")
    assert pi.command(f"/memory purge {fact}", False) == "Nothing was changed."
    assert pi.command(f"/memory purge {fact}", True) == f"Erased {fact}."
    assert world.files_holding("uokka", home) == []


def test_a_pasted_list_becomes_a_plan_and_its_tasks_are_linked(pi):
    _, write, test, _ = ids(pi.command("/plan new Ship it\n1. Write\n\n- [ ] Test"))
    assert pi.command("/plan add Tag").endswith(": Tag")
    assert f"Next: {test} Test" in pi.command(f"/plan start {test}")
    assert f"Next: {write} Write" in pi.command(f"/plan reopen {test}")
    pi.command(f"/graph link {test} depends_on {write} needs code")
    assert re.search(
        rf"<-depends_on- {test} task .*: Test \[link \w+: needs code\]", pi.command(f"/graph {write} 1")
    )


def test_a_task_goes_by_its_number_its_words_or_nothing(pi, memory):
    assert "2. [ ]" in pi.command("/plan new Ship\nWrite the code\nTest\nTag it now\nTell the team")
    for line in ("done", "done 2", 'block "tag it" no key', "start the TEAM"):
        pi.command(f"/plan {line}")
    tasks = memory.plans.active().tasks
    assert [task.status for task in tasks] == ["done", "done", "blocked", "in_progress"]
    assert tasks[2].details["reason"] == "no key"


def test_a_key_and_files_are_read_as_in_the_editor(pi, memory, project):
    (project / "app.ini").write_text("port=80")
    pi.command("/memory add port := Listen on 80\nfiles: app.ini")
    pi.command("/memory edit port Listen on port 80")
    fact = memory.lookup.item("port")
    assert (fact.text, list(fact.details["files"])) == ("Listen on port 80", ["app.ini"])


def test_completion_offers_words_and_only_the_ids_that_fit(pi):
    plan, write, test, _ = ids(pi.command("/plan new Ship\nWrite\nTest"))
    [decision] = ids(pi.command("/decision Use SQLite"))
    pi.command(f"/plan done {write}")
    assert pi.complete("/plan c") == ["close", "cancel", "cancel-task"]
    assert pi.complete("/plan done ") == [f"done {test}"]
    assert pi.complete(f"/plan activate {plan[:2]}") == [f"activate {plan}"]
    assert pi.complete("/plan list ") == ["list all"]
    assert pi.complete("/decision delete ") == [f"delete {decision}"]
    assert pi.complete(f"/graph link {plan} imp") == [f"link {plan} implements"]
    assert set(pi.complete("/memory-forget ")) == {plan, write, test, decision}
    # An open list would take the Enter that is meant to run the command.
    for finished in (
        f"/plan done {test}",
        f"/plan block {test} because",
        "/plan cancel",
        "/decision Use del",
    ):
        assert pi.complete(finished) == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/plan block abc", "Usage:\n/plan block <id> <reason>"),
        ("/plan frobnicate", "/plan has no 'frobnicate'"),
        ("/plan list everything", "Usage: /plan list [all]"),
        ("/plan done ffff", "No task has the id 'ffff'"),
        ("/plan next", "No plan is active"),
        ("/memory-search", "/memory-search <query>"),
        ("/memory-forget", "/memory-forget <id>"),
        ("/memory-forget %", "has the id '%'"),
        ("/memory wat", "/memory has no 'wat'"),
        ("/decision delete", "/decision delete <id> [reason]"),
        ("/decision delete the cache daily", "No decision has the id 'the'"),
        ("/progress done", "Usage: /progress <status> <description>"),
        ("/graph", "/graph <id> [depth]"),
        ("/graph abc deep", "The depth must be a number"),
        ("/graph delete-item widget abc", "The types are: fact"),
    ],
)
def test_a_slip_gets_its_usage_and_stores_nothing(pi, project, line, expected):
    shown = pi.command(line)
    assert shown.startswith("error: ") and expected in shown
    assert not (project / ".pi").exists()


def test_a_deletion_takes_only_its_own_kind(pi):
    [fact] = ids(pi.command("/memory add Keep me"))
    for line in ("/decision delete", "/progress delete", "/graph delete-link", "/graph delete-item lesson"):
        assert pi.command(f"{line} {fact}").startswith("error: No ")
    assert pi.command("/decision Delete old logs daily").startswith("Recorded")
    assert "Delete old logs daily" in pi.command("/decision") and fact in pi.command("/memory-search keep")


def test_clear_needs_a_flag_where_there_is_no_dialog(home):
    with StandIn(mode="print") as pi:
        pi.prompt("Note that quokkas guard the queue")
        pi.command("/memory lesson quokkas guard the queue")
        assert "Add --yes" in pi.command("/memory-clear")
        assert "quokkas" in pi.command("/memory-lessons")
        shown = pi.command("/memory-clear --yes")
        assert "pi.md" in shown and str(pi.transcript.path) in shown
    assert world.files_holding("uokkas guard", home) == [pi.transcript.path]


def test_commands_say_when_the_workspace_is_off(project):
    (project / ".earmark.json").write_text(json.dumps({"workspace": {"enabled": False}}))
    with StandIn() as pi:
        assert "is off" in pi.command("/memory status")
        assert re.search(r"switched off in .*\.earmark\.json", pi.command("/plan"))


def test_asking_for_a_list_or_for_help_records_nothing(pi, project):
    assert "No decisions yet" in pi.command("/decision list")
    assert "No progress yet" in pi.command("/progress list")
    assert "/decision delete" in pi.command("/decision help")
    assert not (project / "pi.md").exists()
