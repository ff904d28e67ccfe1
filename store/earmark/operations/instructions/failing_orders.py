"""Commands that a line orders, and that have failed with one error in several conversations since they last worked."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from earmark.backend import Backend
from earmark.history.commands import purpose_of
from earmark.item import Item
from earmark.mistakes import calls_in, mistake_in
from earmark.operations.instructions.mentions import Mention
from earmark.operations.instructions.problem import Problem
from earmark.policy import redacted
from earmark.search.families import Parents
from earmark.search.query import Query
from earmark.search.syntax import opening_phrase
from earmark.text.clean import preview

# A call that has worked before needs more, since work in progress fails too.
_FEWEST_CONVERSATIONS, _FEWEST_AFTER_SUCCESS = 2, 3
_MOST_COMMANDS = 5000
_MOST_ERROR_CHARACTERS = 200
_FOR_EVERY_COMMAND = r"(?i)\b(?:prefix|prepend|wrap|(?:all|every|each|any) (?:\w+ )?commands?)"

# The first words of a command, such as ("npm", "run", "lint").
_Call = tuple[str, ...]


class _Order(NamedTuple):
    mention: Mention
    call: _Call
    # It is to be put before other commands, so each of those makes a call of its own.
    is_prefix: bool


class _Failure(NamedTuple):
    run: Item
    call: _Call
    error: str


def failing_orders(backend: Backend, mentions: Iterable[Mention]) -> list[Problem]:
    orders: dict[str, list[_Order]] = {}
    for mention in mentions:
        for order in _orders_in(mention):
            orders.setdefault(order.call[0], []).append(order)
    if not orders:
        return []
    groups: dict[tuple[str, int, str], tuple[Mention, list[_Failure]]] = {}
    for run in _runs(backend, "is:failed"):
        if blamed := _blamed(run, orders):
            order, failure = blamed
            key = order.mention.file.real, order.mention.line, re.sub(r"\d+", "0", failure.error)
            groups.setdefault(key, (order.mention, []))[1].append(failure)
    if not groups:
        return []
    last_success, parents = cache(partial(_last_success, backend)), Parents(backend.search.transcripts.all())

    def conversations(failures: Sequence[_Failure]) -> int:
        return len({parents.down_to(failure.run.session or "")[0] for failure in failures})

    problems = []
    for mention, failures in groups.values():
        if conversations(failures) < _FEWEST_CONVERSATIONS:
            continue
        since = [failure for failure in failures if (failure.run.time or 0) > last_success(failure.call)]
        has_worked = any(last_success(failure.call) for failure in since)
        count = conversations(since)
        if count >= (_FEWEST_AFTER_SUCCESS if has_worked else _FEWEST_CONVERSATIONS):
            problems.append(_problem(mention, since, count))
    return problems


def _orders_in(mention: Mention) -> Iterator[_Order]:
    for code in [mention.meant] if mention.is_code else re.findall("`([^`]+)`", mention.meant):
        # A placeholder or an ellipsis ends what is fixed.
        for call in _calls_in(re.split(r"[<\[{…]|\.\.\.", code.removeprefix("$ "))[0]):
            is_prefix = not mention.is_code and bool(re.search(_FOR_EVERY_COMMAND, mention.meant))
            yield _Order(mention, call, is_prefix=is_prefix and len(call) == 1)


def _calls_in(command: str) -> list[_Call]:
    """Without comments and redirections."""
    return calls_in(re.sub(r"(?<!\S)(?:#.*|\d?>+ ?[^\s|;]+)", "", command))


def _blamed(run: Item, orders: dict[str, list[_Order]]) -> tuple[_Order, _Failure] | None:
    """One of several calls is to blame only if the error says so, or if the others only look around."""
    command = run.command_line
    output = run.text[len(command) :]
    if mistake := mistake_in(command, output):
        call, error = mistake.call, mistake.error
    else:
        working = [call for call in _calls_in(command) if purpose_of(" ".join(call)) != "looks"]
        # A script runner first repeats what it runs.
        lines = [line for line in output.split("\n") if line.strip() and not line.startswith(("$ ", "> "))]
        if len(working) != 1 or not lines:
            return None
        call, error = working[0], lines[0]
    fitting = [order for order in orders.get(call[0], ()) if call[: len(order.call)] == order.call]
    for order in sorted(fitting, key=lambda order: (-len(order.call), not order.is_prefix)):
        ordered = call[:2] if order.is_prefix else order.call
        # What the agent added of its own is not the line's fault.
        is_at_fault = mistake.word in ordered if mistake else len(ordered) >= min(2, len(call))
        if is_at_fault:
            return order, _Failure(run, ordered, preview(redacted(error), _MOST_ERROR_CHARACTERS))
    return None


def _last_success(backend: Backend, call: _Call) -> int:
    """0 if it has never worked."""
    runs = _runs(backend, opening_phrase(" ".join(call)))
    worked = (run for run in runs if run.status == "ok")
    times = (
        run.time or 0
        for run in worked
        if any(part[: len(call)] == call for part in _calls_in(run.command_line))
    )
    return max(times, default=0)


def _runs(backend: Backend, text: str) -> list[Item]:
    query = Query(text, "project", ("command",), limit=_MOST_COMMANDS)
    return backend.search.runs(backend.find(query).items, query)


def _problem(mention: Mention, failures: Sequence[_Failure], count: int) -> Problem:
    call = Counter(failure.call for failure in failures).most_common(1)[0][0]
    last = max(failures, key=lambda failure: failure.run.time or 0)
    subject = " ".join(call)
    return Problem(
        kind="failing",
        path=mention.file.path,
        line=mention.line,
        text=f'Line {mention.line} leads to `{subject}`, which failed in {count} conversations: "{last.error}"',
        quoted=mention.whole,
        subject=subject,
        program=call[0],
        error=last.error,
        conversations=count,
        time=last.run.time,
    )
