"""A session as an agent's hooks see it: a new process for each event, and no view of the conversation."""

import contextlib
import mmap
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from earmark.backend import Backend
from earmark.context.block import Block, Weigh, joined
from earmark.context.session import AgentSession
from earmark.context.session_files import SessionFiles
from earmark.cues import Cues
from earmark.errors import EarmarkError
from earmark.tool_call import ToolCall

# Given a transcript, the offset at which it is new and the next prompt: the ids of the prompts that were taken back.
TakenBack = Callable[[mmap.mmap, int, str], set[str]]

# In place of a record's id, among what came with a prompt.
_BRIEFING = "briefing"
_END_BYTES = 256


class _State(NamedTuple):
    """What one hook leaves for the next."""

    # The version of each record that the model has been told, by id.
    seen: dict[str, str]
    # The ids in the briefing, and its size. None until there has been one.
    briefed: list[str] | None = None
    briefing_size: int = 0
    is_opening: bool = True
    # The characters that were recalled with the latest prompt and its tool calls.
    spent: int = 0

    def with_briefing(self, briefing: Block) -> "_State":
        return self._replace(
            seen=self.seen | briefing.versions,
            briefed=[*(self.briefed or ()), *briefing.versions],
            briefing_size=max(self.briefing_size, len(briefing.text)),
        )


class HookSession:
    """`limit` is the most that the agent takes from one hook, in the units of `weigh`."""

    def __init__(self, backend: Backend, limit: int, weigh: Weigh = len) -> None:
        live = backend.session
        assert live is not None
        self._backend = backend
        self._live = live
        self._session = AgentSession(backend, limit, weigh)
        self._key = live.agent, live.id
        self._files = SessionFiles(backend.paths.cache / "told")

    def start(self, source: str) -> str:
        """The briefing, unless a resumed conversation already holds it."""
        self._session.start()
        self._files.drop_old()
        state = self._load() if source == "resume" else _State({})
        briefing = self._session.briefing(state.seen)
        self._save(state.with_briefing(briefing)._replace(is_opening=source in ("startup", "clear")))
        # A fork starts with its parent's conversation, briefing included.
        return "" if source == "fork" else briefing.text

    def prompt(self, text: str, prompt_id: str = "") -> str:
        """What bears on the prompt, after the briefing if the model lacks one. Often nothing."""
        state = self._load()
        briefed = None if state.briefed is None else {id_: state.seen.get(id_, "") for id_ in state.briefed}
        turn = self._session.turn(
            text,
            briefed=briefed,
            briefing_size=state.briefing_size,
            recalled=state.seen,
            is_opening=state.is_opening,
            can_rebrief=False,
        )
        if turn.briefing is not None:
            state = state.with_briefing(turn.briefing)
        still_briefed = [id_ for id_ in state.briefed or () if id_ not in turn.withdrawn]
        seen, spent = state.seen | turn.recall.versions, len(turn.recall.text)
        self._save(_State(seen, still_briefed, state.briefing_size, is_opening=False, spent=spent))
        carried = list(turn.recall.versions)
        if turn.briefing is not None:
            carried.append(_BRIEFING)
        if prompt_id and carried:
            self._save_carried(self._carried()[0] | {prompt_id: carried})
        return joined(turn.briefing or Block(), turn.recall)

    def called(self, call: ToolCall, cues: Cues, prompt_id: str = "") -> str:
        """The records that cite a file which was read, or the lesson about the call's mistake. Often nothing."""
        from earmark.context import cue_lists

        given = cue_lists.given_by_records(self._backend, cues, call)
        if not given:
            return ""
        with cue_lists.answering(self._backend, cues, given, told=self._files.path(*self._key)):
            state = self._load()
            recall = self._session.at_call(call, state.seen, spent=state.briefing_size + state.spent)
            seen, spent = state.seen | recall.versions, state.spent + len(recall.text)
            self._save(state._replace(seen=seen, spent=spent))
            if prompt_id and recall.entries:
                self._add_carried(prompt_id, list(recall.versions))
        return recall.text

    def list_cues(self, cues: Cues) -> None:
        """So that the first tool call need not. A failure must not cost the model its briefing."""
        from earmark.context import cue_lists

        with contextlib.suppress(EarmarkError, OSError):
            cue_lists.renew(self._backend, cues)

    def forget_taken_back(self, taken_back: TakenBack, next_prompt: str) -> None:
        """What came with a prompt goes with it, so the model may be told again."""
        carried, since = self._carried()
        if not carried:
            return
        with self._transcript() as log:
            prompt_ids = set() if log is None else taken_back(log, since, next_prompt)
        lost = {id_ for prompt_id in prompt_ids for id_ in carried.pop(prompt_id, ())}
        self._save_carried(carried)
        state = self._load()
        if _BRIEFING in lost:
            self.compacted()
        elif lost:
            seen = {id_: version for id_, version in state.seen.items() if id_ not in lost}
            self._save(state._replace(seen=seen))

    def compacted(self) -> None:
        """For an agent that starts no session after compacting: the next prompt brings the briefing."""
        self._save(_State({}, is_opening=False))

    def end(self) -> None:
        # Also here, for an agent that announces no start.
        self._files.drop_old()
        try:
            self._session.end()
        finally:
            # The transcript may expire before anything is next indexed.
            if self._live.file and self._backend.settings["history.keepExpired"]:
                from earmark.search.keeping import keep_now  # It loads the readers.

                with contextlib.suppress(FileNotFoundError):
                    keep_now(self._backend, self._live.agent, self._live.file)

    def has_lost_context(self, marks: Sequence[bytes]) -> bool:
        """Whether, since the last hook asked, the agent has written one of these or taken lines away."""
        key = f"{self._live.agent}-log", self._live.id
        with self._transcript() as log:
            if log is None:
                # An agent may begin the file only after the first prompt, and compact within that turn.
                self._files.put(*key, size=0, end=None)
                return False
            stored = self._files.get(*key)
            self._files.put(*key, size=len(log), end=_checksum(log, len(log)))
            before = stored.get("size")
            if not isinstance(before, int):
                return False
            # A transcript that is one JSON document is rewritten all the time.
            is_log = str(self._live.file).endswith(".jsonl")
            was_cut = is_log and stored.get("end") not in (None, _checksum(log, before))
            return was_cut or any(log.find(mark, before) >= 0 for mark in marks)

    @contextlib.contextmanager
    def _transcript(self) -> Iterator[mmap.mmap | None]:
        path = self._live.file
        if path and os.path.isfile(path) and os.path.getsize(path):
            with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
                yield log
        else:
            yield None

    def _carried(self) -> tuple[dict[str, list[str]], int]:
        """The ids that came with each prompt, and the transcript's size when that was last looked at."""
        match self._files.get(f"{self._live.agent}-prompts", self._live.id):
            case {"carried": dict() as carried, "size": int() as size}:
                return carried, size
        return {}, 0

    def _save_carried(self, carried: dict[str, list[str]]) -> None:
        with self._transcript() as log:
            size = 0 if log is None else len(log)
        self._files.put(f"{self._live.agent}-prompts", self._live.id, carried=carried, size=size)

    def _add_carried(self, prompt_id: str, ids: list[str]) -> None:
        """Within a turn, whose part of the transcript the next prompt has yet to look at."""
        carried, size = self._carried()
        carried[prompt_id] = [*carried.get(prompt_id, ()), *ids]
        self._files.put(f"{self._live.agent}-prompts", self._live.id, carried=carried, size=size)

    def _load(self) -> _State:
        stored = self._files.get(*self._key).get("heard")
        match stored:
            case [dict(), list() | None, int(), bool()] | [dict(), list() | None, int(), bool(), int()]:
                return _State(*stored)
        return _State({})

    def _save(self, state: _State) -> None:
        if state != self._load():
            self._files.put(*self._key, heard=state)


def _checksum(log: mmap.mmap, end: int) -> int:
    return zlib.crc32(log[max(end - _END_BYTES, 0) : end])
