"""The search line, the views, the scopes and the selection."""

import threading

import pytest

from earmark import clock
from earmark.history.model import LiveSession, Message
from support import world
from support.sessions import START, conversation
from support.world import wait_until


def test_it_opens_on_the_newest_with_counts_and_a_preview(opened, talk):
    ui = opened()
    assert ui.listed[0] == "No, it needs shared memory."
    assert "Current cwd 4 · All 4 · Current session 4" in ui.screen
    assert "assistant · pi · Choose task storage" in ui.screen
    assert "1 of 4" in ui.screen
    assert ui.footer.startswith(" Enter open   Alt+Enter quote   Ctrl+T view   Tab scope   Ctrl+S save")


def test_a_row_shows_the_passage_that_matched_with_the_match_marked(opened, project):
    conversation(project, "filler " * 200 + "the walrus sleeps " + "filler " * 200)
    ui = opened(columns=60, rows=10).type("walrus")
    assert "the walrus sleeps" in ui.screen
    assert ui.styled("match") == "walrus"


@pytest.mark.parametrize("filler", ["word ", "日本語の文", "**bold** `code` "])
def test_the_match_is_in_view_wherever_it_stands(opened, project, filler):
    conversation(project, *(f"{filler * count}walrus {filler * 30}" for count in (*range(11), 5000)))
    assert opened(columns=44, rows=40).type("walrus").styled("match") == "walrus" * 13


def test_the_preview_opens_at_the_match_and_scrolls(opened, project):
    conversation(project, "\n".join(f"line {number}" for number in range(300)).replace("line 200", "walrus"))
    ui = opened(columns=180).type("walrus")
    assert "│ line 210" in ui.screen and "│ line 225" not in ui.screen
    assert "│ line 225" in ui.press("shift+down", "shift+down", "shift+down").screen


def test_tab_cycles_the_scopes_both_ways(opened, project, home):
    conversation(project, "older here")
    conversation(project, "newest here", time=START + clock.DAY)
    conversation(home / "other", "elsewhere", time=START - clock.DAY)
    ui = opened()
    assert ui.press("tab").listed == ["newest here", "older here", "elsewhere"]
    assert ui.press("tab").listed == ["newest here"]
    assert ui.press("tab").listed == ["newest here", "older here"]
    assert ui.press("shift+tab").picker.browser.scope == "session"
    assert "Project" not in ui.screen


def test_project_joins_the_cycle_when_it_holds_more(opened, project):
    world.git_init(project)
    (project / "web").mkdir()
    conversation(project / "web", "in a subfolder")
    ui = opened(typed_ahead=["tab"])
    assert ui.picker.browser.scope == "project" and ui.listed == ["in a subfolder"]
    assert "Current cwd 0 · Project 1 · All 1" in ui.screen


def test_ctrl_o_cycles_the_roles(opened, talk):
    ui = opened().press("ctrl+o")
    assert ui.listed == ["Does WAL work on NFS?", "Where should tasks live?"] and "User only" in ui.screen
    assert len(ui.press("ctrl+o").listed) == 2 and "Assistant only" in ui.screen
    assert len(ui.press("ctrl+o").listed) == 4


def test_the_views_share_the_query(opened, talk, memory):
    memory.records.remember("WAL needs a local disk")
    memory.records.create("todo", "Test WAL recovery")
    ui = opened().type("wal")
    assert len(ui.listed) == 4
    assert ui.press("ctrl+t").listed == []
    assert len(ui.press("ctrl+t").listed) == 2
    assert ui.press("ctrl+t").listed == ["WAL needs a local disk"]
    assert ui.press("ctrl+t").listed == ["TODOs", "Test WAL recovery"]
    assert ui.press("ctrl+t").listed == ["Choose task storage"]
    assert ui.press("ctrl+x", "4").listed == ui.press("alt+1", "alt+4").listed == ["WAL needs a local disk"]


def test_moving_does_not_wrap_and_reaches_rows_not_read_yet(opened, project):
    conversation(project, *(f"message {number}" for number in range(200)))
    ui = opened()
    assert ui.press("end", "down").selected == "message 0" and "200 of 200" in ui.screen
    assert ui.press("home", "pageup").selected == "message 199"
    assert opened().press(*["down"] * 130).selected == "message 69"


def test_a_selection_hidden_by_typing_comes_back_unless_one_moved(opened, project):
    conversation(project, "red apple", "red cherry", "green pear", "green lime")
    ui = opened().press("down", "down")
    assert ui.type("red").selected == "red cherry"
    assert ui.search("green").picker.browser.index == 0
    assert ui.search("").selected == "red cherry"
    ui.search("green").press("down")
    moved_to = ui.selected
    assert ui.search("").selected == moved_to


def test_changing_the_scope_lets_a_hidden_selection_go(opened, project):
    conversation(project, "red apple", "green pear")
    ui = opened().press("down").type("pear").press("tab")
    assert ui.search("").selected == "green pear"


def test_until_one_moves_the_best_match_is_selected(opened, project):
    conversation(project, "cat", "concatenate the category files")
    assert opened().type("c").type("at").selected == "cat"


def test_keys_typed_ahead_act_on_the_results_of_what_was_typed(opened, talk):
    assert "Does WAL work on NFS?" in opened(typed_ahead=[*"nfs", "enter", "enter"]).quote


def test_typing_never_waits_for_a_search(opened, talk):
    ui, release = opened(), threading.Event()
    ui.picker.read("slow", release.wait, lambda result: None)
    for key in "nfs":
        ui.send(key)
    ui.step()
    assert "Search: nfs" in ui.screen and len(ui.listed) == 4
    release.set()
    assert ui.settle().listed == ["Does WAL work on NFS?"]


def test_inside_an_agent_two_keys_save_the_last_answer_of_an_unstored_session(opened, saved_texts):
    said = [Message("a", "assistant", START, "the answer"), Message("b", "user", START + 1, "a newer prompt")]
    ui = opened(session=LiveSession("pi", "live", None, said), typed_ahead=["ctrl+s", "escape"])
    assert ui.quote is None and saved_texts() == ["the answer"]


def test_shell_keys_edit_the_query_and_a_paste_is_cleaned(opened, talk):
    ui = opened().type("one two three").press("ctrl+w", "alt+b", "delete", "ctrl+a", "x", "ctrl+e")
    ui.paste("a\nb\x1b\u202ec")
    assert ui.picker.browser.field.text == "xone wo a b  c"


def test_an_overlong_query_is_refused_and_matches_nothing(opened, talk):
    ui = opened(query="x" * 257)
    assert ui.listed == [] and "too long" in ui.screen
    assert len(ui.search("").listed) == 4


def test_filters_are_completed(opened, talk, memory):
    memory.records.remember("Deploy on Fridays", tags=["release"])
    ui = opened().type("ki")
    assert "Search: kind:" in ui.screen
    ui.press("right").type("f")
    assert "▌ fact" in ui.screen and len(ui.listed) == 5
    assert ui.press("tab").picker.browser.field.text == "kind:fact " and ui.listed == ["Deploy on Fridays"]
    assert ui.search("tag:").press("enter").picker.browser.field.text == "tag:release "
    assert ui.search("role:").press("down", "tab").picker.browser.field.text == "role:assistant "
    assert len(ui.search("dir:").press("tab").listed) == 5 and ui.picker.browser.field.text == "dir:~/app "
    assert ui.search("agent:").click("▌ pi").picker.browser.field.text == "agent:pi "


def test_escape_closes_the_completion_first(opened, talk):
    ui = opened().type("since:").press("escape")
    assert "yesterday" not in ui.screen and not ui.picker.finished


def test_up_at_the_top_recalls_earlier_queries(opened, talk):
    for query in ("nfs", "writers"):
        opened().type(query).press("alt+enter").close()
    ui = opened()
    assert ui.press("up").picker.browser.field.text == "writers"
    assert ui.press("up", "up").listed == ["Does WAL work on NFS?"]
    assert ui.search("wal").press("up").picker.browser.field.text == "wal"


def test_each_empty_screen_says_what_to_do_next(opened, home, project):
    assert "earmark --demo" in " ".join(opened().screen.replace("│", " ").split())
    conversation(home / "other", "elsewhere")
    assert "All has 1; Tab changes the scope." in opened(scope="cwd").screen
    conversation(project, "only a prompt")
    ui = opened()
    assert "No matches in Current cwd." in ui.type("zzzqqq").screen
    assert (
        "The filter is Assistant only; Ctrl+O changes it." in ui.search("").press("ctrl+o", "ctrl+o").screen
    )
    assert "Ctrl+S on any message keeps it here." in ui.press("ctrl+o", "ctrl+t").screen


def test_the_mouse_selects_opens_scrolls_and_switches(opened, talk):
    ui = opened()
    assert ui.click("Does WAL").selected == "Does WAL work on NFS?"
    ui.wheel_at(5, 5, -1)
    assert ui.settle().selected == "No, it needs shared memory."
    assert "Message" in ui.click("No, it needs").screen
    assert ui.click("Esc back").click("Sessions").listed == ["Choose task storage"]
    assert ui.click("All 1").picker.browser.scope == "all"


def test_an_empty_screen_gives_no_advice_from_an_earlier_querys_counts(opened, talk, monkeypatch):
    ui = opened()
    monkeypatch.setattr("earmark_tui.state.browser._PAUSE_SECONDS", 600)
    ui.paste("zzzz")
    wait_until(lambda: ui.step() or "No matches" in ui.screen, lambda: ui.screen)
    assert "All has" not in ui.screen


def test_a_selection_far_down_the_list_outlasts_typing_and_a_wider_scope(opened, project, home):
    conversation(project, *(f"here {number}" for number in range(200)))
    conversation(home / "other", *(f"there {number}" for number in range(200)), time=START + clock.YEAR)
    ui = opened().press(*["pagedown"] * 9)
    chosen = ui.selected
    assert int(chosen.split()[1]) < 120
    assert ui.type("z").press("backspace").selected == chosen
    assert ui.type(chosen[-2:]).press("ctrl+u").selected == chosen
    assert ui.press("tab").selected == chosen and ui.picker.browser.index > 200


def test_a_view_that_is_empty_in_the_chosen_scope_says_where_there_is_more_and_what_fills_it(
    opened, memory, home
):
    memory.records.remember("Deploy on Fridays")
    (home / "new").mkdir()
    ui = opened(cwd=home / "new", view="memory", scope="cwd")
    assert ui.listed == []
    assert "All has 1" in ui.screen and "Alt+A writes" in ui.screen


def test_while_indexing_only_keys_typed_ahead_wait_for_nearer_rows(opened, memory, home, monkeypatch):
    memory.records.remember("The walrus is blue")
    (home / "new").mkdir()
    monkeypatch.setattr("earmark_tui.state.browser._SEEN_SECONDS", 600)
    ui = opened(cwd=home / "new")
    ui.picker.is_indexing = True
    ui.type("walrus").press("enter")
    assert ui.picker.screen is ui.picker.browser and ui.listed == ["The walrus is blue"]
    monkeypatch.setattr("earmark_tui.state.browser._SEEN_SECONDS", 0)
    ui.press("enter")
    assert "The walrus is blue" in ui.quote
