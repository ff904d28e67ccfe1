"""A vector goes with its text. tests/erasing checks that a purge leaves none in any file."""

import pytest

from earmark import clock
from support.doors import ask, must, tools_by_command
from support.meaning import COUPON_LESSON, LORRY_FACT, stored_vectors, turn_on
from support.sessions import START, conversation

ADDING = {
    "fact": ["remember"],
    "global fact": ["remember", "--global"],
    "todo": ["todo", "add"],
    "decision": ["decision", "add"],
    "plan": ["plan", "new"],
}
SAID, SAID_ELSEWHERE = "The refund for a coupon failed", "The refund for a sofa failed"


def forget_as_person(id_):
    must("forget", id_, "--yes")


def forget_as_model(id_):
    assert tools_by_command([("memory_forget", {"id": id_})])[0].ok


def found_by_meaning():
    return [item["text"] for item in ask("search", "voucher", "--related")]


def ask_about_refunds():
    must("search", "--question", "--scope", "all", "refund or dawn")


@pytest.fixture
def message(project, home):
    """It has a vector, like one of another directory."""
    conversation(project, SAID)
    conversation(home / "other", SAID_ELSEWHERE, time=START + clock.HOUR)
    turn_on()
    ask_about_refunds()
    assert {SAID, SAID_ELSEWHERE} <= set(stored_vectors())
    return ask("search", "refund coupon")[0]


@pytest.mark.parametrize(
    "kind, forget",
    [
        *((kind, forget_as_person) for kind in ADDING),
        *((kind, forget_as_model) for kind in ADDING if kind != "global fact"),
    ],
)
def test_a_forgotten_record_loses_it_and_a_restored_one_gets_it_back(kind, forget):
    must("remember", LORRY_FACT)
    must(*ADDING[kind], COUPON_LESSON)
    turn_on()
    [item] = ask("search", "coupon")
    assert len(stored_vectors()) == 2

    forget(item["id"])

    assert set(stored_vectors()) == {LORRY_FACT}
    assert found_by_meaning() == []

    must("restore", item["id"])

    assert found_by_meaning() == [COUPON_LESSON] and len(stored_vectors()) == 2


def test_an_unsaved_message_loses_it(project):
    conversation(project, SAID)
    saved = ask("save", ask("search", "coupon")[0]["id"])
    turn_on()
    assert found_by_meaning() == [SAID]

    forget_as_person(saved["id"])

    assert stored_vectors() == {} and found_by_meaning() == []
    must("restore", saved["id"])
    assert found_by_meaning() == [SAID]


def test_the_tasks_of_a_forgotten_plan_lose_theirs():
    must("plan", "new", "Sell the sofa", "Print a coupon")
    turn_on()
    assert len(stored_vectors()) == 2

    forget_as_person(ask("search", "sofa")[0]["id"])

    assert stored_vectors() == {}


def test_the_tasks_of_another_projects_plan_lose_theirs(home):
    (other := home / "other").mkdir()
    must("plan", "new", "Spring sale", "Print a coupon", cwd=other)
    turn_on()
    [plan] = ask("search", "spring", "--scope", "all", "--kind", "plan")
    assert len(stored_vectors()) == 2
    forget_as_person(plan["id"])
    assert not stored_vectors()


def test_cleared_todos_lose_theirs_by_the_next_search():
    must("todo", "add", "Print a coupon")
    must("todo", "done", "1")
    turn_on()
    assert len(stored_vectors()) == 1

    assert tools_by_command([("punched_todo", {"action": "clear"})])[0].ok

    assert found_by_meaning() == [] and stored_vectors() == {}


@pytest.mark.parametrize("change", ["edit", "same key", "by hand"])
def test_a_new_text_is_not_found_by_the_meaning_of_the_old(change, project):
    if change == "by hand":
        must("todo", "add", "Sell the coupon")
    else:
        item = ask("remember", "Sell the coupon", "--key", "sale")
    turn_on()
    before = stored_vectors()

    # Of the same length, so that the index gives it the same place.
    if change == "edit":
        must("record", "edit", item["id"], "Sell the truck!")
    elif change == "same key":
        must("remember", "Sell the truck!", "--key", "sale")
    else:
        notes = project / "pi.md"
        notes.write_text(notes.read_text().replace("coupon", "truck!"))

    assert found_by_meaning() == []
    assert set(stored_vectors()) == {"Sell the truck!"}
    assert stored_vectors()["Sell the truck!"] != before["Sell the coupon"]


@pytest.mark.parametrize("how", [[], ["--conversation"], ["--directory"]], ids=str)
def test_a_hidden_message_loses_it_until_it_is_restored(how, message):
    must("forget", message["id"], "--yes", *how)

    assert set(stored_vectors()) == {SAID_ELSEWHERE}
    ask_about_refunds()
    assert set(stored_vectors()) == {SAID_ELSEWHERE}

    must("restore", ask("restore")[0]["id"])
    ask_about_refunds()

    assert set(stored_vectors()) == {SAID, SAID_ELSEWHERE}


def test_messages_that_are_hidden_together_lose_theirs(message, memory):
    memory.removal.forget_all(memory.search.messages([message["id"]]))
    assert set(stored_vectors()) == {SAID_ELSEWHERE}


def test_turning_it_off_takes_all_of_them(lesson, message):
    assert len(stored_vectors()) == 4
    must("meaning", "off")
    assert stored_vectors() == {}


@pytest.mark.parametrize("choice", ["whole", "damaged"])
def test_another_model_takes_those_of_the_last(choice, lesson, message, paths):
    before = stored_vectors()
    if choice == "damaged":
        paths.meaning_choice.write_text("{")

    turn_on("another model", seed=2)

    assert set(stored_vectors()) == {COUPON_LESSON, LORRY_FACT}
    assert set(stored_vectors().values()).isdisjoint(before.values())
    assert found_by_meaning() == [COUPON_LESSON]


def test_the_same_model_in_another_folder_keeps_them(lesson, message):
    before = stored_vectors()
    turn_on("moved")
    assert stored_vectors() == before
