"""/recall without the picker: RPC mode's dialogs, the modes that have none, and /earmark's subcommands."""

import json

import pytest

from support.host import StandIn

ANSWER = "Use <WAL> mode."


@pytest.fixture
def saved_file(paths):
    return paths.pi_agent / "pi-recall.jsonl"


@pytest.fixture
def pi():
    with StandIn(mode="rpc", keep_file=False) as started:
        started.say("user", "Which journal mode?")
        started.say("assistant", ANSWER)
        # Whatever other features asked at the start is none of these tests' business.
        started.actions.clear()
        yield started


def records(saved_file):
    return [json.loads(line) for line in saved_file.read_text().splitlines()]


def test_saving_offers_the_branch_newest_first_and_marks_what_is_saved(pi, saved_file):
    pi.name = "Storage"
    pi.say("assistant", [{"type": "toolCall", "name": "bash", "arguments": {}}])
    pi.say("user", "x" * 50_001)
    shown = pi.command("/recall", "Save a message", "WAL", "Save a message", "WAL", "Close")

    main, offer, main_again, offer_again, _ = pi.seen("select")
    assert "0 saved" in main["title"]
    assert "1 saved" in main_again["title"]
    assert [option.split(" · ")[0] for option in offer["options"]] == ["1. assistant", "2. user", "Back"]
    assert offer_again["options"][0].endswith("(already saved)")
    assert "already saved" in shown
    [record] = records(saved_file)
    assert (record["text"], record["source"]["sessionName"]) == (ANSWER, "Storage")
    assert (record["source"]["sessionId"], record["source"]["entryId"]) == (pi.id, pi.branch[1]["id"])


def test_quoting_fills_the_draft_and_closes(pi):
    pi.command("/earmark save")
    pi.command("/recall", "Recall a saved", "Current cwd", "WAL", "Quote into draft", "never asked")
    [pasted] = pi.seen("paste")
    assert pasted["text"].startswith('<recalled_message role="assistant" message_timestamp="')
    assert "\nUse &lt;WAL&gt; mode.\n</recalled_message>\n\n" in pasted["text"]
    assert pi.answers == ["never asked"]


def test_scopes_are_counted_and_the_last_used_comes_first(pi, home):
    pi.command("/earmark save")
    (home / "other").mkdir()
    with StandIn(home / "other", mode="rpc") as other:
        other.actions.clear()
        other.command("/recall", "Recall a saved", "All", "Back", "Recall a saved")
    first, second = (dialog["options"] for dialog in other.seen("select") if dialog["title"] == "Scope")
    assert first == ["Current cwd (0)", "All (1)", "Current session (0)", "Back"]
    assert second[0] == "All (1)"


def test_the_preview_is_paged(pi):
    pi.say("assistant", "\n".join(f"line {number}" for number in range(9)) + " " + "y" * 200)
    pi.command("/earmark save")
    pi.command("/recall", "Recall a saved", "All", "line 0", "Preview", "Next page")
    first, second = (dialog for dialog in pi.seen("select") if dialog["title"].startswith("Preview"))
    assert first["title"].split("\n")[1:] == [f"line {number}" for number in range(8)]
    assert second["options"] == ["Previous page", "Back"]
    assert second["title"].count("y") == 200
    assert max(map(len, second["title"].split("\n"))) == 120


def test_deleting_asks_with_the_whole_text(pi, saved_file):
    pi.command("/earmark save")
    pi.command("/recall", "Recall a saved", "All", "WAL", "Delete", False)
    assert len(records(saved_file)) == 1
    pi.command("/recall", "Recall a saved", "All", "WAL", "Delete", True, "Close")
    assert saved_file.read_bytes() == b""
    assert ANSWER in pi.seen("confirm")[-1]["message"]
    assert "not secure erasure" in pi.seen("confirm")[-1]["message"]


def test_a_record_deleted_elsewhere_is_not_quoted(pi, saved_file):
    def delete_first(dialog):
        saved_file.write_bytes(b"")
        return "Quote into draft"

    pi.command("/earmark save")
    assert "deleted elsewhere" in pi.command("/recall", "Recall a saved", "All", "WAL", delete_first)
    assert pi.seen("paste") == []


def test_a_bad_line_leaves_the_good_records_readable_and_the_file_untouched(pi, saved_file):
    pi.command("/earmark save")
    saved_file.write_bytes(damaged := saved_file.read_bytes() + b"{torn\n")
    shown = pi.command("/recall", "Status", "Back", "Recall a saved", "All", "WAL", "Delete", True)
    main, status = pi.seen("select")[:2]
    assert "line 2" in main["title"]
    assert "Save a message" not in main["options"]
    assert "read-only" in status["title"]
    assert "line 2" in shown
    assert saved_file.read_bytes() == damaged


def test_going_back_retraces_the_way_but_skips_the_scope(pi):
    pi.command("/earmark save")
    pi.command("/recall", "Recall a saved", "All", "WAL", "Preview", "Back", "Back to saved", "Back", "Close")
    first_options = [dialog["options"][0].split()[0] for dialog in pi.seen("select")]
    assert first_options == ["Save", "Current", "1.", "Preview", "Back", "Preview", "1.", "Save"]


def test_words_search_all_memory(pi):
    pi.command("/earmark jornal", "Which journal mode?", "Quote into draft")
    assert "\nWhich journal mode?\n" in pi.seen("paste")[0]["text"]


def test_status_and_help(pi, saved_file):
    pi.command("/earmark save")
    status = pi.command("/earmark status")
    assert f"Path: {saved_file}\nSaved: 1 of 200 messages\n" in status
    assert status.endswith("of 12,582,912 bytes\nState: ready")
    help_text = pi.command("/earmark help")
    assert all(f"/{name}: " in help_text for name in pi.commands)


def test_recall_takes_no_arguments(pi):
    assert pi.command("/recall wal") == "error: Usage: /recall"


@pytest.mark.parametrize("mode", ["print", "json"])
def test_modes_without_dialogs_refuse_before_reading_the_file(mode, saved_file):
    saved_file.mkdir(parents=True)
    with StandIn(mode=mode) as pi:
        shown = pi.command("/recall")
    assert f"not available in {mode} mode" in shown
    assert saved_file.name not in shown


def test_there_is_nothing_to_save_before_the_first_answer():
    with StandIn() as pi:
        assert "no answer to save" in pi.command("/earmark save")
