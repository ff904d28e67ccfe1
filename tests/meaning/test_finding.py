"""What is found by meaning in each door, and what must not be."""

import json

import pytest

from earmark import clock
from earmark.search.query import Query
from support.doors import ask, hook, must, tools_by_command, tools_in_pi, tools_over_mcp
from support.meaning import COUPON_LESSON, LORRY_FACT, VOUCHER_PROMPT, stored_vectors, turn_on
from support.pi import RealPi
from support.sessions import START, conversation
from support.transcripts import ClaudeSession
from support.world import git, git_init, wait_until


def related(*arguments, **options):
    return [item["text"] for item in ask("search", "--related", *arguments, **options)]


def answers(question):
    return [item["text"] for item in ask("search", "--question", question)]


def given_to_model():
    """All that it gets about vouchers, asked or unasked."""
    searches = [("memory_search", {"query": query}) for query in (VOUCHER_PROMPT, "scope:all voucher")]
    return must("context", VOUCHER_PROMPT) + "".join(reply.text for reply in tools_by_command(searches))


def test_recall_gives_a_lesson_that_shares_no_word_and_says_why(lesson):
    assert COUPON_LESSON not in must("context", VOUCHER_PROMPT)
    turn_on()

    told = must("context", VOUCHER_PROMPT, "--explain")

    assert COUPON_LESSON in told and "by meaning" in told and LORRY_FACT not in told


def test_recall_keeps_silent_about_another_subject(model):
    told = must("context", "The couch is too soft")
    assert COUPON_LESSON not in told and LORRY_FACT not in told


def test_recall_gives_at_most_three_by_meaning(model):
    for place in ("Oslo", "Lima", "Kyiv", "Pune"):
        must("remember", f"{place} has a coupon")
    must("index")
    assert must("context", VOUCHER_PROMPT).count("coupon") == 3


def test_the_prompt_hook_recalls_by_meaning(model, project):
    told = hook(ClaudeSession(project), "UserPromptSubmit", prompt=VOUCHER_PROMPT)
    assert COUPON_LESSON in told and LORRY_FACT not in told


def test_the_hook_gives_vectors_to_new_records_after_it_has_answered(model, project):
    must("remember", "The sofa is green")
    assert "The sofa is green" not in stored_vectors()
    # Small talk is not searched for, so the answer itself needs no vector.
    hook(ClaudeSession(project), "UserPromptSubmit", prompt="thanks")
    wait_until(lambda: "The sofa is green" in stored_vectors())


@pytest.mark.parametrize("door", [tools_by_command, tools_in_pi, tools_over_mcp])
def test_the_models_search_finds_by_meaning(door, model):
    [reply] = door([("memory_search", {"query": "voucher"})])
    assert reply.ok and COUPON_LESSON in reply.text and LORRY_FACT not in reply.text


def test_real_pi_is_told_by_meaning_what_it_stored_a_moment_ago(project):
    turn_on()
    with RealPi() as pi:
        pi.model.will_call("memory_remember", text=COUPON_LESSON, kind="lesson")
        rpc = pi.rpc()
        rpc.prompt("Note what we learned")
        rpc.request("new_session")
        rpc.prompt(VOUCHER_PROMPT)
        told = pi.model.texts()[-1]
    assert told.startswith("<memory>") and COUPON_LESSON in told


def test_related_lists_it_after_the_exact_matches_and_says_how_it_was_found(model):
    must("remember", "A voucher lasts a year")

    exact, near = ask("search", "voucher", "--related")

    assert (exact["text"], near["text"]) == ("A voucher lasts a year", COUPON_LESSON)
    assert "by meaning" not in json.dumps(exact)
    assert near["details"]["found"] == "by meaning" and near["details"]["related"]
    assert [item["id"] for item in ask("search", "voucher")] == [exact["id"]]


def test_many_messages_with_some_of_the_words_do_not_push_it_out_of_sight(project):
    must("remember", faint := "A coupon for the medic, the lorry, the sofa and the pavement")
    pairs = ("voucher zebra", "zebra okapi", "okapi voucher")
    conversation(project, *(f"The {pair} of order {number}" for number in range(40) for pair in pairs))
    turn_on()
    found = related("voucher zebra okapi")
    assert len(found) == 20 and found.index(faint) == 2


def test_notes_and_saved_messages_are_found_too(project):
    conversation(project, "Keep that coupon answer", "No coupon was saved here")
    must("save", ask("search", "answer")[0]["id"])
    must("todo", "add", "Print a coupon")
    turn_on()
    assert sorted(related("voucher")) == ["Keep that coupon answer", "Print a coupon"]


def test_filters_hold(model):
    must("todo", "add", "Print a coupon")
    assert related("voucher kind:todo") == related("voucher", "--kind", "todo") == ["Print a coupon"]
    assert related("voucher before:2001-01-01") == []


def test_an_id_still_comes_first(model):
    fact = ask("search", "lorry")[0]
    assert answers(f"voucher {fact['id']}")[:2] == [LORRY_FACT, COUPON_LESSON]


@pytest.mark.parametrize(
    "question",
    [
        "Der voucher wird nicht mit der Bestellung verrechnet",
        "Почему voucher применяется дважды?",
        "Mach das voucher bitte schneller",
        "Waarom wordt voucher tweemaal toegepast?",
    ],
)
def test_a_question_in_another_language_goes_by_words(question, model):
    must("remember", "A voucher lasts a year")
    assert answers(question) == ["A voucher lasts a year"]
    assert COUPON_LESSON in answers(VOUCHER_PROMPT)


def test_a_list_of_english_terms_goes_by_meaning(model):
    assert answers("voucher couch idempotency checkout webhook") == [COUPON_LESSON]


def test_a_record_in_another_language_is_recalled_by_words_alone(project):
    must("remember", foreign := "Der coupon wird nicht mit der Bestellung verrechnet")
    turn_on()
    assert foreign not in must("context", VOUCHER_PROMPT)
    assert foreign in must("context", "coupon Bestellung")


@pytest.mark.parametrize(
    "form", ["{paste}{request}", "{paste}{request}. Any ideas?\n", "{request}:\n{paste}"]
)
def test_the_request_is_read_before_or_after_a_long_paste(form, model):
    paste = "2031-04-05 12:00:01 worker has nothing to report\n" * 30
    told = must("context", form.format(paste=paste, request=VOUCHER_PROMPT))
    assert COUPON_LESSON in told and LORRY_FACT not in told


def test_messages_that_words_reach_are_reordered_and_only_they_get_a_vector(project):
    near, far = "The refund for a coupon failed", "The refund for a lorry failed"
    for hour, text in enumerate((near, far, "No word of this coupon is asked for")):
        conversation(project, text, time=START + hour * clock.HOUR)
    assert answers("refund of the voucher") == [far, near]
    turn_on()
    must("index")
    assert stored_vectors() == {}

    assert answers("refund of the voucher") == [near, far]
    assert set(stored_vectors()) == {near, far}
    assert answers("refund of the truck") == [far, near]


def test_a_question_gives_a_vector_to_twenty_messages_at_most(project):
    conversation(project, *(f"The refund for coupon {number} failed" for number in range(30)))
    turn_on()
    answers("refund of the voucher")
    assert len(stored_vectors()) == 20


def test_another_projects_record_is_found_only_by_a_person_who_asks_for_all(home, memory):
    (home / "other").mkdir()
    must("remember", COUPON_LESSON, cwd=home / "other")
    must("remember", "--global", "Every coupon has a code")
    turn_on()

    assert related("voucher") == ["Every coupon has a code"]
    assert COUPON_LESSON in related("voucher", "--scope", "all")
    assert "Every coupon has a code" in given_to_model() and COUPON_LESSON not in given_to_model()
    assert len(memory.search.ask(Query("voucher", "all", for_model=True))) == 1


@pytest.mark.parametrize(
    "file, adding", [("pi.md", ["decision", "add"]), (".pi/memory/earmark.sqlite", ["remember"])]
)
def test_a_model_gets_nothing_from_a_tracked_file_until_it_is_trusted(file, adding, project):
    git_init(project)
    must(*adding, COUPON_LESSON)
    turn_on()
    git(project, "add", "--force", file)
    git(project, "commit", "-q", "-m", "Share the memory")

    assert related("voucher") == [COUPON_LESSON]
    assert COUPON_LESSON not in given_to_model()
    must("trust")
    assert COUPON_LESSON in given_to_model()


def test_a_model_gets_no_saved_message_and_no_secret(model, project):
    conversation(project, "A private coupon remark")
    must("save", ask("search", "private")[0]["id"])
    must("todo", "add", "Rotate the coupon key")
    notes, secret = project / "pi.md", "ghp_" + "a1B2c3" * 6
    notes.write_text(notes.read_text().replace("coupon key", f"coupon key {secret}"))
    assert len(related("voucher")) == 3

    given = given_to_model()

    assert "Rotate the coupon key" in given and secret not in given and "private" not in given


def test_a_model_gets_nothing_from_a_store_that_is_switched_off(model):
    assert COUPON_LESSON in given_to_model()
    must("config", "workspace.enabled", "false")
    assert COUPON_LESSON not in given_to_model()
