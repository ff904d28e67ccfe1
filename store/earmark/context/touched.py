"""The files that an agent wrote, found among the tool calls of its transcript."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from earmark.history.agents import all_agents
from earmark.history.jsonl import Lines, read_lines
from earmark.history.model import Reading
from earmark.history.records import Record, mapping, parse_object, string

# Agents describe a call by a name and its arguments, which are under one of these keys.
_ARGUMENTS = ("arguments", "input", "args")
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$"
_DEEPEST_CALL = 5


def touched_files(transcript: str) -> list[str]:
    """As the calls spelt them, the latest last. Empty for a transcript that is no JSON Lines file."""
    agents = all_agents()
    tools = {tool.lower() for agent in agents for tool in agent.writing_tools}
    path_arguments = dict.fromkeys(name for agent in agents for name in agent.path_arguments)
    names_a_writer = re.compile(rf'"name": ?"(?i:{"|".join(map(re.escape, tools))})"'.encode()).search
    tells_of_failure = re.compile(rb'rror": ?true').search
    calls: dict[object, list[str]] = {}

    def scan(lines: Lines) -> Reading:
        for record in lines.records(
            lambda line: None if names_a_writer(line) or tells_of_failure(line) else {}
        ):
            for part in _objects(record, _DEEPEST_CALL):
                if part.get("isError") or part.get("is_error"):
                    calls.pop(string(part.get("toolCallId") or part.get("tool_use_id")), None)
                elif str(part.get("name")).lower() in tools:
                    failed = part.get("status") in ("error", "cancelled")
                    calls[string(part.get("id")) or object()] = [] if failed else _paths(part, path_arguments)
        return Reading(None)

    if os.path.isfile(transcript):
        read_lines(transcript, "", scan)
    latest_first = dict.fromkeys(path for paths in reversed(calls.values()) for path in reversed(paths))
    return list(reversed(latest_first))


def _objects(value: Any, depth: int) -> Iterator[Record]:
    if isinstance(value, dict):
        yield value
        value = [inner for name, inner in value.items() if name not in _ARGUMENTS]
    if isinstance(value, list) and depth:
        for inner in value:
            if isinstance(inner, dict | list):
                yield from _objects(inner, depth - 1)


def _paths(call: Record, path_arguments: Iterable[str]) -> list[str]:
    given = next((call[name] for name in _ARGUMENTS if name in call), None)
    arguments = mapping(given) or parse_object(given)
    if patch := string(arguments.get("input") if arguments else given):
        return re.findall(_PATCHED_FILE, patch)
    return [path for name in path_arguments if (path := string(arguments.get(name)))]
