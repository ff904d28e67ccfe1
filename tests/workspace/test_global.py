"""Global records: they hold in every project, and only the person changes them."""

import json
import shutil

import pytest

from earmark import undo
from earmark.errors import Refused
from earmark.memory import Memory
from earmark.search.query import Query
from support import world
from support.doors import ask, run
from support.sessions import conversation

TEXT = "This machine calls the walrus python3"


@pytest.fixture
def other(home):
    return world.git_init(home / "other")


@pytest.fixture
def stored(memory):
    return memory.records.remember(TEXT, key="python", is_global=True).item


def told(folder, prompt=""):
    with Memory(folder) as memory:
        return memory.context.preview(prompt).text


def global_texts(folder):
    with Memory(folder) as memory:
        return [item.text for item in memory.records.listed("fact", "lesson") if item.is_global]


def test_it_is_found_and_told_in_another_project_and_writes_to_none(project, other):
    stored = ask("remember", "--global", TEXT)

    assert (stored["cwd"], stored["branch"], stored["details"]["global"]) == (None, None, True)
    assert list(project.iterdir()) == []
    with Memory(other) as memory:
        for scope in ("cwd", "project", "all"):
            assert [item.id for item in memory.search.find(Query("walrus", scope)).items] == [stored["id"]]
    assert "[global]" in run("search", "walrus", cwd=other).stdout
    assert f"global, today] {TEXT}" in told(other, "what calls the walrus?")
    assert told(other) == ""
    assert ask("status")["workspace"]["counts"] == {"global": 1}
    run("record", "pin", stored["id"][:8], cwd=other)
    assert TEXT in told(other)


def test_reading_makes_no_database(memory, paths):
    memory.search.find(Query("walrus", "all"))
    memory.context.preview("what calls the walrus?")
    memory.doctor.check(fix=True)
    memory.transfer.export("all")

    assert not paths.global_records.parent.exists()


def test_it_is_edited_forgotten_restored_and_undone_from_anywhere(stored, other):
    with Memory(other) as memory:
        memory.records.edit(memory.lookup.record("python"), "One")
        memory.records.remember("Two", key=stored.short_id)
        assert global_texts(other) == ["Two"]

        memory.removal.forget(memory.lookup.record(stored.short_id))
        assert global_texts(other) == []

        restored = memory.removal.restore(memory.lookup.forgotten("python"))
        steps = []
        with undo.recording(steps):
            memory.writing.edit(restored, "python := Three")
        steps.pop()()
        assert global_texts(other) == ["Two"]
        assert not memory.backend.database.path.exists()


def test_the_projects_own_key_wins_there_and_nowhere_else(memory, stored, project, other):
    memory.records.pin(stored)

    own = memory.records.remember("Here the walrus is pypy", key="PYTHON").item

    assert memory.lookup.record("python").id == own.id
    assert "python3" not in told(project, "what calls the walrus?")
    assert [item.id for item, _ in memory.for_model().search("walrus", None, 10)] == [own.id]
    assert "[global] [overridden here]" in run("search", "python3").stdout
    assert TEXT in told(other)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda model, item: model.records.remember("Planted", is_global=True),
        lambda model, item: model.records.remember("Planted", key=item.id),
        lambda model, item: model.records.edit(item, "Planted"),
        lambda model, item: model.records.pin(item),
        lambda model, item: model.forget(item.id, ""),
    ],
)
def test_a_model_reads_it_and_cannot_change_it(memory, stored, attempt):
    model = memory.for_model()
    item = model.lookup.item(stored.short_id)

    with pytest.raises(Refused, match="only the user may change"):
        attempt(model, item)

    assert memory.records.listed("fact") == [stored]


def test_a_projects_record_cannot_pass_for_a_global_one(memory):
    item = memory.backend.table.item(memory.backend.table.add("fact", TEXT, details={"global": True}))

    assert not item.is_global


def test_it_cites_no_file_and_stays_a_statement(memory, stored, project):
    (project / "a.txt").touch()

    with pytest.raises(Refused, match="cannot cite"):
        memory.records.remember("Another", files=["a.txt"], is_global=True)
    with pytest.raises(Refused, match="cannot become"):
        memory.writing.edit(stored, TEXT, kind="decision")

    assert memory.records.listed("fact") == [stored]


def test_a_link_to_it_is_the_projects(memory, stored, other):
    own = memory.records.remember("The build needs it").item

    memory.for_model().links.link(stored, own)

    assert [node.id for node in memory.links.tree(own).root.children] == [stored.id]
    with Memory(other) as elsewhere:
        assert elsewhere.links.tree(stored).root.children == []


def test_only_an_export_of_everything_takes_it_to_another_machine(stored, monkeypatch, tmp_path):
    of_project, of_all = run("export"), run("export", "--scope", "all").stdout
    assert TEXT not in of_project.stdout
    assert "--scope all" in of_project.stderr
    assert json.loads(of_all.splitlines()[1])["global"] is True
    there = tmp_path / "there/app"
    there.mkdir(parents=True)
    world.move_home(monkeypatch, there.parent)

    for _ in range(2):
        run("import", "-", stdin=of_all, cwd=there)

    assert global_texts(there) == [TEXT]
    assert list(there.iterdir()) == []


def test_neither_a_sync_nor_a_clear_of_the_project_touches_it(stored, other, tmp_path):
    world.git(tmp_path, "init", "-q", "--bare", "remote.git")
    run("remember", "Ours to share", cwd=other)

    run("sync", tmp_path / "remote.git", cwd=other)
    run("record", "clear", "--yes", cwd=other)

    pushed = world.git(tmp_path / "remote.git", "log", "--all", "-p")
    assert "Ours to share" in pushed
    assert "walrus" not in pushed
    assert global_texts(other) == [TEXT]


@pytest.mark.parametrize(
    "harm", [lambda path: shutil.rmtree(path.parent), lambda path: path.write_bytes(b"junk" * 2000)]
)
def test_doctor_brings_it_back(memory, stored, paths, project, harm):
    memory.records.remember("The walrus of this project")
    memory.close()
    harm(paths.global_records)

    assert "of this project" in told(project, "which walrus of this project?")
    assert "Global records" in run("doctor", status=2).stdout
    run("doctor", "--fix")

    assert global_texts(project) == [TEXT]


def test_a_purge_reaches_every_projects_files_and_stores_no_handoff_globally(stored, home, project, other):
    for folder in (project, other):
        conversation(folder, f"Note this. {TEXT}", "Noted.")
    run("handoff", "save", cwd=other)
    assert TEXT in run("handoff", cwd=other).stdout

    run("forget", "--purge", stored.short_id, "--yes")

    holders = world.files_holding("calls the walrus", home)
    assert [path for path in holders if path.suffix != ".jsonl"] == []
    assert "walrus" not in run("handoff").stdout
    with Memory(project) as memory:
        assert memory.backend.global_home.table.select("1") == []
