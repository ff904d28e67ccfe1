"""Recall at a tool call in real pi, judged by what the scripted model receives."""

import json

import pytest

from support.doors import ask, run
from support.mistakes import ERROR, LESSON, slip
from support.pi import RealPi

FACT = "Amounts are whole cents, never floats"


@pytest.fixture
def pi():
    with RealPi() as real:
        yield real


def test_an_accepted_lesson_reaches_the_model_when_the_mistake_is_made_again(pi, project):
    slip(project, 1)
    slip(project, 2)
    [suggestion] = ask("inbox")
    run("inbox", "accept", suggestion["id"])
    (project / "error.txt").write_text(ERROR)
    (project / "wrap").write_text("#!/bin/sh\ncat error.txt; exit 2\n")
    (project / "wrap").chmod(0o755)
    (project / "money.py").write_text("CENTS = 100\n")
    run("remember", FACT, "--file", "money.py")

    pi.model.will_call("read", path="error.txt")
    pi.model.will_call("bash", command="./wrap bun run lint")
    pi.model.will_call("read", path="money.py")
    pi.model.will_call("bash", command="cat money.py; ./wrap bun test")
    pi.model.will_say("Done.")
    terminal = pi.tui()
    terminal.submit("Tidy up")
    terminal.wait(lambda: "Done." in terminal.text(), "the answer")
    screen = terminal.text()
    terminal.quit()

    unrelated, failed, read, again = pi.model.texts("tool")
    assert "<memory>" not in unrelated
    assert "exited with code 2" in failed
    assert LESSON in failed
    assert FACT in read
    assert "<memory>" not in again
    assert "earmark: recalled 1 (fact" in screen

    failures = ask("search", "is:failed", "agent:pi")
    assert len(failures) == 2
    assert ask("search", "--kind", "command", "agent:pi") == failures
    assert "worked" not in json.dumps(failures)
