"""A text that one door or kind takes, the others take too."""

from pathlib import Path

import pytest

from support.doors import ask, command, must, slash, tools_in_pi

GOTCHA_DOORS = {
    "command": lambda title, body: command("notes", "add", "gotcha", title, "--body", body),
    "tool": lambda title, body: tools_in_pi(
        [("punched_log", {"type": "gotcha", "title": title, "body": body})]
    )[0],
}


@pytest.mark.parametrize("door", GOTCHA_DOORS)
def test_a_title_and_a_body_do_not_make_a_secret_together(door):
    reply = GOTCHA_DOORS[door]("Reset password", "404s on staging")
    assert reply.ok, reply.text
    assert [gotcha["text"] for gotcha in ask("notes", "list")] == ["Reset password\n\n404s on staging"]


def test_a_decision_goes_to_the_notes_through_both_doors_while_the_workspace_is_off():
    must("config", "workspace.enabled", "false")
    must("decision", "add", "Charge by the metre")
    reply = slash("/decision Close the lock at night")
    assert reply.ok, reply.text
    assert "Charge by the metre" in Path("pi.md").read_text()
    assert "Close the lock at night" in Path("pi.md").read_text()
    assert not Path(".pi/memory/earmark.sqlite").exists()


def test_an_entry_that_could_be_added_can_be_edited():
    """The release took an entry of this size, so the one limit is no lower."""
    body = "\n".join(["The tide comes in and the tide goes out."] * 2900)
    entry = ask("notes", "add", "decision", "Follow the tide", "--body", body)
    edited = entry["text"].replace("comes in", "rolls in")
    reply = command("record", "edit", entry["id"], edited)
    assert reply.ok, reply.text
    assert ask("show", entry["id"])["text"] == edited


def test_the_notes_command_edits_no_record():
    fact = ask("remember", "Postgres is the database", "--key", "db")
    replies = [command("notes", "edit", name, "Changed") for name in ("db", fact["id"])]
    assert ask("show", "db")["text"] == "Postgres is the database"
    assert all("that is a fact" in reply.text for reply in replies)


def test_a_place_in_a_list_is_not_taken_for_a_key_where_any_item_will_do():
    fact = ask("remember", "The port is 80", "--key", "1")
    replies = [command("forget", "--yes", "1"), command("show", "1")]
    assert ask("record", "pin", "1")["id"] == fact["id"]
    assert all("looks like a place" in reply.text for reply in replies)


def test_no_plans_are_listed_while_the_workspace_is_off():
    must("plan", "new", "Rebuild the harbour")
    must("config", "workspace.enabled", "false")
    assert ask("plan", "list") == []
    assert "There are no such plans" in command("plan", "list").text
