"""What each real agent wrote during `scripts/test-agents --record`."""

import pytest

from earmark.search.query import Query
from real_agents.agents import AGENTS
from real_agents.recordings import restore
from real_agents.scenario import ANSWER, COMMAND, ERROR, FILE, NEW, PROMPT
from support.transcripts import read_all
from support.world import REPOSITORY


@pytest.mark.parametrize("key", AGENTS)
def test_the_prompt_the_failure_and_the_edit_are_found(home, memory, key):
    restore(key, home)

    def found(words, kind):
        return memory.search.find(Query(words, kinds=(kind,))).items

    (prompt,) = found("kakapo", "message")
    (answer,) = found("export whole", "message")
    (failure,) = found("is:failed", "command")
    (edit,) = found("", "edit")
    assert (prompt.role, prompt.text.strip('"'), prompt.agent) == ("user", PROMPT, AGENTS[key].name)
    assert (answer.role, answer.text) == ("assistant", ANSWER)
    assert failure.text.startswith(COMMAND) and ERROR in failure.text
    assert edit.text == f"{FILE}\n{NEW}"
    assert [reading.skipped for reading in read_all(AGENTS[key].name) if reading.skipped] == []


def test_the_manual_gives_the_versions_that_are_run():
    manual = (REPOSITORY / "docs/agents.md").read_text()
    assert [agent.title for agent in AGENTS.values() if agent.version not in manual] == []
