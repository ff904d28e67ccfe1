"""Conversations that branch: each entry names its parent, and the last one ends the active branch."""

from collections.abc import Callable

from earmark.history.jsonl import Lines


class Tree:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._parents: dict[str, str | None] = {}
        self._has_branches = False
        self.leaf: str | None = lines.state.get("leaf")

    def __contains__(self, entry: object) -> bool:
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

    def off_branch(self, end: str | None) -> Callable[[str | None], bool]:
        """Tells the entries that do not lead to `end`."""
        if not self._has_branches:
            return lambda entry: False
        active = set()
        while end is not None and end not in active:
            active.add(end)
            end = self._parents.get(end)
        return lambda entry: entry is not None and entry not in active
