"""The picker's entry point."""

from importlib import import_module

from earmark.memory import Memory
from earmark.text.translate import use_language
from earmark_tui.request import Outcome, Request
from earmark_tui.shell.terminal import Terminal

_FIRST_FRAME_MODULES = (
    *("earmark_tui.shell.app", "earmark_tui.program", "earmark.notes.store", "earmark.saved.store"),
    *("earmark.workspace.store", "earmark.search.engine", "earmark.search.background"),
    *("earmark.operations.removal", "earmark.operations.saving", "earmark.operations.quoting"),
)


def preload() -> None:
    """Pays for the imports ahead of time, without touching the terminal or any store."""
    for name in _FIRST_FRAME_MODULES:
        import_module(name)


def pick(memory: Memory, request: Request) -> Outcome:
    """Raises Refused if there is no terminal, and SystemExit when a signal ends it."""
    with Terminal(memory.settings) as terminal:
        from earmark_tui.program import PickerProgram
        from earmark_tui.shell.app import App

        use_language(memory.notes.language())
        app = App(terminal, request.typed)
        with PickerProgram(memory, request, app) as program:
            program.start()
            app.run(program)
        return program.outcome
