"""Which project a folder belongs to."""

import shutil
import unicodedata

import pytest

from earmark.memory import Memory
from earmark.system.project import find_project
from support.projects import add_submodule, briefing, items, remember, texts
from support.sessions import conversation
from support.transcripts import ClaudeSession, OpenCodeDatabase
from support.world import git, git_init


def test_a_dotfiles_repository_claims_only_the_folders_that_it_tracks(home):
    git_init(home)
    for name in ("client-a", "client-b", ".config/editor"):
        (home / name).mkdir(parents=True)
    (home / ".config/editor/init").touch()
    git(home, "add", ".config")
    remember(home / "client-a", "Client A pays 40k", pin=True)
    remember(home / ".config/editor", "The leader key is space")

    assert texts(home / "client-a") == ["Client A pays 40k"]
    assert texts(home / "client-b") == []
    assert texts(home) == ["The leader key is space"]
    assert "40k" not in briefing(home / "client-b") + briefing(home)
    assert "client-a" not in git(home, "status", "--porcelain", "--untracked-files=all")


def test_a_folder_below_a_project_without_git_gets_its_memory(project):
    remember(project, "From the top", pin=True)
    (project / "src/deep").mkdir(parents=True)
    remember(project / "src/deep", "From below")

    assert texts(project) == texts(project / "src") == ["From below", "From the top"]
    assert "From the top" in briefing(project / "src/deep")
    assert list((project / "src/deep").iterdir()) == []


def test_notes_alone_make_a_project_of_a_folder_without_git(project):
    (project / "pi.md").write_text(
        "---\npunched-version: 1\n---\n\n## Tasks & TODO Checklist\n\n- [ ] Sweep\n"
    )
    (project / "src").mkdir()
    assert texts(project / "src", for_model=True) == ["Sweep"]

    remember(project / "src", "From below")
    assert list((project / "src").iterdir()) == []


def test_a_folder_that_has_memory_of_its_own_keeps_it(project):
    remember(project / "client", "The client's")
    remember(project, "The parent's")

    assert texts(project / "client") == ["The client's"]
    assert texts(project) == ["The parent's"]


@pytest.mark.parametrize("is_home", [True, False])
def test_the_home_and_the_like_of_tmp_enclose_no_project(home, tmp_path, is_home):
    top = home if is_home else tmp_path / "shared"
    remember(top, "Said at the top")
    if not is_home:
        top.chmod(0o1777)
    (top / "client").mkdir()

    assert texts(top / "client") == []


@pytest.mark.parametrize("is_absorbed", [True, False])
def test_a_submodule_and_its_worktree_get_the_enclosing_projects_memory(project, home, is_absorbed):
    git_init(project)
    module = add_submodule(project, "libs/parser", is_absorbed=is_absorbed)
    git(module, "worktree", "add", "-q", home / "tree")
    remember(project, "Of the whole")
    remember(module, "Of the module")
    fact = remember(home / "tree", "Of its worktree")
    with Memory(home / "tree") as memory:
        memory.notes.add("todo", "Noted in the worktree")

    everything = ["Noted in the worktree", "Of its worktree", "Of the module", "Of the whole"]
    assert texts(project) == texts(module) == texts(home / "tree") == everything
    assert fact.cwd == str(module)
    assert "Noted in the worktree" in (module / "pi.md").read_text()
    assert git(module, "status", "--porcelain") == ""


def test_cited_files_are_the_same_in_a_submodules_worktree_and_in_the_main_checkout(project, home):
    module, tree = add_submodule(git_init(project), "libs/parser"), home / "tree"
    git(module, "worktree", "add", "-q", tree)
    for folder in (project, module, tree):
        (folder / "rules.txt").write_text("Of the whole" if folder == project else "Of the module")
    remember(project, "Releases are cut on Mondays", files=["rules.txt"])
    fact = remember(tree, "Tabs are never parsed", files=["rules.txt"])

    assert list(fact.details["files"]) == ["libs/parser/rules.txt"]
    assert [item.text for folder in (project, tree) for item in items(folder) if item.stale] == []

    (tree / "rules.txt").write_text("Changed")
    assert [item.text for item in items(tree) if item.stale] == ["Tabs are never parsed"]
    assert [item.text for item in items(project) if item.stale] == []


def test_a_repository_inside_another_is_a_project_of_its_own(project):
    remember(git_init(project), "Outer")
    remember(git_init(project / "clone"), "Inner")

    assert texts(project) == ["Outer"]
    assert texts(project / "clone") == ["Inner"]


def test_a_worktree_finds_its_main_checkout_by_core_worktree(project, home):
    git(project, "init", "-q", "--separate-git-dir", home / "store")
    git(project, "config", "core.worktree", project)
    git(project, "commit", "-q", "--allow-empty", "-m", "Start")
    git(project, "worktree", "add", "-q", home / "tree")

    assert find_project(home / "tree").root == project


@pytest.mark.parametrize(("on_disk", "recorded"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_both_spellings_of_a_name_are_one_folder(home, on_disk, recorded):
    folder = git_init(home / unicodedata.normalize(on_disk, "Büro/café"))
    (folder / "src").mkdir()
    other = home / unicodedata.normalize(recorded, "Büro/café")
    session = ClaudeSession(other / "src")
    session.exchange("Tidy it", "Tidied")
    session.edit(other / "src/app.py", "old", "new")
    remember(other, "Through the other spelling")

    assert texts(folder / "src", "cwd", kinds=("message",)) == ["Tidied", "Tidy it"]
    assert texts(folder, kinds=("edit",)) == ["src/app.py\nnew"]
    assert texts(folder, "all", kinds=("fact",)) == ["Through the other spelling"]
    with Memory(folder) as memory:
        memory.removal.hide_directory(folder)
    assert texts(folder, "all", kinds=("message",)) == []


def test_two_folders_that_differ_only_in_spelling_stay_apart(home):
    composed, decomposed = (home / unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
    composed.mkdir()
    if decomposed.exists():
        pytest.skip("this disk takes the two for one")
    decomposed.mkdir()
    remember(composed, "Composed")
    conversation(composed, "Said there")

    assert texts(decomposed, kinds=("fact", "message")) == []


def test_an_agents_folder_is_remembered_once_seen(project, home, monkeypatch):
    ClaudeSession(project, root=home / "claude").exchange("To Claude", "Yes")
    conversation(project, "To pi", folder=home / "pi/sessions/app")
    database = OpenCodeDatabase(home / "own.db")
    database.session("one", project)
    database.say_1x("one", "user", {"type": "text", "text": "To OpenCode"})
    with monkeypatch.context() as shell:
        shell.setenv("OPENCODE_DB", str(home / "own.db"))
        shell.setenv("CLAUDE_CONFIG_DIR", str(home / "claude"))
        shell.setenv("PI_CODING_AGENT_DIR", str(home / "pi"))
        seen = texts(project, kinds=("message",))

    assert texts(project, kinds=("message",)) == seen == ["To Claude", "To OpenCode", "To pi", "Yes"]


def test_an_agents_folder_outlasts_the_cache_after_a_write(project, home, paths, monkeypatch):
    ClaudeSession(project, root=home / "claude").exchange("To Claude", "Yes")
    with monkeypatch.context() as shell:
        shell.setenv("CLAUDE_CONFIG_DIR", str(home / "claude"))
        texts(project, kinds=("message",))
    remember(project, "Written after")
    shutil.rmtree(paths.cache)

    assert texts(project, kinds=("message",)) == ["To Claude", "Yes"]
