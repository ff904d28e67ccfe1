"""A task or a plan goes by its number, its words, or nothing at all."""

import pytest

from earmark.errors import NotFound, Refused


@pytest.fixture
def plan(memory):
    return memory.plans.create("Ship it", ["Write the tests", "Run the tests", "Tag the Release"])


@pytest.mark.parametrize(
    ("name", "rest", "text"),
    [("", "", "Write the tests"), ("2", "", "Run the tests"), ("release", "tag", "Tag the Release")],
)
def test_a_task_is_found(memory, plan, name, rest, text):
    memory.plans.set_status("task", "done", name, rest)
    assert [task.text for task in memory.plans.active().tasks if task.status == "done"] == [text]


@pytest.mark.parametrize(("name", "rest"), [("4", ""), ("0", ""), ("write", "docs"), ("tests", "")])
def test_a_name_that_fits_no_single_task_changes_nothing(memory, plan, name, rest):
    with pytest.raises((NotFound, Refused)):
        memory.plans.set_status("task", "done", name, rest)
    assert memory.plans.active().done == 0


def test_words_pass_over_the_task_that_has_the_status_already(memory, plan):
    memory.plans.set_status("task", "done", "1")
    assert memory.plans.set_status("task", "done", "tests").text == "Run the tests"


def test_a_reason_follows_the_name(memory, plan):
    task = memory.plans.set_status("task", "blocked", "tag", "no key")
    assert (task.text, task.details["reason"]) == ("Tag the Release", "no key")


def test_the_active_plan_is_closed_and_found_again_by_its_words(memory, plan):
    memory.plans.set_status("plan", "closed")
    assert memory.plans.active() is None
    memory.plans.set_status("plan", "active", "ship")
    assert memory.plans.active().title == "Ship it"
