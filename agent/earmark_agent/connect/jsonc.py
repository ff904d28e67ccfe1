"""Editing JSON that may have comments and trailing commas, so that all the rest stays byte for byte."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

# Keys and indexes, from the top.
Place = Sequence[str | int]

_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)++", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_decode = json.JSONDecoder().raw_decode


class _Child(NamedTuple):
    key: str | int
    # Where its key starts, or its value in a list.
    start: int
    node: "_Node"
    comma: int | None


class _Node(NamedTuple):
    value: Any
    start: int
    end: int


class Document:
    """Raises json.JSONDecodeError for text that is not valid. The places in `kept` stay when they are emptied."""

    def __init__(self, text: str, kept: Collection[list[str]] = ()) -> None:
        self._kept = kept
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._indent = indented[1] if indented else "  "
        self._load(text)

    def get(self, place: Place) -> Any:
        """None if there is nothing at that place."""
        node = self._find(place)
        return node.value if node else None

    def put(self, place: Place, value: Any) -> None:
        """Replaces or adds a value, and any objects on the way to it. The next index appends to a list."""
        if old := self._find(place):
            self._splice((old.start, old.end, self._render(value, self._margin(old.start))))
        elif parent := self._find(place[:-1]):
            self._append(parent, place[-1], value)
        else:
            self.put(place[:-1], [value] if isinstance(place[-1], int) else {place[-1]: value})

    def remove(self, place: Place) -> None:
        """Also removes the lists and objects around it that are left with nothing, not even a comment."""
        parent = self._find(place[:-1])
        if parent is None or self._find(place) is None:
            return
        children = self._children(parent)
        number = max(n for n, child in enumerate(children) if child.key == place[-1])
        child = children[number]
        start, end = len(self.text[: child.start].rstrip()), child.node.end
        if "\n" in self.text[start : child.start] and self.text[end:].partition("\n")[0].strip(" \t\r,"):
            start = child.start  # The line break may be what ends a comment.
        comma = children[number - 1].comma if child.comma is None and number else child.comma
        cuts = [(start, end, "")]
        if comma is not None:
            cuts.append((comma, comma + 1, ""))
        self._splice(*cuts)
        emptied = self._find(place[:-1])
        if emptied and not self.text[emptied.start + 1 : emptied.end - 1].strip():
            self._splice((emptied.start + 1, emptied.end - 1, ""))
            if len(place) > 1 and list(place[:-1]) not in self._kept:
                self.remove(place[:-1])

    def _append(self, parent: _Node, key: str | int, value: Any) -> None:
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        # After any comments that follow the last child.
        end = len(self.text[: parent.end - 1].rstrip())
        last = next(reversed(self._children(parent)), None)
        if last and "\n" not in self.text[parent.start : parent.end]:
            added = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            outer = self._margin(parent.start)
            margin = self._margin(last.start) if last else outer + self._indent
            added = f"{self._newline}{margin}{label}{self._render(value, margin)}"
            if last is None and "\n" not in self.text[end : parent.end]:
                added += self._newline + outer
        if last is None:
            self._splice((end, end, added))
        elif last.comma is None:
            self._splice((last.node.end, end, f",{self.text[last.node.end : end]}{added}"))
        else:
            self._splice((end, end, f"{added},"))

    def _find(self, place: Place) -> _Node | None:
        node = self._root
        for key in place:
            # Of repeated keys the last one counts.
            child = next((child for child in reversed(self._children(node)) if child.key == key), None)
            if child is None:
                return None
            node = child.node
        return node

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _render(self, value: Any, margin: str) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._newline + margin)

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        self._load(text)

    def _load(self, text: str) -> None:
        self.text = text
        self._known_children: dict[int, tuple[list[_Child], int]] = {}
        self._root = self._node(self._skip(0))
        if (position := self._skip(self._root.end)) < len(text):
            raise json.JSONDecodeError("more text after the end", text, position)

    def _skip(self, position: int) -> int:
        """Past any space and comments."""
        gap = _GAP.match(self.text, position)
        return gap.end() if gap else position

    def _node(self, start: int) -> _Node:
        """Plain JSON is left to the fast parser, as Claude Code's file can have many megabytes."""
        try:
            value, end = _decode(self.text, start)
        except ValueError:
            if self.text[start : start + 1] not in _CLOSERS:
                raise json.JSONDecodeError("expected a value", self.text, start) from None
            children, end = self._inside(start)
            value = {child.key: child.node.value for child in children}
            value = value if self.text[start] == "{" else list(value.values())
        return _Node(value, start, end)

    def _children(self, node: _Node) -> list[_Child]:
        return self._inside(node.start)[0] if isinstance(node.value, dict | list) else []

    def _inside(self, start: int) -> tuple[list[_Child], int]:
        """The children of the object or list that starts here, and where it ends."""
        if start in self._known_children:
            return self._known_children[start]
        text, closer, position = self.text, _CLOSERS[self.text[start]], self._skip(start + 1)
        children: list[_Child] = []
        while not text.startswith(closer, position):
            if children and children[-1].comma is None:
                raise json.JSONDecodeError(f"expected ',' or '{closer}'", text, position)
            key, value_start = self._key(position) if closer == "}" else (len(children), position)
            node = self._node(value_start)
            after = self._skip(node.end)
            comma = after if text.startswith(",", after) else None
            children.append(_Child(key, position, node, comma))
            position = after if comma is None else self._skip(comma + 1)
        return self._known_children.setdefault(start, (children, position + 1))

    def _key(self, start: int) -> tuple[str | int, int]:
        """The name that starts here, and where its value does."""
        if self.text.startswith('"', start):
            name = self._node(start)
            if self.text.startswith(":", colon := self._skip(name.end)):
                return name.value, self._skip(colon + 1)
        raise json.JSONDecodeError("expected a name in double quotes and ':'", self.text, start)
