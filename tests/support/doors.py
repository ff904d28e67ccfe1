"""One call through each door.

Commands run inside this process, which is several times quicker. `world.earmark` starts a real one.
"""

import contextlib
import io
import json
import sys
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from earmark_cli.main import main
from support.host import BridgeError, StandIn
from support.world import earmark


class Reply(NamedTuple):
    ok: bool
    # All that came back, in every part of the result.
    text: str


class Ended(NamedTuple):
    status: int
    stdout: str
    stderr: str


def attempt(*arguments, cwd=None, stdin=""):
    """The `earmark` command, however it ends."""
    given = io.TextIOWrapper(io.BytesIO(stdin.encode()))
    out, err = io.TextIOWrapper(io.BytesIO()), io.TextIOWrapper(io.BytesIO())
    place = contextlib.chdir(cwd) if cwd else contextlib.nullcontext()
    with place, patch.multiple(sys, stdin=given, stdout=out, stderr=err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    out.seek(0)
    err.seek(0)
    ended = Ended(status, out.read(), err.read())
    assert "bug in earmark" not in ended.stderr, ended.stderr
    return ended


def run(*arguments, status=0, **options):
    """A command that has to end with this status."""
    ended = attempt(*arguments, **options)
    assert ended.status == status, ended
    return ended


def must(*arguments, **options):
    """As `run`, but gives only the standard output."""
    return run(*arguments, **options).stdout


def ask(*arguments, status=None, **options):
    """A command's JSON. Unless a status is named, a list may be empty."""
    ended = attempt(*arguments, "--json", **options)
    allowed = (0, 1) if status is None else (status,)
    assert ended.status in allowed and ended.stdout, ended
    return json.loads(ended.stdout)


def command(*arguments, **options):
    ended = attempt(*arguments, **options)
    return Reply(ended.status == 0, ended.stdout + ended.stderr)


def slash(line):
    with StandIn(keep_file=False) as pi:
        shown = pi.command(line)
    return Reply(not shown.startswith("error: "), shown)


def tools_by_command(calls):
    """Each call is a tool's name and its arguments."""
    return [command("tool", name, json.dumps(arguments), "--json") for name, arguments in calls]


def tools_in_pi(calls):
    with StandIn(keep_file=False) as pi:
        return [_tool_in(pi, name, arguments) for name, arguments in calls]


def _tool_in(pi, name, arguments):
    try:
        result = pi.tool(name, **arguments)
    except BridgeError as error:
        return Reply(False, str(error))
    assert "bug in earmark" not in json.dumps(result), result
    return Reply(not result.get("isError"), json.dumps(result))


def rpc(method, id_=1, **parameters):
    """One request to the MCP server, without its line end."""
    return json.dumps({"jsonrpc": "2.0", "id": id_, "method": method, "params": parameters}).encode()


def tools_over_mcp(calls):
    lines = [rpc("initialize", 0, protocolVersion="2025-06-18")]
    lines += [
        rpc("tools/call", number, name=name, arguments=given) for number, (name, given) in enumerate(calls, 1)
    ]
    answers = earmark("mcp", stdin=b"\n".join(lines).decode()).stdout.splitlines()[1:]
    assert len(answers) == len(calls)
    assert not any("bug in earmark" in answer for answer in answers), answers
    return [Reply(_succeeded(json.loads(answer)), answer) for answer in answers]


def _succeeded(answer):
    return "result" in answer and not answer["result"].get("isError")


def hook(session, name, **fields):
    """What Claude Code's hook prints for an event of this ClaudeSession."""
    event = {"session_id": session.id, "transcript_path": str(session.path), "cwd": str(Path.cwd())}
    return earmark("hook", "claude", stdin=json.dumps(event | {"hook_event_name": name, **fields})).stdout


def contents(*folders):
    """Every name below them, with a file's bytes; not the cache, nor SQLite's side files."""
    found = (path for folder in folders for path in Path(folder).rglob("*"))
    return {
        path: path.read_bytes() if path.is_file() else None
        for path in found
        if ".cache" not in path.parts[len(Path.home().parts) :] and not path.name.endswith(("-wal", "-shm"))
    }


def differences(before, after):
    return sorted({path for path, _ in before.items() ^ after.items()})
