import pytest

from earmark.settings import Settings
from earmark.stores.saved.store import SavedStore
from earmark.system.project import find_project


@pytest.fixture
def settings(paths, project):
    return Settings(paths, find_project(project), project)


@pytest.fixture
def store(paths, settings):
    return SavedStore(paths, settings)
