import pytest

from earmark.disk.project import find_project
from earmark.disk.settings import Settings
from earmark.saved.store import SavedStore


@pytest.fixture
def settings(paths, project):
    return Settings(paths, find_project(project), project)


@pytest.fixture
def store(paths, settings):
    return SavedStore(paths, settings)
