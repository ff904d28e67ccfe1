"""`remember` stores a fact or a lesson, and `record` corrects what is stored."""

from argparse import ArgumentParser, Namespace

from earmark.arguments import MAX_TEXT
from earmark.memory import Memory
from earmark.present import describe
from earmark_cli.console import add_json_flag, add_yes_flag, confirm, print_json, print_result, tell
from earmark_cli.subcommands import STDIN_HELP, Actions, print_item, runs, text_of

_RECORD_HELP = "a key, an id, or any unambiguous start of an id"


def configure_remember(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help=f"one statement; {STDIN_HELP}")
    parser.add_argument("--key", help="a name; the same key, or a record's id, replaces that record's text")
    parser.add_argument("--lesson", action="store_true", help="a correction or practice rather than a fact")
    parser.add_argument("--global", action="store_true", dest="is_global", help="it holds in every project")
    parser.add_argument("--pin", action="store_true", help="tell it to the model in every conversation")
    parser.add_argument(
        "--file", action="append", default=[], metavar="PATH", help="a file that it rests on; may be repeated"
    )
    parser.add_argument("--tag", action="append", default=[], help="may be repeated")
    add_json_flag(parser)
    runs(parser, _remember)


def _remember(memory: Memory, arguments: Namespace) -> None:
    stored = memory.records.remember(
        text_of(arguments.text, MAX_TEXT),
        kind="lesson" if arguments.lesson else None,
        key=arguments.key,
        files=arguments.file,
        tags=arguments.tag,
        pin=arguments.pin,
        is_global=arguments.is_global,
    )
    print_item(stored.item, arguments)
    if stored.outcome != "added" or stored.similar:
        tell(describe.remembered(stored, lambda short_id: f"add --key {short_id}", is_shown=True))


def configure_record(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    runs(parser, _statistics)
    on_one = [
        edit := actions.add("edit", "replace a record's or a note's text", _edit),
        actions.add("confirm", "say that a stale record still holds", _confirm),
        actions.add("pin", "tell it to the model in every conversation", _pin, pinned=True),
        actions.add("unpin", "tell it only when it fits", _pin, pinned=False),
        tag := actions.add("tag", "replace its tags", _tag),
    ]
    for action in on_one:
        action.add_argument("id", metavar="ID", help=_RECORD_HELP)
    edit.add_argument("text", nargs="+", metavar="TEXT", help=STDIN_HELP)
    tag.add_argument("tags", nargs="*", metavar="TAG")
    actions.add("stats", "count by kind (the default)", _statistics)
    add_yes_flag(actions.add("clear", "erase this project's memory, except pi.md", _clear))


def _edit(memory: Memory, arguments: Namespace) -> None:
    print_item(memory.records.edit(memory.lookup.record(arguments.id), text_of(arguments.text)), arguments)


def _confirm(memory: Memory, arguments: Namespace) -> None:
    print_item(memory.records.confirm(memory.lookup.record(arguments.id)), arguments)


def _pin(memory: Memory, arguments: Namespace) -> None:
    print_item(memory.records.pin(memory.lookup.record(arguments.id), arguments.pinned), arguments)


def _tag(memory: Memory, arguments: Namespace) -> None:
    print_item(memory.records.tag(memory.lookup.record(arguments.id), arguments.tags), arguments)


def _statistics(memory: Memory, arguments: Namespace) -> None:
    counts = memory.records.statistics()
    print_result(arguments, describe.statistics(counts), counts)


def _clear(memory: Memory, arguments: Namespace) -> None:
    warning = describe.clear_warning(memory.records.statistics())
    confirm(f"{warning}\nClear the memory of {memory.project.root}?", yes=arguments.yes)
    erasure = memory.removal.clear()
    tell(describe.cleared(erasure))
    if arguments.json:
        print_json(erasure.to_json())
