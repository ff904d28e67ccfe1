import subprocess

import pytest

from earmark_cli.completing import candidates
from earmark_cli.table import COMMANDS


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("se", ["search"]),
        ("--ve", ["--version"]),
        ("--de", ["--demo"]),
        ("install co", ["codex"]),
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
