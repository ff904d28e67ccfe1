"""A shelf: one disposable SQLite file of documents, with their words indexed."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from earmark.errors import Cancelled, StoreError
from earmark.item import Item
from earmark.search import vocabulary
from earmark.search.selection import CLASS_SIZES, TIME_BITS, TIME_MASK, Selection, ideal_place
from earmark.system import database
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.text.clean import encodable
from earmark.text.words import MAX_INDEXED_CHARACTERS, compounds, fold, words

APPLICATION_ID = 0x45524D49
# Part of each file's name. Raise it when the schema, the words or the places change.
FORMAT = 7
_OPENING_ATTEMPTS = 4
# Twice the usual size writes the index a fifth faster; four times slows searching.
_PAGE_BYTES = 8192
_PAGES_PER_MERGE = 250
_FEW_MATCHES = 250

_DOCUMENTS = (
    "CREATE TABLE documents (place INTEGER PRIMARY KEY, id TEXT NOT NULL, facets TEXT NOT NULL, "
    "is_plain INTEGER NOT NULL, fields TEXT NOT NULL, body TEXT NOT NULL)",
    "CREATE INDEX documents_by_id ON documents (id)",
)
# Text arrives already cut into words, so the plain `ascii` tokenizer only has to split at spaces.
_WORDS = (
    "CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize=ascii, prefix='1 2 3')",
    # Lets a whole batch gather in memory, so that it is written once and not merged again and again.
    "INSERT INTO words (words, rank) VALUES ('hashsize', 32000000)",
    "INSERT INTO words (words, rank) VALUES ('automerge', 16)",
    "INSERT INTO words (words, rank) VALUES ('crisismerge', 32)",
    *vocabulary.SCHEMA,
)


class Document(NamedTuple):
    item: Item
    facets: Sequence[str]


@cache
def has_fts5() -> bool:
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        return bool(connection.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0])


class Shelf:
    """Without a name, or where the cache folder cannot be written, it lives in memory."""

    def __init__(self, paths: Paths, name: str | None, own_tables: Sequence[str] = ()) -> None:
        self._paths = paths
        self.has_words = has_fts5()
        self._schema = (*_DOCUMENTS, *(_WORDS if self.has_words else ()), *own_tables)
        self.path = paths.cache / f"{name}-{FORMAT}{'' if self.has_words else '-plain'}.sqlite"
        self.problem: str | None = None
        # SQLite's own interrupt is lost when it falls between two statements.
        self.is_called_off = False
        self._inode: int | None = None
        if name and self._inode_on_disk() is None:
            self._remove_older_formats(name)
        self.connection = self._open_file() if name else self._prepared(_in_memory())
        self.vocabulary = vocabulary.Vocabulary(self.connection, self.version)

    def _open_file(self) -> sqlite3.Connection:
        # Another process may be replacing a damaged file at this very moment, so a failure is tried again.
        for _ in range(_OPENING_ATTEMPTS):
            try:
                return self._connect()
            except (OSError, sqlite3.Error, StoreError) as error:
                cause = str(error)
                if isinstance(error, sqlite3.Error) and database.is_busy(error):
                    break
        self._inode = None
        self.problem = (
            f"{self.path} cannot be written ({cause}), so the search index is rebuilt on every start. "
            "Check the folder's permissions and the free disk space."
        )
        return self._prepared(_in_memory())

    def _connect(self) -> sqlite3.Connection:
        """Discards a file that is beyond use before it raises."""
        while True:
            self._inode = self._inode_on_disk()
            connection = database.connect(self.path, create=True)
            if self._inode is not None and not self.was_replaced:
                break
            connection.close()
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(connection.close)
            try:
                self._prepared(connection)
            except (sqlite3.Error, StoreError) as error:
                # While the file is open, no new one can take its inode and be mistaken for it.
                if isinstance(error, StoreError) or database.is_damage(error):
                    self.discard()
                raise
            on_failure.pop_all()
        return connection

    def _remove_older_formats(self, name: str) -> None:
        """They hold text that no purge would reach."""
        for number in range(1, FORMAT):
            for file in self._paths.cache.glob(f"{name}-{number}[.-]*"):
                with contextlib.suppress(OSError):
                    file.unlink()

    def _prepared(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        database.migrate(connection, self.path, APPLICATION_ID, [self._schema], page_bytes=_PAGE_BYTES)
        # A power cut may lose the last commits; they are simply read again.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute("PRAGMA cache_size = -16000")
        connection.execute("PRAGMA journal_size_limit = 4000000")
        connection.create_function("holds", 2, _holds, deterministic=True)
        return connection

    def _inode_on_disk(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    @property
    def was_replaced(self) -> bool:
        return self._inode is not None and self._inode != self._inode_on_disk()

    def discard(self) -> None:
        """Removes a damaged file, unless another process has already put a new one in its place."""
        with locked(self._paths, self.path):
            if self._inode is not None and not self.was_replaced:
                for suffix in ("-wal", "-shm", "-journal", ""):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def is_damaged(self) -> bool:
        """Reads the whole file."""
        try:
            if self.has_words:
                self.connection.execute("INSERT INTO words (words) VALUES ('integrity-check')")
            return bool(self.connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok")
        except sqlite3.Error as error:
            return database.is_damage(error)

    def close(self) -> None:
        self.connection.close()

    def version(self) -> tuple[int, int]:
        """Differs after a change by any process."""
        return self.connection.execute("PRAGMA data_version").fetchone()[0], self.connection.total_changes

    def add(self, documents: Sequence[Document]) -> list[int]:
        """Returns their places. Like all changes, it belongs in a transaction."""
        seen, waiting = vocabulary.Harvest(), []
        for number, (item, facets) in enumerate(documents):
            body = encodable(item.text)
            row = (encodable(item.id), " ".join(facets), _is_plain(body), self._fields(item), body)
            entry, different_words = _entry(_searchable(item, body), row[1], seen)
            waiting.append((ideal_place(len(body), different_words, item.time or 0), number, row, entry))
        places, entries, place = [0] * len(documents), [], -1
        for ideal, number, row, entry in sorted(waiting):
            place = max(ideal, place + 1)
            insert = "INSERT OR IGNORE INTO documents VALUES (?, ?, ?, ?, ?, ?)"
            while not self.connection.execute(insert, (place, *row)).rowcount:
                place += 1
            places[number] = place
            entries.append((place, entry))
        self._index(entries, seen)
        return places

    def remove(self, places: Iterable[int]) -> None:
        places = sorted(places)
        if self.has_words:
            # An index without content must be told the words that it is to forget.
            self.connection.executemany(
                "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
                (
                    (place, _entry(_searchable(item, item.text), facets, vocabulary.Harvest())[0])
                    for place, item, facets in self._stored(places)
                ),
            )
        self.connection.executemany("DELETE FROM documents WHERE place = ?", [(place,) for place in places])

    def refacet(self, facets_by_place: Mapping[int, Sequence[str]]) -> None:
        """Gives documents other facets; they keep their places."""
        changed = [
            (place, item, " ".join(facets_by_place[place]))
            for place, item, facets in self._stored(facets_by_place)
            if facets != " ".join(facets_by_place[place])
        ]
        copy = "SELECT * FROM documents WHERE place = ?"
        rows = [self.connection.execute(copy, (place,)).fetchone() for place, _, _ in changed]
        self.remove(place for place, _, _ in changed)
        self.connection.executemany(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)",
            [(*row[:2], facets, *row[3:]) for row, (_, _, facets) in zip(rows, changed, strict=True)],
        )
        seen = vocabulary.Harvest()
        entries = [
            (place, _entry(_searchable(item, item.text), facets, seen)[0]) for place, item, facets in changed
        ]
        self._index(entries, seen)

    def _index(self, entries: list[tuple[int, str]], seen: vocabulary.Harvest) -> None:
        if not self.has_words or not entries:
            return
        # FTS5 writes a new segment each time that a row id falls, so insert in order.
        self.connection.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", sorted(entries))
        self.vocabulary.add(seen)

    def merge(self, *, fully: bool) -> bool:
        """One short step of joining the index's segments, each of which every word of a query must look into.

        Returns whether there may be more to do. Unless `fully`, only segments of a like size are joined.
        """
        if not self.has_words:
            return False
        before = self.connection.total_changes
        pages = -_PAGES_PER_MERGE if fully else _PAGES_PER_MERGE
        self.connection.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", (pages,))
        return self.connection.total_changes - before > 1

    def scrub(self) -> None:
        """Makes the file forget the words of removed documents, which otherwise linger in the index."""
        execute = self.connection.execute
        if self.has_words:
            with database.transaction(self.connection):
                execute("INSERT INTO words (words) VALUES ('optimize')")
                execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab(main, words, row)")
                self.vocabulary.keep_only(term for (term,) in execute("SELECT term FROM terms"))
        database.empty_log(self.connection, self.path)

    def _fields(self, item: Item) -> str:
        """All that `_item` needs besides the id and the text."""
        return item._replace(text="").pack()

    def _item(self, id_: str, fields: str, body: str) -> Item:
        return Item.unpack(fields)._replace(text=body)

    def _stored(self, places: Iterable[int]) -> Iterator[tuple[int, Item, str]]:
        for place in places:
            row = self.connection.execute(
                "SELECT id, fields, body, facets FROM documents WHERE place = ?", (place,)
            ).fetchone()
            if row:
                yield place, self._item(*row[:3]), row[3]

    def items(self, places: Iterable[int]) -> dict[int, Item]:
        return {place: item for place, item, _ in self._stored(places)}

    def places_of(self, ids: Iterable[str]) -> list[int]:
        statement = "SELECT place FROM json_each(?) CROSS JOIN documents ON documents.id = value"
        return [place for (place,) in self.connection.execute(statement, (json.dumps(list(ids)),))]

    def ids_at(self, places: Iterable[int]) -> dict[str, int]:
        statement = f"SELECT id, place FROM documents WHERE place IN ({','.join(map(str, places))})"
        return dict(self.connection.execute(statement))

    def starting_with(self, prefix: str, limit: int) -> list[int]:
        statement = (
            "SELECT place FROM documents WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT ?2"
        )
        return [place for (place,) in self.connection.execute(statement, (prefix, limit))]

    def best(
        self,
        selection: Selection,
        limit: int,
        skip: Collection[int] = (),
        among: Collection[int] | None = None,
    ) -> list[int]:
        """The places of the first matches, short and new ones first."""
        if selection.is_impossible:
            return []
        # The slow queries are those with few matches. Where there are many, both readings stop early.
        may_be_slow = " " in selection.match and not (selection.literals or selection.banned)
        if may_be_slow and (few := self._all_if_few(selection, among)) is not None:
            return [place for place in reversed(few) if place not in skip][:limit]
        clause, values = selection.to_sql(has_words=self.has_words, among=among)
        statement = f"SELECT found.rowid {clause} ORDER BY found.rowid DESC"
        with contextlib.closing(self._search(statement, values)) as rows:
            return list(islice((place for (place,) in rows if place not in skip), limit))

    def newest(self, selection: Selection, limit: int, skip: Collection[int] = ()) -> list[int]:
        if selection.is_impossible:
            return []
        first, last = selection.times
        timeless = selection._replace(since=None, before=None)
        if (few := self._all_if_few(timeless)) is not None:
            places = [place for place in few if first <= place & TIME_MASK <= last and place not in skip]
        else:
            # The newest of each class. In one statement, what is excluded is looked up only once.
            clause, values = timeless.to_sql(has_words=self.has_words, skip=skip)
            of_class = f"{clause} AND found.rowid BETWEEN value + ? AND value + ? ORDER BY 1 DESC LIMIT ?"
            starts = json.dumps([number << TIME_BITS for number in range(len(CLASS_SIZES))])
            rows = self._search(
                f"SELECT ({_as_array(of_class)}) FROM json_each(?)", [*values, first, last, limit, starts]
            )
            places = [place for (array,) in rows for place in json.loads(array)]
        return sorted(places, key=TIME_MASK.__and__, reverse=True)[:limit]

    def _all_if_few(self, selection: Selection, among: Collection[int] | None = None) -> list[int] | None:
        """In rising order, in which FTS5 reads almost twice as fast."""
        clause, values = selection.to_sql(has_words=self.has_words, among=among)
        statement = _as_array(f"{clause} ORDER BY 1 LIMIT {_FEW_MATCHES}")
        places = sorted(json.loads(self._search(statement, values).fetchone()[0]))
        return places if len(places) < _FEW_MATCHES else None

    def count(self, selection: Selection, skip: Collection[int] = ()) -> int:
        if selection.is_impossible:
            return 0
        clause, values = selection.to_sql(has_words=self.has_words, skip=skip)
        return int(self._search(f"SELECT count(*) {clause}", values).fetchone()[0])

    def _search(self, statement: str, values: list[object]) -> sqlite3.Cursor:
        if self.is_called_off:
            raise Cancelled
        return self.connection.execute(statement, values)


def _as_array(clause: str) -> str:
    """One JSON array crosses into Python several times faster than as many rows."""
    return f"SELECT json_group_array(place) FROM (SELECT found.rowid AS place {clause})"


def _entry(text: str, facets: str, seen: vocabulary.Harvest) -> tuple[str, set[str]]:
    """The words in order, then the parts of each camelCase word, so that phrases of either kind match.

    No text yields `§`, so no phrase runs from one of these stretches into the next.
    """
    found, split = words(text), compounds(text)
    seen.add(different := set(found), split)
    return f"{' § '.join([' '.join(found), *split.values()])} {facets}", different


def _is_plain(body: str) -> bool:
    """Whether SQLite's LIKE can search it, which stops at a NUL and folds only ASCII."""
    return "\0" not in body and (body.isascii() or fold(body).encode() == body.encode().lower())


def _searchable(item: Item, body: str) -> str:
    return "\n".join([body[:MAX_INDEXED_CHARACTERS], *map(encodable, filter(None, (item.key, *item.tags)))])


def _holds(body: str, literal: str) -> bool:
    folded = fold(body)
    return literal in (" ".join(folded.split()) if " " in literal else folded)


def _in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
