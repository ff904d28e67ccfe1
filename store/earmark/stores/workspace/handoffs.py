"""Keeps the handoffs that are built elsewhere: one for each conversation."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from earmark.item import Item, derived_id, random_id
from earmark.policy import redacted, redacted_json
from earmark.stores.workspace.items import ItemTable
from earmark.stores.workspace.model import LIVE, Record
from earmark.stores.workspace.rows import PUT_UNSCRUBBED, SET_BEFORE, to_json
from earmark.text.clean import encodable

# Stands for the agent and the conversation when a note is left in a directory that has had none.
SHELL = "shell"
_SUMMARY = "(kind = 'handoff' OR (kind = 'session' AND trashed IS NOT NULL))"


class NewHandoff(NamedTuple):
    agent: str
    session: str
    text: str
    details: Mapping[str, Any]
    time: int
    cwd: Path
    branch: str | None
    # None if nobody asked for it.
    author: str | None
    # Only a handoff that someone asks for takes the place of one that was forgotten or erased.
    is_asked_for: bool


class StoredHandoffs:
    def __init__(self, table: ItemTable) -> None:
        self._table = table

    def newest(self, limit: int = -1) -> list[Item]:
        return self._table.items(f"kind = 'handoff' AND {LIVE} ORDER BY time DESC, id LIMIT ?", limit)

    def of_session(self, agent: str, session: str) -> Item | None:
        record = self._of_session(agent, session)
        return self._table.item(record) if record else None

    def preview(self, new: NewHandoff) -> Item | None:
        """What `put` would give. Nothing is written."""
        fields = self._fields(new)
        if record := self._of_session(new.agent, new.session):
            return self._table.item(record._replace(**fields))
        identity = self._identity(new)
        return self._table.item(self._table.new_record("handoff", **fields, **identity)) if identity else None

    def put(self, new: NewHandoff) -> Item | None:
        """None if the conversation's handoff was removed, and nobody asks for this one."""
        table, fields = self._table, self._fields(new)
        with table.writing():
            record = self._of_session(new.agent, new.session)
            if record is None:
                identity = self._identity(new)
                return table.item(table.add("handoff", **fields, **identity)) if identity else None
            if (record.text, record.details, record.time) != (fields["text"], fields["details"], new.time):
                # pi.md may still repeat an earlier version, which an erasure must then know.
                record = table.change(record, "updated", before={"text": record.text}, **fields)
            return table.item(record)

    def rewrite(self, change: Callable[[str], str], spared: str) -> None:
        """Changes every text of every summary but one, and of their earlier versions, leaving no trace.

        The summaries here are the handoffs, and the blocks of pi.md's session log that are in the trash.
        """
        table = self._table
        if not table.first(_SUMMARY):
            return
        with table.writing() as connection:
            for handoff in table.select(f"{_SUMMARY} AND coalesce(entry, id) != ?", spared):
                text, details = change(handoff.text), each_text(change, dict(handoff.details))
                earlier = [
                    (to_json(before), event.id)
                    for event in table.events(handoff.id)
                    if (before := each_text(change, event.before)) != event.before
                ]
                if earlier or (text, details) != (handoff.text, handoff.details):
                    table.change(handoff, "updated", before={}, text=text, details=details)
                    connection.executemany(SET_BEFORE, earlier)
                    connection.execute(PUT_UNSCRUBBED, (handoff.id,))

    def _of_session(self, agent: str, session: str) -> Record | None:
        condition = f"kind = 'handoff' AND agent = ? AND session = ? AND {LIVE} ORDER BY time DESC"
        return self._table.first(condition, agent, encodable(session))

    def _fields(self, new: NewHandoff) -> dict[str, Any]:
        return {
            "text": redacted(encodable(new.text)),
            "details": redacted_json(dict(new.details)),
            "time": new.time,
            "author": new.author,
        }

    def _identity(self, new: NewHandoff) -> dict[str, Any] | None:
        """The fields that only a conversation's first handoff sets; None if it is to have none."""
        # Derived, so that its tombstone keeps an erased handoff from being rebuilt.
        first_id = derived_id("handoff", new.agent, new.session)
        was_removed = self._table.is_erased(first_id) or self._table.get(first_id) is not None
        if was_removed and not new.is_asked_for:
            return None
        return {
            "id": random_id() if was_removed or new.agent == SHELL else first_id,
            "agent": new.agent,
            "session": encodable(new.session),
            "branch": encodable(new.branch) if new.branch else None,
            "cwd": self._table.relative(new.cwd) or ".",
        }


def each_text(change: Callable[[str], str], value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: each_text(change, inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [each_text(change, inner) for inner in value]
    return change(value) if isinstance(value, str) else value
