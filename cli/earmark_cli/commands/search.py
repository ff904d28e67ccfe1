"""`earmark search`."""

from argparse import ArgumentParser, Namespace

from earmark.item import ROLES
from earmark.kinds import KINDS
from earmark.memory import Memory
from earmark.search.query import FILTER_VALUES, SCOPES, Query, Results
from earmark_cli.console import add_json_flag, open_memory, positive_number, print_items, tell
from earmark_cli.exit_status import NOTHING_FOUND

_DIVIDER = "--- related ---"


def configure_search(parser: ArgumentParser) -> None:
    parser.add_argument(
        "query",
        nargs="*",
        metavar="QUERY",
        help='words, "a phrase", !excluded, and filters like file:app.py or since:2w; none lists the newest',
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
    parser.add_argument(
        "--related",
        action="store_true",
        help="after the exact matches, the best partial ones, or near in meaning",
    )
    add_json_flag(parser)
    parser.set_defaults(run=_search, takes_free_text="query")


def _search(arguments: Namespace) -> int | None:
    text = " ".join(arguments.query)
    kinds = tuple(arguments.kind or ())
    query = Query(text, arguments.scope, kinds, arguments.role, arguments.limit, related=arguments.related)
    with open_memory() as memory:
        if arguments.question and text.strip():
            answers = memory.search.ask(query)
            marks = tuple({word for answer in answers for word in answer.matched})
            found = Results([answer.item for answer in answers], complete=True, marks=marks)
        else:
            found = memory.search.find(query)
        if arguments.json or not found.related:
            print_items(found.items, as_json=arguments.json, marks=found.marks)
        else:
            print_items(found.items[: found.exact], marks=found.marks)
            print(_DIVIDER)
            print_items(found.items[found.exact :], marks=found.marks)
        if not found.items:
            tell(_advice(memory, query, is_question=arguments.question))
        if not arguments.question:
            for word in memory.search.parse(query).not_filters:
                tell(_filter_advice(word))
    return None if found.items else NOTHING_FOUND


def _filter_advice(word: str) -> str:
    name = word.partition(":")[0].lower()
    return f"{word!r} was searched for as text. The filter {name}: takes {', '.join(FILTER_VALUES[name])}."


def _advice(memory: Memory, query: Query, *, is_question: bool) -> str:
    exact = query._replace(limit=1, related=False)
    for scope in ("project", "all"):
        if not is_question and scope != query.scope and memory.search.find(exact._replace(scope=scope)).items:
            return f"Nothing found in this scope, but --scope {scope} has matches."
    if not (is_question or query.related) and len(memory.search.parse(query).terms) > 1:
        return "Nothing found with all these words. --related lists what has some of them."
    if query.scope == "all":
        return "Nothing found. `earmark status` shows what earmark has read."
    return "Nothing found."
