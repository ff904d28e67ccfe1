import pytest

from support.sessions import conversation
from support.transcripts import ClaudeSession


def orders(project):
    session = ClaudeSession(project, gitBranch="orders")
    session.exchange("Please move the orders table to Postgres", "Which schema?")
    session.user("Use the walrus schema")
    session.edit(project / "src/orders.py", "sqlite", "postgres")
    session.assistant("The table is moved.")
    return session


def test_a_row_has_title_agent_branch_and_size_and_the_preview_is_the_digest(opened, project):
    orders(project)

    ui = opened().press("alt+6")

    (row,) = [line for line in ui.screen.splitlines() if "claude move the orders table" in line]
    assert row.split("Postgres")[1].split()[:3] == ["orders", "prompts:", "2"]
    assert "Goal: Please move the orders table to Postgres" in ui.screen


def test_the_title_stays_beside_the_match_and_enter_opens_there(opened, project):
    orders(project)

    ui = opened().press("alt+6").type("walrus")

    assert any("move the orders" in line and "walrus" in line for line in ui.screen.splitlines())
    ui.press("enter")
    assert ui.selected == "Use the walrus schema"


def test_a_row_with_forks_resumes_the_latest(opened, program, project, home):
    program("pi", f'echo "$*" > {home}/ran')
    fork = conversation(project, "Pick a queue", "Redis or SQS.").fork(project)
    fork.user("Take SQS")

    ui = opened().press("alt+6", "alt+r", "y")

    assert ui.listed == ["Pick a queue"]
    assert (home / "ran").read_text() == f"--session {fork.path}\n"


def test_a_key_carries_a_conversation_to_another_agent(opened, program, project, home, paths, monkeypatch):
    orders(project)
    monkeypatch.setenv("PATH", str(home / "bin"))
    program("codex", f"/bin/cat {paths.carried_digests}/* > {home}/digest")

    ui = opened().press("alt+6", "alt+C", "enter")

    assert "Start codex with this digest?" in ui.screen
    assert not (home / "digest").exists()
    ui.press("y")
    assert "Use the walrus schema" in (home / "digest").read_text()
    assert list(paths.carried_digests.iterdir()) == []


@pytest.mark.parametrize("columns", [80, 100, 120])
def test_a_title_keeps_fifty_characters_at_every_width(opened, project, columns):
    title = "move the orders table to Postgres without any downtime for the shop"
    ClaudeSession(project, gitBranch="a-branch-with-a-name-that-is-much-too-long").exchange(title, "Done.")

    ui = opened(view="sessions", columns=columns)

    assert title[:50] in ui.screen.splitlines()[3]
