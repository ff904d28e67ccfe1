"""The session log: markers, checkpoints, automatic summaries and the archive."""

import pytest

from earmark.arguments import SessionUpdate
from earmark.search.query import Query
from earmark.stores.notes.location import archive_file
from earmark.stores.notes.writer import Writer
from support.notes import TIDY, differences, read_as_original
from support.secrets import github_token
from support.world import git, git_init

OLD = "0190aaaa-1111-7000-8000-000000000000"
NEW = "0190bbbb-2222-7000-8000-000000000000"


def test_markers_open_and_close_a_block_and_leave_the_others_alone(notes, tidy):
    notes.log.mark_start(NEW)
    assert [(s.id, s.is_open) for s in read_as_original(tidy.read_text()).sessions][1] == (
        "0190bbbb-222",
        True,
    )
    notes.log.mark_end(NEW)
    read = read_as_original(tidy.read_text())
    assert (read.session_ids, read.sessions[1].is_open) == (["0190aaaa-111", "0190bbbb-222"], False)
    assert differences(TIDY, tidy.read_text())[0] == []
    assert [item.session for item in notes.log.earlier(NEW)] == ["0190aaaa-111"]


def test_resuming_takes_up_the_old_block(notes, tidy):
    notes.log.mark_start(OLD)
    session = notes.log.update(OLD, SessionUpdate(files=["ferry/timetable.py", "b.py"], notes=["n"]))
    assert len(notes.log.sessions()) == 1
    assert session.details["summary"] == "The importer works.\nWinter is missing."
    assert (session.details["files"], session.details["ended"]) == (["ferry/timetable.py", "b.py"], None)
    assert 'title: "The \\"timetable\\" import"' in tidy.read_text()


def test_title_and_summary_replace_while_own_blocks_survive(notes, by_hand):
    for number in range(3):
        notes.log.update(OLD, SessionUpdate(f"title {number}", f"summary {number}", questions=[f"q{number}"]))
    [session] = notes.log.sessions()
    assert session.text == (
        "title 2\n\nsummary 2\n\n#### My remarks\nSlow going.\n\n#### Open questions\n- q0\n- q1\n- q2"
    )


def test_sessions_that_share_their_first_twelve_characters_stay_apart(notes):
    twin = NEW[:-1] + "1"
    for session_id in (NEW, twin, NEW):
        notes.log.update(session_id, SessionUpdate(notes=[f"by {session_id}"]))
    assert [(s.session, s.details["notes"]) for s in notes.log.sessions()] == [
        (twin, [f"by {twin}"]),
        (NEW, [f"by {NEW}"]),
    ]


def test_calls_without_a_session_share_a_block_until_it_ends(notes):
    first = notes.log.update(None, SessionUpdate(notes=["a"]))
    assert notes.log.update(None, SessionUpdate(notes=["b"]), end=True).id == first.id
    assert notes.log.update(None, SessionUpdate(notes=["c"])).details["notes"] == ["c"]
    assert first.details["id"].startswith("anon-") and len(first.details["id"]) == 11


def test_sessions_in_yamls_flow_style_are_read_and_kept(notes, file):
    start, end = TIDY.index("sessions:"), TIDY.index("\n---\n")
    file.write_text(
        TIDY[:start] + "sessions: [{id: 0190aaaa-111, started: '2026-05-02T08:00:10Z'}]" + TIDY[end:]
    )
    notes.log.mark_start(NEW)
    assert notes.log.sessions()[1].details["started"] == "2026-05-02T08:00:10.000Z"
    assert read_as_original(file.read_text()).session_ids == ["0190aaaa-111", "0190bbbb-222"]


def test_without_autolog_only_what_is_asked_for_is_written(memory, notes, tidy):
    memory.settings.set("autoLog", False)
    notes.log.mark_start(NEW)
    notes.log.summarise(NEW, SessionUpdate(summary="automatic"))
    notes.log.mark_end(NEW)
    assert tidy.read_text() == TIDY
    assert notes.log.update(NEW, SessionUpdate(notes=["asked"])).details["notes"] == ["asked"]


def test_an_automatic_summary_is_redacted_and_gives_way_to_a_written_one(notes, tidy):
    def summary():
        return notes.log.sessions()[0].details["summary"]

    notes.log.summarise(NEW, SessionUpdate("auto", "first"))
    notes.log.summarise(NEW, SessionUpdate("auto", f"second {github_token()}"))
    assert summary().startswith("second [redacted")
    notes.log.update(NEW, SessionUpdate("mine", "by the model"))
    notes.log.summarise(NEW, SessionUpdate("auto", "third", files=["a.py"]))
    details = notes.log.sessions()[0].details
    assert (details["title"], details["summary"], details["files"]) == ("mine", "by the model", ["a.py"])


def test_old_sessions_move_to_an_archive_and_stay_searchable(memory, notes, tidy, project):
    git_init(project)
    memory.settings.set("maxSessionHistory", 2)
    [oldest] = notes.log.sessions()
    for number in range(3):
        notes.log.mark_start(f"session-{number}")
        notes.log.summarise(f"session-{number}", SessionUpdate(summary=f"crossing {number}"))
    assert read_as_original(tidy.read_text()).session_ids == ["session-1", "session-2"]
    assert read_as_original(archive_file(tidy).read_text()).session_ids == ["0190aaaa-111", "session-0"]
    [found] = memory.search.find(Query("winter missing")).items
    assert (found.id, found.text, found.details["archived"]) == (oldest.id, oldest.text, True)
    assert git(project, "status", "--porcelain") == "?? pi.md\n"

    notes.edit(found.id, found.text.replace("Winter", "Summer"))
    assert "Summer is missing" in archive_file(tidy).read_text()
    snippet = notes.remove(found.id)
    assert not memory.search.find(Query("summer")).items
    assert notes.restore(snippet).id == oldest.id


def test_a_crash_while_archiving_loses_and_doubles_nothing(memory, notes, tidy, monkeypatch):
    memory.settings.set("maxSessionHistory", 1)
    publish = Writer._publish

    def only_the_archive(writer, draft):
        if not draft.is_archive:
            raise OSError("the power went")
        publish(writer, draft)

    with monkeypatch.context() as patched, pytest.raises(OSError, match="power"):
        patched.setattr(Writer, "_publish", only_the_archive)
        notes.log.mark_start(NEW)
    assert [item.kind for item in notes.items()].count("session") == 1
    notes.log.mark_start(NEW)
    assert read_as_original(archive_file(tidy).read_text()).session_ids == ["0190aaaa-111"]
    assert len(notes.log.sessions()) == 2
