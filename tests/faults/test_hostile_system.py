"""A full disk, read-only folders, a vanished directory, a jumping clock, no WAL and a damaged index."""

import json
import os
import random
import shutil
import sqlite3
import time

import pytest

from earmark import clock
from earmark.memory import Memory
from support.doors import attempt
from support.faults import Child, in_child, limit_file_size, need_permissions, obey_permissions
from support.filled_project import (
    OPERATIONS,
    Snapshot,
    damaged_databases,
    everything,
    fill_project,
    item,
    leftovers,
    state,
)
from support.host import StandIn
from support.sessions import conversation

ONE_FOR_EACH_STORE = [
    "save a message",
    "hide a message",
    "change a setting",
    "remember",
    "decide",
    "forget a decision",
]


def write_under(hardship, project, name):
    def work():
        with Memory(project) as memory:
            write = OPERATIONS[name](memory)
            hardship()
            write()

    return in_child(work)


def texts_found(*words, before=lambda: None):
    def search():
        before()
        return attempt("search", *words, "--json")

    status, output, errors = in_child(search).result
    assert status == 0, errors
    return {found["text"] for found in json.loads(output)}


def lock_down(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o500 if path.is_dir() else 0o400)


@pytest.fixture
def furnished(home, project):
    fill_project(project)
    yield
    for path in [home, *home.rglob("*")]:
        path.chmod(0o700)


@pytest.mark.parametrize("name", ONE_FOR_EACH_STORE)
def test_a_full_disk_is_named_and_changes_nothing(home, project, furnished, name):
    old, snapshot = state(project), Snapshot(home, project)
    write_under(lambda: None, project, name)
    new, refusals = state(project), 0
    for room in (0, 20, 5000, 20_000):
        snapshot.restore()
        error = write_under(lambda room=room: limit_file_size(room), project, name).error
        assert state(project) | {"events": None} == (old if error else new) | {"events": None}, (room, error)
        assert error is None or str(home) in error
        assert leftovers(home) == damaged_databases(home) == []
        refusals += bool(error)
    assert refusals


def test_searching_works_on_a_full_disk(project, furnished):
    conversation(project, "Is the queue bounded?", time=clock.now())
    assert texts_found("port", before=lambda: limit_file_size(0)) == {"The port is ttyusb7."}
    assert "Is the queue bounded?" in texts_found("queue", before=lambda: limit_file_size(0))


@pytest.mark.parametrize("folder", ["app", ".cache", ".local", "."])
def test_searching_works_where_nothing_can_be_written(home, project, furnished, folder):
    need_permissions()
    conversation(project, "Is the queue bounded?", time=clock.now())
    with Memory(project) as memory:
        memory.records.remember("The queue has one reader.")
    lock_down(home / folder)
    found = texts_found("queue", before=obey_permissions)
    assert found == {"Which queue?", "Is the queue bounded?", "The queue has one reader."}


@pytest.mark.parametrize("name", ONE_FOR_EACH_STORE)
def test_a_write_to_a_read_only_folder_is_refused_by_name(home, project, furnished, name):
    need_permissions()
    old = state(project)
    lock_down(home)

    def work():
        obey_permissions()
        with Memory(project) as memory:
            OPERATIONS[name](memory)()

    error = in_child(work).error
    assert str(home) in error and "permissions" in error
    assert state(project) == old


@pytest.mark.parametrize(
    "command", [("search", "port"), ("remember", "Tests are slow."), ("status",), ("doctor",)]
)
def test_a_command_in_a_vanished_directory_says_so(project, command):
    project.rmdir()
    status, _, errors = in_child(lambda: attempt(*command)).result
    assert status == 2 and "no longer exists" in errors


def test_a_session_outlives_its_directory_and_does_not_bring_it_back(project, furnished):
    with StandIn(mode="rpc", own_process=True) as pi:
        pi.prompt("Which port do we use?")
        shutil.rmtree(project)
        pi.prompt("And the queue?", "It is a ring.")
        for refused in (
            pi.tool("memory_remember", text="It rings."),
            pi.tool("memory_log", kind="decision", text="Ring"),
        ):
            assert refused["isError"] and str(project) in refused["content"][0]["text"]
        assert "Saved: It is a ring." in pi.command("/earmark save")
    assert not project.exists()


@pytest.mark.parametrize("jump", [-20 * clock.YEAR, -clock.HOUR, 20 * clock.YEAR])
def test_the_latest_write_wins_whatever_the_clock_says(project, furnished, monkeypatch, jump):
    real_time_ns = time.time_ns
    with monkeypatch.context() as jumped, Memory(project) as memory:
        jumped.setattr(time, "time_ns", lambda: real_time_ns() + jump * 1_000_000)
        jumped.setattr(time, "time", lambda: time.time_ns() / 1e9)
        memory.records.remember("The port is 9090.", key="port")
        memory.records.remember("Logs go to stderr.", key="logs")
        memory.saving.save(item(memory, "Sixty slots"))
        memory.removal.forget(item(memory, "Keep tasks"))
        assert item(memory, "The port").text == "The port is 9090."

    with Memory(project) as memory:
        memory.records.remember("Logs go to a file.", key="logs")
        memory.removal.restore(next(gone for gone in memory.removal.trash() if gone.kind == "decision"))
        texts = {found.text.split("\n")[0] for found in everything(memory)}
        history = [version.text for version in memory.records.history(item(memory, "Logs go"))]
        told = memory.context.preview("Where do the logs go?").text
    assert texts >= {
        "The port is 9090.",
        "Logs go to a file.",
        "Sixty slots suffice.",
        "Keep tasks in SQLite",
    }
    assert history == ["Logs go to a file.", "Logs go to stderr."]
    assert "to a file" in told and "stderr" not in told


def test_everything_works_on_a_file_system_without_wal(home, project, monkeypatch):
    """SQLite's `unix-dotfile` layer has no shared memory, as on a network drive."""
    real_connect = sqlite3.connect

    def connect(database, **options):
        return real_connect(f"{database}&vfs=unix-dotfile" if options.get("uri") else database, **options)

    monkeypatch.setattr(sqlite3, "connect", connect)
    # Its one kind of lock also keeps a writer's own second connection from looking in.
    monkeypatch.setattr("earmark.stores.workspace.location._LOOKING_SECONDS", 0.05)
    fill_project(project)
    writers = [
        Child(lambda n=n: attempt("remember", f"Worker {n} is up.", "--key", f"w{n}")) for n in range(4)
    ]
    assert [writer.outcome().result.status for writer in writers] == [0] * 4
    assert len(texts_found("worker")) == 4
    assert write_under(lambda: None, project, "purge a fact").error is None
    assert {path.read_bytes()[18] for path in home.rglob("*.sqlite")} == {1}, "a database is in WAL mode"


def test_everything_works_where_wal_is_accepted_but_its_shared_memory_fails(project, paths):
    """As on folders shared with a container or a virtual machine."""
    for database in (project / ".pi/memory/earmark.sqlite", paths.data / "personal.sqlite"):
        database.with_name(f"{database.name}-shm").mkdir(parents=True)
    fill_project(project)
    assert texts_found("port") == {"The port is ttyusb7."}


def _garbage(content):
    return random.Random(1).randbytes(len(content))


@pytest.mark.parametrize(
    "damage",
    [
        _garbage,
        lambda content: content[: len(content) // 2],
        lambda content: content[:4096] + _garbage(content[4096:]),
    ],
    ids=["all of it", "cut short", "past the first page"],
)
def test_a_damaged_index_met_by_several_processes_is_rebuilt_once(paths, furnished, tmp_path, damage):
    expected, indexes = texts_found("", "--limit", 99), sorted(paths.cache.glob("*.sqlite"))
    assert indexes
    for index in indexes:
        index.write_bytes(damage(index.read_bytes()))
    removals = tmp_path / "removals"

    def search():
        real_unlink = os.unlink

        def unlink(path):
            real_unlink(path)
            with open(removals, "a") as log:
                print(path, file=log)

        os.unlink = unlink
        return attempt("search", "", "--limit", 99, "--json")

    for searcher in [Child(search) for _ in range(6)]:
        status, output, errors = searcher.outcome().result
        # On a slow machine, the one that rebuilds says so.
        assert status == 0 and all(line.startswith("Indexing") for line in errors.splitlines()), errors
        assert {found["text"] for found in json.loads(output)} == expected
    removed = [path for path in removals.read_text().split() if path.endswith(".sqlite")]
    assert sorted(removed) == list(map(str, indexes))
    assert texts_found("", "--limit", 99) == expected
    assert sorted(paths.cache.glob("*.sqlite*")) == indexes
