import asyncio
import io
import json
import os
import subprocess
import sys

import pytest

from earmark_agent import mcp as server
from earmark_agent.tools.registry import all_tools
from support.doors import rpc
from support.pi import RealPi
from support.sessions import conversation
from support.world import EARMARK, earmark, earmark_json, files_holding, git_init

# One good call of every tool, in an order in which each finds what it needs.
CALLS = {
    "memory_remember": {"text": "The staging database listens on port 6543", "key": "staging-port"},
    "memory_search": {"query": "staging port"},
    "memory_get": {"id": "staging-port"},
    "memory_log": {"kind": "progress", "text": "Moved staging", "status": "done", "detail": "tests pass"},
    "memory_plan": {"action": "create", "text": "Upgrade the database", "tasks": ["Back it up"]},
    "memory_link": {"id": "staging-port"},
    "punched_log": {"type": "gotcha", "title": "Ports differ", "body": "Production uses 5432"},
    "punched_todo": {"action": "add", "text": "Document the ports"},
    "punched_session": {"action": "checkpoint", "summary": "Looked at ports"},
    "punched_recall": {},
    "memory_forget": {"id": "staging-port"},
}


def answers(*lines):
    responses = io.BytesIO()
    server.Server().serve(io.BytesIO(b"\n".join(lines)), responses)
    return [json.loads(line) for line in responses.getvalue().splitlines()]


def call(tool, **arguments):
    return answers(rpc("tools/call", name=tool, arguments=arguments))[0]["result"]


@pytest.mark.parametrize("mode", ["legacy", "auto", "2026-07-28"])
def test_the_official_client_calls_every_tool(project, mode):
    from mcp import Client, StdioServerParameters

    async def converse():
        command = StdioServerParameters(command=EARMARK, args=["mcp"], env=dict(os.environ), cwd=project)
        async with Client(command, mode=mode) as client:
            tools = (await client.list_tools()).tools
            return tools, {name: await client.call_tool(name, arguments) for name, arguments in CALLS.items()}

    tools, results = asyncio.run(converse())
    hints = {
        tool.name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint) for tool in tools
    }
    assert hints.keys() == CALLS.keys() == all_tools().keys()
    assert [hints[f"memory_{name}"] for name in ("search", "remember", "forget")] == [
        (True, False),
        (False, False),
        (False, True),
    ]
    for result in results.values():
        assert not result.is_error and result.structured_content and result.content[0].text, result
    assert results["memory_search"].structured_content["results"][0]["key"] == "staging-port"
    # Codex shows its model nothing but the structured part.
    assert "Production uses 5432" in json.dumps(results["punched_recall"].structured_content)


def test_real_pis_client_calls_every_tool():
    with RealPi(install=False) as pi:
        entry = {"command": EARMARK, "args": ["mcp"], "exposure": "direct"}
        (pi.agent / "mcp.json").write_text(json.dumps({"mcpServers": {"earmark": entry}}))
        for name, arguments in CALLS.items():
            pi.model.will_call(f"mcp__earmark__{name}", **arguments)
        rpc = pi.rpc()
        rpc.prompt("Use every tool.")
        ended = [event for event in rpc.events if event["type"] == "tool_execution_end"]
        assert [(event["toolName"], event["isError"]) for event in ended] == [
            (f"mcp__earmark__{name}", False) for name in CALLS
        ]
        assert "6543" in pi.model.texts("tool")[1]
    assert earmark_json("search", "Document the ports")[0]["kind"] == "todo"


def test_a_fact_stored_over_mcp_reaches_the_model_in_pi():
    stored = rpc("tools/call", name="memory_remember", arguments=CALLS["memory_remember"])
    assert not json.loads(earmark("mcp", stdin=stored.decode()).stdout)["result"]["isError"]
    with RealPi() as pi:
        pi.print("Which port does the staging database listen on?")
        assert "6543" in pi.model.heard()


@pytest.mark.parametrize(
    ("line", "id_", "code"),
    [
        (b"{not json", None, -32700),
        (b"\xff", None, -32700),
        (b"[" * 100_000, None, -32700),
        (b'{"jsonrpc":"2.0","id":NaN,"method":"ping"}', None, -32700),
        (b"[]", None, -32600),
        (b"7", None, -32600),
        (b'{"jsonrpc":"2.0","id":true,"method":"ping"}', None, -32600),
        (b'{"id":0,"method":"ping"}', 0, -32600),
        (b'{"jsonrpc":"2.0","id":1,"method":["ping"]}', 1, -32600),
        (b" " * (server.MAX_MESSAGE_BYTES + 5) + b"7", None, -32600),
        (rpc("resources/list", "\ud83d"), "\ud83d", -32601),
        (b'{"jsonrpc":"2.0","id":1,"method":"ping","params":[1]}', 1, -32602),
        (rpc("tools/call"), 1, -32602),
        (rpc("tools/call", name="no_such_tool"), 1, -32602),
        (rpc("tools/call", name="memory_search", arguments="x"), 1, -32602),
    ],
    ids=range(15),
)
def test_a_bad_request_gets_a_protocol_error_and_the_server_lives_on(line, id_, code):
    refusal, pong = answers(line, rpc("ping", 2))
    assert (refusal["id"], refusal["error"]["code"]) == (id_, code)
    assert pong == {"jsonrpc": "2.0", "id": 2, "result": {}}


def test_notifications_responses_and_blank_lines_get_no_answer_and_a_batch_gets_one():
    notification = b'{"jsonrpc":"2.0","method":"notifications/initialized"}'
    batch = b"\xef\xbb\xbf[%s,%s,%s]\r" % (rpc("ping", 1), notification, rpc("ping", 2))
    (responses,) = answers(notification, b"\r", b'{"jsonrpc":"2.0","id":9,"result":{}}', batch)
    assert [response["id"] for response in responses] == [1, 2]


@pytest.mark.parametrize(("offered", "agreed"), [("2024-11-05", "2024-11-05"), ("2099-01-01", "2025-11-25")])
def test_the_protocol_version_is_negotiated(offered, agreed):
    assert answers(rpc("initialize", protocolVersion=offered))[0]["result"]["protocolVersion"] == agreed


def test_a_request_that_names_an_unknown_version_is_told_the_known_one():
    meta = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    error = answers(rpc("tools/list", _meta=meta))[0]["error"]
    assert (error["code"], error["data"]) == (
        -32022,
        {"supported": ["2026-07-28"], "requested": "2099-01-01"},
    )


def test_lean_offers_only_the_memory_tools_and_gives_only_text():
    lines = [
        rpc("tools/list"),
        rpc("tools/call", name="memory_remember", arguments=CALLS["memory_remember"]),
        rpc("tools/call", name="memory_search", arguments=CALLS["memory_search"]),
        rpc("tools/call", name="punched_recall"),
    ]
    output = earmark("mcp", "--lean", stdin=b"\n".join(lines).decode()).stdout
    listed, _, found, refused = map(json.loads, output.splitlines())
    assert {tool["name"] for tool in listed["result"]["tools"]} == {
        n for n in CALLS if n.startswith("memory_")
    }
    assert found["result"].keys() == {"content", "isError"}
    assert "6543" in found["result"]["content"][0]["text"]
    assert refused["error"]["code"] == server.INVALID_PARAMS


def test_bad_arguments_are_a_result_that_the_model_can_act_on():
    result = call("memory_remember", kind="fact")
    assert result["isError"] and "text" in result["content"][0]["text"]


def test_other_projects_are_out_of_reach(home, memory):
    other = git_init(home / "other")
    theirs = earmark_json("remember", "The pelican lives elsewhere", cwd=other)["id"]
    conversation(other, "a pelican in another project")
    memory.settings.set("history.modelSearch", True)
    assert call("memory_search", query="pelican")["structuredContent"]["results"] == []
    assert call("memory_get", id=theirs)["isError"] and call("memory_forget", id=theirs)["isError"]


def test_a_server_that_is_terminated_makes_the_backup_that_was_due(paths):
    # Every database counts as large, so that only the first write is copied at once.
    program = "import earmark.system.backups as b; b.SMALL_FILE_BYTES = 2; import earmark_cli.__main__"
    command = [sys.executable, "-c", program, "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for text in ("Pears first.", "Then come the quinces."):
            process.stdin.write(rpc("tools/call", name="memory_remember", arguments={"text": text}) + b"\n")
            assert text.encode() in process.stdout.readline()
        assert files_holding("quinces", paths.data / "backups") == []
        process.terminate()
        process.wait()
    assert files_holding("quinces", paths.data / "backups") != []
