import codecs
import errno
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from earmark.errors import Refused, StoreError
from earmark.system import database
from support import world
from support.machines import Machine, fill
from support.saved import record, write_saved


def lines_of(export):
    return [json.loads(line) for line in export.splitlines()]


def test_everything_arrives_with_its_ids_links_history_and_trash(laptop, desktop):
    export = fill(laptop).export()
    assert lines_of(export)[0] == {"type": "earmark_export", "version": 1, "scope": "project"}

    report = desktop.merge(export)

    assert str(report.here) == "2 saved messages added, 5 notes added, 6 records added"
    assert desktop.state() == laptop.state() and desktop.trash() == laptop.trash()
    assert desktop.notes.read_bytes() == laptop.notes.read_bytes()
    assert desktop.item("Mulch").cwd == str(desktop.cwd / "nursery")
    assert "40 litres" in desktop.change("history", "60 litres")[-1].text
    with desktop.memory() as memory:
        assert [link.text for link in memory.links.listed()] == ["sized together"]
    assert desktop.restore("Paint the ladder").kind == "todo"
    assert world.git(desktop.cwd, "status", "--porcelain") == ""


def test_a_second_import_and_an_import_at_home_change_nothing(laptop, desktop):
    export = fill(laptop).export()
    desktop.add("todo", "Mend the fence")
    desktop.add("fact", "The press is in the barn.", key="press")
    desktop.add("gotcha", "Late frost\nCover the blossom.")
    assert len(desktop.merge(export).conflicts) == 2

    for machine in (laptop, desktop):
        before = machine.stored()
        report = machine.merge(export)
        assert (report.here.any, report.conflicts, machine.stored()) == (False, [], before)


def test_a_dry_run_tells_the_same_and_writes_nothing(laptop, desktop):
    export = fill(laptop).export()
    told = desktop.merge(export, dry_run=True).to_json()

    assert os.listdir(desktop.cwd) == [".git"] and not (desktop.home / ".pi").exists()
    assert desktop.merge(export).to_json() == told


def test_an_old_export_undoes_nothing_and_a_new_one_brings_the_changes(laptop, desktop):
    old = fill(laptop).export()
    desktop.merge(old)
    laptop.change("edit", "Graft onto", "Graft onto pear seedlings\nThey live longer.")
    laptop.change("edit", "Late frost", "Late frost\nIt can come in June.")
    laptop.change("edit", "Net the cherries", "Net the cherries in May.")
    laptop.change("set_status", "Sharpen", "done")
    laptop.change("forget", "Label the seedlings")
    for words in ("60 litres", "gate sticks", "Prune pears"):
        laptop.change("purge", words)
    state = laptop.state()

    assert not laptop.merge(old).here.any
    assert not desktop.merge(laptop.export()).conflicts
    assert laptop.state() == desktop.state() == state
    for words in ("60 litres", "40 litres", "gate sticks", "Prune pears"):
        assert world.files_holding(words, desktop.home) == []


def test_a_forgotten_saved_message_stays_in_the_trash_and_that_is_said(laptop):
    laptop.add("saved", "Prune pears in winter.")
    export = laptop.export()
    laptop.change("forget", "Prune")
    assert "trash" in laptop.merge(export).left_out[0] and laptop.texts() == []


def test_notes_that_were_begun_apart_keep_the_ids_here_and_the_links_that_came(laptop, desktop):
    own = desktop.add("todo", "Mend the fence")
    desktop.merge(fill(laptop).export())

    with desktop.memory() as memory:
        assert memory.lookup.item(own.id).text == "Mend the fence"
        decision = memory.lookup.item(laptop.item("Graft").id)
        linked = [node.item.text for _, node in memory.links.tree(decision).root.walk()]
    assert linked == [decision.text, "The press holds 60 litres."]


def test_other_projects_come_only_with_the_scope_all(laptop, tmp_path):
    fill(laptop)
    cellar = Machine(laptop.home, "cellar")
    cellar.add("fact", "Rack the cider in March.")
    cellar.add("saved", "Keep the airlock wet.")
    assert b"cider in March" not in laptop.export() and b"airlock" not in laptop.export()
    export, states = laptop.export("all"), (laptop.state(), cellar.state())

    shutil.rmtree(laptop.home)
    fresh = Machine(tmp_path / "fresh", git=True)
    [remark] = fresh.merge(export).left_out
    assert fresh.state() == states[0] and f"--project {cellar.cwd}" in remark

    cellar = Machine(laptop.home, "cellar")
    Machine(laptop.home, "elsewhere").merge(export)
    assert cellar.state() == states[1]

    vault = Machine(tmp_path / "third", "vault")
    vault.merge(export, project="cellar")
    assert vault.state() == states[1]


def test_a_worktree_exports_its_project_and_its_own_notes(laptop, desktop):
    laptop.add("todo", "Sharpen the shears")
    world.git(laptop.cwd, "worktree", "add", "-q", laptop.home / "spring")
    worktree = Machine(laptop.home, "spring")
    worktree.notes.write_text("## ✅ Tasks & TODO Checklist\n### Pending\n- [ ] Thin the fruit\n")
    worktree.add("saved", "Said in the worktree.")

    desktop.merge(worktree.export())
    assert desktop.texts() == ["Said in the worktree.", "Sharpen the shears", "Thin the fruit"]


def test_no_room_for_the_saved_messages_refuses_the_whole_import(laptop, desktop):
    export = fill(laptop).export()
    write_saved(*map(record, range(199)), home=desktop.home)
    before = desktop.stored()
    with pytest.raises(Refused, match="no room for 2 more"):
        desktop.merge(export)
    assert desktop.stored() == before


def test_an_unusable_store_here_refuses_the_whole_import(laptop, desktop):
    desktop.notes.write_text("# Raspberry Pi\nWiring notes.\n")
    with pytest.raises(StoreError, match="some other document"):
        desktop.merge(fill(laptop).export())
    assert not desktop.database.exists() and not (desktop.home / ".pi").exists()


def test_what_is_switched_off_is_left_out_and_named(laptop, desktop):
    desktop.set("notes.enabled", False)
    desktop.set("workspace.enabled", False)
    assert len(desktop.merge(fill(laptop).export()).left_out) == 3
    assert os.listdir(desktop.cwd) == [".git"] and len(desktop.texts("saved")) == 2


def test_a_failure_at_any_write_leaves_everything_as_it_was(laptop, desktop, monkeypatch):
    export = fill(laptop).export()
    desktop.add("todo", "Mend the fence")
    desktop.add("saved", "Mine.")
    before, replace = desktop.stored(), os.replace
    for name in ("pending-import.jsonl", "nursery/pi.md", "trees/pi.md", "pi-recall.jsonl"):

        def failing(source, target, name=name):
            if str(target).endswith(name):
                raise OSError(errno.ENOSPC, "No space left on device")
            replace(source, target)

        with monkeypatch.context() as patched, pytest.raises(OSError, match="No space"):
            patched.setattr(os, "replace", failing)
            desktop.merge(export)
        assert desktop.stored() == before


@pytest.mark.parametrize("step", ["notes", "commit"])
def test_a_failure_in_one_project_undoes_the_others(laptop, monkeypatch, step):
    machines = [laptop, Machine(laptop.home, "cellar")]
    for number, machine in enumerate(machines):
        for kind in ("saved", "todo", "fact"):
            machine.add(kind, f"A {kind} of project {number}")
    export = laptop.export("all")
    shutil.rmtree(laptop.home)
    machines = [Machine(laptop.home), Machine(laptop.home, "cellar")]
    machines[1].add("fact", "Mine.")
    before = [machine.stored()[1] for machine in machines]
    replace, transaction = os.replace, database.transaction

    def failing_replace(source, target):
        if target == machines[1].notes:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    @contextmanager
    def failing_transaction(connection):
        with transaction(connection):
            yield
            # The first project's is the last to commit.
            if "A fact of project 0" in "".join(connection.iterdump()):
                raise OSError(errno.ENOSPC, "No space left on device")

    failing = (
        (os, "replace", failing_replace)
        if step == "notes"
        else (database, "transaction", failing_transaction)
    )
    with monkeypatch.context() as patched, pytest.raises(OSError, match="No space"):
        patched.setattr(*failing)
        machines[0].merge(export)
    assert [machine.stored()[1] for machine in machines] == before

    machines[0].merge(export)
    assert [len(machine.texts()) for machine in machines] == [3, 4]


@pytest.mark.parametrize("name", ["nursery/pi.md", "pi-recall.jsonl"])
def test_an_import_that_is_killed_half_way_is_finished_by_the_next_start(laptop, desktop, name):
    script = f"""
import os, earmark_cli.main
replace = os.replace
os.replace = lambda old, new: (replace(old, new), str(new).endswith({name!r}) and os.kill(os.getpid(), 9))
earmark_cli.main.main(["import", "-"])"""
    options = {"cwd": desktop.cwd, "env": os.environ | world.home_variables(desktop.home)}
    assert (
        subprocess.run([sys.executable, "-c", script], input=fill(laptop).export(), **options).returncode
        == -9
    )

    assert desktop.state() == laptop.state() and not desktop.paths.pending_import.exists()


@pytest.mark.parametrize(
    "saved_as",
    [
        lambda export: codecs.BOM_UTF8 + export.replace(b"\n", b"\r\n\r\n"),
        lambda export: export.decode().encode("utf-16"),
        lambda export: export + export.rstrip(),
    ],
    ids=["windows", "utf-16", "twice"],
)
def test_an_export_reads_however_it_was_saved(laptop, desktop, saved_as):
    laptop.add("saved", "Äpfel\u2028und \ud83d Birnen")
    laptop.add("todo", "梨を植える")
    desktop.merge(saved_as(laptop.export()))
    assert desktop.state() == laptop.state()


HEAD = '{"type":"earmark_export","version":1,"scope":"project"}\n{"type":"project","root":"/old"}\n'
FACT = {"type": "record", "id": "a1", "kind": "fact", "text": "Sound."}


def after_a_sound_line(line):
    return (
        f'{HEAD}{json.dumps(FACT)}\n{line if isinstance(line, str) else json.dumps(line)}\n{{"type":"end"}}\n'
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("# Memory of /old\n", "is not an export"),
        ("A title\n" + HEAD, "line 1: this is not how an export begins"),
        (HEAD.replace('"version":1', '"version":2'), "Upgrade earmark"),
        (HEAD + json.dumps(FACT), "cut short"),
        (after_a_sound_line('{"type":'), "line 4: it is not valid JSON"),
        (after_a_sound_line('{"a":' * 60 + "1" + "}" * 60), "line 4: it is nested"),
        (after_a_sound_line({"type": "recipe"}), "line 4: its type"),
        (after_a_sound_line(FACT | {"text": 7}), '"text" must be text'),
        (after_a_sound_line(FACT | {"time": 10**30}), '"time" must be a whole number'),
        (after_a_sound_line(FACT | {"kind": "task"}), "a task needs"),
        (after_a_sound_line(FACT | {"cwd": "/srv"}), "inside the project"),
        (after_a_sound_line(FACT | {"files": {"../x": "0"}}), "inside the project"),
        (after_a_sound_line({"type": "notes", "folder": "../up", "text": ""}), "inside the project"),
        (after_a_sound_line({"type": "notes", "folder": ".git", "text": ""}), "inside the project"),
        (
            after_a_sound_line({"type": "saved", "message": record(cwd=".", role="tool")}),
            'line 4: its "role"',
        ),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_file_is_refused_whole_with_its_line(project, content, cause):
    machine = Machine(project.parent, project.name)
    with pytest.raises(Refused, match=cause):
        machine.merge(content.encode())
    assert os.listdir(project) == []


def test_notes_never_go_through_a_link_out_of_the_project(laptop, desktop, tmp_path):
    laptop.add("todo", "Label the seedlings", "nursery")
    (tmp_path / "outside").mkdir()
    (desktop.cwd / "nursery").symlink_to(tmp_path / "outside")
    assert "nursery" in desktop.merge(laptop.export()).left_out[0]
    assert os.listdir(tmp_path / "outside") == []


def test_export_and_import_work_from_the_command_line(laptop, desktop, tmp_path):
    fill(laptop).add("saved", "# A heading\n```\nan unclosed fence")
    (tmp_path / "all.jsonl").write_text(laptop.run("export").stdout)

    assert desktop.run("import", tmp_path / "all.jsonl", "--dry-run").stdout.startswith(
        "Would import: 3 saved"
    )
    assert (
        json.loads(desktop.run("import", tmp_path / "all.jsonl", "--json").stdout)["changes"]["saved"][
            "added"
        ]
        == 3
    )
    assert "no file" in desktop.run("import", "missing.jsonl", status=2).stderr

    markdown = desktop.run("export", "--format", "markdown").stdout
    assert [line for line in markdown.splitlines() if line.startswith(("# ", "## "))] == [
        f"# Memory of {desktop.cwd}",
        *("## Saved messages", "## Notes", "## Notes of nursery", "## Facts", "## Lessons", "## Plans"),
        *("## Links", "## Trash", "## History of changes"),
    ]
    assert "- [ ] Order rootstock\n- [ ] Dig the holes" in markdown and "(was: The press holds 40" in markdown

    with (laptop.paths.pi_agent / "pi-recall.jsonl").open("a") as file:
        file.write("torn")
    partial = laptop.run("export", status=2)
    assert "Prune pears" in partial.stdout and "line 4" in partial.stderr


def test_an_export_names_what_is_switched_off_or_gone(laptop):
    cellar = Machine(laptop.home, "cellar")
    cellar.add("fact", "Of the cellar.")
    cellar.cwd.rename(laptop.home / "vault")
    laptop.set("workspace.enabled", False)
    said = laptop.run("export", "--scope", "all").stderr
    assert "workspace.enabled is off" in said and str(cellar.cwd) in said
