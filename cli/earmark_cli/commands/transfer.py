"""`earmark export` and `earmark import`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from earmark.errors import StoreError
from earmark.present.reports import import_lines
from earmark_cli.console import add_json_flag, open_memory, print_result, print_text, tell


def configure_export(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scope",
        choices=("project", "all"),
        default="project",
        help="this project (the default) or every one",
    )
    parser.add_argument(
        "--format",
        choices=("jsonl", "markdown"),
        default="jsonl",
        help="JSON lines that `earmark import` reads (the default), or Markdown to read yourself",
    )
    parser.set_defaults(run=_export)


def _export(arguments: Namespace) -> None:
    with open_memory() as memory:
        export = memory.transfer.export(arguments.scope)
        for remark in export.remarks:
            tell(remark)
    if arguments.format == "markdown":
        print_text(export.markdown())
    elif sys.stdout.isatty():
        print_text(b"".join(export.jsonl()).decode())
    else:
        sys.stdout.buffer.writelines(export.jsonl())
    if export.problems:
        raise StoreError("\n".join(["The export lacks what could not be read:", *export.problems]))


def configure_import(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="an export, `-` for standard input, or a Keepwise database"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")
    parser.add_argument(
        "--project",
        metavar="PATH",
        help="of several projects in the file, merge just this one, into the current one",
    )
    add_json_flag(parser)
    parser.set_defaults(run=_import)


def _import(arguments: Namespace) -> None:
    source = sys.stdin.buffer if arguments.file == "-" else Path(arguments.file)
    with open_memory() as memory:
        imported = memory.transfer.import_from(source, project=arguments.project, dry_run=arguments.dry_run)
    text = "\n".join(import_lines(imported, dry_run=arguments.dry_run))
    print_result(arguments, text, {"dry_run": arguments.dry_run, **imported.to_json()})
