"""Memory stays out of git through what people do with git, and outlives worktrees and moves."""

import shutil

import pytest

from support.machines import Machine
from support.world import git, git_init


def taken_by_git(folder):
    return git(folder, "ls-files", "--others", "--exclude-standard").split()


@pytest.mark.parametrize("db_path", ["", "memory.db", "var/memory.db"])
@pytest.mark.parametrize("command", ["stash -qu", "clean -fdq", "mv nursery beds"])
def test_memory_stays_private_and_in_place(laptop, command, db_path):
    for name in ("nursery/plan.txt", ".gitignore", "var/.gitignore"):
        (laptop.cwd / name).parent.mkdir(exist_ok=True)
        (laptop.cwd / name).write_text("dist\n")
    git(laptop.cwd, "add", "nursery", ".gitignore")
    git(laptop.cwd, "commit", "-qm", "Plan")
    laptop.set("dbPath", db_path)
    laptop.add("fact", "Pears first.")
    laptop.add("todo", "Label the seedlings", "nursery")

    git(laptop.cwd, *command.split())

    assert set(taken_by_git(laptop.cwd)) <= {"var/.gitignore"}
    assert laptop.texts() == ["Label the seedlings", "Pears first."]
    assert (laptop.cwd / ".gitignore").read_text() == "dist\n"


@pytest.mark.parametrize("folder", [".", "nursery"])
@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "SessionEnd"])
def test_a_hook_adds_the_rule_after_git_init(tmp_path, folder, event):
    machine = Machine(tmp_path / "machine")
    machine.add("todo", "Label the seedlings", folder)
    git_init(machine.cwd)
    machine.run(
        "hook", "claude", stdin=f'{{"hook_event_name": "{event}", "session_id": "s", "prompt": "go"}}'
    )
    assert taken_by_git(machine.cwd) == []


@pytest.mark.parametrize("content", [None, "# The number pi\n"])
def test_a_session_adds_no_rule_where_there_are_no_notes(laptop, content):
    before = (laptop.cwd / ".git/info/exclude").read_text()
    if content:
        laptop.notes.write_text(content)
    with laptop.memory() as memory:
        memory.agent_session.start()
    assert (laptop.cwd / ".git/info/exclude").read_text() == before


@pytest.mark.parametrize("file", [".git/info/exclude", ".gitignore", "tracked"])
def test_the_users_own_exception_is_honoured(laptop, file):
    if file == "tracked":
        file = ".gitignore"
        (laptop.cwd / file).write_text("dist\n")
        git(laptop.cwd, "add", file)
        git(laptop.cwd, "commit", "-qm", "Ignore")
    (laptop.cwd / file).write_text("!/pi.md\n")
    laptop.add("todo", "Share this")
    assert "pi.md" in taken_by_git(laptop.cwd)


def test_notes_in_a_folder_that_only_a_worktree_has_outlive_it(laptop):
    git(laptop.cwd, "worktree", "add", "-q", laptop.home / "side")
    Machine(laptop.home, "side/new/deep").add("todo", "Label the seedlings")
    git(laptop.cwd, "worktree", "remove", "--force", laptop.home / "side")
    assert laptop.texts() == ["Label the seedlings"] and taken_by_git(laptop.cwd) == []


@pytest.mark.parametrize("folder", [".", "new"])
def test_a_worktrees_own_notes_are_named_and_brought_back(laptop, folder):
    laptop.add("todo", "Sharpen the shears")
    git(laptop.cwd, "worktree", "add", "-q", laptop.home / "side")
    side = Machine(laptop.home, f"side/{folder}")
    side.notes.touch()
    side.add("todo", "Label the seedlings")
    git(laptop.cwd, "worktree", "remove", "--force", laptop.home / "side")

    [problem], _ = laptop.doctor()
    assert str(side.notes) in problem.message
    assert laptop.doctor(fix=True)[0] == []
    assert laptop.texts() == ["Label the seedlings", "Sharpen the shears"]
    assert "Label the seedlings" in (laptop.cwd / folder / "pi.md").read_text()


@pytest.mark.parametrize("is_moved", [True, False])
def test_backups_follow_a_move_to_another_disk_but_not_a_copy(laptop, is_moved):
    laptop.add("todo", "Sharpen the shears")
    laptop.add("fact", "Pears first.")
    shutil.copytree(laptop.cwd, laptop.home / "disk/trees", copy_function=shutil.copy)
    if is_moved:
        shutil.rmtree(laptop.cwd)
    there = Machine(laptop.home, "disk/trees")
    git(there.cwd, "clean", "-fdxq")

    assert there.doctor(fix=True)[0] == []
    assert there.texts() == (["Pears first.", "Sharpen the shears"] if is_moved else [])
