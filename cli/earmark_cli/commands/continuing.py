"""`earmark continue`."""

import os
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from earmark.history.agents import agent_named, agent_names
from earmark_cli.console import open_memory, print_text, tell

# As a shell reports a program that a signal ended.
_SIGNALLED = 128


def configure_continue(parser: ArgumentParser) -> None:
    parser.add_argument(
        "session",
        nargs="?",
        metavar="SESSION",
        help="its id, or the start of that, as `earmark sessions` lists it; default: the last one here",
    )
    parser.add_argument(
        "--in",
        dest="agent",
        metavar="AGENT",
        help=f"start this agent with the digest, unless it is the conversation's own: {', '.join(agent_names())}",
    )
    parser.add_argument("--print", action="store_true", help="print the digest, and start nothing")
    parser.set_defaults(run=_continue)


def _continue(arguments: Namespace) -> int | None:
    with open_memory() as memory:
        continuing = memory.continuing
        if arguments.session is None:
            source = continuing.last()
        else:
            source = continuing.source_of(memory.lookup.conversation(arguments.session))
        if arguments.print:
            print_text(continuing.digest(source))
            return None
        continuation = continuing.plan(source, arguments.agent)
    if digest := continuing.shown_digest(continuation):
        print_text(digest)
        sys.stdout.flush()
        tell(f"\nStarting {agent_named(continuation.agent).title} in {continuation.cwd}, with this digest.")
    else:
        tell(f"Resuming {source.conversation.session} in {continuation.cwd}.")
    with continuing.command(continuation) as command:
        return _run(command, continuation.cwd)


def _run(command: Sequence[str], cwd: str) -> int:
    """Outlives the agent whatever signal comes, so that the digest's file is removed."""
    # Some agents go by this variable rather than by the real directory.
    agent = subprocess.Popen(command, cwd=cwd, env={**os.environ, "PWD": cwd})
    # The terminal sends the first two to the agent itself.
    before = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGQUIT)}
    for number in (signal.SIGTERM, signal.SIGHUP):
        before[number] = signal.signal(number, lambda received, _: agent.send_signal(received))
    try:
        status = agent.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return status if status >= 0 else _SIGNALLED - status
