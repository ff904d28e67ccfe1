"""Where notes may be kept, keeping them out of git, many writers, and forgetting them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from earmark.arguments import SessionUpdate
from earmark.errors import Busy, Refused
from earmark.memory import Memory
from earmark.search.query import Query
from earmark.system import files
from support.doors import ask, run
from support.notes import TIDY, read_as_original
from support.world import files_holding, git, git_init


def untracked(folder):
    return git(folder, "status", "--porcelain", "-z", "-uall").replace("?? ", "").split("\0")[:-1]


def add_todo(folder):
    with Memory(folder) as memory:
        memory.notes.add("todo", "x")
        return memory.notes.take_notices()


def test_any_command_that_changes_the_exclude_file_says_so(project):
    exclude = git_init(project) / ".git/info/exclude"
    (project / "pi.md").write_text("## Tasks & TODO Checklist\n- [ ] Paint the shed\n")
    (todo,) = ask("todo")
    edited = run("record", "edit", todo["id"], "Paint the fence")
    assert "pi.md" in exclude.read_text().split()
    assert f"Added pi.md to {exclude}." in edited.stderr


def test_the_first_write_adds_the_originals_lines_to_the_exclude_file_once(project):
    exclude = git_init(project) / ".git/info/exclude"
    exclude.write_bytes(b"sub/pi.md\r\npi.md.local")
    assert add_todo(project) == [f"Added pi.md to {exclude}.", f"Created {project}/pi.md."]
    assert add_todo(project) == []
    assert [line for line in exclude.read_bytes().decode().split("\r\n") if not line.startswith("#")] == [
        *("sub/pi.md", "pi.md.local", "pi.md", ".punched-memory.json", ".punched-memory/", "*.earmark-*.tmp"),
        *("/.pi/memory/earmark.sqlite*", ""),
    ]
    assert not (project / ".gitignore").exists()


@pytest.mark.parametrize(("folder", "name"), [("", "#notes [1].md"), ("a b/[x]*", "pi.md"), ("sub", "!n.md")])
def test_any_name_in_any_subfolder_is_ignored(memory, project, folder, name):
    git_init(project)
    memory.settings.set("filename", name)
    (project / folder).mkdir(parents=True, exist_ok=True)
    add_todo(project / folder)
    assert (project / folder / name).exists()
    assert untracked(project) == []


@pytest.mark.parametrize("rules", ["*.md\n", "/pi.md\n", "pi.md\n!pi.md\n"])
def test_gitignore_is_left_alone_when_it_has_decided_already(project, rules):
    git_init(project)
    (project / ".gitignore").write_text(rules)
    add_todo(project)
    assert (project / ".gitignore").read_text() == rules


def test_a_rule_that_a_later_one_takes_back_does_not_count(project):
    git_init(project)
    (project / ".gitignore").write_text("pi.md\n!*.md\n")
    add_todo(project)
    assert untracked(project) == [".gitignore"]


def test_the_guard_can_be_switched_off_and_only_warns_when_it_fails(memory, project):
    git_init(project)
    exclude = project / ".git/info/exclude"
    exclude.unlink()
    exclude.mkdir()
    assert "not a regular file" in add_todo(project)[0]
    exclude.rmdir()
    memory.settings.set("autoGitignore", False)
    add_todo(project)
    assert untracked(project) == ["pi.md"]


def test_a_worktree_uses_the_main_checkouts_notes_unless_it_has_its_own(project, home):
    git_init(project)
    worktree = home / "tree"
    git(project, "worktree", "add", "-q", worktree)
    add_todo(worktree)
    assert (untracked(project), untracked(worktree)) == ([], [])
    assert "- [ ] x" in (project / "pi.md").read_text()
    (worktree / "pi.md").write_text(TIDY)
    add_todo(worktree)
    assert "- [ ] x" in (worktree / "pi.md").read_text()
    assert untracked(worktree) == []


@pytest.mark.parametrize(
    "name", ["../pi.md", "sub/pi.md", "sub\\pi.md", " .. ", ".", ".gitignore", "a\0b", "ABSOLUTE"]
)
def test_a_name_that_escapes_switches_notes_off(project, home, name):
    settings = project / ".punched-memory.json"
    settings.write_text(json.dumps({"filename": name.replace("ABSOLUTE", str(home / "out.md"))}))
    with Memory(project) as memory:
        assert "plain file name" in memory.notes.why_off and str(settings) in memory.notes.why_off
        with pytest.raises(Refused, match="Notes are off"):
            memory.notes.add("todo", "x")
    assert os.listdir(project) == [settings.name] and not list(home.glob("*.md"))


def test_a_blank_name_means_pi_md(memory, project):
    memory.settings.set("filename", "  ")
    assert memory.notes.path == project / "pi.md"


def test_notes_are_off_in_the_root_folder():
    with Memory(Path("/")) as memory:
        assert memory.notes.path is None and "root folder" in memory.notes.why_off


WRITER = """
import sys
from earmark.memory import Memory
from earmark.arguments import SessionUpdate
name = sys.argv[1]
with Memory() as memory:
    print(flush=True), input()
    for n in range(4):
        todo = memory.notes.add("todo", f"todo {name}{n}")
        memory.notes.add_decision(f"decision {name}{n}")
        memory.notes.log.update(name, SessionUpdate(notes=[f"note {name}{n}"]))
    memory.notes.set_done(todo.id)
"""


def test_eight_processes_write_at_once_and_nothing_is_lost(notes, project, file):
    git_init(project)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], **pipes) for name in "abcdefgh"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [writer.communicate() and writer.returncode for writer in writers] == [0] * 8
    marks = sorted(f"{name}{n}" for name in "abcdefgh" for n in range(4))
    read = read_as_original(file.read_text())
    assert sorted(text for _, text in read.todos) == [f"todo {mark}" for mark in marks]
    assert sorted(text for box, text in read.todos if box == "x") == [f"todo {name}3" for name in "abcdefgh"]
    assert sorted(decision.title for decision in read.decisions) == [f"decision {mark}" for mark in marks]
    assert sorted(note for s in notes.log.sessions() for note in s.details["notes"]) == [
        f"note {m}" for m in marks
    ]
    assert (project / ".git/info/exclude").read_text().splitlines().count("pi.md") == 1


@pytest.mark.parametrize("saves", [1, 99])
def test_an_editors_save_during_a_write_is_never_lost(notes, tidy, monkeypatch, saves):
    replace_file, saved = files.replace_file, []

    def with_an_editor(path, *arguments, **options):
        if path == tidy and len(saved) < saves:
            saved.append(f"typed {len(saved)}")
            tidy.write_text(tidy.read_text() + f"## Mine\n{saved[-1]}\n")
        replace_file(path, *arguments, **options)

    monkeypatch.setattr(files, "replace_file", with_an_editor)
    if saves == 1:
        notes.add("todo", "ours")
    else:
        with pytest.raises(Busy, match="another program"):
            notes.add("todo", "ours")
    assert tidy.read_text().count("- [ ] ours") == (saves == 1)
    assert all(line in tidy.read_text() for line in saved)


def test_forgetting_leaves_the_text_in_none_of_our_files(memory, notes, tidy, project, home):
    memory.settings.set("maxSessionHistory", 1)
    fact = memory.records.remember("the harbour opens at six").item
    decision = notes.add_decision("Paint her vermilion")
    memory.records.edit(decision, "Paint her chartreuse")
    memory.removal.forget(notes.add("todo", "order the turpentine"))
    notes.log.update("later", SessionUpdate("aquamarine"))
    assert memory.search.find(Query("chartreuse")).items
    memory.removal.erase_notes()
    assert not tidy.exists()
    for word in ("vermilion", "chartreuse", "turpentine", "aquamarine", "Winter is missing", "bicycles"):
        assert files_holding(word, home) == [], word
    assert os.listdir(project) == [".pi"]
    assert memory.lookup.item(fact.id).text == fact.text
