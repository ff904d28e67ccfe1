"""Help that runs what it lists, the menu of single keys, and the status."""

from collections.abc import Callable
from functools import partial
from typing import Any

from earmark.item import Item
from earmark.text.translate import _
from earmark_tui.keys.keymap import Action
from earmark_tui.shell import keynames
from earmark_tui.shell.field import Field
from earmark_tui.state.dialogs import Choice, Menu
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import Reader
from earmark_tui.wording import folder, joined, name


def show_help(picker: Picker) -> None:
    choices = [
        Choice(
            _(action.label),
            partial(_run, picker, action),
            ", ".join(picker.keymap.labels(action.name, is_typing=picker.screen.field is not None)),
            _(group),
            bool(action.when(picker)),
            f"{action.name} {action.label}",
        )
        for group, actions in picker.keymap.groups.items()
        for action in actions
        if action.name != "real-editor" or picker.request.offers_editor
    ]
    syntax = {
        '"a phrase"': _("These words, in this order"),
        "!word": _("Without this word"),
        "kind: role: agent: tag: dir:": _("Filters, completed as you type"),
        "since:2w before:2026-08-04": _("Filters by time"),
    }
    for example, meaning in syntax.items():
        start = example[0] if example[0] in '"!' else example.partition(":")[0] + ":"
        choices.append(Choice(meaning, partial(_type, picker, start), example, _("Search syntax")))
    picker.open(Menu(picker, _("Help"), choices, Field()))


def show_more(picker: Picker) -> None:
    """Gives every action a key where letters are typed and the terminal has no Alt."""
    keymap = picker.keymap
    characters = keymap.characters(picker)
    keys = {action.name: key for key, action in reversed(characters.items())}
    choices = [
        Choice(_(action.label), partial(_run, picker, action), keynames.label(keys[action.name]))
        for actions in keymap.groups.values()
        for action in actions
        if action.name in keys and action.in_menu
    ]
    shortcuts: dict[str, Callable[[], None]] = {
        key: partial(_run, picker, action) for key, action in characters.items()
    }
    picker.open(Menu(picker, _("Actions"), choices, shortcuts=shortcuts))


def show_status(picker: Picker) -> None:
    from earmark.operations.status import status

    def read() -> Item:
        memory = picker.memory
        problems = [*picker.keymap.problems, *memory.problems()]
        return Item("status", "report", _status_text(status(memory, memory.search), problems))

    picker.work(read, lambda report: picker.open(Reader(picker, report, is_live=False, title=_("Status"))))


def _status_text(status: dict[str, Any], problems: list[str]) -> str:
    saved, history = status["saved"], status["history"]
    used = _(
        "{count} of {limit} messages, {bytes} of {byte_limit} bytes",
        **{name: f"{saved[name]:,}" for name in ("count", "limit", "bytes", "byte_limit")},
    )
    state = f"{_('read-only')}: {saved['problem']}" if saved["read_only"] else _("ready")
    sections = {
        _("Saved"): [f"`{folder(saved['path'])}`", used, state, saved["warning"]],
        _("History"): [
            f"{agent}: " + _("{conversations} conversations, {messages} messages", **counts)
            for agent, counts in history["agents"].items()
        ],
        _("Memory"): [
            joined(
                f"`{folder(store['path'])}`",
                *(f"{name(kind)} {count}" for kind, count in store["counts"].items()),
            )
            for store in (status["notes"], status["workspace"])
            if store["enabled"] and store["exists"]
        ],
        _("Settings"): [f"`{folder(status['settings'])}`"],
        _("Problems"): [
            *(problem for problem in problems if problem != saved["problem"]),
            *(f"`{folder(key)}`: {problem}" for key, problem in history["problems"].items()),
        ],
    }
    return "\n\n".join(
        "\n".join([f"# {title}", *(f"- {line}" for line in lines if line)])
        for title, lines in sections.items()
        if lines
    )


def _run(picker: Picker, action: Action) -> None:
    if action.when(picker):
        action.run(picker)
    else:
        picker.tell(_("That does not apply to what is selected."), "warning")


def _type(picker: Picker, text: str) -> None:
    if picker.screen is picker.browser:
        field = picker.browser.field
        picker.browser.paste(f" {text}" if field.text[: field.cursor][-1:].strip() else text)
