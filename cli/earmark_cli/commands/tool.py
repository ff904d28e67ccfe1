"""`earmark tool`: calls a model's tool from a shell, with the same checks and redaction."""

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from earmark.errors import NotFound, Refused
from earmark.system import decode
from earmark_agent.tools import registry
from earmark_agent.tools.tool import Tool
from earmark_cli.console import open_memory, print_json, print_text, tell
from earmark_cli.exit_status import FAILED

_MAX_ARGUMENT_BYTES = 4 * 1024 * 1024


def configure_tool(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="without one, the tools are listed")
    parser.add_argument(
        "arguments", nargs="?", default="{}", metavar="JSON", help="an object; - reads standard input"
    )
    parser.add_argument("--json", action="store_true", help="print the structured result, or the schemas")
    parser.epilog = """example: earmark tool punched_todo '{"action": "add", "text": "write the docs"}'"""
    parser.set_defaults(run=_run)


def _run(arguments: Namespace) -> int | None:
    if arguments.name is None:
        _list(list(registry.all_tools().values()), as_json=arguments.json)
        return None
    try:
        tool = registry.find_tool(arguments.name)
    except NotFound as error:
        # A wrong name is a mistake in the command, not an empty result.
        raise Refused(str(error)) from None
    given = _parsed(arguments.arguments)
    with open_memory() as memory:
        result = registry.call(memory, tool, given)
    if arguments.json:
        print_json(result.structured)
    if result.is_error:
        tell(f"earmark: {result.text}")
        return FAILED
    if not arguments.json:
        print_text(result.text)
    return None


def _list(tools: list[Tool], *, as_json: bool) -> None:
    if as_json:
        print_json([{"name": t.name, "description": t.description, "inputSchema": t.schema} for t in tools])
        return
    for tool in tools:
        names = ", ".join(name if name in tool.required else f"{name}?" for name in tool.properties)
        print(f"{tool.name}({names})\n    {tool.description}")


def _parsed(given: str) -> Any:
    try:
        if given == "-":
            content = sys.stdin.buffer.read(_MAX_ARGUMENT_BYTES + 1)
            if len(content) > _MAX_ARGUMENT_BYTES:
                raise Refused(f"The arguments are longer than {_MAX_ARGUMENT_BYTES:,} bytes. Shorten them.")
            given = decode(content)
        return json.loads(given.strip() or "{}")
    except json.JSONDecodeError as error:
        cause = f"{error.msg}, at line {error.lineno}, column {error.colno}"
    except (ValueError, RecursionError):
        cause = "a number too long, or too deeply nested"
    raise Refused(f"The arguments are not valid JSON ({cause}). Give one object, in single quotes.")
