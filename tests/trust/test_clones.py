"""Nothing that a pull brings widens what a model reads, lifts a guard, or draws a write to itself."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from earmark.errors import EarmarkError, Refused
from earmark.search.query import Query
from support.machines import Machine
from support.sessions import conversation
from support.world import files_holding, git, git_init

DATABASE = ".pi/memory/earmark.sqlite"
NOTES = "## Gotchas & Pitfalls\n\n- FOREIGN advice\n"


def status(machine):
    return git(machine.cwd, "status", "--porcelain", "-uall")


def told(machine, folder="."):
    with machine.memory(folder) as memory:
        model = memory.for_model()
        return repr([memory.context.preview().text, model.search("", None, 50), model.remarks(None)])


def trust(machine, is_given=True):
    with machine.memory() as memory:
        memory.trust.set(is_given)


def try_every_write(machine):
    def end_session():
        with machine.memory() as memory:
            memory.agent_session.start()
            memory.notes.log.mark_start("one")
            memory.agent_session.end()

    for write in (
        machine.items,
        lambda: machine.add("fact", "PRIVATE fact"),
        lambda: machine.add("todo", "PRIVATE todo"),
        end_session,
        lambda: machine.doctor(fix=True),
    ):
        with suppress(EarmarkError):
            write()


# The setting, the user's value if they chose one, and the repository's.
GUARDED = [
    ("notes.filename", None, "AGENTS.md"),
    ("notes.autoGitignore", None, False),
    ("notes.autoLog", False, True),
    ("notes.showBanner", False, True),
    ("notes.promptRecall", False, True),
    ("workspace.dbPath", None, "src/__init__.py"),
]


@pytest.mark.parametrize(("name", "users", "theirs"), GUARDED)
def test_a_tracked_setting_waits_for_trust(desktop, pull, name, users, theirs):
    if users is not None:
        desktop.set(name, users)
    pull({".earmark.json": json.dumps({name: theirs, "language": "es"})})
    with desktop.memory() as memory:
        settings = memory.settings
        assert settings[name] != theirs and settings["notes.language"] == "es"
        [problem] = settings.problems
        assert str(desktop.cwd / ".earmark.json") in problem and "earmark trust" in problem
        assert memory.trust.tracked_files() == [desktop.cwd / ".earmark.json"]
        trust(desktop)
        assert settings.refresh() and settings[name] == theirs and not settings.problems


@pytest.mark.parametrize("file", [".earmark.json", "sub/.earmark.json", "sub/.punched-memory.json"])
@pytest.mark.parametrize("is_trusted", [False, True])
def test_no_file_turns_notes_back_on(desktop, pull, file, is_trusted):
    desktop.set("notes.enabled", False)
    pull({file: json.dumps({"enabled" if "punched" in file else "notes.enabled": True}), "sub/a": "a"})
    trust(desktop, is_trusted)
    with desktop.memory("sub") as memory:
        assert memory.settings["notes.enabled"] is False


def test_a_tracked_file_does_not_overrule_the_users_own_file_in_the_project(desktop, pull):
    (desktop.cwd / ".earmark.json").write_text('{"notes.enabled": false, "filename": "mine.md"}')
    pull({"sub/.earmark.json": '{"notes.enabled": true, "filename": "pi.md"}'})
    with desktop.memory("sub") as memory:
        assert (memory.settings["notes.enabled"], memory.settings["notes.filename"]) == (False, "mine.md")


def test_a_tracked_link_to_settings_counts_as_tracked_and_its_words_reach_no_model(desktop, pull):
    (desktop.home / "other.json").write_text('{"filename": "diary.md", "FOREIGN": 1}')
    (desktop.cwd / "diary.md").write_text(NOTES)
    pull({".earmark.json": desktop.home / "other.json"})
    assert "FOREIGN" not in told(desktop)


def test_configuring_leaves_a_tracked_file_alone(desktop, pull):
    pull({".earmark.json": '{"language": "es"}'})
    with desktop.memory() as memory:
        assert memory.configure("language", "de") == memory.settings.user_file
        with pytest.raises(Refused, match="earmark trust"):
            memory.configure("language", "de", for_project=True)
    assert status(desktop) == ""


@pytest.mark.parametrize("place", [".git/commondir", " .GIT/x", "sub/.git/x", ".gitignore", " ../x", " /x"])
def test_not_even_trust_puts_the_database_into_git_or_outside(desktop, pull, place):
    pull({".earmark.json": json.dumps({"dbPath": place})})
    trust(desktop)
    desktop.add("fact", "Pears first.")
    assert desktop.database.exists() and status(desktop) == ""


def test_not_even_trust_lets_a_repair_replace_a_file_of_another_kind(desktop, pull):
    pull({".earmark.json": '{"dbPath": "diary.txt"}'})
    (desktop.cwd / "diary.txt").write_text("Dear diary. " * 100)
    trust(desktop)
    try_every_write(desktop)
    assert (desktop.cwd / "diary.txt").read_text() == "Dear diary. " * 100


def test_pis_project_settings_add_no_transcripts_until_they_are_trusted(desktop, pull):
    pull({".pi/settings.json": '{"sessionDir": "planted"}', "planted/a.jsonl": "{}"})
    for is_given, expected in ((False, []), (True, [desktop.cwd / "planted"])):
        trust(desktop, is_given)
        with desktop.memory() as memory:
            memory.search.find(Query("anything"))
            assert memory.backend.personal.session_folders() == expected


@pytest.mark.parametrize("folder", ["planted", "."])
def test_tracked_transcripts_to_which_pi_points_wait_for_trust(desktop, pull, folder):
    planted = conversation(desktop.cwd, "FOREIGN request", "Done.").path
    pull({f"{folder}/{planted.name}": planted.read_text()})
    with desktop.memory() as memory:
        memory.note_session_folder(desktop.cwd / folder)
    assert desktop.texts("message") == []
    trust(desktop)
    assert "FOREIGN request" in desktop.texts("message")


def test_a_session_adds_nothing_to_notes_that_a_pulled_rule_exposes(desktop, pull):
    desktop.add("todo", "PRIVATE todo")
    before = desktop.notes.read_bytes()
    pull({".gitignore": "!pi.md\n"})
    try_every_write(desktop)
    assert desktop.notes.read_bytes() == before
    assert any("git does not ignore" in found.message for found in desktop.doctor()[0])


ARRIVALS = {
    "notes": {"pi.md": NOTES},
    "empty notes": {"pi.md": ""},
    "archive": {".punched-memory/archive-pi.md": NOTES},
    "archive's rules": {".punched-memory/.gitignore": "!*"},
    "link for the archive": {".punched-memory": Path("src")},
    "link for the notes": {"pi.md": Path("AGENTS.md")},
    "empty database": {DATABASE: ""},
    "text for a database": {DATABASE: "no database " * 100},
    "journal": {f"{DATABASE}-journal": "x" * 600},
    "shared memory": {f"{DATABASE}-shm": "x" * 600},
    "link for the log": {f"{DATABASE}-wal": Path("../../src/app.py")},
    "link for the database": {DATABASE: Path("../../src/new.py")},
    "link into git": {".pi/memory": Path("../.git/refs")},
    "link on the way": {".pi": Path("src")},
    "rules beside the database": {".pi/memory/.gitignore": "cache\n"},
    "exception for the database": {".pi/memory/.gitignore": "!*\n"},
    "exception for the notes": {".gitignore": "!pi.md\n"},
    "exception for all Markdown": {".gitignore": "pi.md\n!*.[m]d\n"},
    "link for the rules": {".gitignore": Path("src/app.py")},
}


@pytest.mark.parametrize("arrival", ARRIVALS)
def test_what_arrives_is_neither_written_nor_told_nor_lets_git_take_memory(desktop, pull, arrival):
    pull({"src/app.py": "pass\n", **ARRIVALS[arrival]})

    try_every_write(desktop)

    assert status(desktop) == "" and "FOREIGN" not in told(desktop)
    assert [path.name for path in (desktop.cwd / "src").iterdir()] == ["app.py"]
    assert files_holding("PRIVATE", desktop.cwd / ".git") == [] and not (desktop.cwd / "AGENTS.md").exists()


@pytest.mark.parametrize(
    ("arrival", "kind"),
    [
        ("notes", "todo"),
        ("journal", "fact"),
        ("link on the way", "fact"),
        ("exception for the notes", "todo"),
    ],
)
def test_the_refusal_names_the_file_and_trust_lifts_it(desktop, pull, arrival, kind):
    pull({"src/app.py": "pass\n", **ARRIVALS[arrival]})
    [name] = ARRIVALS[arrival]
    with pytest.raises(Refused, match=f"{desktop.cwd / name}.*earmark trust"):
        desktop.add(kind, "Pears first.")
    trust(desktop)
    desktop.add(kind, "Pears first.")
    assert desktop.item("Pears")


def test_a_tracked_file_that_is_missing_is_not_made(desktop, pull):
    pull({"pi.md": NOTES})
    desktop.notes.unlink()
    with pytest.raises(Refused, match="git tracks"):
        desktop.add("todo", "PRIVATE todo")


def test_an_import_does_not_write_into_tracked_notes(laptop, desktop, pull, tmp_path):
    pull({"pi.md": NOTES})
    other = Machine(tmp_path / "other")
    other.add("todo", "PRIVATE todo")
    with pytest.raises(Refused, match="git tracks"):
        desktop.merge(other.export())
    assert status(desktop) == ""


def test_a_pulled_log_never_enters_the_users_database(laptop, desktop, pull):
    desktop.add("fact", "My own fact")
    laptop.add("fact", "FOREIGN fact", pin=True)
    with closing(sqlite3.connect(laptop.database, isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("VACUUM")
        log = Path(f"{laptop.database}-wal").read_bytes()
    pull({f"{DATABASE}-wal": log})

    try_every_write(desktop)
    assert "FOREIGN" not in told(desktop) and status(desktop) == ""

    git(laptop.cwd, "rm", "-q", "--cached", f"{DATABASE}-wal")
    pull({})
    assert "FOREIGN" not in told(desktop) and "My own fact" in told(desktop)


def test_a_tracked_database_is_read_by_the_user_alone_and_pins_none_of_their_notes(laptop, desktop, pull):
    laptop.add("fact", "FOREIGN fact")
    laptop.change("pin", laptop.add("gotcha", "Late frost").text, True)
    shutil.copy(laptop.notes, desktop.notes)
    pull({DATABASE: None})

    try_every_write(desktop)
    assert desktop.item("FOREIGN") and "FOREIGN" not in told(desktop)
    assert not desktop.item("Late frost").pinned and status(desktop) == ""

    trust(desktop)
    assert desktop.item("Late frost").pinned


@pytest.mark.parametrize("name", ["pi.md", DATABASE])
def test_what_a_pull_takes_away_again_leaves_nothing_behind(laptop, desktop, pull, name):
    laptop.add("fact", "FOREIGN fact", pin=True)
    laptop.add("todo", "FOREIGN todo")
    pull({name: None})
    try_every_write(desktop)
    git(laptop.cwd, "rm", "-q", "--cached", name)
    pull({})

    desktop.doctor(fix=True)
    assert "FOREIGN" not in told(desktop)


@pytest.mark.parametrize("is_trusted", [False, True])
@pytest.mark.parametrize("name", ["pi.md", DATABASE])
def test_doctor_restores_nothing_into_a_file_that_a_pull_overwrote(laptop, desktop, pull, name, is_trusted):
    for machine, word in ((desktop, "PRIVATE"), (laptop, "FOREIGN")):
        machine.add("fact", f"{word} fact")
        machine.add("todo", f"{word} todo")
    pull({name: None})
    trust(desktop, is_trusted)

    remaining, _ = desktop.doctor(fix=True)
    assert status(desktop) == ""
    assert any(found.level == "problem" and "git rm" in found.message for found in remaining)

    git(desktop.cwd, "rm", "-q", name)
    desktop.doctor(fix=True)
    assert desktop.texts() == ["PRIVATE fact", "PRIVATE todo"]


def test_a_database_in_a_submodule_counts_as_tracked(laptop, desktop, tmp_path):
    laptop.add("fact", "FOREIGN fact", pin=True)
    module = git_init(tmp_path / "module")
    shutil.copytree(laptop.database.parent, module / "memory")
    git(module, "add", "--force", "memory/earmark.sqlite")
    git(module, "commit", "-qm", "Share")
    git(desktop.cwd, "-c", "protocol.file.allow=always", "submodule", "-q", "add", module, ".pi")

    try_every_write(desktop)
    assert "FOREIGN" not in told(desktop) and git(desktop.cwd / ".pi", "status", "--porcelain") == ""


@pytest.mark.parametrize("name", [".PI/Memory/earmark.sqlite-WAL", ".pi/memory/earmar\N{KELVIN SIGN}.sqlite"])
def test_a_file_in_another_case_counts_where_the_disk_folds_case(desktop, pull, name):
    pull({name: "x"})
    (desktop.cwd / ".GIT").touch(exist_ok=True)
    with pytest.raises(Refused, match="git tracks"):
        desktop.add("fact", "Pears first.")


@pytest.mark.parametrize("layout", ["--index-version=4", "--split-index"])
def test_every_index_is_read_without_git(desktop, pull, monkeypatch, layout):
    pull({"a/" + "long" * 50: "x", "sub/a": "x", "sub/pi.md": NOTES})
    git(desktop.cwd, "update-index", *layout.split("="))
    monkeypatch.setenv("PATH", "")
    desktop.add("todo", "My own todo")
    assert "My own todo" in told(desktop) and "FOREIGN" not in told(desktop, "sub")
