"""What macOS does differently, imitated: its folders, its fsync and its SQLite."""

import _sqlite3
import ctypes
import errno
import fcntl
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from earmark.system import files
from earmark.system.paths import Paths
from support.faults import in_child
from support.machines import Machine

F_FULLFSYNC = 51
VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")


@pytest.fixture
def folders(monkeypatch):
    def find(xdg=""):
        with monkeypatch.context() as macos:
            macos.setattr(sys, "platform", "darwin")
            for variable in VARIABLES:
                macos.setenv(variable, str(xdg))
            paths = Paths.of_user()
        return [paths.config, paths.data, paths.cache]

    return find


def test_the_folders_are_in_the_library_unless_variables_name_others(home, folders):
    support = home / "Library/Application Support/earmark"
    assert folders() == [support, support, home / "Library/Caches/earmark"]
    assert folders(home / "xdg") == [home / "xdg/earmark"] * 3


def test_folders_from_when_the_variables_were_ignored_stay_in_use_until_they_are_moved(home, folders):
    config, data, cache = old = folders()
    data.mkdir(parents=True)
    cache.mkdir(parents=True)
    assert folders(home / "xdg") == [home / "xdg/earmark", data, cache]

    (config / "settings.json").write_text("{}")
    assert folders(home / "xdg") == old

    (home / "xdg").mkdir()
    data.rename(home / "xdg/earmark")
    assert folders(home / "xdg") == [home / "xdg/earmark"] * 3


@pytest.mark.parametrize(("is_supported", "expected"), [(True, "full"), (False, "plain")])
def test_a_file_and_its_folder_are_flushed_past_the_drives_cache(
    project, monkeypatch, is_supported, expected
):
    flushes = []

    def control(descriptor, command):
        assert command == F_FULLFSYNC
        if not is_supported:
            raise OSError(errno.ENOTSUP, "a network disk")
        flushes.append("full")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushes.append("plain"))
    files.replace_file(project / "pi.md", b"text")
    assert flushes == [expected, expected]


def test_a_commit_is_flushed_past_the_drives_cache(memory):
    extra = 3
    memory.records.remember("One")
    with memory.backend.table.reading() as connection:
        assert connection.execute("PRAGMA fullfsync").fetchone() == (1,)
        assert connection.execute("PRAGMA synchronous").fetchone() == (extra,)


@pytest.fixture
def with_apples_sqlite():
    """Runs work in a child whose every connection is defensive and keeps its WAL files."""
    library = ctypes.CDLL(getattr(_sqlite3, "__file__", None))
    if not hasattr(library, "sqlite3_auto_extension"):
        pytest.skip("this Python does not expose its SQLite")
    defensive, persist_wal = 1010, 10
    library.sqlite3_db_config.argtypes = [ctypes.c_void_p, ctypes.c_int]
    library.sqlite3_file_control.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int, ctypes.c_void_p]

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    def configure(connection, message, routines):
        library.sqlite3_db_config(connection, defensive, ctypes.c_int(1), None)
        library.sqlite3_file_control(connection, b"main", persist_wal, ctypes.byref(ctypes.c_int(1)))
        return 0

    def run(work):
        def configured():
            library.sqlite3_auto_extension(configure)
            return work()

        outcome = in_child(configured)
        assert outcome.error is None
        return outcome.result

    return run


def test_a_cut_database_is_salvaged(tmp_path, with_apples_sqlite):
    machine = Machine(tmp_path / "mac")
    with machine.memory() as memory, memory.backend.table.writing(back_up=False):
        for number in range(60):
            memory.backend.table.add("fact", f"Fact {number} " + "filler " * 100)
    os.truncate(machine.database, machine.database.stat().st_size * 4 // 5)
    with_apples_sqlite(lambda: machine.doctor(fix=True)[1])
    assert 20 < len(machine.texts("fact")) < 60


def test_no_side_files_stay_among_the_backups_or_bring_wal_back(tmp_path, with_apples_sqlite):
    machine = Machine(tmp_path / "mac")

    def work():
        machine.add("fact", "One")
        with closing(sqlite3.connect(machine.database, isolation_level=None)) as earlier:
            earlier.execute("PRAGMA journal_mode = WAL")
            earlier.execute("SELECT * FROM records").fetchall()
            machine.add("fact", "Pears ripen late")
        among_backups = list(machine.paths.data.glob("backups/*/*"))
        assert Path(f"{machine.database}-wal").exists()
        machine.add("fact", "Wasps like the shed")
        return among_backups

    among_backups = with_apples_sqlite(work)
    assert [path for path in among_backups if path.name.endswith(("-wal", "-shm"))] == []
    assert list(machine.database.parent.glob("earmark*")) == [machine.database]
    assert len(machine.texts("fact")) == 3
