"""Recall hears what the person typed, and nothing that an agent or earmark put around it."""

import os

import pytest

from earmark.operations.quoting import quote
from earmark_agent.connect import MODULES, hooks_of
from earmark_agent.hooks import answer
from support.host import StandIn
from support.transcripts import read_one, spoken
from support.world import write

UPLOAD = "The upload test is flaky because its temp dir is shared"
WEBHOOKS = "Stripe webhooks can arrive twice, so handlers must be idempotent"
NOT_TYPED = "Why is the upload test flaky?"
TYPED = "why do Stripe webhooks arrive twice?"
TEMPLATE = f"{NOT_TYPED} Keep that in mind, and answer: $ARGUMENTS"
ATTACHED = f"\n--- Content from referenced files ---\n{NOT_TYPED}"


@pytest.fixture(autouse=True)
def facts(memory):
    memory.records.remember(UPLOAD)
    memory.records.remember(WEBHOOKS)


def recalled(agent, prompt, **fields):
    if agent in ("pi", "omp"):
        with StandIn(agent=agent) as pi:
            told = pi.prompt(prompt)["message"]
    else:
        event = {"hook_event_name": hooks_of(agent).events.prompt, "session_id": "s", "cwd": os.getcwd()}
        told = str(answer(agent, event | {"prompt": prompt, **fields}))
    return [text for text in (UPLOAD, WEBHOOKS) if text in told]


def test_both_records_come_when_both_are_asked_about():
    assert recalled("gemini", f"{NOT_TYPED} And {TYPED}") == [UPLOAD, WEBHOOKS]


@pytest.mark.parametrize("agent", MODULES)
def test_a_pasted_quote_is_not_heard(memory, agent):
    quoted = memory.records.remember(UPLOAD).item
    assert recalled(agent, quote([quoted]) + TYPED) == [WEBHOOKS]


@pytest.mark.parametrize(
    ("agent", "prompt"),
    [
        ("gemini", f"{TYPED} @notes.md{ATTACHED}"),
        ("gemini", f"<session_context>{NOT_TYPED}</session_context>{TYPED}"),
        ("qwen", f"{TYPED} @notes.md{ATTACHED}"),
        ("qwen", f"<system-reminder>{NOT_TYPED}</system-reminder>{TYPED}"),
        ("pi", f'<skill name="tidy" location="/s">\n{NOT_TYPED}\n</skill>\n\n{TYPED}'),
    ],
    ids=range(5),
)
def test_a_wrapper_is_not_heard(agent, prompt):
    assert recalled(agent, prompt) == [WEBHOOKS]


def test_opencodes_words_to_a_subagent_are_not_heard(memory):
    memory.records.remember("A subagent spawned by another session gets no credentials")
    prompt = f"You are a subagent spawned by another session.\n{TYPED}"
    told = str(answer("opencode", {"hook_event_name": "prompt", "session_id": "s", "prompt": prompt}))
    assert WEBHOOKS in told
    assert "credentials" not in told


@pytest.mark.parametrize(
    ("agent", "file", "content"),
    [
        ("pi", ".pi/prompts/ask.md", TEMPLATE),
        ("omp", ".omp/commands/ask.md", TEMPLATE),
        ("opencode", ".opencode/commands/ask.md", TEMPLATE),
        ("gemini", ".gemini/commands/ask.toml", f'prompt = "{TEMPLATE.replace("$ARGUMENTS", "{{args}}")}"'),
    ],
    ids=["pi", "omp", "opencode", "gemini"],
)
def test_a_commands_template_is_not_heard(project, agent, file, content):
    write(project / file, content)
    write((project / file).with_name("broken.toml"), "prompt = ")
    assert recalled(agent, TEMPLATE.replace("$ARGUMENTS", TYPED)) == [WEBHOOKS]


@pytest.mark.parametrize(
    ("prompt", "submitted"), [(f"{NOT_TYPED} {TYPED}", f"/ask {TYPED}"), (TYPED, "[Pasted Content 36 chars]")]
)
def test_qwen_tells_what_was_submitted_but_for_a_long_paste(prompt, submitted):
    assert recalled("qwen", prompt, submitted_prompt=submitted) == [WEBHOOKS]


@pytest.mark.parametrize(("filling", "typed"), [("all of it", "/review"), ("cart.py", "/review cart.py")])
def test_pis_template_is_read_as_typed_both_live_and_from_the_file(paths, filling, typed):
    write(paths.pi_agent / "prompts/review.md", "Review the staged changes, and look at ${1:-all of it}.")
    with StandIn() as pi:
        pi.prompt(f"Review the staged changes, and look at {filling}.")
        handoff = pi.command("/memory-save Ask about refunds")
    assert spoken(read_one("pi"))[0] == f"user: {typed}"
    assert "refunds" in handoff
    assert "staged changes" not in handoff
