import json

import pytest

from earmark.errors import Refused, StoreError
from earmark.settings import Settings
from earmark.system.project import find_project
from support import world


@pytest.fixture
def read(paths, project):
    return lambda: Settings(paths, find_project(project), project)


def write(path, content):
    return world.write(path, content if isinstance(content, bytes) else json.dumps(content))


def test_each_layer_overrides_the_one_before_key_by_key(read, paths, project, home):
    layers = [
        (home / ".pi/agent/punched-memory/config.json", {"language": "es", "showBanner": False}),
        (paths.config / "settings.json", {"notes": {"language": "fr"}}),
        (project / ".punched-memory.json", {"language": "de", "enabled": False}),
        (project / ".earmark.json", {"notes.language": "ja"}),
    ]
    for (path, content), language in zip(layers, ("es", "fr", "de", "ja"), strict=True):
        write(path, content)
        assert read().values["notes.language"] == (language, path)
    settings = read()
    assert [settings[name] for name in ("notes.showBanner", "notes.enabled", "workspace.enabled")] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(read, paths, encoding):
    text = '\r\n{\r\n"MaxSaved": "500",\r\n"Notes": {"Language": "JA", "enabled": "False"}\r\n}\r\n\r\n'
    write(paths.config / "settings.json", text.encode(encoding))
    settings = read()
    assert (settings["saved.maxSaved"], settings["notes.language"], settings["notes.enabled"]) == (
        500,
        "ja",
        False,
    )
    assert settings.problems == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"maxSaved": 5\n"autoLog": true}', "line 3"),
        (b"[]", "one JSON object"),
        (b"[" * 100_000, "nested"),
        (b'{"maxSaved": true}', "from 1 to 10,000"),
        (b'{"maxSvaed": 5}', "maxSvaed"),
        (b'{"enabled": false}', "no single setting"),
    ],
    ids=range(6),
)
def test_what_cannot_be_used_is_named(read, paths, content, cause):
    path = write(paths.config / "settings.json", content)
    (problem,) = read().problems
    assert str(path) in problem and cause in problem
    assert read()["saved.maxSaved"] == 200


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("history.modelSearch", True),
        ("history.folders", ["/elsewhere"]),
        ("workspace.dbPath", "../outside.sqlite"),
        ("workspace.dbPath", "/outside.sqlite"),
        ("workspace.maxInjectedChars", 9000),
    ],
)
def test_a_project_cannot_reach_out_or_widen_what_the_model_reads(read, project, name, value):
    with pytest.raises(Refused):
        read().set(name, value, for_project=True)
    write(project / ".earmark.json", {name: value})
    assert read()[name] != value
    assert name in read().problems[0]


def test_setting_changes_one_key_and_never_overwrites_a_broken_file(read, paths):
    path = write(paths.config / "settings.json", {"maxSaved": 300, "notes": {"autoLog": False}, "$mine": 1})
    read().set("saved.maxSaved", "400")
    read().set("language", "ru")
    assert json.loads(path.read_text()) == {
        "maxSaved": 400,
        "notes": {"autoLog": False, "language": "ru"},
        "$mine": 1,
    }
    write(path, b"{broken")
    with pytest.raises(StoreError):
        read().set("language", "en")
    assert path.read_bytes() == b"{broken"


def test_a_projects_value_is_changed_in_the_file_that_gives_it_whose_mode_stays(paths, project):
    (project / ".git").mkdir()
    path = write(project / "sub/.earmark.json", {"notes": {"promptRecall": True}})
    path.chmod(0o644)
    settings = Settings(paths, find_project(path.parent), path.parent)
    assert settings.set("promptRecall", False, for_project=True) == path
    assert settings["notes.promptRecall"] is False and path.stat().st_mode & 0o777 == 0o644
    assert settings.set("autoLog", False, for_project=True) == project / ".earmark.json"


def test_a_change_behind_a_link_is_noticed(read, paths, home):
    target = write(home / "dotfiles/earmark.json", {"language": "es"})
    paths.config.mkdir(parents=True)
    (paths.config / "settings.json").symlink_to(target)
    settings = read()
    write(target, {"language": "auto"})
    assert settings.refresh() and settings["notes.language"] == "auto"


@pytest.mark.parametrize("of_project", [False, True])
@pytest.mark.parametrize(
    "value",
    ["a\0b", "a\nb", "\ud800", "x" * 300, "a/" * 300 + "b", "/", "~", ".", "data/", 5, None],
    ids=range(11),
)
def test_a_path_that_cannot_be_a_databases_gets_one_line(read, paths, project, value, of_project):
    file = project / ".earmark.json" if of_project else paths.config / "settings.json"
    write(file, {"dbPath": value})
    (problem,) = read().problems
    assert problem.startswith(f"{file}: workspace.dbPath must be") and problem.isprintable()
    assert read().values["workspace.dbPath"].origin is None
