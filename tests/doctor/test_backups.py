import os
import shutil
import sqlite3
import stat

import pytest

from earmark import clock
from earmark.system.backup_folders import BEFORE_MERGE
from earmark.system.backups import Backups
from earmark.system.project import find_project
from support import world


@pytest.fixture
def backups(paths, project):
    return Backups(paths, find_project(project))


@pytest.fixture
def keep_on_day(backups, project, monkeypatch):
    def keep(day, content, file_id="first"):
        monkeypatch.setattr(clock, "now", lambda: day * clock.DAY)
        backups.keep_text(project / "docs/pi.md", content, file_id)
        os.utime(backups.copies()[0].path, (day * 86_400,) * 2)

    return keep


def contents(backups):
    return [copy.path.read_bytes() for copy in backups.copies()]


def test_each_day_keeps_its_last_state_for_seven_days(backups, keep_on_day):
    for day in range(10):
        keep_on_day(day, b"morning")
        keep_on_day(day, b"day %d" % day)

    assert contents(backups) == [b"day %d" % day for day in range(9, 2, -1)]
    newest = backups.copies()[0]
    assert newest.original == "docs/pi.md" and stat.S_IMODE(newest.path.stat().st_mode) == 0o600


def test_a_file_made_anew_never_displaces_the_copies_of_the_lost_one(backups, keep_on_day, monkeypatch):
    monkeypatch.setattr("earmark.system.backups.MAX_BYTES", 10)
    keep_on_day(0, b"years of notes")
    for day in range(4):
        keep_on_day(day, b"new %d" % day, "second")
    assert contents(backups) == [b"new 3", b"years of notes"]


def test_a_large_database_is_copied_at_the_end_instead_of_at_every_write(laptop, monkeypatch):
    monkeypatch.setattr("earmark.system.backups.SMALL_FILE_BYTES", 2)
    laptop.add("fact", "Pears first.")
    with laptop.memory() as memory:
        memory.records.remember("Then come the quinces.")
        assert world.files_holding("quinces", laptop.paths.data) == []
    assert world.files_holding("quinces", laptop.paths.data)


def test_a_database_copy_holds_what_is_only_in_the_log(backups, project):
    live = sqlite3.connect(project / "live.sqlite")
    live.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES ('recent')")

    copy = backups.keep_before_migration(project / "live.sqlite", live)

    assert sqlite3.connect(copy).execute("SELECT x FROM t").fetchall() == [("recent",)]
    assert sorted(os.listdir(backups.folder)) == [copy.name, "project"]


def test_erasing_drops_just_the_copies_that_hold_the_text(backups, keep_on_day):
    keep_on_day(1, b"pears")
    keep_on_day(2, b"pears and quinces")
    backups.erase(["quinces", " "])
    assert contents(backups) == [b"pears"]


def test_a_failing_daily_copy_does_not_fail_the_write(backups, paths, project):
    paths.data.mkdir(parents=True)
    (paths.data / "backups").touch()
    backups.keep_text(project / "pi.md", b"notes", "first")
    assert backups.copies() == []


def test_copies_follow_git_init_a_rename_and_a_fresh_clone(backups, paths, project, home):
    backups.keep_text(project / "pi.md", b"before git", "first")
    world.git_init(project)
    assert contents(Backups(paths, find_project(project))) == [b"before git"]

    Backups(paths, find_project(project)).keep_text(project / "pi.md", b"in git", "first")
    renamed = project.rename(home / "renamed")
    assert contents(Backups(paths, find_project(renamed))) == [b"in git"]

    Backups(paths, find_project(renamed)).keep_text(renamed / "pi.md", b"renamed", "first")
    shutil.rmtree(renamed)
    assert contents(Backups(paths, find_project(world.git_init(renamed)))) == [b"renamed"]


def test_a_lagging_copy_is_made_while_the_process_is_idle(laptop, monkeypatch):
    monkeypatch.setattr("earmark.system.backups.SMALL_FILE_BYTES", 2)
    monkeypatch.setattr("earmark.system.backups.LARGE_FILE_LAG", 500)
    with laptop.memory() as memory:
        memory.records.remember("Pears first.")
        memory.records.remember("Then come the quinces.")
        world.wait_until(
            lambda: any(
                b"quinces" in copy.path.read_bytes() for copy in memory.backend.database.backups.copies()
            )
        )


def test_erasing_finds_a_text_however_it_is_spaced(backups, project):
    backups.keep_before(BEFORE_MERGE, project / "pi.md", "Tell\u00a0nobody.  Not\r\n  yet".encode())
    backups.erase(["Tell nobody. Not yet"])
    assert backups.copies() == []
