"""A session's slash commands, by name."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from earmark.errors import NotFound
from earmark.text import one_line, preview

_MOST_COMPLETIONS = 50


class Completion(NamedTuple):
    # Replaces everything after the command's name.
    value: str
    description: str = ""


class Command(NamedTuple):
    # Without the slash. A name that another extension has taken stays reachable as `/earmark NAME`.
    name: str
    description: str
    # Gets the stripped text after the name. Text that it returns is shown; an exception is shown as an error.
    run: Callable[[str], str | None]
    # Gets the text typed after the name. Candidates that do not start with that are dropped.
    complete: Callable[[str], Sequence[Completion]] | None = None

    @property
    def declaration(self) -> dict[str, str]:
        return {"name": self.name, "description": self.description}


class Commands:
    def __init__(self, commands: Sequence[Command], taken: Collection[str]) -> None:
        self._by_name = {command.name: command for command in commands}
        # Registering a taken name would cost both extensions the bare name.
        self.free = [command for command in commands if command.name not in taken]
        self.displaced = [command.name for command in commands if command.name in taken]

    def run(self, name: str, text: str) -> str | None:
        if name not in self._by_name:
            raise NotFound(f"earmark has no command /{preview(name, 40)}. `/earmark help` lists them.")
        return self._by_name[name].run(text.strip())

    def complete(self, name: str, text: str) -> list[Completion]:
        command = self._by_name.get(name)
        typed = text.lstrip()
        candidates = command.complete(typed) if command and command.complete else ()
        fitting = [
            candidate
            for candidate in candidates
            if candidate.value.lower().startswith(typed.lower()) and one_line(candidate.value)
        ]
        # While a list is open, Enter takes an item instead of running the command.
        if any(candidate.value.strip().lower() == typed.lower() for candidate in fitting):
            return []
        return fitting[:_MOST_COMPLETIONS]
