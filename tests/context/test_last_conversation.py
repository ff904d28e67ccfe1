"""Which conversation "where were we?" means, from history alone."""

import os

import pytest

from earmark import clock
from earmark.context.digests import Digests
from earmark.history.model import LiveSession
from earmark.memory import Memory
from support.doors import ask, hook, must
from support.host import StandIn
from support.sessions import START, conversation
from support.transcripts import ClaudeSession, CodexThread, GeminiChat, OpenCodeDatabase
from support.world import git, git_init


def work(cwd, goal, time=START, **fields):
    session = ClaudeSession(cwd, time=time, **fields)
    session.user(goal)
    session.edit(cwd / "main.py", "old", "new")
    session.assistant("Half of it is done.")
    return session


def talk(cwd, prompt, time, **fields):
    session = ClaudeSession(cwd, time=time, **fields)
    session.exchange(prompt, "Here you are.")
    return session


def last_goal(cwd):
    """The handoff and `continue` must agree."""
    with Memory(cwd) as memory:
        digest, handoff = Digests(memory.backend).last(), memory.handoffs.last()
    assert handoff.session == digest.conversation.session
    return digest.goal


@pytest.fixture(params=["without a memory", "with stored handoffs"])
def ended(request, memory):
    """Ends a session as its hook does."""
    if request.param == "with stored handoffs":
        memory.records.remember("The schema is frozen")

    def end(session):
        live = LiveSession("claude", session.id, file=str(session.path))
        with Memory(session.fields["cwd"], session=live) as hooked:
            hooked.hook_session(10_000).end()

    return end


def test_every_door_answers_from_history_and_leaves_no_file(project, home):
    git_init(project)
    earlier = work(project, "Add the walrus export")
    hook(earlier, "SessionEnd")
    with StandIn() as pi:
        pi.prompt("where were we?")

    told = [
        str(hook(ClaudeSession(project), "UserPromptSubmit", prompt="where were we?")),
        must("context", "where were we?"),
        must("handoff"),
        must("handoff", "list"),
        must("show", ask("handoff")["id"]),
        must("tool", "memory_get", '{"what": "handoff"}'),
    ]

    assert all("Goal: Add the walrus export" in text for text in told)
    assert git(project, "status", "--ignored", "--short") == ""


def test_an_automatic_handoff_has_no_author(project, ended):
    ended(work(project, "Add the walrus export"))

    assert ask("handoff")["author"] is None
    assert ask("handoff", "save", "Mind the header")["author"] == "person"


def test_the_newest_wins_in_any_agent_whatever_the_files_own_times(project):
    oldest = talk(project, "Explain the parser", START)
    CodexThread(project, time=START + clock.HOUR).exchange("Explain the lexer", "It splits.")
    os.utime(oldest.path)
    assert last_goal(project) == "Explain the lexer"

    GeminiChat(project, time=START + 2 * clock.HOUR).exchange("Explain the printer", "It prints.")
    assert last_goal(project) == "Explain the printer"

    database = OpenCodeDatabase()
    database.time += 3 * clock.HOUR
    database.session("ses_1", project)
    database.say_1x("ses_1", "user", "Explain the linker")
    assert last_goal(project) == "Explain the linker"


def test_a_worktree_has_its_own_and_falls_back_on_the_others(project, home, ended):
    git_init(project)
    git(project, "commit", "--allow-empty", "-m", "Start")
    for name in ("a", "b"):
        git(project, "worktree", "add", "-b", name, str(home / name))
    ended(work(home / "a", "Add the walrus export"))
    ended(work(home / "b", "Fix the otter login", START + clock.HOUR))

    assert last_goal(home / "a") == "Add the walrus export"
    assert last_goal(project) == "Fix the otter login"


def test_a_removed_worktree_inside_the_checkout_is_still_another(project):
    git_init(project)
    work(project / ".claude/worktrees/otter", "Fix the otter login", START + clock.HOUR)
    assert last_goal(project) == "Fix the otter login"

    work(project, "Add the walrus export")

    assert last_goal(project) == "Add the walrus export"


def test_a_warm_up_in_a_file_of_its_own_is_never_it(project):
    work(project, "Add the walrus export")
    talk(project, "Warmup", START + clock.MONTH)

    assert last_goal(project) == "Add the walrus export"


def test_a_package_has_its_own_and_then_that_of_the_folder_above(project, ended):
    git_init(project)
    for name in ("api", "web", "docs"):
        (project / name).mkdir()
    ended(work(project, "Raise the node version"))
    ended(work(project / "api", "Add the walrus export", START + clock.HOUR))
    ended(work(project / "web", "Fix the otter login", START + 2 * clock.HOUR))

    assert last_goal(project / "api") == "Add the walrus export"
    assert last_goal(project / "docs") == "Raise the node version"
    assert last_goal(project) == "Fix the otter login"


def test_another_projects_conversation_is_never_it(memory, home):
    (home / "other").mkdir()
    work(home / "other", "Fix the otter login")

    assert memory.handoffs.last() is None


def test_subagents_warm_ups_and_scripted_runs_are_passed_over(project, ended):
    later = START + clock.HOUR
    ended(work(project, "Write a commit message", later, entrypoint="sdk-cli"))
    assert last_goal(project) == "Write a commit message"

    ended(talk(project, "Explain the walrus export", START, entrypoint="cli"))
    work(project, "Review the diff", later, file="agent-1.jsonl", isSidechain=True)
    talk(project, "Warmup", later, file="agent-2.jsonl", isSidechain=True)
    CodexThread(project, time=later, source="exec").exchange("Sum up the changelog", "Done.")
    CodexThread(project, time=later, source={"subagent": "review"}).exchange("Review the branch", "Fine.")
    with StandIn(mode="print") as pi:
        pi.prompt("Name this branch")

    assert last_goal(project) == "Explain the walrus export"
    assert "walrus" in must("handoff", "save")


@pytest.mark.parametrize(
    ("later", "goal"), [(3 * clock.DAY, "Add the walrus export"), (clock.MONTH, "Explain the otter flag")]
)
def test_a_minute_of_talk_gives_way_to_recent_work(project, ended, later, goal):
    ended(work(project, "Add the walrus export"))
    ended(talk(project, "Explain the otter flag", START + later))

    assert last_goal(project) == goal


def test_reasons_for_refusing_do_not_make_work_of_talk(project, ended):
    refusing = talk(project, "Explain the walrus flag", START)
    for number in range(6):
        call = refusing.call("Bash", command="make")
        refusing.result(call, "Refused.", True, userFeedback=f"skip suite {number}, it is slow")
    command = "<command-name>/review</command-name>\n<command-args>the otter flag</command-args>"
    ended(refusing)
    ended(talk(project, command, START + clock.HOUR))

    assert last_goal(project) == "/review the otter flag"


def test_a_conversation_of_one_bare_command_can_be_the_last(project, ended):
    ended(talk(project, "Explain the walrus flag", START))
    ended(talk(project, "<command-name>/review</command-name>", START + clock.HOUR))

    assert last_goal(project) == "/review"


def test_a_clock_that_ran_ahead_pins_nothing(project, ended):
    ahead = work(project, "Fix the otter login", clock.now() + clock.YEAR)
    os.utime(ahead.path, (ahead.time / 1000, ahead.time / 1000))
    ended(ahead)
    assert last_goal(project) == "Fix the otter login"

    ended(work(project, "Add the walrus export"))

    assert last_goal(project) == "Add the walrus export"


def test_a_conversation_that_went_on_after_the_clock_was_set_right_is_the_last(project, ended):
    ended(work(project, "Fix the otter login"))
    session = work(project, "Add the walrus export", clock.now() + clock.YEAR)
    ended(session)
    session.time = START + clock.HOUR
    session.exchange("Now add its header row", "Added.")

    assert last_goal(project) == "Add the walrus export"
    assert "header row" in must("handoff")


def test_a_sync_carries_the_last_handoff_from_history(project, home):
    git(home, "init", "--bare", "remote.git")
    (home / "other").mkdir()
    work(project, "Add the walrus export")

    must("sync", home / "remote.git", "--name", "app")
    must("sync", home / "remote.git", "--name", "app", cwd=home / "other")

    assert "walrus" in must("handoff", cwd=home / "other")


def test_a_stored_handoff_outlives_its_transcript(memory, project):
    memory.records.remember("The schema is frozen")
    conversation(project, "Explain the parser", "It reads.", time=START - clock.DAY)
    session = work(project, "Add the walrus export")
    hook(session, "SessionEnd")
    session.path.unlink()

    assert ask("handoff")["details"]["digest"]["goal"] == "Add the walrus export"


def test_what_was_hidden_since_is_not_handed_off(memory, project, ended):
    ended(work(project, "Add the walrus export"))
    session = work(project, "Fix the otter login", START + clock.HOUR)
    session.exchange("Ask Quillfeather about the contract", "I will.")
    ended(session)

    must("forget", ask("search", "Quillfeather", "--kind", "message")[0]["id"], "--yes")
    assert "Quillfeather" not in must("context", "where were we?")

    memory.removal.hide_conversation("claude", session.id)
    assert last_goal(project) == "Add the walrus export"


def test_a_resumed_conversation_is_told_of_itself(project):
    work(project, "Fix the otter login")
    session = work(project, "Add the walrus export", START + clock.HOUR)
    hook(session, "SessionEnd")

    told = hook(session, "UserPromptSubmit", prompt="where were we?")

    assert "walrus" in str(told)
