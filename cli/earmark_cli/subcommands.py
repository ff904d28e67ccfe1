"""Commands with actions of their own, such as `earmark plan list`."""

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Sequence

from earmark.arguments import MAX_ENTRY
from earmark.errors import Refused
from earmark.item import Item
from earmark.memory import Memory
from earmark.system import decode
from earmark_cli.console import add_json_flag, open_memory, print_items, print_json, print_text, tell
from earmark_cli.exit_status import NOTHING_FOUND

ID_HELP = "an id, or any unambiguous start of one"
STDIN_HELP = "`-` reads it from standard input"
_MAX_BYTES_PER_CHARACTER = 4

Action = Callable[[Memory, Namespace], int | None]


def runs(parser: ArgumentParser, action: Action, **defaults: object) -> None:
    """Makes the parser run the action on this directory's memory."""

    def run(arguments: Namespace) -> int | None:
        with open_memory() as memory:
            return action(memory, arguments)

    parser.set_defaults(run=run, **defaults)


class Actions:
    """`--json` is taken both before and after the action's name."""

    def __init__(self, parser: ArgumentParser) -> None:
        add_json_flag(parser)
        self._parsers = parser.add_subparsers(metavar="ACTION")

    def add(self, name: str, summary: str, action: Action, **defaults: object) -> ArgumentParser:
        parser = self._parsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        parser.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON")
        runs(parser, action, **defaults)
        return parser


def text_of(words: list[str], limit: int = MAX_ENTRY) -> str:
    """The words, or standard input if they are just `-`."""
    if words != ["-"]:
        return " ".join(words)
    most_bytes = limit * _MAX_BYTES_PER_CHARACTER
    content = sys.stdin.buffer.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise Refused(f"Standard input holds more than the limit of {limit:,} characters. Shorten it.")
    return decode(content).replace("\r\n", "\n")


def print_item(item: Item, arguments: Namespace) -> None:
    if arguments.json:
        print_json(item.to_json())
    else:
        print_items([item])


def print_rows(arguments: Namespace, text: str, as_json: Sequence[object]) -> int | None:
    """Where there are no rows, the text says so."""
    if arguments.json:
        print_json(as_json)
    elif as_json:
        print_text(text)
    else:
        tell(text)
    return None if as_json else NOTHING_FOUND


def print_list(items: Sequence[Item], arguments: Namespace, if_none: str) -> int | None:
    print_items(items, as_json=arguments.json)
    if items:
        return None
    tell(if_none)
    return NOTHING_FOUND
