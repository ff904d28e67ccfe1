"""The rows that meaning adds below the divider."""

import threading

import pytest

from earmark.memory import Memory
from earmark.search.meaning.encoder import Encoder
from earmark_tui.state import browser
from support.doors import must
from support.meaning import COUPON_LESSON
from support.picker import Driver
from support.world import wait_until

EXACT = "A voucher lasts a year"
DIVIDER = "Related: some of the words, or ~ the meaning"


@pytest.fixture
def ui(model, project, monkeypatch):
    monkeypatch.setattr(browser, "_PAUSE_SECONDS", 0.001)
    must("remember", EXACT)
    with Memory(project) as memory:
        driver = Driver(memory, view="memory")
        yield driver.settle()
        driver.close()


@pytest.fixture
def loading(ui, monkeypatch):
    """The model does not finish loading until `may_end` is set."""
    load = Encoder.__init__

    class Loading:
        has_begun, may_end = threading.Event(), threading.Event()

    def slowly(*arguments):
        Loading.has_begun.set()
        Loading.may_end.wait()
        load(*arguments)

    monkeypatch.setattr(Encoder, "__init__", slowly)
    yield Loading
    Loading.may_end.set()


def step_until(ui, condition):
    wait_until(lambda: ui.step() or condition(), lambda: ui.screen)


def marked(ui):
    return [line for line in ui.screen.splitlines() if "~ " in line and DIVIDER not in line]


def test_they_are_marked_and_stand_below_the_divider_without_highlights(ui):
    ui.search("voucher")

    assert ui.listed == [EXACT, COUPON_LESSON] and ui.selected == EXACT
    above, below = ui.screen.split(DIVIDER)
    assert EXACT in above and f"~ {COUPON_LESSON}" in below and f"~ {EXACT}" not in above
    assert ui.styled("match").replace("voucher", "") == ""


def test_a_word_that_one_happens_to_share_is_not_highlighted(ui):
    must("remember", "Please file the coupon")
    ui.search("the voucher")
    assert "~ Please file the coupon" in ui.screen
    assert "the" not in ui.styled("match") and "voucher" in ui.styled("match")


def test_there_are_five_at_most_and_no_count_includes_them(ui):
    for place in ("Oslo", "Lima", "Kyiv", "Pune", "Graz", "Cork"):
        must("remember", f"{place} has a coupon")

    ui.search("voucher")

    assert len(ui.listed) == 6 and len(marked(ui)) == 5
    assert ui.picker.screen.counts["cwd"] == ui.picker.screen.counts["all"] == 1
    assert "1 of 1" in ui.screen


def test_one_can_be_chosen(ui):
    ui.search("truck")
    ui.press("alt+enter")
    assert "lorry" in ui.quote


@pytest.mark.parametrize("query", ['"voucher"', '"voucher" lasts', "voucher !year", "voucher !zebra"])
def test_a_quoted_or_excluding_query_gets_none(query, ui):
    ui.search(query)
    assert COUPON_LESSON not in ui.listed


def test_an_id_gets_none(ui, lesson):
    # To the tiny model, an id and this text are alike, since it knows no word of either.
    must("remember", "Lunch is at noon")
    ui.search("zebra")
    assert ui.listed == ["Lunch is at noon"]

    ui.search(lesson["id"])

    assert ui.listed == [COUPON_LESSON]


def test_typing_does_not_wait_for_the_model(ui, loading):
    ui.send(*"voucher")
    step_until(ui, loading.has_begun.is_set)
    assert ui.listed == [EXACT]

    ui.send("ctrl+u", *"coupon")
    step_until(ui, lambda: ui.listed == [COUPON_LESSON])

    loading.may_end.set()
    assert ui.settle().listed == [COUPON_LESSON, EXACT]


def test_choosing_does_not_wait_for_the_model(ui, loading):
    ui.send(*"voucher")
    step_until(ui, loading.has_begun.is_set)

    ui.send("down", "alt+enter")

    step_until(ui, lambda: ui.picker.finished)
    assert EXACT in ui.quote


def test_a_change_does_not_wait_for_the_model(ui, loading):
    must("remember", "Print the voucher")
    ui.send(*"voucher")
    step_until(ui, loading.has_begun.is_set)

    ui.send("ctrl+d", "y")

    step_until(ui, lambda: len(ui.picker.screens[0].rows) == 1)


@pytest.mark.parametrize("query", ["lasts", "lasts zebra"], ids=["exact rows", "related rows"])
def test_their_arrival_does_not_move_the_selection(query, ui, loading):
    for text in ("Paint lasts on a voucher", "Ink lasts on a voucher"):
        must("remember", text)
    ui.send(*("space" if key == " " else key for key in f"voucher {query}"))
    step_until(ui, loading.has_begun.is_set)
    ui.send("down")
    step_until(ui, lambda: ui.picker.screen.index == 1)
    selected = ui.selected

    loading.may_end.set()
    ui.settle()

    assert COUPON_LESSON in ui.listed
    assert ui.selected == selected


def test_their_arrival_does_not_change_the_scope(ui, home):
    (home / "other").mkdir()
    must("remember", "A zebra sits on the sofa", cwd=home / "other")

    ui.search("zebra truck")

    assert ui.selected == "A zebra sits on the sofa" and "showing All" in ui.screen
    assert "~ Our lorry" in ui.screen


def test_the_selected_one_stays_selected_when_the_list_is_read_again(ui):
    ui.search("voucher")
    ui.press("down")

    ui.picker.reload()

    assert ui.settle().selected == COUPON_LESSON
