"""Conversations that branch: each entry names its parent, and the last one ends the active branch."""

from earmark.history.jsonl import Lines
from earmark.history.model import Message


class Tree:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._parents: dict[str, str | None] = {}
        self._has_branches = False
        self.leaf: str | None = lines.state.get("leaf")
        # By entry, in the order said.
        self.messages: dict[str, Message] = {}

    def __contains__(self, entry: str) -> bool:
        return entry in self._parents

    def add(self, entry: str, parent: object) -> None:
        link = self.leaf
        if parent != link:
            self._lines.start_over()
            self._has_branches = True
            # An unknown parent was on an unreadable line, which must not cut off all that came before.
            if parent is None or (isinstance(parent, str) and parent in self._parents):
                link = parent
        self._parents.setdefault(entry, link)
        self.leaf = entry

    def said(self) -> list[Message]:
        """All messages, with those off the active branch marked."""
        if not self._has_branches:
            return list(self.messages.values())
        active = set()
        entry = self.leaf
        while entry is not None and entry not in active:
            active.add(entry)
            entry = self._parents.get(entry)
        return [
            message if entry in active else message._replace(abandoned=True)
            for entry, message in self.messages.items()
        ]
