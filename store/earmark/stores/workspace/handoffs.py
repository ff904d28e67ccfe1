"""Keeps the handoffs that are built elsewhere: one for each conversation."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.item import Item, derived_id, random_id
from earmark.stores.workspace.model import LIVE, Record
from earmark.text.clean import encodable

if TYPE_CHECKING:
    from earmark.stores.workspace.store import Workspace

# Stands for the agent and the conversation when a note is left in a directory that has had none.
SHELL = "shell"


class StoredHandoffs:
    def __init__(self, workspace: "Workspace") -> None:
        self._workspace = workspace

    def newest(self, limit: int = -1) -> list[Item]:
        return self._workspace.items(f"kind = 'handoff' AND {LIVE} ORDER BY time DESC, id LIMIT ?", limit)

    def of_session(self, agent: str, session: str) -> Item | None:
        record = self._of_session(agent, session)
        return self._workspace.item(record) if record else None

    def was_removed(self, agent: str, session: str) -> bool:
        first = self._workspace.get(_first_id(agent, session))
        return self._workspace.is_erased(_first_id(agent, session)) or bool(first and first.trashed)

    def put(
        self,
        agent: str,
        session: str,
        text: str,
        details: Mapping[str, Any],
        *,
        time: int,
        cwd: Path,
        author: str,
        asked: bool = False,
    ) -> Item | None:
        """Gives None for a handoff that was forgotten or erased, unless someone `asked` for a new one."""
        from earmark.text.secrets import redact, redact_json

        workspace = self._workspace
        text = redact(encodable(text))
        fields = {"details": redact_json(dict(details)), "time": time, "author": author}
        with workspace.writing():
            if record := self._of_session(agent, session):
                if (record.text, record.details, record.time) != (text, fields["details"], time):
                    # pi.md may still repeat an earlier version, which an erasure must then know.
                    record = workspace.change(
                        record, "updated", before={"text": record.text}, text=text, **fields
                    )
                return workspace.item(record)
            was_removed = self.was_removed(agent, session)
            if was_removed and not asked:
                return None
            fields |= {"agent": agent, "session": encodable(session), "cwd": workspace.relative(cwd) or "."}
            handoff_id = random_id() if was_removed or agent == SHELL else _first_id(agent, session)
            return workspace.item(workspace.add("handoff", text, id=handoff_id, **fields))

    def _of_session(self, agent: str, session: str) -> Record | None:
        condition = f"kind = 'handoff' AND agent = ? AND session = ? AND {LIVE} ORDER BY time DESC"
        return self._workspace.first(condition, agent, encodable(session))


def _first_id(agent: str, session: str) -> str:
    """Derived, so that its tombstone keeps an erased handoff from being rebuilt."""
    return derived_id("handoff", agent, session)
