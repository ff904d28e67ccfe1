"""The record of the work done: `decision`, `progress`, `handoff` and `events`."""

from argparse import ArgumentParser, Namespace

from earmark.errors import NotFound
from earmark.item import Item
from earmark.memory import Memory
from earmark.present import describe
from earmark_cli.console import add_json_flag, positive_number, print_result
from earmark_cli.subcommands import ID_HELP, Actions, print_item, print_list, print_rows, runs

_DEFAULT_LIMIT = 50


def configure_decision(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    runs(parser, _list, kind="decision", limit=_DEFAULT_LIMIT)
    add = actions.add("add", "record a decision", _decide)
    add.add_argument("summary", nargs="+", metavar="SUMMARY")
    add.add_argument("--why", default="", help="the rationale")
    add.add_argument("--tradeoffs", default="", help="what it costs")
    add.add_argument(
        "--alternative", action="append", default=[], help="one that was rejected; may be repeated"
    )
    _add_limit(actions.add("list", "list the newest (the default)", _list))


def configure_progress(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    runs(parser, _list, kind="progress", limit=_DEFAULT_LIMIT)
    add = actions.add("add", "record a milestone", _report)
    add.add_argument("status", metavar="STATUS", help="any word, such as done, verified or blocked")
    add.add_argument("description", nargs="+", metavar="DESCRIPTION")
    add.add_argument("--evidence", default="", help="how it was checked")
    add.add_argument("--file", action="append", default=[], metavar="PATH", help="a file that it rests on")
    _add_limit(actions.add("list", "list the newest (the default)", _list))


def configure_handoff(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    runs(parser, _last_handoff)
    actions.add("show", "print the last handoff (the default)", _last_handoff)
    save = actions.add("save", "write the handoff of this directory's newest conversation", _save_handoff)
    save.add_argument("note", nargs="*", metavar="NOTE", help="a note for the next conversation")
    _add_limit(actions.add("list", "list the newest", _list_handoffs))


def configure_events(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help=f"one record's history: its key, {ID_HELP}")
    _add_limit(parser)
    add_json_flag(parser)
    runs(parser, _events)


def _add_limit(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--limit", type=positive_number, default=_DEFAULT_LIMIT, metavar="N", help="at most N"
    )


def _list(memory: Memory, arguments: Namespace) -> int | None:
    items = memory.records.listed(arguments.kind, limit=arguments.limit)
    return print_list(items, arguments, f"No {arguments.kind} is on record.")


def _decide(memory: Memory, arguments: Namespace) -> None:
    summary = " ".join(arguments.summary)
    print_item(
        memory.records.decide(summary, arguments.why, arguments.tradeoffs, arguments.alternative), arguments
    )


def _report(memory: Memory, arguments: Namespace) -> None:
    description = " ".join(arguments.description)
    print_item(
        memory.records.report_progress(arguments.status, description, arguments.evidence, arguments.file),
        arguments,
    )


def _list_handoffs(memory: Memory, arguments: Namespace) -> int | None:
    return print_list(memory.handoffs.newest(arguments.limit), arguments, "No handoff is on record.")


def _last_handoff(memory: Memory, arguments: Namespace) -> None:
    handoff = memory.handoffs.last()
    if handoff is None:
        raise NotFound("There is no handoff yet. `earmark handoff save` writes one.")
    _print_handoff(handoff, arguments)


def _save_handoff(memory: Memory, arguments: Namespace) -> None:
    _print_handoff(memory.handoffs.save(" ".join(arguments.note)), arguments)


def _print_handoff(handoff: Item, arguments: Namespace) -> None:
    print_result(arguments, describe.whole(handoff), handoff.to_json())


def _events(memory: Memory, arguments: Namespace) -> int | None:
    records = memory.records
    if arguments.id is None:
        versions = records.events(arguments.limit)
    else:
        versions = records.history(memory.lookup.record(arguments.id, or_forgotten=True))[: arguments.limit]
    as_json = [event.to_json() | {"text": text} for event, text in versions]
    return print_rows(arguments, describe.events(versions), as_json)
