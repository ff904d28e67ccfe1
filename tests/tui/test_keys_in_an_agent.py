"""The picker inside pi: the launch key, and resuming."""

import pytest

from earmark.history.model import LiveSession
from earmark.present.keys import launch_keys

INSIDE_PI = {"session": LiveSession("pi", "running"), "is_inside_agent": True}


@pytest.mark.parametrize(
    ("chosen", "keys"),
    [("F6", ["f6"]), (["alt+shift+r", "Ctrl+Alt+R"], ["alt+shift+r", "alt+ctrl+r"]), ([], [])],
)
def test_launch_keys_are_spelt_for_pi(chosen, keys):
    assert launch_keys({"launch": chosen}) == keys


@pytest.mark.parametrize("chosen", ["r", "enter", "ctrl+c", "ctrl+m", 5])
def test_a_launch_key_that_a_draft_needs_is_refused(opened, configure, chosen):
    configure(keys={"launch": chosen})
    ui = opened(**INSIDE_PI)
    assert launch_keys({"launch": chosen}) == ["alt+r"]
    assert "cannot be used for launch" in ui.picker.keymap.problems[0]

    ui.press("alt+r")
    assert ui.picker.finished


def test_the_launch_key_asks_before_marks_are_lost(opened, talk):
    ui = opened(**INSIDE_PI).press("ctrl+v", "alt+r")
    assert not ui.picker.finished
    assert "drop the marks" in ui.screen


def test_another_agents_conversation_is_not_switched_to(opened, talk, program):
    program("pi", "true")
    ui = opened(session=LiveSession("omp", "running"), is_inside_agent=True).press("ctrl+x", "r")
    assert "pi --session" in ui.screen


def test_the_key_after_ctrl_x_waits_with_it_for_the_index(opened, talk, home):
    elsewhere = home / "elsewhere"
    elsewhere.mkdir()
    ui = opened(cwd=elsewhere, **INSIDE_PI)
    ui.picker.is_indexing = True
    ui.type("nfs").press("ctrl+x", "r")

    ui.picker.is_indexing = False
    ui.picker.reload()
    ui.settle().press("y")
    assert ui.picker.outcome.switch_to == str(talk.path)
