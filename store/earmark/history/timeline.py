"""What happened in one conversation, as a reader comes upon it. The rules that all agents share are here."""

import os
from collections.abc import Callable, Container, Iterable
from typing import Any, Literal, NamedTuple

from earmark.history import diffs
from earmark.history.commands import cut, error_in, purpose_of, runs_earmark, status_of
from earmark.history.model import (
    COMMAND_SUFFIX,
    PLAN_PREFIX,
    QUESTION_SUFFIX,
    RESPONSE_SUFFIX,
    Action,
    Conversation,
    Extras,
    Message,
    Part,
    Reading,
    Released,
    Step,
)
from earmark.history.records import Record, absolute, first_string, mapping, sequence, string
from earmark.history.shell_writes import here_documents
from earmark.item import derived_id, without_our_text
from earmark.text.clean import is_blank, without_colours

MOST_ACTION_CHARACTERS = 4000
# A longer text is worth finding, even if a tool call follows it.
_MOST_NARRATION_CHARACTERS = 600

# What a tool is for; None for those that leave nothing to find.
Tool = Literal["command", "edit", "question", "plan", "steps"] | None
# Given a role and a text as the first release read them: who really spoke, and what, which may be nothing.
Unwrap = Callable[[str, str], tuple[str, str]]
# Given the node of an `At`.
IsAbandoned = Callable[[Any], bool]


class At(NamedTuple):
    """When and where something happened."""

    # The reader's name for its record, by which the reader later tells what was abandoned.
    node: Any
    time: int
    cwd: str | None = None
    branch: str | None = None
    by_subagent: bool = False

    def within(self, folder: str) -> "At":
        """For a call that may name a directory to run in."""
        if not folder or folder == self.cwd:
            return self
        return self._replace(cwd=absolute(folder, self.cwd))


class Said(NamedTuple):
    """Where the first release read a message, these are exactly as it read them, wrappers and all."""

    at: At
    role: str
    text: str


class Call(NamedTuple):
    at: At
    entry: str
    tool: Tool
    arguments: Record


def plan_entry(plan: str) -> str:
    return PLAN_PREFIX + derived_id(plan)


class Timeline:
    """`wanted` are the entries of the actions whose whole output or diff is asked for."""

    def __init__(self, wanted: Container[str] = ()) -> None:
        self.said: dict[str, Said] = {}
        # By the entry of their call, with that call's node.
        self.actions: dict[str, tuple[Any, list[Action]]] = {}
        # The calls without a result, by the agent's id for them.
        self.waiting: dict[str, Call] = {}
        self.skipped = 0
        # The assistant's latest message, while a tool call may yet follow it.
        self.open_reply: str | None = None
        # The agent's own list of things to do, by its id for each.
        self.steps: dict[str, Step] = {}
        self._steps_time: int | None = None
        self.is_scripted = False
        self._summaries: list[tuple[str, Said]] = []
        self._bare_commands: list[Said] = []
        self._committing: dict[str, tuple[str, str]] = {}
        self._narration: set[str] = set()
        self._wanted = wanted
        self._whole: dict[str, str] = {}

    def say(self, at: At, entry: str, role: str, text: str) -> None:
        if not is_blank(text):
            self.said[entry] = Said(at, role, text)
            self.open_reply = entry if role == "assistant" else None

    def command(self, at: At, text: str) -> None:
        """A slash command that the model answered. Without arguments it holds nothing to search for."""
        if " " in text:
            self.say(at, f"{at.node}{COMMAND_SUFFIX}", "user", text)
        else:
            self._bare_commands.append(Said(at, "user", text))

    def propose(self, at: At, entry: str, text: str) -> None:
        """A plan or a question, which the assistant puts to the person."""
        self.say(at, entry, "assistant", text)
        self.open_reply = None

    def respond(self, at: At, call: str, answers: Iterable[object]) -> None:
        """What the person answered to a call, which is theirs in a subagent's conversation too."""
        text = "\n".join(dict.fromkeys(answer.strip() for answer in filter(None, map(string, answers))))
        self.say(at._replace(by_subagent=False), call + RESPONSE_SUFFIX, "user", text)

    def sum_up(self, at: At, text: str, purpose: Literal["summary", "recap"] = "summary") -> None:
        """The agent's account of what went before, which is no message."""
        if not is_blank(text):
            self._summaries.append((purpose, Said(at, "assistant", text.strip())))

    def narrate(self) -> None:
        """A tool call follows the latest reply."""
        if self.open_reply is not None:
            self._narration.add(self.open_reply)
            self.open_reply = None

    def call(self, id_: str, call: Call) -> None:
        self.narrate()
        self.waiting[id_] = call
        if call.tool in ("command", "edit"):
            self.actions[call.entry] = (call.at.node, [])
        elif call.tool == "question":
            asked = (
                string(mapping(each).get("question")) for each in sequence(call.arguments.get("questions"))
            )
            self.propose(call.at, call.entry + QUESTION_SUFFIX, "\n".join(filter(None, asked)))
        elif call.tool == "steps":
            self._steps_time = call.at.time
            self._list_steps(call.arguments.get("todos", call.arguments.get("plan")))

    def answered(self, id_: object) -> Call | None:
        """The call to which a result belongs."""
        call = self.waiting.pop(id_, None) if isinstance(id_, str) else None
        if call is None:
            self.skipped += 1
        return call

    def begin_turn(self) -> None:
        """No result comes for a call of an earlier turn."""
        self._list_unfinished()
        self.skipped += sum(call.tool is not None for call in self.waiting.values())
        self.waiting.clear()

    def clear(self) -> None:
        """Forgets all that has happened so far."""
        for held in (self.said, self.actions, self.waiting):
            held.clear()

    def ran(self, call: Call, exit_code: int | None, output: str) -> None:
        """`exit_code` is None for a command that was refused, was cancelled or has not ended."""
        command = string(call.arguments.get("command"))
        if command is None or (purpose := purpose_of(command)) == "earmark":
            return
        if runs_earmark(command):
            # Nothing tells our part of the output from the rest.
            output = ""
        # Some agents keep what a hook has added inside the result.
        output = without_our_text(output)
        at, only_looks = call.at, purpose == "looks"
        status = status_of(command, exit_code, output, only_looks=only_looks)
        action = Action(
            entry=call.entry,
            kind="command",
            time=at.time,
            subject=cut(command.strip(), MOST_ACTION_CHARACTERS),
            excerpt=error_in(output) if status == "failed" else "",
            status=status,
            cwd=at.cwd,
            branch=at.branch,
            only_looks=only_looks,
            by_subagent=at.by_subagent,
            is_cut=len(command.strip()) > MOST_ACTION_CHARACTERS,
        )
        written = here_documents(command, at.cwd) if exit_code is not None else ()
        self.actions[call.entry] = (at.node, [action, *self._edits(call, written)])
        if "commit" in command and not only_looks:
            self._committing[call.entry] = (command, output)
        if call.entry in self._wanted:
            self._whole[call.entry] = output

    def edited(self, call: Call, changes: Iterable[tuple[str, str]]) -> None:
        """Each file that a call did change, with the hunks of its diff."""
        self.actions[call.entry] = (call.at.node, self._edits(call, changes))

    def _edits(self, call: Call, changes: Iterable[tuple[str, str]]) -> list[Action]:
        at, actions = call.at, []
        # An event and a patch name the same files in different ways, and must give them the same entries.
        ordered = sorted(changes, key=lambda change: os.path.basename(change[0]))
        for number, (named, hunks) in enumerate(ordered):
            if not named or "://" in named:
                continue
            path = absolute(named, at.cwd)
            entry = f"{call.entry}#{number}"
            added = without_our_text("\n".join(diffs.added_lines(hunks)))
            actions.append(
                Action(
                    entry=entry,
                    kind="edit",
                    time=at.time,
                    subject=path,
                    excerpt=cut(added, MOST_ACTION_CHARACTERS),
                    cwd=at.cwd,
                    branch=at.branch,
                    by_subagent=at.by_subagent,
                )
            )
            if entry in self._wanted:
                self._whole[entry] = diffs.unified(path, hunks)
        return actions

    def reading(
        self,
        conversation: Conversation,
        unwrap: Unwrap = lambda role, text: (role, text),
        is_abandoned: IsAbandoned = lambda node: False,
    ) -> Reading:
        self._list_unfinished()
        actions = []
        for node, done in self.actions.values():
            if is_abandoned(node):
                done = [action._replace(abandoned=True) for action in done]
            actions += done
        messages = self.messages(unwrap, is_abandoned)
        summaries = {
            purpose: Message(purpose, role, at.time, text, cwd=at.cwd)
            for purpose, (at, role, text) in self._summaries
            if not is_abandoned(at.node)
        }
        extras = Extras(
            summary=summaries.get("summary"),
            recap=summaries.get("recap"),
            steps=list(self.steps.values()),
            steps_time=self._steps_time,
            committing=self._committing,
            bare_commands=[
                Message(f"{at.node}{COMMAND_SUFFIX}", role, at.time, text, cwd=at.cwd)
                for at, role, text in self._bare_commands
                if not is_abandoned(at.node)
            ],
            is_scripted=self.is_scripted,
        )
        return Reading(
            conversation, messages, actions=actions, skipped=self.skipped, whole=self._whole, extras=extras
        )

    def messages(self, unwrap: Unwrap, is_abandoned: IsAbandoned = lambda node: False) -> list[Message]:
        messages = []
        for entry, (at, first_role, first_text) in self.said.items():
            role, text = unwrap(first_role, first_text)
            text = without_colours(text)
            if is_blank(text):
                continue
            # A subagent's prompts come from the assistant that started it.
            if at.by_subagent:
                role = first_role = "assistant"
            is_as_released = role == first_role and text == first_text
            message = Message(
                entry=entry,
                role=role,
                time=at.time,
                text=text,
                abandoned=is_abandoned(at.node),
                cwd=at.cwd,
                branch=at.branch,
                part="subagent" if at.by_subagent else self._part(entry, role, text),
                released=None if is_as_released else Released(first_role, at.time, first_text),
            )
            messages.append(message)
        return messages

    def _part(self, entry: str, role: str, text: str) -> Part:
        if role == "user":
            return "prompt"
        if entry in self._narration and len(text) <= _MOST_NARRATION_CHARACTERS:
            return "narration"
        return "answer"

    def _list_steps(self, listed: object) -> None:
        if isinstance(listed, list):
            self.steps = {
                str(number): Step(
                    first_string(step, "content", "step", "description"), first_string(step, "status")
                )
                for number, step in enumerate(map(mapping, listed))
            }

    def _list_unfinished(self) -> None:
        for call in self.waiting.values():
            if call.tool == "command" and call.entry in self.actions:
                self.ran(call, None, "")
