"""The events are as Copilot CLI 1.0.102 and Qwen Code 0.24.4 send them."""

import json
import subprocess
import sys

import pytest

from earmark.history.agents import all_agents, has_expiry
from earmark.search.query import Query
from earmark_agent.hooks import answer
from support.recorded import append, recorded
from support.world import EARMARK

PINNED = "Deploys go through the blue-green script"
RELATED = "The upload test is flaky because its temp dir is shared"
QUESTION = "Why is the upload test flaky?"


class Session:
    def __init__(self, agent, project):
        self.agent, self.log = agent, recorded(f"{agent}-scripted", project)
        self.fields = {"cwd": str(project), "session_id": self.log.parent.name}
        if agent == "qwen":
            self.fields |= {"session_id": self.log.stem, "transcript_path": str(self.log)}

    def told(self, event, **fields):
        output = answer(self.agent, {"hook_event_name": event, **self.fields, **fields})
        if self.agent == "qwen":
            output = output.get("hookSpecificOutput", {})
        return output.get("additionalContext", "")


@pytest.fixture(autouse=True)
def facts(memory):
    memory.records.remember(PINNED, pin=True)
    memory.records.remember(RELATED)


@pytest.mark.parametrize(("agent", "source"), [("copilot", "new"), ("qwen", "startup")])
def test_a_session_gets_a_briefing_then_recall_and_leaves_a_handoff(project, memory, agent, source):
    session = Session(agent, project)
    briefing = session.told("SessionStart", source=source)
    recall = session.told("UserPromptSubmit", prompt=QUESTION)
    session.told("SessionEnd")
    (handoff,) = memory.search.find(Query(kinds=("handoff",))).items
    assert PINNED in briefing and RELATED not in briefing
    assert RELATED in recall and PINNED not in recall
    assert handoff.agent == agent
    assert "pelican parser" in handoff.text and "p.py" in handoff.text


@pytest.mark.parametrize("agent", ["copilot", "qwen"])
def test_a_resumed_session_is_briefed_again(project, agent):
    session = Session(agent, project)
    session.told("SessionStart")
    session.told("SessionStart", source="resume")
    assert PINNED in session.told("UserPromptSubmit", prompt="Write a haiku")


@pytest.mark.parametrize("is_first_turn", [True, False])
def test_copilot_is_briefed_again_after_compacting(project, is_first_turn):
    session = Session("copilot", project)
    if is_first_turn:
        session.log.unlink()
    session.told("SessionStart", source="new")
    before = session.told("UserPromptSubmit", prompt="Write a haiku")
    append(session.log, {"type": "session.compaction_complete", "data": {"success": True}})
    after = session.told("UserPromptSubmit", prompt="Write a haiku")
    assert before == "" and PINNED in after


@pytest.mark.parametrize(
    ("agent", "fields"), [("copilot", {"prompt": QUESTION, "parent_agent_id": "p"}), ("qwen", {"prompt": ""})]
)
def test_a_prompt_that_no_person_sent_gets_nothing(agent, fields):
    def output(**more):
        event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", **more})
        return subprocess.run([EARMARK, "hook", agent], input=event, capture_output=True, text=True).stdout

    assert output(**fields) == ""
    assert PINNED in output(prompt=QUESTION)


@pytest.mark.parametrize("agent", ["copilot", "qwen"])
def test_their_prompts_failures_and_edits_are_found(project, memory, agent):
    recorded(f"{agent}-scripted", project)
    for query in ("stricter", "pelican is:failed", "file:p.py"):
        assert {item.agent for item in memory.search.find(Query(query)).items} == {agent}


def test_an_agents_expiry_is_known_without_loading_its_reader():
    assert [agent.name for agent in all_agents() if has_expiry(agent.name) != bool(agent.expiry)] == []


@pytest.mark.parametrize("keeps_expired", [False, True])
def test_a_search_loads_only_the_readers_that_have_something_new_to_read(project, memory, keeps_expired):
    def readers_loaded():
        script = "import sys, earmark_cli.main as cli; cli.main(['search', 'pelican']); print(*sys.modules)"
        loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
        assert "earmark.history.agents" in loaded
        return {"earmark.history.copilot", "earmark.history.qwen"}.intersection(loaded)

    memory.settings.set("history.keepExpired", keeps_expired)
    recorded("qwen-scripted", project)
    assert readers_loaded() == {"earmark.history.qwen"}
    assert readers_loaded() == set()
