"""One of Codex's rollout files. It holds most messages twice: as an event, and as the model saw it."""

import re
import sys
from collections.abc import Callable, Container
from typing import NamedTuple

from earmark import clock
from earmark.history import codex_words as words
from earmark.history.codex_tools import CALLS, ENDINGS, OUTPUTS, Tools
from earmark.history.jsonl import Lines, first_record, read_lines
from earmark.history.model import CODEX, Conversation, Reading
from earmark.history.records import Record, directory, first_string, integer, mapping, moment, string, texts
from earmark.history.timeline import At, plan_entry
from earmark.item import derived_id

_SILENT = re.compile(
    rb'\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(?:world_state"|token_usage_record"|'
    rb'compacted","payload":\{"message":""|'
    rb'(?:response_item|event_msg)","payload":\{"type":"(?:(?:reasoning|token_count|task_complete|message","role":"developer)"'
    rb'|exec_command_end","call_id":"([\w-]+)"))'
).match
_RECORD_TYPES = (
    "event_msg",
    "response_item",
    "turn_context",
    "world_state",
    "inter_agent_communication_metadata",
    "token_usage_record",
)
# In messages. The forms of one message lie close together, while a turn can run for hours.
_MAX_PAIRING_DISTANCE = 50


class Thread(NamedTuple):
    """What other files tell of the thread to which a rollout belongs."""

    id: str
    # The first ordinal that a later file undid.
    reverted_from: int | None
    # Whether it was imported from a transcript that is still there.
    has_source: bool
    rollouts_of: Callable[[str], list["Rollout"]]


class _Seen(NamedTuple):
    """A message of the current turn."""

    role: str
    digest: str
    # A letter for each form in which it has come so far.
    forms: str


def read_rollout(path: str, cursor: str, wanted: Container[str], thread: Thread) -> "Rollout":
    return read_lines(path, cursor, lambda lines: Rollout(lines, wanted, thread).read())


def first_reverted_ordinal(path: str) -> int | None:
    """Where a file that continues a reverted thread leaves the earlier ones."""
    base = mapping(mapping(first_record(path).get("payload")).get("history_base"))
    return integer(base.get("end_ordinal_exclusive"))


class Rollout:
    def __init__(self, lines: Lines, wanted: Container[str], thread: Thread) -> None:
        self.reading = Reading(None)
        self._lines = lines
        self._thread = thread
        self._tools = Tools(lines, wanted)
        self._timeline = self._tools.timeline
        self._conversation = lines.conversation or Conversation(CODEX, "", None)
        self._header: Record = {}
        # The entries of the messages proper, without plans, questions and their answers.
        self._spoken: list[str] = []
        # The numbers of the lines that were undone.
        self._undone: list[range] = []
        self._is_importing = False
        self._time: int = lines.state.get("time", lines.modified)
        self._cwd: str | None = lines.state.get("cwd")
        self._branch: str | None = lines.state.get("branch")
        self._commit: str | None = lines.state.get("commit")
        self._is_subagent: bool = lines.state.get("is_subagent", False)
        self._turn = [_Seen(*seen) for seen in lines.state.get("turn", [])]

    def read(self) -> "Rollout":
        state, timeline = self._lines.state, self._timeline
        if state.get("is_all_copied") or state.get("has_source") or self._thread.has_source:
            self._lines.start_over()
        for record in self._lines.records(Record, self._glance):
            self._add(record)
        if not (self._conversation.session or self._spoken):
            self.reading = Reading(None, problem="not a rollout file of Codex")
        elif _is_housekeeping(self._header):
            self._spoken = []
        elif timeline.said or not self._thread.has_source:
            self._drop_repeated_plans()
            copies = self._restore_originals()
            conversation = self._conversation._replace(session=self._conversation.session or self._thread.id)
            reading = timeline.reading(conversation, words.unwrap, self._is_undone)
            parent = (_parent_in(self._header) or "") if self._is_subagent else None
            self.reading = timeline.resumable(
                reading._replace(commit=self._commit, parent=parent),
                time=self._time,
                cwd=self._cwd,
                branch=self._branch,
                commit=self._commit,
                is_subagent=self._is_subagent,
                is_all_copied=copies > 0 and copies == len(self._spoken),
                has_source=self._thread.has_source,
                turn=self._turn,
                **self._tools.state(),
            )
        return self

    def _glance(self, line: bytes) -> Record | None:
        silent = _SILENT(line)
        if silent is None or (silent[1] and self._tools.has_use_for_ending(silent[1].decode())):
            return None
        return {}

    def _add(self, record: Record) -> None:
        # The first releases wrote payloads bare, after a header without a type.
        payload = mapping(record.get("payload", record))
        record_type, kind = record.get("type", "session_meta"), payload.get("type")
        if record_type == "session_meta":
            self._add_header(payload)
        elif kind in CALLS:
            self._tools.add_call(self._at(record), record)
        elif kind in OUTPUTS:
            self._tools.add_output(payload)
        elif speech := words.speech_in(record_type, payload):
            self._add_speech(record, payload, *speech)
        elif record_type == "event_msg":
            self._add_event(record, payload)
        elif record_type == "compacted":
            self._timeline.sum_up(self._at(record), words.summary_in(payload))
        elif record_type in _RECORD_TYPES or payload is record:
            self._note_directory(payload)
        else:
            self._timeline.skipped += 1

    def _add_header(self, header: Record) -> None:
        git = mapping(header.get("git"))
        if not self._conversation.session and string(header.get("id")):
            self._header = header
            self._time = moment(header.get("timestamp")) or self._time
            is_spawned = "subagent" in mapping(header.get("source"))
            self._is_subagent = is_spawned or bool(header.get("parent_thread_id"))
            self._timeline.is_scripted = header.get("source") in ("exec", "mcp")
            self._cwd, self._commit = directory(header.get("cwd")), string(git.get("commit_hash"))
            self._conversation = Conversation(CODEX, header["id"], self._cwd, None, string(git.get("branch")))
        if header.get("id") == self._conversation.session:
            self._branch = string(git.get("branch")) or self._branch

    def _note_directory(self, payload: Record) -> None:
        stated = re.search("<cwd>([^<]*)</cwd>", "".join(texts(payload.get("content"), ("input_text",))))
        self._cwd = directory(stated[1] if stated else payload.get("cwd")) or self._cwd
        if self._conversation.cwd is None:
            self._conversation = self._conversation._replace(cwd=self._cwd)

    def _add_event(self, record: Record, event: Record) -> None:
        kind = event.get("type")
        if kind == "item_completed":
            event = mapping(event.get("item"))
            kind = event.get("type")
        if kind in ENDINGS:
            self._tools.add_ending(self._at(record), event)
        elif kind == "Plan":
            self._add_plan(record, first_string(event, "text").strip())
        elif kind == "task_started":
            self._timeline.open_reply = None
            self._timeline.begin_turn()
            self._is_importing = str(event.get("turn_id")).startswith("external-import-turn-")
        elif kind == "thread_rolled_back":
            self._roll_back(event.get("num_turns"))
        elif kind == "thread_name_updated":
            session = self._conversation.session
            if event.get("thread_id", session) == session:
                self._conversation = self._conversation._replace(name=string(event.get("thread_name")))

    def _add_speech(self, record: Record, payload: Record, form: str, role: str, text: str) -> None:
        if self._is_importing and self._thread.has_source:
            return
        digest = derived_id(text.strip())
        if not self._join_repeat(form, role, text, digest):
            earlier = [] if role == "user" else self._turn[-_MAX_PAIRING_DISTANCE:]
            self._turn = [*earlier, _Seen(role, digest, form)]
            at = self._at(record)
            self._time = at.time
            # A thread's files all count their lines from one, but their ordinals go on.
            self._spoken.append(f"{record.get('ordinal', self._lines.number - 1)}.{self._lines.number}")
            self._timeline.say(at, self._spoken[-1], role, text)
            if mapping(payload.get("item", payload)).get("phase") == "commentary":
                self._timeline.narrate()
        if role == "assistant" and (plan := words.PLAN.search(text)):
            self._add_plan(record, plan[1])

    def _add_plan(self, record: Record, plan: str) -> None:
        """It is written as an item, and again inside the model's message, after any lead-in."""
        self._lines.start_over()
        self._timeline.said.pop(plan_entry(plan), None)
        self._timeline.propose(self._at(record), plan_entry(plan), plan)

    def _drop_repeated_plans(self) -> None:
        """Where no event gave a reply's text, the model's form stands, with the plan in it."""
        said = self._timeline.said
        for entry in self._spoken:
            if said[entry].role == "assistant" and (plan := words.PLAN.search(said[entry].text)):
                said.pop(plan_entry(plan[1]), None)

    def _join_repeat(self, form: str, role: str, text: str, digest: str) -> bool:
        """Whether the turn already has this message in another form. If so, the two become one."""
        # Counted from the end, so that they are places in `_spoken` too.
        lacking = [
            place
            for place, seen in enumerate(self._turn, -len(self._turn))
            if seen.role == role and form not in seen.forms
        ]
        if not lacking:
            return False
        place = next((place for place in lacking if self._turn[place].digest == digest), lacking[-1])
        seen = self._turn[place]
        if seen.digest != digest:
            # The model's form can hold more than the event does, such as citations.
            if -place > len(self._spoken):
                self._lines.start_over()
            earlier = self._timeline.said[self._spoken[place]]
            if seen.forms == words.MODEL and text.strip() in earlier.text:
                self._timeline.said[self._spoken[place]] = earlier._replace(text=text)
                seen = seen._replace(digest=digest)
            elif form != words.MODEL or earlier.text.strip() not in text:
                return False
        self._turn[place] = seen._replace(forms=seen.forms + form)
        return True

    def _at(self, record: Record) -> At:
        number, reverted_from = self._lines.number, self._thread.reverted_from
        if reverted_from is not None and not self._is_undone(number):
            ordinal = record.get("ordinal", number - 1)
            if isinstance(ordinal, int) and ordinal >= reverted_from:
                self._undone.append(range(number, sys.maxsize))
        time = moment(record.get("timestamp")) or self._time
        return At(number, time, self._cwd, self._branch, self._is_subagent)

    def _is_undone(self, number: int) -> bool:
        return any(number in lines for lines in self._undone)

    def _roll_back(self, turns: object) -> None:
        self._lines.start_over()
        self._turn = []
        remaining, first = integer(turns) or 0, self._lines.number
        for entry in reversed(self._spoken):
            said = self._timeline.said[entry]
            if remaining > 0 and not self._is_undone(said.at.node):
                first = said.at.node
                if said.role == "user":
                    remaining -= 1
        self._undone.append(range(first, self._lines.number))

    def _restore_originals(self) -> int:
        """Gives what was copied from a parent its first time, and so its id. Counts the copied messages."""
        header, timeline = self._header, self._timeline
        if not header or header.get("history_base"):
            return 0
        parents = self._thread.rollouts_of(_parent_in(header) or self._thread.id)
        # One iterator for all, since copies keep their order.
        candidates = (parent._timeline.said[entry] for parent in parents for entry in parent._spoken)
        began = moment(header.get("timestamp")) or clock.LATEST
        originals = {}
        for entry in self._spoken:
            copy = timeline.said[entry]
            original = next((said for said in candidates if said.text == copy.text), None)
            if original is None or original.at.time > max(began, copy.at.time):
                break
            originals[entry] = original
        count = len(originals)
        for parent in parents:
            unnumbered = parent._timeline.said.keys() - set(parent._spoken)
            originals |= {entry: parent._timeline.said[entry] for entry in unnumbered & timeline.said.keys()}
            for entry in parent._timeline.actions.keys() & timeline.actions.keys():
                timeline.actions[entry] = (timeline.actions[entry][0], parent._timeline.actions[entry][1])
        for entry, original in originals.items():
            timeline.said[entry] = original._replace(
                at=original.at._replace(node=timeline.said[entry].at.node)
            )
        return count


def _parent_in(header: Record) -> str | None:
    spawn = mapping(mapping(mapping(header.get("source")).get("subagent")).get("thread_spawn"))
    parents = (header.get("forked_from_id"), header.get("parent_thread_id"), spawn.get("parent_thread_id"))
    return next(filter(string, parents), None)


def _is_housekeeping(header: Record) -> bool:
    """Threads in which Codex judges, compacts or memorises another one only repeat it."""
    purpose = mapping(header.get("source")).get("subagent")
    return purpose in ("compact", "memory_consolidation") or mapping(purpose).get("other") == "guardian"
