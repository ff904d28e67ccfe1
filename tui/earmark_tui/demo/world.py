"""Builds a home folder with two small projects, through the same operations that real use goes through."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from earmark import clock
from earmark.item import Item, derived_id
from earmark.memory import Memory
from earmark.search.query import Query
from earmark.system import Paths

# The file that a conversation edits, for `why`.
_UPLOAD_TEST = """\
from tasker.upload import upload

THREE_ROWS = "title\\nWash up\\nShop\\nCook\\n"


def test_missing_file(tmp_path):
    result = upload(tmp_path / "none.csv")
    assert result.rows == 0
    assert result.problem == "no such file"


def test_upload(tmp_path):
    path = tmp_path / "upload.csv"
    path.write_text(THREE_ROWS)
    assert upload(path).rows == 3
"""


@contextmanager
def demo_memory() -> Iterator[Memory]:
    """Nothing of the user's own is read or written."""
    with tempfile.TemporaryDirectory(prefix="earmark-demo-") as folder:
        home = Path(folder).resolve()
        script = files(__package__).joinpath("conversations.md").read_text(encoding="utf-8")
        for conversation in f"\n{script}".split("\n=== ")[1:]:
            _write_session(home, conversation)
        (home / "tasker/tests").mkdir()
        (home / "tasker/tests/test_upload.py").write_text(_UPLOAD_TEST)
        with Memory(home / "tasker", paths=Paths.inside(home)) as memory:
            _remember(memory)
            yield memory


def _write_session(home: Path, conversation: str) -> None:
    heading, *turns = conversation.split("\n--- ")
    project, hours_ago, name = heading.split(" | ")
    time = clock.now() - int(hours_ago) * clock.HOUR
    cwd, session = home / project, derived_id(name)
    entries: list[dict[str, object]] = [{"type": "session_info", "name": name}]
    for number, turn in enumerate(turns):
        for message in _messages(turn, f"call-{number}"):
            entries.append(
                {"type": "message", "message": message | {"timestamp": time + number * clock.MINUTE}}
            )
    header = {
        "type": "session",
        "version": 3,
        "id": session,
        "timestamp": clock.to_iso(time),
        "cwd": str(cwd),
    }
    chained = [
        entry | {"id": f"e{n}", "parentId": f"e{n - 1}" if n else None} for n, entry in enumerate(entries)
    ]
    path = Paths.inside(home).pi_agent / "sessions" / f"--{project}--" / f"{session}.jsonl"
    for folder in (cwd, path.parent):
        folder.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(entry) + "\n" for entry in (header, *chained)))


def _messages(turn: str, call_id: str) -> list[dict[str, object]]:
    """A turn is headed by a role, or by `passes COMMAND`, `fails COMMAND` or `edits PATH`."""
    heading, _, text = turn.strip().partition("\n")
    verb, _, subject = heading.partition(" ")
    if not subject:
        return [{"role": verb, "content": text}]
    call = {"type": "toolCall", "id": call_id, "name": "bash", "arguments": {"command": subject}}
    result: dict[str, object] = {"role": "toolResult", "toolCallId": call_id, "content": text}
    if verb == "edits":
        call |= {"name": "edit", "arguments": {"path": subject}}
        result["details"] = {"patch": text}
    elif verb == "fails":
        result |= {"isError": True, "content": f"{text}\n\nCommand exited with code 1"}
    return [{"role": "assistant", "content": [call]}, result]


def _remember(memory: Memory) -> None:
    records = memory.records

    def said(words: str) -> Item:
        return memory.search.find(Query(f'"{words}"', "all", ("message",))).items[0]

    def dated(item: Item, hours_ago: int) -> Item:
        time = clock.now() - hours_ago * clock.HOUR
        return records.backdate(item, time)

    answer, flaky, share = (
        said("two writers may overlap"),
        said("temp dir is shared"),
        said("needs shared memory"),
    )
    decision = records.create(
        "decision",
        "Keep tasks in SQLite\nThe CLI and the daemon write at once; WAL lets them.",
        source=answer,
    )
    records.create(
        "gotcha", "SQLite's WAL mode fails on network shares\nKeep tasks.db on a local disk.", source=share
    )
    lesson = records.create(
        "lesson", "Tests that share a temp dir fail in parallel runs; use tmp_path.", source=flaky
    )
    dated(records.tag(lesson, ["tests"]), 219)
    records.remember("Run the tests with python -m unittest.", key="test-command")
    dated(
        records.remember(
            "Run the tests with pytest -n auto.", key="test-command", pin=True, tags=["tests"]
        ).item,
        200,
    )
    schema = memory.cwd / "schema.sql"
    schema.write_text("PRAGMA user_version = 3;\n")
    fact = records.remember("The SQLite schema is at version 3.", files=[schema.name], tags=["storage"]).item
    schema.write_text("PRAGMA user_version = 14;\n")
    steps = [
        "Design the tables",
        "Migrate tasks.json",
        "Switch the daemon over",
        "Back up nightly",
        "Drop the JSON code",
    ]
    plan = memory.plans.create("Move storage to SQLite\nNo edit is lost when two processes write.", steps)
    for task, status in zip(plan.tasks, ("done", "done", "active", "blocked", "open"), strict=True):
        dated(
            records.set_status(task, status, "Waiting for a backup volume" if status == "blocked" else ""), 30
        )
    memory.links.link(dated(plan.item, 50), decision, "implements")
    memory.links.link(dated(fact, 48), decision, "depends_on")
    records.set_status(records.create("todo", "Fix recurring tasks across clock changes"), "done")
    records.create("todo", "Document the backup command")
    for hours_ago, entry in enumerate(memory.notes.items(), 5):
        dated(entry, hours_ago)
    for message in (answer, flaky, said("full jitter")):
        memory.saving.save(message)
