"""The real command in a pseudo-terminal: whole flows, and the state that the terminal is left in."""

import base64
import contextlib
import html
import os
import re
import signal
import sqlite3
import subprocess

import pytest

from earmark.search.query import Query
from support import world
from support.sessions import conversation
from support.world import EARMARK


@pytest.fixture
def picker(terminal):
    def start(*arguments, **options):
        return terminal(EARMARK, *arguments, **{"stdout": subprocess.PIPE} | options)

    return start


def result(app, status=0):
    assert app.wait_exit() == status, app.text()
    assert app.is_sound()
    return app.process.stdout.read().decode() if app.process.stdout else None


def test_keys_typed_before_the_first_index_exists_quote_to_a_pipe(picker, talk):
    app = picker(stdin=subprocess.DEVNULL)
    app.type("nfs\r\r")
    quote = result(app)
    assert quote == world.earmark("quote", world.earmark_json("search", "nfs")[0]["id"]).stdout
    assert "Does WAL work on NFS?" in quote


def test_alt_enter_typed_before_the_first_frame_quotes(picker, talk):
    app = picker()
    app.type("nfs\x1b\r")
    assert "Does WAL work on NFS?" in result(app)


def test_saving_unsaving_and_undo_reach_the_file(picker, talk, saved_texts):
    app = picker("pick", "writers", "overlap")
    app.wait_for("journal_mode", "1 of 1")
    app.press("ctrl+s")
    app.wait_for("Saved.", "★")
    assert len(saved_texts()) == 1
    app.press("ctrl+d")
    app.wait_for("Unsave this message?")
    app.press("y")
    app.wait_for("Unsaved. Ctrl+Z undoes it.")
    assert saved_texts() == []
    app.press("ctrl+z", "escape")
    assert result(app, 130) == "" and len(saved_texts()) == 1


def test_from_a_conversation_to_a_passage_a_lesson_and_its_links(picker, talk, memory, program, home):
    program("pi", f"test -t 0 && test -t 1 && stty -a > {home}/modes")
    app = picker()
    app.type("nfs")
    # While the first indexing shows nothing, a cursor key drops the keys that were waiting for a row.
    app.wait_for("1 of 1", "Current cwd 1")
    app.press("alt+c", "left", "]")
    app.wait_for("Conversation", "lines 4-5")
    app.press("ctrl+r", "tab")
    app.type("  # always")
    app.press("ctrl+s")
    app.wait_for("Stored: lesson")
    [lesson] = memory.search.find(Query(kinds=("lesson",))).items
    assert lesson.text.endswith('journal_mode=wal")  # always')
    app.press("l")
    app.wait_for("← derived from  lesson")
    app.press("M")
    app.wait_for("flowchart LR")
    app.press("q", "q", "r", "y")
    app.wait(lambda: (home / "modes").exists() and "Conversation" in app.text(), "the agent to come and go")
    assert re.search(r"(?<!-)icanon", world.wait_until((home / "modes").read_text))
    app.press("m", "m", "enter")
    assert re.findall(r'role="(\w+)"', result(app)) == ["assistant", "user"]


def test_correcting_tasks_the_trash_and_what_the_agent_sees(picker, memory, program, project):
    memory.records.remember("Deploy with the blue script")
    memory.records.create("todo", "Write the docs")
    program("change", 'echo "Deploy with the green script" > "$1"')
    app = picker("--view", "memory", env={"EDITOR": "change"})
    app.wait_for("blue script")
    app.press("ctrl+x", "E")
    app.wait_for("Stored: fact", "green script")
    app.press("alt+w")
    app.type("how do we deploy?")
    app.wait_for("recall", "<memory>")
    app.press("down", "ctrl+d", "y")
    app.wait_for("The model is told nothing.")
    app.press("alt+z")
    app.wait_for("Trash", "green script")
    app.press("r", "q", "ctrl+g", "ctrl+t", "end", "ctrl+x", "x")
    app.wait_for("1/1")
    assert "[x] Write the docs" in (project / "pi.md").read_text()
    assert "green" in memory.context.preview("how do we deploy?").text
    app.press("f1")
    app.type("status\r")
    app.wait_for("0 of 200 messages")
    app.press("ctrl+c")
    result(app, 130)


def test_filters_records_plans_and_hiding_with_rebound_keys(picker, talk, memory, project, configure):
    configure(keys={"pin": "f2"})
    (project / "schema.sql").write_text("one")
    fact = memory.records.remember("The schema has one table", files=["schema.sql"]).item
    (project / "schema.sql").write_text("one and two")
    memory.plans.create("Ship it", ["Tag", "Build"])
    memory.backend.personal.note_query("an earlier query")
    app = picker()
    app.wait_for("Does WAL work")
    app.press("up")
    app.wait_for("Search: an earlier query")
    app.type("\x15kind:fa\t")
    app.wait_for("Search: kind:fact", "Possibly stale")
    app.press(
        "alt+o", "f2", "alt+t", *"db", "enter", "alt+e", *" now", "ctrl+s", "alt+L", *"nfs", "enter", "enter"
    )
    app.wait_for("Linked.", "pinned", "#db")
    now = memory.lookup.item(fact.id)
    assert (now.text, now.tags, now.pinned, now.stale) == (f"{fact.text} now", ("db",), True, False)
    assert "NFS" in memory.links.tree(now).root.children[0].item.text
    app.press("alt+h")
    app.wait_for("edited", "tagged", "confirmed", "added")
    app.press("q", "ctrl+u", "alt+5", "end", "alt+K", "alt+!", *"no runner", "enter", "down", "alt+-")
    app.wait_for("✗ Tag")
    tasks = memory.plans.active().tasks
    assert [(task.text, task.status) for task in tasks] == [("Build", "blocked"), ("Tag", "cancelled")]
    before = talk.path.read_bytes()
    app.press("alt+3", "alt+H", "enter")
    app.wait_for("Hidden.", "Nothing here yet.")
    assert world.earmark_json("search", "nfs", status=1) == [] and talk.path.read_bytes() == before


def test_scopes_roles_sessions_matches_and_a_range_of_lines(picker, talk, home):
    conversation(home / "elsewhere", "WAL from afar")
    app = picker()
    app.wait_for("Current cwd 4", "All 5")
    app.press("tab", "ctrl+o")
    app.wait_for("User only", "WAL from afar", "of 3")
    app.press("shift+tab", "alt+6", *"tasks")
    app.wait_for("Choose task storage", "1 of 1")
    app.press("enter", "/", *"backup", "enter", "/", *"connect", "enter", "n", "v", "down")
    app.wait_for("lines 4-5", "~16 tokens")
    app.press("ctrl+y")
    app.wait_for("Sent to the terminal")
    copied = base64.b64decode(re.search(rb"\x1b\]52;c;(.*?)\x07", app.raw)[1]).decode()
    assert copied == 'db = connect("tasks.db")\ndb.execute("pragma journal_mode=wal")'
    app.press("enter")
    assert f'excerpt="true">\n{html.escape(copied)}\n</recalled_message>' in result(app)


def test_records_are_written_never_overwritten_deleted_together_and_erased(picker, memory, home, project):
    memory.records.remember("The narwhal is grey")
    app = picker("--view", "memory")
    app.wait_for("narwhal")
    app.press("alt+a", *"The walrus is blue", "ctrl+s")
    app.wait_for("Stored: fact")
    app.press("alt+e", "!")
    app.wait_for("blue!")
    fact = memory.records.edit(memory.search.find(Query("walrus")).items[0], "The walrus is green")
    app.press("ctrl+s")
    app.wait_for("changed elsewhere", "The walrus is green")
    app.press("n", "ctrl+g", "y", "alt+*", "ctrl+d")
    app.wait_for("Delete 2 items?")
    assert memory.lookup.item(fact.id).text == "The walrus is green"
    app.press("y", "alt+z")
    app.wait_for("Trash", "walrus", "narwhal")
    assert memory.search.find(Query()).items == []
    [row] = [y for y, line in enumerate(app.lines()[:10]) if "walrus" in line]
    app.press(*["down"] * (row - 3), "ctrl+d", "y")
    app.wait_for("Erased.")
    app.press("ctrl+c")
    result(app, 130)
    assert [item.text for item in memory.removal.trash()] == ["The narwhal is grey"]
    assert world.files_holding("walrus", home, project) == []


def test_a_plan_is_activated_its_links_walked_and_a_record_pinned_in_german(picker, memory, paths):
    fact = memory.records.remember("Deploy with the blue script").item
    plan = memory.plans.create("Ship it", ["Tag"]).item
    memory.records.set_status(plan, "cancelled")
    memory.links.link(plan, fact, "depends_on")
    paths.config.mkdir(parents=True, exist_ok=True)
    (paths.config / "settings.json").write_text('{"notes": {"language": "de"}}')
    app = picker("--view", "tasks")
    app.wait_for("Suche:", "Ship it")
    app.press("alt+-", "alt+A", "alt+l")
    app.wait_for("depends on →")
    assert memory.plans.active().item.id == plan.id
    app.press("end", "right")
    app.wait_for("← depends on")
    app.press("alt+w", *"how do we deploy?", "end", "alt+p")
    app.wait_for("◆")
    assert "blue script" in memory.context.preview("").text


def test_sequences_that_are_no_keys_of_ours_are_neither_typed_nor_run(picker, talk):
    app = picker()
    app.type("wal\x1b[I\x1b[1;9A\x1b[57399u\x1b[111;6u")
    app.wait_for("Assistant only", "1 of 1")
    assert app.lines()[1].split()[:3] == ["Search:", "wal", "Assistant"]
    app.type("\x1b[13;3u")
    assert "journal_mode" in result(app)


def test_a_stopped_picker_gives_the_terminal_back_until_it_is_continued(terminal, talk, home):
    app = terminal("sh", "-mc", f"sh -c 'echo $$ > {home}/pid; exec {EARMARK}'; read line; fg")
    app.wait_for("1 of 4")
    app.wait(lambda: b"\x1b[?1006h" in app.raw, "mouse reporting")
    os.kill(int((home / "pid").read_text()), signal.SIGTSTP)
    app.wait(app.is_sound, "a sound terminal")
    app.type("\n")
    app.wait(lambda: app.raw.count(b"\x1b[?1006h") == 2, "mouse reporting again")
    app.type("nfs")
    app.wait_for("Search: nfs", "1 of 1")
    app.press("ctrl+c")
    result(app, 130)


def test_changes_from_elsewhere_appear_and_the_selection_stays(picker, talk, memory):
    app = picker()
    app.wait_for("1 of 4")
    app.press("down")
    app.wait_for("2 of 4")
    talk.user("A brand new prompt")
    memory.records.remember("A brand new fact")
    app.wait_for("A brand new prompt", "A brand new fact", "4 of 6")
    app.press("alt+enter")
    assert "Does WAL work on NFS?" in result(app)


def test_it_is_usable_while_transcripts_are_still_to_be_read(picker, project, memory, paths):
    memory.records.remember("The walrus is blue")
    memory.search.find(Query())
    conversation(project, "a walrus and a narwhal")
    with contextlib.closing(sqlite3.connect(next(paths.cache.glob("history*.sqlite")))) as other_indexer:
        other_indexer.execute("BEGIN IMMEDIATE")
        app = picker()
        app.type("walrus")
        app.wait_for("The walrus is blue", "Indexing", "0/1")
        app.type(" narwhal")
        app.wait_for("Reading your conversations…")
    app.wait_for("a walrus and a narwhal")
    app.wait_gone("Indexing")


def test_the_wheel_and_clicks_work_and_the_background_is_asked_for(picker, talk):
    app = picker()
    app.wait_for("1 of 4")
    app.wait(lambda: b"\x1b[?1006h" in app.raw, "mouse reporting")
    assert b"\x1b]11;?\x07" in app.raw
    app.type("\x1b]11;rgb:ffff/ffff/ffff\x1b\\" + "\x1b[<65;10;6M")
    app.wait(lambda: app.screen.buffer[4][20].bg == "e4e4e4", "a light second row")
    assert app.lines()[1] == " Search:"
    app.type("\x1b[<0;20;7M\x1b[<0;20;7m")
    app.wait_for("4 of 4")
    app.press("ctrl+q")
    assert "Where should tasks live?" in result(app)


def test_control_codes_resizing_and_no_colour_leave_the_screen_whole(picker, project):
    name = "あ" * 80 + "👨‍👩‍👧‍👦"
    conversation(project, f"👨‍👩‍👧‍👦 ⚠️ evil \x1b]0;title\x07\x1b[2J\x9b\u202e text \ud83d {name}").name(name)
    app = picker(env={"NO_COLOR": "1"})
    app.paste("evil\x1b\x07\ntext")
    app.wait_for("Search: evil   text")
    for columns, rows in ((120, 30), (30, 20), (40, 10)):
        app.resize(columns, rows)

        def is_whole(columns=columns, rows=rows):
            edge = [app.screen.buffer[y][columns - 1].data for y in range(2, rows - 1)]
            return edge[0] == "╮" and edge[-1] == "╯" and set(edge) <= set("╮│┃╯") and "1 of 1" in app.text()

        app.wait(is_whole, f"straight borders at {columns} columns")
    assert "▌" in app.text() and "evil" in app.lines()[1]
    assert not re.search(rb"\x1b\]0;|\xc2\x9b|\xe2\x80\xae|[34]8;5;", app.raw)
    app.press("alt+enter")
    assert "evil \x1b]0;title" in result(app)


@pytest.mark.parametrize(
    ("number", "sign"), [(signal.SIGTERM, b"\x1b[?1049h"), (signal.SIGHUP, b"\x1b[?1006h")]
)
def test_a_signal_early_or_late_leaves_a_sound_terminal(picker, number, sign):
    app = picker()
    app.wait(lambda: sign in app.raw, "the start")
    app.process.send_signal(number)
    result(app, 128 + number)


def test_the_demo_touches_nothing_and_its_quote_goes_to_the_clipboard(picker, home, tmp_path):
    before = sorted(home.rglob("*"))
    app = picker("--demo", stdout=None, env={"TMPDIR": str(tmp_path), "LC_ALL": "C"})
    app.type("flaky upload")
    app.wait_for("Why is the upload test flaky?", "+--")
    app.press("alt+enter")
    result(app)
    assert "Sent to the terminal (OSC 52)" in app.text()
    # The saved answer comes first, found by its conversation's name.
    assert b"The temp dir is shared" in base64.b64decode(re.search(rb"\x1b\]52;c;(.*)\x07", app.raw)[1])
    assert sorted(home.rglob("*")) == before and list(tmp_path.glob("earmark-demo-*")) == []


def test_looking_leaves_no_litter_in_a_project(picker, project):
    world.git_init(project)
    (project / "web").mkdir()
    app = picker(cwd=project / "web")
    app.press(*["ctrl+t"] * 6, "alt+w", "ctrl+g", "alt+z")
    app.wait_for("The trash is empty.")
    app.press("ctrl+c")
    result(app, 130)
    assert world.git(project, "status", "--ignored", "--porcelain") == ""


def test_without_a_terminal_it_says_what_to_use():
    assert "earmark search" in world.earmark("pick", status=2).stderr


def test_ctrl_j_and_ctrl_k_move_and_enter_opens(picker, talk):
    app = picker()
    app.wait_for("1 of 4")
    app.press("ctrl+j", "ctrl+j", "ctrl+j", "ctrl+k")
    app.wait_for("3 of 4")
    app.press("enter", "enter")
    assert "two writers" in result(app)


def test_odd_input_is_understood_or_ignored(picker, talk):
    app = picker()
    app.wait(lambda: b"\x1b[?1006h" in app.raw, "mouse reporting")
    app.type("w\x1b]11;rgb:ffff/ff")
    app.wait_for("Search: w")
    app.type("ff/ffff\x07")
    app.wait(lambda: app.screen.buffer[3][2].bg == "e4e4e4", "a light selection")
    # A shifted key and its release as kitty reports them, Ctrl+click as X10 does, and answers to other programs.
    app.type("\x1b[97:65;2u\x1b[97;1:3u\x1b[M0%%\x1b[?62;4c\x1bP>|term\x1b\\\x1b[1;2m")
    app.type("\x1b[200~l")
    app.wait_for("Search: wAl")
    app.press("ctrl+c")
    result(app, 130)


def test_alt_and_an_arrow_sent_with_two_escapes_moves_by_a_word_and_stray_bytes_are_dropped(picker, talk):
    app = picker()
    app.wait(lambda: b"\x1b[?1006h" in app.raw, "mouse reporting")
    app.type("shared memory\x1b\x1b[D")
    os.write(app._master, b"\xff\xfe")
    app.type("wal ")
    app.wait_for("Search: shared wal memory")
