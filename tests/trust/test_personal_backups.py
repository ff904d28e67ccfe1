"""What was hidden, erased or trusted stays so when personal.sqlite is lost or damaged."""

import shutil

import pytest

from support.world import files_holding

MISHAPS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"\xff" * 9000),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
}


@pytest.fixture
def file(laptop):
    laptop.change("forget", laptop.add("saved", "An answer in the trash.").text)
    with laptop.memory() as memory:
        memory.note_query("a past query")
        memory.backend.personal.hide("erased", "one")
        memory.trust.set(True)
    return laptop.paths.data / "personal.sqlite"


def decisions(machine):
    with machine.memory() as memory:
        return memory.trust.is_given, sorted(memory.backend.personal.hidden("erased")), machine.trash()


@pytest.mark.parametrize("mishap", MISHAPS)
def test_doctor_names_the_loss_and_restores_it(laptop, file, mishap):
    before = decisions(laptop)
    MISHAPS[mishap](file)

    assert any(found.level == "problem" and str(file) in found.message for found in laptop.doctor()[0])
    assert laptop.doctor(fix=True)[0] == []
    assert decisions(laptop) == before


def test_what_was_decided_after_a_loss_stays_through_the_next_one(laptop, file):
    file.unlink()
    with laptop.memory() as memory:
        memory.backend.personal.hide("erased", "two")
    laptop.doctor(fix=True)
    with laptop.memory() as memory:
        memory.trust.set(False)
    file.unlink()
    laptop.doctor(fix=True)
    assert decisions(laptop) == (False, ["one", "two"], ["An answer in the trash."])


def test_no_backup_holds_a_past_query(laptop, file):
    assert files_holding("a past query", laptop.home) == [file]


@pytest.mark.parametrize("mishap", ["overwritten", "cut short"])
def test_a_purge_reaches_every_backup(laptop, file, mishap):
    MISHAPS[mishap](file)
    laptop.doctor(fix=True)
    with laptop.memory() as memory:
        [item] = memory.removal.trash()
        memory.removal.purge(item)
    assert files_holding("in the trash", laptop.home) == files_holding("a past query", laptop.home) == []
    file.unlink()
    laptop.doctor(fix=True)
    assert decisions(laptop)[0] and laptop.trash() == []


def test_a_purge_keeps_what_only_a_backup_had(laptop, file):
    file.unlink()
    laptop.change("purge", laptop.add("fact", "Pears first.").text)
    assert decisions(laptop) == (True, ["one"], ["An answer in the trash."])


def test_a_file_without_a_backup_gets_one(laptop, file):
    shutil.rmtree(laptop.paths.data / "backups")
    assert laptop.doctor(fix=True) == ([], [f"Backed up {file}."])
