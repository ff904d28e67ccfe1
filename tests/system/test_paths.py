"""The user's folders follow the XDG variables."""

import sys

import pytest

from earmark.system.paths import Paths

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems have other folders")


def folders_with(monkeypatch, value):
    for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, value)
    paths = Paths.of_user()
    return [paths.config, paths.data, paths.cache]


def test_an_absolute_variable_moves_the_folder(home, monkeypatch):
    assert folders_with(monkeypatch, str(home / "moved")) == [home / "moved/earmark"] * 3


@pytest.mark.parametrize("value", ["", " ", "relative", "~/tilde"])
def test_an_empty_or_relative_variable_is_ignored(home, monkeypatch, value):
    usual = [home / ".config/earmark", home / ".local/share/earmark", home / ".cache/earmark"]
    assert folders_with(monkeypatch, value) == usual
