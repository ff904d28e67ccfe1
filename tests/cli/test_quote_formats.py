"""`earmark quote` gives each kind whole, in each format."""

import pytest

from earmark.search.query import Query
from support.doors import must
from support.sessions import conversation
from support.transcripts import ClaudeSession


@pytest.fixture
def quoted(memory):
    def quote(kind, *flags):
        item = memory.search.find(Query(kinds=(kind,))).items[0]
        return must("quote", item.id, *flags)

    return quote


def test_the_flag_wins_over_the_setting_and_that_over_xml(quoted, memory):
    memory.records.remember("a < b")
    assert "\na &lt; b\n</recalled_memory>" in quoted("fact")
    memory.configure("quote.format", "plain")
    assert quoted("fact") == "a < b\n\n"
    assert quoted("fact", "--format", "markdown").endswith("**\n\na < b\n\n---\n\n")


def test_a_plan_has_its_tasks(quoted, memory):
    memory.records.set_status(memory.plans.create("Ship", ["Tag", "Build"]).tasks[1], "active")
    assert quoted("plan", "--format=plain") == "Ship\n\n- [ ] Tag\n- [ ] Build (in progress)\n\n"


def test_actions_are_whole_inside_a_fence_longer_than_their_own(quoted, project):
    session = ClaudeSession(project)
    session.run("cat README.md", "```sh\nmake\n```")
    session.edit(project / "zoo.py", "starve()", "feed()")
    command, edit = quoted("command", "--format=markdown"), quoted("edit", "--format=markdown")
    assert "\n````console\ncat README.md\n```sh\nmake\n```\n````\n" in command
    assert "\n```diff\nzoo.py\n" in edit
    assert "-starve()\n+feed()\n```\n" in edit


def test_a_fence_that_was_left_open_ends_with_the_quote(quoted, project):
    conversation(project, "Run:\n~~~~sh\nmake")
    assert quoted("message", "--format=markdown").endswith("Run:\n~~~~sh\nmake\n~~~~\n\n---\n\n")
