"""SHA-256, reftable and index version 4; a repository's own connection settings; a git that refuses."""

import pytest

from earmark.errors import EarmarkError, Refused
from earmark.system.tracked import is_tracked
from support import world
from support.machines import Machine
from support.newest_git import new_git  # noqa: F401

FORMATS = ("sha1", "sha256")


def project_with(home, *options):
    machine = Machine(home)
    world.git(machine.cwd, "init", "-q", "-b", "main", *options)
    world.git(machine.cwd, "commit", "-q", "--allow-empty", "-m", "Start")
    return machine


def check_sync(tmp_path, *, ours, theirs, has_branches):
    laptop, desktop = (
        project_with(tmp_path / "laptop", f"--object-format={ours}"),
        Machine(tmp_path / "desktop"),
    )
    world.git(tmp_path, "clone", "-q", laptop.cwd, desktop.cwd)
    remote = tmp_path / "remote.git"
    world.git(tmp_path, "init", "-q", "--bare", f"--object-format={theirs}", remote)
    if has_branches:
        world.git(
            project_with(tmp_path / "other", f"--object-format={theirs}").cwd, "push", "-q", remote, "main"
        )
    laptop.add("fact", "Pears ripen late")
    desktop.add("todo", "Net the cherries")

    laptop.sync(remote)
    desktop.sync(remote)
    laptop.sync()
    assert laptop.texts() == desktop.texts() == ["Net the cherries", "Pears ripen late"]


@pytest.mark.usefixtures("new_git")
@pytest.mark.parametrize("default", FORMATS)
@pytest.mark.parametrize("theirs", FORMATS)
@pytest.mark.parametrize(("ours", "has_branches"), [("sha1", True), ("sha256", False)])
def test_any_hash_formats_sync(tmp_path, monkeypatch, default, ours, theirs, has_branches):
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable" if default == "sha256" else "files")
    check_sync(tmp_path, ours=ours, theirs=theirs, has_branches=has_branches)


def test_the_systems_git_syncs_with_an_empty_sha256_remote(tmp_path):
    check_sync(tmp_path, ours="sha1", theirs="sha256", has_branches=False)


@pytest.mark.usefixtures("new_git")
def test_the_branch_in_a_reftable_is_recorded(tmp_path, monkeypatch):
    machine = project_with(tmp_path / "laptop", "--ref-format=reftable")
    world.git(machine.cwd, "worktree", "add", "-q", "-b", "side", machine.home / "side")
    assert machine.add("fact", "Pears ripen late").branch == "main"
    assert machine.add("fact", "Wasps like the shed", "../side").branch == "side"

    world.git(machine.cwd, "switch", "-q", "-c", "next")
    assert machine.add("fact", "The gate sticks").branch == "next"

    world.git(machine.cwd, "switch", "-q", "--detach")
    assert machine.add("fact", "Frost comes in May").branch is None

    world.git(machine.cwd, "switch", "-q", "main")
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert machine.add("fact", "Quince keeps trees small").branch is None


@pytest.mark.usefixtures("new_git")
@pytest.mark.parametrize("hash_format", FORMATS)
@pytest.mark.parametrize("split", ["--split-index", "--no-split-index"])
def test_index_version_4_is_read_without_git(tmp_path, monkeypatch, hash_format, split):
    machine = project_with(tmp_path / "laptop", f"--object-format={hash_format}", "--ref-format=reftable")
    (machine.cwd / "docs").mkdir()
    for name in ("docs/pi.md", "docs/pie.md", "pi.md.old"):
        (machine.cwd / name).touch()
    world.git(machine.cwd, "add", ".")
    world.git(machine.cwd, "update-index", "--index-version", "4", split)
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert is_tracked(machine.cwd / "docs/pi.md")
    assert not is_tracked(machine.notes)


@pytest.fixture
def connections(laptop, remote):
    """Makes `mem` a remote that only the repository's own ssh command reaches; gives the connections since."""
    log = laptop.home / "connections"
    script = laptop.cwd / "connect"
    script.write_text(f'#!/bin/sh\necho "$2" >>"{log}"\nPATH="$(git --exec-path):$PATH" exec sh -c "$2"\n')
    script.chmod(0o700)
    world.git(laptop.cwd, "config", "core.sshCommand", "./connect")
    world.git(laptop.cwd, "config", "ssh.variant", "simple")
    world.git(laptop.cwd, "remote", "add", "mem", f"nowhere.invalid:{remote}")

    def since():
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [line.partition(" '")[0] for line in lines]

    return since


def test_a_repositorys_own_remote_is_reached_with_its_settings_and_few_connections(laptop, connections):
    world.git(laptop.cwd, "config", "remote.mem.receivepack", "git receive-pack")
    laptop.add("fact", "Pears ripen late")
    laptop.sync("mem")
    assert connections() == ["git-upload-pack", "git receive-pack"]

    laptop.add("fact", "Wasps like the shed")
    assert laptop.sync().sent.any
    assert connections() == ["git-upload-pack", "git receive-pack"]

    laptop.sync()
    assert connections() == ["git-upload-pack"]


def test_another_address_gets_none_of_the_repositorys_settings(laptop, remote, connections, home):
    (home / ".gitconfig").write_text("[core]\nsshCommand = false\n")
    with pytest.raises(EarmarkError, match="cannot be read"):
        laptop.sync(f"elsewhere.invalid:{remote}")
    assert connections() == []


def test_a_git_that_refuses_the_repository_is_named_as_the_cause(laptop, remote):
    world.git(laptop.cwd, "remote", "add", "mem", remote)
    laptop.add("fact", "Pears ripen late")
    world.git(laptop.cwd, "config", "core.repositoryformatversion", "1")
    world.git(laptop.cwd, "config", "extensions.fromTheFuture", "yes")
    for address in ("mem", remote):
        with pytest.raises(Refused, match=r"git does not open the repository.*fromthefuture"):
            laptop.sync(address)
    assert laptop.sync(remote, "orchard").sent.any
    assert not laptop.sync().sent.any


def test_an_index_that_nobody_can_read_is_named_and_backups_go_on(laptop):
    laptop.add("todo", "Net the cherries")
    laptop.edit_notes("cherries", "plums")
    (laptop.cwd / ".git/index").write_bytes(b"DIRC\0\0\0\x09 of a later version")
    with laptop.memory() as memory:
        memory.backend.notes.back_up()
    assert world.files_holding("plums", laptop.paths.data / "backups")

    with pytest.raises(Refused, match=r"could not be asked .*index cannot be read"):
        laptop.add("fact", "Pears ripen late")
    said = " ".join(finding.message for finding in laptop.doctor()[0])
    assert "could not be asked" in said and "git tracks" not in said
