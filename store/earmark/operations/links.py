"""Directed links between any two items, and walks along them."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from earmark.arguments import DEFAULT_DEPTH, MAX_DEPTH, RELATIONS, Direction
from earmark.backend import Backend
from earmark.errors import NotFound, Refused
from earmark.item import SHORT_ID_LENGTH, Item
from earmark.kinds import NOTE_KINDS
from earmark.operations.lookup import Lookup
from earmark.operations.owed import store_if_owed
from earmark.search.query import Query
from earmark.stores.checks import checked_reason, checked_word
from earmark.text.clean import preview

MAX_NODES = 500


class Node(NamedTuple):
    """One row of a drawn tree."""

    id: str
    # None at the end of a dangling link: the item was edited away by hand, or its transcript is gone.
    item: Item | None
    children: list["Node"]
    # The link by which it was reached, and whether that points away from the parent. None at the root.
    link: Item | None = None
    outgoing: bool = False
    # It is listed with its own links at another place in the tree.
    repeated: bool = False

    @property
    def relation(self) -> str:
        return self.link.details["relation"] if self.link else ""

    def to_json(self, depth: int) -> dict[str, Any]:
        direction = "out" if self.outgoing else "in"
        return {
            "id": self.id,
            "depth": depth,
            "item": self.item.to_json() if self.item else None,
            "link": self.link.to_json() if self.link else None,
            "direction": direction if self.link else None,
            "repeated": self.repeated,
        }

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Node"]]:
        """Itself and all below it, each with its depth, in the order in which they are drawn."""
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


class Tree(NamedTuple):
    root: Node
    # False if the limit on links cut the walk short.
    complete: bool

    def mermaid(self) -> str:
        nodes = {node.id: node for _, node in self.root.walk()}
        names = {node_id: f"n{number}" for number, node_id in enumerate(nodes)}
        lines = ["flowchart LR", *(f'  {names[node.id]}["{_label(node)}"]' for node in nodes.values())]
        for _, parent in self.root.walk():
            for child in parent.children:
                source, target = (parent, child) if child.outgoing else (child, parent)
                lines.append(f'  {names[source.id]} -->|"{_escaped(child.relation)}"| {names[target.id]}')
        return "\n".join(lines) + "\n"


class Links:
    """A link is an item of kind `link`, with its note as text. `Removal` forgets and restores it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def link(self, source: Item, target: Item, relation: str = "", note: str = "") -> Item:
        """Linking the same two in the same way again gives the same link, with the new note if any."""
        relation, note = checked_word(relation or RELATIONS[0], "The relation"), checked_reason(note)
        if (source.message_id or source.id) == (target.message_id or target.id):
            raise Refused("An item cannot be linked to itself.")
        # A message or a global record is at home in every project, so the other end decides.
        home = _home_of_links(_home_of_links(self._backend, source), target)
        ends = Links(home)
        for end in (source, target):
            ends._refuse_other_project(end)
            store_if_owed(home, end)
        with home.workspace.transaction():
            return home.workspace.links.add(
                ends.prepare_end(source), ends.prepare_end(target), relation, note
            )

    def listed(self) -> list[Item]:
        """This project's, newest first."""
        return self._backend.workspace.links.listed()

    def tree(
        self, item: Item, depth: int = DEFAULT_DEPTH, direction: Direction = "both", limit: int = MAX_NODES
    ) -> Tree:
        """Breadth first, so each item unfolds where it is nearest. Links to the trash are left out."""
        if not 1 <= depth <= MAX_DEPTH:
            raise Refused(f"The depth must be from 1 to {MAX_DEPTH}, not {depth}.")
        home, root = _home_of_links(self._backend, item), Node(item.id, item, [])
        start = home.store_of(item).link_id(item)
        if start is None:
            return Tree(root, complete=True)
        waiting, reached, followed = deque([(root, start, 0)]), {start}, set[str]()
        while waiting:
            parent, here, distance = waiting.popleft()
            for link, there, is_outgoing in home.workspace.links.touching(here, direction):
                if link.id in followed:
                    continue
                if len(followed) == limit:
                    return Tree(root, complete=False)
                followed.add(link.id)
                end = Links(home).end(there)
                node = Node(end.id if end else there, end, [], link, is_outgoing, repeated=there in reached)
                parent.children.append(node)
                if end and there not in reached and distance + 1 < depth:
                    waiting.append((node, there, distance + 1))
                reached.add(there)
        return Tree(root, complete=True)

    def prepare_end(self, item: Item) -> str:
        """The id by which this project's links refer to a live item."""
        self._refuse_other_project(item)
        if item.is_global:
            return item.id
        return self._backend.store_of(item).prepare_link(item)

    def end(self, end_id: str) -> Item | None:
        """The item that a link's end stands for, if it is still there and the caller may read it."""
        record = self._backend.table.get(end_id)
        if record and record.entry:
            return next(iter(self._backend.starting_with(record.entry, Query("", "all", NOTE_KINDS))), None)
        if record:
            return self._backend.table.checked_item(record)
        try:
            return Lookup(self._backend).item(end_id)
        except NotFound:
            return None

    def _refuse_other_project(self, item: Item) -> None:
        if _home_of_links(self._backend, item) is not self._backend:
            raise Refused("These belong to different projects, and a link stays within one.")


def _home_of_links(backend: Backend, item: Item) -> Backend:
    return backend if item.is_global else backend.home_of(item)


def _label(node: Node) -> str:
    if node.item is None:
        return f"missing {node.id[:SHORT_ID_LENGTH]}"
    return _escaped(f"{node.item.kind}: {preview(node.item.text, 60)}")


def _escaped(text: str) -> str:
    """Mermaid's entity codes, so that a label cannot end itself or be read as HTML or a directive."""
    return "".join(f"#{ord(character)};" if character in '"#&<>`|%\\' else character for character in text)
