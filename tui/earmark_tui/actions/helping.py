"""Help that runs what it lists, the menu of single keys, and the status."""

import re
from collections.abc import Callable
from functools import partial

from earmark.item import Item
from earmark.present.menus import Choice, Content, Menu, one_of
from earmark.text import _
from earmark_tui.display_kinds import REPORT
from earmark_tui.keys.keymap import Action
from earmark_tui.shell import keynames
from earmark_tui.state.browser import Browser
from earmark_tui.state.dialogs import MenuDialog, MenuPage
from earmark_tui.state.field import Field
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Reader

# Beside the footer's, these lead the help wherever they apply.
_EVERYDAY = ("add", "undo", "back")


def show_help(picker: Picker) -> None:
    actions = picker.keymap.actions
    leading = {
        name: _choice(picker, actions[name], _("Start here"))
        for name in (*picker.screen.hints, *_EVERYDAY)
        if name != "help" and actions[name].when(picker)
    }
    choices = list(leading.values())
    choices += [
        _choice(picker, action, _(group))
        for group, of_group in picker.keymap.groups.items()
        for action in of_group
        if action.name not in leading and (action.name != "real-editor" or picker.request.offers_editor)
    ]
    if isinstance(picker.screen, MenuPage):
        # Nothing that can be selected there would make the others apply.
        choices = [choice for choice in choices if choice.is_available]
    else:
        choices += _syntax_choices(picker)
    first = next(index for index, choice in enumerate(choices) if choice.is_available)
    menu = Menu(lambda: Content(_("Help"), choices, selected=first), stays_open=False)
    picker.open(MenuDialog(picker, menu, Field()))


def _choice(picker: Picker, action: Action[Picker], group: str) -> Choice:
    return Choice(
        _(action.label),
        partial(_run, picker, action),
        value=", ".join(picker.keymap.labels(action.name, is_typing=picker.screen.field is not None)),
        group=group,
        is_available=bool(action.when(picker)),
        aliases=f"{action.name} {action.label}",
    )


def _syntax_choices(picker: Picker) -> list[Choice]:
    syntax = {
        '"a phrase"': _("These words, in this order"),
        "'word": _("This word as typed, never corrected"),
        "a | b": _("Either word"),
        "!word": _("Without this word"),
        "kind: role: agent: tag: dir:": _("Filters, completed as you type"),
        "file: is:failed branch:": _("Filters by file, failure or git branch"),
        "since:2w before:2026-08-04": _("Filters by time"),
    }
    choices = []
    for example, meaning in syntax.items():
        # What choosing it types: the first filter's name, or the sign.
        start = re.findall(r"\w+:|\| |[^\w ]", example)[0]
        choices.append(
            Choice(meaning, partial(_type, picker, start), value=example, group=_("Search syntax"))
        )
    return choices


def show_more(picker: Picker) -> None:
    """Gives every action a key where letters are typed and the terminal has no Alt."""
    keymap = picker.keymap
    characters = keymap.characters(picker)
    keys = {action.name: key for key, action in reversed(characters.items())}
    choices = [
        Choice(_(action.label), partial(_run, picker, action), value=keynames.label(keys[action.name]))
        for actions in keymap.groups.values()
        for action in actions
        if action.name in keys and action.in_menu
    ]
    shortcuts: dict[str, Callable[[], None]] = {
        key: partial(_run, picker, action) for key, action in characters.items()
    }
    picker.open(MenuDialog(picker, one_of(_("Actions"), choices), shortcuts=shortcuts))


def show_status(picker: Picker) -> None:
    from earmark.present import status

    def read() -> Item:
        memory = picker.memory
        report = status.gather(memory)
        sections = status.sections(report, memory.paths.home)
        problems = [*picker.keymap.problems, *memory.problems()]
        if others := [problem for problem in problems if problem != report["saved"]["problem"]]:
            sections = {_("Problems"): others, **sections}
        parts = [
            "\n".join([f"# {title}", *(f"- {line}" for line in lines)]) for title, lines in sections.items()
        ]
        return Item("status", REPORT, "\n\n".join(parts))

    picker.work(read, lambda report: picker.open(Reader(picker, report, is_live=False, title=_("Status"))))


def _run(picker: Picker, action: Action[Picker]) -> None:
    if action.when(picker):
        action.run(picker)
    else:
        picker.tell(_("That does not apply to what is selected."), "warning")


def _type(picker: Picker, text: str) -> None:
    screen = picker.screen
    if isinstance(screen, Browser):
        follows_a_word = screen.field.text[: screen.field.cursor][-1:].strip()
        screen.paste(f" {text}" if follows_a_word else text)
