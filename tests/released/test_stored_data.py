"""A home that 48e20f1 wrote opens whole and goes on working. make_fixtures.py shows what was put into it."""

import json
import shutil
from pathlib import Path

import pytest

from released import homes
from support.doors import ask, must
from support.world import files_holding, git, git_init, move_home

HERE = Path(__file__).parent
ERASED_TEXTS = ("marmalade", "kazoo", "quince rows")


@pytest.fixture(autouse=True)
def orchard(home, project, monkeypatch):
    homes.unpack((HERE / "home.txt").read_text(), home)
    monkeypatch.chdir(home / "orchard")
    return home / "orchard"


@pytest.fixture
def released(home):
    """What the release printed for this home."""
    return json.loads((HERE / "answers.json").read_text().replace(homes.PLACEHOLDER, str(home)))


@pytest.fixture
def id_of(released):
    known = [*released["items"], *released["trash"]]
    return lambda words: next(item["id"] for item in known if item["text"].startswith(words))


@pytest.fixture
def remote(home):
    """The remote as the release left it."""
    pushed = git_init(home / "pushed")
    for name in ("memory.jsonl", "rounds"):
        shutil.copy(home / name, pushed)
    git(pushed, "add", ".")
    git(pushed, "commit", "-q", "-m", "Sync")
    git(home, "init", "-q", "--bare", "remote.git")
    git(pushed, "push", "-q", home / "remote.git", "HEAD:refs/heads/earmark/orchard")
    return home / "remote.git"


@pytest.fixture
def move_to_new_machine(tmp_path, monkeypatch):
    def move():
        folder = tmp_path / "second/orchard"
        folder.mkdir(parents=True)
        move_home(monkeypatch, folder.parent)
        monkeypatch.chdir(folder)

    return move


def assert_same(rows, released_rows, ignoring=()):
    """Fields may be added, and the keys of `details` may change."""
    fields = [name for name in released_rows[0] if name not in ("details", *ignoring)]

    def by_id(some):
        return {row["id"]: {name: row[name] for name in fields} for row in some}

    assert by_id(rows) == by_id(released_rows)


def without_messages(items):
    return [item for item in items if item["kind"] not in ("message", "conversation")]


@pytest.mark.parametrize("listing", homes.LISTINGS)
def test_every_listing_is_as_the_release_gave_it(released, listing):
    assert_same(ask(*homes.LISTINGS[listing]), released[listing])


def test_every_item_is_shown_under_its_id(released):
    assert_same([ask("show", item["id"]) for item in released["items"]], released["items"])


def test_keys_and_earlier_ids_still_lead_to_their_items(released, id_of):
    saved = ask("show", id_of("A diaphragm pump"))
    assert ask("show", saved["message_id"])["id"] == saved["id"]
    assert ask("show", "port")["id"] == id_of("The controller listens")
    assert ask("show", dict(released["unlisted"])["retitled TODO"])["text"] == "Order six spare valves"


@pytest.mark.parametrize(
    ("start", "relation", "end"),
    [
        ("Fit the pump", "rests_on", "A diaphragm pump"),
        ("Test a cycle", "rests_on", "Forty minutes"),
        ("Order six spare valves", "mends", "Valve 3 sticks"),
    ],
)
def test_links_lead_to_both_ends(id_of, start, relation, end):
    assert end in must("link", "show", id_of(start))
    assert start in must("link", "show", id_of(end))
    assert relation in must("link", "show", id_of(start))


def test_the_plan_the_handoff_and_the_pins_reach_a_new_session():
    briefing = must("context")
    assert "Valve 3 sticks" in briefing
    assert "There are twelve valves." in briefing
    assert "Test a cycle" in must("plan", "next")
    assert "awaiting delivery" in must("plan", "show")
    assert "Next, mount the frost sensor." in must("context", "where were we?")


def test_a_cited_file_is_still_watched(orchard, id_of):
    (orchard / "valves.toml").write_text("count = 130\n")
    assert ask("show", id_of("There are twelve"))["stale"] is True


def test_what_was_hidden_or_erased_stays_so(home, orchard, released):
    must("index", "--rebuild")
    for words in (*ERASED_TEXTS, "walrus", "picnic", "Fridays", "modem"):
        must("search", "--scope", "all", f'"{words}"', status=1)
    for name in ("purged message", "purged saved message"):
        must("show", dict(released["unlisted"])[name], status=1)
        must("restore", dict(released["unlisted"])[name], status=1)
    for words in ERASED_TEXTS:
        assert files_holding(words, home / ".cache", home / ".local", orchard) == []


def test_everything_in_the_trash_comes_back(released):
    for item in released["trash"]:
        must("restore", item["id"])
    live = {item["id"]: item for item in ask(*homes.LISTINGS["items"])}
    for item in released["trash"]:
        if item["kind"] != "conversation":
            assert (live[item["id"]]["kind"], live[item["id"]]["text"]) == (item["kind"], item["text"])
    assert "A picnic needs a blanket." in [item["text"] for item in live.values()]


def test_the_doctor_finds_no_problem():
    assert ask("doctor")["ok"] is True


def test_every_store_takes_a_write_and_keeps_the_rest(released, id_of):
    must("remember", "The controller listens on port 8181.", "--key", "port")
    must("todo", "done", id_of("Order six"))
    must("task", "done", id_of("Test a cycle"))
    must("record", "edit", id_of("Use solar power"), "Use wind power")
    must("notes", "session", "--id", "session-3", "--title", "Bury the cable", "--end")
    must("forget", id_of("And the filter?"), "--yes")
    saved = ask("save", id_of("Prune the pears"))
    live = {item["id"]: item for item in ask(*homes.LISTINGS["items"])}
    gone = {item["id"] for item in released["items"]} - set(live)
    assert gone == {id_of("And the filter?"), id_of("Prune the pears")}
    assert live[saved["id"]]["text"] == "Prune the pears in late winter."
    assert live[id_of("The controller listens")]["text"].endswith("8181.")
    assert live[id_of("Order six")]["status"] == live[id_of("Test a cycle")]["status"] == "done"
    assert live[id_of("Use solar power")]["text"] == "Use wind power"
    assert "Bury the cable" in [item["session_name"] for item in live.values()]


def test_the_backups_bring_back_a_lost_project(orchard, released):
    (orchard / "pi.md").unlink()
    shutil.rmtree(orchard / ".pi")
    shutil.rmtree(orchard / ".punched-memory")
    must("doctor", "--fix")
    for listing in ("items", "trash", "links"):
        assert_same(ask(*homes.LISTINGS[listing]), released[listing])


def test_an_export_holds_all_that_the_released_one_did(home):
    exported = [json.loads(line) for line in must("export").splitlines()]
    for line in (home / "export.jsonl").read_text().splitlines():
        assert any(json.loads(line).items() <= row.items() for row in exported), line


def test_importing_its_own_export_changes_nothing(home, released):
    must("import", home / "export.jsonl")
    for listing, command in homes.LISTINGS.items():
        assert_same(ask(*command), released[listing])


@pytest.mark.parametrize("way", ["import", "sync"])
def test_a_new_machine_gets_it_all(home, remote, released, move_to_new_machine, way):
    move_to_new_machine()
    must(way, home / "export.jsonl" if way == "import" else remote)
    if way == "sync":
        # An unsaved message is not sent to the remote.
        released["trash"] = [item for item in released["trash"] if item["kind"] != "saved"]
    # The cited file and the transcripts stayed behind.
    for listing in ("items", "trash", "links"):
        assert_same(ask(*homes.LISTINGS[listing]), without_messages(released[listing]), ("cwd", "stale"))


def test_a_sync_with_nothing_new_pushes_nothing(remote, released):
    before = git(remote, "rev-parse", "earmark/orchard")
    must("sync")
    assert git(remote, "rev-parse", "earmark/orchard") == before
    assert_same(ask(*homes.LISTINGS["items"]), released["items"])


def test_a_sync_remembers_what_it_shared(orchard, remote):
    """Without the digests of the last round, a line deleted by hand would come back from the remote."""
    notes = orchard / "pi.md"
    notes.write_text(notes.read_text().replace("- Water each row only when it is dry\n", "- Save water\n"))
    must("remember", "The well is forty metres deep.")
    must("sync")
    pushed = git(remote, "show", "earmark/orchard:memory.jsonl")
    assert "Water each row" not in notes.read_text()
    assert "Save water" in pushed
    assert "forty metres" in pushed
