"""The entry points: the picker, and the notes menu.

Each takes the terminal before it imports its screens, so that what is typed meanwhile is not echoed.
"""

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING

from earmark.memory import Memory
from earmark.text import use_language
from earmark_tui.request import Outcome, Request
from earmark_tui.shell.host import TerminalHost
from earmark_tui.shell.terminal import Terminal

if TYPE_CHECKING:
    from earmark_tui.state.picker import Picker


def pick(memory: Memory, request: Request) -> Outcome:
    """Raises Refused if there is no terminal, and SystemExit when a signal ends it."""
    with Terminal(memory.settings) as terminal:
        from earmark_tui.early_keys import EarlyKeys
        from earmark_tui.program import PickerProgram

        use_language(memory.notes_setup.language())
        host = TerminalHost(terminal)
        with PickerProgram(memory, request, host) as program:
            program.start()
            # Importing prompt_toolkit takes longer than all the rest of a start.
            run = import_toolkit(meanwhile=EarlyKeys(program, host).answer)
            run(program, host)
        return program.outcome


def show_notes_menu(memory: Memory, page: str = "menu") -> dict[str, str | None]:
    """Gives the text that was picked for the draft, and what the caller should still tell the person."""
    with Terminal(memory.settings) as terminal:
        from earmark.present.menus import notes_menu
        from earmark_tui.program import MenuProgram

        use_language(memory.notes_setup.language())
        host = TerminalHost(terminal)
        with MenuProgram(memory, notes_menu(memory, page), host) as program:
            program.shows_emoji = not terminal.theme.glyphs
            run = import_toolkit()
            run(program, host)
        return {"paste": program.outcome.text, "notice": program.outcome.notice}


def import_toolkit(meanwhile: Callable[[], None] = lambda: None) -> Callable[["Picker", TerminalHost], None]:
    """Returns the function that runs a program. `meanwhile` is called before each of the slow imports."""
    # Nothing that an import makes is garbage, now or at any later collection.
    gc.disable()
    try:
        meanwhile()
        import asyncio  # noqa: F401

        meanwhile()
        import wcwidth  # noqa: F401

        meanwhile()
        from earmark_tui.toolkit.running import run

        gc.freeze()
    finally:
        gc.enable()
    return run
