"""Containers, network disks, root, a clock that ran ahead, and an upgrade under a running server."""

import errno
import fcntl
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import earmark
from earmark import clock
from earmark.errors import StoreError, explain
from earmark.memory import Memory
from earmark.system import database, locks
from earmark.system.backups import COPIES_PER_SERIES, Backups
from earmark.system.project import find_project
from earmark_agent import hooks
from support import world
from support.doors import rpc
from support.faults import Child, in_child
from support.machines import Machine, fill

SOMEONE = 54321


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


def failing_with(number):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    return fail


def is_in_wal_mode(path):
    return in_child(lambda: path.read_bytes()[18]).result == 2


def leave_a_live_log(machine, text):
    """As a killed process of the first release does: the fact's new text is only in the log."""

    def work():
        connection = sqlite3.connect(machine.database, isolation_level=None)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("UPDATE records SET text = ?", (text,))
        os._exit(0)

    os.waitpid(Child(work).pid, 0)
    assert world.files_holding(text, machine.cwd) == [Path(f"{machine.database}-wal")]


def stored_facts(machine):
    with machine.memory() as memory:
        return sorted(item.text for item in memory.records.listed("fact"))


@pytest.mark.parametrize("has_shared_memory", [True, False])
def test_a_database_with_a_live_log_opens_whole_and_leaves_wal(machine, has_shared_memory):
    machine.add("fact", "Before")
    leave_a_live_log(machine, "Only in the log")
    if not has_shared_memory:
        Path(f"{machine.database}-shm").unlink()
        Path(f"{machine.database}-shm").symlink_to("nowhere/at-all")
    assert stored_facts(machine) == ["Only in the log"]

    machine.add("fact", "Pears ripen late")
    assert stored_facts(machine) == ["Only in the log", "Pears ripen late"]
    assert not is_in_wal_mode(machine.database)
    assert list(machine.database.parent.glob("earmark*")) == [machine.database]


def test_wal_stays_while_an_earlier_earmark_has_it_open_and_goes_afterwards(machine):
    machine.add("fact", "One")
    earlier = sqlite3.connect(machine.database, isolation_level=None)
    earlier.execute("PRAGMA journal_mode = WAL")
    earlier.execute("SELECT * FROM records").fetchall()
    with machine.memory() as server, machine.memory() as picker:
        server.records.remember("Two")
        assert len(picker.records.listed("fact")) == 2
        assert earlier.execute("SELECT count(*) FROM records").fetchone() == (2,)

        earlier.close()
        server.records.remember("Three")
        assert len(picker.records.listed("fact")) == 3
    assert not is_in_wal_mode(machine.database)


def test_a_write_that_was_killed_in_its_commit_is_rolled_back(machine):
    machine.set("workspace.dbPath", "~/shared.sqlite")
    machine.add("fact", "Whole")
    neighbour = Machine(machine.home, "meadow")

    def work():
        connection = sqlite3.connect(machine.home / "shared.sqlite", isolation_level=None)
        connection.execute("PRAGMA cache_size = 1")
        connection.execute("BEGIN")
        connection.execute("UPDATE records SET text = hex(randomblob(100000))")
        os._exit(0)

    os.waitpid(Child(work).pid, 0)
    assert (machine.home / "shared.sqlite-journal").exists()
    assert stored_facts(neighbour) == []
    assert stored_facts(machine) == ["Whole"]


def test_a_large_write_lets_readers_in_until_it_commits(machine):
    machine.add("fact", "One")
    with machine.memory() as writer, writer.backend.table.writing() as connection:
        connection.execute("INSERT INTO meta VALUES ('filler', zeroblob(8000000))")
        with closing(sqlite3.connect(machine.database, timeout=0)) as reader:
            assert reader.execute("SELECT text FROM records").fetchall() == [("One",)]


def test_readers_that_never_pause_and_writers_all_get_their_turns(machine):
    machine.add("fact", "One")

    def read():
        with machine.memory() as memory:
            while len(memory.records.listed("fact")) < 11:
                pass

    def write(name):
        with machine.memory() as memory:
            for number in range(5):
                memory.records.remember(f"{name} {number}", key=f"{name}{number}")

    children = [Child(read), Child(read), Child(lambda: write("apple")), Child(lambda: write("quince"))]
    assert [child.outcome().error for child in children] == [None] * 4


def test_a_writer_with_another_home_waits_for_the_notes(machine, tmp_path):
    machine.add("todo", "First")
    container = Machine(tmp_path / "container")
    container.cwd = machine.cwd
    writer = threading.Thread(target=container.add, args=("todo", "From the container"))
    with machine.memory() as memory, memory.backend.notes.writer().lock():
        writer.start()
        writer.join(0.5)
        assert "container" not in machine.notes.read_text()
    writer.join()
    assert machine.texts("todo") == ["First", "From the container"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
@pytest.mark.parametrize("has_memory", [True, False])
def test_all_that_root_writes_in_a_persons_folders_is_theirs(tmp_path, has_memory):
    machine = Machine(tmp_path / "person", git=True)
    if has_memory:
        machine.add("todo", "Their own")
        machine.add("fact", "Their fact")
    (machine.cwd / "nursery").mkdir()
    for path in [machine.home, *machine.home.rglob("*")]:
        os.chown(path, SOMEONE, SOMEONE)

    fill(machine)
    machine.set("picker.ascii", True)
    with machine.memory() as memory, memory.backend.table.writing() as connection:
        memory.search.index_history()
        connection.execute("INSERT INTO meta VALUES ('open', 'for its journal')")
        owners = {path: (path.stat().st_uid, path.stat().st_gid) for path in machine.home.rglob("*")}
    assert Path(f"{machine.database}-journal") in owners
    assert [path for path, owner in owners.items() if owner != (SOMEONE, SOMEONE)] == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_a_replaced_file_keeps_its_owner_in_a_folder_of_roots(machine):
    machine.add("todo", "Their own")
    os.chown(machine.notes, SOMEONE, SOMEONE + 1)
    machine.add("todo", "From the container")
    assert (machine.notes.stat().st_uid, machine.notes.stat().st_gid) == (SOMEONE, SOMEONE + 1)


def move_copies_ahead(machine, days):
    for copy in machine.paths.data.glob("backups/*/*.2???-??-??"):
        ahead = clock.now() + days * clock.DAY
        if copy.name.endswith(clock.to_iso(clock.now())[:10]):
            os.utime(copy, ns=(ahead * 1_000_000,) * 2)
            copy.rename(copy.with_suffix("." + clock.to_iso(ahead)[:10]))


@pytest.mark.parametrize("kind", ["fact", "todo"])
def test_the_last_backup_is_restored_although_others_were_made_under_a_clock_ahead(machine, kind):
    for days in range(COPIES_PER_SERIES + 1):
        machine.add(kind, f"Ahead {days}", **({"key": f"k{days}"} if kind == "fact" else {}))
        move_copies_ahead(machine, 300 + days)
    machine.add(kind, "Kiwis are in the cellar")
    machine.add(kind, "Plums are in the loft")
    before = machine.texts(kind)
    latest = Backups(machine.paths, find_project(machine.cwd)).latest(machine.database)
    assert latest.time <= clock.now()

    shutil.rmtree(machine.cwd / ".pi")
    machine.notes.unlink(missing_ok=True)
    machine.doctor(fix=True)
    assert machine.texts(kind) == before


def test_a_hand_edit_that_a_search_copied_outranks_a_backup_from_ahead(machine):
    machine.add("todo", "Ahead")
    move_copies_ahead(machine, 3)
    machine.edit_notes("Ahead", "Edited by hand")
    machine.items()
    machine.notes.unlink()
    machine.doctor(fix=True)
    assert machine.texts("todo") == ["Edited by hand"]


def test_what_went_under_a_clock_ahead_heads_neither_the_trash_nor_the_events(memory, monkeypatch):
    first, second = (memory.records.remember(text).item for text in ("Kiwis are ripe", "Oil the till"))
    with monkeypatch.context() as wrong:
        ahead = clock.now() + clock.YEAR
        wrong.setattr(clock, "now", lambda: ahead)
        memory.removal.forget(first)
    memory.removal.forget(second)

    assert [item.id for item in memory.removal.trash()] == [second.id, first.id]
    assert [event.item for event, _ in memory.records.events()] == [second.id, first.id, second.id, first.id]


def test_a_reader_takes_the_first_gap_between_writers(memory, monkeypatch):
    memory.records.remember("Kiwis are ripe")
    path, pauses = memory.backend.database.path, []
    with closing(database.connect(path, create=False)) as writer:
        writer.execute("BEGIN EXCLUSIVE")

        def pause(seconds):
            pauses.append(seconds)
            if len(pauses) == 20:
                writer.rollback()

        monkeypatch.setattr(database.time, "sleep", pause)
        with closing(database.connect(path, create=False)) as reader, database.snapshot(reader, path):
            found = reader.execute("SELECT text FROM records").fetchall()

    assert found == [("Kiwis are ripe",)]
    assert len(pauses) == 20
    assert max(pauses) < 0.01


def test_hooks_answer_without_a_cache(home, project):
    (home / ".cache").touch()
    with Memory(project) as memory:
        memory.records.remember("Install with pnpm", pin=True)
        memory.records.remember("Stripe webhooks can arrive twice")
    event = {"session_id": "one", "cwd": str(project), "prompt": "handle the Stripe webhooks"}
    assert "pnpm" in str(hooks.answer("claude", event | {"hook_event_name": "SessionStart"}))
    assert "twice" in str(hooks.answer("claude", event | {"hook_event_name": "UserPromptSubmit"}))


def test_a_file_system_without_locks_is_named(paths, project, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", failing_with(errno.ENOLCK))
    with (
        pytest.raises(StoreError, match=r"gives no locks \(No locks available"),
        locks.locked(paths, project),
    ):
        pass


def test_sqlites_report_of_a_held_lock_is_checked_against_the_file_system(project, monkeypatch):
    busy = sqlite3.OperationalError("database is locked")
    busy.sqlite_errorcode = sqlite3.SQLITE_BUSY
    assert "another process" in str(database.named_error(project / "a.sqlite", busy))
    monkeypatch.setattr(fcntl, "lockf", failing_with(errno.ENOLCK))
    assert "gives no locks" in str(database.named_error(project / "a.sqlite", busy))
    assert list(project.iterdir()) == []


@pytest.mark.parametrize("number", [errno.EPERM, errno.ENOTSUP])
def test_a_disk_that_refuses_modes_is_written_all_the_same(machine, monkeypatch, number):
    monkeypatch.setattr(os, "fchmod", failing_with(number))
    machine.add("todo", "Sharpen the shears")
    machine.add("saved", "Prune pears in winter.")
    assert machine.texts() == ["Prune pears in winter.", "Sharpen the shears"]


def test_a_server_that_outlives_an_upgrade_asks_for_a_restart(tmp_path):
    installed = tmp_path / "installed/earmark"
    shutil.copytree(Path(earmark.__file__).parent, installed)
    command = [sys.executable, "-m", "earmark_cli", "mcp"]
    environment = os.environ | {"PYTHONPATH": str(installed.parent)}
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def ask(method, **parameters):
            print(rpc(method, **parameters).decode(), file=server.stdin, flush=True)
            return server.stdout.readline()

        ask("initialize")
        with open(installed / "stores/workspace/facts.py", "a") as module:
            module.write("from earmark.errors import OnlyInTheNextVersion\n")
        answer = ask("tools/call", name="memory_remember", arguments={"text": "Use pnpm"})
    assert "was upgraded" in answer and "Restart" in answer


def test_a_bug_is_called_one_while_the_code_is_as_it_was():
    assert "bug in earmark" in explain(KeyError("name"))
