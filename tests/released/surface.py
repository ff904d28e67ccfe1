"""Lists what an earmark offers, as flat rows. `run(*arguments, stdin=None)` gives the command's output."""

import json
import re


def describe(run):
    return {"commands": commands(run), "tools": tools(run), "settings": settings(run)}


def commands(run):
    """Such as `notes list`, `notes list --kind` and `notes list --kind todo`."""
    rows = []
    listing = run("--help")
    if "earmark help all" in listing:
        listing = run("help", "all")
    for command in re.findall(r"^  (?!earmark )([a-z]+) ", listing, re.MULTILINE):
        page = run(command, "--help")
        rows += _flags(command, page)
        for action in _actions(page):
            rows += _flags(f"{command} {action}", run(command, action, "--help"))
    return rows


def _actions(page):
    listed = page.partition("\n  ACTION")[2].partition("\n\n")[0]
    return re.findall(r"^    ([a-z]+)\b", listed, re.MULTILINE)


def _flags(command, page):
    rows = [command]
    for flag, choices in re.findall(r"^  (?:-\w, )?(--[a-z-]+)(?: \{(.*?)\})?", page, re.MULTILINE):
        if flag != "--help":
            rows.append(f"{command} {flag}")
            rows += [f"{command} {flag} {choice}" for choice in choices.split(",") if choice]
    return rows


def tools(run):
    """Such as `memory_get`, `memory_get what: string`, `memory_get what = stats` and `memory_get what optional`."""
    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    requests = [
        {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client},
        {"jsonrpc": "2.0", "id": 2, "method": "tools/list"},
    ]
    replies = run("mcp", stdin="".join(json.dumps(request) + "\n" for request in requests))
    rows = []
    for tool in json.loads(replies.splitlines()[-1])["result"]["tools"]:
        rows.append(tool["name"])
        for name, schema in tool["inputSchema"]["properties"].items():
            argument = f"{tool['name']} {name}"
            rows.append(f"{argument}: {schema['type']}")
            rows += [f"{argument} = {value}" for value in schema.get("enum", ())]
            if name not in tool["inputSchema"].get("required", ()):
                rows.append(f"{argument} optional")
    return rows


def settings(run):
    return [setting["name"] for setting in json.loads(run("config", "--json"))]
