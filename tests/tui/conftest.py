import json

import pytest

from earmark.memory import Memory
from earmark_tui.state import browser, picker
from support import world
from support.picker import Driver
from support.sessions import conversation

ANSWER = """Use SQLite in WAL mode, since two writers may overlap:

```python
db = connect("tasks.db")
db.execute("pragma journal_mode=wal")
```

Then back it up:

```sh
sqlite3 tasks.db .backup
```"""


@pytest.fixture
def talk(project):
    session = conversation(
        project, "Where should tasks live?", ANSWER, "Does WAL work on NFS?", "No, it needs shared memory."
    )
    session.name("Choose task storage")
    return session


@pytest.fixture
def opened(project, monkeypatch):
    """Opens the picker with a Memory of its own, as another process would."""
    monkeypatch.setattr(browser, "_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(picker, "_COLOUR_DELAY_SECONDS", 0.001)
    drivers = []

    def start(*, cwd=project, session=None, typed_ahead=(), **options):
        drivers.append(Driver(Memory(cwd, session=session), **options))
        return drivers[-1].press(*typed_ahead)

    yield start
    for driver in drivers:
        driver.close()
        driver.picker.memory.close()


@pytest.fixture
def configure(paths):
    return lambda **picker: world.write(paths.config / "settings.json", json.dumps({"picker": picker}))


@pytest.fixture
def program(home, monkeypatch):
    """Puts a shell script of this name first on the PATH."""
    folder = home / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder), prepend=":")

    def write(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return write


@pytest.fixture
def saved_texts(paths):
    path = paths.pi_agent / "pi-recall.jsonl"
    return lambda: (
        [json.loads(line)["text"] for line in path.read_text().splitlines()] if path.exists() else []
    )
