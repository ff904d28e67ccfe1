"""Help, rebinding, languages, and a screen that holds together whatever is pressed."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.options import LANGUAGES
from earmark.text.translate import use_language
from earmark_tui.demo.world import demo_memory
from earmark_tui.keys.table import GROUPS
from earmark_tui.shell import cells, keynames
from earmark_tui.shell.keynames import is_character
from earmark_tui.shell.theme import Theme
from earmark_tui.state import browser
from earmark_tui.views import VIEWS
from support.picker import Driver
from support.sessions import conversation

ACTIONS = [action for group in GROUPS.values() for action in group]


def test_help_lists_every_action_and_runs_the_one_found(opened, talk, saved_texts):
    ui = opened(offers_editor=True).press("f1")
    assert {action.label for action in ACTIONS} <= {choice.label for choice in ui.picker.screen.shown}
    assert "Ctrl+S, Ctrl+X s" in ui.type("save").screen
    assert ui.press("enter").picker.screen is ui.picker.browser and len(saved_texts()) == 1
    assert "does not apply" in ui.press("f1").type("tick\n").screen
    assert ui.press("f1").type("filters by time\n").picker.browser.field.text == "since:"


def test_help_begins_with_the_few_keys_of_everyday_use(opened, talk):
    ui = opened(columns=80, rows=24).press("f1")
    first_screen = ui.screen.partition("Take text out")[0]
    assert all(
        key in first_screen for key in ("Alt+Enter", "Ctrl+T", "Tab", "Ctrl+S", "Alt+A", "Ctrl+Z", "Esc")
    )


@pytest.mark.parametrize("view", VIEWS)
def test_a_narrow_footer_still_tells_the_way_to_the_other_views(opened, talk, memory, view):
    memory.records.remember("Deploy on Fridays")
    memory.plans.create("Ship it", ["Tag"])
    ui = opened(columns=80, rows=24, view=view)
    assert "Ctrl+T view" in ui.footer and "F1 help" in ui.footer


def test_the_footer_offers_a_todo_no_state_that_it_cannot_have(opened, memory):
    memory.plans.create("Ship it", ["Tag"])
    memory.records.create("todo", "Write the docs")
    ui = opened(view="tasks")
    assert "activate" in ui.footer
    ui.press("end")
    assert "tick" in ui.footer and "activate" not in ui.footer


def test_a_short_fact_is_listed_with_its_key(opened):
    ui = opened(view="memory").press("alt+a").type("port := 8080").press("ctrl+s")
    assert "fact port := 8080" in ui.screen
    assert f"{ui.picker.screen.current.short_id} · Ctrl+Z undoes it." in ui.screen


def test_ctrl_x_lists_only_what_applies(opened, talk, memory):
    memory.records.remember("Deploy on Fridays")
    ui = opened().press("ctrl+x")
    assert "Pin or unpin" in ui.screen and "Open its conversation" not in ui.screen
    ui.press("escape", "down", "ctrl+x")
    assert "Pin or unpin" not in ui.screen
    assert "4 of 4" in ui.click("Open its conversation").screen


def test_every_action_has_a_key_that_any_terminal_delivers():
    plain = {"enter", "escape", "tab", "shift+tab", "up", "down", "left", "right"}
    plain |= {f"ctrl+{letter}" for letter in "defgklnopqrstuvwxyz"}
    lacking = [a.name for a in ACTIONS if not any(is_character(k) or k in plain for k in a.keys.split())]
    # /earmark and Esc do what the launch key does.
    assert lacking == ["launch"]


def test_rebound_keys_work_and_show_in_the_footer(opened, talk, configure, saved_texts):
    configure(keys={"Save": "Control+T", "delete": ["f8"], "quote": []})
    ui = opened()
    assert "Ctrl+T save   F8 hide" in ui.footer and "quote" not in ui.footer
    ui.press("ctrl+s", "ctrl+d", "alt+enter")
    assert saved_texts() == [] and ui.picker.screen is ui.picker.browser
    assert ui.press("ctrl+t").picker.browser.view == "all" and len(saved_texts()) == 1


def test_unusable_bindings_are_named_and_the_defaults_stay(opened, talk, configure):
    configure(keys={"fly": "f3", "save": "hyper+s", "copy": 7, "undo": "ctrl+c"})
    ui = opened()
    assert "Ctrl+S save" in ui.footer
    status = ui.press("f2").screen
    assert all(
        text in status
        for text in ("no action named 'fly'", "'hyper+s' cannot", "7 cannot", "'ctrl+c' cannot")
    )


def test_pis_delete_binding_takes_the_place_of_ctrl_d(opened, talk):
    ui = opened(delete_keys=("ctrl+shift+d", "alt+k"))
    assert "Alt+K hide" in ui.footer and not ui.press("ctrl+d").picker.screen.is_dialog
    assert len(ui.press("alt+k", "y").listed) == 3


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        *(
            ("Ctrl+K", "ctrl+k"),
            ("shift+alt+x", "alt+X"),
            ("option+Return", "alt+enter"),
            ("pageUp", "pageup"),
        ),
        *(("E", "E"), ("alt++", "alt++"), ("ctrl+i", "tab"), ("shift+ctrl+up", "ctrl+shift+up")),
        *(("ctrl+backspace", None), ("ctrl+1", None), ("ctrl+shift+d", None), ("f13", None), ("", None)),
    ],
)
def test_keys_are_read_as_people_spell_them(spelling, name):
    assert keynames.parse(spelling) == name


@pytest.mark.parametrize(
    ("report", "name"),
    [
        *(("13;3u", "alt+enter"), ("27;3;13~", "alt+enter"), ("13;2u", "enter"), ("27u", "escape")),
        *(("115;5u", "ctrl+s"), ("27;6;79~", "ctrl+shift+o"), ("9;2u", "shift+tab"), ("101;4u", "alt+E")),
        *(("I", None), ("57399u", None), ("1;9A", None), (";u", None)),
    ],
)
def test_keys_that_are_reported_with_their_modifiers_get_the_usual_names(report, name):
    assert keynames.from_report(f"\x1b[{report}") == name


def test_the_interface_speaks_the_chosen_language(opened, talk):
    use_language("ja")
    ui = opened()
    assert "検索:" in ui.screen and "Enter 開く" in ui.footer
    assert "メッセージを保存" in ui.press("f1").type("save").screen


def test_ascii_mode_has_a_stand_in_for_every_glyph(configure, memory):
    configure(ascii=True)
    stand_ins, seen = str.maketrans(Theme(memory.settings).glyphs), ""
    with demo_memory() as demo:
        ui = Driver(demo, query="sqlite !unicode61 !LIKE !dir:x kind:saved,fact,decision,plan,task,todo")
        for keys in (
            [],
            ["alt+l"],
            ["h"],
            ["f1"],
            ["escape"] * 3,
            ["ctrl+u", "alt+5"],
            ["alt+2", "end", "enter", "]"],
        ):
            seen += ui.press(*keys).screen
        ui.close()
    assert {char for char in seen.translate(stand_ins) if not char.isascii()} == set()


def test_a_50_kb_message_is_styled_only_where_it_is_in_view(opened, project):
    conversation(project, "```python\n" + "value = compute(1, 2)  # note\n" * 1700 + "```\nthe walrus")
    ui = opened().press("enter", "end")
    assert (
        "▌ the walrus" in ui.screen and "line 1703 of 1703" in ui.screen and "# note" in ui.styled("italic")
    )
    assert len(ui.picker.screen.scroll.document(0)._laid) < 200


def test_up_and_down_follow_the_wrapped_rows_of_the_editor(opened):
    ui = opened(columns=20).press("alt+a").type("first line wrapping here\n日本語\nend")
    field = ui.picker.screen.field
    ui.press("up", "X", "up", "Y", "up", "Z")
    assert field.text == "firsZt line wraYpping here\n日X本語\nend"
    ui.press("ctrl+z")
    assert "Z" not in field.text


@given(st.text("ab 日本é\u0301👨\u200d⚠\ufe0f🇯🇵", max_size=60), st.integers(2, 30))
def test_fitting_is_exact_and_wrapping_loses_nothing(text, room):
    assert cells.width(cells.fit([("", text)], room)) == room
    rows = cells.wrap([("", cells.steady(text))], room)
    assert "".join(map(cells.plain, rows)) == cells.steady(text)
    assert all(cells.text_width(cells.plain(row).removesuffix(" ")) <= room for row in rows)


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_keys_clicks_and_sizes_breaks_it(seed, monkeypatch):
    monkeypatch.setattr(browser, "_PAUSE_SECONDS", 0.001)
    monkeypatch.setenv("PATH", "/nowhere")
    chance = random.Random(seed)
    keys = [
        key if chance.random() < 0.2 or not is_character(key) else f"alt+{key}"
        for a in ACTIONS
        for key in a.keys.split()[:1]
    ]
    keys += ["escape", "enter", "down", "y", "ctrl+u", "s"] * 5
    with demo_memory() as demo:
        ui = Driver(demo).settle()
        for _step in range(200):
            if chance.random() < 0.1:
                use_language(chance.choice(LANGUAGES))
                ui.size = chance.choice([(120, 40), (80, 24), (40, 10), (30, 20), (20, 6), (5, 2), (200, 60)])
                x, y = chance.randrange(ui.size[0]), chance.randrange(ui.size[1])
                if chance.random() < 0.5:
                    ui.click_at(x, y)
                else:
                    ui.wheel_at(x, y, chance.choice((1, -1)))
            else:
                ui.send(chance.choice(keys))
            ui.picker.finished = False
            assert "bug in earmark" not in str(ui.settle().picker.notice) + str(
                ui.picker.browser.content.problem
            )
            assert all(sum(cell.width for cell in row) == ui.size[0] for row in ui.cells)
        ui.close()


def test_a_key_that_arrives_as_another_is_refused_with_the_reason(opened, talk, configure):
    configure(keys={"up": "ctrl+m", "down": "ctrl+j"})
    ui = opened()
    ui.press("ctrl+j", "enter", "enter")
    assert "Does WAL work on NFS?" in ui.quote
    assert ui.picker.keymap.problems == [
        "picker.keys: 'ctrl+m' cannot be used for up: terminals send it as Enter."
    ]


def test_a_wider_terminal_never_shows_less_of_a_row(opened, project, home):
    conversation(project, "q" * 400, "An answer")
    conversation(home / "a-folder-with-a-long-name", "Elsewhere")
    ui = opened().press("tab")
    shown = []
    for columns in (80, 85, 100, 120, 121, 179, 180, 200, 320):
        ui.size = (columns, 30)
        shown.append(max(line.count("q") for line in ui.settle().screen.split("\n")[3:6]))
    assert shown[0] >= 50
    assert shown == sorted(shown)


def test_a_key_moves_the_preview_and_then_hides_it(opened, talk):
    ui = opened().press("f3")
    assert "╮╭" in ui.screen
    ui.press("f3")
    assert ui.screen.count("╭") == 1


@pytest.mark.parametrize("key", ["escape", "ctrl+c"])
def test_closing_asks_before_it_drops_the_marks(opened, talk, key):
    ui = opened().press("ctrl+v", key)
    assert not ui.picker.finished
    assert "drop the marks?" in ui.screen
    ui.press("n")
    assert len(ui.picker.marked) == 1
    ui.press(key, "y")
    assert ui.quote is None


def test_ctrl_c_in_the_editor_asks_once(opened):
    ui = opened().press("alt+a").type("half a thought")
    ui.press("ctrl+c", "n")
    assert ui.picker.screen.field.text == "half a thought"
    ui.press("ctrl+c", "ctrl+c")
    assert ui.quote is None


def test_an_error_of_the_system_in_an_action_is_said(opened, talk, monkeypatch):
    def fail(*arguments):
        raise OSError(28, "No space left on device")

    ui = opened()
    monkeypatch.setattr(ui.picker, "open", fail)
    ui.press("enter")
    assert not ui.picker.finished
    assert "No space left" in ui.screen


def test_home_and_end_move_the_cursor_before_the_selection(opened, talk):
    ui = opened().type("al").press("home", "w", "end")
    assert (ui.picker.browser.field.text, ui.picker.browser.index) == ("wal", 0)
    ui.press("end")
    assert ui.picker.browser.index == 1


def test_earlier_queries_are_walked_both_ways(opened, talk, memory):
    memory.note_query("nfs")
    memory.note_query("writers")
    ui = opened().press("up", "up", "ctrl+n")
    assert ui.picker.browser.field.text == "writers"
    ui.press("ctrl+n")
    assert ui.picker.browser.field.text == ""


def test_braces_jump_between_ones_own_prompts(opened, talk):
    ui = opened().press("alt+c", "{", "{")
    assert ui.selected == "Where should tasks live?"
    ui.press("}")
    assert ui.selected == "Does WAL work on NFS?"
