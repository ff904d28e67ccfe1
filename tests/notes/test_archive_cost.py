"""The archive of sessions only grows, so it is read only by those who need it."""

import pytest

from earmark.arguments import SessionUpdate
from earmark.search.query import Query
from earmark.stores.notes.file import NotesFile
from earmark_agent import hooks
from support.searching import items


def log(memory, session, text):
    return memory.notes.log.update(session, SessionUpdate(notes=[text]))


def briefing(project):
    return str(
        hooks.answer("claude", {"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(project)})
    )


@pytest.fixture
def archived(memory):
    memory.settings.set("notes.maxSessionHistory", 1)
    memory.records.remember("Install with pnpm", pin=True)
    session = log(memory, "aaaa1111", "Grafted the quinces")
    log(memory, "bbbb2222", "Netted the cherries")
    return session


def watch_parsing(monkeypatch):
    parsed, parse = [], NotesFile.__init__

    def watched(file, *arguments, **options):
        parse(file, *arguments, **options)
        parsed.append(file.path.name)

    monkeypatch.setattr(NotesFile, "__init__", watched)
    return parsed


def test_a_start_does_not_parse_an_archive_that_has_grown(memory, project, archived, monkeypatch):
    parsed = watch_parsing(monkeypatch)
    assert "pnpm" in briefing(project)
    assert set(parsed) == {"pi.md"}
    assert [item.id for item in items(memory, "quinces")] == [archived.id]


def test_a_search_after_a_change_to_the_notes_does_not_parse_it_again(memory, archived, monkeypatch):
    items(memory, "quinces")
    memory.notes.add("todo", "Water the quinces")
    parsed = watch_parsing(monkeypatch)
    assert len(items(memory, "quinces")) == 2
    assert set(parsed) == {"pi.md"}


def test_a_pinned_session_is_told_from_the_archive(memory, project, archived):
    memory.records.pin(memory.lookup.item(archived.id))
    assert "Grafted the quinces" in briefing(project)


def test_a_session_that_a_killed_writer_left_in_both_files_is_found_once(memory, project, archived):
    before = (project / "pi.md").read_bytes()
    log(memory, "cccc3333", "Mended the fence")
    (project / "pi.md").write_bytes(before)
    [session] = items(memory, "cherries")
    assert memory.lookup.item(session.short_id).id == session.id
    assert [item.id for item in items(memory, "kind:session")].count(session.id) == 1


def test_an_archive_that_was_deleted_leaves_the_results(memory, project, archived):
    items(memory, "quinces")
    (project / ".punched-memory/archive-pi.md").unlink()
    assert items(memory, "quinces") == memory.search.find(Query("quinces", "all")).items == []
