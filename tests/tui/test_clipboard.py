"""Each way to the clipboard, and never a claim that is false."""

import base64
import subprocess

import pytest

from earmark.errors import Refused
from earmark_tui import clipboard
from support.sessions import conversation
from support.world import EARMARK


def test_a_local_tool_gets_the_text_and_is_named(program, home, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    # Like the real one, it leaves a server behind.
    program("wl-copy", f"cat > {home}/copied; sleep 5 &")
    assert clipboard.copy("é\n\ud83d", pytest.fail) == "Copied with wl-copy."
    assert (home / "copied").read_text() == "é\n\ufffd"
    assert clipboard.route() == ("wl-copy", True)


@pytest.mark.parametrize("script", ["exit 1", "exec sleep 600"])
def test_a_tool_that_fails_or_hangs_is_passed_over(program, monkeypatch, script):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    monkeypatch.setenv("SSH_TTY", "/dev/pts/0")
    monkeypatch.setattr(clipboard, "_PATIENCE_SECONDS", 0.2)
    program("wl-copy", script)
    program("pbcopy", "exit 0")
    sent = []
    assert clipboard.copy("x" * 70_000, sent.append).startswith("Sent to the terminal")
    assert sent == [f"\x1b]52;c;{base64.b64encode(b'x' * 70_000).decode()}\x07"]


def test_a_text_too_long_for_the_terminal_is_refused(monkeypatch):
    monkeypatch.setenv("SSH_TTY", "/dev/pts/0")
    with pytest.raises(Refused, match="too long"):
        clipboard.copy("x" * 80_000, pytest.fail)


def test_over_ssh_inside_tmux_the_text_reaches_the_outer_terminal(terminal, need, project, tmp_path_factory):
    conversation(project, "far away")
    tmux = [need("tmux"), "-S", tmp_path_factory.mktemp("tmux") / "socket", "-f", "/dev/null"]
    outer = terminal(*tmux, "new-session", EARMARK, env={"SSH_CONNECTION": "a b c d"})
    try:
        outer.wait_for("1 of 1")
        outer.press("ctrl+y")
        outer.wait_for("Sent to the clipboard through tmux.")
        outer.wait(lambda: base64.b64encode(b"far away") in outer.raw, "the OSC 52 sequence")
    finally:
        subprocess.run([*tmux, "kill-server"])
