"""`earmark mcp`."""

import os
import signal
import sys
from typing import TYPE_CHECKING

from earmark_agent.mcp import Server

if TYPE_CHECKING:
    from argparse import ArgumentParser


def configure_mcp(parser: "ArgumentParser") -> None:
    parser.add_argument(
        "--lean", action="store_true", help="only the memory_* tools, with text results; install writes this"
    )
    parser.set_defaults(run=lambda arguments: _serve(arguments.lean))


def raw_mcp(arguments: list[str]) -> int:
    return _serve("--lean" in arguments)


def _serve(lean: bool) -> int:
    if sys.stdin.isatty():
        print(
            "Waiting for an MCP client; Ctrl+D ends. `earmark install AGENT` connects one.", file=sys.stderr
        )
    # Clients end a server this way, and a backup may be due.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # Anything else that prints would corrupt the protocol, so it gets standard error.
    with open(os.dup(sys.stdout.fileno()), "wb") as responses:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        Server(lean=lean).serve(sys.stdin.buffer, responses)
    return 0
