"""The inbox's rows in the Memory view."""

import threading

import pytest

from earmark.operations.inbox import Inbox
from support.mistakes import LESSON, slip
from support.world import wait_until


@pytest.fixture
def ui(opened, project, memory):
    for day in range(2):
        slip(project, day)
    memory.records.remember("The port is 8080.")
    memory.search.index_history()
    return opened(view="memory").press("up")


def lessons(memory):
    return [lesson.text for lesson in memory.records.listed("lesson")]


def test_a_suggestion_stands_above_the_records_with_its_count_and_evidence(ui):
    assert ui.listed == [LESSON, "The port is 8080."]
    assert f"2× {LESSON}" in ui.screen
    assert "Worked: `bun test`" in ui.screen
    assert all(word in ui.footer for word in ("accept", "edit", "promote", "reject"))

    ui.type("port")

    assert ui.listed == ["The port is 8080."]


def test_accepting_is_one_key_and_can_be_undone(ui, memory):
    ui.press("ctrl+s")
    assert lessons(memory) == [LESSON]
    assert [row.item.kind for row in ui.picker.screen.rows] == ["lesson", "fact"]
    assert "2 before, 0 since" in ui.picker.screen.rows[0].remark

    ui.press("ctrl+z")

    assert lessons(memory) == []
    assert [row.item.kind for row in ui.picker.screen.rows] == ["inbox", "fact"]


def test_an_edited_lesson_is_stored_under_the_key_of_its_mistake(ui, memory):
    ui.press("alt+e").type(" So call bun directly.")
    assert lessons(memory) == []

    ui.press("ctrl+s")

    [lesson] = memory.records.listed("lesson")
    assert (lesson.text, lesson.key) == (f"{LESSON} So call bun directly.", "mistake:wrap/bun/unknown")
    assert memory.inbox.suggestions() == []


def test_promoting_asks_then_writes_the_file_and_is_undone_in_one_step(ui, memory, project):
    file = project / "CLAUDE.md"
    file.write_text("- Be brief.\n")
    ui.press("alt+I")
    assert file.read_text() == "- Be brief.\n"

    ui.press("y")
    assert file.read_text().endswith(f"\n- {LESSON}\n")
    assert lessons(memory) == [LESSON]

    ui.press("ctrl+z")
    assert file.read_text() == "- Be brief.\n"
    assert [suggestion.text for suggestion in memory.inbox.suggestions()] == [LESSON]


def test_rejecting_is_one_key_and_can_be_undone(ui, memory):
    ui.press("ctrl+d")
    assert memory.inbox.suggestions() == []
    assert ui.listed == ["The port is 8080."]

    ui.press("ctrl+z")

    assert ui.listed == [LESSON, "The port is 8080."]


def test_the_records_do_not_wait_for_the_inbox_and_keep_the_selection(ui, opened, monkeypatch):
    may_read, suggestions = threading.Event(), Inbox.suggestions
    monkeypatch.setattr(Inbox, "suggestions", lambda inbox: may_read.wait(60) and suggestions(inbox))
    other = opened()
    other.send("alt+4")
    wait_until(lambda: other.step() or other.listed == ["The port is 8080."])

    may_read.set()
    other.settle()

    assert other.listed == [LESSON, "The port is 8080."]
    assert other.selected == "The port is 8080."
