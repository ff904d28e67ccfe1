"""The inbox as rows above those of the Memory view. It is read after them, so they never wait for it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from earmark.item import Item
from earmark.memory import Memory
from earmark_tui.display_kinds import INBOX
from earmark_tui.state.listing import Page, Row


class InboxRows(NamedTuple):
    rows: Sequence[Row] = ()
    # By the id of each accepted lesson, how often its mistake was made before and since.
    counts: Mapping[str, str] = {}

    def above(self, page: Page) -> Page:
        """The page may have an earlier reading of the inbox above it."""
        records = [
            row._replace(remark=self.counts.get(row.item.id, ""))
            for row in page.rows
            if row.item.kind != INBOX
        ]
        return page._replace(rows=[*self.rows, *records])

    def without(self, item: Item) -> "InboxRows":
        return self._replace(rows=[row for row in self.rows if row.item.id != item.id])


def read_inbox(memory: Memory) -> InboxRows:
    from earmark.present import inbox as words

    rows = []
    for suggestion in memory.inbox.suggestions():
        evidence = "\n".join(f"- {line}" for line in words.evidence(suggestion))
        item = Item(
            id=suggestion.id,
            kind=INBOX,
            text=f"{suggestion.text}\n\n{evidence}",
            time=suggestion.time,
            details={"suggestion": suggestion, "count": suggestion.sessions},
        )
        rows.append(Row(item, remark=f"{words.heading(suggestion)} · {words.effect(suggestion)}"))
    return InboxRows(rows, {each.record.id: words.before_and_since(each) for each in memory.inbox.learned()})
