"""Saved messages in the picker, as a user of pi-recall expects them."""

import pytest

from earmark import clock
from support.saved import record, write_saved

LONG = "Prune the pear trees in winter, and never after the sap has risen. " * 4


@pytest.mark.parametrize("view", ["all", "saved", "history"])
@pytest.mark.parametrize("query", ["orchard plan", "orch winter"])
def test_a_conversations_name_finds_its_saved_message(opened, project, view, query):
    named = record(1, LONG, cwd=project, source={"sessionName": "Orchard plan"})
    write_saved(named, record(2, "Water in May.", cwd=project))
    ui = opened(view=view, query=query)
    assert [row.item.text for row in ui.picker.browser.rows] == [LONG]


def test_saved_shows_the_age_of_the_saving_and_other_views_that_of_the_message(opened, project):
    said = {"messageTimestamp": clock.now() - 9 * clock.DAY}
    saved_at = clock.to_iso(clock.now() - 3 * clock.HOUR)
    write_saved(record(1, "Water in May.", cwd=project, source=said, savedAt=saved_at))
    assert " 3h │" in opened(view="saved").screen
    assert f" {clock.age(said['messageTimestamp'])} │" in opened().screen
