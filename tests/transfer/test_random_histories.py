"""Three machines with skewed clocks work and sync in random order. EARMARK_THOROUGH=1 runs 500 histories."""

import os
import random
import re
import shutil
from contextlib import nullcontext

import pytest

from earmark import clock
from earmark.search.query import Query
from earmark.transfer import sync
from support import world
from support.faults import THOROUGH
from support.machines import Machine

# History 472 restores a note whose heading was purged.
SEEDS = range(500) if THOROUGH else [*range(6), 472]
ACTIONS = (
    ["add"] * 5
    + ["sync"] * 7
    + ["edit", "edit", "hand", "hand", "forget", "restore", "purge", "purge", "clone"]
)
WORD = r"zq[0-9a-f]{14}"


class RemoteInMemory:
    def __init__(self):
        self.commits = []

    @property
    def latest(self):
        return str(self.commits[-1:])

    def names(self):
        return ["orchard"] if self.commits else []

    def fetch(self):
        return str(len(self.commits)) if self.commits else None

    def read(self, commit, name):
        return self.commits[int(commit) - 1].get(name)

    def push(self, parent, contents, message):
        self.commits.append(contents)


class History:
    """Each line that is written is a word of its own."""

    def __init__(self, seed, remote):
        self.chance, self.remote = random.Random(seed), remote
        self.wanted, self.purged = set(), set()

    def word(self):
        word = f"zq{self.chance.getrandbits(56):014x}"
        self.wanted.add(word)
        return word

    def pick(self, items):
        items = sorted((item for item in items if re.search(WORD, item.text)), key=lambda item: item.text)
        return self.chance.choice(items) if items else None

    def step(self, machine, action):
        if action == "add":
            kind = self.chance.choice(["saved", "fact", "plan", "todo", "gotcha", "decision", "note"])
            machine.add(
                kind, f"{self.word()}\n{self.word()}" if kind in ("gotcha", "decision") else self.word()
            )
        elif action in ("sync", "clone"):
            machine.sync(self.remote, "orchard")
            if action == "clone":
                shutil.rmtree(machine.cwd)
                shutil.rmtree(machine.paths.data / "sync")
                machine.cwd.mkdir()
                machine.sync(self.remote, "orchard")
        elif action == "hand":
            self.edit_by_hand(machine)
        else:
            items = machine.items()
            with machine.memory() as memory:
                if item := self.pick(memory.removal.trash() if action == "restore" else items):
                    self.change(memory, item, action)

    def edit_by_hand(self, machine):
        text = machine.notes.read_text() if machine.notes.exists() else ""
        if words := re.findall(WORD, text):
            word, way = self.chance.choice(words), self.chance.choice(["replace", "extend", "tick"])
            if way == "replace":
                self.wanted.discard(word)
                text = text.replace(word, self.word())
            elif way == "extend":
                text = text.replace(word, f"{word} {self.word()}")
            else:
                text = text.replace(f"[ ] {word}", f"[x] {word}")
            machine.notes.write_text(text)

    def change(self, memory, item, action):
        words = set(re.findall(WORD, item.text))
        if action == "edit" and item.kind != "saved":
            memory.records.edit(item, f"{item.text}\n{self.word()}")
        elif action == "forget":
            self.wanted -= words
            memory.removal.forget(item)
        elif action == "restore":
            memory.removal.restore(item)
        elif action == "purge":
            for version in memory.records.history(item):
                self.wanted -= set(re.findall(WORD, version.text))
            memory.removal.purge(item)
            self.wanted -= words
            # Another item here that says the same is the person's to remove. Digests know only whole lines.
            others = [*memory.removal.trash(), *memory.backend.find(Query("", "project", limit=1000)).items]
            lines = [re.findall(WORD, line) for line in item.text.split("\n")]
            alone = {line[0] for line in lines if len(line) == 1}
            self.purged |= {word for word in alone if not any(word in other.text for other in others)}


@pytest.mark.parametrize("seed", SEEDS)
def test_all_converge_lose_nothing_and_keep_nothing_that_was_purged(seed, tmp_path, monkeypatch, request):
    fake = RemoteInMemory()
    uses_git = seed % 50 == 0
    if not uses_git:
        monkeypatch.setattr(sync, "opened", lambda *_: nullcontext(fake))
    monkeypatch.setattr(os, "fsync", lambda _: None)
    history = History(seed, request.getfixturevalue("remote") if uses_git else "/remote")
    skews = {Machine(tmp_path / name): days for name, days in (("a", 0), ("b", -3), ("c", 400))}
    machines, now = list(skews), clock.now
    steps = [(history.chance.choice(machines), history.chance.choice(ACTIONS)) for _ in range(40)]

    for machine, action in [*steps, *((machine, "sync") for machine in machines * 3)]:
        monkeypatch.setattr(clock, "now", lambda machine=machine: now() + skews[machine] * clock.DAY)
        history.step(machine, action)

    said = [set(re.findall(WORD, " ".join(machine.texts()))) for machine in machines]
    latest = world.git(history.remote, "show", "earmark/orchard:memory.jsonl") if uses_git else fake.latest
    assert said[0] == said[1] == said[2]
    assert history.wanted - said[0] == set()
    for word in history.purged:
        assert world.files_holding(word, *(machine.home for machine in machines)) == []
        assert word not in latest
