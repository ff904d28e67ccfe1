"""What we add to an agent's configuration, and how each kind is put into a JSON file and taken out again."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from earmark.history.agents import agent_names
from earmark_agent.connect.jsonc import Document, Place
from earmark_agent.connect.program import earmark_command, earmark_program

SERVER_NAME = "earmark"

_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s;&|()'"])+"""
_AFTER_OUR_NAME = r"""(?:(?<=\bearmark)|(?<=\bearmark['"])|(?: -P)? -m earmark_cli)"""
_SECOND_COMMAND = r"[;|\n]|&&"
_PROGRAM_OF_HOOK = r"""(?:'/[^']*/earmark'|"/[^"$]*/earmark"|(?<!\S)/[^\s$]*/earmark)(?= hook )"""


class WrongShape(ValueError):
    """Something of the user's stands where our entry needs an object or a list."""


class Server(NamedTuple):
    """Our MCP server. Keys that the user added to its entry, such as `env`, are kept."""

    section: str
    fields: Mapping[str, Any]
    # The fields that are lists to which the user may add. Only for TOML.
    open_lists: Sequence[str] = ()
    # The key below the section in which a later version of the agent may keep its servers. Only for JSON.
    group: str | None = None

    @property
    def description(self) -> str:
        command = self.fields["command"]
        words = command if isinstance(command, list) else [command, *self.fields["args"]]
        return f"MCP server {SERVER_NAME}: {shlex.join(words)}"

    @property
    def fragment(self) -> dict[str, Any]:
        return {self.section: {SERVER_NAME: dict(self.fields)}}

    @property
    def containers(self) -> list[list[str]]:
        if self.group is None:
            return [[self.section]]
        return [[self.section], [self.section, self.group]]

    def add(self, document: Document) -> None:
        _require(document, (self.section,), dict)
        places = self._places(document)
        place = next((place for place in places if document.get(place) is not None), places[0])
        if not isinstance(document.get(place), dict):
            document.put(place, self.fields)
        for key, value in self.fields.items():
            if document.get((*place, key)) != value:
                document.put((*place, key), value)

    def remove(self, document: Document) -> None:
        for place in self._places(document):
            document.remove(place)

    def _places(self, document: Document) -> list[Place]:
        """Where our entry may stand, the right place for a new one first."""
        plain = (self.section, SERVER_NAME)
        if self.group is None:
            return [plain]
        servers = document.get((self.section, self.group))
        # With a type, it is a server of that name.
        if not isinstance(servers, dict) or isinstance(servers.get("type"), str):
            return [plain]
        return [(self.section, self.group, SERVER_NAME), plain]


class Hook(NamedTuple):
    event: str
    command: str
    # In the agent's own unit.
    timeout: int
    # A pattern for the names of the tools whose calls it follows.
    matcher: str | None = None

    @property
    def description(self) -> str:
        return f"hook {self.event}: {self.command}"

    @property
    def fragment(self) -> dict[str, Any]:
        handler = {"type": "command", "command": self.command, "timeout": self.timeout}
        group = {"matcher": self.matcher} if self.matcher else {}
        return {"hooks": {self.event: [{**group, "hooks": [handler]}]}}

    @property
    def containers(self) -> list[list[str]]:
        return [["hooks"], ["hooks", self.event]]

    def add(self, document: Document) -> None:
        groups = ("hooks", self.event)
        _require(document, groups[:1], dict)
        _require(document, groups, list)
        ours = self._places(document)
        if not ours:
            group = self.fragment["hooks"][self.event][0]
            document.put((*groups, len(_listed(document.get(groups)))), group)
        # In place, since an agent may tie its approval of every hook to the hook's position.
        for place in ours:
            present = document.get((*place, "command"))
            wanted = self.command
            if not self._is_only_ours(present):
                wanted = re.sub(_PROGRAM_OF_HOOK, _existing_program, present)
            if present != wanted:
                document.put((*place, "command"), wanted)

    def remove(self, document: Document) -> None:
        for place in reversed(self._places(document)):
            rest = re.sub(_our_command(), "true", document.get((*place, "command")))
            if re.search(_SECOND_COMMAND, rest):
                # The user has joined a command of their own to ours, and that must go on running.
                document.put((*place, "command"), rest)
            else:
                is_alone = len(document.get(place[:-1])) == 1
                document.remove(place[:-2] if is_alone else place)

    @staticmethod
    def positions(groups: object) -> list[tuple[int, int]]:
        """Of our hooks among an event's groups: the group's number, and the hook's in it."""
        return [
            (group_number, number)
            for group_number, group in enumerate(_listed(groups))
            if isinstance(group, dict)
            for number, handler in enumerate(_listed(group.get("hooks")))
            if isinstance(handler, dict)
            and isinstance(command := handler.get("command"), str)
            and re.search(_our_command(), command)
        ]

    def _places(self, document: Document) -> list[Place]:
        positions = self.positions(document.get(("hooks", self.event)))
        return [("hooks", self.event, group, "hooks", number) for group, number in positions]

    def _is_only_ours(self, command: str) -> bool:
        """Whether all after the program is words that we write. In one with more, the rest is the user's."""
        try:
            _program, *words = shlex.split(command)
        except ValueError:
            return False
        # Also as another installation spelt it, or as it was copied from another agent's file.
        return set(words) <= {*shlex.split(self.command)[1:], *earmark_command()[1:], *agent_names()}


def _our_command() -> str:
    """A pattern, for earmark wherever it was installed at the time."""
    return rf"{_WORD}{_AFTER_OUR_NAME} hook (?:{'|'.join(agent_names())})\b(?: \|\| true)?"


def _existing_program(named: re.Match[str]) -> str:
    return named[0] if os.path.exists(named[0].strip("'\"")) else shlex.join(earmark_program())


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _require(document: Document, place: Place, shape: type) -> None:
    found = document.get(place)
    if found is None:
        document.remove(place)  # An explicit null.
    elif not isinstance(found, shape):
        raise WrongShape(f"{'.'.join(map(str, place))} is not {'a list' if shape is list else 'an object'}")
