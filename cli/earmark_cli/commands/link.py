"""`link`: makes links and follows them. `forget` removes one."""

from argparse import ArgumentParser, Namespace

from earmark.arguments import DEFAULT_DEPTH, DIRECTIONS, MAX_DEPTH, RELATIONS
from earmark.memory import Memory
from earmark.present import describe
from earmark_cli.console import positive_number, print_json, print_text, tell
from earmark_cli.exit_status import NOTHING_FOUND
from earmark_cli.subcommands import ID_HELP, Actions, runs


def configure_link(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    runs(parser, _list)
    add = actions.add("add", "link one item to another", _add)
    add.add_argument("source", metavar="FROM", help=ID_HELP)
    add.add_argument("relation", metavar="RELATION", help=f"any word, such as {', '.join(RELATIONS[:4])}")
    add.add_argument("target", metavar="TO", help=ID_HELP)
    add.add_argument("--note", default="")
    show = actions.add("show", "show an item's links as a tree", _show)
    show.add_argument("id", metavar="ID", help=ID_HELP)
    show.add_argument("--depth", type=positive_number, default=DEFAULT_DEPTH, help=f"from 1 to {MAX_DEPTH}")
    show.add_argument("--direction", choices=DIRECTIONS, default="both")
    show.add_argument("--mermaid", action="store_true", help="print a Mermaid flowchart")
    actions.add("list", "list this project's links (the default)", _list)


def _add(memory: Memory, arguments: Namespace) -> None:
    source, target = map(memory.lookup.item, (arguments.source, arguments.target))
    link = memory.links.link(source, target, arguments.relation, arguments.note)
    if arguments.json:
        print_json(link.to_json())
    else:
        print_text(describe.link_line(link))


def _show(memory: Memory, arguments: Namespace) -> None:
    tree = memory.links.tree(memory.lookup.item(arguments.id), arguments.depth, arguments.direction)
    if arguments.json:
        print_json(
            {"nodes": [node.to_json(depth) for depth, node in tree.root.walk()], "complete": tree.complete}
        )
    else:
        print_text(tree.mermaid() if arguments.mermaid else describe.tree(tree))


def _list(memory: Memory, arguments: Namespace) -> int | None:
    links = memory.links.listed()
    if arguments.json:
        print_json([link.to_json() for link in links])
    elif links:
        print_text("\n".join(map(describe.link_line, links)))
    else:
        tell("There are no links yet.")
    return None if links else NOTHING_FOUND
