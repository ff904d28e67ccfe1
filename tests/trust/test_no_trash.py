"""While git tracks the database and it is not trusted, no text leaves pi.md, since nothing would keep it."""

import json

import pytest

from support.doors import ask, command, must
from support.world import git, git_init


def tool(name, **arguments):
    return ("tool", name, json.dumps(arguments))


TAKING = {
    "a model clears": tool("punched_todo", action="clear"),
    "a model replaces": tool("punched_log", type="scope", body="A quay", replace=True),
    "the person clears": ("todo", "clear"),
    "the person replaces": ("notes", "add", "scope", "A quay", "--replace"),
}


@pytest.fixture
def notes(project):
    """Its entries have no rows, like those that were written by hand."""
    git_init(project)
    must("config", "workspace.enabled", "false")
    must("notes", "add", "scope", "A harbour")
    must("todo", "done", ask("todo", "add", "Count the boats")["id"])
    must("config", "workspace.enabled", "true")
    must("remember", "The office keeps a heron")
    git(project, "add", "--force", ".pi/memory/earmark.sqlite")
    return project / "pi.md"


@pytest.mark.parametrize("name", TAKING)
def test_taking_text_away_is_refused_until_the_project_is_trusted(notes, name):
    before = notes.read_bytes()
    reply = command(*TAKING[name])
    assert notes.read_bytes() == before
    assert not reply.ok
    assert "earmark trust" in reply.text
    must("trust")
    must(*TAKING[name])
    assert notes.read_bytes() != before


def test_a_model_can_still_add_text(notes):
    must(*tool("punched_log", type="scope", body="with a quay"))
    assert "A harbour" in notes.read_text()
    assert "with a quay" in notes.read_text()
