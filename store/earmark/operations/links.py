"""Directed links between any two items, and walks along them."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from earmark.errors import NotFound, Refused
from earmark.item import SHORT_ID_LENGTH, Item
from earmark.kinds import MESSAGE_KINDS, NOTE_KINDS
from earmark.operations.homes import entry_row_for, home_of, is_entry, notes_of, record_of
from earmark.operations.lookup import Lookup
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.stores.directory import Stores
from earmark.stores.workspace.checks import checked_reason, checked_word
from earmark.stores.workspace.journal import SOURCE_RELATION
from earmark.stores.workspace.model import LINK, LIVE, Record
from earmark.text.clean import preview

Direction = Literal["both", "out", "in"]
DIRECTIONS: tuple[Direction, ...] = ("both", "out", "in")
# Suggestions; any word will do.
RELATIONS = ("relates_to", "depends_on", "blocks", "implements", "supports", "contradicts", SOURCE_RELATION)
DEFAULT_DEPTH = 2
MAX_DEPTH = 10
MAX_NODES = 500

# A link is hidden while either of its ends is in the trash.
_VISIBLE = (
    f"{LIVE} AND NOT EXISTS (SELECT 1 FROM records AS ends "
    "WHERE ends.id IN (records.source, records.target) AND ends.trashed IS NOT NULL)"
)


class Node(NamedTuple):
    """One row of a drawn tree."""

    id: str
    # None at the end of a dangling link: the item was edited away by hand, or its transcript is gone.
    item: Item | None
    # The link by which it was reached, and whether that points away from the parent. None at the root.
    link: Item | None
    outgoing: bool
    # It is listed with its own links at another place in the tree.
    repeated: bool
    children: list["Node"]

    @property
    def relation(self) -> str:
        return self.link.details["relation"] if self.link else ""

    def to_json(self, depth: int) -> dict[str, Any]:
        return {
            "id": self.id,
            "depth": depth,
            "item": self.item and self.item.to_json(),
            "link": self.link and self.link.to_json(),
            "direction": self.link and ("out" if self.outgoing else "in"),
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
    """A link is an item of kind `link`, with its note as text. `Records` forgets and restores it."""

    def __init__(self, stores: Stores, search: Search) -> None:
        self._stores = stores
        self._search = search

    def link(self, source: Item, target: Item, relation: str = "", note: str = "") -> Item:
        """Linking the same two in the same way again gives the same link, with the new note if any."""
        relation, note = checked_word(relation or RELATIONS[0], "The relation"), checked_reason(note)
        homes = [home_of(self._stores, end) for end in (source, target) if end.kind not in MESSAGE_KINDS]
        if len({home.project.root for home in homes}) > 1:
            raise Refused("These belong to different projects, and a link stays within one.")
        if homes and homes[0] is not self._stores:
            return Links(homes[0], self._search).link(source, target, relation, note)
        if _message_id(source) == _message_id(target):
            raise Refused("An item cannot be linked to itself.")
        workspace = self._stores.workspace
        with workspace.writing():
            start, end = self.node(source), self.node(target)
            known = workspace.first(
                f"source = ? AND target = ? AND relation = ? AND {LIVE}", start, end, relation
            )
            if known:
                return workspace.item(workspace.change(known, "edited", text=note or known.text))
            return workspace.item(workspace.add(LINK, note, source=start, target=end, relation=relation))

    def listed(self) -> list[Item]:
        """This project's, newest first."""
        return self._stores.workspace.items(
            f"kind = '{LINK}' AND {_VISIBLE} ORDER BY created DESC, rowid DESC"
        )

    def tree(
        self, item: Item, depth: int = DEFAULT_DEPTH, direction: Direction = "both", limit: int = MAX_NODES
    ) -> Tree:
        """Breadth first, so each item unfolds where it is nearest. Links to the trash are left out."""
        if not 1 <= depth <= MAX_DEPTH:
            raise Refused(f"The depth must be from 1 to {MAX_DEPTH}, not {depth}.")
        if item.kind not in MESSAGE_KINDS and (home := home_of(self._stores, item)) is not self._stores:
            return Links(home, self._search).tree(item, depth, direction, limit)
        record = None if item.kind in MESSAGE_KINDS else record_of(self._stores, item)
        root, start = Node(item.id, item, None, False, False, []), record.id if record else _message_id(item)
        # An entry without an entry row has no links, though one in the trash may have had its id.
        waiting = deque([(root, start, 0)] if record or item.kind in MESSAGE_KINDS else [])
        reached, followed = {start}, set[str]()
        while waiting:
            parent, here, distance = waiting.popleft()
            for link in self._links_of(here, direction):
                if link.id in followed:
                    continue
                if len(followed) == limit:
                    return Tree(root, complete=False)
                followed.add(link.id)
                there = str(link.target if link.source == here else link.source)
                end, shown = self.end(there), self._stores.workspace.item(link)
                node = Node(end.id if end else there, end, shown, link.source == here, there in reached, [])
                parent.children.append(node)
                if end and there not in reached and distance + 1 < depth:
                    waiting.append((node, there, distance + 1))
                reached.add(there)
        return Tree(root, complete=True)

    def node(self, item: Item) -> str:
        """The id by which this project's links refer to a live item."""
        stores = self._stores
        if item.kind in MESSAGE_KINDS:
            return _message_id(item)
        if item.kind == LINK:
            raise Refused("A link cannot be the end of another link.")
        if home_of(stores, item) is not stores:
            raise Refused(
                f"The {item.kind} {item.short_id} belongs to another project, and a link stays within one."
            )
        if not is_entry(item):
            return stores.workspace.find(item.id).id
        entry = notes_of(stores, item).item(item.id)
        with stores.workspace.writing():
            return entry_row_for(stores, entry).id

    def end(self, node_id: str) -> Item | None:
        """The item that a link's end stands for, if it is still there and the caller may read it."""
        workspace, for_model = self._stores.workspace, self._stores.author == "model"
        record = workspace.get(node_id)
        if record and record.entry:
            found = self._search.starting_with(
                record.entry, Query("", "all", NOTE_KINDS, for_model=for_model)
            )
            return next(iter(found), None)
        if record:
            return workspace.with_staleness(workspace.item(record))
        try:
            return Lookup(self._stores, self._search).item(node_id, for_model=for_model)
        except NotFound:
            return None

    def _links_of(self, node_id: str, direction: Direction) -> list[Record]:
        touches = {"both": "(source = ?1 OR target = ?1)", "out": "source = ?1", "in": "target = ?1"}[
            direction
        ]
        return self._stores.workspace.select(
            f"{touches} AND {_VISIBLE} ORDER BY source != ?1, created, rowid", node_id
        )


def _message_id(item: Item) -> str:
    """A message's own id, which outlasts saving and unsaving it; for any other item, its id."""
    return item.message_id or item.id


def _label(node: Node) -> str:
    if node.item is None:
        return f"missing {node.id[:SHORT_ID_LENGTH]}"
    return _escaped(f"{node.item.kind}: {preview(node.item.text, 60)}")


def _escaped(text: str) -> str:
    """Mermaid's entity codes, so that a label cannot end itself or be read as HTML or a directive."""
    return "".join(f"#{ord(character)};" if character in '"#&<>`|%\\' else character for character in text)
