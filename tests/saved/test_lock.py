import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from earmark.errors import Busy, Cancelled, StoreError
from earmark.stores.saved import lock
from earmark.stores.saved.file import SavedFile
from support import world
from support.saved import message, record, write_saved

NODE_START = """
const fs = require("fs"), lockfile = require("proper-lockfile"), file = process.argv[1];
const options = { realpath: false, stale: 30000, update: 15000 };
"""
OUR_START = """
import os, pathlib, sys
from earmark.system.paths import Paths
from earmark.system.project import find_project
from earmark.settings import Settings
from earmark.stores.saved.file import SavedFile
from support.saved import message
paths, cwd = Paths.of_user(), pathlib.Path.cwd()
store = SavedFile(paths, Settings(paths, find_project(cwd), cwd))
"""


@pytest.fixture
def start(store):
    started = []

    def start(*command):
        environment = {"NODE_PATH": str(world.NODE_MODULES), "PYTHONPATH": str(world.REPOSITORY / "tests")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*command, store.path], env=os.environ | environment, **pipes))
        return started[-1]

    write_saved()
    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def node(start):
    program = world.node_program("node")
    return lambda script: start(program, "-e", NODE_START + script)


@pytest.fixture
def ours(start):
    return lambda script: start(sys.executable, "-c", OUR_START + script)


@pytest.fixture
def directory(store):
    store.path.parent.mkdir(parents=True, exist_ok=True)
    return store.path.with_name("pi-recall.jsonl.lock")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(lock, "WAIT_SECONDS", 0.1)


def test_proper_lockfile_is_kept_out_while_we_hold_the_lock(store, node, directory):
    attempt = "lockfile.lock(file, options).then(() => console.log('got'), (e) => console.log(e.code))"
    with store.editing():
        assert node(attempt).stdout.read() == "ELOCKED\n"
        assert list(directory.iterdir()) == []
    assert node(attempt).stdout.read() == "got\n"


def test_a_live_lock_is_never_stolen_even_after_one_of_ours_was_killed(
    store, node, ours, directory, impatient
):
    assert ours("with store.editing(): os.kill(os.getpid(), 9)").wait() == -9
    # Long enough ago for proper-lockfile to clear it, which works only because it is empty.
    os.utime(directory, (0, 0))
    holder = node("lockfile.lockSync(file, options); console.log('held'); process.stdin.resume()")
    assert holder.stdout.readline() == "held\n"
    mtime = directory.stat().st_mtime_ns

    with pytest.raises(Busy, match="pi-recall"):
        store.add(message(), "e1")
    assert directory.stat().st_mtime_ns == mtime and store.load().items == []

    holder.communicate()
    store.add(message(), "e1")


def test_writers_of_both_kinds_lose_nothing(store, node, ours):
    lines = json.dumps([json.dumps(record(number)) for number in range(30)])
    theirs = f"""(async () => {{ for (const line of {lines}) {{
        const retries = {{ retries: 10000, minTimeout: 2, maxTimeout: 10 }};
        const release = await lockfile.lock(file, {{ ...options, retries }});
        const before = fs.readFileSync(file, "utf8");
        await new Promise((done) => setTimeout(done, 5));
        fs.writeFileSync(file + ".tmp", before + line + "\\n");
        fs.renameSync(file + ".tmp", file);
        await release();
        await new Promise((done) => setTimeout(done, 15));
    }} }})()"""
    saving = "for n in range(20): store.add(message(f'{os.getpid()} {n}'), f'{os.getpid()} {n}')"
    writers = [ours(saving), ours(saving), node(theirs)]

    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert (len(store.load().items), store.load().problem) == (70, None)


@pytest.mark.parametrize("step", ["fchmod", "fsync", "replace", "rmdir"])
def test_after_a_kill_the_file_is_whole_and_the_next_write_does_not_wait(store, ours, impatient, step):
    write_saved(record(1))
    call = "calls.flush_to_disk" if step == "fsync" else f"os.{step}"
    store.remove(store.add(message("This makes the folders."), "e0").id, lambda raw: None)
    sabotage = f"from earmark.system import calls\n{call} = lambda *_: os.kill(os.getpid(), 9)"
    killed = ours(f"{sabotage}\nstore.add(message('Killed.'), 'e1')")
    assert killed.wait() == -9
    assert len(store.load().items) == (2 if step == "rmdir" else 1)

    store.add(message(), "e2")
    assert os.listdir(store.path.parent) == ["pi-recall.jsonl"]


def test_an_earmark_with_another_data_folder_does_not_steal_the_lock(store, paths, settings, home, impatient):
    other = SavedFile(paths._replace(data=home / "other"), settings)
    with store.editing(), pytest.raises(Busy):
        other.add(message(), "e1")


def test_a_lock_is_taken_over_only_after_thirty_seconds(store, directory, impatient, monkeypatch):
    directory.mkdir()
    made = directory.stat().st_mtime
    monkeypatch.setattr(time, "time", lambda: made + 29)
    with pytest.raises(Busy):
        store.add(message(), "e1")
    monkeypatch.setattr(time, "time", lambda: made + 31)
    store.add(message(), "e1")


def test_a_dead_lock_from_the_future_goes_once_it_has_been_watched(store, directory, monkeypatch):
    monkeypatch.setattr(lock, "STALE_SECONDS", 0.1)
    directory.mkdir()
    os.utime(directory, (time.time() + 9999,) * 2)
    store.add(message(), "e1")
    assert not directory.exists()


@pytest.mark.parametrize("holder", ["pi-recall", "earmark"])
def test_a_wait_can_be_cancelled(store, directory, holder):
    with ThreadPoolExecutor() as pool, store.editing() if holder == "earmark" else nullcontext():
        directory.mkdir(exist_ok=True)
        saving = pool.submit(store.add, message(), "e1")
        world.wait_until(lambda: store.cancel_waits() or saving.done())
        assert isinstance(saving.exception(), Cancelled) and directory.exists()
    assert store.load().items == []


def test_a_long_hold_keeps_the_lock_fresh(store, directory, monkeypatch):
    monkeypatch.setattr(lock, "REFRESH_SECONDS", 0.01)
    with store.editing() as (lines, write):
        first = directory.stat().st_mtime_ns
        world.wait_until(lambda: directory.stat().st_mtime_ns > first)
        write(lines)
    assert not directory.exists()


def test_a_lost_lock_stops_the_write_and_is_left_to_its_new_holder(store, directory):
    before = write_saved(record(1)).read_bytes()
    with pytest.raises(Busy, match="Nothing was changed"):
        store.remove(record(1)["id"], lambda raw: (directory.rmdir(), directory.mkdir()))
    assert directory.exists() and store.path.read_bytes() == before


def test_a_file_in_the_locks_place_is_named(store, directory):
    directory.write_text("mine")
    with pytest.raises(StoreError, match=r"jsonl\.lock stands where"):
        store.add(message(), "e1")
    assert directory.read_text() == "mine"
