"""`earmark status` and `earmark index`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from earmark.operations.status import history_status, status
from earmark.text.clean import counted, one_line
from earmark_cli.console import add_json_flag, open_memory, print_json, print_text, tell

_MOST_PROBLEMS_LISTED = 10


def configure_status(parser: ArgumentParser) -> None:
    add_json_flag(parser)
    parser.set_defaults(run=_status)


def _status(arguments: Namespace) -> None:
    with open_memory() as memory:
        report = status(memory, memory.search)
    if arguments.json:
        print_json(report)
        return
    saved, history = report["saved"], report["history"]
    amount = f"{saved['count']:,} of {saved['limit']:,} messages, {saved['bytes']:,} of {saved['byte_limit']:,} bytes"
    rows = [
        ("Project", [report["project"]]),
        (
            "Saved",
            [f"{amount}, {'read-only' if saved['read_only'] else 'ready'}", saved["path"], saved["warning"]],
        ),
        ("History", [*_history_lines(history), history["advice"]]),
        ("Notes", _store_lines(report["notes"], "`earmark notes` starts one")),
        ("Workspace", _store_lines(report["workspace"], "`earmark remember` starts it")),
        ("Index", [f"{report['index']['bytes']:,} bytes, safe to delete", report["index"]["path"]]),
        ("Settings", [report["settings"]]),
    ]
    for label, lines in rows:
        for number, line in enumerate(filter(None, lines)):
            print_text(f"{'' if number else label:<10} {one_line(line)}")


def _store_lines(store: dict[str, Any], how_to_start: str) -> list[str]:
    if not store["enabled"]:
        return ["off"]
    counts = ", ".join(counted(count, kind) for kind, count in store["counts"].items())
    untrusted = "" if store["trusted"] else "came with the clone: no model reads it until `earmark trust`"
    return [counts or ("empty" if store["exists"] else f"none yet; {how_to_start}"), store["path"], untrusted]


def _history_lines(history: dict[str, Any]) -> list[str]:
    lines = [
        f"{agent}: {counted(counts['messages'], 'message')} in {counted(counts['conversations'], 'conversation')}"
        for agent, counts in history["agents"].items()
    ] or ["no conversations found yet; `earmark --demo` shows what to expect"]
    problems = [f"{key}: {problem}" for key, problem in history["problems"].items()]
    if len(problems) > _MOST_PROBLEMS_LISTED:
        problems[_MOST_PROBLEMS_LISTED:] = [f"... `earmark status --json` lists all {len(problems):,}"]
    return lines + problems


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
        history = history_status(memory, memory.search)
    if arguments.json:
        print_json(history)
    else:
        tell("\n".join(map(one_line, _history_lines(history))))
