import pytest

from earmark.system.tracked import is_tracked
from support.world import git, git_init, write


def add(folder, name, *options):
    path = write(folder / name, "text")
    git(folder, "add", *options, name)
    return path


@pytest.mark.parametrize("layout", ["--index-version=2", "--index-version=4", "--split-index"])
def test_only_the_very_path_counts_in_every_layout_of_the_index(project, layout):
    git_init(project)
    tracked = [add(project, name) for name in ("docs/pi.md", "api.md", "pi.md.local", "résumé/pi.md")]
    git(project, "update-index", *layout.split("="))
    (project / "pi.md").write_text("mine")
    assert all(map(is_tracked, tracked))
    assert not is_tracked(project / "pi.md")


def test_the_answer_follows_the_index(project):
    (project / "pi.md").touch()
    assert not is_tracked(project / "pi.md")
    git_init(project)
    assert is_tracked(add(project, "pi.md", "--intent-to-add"))
    git(project, "rm", "--cached", "pi.md")
    assert not is_tracked(project / "pi.md")


def test_a_linked_folder_does_not_hide_a_tracked_file(project):
    add(git_init(project), "assets/memory/earmark.sqlite")
    (project / ".pi").symlink_to("assets")
    assert is_tracked(project / ".pi/memory/earmark.sqlite")


def test_a_worktree_has_an_index_of_its_own(project, home):
    git(git_init(project), "worktree", "add", "-q", home / "side")
    (project / "pi.md").touch()
    assert is_tracked(add(home / "side", "pi.md"))
    assert not is_tracked(project / "pi.md")


def test_case_is_ignored_where_the_file_system_ignores_it(project):
    add(git_init(project), "PI.md")
    (project / "pi.md").touch()
    (project / ".GIT").touch(exist_ok=True)
    assert is_tracked(project / "pi.md")


def test_an_index_that_cannot_be_understood_counts_as_tracking(project):
    (git_init(project) / ".git/index").write_bytes(b"not an index, and not short either" * 2)
    (project / "pi.md").touch()
    assert is_tracked(project / "pi.md")
