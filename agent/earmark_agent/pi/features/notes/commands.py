"""The words after /punched-memory and /punched."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from earmark.errors import NotFound, Refused
from earmark.present.menus import notes_menu
from earmark.settings import OPTIONS, find_option
from earmark.text import NAMES, _, later, use_language
from earmark_agent.pi.commands import Completion
from earmark_agent.pi.dialogs import as_text, run_menu
from earmark_agent.pi.features.notes.footer import Footer
from earmark_agent.pi.host import Host

if TYPE_CHECKING:
    from earmark.memory import Notes

_SETTINGS = [name.removeprefix("notes.") for name in OPTIONS if name.startswith("notes.")]


class Subcommands:
    def __init__(self, host: Host, footer: Footer) -> None:
        self._host = host
        self._footer = footer

    @property
    def _notes(self) -> "Notes":
        return self._host.memory.notes

    def run(self, text: str) -> str | None:
        word, *rest = text.split(None, 1) or [""]
        if self._notes.left_to_original:
            raise Refused(self._notes.why_off)
        if not word:
            return self._open("menu") if self._host.has_ui else f"{self.status('')}\n\n{self.help('')}"
        found = next((found for found in _SUBCOMMANDS if word.lower() in found.names), None)
        return found.run(self, "".join(rest)) if found else self.help("")

    def status(self, text: str) -> str:
        from earmark.present.notes_status import read_status

        return read_status(self._notes).text

    def sessions(self, text: str) -> str | None:
        return self._open("sessions")

    def todos(self, text: str) -> str | None:
        return self._open("todos")

    def log(self, text: str) -> str:
        from earmark.present import actions

        if not text:
            raise Refused(_("Usage: {usage}", usage="/punched log <note>"))
        self._footer.spin()
        return actions.log_note(self._host.memory, text)

    def config(self, text: str) -> str | None:
        if not text:
            return self._open("settings")
        name, *value = text.split(None, 1)
        option = find_option(f"notes.{name.removeprefix('notes.')}")
        if option is None or not value:
            raise Refused(_("Usage: {usage}", usage=f"/punched config <{'|'.join(_SETTINGS)}> <value>"))
        path = self._host.memory.configure(option.name, value[0])
        use_language(self._notes.language())
        shown = str(self._notes.settings[option.name])
        shown = shown.lower() if isinstance(option.default, bool) else shown
        return _("{name} is now {value}. Saved in {path}.", name=option.name, value=shown, path=path)

    def language(self, text: str) -> str | None:
        if text.lower() not in OPTIONS["notes.language"].choices:
            raise Refused(_("Usage: {usage}", usage=f"/punched language <auto|{'|'.join(NAMES)}>"))
        return self.config(f"language {text}")

    def last(self, text: str) -> None:
        from earmark.present.notes import session_for_draft
        from earmark_agent.pi.features.notes.greeting import last_session

        session = last_session(self._host)
        if session is None:
            raise NotFound(_("No earlier session has been logged."))
        self._host.paste(session_for_draft(session))

    def never(self, text: str) -> str:
        from earmark_agent.pi.features.notes.greeting import stop_offering

        return stop_offering(self._host)

    def forget(self, text: str) -> str:
        from earmark.present import actions

        question, consequence = actions.question_before_deleting_notes(self._host.memory)
        if not self._host.has_ui:
            raise Refused(_("This asks before it deletes. In a script, use `earmark notes forget --yes`."))
        if not self._host.confirm(question, consequence):
            return _("Nothing was deleted.")
        return actions.delete_notes(self._host.memory)

    def help(self, text: str) -> str:
        lines = [f"/punched: {_('open the menu')}"]
        for found in _SUBCOMMANDS:
            usage = " ".join(filter(None, ("|".join(found.names), found.argument)))
            lines.append(f"/punched {usage}: {_(found.description)}")
        return "\n".join(lines)

    def _open(self, name: str) -> str | None:
        if self._host.mode == "tui":
            outcome = self._host.screen("notes", page=name) or {}
            if outcome.get("paste"):
                self._host.paste(outcome["paste"])
            return outcome.get("notice")
        menu = notes_menu(self._host.memory, name)
        if self._host.mode == "rpc":
            run_menu(self._host, menu)
            return None
        return as_text(menu.read())


class _Subcommand(NamedTuple):
    names: tuple[str, ...]
    run: Callable[[Subcommands, str], str | None]
    description: str
    argument: str = ""


_SUBCOMMANDS = (
    _Subcommand(("status",), Subcommands.status, later("show the project, language, path and counts")),
    _Subcommand(
        ("sessions", "session", "recall"), Subcommands.sessions, later("pick a session for the draft")
    ),
    _Subcommand(("last",), Subcommands.last, later("put the last session into the draft")),
    _Subcommand(("log",), Subcommands.log, later("add a note to this session"), "<note>"),
    _Subcommand(("todos",), Subcommands.todos, later("tick and add TODOs")),
    _Subcommand(
        ("config", "cfg", "settings"), Subcommands.config, later("change the settings"), "[<name> <value>]"
    ),
    _Subcommand(("language", "lang"), Subcommands.language, later("choose the language"), "<code>"),
    _Subcommand(("never",), Subcommands.never, later("stop offering the last session in this project")),
    _Subcommand(("forget", "delete"), Subcommands.forget, later("delete the notes and earmark's copies")),
    _Subcommand(("help", "?"), Subcommands.help, later("show this list")),
)


def completions(text: str) -> list[Completion]:
    word, space, _rest = text.partition(" ")
    if space and word in ("language", "lang"):
        return [Completion(f"{word} auto"), *(Completion(f"{word} {code}", NAMES[code][1]) for code in NAMES)]
    if space and word in ("config", "cfg", "settings"):
        return [Completion(f"{word} {name}", OPTIONS[f"notes.{name}"].meaning) for name in _SETTINGS]
    # An alias that is typed in full is a match too, so that Enter runs it.
    names = [(word if word in found.names else found.names[0], found) for found in _SUBCOMMANDS]
    return [Completion(name, _(found.description)) for name, found in names]
