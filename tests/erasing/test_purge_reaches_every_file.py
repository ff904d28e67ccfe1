"""After a purge the text is in no file under the home or the project. This guards every store, new ones too."""

import os
import shutil

import pytest

from earmark import kinds
from earmark.search.query import Query
from support import faults, meaning, world
from support.doors import ask, run
from support.machines import Machine
from support.sessions import conversation
from support.transcripts import ClaudeSession

WORD = "zanzibarquux"
TEXT = f"The vault opens with {WORD} at dawn"


def holders(*folders):
    """In either case and any encoding that earmark reads. An agent's transcripts are not ours to change."""
    spellings = [WORD.encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return [
        path
        for path in files
        if ".pi/agent/sessions" not in path.as_posix()
        and ".claude/projects" not in path.as_posix()
        and any(spelling in path.read_bytes().lower() for spelling in spellings)
    ]


def found(kind, *filters):
    [item] = ask("search", WORD, "--kind", kind, *filters)
    return item["id"]


def kill_at(step, *arguments):
    faults.kill_at(f"earmark.operations.erase.{step}", *arguments)


@pytest.fixture
def machine(home, project):
    world.git_init(project)
    return Machine(home, project.name)


@pytest.mark.parametrize("kind", kinds.CREATABLE_KINDS)
def test_a_purged_record_is_in_no_file_in_any_of_its_versions(kind, machine, home, project):
    conversation(project, "Tidy the shed", "Done.")
    with machine.memory() as memory:
        memory.plans.create("Another plan")
        item = memory.records.create(kind, TEXT)
        item = memory.records.edit(item, TEXT.replace("dawn", "dusk"))
        memory.records.create("todo", "Buy twine")
        memory.handoffs.save()
    assert len(holders(home)) > 1

    run("forget", item.id, "--purge", "--yes")

    assert holders(home) == []
    assert "Buy twine" in machine.texts()


@pytest.mark.parametrize("kind", ["message", "saved"])
def test_a_purged_message_leaves_the_handoff_and_its_transcript_is_named(kind, machine, home, project):
    session = conversation(project, TEXT, "I have noted that.")
    with machine.memory() as memory:
        assert WORD in memory.handoffs.save().text
    if kind == "saved":
        run("save", found("message"))

    told = run("forget", found(kind), "--purge", "--yes")

    assert str(session.path) in told.stdout + told.stderr
    assert WORD not in run("context", "where were we?").stdout
    assert holders(home) == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_purge_reaches_backups_in_another_encoding(encoding, machine, home):
    machine.add("todo", TEXT)
    machine.notes.write_text(machine.notes.read_text(), encoding=encoding)
    machine.add("todo", "Buy twine")
    assert len(holders(machine.paths.data)) > 0

    machine.change("purge", WORD)

    assert holders(home) == [] and machine.texts() == ["Buy twine"]


@pytest.mark.parametrize("start", ["", "A stray \0\n"], ids=["clean", "with a NUL"])
def test_a_purge_cuts_the_text_from_a_former_clones_backups_and_leaves_their_rest(
    start, machine, home, project
):
    machine.notes.write_text(
        f"{start}## Tasks & TODO Checklist\n- [ ] {TEXT}\n- [ ] Buy twine for the beans\n"
    )
    machine.add("todo", "Oil the gate")
    assert holders(machine.paths.data)
    notes = machine.notes.read_text().replace("twine for the beans", "nails")
    shutil.rmtree(project)
    clone = Machine(home, "second-clone")
    clone.notes.write_text(notes)
    os.chdir(clone.cwd)

    clone.change("purge", WORD)

    assert holders(home) == []
    assert world.files_holding("twine for the beans", machine.paths.data)


@pytest.mark.parametrize("step", ["cut_from_summaries", "_erase_backups", "remove_pending"])
def test_a_purge_that_was_cut_off_is_finished_by_the_next_command(step, machine, home):
    machine.add("fact", "The shed is green")
    item = machine.add("gotcha", TEXT)
    machine.add("todo", "Buy twine")
    kill_at(step, "forget", item.id, "--purge", "--yes")
    assert holders(home)

    run("status", cwd=home)

    assert holders(home) == []
    assert machine.texts() == ["Buy twine", "The shed is green"]


def test_a_purge_says_that_git_and_the_remote_may_keep_the_text(machine, project, remote):
    item = machine.add("todo", TEXT)
    machine.sync(remote)
    world.git(project, "add", "-f", "pi.md")
    run("trust")

    told = run("forget", item.id, "--purge", "--yes")

    assert str(machine.notes) in told.stdout + told.stderr and str(remote) in told.stdout + told.stderr


@pytest.mark.parametrize("step", ["cut_from_summaries", "_erase_backups"])
def test_finishing_a_clear_spares_what_a_running_session_stored_since(step, machine):
    machine.add("fact", TEXT)
    with machine.memory() as running:
        kill_at(step, "record", "clear", "--yes")
        running.records.remember("The shed is green")

    run("status")

    assert "The shed is green" in machine.texts()


def test_a_purged_message_leaves_the_handoff_on_another_machine(machine, home, project, remote, tmp_path):
    other = Machine(tmp_path / "other", "app")
    conversation(project, TEXT, "I have noted that.")
    machine.add("todo", "Buy twine")
    with machine.memory() as memory:
        memory.handoffs.save()
    machine.run("sync", remote, "--name", "app")
    other.run("sync", remote, "--name", "app")
    assert holders(other.home)

    run("forget", found("message"), "--purge", "--yes")
    machine.run("sync")
    other.run("sync")

    assert holders(home, other.home) == [] and "Buy twine" in other.texts()


@pytest.mark.parametrize("expires", ["before the purge", "after it"])
def test_a_purge_takes_only_its_text_from_a_kept_conversation(expires, machine, home, project):
    machine.set("history.keepExpired", True)
    session = ClaudeSession(project)
    session.user("What now?")
    session.run(f"quokka --note '{TEXT}' --loudly")
    session.assistant(f"Feed the wombat. {TEXT.upper()}. Then rest.")
    run("index")
    if expires == "before the purge":
        session.path.unlink()

    run("forget", machine.add("fact", TEXT).id, "--purge", "--yes")
    session.path.unlink(missing_ok=True)

    assert "Then rest" in ask("search", "wombat")[0]["text"]
    assert "--loudly" in ask("search", "quokka")[0]["text"]
    assert holders(home) == []


def test_a_purged_message_leaves_the_title_and_the_answer_that_repeat_it(machine, home, project):
    machine.set("history.keepExpired", True)
    session = ClaudeSession(project)
    session.user(TEXT)
    session.write({"type": "custom-title", "customTitle": TEXT})
    session.assistant(f"You said: {TEXT}. Noted, wombat.")
    assert ask("search", "wombat")[0]["session_name"] == TEXT

    run("forget", found("message", "--role", "user"), "--purge", "--yes")

    assert holders(home) == [] and "Noted" in run("search", "wombat").stdout


@pytest.mark.parametrize("kind", ["command", "edit"])
def test_a_purged_action_leaves_the_handoff_that_repeats_it(kind, machine, home, project):
    line = f"deploy --customer {WORD} --debt 4000"
    session = ClaudeSession(project)
    session.user("Ship the release to the customer")
    if kind == "command":
        session.run(line)
    else:
        session.edit(project / "ship.sh", "", line)
    session.assistant(f"I used `{line}` and it worked.")
    with machine.memory() as memory:
        assert WORD in memory.handoffs.save().text

    run("forget", found(kind), "--purge", "--yes")

    assert holders(home) == []


def test_finishing_a_purge_spares_a_section_that_was_written_anew(machine, home):
    run("notes", "add", "goal", TEXT)
    machine.add("todo", "Buy twine")
    kill_at("_erase_backups", "forget", found("note"), "--purge", "--yes")
    machine.notes.write_text(machine.notes.read_text() + "\n## Goals\n\n- Grow beans\n")

    run("status")

    assert "Grow beans" in machine.notes.read_text() and holders(home) == []


def test_a_purge_is_finished_although_its_project_has_moved(machine, home, project):
    item = machine.add("fact", TEXT)
    assert found("fact") == item.id
    kill_at("_erase_backups", "forget", item.id, "--purge", "--yes")
    project.rename(home / "moved")

    run("status", cwd=home / "moved")

    assert holders(home) == []


@pytest.mark.parametrize("step", ["cut_from_summaries", "_erase_backups"])
def test_a_killed_purge_of_a_global_record_is_finished_from_any_folder(step, home):
    item = ask("remember", "--global", TEXT)
    run("record", "edit", item["id"], TEXT.replace("dawn", "dusk"))
    kill_at(step, "forget", item["id"], "--purge", "--yes")
    assert holders(home)

    run("status", cwd=home)

    assert holders(home) == []


@pytest.mark.parametrize(
    "kind, before",
    [
        *((kind, None) for kind in ("fact", "todo", "saved", "message")),
        ("fact", "forget"),
        ("message", "forget"),
        ("message", "meaning off"),
    ],
)
def test_a_purge_leaves_the_texts_vector_in_no_file(kind, before, machine, home, project):
    text = f"{TEXT} for a coupon"
    conversation(project, text, "The vault is behind the sofa")
    if kind == "saved":
        run("save", found("message"))
    elif kind != "message":
        machine.add(kind, text)
    id_ = found(kind)
    meaning.turn_on()
    # While a process has the index open, its log stays on disk.
    with machine.memory() as running:
        running.search.ask(Query("vault"))
        vector = meaning.stored_vectors()[text]
        if before == "forget":
            run("forget", id_, "--yes")
        elif before:
            run(*before.split())

        run("forget", id_, "--purge", "--yes")

        assert holders(home) == []
        assert [path for path in home.rglob("*") if path.is_file() and vector in path.read_bytes()] == []
