import json
import shutil
import subprocess
from pathlib import Path

import pytest

from earmark.errors import Refused
from earmark.item import Item
from earmark.operations.quoting import quote, quote_excerpt
from earmark.present import describe
from earmark.search.query import Query
from support.sessions import START, PiSession, conversation
from support.world import EARMARK, earmark, earmark_json, files_holding


def test_search_show_quote_save_and_unsave(project):
    session = conversation(project, "which mode?", "Use <WAL> & 'go' \"now\"\n")
    (message,) = earmark_json("search", "wal")
    assert {name: message[name] for name in ("kind", "role", "time", "cwd", "agent", "session")} == {
        "kind": "message",
        "role": "assistant",
        "time": "2026-03-02T09:02:00.000Z",
        "cwd": str(project),
        "agent": "pi",
        "session": session.id,
    }
    assert earmark("quote", message["id"][:6]).stdout == (
        '<recalled_message role="assistant" message_timestamp="2026-03-02T09:02:00.000Z">\n'
        "Use &lt;WAL&gt; &amp; &apos;go&apos; &quot;now&quot;\n\n</recalled_message>\n\n"
        "The user intentionally recalled and quoted the saved message above.\n\n"
    )
    saved = earmark_json("save")
    assert (saved["kind"], saved["text"]) == ("saved", message["text"])
    assert earmark_json("search", "wal") == [saved] == [earmark_json("show", message["id"])]
    assert "already saved" in earmark("save", message["id"], status=2).stderr
    assert "--yes" in earmark("forget", saved["id"], status=2).stderr
    earmark("forget", saved["id"], "--yes")
    assert earmark_json("search", "wal") == [message]
    assert earmark_json("restore", saved["id"][:8]) == saved


def test_exit_statuses_and_streams(home):
    conversation(home / "other", "x -> y")
    nothing = earmark("search", "->", "--json", status=1)
    assert nothing.stdout == "[]\n"
    assert "--scope all" in nothing.stderr
    assert "x -> y" in earmark("search", "--scope", "all", "y", "->").stdout
    assert earmark("show", "feedbeef", status=1).stdout == ""
    assert "answer" in earmark("save", status=1).stderr
    assert "--scoep" in earmark("search", "x", "--scoep", "all", status=2).stderr
    assert "earmark search" in earmark("serach", status=2).stderr


def test_a_reader_that_stops_early_causes_no_complaint(project):
    conversation(project, *(f"line {number} " * 300 for number in range(100)))
    done = subprocess.run(f"{EARMARK} search --json --limit 100 | head -c 9", shell=True, capture_output=True)
    assert (len(done.stdout), done.stderr) == (9, b"")


def test_stored_control_codes_never_reach_a_terminal(project, terminal):
    conversation(project, "evil \x1b]0;title\x07\x1b[2J\x9b1m\u202etext")
    id_ = earmark_json("search")[0]["id"]
    for command in (["search", "text"], ["search", "--json"], ["show", id_], ["quote", id_]):
        screen = terminal(EARMARK, *command)
        assert screen.wait_exit() == 0
        assert "evil" in screen.text()
        assert not any(code.encode() in screen.raw for code in ("\x1b]", "\x1b[2J", "\x9b", "\u202e"))


def test_forget_asks_on_a_terminal(project, terminal):
    conversation(project, "regrettable")
    id_ = earmark_json("search")[0]["id"]
    for answer, status in (("n", 130), ("y", 0)):
        screen = terminal(EARMARK, "forget", id_)
        screen.wait_for("regrettable", "Hide this message", "[y/N]")
        screen.type(answer + "\r")
        assert screen.wait_exit() == status
    earmark("search", status=1)


def test_an_ambiguous_prefix_lists_the_candidates(memory, project):
    conversation(project, *(f"message {number}" for number in range(20)))
    firsts = [item.id[0] for item in memory.search.find(Query()).items]
    with pytest.raises(Refused, match=r"More than one id(?s:.*)message \d+(?s:.*)message \d+"):
        memory.lookup.item(max(firsts, key=firsts.count))


def test_an_abandoned_message_is_not_saved(memory, project):
    session = PiSession(project)
    question = session.user("question")
    session.assistant("active")
    active, session.leaf = session.leaf, question
    session.assistant("abandoned")
    session.leaf = active
    session.user("go on")
    assert memory.saving.latest_answer().text == "active"
    with pytest.raises(Refused, match="abandoned branch"):
        memory.saving.save(memory.search.find(Query("abandoned")).items[0])


def test_hiding_is_undone_and_never_touches_a_transcript(memory, project):
    session = conversation(project, "one", "two")
    conversation(project / "sub", "three", time=START + 1)
    before = session.path.read_bytes()

    def visible():
        found = memory.search.find(Query("", "all")).items
        assert memory.search.count(Query("", "all")) == len(found)
        return sorted(item.text for item in found)

    removal = memory.removal
    for hide, left in (
        (lambda: removal.forget(memory.saving.latest_answer()), ["one", "three"]),
        (lambda: removal.hide_conversation("pi", session.id), ["three"]),
        (lambda: removal.hide_directory(project), []),
    ):
        hide()
        assert visible() == left
        (hidden,) = removal.trash()
        removal.restore(memory.lookup.forgotten(hidden.id))
        assert (visible(), removal.trash()) == (["one", "three", "two"], [])
    assert session.path.read_bytes() == before


def test_purging_a_saved_message_leaves_it_only_in_its_transcript(memory, project, home):
    session = conversation(project, "question", "the quokka phrase")
    saved = memory.saving.save(memory.saving.latest_answer())
    memory.search.find(Query("quokka"))
    memory.backend.personal.note_query("quokka")
    memory.removal.forget(saved)
    assert str(session.path) in earmark("forget", saved.id, "--purge", "--yes").stderr
    assert files_holding("quokka", home) == [session.path]
    earmark("index", "--rebuild")
    assert files_holding("quokka", home) == [session.path]
    assert [item.text for item in memory.search.find(Query()).items] == ["question"]


def test_purging_a_fact_blanks_it_in_the_indexed_copy_of_a_message(memory, project, home):
    session = conversation(project, "please note: the vault is at numbat street, thanks")
    fact = memory.records.remember("the vault is at numbat street").item
    assert len(memory.search.find(Query("numbat")).items) == 2
    assert memory.removal.purge(fact).transcripts == [str(session.path)]
    assert files_holding("numbat", home) == [session.path]
    assert memory.search.find(Query("thanks")).items[0].text.split() == [
        "please",
        "note:",
        "[erased]",
        ",",
        "thanks",
    ]


def test_other_kinds_and_excerpts_say_what_they_are():
    fact = Item("f1", "fact", "a < b\nsecond line", START, cwd="/secret/path")
    assert quote([fact]).startswith(
        '<recalled_memory kind="fact" time="2026-03-02T09:00:00.000Z">\na &lt; b\n'
    )
    assert quote([fact, fact]) == quote([fact]) * 2
    assert 'excerpt="true">\nsecond line\n</recalled_memory>' in quote_excerpt(fact, "second line")


def test_the_saved_view_keeps_pi_recalls_loose_rule_and_others_use_it_last(memory, project):
    conversation(project, "tidy up big apples", "the tuba")
    for item in memory.search.find(Query()).items:
        memory.saving.save(item)

    def texts(query, *kinds):
        return [item.text for item in memory.search.find(Query(query, kinds=kinds)).items]

    assert texts("tuba", "saved") == ["the tuba", "tidy up big apples"]
    assert texts("tuba") == ["the tuba"]
    assert texts("tdybgpls") == ["tidy up big apples"]
    assert texts("", "saved") == ["tidy up big apples", "the tuba"]


def test_sample_quotes_and_matches(samples, memory):
    memory.backend.saved.path.parent.mkdir(parents=True)
    shutil.copyfile(samples / "saved/pi-recall.jsonl", memory.backend.saved.path)
    quotes = json.loads((samples / "saved/quotes.json").read_bytes())
    assert earmark("quote", *quotes).stdout == "".join(quotes.values())
    for query, ids in json.loads((samples / "saved/matches.json").read_bytes()).items():
        if len(query) <= 256:
            found = memory.search.find(Query(query, "all", ("saved",))).items
            assert set(ids) <= {item.id for item in found}, query


def test_a_key_wins_over_an_id_that_starts_with_it(memory, project):
    conversation(project, "some message")
    key = memory.search.find(Query()).items[0].id[:2]
    fact = memory.records.remember("The database is SQLite.", key=key).item
    assert memory.lookup.item(key.upper()).id == memory.lookup.item(key).id == fact.id


def test_a_sessions_id_quotes_its_digest_and_hides_it(project):
    session = conversation(project, "Move the orders table to Postgres", "Moved.")

    quoted = earmark("quote", session.id[:8]).stdout
    hidden = earmark("forget", session.id, "--yes").stderr

    assert "Goal: Move the orders table to Postgres" in quoted
    assert earmark_json("sessions", status=1) == []
    earmark("restore", hidden.split()[1].rstrip("."))
    assert len(earmark_json("sessions")) == 1


@pytest.mark.parametrize(
    ("path", "top", "shown"),
    [("/a/b", "/a", "~/b"), ("/a", "/a", "~"), ("/ab", "/a", "/ab"), ("/a/b", "/", "~/a/b")],
)
def test_a_folder_is_named_from_the_home(path, top, shown):
    assert describe.folder(path, Path(top)) == shown
