"""Fails, and then kills, a real process at each write step in turn: the old state or the new must remain.

With EARMARK_THOROUGH=1 every step is tried. The short run keeps to those that publish a change or write a
file's content, and leaves out the index and the backups.
"""

import re

import pytest

from earmark.memory import Memory
from earmark.operations.owed import store_owed_handoffs
from earmark.transfer.importing import Import
from support.faults import THOROUGH, Saboteur, in_child
from support.filled_project import OPERATIONS, Snapshot, damaged_databases, fill_project, leftovers, state
from support.sessions import conversation
from support.world import earmark, files_holding

pytestmark = pytest.mark.timeout(3600 if THOROUGH else 180)

ERASED_TEXTS = {"purge a fact": "ttyusb7", "purge a decision": "Two writers", "clear": "Fridays"}


def attempt(project, operation, at=None, how=None):
    """Its result is the list of steps."""

    def work():
        saboteur = Saboteur()
        with Memory(project) as memory:
            write = operation(memory)
            saboteur.arm(at, how)
            write()
        return saboteur.steps

    return in_child(work)


def worth_trying(steps, how):
    decisive = r"sql (earmark|personal).*COMMIT|replace .*\.tmp|" + (
        "rmdir" if how == "kill" else "write file"
    )
    chosen = [at for at, step in enumerate(steps) if THOROUGH or re.match(decisive, step)]
    # Failing to sync a folder is the one failure that comes after its change is visible.
    after_saving = [at + 1 for at, step in enumerate(steps) if step.startswith("replace pi-recall")]
    return sorted({*chosen, *after_saving})


def with_log_of(one, other):
    """The other state, but with this one's log in pi.md."""
    log = "Working Session Log"
    blocks = [item for item in one["items"] if item[0] == "session"]
    items = sorted([item for item in other["items"] if item[0] != "session"] + blocks)
    sessions = [re.search(r"(?s)sessions:.*?---", each["pi.md"])[0] for each in (other, one)]
    notes = other["pi.md"].partition(log)[0].replace(*sessions) + log + one["pi.md"].partition(log)[2]
    return other | {"items": items, "pi.md": notes}


def check_every_step(home, project, operation, erased=None):
    old, snapshot = state(project), Snapshot(home, project)
    steps, error, _ = attempt(project, operation)
    new = state(project)
    assert steps and error is None and new != old
    # The log only copies. An erasure cuts it before the original, and a handoff is stored before its copy.
    unfinished = [old]
    if erased:
        unfinished.append(with_log_of(new, old))
    elif operation is OPERATIONS["hand off"]:
        unfinished.append(with_log_of(old, new))

    for how in ("fail", "kill"):
        # While the database cannot be written, pi.md still can, and its change then goes unlogged.
        ignored = {"events": None} if how == "fail" else {}
        for at in worth_trying(steps, how):
            where = f"{how} at step {at} ({steps[at]}) of {steps}"
            snapshot.restore()
            outcome = attempt(project, operation, at, how)
            assert outcome.killed == (how == "kill"), where
            is_acknowledged = not (outcome.error or outcome.killed)
            if is_acknowledged and erased:
                assert files_holding(erased, home) == [], where

            left = state(project) | ignored
            if left != new | ignored:
                assert not is_acknowledged, where
                assert left in [each | ignored for each in unfinished], where
                assert attempt(project, operation).error is None, where
                # Saving a stored handoff again is an event of its own.
                repeated = {"events": None} if left["items"] != old["items"] and not erased else ignored
                assert state(project) | repeated == new | repeated, where
                assert leftovers(home) == [], where
            assert damaged_databases(home) == [], where


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_write_is_whole_or_absent(home, project, name):
    fill_project(project)
    if name in ERASED_TEXTS:
        # An erasure first stores the last conversation's handoff, which is a write of its own.
        with Memory(project) as memory:
            store_owed_handoffs(memory.backend)
    check_every_step(home, project, OPERATIONS[name], ERASED_TEXTS.get(name))


@pytest.mark.parametrize("name", ["remember", "decide", "change a setting"])
def test_the_first_write_is_whole_or_absent(home, project, name):
    check_every_step(home, project, OPERATIONS[name])


def test_an_import_into_all_three_stores_is_whole_or_absent(home, project, tmp_path):
    empty = Snapshot(home, project)
    fill_project(project)
    export = tmp_path / "export.jsonl"
    export.write_text(earmark("export").stdout)
    empty.restore()

    def importing(memory):
        job = Import(memory.backend)
        job.read_file(export)
        return lambda: job.run(dry_run=False)

    check_every_step(home, project, importing)


def test_indexing_that_was_cut_short_is_finished_by_the_next_search(home, project):
    def indexing(memory):
        return memory.search.index_history

    growing = conversation(project, "First question", "First answer")
    expiring = conversation(project, "Gone soon")
    attempt(project, indexing)
    growing.user("Second question")
    growing.fork(project).assistant("Answer in a fork")
    expiring.path.unlink()
    snapshot = Snapshot(home, project)
    snapshot.restore()
    steps = attempt(project, indexing).result
    whole = state(project)
    assert len(whole["items"]) == 4

    for how in ("fail", "kill"):
        for at in range(0, len(steps), 1 if THOROUGH else 8):
            snapshot.restore()
            attempt(project, indexing, at, how)
            assert state(project) == whole, f"{how} at step {at} of {steps}"


@pytest.mark.parametrize("name", ["save a message", "decide", "change a setting"])
def test_a_file_is_synced_before_its_rename_and_its_folder_after(project, name):
    """A kill leaves the system's cache intact, so only the order shows that a power cut would do no harm."""
    fill_project(project)
    steps = attempt(project, OPERATIONS[name]).result
    renames = [at for at, step in enumerate(steps) if re.match(r"replace .*\.tmp", step)]
    assert renames
    for at in renames:
        assert steps[at - 2 : at + 2] == ["write file", "fsync file", steps[at], "fsync folder"]
