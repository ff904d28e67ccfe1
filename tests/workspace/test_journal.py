"""What the next process makes of a write to pi.md whose writer died. tests/faults kills at every step."""

import os
import sqlite3
from contextlib import closing

import pytest

from earmark.arguments import SessionUpdate
from earmark.memory import Memory
from earmark.stores.workspace.journal import Journal


def die_while_forgetting(project, monkeypatch, *, published):
    def fail(*arguments):
        raise OSError("the writer dies here")

    with Memory(project) as memory, monkeypatch.context() as patch:
        decision = memory.records.decide("Use SQLite", "One file")
        patch.setattr(Journal, "settle", lambda *arguments, **options: None)
        if published:
            memory.for_model().forget(decision.id, "")
        else:
            patch.setattr(os, "replace", fail)
            with pytest.raises(OSError):
                memory.for_model().forget(decision.id, "")


@pytest.mark.parametrize("edited_by_hand", [False, True])
@pytest.mark.parametrize("published", [False, True])
def test_the_entry_is_in_the_notes_or_in_the_trash(project, monkeypatch, published, edited_by_hand):
    die_while_forgetting(project, monkeypatch, published=published)
    notes = project / "pi.md"
    if edited_by_hand:
        notes.write_bytes(notes.read_bytes().replace(b"\n", b"\r\n") + b"\r\n## Mine\r\nA thought\r\n")
    with Memory(project) as memory:
        assert (len(memory.removal.trash()), len(memory.records.listed("decision"))) == (
            published,
            not published,
        )
        assert memory.records.events()[0].event.author == ("model" if published else "person")
        memory.records.create("todo", "Write on")
        assert memory.backend.table.query("SELECT * FROM intents") == []


def test_a_cloned_trash_cannot_send_an_entry_out_of_the_project(memory, project, home):
    memory.removal.forget(memory.records.decide("Use SQLite"))
    with closing(sqlite3.connect(memory.backend.workspace.path, isolation_level=None)) as database:
        database.execute(
            "UPDATE records SET cwd = '..', details = json_set(details, '$.notes_file', '../pi.md')"
        )
        database.execute("INSERT INTO intents VALUES ('x', 'pi.md', 'not JSON')")
    [trashed] = memory.removal.trash()
    memory.removal.restore(trashed)
    assert "Use SQLite" in (project / "pi.md").read_text() and not (home / "pi.md").exists()


def test_moving_a_todo_and_writing_the_session_log_are_events(memory):
    memory.records.create("todo", "First")
    memory.records.move(memory.records.create("todo", "Second"), -1)
    memory.notes.log.update("a-session", SessionUpdate(summary="Sorted the list"))
    latest = [(version.event.kind, version.event.action) for version in memory.records.events(2)]
    assert latest == [("session", "added"), ("todo", "moved")]
