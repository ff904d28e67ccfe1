"""`earmark notes`, `todo`, `tool` and `config`."""

import io
import json
import re
from types import SimpleNamespace

import pytest

from earmark.options import OPTIONS
from earmark_cli.main import main
from support.notes import TIDY, read_as_original
from support.world import earmark, earmark_json


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*arguments, status=0, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        exit_status, (out, err) = main(list(arguments)), capsys.readouterr()
        assert exit_status == status and "bug in earmark" not in err, err
        return json.loads(out) if "--json" in arguments else SimpleNamespace(out=out, err=err)

    return run


def test_a_tools_note_is_searched_and_quoted_like_any_item():
    logged = earmark_json("tool", "punched_log", '{"type": "gotcha", "title": "Fog", "body": "horns <only>"}')
    [found] = earmark_json("search", "horns")
    assert (found["id"], found["kind"], found["text"]) == (logged["id"], "gotcha", "Fog\n\nhorns <only>")
    assert earmark("quote", found["id"][:6]).stdout.startswith('<recalled_memory kind="gotcha"')


def test_the_command_line_does_all_that_the_tools_do(run, file):
    assert "no file yet" in run("notes").out
    run(
        "notes",
        "add",
        "decision",
        "Use",
        "WAL",
        "--why",
        "writers",
        "--alternative",
        "a",
        "--date",
        "2 Jan 2026",
    )
    run("notes", "add", "gotcha", "-", stdin="\ufeffFog\r\nslows us\r\n".encode())
    run("notes", "add", "goal", "fast", "cheap")
    assert run("notes", "add", "goal", "good", "--replace", "--json")["text"] == "Goals\n\n- good"
    assert run("notes", "add", "manual", "mine", "--json")["text"] == "Manual notes\n\nmine"
    run("notes", "add", "question", "when?")
    run("notes", "session", "--title", "Day one", "--file", "a.py", "--end")
    read = read_as_original(file.read_text())
    assert (read.decisions[0].date, read.decisions[0].title) == ("2026-01-02", "Use WAL")
    assert read.gotchas[0][:2] == ("Fog", "slows us")
    assert [list(session.lists) for session in read.sessions] == [["Files touched", "Open questions"]]
    assert "- title: Day one" in run("notes", "last").out
    assert run("notes", "last", "--json") == run("notes", "sessions", "--json")[0]
    assert "Day one" not in run("notes", "show").out and "Day one" in run("notes", "show", "--log").out
    [gotcha] = run("notes", "list", "--kind", "gotcha", "--json")
    assert run("notes", "edit", gotcha["id"], "Mist", "--json")["text"] == "Mist"
    assert run("notes", "--json")["decisions"] == 1


def test_todos(run, tidy):
    added = run("todo", "add", "buy", "oars", "--json")
    assert run("todo", "done", added["id"][:8], "--json")["status"] == "done"
    assert "oars" not in run("todo", "list", "--open").out and "[done] buy oars" in run("todo").out
    assert run("todo", "reopen", added["id"], "--json")["status"] == "open"
    assert [todo["text"] for todo in run("todo", "clear", "--json")] == ["import the timetable"]
    run("todo", "toggle", "ffff", status=1)
    assert run("todo", "done", "2", "--json")["text"] == "print boarding passes"


def test_forget_needs_a_yes(run, tidy):
    assert str(tidy) in run("notes", "forget", status=2).err and tidy.read_text() == TIDY
    run("notes", "forget", "--yes")
    assert not tidy.exists()
    run("notes", "forget", "--yes", status=1)


def test_tool_lists_and_refuses_clearly(run):
    assert "punched_todo(action, text?, id?)" in run("tool").out
    assert "line 1, column 2" in run("tool", "punched_todo", "{action: 1}", status=2).err
    assert "punched_log" in run("tool", "punched", status=2).err
    assert "JSON object" in run("tool", "punched_todo", "[]", status=2).err
    refused = run("tool", "punched_todo", "-", status=2, stdin=b'{"action": "add"}')
    assert (refused.out, refused.err) == ("", "earmark: The action add needs `text`.\n")


def test_config_shows_where_each_value_comes_from(run, home, project):
    originals = home / ".pi/agent/punched-memory/config.json"
    originals.parent.mkdir(parents=True)
    originals.write_text('{"showBanner": false, "mdStyle": "compact"}')
    (project / ".punched-memory.json").write_text('{"maxSessionHistory": 9}')
    run("config", "mdstyle", "full")
    run("config", "notes.autoLog", "off", "--project")
    shown = {row["name"]: (row["value"], row["origin"]) for row in run("config", "--json")}
    assert shown.keys() == OPTIONS.keys()
    assert [
        shown[f"notes.{name}"]
        for name in ("enabled", "showBanner", "mdStyle", "maxSessionHistory", "autoLog")
    ] == [
        (True, None),
        (False, str(originals)),
        ("full", str(home / ".config/earmark/settings.json")),
        (9, str(project / ".punched-memory.json")),
        (False, str(project / ".earmark.json")),
    ]
    assert re.search(rf"notes.showBanner +false +{originals}", run("config", "notes").out)
    assert run("config", "notes.mdStyle").out == "full\n"
    assert ".punched-memory.json overrides it" in run("config", "maxSessionHistory", "20").err
    assert originals.read_text() == '{"showBanner": false, "mdStyle": "compact"}'


def test_config_takes_the_forms_of_other_tools(run):
    run("config", "set", "notes.language", "es")
    run("config", "filename=a=b.md")
    assert run("config", "get", "language").out + run("config", "filename").out == "es\na=b.md\n"
    assert run("config", "list").out == run("config").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["notes.langauge"], "Did you mean notes.language"),
        (["enabled", "false"], "notes.enabled"),
        (["notes", "x"], "is a group"),
        (["get", "language", "es"], "one VALUE"),
        (["filename", "my", "notes"], "one VALUE"),
        (["language", "tlh"], "one of auto, en"),
        (["filename", "../x"], "plain file name"),
        (["history.modelSearch", "true", "--project"], "A project cannot"),
    ],
)
def test_config_refuses_what_cannot_work(run, paths, project, arguments, cause):
    assert cause in run("config", *arguments, status=2).err
    assert not paths.config.exists() and not list(project.iterdir())


def test_a_malformed_settings_file_is_named(run, project):
    (project / ".punched-memory.json").write_text('{\n"language": es}')
    for command in ("config", "notes"):
        assert f"{project}/.punched-memory.json, line 2" in run(command).err
