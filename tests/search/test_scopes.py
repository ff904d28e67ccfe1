import shutil

from earmark import clock
from earmark.memory import Memory
from earmark.search.query import Query
from support import projects
from support.sessions import START, conversation
from support.transcripts import CodexThread
from support.world import git, git_init


def texts(directory, scope, **options):
    return projects.texts(directory, scope, kinds=(), **options)


def test_each_scope_keeps_its_own(project, home):
    git_init(project)
    git(project, "worktree", "add", "-q", home / "tree")
    git_init(project / "nested")
    conversation(project, "older")
    conversation(f"/{project}/./sub/../", "newest", time=START + clock.DAY)
    for directory in (project / "sub", home / "tree", project / "nested", home / "app2"):
        conversation(directory, directory.name)
    assert texts(project, "session") == ["newest"]
    assert texts(project, "cwd") == ["newest", "older"]
    assert texts(project, "project") == texts(home / "tree", "project") == ["newest", "older", "sub", "tree"]
    assert len(texts(project, "all")) == 6
    git(project, "worktree", "remove", home / "tree")
    assert "tree" in texts(project, "project")


def test_a_renamed_project_keeps_its_conversations_and_a_new_one_at_its_path_takes_over(project, home):
    git_init(project)
    conversation(project, "said before")
    assert texts(project, "cwd") == ["said before"]
    project.rename(home / "renamed")
    assert texts(home / "renamed", "cwd") == ["said before"]
    shutil.copytree(home / "renamed", home / "copy")
    assert texts(home / "copy", "project") == []


def test_notes_and_records_of_other_projects_show_only_in_all(project, home):
    git_init(project)
    (project / "docs").mkdir()
    for directory, text in ((project / "docs", "ours"), (git_init(home / "other"), "theirs")):
        with Memory(directory) as memory:
            memory.records.remember(f"{text} fact")
            memory.notes.add("todo", f"{text} todo")
    assert texts(project, "cwd") == ["ours fact"]
    assert texts(project, "project") == ["ours fact", "ours todo"]
    assert len(texts(project, "all")) == 4
    assert texts(project, "all", for_model=True) == ["ours fact", "ours todo"]
    shutil.rmtree(home / "other")
    assert len(texts(project, "all")) == 2


def test_a_pi_md_is_found_in_a_subfolder_where_nothing_ever_ran(project):
    git_init(project)
    with Memory(project) as memory:
        memory.notes.add("todo", "moved along")
    (project / "a/b").mkdir(parents=True)
    (project / "pi.md").rename(project / "a/b/pi.md")
    assert texts(project, "cwd") == []
    assert texts(project, "project") == ["moved along"]


def test_a_model_reads_transcripts_only_when_allowed_and_never_saved_messages(memory, project, home):
    session = conversation(project, "question", "answer")
    conversation(home / "other", "elsewhere")
    conversation(project / "own-project", "below")
    memory.saving.save(memory.saving.latest_answer())
    assert texts(project, "all", for_model=True) == []
    memory.settings.set("history.modelSearch", True)
    assert texts(project, "all", for_model=True) == ["answer", "question"]
    session.path.unlink()
    assert texts(project, "all", for_model=True) == []


def test_looking_creates_nothing_in_the_project(project):
    git_init(project)
    for scope in ("cwd", "project", "all", "session"):
        assert texts(project, scope) == []
    assert git(project, "status", "--ignored", "--porcelain") == ""


def test_searches_can_share_one_look_at_the_records(memory):
    def facts():
        return len(memory.search.find(Query(kinds=("fact",))).items)

    with memory.search.checking_once():
        assert facts() == 0
        memory.records.remember("Stored meanwhile.")
        assert facts() == 0
    assert facts() == 1


def test_a_link_at_a_projects_old_path_is_the_project(project, home):
    git_init(project)
    conversation(project, "said before")
    assert texts(project, "cwd") == ["said before"]
    project.rename(home / "moved")
    project.symlink_to(home / "moved")
    assert texts(home / "moved", "cwd") == texts(home / "moved", "project") == ["said before"]


def test_a_project_is_known_by_a_link_and_by_its_wsl_spelling(project, home):
    git_init(project)
    (home / "link").symlink_to(project)
    conversation(home / "link", "through a link")
    conversation("\\\\wsl.localhost\\Ubuntu" + str(project).replace("/", "\\"), "from Windows")
    assert texts(project, "cwd") == texts(project, "project") == ["from Windows", "through a link"]
    with Memory(project) as memory:
        memory.removal.hide_directory(project)
    assert texts(project, "all") == []


def test_a_removed_worktree_is_known_by_the_commit_at_which_it_began(project, home):
    git_init(project)
    for name, commit in (("ours", git(project, "rev-parse", "HEAD").strip()), ("theirs", "ab" * 20)):
        thread = CodexThread(home / name)
        thread.path.write_text(
            thread.path.read_text().replace('"branch":"main"', f'"commit_hash":"{commit}"')
        )
        thread.user(name)
    for _ in ("asked of git", "remembered"):
        assert texts(project, "project") == ["ours"]


def test_a_renamed_folder_outside_git_is_known_by_its_records(project, home):
    conversation(project, "said before")
    with Memory(project) as memory:
        memory.records.remember("kept")
    project.rename(home / "renamed")
    shutil.copytree(home / "renamed", home / "copy")
    assert texts(home / "renamed", "project") == ["kept", "said before"]
    assert texts(home / "copy", "project") == ["kept"]
