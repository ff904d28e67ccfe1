"""Forgetting, restoring, purging and clearing."""

import sqlite3
from contextlib import closing

import pytest

from earmark.errors import Busy, Conflict, NotFound, Refused
from earmark.memory import Memory
from earmark.search.query import Query
from earmark.stores.workspace import connection
from support import world
from support.host import StandIn
from support.sessions import conversation

KINDS = ["fact", "lesson", "plan", "decision", "gotcha", "todo", "note"]


def found(memory, words):
    return [item.id for item in memory.search.find(Query(words)).items]


def without_clock(notes):
    return [line for line in notes.read_text().splitlines() if not line.startswith("lastUpdated")]


@pytest.mark.parametrize("kind", KINDS)
def test_restore_undoes_forget(memory, kind):
    item = memory.records.pin(memory.records.create(kind, "Quokkas guard the queue"))
    memory.removal.forget(item, "out of date")
    assert found(memory, "quokkas") == []
    [trashed] = memory.removal.trash()
    assert (trashed.id, trashed.text, trashed.details["trash_reason"]) == (item.id, item.text, "out of date")

    restored = memory.removal.restore(trashed)
    assert (restored.id, restored.text, restored.pinned) == (item.id, item.text, True)
    assert (found(memory, "quokkas"), memory.removal.trash()) == ([item.id], [])
    actions = [version.event.action for version in memory.records.history(restored)]
    assert actions == ["restored", "forgotten", "pinned", "added"]
    with pytest.raises(NotFound, match="not in the trash"):
        memory.removal.restore(trashed)


def test_an_entry_goes_back_to_its_place_in_a_subfolders_notes(project):
    world.git_init(project)
    (project / "api").mkdir()
    with Memory(project / "api") as inner:
        middle = [inner.records.decide(title, "Because") for title in ("One", "Two", "Three")][1]
    before = without_clock(project / "api/pi.md")
    with Memory(project) as memory:
        memory.removal.forget(memory.lookup.item(middle.short_id))
        assert "Two" not in (project / "api/pi.md").read_text()
        memory.removal.restore(memory.lookup.forgotten(middle.short_id))
    assert without_clock(project / "api/pi.md") == before
    assert not (project / "pi.md").exists()


def test_todos_that_the_notes_clear_land_in_the_trash(memory):
    memory.records.set_status(memory.records.create("todo", "Sweep"), "done")
    memory.notes.clear_done()
    assert memory.removal.restore(*memory.removal.trash()).status == "done"


def test_an_entry_is_restored_by_an_id_that_it_once_had(memory):
    old = memory.records.decide("Use SQLite")
    memory.records.edit(old, "Use Postgres")
    memory.removal.forget(memory.lookup.item(old.id))
    assert memory.removal.restore(memory.lookup.forgotten(old.id)).text == "Use Postgres"


def test_a_restore_never_gives_one_key_two_values(memory):
    old = memory.records.remember("use npm", key="pm").item
    memory.removal.forget(old)
    new = memory.records.remember("use pnpm", key="pm").item
    with pytest.raises(Conflict, match=new.id):
        memory.removal.restore(old)


def test_a_decision_goes_to_the_database_while_the_notes_are_off(memory, project):
    memory.settings.set("notes.enabled", False)
    decision = memory.records.decide("Use SQLite", "One file", alternatives=["Postgres"])
    assert decision.text == "Use SQLite\nWhy: One file\nAlternatives considered: Postgres"
    memory.settings.set("notes.enabled", True)
    memory.removal.forget(memory.records.edit(decision, "Use DuckDB"))
    memory.removal.restore(decision)
    assert [item.text for item in memory.records.listed("decision")] == ["Use DuckDB"]
    assert not (project / "pi.md").exists()


@pytest.mark.parametrize("forgotten_first", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_purge_leaves_no_version_of_the_text_in_any_file(memory, project, home, kind, forgotten_first):
    bystander = memory.records.create("gotcha", "Bystanders stay")
    item = memory.records.create(kind, "Quokkas *guard* the queue")
    memory.links.link(bystander, item, note="Numbats agree")
    assert found(memory, "quokkas") == [item.id]
    item = memory.records.edit(item, "Wombats guard the queue")
    # Another session has the database and the index open meanwhile.
    with Memory(project) as other:
        assert found(other, "wombats") == [item.id]
        if forgotten_first:
            memory.removal.forget(item)
            [item] = memory.removal.trash()
        memory.removal.purge(item)
        for word in ("uokka", "ombat", "umbat"):
            assert world.files_holding(word, home) == []
        assert found(other, "") == [bystander.id]
    assert memory.removal.trash() == []


def test_a_purge_reaches_rows_that_sqlite_has_moved_between_pages(memory, home):
    with memory.backend.table.writing():
        items = [
            memory.backend.table.add("fact", f"marker{number:03}x " * (number % 40 + 1))
            for number in range(300)
        ]
    for record in items[::60]:
        memory.removal.purge(memory.backend.table.item(record))
        assert world.files_holding(record.text[:10], home) == []


def test_a_purge_cuts_the_text_from_handoffs_and_the_session_log(memory, project, home):
    memory.records.create("todo", "Make pi.md exist")
    with StandIn() as pi:
        pi.prompt("Design the queue, and mind that numbats hate retries", "It is designed.")
        pi.command("/decision Quokkas guard the queue " + "and then some more " * 12)
        pi.command("/plan new Wombats migrate the database")
        pi.command("/memory lesson Numbats hate retries.")
    assert all(word in memory.handoffs.last().text for word in ("Quokkas", "Wombats", "numbats"))
    assert "numbats" in (project / "pi.md").read_text()

    for item in memory.records.listed("decision", "plan", "lesson"):
        memory.removal.purge(item)
    assert "Design the queue, and mind that [erased]" in memory.handoffs.last().text
    assert world.files_holding("uokka", home) == world.files_holding("ombat", home) == []
    assert world.files_holding("umbats hate", home) == [pi.transcript.path]


def test_a_purged_handoff_leaves_the_session_log_and_is_not_rebuilt(memory, project, home):
    memory.records.create("todo", "Make pi.md exist")
    with StandIn() as pi:
        pi.prompt("Design the queue for the importer", "It is designed.")
        pi.command("/memory-save Quokkas must review it")
    assert "Quokkas" in (project / "pi.md").read_text()
    memory.removal.purge(memory.handoffs.last())
    StandIn(transcript=pi.transcript, reason="resume").shutdown()
    assert memory.handoffs.last() is None
    assert world.files_holding("uokka", home) == []


def test_a_purge_says_where_the_text_still_stands(memory, project):
    session = conversation(project, "Note that quokkas guard the queue", "Noted: quokkas guard the queue")
    saved = memory.saving.save(memory.saving.latest_answer())
    erasure = memory.removal.purge(memory.records.remember("quokkas guard the queue").item)
    assert (erasure.transcripts, [item.id for item in erasure.copies]) == ([str(session.path)], [saved.id])


@pytest.mark.parametrize("text", ['Set "mode": strict for quokkas', "Quokkas " + "\N{KANGAROO}" * 150])
def test_a_purge_names_a_copy_whatever_signs_it_holds(memory, text):
    note = memory.records.create("note", text)
    erasure = memory.removal.purge(memory.records.remember(text).item)
    assert [item.id for item in erasure.copies] == [note.id]


def test_a_scrub_that_a_reader_blocks_is_reported_and_finished_later(memory, home, monkeypatch):
    monkeypatch.setattr(connection, "CHECKPOINT_WAIT_MILLISECONDS", 1)
    fact = memory.records.remember("Quokkas guard the queue").item
    with closing(sqlite3.connect(memory.backend.workspace.path, isolation_level=None)) as reader:
        reader.execute("PRAGMA journal_mode = WAL")  # As the first release leaves it.
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM records").fetchone()
        with pytest.raises(Busy, match="holds traces"):
            memory.removal.purge(fact)
    memory.finish_interrupted()
    assert memory.records.listed("fact") == []
    assert world.files_holding("uokka", home) == []


def test_clear_erases_records_trash_and_history_and_spares_the_notes(memory, home):
    kept = memory.records.edit(memory.records.decide("Numbats decide"), "Keep this decision")
    memory.records.pin(kept)
    memory.removal.forget(memory.records.create("todo", "Wombats sweep"))
    memory.records.remember("Quokkas guard the queue", key="guard")
    memory.links.link(kept, memory.plans.create("Dingoes migrate", ["Bilbies dig"]).item)
    assert len(found(memory, "")) == 4

    assert memory.removal.clear().erased == 5
    assert found(memory, "") == [kept.id] and memory.lookup.item(kept.id).pinned
    assert (memory.removal.trash(), memory.records.events(), memory.links.listed()) == ([], [], [])
    for word in ("uokka", "ombat", "umbat", "ingoe", "ilbie"):
        assert world.files_holding(word, home) == []


def test_clearing_nothing_creates_nothing(memory, project):
    assert memory.removal.clear().erased == 0
    assert list(project.iterdir()) == []


def test_without_a_database_an_entry_can_be_erased_but_not_trashed(memory, project):
    memory.settings.set("workspace.enabled", False)
    decision = memory.records.decide("Quokkas decide")
    with pytest.raises(Refused, match="no trash"):
        memory.removal.forget(decision)
    memory.removal.purge(decision)
    assert "Quokkas" not in (project / "pi.md").read_text()
    assert not (project / ".pi").exists()


def a_session_with_two_notes(memory):
    memory.records.create("todo", "Make pi.md exist")
    with StandIn() as pi:
        pi.prompt("Design the dingo importer", "Bilby.")
        arguments = {"path": "src/emu.py", "content": "pass"}
        pi.say("assistant", [{"type": "toolCall", "id": "1", "name": "write", "arguments": arguments}])
        pi.add(
            "message", message={"role": "toolResult", "toolCallId": "1", "toolName": "write", "content": []}
        )
        pi.command("/memory-save Quokkas must review it\nand then the numbats")
        pi.command("/memory-save Wombats must review it")
        pi.tool("punched_session", action="checkpoint", questions=["Is Friday too soon?"])
    return pi


@pytest.mark.parametrize("way", ["purge", "clear"])
def test_an_erased_handoff_takes_all_its_versions_out_of_the_session_log(memory, project, home, way):
    pi = a_session_with_two_notes(memory)
    words = ("dingo", "Bilby", "emu.py", "Quokkas", "numbats", "Wombats")
    assert all(word in (project / "pi.md").read_text() for word in words)
    if way == "clear":
        memory.removal.clear()
    else:
        memory.removal.purge(memory.handoffs.last())
    for word in words:
        assert world.files_holding(word, project, memory.paths.data) == [], word
    for word in ("uokka", "umbat", "ombat"):
        assert set(world.files_holding(word, home)) <= {pi.transcript.path}
    assert all(kept in (project / "pi.md").read_text() for kept in ("Make pi.md exist", "Friday too soon"))


def test_a_purge_reaches_the_earlier_versions_of_a_handoff(memory, home):
    a_session_with_two_notes(memory)
    memory.removal.purge(memory.records.remember("Quokkas must review it").item)
    assert world.files_holding("uokka", home) == []


def test_a_clear_takes_a_forgotten_decision_out_of_the_session_log(memory, project, home):
    with StandIn() as pi:
        pi.command("/decision Quokkas guard the queue")
        pi.command("/decision Keep this decision")
        pi.prompt("Design the importer")
    memory.removal.forget(*[item for item in memory.records.listed("decision") if "Quokkas" in item.text])
    memory.removal.clear()
    assert world.files_holding("uokka", home) == []
    assert (project / "pi.md").read_text().count("Keep this decision") == 2


@pytest.mark.parametrize("way", ["purge", "clear"])
def test_an_erasure_names_the_transcripts_into_which_any_version_was_injected(memory, way):
    memory.records.remember('Quokkas guard the "main" queue', key="guard")
    with StandIn() as told, StandIn() as other:
        assert told.prompt("why quokkas?")["message"]
        other.prompt("How much memory does it use?")
    fact = memory.records.remember("Wombats took over", key="guard").item
    erasure = memory.removal.clear() if way == "clear" else memory.removal.purge(fact)
    assert erasure.transcripts == [str(told.transcript.path)]
