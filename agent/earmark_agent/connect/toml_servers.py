"""Putting our MCP server into a TOML file and taking it out again, so that all the rest stays as it is."""

import re
import tomllib
from collections.abc import MutableMapping

import tomlkit

from earmark_agent.connect.entries import SERVER_NAME, Server, WrongShape


def with_server(text: str, server: Server) -> str:
    tomllib.loads(text)  # The stricter parser, on which every check of an edit relies.
    document = tomlkit.parse(text)
    servers = document.get(server.section)
    if servers is not None and not isinstance(servers, MutableMapping):
        raise WrongShape(f"{server.section} is not a table")
    if servers and isinstance(entry := servers.get(SERVER_NAME), MutableMapping):
        wanted = dict(server.fields)
        for key in server.open_lists:
            if isinstance(listed := entry.get(key), list):
                wanted[key] = [*listed, *(value for value in wanted[key] if value not in listed)]
        entry.update({key: value for key, value in wanted.items() if entry.get(key) != value})
        return tomlkit.dumps(document)
    # At the very end, where it cannot come between a comment and what that is about.
    newline = "\r\n" if "\r\n" in text else "\n"
    appended = text + (newline if text else "") + tomlkit.dumps(server.fragment).replace("\n", newline)
    if _is_toml(appended):
        return appended
    document[server.section][SERVER_NAME] = dict(server.fields)
    return tomlkit.dumps(document)


def without_server(text: str, server: Server) -> str:
    expected = tomllib.loads(text)
    servers = expected.get(server.section)
    if not isinstance(servers, dict) or SERVER_NAME not in servers:
        return text
    del servers[SERVER_NAME]
    # By lines where that works: tomlkit would take the comments above the next table along.
    header = rf"[ \t]*\[{server.section}\.{SERVER_NAME}(?:\.[^\]\n]*)?\][^\n]*"
    cut = re.sub(rf"(?m)(?:\r?\n)?^{header}(?:\n\s*[^\s#\[][^\n]*)*\n?", lambda m: _seam(m, text), text)
    if _is_toml(cut) and {server.section: {}} | tomllib.loads(cut) == expected:
        return cut
    document = tomlkit.parse(text)
    del document[server.section][SERVER_NAME]
    return tomlkit.dumps(document)


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _seam(cut: re.Match[str], text: str) -> str:
    """A line break if the lines on both sides of the cut would otherwise run together."""
    is_inside = cut.start() > 0 and cut.end() < len(text) and text[cut.start() - 1] != "\n"
    return cut[0][: cut[0].index("\n") + 1] if is_inside else ""
