"""The page of the notes' eleven settings. Nothing is stored until it is saved, and then only what changed."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from earmark.errors import Refused
from earmark.memory import Memory
from earmark.options import OPTIONS
from earmark.present.menus.model import Back, Choice, Content, Menu, Notice, Prompt, Step
from earmark.stores.notes.location import DEFAULT_NAME, name_problem
from earmark.text.languages import NAMES
from earmark.text.translate import _, later, use_language

LABELS = {
    "notes.enabled": later("Keep notes"),
    "notes.showBanner": later("Banner at the start"),
    "notes.footerStatus": later("Indicator in the footer"),
    "notes.promptRecall": later("Offer the last session"),
    "notes.autoGitignore": later("Keep the notes out of git"),
    "notes.autoLog": later("Session markers"),
    "notes.llmToolsEnabled": later("Tools for the model"),
    "notes.language": later("Language"),
    "notes.mdStyle": later("Markdown style"),
    "notes.maxSessionHistory": later("Sessions before archiving"),
    "notes.filename": later("File name"),
}
_FILE_NAMES = (DEFAULT_NAME, "pi.md.local", ".pi.md", "PI.md")


class SettingsForm:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._changes: dict[str, Any] = {}
        self._for_project = False
        self.menu = Menu(self._read, save=self._save)

    def _read(self) -> Content:
        choices = [
            Choice(_(label), partial(self._change, name), value=_shown(name, self._value(name)))
            for name, label in LABELS.items()
        ]
        reach = _("this project") if self._for_project else _("all projects")
        choices.append(Choice(_("Changes apply to"), self._switch_reach, value=reach, is_button=True))
        choices.append(Choice(_("Save"), lambda: Back(self._save()), is_button=True))
        choices.append(Choice(_("Discard the changes"), Back, is_button=True))
        return Content(_("Settings"), choices, remarks=self._memory.settings.problems, verb=_("change"))

    def _value(self, name: str) -> Any:
        return self._changes.get(name, self._memory.settings[name])

    def _change(self, name: str) -> Step:
        value, title = self._value(name), _(LABELS[name])
        if isinstance(value, bool):
            self._set(name, not value)
            return None
        if isinstance(value, int):
            return Prompt(title, partial(self._set, name), str(value), verb=_("save"))
        choices = OPTIONS[name].choices or tuple(dict.fromkeys((*_FILE_NAMES, value)))
        return self._choosing(name, {choice: _shown(name, choice) for choice in choices})

    def _choosing(self, name: str, labels: Mapping[str, str]) -> Menu:
        def choose(value: str) -> Back:
            self._set(name, value)
            return Back()

        title = _(LABELS[name])
        choices = [Choice(label, partial(choose, value)) for value, label in labels.items()]
        if not OPTIONS[name].choices:
            choices.append(
                Choice(_("Another name"), lambda: Prompt(title, choose, self._value(name), verb=_("save")))
            )
        return Menu(lambda: Content(title, choices, selected=list(labels).index(self._value(name))))

    def _set(self, name: str, value: Any) -> None:
        if name == "notes.filename" and (problem := name_problem(value.strip())):
            raise Refused(problem)
        self._changes[name] = OPTIONS[name].checked(value)

    def _switch_reach(self) -> None:
        self._for_project = not self._for_project

    def _save(self) -> Notice | None:
        changed = {
            name: value for name, value in self._changes.items() if value != self._memory.settings[name]
        }
        for_project = self._for_project or None
        files = [
            self._memory.configure(name, value, for_project=for_project) for name, value in changed.items()
        ]
        use_language(self._memory.notes_setup.language())
        if not files:
            return None
        return Notice(_("Saved in {path}.", path=", ".join(map(str, dict.fromkeys(files)))))


def _shown(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return _("on") if value else _("off")
    if name == "notes.language":
        return f"{NAMES[value][1]} ({value})" if value in NAMES else _("automatic")
    if name == "notes.mdStyle":
        return _("compact") if value == "compact" else _("full")
    return str(value)
