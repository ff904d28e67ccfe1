"""Offers the commands. Their forms load on first use, since pi's start waits for this module."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from earmark_agent.pi.commands import Command, Completion
from earmark_agent.pi.feature import Feature

if TYPE_CHECKING:
    from earmark_agent.pi.features.workspace.grammar import Form

_COMMANDS = {
    "memory": "Project memory: status, add, show, correct, restore",
    "memory-stats": "Count what is remembered",
    "memory-search": "Search this project's memory",
    "memory-lessons": "List or filter lessons",
    "memory-forget": "Move a record to the trash",
    "memory-last": "Show the last handoff",
    "memory-save": "Write this conversation's handoff now",
    "memory-clear": "Erase this project's memory, except pi.md",
    "plan": "Show, make and follow plans",
    "decision": "Record a decision",
    "progress": "Record progress",
    "graph": "Show and make links between items",
}


class WorkspaceCommands(Feature):
    def commands(self) -> Sequence[Command]:
        return [
            Command(name, description, partial(self._run, name), partial(self._complete, name))
            for name, description in _COMMANDS.items()
        ]

    @cached_property
    def _forms(self) -> dict[str, Sequence["Form"]]:
        from earmark_agent.pi.features.workspace.memory_forms import MemoryForms
        from earmark_agent.pi.features.workspace.work_forms import WorkForms

        return MemoryForms(self.host, self._help).by_command() | WorkForms(self.memory).by_command()

    def _run(self, name: str, text: str) -> str:
        from earmark_agent.pi.features.workspace import grammar

        return grammar.run(name, self._forms[name], text)

    def _complete(self, name: str, text: str) -> Sequence[Completion]:
        from earmark_agent.pi.features.workspace import grammar

        return grammar.complete(self._forms[name], text)

    def _help(self) -> str:
        from earmark_agent.pi.features.workspace import grammar

        return "\n".join(grammar.usage(name, forms) for name, forms in self._forms.items())
