"""The screens of the notes menu: keys in, frames and files out."""

import json
from contextlib import ExitStack, closing

import pytest

from earmark.present.menus import notes_menu
from earmark.text.translate import use_language
from support.notes import TIDY
from support.picker import Driver
from support.secrets import github_token
from support.world import EARMARK


@pytest.fixture
def open_page(memory):
    def start(name, columns=80, rows=24):
        driver = Driver(memory, columns=columns, rows=rows, menu=notes_menu(memory, name))
        return drivers.enter_context(closing(driver))

    with ExitStack() as drivers:
        yield start


def press(screens, *keys):
    return screens.press(*keys).screen


def choose(screens, label):
    lines = press(screens).split("\n")
    row = next(y for y, line in enumerate(lines) if label in line and "╭" not in line)
    if "▌" not in lines[row]:
        screens.click_at(40, row)
    return press(screens, "enter")


def test_arrows_wrap_space_picks_and_escape_goes_back(open_page, tidy):
    screens = open_page("menu")
    assert "▌ 🔥 Forget these notes" in press(screens, "up")
    assert "Open TODOs   2/3" in press(screens, "down", "space")
    assert "Project notes · ferry" in press(screens, "escape") and not screens.picker.finished
    press(screens, "escape")
    assert screens.picker.finished and tidy.read_text() == TIDY


def test_the_menu_creates_the_file_and_forgets_it_only_on_y(open_page, file):
    screens = open_page("menu")
    assert "Forget" in choose(screens, "Create the notes file") and file.exists()
    assert "Its archive, backups" in choose(screens, "Forget")
    press(screens, "enter", "n")
    assert file.exists()
    assert "Create the notes file" in press(screens, "enter", "y") and not file.exists()


def test_a_refused_note_stays_in_its_field(open_page, tidy):
    screens = open_page("menu")
    choose(screens, "Quick note")
    screens.paste(github_token())
    assert "seems to hold a secret" in press(screens, "enter") and screens.picker.screen.field.text
    assert "Noted" in press(screens, "ctrl+u", *"fog", "enter")
    assert "#### Notes\n- fog\n" in tidy.read_text()


def test_todos_are_ticked_added_and_cleared(open_page, notes, tidy):
    screens = open_page("todos")
    assert "[x] price bicycles" in press(screens, "space")
    choose(screens, "Add a TODO")
    press(screens, *"oars", "enter")
    assert "TODOs cleared: 2" in choose(screens, "Clear")
    assert [todo.text for todo in notes.todos()] == ["print boarding passes", "oars"]


def test_a_card_shows_a_session_and_enter_picks_it(open_page, tidy):
    screens = open_page("sessions")
    card = press(screens)
    for part in (
        "0190aaaa-111 · 2026-05-02 08:00 → 2026-05-02 09:30",
        "The importer works.",
        "• keep the harbour",
    ):
        assert part in card
    press(screens, "enter")
    assert screens.picker.finished and screens.picker.outcome.text.startswith("## 🪡 Session 0190aaaa-111\n")


@pytest.mark.parametrize(("key", "saved"), [("escape", True), ("ctrl+c", False)])
def test_escape_saves_only_what_changed_and_ctrl_c_cancels(open_page, paths, key, saved):
    screens = open_page("settings")
    choose(screens, "Banner")
    choose(screens, "Session markers")
    choose(screens, "Session markers")
    choose(screens, "File name")
    choose(screens, "Another name")
    assert "plain file name" in press(screens, "ctrl+u", *"../x", "enter")
    assert "notes.md" in press(screens, "ctrl+u", *"notes.md", "enter")
    press(screens, key)
    file = paths.config / "settings.json"
    assert screens.picker.finished and file.exists() == saved
    assert not saved or json.loads(file.read_text()) == {
        "notes": {"showBanner": False, "filename": "notes.md"}
    }


@pytest.mark.parametrize("size", [(40, 10), (80, 24), (200, 60), (12, 5)])
@pytest.mark.parametrize("page", ["menu", "status", "sessions", "todos", "settings"])
def test_every_page_fits_and_keeps_its_selection_in_view(open_page, file, page, size):
    todos = "".join(f"- [ ] 自転車の料金 {n} \x1b[2J{'とても長い' * 30}\n" for n in range(70))
    file.write_text(TIDY.replace("- [ ] price bicycles\n", todos))
    use_language("ja")
    screens = open_page(page, *size)
    for key in ("home", "pagedown", "end"):
        shown = press(screens, key)
        rows = [[cell.char for cell in row] for row in screens.cells]
        assert len({len(row) - row[::-1].index("│") for row in rows if "│" in row}) == 1
        assert "\x1b" not in shown and ("▌" in shown) == (page != "status")


@pytest.mark.parametrize(("key", "row"), [("tab", 1), ("j", 1), ("ctrl+n", 1), ("shift+tab", 6), ("k", 6)])
def test_each_key_that_moves_goes_round_at_the_ends(open_page, tidy, key, row):
    screens = open_page("menu")
    press(screens, key)
    assert screens.picker.screen.index == row


@pytest.mark.parametrize("key", ["ctrl+c", "ctrl+g"])
def test_cancelling_drops_an_answer_then_the_changes_then_the_menu(open_page, tidy, paths, key):
    screens = open_page("menu")
    choose(screens, "Settings")
    choose(screens, "Banner")
    choose(screens, "Sessions before")
    press(screens, key)
    assert screens.picker.screen.content.title == "Settings"
    press(screens, key)
    assert not (paths.config / "settings.json").exists()
    choose(screens, "TODOs")
    press(screens, key)
    assert screens.picker.finished


def test_rebound_keys_and_help_reach_the_menu(open_page, memory, tidy):
    memory.settings.set("picker.keys", {"down": "f5", "back": "x"})
    screens = open_page("menu")
    shown = press(screens, "f5")
    assert screens.picker.screen.index == 1
    assert "x close" in shown
    shown = press(screens, "f1")
    assert "Leave without saving" in shown
    assert "Copy the text" not in shown
    press(screens, *"end", "enter")
    assert screens.picker.screen.index == 6


def test_the_menu_in_a_real_terminal(terminal, tidy):
    menu = terminal(EARMARK, "notes", "menu", columns=80, rows=24)
    menu.wait_for("Project notes · ferry")
    menu.press("down", "enter")
    menu.wait_for("keep the harbour codes")
    menu.press("enter")
    assert menu.wait_exit() == 0 and menu.is_sound()
    assert b"### Open questions" in menu.raw
