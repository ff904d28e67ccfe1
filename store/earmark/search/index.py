"""An index: one disposable SQLite file of documents, found by their words."""

import contextlib
import json
import os
import re
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from earmark.errors import Cancelled, StoreError
from earmark.item import Item
from earmark.search import vocabulary
from earmark.search.order import ALL_USES, TIME_MASK, Use, class_starts, ideal_rowid
from earmark.search.selection import Selection
from earmark.system import database
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.text.clean import encodable, printable
from earmark.text.words import MAX_INDEXED_CHARACTERS, beyond_ascii, compounds, fold, words

T = TypeVar("T")

APPLICATION_ID = 0x45524D49
# Part of each file's name. Raise it when the schema, the words or the order change.
FORMAT = 14
EVERYTHING = 1 << 40
_OPENING_ATTEMPTS = 4
# Twice the usual size writes the index a fifth faster; four times slows searching.
_PAGE_BYTES = 8192
_PAGES_PER_MERGE = 250
_FEW_MATCHES = 250

_DOCUMENTS = (
    "CREATE TABLE documents (document INTEGER PRIMARY KEY, id TEXT NOT NULL, facets TEXT NOT NULL, "
    "is_plain INTEGER NOT NULL, fields TEXT NOT NULL, body TEXT NOT NULL)",
    "CREATE INDEX documents_by_id ON documents (id)",
    # Empty unless search by meaning is on.
    "CREATE TABLE vectors (document INTEGER PRIMARY KEY, model INTEGER NOT NULL, generality REAL NOT NULL, "
    "vector BLOB NOT NULL)",
    *vocabulary.SCHEMA,
)
_FULL_TEXT = (
    # Text arrives already cut into words, so the plain `ascii` tokenizer only has to split at spaces.
    "CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize=ascii, prefix='1 2 3')",
    # Lets a whole batch gather in memory, so that it is written once and not merged again and again.
    "INSERT INTO words (words, rank) VALUES ('hashsize', 32000000)",
    "INSERT INTO words (words, rank) VALUES ('automerge', 16)",
    "INSERT INTO words (words, rank) VALUES ('crisismerge', 32)",
    "CREATE VIRTUAL TABLE terms USING fts5vocab(words, row)",
    # The vocabulary by its English stems, which SQLite knows how to find.
    "CREATE VIRTUAL TABLE word_stems "
    "USING fts5(word, content='', columnsize=0, detail=none, tokenize='porter ascii')",
)


class Words(NamedTuple):
    """An item's text as the index takes it."""

    # The words in order, then the parts of each camelCase word, so that phrases of either kind match.
    # No text yields `§`, so no phrase runs from one of these stretches into the next.
    text: str
    # For the vocabulary: its different words, separated by spaces, and apart from them the camelCase ones.
    plain: str
    compounds: list[tuple[str, str]]
    # Of all its different words.
    letters: int


class Document(NamedTuple):
    item: Item
    # Separated by spaces.
    facets: str
    # If another process has cut them already.
    words: Words | None = None


@cache
def has_fts5() -> bool:
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        return bool(connection.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0])


def _file_name(name: str) -> str:
    return f"{name}-{FORMAT}{'' if has_fts5() else '-plain'}.sqlite"


def remove_other_formats(paths: Paths) -> None:
    """They hold text that no purge would reach."""
    with contextlib.suppress(OSError):
        for name in os.listdir(paths.cache):
            found = re.match(r"(history|curated|records)-\d.*\.sqlite", name)
            if found and found[0] != _file_name(found[1]):
                (paths.cache / name).unlink(missing_ok=True)


class Index:
    """Without a name, or where the cache folder cannot be written, it lives in memory."""

    def __init__(self, paths: Paths, name: str | None, own_tables: Sequence[str] = ()) -> None:
        self._paths = paths
        self._own_tables = own_tables
        self.path = paths.cache / _file_name(name or "memory")
        self.problem: str | None = None
        # SQLite's own interrupt is lost when it falls between two statements.
        self.is_called_off = False
        self._inode: int | None = None
        self._remembered: dict[str, tuple[object, Any]] = {}
        self.connection = self._open_file() if name else self._prepared(_in_memory())
        self.vocabulary = vocabulary.Vocabulary(self.connection, self.version)

    # The file

    def _open_file(self) -> sqlite3.Connection:
        # Another process may be replacing a damaged file at this very moment, so a failure is tried again.
        for _ in range(_OPENING_ATTEMPTS):
            try:
                return self._connect()
            except (OSError, sqlite3.Error, StoreError) as error:
                cause = str(error)
                if isinstance(error, sqlite3.Error) and database.is_busy(error):
                    if database.lacks_locks(self.path, error):
                        cause = "its file system gives no locks"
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

    def _prepared(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        full_text: Sequence[str] = _FULL_TEXT
        if not has_fts5():
            from earmark.search import without_fts5

            full_text = without_fts5.SCHEMA
            connection.create_function("match", 2, without_fts5.match, deterministic=True)
        schema = (*_DOCUMENTS, *full_text, *self._own_tables)
        database.migrate(connection, self.path, APPLICATION_ID, [schema], page_bytes=_PAGE_BYTES)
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
            self.connection.execute("INSERT INTO words (words) VALUES ('integrity-check')")
            return bool(self.connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok")
        except sqlite3.Error as error:
            return database.is_damage(error)

    def version(self) -> tuple[int, int]:
        """Differs after a change by any process."""
        return self.connection.execute("PRAGMA data_version").fetchone()[0], self.connection.total_changes

    def remembered(self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        """Spares each key press the work that neither the index nor the inputs have changed."""
        state = self.version(), inputs
        if name not in self._remembered or self._remembered[name][0] != state:
            self._remembered[name] = state, compute()
        result: T = self._remembered[name][1]
        return result

    # Changing it, always within a transaction

    def add(self, documents: Sequence[Document], uses: Sequence[Use]) -> list[int]:
        """Returns their row ids."""
        cut = [document.words or words_of(document.item) for document in documents]
        ideals = [
            ideal_rowid(use, len(document.item.text), its_words.letters, document.item.time or 0)
            for document, use, its_words in zip(documents, uses, cut, strict=True)
        ]
        rowids = self._free_rowids(ideals)
        self._insert(sorted(zip(rowids, documents, cut, strict=True)))
        return rowids

    def replace(self, documents: Mapping[int, Document]) -> None:
        """They keep their row ids."""
        self.remove(documents)
        self._insert(sorted((rowid, each, words_of(each.item)) for rowid, each in documents.items()))

    def remove(self, rowids: Iterable[int]) -> None:
        rowids = sorted(rowids)
        # A full-text table without content must be told the words that it is to forget.
        self.connection.executemany(
            "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
            (
                (rowid, f"{words_of(item).text} {facets}")
                for rowid, (item, facets, _) in self.documents(rowids)
            ),
        )
        self.connection.executemany("DELETE FROM documents WHERE rowid = ?", zip(rowids))
        self.drop_vectors(rowids)

    def drop_vectors(self, rowids: Iterable[int] | None = None) -> None:
        """By default all."""
        if rowids is None:
            self.connection.execute("DELETE FROM vectors")
        else:
            statement = "DELETE FROM vectors WHERE document IN (SELECT value FROM json_each(?))"
            self.connection.execute(statement, (json.dumps(list(rowids)),))

    def _free_rowids(self, ideals: list[int]) -> list[int]:
        taken = set(self.ids_at(ideals).values())
        rowids, rowid = [0] * len(ideals), -1
        for number in sorted(range(len(ideals)), key=ideals.__getitem__):
            rowid = max(ideals[number], rowid + 1)
            while rowid in taken or (rowid != ideals[number] and self.ids_at([rowid])):
                rowid += 1
            rowids[number] = rowid
        return rowids

    def _insert(self, rows: list[tuple[int, Document, Words]]) -> None:
        """FTS5 writes a new segment each time that a row id falls, so the rows must be in order."""
        if not rows:
            return
        self.connection.executemany(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)",
            (
                (rowid, encodable(item.id), facets, _is_plain(body), self._fields(item), body)
                for rowid, (item, facets, _), _ in rows
                for body in [encodable(item.text)]
            ),
        )
        self.connection.executemany(
            "INSERT INTO words (rowid, text) VALUES (?, ?)",
            ((rowid, f"{cut.text} {document.facets}") for rowid, document, cut in rows),
        )
        plain: set[str] = set()
        compounds: set[tuple[str, str]] = set()
        for _, _, cut in rows:
            plain.update(cut.plain.split())
            compounds.update(cut.compounds)
        self.vocabulary.add(plain, compounds)

    def merge(self, *, fully: bool) -> bool:
        """One short step of joining the index's segments, each of which every word of a query must look into.

        Returns whether there may be more to do. Unless `fully`, only segments of a like size are joined.
        """
        before = self.connection.total_changes
        pages = -_PAGES_PER_MERGE if fully else _PAGES_PER_MERGE
        self.connection.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", (pages,))
        return self.connection.total_changes - before > 1

    def forget_removed_words(self) -> None:
        """They linger until the segments are joined, and in the vocabulary."""
        self.connection.execute("INSERT INTO words (words) VALUES ('optimize')")
        self.vocabulary.keep_only(term for (term,) in self.connection.execute("SELECT term FROM terms"))

    def scrub(self) -> None:
        """Leaves no word of a removed document in the file. It makes its own transaction."""
        with database.transaction(self.connection):
            self.forget_removed_words()
        database.empty_log(self.connection, self.path)

    # Reading it

    def _fields(self, item: Item) -> str:
        """All that `_item` needs besides the id and the text."""
        return item._replace(text="").pack()

    def _item(self, id_: str, fields: str, body: str) -> Item:
        return Item.unpack(fields)._replace(text=body)

    def documents(self, rowids: Iterable[int]) -> Iterator[tuple[int, Document]]:
        statement = "SELECT id, fields, body, facets FROM documents WHERE rowid = ?"
        for rowid in rowids:
            if row := self.connection.execute(statement, (rowid,)).fetchone():
                yield rowid, Document(self._item(*row[:3]), row[3])

    def items(self, rowids: Iterable[int]) -> dict[int, Item]:
        rows = self.connection.execute(
            "SELECT document, documents.id, fields, body FROM json_each(?) "
            "CROSS JOIN documents ON document = value",
            (json.dumps(list(rowids)),),
        )
        return {rowid: self._item(id_, fields, body) for rowid, id_, fields, body in rows}

    def rowids_of(self, ids: Iterable[str]) -> list[int]:
        statement = "SELECT document FROM json_each(?) CROSS JOIN documents ON documents.id = value"
        return [rowid for (rowid,) in self.connection.execute(statement, (json.dumps(list(ids)),))]

    def ids_at(self, rowids: Iterable[int]) -> dict[str, int]:
        statement = "SELECT documents.id, document FROM json_each(?) CROSS JOIN documents ON document = value"
        return dict(self.connection.execute(statement, (json.dumps(list(rowids)),)))

    def starting_with(self, prefix: str, limit: int) -> list[int]:
        statement = (
            "SELECT rowid FROM documents WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT ?2"
        )
        return [rowid for (rowid,) in self.connection.execute(statement, (prefix, limit))]

    def best(
        self,
        selection: Selection,
        limit: int,
        skip: Collection[int] = (),
        among: Collection[int] | None = None,
    ) -> list[int]:
        """The row ids of the first matches, in the order that `order` describes."""
        if selection.is_impossible:
            return []
        # The slow queries are those with few matches. Where there are many, both readings stop early.
        may_be_slow = " " in selection.match and not (selection.literals or selection.banned)
        if may_be_slow and len(few := self.all(selection, among, _FEW_MATCHES)) < _FEW_MATCHES:
            return [rowid for rowid in reversed(few) if rowid not in skip][:limit]
        clause, values = selection.to_sql(among=among)
        statement = f"SELECT found.rowid {clause} ORDER BY found.rowid DESC"
        with contextlib.closing(self._search(statement, values)) as rows:
            return list(islice((rowid for (rowid,) in rows if rowid not in skip), limit))

    def newest(self, selection: Selection, limit: int, skip: Collection[int] = ()) -> list[int]:
        first, last = selection.times
        timeless = selection._replace(since=None, before=None)
        if len(few := self.all(timeless, limit=_FEW_MATCHES)) < _FEW_MATCHES:
            rowids = [rowid for rowid in few if first <= rowid & TIME_MASK <= last and rowid not in skip]
        else:
            # The newest of each class. In one statement, what is excluded is looked up only once.
            clause, values = timeless._replace(uses=ALL_USES).to_sql(skip=skip)
            of_class = f"{clause} AND found.rowid BETWEEN value + ? AND value + ? ORDER BY 1 DESC LIMIT ?"
            starts = json.dumps(class_starts(selection.uses))
            rows = self._search(
                f"SELECT ({_as_array(of_class)}) FROM json_each(?)", [*values, first, last, limit, starts]
            )
            rowids = [rowid for (array,) in rows for rowid in json.loads(array)]
        return sorted(rowids, key=TIME_MASK.__and__, reverse=True)[:limit]

    def all(self, selection: Selection, among: Collection[int] | None = None, limit: int = -1) -> list[int]:
        """In rising order, in which FTS5 reads almost twice as fast."""
        if selection.is_impossible:
            return []
        clause, values = selection.to_sql(among=among)
        statement = _as_array(f"{clause} ORDER BY 1 LIMIT {limit}")
        return sorted(json.loads(self._search(statement, values).fetchone()[0]))

    def count(self, selection: Selection, skip: Collection[int] = (), counting: str = "count(*)") -> int:
        if selection.is_impossible:
            return 0
        clause, values = selection.to_sql(skip=skip)
        return int(self._search(f"SELECT {counting} {clause}", values).fetchone()[0])

    def count_rows(self, selection: Selection, skip: Collection[int]) -> int:
        """How many rows they make in a list."""
        return self.count(selection, skip)

    def _search(self, statement: str, values: list[object]) -> sqlite3.Cursor:
        if self.is_called_off:
            raise Cancelled
        return self.connection.execute(statement, values)


# A document, by its index and its row id.
Hit = tuple[Index, int]


def _as_array(clause: str) -> str:
    """One JSON array crosses into Python several times faster than as many rows."""
    return f"SELECT json_group_array(hit) FROM (SELECT found.rowid AS hit {clause})"


def words_of(item: Item) -> Words:
    text = item.text[:MAX_INDEXED_CHARACTERS]
    if item.key or item.tags:
        text = "\n".join([text, item.key or "", *item.tags])
    if item.kind == "saved" and item.session_name:
        # As in pi-recall, its conversation's name finds it.
        text += f"\n{item.session_name}"
    # A colour code would stick to the word after it.
    text = printable(text) if "\x1b" in text else encodable(text)
    found, split = words(text), compounds(text)
    different = set(found)
    lowered = list(map(str.lower, split))
    letters = len("".join(different))
    different.difference_update(lowered)
    return Words(
        text=" § ".join([" ".join(found), *split.values()]),
        plain=" ".join(different),
        compounds=list(zip(lowered, split.values(), strict=True)),
        letters=letters,
    )


def _is_plain(body: str) -> bool:
    """Whether SQLite's LIKE can search it, which stops at a NUL and folds only ASCII."""
    others = beyond_ascii(body)
    return "\0" not in body and fold(others) == others


def _holds(body: str, literal: str) -> bool:
    folded = fold(body)
    return literal in (" ".join(folded.split()) if " " in literal else folded)


def _in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
