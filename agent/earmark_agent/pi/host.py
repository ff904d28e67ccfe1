"""The running pi as features see it: its session, its mode and its user interface."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from earmark.errors import Refused
from earmark.text import _, one_line, printable
from earmark_agent.pi.commands import Commands

if TYPE_CHECKING:
    from earmark.memory import Memory

Mode = Literal["tui", "rpc", "print", "json"]
Level = Literal["info", "warning", "error"]


class Link(Protocol):
    """The way to the extension."""

    def tell(self, action: str, **arguments: Any) -> None: ...

    def ask(self, action: str, **arguments: Any) -> Any:
        """Waits for the answer. Raises Cancelled when the session ends first."""


class Host:
    """All text is cleaned of terminal escapes on its way out, so stored text can be passed as it is."""

    def __init__(
        self, memory: "Memory", link: Link, mode: Mode, commands: Sequence[str], tools: Sequence[str]
    ) -> None:
        self.memory = memory
        self.mode = mode
        self.has_ui = mode in ("tui", "rpc")
        # What pi and its other extensions have registered.
        self.other_commands = frozenset(commands)
        self.other_tools = frozenset(tools)
        # Ours, once every feature has offered its own.
        self.commands = Commands((), ())
        # pi's entries from the root to the leaf, fresh for every call. Left out are system messages, images,
        # thinking, and what tools returned (but for the `details` of our own).
        self.branch: list[dict[str, Any]] = []
        self._link = link

    def notify(self, text: str, level: Level = "info") -> None:
        """Not kept in the session. In print mode `info` goes to stdout, so say nothing unasked there."""
        self._link.tell("notify", text=printable(text), level=level)

    def notify_once(self, text: str) -> None:
        """A warning that this user gets one time only, in a mode that has a user interface."""
        from earmark_agent.pi.notices import is_first_time

        if self.has_ui and is_first_time(self.memory.paths, text):
            self.notify(text, "warning")

    def status(self, key: str, text: str | None) -> None:
        """Sets or clears a text in the footer, and ends that key's spinner once it has been seen."""
        self._link.tell("status", key=key, text=None if text is None else one_line(text))

    def spin(self, key: str, frames: Sequence[str], seconds_each: float) -> None:
        """Animates a footer text until the next `status` for the key. TUI only; elsewhere it does nothing."""
        if self.mode == "tui":
            self._link.tell("spin", key=key, frames=list(frames), seconds=seconds_each)

    def widget(self, key: str, lines: Sequence[str], seconds: float) -> None:
        """Shows up to 10 lines above the editor for a while, without waiting or taking the keys."""
        self._link.tell("widget", key=key, lines=[printable(line) for line in lines], seconds=seconds)

    def paste(self, text: str) -> None:
        """Inserts at the draft's cursor and submits nothing. An RPC client replaces its draft instead."""
        self._need_ui()
        self._link.tell("paste", text=printable(text))

    def switch(self, transcript: str) -> None:
        """pi goes on with that conversation once the running command has ended, and this session ends."""
        self._link.tell("switch", file=transcript)

    def select(self, title: str, options: Sequence[str]) -> int | None:
        """The index of the chosen option, or None if cancelled."""
        labels: list[str] = []
        for option in map(one_line, options):
            # pi answers with the label, so twins must differ.
            labels.append(f"{option} ({len(labels) + 1})" if option in labels else option)
        answer = self._dialog("select", title, options=labels)
        return labels.index(answer) if answer in labels else None

    def confirm(self, title: str, message: str) -> bool:
        """Every question of ours is about destroying something, so Enter alone must say no."""
        if self.mode == "tui":
            # pi's own dialog starts on Yes. An RPC client draws its own.
            return self.select(f"{title}\n{message}", [_("No"), _("Yes")]) == 1
        return self._dialog("confirm", title, message=printable(message)) is True

    def input(self, title: str, placeholder: str = "") -> str | None:
        return _text_or_none(self._dialog("input", title, placeholder=one_line(placeholder)))

    def editor(self, title: str, text: str = "") -> str | None:
        return _text_or_none(self._dialog("editor", title, text=printable(text)))

    def screen(self, name: str, **arguments: Any) -> Any:
        """Hands the terminal to a screen of our own TUI, in another process, and gives what that returns."""
        if self.mode != "tui":
            raise Refused("This screen needs pi's interactive terminal.")
        from earmark_agent.pi.screen import make_request, read_result

        return read_result(self._link.ask("screen", request=make_request(self.memory, name, arguments)))

    def _dialog(self, kind: str, title: str, **arguments: Any) -> Any:
        self._need_ui()
        return self._link.ask(kind, title=printable(title), **arguments)

    def _need_ui(self) -> None:
        if not self.has_ui:
            raise Refused(f"This needs an interactive pi (TUI or RPC); {self.mode} mode has no dialogs.")


def _text_or_none(answer: object) -> str | None:
    return answer if isinstance(answer, str) else None
