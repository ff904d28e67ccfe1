"""Every test lives in a scratch home and a scratch project, with a cleared environment."""

import os
import shutil
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from earmark.memory import Memory
from earmark.system.paths import Paths
from earmark.text.translate import use_language
from support import world
from support.terminal import Terminal

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    kept = {
        **world.home_variables(folder),
        "PATH": search_path,
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "TZ": "UTC",
    }
    for name, value in kept.items():
        monkeypatch.setenv(name, value)
    time.tzset()
    use_language("en")
    return folder


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    """The working directory. It is no git repository until a test calls `world.git_init`."""
    folder = home / "app"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def paths(home):
    return Paths.of_user()


@pytest.fixture
def memory(project):
    with closing(Memory(project)) as opened:
        yield opened


@pytest.fixture
def terminal():
    """Starts programs in a pseudo-terminal, and ends them after the test."""
    started = []

    def start(*command, **options):
        started.append(Terminal(command, **options))
        return started[-1]

    yield start
    for program in started:
        program.close()


@pytest.fixture
def samples():
    """Sample data kept outside the repository, for tests that add to our own made-up data."""
    folder = world.REPOSITORY.parent / "shared/samples"
    if not folder.is_dir():
        pytest.skip("the sample data is not beside this checkout")
    return folder


@pytest.fixture
def need():
    """Finds a program. Without it the test skips, except in CI."""
    return lambda program: shutil.which(program) or world.lacking(f"{program} is not installed")
