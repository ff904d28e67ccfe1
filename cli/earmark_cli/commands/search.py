"""`earmark search`."""

from argparse import ArgumentParser, Namespace

from earmark.item import ROLES
from earmark.kinds import KINDS
from earmark.memory import Memory
from earmark.search.query import SCOPES, Query
from earmark_cli.console import add_json_flag, open_memory, positive_number, print_items, tell
from earmark_cli.exit_status import NOTHING_FOUND


def configure_search(parser: ArgumentParser) -> None:
    parser.add_argument(
        "query",
        nargs="*",
        metavar="QUERY",
        help='words, "a phrase", !excluded, and filters such as kind:fact or since:2w; none lists the newest',
    )
    parser.add_argument("--scope", choices=SCOPES, type=str.lower, default="cwd", help="default: cwd")
    parser.add_argument(
        "--kind",
        action="append",
        choices=KINDS,
        type=str.lower,
        metavar="KIND",
        help=f"only this kind; repeatable: {', '.join(KINDS)}",
    )
    parser.add_argument("--role", choices=ROLES, type=str.lower, help="only this speaker's messages")
    parser.add_argument("--limit", type=positive_number, default=20, metavar="N", help="default: 20")
    parser.add_argument("--question", action="store_true", help="take the query as a sentence to answer")
    add_json_flag(parser)
    parser.set_defaults(run=_search, takes_free_text="query")


def _search(arguments: Namespace) -> int | None:
    text = " ".join(arguments.query)
    query = Query(text, arguments.scope, tuple(arguments.kind or ()), arguments.role, arguments.limit)
    with open_memory() as memory:
        if arguments.question and text.strip():
            answers = memory.search.ask(query)
            items, marks = [a.item for a in answers], tuple({word for a in answers for word in a.matched})
        else:
            items, _, marks = memory.search.find(query)
        print_items(items, as_json=arguments.json, marks=marks)
        if not items:
            tell(_advice(memory, query, is_question=arguments.question))
    return None if items else NOTHING_FOUND


def _advice(memory: Memory, query: Query, *, is_question: bool) -> str:
    if query.scope == "all":
        return "Nothing found. `earmark status` shows what earmark has read."
    if not is_question and memory.search.find(query._replace(scope="all", limit=1)).items:
        return "Nothing found in this scope, but --scope all has matches."
    return "Nothing found."
