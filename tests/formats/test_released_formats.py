"""Files as each released version of a format has them. A new version adds a folder; these never change."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from earmark.history import kept
from earmark.history.model import Action, Reading
from earmark.merge import sync_state
from earmark.stores import personal
from earmark.stores.notes import file
from earmark.stores.notes.document import Document
from earmark.stores.notes.merge import digests, read_pieces
from earmark.stores.saved import lines
from earmark.stores.workspace import schema
from earmark.system import database
from earmark.transfer import jsonl
from support.machines import Machine

HERE = Path(__file__).parent
DATABASES = {"workspace.sql": schema, "personal.sql": personal, "kept-transcripts.sql": kept}
NEWEST = {name: len(module.MIGRATIONS) for name, module in DATABASES.items()} | {
    "pi-recall.jsonl": lines.VERSION,
    "notes.md": file.FORMAT_VERSION,
    "export.jsonl": jsonl.VERSION,
    "sync.json": sync_state.VERSION,
}
SAID = [
    "Graft onto quince\n\nIt keeps the trees small.",
    "Order rootstock",
    "Planning\n\nChose the rootstock.",
    "Prune pears in winter.",
    "Replant the slope",
    "Sharpen the shears",
    "The press holds 60 litres.",
]


def place(fixture, target, project="/srv/orchard"):
    target.parent.mkdir(parents=True, exist_ok=True)
    text = fixture.read_text().replace("/srv/orchard", str(project))
    if fixture.suffix == ".sql":
        with closing(sqlite3.connect(target)) as connection:
            connection.executescript(text)
    else:
        target.write_text(text)
    return target


def assert_whole(machine):
    assert machine.texts() == SAID and machine.trash() == ["Not worth keeping.", "Paint the ladder"]
    press = machine.item("press")
    assert (press.key, press.tags, press.pinned) == ("press", ("cider",), True)
    assert machine.change("history", "press")[-1].text == "The press holds 40 litres."
    with machine.memory() as memory:
        # The link holds only if an entry's id is still derived as it was.
        assert [node.item.text for _, node in memory.links.tree(press).root.walk()] == [press.text, SAID[0]]
    assert machine.restore("ladder").kind == "todo" and machine.restore("Not worth").kind == "saved"


def test_every_version_of_every_format_has_a_fixture():
    wanted = {
        HERE / f"v{version}" / name for name, newest in NEWEST.items() for version in range(1, newest + 1)
    }
    assert set(HERE.glob("v*/*")) == wanted


@pytest.mark.parametrize("name", DATABASES)
def test_a_released_migration_is_never_edited(name, tmp_path):
    def layout(path):
        with closing(database.connect(path, create=True)) as connection:
            database.migrate(connection, path, DATABASES[name].APPLICATION_ID, DATABASES[name].MIGRATIONS)
            return {
                " ".join(sql.split()) for (sql,) in connection.execute("SELECT sql FROM sqlite_master") if sql
            }

    for fixture in HERE.glob(f"v*/{name}"):
        assert layout(place(fixture, tmp_path / fixture.parent.name)) == layout(tmp_path / "new")


def test_the_first_stores_are_read_and_written(tmp_path):
    machine = Machine(tmp_path / "machine")
    targets = {
        "pi-recall.jsonl": machine.paths.pi_agent / "pi-recall.jsonl",
        "notes.md": machine.notes,
        "workspace.sql": machine.database,
        "personal.sql": machine.paths.data / "personal.sqlite",
        "kept-transcripts.sql": kept.KeptTranscripts(machine.paths).path,
    }
    for name, target in targets.items():
        place(HERE / "v1" / name, target, machine.cwd)

    [message] = kept.KeptTranscripts(machine.paths).read("/srv/transcripts/s2.jsonl", ()).messages
    assert message.text == "When do pears ripen?"
    targets["kept-transcripts.sql"].unlink()
    assert_whole(machine)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_kept_transcripts_of_every_version_open_whole_and_take_actions(version, paths):
    store, key = kept.KeptTranscripts(paths), "/srv/transcripts/s2.jsonl"
    place(HERE / version / "kept-transcripts.sql", store.path)
    before = store.read(key, ())
    added = Action("c2", "command", 1772442009000, "make jam", status="ok")
    store.keep(key, before.conversation, Reading(before.conversation, appended=True, actions=[added]))
    after = store.read(key, ())

    assert [message.id("claude") for message in after.messages] == ["152140008e68f8d9"]
    assert after.messages[0].text == "When do pears ripen?"
    assert [action.subject for action in after.actions] == {
        "v1": ["make jam"],
        "v2": ["make cider", "make jam"],
    }[version]
    assert after.messages[0].part == {"v1": None, "v2": "prompt"}[version]


def test_the_first_export_is_imported(tmp_path):
    machine = Machine(tmp_path / "machine")
    machine.merge(HERE / "v1/export.jsonl")
    assert_whole(machine)


def test_the_first_sync_state_still_fits_the_notes_that_it_was_made_from():
    [base] = sync_state.read_state(HERE / "v1/sync.json").bases.values()
    [notes] = base.notes.values()
    assert notes.digests == digests(read_pieces(Document((HERE / "v1/notes.md").read_text())))
