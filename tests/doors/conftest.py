"""One furnished home, built once and put back before each test that asks for it."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from earmark import clock
from support.doors import ask, must
from support.sessions import START, conversation
from support.world import move_home


def _furnish(home):
    """Every text holds "harbour", to search by, and ends in a bird that stands nowhere else."""
    conversation(home / "port", "Dredge the harbour for the puffin")
    items = {"handoff": ask("handoff", "save")}
    items |= _records()
    items |= _entries()
    items |= _messages(home / "port")
    items["foreign fact"] = ask("remember", "Another harbour has a pelican", cwd=home / "other")
    items["foreign todo"] = ask("todo", "add", "Sweep another harbour for the toucan", cwd=home / "other")
    conversation(home / "other", "Another harbour heard a cuckoo")
    items["foreign message"] = ask("search", "cuckoo", cwd=home / "other")[0]
    items["link"] = ask(
        "link", "add", items["fact"]["id"], "supports", items["task"]["id"], "--note", "gannet"
    )
    for end in ("decision", "saved", "message", "hidden message"):
        must("link", "add", items["lesson"]["id"], "rests_on", items[end]["id"])
    must("forget", items["hidden message"]["id"], "--yes")
    return items


def _records():
    must("plan", "new", "Rebuild the harbour for the osprey", "Paint the harbour for the plover")
    return {
        "plan": ask("search", "osprey")[0],
        "task": ask("search", "plover")[0],
        "fact": ask("remember", "The harbour office keeps a heron", "--key", "office.bird", "--pin"),
        "lesson": ask("remember", "Never feed the harbour cormorant", "--lesson"),
    }


def _entries():
    scope = ask("notes", "add", "scope", "A harbour with a kestrel")
    decision = ask("decision", "add", "Light the harbour for the avocet")
    must("record", "pin", decision["id"])
    first = ask("todo", "add", "Count the boats")
    todo = ask("notes", "edit", first["id"], "Count the harbour boats with the curlew")
    assert todo["id"] != first["id"]
    return {"scope": scope, "decision": decision, "todo": todo | {"former_id": first["id"]}}


def _messages(project):
    """The saved message outlives its transcript, so that it is nothing but saved."""
    deleted = conversation(project, "The harbour wall hides a wagtail", time=START + clock.HOUR)
    saved = ask("save", ask("search", "wagtail")[0]["id"])
    deleted.path.unlink()
    conversation(
        project,
        "The harbour bell woke a dunlin",
        "The harbour fog hid a bittern",
        time=START + 2 * clock.HOUR,
    )
    return {
        "saved": saved,
        "message": ask("search", "dunlin")[0],
        "hidden message": ask("search", "bittern")[0],
    }


@pytest.fixture(scope="session")
def _built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doors")
    return SimpleNamespace(home=folder / "home", copy=folder / "copy", items=None)


@pytest.fixture
def items(_built, project, monkeypatch):
    """Moves into the project `port` of the furnished home, and gives its items as JSON, by name."""
    home = _built.home
    shutil.rmtree(home, ignore_errors=True)
    if _built.items:
        shutil.copytree(_built.copy, home)
    for name in ("port", "other"):
        Path(home, name).mkdir(parents=True, exist_ok=True)
    move_home(monkeypatch, home)
    monkeypatch.chdir(home / "port")
    if not _built.items:
        _built.items = _furnish(home)
        shutil.copytree(home, _built.copy)
    return _built.items
