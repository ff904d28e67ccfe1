"""What the notes do at each of a session's events."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from earmark.item import without_our_text
from earmark.text import SAMPLE_LENGTH, _, use_language
from earmark_agent.pi.commands import Command, Completion
from earmark_agent.pi.feature import Feature
from earmark_agent.pi.features.notes.footer import Footer
from earmark_agent.pi.host import Host
from earmark_agent.tools.tool import Result

if TYPE_CHECKING:
    from earmark.memory import NotesSetup

_SAVING_TOOLS = ("punched_log", "punched_todo", "punched_session")


class ProjectNotes(Feature):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._footer = Footer(host)
        self._is_marked = False
        self._is_offering = False
        has_its_command = any(name.partition(":")[0] == "punched-memory" for name in host.other_commands)
        self._notes.left_to_original = has_its_command or "punched_log" in host.other_tools
        use_language(self._notes.language())

    @property
    def _notes(self) -> "NotesSetup":
        return self.memory.notes_setup

    def commands(self) -> Sequence[Command]:
        description = _("Project notes in pi.md: menu, status, sessions, TODOs and settings")
        return [
            Command(name, description, self._run, self._complete) for name in ("punched-memory", "punched")
        ]

    def on_start(self, reason: str) -> None:
        if self._notes.left_to_original:
            self.host.notify_once(self._notes.why_off or "")
            return
        if warning := self._notes.warning:
            self.host.notify(warning, "warning")
        self._footer.show()
        if self._footer.problem:
            self.host.notify(self._footer.problem, "warning")
        if not (self._footer.is_on and self.host.has_ui) or reason == "reload":
            self._mark_start()
            return
        from earmark_agent.pi.features.notes import greeting

        # Before the marker, or the last update would always be this moment.
        greeting.show_banner(self.host)
        self._mark_start()
        greeting.warn_if_exposed(self.host)
        if reason in ("startup", "new"):
            self._is_offering = greeting.offer_last_session(self.host)

    def on_prompt(self, prompt: str) -> None:
        self._withdraw_offer()

    def before_tool(self, name: str) -> None:
        if name in _SAVING_TOOLS:
            self._footer.spin()
            if not self._notes.exists:
                # The file that is about to be made gets its title in the person's language.
                self.memory.notes.adapt_language(self._users_text())

    def after_tool(self, name: str, result: Result) -> None:
        if name in _SAVING_TOOLS:
            self._footer.show()
            if self.host.has_ui and (notices := result.structured.get("notices")):
                self.host.notify(" ".join(notices))

    def after_command(self) -> None:
        """It may have created the file."""
        if not self._notes.left_to_original:
            self._footer.show()
            self._mark_start()

    def on_settled(self) -> None:
        """The run may have created the file, and shows which language the person writes in."""
        self.after_command()
        if self._may_write_unasked():
            self.memory.notes.adapt_language(self._users_text())
            use_language(self._notes.language())

    def on_shutdown(self, reason: str) -> None:
        if reason != "reload" and self.memory.session and self._may_write_unasked():
            self.memory.notes.log.mark_end(self.memory.session.id)

    def _mark_start(self) -> None:
        if not self._is_marked and self.memory.session and self._may_write_unasked():
            self.memory.notes.log.mark_start(self.memory.session.id)
            self._is_marked = True

    def _may_write_unasked(self) -> bool:
        """Markers in a file that came with a clone would only dirty the checkout."""
        return self._footer.is_on and self.memory.for_model().has_notes

    def _users_text(self) -> str:
        text, session = "", self.memory.session
        if session is None:
            return ""
        for message in session.messages or ():
            if message.role == "user" and len(text) < SAMPLE_LENGTH:
                text += without_our_text(message.text) + "\n"
        return text

    def _run(self, text: str) -> str | None:
        from earmark_agent.pi.features.notes.commands import Subcommands

        self._withdraw_offer()
        try:
            return Subcommands(self.host, self._footer).run(text)
        finally:
            # A screen runs in another process, which may have changed the settings.
            self.memory.settings.refresh()
            use_language(self._notes.language())
            if not self._notes.left_to_original:
                self._footer.show()

    def _complete(self, text: str) -> list[Completion]:
        from earmark_agent.pi.features.notes.commands import completions

        return completions(text)

    def _withdraw_offer(self) -> None:
        if self._is_offering:
            from earmark_agent.pi.features.notes import greeting

            self._is_offering = False
            greeting.withdraw_offer(self.host)
