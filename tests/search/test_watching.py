"""An open picker lists all transcripts seldom, and still sees the likely changes at once."""

import os
import time

import pytest

from earmark.history.pi import PiReader
from earmark.search import watching
from earmark.search.query import Query
from earmark.stores.directory import Stores
from support.sessions import conversation


@pytest.fixture
def sessions(project):
    old, recent = conversation(project, "an old talk"), conversation(project, "a recent talk")
    os.utime(old.path, (0, 0))
    # Whatever changes these folders, however soon, gives them another time.
    for folder in old.path.parents[:2]:
        os.utime(folder, (0, 0))
    return old, recent


@pytest.fixture
def watch(memory, project, paths, sessions, monkeypatch):
    """It has come to rest, with only the newest transcript counting as likely to grow."""
    monkeypatch.setattr(watching, "_NEWEST_TRANSCRIPTS", 1)
    monkeypatch.setattr(watching, "_LISTING_SHARE", 1e-9)
    watch = watching.Watch(Stores(project, paths))
    watch.index_if_due()
    watch.index_if_due()
    # The searches of these tests must not read transcripts themselves.
    monkeypatch.setattr(memory.search._upkeep, "freshen", lambda **_: None)
    yield watch
    watch._indexes.close()


def texts(memory):
    return {item.text for item in memory.search.find(Query(scope="all")).items}


def test_nothing_is_listed_while_nothing_changes(watch, monkeypatch):
    listings = []
    monkeypatch.setattr(PiReader, "discover", lambda reader: listings.append(reader) or [])
    watch.index_if_due()
    assert listings == []


def test_a_recent_conversation_is_followed(memory, sessions, watch):
    sessions[1].assistant("it goes on")
    watch.index_if_due()
    assert "it goes on" in texts(memory)


@pytest.mark.parametrize("folder", [".", "another-project"])
def test_a_new_conversation_appears(memory, project, watch, folder):
    conversation(project / folder, "a new talk")
    watch.index_if_due()
    assert "a new talk" in texts(memory)


def test_a_deleted_conversation_goes(memory, sessions, watch):
    sessions[0].path.unlink()
    watch.index_if_due()
    assert texts(memory) == {"a recent talk"}


def test_an_old_conversation_waits_for_the_next_listing(memory, sessions, watch, monkeypatch):
    sessions[0].assistant("taken up again")
    watch.index_if_due()
    assert "taken up again" not in texts(memory)
    monkeypatch.setattr(time, "monotonic", lambda: 1e15)
    watch.index_if_due()
    assert "taken up again" in texts(memory)


def test_a_conversation_that_is_no_longer_hidden_returns(memory, sessions, watch):
    hidden = memory.removal.hide_conversation("pi", sessions[0].id)
    watch.index_if_due()
    watch.index_if_due()
    assert texts(memory) == {"a recent talk"}
    memory.removal.restore(hidden)
    watch.index_if_due()
    assert texts(memory) == {"a recent talk", "an old talk"}
