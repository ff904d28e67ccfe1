"""The means by which an agent's module describes its configuration."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from earmark.history.agents import agent_named, folder_variables
from earmark.item import derived_id
from earmark.system import Paths
from earmark_agent.connect.configs import Config, Entry, read_setting
from earmark_agent.connect.entries import Hook, Server
from earmark_agent.connect.plan import OwnFiles, Plan
from earmark_agent.connect.program import earmark_program
from earmark_agent.hook_events import Events

_HOOK_SECONDS = 10
# The most that any agent allows at the end of a session.
_LAST_HOOK_SECONDS = 3


class Part(Protocol):
    """A file of the user's that we add to, or files of our own."""

    @property
    def folder(self) -> Path: ...

    def plan(self, *, adding: bool) -> Plan: ...


class Setup:
    def __init__(self, paths: Paths, agent: str) -> None:
        self.paths = paths
        # The agent's folder, as its module in the library gives it.
        self.home = agent_named(agent).home.in_use(paths)
        self.mcp_command = [*earmark_program(), "mcp", "--lean"]
        # All that move a folder which earmark reads or writes.
        self.folder_variables = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", *folder_variables()]
        self.agent = agent

    def config(self, path: Path, *entries: Entry) -> Config:
        """A JSON or TOML file of the user's, and what we add to it."""
        return Config(path, entries, note=self.paths.data / f"installed/{derived_id(str(path))}.json")

    def own_files(self, folder: Path, contents: Mapping[str, bytes], *, subject: str) -> OwnFiles:
        """By their paths below the folder, in the order of writing."""
        return OwnFiles(folder=folder, contents=contents, subject=subject)

    def server(self, section: str, *, open_lists: Sequence[str] = (), **fields: object) -> Server:
        """Our MCP server, with `command` and `args` as most agents spell them unless `command` is given."""
        if "command" not in fields:
            command, *arguments = self.mcp_command
            fields = {"command": command, "args": arguments, **fields}
        return Server(section=section, fields=fields, open_lists=open_lists)

    def hooks(self, events: Events, *, units_per_second: int = 1) -> list[Hook]:
        # The shell's own failures, as when earmark has been removed, must not reach the agent either.
        command = f"{shlex.join([*earmark_program(), 'hook', self.agent])} || true"
        hooks = []
        for event in events.names:
            seconds = _LAST_HOOK_SECONDS if event == events.end else _HOOK_SECONDS
            matcher = events.tools if event in events.of_calls else None
            hooks.append(
                Hook(event=event, command=command, timeout=seconds * units_per_second, matcher=matcher)
            )
        return hooks

    def setting(self, path: Path, name: str) -> Any:
        """The value of a dotted name in one of the agent's files, or None."""
        return read_setting(path, name.split("."))

    def switches(self, path: Path, off: Mapping[str, bool | str]) -> Iterator[str]:
        """Words for each setting that has the value in `off`, or is a list of names that holds it."""
        for name, value in off.items():
            found = self.setting(path, name)
            if found == value or (isinstance(found, list) and value in found):
                yield f"`{name}` in {path} keeps it from using earmark."
