"""Reading what a project remembers: by id, by kind, by question, and as a history."""

import re
from typing import NamedTuple

from earmark.errors import NotFound
from earmark.item import Item
from earmark.kinds import NOTE_KINDS, RECORD_KINDS
from earmark.operations.homes import home_of, is_entry, record_of
from earmark.operations.links import Links
from earmark.operations.lookup import Lookup
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.stores.directory import Stores
from earmark.stores.prefixes import only_match
from earmark.stores.workspace.model import LINK, LIVE, Event, Record
from earmark.text.clean import encodable, is_blank, one_line
from earmark.text.words import fold

_LONGEST_SUBSTRING = 200


class Version(NamedTuple):
    event: Event
    # The item's text after the event; empty where that is not kept.
    text: str


class Browsing:
    """The reading part of `Records`."""

    def __init__(self, stores: Stores, search: Search) -> None:
        self._stores = stores
        self._search = search

    def find(self, id_or_prefix: str, *kinds: str, or_forgotten: bool = False) -> Item:
        """A live record, link or pi.md entry of this project, of any kind if none is given. A key will do."""
        stores, wanted = self._stores, encodable(id_or_prefix).strip().lower()
        for keyed in stores.workspace.items(f"key = ? AND {LIVE}", encodable(id_or_prefix).strip()):
            if not kinds or keyed.kind in kinds:
                return keyed
        found = stores.workspace.starting_with(wanted, *kinds)
        note_kinds = tuple(kind for kind in kinds or NOTE_KINDS if kind in NOTE_KINDS)
        if wanted and note_kinds and not any(item.id == wanted for item in found):
            entries = Query("", "project", note_kinds, for_model=stores.author == "model")
            found += filter(is_entry, self._search.starting_with(wanted, entries))
            for renamed in () if found else stores.workspace.alias(wanted):
                found += self._search.starting_with(renamed, entries)
        if or_forgotten and not found:
            return self.forgotten(wanted)
        return only_match(wanted, found, " or ".join(kinds) or "record")

    def forgotten(self, id_or_prefix: str) -> Item:
        """An item of the trash, also by an id that it had before an edit. Of twins, the last one forgotten."""
        wanted = encodable(id_or_prefix).strip().lower()
        has_id = (
            "instr(coalesce(entry, id), ?1) = 1 OR id IN (SELECT record FROM aliases WHERE instr(id, ?1) = 1)"
        )
        found = self._stores.workspace.items(f"trashed IS NOT NULL AND ({has_id}) ORDER BY trashed", wanted)
        return only_match(wanted, list({item.id: item for item in found if wanted}.values()), "record")

    def find_any(self, id_or_key: str) -> Item:
        """Like `find`, but also a message or another project's item, if the caller may read it."""
        try:
            return self.find(id_or_key)
        except NotFound:
            return Lookup(self._stores, self._search).item(
                id_or_key, for_model=self._stores.author == "model"
            )

    def listed(self, *kinds: str, limit: int = 100_000) -> list[Item]:
        """This project's, newest first."""
        if set(kinds).isdisjoint(NOTE_KINDS):
            return self._stores.workspace.newest(*kinds, limit=limit)
        return self._search.find(Query("", "project", kinds, limit=limit)).items

    def retrieve(self, query: Query) -> list[tuple[Item, tuple[str, ...]]]:
        """Exact id or key, then full text; failing both, substring. Each hit comes with the words that matched."""
        if answers := not is_blank(query.text) and self._search.ask(query):
            return [(answer.item, answer.matched) for answer in answers]
        literal = fold(one_line(query.text))
        # Typed search finds the inside of words, but also reads signs as syntax and forgives typing errors.
        terms = " ".join(re.sub(r'["!:]', " ", literal[:_LONGEST_SUBSTRING]).split())
        found = self._search.find(query._replace(text=terms)).items
        return [
            (item, (literal,) if literal else ()) for item in found if literal in fold(one_line(item.text))
        ]

    def history(self, item: Item) -> list[Version]:
        """Newest first."""
        home = home_of(self._stores, item)
        record = record_of(home, item)
        return _versions(home, record, item.text if is_entry(item) else record.text) if record else []

    def events(self, limit: int = 50) -> list[Version]:
        """The project's latest changes, newest first."""
        stores, links = self._stores, Links(self._stores, self._search)
        latest = stores.workspace.events(limit=limit)
        versions: dict[str, Version] = {}
        for record in filter(None, map(stores.workspace.get, {event.item for event in latest})):
            entry = links.end(record.id) if record.entry and not record.trashed else None
            text = entry.text if entry else record.text or record.relation or ""
            versions |= {version.event.id: version for version in _versions(stores, record, text)}
        return [versions[event.id] for event in latest if event.id in versions]

    def statistics(self) -> dict[str, int]:
        """How many of each kind this project holds, and of links, events and the trash."""
        stores, workspace = self._stores, self._stores.workspace
        counts = dict.fromkeys((*RECORD_KINDS, *NOTE_KINDS, LINK), 0)
        counts |= workspace.query(
            f"SELECT kind, count(*) FROM records WHERE entry IS NULL AND {LIVE} GROUP BY kind"
        )
        for kind in NOTE_KINDS:
            counts[kind] = self._search.count(
                Query("", "project", (kind,), for_model=stores.author == "model")
            )
        totals = "SELECT (SELECT count(*) FROM events), count(trashed) FROM records"
        events, trashed = next(iter(workspace.query(totals)), (0, 0))
        return counts | {"event": events, "trash": trashed}


def _versions(home: Stores, record: Record, text: str) -> list[Version]:
    """Works back from the present text. Events name the item by its present id."""
    versions = []
    for event in home.workspace.events(record.id):
        versions.append(Version(event._replace(item=record.public_id), text))
        # What a handoff said before an erasure cut it is not kept.
        text = event.before.get("text", "" if event.action == "updated" else text)
    return versions
