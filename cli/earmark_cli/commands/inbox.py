"""`earmark inbox`."""

from argparse import ArgumentParser, Namespace

from earmark.memory import Memory
from earmark.present import inbox
from earmark_cli.console import print_json, print_text, tell
from earmark_cli.subcommands import ID_HELP, Actions, print_item, runs


def configure_inbox(parser: ArgumentParser) -> None:
    runs(parser, _list)
    actions = Actions(parser)
    accept = actions.add("accept", "store the lesson, or settle the record, as the list says", _accept)
    accept.add_argument("id", metavar="ID", help=ID_HELP)
    actions.add("reject", "never show this again", _reject).add_argument("id", metavar="ID", help=ID_HELP)


def _list(memory: Memory, arguments: Namespace) -> None:
    suggestions = memory.inbox.suggestions()
    if arguments.json:
        print_json([inbox.as_json(suggestion) for suggestion in suggestions])
        return
    if listing := inbox.listing(suggestions, memory.inbox.learned()):
        print_text(listing)
    if suggestions:
        tell(
            "\n`earmark inbox accept ID` or `earmark inbox reject ID` decides. The picker's Memory view edits too."
        )
    else:
        tell("Nothing needs a look.")


def _accept(memory: Memory, arguments: Namespace) -> None:
    stored = memory.inbox.accept(memory.inbox.named(arguments.id))
    print_item(stored, arguments)
    for learned in memory.inbox.learned():
        if learned.record.id == stored.id:
            tell(f"{inbox.before_and_since(learned)}. `earmark inbox` goes on counting.")


def _reject(memory: Memory, arguments: Namespace) -> None:
    suggestion = memory.inbox.named(arguments.id)
    memory.inbox.reject(suggestion)
    if arguments.json:
        print_json(inbox.as_json(suggestion))
    else:
        tell("Rejected. It will not be shown again.")
