"""A process is killed while what a project had follows it."""

import shutil

import pytest

from earmark.memory import Memory
from support.faults import THOROUGH, Saboteur, in_child
from support.projects import doctor, items, remember, rename, texts
from support.world import files_holding, git


def put_parent_under_git(folder):
    git(folder.parent, "init", "-q")
    return folder.parent


def split_off(folder):
    git(folder / "docs", "init", "-q")
    return folder / "docs"


def write_until_killed(folder, at):
    saboteur = Saboteur()
    with Memory(folder) as memory:
        saboteur.arm(at, "kill")
        memory.records.remember("Written after")
    return saboteur.steps


@pytest.mark.parametrize("change", [put_parent_under_git, rename, split_off])
def test_each_record_is_there_once_and_can_be_purged(home, paths, change):
    def attempt(at):
        for made in (home / "work", paths.data, paths.cache):
            shutil.rmtree(made, ignore_errors=True)
        remember(home / "work/shop", "At the top")
        remember(home / "work/shop/docs", "Pays 40k")
        folder = change(home / "work/shop")
        return folder, texts(folder), in_child(lambda: write_until_killed(folder, at))

    steps = attempt(None)[2].result
    decisive = [at for at, step in enumerate(steps) if step.startswith(("rename", "unlink earmark"))]
    commits = [at + 1 for at, step in enumerate(steps[:-1]) if "COMMIT" in step]
    for at in sorted({*decisive, *commits}) if THOROUGH else commits[1:3]:
        where = f"at step {at} ({steps[at]}) of {steps}"
        folder, before, outcome = attempt(at)
        assert outcome.killed, where
        assert [text for text in texts(folder) if text != "Written after"] == before, where
        assert texts(folder, "all").count("Pays 40k") == 1, where

        [fact] = [item for item in items(folder) if item.text == "Pays 40k"]
        with Memory(folder) as memory:
            memory.removal.purge(fact)
        assert files_holding("Pays 40k", home) == [], where
        doctor(folder, fix=True)
        assert texts(folder, "all").count("At the top") == 1, where
