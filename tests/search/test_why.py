"""`earmark why`: which edit wrote a line, on made-up transcripts in a real repository."""

import base64
import re
from contextlib import closing

import pytest

from earmark import clock
from earmark.errors import Refused
from support.doors import ask, run
from support.secrets import github_token
from support.sessions import START
from support.terminal import Terminal
from support.transcripts import ClaudeSession, CodexThread, spawned_by
from support.world import EARMARK, git, git_init

FEED = "def feed(walrus):\n    bucket = fetch_herring(walrus.weight)\n\n    return bucket\n"
WASH = "def wash(penguin):\n    sponge = borrow_sponge(penguin.keeper)\n\n    return bucket\n"
REQUEST = "Feed the walrus according to its weight"


@pytest.fixture
def project(project):
    return git_init(project)


@pytest.fixture
def commit(project, monkeypatch):
    def commit(time, subject="Change"):
        for role in ("AUTHOR", "COMMITTER"):
            monkeypatch.setenv(f"GIT_{role}_DATE", f"{time // 1000} +0000")
        git(project, "add", "-A")
        git(project, "commit", "-q", "-m", subject)

    return commit


def append(session, file, text):
    with file.open("a") as opened:
        opened.write(text)
    session.edit(file, "", text)


def conversation(folder, text=FEED, *, request=REQUEST, time=START, name="zoo.py"):
    session = ClaudeSession(folder, time=time)
    session.user(request)
    append(session, folder / name, text)
    session.assistant("That is done.")
    return session


def writers(place, **options):
    return [(edit["session"], edit["details"]["lines"]) for edit in ask("why", place, **options)]


def test_it_names_the_edit_its_conversation_and_the_request(project, commit):
    session = conversation(project)
    commit(START + clock.HOUR)
    [edit] = ask("why", "zoo.py:2")
    shown = run("why", "zoo.py:2").stdout
    assert (edit["kind"], edit["session"], edit["details"]["lines"]) == ("edit", session.id, [[2, 2]])
    assert edit["details"]["request"]["text"] == REQUEST
    assert all(part in shown for part in (edit["id"][:8], session.id, REQUEST))


def test_neighbours_decide_a_repeated_line_and_the_largest_share_comes_first(project):
    feeding = conversation(project)
    washing = conversation(project, WASH, time=START + clock.DAY)
    assert writers("zoo.py:3-4") == [(feeding.id, [[3, 4]])]
    assert writers("zoo.py:8:5:") == [(washing.id, [[8, 8]])]
    assert writers("zoo.py:2-5") == [(feeding.id, [[2, 4]]), (washing.id, [[5, 5]])]
    assert writers("zoo.py") == [(washing.id, [[5, 8]]), (feeding.id, [[1, 4]])]


def test_a_persons_line_is_not_claimed_though_an_edit_has_the_like(project, commit):
    conversation(project)
    (project / "zoo.py").write_text(f"{FEED}\n\n\n{WASH}")
    commit(START + clock.HOUR)
    done = run("why", "zoo.py:11", "--json", status=1)
    assert done.stdout.strip() == "[]"
    assert "no conversation wrote this" in done.stderr
    assert "keepExpired" not in done.stderr
    assert "the other 7 lines" in run("why", "zoo.py").stdout


def test_a_line_older_than_the_transcripts_is_not_claimed_by_a_rewrite(project, commit):
    (project / "zoo.py").write_text(FEED)
    commit(START - clock.DAY)
    ClaudeSession(project).edit(project / "zoo.py", "", FEED)
    done = run("why", "zoo.py:2", status=1)
    assert done.stdout == ""
    assert "history.keepExpired" in done.stderr


def test_a_line_is_followed_through_a_rename_and_a_formatter(project, commit):
    session = conversation(project, "greeting = welcome( 'walrus', 'penguin' )\n", name="zoö.py")
    (project / "zoö.py").write_bytes(b'\xef\xbb\xbfgreeting = welcome("walrus", "penguin")\r\n')
    commit(START + clock.HOUR)
    (project / "src").mkdir()
    git(project, "mv", "zoö.py", "src/park.py")
    commit(START + clock.DAY)
    assert writers("park.py:1", cwd=project / "src") == [(session.id, [[1, 1]])]


def test_a_file_moved_before_its_first_commit_is_followed_but_a_copy_is_not(project, commit):
    session = conversation(project)
    (project / "src").mkdir()
    (project / "src/zoo.py").write_text(FEED)
    assert writers("src/zoo.py:2", status=1) == []
    (project / "zoo.py").unlink()
    commit(START + clock.HOUR)
    assert writers("src/zoo.py:2") == [(session.id, [[2, 2]])]


def test_a_file_renamed_before_its_first_commit_is_followed(project, commit):
    session = conversation(project, name="draft.py")
    (project / "draft.py").rename(project / "zoo.py")
    commit(START + clock.HOUR)
    assert writers("zoo.py") == [(session.id, [[1, 4]])]


def test_without_an_edit_the_conversation_that_committed_is_named_but_not_claimed(project, commit):
    session = ClaudeSession(project)
    session.user(REQUEST)
    session.run("./generate > zoo.py && git commit -am 'Feed the walrus by weight'")
    (project / "zoo.py").write_text(FEED)
    commit(START + clock.HOUR, "Feed the walrus by weight")
    done = run("why", "zoo.py:2", status=1)
    assert done.stdout == ""
    assert f"conversation {session.id} made its commit" in done.stderr


def test_a_subagents_edit_gives_the_persons_request(project):
    session = ClaudeSession(project)
    session.user(REQUEST)
    file = f"{session.id}/subagents/agent-1.jsonl"
    subagent = ClaudeSession(
        project, session=session.id, file=file, time=START + clock.MINUTE, isSidechain=True
    )
    subagent.user("Write the function that the walrus needs")
    append(subagent, project / "zoo.py", FEED)
    [edit] = ask("why", "zoo.py:2")
    assert edit["details"]["request"]["text"] == REQUEST


def test_a_nested_subagent_whose_id_names_no_parent_gives_the_persons_request(project):
    thread = CodexThread(project)
    thread.user(REQUEST)
    for task in ("See to the animals, the walrus first", "Write the function that the walrus needs"):
        thread = CodexThread(project, source=spawned_by(thread), time=thread.time + clock.MINUTE)
        thread.user(task)
    thread.run(f"cat > zoo.py <<'EOF'\n{FEED}EOF")
    (project / "zoo.py").write_text(FEED)
    [edit] = ask("why", "zoo.py:2")
    assert edit["session"] == thread.id
    assert edit["details"]["request"]["text"] == REQUEST


def test_an_approved_plan_stands_for_the_request(project):
    conversation(project, request=f"Implement the following plan:\n{REQUEST}")
    [edit] = ask("why", "zoo.py:2")
    assert (edit["details"]["request"]["role"], edit["details"]["request"]["text"]) == ("assistant", REQUEST)


def test_an_edit_that_only_indents_a_line_does_not_take_it_over(project):
    session = conversation(project)
    indented = "".join(f"    {line}" for line in FEED.splitlines(keepends=True))
    ClaudeSession(project, time=START + clock.DAY).edit(project / "zoo.py", FEED, indented)
    (project / "zoo.py").write_text(indented)
    assert writers("zoo.py:2") == [(session.id, [[2, 2]])]


def test_a_line_far_down_a_long_patch_is_found(project):
    lines = [f"animal_{number} = adopt_from_shelter({number})" for number in range(400)]
    (project / "zoo.py").write_text("\n".join(lines))
    thread = CodexThread(project)
    thread.user(REQUEST)
    patch = "*** Begin Patch\n*** Add File: zoo.py\n+" + "\n+".join(lines) + "\n*** End Patch"
    thread.line("response_item", type="custom_tool_call", name="apply_patch", input=patch, call_id="a")
    thread.line("response_item", type="custom_tool_call_output", call_id="a", output="Success. Updated")
    assert writers("zoo.py:400") == [(thread.id, [[400, 400]])]


def test_objections_are_listed_and_a_mere_go_ahead_is_no_request(project):
    session = ClaudeSession(project)
    session.user("Tell me about the penguins and their pool")
    session.user("No, the other pool")
    session.user(REQUEST)
    session.user("go ahead")
    refused = session.call("Edit", file_path=str(project / "zoo.py"), old_string="", new_string="squid")
    session.result(refused, "The user doesn't want to proceed. the user said:\nherring, not squid", True)
    append(session, project / "zoo.py", FEED)
    session.user("No, that is too much fish")
    session.user("Don't forget the seals")
    [edit] = ask("why", "zoo.py:2")
    objections = [objection["text"] for objection in edit["details"]["objections"]]
    assert edit["details"]["request"]["text"] == REQUEST
    assert objections == ["herring, not squid", "No, that is too much fish"]
    assert "herring, not squid" in run("why", "zoo.py:2").stdout


def test_a_hidden_conversation_stays_hidden(project, memory):
    session = conversation(project)
    assert writers("zoo.py:2") == [(session.id, [[2, 2]])]
    memory.backend.history.hide_conversation("claude", session.id)
    assert ask("why", "zoo.py:2", status=1) == []


def test_a_line_with_a_secret_is_found_and_the_secret_is_not_shown(project):
    token = github_token()
    conversation(project, f'token = "{token}"\n', request=f"Sign in with {token} from now on")
    for flags in ([], ["--json"]):
        shown = run("why", "zoo.py:1", *flags).stdout
        assert "Sign in with" in shown
        assert token not in shown


def test_outside_git_the_text_alone_decides_and_it_says_so(home):
    (folder := home / "loose").mkdir()
    session = conversation(folder)
    done = run("why", "zoo.py:2", cwd=folder)
    assert session.id in done.stdout
    assert "outside git" in done.stderr


def test_a_file_of_another_project_says_where_to_ask(project, home):
    other = git_init(home / "other")
    conversation(other)
    assert f"Run this in {other}" in run("why", other / "zoo.py", status=1).stderr


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("gone.py:1", "gone.py does not exist"),
        ("zoo.py:five", "does not exist"),
        ("zoo.py:5", "ends at line 4"),
        ("zoo.py:0", "names no lines"),
        ("zoo.py:3-2", "names no lines"),
        (".", "not a file"),
        ("empty", "is empty"),
        ("picture:1", "is binary"),
        ("huge:1", "too large"),
    ],
)
def test_bad_input_is_refused_with_its_cause(project, memory, place, cause):
    for name, content in {"zoo.py": FEED, "empty": "", "picture": "a\0b", "huge": "a\n" * 2_000_001}.items():
        (project / name).write_text(content)
    with pytest.raises(Refused, match=cause):
        memory.why(place)


def test_on_a_terminal_the_picker_opens_in_the_conversation(project):
    conversation(project)
    with closing(Terminal([EARMARK, "why", "zoo.py:2"], cwd=project)) as terminal:
        terminal.wait_for("That is done.", REQUEST)
        terminal.press("ctrl+c")
        assert terminal.wait_exit() == 0


def test_enter_in_the_picker_quotes_the_edit(project):
    conversation(project)
    with closing(Terminal([EARMARK, "why", "zoo.py:2"], cwd=project)) as terminal:
        terminal.wait_for("That is done.")
        terminal.press("enter")
        assert terminal.wait_exit() == 0
        copied = re.search(rb"\]52;c;([\w+/=]+)", terminal.raw)
    assert b"fetch_herring" in base64.b64decode(copied[1])


def test_the_demo_explains_the_line_that_its_help_names():
    [edit] = ask("why", "--demo", "tests/test_upload.py:13")
    assert edit["details"]["request"]["text"].startswith("Why is the upload test flaky?")


def test_a_file_that_a_command_wrote_out_has_an_edit(project):
    session = ClaudeSession(project)
    session.user(REQUEST)
    session.run(f"cat > zoo.py <<'EOF'\n{FEED}EOF")
    (project / "zoo.py").write_text(FEED)
    assert writers("zoo.py") == [(session.id, [[1, 4]])]


def test_a_short_line_is_claimed_by_an_edit_that_made_nothing_else(project):
    session = conversation(project, "retries = 3\n")
    assert writers("zoo.py:1") == [(session.id, [[1, 1]])]
