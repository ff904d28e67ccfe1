import pytest

from earmark.settings import Settings
from earmark.stores.saved.file import SavedFile
from earmark.system.project import find_project


@pytest.fixture
def settings(paths, project):
    return Settings(paths, find_project(project), project)


@pytest.fixture
def store(paths, settings):
    return SavedFile(paths, settings)
