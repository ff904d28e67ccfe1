"""The limits, tried on the real command under a cap on memory and processor time."""

import json
import os
import subprocess

import pytest

from support import world

MIB = 1024 * 1024
DEEP = "[" * 200_000
EXPORT = '{"type":"earmark_export","version":1,"scope":"project"}\n{"type":"project","root":""}\n'
END = '\n{"type":"end"}\n'
SAVED = "../.pi/agent/pi-recall.jsonl"


def capped(*arguments, stdin=os.devnull, mebibytes=300):
    limits = f'ulimit -d {mebibytes * 1024}; ulimit -t 20; exec "$@"'
    with open(stdin, "rb") as source:
        command = ["sh", "-c", limits, "sh", world.EARMARK, *arguments]
        done = subprocess.run(command, stdin=source, capture_output=True, text=True)
    assert done.returncode in (0, 1, 2) and "bug in earmark" not in done.stderr, done.stderr
    return done


def write(path, content, size=None):
    """A size makes it that long without filling the disk."""
    world.write(path, content)
    if size:
        os.truncate(path, size)


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (["remember", "-"], "100,000"),
        (["tool", "memory_search", "-"], "4,194,304"),
        (["import", "-"], "not an export"),
        (["search", "word " * 60], "256"),
        (["remember", "A fact.", "--key", "k" * 201], "200"),
        (["todo", "add", *["word " * 20_000] * 3], "200,000"),
        (["tool", "memory_search", DEEP[:100_000]], "JSON"),
    ],
    ids=["text", "arguments", "import", "query", "key", "note", "nesting"],
)
def test_long_or_endless_input_is_refused_and_creates_nothing(project, arguments, limit):
    done = capped(*arguments, stdin="/dev/zero")
    assert done.returncode == 2 and limit in done.stderr and len(done.stderr) < 500
    assert os.listdir(project) == []


@pytest.mark.parametrize(
    ("name", "content", "size", "arguments", "cause"),
    [
        (SAVED, "{", 4096 * MIB, ["doctor", "--fix"], "12,582,912"),
        (SAVED, "x\n" * 5_000_000, None, ["doctor", "--fix"], "20,000"),
        (SAVED, DEEP, None, ["doctor"], "nested"),
        ("pi.md", "# pi.md\n", 4096 * MIB, ["todo", "add", "Prune"], "8,388,608"),
        (".earmark.json", "{", 4096 * MIB, ["doctor"], "1,048,576"),
        (".earmark.json", DEEP, None, ["doctor"], ".earmark.json"),
        ("../.claude/settings.json", "{", 4096 * MIB, ["install", "claude"], "67,108,864"),
        ("in", EXPORT, 4096 * MIB, ["import", "in"], "536,870,912"),
        ("in", EXPORT + DEEP + END, None, ["import", "in"], "nested"),
        (
            "in",
            EXPORT + json.dumps({"type": "record", "id": "a1", "kind": "fact", "text": "x" * 100_001}) + END,
            None,
            ["import", "in"],
            "100,000",
        ),
        (
            "in",
            EXPORT
            + json.dumps({"type": "notes", "folder": ".", "text": "# pi.md\n" + "x\n" * 5 * MIB})
            + END,
            None,
            ["import", "in"],
            "8,388,608",
        ),
    ],
    ids=lambda value: str(value)[:12].strip() if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_is_refused_and_left_alone(project, name, content, size, arguments, cause):
    write(project / name, content, size)
    before = (project / name).stat()
    done = capped(*arguments)
    after = (project / name).stat()
    assert done.returncode == 2 and cause in done.stdout + done.stderr
    assert (after.st_size, after.st_mtime_ns) == (before.st_size, before.st_mtime_ns)


def test_an_endless_hook_event_does_not_stop_the_agent():
    done = capped("hook", "claude", stdin="/dev/zero")
    assert done.returncode == 0 and "16,777,216" in done.stderr


def transcript(project, *messages):
    path = project.parent / ".pi/agent/sessions/app/long.jsonl"
    header = {"type": "session", "version": 3, "id": "long", "cwd": str(project)}
    write(path, json.dumps(header) + "\n")
    with open(path, "r+b") as file:
        for number, (role, content) in enumerate(messages):
            file.seek(content if role == "hole" else 0, os.SEEK_END)
            parent = f"e{number - 1}" if number else None
            message = {"role": role, "content": content, "timestamp": 1_772_442_000_000 + number}
            entry = {"type": "message", "id": f"e{number}", "parentId": parent, "message": message}
            file.write(json.dumps(entry).encode() + b"\n")


def test_a_transcript_of_a_gigabyte_is_streamed_past_its_overlong_lines(project):
    image = [{"type": "image", "data": "A" * 50_000_000}, {"type": "text", "text": "a pictured pear"}]
    transcript(project, ("user", image), ("hole", 1024 * MIB), ("assistant", "the last pear"))
    found = json.loads(capped("search", "pear", "--json").stdout)
    assert sorted(item["text"] for item in found) == ["a pictured pear", "the last pear"]
    assert "line 3" in capped("status").stdout


def test_a_message_of_fifty_megabytes_is_found_and_shown_whole_but_not_saved(project):
    text = "Quinces " + "and pears " * 5_000_000 + "at last."
    transcript(project, ("assistant", text))
    [item] = json.loads(capped("search", "quinces", "--json", mebibytes=600).stdout)
    assert item["text"] == text
    done = capped("save", item["id"], mebibytes=600)
    assert done.returncode == 2 and "50,000" in done.stderr
