"""`earmark sync`."""

from argparse import ArgumentParser, Namespace

from earmark.text.clean import one_line
from earmark.transfer.sync import Sync
from earmark_cli.commands.transfer import print_remarks
from earmark_cli.console import add_json_flag, open_memory, print_json, print_text, tell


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
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")
    add_json_flag(parser)
    parser.set_defaults(run=_sync)


def _sync(arguments: Namespace) -> None:
    with open_memory() as memory:
        sync = Sync(memory, memory.search, arguments.remote, arguments.name)
        try:
            sync.run(dry_run=arguments.dry_run)
        except BaseException:
            # What arrived stays, and its conflicts will not be reported again.
            if sync.received.here.any:
                _show(sync, arguments)
            raise
    _show(sync, arguments)
    if sync.other_names:
        tell(
            f"This project is new to the remote, which also holds: {one_line(', '.join(sync.other_names))}. "
            "If it is one of those, sync with --name."
        )


def _show(sync: Sync, arguments: Namespace) -> None:
    if arguments.json:
        print_json({"dry_run": arguments.dry_run, **sync.to_json()})
        return
    received, sent = ("Would receive", "Would send") if arguments.dry_run else ("Received", "Sent")
    print_text(f"Project {sync.name} at {one_line(sync.remote)}")
    print_text(f"{received}: {sync.received.here}.\n{sent}: {sync.sent}.")
    print_remarks(sync.received)
