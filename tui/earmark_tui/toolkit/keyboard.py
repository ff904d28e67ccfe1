"""Cuts terminal input into keys, mouse reports, pastes and replies.

The library's parser types out any sequence that it does not know, and waits for ever for the end of a paste.
So sequences are cut by their grammar here, and only then looked up in the library's table.
"""

import asyncio
import re
import time
from collections.abc import Callable
from typing import TextIO

from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from earmark.text import clean_query
from earmark_tui.shell import keynames
from earmark_tui.shell.terminal import Terminal

# A key by its name, or a paste or mouse report as the library's bindings take it.
Event = str | KeyPress

# How long a lone Esc waits to see whether it begins a sequence, and how long the rest of one may take.
_ESCAPE_SECONDS = 0.04
_SEQUENCE_SECONDS = 0.25
_REPLY_OR_PASTE_SECONDS = 1.0
# For so long after the start, an Esc may begin the answer about the background, and waits longer for its rest.
_ANSWER_DUE_SECONDS = 3.0
_ESCAPE_OF_ANSWER_SECONDS = 0.5
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_REPLY = r"\x1b(?:\]\d|P[>01][|$+]|_G)[ -~]*"
_UNFINISHED = re.compile(rf"(?:{_REPLY}\x1b?|\x1b(?:\]|O|\[(?:M.?.?|\[|[0-?]*))?)\Z", re.DOTALL)
_PIECE = re.compile(
    rf"{_REPLY}(?:\x07|\x1b\\)?"
    r"|\x1b\[(?:M...|\[[A-E]|\d+\$|[0-?]*[ -/]*[@-~]|[0-?]+)"
    r"|\x1bO[@-~]"
    # Alt and an arrow, as macOS's terminals, PuTTY and rxvt send it; Alt and another key.
    r"|\x1b\x1b[\[O][A-D]"
    r"|\x1b[^\x00-\x07\t\x0b\x0c\x0e-\x1f]"
    r"|.",
    re.DOTALL,
)
_MOUSE = re.compile(r"\x1b\[<?\d{1,4};\d{1,4};\d{1,4}[Mm]")


class Keyboard(Vt100Input):
    """Hands events to `take`, not to the application, since some must wait their turn."""

    def __init__(self, file: TextIO, terminal: Terminal, take: Callable[[Event], None]) -> None:
        super().__init__(file)
        self._terminal = terminal
        self._take = take
        self._unread = ""
        self._timer: asyncio.TimerHandle | None = None
        self._answer_due = time.monotonic() + _ANSWER_DUE_SECONDS
        self._fed_at = 0.0
        self.on_reply: Callable[[], None] = lambda: None

    def read_keys(self) -> list[KeyPress]:
        self.feed(self._terminal.read())
        return []

    def feed(self, typed: str) -> None:
        if self._timer:
            self._timer.cancel()
        is_escape_key = self._unread == "\x1b" and time.monotonic() - self._fed_at > _ESCAPE_SECONDS
        if typed == "\x03" or (is_escape_key and self._awaits_answer() and not typed.startswith("]")):
            self._cut(is_over=True)
        self._fed_at = time.monotonic()
        self._unread += typed
        self._cut(is_over=False)
        if self._unread:
            self._timer = asyncio.get_running_loop().call_later(self._patience(), self._cut, True)

    def _awaits_answer(self) -> bool:
        return self._terminal.theme.wants_probe and self._fed_at < self._answer_due

    def _patience(self) -> float:
        if self._unread == "\x1b":
            return _ESCAPE_OF_ANSWER_SECONDS if self._awaits_answer() else _ESCAPE_SECONDS
        return _SEQUENCE_SECONDS if len(self._unread) == 2 else _REPLY_OR_PASTE_SECONDS

    def _cut(self, is_over: bool) -> None:
        """What may be only the start of something stays unread, unless the wait for its rest is over."""
        while self._unread:
            if self._unread.startswith(_PASTE_START):
                pasted, end, rest = self._unread.removeprefix(_PASTE_START).partition(_PASTE_END)
                if not (end or is_over):
                    return
                self._unread = rest
                self._take(KeyPress(Keys.BracketedPaste, pasted))
            elif (is_over or not _UNFINISHED.match(self._unread)) and (piece := _PIECE.match(self._unread)):
                self._unread = self._unread[piece.end() :]
                if self._terminal.theme.take_reply(piece[0]):
                    self.on_reply()
                elif event := event_of(piece[0]):
                    self._take(event)
            else:
                return


def event_of(piece: str) -> Event | None:
    if len(piece) == 6 and piece.startswith("\x1b[M"):
        # The library fails on an X10 report with a modifier. In the newer form it ignores what it does not know.
        button, x, y = ((ord(char) & 0xFF) - 32 for char in piece[3:])
        piece = f"\x1b[<{button};{x};{y}M"
    if _MOUSE.fullmatch(piece):
        return KeyPress(Keys.Vt100MouseEvent, piece)
    if len(piece) == 2 or piece.startswith("\x1b\x1b"):
        return f"alt+{event_of(piece[1:])}"
    if "\udc80" <= piece <= "\udcff":
        # A byte that is no text in the terminal's encoding.
        return None
    if reported := keynames.from_report(piece):
        return reported
    match ANSI_SEQUENCES.get(piece):
        case Keys() as key:
            return keynames.from_toolkit(key.value)
        case (Keys.Escape, Keys() as key):
            return f"alt+{keynames.from_toolkit(key.value)}"
    return keynames.from_toolkit(clean_query(piece)) if len(piece) == 1 else None
