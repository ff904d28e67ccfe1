import subprocess

import pytest

from earmark_cli.completing import candidates
from earmark_cli.table import COMMANDS
from support.transcripts import ClaudeSession


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("se", ["search", "sessions"]),
        ("--ve", ["--version"]),
        ("--de", ["--demo"]),
        ("install co", ["codex", "copilot"]),
        ("install --dry-run o", ["opencode", "omp"]),
        ("install codex ", []),
        ("search words --sc", ["--scope"]),
        ("search --scope ", ["cwd", "project", "all", "session"]),
        ("search --scope = pr", ["project"]),
        ("search --role =", ["user", "assistant"]),
        ("search --scope=a", ["--scope=all"]),
        ("config history.k", ["history.keepExpired"]),
        ("tool memory_s", ["memory_search"]),
        ("search --kind fa", ["fact"]),
        ("completions bash --", ["--help"]),
        ("no-such-command ", []),
    ],
)
def test_commands_options_and_their_values_are_offered(line, expected):
    assert list(candidates(line.split(" "))) == expected


def test_actions_of_a_command_are_offered_with_their_own_options():
    actions = candidates(["plan", ""])
    assert actions["list"]
    assert "--json" in candidates(["plan", "list", "--"])


def test_every_command_can_be_completed():
    assert list(candidates([""])) == list(COMMANDS)
    assert all("--help" in candidates([name, "--"]) for name in COMMANDS)


@pytest.mark.parametrize(
    ("shell", "setup"),
    [(["bash", "--norc"], ""), (["zsh", "-f"], "autoload compinit; compinit -u -D; ")],
    ids=["bash", "zsh"],
)
def test_tab_completes_in_a_real_shell(project, terminal, need, shell, setup):
    (project / "backup.jsonl").touch()
    screen = terminal(need(shell[0]), *shell[1:])
    screen.type(f'{setup}eval "$(earmark completions {shell[0]})"; echo loaded$?\r')
    screen.wait_for("loaded0")
    screen.type("earmark unin\tgem\t")
    screen.wait_for("earmark uninstall gemini")
    screen.press("ctrl+u")
    screen.type("earmark completions bash --\t")
    screen.wait_for("earmark completions bash --help")
    screen.press("ctrl+u")
    screen.type("earmark import back\t")
    screen.wait_for("earmark import backup.jsonl")


def test_fish_completes_with_descriptions(project, need):
    (project / "backup.jsonl").touch()
    asked = "; ".join(f"complete -C 'earmark {line}'" for line in ("unin", "completions ", "import back"))
    command = [need("fish"), "--no-config", "-c", f"earmark completions fish | source; {asked}"]
    first, *others = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert first == "uninstall\tdisconnect an agent"
    assert sorted(line.strip() for line in others) == ["backup.jsonl", "bash", "fish", "zsh"]


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        (["bash", "--norc"], """eval "$(earmark completions bash)"; bind -x '"\\ek": earmark_command'"""),
        (["zsh", "-f"], """eval "$(earmark completions zsh)"; bindkey '\\ek' earmark_command"""),
        (["fish", "--no-config"], "earmark completions fish | source; bind \\ek earmark_command"),
    ],
    ids=["bash", "zsh", "fish"],
)
def test_a_bound_key_puts_a_past_command_on_the_line_unrun(project, terminal, need, shell, setup):
    session = ClaudeSession(project)
    session.run("touch 'fed  walrus *'\ntouch ünd", "error: no tusk", exit_code=2)
    session.run("make clean")
    screen = terminal(need(shell[0]), *shell[1:])
    screen.type(f"{setup}; printf 'load%s\\n' ed\r")
    screen.wait_for("loaded")
    screen.type("walrus\x1bk")
    screen.wait_for("Search: walrus", "1 of 1")
    screen.screen.reset()
    screen.press("enter")
    screen.wait(lambda: screen.raw.rfind(b"nd") > screen.raw.rfind(b"\x1b[?1049l") > 0, "the shell's line")
    assert not list(project.glob("fed*"))
    screen.type("-more\r")
    screen.wait(lambda: (project / "ünd-more").exists(), "the command to run")
    assert (project / "fed  walrus *").exists()
