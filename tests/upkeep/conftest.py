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
