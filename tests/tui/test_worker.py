"""The worker calls off what is no longer wanted, and never a change."""

import sqlite3
import threading

import pytest

from earmark_tui.state.worker import Job, Worker
from support.world import wait_until

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT started() UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture
def database():
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    yield connection
    connection.close()


def test_a_new_search_interrupts_the_old_one_and_only_its_answer_arrives(database):
    started, answers = threading.Event(), []
    database.create_function("started", 0, lambda: started.set() or 0)
    worker = Worker(lambda callback: callback(), database.interrupt)
    worker.submit(Job(lambda: database.execute(ENDLESS).fetchall(), answers.append, answers.append, "rows"))
    wait_until(started.is_set)
    worker.submit(Job(lambda: "newer", answers.append, answers.append, "rows"))
    wait_until(lambda: worker.is_idle)
    worker.close()
    assert answers == ["newer"]


def test_counting_gives_way_to_a_search_and_then_starts_again(database):
    started, answers = threading.Event(), []
    database.create_function("started", 0, lambda: started.set() or 0)
    worker = Worker(lambda callback: callback(), database.interrupt)
    statements = iter([ENDLESS, "SELECT 7"])
    count = Job(
        lambda: database.execute(next(statements)).fetchone(), answers.append, answers.append, "counts", 0.001
    )
    worker.submit(count)
    wait_until(started.is_set)
    worker.submit(Job(lambda: "rows", answers.append, answers.append, "rows"))
    wait_until(lambda: len(answers) == 2)
    worker.close()
    assert answers == ["rows", (7,)]


def test_closing_finishes_the_changes_and_drops_the_searches():
    done, closing = [], threading.Event()
    worker = Worker(lambda callback: callback(), closing.set)
    started = threading.Event()
    worker.submit(Job(lambda: started.set() or closing.wait(), slot="rows"))
    wait_until(started.is_set)
    worker.submit(Job(lambda: done.append("search"), slot="text"))
    worker.submit(Job(lambda: done.append("change")))
    worker.close()
    assert done == ["change"]
