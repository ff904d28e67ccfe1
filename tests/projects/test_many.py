"""More projects than a process may have open files."""

import json
import shutil
import subprocess
from pathlib import Path

from earmark.memory import Memory
from support.projects import remember, texts
from support.world import EARMARK, files_holding

COUNT = 40
OPEN_FILES = 32


def limited(*arguments, open_files=OPEN_FILES):
    command = ["sh", "-c", f'ulimit -n {open_files} && exec "$@"', "sh", EARMARK, *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_search_the_picker_export_import_and_purge_are_whole(home, terminal):
    facts = [remember(home / f"p{number}", f"Apples of tree {number}.") for number in range(COUNT)]
    for number in range(0, COUNT, 8):
        with Memory(home / f"p{number}") as memory:
            memory.notes.add("todo", f"Pick pears {number}")

    found = json.loads(limited("search", "--scope", "all", "--limit", "99", "--json", "apples"))
    assert sorted(item["id"] for item in found) == sorted(fact.id for fact in facts)

    export = limited("export", "--scope", "all")
    assert all(fact.text in export for fact in facts)
    assert export.count("Pick pears") == COUNT // 8

    script = f'ulimit -n {OPEN_FILES} && "$0" pick --scope all "apples tree 39" > quoted'
    picker = terminal("sh", "-c", script, EARMARK)
    picker.wait_for("Apples of tree 39.")
    picker.press("enter")
    picker.wait_for("Enter quote")
    picker.press("enter")
    picker.wait_exit()
    assert "Apples of tree 39." in Path("quoted").read_text()

    Path("all.jsonl").write_text(export)
    for folder in home.glob("p*/.pi"):
        shutil.rmtree(folder)
    limited("import", "all.jsonl", open_files=110)
    assert len(texts(home / "app", "all", kinds=("fact",))) == COUNT
    Path("all.jsonl").unlink()

    limited("forget", "--purge", "--yes", facts[0].id)
    assert files_holding("Apples of tree 0.", home) == []
