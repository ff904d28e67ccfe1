import json
import os
import random
import re
import shutil
import subprocess

import pytest

from earmark.arguments import SessionUpdate
from earmark.errors import EarmarkError, Refused
from earmark.transfer.git_remote import GitFailed, Remote
from support import world
from support.machines import Machine, fill
from support.saved import record, write_saved
from support.secrets import github_token


def hook(remote, name, script):
    path = remote / "hooks" / name
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def history(remote):
    return world.git(remote, "log", "--all", "--patch")


def latest(remote):
    return world.git(
        remote, "show", world.git(remote, "branch", "--format=%(refname)").strip() + ":memory.jsonl"
    )


def test_three_homes_converge_on_additions_edits_and_deletions(laptop, desktop, clone, converge, remote):
    server = clone("server", "checkout")
    fill(laptop)
    desktop.add("todo", "Mend the fence")
    server.add("saved", "Water at dawn.")
    assert converge(laptop, desktop, server) == []
    assert {"Mend the fence", "Water at dawn.", "Sharpen the shears"} < set(server.texts())
    assert str(laptop.home) not in history(remote)

    laptop.change("set_status", "Sharpen", "done")
    laptop.change("pin", "Net the cherries", True)
    laptop.change("forget", "Water at dawn")
    desktop.change("edit", "Net the cherries", "Net the cherries in May.")
    desktop.change("forget", "Late frost")
    desktop.change("set_status", "Order rootstock", "done")
    server.edit_notes("- [ ] Mend the fence\n", "")
    server.edit_notes("The gate sticks", "The north gate sticks")
    assert converge(laptop, desktop, server) == []

    assert server.item("Sharpen").status == server.item("Order").status == "done"
    assert laptop.item("cherries in May").pinned and laptop.item("north gate")
    assert not any(words in text for text in desktop.texts() for words in ("Mend", "Water", "frost"))

    server.restore("Late frost")
    desktop.restore("Water at dawn")
    converge(server, desktop, laptop)
    assert laptop.item("Late frost") and laptop.item("Water at dawn")


def test_both_versions_of_what_both_sides_changed_are_kept_and_shown(laptop, desktop, converge):
    converge(fill(laptop), desktop)
    for machine, month in ((laptop, "April"), (desktop, "July")):
        machine.add("fact", f"The press is free in {month}.", key="press")
        machine.add("fact", f"Harvest starts in {month}.", key="harvest")
        machine.change("edit", "Graft onto", f"Graft onto quince\nDo it in {month}.")
        machine.change("edit", "Sharpen", f"Sharpen the shears in {month}")
        machine.edit_notes("in wet weather", f"in {month}")
    laptop.change("set_status", "Dig the holes", "done")
    desktop.change("set_status", "Dig the holes", "cancelled")

    conflicts = converge(laptop, desktop)

    versions = [sorted(conflict.versions) for conflict in conflicts]
    assert ["Dig the holes [cancelled]", "Dig the holes [done]"] in versions
    assert sum("April" in first and "July" in second for first, second in versions) == len(versions) - 1 == 5
    for month in ("April", "July"):
        assert sum(month in text for text in laptop.texts()) == 5
    facts = laptop.items("fact")
    assert all("conflict" in fact.tags for fact in facts) and len({fact.key for fact in facts}) == 4


def test_an_edit_outweighs_forgetting_and_an_erasure_takes_only_what_its_author_saw(
    laptop, desktop, clone, converge, remote
):
    asleep = clone("asleep")
    converge(fill(laptop), desktop, asleep)
    for words in ("Net the cherries", "Late frost"):
        laptop.change("forget", words)
    for words in ("60 litres", "Graft onto", "Prune pears", "Replant"):
        laptop.change("purge", words)
    desktop.change("edit", "Net the cherries", "Net the cherries in May.")
    desktop.change("edit", "Late frost", "Late frost\nEven in June.")
    desktop.change("edit", "60 litres", "The press holds 80 litres.")
    desktop.change("edit", "Graft onto", "Graft onto hawthorn")
    with desktop.memory() as memory:
        memory.plans.add_tasks(["Stake the trees"])
    assert [all(conflict.versions) for conflict in converge(laptop, desktop)] == [False] * 4
    # It has never heard of the erasures, nor of what was shared.
    shutil.rmtree(asleep.paths.data / "sync")
    converge(asleep, laptop, desktop)

    assert laptop.item("cherries in May") and laptop.item("Even in June")
    assert laptop.item("80 litres") and laptop.item("Graft onto hawthorn") and laptop.item("Stake the")
    for words in (
        "40 litres",
        "60 litres",
        "onto quince",
        "trees small",
        "Prune pears",
        "Replant",
        "rootstock",
        "sized together",
    ):
        assert world.files_holding(words, laptop.home, desktop.home, asleep.home) == []
        assert words not in latest(remote)
    assert "Prune pears" in history(remote)


def test_clearing_erases_the_records_everywhere_and_spares_the_notes(laptop, desktop, converge):
    converge(fill(laptop), desktop)
    with laptop.memory() as memory:
        memory.removal.clear()
    converge(laptop, desktop)
    assert {item.kind for item in desktop.items()} == {"saved", "decision", "gotcha", "todo", "note"}
    assert world.files_holding("Net the cherries", laptop.home, desktop.home) == []


def test_sessions_that_both_machines_archive_are_there_once(laptop, desktop, converge):
    laptop.add("todo", "Sharpen the shears")
    converge(laptop, desktop)
    for day in ("mon", "tue"):
        for machine in (laptop, desktop):
            machine.set("maxSessionHistory", 1)
            with machine.memory() as memory:
                name = f"{day}-{machine.home.name}"
                memory.notes.log.update(name, SessionUpdate(title=name), end=True)
        assert converge(laptop, desktop) == []
    both = laptop.notes.read_text() + (laptop.cwd / ".punched-memory/archive-pi.md").read_text()
    assert both.count("**Title:**") == both.count("- id:") == len(desktop.items("session")) == 4


def test_one_plan_stays_active(laptop, desktop, converge):
    laptop.add("plan", "Replant the slope")
    desktop.add("plan", "Build a cellar")
    converge(laptop, desktop)
    assert sorted(plan.status for plan in laptop.items("plan")) == ["active", "open"]


def test_a_message_saved_on_both_machines_is_one(laptop, desktop, converge):
    for machine in (laptop, desktop):
        machine.add("saved", "Prune pears in winter.")
    converge(laptop, desktop)
    assert desktop.texts() == ["Prune pears in winter."]


def test_saved_messages_that_do_not_fit_wait_in_the_remote(laptop, desktop, remote):
    for number in range(3):
        laptop.add("saved", f"Row {number} is planted.")
    path = write_saved(*map(record, range(199)), home=desktop.home)
    laptop.sync(remote)

    for _ in range(2):
        assert "2 saved messages, for lack of room" in desktop.sync(remote).received.left_out[0]
        assert len(path.read_bytes().splitlines()) == 200
    assert not laptop.sync().received.here.any and "Prune tree" not in history(remote)

    desktop.set("maxSaved", 300)
    desktop.sync()
    assert desktop.state() == laptop.state()


def test_lost_files_come_back_instead_of_emptying_the_other_machines(laptop, desktop, converge):
    converge(fill(laptop), desktop)
    state = laptop.state()
    world.git(desktop.cwd, "clean", "-qfdx")
    (desktop.paths.pi_agent / "pi-recall.jsonl").unlink()
    desktop.add("todo", "Written after the loss")
    desktop.add("saved", "Said after the loss")

    converge(desktop, laptop)
    assert [item for item in laptop.state() if "after the loss" not in item[1]] == state


def test_a_remote_that_was_set_back_deletes_nothing(laptop, remote):
    laptop.add("todo", "Sharpen the shears")
    branch = laptop.sync(remote).branch
    fill(laptop).sync()
    state = laptop.state()
    world.git(remote, "branch", "--force", branch, f"{branch}~")

    assert laptop.sync().sent.count("saved", "added") == 2 and laptop.state() == state


@pytest.mark.parametrize("place", ["saved message", "pi.md, line", "the history of todo"])
def test_a_secret_is_not_pushed_nor_repeated_but_news_still_arrives(laptop, desktop, remote, place):
    laptop.add("lesson", "Net the cherries.")
    laptop.sync(remote)
    token = github_token()
    desktop.add("todo", "Deploy the site")
    if place == "saved message":
        desktop.add("saved", f"Use {token} for that.")
    else:
        desktop.edit_notes("the site", f"with {token}")
    if "history" in place:
        desktop.change("edit", "Deploy", "Deploy with the token")

    desktop.add("fact", "The rest goes.")

    shown = desktop.run("sync", remote).stdout
    laptop.sync()
    assert re.search(f"Held back: .*{place}.*GitHub token.*--send", shown)
    assert token not in shown + history(remote) and desktop.item("cherries") and laptop.item("The rest goes")

    desktop.change("purge", "for that" if place == "saved message" else "Deploy")
    assert desktop.sync().sent.any and token not in history(remote)


def test_a_rejected_push_is_explained_and_loses_nothing(laptop, desktop, remote, converge):
    converge(fill(laptop), desktop)
    laptop.add("saved", "Water at dawn.")
    laptop.change("forget", "Prune pears")
    laptop.edit_notes("- [ ] Sharpen the shears", "- [ ] Oil the shears")
    state, refusing = laptop.state(), hook(remote, "pre-receive", "echo over quota >&2; exit 1")

    with pytest.raises(EarmarkError, match=r"did not take the push.*over quota"):
        laptop.sync()
    refusing.unlink()
    converge(laptop, desktop)
    assert desktop.state() == state


def test_a_push_that_another_machine_overtook_is_merged_and_repeated(laptop, desktop, remote, monkeypatch):
    laptop.add("fact", "From the laptop.")
    desktop.add("fact", "Rain is due on the desktop.")
    push = Remote.push

    def overtaken(*arguments):
        monkeypatch.setattr(Remote, "push", push)
        desktop.sync(remote)
        push(*arguments)

    monkeypatch.setattr(Remote, "push", overtaken)
    laptop.sync(remote)
    desktop.sync()
    assert len(laptop.texts()) == 2 and desktop.state() == laptop.state()


@pytest.mark.parametrize("moment", ["pre-receive", "post-receive"])
def test_a_sync_killed_before_or_after_its_push_arrived_carries_on(laptop, desktop, remote, converge, moment):
    laptop.add("todo", "Sharpen the shears")
    converge(laptop, desktop)
    laptop.add("saved", "Water at dawn.")
    laptop.add("saved", "Second thoughts.")
    laptop.edit_notes("- [ ] Sharpen the shears", "- [ ] Oil the shears\n- [ ] Mend the fence")
    # The hook ends its own process group, which is the one started here.
    killing = hook(remote, moment, "kill -9 0")
    options = {
        "cwd": laptop.cwd,
        "env": os.environ | world.home_variables(laptop.home),
        "start_new_session": True,
    }
    assert subprocess.run([world.EARMARK, "sync"], **options).returncode == -9
    killing.unlink()
    assert "Removed" in laptop.doctor(fix=True)[1][0]
    laptop.change("forget", "Second thoughts")
    laptop.edit_notes("- [ ] Mend the fence\n", "")

    converge(laptop, desktop)
    assert desktop.texts() == ["Oil the shears", "Water at dawn."]
    assert [path.suffix for path in (laptop.paths.data / "sync").iterdir()] == [".json"]


def test_projects_share_a_remote_and_outside_git_go_by_name(laptop, remote, tmp_path):
    laptop.add("fact", "Of the orchard.")
    laptop.sync(remote)
    cellar, vault = Machine(laptop.home, "wine cellar"), Machine(tmp_path / "other", "vault")
    cellar.add("fact", "Of the cellar.")

    assert cellar.sync(remote).name == "wine-cellar"
    assert "wine-cellar" in vault.sync(remote).other_names and vault.texts() == []
    vault.sync(name="wine-cellar")
    assert vault.texts() == ["Of the cellar."]


def test_a_machine_with_a_store_switched_off_passes_it_through(laptop, desktop, remote):
    fill(laptop).sync(remote)
    state = laptop.state()
    desktop.set("notes.enabled", False)
    desktop.set("workspace.enabled", False)
    for _ in range(2):
        assert not desktop.sync(remote).sent.any
    assert not laptop.sync().received.here.any and laptop.state() == state


def test_what_is_no_remote_or_no_memory_is_named_and_left_alone(laptop, remote, tmp_path):
    laptop.add("fact", "Of the orchard.")
    with pytest.raises(Refused, match="Name a git remote"):
        laptop.sync()
    with pytest.raises(GitFailed, match="missing cannot be read"):
        laptop.sync(tmp_path / "missing")
    world.git(laptop.cwd, "push", "-q", remote, "HEAD:refs/heads/earmark/taken")
    with pytest.raises(Refused, match="something else"):
        laptop.sync(remote, "taken")


def test_the_command_takes_a_remotes_name_remembers_it_and_leaves_the_repository_alone(
    laptop, desktop, remote
):
    world.git(laptop.cwd, "remote", "add", "memory", remote)
    for machine, text in ((laptop, "Use pnpm."), (desktop, "Use yarn.")):
        machine.add("fact", text, key="installer")
    objects = world.git(laptop.cwd, "count-objects")

    assert "Would send: 1 record added" in laptop.run("sync", "memory", "--dry-run").stdout
    assert history(remote) == ""
    laptop.run("sync", "memory")
    shown = desktop.run("sync", remote).stdout
    assert "Changed on both sides: fact installer\n  1: Use yarn.\n  2: Use pnpm.\n" in shown
    assert json.loads(laptop.run("sync", "--json", "--dry-run").stdout)["changes"]["records"]["added"] == 1
    assert "tag:conflict" in laptop.run("sync").stdout
    assert world.git(laptop.cwd, "count-objects") == objects


@pytest.mark.parametrize("seed", [3, 11])
def test_random_work_on_three_machines_converges_and_loses_nothing(
    laptop, desktop, clone, converge, remote, seed
):
    chance, machines = random.Random(seed), [laptop, desktop, clone("server")]
    untouched, erased = set(), set()
    for step in range(45):
        machine, word = chance.choice(machines), f"{chance.getrandbits(60):015x}"
        action = chance.choice(
            ["add", "add", "add", "sync", "sync", "edit", "edit", "pin", "forget", "purge"]
        )
        items = sorted(machine.items(), key=lambda item: item.text) if action not in ("add", "sync") else []
        if action == "sync":
            machine.sync(remote)
        elif not items:
            kind = chance.choice(["saved", "fact", "lesson", "plan", "todo", "gotcha", "decision"])
            untouched.add(machine.add(kind, f"{word} {step}").text)
        elif (item := chance.choice(items)).kind != "saved" or action in ("forget", "purge"):
            untouched.discard(item.text)
            erased |= {item.text} if action == "purge" else set()
            extra = {"edit": [f"{word} {step}"], "pin": [True]}.get(action, [])
            with machine.memory() as memory:
                getattr(memory.records if extra else memory.removal, action)(item, *extra)

    converge(*machines)
    texts = laptop.texts()
    assert untouched <= set(texts) and not erased & set(texts) and len(set(texts)) == len(texts)


@pytest.mark.parametrize(
    "edits", [("13", "2"), ("2", "13"), ("1", "2"), ("2", "1"), ("12", "34"), ("24", "13")]
)
def test_neighbouring_lines_that_were_changed_apart_keep_their_order(laptop, desktop, converge, edits):
    laptop.add("todo", "Begin")
    laptop.notes.write_text(laptop.notes.read_text() + "\n## Deploy\n\n1. step\n2. step\n3. step\n4. step\n")
    converge(laptop, desktop)
    for machine, numbers in zip((laptop, desktop), edits, strict=True):
        for number in numbers:
            machine.edit_notes(f"{number}. step", f"{number}. changed")
    converge(laptop, desktop)
    steps = [f"{number}. {'changed' if number in ''.join(edits) else 'step'}" for number in "1234"]
    for machine in (laptop, desktop):
        assert machine.notes.read_text().partition("## Deploy")[2].strip().split("\n")[:4] == steps


def test_folders_that_only_share_a_name_are_not_merged_unasked(laptop, remote):
    names = [Machine(laptop.home, folder).sync(remote).name for folder in ("笔记", "客户")]
    assert names[0] != names[1]
    acme, globex = (Machine(laptop.home, f"{client}/docs") for client in ("acme", "globex"))
    acme.add("fact", "The merger closes in March.")
    acme.sync(remote)
    with pytest.raises(Refused, match=r"acme/docs already syncs.*--name"):
        globex.sync(remote)
    globex.sync(remote, "globex")
    assert globex.texts() == []


def test_a_remote_that_is_pushed_to_elsewhere_is_not_guessed_at(laptop, remote):
    laptop.add("fact", "Of the orchard.")
    world.git(laptop.cwd, "remote", "add", "upstream", remote)
    world.git(laptop.cwd, "remote", "set-url", "--push", "upstream", "DISABLED")
    with pytest.raises(Refused, match="pushed to DISABLED"):
        laptop.sync("upstream")
    assert history(remote) == ""


def test_a_remote_that_was_tried_in_vain_is_not_remembered(laptop, remote, tmp_path):
    laptop.add("fact", "Of the orchard.")
    laptop.sync(remote)
    world.git(tmp_path, "init", "-q", "--bare", "closed.git")
    hook(tmp_path / "closed.git", "pre-receive", "exit 1")
    with pytest.raises(EarmarkError, match="did not take"):
        laptop.sync(tmp_path / "closed.git")
    assert laptop.sync().remote == str(remote)


def test_tracked_notes_are_synced_only_once_they_are_trusted(laptop, remote):
    laptop.add("gotcha", "Came with a clone")
    world.git(laptop.cwd, "add", "-f", "pi.md")
    with pytest.raises(Refused, match="earmark trust"):
        laptop.sync(remote)
    laptop.run("trust")
    assert laptop.sync(remote).sent.any


def test_a_word_that_was_pushed_before_is_refused_once_it_is_a_password(laptop, remote):
    laptop.add("note", "The image is called quince123.")
    laptop.sync(remote)
    laptop.notes.write_text(laptop.notes.read_text() + "\n- DB_PASSWORD=quince123\n")
    assert laptop.sync().held and "DB_PASSWORD" not in history(remote)


def test_what_is_held_back_is_deleted_nowhere_and_can_be_sent_anyway(laptop, desktop, converge):
    laptop.add("todo", "Deploy the site")
    converge(laptop, desktop)
    laptop.edit_notes("the site", f"with {github_token()}")
    [held] = laptop.sync().held
    desktop.sync()
    assert desktop.texts() == ["Deploy the site"] and not laptop.sync().sent.any

    laptop.run("sync", "--send", held.id[:8])
    converge(laptop, desktop)
    assert desktop.item("Deploy with")


def test_clones_of_a_template_are_told_apart_by_their_origins(laptop, clone, remote):
    origins = [
        "git@host.invalid:me/a.git",
        "https://host.invalid/me/a",
        "git@host.invalid:me/b.git",
        "/srv/c.git",
    ]
    ssh, https, other, doubtful = machines = [clone(f"machine{number}") for number in range(4)]
    for machine, origin in zip(machines, origins, strict=True):
        world.git(machine.cwd, "remote", "set-url", "origin", origin)
    ssh.add("fact", "Of the first.")
    for machine in (ssh, https, other):
        machine.sync(remote)
    assert https.texts() == ["Of the first."] and other.texts() == []
    with pytest.raises(Refused, match="--name"):
        doubtful.sync(remote)


def test_a_purge_that_was_not_sent_yet_outlasts_its_clone(laptop, desktop, clone, converge):
    laptop.add("fact", "The key is under the mat.")
    converge(laptop, desktop)
    desktop.change("purge", "under the mat")
    shutil.rmtree(desktop.cwd)
    converge(clone("desktop"), laptop)
    assert world.files_holding("under the mat", laptop.home, desktop.home) == []


def test_a_purge_that_was_refused_is_not_carried_out_by_a_later_sync(laptop, remote):
    saved = laptop.add("saved", "Prune pears in winter.")
    with (laptop.paths.pi_agent / "pi-recall.jsonl").open("a") as file:
        file.write("{bad\n")
    laptop.run("forget", saved.id, "--purge", "--yes", status=2)
    laptop.doctor(fix=True)
    laptop.sync(remote)
    assert laptop.texts("saved") == [saved.text]


@pytest.mark.parametrize("turned", [1, -1])
def test_a_new_line_stays_below_the_one_that_was_changed_elsewhere(laptop, desktop, converge, turned):
    laptop.add("todo", "Begin")
    laptop.notes.write_text(laptop.notes.read_text() + "\n## Release\n\n1. build\n2. test\n")
    converge(laptop, desktop)
    laptop.edit_notes("2. test\n", "2. test\n3. publish\n")
    desktop.edit_notes("2. test", "2. test on CI")
    converge(*(laptop, desktop)[::turned])
    assert all("1. build\n2. test on CI\n3. publish" in each.notes.read_text() for each in (laptop, desktop))
