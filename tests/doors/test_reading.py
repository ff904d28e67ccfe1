"""Reading changes no file outside the cache folder."""

import os
from pathlib import Path

import pytest

from support.doors import ask, command, contents, differences, hook, must
from support.transcripts import ClaudeSession

# FACT and TODO stand for ids.
READINGS = {
    "search": ("search", "harbour"),
    "search all": ("search", "--scope", "all", "--question", "Who keeps a heron?"),
    "show": ("show", "TODO"),
    "quote": ("quote", "FACT"),
    "status": ("status",),
    "context": ("context",),
    "context resuming": ("context", "where were we?"),
    "handoff": ("handoff",),
    "plan": ("plan",),
    "todo": ("todo",),
    "notes show": ("notes", "show"),
    "notes list": ("notes", "list"),
    "events": ("events",),
    "export": ("export",),
    "memory_search": ("tool", "memory_search", '{"query": "harbour"}'),
    "memory_get": ("tool", "memory_get", '{"id": "office.bird"}'),
    "memory_get handoff": ("tool", "memory_get", '{"what": "handoff"}'),
    "punched_recall": ("tool", "punched_recall"),
}
ASK_FOR_THE_HANDOFF = ("context resuming", "handoff", "memory_get handoff")


def write():
    must("remember", "The tide turns at noon")
    must("todo", "add", "Mend the nets")


def edit_by_hand():
    notes = Path("pi.md")
    notes.write_text(notes.read_text().replace("with a kestrel", "with a kestrel and two cranes"))


def go_to_a_new_directory():
    os.mkdir("../new")
    os.chdir("../new")


def leave_a_session_unfinished():
    session = ClaudeSession(Path.cwd())
    session.exchange("Repaint the lighthouse door", "It is red.")
    hook(session, "UserPromptSubmit", prompt="Repaint the lighthouse door")


# The steps that lead to each situation, and the readings to try in it.
SITUATIONS = {
    "after a write": ([write], READINGS),
    "after a hand edit": ([write, edit_by_hand], READINGS),
    "in a new directory": ([go_to_a_new_directory], READINGS),
    "after an unfinished session": ([write, leave_a_session_unfinished], ASK_FOR_THE_HANDOFF),
    "after an unfinished first session": (
        [go_to_a_new_directory, leave_a_session_unfinished],
        ASK_FOR_THE_HANDOFF,
    ),
}


def cases():
    for situation, (_, readings) in SITUATIONS.items():
        for reading in readings:
            yield pytest.param(situation, reading)


@pytest.mark.parametrize(("situation", "reading"), list(cases()))
def test_reading_changes_nothing_but_the_cache(items, situation, reading):
    steps, _ = SITUATIONS[situation]
    for step in steps:
        step()
    ids = {"FACT": items["fact"]["id"], "TODO": items["todo"]["id"]}
    before = contents(Path.home())
    reply = command(*(ids.get(word, word) for word in READINGS[reading]))
    assert differences(before, contents(Path.home())) == []
    # A new directory has nothing to read.
    assert reply.ok or go_to_a_new_directory in steps, reply.text


@pytest.mark.parametrize("reading", ASK_FOR_THE_HANDOFF)
def test_an_unfinished_session_still_gives_its_handoff(reading):
    leave_a_session_unfinished()
    assert "Repaint the lighthouse door" in must(*READINGS[reading])


@pytest.mark.parametrize(
    "stored",
    [
        '{"directories": 3}',
        '{"directories": [["/x"]]}',
        '{"directories": [[], 3, [1, 2, 3]], "session_folders": [["a", "b"], [null]]}',
        "[1]",
    ],
)
def test_a_damaged_list_of_visited_directories_is_begun_anew(paths, stored):
    fact = ask("remember", "The office keeps a heron")
    (paths.cache / "visited.json").write_text(stored)
    assert [item["id"] for item in ask("search", "heron", "--scope", "all")] == [fact["id"]]
