"""Plans, their tasks, and progress."""

import pytest

from earmark.errors import Conflict, NotFound, Refused


@pytest.fixture
def plans(memory):
    return memory.plans


def order(plan):
    return [task.text for task in plan.tasks]


def test_the_next_task_is_the_first_in_progress_else_the_first_pending(memory, plans):
    first, second, third = plans.create("Ship\nBefore Friday", ["Write", "Test", "Tag"]).tasks
    assert (plans.get().title, plans.get().goal, plans.get().next_task.text) == (
        "Ship",
        "Before Friday",
        "Write",
    )
    memory.records.set_status(third, "In Progress")
    assert plans.get().next_task.text == "Tag"
    memory.records.set_status(third, "done")
    memory.records.set_status(first, "blocked", "no access")
    assert plans.get().next_task.text == "Test"
    memory.records.set_status(second, "canceled")
    assert (plans.get().next_task, plans.get().done, plans.get().total) == (None, 1, 2)


def test_a_block_needs_a_reason_which_goes_when_the_task_moves_on(memory, plans):
    [task] = plans.create("Ship", ["Write"]).tasks
    with pytest.raises(Refused, match="why"):
        memory.records.set_status(task, "blocked", " ")
    assert memory.records.set_status(task, "blocked", "no access").details["reason"] == "no access"
    assert "reason" not in memory.records.set_status(task, "open").details
    with pytest.raises(Refused, match="pending, in_progress"):
        memory.records.set_status(task, "later")


def test_at_most_one_plan_is_active(memory, plans):
    def states():
        return [(plan.title, plan.item.status) for plan in plans.listed(finished_too=True)]

    old, new = plans.create("Old").item, plans.create("New").item
    assert states() == [("New", "active"), ("Old", "open")]
    memory.removal.forget(new)
    memory.records.set_status(old, "active")
    memory.removal.restore(new)
    assert states() == [("Old", "active"), ("New", "open")]
    memory.records.set_status(old, "done")
    assert states() == [("New", "open"), ("Old", "closed")]
    assert [plan.title for plan in plans.listed()] == ["New"]
    with pytest.raises(NotFound, match="No plan is active"):
        plans.add_tasks(["Stray"])
    with pytest.raises(Refused, match="is closed"):
        plans.add_tasks(["Late"], old.short_id)


def test_tasks_and_todos_move_within_their_bounds(memory, plans):
    a, _, c = plans.create("Ship", ["a", "b", "c"]).tasks
    memory.records.move(c, -1)
    assert order(plans.get()) == ["a", "c", "b"]
    memory.records.move(a, 10)
    plans.add_tasks(["d"])
    assert order(plans.get()) == ["c", "b", "a", "d"]

    first, _ = (memory.records.create("todo", text) for text in ("first", "second"))
    memory.records.move(first, 1)
    assert [todo.text for todo in memory.notes.todos()] == ["second", "first"]
    assert memory.records.set_status(first, "done").status == "done"
    with pytest.raises(Refused, match="open or done"):
        memory.records.set_status(first, "blocked", "why")


def test_a_plan_takes_its_tasks_to_the_trash_and_brings_back_only_those(memory, plans):
    plan = plans.create("Ship", ["kept", "dropped"])
    memory.removal.forget(plan.tasks[1])
    memory.removal.forget(plan.item)
    assert memory.records.listed("plan", "task") == []
    assert {item.text for item in memory.removal.trash()} == {"Ship", "dropped"}
    with pytest.raises(Conflict, match="plan is in the trash"):
        memory.removal.restore(plan.tasks[1])
    memory.removal.restore(plan.item)
    assert order(plans.get()) == ["kept"]


def test_a_plan_is_stored_whole_or_not_at_all(plans):
    for tasks in (["fine", " "], ["task"] * 1001):
        with pytest.raises(Refused):
            plans.create("Ship", tasks)
    assert plans.listed() == []


def test_progress_keeps_its_evidence(memory):
    item = memory.records.report_progress("Verified", "Migration works", "12 passed")
    assert (item.status, item.text) == ("verified", "Migration works\nEvidence: 12 passed")
    with pytest.raises(Refused, match="cannot be a status"):
        memory.records.report_progress("Delete", "something")
