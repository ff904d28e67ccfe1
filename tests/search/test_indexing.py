import os
import stat
import subprocess

import pytest

from earmark import clock
from earmark.history.model import LiveSession, Message
from earmark.memory import Memory
from earmark.operations.quoting import quote
from earmark.search.index import FORMAT
from earmark.search.query import Query
from earmark.system.files import stamp
from support.searching import items, texts
from support.sessions import START, PiSession, conversation
from support.world import EARMARK, earmark, earmark_json, files_holding, wait_until


def test_appended_rewritten_and_deleted_files_are_followed(memory, project):
    session = conversation(project, "first")
    assert texts(memory) == ["first"]
    session.assistant("second")
    session.name("Renamed")
    assert [(item.text, item.session_name) for item in items(memory)] == [
        ("second", "Renamed"),
        ("first", "Renamed"),
    ]
    session.path.write_text(session.path.read_text().replace("first", "other text"))
    assert texts(memory) == ["second", "other text"]
    assert texts(memory, "first") == []
    session.path.unlink()
    assert texts(memory) == []
    assert memory.search.count(Query("second", "all")) == 0


def test_an_unchanged_history_is_not_read_again(memory, project):
    conversation(project, "one")
    assert [memory.search.index_history(), memory.search.index_history()] == [1, 0]


def test_a_renamed_folder_of_transcripts_is_noticed(memory, project):
    folder = conversation(project, "one").path.parent
    assert [memory.search.index_history(), memory.search.index_history()] == [1, 0]
    moved = folder.rename(folder.with_name("moved"))
    assert [found.key.startswith(f"{moved}/") for found in memory.search.transcripts.all()] == [True]


def test_a_first_index_ends_in_one_segment_and_appends_add_few(memory, project):
    def segments():
        statement = "SELECT count(DISTINCT segid) FROM words_idx"
        return memory.search._indexes.history.connection.execute(statement).fetchone()[0]

    sessions = [conversation(project, *(f"w{n} x{turn} " * 2000 for turn in range(8))) for n in range(9)]
    memory.search.index_history()
    assert segments() == 1
    for number in range(40):
        sessions[0].user(f"appended {number}")
        memory.search.index_history()
        assert segments() <= 10


def test_an_index_of_another_format_is_removed_at_every_start_and_by_a_purge(memory, paths):
    names = [f"history-{FORMAT - 1}.sqlite-wal", f"history-{FORMAT + 1}.sqlite", "curated-7.sqlite"]
    others = [paths.cache / name for name in (*names, f"history-{FORMAT}-plain.sqlite")]
    memory.search.index_history()
    for remove in (lambda: earmark("status"), memory.search.scrub):
        for file in others:
            file.touch()
        remove()
        assert [file for file in others if file.exists()] == []


def test_while_typing_a_reload_or_a_poll_brings_changes_in(memory, project):
    memory.search.index_in_background()
    assert texts(memory, "peli", scope="all") == []
    with Memory(project) as other:
        other.records.remember("pelicans dive")
        assert texts(memory, "peli", scope="all") == ["pelicans dive"]
        other.records.remember("pelicans glide")
        memory.search.stamp("all")
        assert len(texts(memory, "pelic", scope="all")) == 2


def test_a_forks_copy_is_the_same_message_in_both_places(memory, project, home):
    parent = conversation(project, "shared", "answer")
    assert len(items(memory)) == 2
    child = parent.fork(home / "elsewhere")
    child.user("only in the fork")
    assert texts(memory, scope="all") == ["only in the fork", "answer", "shared"]
    with Memory(home / "elsewhere") as there:
        assert [item.session for item in items(there)] == [child.id] * 3
        parent.path.unlink()
        assert texts(there, "shared") == ["shared"]
    assert texts(memory) == []


def test_an_abandoned_branch_is_searchable_and_marked(memory, project):
    session = PiSession(project)
    question = session.user("which database?")
    session.assistant("try flat files")
    assert not items(memory, "flat")[0].abandoned
    session.leaf = question
    session.assistant("use sqlite")
    assert [(item.text, item.abandoned) for item in items(memory, role="assistant")] == [
        ("use sqlite", False),
        ("try flat files", True),
    ]


def test_half_a_surrogate_pair_stops_nothing(project):
    conversation(project, "broken emoji \ud83d", "normal reply")
    for query, shown in (("broken", "broken emoji \ufffd"), ("normal", "normal reply")):
        (item,) = earmark_json("search", query)
        assert earmark("show", item["id"]).stdout == shown + "\n"
        assert shown in earmark("quote", item["id"]).stdout


def test_our_own_quotes_and_blocks_are_not_found_again(memory, project):
    conversation(project, "pelicans need retries")
    quoted = quote(items(memory))
    for number in range(5):
        block = "<memory>\n- pelicans need retries\n</memory>"
        conversation(project, f"{quoted}go on\n{block}", quoted, time=START + clock.DAY + number)
    assert texts(memory, "pelicans") == ["pelicans need retries"]
    assert texts(memory, limit=5) == ["go on"] * 5
    assert memory.saving.save(items(memory)[0]).text.startswith(quoted)


def test_a_memory_tag_in_a_sentence_or_in_code_is_just_text(memory, project):
    said = ["#include <memory>\nint main();", "set <memory>512</memory> in the XML"]
    conversation(project, *said)
    assert texts(memory) == said[::-1]


def test_a_bad_file_is_reported_and_hides_nothing(project):
    session = conversation(project, "good one")
    bad = session.path.with_name("bad.jsonl")
    bad.write_bytes(os.urandom(2000))
    assert [item["text"] for item in earmark_json("search")] == ["good one"]
    assert str(bad) in earmark_json("status")["history"]["problems"]


def test_many_messages_at_one_moment_are_all_kept(memory, project):
    session = PiSession(project)
    for number in range(300):
        session.time = START
        session.user(f"tick {number}")
    assert memory.search.count(Query("tick")) == 300


def test_this_directory_and_the_newest_are_indexed_first(project, home):
    filler = "word " * 50_000
    for directory, name, age in ((project, "old", 9), (project, "new", 5), (home / "other", "elsewhere", 0)):
        session = conversation(directory, f"{name} {filler}", filler * 2)
        os.utime(session.path, (0, 1_000_000 - age))
    seen = []

    def look(progress):
        rows = memory.search._indexes.history.conversations()
        seen.append(
            {memory.search._indexes.history.turns(row, ["message"], 1)[0].text.split()[0] for row in rows}
        )

    with Memory(project, on_progress=look) as memory:
        memory.search.index_history()
    assert seen == [set(), {"new"}, {"new", "old"}, {"new", "old", "elsewhere"}]


def test_several_processes_index_at_once(project):
    for number in range(60):
        conversation(project, *(f"text {number} {turn} " * 200 for turn in range(10)))
    indexers = [subprocess.Popen([EARMARK, "index"], stderr=subprocess.PIPE, text=True) for _ in range(4)]
    for process in indexers:
        assert "600 messages in 60 conversations" in process.communicate()[1]
        assert process.returncode == 0


def test_the_command_line_shows_a_progress_bar(project, terminal):
    conversation(project, "one")
    screen = terminal(EARMARK, "index")
    assert screen.wait_exit() == 0
    assert b"Indexing [" in screen.raw
    assert screen.text().strip() == "pi: 1 message in 1 conversation"


def test_the_background_indexer_keeps_up_and_ends_with_its_parent(project):
    session = conversation(project, "before")
    with Memory(project) as memory:
        background = memory.search.index_in_background()
        wait_until(lambda: not background.running)
        assert texts(memory) == ["before"]
        stamp = memory.search.stamp()
        session.assistant("after")
        wait_until(lambda: memory.search.stamp() != stamp)
        assert texts(memory) == ["after", "before"]
        background._child.stdin.close()
        assert background._child.wait(60) == 0


def test_searches_read_for_themselves_once_the_background_indexer_is_killed(project):
    session = conversation(project, "before")
    with Memory(project) as memory:
        background = memory.search.index_in_background()
        background._child.kill()
        wait_until(lambda: not background.running)
        session.assistant("after")
        assert texts(memory) == ["after", "before"]


def test_searches_read_for_themselves_if_no_background_indexer_can_start(project, monkeypatch):
    conversation(project, "before")
    monkeypatch.setattr("sys.executable", str(project / "removed-python"))
    with Memory(project) as memory:
        background = memory.search.index_in_background()
        wait_until(lambda: not background.running)
        assert texts(memory) == ["before"]


def test_a_damaged_or_deleted_index_is_rebuilt_and_private(project, paths):
    conversation(project, *(f"message {number}" for number in range(200)))
    for damage in (lambda good: b"junk" * 999, lambda good: good[:4096] + b"\xff" * (len(good) - 4096)):
        earmark("index")
        earmark("search")
        for file in paths.cache.glob("*.sqlite"):
            file.write_bytes(damage(file.read_bytes()))
        assert len(earmark_json("search", "message", "--limit", 500)) == 200
    with Memory(project) as memory:
        assert texts(memory, "199") == ["message 199"]
        for file in paths.cache.iterdir():
            assert stat.S_IMODE(file.stat().st_mode) == 0o600
            file.unlink()
        assert texts(memory, "199") == ["message 199"]
        assert list(paths.cache.glob("history*.sqlite"))


def test_search_works_when_the_cache_folder_cannot_be_made(project, home):
    conversation(project, "still here")
    (home / ".cache").write_text("a file in the way")
    done = earmark("search", "still")
    assert "still here" in done.stdout
    assert "cannot be written" in done.stderr


def test_a_live_session_without_a_file_is_searched_and_saved_but_not_recorded(project, paths):
    said = [
        Message("a1", "user", START, "ephemeral question"),
        Message("a2", "assistant", START + 1, "fleeting"),
    ]
    with Memory(project, session=LiveSession("pi", "live", None, said)) as memory:
        assert texts(memory, scope="session") == ["fleeting", "ephemeral question"]
        assert texts(memory, "ephemral") == ["ephemeral question"]
        assert memory.saving.save(memory.saving.latest_answer()).session == "live"
        assert [item.kind for item in items(memory)] == ["saved", "message"]
        memory.session = LiveSession("pi", "next", None, [Message("b1", "user", START + 2, "new start")])
        assert texts(memory, scope="session") == ["new start"]
    assert files_holding("ephemeral", paths.home) == []


def test_the_live_branch_overrules_the_file(project):
    session = PiSession(project)
    entry = session.user("kept")
    live = LiveSession("pi", session.id, None, [Message(entry, "user", session.time, "kept")])
    session.assistant("navigated away from")
    with Memory(project, session=live) as memory:
        assert [item.abandoned for item in items(memory)] == [True, False]


@pytest.mark.parametrize("is_opened_first", [True, False])
def test_an_answer_that_ends_after_the_agent_described_its_branch_is_on_it(project, is_opened_first):
    session = PiSession(project)
    said = [Message(session.user("asked"), "user", session.time, "asked")]
    live = LiveSession("pi", session.id, None, said, str(session.path))
    with Memory(
        project, session=live if is_opened_first else live._replace(file_stamp=stamp(session.path))
    ) as memory:
        assert not is_opened_first or texts(memory) == ["asked"]
        # It bears the time at which it began.
        session.assistant("answered")
        assert memory.saving.save(memory.saving.latest_answer()).text == "answered"


def test_hiding_the_live_conversation_hides_what_the_agent_tells_of_it(project):
    session = PiSession(project)
    said = [Message(session.user("walrus plan"), "user", session.time, "walrus plan")]
    session.name("Arctic work")
    with Memory(project, session=LiveSession("pi", session.id, None, said, str(session.path))) as memory:
        memory.removal.hide_conversation("pi", session.id)
        assert texts(memory) == texts(memory, "walrus") == []
        [place] = memory.removal.trash()
        assert place.text.startswith(f"Arctic work · {project}")
        memory.removal.restore(place)
        assert texts(memory) == ["walrus plan"]


def test_conversations_are_listed_found_and_read(memory, project):
    first = conversation(project, "plan the cache", "use an LRU")
    first.name("Caching")
    second = conversation(project, "caching is slow", "profile it", time=START + clock.DAY)
    listed = memory.search.conversations(Query())
    assert [(c.conversation.session, c.messages, c.item.text) for c in listed] == [
        (second.id, 2, "caching is slow"),
        (first.id, 2, "plan the cache"),
    ]
    assert [c.conversation.session for c in memory.search.conversations(Query("caching"))] == [
        first.id,
        second.id,
    ]
    assert [c.item.text for c in memory.search.conversations(Query("lru"))] == ["use an LRU"]
    memory.saving.save(items(memory, "lru")[0])
    counts = [memory.search.count_conversations(Query(text)) for text in ("", "caching", "lru", "zebra")]
    assert counts == [2, 2, 1, 0]
    assert [item.kind for item in memory.search.transcripts.conversation("pi", first.id)] == [
        "message",
        "saved",
    ]


def test_a_deleted_transcripts_words_leave_the_files(memory, project, paths):
    session = conversation(project, "the xylophone is hidden")
    conversation(project, "something else")
    assert len(texts(memory, "xylophone")) == 1
    session.path.unlink()
    assert texts(memory, "xylophone") == []
    assert files_holding("ylophone", paths.cache) == []
