"""Several computers, each a home folder with its own copy of one project."""

import io
from contextlib import contextmanager

import pytest

from earmark.memory import Memory
from earmark.search.query import Query
from earmark.system.paths import Paths
from earmark.transfer.importing import Import
from support import world
from support.saved import message


class Machine:
    """Each call opens the memory anew, as a command does."""

    def __init__(self, home, folder="orchard", *, git=False):
        self.home, self.cwd = home, home / folder
        self.paths = Paths.inside(home)
        self.cwd.mkdir(parents=True, exist_ok=True)
        if git:
            world.git_init(self.cwd)

    @contextmanager
    def memory(self, folder="."):
        with Memory(self.cwd / folder, paths=self.paths) as memory:
            yield memory

    def run(self, *arguments, **options):
        return world.earmark(*arguments, cwd=self.cwd, env=world.home_variables(self.home), **options)

    @property
    def notes(self):
        return self.cwd / "pi.md"

    @property
    def database(self):
        return self.cwd / ".pi/memory/earmark.sqlite"

    def edit_notes(self, old, new):
        assert old in self.notes.read_text()
        self.notes.write_text(self.notes.read_text().replace(old, new))

    def add(self, kind, text, folder=".", **options):
        (self.cwd / folder).mkdir(exist_ok=True)
        with self.memory(folder) as memory:
            if kind == "saved":
                return memory.backend.saved.add(message(text, cwd=str(memory.cwd)), text)
            if kind in ("fact", "lesson"):
                return memory.records.remember(text, kind=kind, **options).item
            if kind == "plan":
                return memory.plans.create(text, **options).item
            return memory.backend.notes.add(kind, text)

    def items(self, *kinds):
        with self.memory() as memory:
            return memory.backend.find(Query("", "project", kinds, limit=1000)).items

    def texts(self, *kinds):
        return sorted(item.text for item in self.items(*kinds))

    def state(self):
        return sorted(
            (item.id, item.text, item.status, item.key, item.tags, item.pinned) for item in self.items()
        )

    def item(self, words):
        [item] = [item for item in self.items() if words in item.text]
        return item

    def change(self, action, words, *arguments):
        """Calls a method of the records, or forgets or purges, on the item that has these words."""
        item = self.item(words)
        with self.memory() as memory:
            return getattr(memory.removal if action in ("forget", "purge") else memory.records, action)(
                item, *arguments
            )

    def trash(self):
        with self.memory() as memory:
            return sorted(item.text for item in memory.removal.trash())

    def restore(self, words):
        with self.memory() as memory:
            [item] = [item for item in memory.removal.trash() if words in item.text]
            return memory.removal.restore(item)

    def set(self, name, value):
        with self.memory() as memory:
            memory.settings.set(name, value)

    def export(self, scope="project"):
        with self.memory() as memory:
            export = memory.transfer.export(scope)
        assert not export.problems
        return b"".join(export.jsonl())

    def merge(self, source, *, dry_run=False, project=None):
        """Imports an export's bytes, or a file."""
        with self.memory() as memory:
            job = Import(memory.backend, project)
            if isinstance(source, bytes):
                job.read_export(io.BytesIO(source), "export.jsonl")
            else:
                job.read_file(source)
            job.run(dry_run=dry_run)
            return job.report

    def sync(self, remote=None, name=None, *, dry_run=False):
        with self.memory() as memory:
            sync = memory.transfer.sync(remote and str(remote), name)
            sync.run(dry_run=dry_run)
            return sync

    def doctor(self, *, fix=False):
        """What is still worth saying at the end, and the repairs."""
        with self.memory() as memory:
            findings, repairs = memory.doctor.check(fix=fix)
        return [finding for _, finding in findings if finding.level != "ok"], repairs

    def stored(self):
        """Each store's content, to tell whether anything changed."""
        files = (self.notes, self.paths.pi_agent / "pi-recall.jsonl")
        return [path.read_bytes() if path.exists() else None for path in files], self.export()


def fill(machine):
    """Something of every kind."""
    machine.add("saved", "Prune pears in winter.")
    machine.add("saved", "Mulch the nursery beds.", "nursery")
    fact = machine.add("fact", "The press holds 40 litres.", key="press", tags=["cider"], pin=True)
    machine.add("fact", "The press holds 60 litres.", key="press")
    machine.add("lesson", "Net the cherries before June.")
    machine.add("plan", "Replant the north slope", tasks=["Order rootstock", "Dig the holes"])
    decision = machine.add("decision", "Graft onto quince\nIt keeps the trees small.")
    machine.add("gotcha", "Late frost\nIt can come in May.")
    machine.add("todo", "Sharpen the shears")
    machine.add("todo", "Label the seedlings", "nursery")
    machine.add("note", "The gate sticks in wet weather.")
    machine.change("forget", machine.add("fact", "Wasps like the old shed.").text)
    machine.change("forget", machine.add("saved", "An answer that was not worth keeping.").text)
    machine.change("forget", machine.add("todo", "Paint the ladder").text)
    with machine.memory() as memory:
        memory.links.link(decision, fact, "depends_on", "sized together")
    return machine


@pytest.fixture
def laptop(tmp_path):
    return Machine(tmp_path / "laptop", git=True)


@pytest.fixture
def clone(laptop, tmp_path):
    """Makes another machine, with the laptop's repository at another path."""

    def make(name, folder="work/trees"):
        machine = Machine(tmp_path / name, folder)
        world.git(tmp_path, "clone", "-q", laptop.cwd, machine.cwd)
        return machine

    return make


@pytest.fixture
def desktop(clone):
    return clone("desktop")


@pytest.fixture
def remote(tmp_path, need):
    need("git")
    world.git(tmp_path, "init", "-q", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def converge(remote):
    def run(*machines):
        """Gives the conflicts that were shown."""
        conflicts = [
            c for machine in (*machines, *machines[:-1]) for c in machine.sync(remote).received.conflicts
        ]
        for machine in machines:
            again = machine.sync()
            assert not again.received.here.any and not again.sent.any
            assert machine.state() == machines[0].state()
        return conflicts

    return run
