"""The event that follows a tool call, in any agent's spelling. It imports nothing slow, not even `typing`."""

import os
from collections.abc import Iterator, Mapping

from earmark.cues import Cues
from earmark.folders import cache_folder
from earmark.tool_call import ToolCall

# With the directory in which a session began, where an event's own follows the agent's shell.
CLAUDE_START_DIRECTORY = "CLAUDE_PROJECT_DIR"

# In lower case.
_READING_TOOLS = ("read", "read_file", "view")
_SHELL_TOOLS = ("bash", "shell", "run_shell_command", "powershell")

Fields = Mapping[str, object]


def is_of_call(fields: Fields) -> bool:
    return "tool_name" in fields


def is_ruled_out(agent: str, fields: Fields) -> bool:
    """Whether it is certain, without a look at the records, that there is nothing to tell."""
    call = call_in(fields)
    return call is None or cues_of(agent, fields).rule_out(call)


def cues_of(agent: str, fields: Fields) -> Cues:
    place = f"{os.environ.get(CLAUDE_START_DIRECTORY, '')}\0{_directory(fields)}"
    return Cues(cache_folder(), place=place, session=f"{agent} {_text(fields, 'agent_id', 'session_id')}")


def call_in(fields: Fields) -> ToolCall | None:
    """None for a tool that neither reads a file nor runs a command."""
    tool, arguments, cwd = _text(fields, "tool_name").lower(), fields.get("tool_input"), _directory(fields)
    if not isinstance(arguments, dict):
        return None
    if tool in _READING_TOOLS:
        return ToolCall(cwd, path=_text(arguments, "file_path", "filePath", "path", "absolute_path"))
    if tool not in _SHELL_TOOLS:
        return None
    results = [fields.get(name) for name in ("tool_response", "tool_result", "error")]
    # Gemini CLI and Qwen Code put a label before the first line.
    output = "\n".join(_texts_in(results)).replace("Output: ", "\n")
    folder = _text(arguments, "workdir", "dir_path", "directory", "cwd")
    return ToolCall(os.path.join(cwd, folder), command=_text(arguments, "command"), output=output)


def _directory(fields: Fields) -> str:
    return os.path.abspath(_text(fields, "cwd"))


def _text(fields: Fields, *names: str) -> str:
    return next((value for value in map(fields.get, names) if value and isinstance(value, str)), "")


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts_in(list(value.values()))
    elif isinstance(value, list):
        for member in value:
            yield from _texts_in(member)
