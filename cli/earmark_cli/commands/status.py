"""`earmark status` and `earmark index`."""

from argparse import ArgumentParser, Namespace

from earmark.present import status
from earmark_cli.console import add_json_flag, add_vectors, open_memory, print_json, print_text, tell


def configure_status(parser: ArgumentParser) -> None:
    add_json_flag(parser)
    parser.set_defaults(run=_status)


def _status(arguments: Namespace) -> None:
    with open_memory() as memory:
        report = status.gather(memory)
    if arguments.json:
        print_json(report)
        return
    for heading, (first, *rest) in status.sections(report).items():
        print_text(f"{heading:<10} {first}")
        for line in rest:
            print_text(f"{'':<10} {line}")


def configure_index(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rebuild", action="store_true", help="throw the index away and read everything again"
    )
    add_json_flag(parser)
    parser.set_defaults(run=_index)


def _index(arguments: Namespace) -> None:
    with open_memory() as memory:
        if arguments.rebuild:
            memory.search.rebuild()
        memory.search.index_history()
        add_vectors(memory)
        history = status.gather_history(memory)
    if arguments.json:
        print_json(history)
    else:
        tell("\n".join(status.history_lines(history)))
