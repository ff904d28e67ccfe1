"""One of Claude Code's transcripts: a tree of records."""

import os
import re
from collections.abc import Container
from typing import Any

from earmark.history import claude_words as words
from earmark.history.claude_queue import Queue
from earmark.history.claude_tools import add_result, calls_in, typed_in_result
from earmark.history.discovery import file_stem
from earmark.history.growing import GrowingTimeline
from earmark.history.jsonl import Lines, fields, read_lines
from earmark.history.model import CLAUDE, Conversation, Reading
from earmark.history.records import Record, directory, mapping, moment, sequence, string, texts
from earmark.history.timeline import At, Call, Said
from earmark.history.tree import Tree
from earmark.text.clean import is_blank

_INPUT = fields(
    "command file_path notebook_path old_string new_string edits content new_source plan questions"
    " todos subject taskId status"
)
_BLOCK = fields("type text id name tool_use_id content is_error", input=_INPUT)
_DETAILS = fields("structuredPatch answers annotations plan interrupted backgroundTaskId stdout")
_RECORD = fields(
    "type uuid parentUuid sessionId timestamp cwd gitBranch origin userFeedback isSidechain"
    " isMeta isCompactSummary isApiErrorMessage operation content summary leafUuid aiTitle customTitle"
    " subtype entrypoint",
    message=fields("id model stop_reason", content=str | list[_BLOCK]),  # type: ignore[valid-type]
    attachment=fields("type commandMode prompt origin isMeta isCompactSummary"),
    toolUseResult=_DETAILS | str | list[Any] | None,
)

# Records that name a session, with their rank and the field that holds the name.
_TITLES = {"summary": (0, "summary"), "ai-title": (1, "aiTitle"), "custom-title": (2, "customTitle")}
_BOOKKEEPING = frozenset(
    [
        "agent-color",
        "agent-name",
        "agent-setting",
        "api-request",
        "api-request-blob",
        "api-request-route",
        "api-request-shape",
        "atis-latch",
        "attribution-snapshot",
        "frame-link",
        "relocated",
        "result",
        "started",
        "bridge-session",
        "call-started",
        "content-replacement",
        "cost-state",
        "declined-call",
        "file-history-delta",
        "file-history-snapshot",
        "last-prompt",
        "mode",
        "permission-mode",
        "pr-link",
        "progress",
        "prompt_snapshot",
        "system",
        "tag",
        "tools-used",
        "worktree-state",
    ]
)
_SHORT_LINE_BYTES = 4000
_RESULT_ID = re.compile(rb'"content":\[\{"tool_use_id":"([\w-]+)"')
_UUID_AFTER_CONTENT = b']},"uuid":"'


def read_session(path: str, cursor: str, wanted: Container[str], *, is_subagent: bool) -> Reading:
    return read_lines(path, cursor, lambda lines: _Session(lines, wanted, is_subagent).read())


class _Session:
    def __init__(self, lines: Lines, wanted: Container[str], is_subagent: bool) -> None:
        self._lines = lines
        self._tree = Tree(lines)
        self._timeline = GrowingTimeline(lines, calls_in, wanted)
        self._conversation = lines.conversation or Conversation(CLAUDE, "", None)
        self._is_subagent = is_subagent
        self._time: int = lines.state.get("time", lines.modified)
        self._title_rank: int = lines.state.get("title_rank", 0)
        self._has_main_thread: bool = lines.state.get("has_main_thread", False)
        # The model's id of the latest reply, and the entry that holds its text.
        self._reply: list[str] = lines.state.get("reply", [])
        # The end of the active branch. A `!` command or a notice that hangs elsewhere abandons nothing.
        self._last_active: str | None = self._tree.leaf
        self._summaries: list[Record] = []
        # A slash command, which is a prompt only if the model answers it.
        self._command: Said | None = None
        self._queue = Queue(self._timeline)
        # A quick tool's result can be written before its call.
        self._early: dict[str, tuple[Record, Record]] = {}

    def read(self) -> Reading:
        if self._lines.state.get("is_undecided"):
            self._lines.start_over()
        for record in self._lines.records(_RECORD, self._glance):
            self._add(record)
        timeline, tree = self._timeline, self._tree
        if self._is_subagent and next((said.text for said in timeline.said.values()), "") == "Warmup":
            return Reading(None)  # A request that only fills the prompt cache.
        for summary in self._summaries:
            # Those of other sessions are written here too.
            if string(summary.get("leafUuid")) in tree:
                self._add_title(summary)
        timeline.skipped += len(self._early)
        session = self._conversation.session or self._session_id(None)
        is_astray = tree.off_branch(tree.leaf)(self._last_active)
        conversation = self._conversation._replace(session=session)
        return timeline.resumable(
            timeline.reading(conversation, words.unwrap, tree.off_branch(self._last_active)),
            leaf=tree.leaf,
            time=self._time,
            title_rank=self._title_rank,
            has_main_thread=self._has_main_thread,
            reply=self._reply,
            is_undecided=bool(is_astray or self._command or self._early or not self._queue.is_settled),
        )

    def _glance(self, line: bytes) -> Record | None:
        """Most bytes are in what tools read, of which only the place in the tree is needed."""
        result = _RESULT_ID.search(line, 0, 600) if len(line) > _SHORT_LINE_BYTES else None
        if result is None:
            return None
        id_ = result[1].decode()
        call = self._timeline.waiting.get(id_)
        if call is None or call.tool:
            return None
        end = line.find(_UUID_AFTER_CONTENT)
        # A further block may be something that the person said.
        if end < 0 or line.find(b'},{"', 0, end) >= 0 or line.endswith(b'"is_error":true}', 0, end):
            return None
        del self._timeline.waiting[id_]
        uuid = line[end + len(_UUID_AFTER_CONTENT) : end + 100].partition(b'"')[0]
        return {"type": "progress", "uuid": uuid.decode("utf-8", "replace")}

    def _add(self, record: Record) -> None:
        kind = str(record.get("type"))
        uuid = string(record.get("uuid"))
        if kind in _BOOKKEEPING:
            if uuid:
                self._enter(record, uuid, may_rewind=False)
            if kind == "system" and record.get("subtype") == "away_summary":
                self._timeline.sum_up(self._at(record), words.recap_in(record), "recap")
        elif uuid or "message" in record:
            self._add_entry(record, kind, uuid or f"line-{self._lines.number}")
        elif kind == "attachment":
            self._add_prompt(self._at(record), f"line-{self._lines.number}", _queued_prompt(record))
        elif kind == "queue-operation":
            self._queue.change(self._at(record), f"line-{self._lines.number}#queued", record)
        elif kind == "summary" and "leafUuid" in record:
            self._lines.start_over()
            self._summaries.append(record)
        elif kind in _TITLES:
            self._add_title(record)
        else:
            self._timeline.skipped += 1

    def _add_title(self, record: Record) -> None:
        rank, field = _TITLES[record["type"]]
        name = string(record.get(field))
        if name and rank >= self._title_rank:
            self._title_rank = rank
            if name != self._conversation.name:
                self._conversation = self._conversation._replace(name=name)

    def _enter(self, record: Record, entry: str, *, may_rewind: bool) -> bool:
        """Puts the record into the tree, unless it is there already."""
        tree = self._tree
        if entry in tree:
            return False
        tree.add(entry, record.get("parentUuid", tree.leaf) if may_rewind else tree.leaf)
        if self._conversation.cwd is None:
            self._note_place(record)
        return True

    def _add_entry(self, record: Record, kind: str, entry: str) -> None:
        body = mapping(record.get("message"))
        content = body.get("content")
        results = _results_in(content) if kind == "user" else []
        is_prompt = kind == "user" and not results and not record.get("isCompactSummary")
        # Parallel tool calls and compaction fork the tree too, but only a prompt can start from a rewind.
        if not self._enter(record, entry, may_rewind=is_prompt and not self._is_inline_subagent(record)):
            return
        if kind == "assistant":
            self._add_reply(record, entry, body)
        elif kind == "user":
            for block in results:
                self._add_result(record, entry, block)
            if is_prompt:
                self._add_opening(record, "\n".join(texts(content)))
            elif not results:
                self._timeline.sum_up(self._at(record), words.summary_in(content))
            if not results or len(results) < len(sequence(content)):
                self._add_speech(record, entry, "user", words.prompt_in(record, content))
        elif "attachment" in record:
            self._add_speech(record, entry, "user", _queued_prompt(record))
        else:
            self._timeline.skipped += 1

    def _add_result(self, record: Record, entry: str, block: Record) -> None:
        id_ = str(block.get("tool_use_id"))
        if typed := typed_in_result(record, block):
            self._timeline.respond(self._at(record), f"{entry}#{id_}", typed)
        call = self._timeline.waiting.pop(id_, None)
        if call is None:
            self._early[id_] = (record, block)
        elif call.tool:
            add_result(self._timeline, call, record, block)

    def _add_opening(self, record: Record, text: str) -> None:
        """Whatever may start a turn: a prompt, a command or a notice."""
        self._timeline.open_reply = None
        # One that a person has since taken up is theirs.
        self._timeline.is_scripted = str(record.get("entrypoint")).startswith("sdk")
        if text.startswith("<local-command-stdout") and self._command and " " not in self._command.text:
            self._command = None  # Claude Code has answered it itself.
        if record.get("isMeta") or text.startswith("<local-command-"):
            return
        command = words.slash_command(text) if text.lstrip().startswith("<command-") else ""
        self._command = Said(self._at(record), "user", command) if command else None

    def _add_reply(self, record: Record, entry: str, body: Record) -> None:
        timeline = self._timeline
        if record.get("isApiErrorMessage") or body.get("model") == "<synthetic>" or record.get("isMeta"):
            return
        self._last_active = entry
        if self._command:
            timeline.command(self._command.at, self._command.text)
            self._command = None
        if parts := texts(body.get("content")):
            self._add_speech(record, entry, "assistant", "\n".join(parts))
            if body.get("stop_reason") == "tool_use":
                timeline.narrate()
        for id_, tool, arguments in calls_in(record):
            at = self._at(record)
            call = Call(at, f"{id_}@{at.time}", tool, arguments)
            timeline.call(id_, call)
            if tool == "plan":
                timeline.plan(at, arguments.get("plan"))
            if id_ in self._early:
                add_result(timeline, timeline.waiting.pop(id_), *self._early.pop(id_))

    def _add_speech(self, record: Record, entry: str, role: str, text: str) -> None:
        if is_blank(text):
            return
        self._note_place(record)
        at = self._at(record)
        self._has_main_thread |= not record.get("isSidechain")
        self._time, self._last_active = at.time, entry
        reply = string(mapping(record.get("message")).get("id"))
        if reply and self._reply[:1] == [reply]:
            self._continue_reply(text)
            return
        self._reply = [reply, entry] if reply else []
        if role == "assistant":
            self._timeline.say(at, entry, role, text)
            return
        self._add_prompt(at, entry, text)
        if record.get("type") == "user" and not self._is_inline_subagent(record):
            self._queue.begin_turn()
            if not _results_in(record["message"].get("content")):
                self._timeline.begin_turn()
                self._timeline.skipped += len(self._early)
                self._early.clear()

    def _continue_reply(self, text: str) -> None:
        """A reply's lines hold one block each, or each repeats the last with more text."""
        self._lines.start_over()
        begun = self._timeline.said[self._reply[1]]
        whole = text if text.startswith(begun.text) else f"{begun.text}\n{text}"
        self._timeline.said[self._reply[1]] = begun._replace(text=whole)

    def _add_prompt(self, at: At, entry: str, text: str) -> None:
        self._queue.withdraw(text)
        self._timeline.say(at, entry, "user", text)
        self._timeline.respond(at, entry, [words.plan_feedback(text)])

    def _is_inline_subagent(self, record: Record) -> bool:
        """Early releases wrote subagents into the session's own file."""
        return self._has_main_thread and record.get("isSidechain") is True

    def _at(self, record: Record) -> At:
        return At(
            self._tree.leaf,
            moment(record.get("timestamp")) or self._time,
            directory(record.get("cwd")) or self._conversation.cwd,
            string(record.get("gitBranch")) or self._conversation.branch,
            self._is_subagent or self._is_inline_subagent(record),
        )

    def _note_place(self, record: Record) -> None:
        known = self._conversation
        branch = string(record.get("gitBranch")) or known.branch
        if known.cwd is None or branch != known.branch:
            self._conversation = known._replace(
                session=known.session or self._session_id(string(record.get("sessionId"))),
                # The first one: the directory follows the shell's, and a session resumes where it began.
                cwd=known.cwd or directory(record.get("cwd")),
                branch=branch,
            )

    def _session_id(self, recorded: str | None) -> str:
        stem = file_stem(self._lines.path)
        if self._is_subagent:
            folder, is_nested, _ = self._lines.path.rpartition("/subagents/")
            return f"{os.path.basename(folder) if is_nested else recorded or stem}/{stem}"
        # A fork's copied records may still name their first session, but its file is named after its own.
        return stem if len(stem) == 36 and stem.count("-") == 4 else recorded or stem


def _results_in(content: object) -> list[Record]:
    return [
        block for block in sequence(content) if isinstance(block, dict) and block.get("type") == "tool_result"
    ]


def _queued_prompt(record: Record) -> str:
    attachment = mapping(record.get("attachment"))
    if attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
        return words.prompt_in(attachment, attachment.get("prompt"))
    return ""
