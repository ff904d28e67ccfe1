"""What was erased stays erased, by whatever way it could return, and an erasure takes nothing else along."""

import pytest

from earmark.arguments import SessionUpdate
from support import world
from support.faults import kill_at
from support.machines import Machine


def test_erased_notes_go_from_every_machine_with_what_was_written_by_hand(laptop, desktop, remote):
    laptop.add("todo", "Sharpen the shears")
    laptop.edit_notes("- [ ] Sharpen", "- [ ] Typed in an editor\n- [ ] Sharpen")
    with laptop.memory() as memory:
        memory.notes.log.mark_start("0123456789abcdef")
    export = laptop.export()
    for machine in (laptop, desktop):
        machine.sync(remote)
    with laptop.memory() as memory:
        memory.removal.erase_notes()

    laptop.merge(export)
    for machine in (laptop, desktop, laptop):
        machine.sync()
        assert machine.texts() == [] and world.files_holding("Typed in an editor", machine.home) == []
    assert not laptop.notes.exists()

    desktop.add("todo", "Typed in an editor")
    for machine in (desktop, laptop):
        machine.sync()
        assert machine.texts() == ["Typed in an editor"]


def test_notes_without_front_matter_share_their_ids_and_so_their_erasures(laptop, desktop, converge):
    laptop.notes.write_bytes(
        "\ufeff## ✅ Tasks & TODO Checklist\r\n- [ ] Hide the key\r\n- [ ] Prune\r\n".encode()
    )
    laptop.change("pin", "Prune", True)
    converge(laptop, desktop)
    assert desktop.item("Prune").pinned and laptop.notes.read_bytes().startswith("\ufeff---\r\n".encode())

    laptop.change("purge", "Hide the key")
    converge(laptop, desktop)
    assert world.files_holding("Hide the key", laptop.home, desktop.home) == []


def test_an_erasure_reaches_the_copy_that_a_conflict_made_meanwhile(laptop, desktop, remote, converge):
    laptop.add("fact", "The gate code is on the shed.")
    converge(laptop, desktop)
    laptop.change("edit", "gate code", "The gate code is under the third pot.")
    laptop.sync()
    desktop.change("edit", "gate code", "Ask for the gate code.")
    assert desktop.sync().received.conflicts

    laptop.change("purge", "third pot")
    converge(laptop, desktop)
    assert laptop.texts() == ["Ask for the gate code."]
    assert world.files_holding("third pot", laptop.home, desktop.home) == []


@pytest.mark.parametrize(("erased", "kept"), [("pnpm", "Use yarn."), ("yarn", "Use pnpm.")])
def test_erasing_one_version_of_a_conflict_leaves_the_other(laptop, desktop, converge, erased, kept):
    laptop.add("fact", "Use npm.")
    converge(laptop, desktop)
    laptop.change("edit", "npm", "Use pnpm.")
    desktop.change("edit", "npm", "Use yarn.")
    converge(laptop, desktop)
    laptop.change("purge", erased)
    converge(laptop, desktop)
    assert desktop.texts() == [kept]


def test_an_erased_message_does_not_return_as_another_machines_save_of_it(laptop, desktop, remote):
    for machine in (laptop, desktop):
        machine.add("saved", "The key is under the mat.")
    laptop.change("purge", "under the mat")
    for machine in (desktop, laptop, desktop):
        machine.sync(remote)
    assert laptop.texts() == desktop.texts() == []


def test_an_old_export_does_not_refill_a_session_summary_and_says_what_stays_erased(laptop):
    laptop.add("fact", "The key is under the mat.")
    with laptop.memory() as memory:
        memory.notes.log.mark_start("0123456789abcdef")
        memory.notes.log.summarise(
            "0123456789abcdef", SessionUpdate(summary="Learned: The key is under the mat. Done")
        )
    export = laptop.export()
    with laptop.memory() as memory:
        memory.removal.purge(laptop.items("fact")[0])

    report = laptop.merge(export)
    assert world.files_holding("under the mat", laptop.home) == []
    assert not report.here.any and "1 erased item" in report.left_out[0]


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("lost", [".pi", "pi.md"])
def test_a_restore_keeps_an_entry_that_was_erased_and_written_again(laptop, lost, by_hand):
    laptop.add("todo", "Mend the fence")
    laptop.change("purge", laptop.add("todo", "Sharpen the shears").text)
    if by_hand:
        laptop.edit_notes("- [ ] Mend", "- [ ] Sharpen the shears\n- [ ] Mend")
    else:
        laptop.add("todo", "Sharpen the shears")
    laptop.doctor(fix=True)
    world.git(laptop.cwd, "clean", "-qfdx", lost)
    laptop.doctor(fix=True)
    assert laptop.texts() == ["Mend the fence", "Sharpen the shears"]


def test_a_purge_reaches_what_a_killed_sync_or_import_left(laptop, remote, tmp_path):
    laptop.add("fact", "The key is under the mat.")
    laptop.sync(remote)
    other = Machine(tmp_path / "other")
    other.add("fact", "The key is under the mat.")
    (tmp_path / "export").write_bytes(other.export())
    kill_at("earmark.transfer.git_remote.Remote.read", "sync", machine=laptop)
    kill_at("os.replace", "import", tmp_path / "export", machine=laptop)
    assert list(laptop.home.rglob("*.pack"))

    laptop.change("purge", "under the mat")
    assert not list(laptop.home.rglob("*.pack")) and world.files_holding("under the mat", laptop.home) == []


@pytest.mark.parametrize("kind", ["fact", "todo"])
def test_a_purge_reaches_the_backups_of_a_folder_that_was_renamed_outside_git(tmp_path, kind):
    before = Machine(tmp_path / "laptop", "before")
    before.add(kind, "The key is under the mat.")
    before.cwd.rename(before.home / "after")
    Machine(before.home, "after").change("purge", "under the mat")
    assert world.files_holding("under the mat", before.home) == []


@pytest.mark.parametrize(("erased", "other"), [("fact", "todo"), ("todo", "fact")])
def test_a_purge_leaves_no_store_without_a_backup(laptop, erased, other):
    laptop.add(other, "Oil the press (monthly)")
    laptop.change("purge", laptop.add(erased, "Oil the press (never)").text)
    world.git(laptop.cwd, "clean", "-qfdx")
    laptop.doctor(fix=True)
    assert laptop.texts() == ["Oil the press (monthly)"]


def test_the_scope_all_exports_a_saved_message_of_a_hidden_directory(laptop):
    cellar = Machine(laptop.home, "cellar")
    cellar.add("saved", "Keep the airlock wet.")
    cellar.add("fact", "Rack in March.")
    with laptop.memory() as memory:
        memory.removal.hide_directory(cellar.cwd)
    assert b"airlock" in laptop.export("all") and b"March" in laptop.export("all")
    assert b"airlock" in cellar.export()
