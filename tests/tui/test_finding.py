"""Which rows are listed, from which scope, and what is highlighted in them."""

import time

import pytest

from earmark.arguments import SessionUpdate
from earmark.errors import Cancelled
from earmark.history.model import LiveSession, Message
from earmark.history.timeline import Timeline
from earmark.memory import Memory
from earmark.search.query import Query
from earmark.text import match_spans, strictest_marks
from earmark.text.marks import Correction
from support import world
from support.sessions import START, conversation
from support.transcripts import ClaudeSession


@pytest.fixture
def decided(project):
    """A conversation in which something was decided, with its log entry and its handoff."""
    session = conversation(project, "which way?", "Over the river.")
    said = [
        Message("a", "user", START, "which way?"),
        Message("b", "assistant", START + 1, "Over the river."),
    ]
    with Memory(project, session=LiveSession("pi", session.id, None, said)) as inside:
        inside.records.decide("Cross at dawn")
        inside.notes.log.update(session.id, SessionUpdate(summary="Cross at dawn, behind the gnus."))
        inside.handoffs.save("Cross at dawn, behind the gnus.")


def kinds(ui):
    return [row.item.kind for row in ui.picker.screen.rows]


def test_the_copies_of_a_decision_fold_into_it(opened, decided):
    ui = opened(query="dawn")
    assert kinds(ui) == ["decision"]
    assert ui.picker.browser.counts["cwd"] == 1


def test_a_log_entry_and_a_handoff_that_say_the_same_are_one_row(opened, decided):
    ui = opened(query="gnus")
    assert len(kinds(ui)) == ui.picker.browser.counts["cwd"] == 1


def test_with_no_query_copies_follow_all_originals(opened, decided):
    listed = kinds(opened())
    assert listed[:3] == ["decision", "message", "message"]
    assert sorted(listed[3:]) == ["handoff", "session"]


@pytest.fixture
def subfolder(project, home):
    world.git_init(project)
    (project / "src").mkdir()
    conversation(project, "the walrus of this project")
    conversation(home / "other", "the walrus of another", "a narwhal")
    return project / "src"


def test_it_opens_on_the_nearest_scope_that_has_anything(opened, subfolder):
    ui = opened(cwd=subfolder)
    assert ui.listed == ["the walrus of this project"]
    assert "Nothing in Current cwd: showing Project" in ui.screen


def test_each_query_finds_its_own_nearest_scope(opened, subfolder, project):
    ui = opened(query="narwhal")
    assert ui.listed == ["a narwhal"]
    assert "showing All" in ui.screen
    ui.search("walrus")
    assert ui.listed == ["the walrus of this project"]
    assert "showing" not in ui.screen


def test_a_chosen_scope_stays_and_names_the_nearest_with_results(opened, subfolder):
    ui = opened(cwd=subfolder, query="walrus", scope="cwd")
    assert ui.listed == []
    assert "Project has 1; Tab changes the scope." in ui.screen


def test_deleting_the_last_row_does_not_bring_up_another_projects(opened, subfolder):
    ui = opened(query="walrus")
    ui.press("ctrl+d", "y")
    assert ui.listed == []


def test_an_exact_hit_highlights_no_corrections(opened, project):
    conversation(project, "then it fires\nwhen are WAL files reset\nthen we share a walk")
    ui = opened(query="when are WAL files reset")
    ui.press("enter", "n")
    assert ui.picker.screen.cursor.line == 1
    assert ui.styled("match") == "when are WAL files reset"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pool, pools, carpool, poll", ["pool", "pool"]),
        ("a pool in threadPool", ["pool", "Pool"]),
        ("carpool, poll", ["pool"]),
        ("poll, pollen", ["poll"]),
        ("Pöol", ["Pöol"]),
    ],
)
def test_a_text_is_marked_by_the_strictest_form_that_it_holds(text, expected):
    marks = strictest_marks(text, ["pool", Correction("poll", "pool")])
    assert [text[start:end] for start, end in match_spans(text, marks)] == expected


def test_the_longest_labels_and_signs_leave_a_row_50_characters(opened, project, home):
    session = ClaudeSession(home / "a-folder-with-a-long-name")
    for _run in range(12):
        session.run("echo " + "q" * 400, "", exit_code=1)
    session.edit(project / "echo.py", "a", "echo")
    ui = opened(query="echo", scope="all")
    for columns in (80, 90, 100, 120):
        ui.size = (columns, 30)
        for _place in range(3):
            ui.press("f3")
            row = next(line for line in ui.screen.split("\n") if "12×" in line)
            assert "echo " + "q" * 45 in row


@pytest.mark.parametrize("kind", ["command", "conversation"])
def test_a_previews_read_of_a_transcript_can_be_interrupted(memory, project, monkeypatch, kind):
    session = ClaudeSession(project)
    session.user("feed the animals")
    session.run("make walrus", "done")
    item = memory.search.find(Query("walrus")).items[0]
    if kind == "conversation":
        item = memory.search.conversations(Query())[0].as_item()
    ran = Timeline.ran
    with monkeypatch.context() as patch, pytest.raises(Cancelled):
        patch.setattr(Timeline, "ran", lambda *arguments: memory.search.interrupt() or ran(*arguments))
        memory.quoting.whole_texts([item])
    assert "make walrus" in memory.quoting.whole_texts([item])[item.id]


def test_for_a_shell_only_commands_are_listed_and_nothing_can_be_quoted(opened, project):
    session = ClaudeSession(project)
    session.user("feed the walrus")
    session.run("make walrus", "error: no tusk", exit_code=2)
    ui = opened(wants_command=True, query="walrus")
    assert ui.listed == ["make walrus"]
    ui.press("alt+enter")
    assert not ui.picker.finished
    ui.press("enter")
    assert ui.quote == "make walrus"


def test_a_long_command_that_was_kept_whole_is_handed_to_the_shell(opened, project):
    command = "touch" + " walrus" * 550
    ClaudeSession(project).run(command)
    ui = opened(wants_command=True)
    ui.press("enter")
    assert ui.quote == command


@pytest.mark.parametrize("rest", [" walrus" * 1000, f" tusks/{'walrus' * 1000}"], ids=["words", "one word"])
def test_a_command_that_was_cut_short_is_not_handed_to_the_shell(opened, project, rest):
    ClaudeSession(project).run(f"touch{rest}")
    ui = opened(wants_command=True)
    ui.press("enter")
    assert not ui.picker.finished
    assert "too long" in ui.screen


def test_a_colour_reply_that_lags_behind_its_escape_is_no_key(terminal, talk):
    app = terminal(world.EARMARK)
    app.wait(lambda: b"\x1b[?1006h" in app.raw, "mouse reporting")
    app.type("\x1b")
    # Longer than an Esc otherwise waits.
    time.sleep(0.1)
    app.type("]11;rgb:ffff/ffff/ffff\x07nfs")
    app.wait_for("Search: nfs", "1 of 1")
    app.wait(lambda: app.screen.buffer[3][2].bg == "e4e4e4", "a light selection")


def test_letters_typed_at_launch_are_answered_before_the_application_runs(terminal, talk, memory):
    memory.search.index_history()
    app = terminal(world.EARMARK)
    app.type("wal\x1b[B\x1b[DX")
    app.wait_for("Search: waXl")
    early = app.raw.partition(b"\x1b[?1049h")[2].partition(b"\x1b[?1006h")[0]
    assert b"wal" in early


def test_a_text_opens_at_the_line_with_the_most_words(opened, project):
    conversation(project, "a walrus\n" + "filler\n" * 80 + "the walrus sleeps\n" + "filler\n" * 80)
    ui = opened(query="sleeps walrus")
    assert "│ the walrus sleeps" in ui.screen
    ui.press("enter")
    assert ui.picker.screen.cursor.line == 81
