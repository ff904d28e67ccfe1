"""`earmark edit` and `earmark-visual`: the picker for an agent's draft, the real editor for any other file."""

import os
import signal
import sys
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from earmark.errors import Cancelled, explain
from earmark.text import printable
from earmark_agent.drafts import append_quote, is_draft, without_agent_options
from earmark_tui.editor import real_editor


def configure_edit(parser: ArgumentParser) -> None:
    parser.add_argument("file", help="an agent's draft, or any other file for the real editor")
    parser.add_argument("--draft", action="store_true", help="treat the file as a draft whatever its name")
    parser.epilog = (
        "Set VISUAL=earmark-visual. The real editor is the first of $EARMARK_EDITOR, $VISUAL and $EDITOR "
        "that is not earmark. Other options are passed on to it."
    )


def raw_edit(arguments: list[str]) -> int:
    """Takes any options, as callers pass those of the editor that they expect."""
    rest = [argument for argument in without_agent_options(arguments) if argument != "--draft"]
    wants_editor = True
    if "--draft" in arguments or is_draft(rest[-1]):
        wants_editor = _pick_into(Path(rest[-1]))
    if wants_editor:
        _become_editor(rest)
    # Also after Escape: Codex reports any other status as a failure.
    return 0


def _pick_into(draft: Path) -> bool:
    """Says whether to go on to the real editor."""
    from earmark.memory import Memory
    from earmark_tui.picker import pick
    from earmark_tui.request import Request

    try:
        with closing(Memory()) as memory:
            outcome = pick(memory, Request(offers_editor=True))
    except (Cancelled, KeyboardInterrupt):
        return False
    except Exception as error:  # The editor key must go on working when earmark does not.
        print(f"earmark: {printable(explain(error))}", file=sys.stderr)
        return True
    if outcome.text:
        append_quote(draft, outcome.text)
    return outcome.wants_editor


def _become_editor(arguments: list[str]) -> NoReturn:
    editor = real_editor()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the editor would inherit that.
    os.execv(editor[0], [*editor, *arguments])
