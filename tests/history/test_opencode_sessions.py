import json
import sqlite3
from contextlib import closing

import pytest

from support.transcripts import OpenCodeDatabase, read_all, read_one, reader_of, spoken


@pytest.fixture
def database():
    opened = OpenCodeDatabase()
    yield opened
    opened.connection.close()


def stamps():
    return {found.key.rpartition("#")[2]: found.stamp for found in reader_of("opencode").discover()}


def test_only_spoken_parts_of_1x_are_read(database, project):
    database.session("s", project, "Storage")
    added = [{"type": "text", "text": "added", flag: True} for flag in ("synthetic", "ignored")]
    database.say_1x("s", "user", "question", *added)
    database.say_1x("s", "assistant", {"type": "reasoning", "text": "hm"}, "one", {"type": "tool"}, "two")
    database.say_1x("s", "assistant", "a recap", summary=True)
    database.say_2x("s", "model-switched")
    database.insert("message", "broken", "s", 0, "{")

    reading = read_one("opencode")
    assert spoken(reading) == ["user: question", "assistant: one\ntwo"]
    assert reading.conversation == ("opencode", "s", str(project), "Storage", None)
    command = reader_of("opencode").resume_command("", reading.conversation)
    assert command == ["opencode", str(project), "--session", "s"]


def test_both_generations_of_tables_give_each_message_once(database, project):
    for session in ("moved", "left"):
        database.session(session, project)
        database.say_1x(session, "user", f"{session} question")
    database.session("moved", project, table="session_v2")
    database.say_2x("moved", "user", text="moved question")
    database.say_2x("moved", "synthetic", text="added")
    database.say_2x(
        "moved", "assistant", content=[{"type": "reasoning", "text": "hm"}, {"type": "text", "text": "new"}]
    )

    left, moved = read_all("opencode")
    assert spoken(left) == ["user: left question"]
    assert (spoken(moved), moved.conversation.name) == (["user: moved question", "assistant: new"], None)


def test_forks_subagents_and_undone_messages(database, project):
    database.session("a", project)
    database.say_1x("a", "user", "question")
    asked = database.time
    undone = database.say_1x("a", "user", "undone")
    database.connection.execute("UPDATE session SET revert = ?", (json.dumps({"messageID": undone}),))
    database.session("b", project)
    database.say_1x("b", "user", "question", created=asked)
    database.session("c", project, parent="a")
    database.say_1x("c", "user", "a task")

    original, fork, child = read_all("opencode")
    assert spoken(original) == ["user: question", "[user: undone]"]
    assert fork.messages[0][1:] == original.messages[0][1:]
    assert spoken(child) == ["assistant: a task"]


def test_stamps_notice_edits_and_deletions_but_spare_old_sessions(database, project):
    for number in range(12):
        database.session(f"s{number}", project)
        database.say_1x(f"s{number}", "assistant", "half an ans")
    before = stamps()
    assert stamps() == before
    database.connection.execute(
        "UPDATE part SET data = replace(data, 'ans', 'answer') WHERE session_id = 's11'"
    )
    database.connection.execute("DELETE FROM part WHERE session_id = 's0'")
    after = stamps()
    assert [after[session] == before[session] for session in ("s0", "s1", "s11")] == [False, True, False]


def test_reading_leaves_the_folder_as_it_was_and_never_touches_credentials(database, project, monkeypatch):
    database.session("s", project)
    database.say_1x("s", "user", "hello")
    database.connection.close()
    before = {path: path.read_bytes() for path in database.path.parent.iterdir()}
    tables, connect = set(), sqlite3.connect

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(lambda action, table, *_: tables.add(table) or sqlite3.SQLITE_OK)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    assert spoken(read_one("opencode")) == ["user: hello"]
    assert "part" in tables and "account" not in tables
    assert {path: path.read_bytes() for path in database.path.parent.iterdir()} == before


@pytest.mark.parametrize("place", ["xdg/opencode/opencode-beta.db", "named #1.sqlite"])
def test_databases_are_found_through_the_variables(home, project, monkeypatch, place):
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "xdg"))
    monkeypatch.setenv("OPENCODE_DB", str(home / "named #1.sqlite"))
    database = OpenCodeDatabase(home / place)
    database.session("s", project)
    database.say_1x("s", "user", "hello")
    assert spoken(read_one("opencode")) == ["user: hello"]


def test_a_damaged_database_is_reported(database):
    database.connection.close()
    database.path.write_bytes(b"not a database" * 99)
    with pytest.raises(OSError, match="not a database"):
        read_all("opencode")


def test_a_database_of_an_unknown_layout_is_reported(database):
    database.connection.executescript("DROP TABLE session; DROP TABLE session_v2")
    with pytest.raises(OSError, match="no table of sessions"):
        read_all("opencode")


def test_an_unchanged_database_is_not_listed_again(database, project, monkeypatch):
    database.session("s", project)
    before = stamps()
    monkeypatch.delattr(sqlite3, "connect")
    assert stamps() == before


def test_json_files_are_read_unless_the_database_has_their_session(database, project):
    documents = {
        "session/p/s.json": {"id": "s", "directory": str(project), "title": "Old", "time": {"created": 5}},
        "message/s/m1.json": {"id": "m1", "role": "user", "time": {"created": 7}},
        "part/m1/p1.json": {"type": "text", "text": "from a file"},
    }
    for name, document in documents.items():
        path = database.path.parent / "storage" / name
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(document))
    assert read_one("opencode")[:2] == (
        ("opencode", "s", str(project), "Old", None),
        [("m1", "user", 7, "from a file", False, str(project), None, "prompt", None)],
    )
    database.session("s", project)
    database.say_1x("s", "user", "migrated")
    assert spoken(read_one("opencode")) == ["user: migrated"]


def test_the_sample_transcripts_are_read(home, samples):
    folder = home / ".local/share/opencode"
    folder.mkdir(parents=True)
    (folder / "storage").symlink_to(samples / "transcripts/opencode/storage")
    with closing(sqlite3.connect(folder / "opencode.db")) as connection:
        connection.executescript((samples / "transcripts/opencode/opencode.sql").read_text())
    rows, large, small = read_all("opencode")
    assert spoken(rows) == ["user: inspect the sqlite fixture", "assistant: the sqlite rows are readable"]
    assert spoken(large) == ["user: Step 1", "user: Step 2", "assistant: Ok"]
    assert spoken(small) == ["user: Hello", "assistant: Found 2 files."]
