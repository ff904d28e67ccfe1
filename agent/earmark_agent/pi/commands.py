"""A session's slash commands, by name."""

from collections.abc import Collection, Sequence

from earmark.errors import NotFound
from earmark.text import one_line, preview
from earmark_agent.pi.feature import Command, Completion

_MOST_COMPLETIONS = 50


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
