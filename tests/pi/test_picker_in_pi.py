"""Real pi in a terminal: Alt+R, two words, and last week's message is in the draft."""

import json
import os
import signal

import pytest

from earmark import clock
from support.doors import run
from support.pi import RealPi
from support.processes import earmark_processes
from support.sessions import conversation
from support.world import files_holding, wait_until

PICKER = "Search:"


@pytest.fixture
def pi(project):
    run("config", "notes.enabled", "false")
    conversation(
        project,
        "How do we store tasks?",
        "Use SQLite in WAL mode, since two writers may overlap.\x1b[201~\rrm",
        "And the colours?",
        "Teal and grey.",
        time=clock.now() - clock.WEEK,
    )
    with RealPi() as installed:
        yield installed


@pytest.mark.parametrize("mode", ["fullscreen", "regular"])
def test_alt_r_quotes_at_the_cursor_and_the_model_gets_it(pi, mode):
    tui = pi.tui("--tui-mode", mode)
    tui.type("before after")
    tui.press(*["left"] * 5)
    tui.wait_for("before after")

    tui.type("\x1brsqlite overlap")
    tui.wait_for(f"{PICKER} sqlite overlap", "two writers")
    tui.wait_gone("Teal and grey")
    tui.press("enter", "enter")
    tui.wait_for("<recalled_message", "after")
    assert pi.model.requests == []

    tui.press("enter")
    tui.wait(lambda: pi.model.requests, "the prompt")
    asked = pi.model.texts("user")[0]
    assert asked.startswith('before <recalled_message role="assistant" message_timestamp="')
    assert "\nUse SQLite in WAL mode, since two writers may overlap.\nrm\n</recalled_message>" in asked
    assert asked.endswith("the saved message above.\n\nafter")

    tui.wait_for("OK")
    tui.quit()
    assert tui.is_sound()
    wait_until(lambda: not earmark_processes(), lambda: f"left behind: {earmark_processes()}")


def test_three_keys_save_the_last_answer_even_without_a_session_file(pi):
    pi.model.will_say("Pin the lock file.")
    tui = pi.tui("--no-session")
    tui.submit("How do we keep builds stable?")
    tui.wait_for("Pin the lock file.")
    tui.press("alt+r", "ctrl+s")
    saved_file = pi.agent / "pi-recall.jsonl"
    tui.wait(saved_file.exists, "the save")
    tui.press("escape")
    tui.wait_gone(PICKER)
    assert json.loads(saved_file.read_text())["text"] == "Pin the lock file."

    for command, shown in [("/recall", "1 of 1"), ("/earmark colours", f"{PICKER} colours")]:
        tui.wait_for("scripted")
        tui.submit(command)
        tui.wait_for(shown)
        tui.press("ctrl+c")
        tui.wait_gone(PICKER)
    tui.wait_for("scripted")
    tui.quit()


@pytest.mark.parametrize("by_key", [True, False])
def test_resuming_switches_the_conversation_of_the_same_pi(pi, by_key):
    pi.model.will_say("Amber and slate.")
    pi.print("Which palette?")
    run("index")
    old = pi.session_files()[-1]
    tui = pi.tui()
    if by_key:
        tui.type("And the font?\x1bramber")
    else:
        tui.submit("/earmark amber")
    tui.wait_for(f"{PICKER} amber", "1 of 1")
    tui.press("ctrl+x", "r")
    tui.wait_for("Resume this conversation in pi?")
    tui.press("y")
    tui.wait_for("Resumed session", "Amber and slate.")
    if not by_key:
        tui.type("And the font?")
    tui.press("enter")
    tui.wait(lambda: "And the font?" in old.read_text(), "the prompt in the old transcript")
    tui.wait(lambda: len(pi.model.requests) == 2, "the prompt")

    assert pi.model.texts("user") == ["Which palette?", "And the font?"]
    assert pi.session_files()[-1] == old
    assert earmark_processes("bridge") == earmark_processes("bridge", parent=tui.process.pid)


def test_the_launch_key_closes_the_picker_and_can_be_changed(pi):
    tui = pi.tui()
    tui.type("my draft\x1br")
    tui.wait_for(PICKER, "Teal and grey")
    tui.press("alt+r")
    tui.wait_for("my draft")
    tui.press("ctrl+u")

    run("config", "picker.keys", '{"Launch": "Option+M"}')
    tui.submit("/reload")
    tui.wait_for("Reloaded")
    tui.submit("/earmark help")
    tui.wait_for("Memory and Tasks (Alt+M)")
    tui.type("\x1brstill here")
    tui.wait_for("still here", "scripted")
    tui.press("alt+m")
    tui.wait_for(PICKER, "Teal and grey")
    tui.press("alt+r")
    tui.wait_for("Resume this conversation in pi?")
    tui.press("alt+m")
    tui.wait_for("still here", "scripted")


def test_neither_a_key_release_nor_a_reply_disturbs_the_picker(pi):
    """The terminal plays one that speaks kitty's keyboard protocol, which reports releases."""
    pi.model.will_say("Here at last.")
    pi.model.may_reply.clear()
    tui = pi.tui("--tui-mode", "regular")
    tui.type("\x1b[?7u\x1b[?62c")
    tui.submit("Take your time.")
    tui.wait(lambda: pi.model.requests, "the prompt")

    tui.type("\x1b[114;3u\x1b[114;3:3uteal\x1b[108;1:3u")
    tui.wait_for(f"{PICKER} teal", "Teal and grey")
    pi.model.may_reply.set()
    tui.wait(lambda: files_holding("Here at last.", pi.agent), "the reply")
    tui.resize(90, 24)
    tui.type(" grey")
    tui.wait_for(f"{PICKER} teal grey")
    assert b"Here at last." not in tui.raw

    tui.press("escape")
    tui.wait_for("Here at last.")
    assert tui.is_on_main_screen()


def test_a_killed_picker_leaves_the_draft_and_a_killed_pi_leaves_no_picker(pi):
    tui = pi.tui("--tui-mode", "regular")
    tui.type("my draft")
    tui.press("alt+r")
    tui.wait_for(PICKER)
    [picker] = earmark_processes("screen", parent=tui.process.pid)
    os.kill(picker, signal.SIGKILL)
    tui.wait_for("my draft", "ended by SIGKILL")
    assert tui.is_on_main_screen()

    tui.press("alt+r")
    tui.wait_for(PICKER)
    tui.process.kill()
    wait_until(lambda: not earmark_processes(), lambda: f"left behind: {earmark_processes()}")


def test_the_quote_reaches_the_draft_though_the_bridge_died_under_the_picker(pi):
    tui = pi.tui()
    tui.type("\x1brsqlite overlap")
    tui.wait_for(f"{PICKER} sqlite overlap", "1 of 1")
    [bridge] = earmark_processes("bridge", parent=tui.process.pid)
    os.kill(bridge, signal.SIGKILL)
    wait_until(lambda: bridge not in earmark_processes("bridge"))
    tui.press("alt+enter")
    tui.wait_for("<recalled_message", "two writers may overlap.")
    assert pi.model.requests == []

    tui.press("enter")
    tui.wait(lambda: pi.model.requests, "the prompt")
    assert "overlap.\nrm\n</recalled_message>" in pi.model.texts("user")[0]
