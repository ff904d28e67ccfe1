"""What follows a project that is moved, restored or put under git."""

import io
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from earmark.errors import Refused
from earmark.memory import Memory
from earmark_agent.mcp import Server
from support.doors import rpc
from support.host import StandIn
from support.picker import Driver
from support.projects import add_submodule, briefing, contents, doctor, items, remember, rename, texts
from support.sessions import conversation
from support.world import earmark, files_holding, git, git_init, wait_until

DATABASE = ".pi/memory/earmark.sqlite"


def move_with_a_link(folder):
    moved = rename(folder)
    folder.symlink_to(moved)
    return moved


def move_to_another_disk(folder):
    shutil.copytree(folder, folder.with_name("elsewhere"), copy_function=shutil.copy)
    shutil.rmtree(folder)
    return folder.with_name("elsewhere")


def move_and_reuse_the_inode(folder):
    """A file system may give a new folder the inode of one that was just removed."""
    moved = shutil.copytree(folder, folder.with_name("elsewhere"), copy_function=shutil.copy)
    for child in filter(Path.is_dir, list(folder.iterdir())):
        shutil.rmtree(child)
    return moved


def restore(folder):
    return move_to_another_disk(folder).rename(folder)


def replace_by_a_copy(folder):
    aside = folder.rename(folder.parent.parent.parent / "aside")
    return shutil.copytree(aside, folder)


def put_under_git(folder):
    git(folder, "init", "-q")
    return folder


def put_parent_under_git(folder):
    git_init(folder.parent)
    return folder


MOVES = [rename, move_with_a_link, move_to_another_disk, restore]
CHANGES = [(change, has_git) for change in MOVES for has_git in (False, True)]
CHANGES += [(put_under_git, False), (put_parent_under_git, False)]


@pytest.fixture
def folder(home):
    (home / "work/shop").mkdir(parents=True)
    return home / "work/shop"


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    return str(tmp_path / "remote.git")


def sync(folder, remote=None):
    with Memory(folder) as memory:
        job = memory.transfer.sync(remote, None)
        job.run()
        return job


@pytest.mark.parametrize(("change", "has_git"), CHANGES)
def test_everything_follows_a_change_once(folder, home, remote, change, has_git):
    if has_git:
        git_init(folder)
    conversation(folder, "Said before")
    fact = remember(folder, "The till is in the cellar", pin=True)
    with Memory(folder) as memory:
        memory.notes.add("todo", "Oil the till")
        memory.trust.set(True)
    sync(folder, remote)
    before = texts(folder)
    assert {"Oil the till", "The till is in the cellar"} <= set(before)

    folder = change(folder)
    untouched = contents(home / "work")
    assert texts(folder) == texts(folder, "all") == before
    assert texts(folder, "cwd", kinds=("message",)) == ["Said before"]
    assert "cellar" in briefing(folder)
    assert contents(home / "work") == untouched

    remember(folder, "Written after")
    assert texts(folder, "all") == [*before, "Written after"]
    assert texts(folder, kinds=("message",)) == ["Said before"]
    assert len(list((home / "work").glob(f"**/{DATABASE}"))) == 1
    assert doctor(folder) == []
    assert sync(folder).remote == remote
    assert texts(folder) == [*before, "Written after"]
    with Memory(folder) as memory:
        assert memory.trust.is_given == (change is not put_parent_under_git)
        memory.removal.purge(memory.lookup.item(fact.id))
    assert files_holding("in the cellar", home) == []


def test_git_init_above_two_projects_joins_them_with_pins_citations_and_plans(folder):
    other = folder.with_name("farm")
    (folder / "till.py").write_text("old")
    remember(folder, "The till is old", files=["till.py"], key="age")
    remember(other, "The barn is older", key="age")
    with Memory(folder) as memory:
        todo = memory.notes.add("todo", "Oil the till")
        memory.records.pin(todo, True)
        memory.plans.create("Reopen", tasks=["Sweep"])
    top = git_init(folder.parent)
    assert not any("cannot be used" in message for message in doctor(top))

    for _ in ("before a write", "after one"):
        found = {item.text: item for item in items(top)}
        assert {"Oil the till", "The barn is older", "The till is old", "Reopen", "Sweep"} <= set(found)
        assert found["Oil the till"].pinned
        assert list(found["The till is old"].details["files"]) == ["shop/till.py"]
        assert not found["The till is old"].stale
        with Memory(top) as memory:
            assert memory.lookup.item(todo.id).text == "Oil the till"
            assert memory.plans.active().item.text == "Reopen"
        remember(top, "Written after")
    assert not (folder / ".pi").exists()


def test_writers_that_start_together_bring_the_records_over_once(folder):
    remember(folder, "Stored before")
    top = git_init(folder.parent)
    new = [f"Written by writer {number}" for number in range(4)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda text: earmark("remember", text, cwd=top), new))

    assert texts(top, "all") == ["Stored before", *new]
    assert not (folder / ".pi").exists()


def test_a_subfolders_pins_outlive_git_init(folder):
    remember(folder, "At the top")
    (folder / "docs").mkdir()
    with Memory(folder / "docs") as memory:
        memory.records.pin(memory.notes.add("todo", "Proofread"), True)
    git_init(folder)
    remember(folder, "Written after")

    assert [item.pinned for item in items(folder, kinds=("todo",))] == [True]


def test_git_init_in_a_folder_of_a_project_without_git_takes_its_records_along(folder, home):
    remember(folder.parent, "The parent's")
    fact = remember(folder, "The shop's own secret")
    git_init(folder)
    assert texts(folder) == ["The shop's own secret"]

    with Memory(folder) as memory:
        memory.records.remember("Written after")
    assert texts(folder.parent) == ["The parent's"]
    assert texts(folder, "all") == ["The parent's", "The shop's own secret", "Written after"]
    with Memory(folder) as memory:
        memory.removal.purge(fact)
    assert files_holding("own secret", home) == []


def test_a_repository_that_becomes_a_submodule_brings_its_records(folder):
    remember(git_init(folder), "The module's")
    top = git_init(folder.parent)
    remember(top, "The whole's")
    add_submodule(top, "shop")

    assert texts(top) == texts(top, "all") == ["The module's", "The whole's"]
    assert doctor(top, fix=True) == []
    assert texts(top) == ["The module's", "The whole's"]
    assert not (folder / DATABASE).exists()


def test_doctor_finds_a_project_that_was_moved_into_another(folder, project):
    remember(folder, "Moved in")
    folder.rename(git_init(project) / "shop")

    assert any(f"shop/{DATABASE} holds records" in message for message in doctor(project))
    doctor(project, fix=True)
    assert texts(project, "all") == ["Moved in"]


def test_a_damaged_database_below_does_not_stop_the_project(folder):
    remember(folder, "Lost to damage")
    (folder / DATABASE).write_bytes(b"no database" * 100)
    top = git_init(folder.parent)
    remember(top, "Written after")

    assert texts(top) == ["Written after"]
    assert any(str(folder / DATABASE) in message for message in doctor(top, fix=True))
    assert (folder / DATABASE).read_bytes() == b"no database" * 100


def test_a_database_that_git_tracks_is_not_taken_in(folder):
    remember(folder, "A stranger's", pin=True)
    top = git_init(folder.parent)
    git(top, "add", "--force", f"shop/{DATABASE}")
    remember(top, "Ours")

    assert texts(top) == ["Ours"]
    assert (folder / DATABASE).exists()


def test_records_outside_the_project_follow_git_init(folder, memory):
    memory.settings.set("workspace.dbPath", "~/memory/all.db")
    memory.records.remember("The first project's")
    remember(folder, "The shop's")
    git_init(folder)
    remember(folder, "Written after")

    assert texts(folder) == ["The shop's", "Written after"]
    assert len(texts(folder, "all")) == 3


@pytest.mark.parametrize("has_git", [False, True])
def test_a_copy_that_was_used_beside_its_original_inherits_nothing(folder, remote, has_git):
    if has_git:
        git_init(folder)
    conversation(folder, "Said in the original")
    remember(folder, "In both")
    sync(folder, remote)
    copy = shutil.copytree(folder, folder.with_name("copy"))
    remember(copy, "In the copy")
    shutil.rmtree(folder)

    assert texts(copy, kinds=("message",)) == []
    with pytest.raises(Refused, match="Name a git remote"):
        sync(copy)


def test_a_new_folder_at_the_old_path_gets_neither_records_nor_the_remote(folder, remote):
    remember(folder, "The first client's")
    sync(folder, remote)
    moved = rename(folder)
    remember(folder, "The second client's")
    conversation(folder, "Said to the second")

    with pytest.raises(Refused, match="Name a git remote"):
        sync(folder)
    assert sync(moved).remote == remote
    assert texts(folder) == ["The second client's"]
    assert texts(moved, kinds=("fact", "message")) == ["The first client's"]


@pytest.mark.parametrize("is_written_to", [False, True])
def test_a_new_folder_with_the_old_ones_inode_does_not_get_its_remote(folder, remote, is_written_to):
    remember(folder, "The first client's")
    sync(folder, remote)
    move_and_reuse_the_inode(folder)
    (folder / "contract.txt").touch()
    if is_written_to:
        remember(folder, "The second client's")

    with pytest.raises(Refused, match="Name a git remote"):
        sync(folder)


def test_a_folder_that_only_lost_its_database_keeps_its_remote(folder, remote):
    (folder / "contract.txt").touch()
    remember(folder, "Stored before")
    sync(folder, remote)
    shutil.rmtree(folder / ".pi")
    sync(folder)

    assert texts(folder) == ["Stored before"]


def trust(folder, is_given=True):
    with Memory(folder) as memory:
        memory.trust.set(is_given)


def is_trusted(folder):
    with Memory(folder) as memory:
        return memory.trust.is_given


@pytest.mark.parametrize("is_trusted_first", [True, False])
def test_trust_outside_git_does_not_pass_to_another_folder_at_the_same_path(folder, is_trusted_first):
    if is_trusted_first:
        trust(folder)
    remember(folder, "The first client's")
    if not is_trusted_first:
        trust(folder)
    assert is_trusted(folder)

    shutil.rmtree(folder)
    folder.mkdir()
    assert not is_trusted(folder)
    remember(folder, "The second client's")
    assert not is_trusted(folder)


@pytest.mark.parametrize("change", [*MOVES, replace_by_a_copy, put_under_git])
def test_trust_outside_git_follows_its_folder_and_can_be_taken_back(folder, change):
    remember(folder, "Stored before")
    trust(folder)
    changed = change(folder)
    assert is_trusted(changed)

    trust(changed, False)
    assert not is_trusted(changed)


def test_trusted_notes_that_git_tracks_take_the_first_write_after_a_move(folder):
    with Memory(git_init(folder)) as memory:
        memory.notes.add("todo", "Oil the till")
        memory.trust.set(True)
    git(folder, "add", "--force", "pi.md")
    moved = move_to_another_disk(folder)
    with Memory(moved) as memory:
        memory.notes.add("todo", "Written after")

    assert "Written after" in (moved / "pi.md").read_text()


@pytest.mark.parametrize(
    "change", [*MOVES[:2], restore, replace_by_a_copy, put_under_git, put_parent_under_git]
)
def test_a_running_mcp_server_notices(folder, home, monkeypatch, change):
    monkeypatch.chdir(folder)
    places = [folder]

    class Requests:
        def __init__(self):
            self.lines = self.script()

        def readline(self, limit):
            return next(self.lines, b"")

        def script(self):
            yield rpc("tools/call", name="memory_remember", arguments={"text": "Stored before"})
            places.append(change(folder))
            yield rpc("tools/call", name="memory_remember", arguments={"text": "Stored after"})
            yield rpc("tools/call", name="memory_search", arguments={"query": "stored"})

    responses = io.BytesIO()
    Server().serve(Requests(), responses)

    found = json.loads(responses.getvalue().splitlines()[-1])["result"]["content"][0]["text"]
    assert (found.count("Stored before"), found.count("Stored after")) == (1, 1)
    assert texts(places[-1], "all") == ["Stored after", "Stored before"]
    assert len(list(home.glob(f"**/{DATABASE}"))) == 1


@pytest.mark.parametrize("change", [rename, put_parent_under_git])
def test_pis_bridge_notices(folder, home, monkeypatch, change):
    monkeypatch.chdir(folder)
    with StandIn(folder) as pi:
        pi.command("/memory add Stored before")
        folder = change(folder)
        pi.command("/memory add Stored after")
        pi.command("/plan new Reopen")
        pi.tool("punched_todo", action="add", text="Oil the till")

    assert texts(folder, kinds=("fact", "plan", "todo")) == [
        "Oil the till",
        "Reopen",
        "Stored after",
        "Stored before",
    ]
    assert len(list(home.glob(f"**/{DATABASE}"))) == 1


def test_an_open_picker_notices(folder, monkeypatch):
    monkeypatch.chdir(folder)
    remember(folder, "Stored before")
    with Memory() as memory, closing(Driver(memory, query="stored")) as picker:
        remember(rename(folder), "Stored after")
        wait_until(lambda: picker.step() or "Stored after" in picker.screen, lambda: picker.screen)


def test_doctor_lists_the_backups_of_projects_that_are_gone_but_not_of_moved_ones(folder, project, paths):
    other = git_init(folder.with_name("farm"))
    remember(folder, "Deleted")
    remember(other, "Moved")
    shutil.rmtree(folder)
    texts(rename(other))

    [message] = doctor(project)
    assert f"{folder} is gone" in message
    assert str(paths.data / "backups") in message


@pytest.mark.parametrize("has_git", [False, True])
@pytest.mark.parametrize("change", [rename, move_to_another_disk, move_and_reuse_the_inode])
def test_backups_go_with_a_project_whose_path_another_has_taken(folder, home, change, has_git):
    if has_git:
        git_init(folder)
    fact = remember(folder, "Pays 40k")
    moved = change(folder)
    remember(folder, "The second client's")
    doctor(folder, fix=True)
    with Memory(moved) as memory:
        memory.removal.purge(memory.lookup.item(fact.id))

    assert texts(folder) == ["The second client's"]
    assert files_holding("Pays 40k", home) == []


def test_the_remote_follows_although_a_repository_stands_at_the_old_path(folder, remote):
    remember(folder, "Stored before")
    sync(folder, remote)
    moved = rename(folder)
    folder.mkdir()
    git_init(folder)

    assert sync(moved).remote == remote


def test_a_lost_database_is_restored_although_a_copy_of_the_project_has_it(folder):
    remember(folder, "Stored before")
    (folder / "docs").mkdir()
    with Memory(folder / "docs") as memory:
        memory.notes.add("todo", "Proofread")
    shutil.copytree(folder, folder.with_name("copy"))
    shutil.rmtree(folder / ".pi")
    doctor(folder, fix=True)

    assert texts(folder) == ["Proofread", "Stored before"]
    assert not (folder / "pi.md").exists()


@pytest.mark.parametrize("has_link", [False, True])
def test_a_project_that_is_moved_into_a_new_repository_is_found_at_once(folder, project, has_link):
    remember(folder, "Moved in")
    moved = folder.rename(git_init(project) / ("linked" if has_link else "shop"))
    if has_link:
        folder.symlink_to(moved)

    assert texts(project, for_model=True) == ["Moved in"]


@pytest.mark.parametrize("has_git", [False, True])
def test_records_outside_the_project_follow_a_rename(folder, memory, has_git):
    memory.settings.set("workspace.dbPath", "~/memory/all.db")
    if has_git:
        git_init(folder)
    remember(folder, "The shop's")
    moved = rename(folder)
    (moved / "src").mkdir()
    assert texts(moved / "src") == ["The shop's"]

    remember(moved, "Written after")
    remember(folder, "The second client's")
    assert texts(moved) == ["The shop's", "Written after"]
    assert texts(folder) == ["The second client's"]


def test_backups_from_before_folders_had_marks_do_not_pass_to_a_new_folder(folder, home, paths):
    fact = remember(folder, "Pays 40k")
    with closing(sqlite3.connect(paths.data / "personal.sqlite")) as personal, personal:
        personal.execute("UPDATE directories SET fingerprint = NULL")
    shutil.rmtree(paths.cache)
    moved = rename(folder)
    folder.mkdir()
    doctor(folder, fix=True)
    remember(folder, "The second client's")
    doctor(folder, fix=True)
    with Memory(moved) as memory:
        memory.removal.purge(fact)

    assert texts(folder) == ["The second client's"]
    assert files_holding("Pays 40k", home) == []


def test_an_entry_that_was_indexed_before_git_init_above_it_can_be_purged(folder, home):
    with Memory(folder) as memory:
        memory.notes.add("todo", "Oil the till")
    items(folder)
    top = git_init(folder.parent)
    [todo] = items(top)
    with Memory(top) as memory:
        memory.removal.purge(todo)

    assert files_holding("Oil the till", home) == []
