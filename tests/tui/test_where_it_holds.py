"""The Memory view says where a record holds."""

from earmark.memory import Memory
from support import world


def test_a_global_record_is_shown_as_such_and_its_deletion_is_undone(opened, memory):
    memory.records.remember("The shell is zsh", is_global=True)
    ui = opened(view="memory")
    assert "[global] The shell is zsh" in ui.screen

    ui.press("ctrl+d", "y")
    assert memory.records.listed("fact") == []

    ui.press("ctrl+z")
    assert [item.is_global for item in memory.records.listed("fact")] == [True]


def test_an_unmerged_branch_is_named_in_the_row_and_the_preview(opened, project, home):
    world.git_init(project)
    world.git(project, "worktree", "add", "-b", "try-x", home / "try")
    world.git(home / "try", "commit", "--allow-empty", "-m", "Try")
    with Memory(home / "try") as there:
        there.records.remember("Run make fast")

    ui = opened(view="memory")

    assert "[try-x] Run make fast" in ui.screen
    assert "From the branch try-x" in ui.screen
