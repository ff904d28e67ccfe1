"""Reading, choosing what to quote, and going from a message to its conversation."""

import base64

import pytest

from earmark.history.model import LiveSession
from support.sessions import conversation

CODE = 'db = connect("tasks.db")\ndb.execute("pragma journal_mode=wal")'


def test_enter_opens_the_whole_text_and_enter_there_quotes_it(opened, talk):
    ui = opened().type("nfs").press("enter")
    assert "you · 2026-03-02 09:03 · Choose task storage · ~/app" in ui.screen and not ui.picker.finished
    assert ui.press("enter").quote == (
        '<recalled_message role="user" message_timestamp="2026-03-02T09:03:00.000Z">\n'
        "Does WAL work on NFS?\n</recalled_message>\n\n"
        "The user intentionally recalled and quoted the saved message above.\n\n"
    )


@pytest.mark.parametrize(
    "keys", [["escape"], ["ctrl+g"], ["enter", "escape", "escape"], ["enter", "f1", "ctrl+c"]]
)
def test_closing_quotes_nothing(opened, talk, keys):
    assert opened().press(*keys).quote is None


def test_marked_items_are_quoted_in_the_order_of_marking_across_searches(opened, talk, memory):
    memory.records.remember("Deploy on Fridays")
    ui = opened().type("nfs").press("ctrl+v").search("fridays").press("ctrl+v").search("live").press("ctrl+v")
    assert "3 marked · ~17 tokens" in ui.screen
    quote = ui.press("ctrl+q").quote
    assert quote.index("NFS") < quote.index('<recalled_memory kind="fact"') < quote.index("tasks live")


def test_enter_in_an_open_text_asks_before_it_drops_the_marks(opened, talk):
    ui = opened().press("ctrl+v", "ctrl+v", "enter", "enter")
    assert "2 marked" in ui.screen and "Only the open text" in ui.screen
    assert ui.press("enter").quote.count("<recalled_message") == 2
    only = opened().press("ctrl+v", "ctrl+v", "enter", "enter", "down", "enter").quote
    assert only.count("<recalled_message") == 1 and "two writers" in only


def test_all_can_be_marked_and_unmarked(opened, talk):
    ui = opened()
    assert "4 marked" in ui.press("alt+*").screen
    assert "marked" not in ui.press("alt+*").screen


def test_one_code_block_is_quoted_as_an_excerpt_after_showing_its_size(opened, talk):
    ui = opened().type("writers").press("ctrl+x", "]")
    assert "lines 4-5 · ~16 tokens" in ui.screen
    assert "lines 11-11" in ui.press("]").screen
    quote = ui.press("]", "enter").quote
    assert f'excerpt="true">\n```python\n{CODE.replace(chr(34), "&quot;")}\n```\n</recalled_message>' in quote


def test_a_range_of_lines_is_copied_as_it_is_stored(opened, project):
    conversation(project, "zero\n\t**one**\n- two\nthree")
    ui = opened().press("enter", "down", "v", "down", "y")
    assert base64.b64decode(ui.sent[0][7:-1]).decode() == "\t**one**\n- two"
    assert "Sent to the terminal" in ui.screen
    assert "lines 2-3" not in ui.press("escape").screen and "line 3 of 4" in ui.screen


def test_what_was_deleted_meanwhile_is_not_quoted(opened, memory):
    fact = memory.records.remember("Deploy on Fridays").item
    ui = opened()
    memory.removal.forget(fact)
    assert not ui.press("alt+enter").picker.finished and ui.listed == []


def test_code_is_coloured_and_markdown_is_rendered(opened, project):
    conversation(project, "# Title\n- a **bold** `name`\n```python\nimport os\n```\n2 * 3 * 4 and **kwargs")
    ui = opened().press("enter")
    assert (
        "• a bold name" in ui.screen and "# Title" not in ui.screen and "2 * 3 * 4 and **kwargs" in ui.screen
    )
    assert ui.styled("purple") == "import" and ui.styled("cyan") == "name"


def test_a_table_is_aligned_if_it_fits(opened, project):
    conversation(
        project, "| name | use |\n|---|:-:|\n| `日本語` | a \\| b |\n| x | a rather long explanation of it |"
    )
    screen = opened().press("enter").screen
    assert "name    use" in screen and "日本語  a \\| b" in screen and "x       a rather long" in screen
    assert "| name | use |" in opened(columns=36).press("enter").screen


def test_the_conversation_opens_at_the_message_and_can_be_walked(opened, talk):
    ui = opened().type("nfs").press("alt+c")
    assert "3 of 4" in ui.screen and "Where should tasks live?" in ui.screen
    assert ui.press("left", "left", "left").selected == "Where should tasks live?"
    assert "No, it needs shared memory." in ui.press("end", "enter").quote


def test_n_jumps_between_matches_and_goes_round(opened, project):
    conversation(project, "walrus one", *["filler\n" * 40] * 5, "x\n" * 60 + "walrus two", "last")
    ui = opened().type("walrus one").press("alt+c")
    assert "walrus two" not in ui.screen
    assert "▌ walrus two" in ui.press("n").screen
    assert "▌ walrus one" in ui.press("n").screen
    assert "▌ walrus two" in ui.press("N").screen
    assert "▌ last" in ui.press("/").type("LAST\n").screen


def test_a_passage_stays_inside_its_message(opened, talk):
    ui = opened().type("nfs").press("alt+c", "v", "down", "down", "down", "enter")
    assert "Does WAL work on NFS?\n</recalled_message>" in ui.quote


def test_the_sessions_view_opens_a_conversation_at_its_best_match(opened, talk):
    ui = opened(view="sessions", query="shared memory").press("enter")
    assert ui.selected == "No, it needs shared memory."


def test_a_session_is_resumed_in_its_directory(opened, talk, program, project, home):
    program("pi", f'echo "$PWD $*" > {home}/ran')
    ui = opened(cwd=home).press("tab", "alt+r")
    assert "Resume this conversation in pi?" in ui.screen and not (home / "ran").exists()
    ui.press("y")
    assert (home / "ran").read_text() == f"{project} --session {talk.path}\n"


def test_resuming_says_what_stands_in_the_way(opened, talk, monkeypatch):
    assert "You are in this conversation" in opened(session=LiveSession("pi", talk.id)).press("alt+r").screen
    monkeypatch.setenv("PATH", "/nowhere")
    assert "pi is not installed" in opened().press("alt+r").screen


def test_ctrl_g_leads_to_the_real_editor_where_that_is_offered(opened, talk):
    ui = opened(offers_editor=True)
    assert ui.footer.startswith(" Ctrl+G editor") and ui.press("ctrl+g").picker.outcome.wants_editor


def test_marking_all_reaches_the_matches_that_were_not_read_yet(opened, project):
    conversation(project, "other", *(f"walrus {number}" for number in range(150)))
    assert opened().type("walrus").press("alt+*", "alt+enter").quote.count("</recalled_message>") == 150


def test_lines_chosen_by_keys_typed_ahead_begin_at_the_match(opened, project):
    conversation(project, "filler\n" * 100 + "the needle\nits eye\nmore")
    quote = opened().type("needle\nvj\n").quote
    assert 'excerpt="true">\nthe needle\nits eye\n</' in quote


def test_one_key_quotes_a_code_block_as_markdown(opened, talk):
    quote = opened().type("writers").press("enter", "]", "Q").quote
    assert (
        quote
        == f"**Quoted assistant message · 2026-03-02 09:02 · excerpt**\n\n```python\n{CODE}\n```\n\n---\n\n"
    )


def test_lines_that_begin_inside_a_block_are_fenced_in_markdown(opened, project):
    conversation(project, "````md\n```\nthe needle\n````\nafter")
    quote = opened().type("needle\nvjjQ").quote
    assert "\n\n````md\nthe needle\n````\nafter\n\n---" in quote


def test_the_setting_chooses_the_format(opened, talk, memory):
    memory.configure("quote.format", "plain")
    assert opened().type("nfs").press("ctrl+q").quote == "Does WAL work on NFS?\n\n"


def test_a_passage_is_quoted_with_the_marks_unless_they_are_declined(opened, talk):
    ui = opened().type("nfs").press("ctrl+v").search("writers").press("enter", "]", "enter")
    assert not ui.picker.finished
    quote = ui.press("enter").quote
    assert quote.index("NFS") < quote.index("```python")


def test_a_plan_is_previewed_and_quoted_with_its_tasks_but_edited_without(opened, memory):
    tag, build, _ = memory.plans.create("Ship it", ["Tag", "Build", "Announce"]).tasks
    memory.records.set_status(build, "blocked", "no runner")
    ui = opened(query="ship")
    assert "Build (blocked: no runner)" in ui.screen
    memory.records.set_status(tag, "done")
    ui.press("enter", "e").type(" now").press("ctrl+s")
    assert memory.plans.active().item.text == "Ship it now"
    quote = ui.press("enter").quote
    assert "\nShip it now\n\n- [x] Tag\n- [ ] Build (blocked: no runner)\n- [ ] Announce\n</" in quote


def test_a_range_of_lines_gets_no_fence_even_if_it_is_a_whole_block(opened, project):
    conversation(project, "Run this:\n```sh\nmake needle\n```")
    quote = opened().type("needle\nv\n").quote
    assert 'excerpt="true">\nmake needle\n</' in quote
