"""The needle in pi's footer."""

from earmark.errors import EarmarkError, explain
from earmark.text import _
from earmark_agent.pi.host import Host

_KEY = "notes"
_FRAMES = ("🪡", "▪", "🪡", "▪", "🎴", "▪")
_FRAME_SECONDS = 0.1


class Footer:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._shown: str | None = None
        # As of the last `show`: whether there are notes that can be used, and why a file cannot.
        self.is_on = False
        self.problem: str | None = None

    def show(self) -> None:
        notes = self._host.memory.notes_setup
        self.is_on, self.problem = notes.enabled and notes.exists, None
        try:
            if self.is_on:
                notes.read()
        except (EarmarkError, OSError) as error:
            self.is_on, self.problem = False, explain(error)
        text = self._what_is_on() if notes.settings["notes.footerStatus"] else None
        if text != self._shown:
            self._shown = text
            self._host.status(_KEY, text)

    def _what_is_on(self) -> str:
        has_records = self._host.memory.settings["workspace.enabled"]
        if self.is_on and has_records:
            return "🪡 (on)"
        if self.is_on:
            return f"🪡 {_('Project notes')} (on)"
        if has_records:
            return f"🪡 {_('Memory')} (on)"
        return "🪡 off"

    def spin(self) -> None:
        """Until the next `show`."""
        self._shown = _FRAMES[0]
        self._host.spin(_KEY, _FRAMES, _FRAME_SECONDS)
