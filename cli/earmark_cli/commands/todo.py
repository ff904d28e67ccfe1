"""`earmark todo`: the TODO list of pi.md."""

from argparse import ArgumentParser, Namespace

from earmark.memory import Memory
from earmark_cli.console import print_items, tell
from earmark_cli.subcommands import ID_HELP, STDIN_HELP, Actions, print_item, print_list, runs, text_of

_CHANGES = {
    "done": ("tick a TODO", "done"),
    "reopen": ("untick a TODO", "open"),
    "toggle": ("tick or untick a TODO", None),
}


def configure_todo(parser: ArgumentParser) -> None:
    runs(parser, _list, open=False)
    actions = Actions(parser)
    listing = actions.add("list", "list the TODOs, open ones first (the default)", _list)
    listing.add_argument("--open", action="store_true", help="leave out those that are done")
    actions.add("add", "add a TODO", _add).add_argument("text", nargs="+", metavar="TEXT", help=STDIN_HELP)
    for name, (summary, status) in _CHANGES.items():
        change = actions.add(name, summary, _change, status=status)
        change.add_argument("id", metavar="ID", help=f"{ID_HELP}, or its place in the list")
    actions.add("clear", "remove the TODOs that are done", _clear)


def _list(memory: Memory, arguments: Namespace) -> int | None:
    todos = [todo for todo in memory.notes.todos() if todo.status == "open" or not arguments.open]
    if_none = "No TODO is open." if arguments.open else "There are no TODOs."
    return print_list(todos, arguments, f"{if_none} `earmark todo add TEXT` adds one.")


def _add(memory: Memory, arguments: Namespace) -> None:
    print_item(memory.notes.add("todo", text_of(arguments.text)), arguments)


def _change(memory: Memory, arguments: Namespace) -> None:
    records, todo = memory.records, memory.lookup.todo(arguments.id)
    changed = records.set_status(todo, arguments.status) if arguments.status else records.toggle(todo)
    print_item(changed, arguments)


def _clear(memory: Memory, arguments: Namespace) -> None:
    cleared = memory.notes.clear_done()
    print_items(cleared, as_json=arguments.json)
    tell(f"TODOs removed: {len(cleared)}.")
