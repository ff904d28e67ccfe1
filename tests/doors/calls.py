"""One call through each door. Commands run inside this process, which keeps large tables quick."""

import contextlib
import io
import json
from pathlib import Path
from typing import NamedTuple

from earmark_cli.main import main
from support.host import BridgeError, StandIn
from support.world import earmark


class Reply(NamedTuple):
    ok: bool
    # All that came back, in every part of the result.
    text: str


def _run(arguments, cwd):
    out, err = io.TextIOWrapper(io.BytesIO()), io.TextIOWrapper(io.BytesIO())
    with contextlib.chdir(cwd), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    out.seek(0)
    err.seek(0)
    printed, told = out.read(), err.read()
    assert "bug in earmark" not in told, told
    return status, printed, told


def command(*arguments, cwd="."):
    status, printed, told = _run(arguments, cwd)
    return Reply(status == 0, printed + told)


def must(*arguments, cwd="."):
    """A command that has to succeed. Gives its standard output."""
    status, printed, told = _run(arguments, cwd)
    assert status == 0, told
    return printed


def ask(*arguments, cwd="."):
    """A command's JSON. A list may be empty."""
    status, printed, told = _run([*arguments, "--json"], cwd)
    assert status in (0, 1) and printed, told
    return json.loads(printed)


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


def tools_over_mcp(calls):
    requests = [{"method": "initialize", "params": {"protocolVersion": "2025-06-18"}}]
    requests += [
        {"method": "tools/call", "params": {"name": name, "arguments": given}} for name, given in calls
    ]
    lines = [json.dumps({"jsonrpc": "2.0", "id": number, **each}) for number, each in enumerate(requests)]
    answers = earmark("mcp", stdin="\n".join(lines) + "\n").stdout.splitlines()[1:]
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
