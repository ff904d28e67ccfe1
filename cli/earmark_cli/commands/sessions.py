"""`earmark sessions`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from earmark import clock
from earmark.memory import Memory
from earmark.present.sessions import session_facts, session_json
from earmark.search.query import SCOPES, Query
from earmark.text import one_line, preview
from earmark_cli.console import add_json_flag, open_memory, positive_number, print_json, tell
from earmark_cli.exit_status import NOTHING_FOUND

if TYPE_CHECKING:
    from earmark.memory import Listed

_ROWS_ON_A_TERMINAL = 20
_TITLE_SHARE = 0.6


def configure_sessions(parser: ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="WORDS",
        help="said or done anywhere in it, and filters like file:app.py or agent:codex; none lists the latest",
    )
    parser.add_argument("--scope", choices=SCOPES, type=str.lower, default="cwd", help="default: cwd")
    parser.add_argument(
        "--limit",
        type=positive_number,
        metavar="N",
        help=f"default: {_ROWS_ON_A_TERMINAL} lines on a terminal, else all",
    )
    add_json_flag(parser)
    parser.set_defaults(run=_sessions, takes_free_text="words")


def _sessions(arguments: Namespace) -> int | None:
    is_cut_short = sys.stdout.isatty() and not (arguments.json or arguments.limit)
    limit = _ROWS_ON_A_TERMINAL if is_cut_short else arguments.limit or sys.maxsize
    query = Query(" ".join(arguments.words), arguments.scope, limit=limit)
    with open_memory() as memory:
        rows = memory.search.conversations(query)
        if arguments.json:
            print_json(list(map(session_json, rows)))
        elif rows:
            _print_rows(rows, memory.search.short_sessions(), str(memory.cwd))
        if not rows:
            tell(_advice(memory, query))
        elif is_cut_short and (total := memory.search.count_conversations(query)) > len(rows):
            tell(f"{len(rows)} of {total:,}. Add words, or --limit {total}.")
    return None if rows else NOTHING_FOUND


def _print_rows(rows: Sequence["Listed"], short_sessions: Mapping[str, str], here: str) -> None:
    ids = [short_sessions.get(row.conversation.session, row.conversation.session) for row in rows]
    id_width, agent_width = max(map(len, ids)), max(len(row.conversation.agent) for row in rows)
    columns = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    longest_title, lines = max(len(row.title) for row in rows), []
    for id_, row in zip(ids, rows, strict=True):
        conversation, facts = row.conversation, session_facts(row, short_sessions)
        if conversation.cwd and conversation.cwd != here:
            facts.append(f"in {os.path.basename(conversation.cwd)}")
        start = (
            f"{one_line(id_):<{id_width}}  {conversation.agent:<{agent_width}}  {clock.age(row.time):>4}  "
        )
        title, about = row.title, one_line(" · ".join(facts))
        if columns:
            room = columns - len(start) - 2
            width = max(min(longest_title, int(room * _TITLE_SHARE)), 1)
            title = preview(title, width).ljust(width)
            about = f"\x1b[2m{preview(about, max(room - width, 1))}\x1b[0m"
        lines.append(f"{start}{title}  {about}")
    print("\n".join(lines))


def _advice(memory: Memory, query: Query) -> str:
    if query.scope != "all" and memory.search.count_conversations(query._replace(scope="all")):
        return "No conversation found in this scope, but --scope all has some."
    return "No conversation found. `earmark status` shows what earmark has read."
