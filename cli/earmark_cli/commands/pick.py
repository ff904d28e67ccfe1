"""`earmark pick`, which is also what `earmark` alone runs."""

import contextlib
import sys
from argparse import ArgumentParser, Namespace

from earmark.errors import Cancelled, Refused
from earmark.memory import Memory
from earmark.search.query import SCOPES
from earmark_tui.picker import pick
from earmark_tui.request import Request
from earmark_tui.views import VIEWS


def configure_pick(parser: ArgumentParser) -> None:
    parser.add_argument("query", nargs="*", metavar="QUERY", help="what to start searching for")
    parser.add_argument(
        "--output",
        choices=("auto", "stdout", "clipboard"),
        default="auto",
        help="where the quote goes; auto is stdout when that is piped, else the clipboard",
    )
    parser.add_argument("--view", choices=tuple(VIEWS), default=Request().view, help="the view to start in")
    parser.add_argument(
        "--scope", choices=SCOPES, type=str.lower, help="default: cwd, or the nearest that has results"
    )
    parser.add_argument(
        "--command", action="store_true", help="choose a command that an agent ran, and give its bare line"
    )
    parser.add_argument("--demo", action="store_true", help="use invented data in a temporary folder")
    parser.set_defaults(run=_pick)


def _pick(arguments: Namespace) -> None:
    request = Request(
        " ".join(arguments.query), arguments.view, scope=arguments.scope, wants_command=arguments.command
    )
    with _opened(arguments.demo) as memory:
        quote = pick(memory, request).text
    if quote is None:
        raise Cancelled
    hand_over(quote, arguments.output)


def hand_over(quote: str, output: str) -> None:
    from earmark_cli.console import print_text, tell

    if output == "stdout" or (output == "auto" and not sys.stdout.isatty()):
        print_text(quote)
        return
    from earmark_tui import clipboard

    try:
        tell(clipboard.copy(quote, _write_to_terminal))
    except Refused as error:
        print_text(quote)
        raise Refused(f"{error} The quote went to standard output instead.") from None


def _opened(demo: bool) -> contextlib.AbstractContextManager[Memory]:
    if not demo:
        # Interrupted work is finished behind the first frame.
        return contextlib.closing(Memory())
    from earmark_tui.demo.world import demo_memory

    return demo_memory()


def _write_to_terminal(sequence: str) -> None:
    with open("/dev/tty", "w", encoding="ascii") as terminal:
        terminal.write(sequence)
