"""`earmark why`."""

import sys
from argparse import ArgumentParser, Namespace

from earmark.item import Item
from earmark.memory import Memory
from earmark.present.why import explanation
from earmark_cli.commands.pick import hand_over
from earmark_cli.console import add_json_flag, open_memory, print_items, print_text, tell
from earmark_cli.exit_status import NOTHING_FOUND
from earmark_tui.picker import pick
from earmark_tui.request import Request


def configure_why(parser: ArgumentParser) -> None:
    parser.add_argument("place", metavar="FILE[:LINE[-LINE]]", help="without a line, the whole file")
    parser.add_argument("--demo", action="store_true", help="use invented data; try tests/test_upload.py:13")
    add_json_flag(parser)
    parser.set_defaults(run=_why)


def _why(arguments: Namespace) -> int | None:
    if arguments.demo:
        from earmark_tui.demo.world import demo_memory

        with demo_memory() as memory:
            return _answer(arguments, memory)
    with open_memory() as memory:
        return _answer(arguments, memory)


def _answer(arguments: Namespace, memory: Memory) -> int | None:
    found = memory.why(arguments.place)
    if arguments.json:
        print_items(found.edits, as_json=True)
    elif found.edits:
        print_text(explanation(found))
    if not found.edits:
        tell(f"{arguments.place}: no conversation wrote this.")
    for remark in found.remarks:
        tell(remark)
    if not found.edits:
        return NOTHING_FOUND
    if not arguments.json and sys.stdin.isatty() and sys.stdout.isatty():
        _open_picker(memory, found.edits[0])
    return None


def _open_picker(first: Memory, edit: Item) -> None:
    # A memory of its own, since the first one would draw its progress bar over the picker.
    with Memory(first.cwd, paths=first.paths) as memory:
        quote = pick(memory, Request(f'file:"{edit.details["path"]}"', at=edit)).text
    if quote is not None:
        hand_over(quote, "auto")
