"""The database file: where it lies, whose it is, and what is never done to it."""

import os
import shutil
import sqlite3
import stat
import threading
from contextlib import closing

import pytest

from earmark import clock
from earmark.errors import Busy, Refused, StoreError
from earmark.memory import Memory
from earmark.search.query import Query
from earmark.stores.workspace import connection, schema
from earmark.system.backup_folders import BEFORE_MIGRATION
from support import world
from support.projects import remember, texts

DATABASE = ".pi/memory/earmark.sqlite"


def facts(folder, scope="cwd"):
    return texts(folder, scope, kinds=("fact",))


def sql(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as opened:
        return [opened.execute(statement).fetchall() for statement in statements][-1]


def test_looking_creates_nothing(memory, project):
    records = memory.records
    assert memory.removal.trash() == records.events() == records.listed("fact") == memory.links.listed() == []
    assert not any(records.statistics().values())
    assert (memory.backend.workspace.exists, memory.plans.active()) == (False, None)
    assert list(project.iterdir()) == []


@pytest.mark.parametrize("theirs", [None, b"", b"cache", b"cache\r\n"])
def test_the_database_is_private_and_ignores_only_itself(project, theirs):
    folder = world.git_init(project) / ".pi/memory"
    folder.mkdir(parents=True)
    (folder / "memory.sqlite").write_text("another program's")
    if theirs is not None:
        (folder / ".gitignore").write_bytes(theirs)
    with Memory(project) as memory:
        memory.records.remember("One")
        untracked = world.git(project, "ls-files", "-o", "--exclude-standard").split()
        assert {stat.S_IMODE(file.stat().st_mode) for file in folder.glob("earmark*")} == {0o600}
    assert untracked == [*([] if theirs is None else [".pi/memory/.gitignore"]), ".pi/memory/memory.sqlite"]
    assert (folder / ".gitignore").read_bytes().startswith(theirs or b"")
    assert sql(project / DATABASE, "PRAGMA journal_mode") == [("delete",)]


def test_a_worktrees_record_outlives_it_with_its_branch(project, home):
    world.git(world.git_init(project), "worktree", "add", "-q", home / "side", "-b", "side")
    (home / "side/deep").mkdir()
    fact = remember(home / "side/deep", "Made on the side")
    world.git(project, "worktree", "remove", "--force", home / "side")
    with Memory(project) as memory:
        [found] = memory.search.find(Query("side")).items
        assert (found.id, found.branch) == (fact.id, "side")
        assert memory.records.edit(found, "Still here").text == "Still here"


def test_memory_survives_a_rename_and_a_new_remote(project, home):
    world.git(world.git_init(project), "remote", "add", "origin", home / "one")
    remember(project, "Mine")
    assert facts(project) == ["Mine"]
    moved = project.rename(home / "renamed")
    world.git(moved, "remote", "set-url", "origin", home / "two")
    assert facts(moved) == facts(moved, "all") == ["Mine"]


@pytest.mark.parametrize("db_path", [None, "var/notes.db", "~/shared/memory.db", "../shared.db"])
def test_projects_stay_apart_wherever_their_databases_lie(memory, project, home, db_path):
    if db_path:
        memory.settings.set("workspace.dbPath", db_path)
    other = world.git_init(home / "other")
    remember(project, "Ours")
    remember(other, "Theirs")
    assert (facts(project), facts(other), facts(project, "all")) == (["Ours"], ["Theirs"], ["Ours", "Theirs"])
    assert (project / (db_path or DATABASE).replace("~", str(home))).exists()


def test_another_projects_record_is_changed_in_its_own_database(memory, project, home):
    theirs = remember(world.git_init(home / "other"), "Theirs")
    memory.removal.forget(memory.records.edit(theirs, "Corrected"))
    memory.removal.restore(theirs)
    assert facts(home / "other") == ["Corrected"]
    assert list(project.iterdir()) == []


def test_a_symbolic_link_does_not_lead_into_another_project(memory, project, home):
    remember(world.git_init(home / "other"), "Theirs")
    (project / ".pi").symlink_to(home / "other/.pi")
    with pytest.raises(StoreError, match="symbolic link"):
        memory.records.remember("Ours")
    assert facts(project) == []


def test_switching_it_off_hides_the_records_and_refuses_writes(memory):
    memory.records.remember("One")
    memory.settings.set("workspace.enabled", False)
    assert memory.search.find(Query()).items == memory.records.listed("fact") == []
    with pytest.raises(Refused, match=r"switched off in .*settings\.json"):
        memory.records.remember("Two")
    memory.settings.set("workspace.enabled", True)
    assert [item.text for item in memory.records.listed("fact")] == ["One"]


def make_newer(path):
    sql(path, f"PRAGMA user_version = {len(schema.MIGRATIONS) + 1}")


def make_foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE facts (text)")


def make_foreign_with_a_log(path):
    path.unlink()
    with closing(sqlite3.connect(path.with_name("live"), isolation_level=None)) as theirs:
        theirs.executescript("PRAGMA journal_mode = WAL; CREATE TABLE facts (text)")
        for ending in ("", "-wal"):
            shutil.copy(path.with_name(f"live{ending}"), f"{path}{ending}")


def damage_an_unused_page(path):
    [(page, size)] = sql(
        path, "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'aliases'"
    )
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (make_newer, "newer earmark.*Upgrade"),
        (make_foreign, "another program's.*Move it aside"),
        (make_foreign_with_a_log, "another program's.*Move it aside"),
        (lambda path: path.write_text("not a database " * 100), "damaged.*earmark doctor"),
        (lambda path: os.truncate(path, 6000), "damaged.*earmark doctor"),
        (damage_an_unused_page, "damaged.*earmark doctor"),
    ],
)
def test_an_unusable_database_is_never_written_and_the_notes_go_on(project, spoil, advice):
    remember(project, "One")
    path = project / DATABASE
    spoil(path)
    before = path.read_bytes()
    with Memory(project) as memory:
        decision = memory.records.decide("Notes still work")
        assert decision.id in [item.id for item in memory.search.find(Query("notes")).items]
        for write in (lambda: memory.records.remember("Two"), lambda: memory.removal.forget(decision)):
            with pytest.raises(StoreError, match=f"earmark.sqlite .*{advice}"):
                write()
    assert path.read_bytes() == before
    assert "Notes still work" in (project / "pi.md").read_text()


def test_a_migration_is_atomic_and_keeps_a_copy_first(project, monkeypatch):
    remember(project, "One")
    step = ["ALTER TABLE records ADD COLUMN colour TEXT"]
    monkeypatch.setattr(connection, "MIGRATIONS", (*schema.MIGRATIONS, [*step, "SELECT no_such_column"]))
    with pytest.raises(StoreError):
        remember(project, "Two")
    assert sql(project / DATABASE, "PRAGMA user_version") == [(len(schema.MIGRATIONS),)]

    monkeypatch.setattr(connection, "MIGRATIONS", (*schema.MIGRATIONS, step))
    with Memory(project) as memory:
        assert [item.text for item in memory.records.listed("fact")] == ["One"]
        assert BEFORE_MIGRATION in {copy.series for copy in memory.backend.database.backups.copies()}


def test_a_lock_held_elsewhere_fails_only_the_writes_that_meet_it(memory):
    memory.records.remember("One")
    with memory.backend.table.reading() as ours:
        ours.execute("PRAGMA busy_timeout = 1")
    with closing(sqlite3.connect(memory.backend.workspace.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert len(memory.records.listed("fact")) == 1
        with pytest.raises(Busy):
            memory.records.remember("Two")
    assert memory.records.remember("Two").outcome == "added"


def test_writers_that_race_to_create_it_lose_nothing_and_share_one_key(project):
    gate = threading.Barrier(6)

    def write(name):
        with Memory(project) as memory:
            gate.wait()
            memory.records.remember(f"By {name}", key=name)
            memory.records.remember(f"Last by {name}", key="shared")

    writers = [threading.Thread(target=write, args=(f"w{number}",)) for number in range(6)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    with Memory(project) as memory:
        assert len(memory.records.listed("fact")) == 7
        assert len(memory.records.history(memory.lookup.item("shared"))) == 6


def test_a_session_follows_a_database_that_was_deleted_or_put_back(memory, project, home):
    def listed():
        return sorted(item.text for item in memory.search.find(Query()).items)

    remember(project, "One")
    shutil.copy(project / DATABASE, home / "copy")
    memory.records.remember("Two")
    assert listed() == ["One", "Two"]

    shutil.rmtree(project / ".pi")
    (project / DATABASE).parent.mkdir(parents=True)
    shutil.copy(home / "copy", project / DATABASE)
    # As many changes as before, so only a stamp that knows its history can tell.
    memory.records.remember("Three")
    assert listed() == ["One", "Three"]

    shutil.rmtree(project / ".pi")
    assert listed() == []
    memory.records.remember("Four")
    assert facts(project) == ["Four"]


def test_history_keeps_its_order_when_the_clock_jumps_back(memory, monkeypatch):
    memory.records.remember("first", key="k")
    monkeypatch.setattr(clock, "now", lambda: 1000)
    fact = memory.records.remember("second", key="k").item
    assert [version.text for version in memory.records.history(fact)] == ["second", "first"]
