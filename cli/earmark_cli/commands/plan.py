"""`plan` and `task`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from earmark.errors import NotFound
from earmark.memory import Memory
from earmark.present import describe
from earmark_cli.console import print_items, print_json, print_result, print_text
from earmark_cli.subcommands import ID_HELP, Actions, print_item, print_list, print_rows, runs

if TYPE_CHECKING:
    from earmark.memory import Plan

_PLAN_HELP = "a plan's id; by default the active plan"
_NAMES = {"plan": "its id or its words", "task": "its id, its number in the active plan, or its words"}
_DEFAULTS = {"plan": "by default the active plan", "task": "by default the next task"}
_STATUS_ACTIONS = {
    "plan": (
        ("activate", "active", "make a plan the active one"),
        ("close", "closed", "complete a plan"),
        ("cancel", "cancelled", "abandon a plan"),
    ),
    "task": (
        ("start", "in_progress", "begin a task"),
        ("done", "done", "complete a task"),
        ("block", "blocked", "block a task, with the reason"),
        ("cancel", "cancelled", "cancel a task"),
        ("reopen", "pending", "make a task pending again"),
    ),
}


def configure_plan(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    runs(parser, _show, plan="")
    for name, summary, action in (
        ("show", "show a plan (the default)", _show),
        ("next", "print the next task", _next),
    ):
        actions.add(name, summary, action).add_argument(
            "plan", nargs="?", default="", metavar="ID", help=_PLAN_HELP
        )
    listing = actions.add("list", "list the open plans", _list)
    listing.add_argument("--all", action="store_true", help="finished ones too")
    new = actions.add("new", "start a plan, which becomes the active one", _new)
    new.add_argument("title", metavar="TITLE")
    new.add_argument("tasks", nargs="*", metavar="TASK")
    new.add_argument("--goal", default="", help="what it is for")
    _add_status_actions(actions, "plan")


def configure_task(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    runs(parser, _tasks, plan="")
    listing = actions.add("list", "list a plan's tasks (the default)", _tasks)
    add = actions.add("add", "add tasks, one for each argument", _add)
    add.add_argument("tasks", nargs="+", metavar="TASK")
    for action in (listing, add):
        action.add_argument("--plan", default="", metavar="ID", help=_PLAN_HELP)
    _add_status_actions(actions, "task")
    move = actions.add("move", "move a task within its plan", _move)
    move.add_argument("id", metavar="ID", help=ID_HELP)
    move.add_argument("places", type=int, metavar="PLACES", help="how far down; negative moves it up")


def _add_status_actions(actions: Actions, kind: str) -> None:
    for name, status, summary in _STATUS_ACTIONS[kind]:
        action = actions.add(name, summary, _set_status, kind=kind, status=status)
        if status in ("active", "blocked", "pending"):
            action.add_argument("id", metavar="ID", help=_NAMES[kind])
        else:
            action.add_argument(
                "id", nargs="?", default="", metavar="ID", help=f"{_NAMES[kind]}; {_DEFAULTS[kind]}"
            )
        action.add_argument("reason", nargs="+" if status == "blocked" else "*", default=[], metavar="REASON")


def _show(memory: Memory, arguments: Namespace) -> None:
    _print_plan(memory.plans.get(arguments.plan), arguments)


def _new(memory: Memory, arguments: Namespace) -> None:
    plan = memory.plans.create(f"{arguments.title}\n{arguments.goal}", arguments.tasks)
    _print_plan(plan, arguments)


def _next(memory: Memory, arguments: Namespace) -> None:
    plan = memory.plans.get(arguments.plan)
    if plan.next_task is None:
        raise NotFound(describe.next_step(plan))
    print_item(plan.next_task, arguments)


def _list(memory: Memory, arguments: Namespace) -> int | None:
    plans = memory.plans.listed(finished_too=arguments.all)
    return print_rows(arguments, describe.plan_lines(plans), [plan.to_json() for plan in plans])


def _tasks(memory: Memory, arguments: Namespace) -> int | None:
    return print_list(memory.plans.get(arguments.plan).tasks, arguments, "The plan has no tasks yet.")


def _add(memory: Memory, arguments: Namespace) -> None:
    print_items(memory.plans.add_tasks(arguments.tasks, arguments.plan), as_json=arguments.json)


def _set_status(memory: Memory, arguments: Namespace) -> None:
    item = memory.plans.set_status(arguments.kind, arguments.status, arguments.id, " ".join(arguments.reason))
    if arguments.json:
        print_json(item.to_json())
    elif plan := memory.plans.of(item):
        print_text(describe.status_change(item, plan))
    else:
        print_items([item])


def _move(memory: Memory, arguments: Namespace) -> None:
    moved = memory.records.move(memory.lookup.item(arguments.id, "task", "todo"), arguments.places)
    if plan := memory.plans.of(moved):
        _print_plan(plan, arguments)
    else:
        print_item(moved, arguments)


def _print_plan(plan: "Plan", arguments: Namespace) -> None:
    print_result(arguments, describe.plan_with(plan, plan.tasks), plan.to_json())
