"""What the release stored where it drew a project's bounds otherwise."""

from pathlib import Path

import pytest

from released import homes
from released.make_projects import make_repositories
from support.projects import briefing, contents, doctor, remember, texts

CLIENT_A = ["Client A pays late.", "Send client A the bill"]
CLIENT_B = ["Client B pays early."]
ORCHARD = ["The orchard has pears.", "The press holds 40 litres.", "The press leaks."]
EVERYTHING = sorted([*CLIENT_A, *CLIENT_B, *ORCHARD, "The shell is fish."])


@pytest.fixture(autouse=True)
def stored(home):
    make_repositories(home)
    homes.unpack(Path(__file__).with_name("projects.txt").read_text(), home)
    # The worktree of a submodule kept its database in the git folder.
    (home / "in-git").rename(home / "orchard/.git/modules/press/.pi")
    (home / "client-b").mkdir()


def test_each_project_finds_its_own_without_a_write(home):
    before = contents(home / "orchard"), contents(home / ".pi"), contents(home / "client-a")

    assert texts(home / "client-a") == CLIENT_A
    assert texts(home / "client-b") == CLIENT_B
    assert texts(home / "orchard") == texts(home / "orchard/press") == texts(home / "press-tree") == ORCHARD
    assert "pays late" not in briefing(home / "client-b") + briefing(home)
    assert texts(home / "app", "all") == EVERYTHING
    assert (contents(home / "orchard"), contents(home / ".pi"), contents(home / "client-a")) == before


def test_a_write_brings_a_clients_records_out_of_the_home(home):
    remember(home / "client-b", "Client B wants pears.")

    assert texts(home / "client-b") == [*CLIENT_B, "Client B wants pears."]
    assert b"pays early" not in b"".join(contents(home / ".pi").values())


def test_doctor_names_them_and_brings_them_over(home):
    said = "\n".join(doctor(home / "orchard"))
    assert all(
        f"{home / name}" in said for name in ("client-a", "client-b", "orchard/press/.pi", "orchard/.git")
    )

    doctor(home / "orchard", fix=True)
    assert not any("holds records" in message for message in doctor(home / "orchard"))
    assert texts(home) == ["The shell is fish."]
    assert texts(home / "client-a") == CLIENT_A
    assert texts(home / "orchard") == ORCHARD
    assert texts(home, "all") == EVERYTHING
    assert len(list((home / "orchard").rglob("earmark.sqlite"))) == 1
