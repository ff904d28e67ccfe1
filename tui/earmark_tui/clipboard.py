"""Copying to the clipboard: with a local tool, through tmux, or through the terminal itself."""

import base64
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator

from earmark.errors import Refused
from earmark.text import _, encodable

# Terminals silently drop longer sequences.
MAX_SEQUENCE_BYTES = 100_000
_PATIENCE_SECONDS = 3


def copy(text: str, write_to_terminal: Callable[[str], None]) -> str:
    """Returns what to tell the person. Only a tool can confirm a copy, so all else is just "sent"."""
    text = encodable(text)
    for command, encoding in _local_tools():
        if _accepts(command, text.encode(encoding)):
            return _("Copied with {tool}.", tool=command[0])
    if os.environ.get("TMUX"):
        # By default tmux swallows a program's own OSC 52, but passes its buffer on.
        if _accepts(["tmux", "load-buffer", "-w", "-"], text.encode()):
            return _("Sent to the clipboard through tmux.")
        if _accepts(["tmux", "load-buffer", "-"], text.encode()):
            return _("Put in tmux's paste buffer.")
    encoded = base64.b64encode(text.encode()).decode()
    if len(encoded) > MAX_SEQUENCE_BYTES:
        raise Refused(_("No clipboard tool worked, and the text is too long to send through the terminal."))
    write_to_terminal(f"\x1b]52;c;{encoded}\x07")
    return _("Sent to the terminal (OSC 52); some terminals ignore that.")


def route() -> tuple[str, bool]:
    """The way that `copy` would try first, and whether that can confirm a copy."""
    tool = next((command[0] for command, _encoding in _local_tools() if shutil.which(command[0])), None)
    if tool:
        return tool, True
    return "tmux" if os.environ.get("TMUX") else "OSC 52", False


def _local_tools() -> Iterator[tuple[list[str], str]]:
    if os.environ.get("WAYLAND_DISPLAY"):
        yield ["wl-copy"], "utf-8"
    if os.environ.get("DISPLAY"):
        yield ["xclip", "-selection", "clipboard"], "utf-8"
        yield ["xsel", "--clipboard", "--input"], "utf-8"
    # Over SSH these would fill the clipboard of the wrong machine.
    if not (os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY")):
        yield ["pbcopy"], "utf-8"
        yield ["clip.exe"], "utf-16-le"
        yield ["termux-clipboard-set"], "utf-8"


def _accepts(command: list[str], content: bytes) -> bool:
    if not shutil.which(command[0]):
        return False
    try:
        # These tools leave a server behind, which must hold neither a pipe of ours nor the terminal.
        done = subprocess.run(
            command,
            input=content,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_PATIENCE_SECONDS,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
