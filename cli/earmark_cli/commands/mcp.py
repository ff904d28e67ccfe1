"""`earmark mcp`."""

import os
import signal
import sys

from earmark_agent.mcp import Server


def raw_mcp(arguments: list[str]) -> int:
    if sys.stdin.isatty():
        print(
            "Waiting for an MCP client; Ctrl+D ends. `earmark install AGENT` connects one.", file=sys.stderr
        )
    # Clients end a server this way, and a backup may be due.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # Anything else that prints would corrupt the protocol, so it gets standard error.
    with open(os.dup(sys.stdout.fileno()), "wb") as responses:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        Server().serve(sys.stdin.buffer, responses)
    return 0
