"""`earmark sync`."""

from argparse import ArgumentParser, Namespace

from earmark.present.reports import new_project_hint, sync_lines
from earmark_cli.console import add_json_flag, open_memory, print_result, tell


def configure_sync(parser: ArgumentParser) -> None:
    parser.add_argument(
        "remote",
        metavar="REMOTE",
        nargs="?",
        help="a git address, a bare repository's folder, or a remote of this repository; remembered for next time",
    )
    parser.add_argument(
        "--name",
        help="the project's name in the remote; by default its first commit, or outside git its folder's name",
    )
    parser.add_argument(
        "--send",
        metavar="ID",
        action="append",
        default=[],
        help="send an item that was held back as a secret; remembered for that item",
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")
    add_json_flag(parser)
    parser.set_defaults(run=_sync)


def _sync(arguments: Namespace) -> None:
    def show() -> None:
        text = "\n".join(sync_lines(sync, dry_run=arguments.dry_run))
        print_result(arguments, text, {"dry_run": arguments.dry_run, **sync.to_json()})

    with open_memory() as memory:
        sync = memory.transfer.sync(arguments.remote, arguments.name, arguments.send)
        try:
            sync.run(dry_run=arguments.dry_run)
        except BaseException:
            # What arrived stays, and its conflicts will not be reported again.
            if sync.received.here.any:
                show()
            raise
    show()
    if sync.other_names:
        tell(new_project_hint(sync.other_names))
