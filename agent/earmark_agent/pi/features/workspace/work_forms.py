"""`/plan`, `/decision`, `/progress` and `/graph`."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from earmark.arguments import DEFAULT_DEPTH, RELATIONS
from earmark.errors import Refused
from earmark.item import Item
from earmark.kinds import PROJECT_KINDS
from earmark.memory import Memory
from earmark.present import describe
from earmark.text import preview
from earmark.text.grammar import list_items, without_title_mark
from earmark_agent.pi.features.workspace.grammar import Form

_NAME_AND_REST = r'(?s)(?:"(?P<quoted>[^"]+)"|(?P<word>\S*))\s*(?P<rest>.*)'
_PROGRESS_WORDS = ("done", "started", "verified", "blocked", "failed")


class WorkForms:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._plans = memory.plans

    def by_command(self) -> dict[str, Sequence[Form]]:
        nodes = self._recent(*PROJECT_KINDS)
        return {
            "plan": self._plan_forms(),
            "decision": [
                Form("[summary...]", "record a decision, or list them", self._decide),
                self._deletion("delete", "decision"),
            ],
            "progress": [
                Form(
                    "[status] [description...]",
                    "record progress, or list it",
                    self._progress,
                    [_PROGRESS_WORDS],
                ),
                self._deletion("delete", "progress"),
            ],
            "graph": [
                Form("<id> [depth]", "show an item's links", self._graph, [nodes]),
                Form(
                    "link <from> <relation> <to> [note...]",
                    "link two items",
                    self._link,
                    [nodes, RELATIONS, nodes],
                ),
                self._deletion("delete-link", "link"),
                Form(
                    "delete-item <type> <id> [reason...]",
                    "move an item to the trash",
                    self._delete,
                    [PROJECT_KINDS, nodes],
                ),
            ],
        }

    def _plan_forms(self) -> list[Form]:
        plans, tasks = [self._recent("plan")], [self._open_tasks]

        def setting(kind: str, status: str) -> Callable[..., str]:
            return partial(self._set, kind, status)

        return [
            Form("", "show the active plan", self._show),
            Form("list [all]", "list open plans; `all` adds finished ones", self._list, [("all",)]),
            Form("new <title...>", "start a plan; each further line is a task", self._new),
            Form("add <task...>", "add a task to the active plan, or one for each line", self._add),
            Form("activate <plan...>", "make a plan the active one", setting("plan", "active"), plans),
            Form(
                "close [plan...]",
                "complete a plan; by default the active one",
                setting("plan", "closed"),
                plans,
            ),
            Form("cancel <id> [reason...]", "abandon a plan", setting("plan", "cancelled"), plans),
            Form(
                "next [plan-id]",
                "the next task to work on",
                lambda id_="": describe.next_step(self._plans.get(id_)),
                plans,
            ),
            Form("resume [plan-id]", "a plan's state, and where to carry on", self._show, plans),
            Form(
                "start [task...]",
                "begin a task: by number, words or id; by default the next",
                setting("task", "in_progress"),
                tasks,
            ),
            Form("done [task...]", "complete a task, named in the same way", setting("task", "done"), tasks),
            Form(
                "block <id> <reason...>",
                'block a task: by number, "words" or id',
                setting("task", "blocked"),
                tasks,
            ),
            Form("cancel-task [id] [reason...]", "cancel a task", setting("task", "cancelled"), tasks),
            Form(
                "reopen <task...>",
                "make a task pending again",
                setting("task", "pending"),
                [self._recent("task")],
            ),
        ]

    def _deletion(self, word: str, kind: str) -> Form:
        return Form(
            f"{word} <id> [reason...]",
            "move it to the trash",
            partial(self._delete, kind),
            [self._recent(kind)],
        )

    def _recent(self, *kinds: str) -> Callable[[], list[Item]]:
        return lambda: self._memory.records.listed(*kinds, limit=500)

    def _open_tasks(self) -> list[Item]:
        return [task for plan in self._plans.listed() for task in plan.open_tasks]

    def _show(self, id_: str = "") -> str:
        plan = self._plans.get(id_) if id_ else self._plans.active()
        if plan is None:
            return "No plan is active. /plan new <title> starts one, and /plan list shows the open ones."
        return describe.plan_with(plan, plan.tasks)

    def _list(self, extent: str = "") -> str:
        if extent.lower() not in ("", "all"):
            raise Refused("Usage: /plan list [all]")
        return describe.plan_lines(self._plans.listed(finished_too=bool(extent)))

    def _new(self, text: str) -> str:
        title, *tasks = list_items(without_title_mark(text))
        plan = self._plans.create(title, tasks)
        return describe.plan_with(plan, plan.tasks)

    def _add(self, text: str) -> str:
        return "\n".join(f"Added {describe.line(task)}" for task in self._plans.add_tasks(list_items(text)))

    def _set(self, kind: str, status: str, *arguments: str) -> str:
        named = re.fullmatch(_NAME_AND_REST, " ".join(arguments))
        assert named
        item = self._plans.set_status(kind, status, named["quoted"] or named["word"] or "", named["rest"])
        plan = self._plans.of(item)
        return describe.status_change(item, plan) if plan else describe.line(item)

    def _decide(self, summary: str = "") -> str:
        records = self._memory.records
        if summary in ("", "list"):
            return describe.newest_lines(
                records.listed("decision"), "No decisions yet. Usage: /decision <summary>"
            )
        [decision] = self._memory.writing.add("decision", summary)
        return "\n".join([f"Recorded {describe.line(decision)}", *self._memory.notes.take_notices()])

    def _progress(self, status: str = "", description: str = "") -> str:
        records, usage = self._memory.records, "Usage: /progress <status> <description>"
        if status in ("", "list") and not description:
            return describe.newest_lines(records.listed("progress"), f"No progress yet. {usage}")
        if not description:
            raise Refused(usage)
        return f"Recorded {describe.line(records.report_progress(status, description))}"

    def _graph(self, id_: str, depth: str = str(DEFAULT_DEPTH)) -> str:
        if not (depth.isdecimal() and len(depth) < 5):
            raise Refused(f"The depth must be a number, not {preview(depth, 40)!r}.")
        return describe.tree(self._memory.links.tree(self._memory.lookup.item(id_), int(depth)))

    def _link(self, source_id: str, relation: str, target_id: str, note: str = "") -> str:
        source, target = map(self._memory.lookup.item, (source_id, target_id))
        return f"Recorded {describe.line(self._memory.links.link(source, target, relation, note))}"

    def _delete(self, kind: str, id_: str, reason: str = "") -> str:
        if kind.lower() not in (*PROJECT_KINDS, "link"):
            raise Refused(
                f"There is no type {preview(kind, 40)!r}. The types are: {', '.join(PROJECT_KINDS)}."
            )
        item = self._memory.lookup.item(id_, kind.lower())
        self._memory.removal.forget(item, reason)
        return describe.forgotten(item)
