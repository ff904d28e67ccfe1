"""The index of what people and models keep on purpose: saved messages, notes and workspace records.

It is a file of its own, so that a long run of transcript indexing never holds it up and erasing is quick.
"""

import json
from collections.abc import Iterable, Mapping

from earmark import kinds
from earmark.errors import EarmarkError, explain
from earmark.item import Item, derived_id
from earmark.search.index import Document, Index
from earmark.search.order import Use
from earmark.search.selection import Selection, facet, path_facet
from earmark.stores.base import Changes, IndexSource
from earmark.system import database
from earmark.system.paths import Paths, normalise
from earmark.text.clean import encodable

_TABLES = (
    "CREATE TABLE sources (facet TEXT PRIMARY KEY, stamp TEXT NOT NULL, problem TEXT)",
    "CREATE TABLE members (document INTEGER PRIMARY KEY, source TEXT NOT NULL, id TEXT NOT NULL, "
    "digest TEXT NOT NULL, message_id TEXT)",
    "CREATE INDEX members_by_source ON members (source, id)",
    "CREATE INDEX members_by_message ON members (message_id) WHERE message_id NOT NULL",
)

_USES = {"handoff": Use.COPY, "session": Use.COPY, "instruction": Use.INSTRUCTION}
_TAGGED = facet("has", "tags")
_TAGGED_ITEMS_READ = 5000
_ITEMS_KEPT = 2000

# By id, each item with a digest of all its fields.
_Digested = dict[str, tuple[Item, str]]


SAVED = facet("source", kinds.SAVED)


def source_facet(source: IndexSource) -> str:
    return facet("source", source.name)


def _document(item: Item, source: IndexSource) -> Document:
    """Only saved messages are scoped by their directory; notes and records go by the file that holds them."""
    properties = {
        "kind": item.kind,
        "role": item.role,
        "agent": item.agent,
        "session": item.session,
        "branch": item.branch and item.branch.casefold(),
        "key": item.key and item.key.casefold(),
        "dir": normalise(item.cwd) if item.kind == "saved" and item.cwd else None,
    }
    facets = [source_facet(source), *(facet(name, value) for name, value in properties.items() if value)]
    if item.tags:
        facets += [_TAGGED, *(facet("tag", tag.lower()) for tag in item.tags)]
    if isinstance(cited := item.details.get("files"), Mapping):
        facets += map(path_facet, cited)
    if item.kind == "instruction":
        facets.append(path_facet(item.details["path"]))
    return Document(item, " ".join(facets))


def _read(source: IndexSource, last: str) -> tuple[str, Changes, _Digested] | None:
    """None if it is as it was. The stamp is taken first: a change during the read is then seen again."""
    if (stamp := source.stamp()) == last:
        return None
    changes = source.changes(last) if stamp else Changes([])
    return stamp, changes, {encodable(item.id): (item, derived_id(item.pack())) for item in changes.items}


class RecordIndex(Index):
    def __init__(self, paths: Paths) -> None:
        super().__init__(paths, "records", _TABLES)
        self.problems: dict[str, str] = {}

    def refresh(self, sources: Iterable[IndexSource]) -> None:
        for source in sources:
            try:
                self._catch_up(source)
                problem = self._state(source)[1]
            except (EarmarkError, OSError) as error:
                # An unreadable file hides only its own items, and is tried again next time.
                problem = explain(error)
                self._drop([source_facet(source)])
            if problem:
                self.problems[source_facet(source)] = problem
            else:
                self.problems.pop(source_facet(source), None)

    def keep_only(self, sources: Iterable[IndexSource]) -> None:
        wanted = {source_facet(source) for source in sources}
        self._drop(
            [name for (name,) in self.connection.execute("SELECT facet FROM sources") if name not in wanted]
        )

    def starting_with(self, prefix: str, limit: int) -> list[int]:
        """A saved message also answers to the id that it had as a message."""
        aliased = self.connection.execute(
            "SELECT document FROM members WHERE message_id >= ?1 AND message_id < ?1 || char(1114111) LIMIT ?2",
            (prefix, limit),
        )
        return list({*super().starting_with(prefix, limit), *(rowid for (rowid,) in aliased)})

    def items(self, rowids: Iterable[int]) -> dict[int, Item]:
        rowids = list(rowids)
        # From one key to the next, many rows stay.
        known: dict[int, Item] = self.remembered("items", None, dict)
        if len(known) > _ITEMS_KEPT:
            known.clear()
        known |= super().items([rowid for rowid in rowids if rowid not in known])
        return {rowid: known[rowid] for rowid in rowids if rowid in known}

    def saved_as(self, message_ids: Iterable[str]) -> dict[str, int]:
        """The row id of each of these messages that is saved."""
        statement = "SELECT message_id, document FROM json_each(?) CROSS JOIN members ON message_id = value"
        return dict(self.connection.execute(statement, (json.dumps(list(message_ids)),)))

    def saved_messages(self) -> dict[int, str]:
        """The message id of every saved message, by row id."""
        return dict(
            self.connection.execute("SELECT document, message_id FROM members WHERE message_id NOT NULL")
        )

    def tags(self, selection: Selection) -> list[str]:
        tagged = self.best(selection.narrowed([_TAGGED]), _TAGGED_ITEMS_READ)
        return sorted({tag.lower() for item in self.items(tagged).values() for tag in item.tags})

    def _state(self, source: IndexSource) -> tuple[str, str | None]:
        statement = "SELECT stamp, problem FROM sources WHERE facet = ?"
        stamp, problem = self.connection.execute(statement, (source_facet(source),)).fetchone() or ("", None)
        return stamp, problem

    def _catch_up(self, source: IndexSource) -> None:
        """Reads outside the lock, where other processes need not wait for it, unless one gets in between."""
        last = self._state(source)[0]
        if not (update := _read(source, last)):
            return
        with database.transaction(self.connection):
            if (stored := self._state(source)[0]) != last:
                update = _read(source, stored)
            if update:
                self._apply(source, *update)
                self.merge(fully=False)

    def _apply(self, source: IndexSource, stamp: str, changes: Changes, fresh: _Digested) -> None:
        select = "SELECT id, document, digest FROM members WHERE source = ?"
        if changes.is_complete:
            stored = self.connection.execute(select, (source_facet(source),)).fetchall()
        else:
            ids = {*fresh, *changes.removed}
            stored = [
                row
                for id_ in ids
                for row in self.connection.execute(f"{select} AND id = ?", (source_facet(source), id_))
            ]
        unchanged = {id_ for id_, _, digest in stored if id_ in fresh and fresh[id_][1] == digest}
        self._remove_members([rowid for id_, rowid, _ in stored if id_ not in unchanged])
        new = [(id_, *fresh[id_]) for id_ in fresh if id_ not in unchanged]
        rowids = self.add(
            [_document(item, source) for _, item, _ in new],
            [_USES.get(item.kind, Use.SAID) for _, item, _ in new],
        )
        self.connection.executemany(
            "INSERT INTO members VALUES (?, ?, ?, ?, ?)",
            [
                (rowid, source_facet(source), id_, digest, item.message_id)
                for rowid, (id_, item, digest) in zip(rowids, new, strict=True)
            ],
        )
        problem = changes.problem and encodable(changes.problem)
        self.connection.execute(
            "REPLACE INTO sources VALUES (?, ?, ?)", (source_facet(source), stamp, problem)
        )

    def _drop(self, facets: list[str]) -> None:
        execute = self.connection.execute
        for name in facets:
            if execute("SELECT 1 FROM sources WHERE facet = ?", (name,)).fetchone():
                with database.transaction(self.connection):
                    self._remove_members(
                        [
                            rowid
                            for (rowid,) in execute("SELECT document FROM members WHERE source = ?", (name,))
                        ]
                    )
                    execute("DELETE FROM sources WHERE facet = ?", (name,))

    def _remove_members(self, rowids: list[int]) -> None:
        self.remove(rowids)
        self.connection.executemany("DELETE FROM members WHERE document = ?", zip(rowids))
