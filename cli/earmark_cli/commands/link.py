"""`link`: makes links and follows them. `forget` removes one."""

from argparse import ArgumentParser, Namespace

from earmark.arguments import DEFAULT_DEPTH, DIRECTIONS, MAX_DEPTH, RELATIONS
from earmark.memory import Memory
from earmark.present import describe
from earmark_cli.console import positive_number, print_result
from earmark_cli.subcommands import ID_HELP, Actions, print_rows, runs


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
    print_result(arguments, describe.link_line(link), link.to_json())


def _show(memory: Memory, arguments: Namespace) -> None:
    tree = memory.links.tree(memory.lookup.item(arguments.id), arguments.depth, arguments.direction)
    text = tree.mermaid() if arguments.mermaid else describe.tree(tree)
    nodes = [node.to_json(depth) for depth, node in tree.root.walk()]
    print_result(arguments, text, {"nodes": nodes, "complete": tree.complete})


def _list(memory: Memory, arguments: Namespace) -> int | None:
    links = memory.links.listed()
    text = describe.lines(links, "There are no links yet.")
    return print_rows(arguments, text, [link.to_json() for link in links])
