"""A session as an agent's hooks see it: a new process for each event, and no view of the conversation."""

import contextlib
import mmap
import os
from typing import NamedTuple

from earmark.backend import Backend
from earmark.context.block import Block, Weigh, joined
from earmark.context.session import AgentSession
from earmark.context.session_files import SessionFiles


class _State(NamedTuple):
    """What one hook leaves for the next."""

    # The version of each record that the model has been told, by id.
    seen: dict[str, str]
    # The ids in the briefing, and its size. None until there has been one.
    briefed: list[str] | None = None
    briefing_size: int = 0
    is_opening: bool = True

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

    def prompt(self, text: str) -> str:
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
        self._save(
            _State(state.seen | turn.recall.versions, still_briefed, state.briefing_size, is_opening=False)
        )
        return joined(turn.briefing or Block(), turn.recall)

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

    def has_transcript_gained(self, mark: bytes) -> bool:
        """Whether the agent has written these bytes since the last hook asked."""
        transcript = self._live.file
        if not (transcript and os.path.isfile(transcript) and os.path.getsize(transcript)):
            return False
        key = f"{self._live.agent}-log", self._live.id
        before = self._files.get(*key).get("size")
        with open(transcript, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
            self._files.put(*key, size=len(log))
            return isinstance(before, int) and log.find(mark, before) >= 0

    def _load(self) -> _State:
        stored = self._files.get(*self._key).get("heard")
        match stored:
            case [dict(), list() | None, int(), bool()]:
                return _State(*stored)
        return _State({})

    def _save(self, state: _State) -> None:
        if state != self._load():
            self._files.put(*self._key, heard=state)
