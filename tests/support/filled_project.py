"""A home with something in every store, what can be done to it, and its whole state as a person sees it."""

import contextlib
import re
import shutil
import sqlite3
import tempfile
from pathlib import Path

from earmark.kinds import KEPT_KINDS, KINDS
from earmark.memory import Memory
from earmark.search.query import Query
from support.sessions import conversation


def fill_project(project):
    conversation(project, "Which queue?", "Use a ring buffer.", "How large?", "Sixty slots suffice.", "Why?")
    with Memory(project) as memory:
        memory.saving.save(item(memory, "ring buffer"))
        memory.removal.forget(memory.saving.save(item(memory, "Which queue?")))
        fact = memory.records.remember("The port is ttyusb7.", key="port").item
        memory.links.link(
            fact, memory.records.decide("Keep tasks in SQLite", "Two writers overlap."), "supports"
        )
        memory.records.create("todo", "Write the changelog")
        memory.removal.forget(memory.records.create("gotcha", "The cache is shared"))
        memory.removal.forget(memory.records.remember("Deploy on Fridays.").item)
        memory.plans.create("Ship the beta")
        memory.records.create("task", "Freeze the schema")
        memory.settings.set("picker.theme", "dark")
        everything(memory, KINDS)


def everything(memory, kinds=KEPT_KINDS):
    return memory.search.find(Query("", "project", kinds, limit=1_000_000)).items


def item(memory, text):
    return next(found for found in everything(memory, KINDS) if text in found.text)


def trashed(memory, text):
    return next(found for found in memory.removal.trash() if text in found.text)


# Each takes the memory, does its reading, and gives the write as a function.
OPERATIONS = {
    "save a message": lambda m: bound(m.saving.save, item(m, "Sixty slots")),
    "unsave": lambda m: bound(m.removal.forget, item(m, "ring buffer")),
    "restore a saved message": lambda m: bound(m.removal.restore, trashed(m, "Which queue?")),
    "hide a message": lambda m: bound(m.removal.forget, item(m, "How large?")),
    "change a setting": lambda m: bound(m.settings.set, "picker.ascii", True),
    "remember": lambda m: bound(m.records.remember, "Tests need a clean database."),
    "supersede": lambda m: bound(m.records.remember, "The port is 9090.", key="port"),
    "forget a plan": lambda m: bound(m.removal.forget, item(m, "Ship the beta")),
    "restore a fact": lambda m: bound(m.removal.restore, trashed(m, "Fridays")),
    "purge a fact": lambda m: bound(m.removal.purge, item(m, "ttyusb7")),
    "clear": lambda m: m.removal.clear,
    "decide": lambda m: bound(m.records.decide, "Drop Python 3.10", "Nobody uses it."),
    "tick a TODO": lambda m: bound(m.records.set_status, item(m, "changelog"), "done"),
    "retitle a linked decision": lambda m: bound(
        m.records.edit, item(m, "Keep tasks"), "Keep tasks in files"
    ),
    "derive a TODO": lambda m: bound(m.records.create, "todo", "Open the port", source=item(m, "ttyusb7")),
    "forget a decision": lambda m: bound(m.removal.forget, item(m, "Keep tasks")),
    "restore a gotcha": lambda m: bound(m.removal.restore, trashed(m, "cache is shared")),
    "purge a decision": lambda m: bound(m.removal.purge, item(m, "Keep tasks")),
    "hand off": lambda m: bound(m.handoffs.save, "Next, size the queue."),
}


def bound(function, *arguments, **options):
    return lambda: function(*arguments, **options)


def state(project):
    """Without the ids and times that differ from run to run."""
    with Memory(project) as memory:
        items, trash = everything(memory, KINDS), memory.removal.trash()
        links = [(link.details["relation"], *_ends(memory, link)) for link in _links(memory)]
        notes = Path(project, "pi.md")
        return {
            "items": sorted(map(_described, items)),
            "trash": sorted(map(_described, trash)),
            "links": sorted(links),
            "events": [
                (version.event.action, _steady(version.text)) for version in memory.records.events(1000)
            ],
            "pi.md": _steady(notes.read_text()) if notes.exists() else None,
            "settings": {name: value.value for name, value in memory.settings.values.items()},
            "problems": [*memory.problems(), memory.backend.saved.load().problem],
        }


def _links(memory):
    return [
        memory.backend.table.item(link)
        for link in memory.backend.table.select("kind = 'link' AND trashed IS NULL")
    ]


def _ends(memory, link):
    record = memory.backend.table.get(link.id)
    ends = (memory.links.end(end) for end in (record.source, record.target))
    return [end.text if end else "" for end in ends]


def _described(found):
    return found.kind, _steady(found.text), found.status or "", found.key or ""


def _steady(text):
    return re.sub(r"\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b[0-9a-f]{8,16}\b", "…", text)


def damaged_databases(home):
    def verdict(path):
        with contextlib.closing(sqlite3.connect(path)) as connection:
            return connection.execute("PRAGMA integrity_check").fetchone()[0]

    return [path for path in home.rglob("*.sqlite") if verdict(path) != "ok"]


def leftovers(home):
    """Temporary files, and pi-recall's lock."""
    return [path for path in home.rglob("*") if path.name.endswith((".tmp", ".jsonl.lock"))]


class Snapshot:
    """Puts a home back as it was. The project's folder itself stays, as it is the working directory."""

    def __init__(self, home, project):
        self._home, self._project = home, project
        self._copy = shutil.copytree(home, Path(tempfile.mkdtemp(dir=home.parent), "copy"), symlinks=True)

    def restore(self):
        for entry in (*self._home.iterdir(), *self._project.iterdir()):
            if not entry.is_dir():
                entry.unlink()
            elif entry != self._project:
                shutil.rmtree(entry)
        shutil.copytree(self._copy, self._home, symlinks=True, dirs_exist_ok=True)
