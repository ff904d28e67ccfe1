"""`earmark install` and `earmark uninstall`."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from itertools import groupby
from operator import attrgetter
from textwrap import indent

from earmark.errors import Refused
from earmark.history.agents import agent_named, agent_names, find_agent
from earmark.memory import Memory
from earmark.system import Paths
from earmark_agent.connect import installer
from earmark_agent.connect.plan import Change, Plan, apply
from earmark_cli.console import agrees, print_text, tell
from earmark_cli.exit_status import DONE, FAILED

_MODEL_SEARCH = "history.modelSearch"


def configure_install(parser: ArgumentParser) -> None:
    _add_arguments(parser)
    parser.set_defaults(run=_install)


def configure_uninstall(parser: ArgumentParser) -> None:
    _add_arguments(parser)
    parser.set_defaults(run=_uninstall)


def _add_arguments(parser: ArgumentParser) -> None:
    names = agent_names()
    parser.add_argument("agent", type=_agent, choices=names, metavar="AGENT", help=", ".join(names))
    parser.add_argument("--dry-run", action="store_true", help="show the changes without making them")


def _agent(name: str) -> str:
    try:
        return find_agent(name).name
    except Refused as error:
        raise ArgumentTypeError(error) from None


def _install(arguments: Namespace) -> int:
    plan = installer.plan(Paths.of_user(), arguments.agent, adding=True)
    title = agent_named(arguments.agent).title
    status = _carry_out(plan, is_dry_run=arguments.dry_run, if_nothing_to_do=f"{title} is already connected.")
    if plan.pending and not arguments.dry_run:
        _offer_model_search()
    return status


def _uninstall(arguments: Namespace) -> int:
    plan = installer.plan(Paths.of_user(), arguments.agent, adding=False)
    title = agent_named(arguments.agent).title
    return _carry_out(plan, is_dry_run=arguments.dry_run, if_nothing_to_do=f"{title} is not connected.")


def _carry_out(plan: Plan, *, is_dry_run: bool, if_nothing_to_do: str) -> int:
    # Never a diff: the lines around ours may hold the user's keys.
    for subject, changes in groupby(plan.pending, attrgetter("subject")):
        for change in changes:
            if not is_dry_run:
                apply(change)
            print_text(_heading(change, is_dry_run=is_dry_run))
        print_text(indent(subject, "    "))
    sys.stdout.flush()
    if plan.pending and not is_dry_run:
        for note in plan.notes:
            tell(note)
    elif not (plan.pending or plan.by_hand):
        print_text(f"{if_nothing_to_do} Nothing to change.")
    for advice in plan.by_hand:
        tell(f"earmark: {advice}")
    return FAILED if plan.by_hand else DONE


def _heading(change: Change, *, is_dry_run: bool) -> str:
    if change.before is None:
        verb = "create"
    elif change.after is None:
        verb = "remove"
    else:
        verb = "change"
    return f"Would {verb} {change.path}" if is_dry_run else f"{verb.title()}d {change.path}"


def _offer_model_search() -> None:
    with Memory() as memory:
        if memory.settings.values[_MODEL_SEARCH].origin is not None:
            return
        offer = "let the model search a project's past conversations, with secrets redacted"
        if sys.stdin.isatty() and sys.stderr.isatty():
            # A no is stored too, so that the next installation does not ask again.
            memory.settings.set(_MODEL_SEARCH, agrees(f"Also {offer}?"))
        else:
            tell(f"To {offer}: earmark config {_MODEL_SEARCH} true")
