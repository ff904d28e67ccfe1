"""`earmark export` and `earmark import`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from earmark.errors import StoreError
from earmark.merge.report import Report
from earmark.text.clean import one_line
from earmark.transfer import jsonl
from earmark.transfer.exporting import passed_over, snapshots
from earmark.transfer.importing import Import
from earmark.transfer.markdown import write_markdown
from earmark_cli.console import add_json_flag, open_memory, print_json, print_text, tell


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
    problems: list[str] = []
    with open_memory() as memory:
        found = snapshots(memory, memory.search, arguments.scope, problems)
        for remark in passed_over(memory, arguments.scope):
            tell(remark)
    if arguments.format == "markdown":
        print_text(write_markdown(found))
    elif sys.stdout.isatty():
        print_text(b"".join(jsonl.write_export(arguments.scope, found)).decode())
    else:
        sys.stdout.buffer.writelines(jsonl.write_export(arguments.scope, found))
    if problems:
        raise StoreError("\n".join(["The export lacks what could not be read:", *dict.fromkeys(problems)]))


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
    with open_memory() as memory:
        job = Import(memory, memory.search, arguments.project)
        if arguments.file == "-":
            job.read_export(sys.stdin.buffer, "The standard input")
        else:
            job.read_file(Path(arguments.file))
        report = job.run(dry_run=arguments.dry_run)
    if arguments.json:
        print_json({"dry_run": arguments.dry_run, **report.to_json(), "mapping": job.mapping})
        return
    for line in job.mapping:
        print_text(f"Read {one_line(line)}")
    if report.here.any:
        print_text(f"{'Would import' if arguments.dry_run else 'Imported'}: {report.here}.")
    else:
        print_text("Nothing to import: no change.")
    print_remarks(report)


def print_remarks(report: Report) -> None:
    for conflict in report.conflicts:
        print_text(f"\nChanged on both sides: {one_line(conflict.where)}")
        for label, text in zip("12", conflict.versions, strict=True):
            print_text(f"  {label}: " + "\n     ".join(text.splitlines() or ["(deleted)"]))
        print_text(f"  {conflict.outcome}")
    if report.marked_elsewhere:
        print_text("Another machine kept two versions of a record; `earmark search tag:conflict` shows them.")
    for remark in report.left_out:
        print_text(f"Left out: {one_line(remark)}")
