import gzip
import json
import os
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.history import jsonl
from earmark.history.pi import configured_folders
from earmark.history.pi_session import branch_messages
from earmark.history.templates import Templates
from support.sessions import START, PiSession, conversation
from support.transcripts import Follower, read_all, read_one, reader_of, spoken


def append(session, content):
    with session.path.open("ab") as file:
        file.write(content)


def test_only_what_was_said_is_read_and_it_is_not_altered(project):
    session = PiSession(project)
    session.say("system", "You are a coding assistant.")
    session.user("  two\u2028lines \ud83d")
    blocks = [
        {"type": "thinking", "thinking": "hm"},
        {"type": "text", "text": "a"},
        {"type": "text", "text": "b"},
    ]
    session.assistant(blocks)
    session.assistant([{"type": "toolCall", "name": "read", "arguments": {"text": "x"}}])
    session.say("toolResult", "output")
    session.user("\ufeff ")
    session.entry("message", message={"role": "user", "content": "a plain string"})
    session.entry("message", message={"role": "user", "content": None})
    session.entry("compaction", summary="a recap")
    session.entry("custom_message", content="from an extension")

    reading = read_one("pi")
    assert spoken(reading) == ["user:   two\u2028lines \ud83d", "assistant: a\nb", "user: a plain string"]
    assert reading.conversation == ("pi", session.id, str(project), None, None)
    assert reading.messages[0].time == START + 120_000
    assert reading.problem is None


def test_messages_off_the_active_branch_are_marked(project):
    session = conversation(project, "question", "answer")
    fork_point = session.say("toolResult", "skipped by its first bytes, but a link in the chain")
    session.user("first try")
    session.name("Named on a dead branch")
    session.leaf = fork_point
    session.entry("a_type_of_the_future")
    session.user("second try")

    reading = read_one("pi")
    assert spoken(reading) == ["user: question", "assistant: answer", "[user: first try]", "user: second try"]
    assert reading.conversation.name == "Named on a dead branch"


def test_a_second_root_abandons_the_first_and_an_empty_name_clears_the_name(project):
    session = conversation(project, "old")
    session.name("Old")
    session.leaf = None
    session.user("new")
    session.name("")
    assert spoken(read_one("pi")) == ["[user: old]", "user: new"]
    assert read_one("pi").conversation.name is None


def test_version_1_has_no_ids_and_reads_the_same_once_pi_has_rewritten_it(project):
    session = conversation(project, "question", "answer")
    current = session.path.read_bytes()
    records = map(json.loads, current.splitlines())
    header = {key: value for key, value in next(records).items() if key != "version"}
    old = [{key: record[key] for key in ("type", "timestamp", "message")} for record in records]
    session.path.write_text("".join(json.dumps(record) + "\n" for record in [header, *old]))
    follower = Follower("pi", session.path)
    before = follower.catch_up().messages

    session.path.write_bytes(current)
    assert not follower.catch_up().appended
    assert len({message.entry for message in before}) == 2
    assert [message[1:] for message in follower.messages] == [message[1:] for message in before]


@pytest.mark.parametrize(
    "resave",
    [
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: b"\n" + content.replace(b"\n", b"\n \n"),
        lambda content: content.rstrip(),
    ],
    ids=["BOM", "CRLF", "blank lines", "no final line break"],
)
def test_a_file_saved_by_an_editor_reads_like_a_clean_one(project, resave):
    session = conversation(project, "question", "answer")
    clean = read_one("pi")
    session.path.write_bytes(resave(session.path.read_bytes()))
    assert read_one("pi")._replace(cursor="") == clean._replace(cursor="")


def test_bad_lines_are_counted_and_hide_nothing(project):
    session = conversation(project, "before")
    append(session, b'{"type":"message","id":"torn\n[1]\n\xff\xfe\n' + b"[" * 100_000 + b"\n")
    session.leaf = "torn"
    session.user("after")
    reading = read_one("pi")
    assert spoken(reading) == ["user: before", "user: after"]
    assert reading.problem == "skipped 4 unreadable lines, from line 3"


def test_a_broken_header_leaves_the_messages(project):
    session = conversation(project, "still here")
    session.path.write_bytes(session.path.read_bytes()[9:])
    reading = read_one("pi")
    assert (spoken(reading), reading.conversation.session) == (["user: still here"], session.id)


def test_files_that_yield_nothing_say_so(project):
    (PiSession(project).path.parent / "other.jsonl").write_text('{"level":"info"}\n')
    assert [reading.problem for reading in read_all("pi")] == [
        "no messages found",
        "not a session file of pi",
    ]


def test_an_append_reads_only_the_new_bytes(project, monkeypatch):
    session = conversation(project, *["some words"] * 200)
    follower = Follower("pi", session.path)
    follower.catch_up()
    parsed = []
    monkeypatch.setattr(jsonl, "_parse", lambda line: parsed.append(line) or json.loads(line))
    session.name("Renamed")
    session.user("new")

    reading = follower.catch_up()
    assert (reading.appended, spoken(reading), len(parsed)) == (True, ["user: new"], 2)
    assert reading.conversation == ("pi", session.id, str(project), "Renamed", None)


@pytest.mark.parametrize("grows", [False, True])
def test_a_rewrite_is_noticed_even_if_size_and_date_stay(project, grows):
    session = conversation(project, "padding " * 999, "my secret", "padding " * 999)
    follower = Follower("pi", session.path)
    follower.catch_up()
    (found,), before = reader_of("pi").discover(), session.path.stat()
    replacement = b"my long-gone words" if grows else b"my ******"
    while session.path.stat().st_ctime_ns == before.st_ctime_ns:
        session.path.write_bytes(session.path.read_bytes().replace(b"my secret", replacement))
        os.utime(session.path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert next(reader_of("pi").discover()).stamp != found.stamp
    follower.catch_up()
    assert [message.text for message in follower.messages][1:-1] == [replacement.decode()]


def test_a_truncation_is_noticed(project):
    session = conversation(project, "kept")
    size = session.path.stat().st_size
    session.user("cut")
    follower = Follower("pi", session.path)
    follower.catch_up()
    os.truncate(session.path, size)
    follower.catch_up()
    assert [message.text for message in follower.messages] == ["kept"]


@given(
    st.lists(st.tuples(st.sampled_from(["user", "toolResult", "branch"]), st.integers(0, 99)), max_size=12),
    st.data(),
)
def test_following_a_file_byte_by_byte_equals_reading_it_whole(project, steps, data):
    session, entries = PiSession(project), [None]
    for number, (step, choice) in enumerate(steps):
        if step == "branch":
            session.leaf = entries[choice % len(entries)]
        else:
            entries.append(session.say(step, f"text é {number}"))
    content = session.path.read_bytes()
    follower = Follower("pi", session.path)
    for end in [*sorted(data.draw(st.lists(st.integers(0, len(content)), max_size=8))), len(content)]:
        session.path.write_bytes(content[:end])
        problem = follower.catch_up().problem
    whole = reader_of("pi").read(str(session.path), "")
    assert (follower.messages, problem) == (whole.messages, whole.problem)


def test_a_huge_tool_result_is_never_held_in_memory(project):
    session = conversation(project, "before")
    session.say("toolResult", "x" * 50_000_000)
    session.user("after")
    tracemalloc.start()
    reading = read_one("pi")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (spoken(reading), reading.problem) == (["user: before", "user: after"], None)
    assert peak < 10_000_000


def test_a_long_message_is_read_and_one_past_the_limit_is_reported(project, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_RECORD_BYTES", 3_000_000)
    with_image = [{"type": "text", "text": "c"}, {"type": "image", "data": "A" * 2_000_000}]
    conversation(project, "a" * 2_500_000, "b" * 3_500_000, with_image)
    reading = read_one("pi")
    assert [len(message.text) for message in reading.messages] == [2_500_000, 1]
    assert reading.problem == "skipped unreadable line 3"


def test_custom_folders_are_found_once_however_they_overlap(home, project, paths, monkeypatch):
    default = conversation(project, "default")
    for name in ("by-variable", "by-setting", "app/by-project"):
        conversation(project, name, folder=home / name)
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", "~/by-variable")
    (paths.pi_agent / "settings.json").write_text(json.dumps({"sessionDir": str(home / "by-setting")}))
    (project / ".pi").mkdir()
    (project / ".pi/settings.json").write_text('{"sessionDir": "by-project"}')
    (home / "link").symlink_to(home / "by-setting")
    os.mkfifo(default.path.with_name("pipe.jsonl"))
    default.path.with_name("dangling.jsonl").symlink_to("nowhere")

    readings = read_all("pi", *configured_folders(paths, project), default.path.parent, "~/link", "~/missing")
    texts = sorted(reading.messages[0].text for reading in readings)
    assert texts == ["app/by-project", "by-setting", "by-variable", "default"]


def test_a_live_branch_gives_the_same_messages_as_its_file(project):
    session = conversation(project, "question", "answer")
    entries = [*map(json.loads, session.path.read_text().splitlines()), None, {"type": "message"}]
    assert branch_messages(entries, Templates(())) == read_one("pi").messages


def test_sessions_written_by_real_pi(samples):
    branched, fork, weather = read_all("pi", samples / "pi-sessions")
    assert branched.conversation.name == "Choose task storage"
    assert [line for line in spoken(branched) if line.startswith("[user")] == ["[user: Use JSON.]"]
    assert fork.messages[:5] == [message for message in branched.messages if not message.abandoned][:5]
    assert (len(weather.messages), weather.conversation.cwd) == (8, "/home/dev/weather-cli")


def with_title_line(session, title):
    line = json.dumps({"type": "title", "v": 1, "title": title}).ljust(255).encode() + b"\n"
    content = session.path.read_bytes()
    session.path.write_bytes(line + (content[256:] if content.startswith(b'{"type": "title"') else content))


@pytest.mark.parametrize(
    "folder",
    [".omp/agent", ".omp/profiles/work/agent", ".local/share/omp", "xdg/omp/profiles/work"],
)
def test_oh_my_pi_is_found_in_each_of_its_places(home, project, monkeypatch, folder):
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "xdg"))
    session = conversation(project, "hello", folder=home / folder / "sessions/-app")
    reading = read_one("omp")
    assert (spoken(reading), reading.conversation.agent) == (["user: hello"], "omp")
    assert reader_of("omp").resume_command(str(session.path), reading.conversation)[:2] == ["omp", "--resume"]


def test_oh_my_pi_is_known_by_its_title_line_which_it_rewrites_in_place(project):
    session = conversation(project, "in pi's own folder")
    with_title_line(session, "First")
    follower = Follower("pi", session.path)
    read = follower.catch_up().conversation
    assert (read.agent, read.name) == ("omp", "First")
    with_title_line(session, "Second")
    session.user("more")
    read = follower.catch_up().conversation
    assert (read.agent, read.name) == ("omp", "Second")


def test_oh_my_pi_archives_are_read_even_if_cut_short(home, project):
    session = conversation(
        project, "archived", os.urandom(99_999).hex(), folder=home / ".omp/agent/archive/sessions"
    )
    archive = session.path.with_suffix(".jsonl.gz")
    archive.write_bytes(gzip.compress(session.path.read_bytes()))
    session.path.unlink()
    assert len(read_one("omp").messages) == 2
    os.truncate(archive, 50_000)
    assert spoken(read_one("omp")) == ["user: archived"]
    assert "cut short" in read_one("omp").problem


def test_what_oh_my_pi_imported_is_left_to_the_original_while_that_exists(home, project):
    original, archived = home / ".codex/sessions/03/r.jsonl", home / ".codex/archived_sessions/r.jsonl.zst"
    original.parent.mkdir(parents=True)
    original.touch()
    session = conversation(project, "imported", folder=home / ".omp/agent/sessions")
    session.entry("custom", customType="foreign_session_import", data={"sourcePath": str(original)})
    assert (read_one("omp").conversation, read_one("omp").problem) == (None, None)
    session.user("own")
    assert spoken(read_one("omp")) == ["user: own"]
    archived.parent.mkdir()
    original.rename(archived)
    follower = Follower("omp", session.path)
    assert spoken(follower.catch_up()) == ["user: own"]
    archived.unlink()
    session.user("more")
    assert spoken(follower.catch_up()) == ["user: imported", "user: own", "user: more"]


def test_oh_my_pi_archives_in_pis_folder_too_and_its_own_prompts_are_not_the_persons(project, paths):
    session = conversation(project, "typed", folder=paths.pi_agent / "archive/sessions/-app")
    session.say("user", "Continue if you have next steps.", synthetic=True)
    assert spoken(read_one("omp")) == ["user: typed"]


def test_oh_my_pi_samples(home, samples):
    (home / ".omp/agent").mkdir(parents=True)
    (home / ".omp/agent/sessions").symlink_to(samples / "transcripts/oh-my-pi")
    readings = read_all("omp")
    assert [(one.conversation.name, len(one.messages)) for one in readings] == [
        ("registry conformance", 2),
        (None, 2),
    ]
