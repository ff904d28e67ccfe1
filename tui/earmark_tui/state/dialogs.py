"""The screens that show the menus, prompts and questions of `present.menus`, and follow the answers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from earmark.errors import EarmarkError
from earmark.item import Item
from earmark.present.menus import Back, Choice, Confirm, Menu, Notice, Paste, Prompt, Step
from earmark.text import _
from earmark_tui.request import Outcome
from earmark_tui.state.field import Field
from earmark_tui.state.picker import Failed, Picker
from earmark_tui.state.screen import Screen


def show(picker: Picker, step: Step) -> None:
    match step:
        case Menu(stays_open=True):
            picker.open(MenuPage(picker, step))
        case Menu():
            picker.open(MenuDialog(picker, step))
        case Prompt():
            picker.open(PromptDialog(picker, step))
        case Confirm():
            picker.open(ConfirmDialog(picker, step))
        case Notice() if step.text:
            picker.tell(step.text, "warning" if step.is_warning else "good")
        case Back() if step.levels < len(picker.screens):
            del picker.screens[-step.levels :]
            show(picker, step.notice)
        case Back():
            picker.finish(Outcome(notice=step.notice.text if step.notice else None))
        case Paste():
            picker.finish(Outcome(step.text))


def ask_and_store(
    picker: Picker,
    question: str,
    store: Callable[[str, Failed], None],
    text: str = "",
    *,
    allows_blank: bool = False,
) -> None:
    """`store` gets the answer, and what to call if it fails: that asks again, so that the text is not lost."""

    def failed(error: Exception) -> None:
        picker.open(dialog)
        picker.fail(error)

    prompt = Prompt(question, lambda answer: store(answer, failed), text, allows_blank=allows_blank)
    dialog = PromptDialog(picker, prompt)
    picker.open(dialog)


def leave(picker: Picker, outcome: Outcome | None = None) -> None:
    """Ends the picker, after a question if typed text or marks would be lost."""
    finish = partial(picker.finish, outcome)
    if any(screen.has_unsaved_text for screen in picker.screens):
        ask_before_losing(picker, _("Discard your changes?"), finish)
    elif picker.marked:
        ask_before_losing(picker, _("Close, and drop the marks?"), finish, list(picker.marked.values()))
    else:
        finish()


def may_drop_text(picker: Picker) -> bool:
    """Whether the screen can close at once. If it holds typed text, a question closes it instead."""
    if not picker.screen.has_unsaved_text:
        return True
    ask_before_losing(picker, _("Discard your changes?"), picker.close)
    return False


def ask_before_losing(
    picker: Picker, question: str, proceed: Callable[[], None], items: Sequence[Item] = ()
) -> None:
    picker.open(LossDialog(picker, Confirm(question, proceed, items=items)))


class Dialog(Screen):
    is_dialog = True
    hints: tuple[str, ...] = ("accept", "back")

    def __init__(self, picker: Picker, field: Field | None = None) -> None:
        super().__init__(field)
        self.picker = picker

    def answer(self, run: Callable[[], Step]) -> None:
        """A dialog closes first, since its answer acts on the screen below.

        After a failure everything is as it was, so that what was typed is not lost.
        """
        picker, before = self.picker, list(self.picker.screens)
        if self.is_dialog:
            picker.close()
        is_done = False
        try:
            show(picker, run())
            is_done = True
            if isinstance(picker.screen, MenuPage) and picker.screen in before:
                picker.screen.reread()
        except (EarmarkError, OSError) as error:
            if not is_done:
                picker.screens = before
            picker.fail(error)


class ConfirmDialog(Dialog):
    hints = ("yes", "no")

    def __init__(self, picker: Picker, confirm: Confirm) -> None:
        super().__init__(picker)
        self.confirm = confirm

    def agree(self) -> None:
        self.answer(self.confirm.accept)

    def accept(self) -> None:
        # A stray Enter must not do what cannot be undone.
        if not self.confirm.is_final:
            self.agree()


class LossDialog(ConfirmDialog):
    """Asks whether typed text or marks may go. Ctrl+C here closes the picker without another question."""


class PromptDialog(Dialog):
    field: Field

    def __init__(self, picker: Picker, prompt: Prompt) -> None:
        super().__init__(picker, Field(prompt.text))
        self.prompt = prompt

    @property
    def has_unsaved_text(self) -> bool:
        return self.field.text.strip() not in ("", self.prompt.text.strip())

    def hint_words(self) -> Mapping[str, str]:
        return {"accept": self.prompt.verb, "back": _("cancel")}

    def accept(self) -> None:
        if self.field.text.strip() or self.prompt.allows_blank:
            self.answer(partial(self.prompt.submit, self.field.text))
        else:
            self.picker.close()

    def may_close(self) -> bool:
        return may_drop_text(self.picker)


class MenuDialog(Dialog):
    """Asks once. With a field it is searched; without one, `shortcuts` run a choice by a single key."""

    def __init__(
        self,
        picker: Picker,
        menu: Menu,
        field: Field | None = None,
        shortcuts: Mapping[str, Callable[[], Step]] | None = None,
    ) -> None:
        super().__init__(picker, field)
        self.menu = menu
        self.content = menu.read()
        self.shown: Sequence[Choice] = self.content.choices
        self.index = self.content.selected
        # The first line on show, which drawing keeps up to date.
        self.top = 0
        self._shortcuts = shortcuts or {}

    def typed(self) -> None:
        query = self.field.text.casefold() if self.field else ""
        found = [choice for choice in self.content.choices if _matches(choice, query)]
        if query.strip():
            found.sort(key=lambda choice: (not choice.is_available, query not in choice.aliases.split()))
        self.shown, self.index = found, 0

    def move(self, rows: int) -> None:
        self.select(self.index + rows)

    def select(self, index: int) -> None:
        self.index = max(0, min(index, len(self.shown) - 1))

    def overrides(self) -> Mapping[str, Callable[[], object]]:
        return {key: partial(self.answer, run) for key, run in self._shortcuts.items()}

    def accept(self) -> None:
        if self.shown:
            self.answer(self.shown[self.index].run)

    def click(self, index: int) -> None:
        self.index = index
        self.accept()


class MenuPage(MenuDialog):
    """A menu that stays open, and so has the screen to itself."""

    is_dialog = False

    def __init__(self, picker: Picker, menu: Menu) -> None:
        super().__init__(picker, menu)
        if menu.save:
            self.hints = ("accept", "cancel-menu", "help", "back")
        elif self.shown:
            self.hints = ("accept", "help", "back")
        else:
            self.hints = ("help", "back")

    def hint_words(self) -> Mapping[str, str]:
        words = {"accept": self.content.verb}
        if self.menu.save:
            words["back"] = _("save")
        elif self is self.picker.screens[0]:
            words["back"] = _("close")
        return words

    def reread(self) -> None:
        self.content = self.menu.read()
        self.shown = self.content.choices
        self.select(self.index)

    def move(self, rows: int) -> None:
        """A single step goes round at the ends."""
        if abs(rows) == 1 and self.shown:
            self.index = (self.index + rows) % len(self.shown)
        else:
            super().move(rows)

    def accept(self) -> None:
        if self.shown:
            super().accept()
        else:
            self.answer(Back)

    def click(self, index: int) -> None:
        """The first click selects a choice, and one on the selected choice runs it."""
        if index == self.index:
            self.accept()
        else:
            self.index = index

    def may_close(self) -> bool:
        """It closes itself, once the saving has succeeded."""
        save = self.menu.save
        self.answer(lambda: Back(save() if save else None))
        return False


def cancel_menu(picker: Picker) -> None:
    """Drops an answer or unsaved changes. Where there is neither, it leaves all menus."""
    screen = picker.screen
    if isinstance(screen, MenuPage) and not screen.menu.save:
        picker.finish()
    elif isinstance(screen, LossDialog):
        screen.agree()
    elif may_drop_text(picker):
        picker.close()


def _matches(choice: Choice, query: str) -> bool:
    words = f"{choice.label} {choice.value} {choice.aliases}".casefold()
    return all(word in words for word in query.split())
