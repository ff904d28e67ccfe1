"""Joins the briefing, recall and handoffs to the events of a pi session."""

from typing import TYPE_CHECKING, Any, NamedTuple

from earmark import clock
from earmark.present.describe import brief
from earmark.text import _
from earmark.tool_call import ToolCall
from earmark_agent.pi.feature import Feature, Injection
from earmark_agent.pi.features.context.branch import BRIEFING, RECALLED, SIZE, Briefing, Told, read_branch

if TYPE_CHECKING:
    from earmark.memory import Block

# A session that is resumed after this long has no prompt cache left to keep, and is briefed afresh.
_CACHE_LIFE = clock.HOUR
_CATCH_UP_SECONDS = 1.0
_MOST_NAMED = 5
_LINE_CHARACTERS = 120


class _Latest(NamedTuple):
    """The briefing that this process last gave."""

    briefing: Briefing
    # The compaction after which it was given, and the line that announces it.
    compaction: str | None
    line: str


class ContextFeature(Feature):
    _latest: _Latest | None = None

    def on_start(self, reason: str) -> None:
        self.memory.agent_session.start()
        # The first prompt then finds the modules loaded and the index fresh.
        self.memory.context.preview("warm")
        self.memory.search.add_vectors("project", seconds=_CATCH_UP_SECONDS)
        self.memory.handoffs.recover()
        if self.host.has_ui and (files := self.memory.trust.withheld_files()):
            self.host.notify_once(
                _(
                    "git tracks {files}, so the model is not given it. Read it, then run `earmark trust`.",
                    files=", ".join(map(str, files)),
                )
            )

    def on_prompt(self, prompt: str) -> Injection:
        told, live = read_branch(self.host.branch), self.memory.session
        briefing = self._standing(told)
        turn = self.memory.agent_session.turn(
            prompt,
            briefed=briefing.marks if briefing else None,
            briefing_size=briefing.size if briefing else 0,
            recalled=told.recalled,
            is_opening=not (live and live.messages),
            can_rebrief=True,
        )
        line = self._latest.line if self._latest else ""
        if turn.briefing is not None:
            briefing = Briefing(turn.briefing.body, turn.briefing.versions)
            line = _briefing_line(turn.briefing)
        assert briefing is not None
        self._latest = _Latest(briefing, told.compaction, line)

        details: dict[str, Any] = {}
        said = []
        if briefing != told.briefing:
            details[BRIEFING] = briefing._asdict()
            said.append(line)
        if turn.recall.entries:
            details |= _recall_details(turn.recall)
            said.append(_recall_line(turn.recall))
        return Injection(
            briefing.body, turn.recall.text, details, f"earmark: {'; '.join(said)}" if said else ""
        )

    def on_called(self, call: ToolCall) -> Injection | None:
        told = read_branch(self.host.branch)
        briefing = self._standing(told) or told.briefing
        recall = self.memory.agent_session.at_call(
            call, briefing.marks | told.recalled, spent=briefing.size + told.spent
        )
        if not recall.entries:
            return None
        line = f"earmark: {_recall_line(recall)}"
        return Injection(message=recall.text, details=_recall_details(recall), line=line)

    def _standing(self, told: Told) -> Briefing | None:
        """The briefing that the model has had since the last compaction, also from before a reload."""
        if self._latest:
            return self._latest.briefing if self._latest.compaction == told.compaction else None
        is_warm = told.last_turn is not None and clock.now() - told.last_turn < _CACHE_LIFE
        return told.briefing if is_warm else None

    def on_compacted(self) -> None:
        self.memory.handoffs.update()

    def on_shutdown(self, reason: str) -> None:
        if reason == "lost" and self.memory.session:
            # pi died without sending its last entries, but its file has them.
            self.memory.session = self.memory.session._replace(messages=None)
        if self.host.branch or reason == "lost":
            self.memory.agent_session.end(is_scripted=not self.host.has_ui)


def _briefing_line(briefing: "Block") -> str:
    labels = [entry.label for entry in briefing.entries]
    named = ", ".join(labels[:_MOST_NAMED]) + (", …" if len(labels) > _MOST_NAMED else "")
    return _("briefing of {count}", count=len(labels)) + (f" ({named})" if named else "")


def _recall_details(recall: "Block") -> dict[str, Any]:
    return {RECALLED: recall.versions, SIZE: len(recall.text)}


def _recall_line(recall: "Block") -> str:
    share = max(_LINE_CHARACTERS // len(recall.entries) - 30, 20)
    named = (
        f"{item.kind} {item.short_id} “{brief(item.key or item.text, min(share, 50))}”"
        for item in (entry.item for entry in recall.entries)
    )
    return _("recalled {count}", count=len(recall.entries)) + f" ({', '.join(named)})"
