"""`earmark install` and `earmark uninstall`."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from itertools import groupby
from operator import attrgetter
from textwrap import indent

from earmark.errors import EarmarkError, Refused, explain
from earmark.history.agents import agent_named, agent_names, find_agent
from earmark.memory import Memory
from earmark.system import Paths
from earmark_agent.connect import installer
from earmark_agent.connect.plan import Change, Plan, apply
from earmark_cli.console import add_yes_flag, agrees, confirm, print_text, tell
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
    parser.add_argument(
        "agent",
        nargs="?",
        type=_agent,
        choices=names,
        metavar="AGENT",
        help=f"{', '.join(names)}; without one, all that are on this machine, after a yes",
    )
    parser.add_argument("--dry-run", action="store_true", help="show the changes without making them")
    add_yes_flag(parser)


def _agent(name: str) -> str:
    try:
        return find_agent(name).name
    except Refused as error:
        raise ArgumentTypeError(error) from None


def _install(arguments: Namespace) -> int:
    agents = [arguments.agent] if arguments.agent else _agents_found()
    if not agents:
        raise Refused(
            f"No agent was found. To connect one all the same, name it: {', '.join(agent_names())}."
        )
    changed, status = _change(agents, arguments, adding=True)
    if changed:
        if advice := installer.editor_advice(changed):
            tell(advice)
        _offer_model_search(may_ask=bool(arguments.agent) and not arguments.yes)
    return status


def _uninstall(arguments: Namespace) -> int:
    agents = [arguments.agent] if arguments.agent else _agents_found()
    if not agents:
        print_text("No agent is connected. Nothing to change.")
    return _change(agents, arguments, adding=False)[1]


def _agents_found() -> list[str]:
    return [found.agent for found in installer.connections(Paths.of_user()) if found.state != "absent"]


def _change(agents: list[str], arguments: Namespace, *, adding: bool) -> tuple[list[str], int]:
    """The agents whose files were changed, and the exit status. One that was named needs no yes."""
    plans = {agent: installer.plan(Paths.of_user(), agent, adding=adding) for agent in agents}
    for agent, plan in plans.items():
        _show(agent, plan, arguments, adding=adding)
    status = FAILED if any(plan.by_hand for plan in plans.values()) else DONE
    pending = [agent for agent, plan in plans.items() if plan.pending]
    if arguments.dry_run or not pending:
        return [], status
    if not arguments.agent:
        titles = ", ".join(agent_named(agent).title for agent in pending)
        confirm(f"{'Connect' if adding else 'Disconnect'} {titles}?", yes=arguments.yes)
    changed = []
    for agent in pending:
        try:
            _carry_out(agent, is_named=bool(arguments.agent), adding=adding)
            changed.append(agent)
        except (EarmarkError, OSError) as error:
            tell(f"earmark: {explain(error)}")
            status = FAILED
    return changed, status


def _show(agent: str, plan: Plan, arguments: Namespace, *, adding: bool) -> None:
    if not (plan.pending or plan.by_hand):
        state = "already connected" if adding else "not connected"
        print_text(f"{agent_named(agent).title} is {state}. Nothing to change.")
    elif plan.pending and not arguments.agent:
        print_text(f"{agent_named(agent).title}:\n{indent(_listing(plan, is_dry_run=True), '  ')}")
    elif plan.pending and arguments.dry_run:
        print_text(_listing(plan, is_dry_run=True))
    sys.stdout.flush()
    for advice in plan.by_hand:
        tell(f"earmark: {advice}")


def _carry_out(agent: str, *, is_named: bool, adding: bool) -> None:
    # Planned anew: a running agent may have written its file during the question, and two may share a folder.
    plan = installer.plan(Paths.of_user(), agent, adding=adding)
    for change in plan.pending:
        apply(change)
    title, done = agent_named(agent).title, "connected" if adding else "disconnected"
    if is_named:
        print_text(_listing(plan, is_dry_run=False))
    if plan.by_hand:
        print_text(f"{title} is only partly {done}: a file was left alone, as told above.")
    elif not is_named:
        print_text(f"{done.title()} {title}.")
    sys.stdout.flush()
    for note in plan.notes:
        tell(note)


def _listing(plan: Plan, *, is_dry_run: bool) -> str:
    """Never a diff: the lines around ours may hold the user's keys."""
    lines = []
    for subject, changes in groupby(plan.pending, attrgetter("subject")):
        lines += [_heading(change, is_dry_run=is_dry_run) for change in changes]
        lines.append(indent(subject, "    "))
    return "\n".join(lines)


def _heading(change: Change, *, is_dry_run: bool) -> str:
    if change.before is None:
        verb = "create"
    elif change.after is None:
        verb = "remove"
    else:
        verb = "change"
    return f"Would {verb} {change.path}" if is_dry_run else f"{verb.title()}d {change.path}"


def _offer_model_search(*, may_ask: bool) -> None:
    with Memory() as memory:
        if memory.settings.values[_MODEL_SEARCH].origin is not None:
            return
        offer = "let the model search a project's past conversations, with secrets redacted"
        if may_ask and sys.stdin.isatty() and sys.stderr.isatty():
            # A no is stored too, so that the next installation does not ask again.
            memory.settings.set(_MODEL_SEARCH, agrees(f"Also {offer}?"))
        else:
            tell(f"To {offer}: earmark config {_MODEL_SEARCH} true")
