"""A year of use, a week at a step."""

import shutil
from collections import Counter

from earmark import clock
from earmark.memory import Memory
from support.moving import Story
from support.projects import items, remember, texts
from support.sessions import START, PiSession
from support.world import git

WEEKS = 52
KEPT_WEEKS = 5
WORDS = [f"{start}{end}" for start in ("cider", "graft", "prune", "mulch", "press") for end in range(400)]


class Year(Story):
    def __init__(self, home, seed):
        super().__init__(home, seed)
        # Each with the week in which it began, and its messages.
        self.transcripts = []
        self.week = 0

    def make(self):
        folder = self.new_place()
        folder.mkdir()
        if self.random.random() < 0.5:
            git(folder, "init", "-q")
        self.projects[folder] = []
        self.work(folder)

    def work(self, folder):
        fact, todo = self.name("fact "), self.name("todo ")
        remember(folder, fact, key=fact.replace(" ", "-"))
        self.projects[folder].append(fact)
        if self.random.random() < 0.4:
            (folder / "docs").mkdir(exist_ok=True)
            with Memory(folder / "docs") as memory:
                memory.notes.add("todo", todo)
            self.projects[folder].append(todo)
        self.transcripts.append((self.week, PiSession(folder, time=clock.now()), []))

    def arrive(self, old, new):
        super().arrive(old, new)
        assert texts(new) == sorted(self.projects[new])

    def put_under_git(self, folder):
        if not (folder / ".git").exists():
            top = self.random.choice([folder, folder.parent])
            git(top, "init", "-q")
            self.arrive(folder, top)

    def delete(self, folder):
        shutil.rmtree(folder)
        del self.projects[folder]

    def live_a_week(self):
        if len(self.projects) < 3 or self.random.random() < 0.25:
            self.make()
        changes = [
            self.rename,
            self.move_with_a_link,
            self.move_to_another_disk,
            self.put_under_git,
            self.delete,
        ]
        self.random.choice([*changes, self.put_under_git])(self.random.choice(sorted(self.projects)))
        self.work(self.random.choice(sorted(self.projects)))
        for began, session, said in list(self.transcripts):
            if self.week - began >= KEPT_WEEKS:
                session.path.unlink()
                self.transcripts.remove((began, session, said))
                continue
            for _ in range(6):
                said.append(" ".join([self.name("message"), *self.random.choices(WORDS, k=60)]))
                session.user(said[-1])
        items(self.home / "app", "all", kinds=())


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_after_a_year_every_record_is_found_once_and_the_cache_is_small(home, paths, project, monkeypatch):
    year = Year(home, seed=7)
    monkeypatch.setattr(clock, "now", lambda: START + year.week * 7 * clock.DAY)
    for year.week in range(WEEKS):
        year.live_a_week()

    records = [text for own in year.projects.values() for text in own]
    messages = [text for _, _, said in year.transcripts for text in said]
    assert Counter(texts(project, "all", kinds=())) == Counter(records + messages)
    for folder, own in year.projects.items():
        assert texts(folder, for_model=True) == sorted(own)

    used = size_of(paths.cache)
    shutil.rmtree(paths.cache)
    for folder in year.projects:
        items(folder)
    assert Counter(texts(project, "all", kinds=())) == Counter(records + messages)
    assert used <= 1.5 * size_of(paths.cache)
