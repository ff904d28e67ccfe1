"""Projects that are changed in any order, whether or not earmark runs between two changes."""

import os
import shutil

import pytest

from earmark.memory import Memory
from support.faults import THOROUGH
from support.moving import Story
from support.projects import contents, doctor, items, remember, texts
from support.world import files_holding, git, git_init

STEPS = 16
SEEDS = range(60 if THOROUGH else 4)


class AnyOrder(Story):
    def __init__(self, home, seed):
        super().__init__(home, seed)
        # Where a project stood before it was moved.
        self.vacant = []

    def make_at_an_old_path(self, _):
        free = [place for place in self.vacant if not os.path.lexists(place) and place.parent.is_dir()]
        free = [place for place in free if self.projects.keys().isdisjoint(place.parents)]
        self.start(free[-1] if free else self.new_place())

    def start(self, folder):
        folder.mkdir()
        if self.random.random() < 0.4:
            git_init(folder)
        self.projects[folder] = []
        self.write(folder)

    def write(self, folder):
        fact = self.name("The fact is number ")
        remember(folder, fact, key=self.name("key"))
        self.projects[folder].append(fact)

    def note_below(self, folder):
        todo = self.name("The task is number ")
        (folder / "docs").mkdir(exist_ok=True)
        with Memory(folder / "docs") as memory:
            memory.notes.add("todo", todo)
        self.projects[folder].append(todo)

    def arrive(self, old, new):
        super().arrive(old, new)
        self.vacant.append(old)

    def move(self, folder):
        self.arrive(folder, folder.rename(self.new_place()))

    def restore(self, folder):
        copy = shutil.copytree(folder, self.new_place(), symlinks=True)
        shutil.rmtree(folder)
        copy.rename(folder)

    def put_under_git(self, folder):
        git(folder, "init", "-q")

    def put_parent_under_git(self, folder):
        top = folder.parent
        if top.name != "work" and not (folder / ".git").exists() and list(top.iterdir()) == [folder]:
            items(folder)
            git(top, "init", "-q")
            self.arrive(folder, top)

    def remove_git(self, folder):
        if (folder / ".pi").exists():
            shutil.rmtree(folder / ".git", ignore_errors=True)

    def read(self, folder):
        before = contents(self.home / "work")
        assert texts(folder, for_model=True) == sorted(self.projects[folder])
        assert contents(self.home / "work") == before

    def repair(self, folder):
        doctor(folder, fix=True)
        self.read(folder)

    def lose_the_database(self, folder):
        self.write(folder)
        shutil.rmtree(folder / ".pi")
        self.repair(folder)

    def purge(self, folder):
        self.write(folder)
        text = self.projects[folder].pop(0)
        [item] = [item for item in items(folder) if item.text == text]
        with Memory(folder) as memory:
            memory.removal.purge(item)
        assert files_holding(text, self.home) == []

    def step(self):
        changes = [self.rename, self.move, self.move_with_a_link, self.move_to_another_disk, self.restore]
        changes += [self.put_under_git, self.put_parent_under_git, self.remove_git]
        uses = [self.write, self.note_below, self.read, self.repair, self.lose_the_database, self.purge]
        action = self.random.choice([*changes, *uses, self.make_at_an_old_path, self.make_at_an_old_path])
        folder = self.random.choice(sorted(self.projects))
        print(action.__name__, folder.relative_to(self.home), (folder / ".git").exists())
        action(folder)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_record_is_lost_doubled_or_shown_to_another_project(home, project, seed):
    story = AnyOrder(home, seed)
    story.start(story.new_place())
    for _ in range(STEPS):
        story.step()

    for folder in story.projects:
        story.repair(folder)
        # The All scope does not search other projects' folders for notes.
        for notes in folder.rglob("pi.md"):
            items(notes.parent)
    assert texts(project, "all") == sorted(text for own in story.projects.values() for text in own)
    for folder in story.projects:
        story.purge(folder)
