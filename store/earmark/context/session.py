"""One agent's session: what its model is told with each prompt, and the handoff that it leaves."""

from typing import TYPE_CHECKING, NamedTuple

from earmark.backend import Backend
from earmark.context.block import Block, Weigh, make_entry
from earmark.context.injection import Context, Versions
from earmark.context.intent import read_intent
from earmark.context.unfinished import expect_handoff
from earmark.history.agents import templates_of
from earmark.item import Item

if TYPE_CHECKING:
    from earmark.context.handoffs import Handoffs
    from earmark.tool_call import ToolCall


class Turn(NamedTuple):
    # None if the one that the model has still stands.
    briefing: Block | None
    recall: Block
    # The ids that the recall tells the model to disregard.
    withdrawn: list[str]


class AgentSession:
    """`limit` is the most that the agent takes at once, in the units of `weigh`."""

    def __init__(self, backend: Backend, limit: int | None = None, weigh: Weigh = len) -> None:
        self._backend = backend
        self._limit = limit
        self._weigh = weigh

    def start(self) -> None:
        self._backend.remember_directory()
        self._backend.keep_out_of_git()
        self._back_up_notes()

    def briefing(self, seen: Versions) -> Block:
        return Context(self._backend).briefing(seen, self._limit, self._weigh)

    def turn(
        self,
        prompt: str,
        *,
        briefed: Versions | None,
        briefing_size: int,
        recalled: Versions,
        is_opening: bool,
        can_rebrief: bool,
    ) -> Turn:
        """What to tell a model that has the records `briefed` (None: no briefing yet) and `recalled`.

        An agent that cannot replace its briefing is told what in it no longer holds.
        """
        self._backend.remember_directory()
        self._backend.keep_out_of_git()
        if live := self._backend.session:
            prompt = templates_of(self._backend.paths, live.agent, str(self._backend.cwd)).as_typed(prompt)
        intent, context = read_intent(prompt, is_opening=is_opening), Context(self._backend)
        if intent.resume != "no" and context.budget:
            self._handoffs().recover()
        with self._backend.checking_once():
            size, limit, briefing = briefing_size, self._limit, None
            corrections, gone = context.changes_since(
                {id_: recalled.get(id_, version) for id_, version in (briefed or {}).items()}
            )
            if briefed is None or (can_rebrief and (gone or size > context.briefing_budget)):
                briefing = context.briefing(recalled, None if limit is None else limit // 2, self._weigh)
                briefed, size, corrections, gone = briefing.versions, len(briefing.text), [], []
                if limit is not None and briefing.entries:
                    limit -= self._weigh(briefing.text + "\n\n")
            withdrawals = [make_entry(Item(id_, "note", "Disregard it."), "", "withdrawn") for id_ in gone]
            recall = context.recall(
                intent,
                {**briefed, **recalled},
                spent=size,
                updates=[*corrections, *withdrawals],
                limit=limit,
                weigh=self._weigh,
            )
        expect_handoff(self._backend)
        return Turn(briefing, recall, [id_ for id_ in gone if id_ in recall.versions])

    def at_call(self, call: "ToolCall", seen: Versions, *, spent: int) -> Block:
        """What to tell after a tool call. `spent` is the size of the briefing and of this turn's recall."""
        from earmark.context.at_call import recall_at  # Most prompts never need it.

        return recall_at(self._backend, call, seen, spent=spent, limit=self._limit, weigh=self._weigh)

    def end(self, *, is_scripted: bool = False) -> None:
        self._backend.keep_out_of_git()
        self._back_up_notes()
        self._backend.personal.back_up()
        self._handoffs().update(is_scripted=is_scripted)

    def _back_up_notes(self) -> None:
        if self._backend.notes_setup.exists:
            self._backend.notes.back_up()

    def _handoffs(self) -> "Handoffs":
        from earmark.context.handoffs import Handoffs  # Slow to load, and most prompts never need it.

        return Handoffs(self._backend)
