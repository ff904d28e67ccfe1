"""Runs the notes menu on the terminal."""

from earmark.memory import Memory
from earmark.present.notes_menu.pages import NotesMenu
from earmark.text.translate import use_language
from earmark_tui.notes.drawing import draw
from earmark_tui.notes.state import Navigator
from earmark_tui.shell.app import App
from earmark_tui.shell.frame import Frame
from earmark_tui.shell.terminal import Terminal


class NotesScreens(Navigator):
    shows_emoji = True

    def draw(self, frame: Frame) -> None:
        draw(self, frame, self.shows_emoji)


def run(memory: Memory, page: str = "menu") -> dict[str, str | None]:
    """Gives the text that was picked for the draft, and what the caller should still tell the person."""
    use_language(memory.notes.language())
    screens = NotesScreens(NotesMenu(memory, memory.search).page(page))
    with Terminal(memory.settings) as terminal:
        screens.shows_emoji = not terminal.theme.glyphs
        App(terminal).run(screens)
    return {"paste": screens.picked, "notice": screens.parting_notice}
