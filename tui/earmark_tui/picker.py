"""The picker's entry point."""

from importlib import import_module

from earmark.memory import Memory
from earmark.text.translate import use_language
from earmark_tui.request import Outcome, Request
from earmark_tui.shell.app import App, import_toolkit
from earmark_tui.shell.terminal import Terminal

_NEEDED_SOON = (
    *(
        "stores.notes.store",
        "stores.notes.file",
        "stores.notes.entries",
        "stores.saved.store",
        "stores.workspace.store",
    ),
    *("search.engine", "search.background", "operations.removal", "operations.saving", "operations.quoting"),
)


def preload() -> None:
    """Pays for imports and patterns ahead of time, without touching the terminal or any store."""
    from earmark.item import Item
    from earmark.search.marks import excerpt
    from earmark.search.syntax import parse
    from earmark_tui.text.document import Document

    for name in (*(f"earmark.{name}" for name in _NEEDED_SOON), "earmark_tui.program"):
        import_module(name)
    sample = Document(Item("", "message", "- `é` **a**\n```\nb\n```"))
    for line in range(len(sample.lines)):
        sample.row(line, 0, 80)
    excerpt(sample.item.text, (), 80)
    parse("a")
    import_toolkit()


def pick(memory: Memory, request: Request) -> Outcome:
    """Raises Refused if there is no terminal, and SystemExit when a signal ends it."""
    with Terminal(memory.settings) as terminal:
        from earmark_tui.program import PickerProgram

        use_language(memory.notes.language())
        app = App(terminal, request.typed)
        with PickerProgram(memory, request, app) as program:
            program.start()
            app.run(program, expects_mail=True)
        return program.outcome
