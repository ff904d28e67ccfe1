"""The commands that act on items by id: `show`, `quote`, `save`, `forget` and `restore`."""

import sys
from argparse import ArgumentParser, Namespace

from earmark.arguments import QUOTE_FORMATS
from earmark.errors import Refused
from earmark.item import Item
from earmark.memory import Memory
from earmark.present.describe import doubts, effect_of_forgetting, full_provenance, remains
from earmark.present.sessions import markdown
from earmark.text import one_line, preview
from earmark_cli.console import (
    add_json_flag,
    add_yes_flag,
    confirm,
    open_memory,
    print_json,
    print_text,
    tell,
)
from earmark_cli.subcommands import ID_HELP, print_item, print_list

_FORGETTING = {
    "unsave": ("Unsave this message? Its conversation, if it still exists, keeps it.", "Unsaved"),
    "hide": ("Hide this {kind} from earmark? Its transcript is not changed.", "Hid"),
    "trash": ("Move this {kind} to the trash?", "Trashed"),
}


def configure_show(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help=f"{ID_HELP}; a conversation's prints it as Markdown")
    add_json_flag(parser)
    parser.set_defaults(run=_show)


def _show(arguments: Namespace) -> None:
    with open_memory() as memory:
        item = memory.lookup.from_list(arguments.id, or_conversation=True)
        if item.kind == "conversation":
            turns = memory.search.transcripts.conversation(
                item.agent or "", item.session or "", with_actions=True
            )
            item = item._replace(text=markdown(item, turns))
        text = item.text if arguments.json else memory.search.transcripts.whole_text(item)
    if arguments.json:
        print_json(item.to_json())
        return
    if sys.stdout.isatty() and item.kind != "conversation":
        tell(f"{full_provenance(item)}\n")
    else:
        for doubt in doubts(item):
            tell(doubt)
    print_text(text)


def configure_quote(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help=ID_HELP)
    parser.add_argument(
        "--format", choices=QUOTE_FORMATS, help="by default the setting quote.format, else xml"
    )
    parser.set_defaults(run=_quote)


def _quote(arguments: Namespace) -> None:
    with open_memory() as memory:
        items = [memory.lookup.from_list(id_, or_conversation=True) for id_ in arguments.ids]
        print_text(memory.quoting.quote(items, arguments.format))


def configure_save(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help=ID_HELP)
    add_json_flag(parser)
    parser.set_defaults(run=_save)


def _save(arguments: Namespace) -> None:
    with open_memory() as memory:
        message = (
            memory.saving.latest_answer() if arguments.id is None else memory.lookup.from_list(arguments.id)
        )
        saved = memory.saving.save(message)
        print_item(saved, arguments)
        if warning := memory.saving.warning:
            tell(f"earmark: warning: {warning}")


def configure_forget(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help=ID_HELP)
    add_yes_flag(parser)
    parser.add_argument("--reason", default="", help="why; kept with a record in the trash")
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--purge", action="store_true", help="erase it from all of earmark's files, for good")
    extent.add_argument("--conversation", action="store_true", help="hide the message's whole conversation")
    extent.add_argument("--directory", action="store_true", help="hide all conversations of its directory")
    parser.set_defaults(run=_forget)


def _forget(arguments: Namespace) -> None:
    with open_memory() as memory:
        item = memory.lookup.from_list(
            arguments.id, or_forgotten=arguments.purge, or_conversation=not arguments.purge
        )
        shown = f"{full_provenance(item)}\n{preview(item.text, 400)}\n"
        if arguments.purge:
            confirm(f"{shown}Erase this for good? It cannot be restored.", yes=arguments.yes)
            erasure = memory.removal.purge(item)
            tell("\n".join([f"Erased {item.short_id}.", *remains(erasure)]))
            return
        if arguments.conversation or arguments.directory or item.kind == "conversation":
            item, done = _hide_surroundings(memory, item, arguments), "Hid"
        else:
            question, done = _FORGETTING[effect_of_forgetting(item)]
            confirm(shown + question.format(kind=item.kind), yes=arguments.yes)
            memory.removal.forget(item, arguments.reason)
        tell(
            f"{done} {item.short_id}. `earmark restore {item.short_id}` undoes it; only --purge erases text."
        )


def _hide_surroundings(memory: Memory, item: Item, arguments: Namespace) -> Item:
    if not arguments.directory and item.agent and item.session:
        name = one_line(item.details.get("title") or item.session_name or item.session)
        confirm(f"Hide the whole conversation {name!r} from earmark?", yes=arguments.yes)
        return memory.removal.hide_conversation(item.agent, item.session, item.details.get("forks", ()))
    if arguments.directory and item.cwd:
        confirm(f"Hide every conversation in and below {item.cwd} from earmark?", yes=arguments.yes)
        return memory.removal.hide_directory(item.cwd)
    raise Refused(f"{item.short_id} does not say where it was said. Give the id of one of the messages.")


def configure_restore(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help=f"{ID_HELP}; without one, lists the trash")
    add_json_flag(parser)
    parser.set_defaults(run=_restore)


def _restore(arguments: Namespace) -> int | None:
    with open_memory() as memory:
        if arguments.id is not None:
            print_item(memory.removal.restore(memory.lookup.forgotten(arguments.id)), arguments)
            return None
        return print_list(memory.removal.trash(), arguments, "The trash is empty.")
