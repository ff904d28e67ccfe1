"""A session as an agent's hooks see it: a new process for each event, and no view of the conversation."""

from typing import NamedTuple

from earmark.context.block import Block, Injection, Weigh, make_entry
from earmark.context.injection import Context
from earmark.context.session_files import SessionFiles
from earmark.context.unfinished import expect_handoff
from earmark.history.model import LiveSession
from earmark.item import Item
from earmark.search.engine import Search
from earmark.stores.directory import Stores


class _Heard(NamedTuple):
    """What is in the model's context."""

    # The version of each record, by id.
    seen: dict[str, str]
    # The ids in the briefing and its size; None until there has been one.
    briefed: list[str] | None = None
    spent: int = 0
    is_opening: bool = True


class HookSession:
    """`limit` is the most that the agent takes from one hook, in the units of `weigh`."""

    def __init__(
        self,
        stores: Stores,
        search: Search,
        agent: str,
        session: str,
        transcript: str | None,
        limit: int,
        weigh: Weigh = len,
    ) -> None:
        stores.session = LiveSession(agent, session, file=transcript)
        self._stores = stores
        self._search = search
        self._context = Context(stores, search)
        self._key = agent, session
        self._limit = limit
        self._weigh = weigh
        self._files = SessionFiles(stores.paths.cache / "told")

    def start(self, source: str) -> str:
        """The briefing, unless a resumed conversation already holds it."""
        self._files.drop_old()
        heard = self._load() if source == "resume" else _Heard({})
        heard = heard._replace(is_opening=source in ("startup", "clear"))
        briefing = self._context.briefing(heard.seen, self._limit, self._weigh)
        self._save(_briefed(heard, briefing))
        # A fork starts with its parent's conversation, briefing included.
        return "" if source == "fork" else briefing.text

    def prompt(self, text: str) -> str:
        """What bears on the prompt, after the briefing if the model lacks one. Often nothing."""
        heard, briefing = self._load(), Block()
        if heard.briefed is None:
            briefing = self._context.briefing(heard.seen, self._limit // 2, self._weigh)
            heard = _briefed(heard, briefing)
        briefed = heard.briefed or []
        drift = self._context.drift({id_: heard.seen.get(id_, "") for id_ in briefed})
        # A hook cannot take back what it said, so it says that it no longer holds.
        withdrawals = [make_entry(Item(id_, "note", "Disregard it."), "", "withdrawn") for id_ in drift.gone]
        recall = self._context.recall(
            text,
            heard.seen,
            spent=heard.spent,
            is_opening=heard.is_opening,
            updates=[*drift.corrections, *withdrawals],
            limit=self._limit - self._weigh(briefing.text and briefing.text + "\n\n"),
            weigh=self._weigh,
        )
        still_briefed = [id_ for id_ in briefed if id_ not in drift.gone or id_ not in recall.marks]
        self._save(_Heard(heard.seen | recall.marks, still_briefed, heard.spent, False))
        expect_handoff(self._stores)
        return Injection(briefing, recall, self._context.budget).text

    def compacted(self) -> None:
        """For an agent that starts no session after compacting: the next prompt brings the briefing."""
        self._save(_Heard({}, is_opening=False))

    def end(self) -> None:
        from earmark.context.handoffs import Handoffs

        Handoffs(self._stores, self._search).finish()

    def _load(self) -> _Heard:
        stored = self._files.get(*self._key).get("heard")
        match stored:
            case [dict(), list() | None, int(), bool()]:
                return _Heard(*stored)
        return _Heard({})

    def _save(self, heard: _Heard) -> None:
        if heard != self._load():
            self._files.put(*self._key, heard=heard)


def _briefed(heard: _Heard, briefing: Block) -> _Heard:
    return heard._replace(
        seen=heard.seen | briefing.marks,
        briefed=[*(heard.briefed or ()), *briefing.marks],
        spent=max(heard.spent, len(briefing.text)),
    )
