"""The rows of links. Each end is a record's id, the id of an entry's row, or a message's id."""

from earmark.arguments import Direction
from earmark.item import Item
from earmark.stores.workspace.items import ItemTable
from earmark.stores.workspace.model import LINK, LIVE, Record

_TOUCHES = {"both": "(source = ?1 OR target = ?1)", "out": "source = ?1", "in": "target = ?1"}
# A link is hidden while either of its ends is in the trash.
_VISIBLE = (
    f"{LIVE} AND NOT EXISTS (SELECT 1 FROM records AS ends "
    "WHERE ends.id IN (records.source, records.target) AND ends.trashed IS NOT NULL)"
)


class LinkRows:
    def __init__(self, table: ItemTable) -> None:
        self._table = table

    def add(self, source: str, target: str, relation: str, note: str = "") -> Item:
        """Linking the same two in the same way again gives the same link, with the new note if any."""
        table, same = self._table, f"source = ? AND target = ? AND relation = ? AND {LIVE}"
        with table.writing():
            if known := table.first(same, source, target, relation):
                return table.item(table.change(known, "edited", text=note or known.text))
            return table.item(table.add(LINK, note, source=source, target=target, relation=relation))

    def listed(self) -> list[Item]:
        """Newest first."""
        return self._table.items(f"kind = '{LINK}' AND {_VISIBLE} ORDER BY created DESC, rowid DESC")

    def starting_with(self, prefix: str) -> list[Item]:
        return self._table.items(f"id >= ?1 AND id < ?1 || '~' AND +kind = '{LINK}' AND {LIVE}", prefix)

    def touching(self, end: str, direction: Direction) -> list[tuple[Item, str, bool]]:
        """Each link of this end, outgoing ones first, with its other end and whether it points there."""
        links: list[Record] = self._table.select(
            f"{_TOUCHES[direction]} AND {_VISIBLE} ORDER BY source != ?1, created, rowid", end
        )
        found = []
        for link in links:
            is_outgoing = link.source == end
            other_end = link.target if is_outgoing else link.source
            found.append((self._table.item(link), str(other_end), is_outgoing))
        return found
