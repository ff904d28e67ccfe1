"""Saving and unsaving, hiding, the trash and undo."""

import pytest

from support import world
from support.sessions import conversation

NEWEST = "No, it needs shared memory."


def test_saving_keeps_the_selection_and_shows_a_star(opened, talk, saved_texts):
    ui = opened().press("down", "ctrl+s")
    assert saved_texts() == [ui.selected] == ["Does WAL work on NFS?"]
    assert "▌★ you" in ui.screen and "Saved." in ui.screen and len(ui.listed) == 4
    assert "already" in ui.press("ctrl+s").screen and len(saved_texts()) == 1


def test_a_failed_save_stays_on_the_screen_though_escape_was_typed_ahead(opened, talk, paths):
    (paths.pi_agent / "pi-recall.jsonl").write_text("not json\n")
    ui = opened().press("ctrl+s", "escape")
    assert not ui.picker.finished and "line 1" in ui.screen
    assert "read-only" in ui.press("f2").screen


def test_unsaving_asks_first_and_can_be_undone_to_the_byte(opened, talk, paths, saved_texts):
    ui = opened().press("ctrl+s", "down", "ctrl+s", "down", "ctrl+s", "alt+2", "home", "down")
    before, (first, middle, last) = (paths.pi_agent / "pi-recall.jsonl").read_bytes(), ui.listed
    assert "Ctrl+D unsave" in ui.footer
    assert "Unsave this message?" in ui.press("ctrl+d").screen and "not secure erasure" in ui.screen
    assert len(ui.press("n").listed) == len(saved_texts()) == 3
    assert ui.press("ctrl+d", "y").selected == last and len(saved_texts()) == 2
    assert ui.press("ctrl+d", "enter").selected == first
    assert ui.press("ctrl+z", "ctrl+z").selected == middle
    assert (paths.pi_agent / "pi-recall.jsonl").read_bytes() == before
    ui.press("ctrl+z", "ctrl+z", "ctrl+z")
    assert saved_texts() == []
    assert "Nothing to undo" in ui.press("ctrl+z").screen


def test_a_record_that_is_gone_already_is_dropped_with_a_warning(opened, talk, memory):
    ui = opened().press("ctrl+s", "alt+2", "ctrl+d")
    memory.removal.forget(memory.backend.saved.load().items[0])
    assert "no longer exists" in ui.press("y").screen and ui.listed == []


def test_hiding_a_message_leaves_its_transcript_alone(opened, talk):
    before = talk.path.read_bytes()
    ui = opened().press("ctrl+d")
    assert "The transcript is not changed" in ui.screen
    assert NEWEST not in ui.press("y").listed and talk.path.read_bytes() == before
    assert ui.press("ctrl+z").selected == NEWEST


def test_many_kinds_are_deleted_and_restored_in_one_step(opened, talk, memory, project):
    memory.records.create("todo", "Write the docs")
    memory.plans.create("Ship it", ["Tag", "Announce"])
    ui = opened()
    everything = sorted(ui.listed)
    assert "Delete 8 items?" in ui.press("alt+*", "ctrl+d").screen and "hide: 4" in ui.screen
    assert ui.press("y").listed == [] and "Write the docs" not in (project / "pi.md").read_text()
    assert sorted(ui.press("ctrl+z").listed) == everything


@pytest.mark.parametrize(
    "marking", [("down", "ctrl+v", "ctrl+v"), ("down", "down", "ctrl+v", "up", "up", "ctrl+v")]
)
def test_twins_are_deleted_rightly_in_whatever_order_they_were_marked(opened, project, marking):
    notes = project / "pi.md"
    notes.write_text("## Tasks & TODO Checklist\n- [x] Water\n- [x] Water\n- [ ] Water\n")
    opened(view="tasks").press(*marking).press("ctrl+d", "y")
    assert [line for line in notes.read_text().split("\n") if "Water" in line] == ["- [ ] Water"]


def test_a_todo_and_one_nested_in_it_are_deleted_and_restored_together(opened, project):
    notes = project / "pi.md"
    notes.write_text("## Tasks & TODO Checklist\n- [ ] Garden\n  - [ ] Water\n- [ ] Cook\n")
    ui = opened(view="tasks").press("down", "down", "ctrl+v", "up", "up", "ctrl+v")
    ui.press("ctrl+d", "y")
    assert "Garden" not in notes.read_text()
    assert "Deleted 2 items" in ui.screen
    ui.press("ctrl+z")
    assert "- [ ] Garden\n  - [ ] Water\n- [ ] Cook\n" in notes.read_text()


def test_deleting_from_the_open_text_returns_to_the_list(opened, talk):
    assert len(opened().press("enter", "ctrl+d", "y").listed) == 3


def test_the_trash_restores_and_erases(opened, memory, home):
    for text in ("The walrus is blue", "Deploy on Fridays"):
        memory.records.remember(text)
    ui = opened().press("ctrl+d", "y", "ctrl+d", "y", "alt+z")
    assert ui.listed == ["The walrus is blue", "Deploy on Fridays"]
    assert "Erase this for good?" in ui.press("ctrl+d", "enter").screen
    assert ui.press("y").listed == ["Deploy on Fridays"] and world.files_holding("walrus", home) == []
    assert "The trash is empty." in ui.press("r").screen
    assert ui.press("escape").listed == ["Deploy on Fridays"]


def test_the_query_that_found_an_erased_record_is_not_kept(opened, memory, home):
    memory.records.remember("The walrus is blue")
    opened().type("walrus").press("enter", "ctrl+d", "y", "alt+z", "ctrl+d", "y").close()
    assert world.files_holding("walrus", home) == []


def test_a_conversation_or_a_directory_is_hidden_and_brought_back(opened, talk, project):
    conversation(project, "an older one", time=1000)
    ui = opened()
    assert ui.press("alt+H", "enter").listed == ["an older one"]
    assert ui.press("alt+H", "down", "enter").listed == []
    assert len(ui.press("alt+z", "r", "r", "escape").listed) == 5
    assert ui.press("alt+6", "home", "ctrl+d", "y").listed == ["an older one"]
    assert talk.path.exists()


def test_undo_passes_over_what_was_restored_from_the_trash_meanwhile(opened, memory):
    for name in ("one", "two", "three"):
        memory.records.remember(f"Fact {name}")
    ui = opened().press("alt+*", "ctrl+d", "y")
    memory.removal.restore(memory.removal.trash()[1])
    ui.press("ctrl+z")
    assert len(ui.listed) == 3 and "Restored." in ui.screen


def test_an_undo_that_failed_can_be_tried_again(opened, talk, paths, saved_texts):
    ui = opened().press("ctrl+s", "ctrl+d", "y")
    (paths.pi_agent / "pi-recall.jsonl").write_text("{broken\n")
    assert "line 1" in ui.press("ctrl+z").screen
    (paths.pi_agent / "pi-recall.jsonl").write_text("")
    assert "Restored." in ui.press("ctrl+z").screen and saved_texts() == [NEWEST]


def test_hiding_several_messages_says_that_their_transcript_stays(opened, talk):
    screen = opened().press("alt+*", "ctrl+d").screen
    assert "hide: 4" in screen and "The transcript is not changed." in screen
