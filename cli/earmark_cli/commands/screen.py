"""`earmark screen`: shows a screen of the TUI for the pi extension, having done its imports in advance."""

import signal
from typing import Any

from earmark.memory import Memory
from earmark.text import printable
from earmark_agent.pi.channel import Channel
from earmark_agent.pi.screen import serve
from earmark_tui import picker
from earmark_tui.request import Request


def raw_screen(arguments: list[str]) -> int:
    # While it waits, a Ctrl+C on this terminal is meant for pi or its editor.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    channel = Channel.take_standard_streams()
    # Only now, since a Ctrl+C during these long imports would end the process.
    from earmark_tui.preload import preload

    preload()
    serve(channel, {"picker": _picker, "notes": _notes})
    return 0


def _picker(memory: Memory, request: dict[str, Any]) -> dict[str, str | None]:
    asked = Request(
        **request["arguments"],
        delete_keys=tuple(request["deleteKeys"]),
        typed=request["typed"],
        # An older copy of the extension does not say so, and cannot.
        is_inside_agent=request.get("canSwitch", False),
    )
    outcome = picker.pick(memory, asked)
    return {"paste": _safe_to_paste(outcome.text), "switch": outcome.switch_to}


def _notes(memory: Memory, request: dict[str, Any]) -> Any:
    outcome = picker.show_notes_menu(memory, **request["arguments"])
    return outcome | {"paste": _safe_to_paste(outcome["paste"])}


def _safe_to_paste(text: str | None) -> str | None:
    """The extension pastes it by itself if the bridge has died."""
    return printable(text) if text else text
