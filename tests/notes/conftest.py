import pytest

from support.notes import BY_HAND, TIDY


@pytest.fixture
def notes(memory):
    return memory.notes


@pytest.fixture
def file(project):
    return project / "pi.md"


@pytest.fixture
def tidy(file):
    file.write_text(TIDY)
    return file


@pytest.fixture
def by_hand(file):
    file.write_text(BY_HAND)
    return file
