"""Where the person is in the notes menu, and what each key does there. It knows no terminal."""

from collections.abc import Callable

from earmark.errors import EarmarkError, explain
from earmark.present.notes_menu.steps import Ask, Back, Confirm, Content, Page, Paste, Step
from earmark_tui.shell.field import Field

_PAGE_ROWS = 10
_ARROWS = {"up": -1, "ctrl+p": -1, "k": -1, "shift+tab": -1, "down": 1, "ctrl+n": 1, "j": 1, "tab": 1}
_JUMPS = {"pageup": -_PAGE_ROWS, "pagedown": _PAGE_ROWS, "home": -(10**9), "end": 10**9}
_CANCELS = ("ctrl+c", "ctrl+g")


class OpenPage:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.content: Content = page.read()
        self.index = self.content.selected
        # The first line on show, which drawing keeps up to date.
        self.top = 0

    def move(self, step: int) -> None:
        self.index = max(0, min(self.index + step, len(self.content.rows) - 1))

    def reread(self) -> None:
        self.content = self.page.read()
        self.move(0)


class Navigator:
    def __init__(self, first: Page) -> None:
        self.pages = [OpenPage(first)]
        self.question: Ask | Confirm | None = None
        self.field = Field()
        self.notice = ""
        self.is_error = False
        self.finished = False
        self.picked: str | None = None
        self.parting_notice: str | None = None

    @property
    def current(self) -> OpenPage:
        return self.pages[-1]

    def press(self, key: str) -> None:
        self.notice = ""
        if isinstance(self.question, Ask):
            self._press_in_field(key, self.question)
        elif isinstance(self.question, Confirm):
            # Enter chose the row that asks, so a second Enter must not delete anything.
            if key in ("y", "Y"):
                self._take(self.question.accept)
                self.question = None
            elif key in ("n", "N", "escape", *_CANCELS):
                self.question = None
        else:
            self._press_in_page(key)

    def paste(self, text: str) -> None:
        if isinstance(self.question, Ask):
            self.field.insert(text)

    def click(self, index: int) -> None:
        """The first click selects a row, and one on the selected row chooses it."""
        if self.question is None and index == self.current.index:
            self.press("enter")
        elif self.question is None:
            self.current.index = index

    def _press_in_field(self, key: str, question: Ask) -> None:
        if key == "enter" and self.field.text.strip():
            self._take(lambda: question.submit(self.field.text))
        elif key in ("enter", "escape", *_CANCELS):
            self.question = None
        else:
            self.field.press(key)

    def _press_in_page(self, key: str) -> None:
        current, rows = self.current, self.current.content.rows
        if key in _ARROWS and rows:
            current.index = (current.index + _ARROWS[key]) % len(rows)
        elif key in _JUMPS:
            current.move(_JUMPS[key])
        elif key in ("enter", "space"):
            self._take(rows[current.index].choose if rows else Back)
        elif key in ("escape", "q"):
            self._take(lambda: Back(current.page.save() if current.page.save else ""))
        elif key in _CANCELS and current.page.save:
            self._take(Back)
        elif key in _CANCELS:
            self.finished = True

    def _take(self, act: Callable[[], Step]) -> None:
        """After a failure everything stays as it is, so that what was typed is not lost."""
        try:
            self._follow(act())
            self.is_error = False
        except (EarmarkError, OSError) as error:
            self.notice, self.is_error = explain(error), True

    def _follow(self, step: Step) -> None:
        self.question = None
        if isinstance(step, Page):
            self.pages.append(OpenPage(step))
        elif isinstance(step, Ask | Confirm):
            self.question, self.field = step, Field(step.text if isinstance(step, Ask) else "")
        elif isinstance(step, Paste):
            self.picked, self.finished = step.text, True
        elif isinstance(step, Back) and len(self.pages) == 1:
            self.parting_notice, self.finished = step.notice or None, True
        else:
            if isinstance(step, Back):
                self.pages.pop()
            self.notice = step.notice if isinstance(step, Back) else step
            self.current.reread()
