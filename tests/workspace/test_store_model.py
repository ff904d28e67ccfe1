"""Random sequences of operations, checked against a model that is nothing but dictionaries."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from earmark.errors import Conflict
from earmark.memory import Memory
from earmark.search.query import Query
from earmark.system.paths import Paths

picks = st.integers(0, 1000)
texts = st.text("abé語 -'\"%_", max_size=6)


class Thing:
    def __init__(self, item):
        self.item, self.kind, self.key = item, item.kind, item.key
        self.versions, self.pinned, self.trashed = [item.text], False, False


class Store(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=Path.home()))
        (self.folder / "app").mkdir()
        self.memory = self.open()
        self.things, self.links, self.serial = [], set(), 0
        # What an index would hold if it followed `changes` alone.
        self.mirror, self.stamp = {}, ""

    def open(self):
        return Memory(self.folder / "app", paths=Paths.inside(self.folder))

    def teardown(self):
        self.memory.close()

    def fresh(self, text):
        self.serial += 1
        return f"item{self.serial:03} {text}x"

    def live(self):
        return [thing for thing in self.things if not thing.trashed]

    def holder(self, key):
        return next((thing for thing in self.live() if key and thing.key == key), None)

    @rule(key=st.sampled_from(["k1", "k2", None]), text=texts)
    def remember(self, key, text):
        text = self.fresh(text)
        item = self.memory.records.remember(text, key=key).item
        if holder := self.holder(key):
            assert item.id == holder.item.id
            holder.item = item
            holder.versions.append(text)
        else:
            self.things.append(Thing(item))

    @rule(kind=st.sampled_from(["decision", "todo", "lesson"]), text=texts)
    def create(self, kind, text):
        self.things.append(Thing(self.memory.records.create(kind, self.fresh(" ".join(text.split())))))

    @precondition(live)
    @rule(pick=picks)
    def edit(self, pick):
        thing = chosen(self.live(), pick)
        thing.versions.append(self.fresh("edited"))
        thing.item = self.memory.records.edit(thing.item, thing.versions[-1])

    @precondition(live)
    @rule(pick=picks, pinned=st.booleans())
    def pin(self, pick, pinned):
        thing = chosen(self.live(), pick)
        thing.item, thing.pinned = self.memory.records.pin(thing.item, pinned), pinned

    @precondition(lambda self: len(self.live()) > 1)
    @rule(first=picks, second=picks)
    def link(self, first, second):
        source = chosen(self.live(), first)
        target = chosen([thing for thing in self.live() if thing is not source], second)
        self.memory.links.link(source.item, target.item)
        self.links.add((source, target))

    @precondition(lambda self: self.things)
    @rule(pick=picks)
    def forget_or_restore(self, pick):
        thing = chosen(self.things, pick)
        if not thing.trashed:
            self.memory.removal.forget(thing.item)
        elif self.holder(thing.key):
            with pytest.raises(Conflict):
                self.memory.removal.restore(thing.item)
            return
        else:
            thing.item = self.memory.removal.restore(thing.item)
        thing.trashed = not thing.trashed

    @precondition(lambda self: self.things)
    @rule(pick=picks)
    def purge(self, pick):
        thing = chosen(self.things, pick)
        self.memory.removal.purge(self.memory.lookup.item(thing.item.id, or_forgotten=True))
        self.things.remove(thing)
        self.links = {link for link in self.links if thing not in link}
        stored = b"".join(file.read_bytes() for file in self.folder.rglob("*") if file.is_file())
        assert not any(text[:7].encode() in stored for text in thing.versions)

    @rule()
    def reopen(self):
        self.memory.close()
        self.memory = self.open()

    @invariant()
    def agrees_with_the_model(self):
        memory, live = self.memory, self.live()
        served = {(item.id, item.kind, item.text, item.pinned) for item in memory.search.find(Query()).items}
        assert served == {(thing.item.id, thing.kind, thing.versions[-1], thing.pinned) for thing in live}
        assert {item.text for item in memory.removal.trash()} == {
            t.versions[-1] for t in self.things if t.trashed
        }
        assert {(link.details["source"], link.details["target"]) for link in memory.links.listed()} == {
            (source.item.id, target.item.id)
            for source, target in self.links
            if source in live and target in live
        }
        for thing in live:
            history = memory.records.history(thing.item)
            assert list(dict.fromkeys(version.text for version in reversed(history))) == thing.versions
            assert [version.event.revision for version in history] == list(range(len(history), 0, -1))

    @invariant()
    def its_changes_rebuild_its_records(self):
        [source] = self.memory.backend.project_sources()
        items, removed, is_complete, _ = source.changes(self.stamp)
        assert is_complete == (not self.stamp)
        self.stamp = source.stamp()
        self.mirror = {id_: text for id_, text in self.mirror.items() if id_ not in removed}
        self.mirror |= {item.id: item.text for item in items}
        assert self.mirror == {t.item.id: t.versions[-1] for t in self.live() if t.kind in ("fact", "lesson")}


def chosen(things, pick):
    return things[pick % len(things)]


TestStore = Store.TestCase
TestStore.settings = settings(max_examples=8, stateful_step_count=25)
