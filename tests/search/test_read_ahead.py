"""A large first index is read by other processes. It must come out as if one had read it."""

import os
import shutil
import sys

import pytest

from earmark import clock
from earmark.history.pi import PiReader
from earmark.memory import Memory
from earmark.search import indexer, read_ahead
from earmark.search.query import Query
from support.searching import texts
from support.sessions import START, conversation
from support.world import files_holding


@pytest.fixture
def sessions(project):
    """The last is the newest, and so is read first."""
    made = []
    for number in range(5):
        made.append(
            conversation(project, f"poolSize {number}", f"réponse {number}", time=START + number * clock.DAY)
        )
        os.utime(made[-1].path, (number, number))
    return made


@pytest.fixture
def own_reads(monkeypatch):
    """Hands all but the first transcript to the children, and lists what this process reads itself."""
    monkeypatch.setattr(read_ahead, "_FIRST_BYTES", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    keys, read = [], PiReader.read
    monkeypatch.setattr(PiReader, "read", lambda *call: keys.append(call[1]) or read(*call))
    return keys


def dump(memory):
    connection = memory.search._indexes.history.connection
    tables = ("documents", "turns", "transcripts", "vocabulary", "terms")
    return [connection.execute(f"SELECT * FROM {table} ORDER BY 1, 2").fetchall() for table in tables]


def test_the_index_is_the_same_as_from_one_process(memory, sessions, own_reads, monkeypatch):
    memory.search.index_history()
    shared = dump(memory)
    assert own_reads == [str(sessions[-1].path)]
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    memory.search.rebuild()
    memory.search.index_history()
    assert len(own_reads) == 6
    assert dump(memory) == shared


def test_what_was_read_ahead_is_followed_as_it_grows(memory, sessions, own_reads):
    memory.search.index_history()
    sessions[0].assistant("said afterwards")
    assert texts(memory, "afterwards") == ["said afterwards"]
    assert len(texts(memory)) == 11


def test_a_purged_message_stays_out_of_a_rebuilt_index(memory, paths, sessions, own_reads):
    sessions[0].user("the xylophone is hidden")
    os.utime(sessions[0].path, (0, 0))
    [message] = memory.search.find(Query("xylophone")).items
    memory.removal.purge(message)
    memory.search.rebuild()
    own_reads.clear()
    memory.search.index_history()
    assert str(sessions[0].path) not in own_reads
    assert len(texts(memory)) == 10
    assert files_holding("ylophone", paths.cache) == []


@pytest.mark.parametrize("python", [shutil.which("false"), "/no/such/python"])
def test_children_that_fail_lose_nothing(memory, sessions, own_reads, monkeypatch, python):
    monkeypatch.setattr(sys, "executable", python)
    memory.search.index_history()
    assert len(own_reads) == 5
    assert len(texts(memory)) == 10


def test_a_problem_that_a_child_meets_is_reported(memory, sessions, own_reads):
    sessions[0].path.write_text("not a transcript\n")
    os.utime(sessions[0].path, (0, 0))
    conversations, problems = memory.search.transcripts.all(), memory.search.transcripts.problems()
    assert len(conversations) == 4
    assert list(problems) == [str(sessions[0].path)]


def test_what_another_indexer_stored_meanwhile_is_not_stored_again(
    memory, project, sessions, own_reads, monkeypatch
):
    monkeypatch.setattr(indexer, "_FIRST_BATCH", 1)

    def between_batches(progress):
        if progress.files_done == 1:
            memory.search.index_history()

    with Memory(project, on_progress=between_batches) as first:
        first.search.index_history()
    assert len(texts(memory)) == 10
    assert [found.messages for found in memory.search.transcripts.all()] == [2] * 5


def test_files_that_two_readers_list_keep_their_own_messages(memory, project, home, own_reads):
    folder = home / ".omp/agent/sessions/app"
    made = [conversation(project, f"talk {number}", folder=folder) for number in range(3)]
    for session in made:
        os.utime(session.path, (0, 0))
    made.append(conversation(project, "the newest talk"))
    memory.settings.set("history.folders", [str(folder)])
    conversations = memory.search.transcripts.all()
    assert {found.key: found.conversation.session for found in conversations} == {
        str(session.path): session.id for session in made
    }
