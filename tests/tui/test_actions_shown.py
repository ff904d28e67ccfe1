"""Commands, edits and related matches in the picker."""

import base64

import pytest

from earmark.search.query import Query
from earmark_tui.demo.world import demo_memory
from earmark_tui.state import browser
from support.doors import run
from support.picker import Driver
from support.secrets import github_token
from support.sessions import conversation
from support.transcripts import ClaudeSession
from support.world import wait_until

LOG = "".join(f"compiling part {number}\n" for number in range(200))
ERROR = "error: the tusk is missing"


@pytest.fixture
def work(project):
    session = ClaudeSession(project)
    session.user("why is the walrus slow?")
    session.assistant("Checking the zoo:")
    session.run("grep -r walrus src", "src/zoo.py: a sleeping animal")
    session.edit(project / "src/zoo.py", "starve()", "feed(walrus)")
    for _run in range(2):
        session.run("make walrus", LOG + ERROR, exit_code=2)
    session.assistant("The walrus was hungry.")
    return session


def test_the_opening_list_has_only_prompts_and_answers(opened, work):
    assert opened().listed == ["The walrus was hungry.", "why is the walrus slow?"]


def test_a_failed_command_is_one_marked_row_and_its_preview_opens_at_the_error(opened, work):
    ui = opened(query="is:failed")
    assert ui.listed == ["make walrus"]
    assert f"✗ 2× make walrus · {ERROR}" in ui.screen
    assert "✗ failed" in ui.styled("error")
    assert f"│ {ERROR}" in ui.screen


@pytest.mark.parametrize(
    ("query", "shown"),
    [("is:failed zoo", "zoo feed · error: no such"), ("zoo pen", "zoo [OPTIONS] PEN")],
)
def test_a_row_shows_the_error_unless_a_word_is_found_only_further_down(opened, project, query, shown):
    output = f"starting\nerror: no such subcommand\n{'See the manual. ' * 20}\nUsage: zoo [OPTIONS] PEN"
    ClaudeSession(project).run("zoo feed", output, exit_code=2)
    row = next(line for line in opened(query=query).screen.split("\n") if "▌" in line)
    printed = run("search", query).stdout
    assert shown in row
    assert shown in printed


def test_hiding_a_folded_row_hides_all_its_runs_in_one_step(opened, work):
    ui = opened(query="is:failed").press("ctrl+d")
    assert "All 2 runs" in ui.screen
    ui.press("y")
    assert ui.listed == []
    ui.press("ctrl+z")
    assert "2× make walrus" in ui.screen


def test_a_folded_row_that_was_marked_under_another_query_is_hidden_whole(opened, work):
    ui = opened(query="is:failed").press("ctrl+v").search("role:user hungry")
    ui.press("ctrl+d", "y")
    assert ui.search("is:failed ").listed == []


def test_a_row_leaves_out_the_change_of_directory_but_no_sign_of_the_command(opened, project):
    ClaudeSession(project).run(f"cd {project} && ls **/*.py `pwd`", "a.py")
    assert "… ls **/*.py `pwd`" in opened(query="kind:command").screen


def test_a_row_keeps_the_start_of_a_script_that_matched_far_down(opened, project):
    ClaudeSession(project).run(f"python3 - <<'EOF'\n{'count += 1' * 30}\nprint(walrus)\nEOF")
    row = next(line for line in opened(query="walrus").screen.split("\n") if "▌" in line)
    assert "python3 - <<'EOF' · " in row and "walrus" in row


def test_an_edit_is_previewed_as_a_coloured_diff(opened, work):
    ui = opened(query="file:zoo.py")
    assert "-starve()" in ui.styled("error")
    assert "+feed(walrus)" in ui.styled("good")


def test_output_is_redacted_and_cannot_act_on_the_terminal(opened, project):
    token = github_token()
    ClaudeSession(project).run("./deploy", f"\x1b]0;title\x07\x1b[31m# sent **it**\x1b[0m with {token}")
    ui = opened(query="deploy")
    assert "# sent **it** with" in ui.screen
    assert token not in ui.screen and "title" not in ui.screen
    quote = ui.press("alt+enter").quote
    assert "sent **it**" in quote and token not in quote and "\x1b" not in quote


def test_without_its_transcript_the_excerpt_is_shown_with_a_plain_line(opened, work):
    ui = opened(query="walrus")
    row = ui.listed.index("src/zoo.py")
    work.path.unlink()
    ui.press(*["down"] * row)
    assert "The transcript is gone, or holds no more of this." in ui.screen
    assert "+feed(walrus)" in ui.styled("good")


@pytest.mark.parametrize("keys", [["alt+enter"], ["enter", "enter"], ["ctrl+v", "alt+enter"]])
def test_a_quote_holds_the_whole_output_even_when_typed_ahead(opened, work, keys):
    assert f"make walrus\n{LOG}{ERROR}\n" in opened(query="tusk", typed_ahead=keys).quote


def test_lines_of_the_output_are_quoted(opened, work):
    quote = opened(query="tusk").press("enter", "g", "j", "v", "j", "enter").quote
    assert 'excerpt="true">\ncompiling part 0\ncompiling part 1\n<' in quote


def test_a_diff_is_copied(opened, work, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    ui = opened(query="file:zoo.py", typed_ahead=["ctrl+y"])
    copied = base64.b64decode(ui.sent[0].removeprefix("\x1b]52;c;").rstrip("\x07")).decode()
    assert copied.startswith("src/zoo.py\n@@") and copied.endswith("-starve()\n+feed(walrus)")


def test_a_command_becomes_memory_from_its_excerpt(opened, work, memory):
    opened(query="tusk").press("enter", "ctrl+r", "ctrl+s")
    (fact,) = memory.search.find(Query(kinds=("fact",))).items
    assert fact.text.startswith("make walrus\n") and ERROR in fact.text
    assert "compiling part 0" not in fact.text


def test_a_conversation_folds_its_actions_and_a_key_unfolds_them(opened, work):
    ui = opened(query="slow").press("alt+c")
    assert "▸ commands: 3 · edits: 1  ✗ failed: 2" in ui.screen
    assert "grep -r walrus src · zoo.py · make walrus" in ui.screen
    assert ui.press("right", "right").selected == "The walrus was hungry."
    assert "3 of 3" in ui.screen
    ui.press("left", ".")
    assert ui.selected == "Checking the zoo:"
    assert "$ grep -r walrus src" in ui.screen and "-starve()" in ui.screen
    assert "a sleeping animal" not in ui.screen
    assert "a sleeping animal" in ui.press("right", "enter").quote


def test_a_conversation_opens_unfolded_at_an_action_and_folds_round_it(opened, work):
    ui = opened(query="file:zoo.py").press("alt+c")
    assert ui.selected == "src/zoo.py" and "-starve()" in ui.screen
    assert "▌ ▸ commands: 3" in ui.press(".").screen
    assert ui.press("enter").selected == "grep -r walrus src"


def test_related_matches_follow_a_divider_and_are_not_marked_with_the_rest(opened, project):
    conversation(project, "the walrus likes herring", "a herring is a fish", "nothing to do with it")
    ui = opened(query="walrus herring")
    lines = ui.screen.split("\n")
    divider = next(number for number, line in enumerate(lines) if "── Related" in line)
    assert "walrus likes" in lines[divider - 1] and "is a fish" in lines[divider + 1]
    assert ui.click("is a fish").selected == "a herring is a fish"
    assert "1 marked" in ui.press("alt+*").screen


def test_related_rows_follow_the_exact_ones_and_down_does_not_wait_for_the_pause(
    opened, project, monkeypatch
):
    conversation(project, "the walrus likes herring", "a herring is a fish")
    ui = opened(query="walrus herrin")
    monkeypatch.setattr(browser, "_PAUSE_SECONDS", 3600)
    ui.send("g")
    wait_until(lambda: ui.step() or not ui.picker.screen.is_loading)
    assert ui.listed == ["the walrus likes herring"]
    ui.send("down", "alt+enter")
    wait_until(lambda: ui.step() or ui.picker.finished)
    assert "a herring is a fish" in ui.quote


def test_a_search_for_something_absent_is_empty_above_the_divider(opened, project):
    conversation(project, "the walrus likes herring", "nothing to do with it")
    ui = opened(query="walrus kubernetes")
    above, _divider, below = ui.screen.partition("── Related")
    assert "No matches in Current cwd." in above and "herring" not in above
    assert "herring" in below


def test_typing_on_leaves_a_row_that_has_become_only_related(opened, project):
    conversation(project, "the walrus likes herring", "the walrus sleeps")
    ui = opened(query="walrus").press("down", "up")
    assert ui.selected == "the walrus sleeps"
    assert ui.type(" herring").selected == "the walrus likes herring"


def test_a_purge_names_every_transcript_that_still_holds_the_text(opened, project):
    first = conversation(project, "the walrus has a secret name")
    sessions = [first, *(first.fork(project) for _fork in range(3))]
    ui = opened(columns=200).press("ctrl+d", "y", "alt+z", "ctrl+d", "y")
    assert all(session.path.name in ui.picker.screen.current.text for session in sessions)
    assert "still hold the text" in ui.screen


def test_the_demo_has_a_failed_command_and_an_edit():
    with demo_memory() as demo:
        ui = Driver(demo, query="is:failed").settle()
        failure, edit = ui.screen, ui.search("file:test_upload.py").screen
        ui.close()
    assert "✗ pytest -n 8" in failure and "1 failed, 5 passed" in failure
    assert "+def test_upload(tmp_path):" in edit
