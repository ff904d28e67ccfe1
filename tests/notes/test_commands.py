"""`earmark notes`, `todo`, `tool` and `config`."""

import re

import pytest

from earmark.options import OPTIONS
from support.doors import ask, run
from support.notes import TIDY, read_as_original


def test_a_tools_note_is_searched_and_quoted_like_any_item():
    logged = ask("tool", "punched_log", '{"type": "gotcha", "title": "Fog", "body": "horns <only>"}')
    [found] = ask("search", "horns")
    assert (found["id"], found["kind"], found["text"]) == (logged["id"], "gotcha", "Fog\n\nhorns <only>")
    assert run("quote", found["id"][:6]).stdout.startswith('<recalled_memory kind="gotcha"')


def test_the_command_line_does_all_that_the_tools_do(file):
    assert "no file yet" in run("notes").stdout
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
    run("notes", "add", "gotcha", "-", stdin="\ufeffFog\r\nslows us\r\n")
    run("notes", "add", "goal", "fast", "cheap")
    assert ask("notes", "add", "goal", "good", "--replace")["text"] == "Goals\n\n- good"
    assert ask("notes", "add", "manual", "mine")["text"] == "Manual notes\n\nmine"
    run("notes", "add", "question", "when?")
    run("notes", "session", "--title", "Day one", "--file", "a.py", "--end")
    read = read_as_original(file.read_text())
    assert (read.decisions[0].date, read.decisions[0].title) == ("2026-01-02", "Use WAL")
    assert read.gotchas[0][:2] == ("Fog", "slows us")
    assert [list(session.lists) for session in read.sessions] == [["Files touched", "Open questions"]]
    assert "- title: Day one" in run("notes", "last").stdout
    assert ask("notes", "last") == ask("notes", "sessions")[0]
    assert "Day one" not in run("notes", "show").stdout and "Day one" in run("notes", "show", "--log").stdout
    [gotcha] = ask("notes", "list", "--kind", "gotcha")
    assert ask("notes", "edit", gotcha["id"], "Mist")["text"] == "Mist"
    assert ask("notes")["decisions"] == 1


def test_todos_are_added_ticked_reopened_and_cleared(tidy):
    added = ask("todo", "add", "buy", "oars")
    assert ask("todo", "done", added["id"][:8])["status"] == "done"
    assert "oars" not in run("todo", "list", "--open").stdout and "[done] buy oars" in run("todo").stdout
    assert ask("todo", "reopen", added["id"])["status"] == "open"
    assert [todo["text"] for todo in ask("todo", "clear")] == ["import the timetable"]
    run("todo", "toggle", "ffff", status=1)
    assert ask("todo", "done", "2")["text"] == "print boarding passes"


def test_forget_needs_a_yes(tidy):
    assert str(tidy) in run("notes", "forget", status=2).stderr and tidy.read_text() == TIDY
    run("notes", "forget", "--yes")
    assert not tidy.exists()
    run("notes", "forget", "--yes", status=1)


def test_tool_lists_and_refuses_clearly():
    assert "punched_todo(action, text?, id?)" in run("tool").stdout
    assert "line 1, column 2" in run("tool", "punched_todo", "{action: 1}", status=2).stderr
    assert "punched_log" in run("tool", "punched", status=2).stderr
    assert "JSON object" in run("tool", "punched_todo", "[]", status=2).stderr
    refused = run("tool", "punched_todo", "-", status=2, stdin='{"action": "add"}')
    assert (refused.stdout, refused.stderr) == ("", "earmark: The action add needs `text`.\n")


def test_config_shows_where_each_value_comes_from(home, project):
    originals = home / ".pi/agent/punched-memory/config.json"
    originals.parent.mkdir(parents=True)
    originals.write_text('{"showBanner": false, "mdStyle": "compact"}')
    (project / ".punched-memory.json").write_text('{"maxSessionHistory": 9}')
    run("config", "mdstyle", "full")
    run("config", "notes.autoLog", "off", "--project")
    shown = {row["name"]: (row["value"], row["origin"]) for row in ask("config")}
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
    assert re.search(rf"notes.showBanner +false +{originals}", run("config", "notes").stdout)
    assert run("config", "notes.mdStyle").stdout == "full\n"
    assert ".punched-memory.json overrides it" in run("config", "maxSessionHistory", "20").stderr
    assert originals.read_text() == '{"showBanner": false, "mdStyle": "compact"}'


def test_config_takes_the_forms_of_other_tools():
    run("config", "set", "notes.language", "es")
    run("config", "filename=a=b.md")
    assert run("config", "get", "language").stdout + run("config", "filename").stdout == "es\na=b.md\n"
    assert run("config", "list").stdout == run("config").stdout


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
def test_config_refuses_what_cannot_work(paths, project, arguments, cause):
    assert cause in run("config", *arguments, status=2).stderr
    assert not paths.config.exists() and not list(project.iterdir())


def test_a_malformed_settings_file_is_named(project):
    (project / ".punched-memory.json").write_text('{\n"language": es}')
    for command in ("config", "notes"):
        assert f"{project}/.punched-memory.json, line 2" in run(command).stderr
