import re
import shlex
import subprocess
from pathlib import Path

import pytest

from earmark.errors import Refused
from earmark_agent.drafts import append_quote, is_draft
from earmark_tui.editor import real_editor
from support.pi import RealPi
from support.transcripts import CodexThread
from support.world import EARMARK, REPOSITORY, earmark, git, git_init, write

VISUAL = str(Path(EARMARK).with_name("earmark-visual"))


@pytest.fixture
def editor(home, monkeypatch):
    """The user's real editor, which adds a line with its options."""
    script = home / "my editor"
    script.write_text('#!/bin/sh\nfor last; do :; done\necho "edited with $#" >> "$last"\n')
    script.chmod(0o755)
    monkeypatch.setenv("VISUAL", VISUAL)
    monkeypatch.setenv("EDITOR", str(script))


@pytest.fixture
def draft(home, project):
    CodexThread(project).exchange("Which journal mode?", "Use WAL mode \x1b[201~for two writers.")
    path = home / "claude-prompt-1f0e.md"
    path.write_bytes(b"# The last reply\r\nmy draft")
    return path


def choose(screen, words):
    screen.wait_for("Search")
    screen.type(words)
    screen.wait_for("1 of 1")
    screen.press("alt+enter")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claude-prompt-0a1b-2c.md", True),
        (".codex/editor/.tmpAb12Cd.md", True),
        ("gemini-edit-Ab12Cd/buffer.txt", True),
        ("tmp/1798177038389.md", True),
        ("omp-editor-14f2.omp.md", True),
        ("pi-editor-Ab12Cd/prompt.md", True),
        ("copilot-edit-Ab12Cd/COPILOT_PROMPT.md", True),
        ("qwen-edit-Ab12Cd/buffer.txt", True),
        (".git/COMMIT_EDITMSG", False),
        ("notes/1798177038389.md", False),
        ("prompt.md", False),
        ("my-claude-prompt-ideas.md", False),
    ],
)
def test_drafts_are_told_from_other_files(home, name, expected):
    assert is_draft(str(write(home / name, ""))) == expected


@pytest.mark.parametrize(
    ("before", "gap"), [(b"", b""), (b"\xff", b"\n\n"), (b"a\n", b"\n"), (b"a\r\n\r\n", b"")]
)
def test_a_quote_follows_a_blank_line(home, before, gap):
    (home / "draft").write_bytes(before)
    append_quote(home / "draft", "quoté")
    assert (home / "draft").read_bytes() == before + gap + "quoté".encode()


def test_the_chosen_quote_is_added_to_the_draft(terminal, editor, draft):
    screen = terminal(VISUAL, "-i", "NONE", draft)
    choose(screen, "writers")
    assert screen.wait_exit() == 0 and screen.is_sound()
    assert draft.read_bytes().startswith(
        b'# The last reply\r\nmy draft\n\n<recalled_message role="assistant"'
    )
    assert b"Use WAL mode for two writers." in draft.read_bytes() and b"edited" not in draft.read_bytes()


@pytest.mark.parametrize(("key", "added"), [("escape", b""), ("ctrl+g", b"edited with 1\n")])
def test_escape_leaves_the_draft_and_one_key_goes_on_to_the_editor(terminal, editor, draft, key, added):
    renamed = draft.rename(draft.with_name("any name"))
    screen = terminal(EARMARK, "edit", "--draft", renamed)
    screen.wait_for("Ctrl+G editor")
    screen.press(key)
    assert screen.wait_exit() == 0
    assert renamed.read_bytes() == b"# The last reply\r\nmy draft" + added


def test_without_a_terminal_a_draft_goes_to_the_real_editor(editor, draft):
    earmark("edit", "--wait", draft)
    assert draft.read_text().endswith("edited with 1\n")


def test_gits_commit_message_goes_straight_to_the_real_editor(project, editor):
    git(git_init(project), "commit", "--allow-empty")
    assert git(project, "log", "-1", "--format=%s") == "edited with 1\n"


def test_the_real_editor_gets_its_options_and_decides_the_status(monkeypatch):
    monkeypatch.setenv("VISUAL", "earmark edit")
    monkeypatch.setenv("EARMARK_EDITOR", """sh -c 'echo "$*[$VISUAL]"; exit 3' editor""")
    assert earmark("edit", "+7", "$(a file)", status=3).stdout == "+7 $(a file)[]\n"


def test_with_no_editor_at_all_the_error_names_the_variable(monkeypatch):
    monkeypatch.setenv("EDITOR", VISUAL)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Refused, match="EARMARK_EDITOR"):
        real_editor()


def test_real_pis_editor_key_brings_a_quote_from_codex(editor, draft):
    with RealPi(install=False) as pi:
        screen = pi.tui()
        screen.type("As discussed:")
        screen.wait_for("As discussed:")
        screen.press("ctrl+g")
        choose(screen, "writers")
        screen.wait_for("As discussed:", "</recalled_message>")
        assert not pi.model.requests


def test_the_documented_tmux_binding_pastes_without_submitting(home, terminal, need, draft, tmp_path_factory):
    binding = re.search(r"```tmux\n(.*?)```", (REPOSITORY / "docs/agents.md").read_text(), re.DOTALL)[1]
    (home / ".tmux.conf").write_text(f"set -g default-shell {shlex.quote(need('bash'))}\n{binding}")
    tmux = [need("tmux"), "-S", tmp_path_factory.mktemp("t") / "s"]
    screen = terminal(*tmux, "-f", home / ".tmux.conf", "new", "PS1='ready> ' bash --norc")
    try:
        screen.wait_for("ready>")
        screen.press("ctrl+b", "e")
        choose(screen, "writers")
        screen.wait_for("ready> <recalled_message", "quoted the saved message above.")
        screen.type("typed after")
        screen.wait_for("typed after")
        assert screen.text().count("ready>") == 1
    finally:
        subprocess.run([*tmux, "kill-server"], check=True)
