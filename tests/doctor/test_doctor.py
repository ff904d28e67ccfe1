import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from earmark.doctor import files as file_checks
from earmark.system.locks import locked
from support import world
from support.machines import Machine, fill
from support.saved import line, record, write_saved
from support.sessions import conversation


def only_problem(machine):
    [problem] = [finding for finding in machine.doctor()[0] if finding.level == "problem"]
    return problem


def repair(machine):
    remaining, repairs = machine.doctor(fix=True)
    assert remaining == [] and machine.doctor(fix=True) == ([], [])
    return " ".join(repairs)


def overwrite_pages(path, holding):
    content = bytearray(path.read_bytes())
    starts = [
        start for start in range(0, len(content), 4096) if holding.encode() in content[start : start + 4096]
    ]
    assert starts
    for start in starts:
        content[start : start + 4096] = b"\xff" * 4096
    path.write_bytes(content)
    return bytes(content)


def set_aside(machine):
    return [path.read_bytes() for path in (machine.paths.data / "backups").glob("*/*.repair.*")]


def test_a_sound_project_has_nothing_to_report_and_an_empty_one_stays_empty(laptop):
    assert laptop.doctor(fix=True) == ([], []) and os.listdir(laptop.cwd) == [".git"]
    assert fill(laptop).doctor() == ([], [])


def test_skipped_records_of_transcripts_are_counted_and_are_no_problem(project):
    damaged, other = conversation(project, "the walrus"), conversation(project, "the seal")
    for session in (damaged, damaged, other):
        session.entry("kind_from_a_later_version")
    report = world.earmark_json("doctor")
    [note] = [finding for finding in report["findings"] if "Skipped" in finding["message"]]
    assert report["ok"] and note["level"] == "note"
    assert "3 records in 2 transcripts" in note["message"] and f"{damaged.path} has 2" in note["message"]


def test_after_git_clean_everything_comes_back(laptop):
    state, trash, notes = fill(laptop).state(), laptop.trash(), laptop.notes.read_bytes()
    world.git(laptop.cwd, "clean", "-qfdx")

    assert "git clean" in only_problem(laptop).message and os.listdir(laptop.cwd) == [".git"]
    assert "Restored" in repair(laptop)
    assert (laptop.state(), laptop.trash(), laptop.notes.read_bytes()) == (state, trash, notes)
    assert world.git(laptop.cwd, "status", "--porcelain") == ""


def test_what_was_written_after_the_loss_is_kept_too_and_a_later_deletion_is_no_loss(laptop):
    state = fill(laptop).state()
    for text in ("Mend the fence", "Buy twine"):
        world.git(laptop.cwd, "clean", "-qfdx")
        laptop.add("todo", text)
        laptop.add("fact", f"Someone must {text.lower()} soon.")
    laptop.cwd.rename(laptop.home / "renamed")
    renamed = Machine(laptop.home, "renamed")

    repair(renamed)
    assert set(state) <= set(renamed.state()) and len(renamed.state()) == len(state) + 4
    renamed.edit_notes("- [ ] Mend the fence\n", "")
    assert [finding.level for finding in renamed.doctor()[0]] == ["note"]


def test_what_was_erased_or_deleted_on_purpose_does_not_come_back(laptop):
    fill(laptop).change("purge", "60 litres")
    with laptop.memory("nursery") as memory:
        memory.notes.delete_file()
    world.git(laptop.cwd, "clean", "-qfdx")

    repair(laptop)
    assert laptop.item("cherries") and not any(
        "litres" in text or "seedlings" in text for text in laptop.texts()
    )


def test_archived_sessions_come_back(laptop):
    laptop.set("maxSessionHistory", 1)
    laptop.add("todo", "Sharpen the shears")
    for name in ("first", "second"):
        with laptop.memory() as memory:
            memory.notes.log.mark_start(name)
    archive = laptop.cwd / ".punched-memory/archive-pi.md"
    content = archive.read_bytes()
    world.git(laptop.cwd, "clean", "-qfdx")

    repair(laptop)
    assert archive.read_bytes() == content


def test_bad_saved_lines_are_set_aside_after_a_copy(laptop):
    path = write_saved(record(1), b'{"torn":', record(2, role="tool"), record(3), home=laptop.home)
    before = path.read_bytes()
    assert "line 2" in only_problem(laptop).message and path.read_bytes() == before

    assert "2 bad lines" in repair(laptop)
    assert path.read_bytes() == line(record(1)) + b"\n" + line(record(3)) + b"\n"
    assert set(set_aside(laptop)) == {before, b'{"torn":\n' + line(record(2, role="tool")) + b"\n"}


def test_a_purge_reaches_the_copy_that_a_repair_kept(laptop):
    write_saved(record(1, "Prune pears.", cwd=laptop.cwd), b"torn", home=laptop.home)
    repair(laptop)
    laptop.change("purge", "Prune pears")
    assert world.files_holding("Prune pears", laptop.home) == [] and set_aside(laptop) == [b"torn\n"]


def test_a_saved_file_that_only_pi_recall_refuses_is_tidied(laptop):
    path = write_saved(b"", record(1), home=laptop.home)
    assert "Tidied" in repair(laptop) and path.read_bytes() == line(record(1)) + b"\n"


def test_what_a_newer_version_or_another_program_wrote_is_not_repaired(laptop):
    saved = write_saved(record(1, version=2), b"torn", home=laptop.home)
    laptop.notes.write_text("# Raspberry Pi\n")
    laptop.database.parent.mkdir(parents=True)
    with closing(sqlite3.connect(laptop.database)) as foreign:
        foreign.execute("CREATE TABLE recipes (name)")
    before = [path.read_bytes() for path in (saved, laptop.notes, laptop.database)]

    said = " ".join(finding.message for finding in laptop.doctor(fix=True)[0])
    assert all(
        words in said for words in ("Upgrade earmark", "some other document", "another program's database")
    )
    assert [path.read_bytes() for path in (saved, laptop.notes, laptop.database)] == before


@pytest.mark.parametrize("holding", ["SQLite format 3", "Net the cherries"])
def test_a_damaged_database_is_kept_and_rebuilt_from_its_backup(laptop, holding):
    state = fill(laptop).state()
    damaged = overwrite_pages(laptop.database, holding)

    assert "damaged" in only_problem(laptop).message and laptop.database.read_bytes() == damaged
    repair(laptop)
    assert laptop.state() == state and set_aside(laptop) == [damaged]


def test_without_a_backup_all_that_can_be_read_of_a_damaged_database_is_saved(laptop):
    with laptop.memory() as memory, memory.backend.table.writing():
        for number in range(200):
            memory.backend.table.add("fact", f"Tree {number:03} stands in row {number % 7}.")
    shutil.rmtree(laptop.paths.data / "backups")
    damaged = overwrite_pages(laptop.database, "Tree 100")

    assert "no backup" in repair(laptop)
    texts = laptop.texts()
    assert 150 < len(texts) < 200 and texts[-1].startswith("Tree 199")
    assert damaged in set_aside(laptop)


def test_a_row_that_was_broken_by_hand_counts_as_damage(laptop):
    state = fill(laptop).state()
    with closing(sqlite3.connect(laptop.database)) as connection, connection:
        connection.execute("UPDATE records SET tags = '[' WHERE kind = 'lesson'")
    repair(laptop)
    assert laptop.state() == state


def test_a_damaged_personal_store_keeps_what_can_be_read(laptop):
    trash = fill(laptop).trash()
    with laptop.memory() as memory:
        memory.backend.personal.note_query("a past query")
    overwrite_pages(laptop.paths.data / "personal.sqlite", "a past query")
    assert "Rebuilt" in repair(laptop) and laptop.trash() == trash


def test_a_damaged_index_is_rebuilt(laptop):
    state = fill(laptop).state()
    [index] = world.files_holding("Net the cherries", laptop.paths.cache)
    overwrite_pages(index, "Net the cherries")
    assert index.name in only_problem(laptop).message
    repair(laptop)
    assert laptop.state() == state


def test_permissions_and_ignore_rules_are_put_right(laptop):
    fill(laptop)
    private = [laptop.database, laptop.notes, laptop.paths.data, laptop.paths.pi_agent / "pi-recall.jsonl"]
    for path in private:
        path.chmod(0o755)
    (laptop.cwd / ".git/info/exclude").unlink()
    (laptop.database.parent / ".gitignore").unlink()

    repair(laptop)
    assert [stat.S_IMODE(path.stat().st_mode) for path in private] == [0o700] * 4
    assert world.git(laptop.cwd, "status", "--porcelain") == ""


def test_a_tracked_file_is_mentioned_and_left_tracked(laptop):
    laptop.add("todo", "Sharpen the shears")
    world.git(laptop.cwd, "add", "--force", "pi.md")
    [finding], repairs = laptop.doctor(fix=True)
    assert finding.level == "note" and "git rm --cached" in finding.message and not repairs


def test_held_locks_are_named_and_only_an_abandoned_one_is_removed(laptop, monkeypatch):
    monkeypatch.setattr(file_checks, "PATIENCE_SECONDS", 0.01)
    directory = fill(laptop).paths.pi_agent / "pi-recall.jsonl.lock"
    directory.mkdir()
    with locked(laptop.paths, laptop.notes), closing(sqlite3.connect(laptop.database)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        said = " ".join(finding.message for finding in laptop.doctor(fix=True)[0])
    assert (
        all(str(path) in said for path in (laptop.notes, laptop.database, directory)) and directory.exists()
    )

    os.utime(directory, (0, 0))
    repair(laptop)
    assert not directory.exists()


def start_session(machine):
    with machine.memory() as memory:
        memory.agent_session.start()


@pytest.mark.parametrize(
    "notice", [repair, Machine.items, start_session], ids=["doctor", "search", "session"]
)
def test_a_hand_edit_gets_its_backup(laptop, notice):
    laptop.add("todo", "Sharpen the shears")
    laptop.edit_notes("the shears", "the saw")
    notice(laptop)
    world.git(laptop.cwd, "clean", "-qfdx")
    repair(laptop)
    assert laptop.item("the saw")


def test_the_command_checks_settings_clipboard_and_agents_and_sets_its_status(laptop):
    write_saved(record(1), b"torn", home=laptop.home)
    laptop.run("install", "pi")
    shown = laptop.run("doctor", status=2).stdout
    assert "PROBLEM  Saved messages" in shown and "1 problem. `earmark doctor --fix`" in shown
    assert "Clipboard" in shown and "pi: connected" in shown
    assert laptop.run("doctor", "--fix").stdout.startswith("fixed    Set 1 bad line")

    (laptop.cwd / ".earmark.json").write_text("{")
    (laptop.paths.pi_agent / "extensions/earmark/index.ts").write_text("// old")
    report = json.loads(laptop.run("doctor", "--json", status=2).stdout)
    assert [found["area"] for found in report["findings"] if found["level"] == "problem"] == [
        "Settings",
        "Agents",
    ]


def test_a_purge_spares_the_only_copy_of_what_was_lost(laptop):
    laptop.add("fact", "Run the tests first")
    laptop.add("fact", "Staging is on port 8443")
    world.git(laptop.cwd, "clean", "-fdxq")
    laptop.change("purge", laptop.add("fact", "tests/e2e/a_b.py").text)
    item = laptop.add("fact", "test")
    assert "only copy" in laptop.run("forget", item.id, "--purge", "--yes", status=2).stderr
    repair(laptop)
    laptop.run("forget", item.id, "--purge", "--yes")
    assert laptop.texts() == ["Run the tests first", "Staging is on port 8443"]


def test_another_document_called_pi_md_troubles_nothing(laptop):
    (laptop.cwd / "docs").mkdir()
    (laptop.cwd / "docs/pi.md").write_text("# The number pi\n\nIt is about 3.14.\n")
    world.git(laptop.cwd, "add", "docs")
    laptop.add("decision", "Graft onto quince")
    laptop.add("fact", "Pears first.")
    state = laptop.state()
    world.git(laptop.cwd, "clean", "-fdxq")
    repair(laptop)
    assert laptop.state() == state
    assert laptop.run("export").stderr == laptop.run("search", "--scope", "project").stderr == ""


def test_notes_that_were_overwritten_are_pointed_to_their_backup_and_the_rest_is_restored(laptop):
    laptop.add("decision", "Graft onto quince")
    laptop.add("fact", "Pears first.")
    world.git(laptop.cwd, "clean", "-fdxq")
    laptop.notes.write_text("Something else.\n")
    remaining, _ = laptop.doctor(fix=True)
    assert any("its backup" in finding.message for finding in remaining)
    assert (
        "only copy"
        in laptop.run("forget", laptop.add("fact", "Graft onto quince").id, "--purge", "-y", status=2).stderr
    )
    assert "Pears first." in laptop.texts() and laptop.notes.read_text() == "Something else.\n"


def test_one_of_two_notes_files_without_front_matter_is_missed(laptop):
    for folder in ("api", "web"):
        (laptop.cwd / folder).mkdir()
        (laptop.cwd / folder / "pi.md").write_text(f"## Gotchas & Pitfalls\n\n- Mind the {folder}\n")
    repair(laptop)
    (laptop.cwd / "api/pi.md").unlink()
    repair(laptop)
    assert laptop.texts() == ["Mind the api", "Mind the web"]


def test_notes_that_went_with_a_branch_do_not_come_back_as_ones_own(laptop):
    laptop.notes.write_text("## Gotchas & Pitfalls\n\n- From a stranger\n")
    world.git(laptop.cwd, "add", "-f", "pi.md")
    laptop.run("trust")
    laptop.add("todo", "Review it")
    world.git(laptop.cwd, "rm", "-fq", "pi.md")
    laptop.doctor(fix=True)
    assert not laptop.notes.exists()
