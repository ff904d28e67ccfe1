"""/punched and the session's events, against the real bridge."""

import json

import pytest

from support.host import StandIn
from support.notes import TIDY, read_as_original
from support.world import git, git_init

SPANISH = "La prueba de subida falla cuando hay dos procesos a la vez. ¿Puedes ver por qué y arreglarlo sin reintentos?"
CARD = """\
## 🪡 Session 0190aaaa-111
- started: 2026-05-02T08:00:10.000Z
- ended: 2026-05-02T09:30:20.000Z
- title: The "timetable" import

### Summary
The importer works.
Winter is missing.

### Decisions
- keep the harbour codes

### Files
- `ferry/timetable.py`

### Open questions
- Are dogs passengers?
"""


def pasted(pi):
    return [paste["text"] for paste in pi.seen("paste")]


def test_a_session_gets_a_banner_a_footer_and_markers(tidy):
    with StandIn() as pi:
        [banner] = pi.seen("widget")
        assert banner["seconds"] == 1.8 and len(banner["lines"]) <= 10
        assert len({len(line) for line in banner["lines"][1:]}) == 1
        for fact in (
            "Project: ferry",
            "Status: on",
            "English",
            "2026-05-03 10:00",
            "Decisions: 2",
            "Open TODOs: 2/3",
        ):
            assert fact in "\n".join(banner["lines"])
        assert pi.footer["notes"] == "🪡 (on)"
        assert read_as_original(tidy.read_text()).sessions[1].is_open
    [_, ours] = read_as_original(tidy.read_text()).sessions
    assert (ours.id, ours.is_open) == (pi.id[:12], False)


def test_reloading_and_resuming_keep_one_block(tidy):
    first = StandIn()
    first.shutdown("reload")
    assert read_as_original(tidy.read_text()).sessions[1].is_open
    with StandIn(transcript=first.transcript, reason="reload") as reloaded:
        assert not reloaded.seen("widget")
    with StandIn(transcript=first.transcript, reason="resume"):
        assert [session.is_open for session in read_as_original(tidy.read_text()).sessions] == [False, True]


def test_without_a_file_nothing_is_created_until_something_is_saved(project, file):
    with StandIn() as pi:
        assert (pi.footer["notes"], pi.seen("widget"), list(project.iterdir())) == ("🪡 Memory (on)", [], [])
        pi.say("user", SPANISH)
        pi.tool("punched_log", type="note", body="first")
        assert "# 🪡 pi.md — Memoria del Proyecto" in file.read_text()
        assert pi.seen("spin") == [{"key": "notes", "frames": list("🪡▪🪡▪🎴▪"), "seconds": 0.1}]
        assert pi.footer["notes"] == "🪡 (on)" and f"Created {file}" in pi.notices()


def test_a_file_made_by_another_command_shows_in_the_footer_and_gets_the_sessions_end(file):
    with StandIn() as pi:
        pi.command("/decision Use SQLite")
        assert pi.footer["notes"] == "🪡 (on)"
    [session] = read_as_original(file.read_text()).sessions
    assert not session.is_open


@pytest.mark.parametrize(("has_notes", "footer"), [(True, "🪡 Project notes (on)"), (False, "🪡 off")])
def test_without_records_the_footer_says_what_is_left(memory, tidy, has_notes, footer):
    memory.settings.set("workspace.enabled", False)
    memory.settings.set("notes.enabled", has_notes)
    with StandIn() as pi:
        assert pi.footer["notes"] == footer


def test_the_running_session_is_not_offered_for_recall(tidy):
    with StandIn(mode="rpc") as pi:
        pi.command("/punched log about the oars")
        pi.command("/punched session", lambda dialog: dialog["options"][0])
        assert pasted(pi) == [CARD]
        assert "oars" not in str(pi.seen("select"))


def test_banner_and_footer_can_be_switched_off(memory, tidy):
    memory.settings.set("showBanner", False)
    memory.settings.set("footerStatus", False)
    with StandIn() as pi:
        pi.command("/punched log x")
        assert not pi.seen("widget") and pi.footer.get("notes") is None


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        (".punched-memory.json", '{"filename": "../x"}', "plain file name"),
        (".punched-memory.json", '{"filename": ', "not valid JSON"),
        ("pi.md", "# The number pi\n", "some other document"),
    ],
)
def test_what_keeps_the_notes_off_is_named_at_the_start(project, name, content, warning):
    (project / name).write_text(content)
    with StandIn() as pi:
        assert pi.notices().count(warning) == 1 and pi.footer["notes"] == "🪡 Memory (on)"
    assert [path.read_text() for path in project.iterdir()] == [content]


def test_starting_changes_neither_gitignore_nor_a_tracked_file(project, tidy):
    git_init(project)
    with StandIn() as pi:
        assert git(project, "status", "--porcelain") == "" and not (project / ".gitignore").exists()
    (project / ".gitignore").write_text("!*.md\n")
    with StandIn() as pi:
        assert "git does not ignore" in pi.notices() and (project / ".gitignore").read_text() == "!*.md\n"
    tidy.write_text(TIDY)
    git(project, "add", "pi.md")
    with StandIn() as pi:
        pi.prompt(SPANISH)
    assert tidy.read_text() == TIDY


def test_pi_md_is_left_to_punched_memory_and_that_is_said_once(tidy):
    notices = []
    for _ in range(2):
        with StandIn(other_commands=["punched-memory"], other_tools=["punched_log"]) as pi:
            notices.append(pi.notices().count("pi remove"))
            assert not [name for name in pi.tools if name.startswith("punched")]
            assert "pi remove" in pi.command("/punched log x")
            pi.command("/decision Use WAL")
            pi.prompt(SPANISH)
    assert notices == [1, 0] and tidy.read_text() == TIDY


@pytest.mark.parametrize("mode", ["tui", "rpc", "print"])
def test_status_log_and_help(tidy, mode):
    with StandIn(mode=mode) as pi:
        assert f"File: {tidy}" in pi.command("/punched-memory status")
        assert "Noted" in pi.command("/punched log tide  tables")
        assert "Usage" in pi.command("/punched log")
        assert pi.command("/punched what") == pi.command("/punched ?") == pi.command("/punched help")
        assert "language|lang <code>" in pi.command("/punched help")
    assert read_as_original(tidy.read_text()).sessions[1].lists["Notes"][0] == "- tide  tables"


def test_subcommands_languages_and_settings_are_completed(tidy):
    with StandIn() as pi:
        assert pi.complete("/punched s") == ["status", "sessions"]
        assert pi.complete("/punched lang e") == ["lang en", "lang es"]
        assert pi.complete("/punched config max") == ["config maxSessionHistory"]
        assert pi.complete("/punched session") == []


def test_the_language_is_chosen_or_detected(tidy, paths):
    with StandIn() as pi:
        pi.prompt(SPANISH)
        pi.prompt("ok")
        assert "Idioma: Español" in pi.command("/punched status")
        assert "error: Uso" in pi.command("/punched lang klingon")
        pi.command("/punched language ja")
        pi.prompt(SPANISH)
        assert pi.tool("punched_todo", action="list")["details"]["summary"] == "未完了の TODO: 2/3"
    assert "\nlanguage: ja\n" in tidy.read_text()
    assert json.loads((paths.config / "settings.json").read_text()) == {"notes": {"language": "ja"}}
    with StandIn() as pi:
        assert "プロジェクト: ferry" in "\n".join(pi.seen("widget")[0]["lines"])


def test_the_tui_gets_screens_and_the_pick_goes_into_the_draft(tidy):
    with StandIn() as pi:
        for word in ("", "recall", "cfg", "todos"):
            pi.command(f"/punched {word}", {"paste": word, "notice": None})
        pages = [screen["request"]["arguments"]["page"] for screen in pi.seen("screen")]
        assert (pages, pasted(pi)) == (["menu", "sessions", "settings", "todos"], ["recall", "cfg", "todos"])


def test_rpc_gets_the_same_menu_as_dialogs(tidy, project):
    with StandIn(mode="rpc") as pi:
        assert "Decisions: 2" in pi.command("/punched", "Status")
        pi.command("/punched", "Quick note", "a note", "TODOs", "bicycles", "Add", "oars", "Clear", None)
        assert read_as_original(tidy.read_text()).todos == [(" ", "print boarding passes"), (" ", "oars")]
        pi.command("/punched", "Recall", "timetable")
        assert pasted(pi) == [CARD]
        shown = pi.command(
            "/punched config", "archiving", "0", "archiving", "7", "Language", "Deutsch", "apply", None
        )
        assert "from 1 to 1,000" in shown and "gespeichert" in shown
    assert json.loads((project / ".earmark.json").read_text()) == {
        "notes": {"maxSessionHistory": 7, "language": "de"}
    }


def test_print_mode_lists_instead_of_asking(tidy):
    with StandIn(mode="print") as pi:
        assert pi.notices() == ""
        assert "The importer works." in pi.command("/punched sessions")
        assert pi.command("/punched todos").split("\n")[-1] == "[x] import the timetable"
        assert "Markdown style: full" in pi.command("/punched settings")
        assert "earmark notes forget --yes" in pi.command("/punched delete")
    assert tidy.exists()


def test_forget_names_the_real_path_and_asks(memory, project):
    memory.settings.set("filename", "PI.md")
    file = project / "PI.md"
    file.write_text(TIDY)
    with StandIn() as pi:
        assert "Nothing was deleted" in pi.command("/punched forget", False) and file.exists()
        [question] = pi.seen("select")
        assert str(file) in question["title"] and "other machines" in question["title"]
        assert f"Deleted {file}" in pi.command("/punched forget", True)
        assert pi.footer["notes"] == "🪡 Memory (on)"
        pi.prompt("carry on")
    assert not file.exists()


@pytest.mark.parametrize(
    ("answer", "drafts", "asks_again"), [("Load", [CARD], 1), ("Skip", [], 1), ("Never", [], 0)]
)
def test_the_recall_prompt_offers_the_last_session_that_has_content(memory, tidy, answer, drafts, asks_again):
    StandIn().shutdown()
    memory.settings.set("promptRecall", True)
    with StandIn(mode="rpc", answers=[answer]) as pi:
        assert pasted(pi) == drafts
    with StandIn(mode="rpc") as pi:
        assert len(pi.seen("select")) == asks_again


def test_in_the_tui_the_recall_prompt_does_not_take_the_keyboard(memory, tidy, project):
    memory.settings.set("promptRecall", True)
    with StandIn() as pi:
        assert not pi.seen("select") and "timetable" in pi.seen("widget")[-1]["lines"][0]
        pi.command("/punched last")
        assert pasted(pi) == [CARD] and pi.seen("widget")[-1]["lines"] == []
        pi.command("/punched never")
    assert json.loads((project / ".earmark.json").read_text()) == {"notes": {"promptRecall": False}}


def test_the_logged_summary_of_an_answer_with_headings_needs_no_escapes(tidy):
    with StandIn() as pi:
        pi.say("user", "Which journal mode should the store use?")
        pi.say("assistant", "## Analysis\n\nTwo writers overlap.\n\n### Choice\n\nUse WAL.")
    assert "\nAnalysis Two writers overlap. Choice Use WAL.\n" in tidy.read_text()
