"""Joins the briefing, per-prompt recall and handoffs to the events of a pi session."""

from typing import TYPE_CHECKING, Any

from earmark import clock
from earmark.text.clean import preview
from earmark.text.translate import _
from earmark_agent.pi.feature import Feature, Injection
from earmark_agent.pi.features.context.branch import BRIEFING, RECALLED, Briefing, Heard, read_branch

if TYPE_CHECKING:
    from earmark.context.block import Block


# A session that is resumed after this long has no prompt cache left to keep, and is briefed afresh.
_CACHE_LIFE = clock.HOUR
_MOST_NAMED = 5
_LINE_CHARACTERS = 120


class ContextFeature(Feature):
    # With the compaction that it follows.
    _briefing: tuple[str | None, Briefing] | None = None

    def on_start(self, reason: str) -> None:
        from earmark.context.trust import withheld_files

        # The first prompt then finds the modules loaded and the index fresh.
        self.memory.context.preview("warm")
        self.memory.handoffs.recover()
        if self.host.has_ui and (files := withheld_files(self.memory, self.memory.search)):
            self.host.notify_once(
                _(
                    "git tracks {files}, so the model is not given it. Read it, then run `earmark trust`.",
                    files=", ".join(map(str, files)),
                )
            )

    def on_prompt(self, prompt: str) -> Injection:
        with self.memory.search.checking_once():
            return self._injection(prompt)

    def _injection(self, prompt: str) -> Injection:
        from earmark.context.block import wrapped
        from earmark.context.unfinished import expect_handoff

        context, heard = self.memory.context, read_branch(self.host.branch)
        briefing, corrections = self._standing(heard), []
        if briefing:
            drift = context.drift(
                {id_: heard.recalled.get(id_, told) for id_, told in briefing.marks.items()}
            )
            if drift.gone or len(wrapped(briefing.body)) > context.briefing_budget:
                briefing = None
            else:
                corrections = drift.corrections
        if briefing is None:
            block = context.briefing(heard.recalled)
            briefing = Briefing(block.body, block.marks)
        self._briefing = heard.compaction, briefing
        recall = context.recall(
            prompt,
            briefing.marks | heard.recalled,
            spent=len(wrapped(briefing.body)),
            is_opening=not (self.memory.session and self.memory.session.messages),
            updates=corrections,
        )
        expect_handoff(self.memory)
        details: dict[str, Any] = {RECALLED: recall.marks} if recall.entries else {}
        said = [_recall_line(recall)] if recall.entries else []
        if briefing != heard.briefing:
            details[BRIEFING] = briefing._asdict()
            said.insert(0, _briefing_line(briefing))
        return Injection(briefing.body, recall.text, details, f"earmark: {'; '.join(said)}" if said else "")

    def _standing(self, heard: Heard) -> Briefing | None:
        """The briefing that the model has had since the last compaction, also from before a reload."""
        if self._briefing:
            return self._briefing[1] if self._briefing[0] == heard.compaction else None
        is_warm = heard.last_turn is not None and clock.now() - heard.last_turn < _CACHE_LIFE
        return heard.briefing if is_warm else None

    def on_compacted(self) -> None:
        self.memory.handoffs.update()

    def on_shutdown(self, reason: str) -> None:
        if reason == "lost" and self.memory.session:
            # pi died without sending its last entries, but its file has them.
            self.memory.session = self.memory.session._replace(messages=None)
        if self.host.branch or reason == "lost":
            self.memory.handoffs.finish()


def _briefing_line(briefing: Briefing) -> str:
    # Each record's line opens with "- [label id, age]".
    labels = [
        line[3:].partition("]")[0].partition(",")[0] for line in briefing.body.split("\n") if line[:1] == "-"
    ]
    named = ", ".join(labels[:_MOST_NAMED]) + (", …" if len(labels) > _MOST_NAMED else "")
    return _("briefing of {count}", count=len(labels)) + (named and f" ({named})")


def _recall_line(recall: "Block") -> str:
    from earmark.text.secrets import redact

    share = max(_LINE_CHARACTERS // len(recall.entries) - 30, 20)
    named = (
        f"{item.kind} {item.short_id} “{preview(redact(item.key or item.text), min(share, 50))}”"
        for item, _reason, _line in recall.entries
    )
    return _("recalled {count}", count=len(recall.entries)) + f" ({', '.join(named)})"


FEATURE = ContextFeature
