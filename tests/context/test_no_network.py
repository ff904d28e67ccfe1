"""earmark's processes run with an audit hook that notes every use of a network socket."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import earmark_agent
from support.pi import RealPi
from support.sessions import conversation
from support.world import earmark_json

# asyncio wakes itself through a pair of Unix sockets, which reach nothing outside the process.
WATCHED = """
import _socket, os, runpy, sys
log = os.open(sys.argv.pop(1), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
os.write(log, b"watching\\n")

def watch(event, arguments):
    if event.startswith("socket.") and not (event == "socket.__new__" and arguments[1] == _socket.AF_UNIX):
        os.write(log, f"{event}\\n".encode())

sys.addaudithook(watch)
exec(sys.argv.pop(1))
"""
EARMARK = "runpy.run_module('earmark_cli', run_name='__main__')"


@pytest.fixture
def log(home):
    return home / "sockets"


def watched(log, code=EARMARK):
    return [sys.executable, "-c", WATCHED, str(log), code]


def test_the_watch_notices_a_socket(log):
    subprocess.run(watched(log, "import socket; socket.socket().close()"), check=True)
    assert log.read_text().split() == ["watching", "socket.__new__"]


def test_no_command_server_hook_or_picker_opens_one(log, project, terminal):
    session = conversation(project, "why is the upload flaky?", "the temp dir is shared")
    fact = earmark_json("remember", "Uploads use a temp dir")["id"]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "memory_search", "arguments": {"query": "uploads"}}
    hook = {"hook_event_name": "UserPromptSubmit", "session_id": session.id, "prompt": "where were we?"}
    runs = {
        "search --question upload": None,
        "save": None,
        "decision add Keep SQLite": None,
        "handoff save": None,
        "context uploads --explain": None,
        "mcp": call,
        "hook claude": hook,
        "export": None,
        f"forget {fact} --purge --yes": None,
        "doctor": None,
    }
    for line, request in runs.items():
        done = subprocess.run(
            [*watched(log), *line.split()], input=json.dumps(request), capture_output=True, text=True
        )
        assert done.returncode == 0, (line, done.stderr)
    picker = terminal(*watched(log))
    picker.wait(lambda: "temp dir" in picker.text(), "the rows")
    picker.press("ctrl+c")
    picker.wait_exit()
    assert log.read_text().split() == ["watching"] * (len(runs) + 1)


def test_a_session_in_pi_opens_none(log):
    with RealPi() as pi:
        pi.reconfigure(command=watched(log))
        pi.model.will_call("memory_remember", text="Uploads use a temp dir")
        pi.print("Why is the upload flaky?")
        assert "Uploads use a temp dir" in pi.model.texts("tool")[0]
    assert log.read_text().split() == ["watching"]


def test_the_extension_uses_nothing_that_could():
    sources = "".join(path.read_text() for path in Path(earmark_agent.__file__).parent.rglob("*.ts"))
    assert "node:child_process" in sources
    assert not re.search(r"""["'](node:)?(net|tls|dgram|dns|https?|http2)["']|\bfetch\(|WebSocket""", sources)
