"""The entry points: the picker, and the notes menu.

Each takes the terminal before it imports its screens, so that what is typed meanwhile is not echoed.
"""

from earmark.memory import Memory
from earmark.text import use_language
from earmark_tui.request import Outcome, Request
from earmark_tui.shell.app import App
from earmark_tui.shell.terminal import Terminal


def pick(memory: Memory, request: Request) -> Outcome:
    """Raises Refused if there is no terminal, and SystemExit when a signal ends it."""
    with Terminal(memory.settings) as terminal:
        from earmark_tui.program import PickerProgram

        use_language(memory.notes_setup.language())
        app = App(terminal, request.typed)
        with PickerProgram(memory, request, app) as program:
            program.start()
            app.run(program, expects_mail=True)
        return program.outcome


def show_notes_menu(memory: Memory, page: str = "menu") -> dict[str, str | None]:
    """Gives the text that was picked for the draft, and what the caller should still tell the person."""
    with Terminal(memory.settings) as terminal:
        from earmark.present.menus import notes_menu
        from earmark_tui.program import MenuProgram

        use_language(memory.notes_setup.language())
        app = App(terminal)
        with MenuProgram(memory, notes_menu(memory, page), app) as program:
            program.shows_emoji = not terminal.theme.glyphs
            app.run(program)
        return {"paste": program.outcome.text, "notice": program.outcome.notice}
