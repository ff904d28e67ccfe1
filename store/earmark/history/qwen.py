"""Qwen Code's transcripts: a tree of records for each session, and one for each subagent."""

import os
import re
from collections.abc import Collection, Container, Iterator

from earmark.history import diffs
from earmark.history.agents import LAYOUTS
from earmark.history.discovery import LayoutReader, file_stem, find_files
from earmark.history.gemini_tools import shell_outcome
from earmark.history.growing import GrowingTimeline
from earmark.history.jsonl import Lines, fields, read_lines
from earmark.history.model import Agent, Conversation, Reading
from earmark.history.records import (
    Record,
    directory,
    first_string,
    mapping,
    moment,
    parse_object,
    sequence,
    string,
)
from earmark.history.timeline import At, Call, Tool
from earmark.history.tree import Tree
from earmark.history.wrappers import qwen_prompt

_NAME = "qwen"
_LAYOUT = LAYOUTS[_NAME]
_RECORD = fields(
    "type subtype uuid parentUuid timestamp cwd gitBranch provenance message toolCallResult",
    systemPayload=fields(
        "displayText customTitle compressedHistory rawCommand sentToModel outputHistoryItems"
    ),
)
_TOOLS: dict[str, Tool] = {
    "run_shell_command": "command",
    "edit": "edit",
    "replace": "edit",
    "write_file": "edit",
    "notebook_edit": "edit",
    "ask_user_question": "question",
    "exit_plan_mode": "plan",
    "todo_write": "steps",
}
# The subtypes of the user's records that a person made.
_TYPED = (None, "mid_turn_user_message", "realtime_message")
# The provenances of those that it makes itself.
_AUTOMATIC = ("system", "goal_control", "goal_runtime", "tool_result", "assistant_output")
_AFTER_SUMMARY = "Resume the prior task using the summary above"
# What our hook added to a tool's result, which Qwen Code escapes.
_ESCAPED_BLOCK = re.compile(r"(?s)\n+&lt;memory(?:&gt;| ).*&lt;/memory&gt;\s*\Z")


class QwenReader(LayoutReader):
    agent = _NAME
    layout = _LAYOUT

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        if key.endswith(".ledger.jsonl"):
            return Reading(None)
        return read_lines(key, cursor, lambda lines: _Session(lines, whole).read())

    def subagent_keys(self, key: str) -> list[str]:
        folder = f"{key.rpartition('/chats/')[0]}/subagents/{file_stem(key)}"
        return [found.key for found in find_files([folder], (".jsonl",), depth=0)]

    def is_of_subagent(self, key: str) -> bool:
        return _is_of_subagent(key)

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["qwen", "--resume", conversation.session.partition("/")[0]]


def _is_of_subagent(path: str) -> bool:
    return os.path.dirname(os.path.dirname(path)).endswith("/subagents")


class _Session:
    def __init__(self, lines: Lines, wanted: Container[str]) -> None:
        self._lines = lines
        self._tree = Tree(lines)
        self._timeline = GrowingTimeline(lines, _calls_in, wanted)
        folder = os.path.basename(os.path.dirname(lines.path))
        self._is_subagent = _is_of_subagent(lines.path)
        session = f"{folder}/{file_stem(lines.path)}" if self._is_subagent else file_stem(lines.path)
        self._conversation = lines.conversation or Conversation(_NAME, session, None)
        self._time: int = lines.state.get("time", lines.modified)
        # The slash command that the next prompt is the expansion of.
        self._command: str | None = None
        self._snapshots: set[object] = set()

    def read(self) -> Reading:
        if self._lines.state.get("has_command"):
            self._lines.start_over()
        for record in self._lines.records(_RECORD):
            self._add(record)
        timeline, tree = self._timeline, self._tree
        reading = timeline.reading(self._conversation, is_abandoned=tree.off_branch(tree.leaf))
        return timeline.resumable(reading, leaf=tree.leaf, time=self._time, has_command=bool(self._command))

    def _add(self, record: Record) -> None:
        tree, kind = self._tree, record.get("type")
        entry = string(record.get("uuid")) or f"line-{self._lines.number}"
        if entry in tree:
            return
        # A title that another process writes may fork the tree too, and abandons nothing.
        tree.add(entry, record.get("parentUuid") if record.get("subtype") == "rewind" else tree.leaf)
        at = self._at(record, entry)
        if kind == "system":
            self._add_notice(at, record.get("subtype"), mapping(record.get("systemPayload")))
        elif kind == "user" and _parts(record):
            self._add_prompt(at, record)
        elif kind == "assistant" and _parts(record):
            self._add_reply(at, record)
        elif kind == "tool_result":
            self._add_results(at, record)
        else:
            self._timeline.skipped += 1

    def _at(self, record: Record, entry: str) -> At:
        known, cwd = self._conversation, directory(record.get("cwd"))
        branch = string(record.get("gitBranch")) or known.branch
        if known.cwd is None or branch != known.branch:
            self._conversation = known._replace(cwd=known.cwd or cwd, branch=branch)
        self._time = moment(record.get("timestamp")) or self._time
        return At(entry, self._time, cwd or known.cwd, branch, self._is_subagent)

    def _add_notice(self, at: At, subtype: object, payload: Record) -> None:
        if subtype == "custom_title":
            self._conversation = self._conversation._replace(name=string(payload.get("customTitle")))
        elif subtype in ("attribution_snapshot", "file_history_snapshot"):
            # Every prompt is followed by the first. Only at a terminal does the second follow that.
            self._snapshots.add(subtype)
            self._timeline.is_scripted = "file_history_snapshot" not in self._snapshots
        elif subtype == "chat_compression":
            self._timeline.sum_up(at, _summary(payload))
        elif subtype == "slash_command" and payload.get("sentToModel") is True:
            self._command = string(payload.get("rawCommand"))
        elif subtype == "slash_command" and payload.get("rawCommand") == "/recap":
            for shown in map(mapping, sequence(payload.get("outputHistoryItems"))):
                self._timeline.sum_up(at, first_string(shown, "text"), "recap")

    def _add_prompt(self, at: At, record: Record) -> None:
        timeline = self._timeline
        timeline.open_reply = None
        if record.get("subtype") not in _TYPED:
            return
        if (provenance := record.get("provenance", "real_user")) != "real_user":
            if provenance not in _AUTOMATIC:
                timeline.skipped += 1
            return
        if self._command is None:
            timeline.say(at, at.node, "user", _typed(record))
        elif len(self._command.split()) > 1:
            timeline.say(at, at.node, "user", self._command)
        self._command = None
        if record.get("subtype") is None:
            timeline.begin_turn()

    def _add_reply(self, at: At, record: Record) -> None:
        timeline = self._timeline
        self._command = None
        timeline.say(at, at.node, "assistant", "".join(_texts(_parts(record))))
        for id_, tool, arguments in _calls_in(record):
            place = at.within(first_string(arguments, "directory"))
            timeline.call(id_, Call(place, f"{id_}@{at.time}", tool, arguments))
            if tool == "plan":
                timeline.plan(at, arguments.get("plan"))

    def _add_results(self, at: At, record: Record) -> None:
        timeline = self._timeline
        shown = mapping(mapping(record.get("toolCallResult")).get("resultDisplay"))
        results = [mapping(part["functionResponse"]) for part in _parts(record) if "functionResponse" in part]
        if not results:
            timeline.skipped += 1
        for result in results:
            call = timeline.answered(result.get("id"))
            if call is None:
                continue
            response = mapping(result.get("response"))
            has_failed = "error" in response
            output = _ESCAPED_BLOCK.sub("", first_string(response, "output", "error")) if call.tool else ""
            if call.tool == "command" and isinstance(shown.get("exitCode"), int):
                timeline.ran(call, shown["exitCode"], first_string(shown, "output"))
            elif call.tool == "command":
                has_run = not (has_failed or call.arguments.get("is_background"))
                timeline.ran(call, *shell_outcome(output, has_run=has_run))
            elif call.tool == "edit" and not has_failed:
                hunks = diffs.hunks_of(first_string(shown, "fileDiff")) or diffs.requested(call.arguments)
                timeline.edited(call, [(diffs.path_in(call.arguments), hunks)])
            elif call.tool == "question":
                answers = (mapping(each).get("answer") for each in sequence(shown.get("answers")))
                timeline.respond(at, call.entry, answers)


def _parts(record: Record) -> list[Record]:
    message = mapping(record.get("message"))
    return [mapping(part) for part in sequence(message.get("parts", message.get("content")))]


def _texts(parts: list[Record]) -> list[str]:
    return [first_string(part, "text") for part in parts if not part.get("thought")]


def _typed(record: Record) -> str:
    displayed = string(mapping(record.get("systemPayload")).get("displayText"))
    return qwen_prompt(displayed, _texts(_parts(record)))


def _summary(payload: Record) -> str:
    """It opens the history that replaces the old one, after the description of the project."""
    for message in sequence(payload.get("compressedHistory")):
        text = "".join(_texts(_parts({"message": message})))
        if _AFTER_SUMMARY in text or "<state_snapshot>" in text:
            return re.sub("</?state_snapshot>", "", text.partition(_AFTER_SUMMARY)[0])
    return ""


def _calls_in(record: Record) -> Iterator[tuple[str, Tool, Record]]:
    for part in _parts(record):
        if call := mapping(part.get("functionCall")):
            name, arguments = call.get("name"), mapping(call.get("args"))
            # The tools that are loaded on demand are called through this one.
            if name == "tool_call":
                name, given = arguments.get("name"), arguments.get("arguments")
                arguments = mapping(given) or parse_object(given)
            yield str(call.get("id")), _TOOLS.get(str(name)), arguments


AGENT = Agent(
    name=_NAME,
    title="Qwen Code",
    home=_LAYOUT.home,
    reader=QwenReader,
    loading=_LAYOUT.loading,
    start_command=lambda prompt, file: ["qwen", "--prompt-interactive", prompt],
    other_variables=_LAYOUT.other_variables,
)
