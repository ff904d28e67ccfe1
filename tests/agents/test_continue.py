"""`earmark continue`. Shell scripts stand for the agents, but for real pi."""

import signal
import subprocess

import pytest

from earmark import clock
from earmark.item import without_our_text
from support.pi import RealPi
from support.transcripts import ClaudeSession
from support.world import EARMARK, earmark, earmark_json, files_holding, wait_until

GOAL = "Move the orders table to Postgres"


@pytest.fixture
def work(project):
    session = ClaudeSession(project)
    session.user(GOAL)
    session.edit(project / "src/orders.py", "sqlite", "postgres")
    session.assistant("The table is moved.")
    session.user("Now keep the zanzibar column nullable")
    session.run("pytest", "1 failed", exit_code=1)
    session.assistant("One test still fails.")
    return session


@pytest.fixture
def install(home, paths, monkeypatch):
    """An agent that notes where and how it was started, and what it could read then."""
    folder = home / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:/usr/bin:/bin")

    def write(name, then=""):
        digests = paths.carried_digests
        (folder / name).write_text(
            f"#!/bin/sh\ncat {digests}/* > {home}/digest 2>/dev/null\nls -l {digests} > {home}/modes 2>/dev/null\n"
            f'printf \'%s\\0\' "$PWD" "$@" > {home}/started\n{then}\n'
        )
        (folder / name).chmod(0o755)

    return write


def started(home):
    return (home / "started").read_text().split("\0")[:-1]


def test_its_own_agent_resumes_it_in_its_directory(work, install, home, project):
    install("claude", then="exit 7")

    earmark("continue", work.id[:8], "--in", "Claude-Code", cwd=home, status=7)

    assert started(home) == [str(project), "--resume", work.id]


def test_without_an_id_it_is_the_last_that_a_person_ran_here(work, install, home, project):
    install("claude")
    scripted = ClaudeSession(project, time=work.time + clock.HOUR, entrypoint="sdk-cli")
    scripted.exchange("Write a commit message for this diff", "Move orders")

    earmark("continue")

    assert started(home)[-1] == work.id


@pytest.mark.parametrize(
    ("agent", "flags", "mention"),
    [
        ("codex", [], "Read {file},"),
        ("gemini", ["--prompt-interactive"], "Read @{file},"),
        ("opencode", ["--prompt"], "Read {file},"),
        ("omp", ["@{file}"], "Read {file},"),
        ("pi", ["@{file}"], "Read {file},"),
        ("copilot", ["--interactive"], "Read {file},"),
        ("qwen", ["--prompt-interactive"], "Read {file},"),
    ],
)
def test_another_agent_gets_the_digest_in_a_private_file(
    work, install, home, project, paths, agent, flags, mention
):
    install(agent)

    shown = earmark("continue", work.id, "--in", agent, cwd=home).stdout

    cwd, *given, prompt = started(home)
    mode, *_, name = (home / "modes").read_text().splitlines()[-1].split()
    file = paths.carried_digests / name
    assert (cwd, given) == (str(project), [flag.format(file=file) for flag in flags])
    assert mention.format(file=file) in prompt
    assert without_our_text(prompt) == ""
    assert "orders" not in prompt
    assert GOAL in (home / "digest").read_text()
    assert GOAL in shown
    assert mode.startswith("-rw-------")
    assert list(paths.carried_digests.iterdir()) == list(project.iterdir()) == []


def test_print_gives_the_marked_digest_and_starts_nothing(work, install, home):
    install("claude")

    printed = earmark("continue", "--print").stdout

    assert GOAL in printed
    assert without_our_text(printed) == ""
    assert not (home / "started").exists()


def test_each_obstacle_names_the_next_step(work, install, home):
    install("codex")
    gone = ClaudeSession(home / "removed", session=f"{work.id[:6]}00-0000-0000-0000-000000000000")
    gone.exchange("Paint the shed green", "Done.")

    assert f"earmark continue {work.id} --in codex" in earmark("continue", work.id, status=2).stderr
    assert "--print" in earmark("continue", gone.id, "--in", "codex", status=2).stderr
    assert gone.id in earmark("continue", work.id[:6], status=2).stderr
    assert "It knows: pi" in earmark("continue", "--in", "emacs", status=2).stderr
    assert "earmark sessions" in earmark("continue", "feedbeef", status=1).stderr
    assert "earmark sessions" in earmark("continue", cwd=home / "bin", status=1).stderr
    assert not (home / "started").exists()


def test_an_expired_conversation_starts_anew_from_its_copy(work, install, home):
    install("claude")
    earmark("config", "history.keepExpired", "true")
    earmark("index")
    work.path.unlink()

    refusal = earmark("continue", status=2).stderr
    earmark("continue", work.id, "--in", "claude")

    assert f"earmark continue {work.id} --in claude" in refusal
    assert 'Read @"/' in started(home)[1]
    assert GOAL in (home / "digest").read_text()


def test_a_purge_and_a_signal_both_remove_the_file(work, install, home, paths):
    install("codex", then="exec sleep 60")
    (message,) = earmark_json("search", "zanzibar")

    for removes in ("purge", "signal"):
        (home / "started").unlink(missing_ok=True)
        with subprocess.Popen([EARMARK, "continue", "--in", "codex"], stdout=subprocess.DEVNULL) as running:
            wait_until((home / "started").exists)
            assert files_holding(GOAL, paths.carried_digests)
            if removes == "purge":
                earmark("forget", message["id"], "--purge", "--yes")
                assert files_holding("zanzibar", paths.cache) == []
            running.terminate()

        assert running.returncode == 128 + signal.SIGTERM
        assert files_holding(GOAL, paths.carried_digests) == []


def test_a_claude_code_conversation_is_carried_into_real_pi(work, terminal, paths):
    with RealPi() as pi:
        pi.model.will_say("I will look at the failing test.")

        screen = terminal(EARMARK, "continue", work.id[:8], "--in", "pi", env=pi.environment())
        screen.wait_for("I will look at the failing test.")
        screen.paste("/quit")
        screen.press("enter")

        assert screen.wait_exit() == 0
        heard = "\n".join(pi.model.texts("user", request=0))
    for part in (GOAL, "keep the zanzibar column nullable", "src/orders.py (1)", "`pytest` FAILED"):
        assert part in heard
    assert [item["role"] for item in earmark_json("search", "agent:pi", "kind:message")] == ["assistant"]
    assert list(paths.carried_digests.iterdir()) == []
    (carried,) = earmark_json("sessions", "agent:pi")
    assert GOAL in earmark("continue", carried["session"], "--print").stdout
