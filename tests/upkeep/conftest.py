import pytest

from support import world
from support.machines import Machine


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
