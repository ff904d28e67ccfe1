"""In real pi, judged by what the scripted model receives."""

import json
import os
import signal
import sys

import pytest

from earmark_agent.connect.program import earmark_command
from support.pi import RealPi
from support.world import earmark, wait_until

LESSON = "Stripe webhooks can arrive twice, so handlers must be idempotent"


@pytest.fixture
def pi():
    with RealPi() as real:
        yield real


def told_last(pi):
    """What was appended after the latest prompt."""
    last = pi.model.texts()[-1]
    return last if last.startswith("<memory>") else ""


def test_the_next_days_session_is_told_each_thing_once_and_when_it_matters(pi, memory):
    memory.plans.create("Take payments", ["Verify signatures", "Handle refunds"])
    pi.model.will_call("write", path="billing/verify.py", content="pass")
    pi.model.will_call("memory_remember", text=LESSON, kind="lesson")
    pi.model.will_say("Signatures are verified; refunds remain.")
    monday = pi.rpc()
    monday.prompt("Start on the payment callbacks")
    monday.command(f"/plan done {memory.plans.active().next_task.short_id}")
    monday.command("/memory-save Ask Ana about partial amounts")
    monday.quit()
    pi.model.requests.clear()

    tuesday = pi.rpc()
    tuesday.prompt("thanks")
    [system] = pi.model.texts("system")
    assert "[next task" in system and "Handle refunds" in system and "Verify signatures" not in system
    assert told_last(pi) == "" and "Ana" not in pi.model.heard() and LESSON not in pi.model.heard()

    tuesday.prompt("where were we?")
    handoff = told_last(pi)
    for part in ("payment callbacks", "refunds remain", "Ask Ana", "Handle refunds", "billing/verify.py"):
        assert part in handoff
    assert LESSON not in handoff

    earmark("remember", "Deploys need a signed tag", "--pin")
    tuesday.prompt("Add a handler for Stripe's refund webhook")
    assert LESSON in told_last(pi)
    tuesday.prompt("Are Stripe webhooks retried?")
    assert told_last(pi) == "" and pi.model.heard().count(LESSON) == 1

    # The prompt cache holds: each request is the one before it, and more.
    for before, after in zip(pi.model.requests, pi.model.requests[1:], strict=False):
        assert json.dumps(after["messages"]).startswith(json.dumps(before["messages"])[:-1])
        assert after["tools"] == before["tools"]

    tuesday.prompt("Now something long, so that there is enough to compact. " * 10)
    tuesday.request("compact")
    tuesday.prompt("Are Stripe webhooks signed?")
    assert "signed tag" in pi.model.texts("system")[0] and pi.model.heard().count(LESSON) == 1


def test_a_killed_session_is_handed_off_and_the_person_sees_what_was_told(pi, memory, home):
    # The bridge goes first, so that it cannot wind up for pi.
    note_id = (
        "import os, sys; open(sys.argv[1], 'w').write(str(os.getpid())); os.execv(sys.argv[2], sys.argv[2:])"
    )
    pi.reconfigure(command=[sys.executable, "-c", note_id, str(home / "pid"), *earmark_command()])
    pi.model.will_call("write", path="orders.sql", content="select 1")
    pi.model.will_say("Half of the rows are copied.")
    doomed = pi.rpc()
    doomed.prompt("Migrate the orders table")
    doomed.process.send_signal(signal.SIGSTOP)
    os.kill(int((home / "pid").read_text()), signal.SIGKILL)
    doomed.close()
    assert memory.backend.workspace.handoffs.newest() == []

    terminal = pi.tui()
    terminal.submit("where were we?")
    wait_until(
        lambda: "recalled 1 (handoff" in terminal.text() and len(pi.model.requests) == 3, terminal.text
    )
    assert all(part in told_last(pi) for part in ("Migrate the orders", "Half of the rows", "orders.sql"))
    assert "as advice" not in terminal.text()


def test_of_a_prompt_template_only_the_arguments_are_heard(pi, memory, paths):
    memory.records.remember(LESSON)
    memory.records.remember("The upload test is flaky because its temp dir is shared")
    (paths.pi_agent / "prompts").mkdir()
    (paths.pi_agent / "prompts/ask.md").write_text("Mind that the upload test is flaky, and answer: $@\n")
    pi.rpc().prompt("/ask why do Stripe webhooks arrive twice")
    assert "Mind that the upload test" in pi.model.heard()
    assert LESSON in told_last(pi)
    assert "temp dir" not in told_last(pi)
