"""The shelf of messages. A message is one document, however many conversations repeat it."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from earmark.history.model import Conversation, Message
from earmark.item import Item, without_our_text
from earmark.search.selection import facet, phrase
from earmark.search.shelf import Shelf
from earmark.system.paths import Paths, normalise
from earmark.text.clean import encodable, is_blank
from earmark.text.words import words

# Keys and conversations are stored as JSON, since paths and names need not be valid UTF-8.
_TABLES = (
    "CREATE TABLE transcripts (id INTEGER PRIMARY KEY, key TEXT UNIQUE NOT NULL, stamp TEXT NOT NULL, "
    "cursor TEXT NOT NULL, reader TEXT NOT NULL, conversation TEXT, facets TEXT NOT NULL, directory TEXT, "
    "root TEXT, problem TEXT, hidden INTEGER NOT NULL, turns INTEGER NOT NULL, latest INTEGER NOT NULL)",
    "CREATE INDEX transcripts_by_directory ON transcripts (directory, latest, root, turns)",
    "CREATE INDEX transcript_stamps ON transcripts (key, stamp)",
    "CREATE TABLE turns (transcript INTEGER, position INTEGER, place INTEGER NOT NULL, entry TEXT NOT NULL, "
    "abandoned INTEGER NOT NULL, PRIMARY KEY (transcript, position)) WITHOUT ROWID",
    "CREATE INDEX turns_by_place ON turns (place, entry, abandoned)",
    # The text as it was said, where the document differs: our own quotes cut, or broken characters replaced.
    "CREATE TABLE originals (place INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    "CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    # `listing` is a digest of all keys and stamps, so that an unchanged history is known without reading them.
    *(
        f"CREATE TRIGGER after_{change} AFTER {change} ON transcripts "
        "BEGIN DELETE FROM state WHERE name = 'listing'; END"
        for change in ("insert", "update", "delete")
    ),
)

_MOST_HOLDERS = 100


class IndexedConversation(NamedTuple):
    conversation: Conversation
    # The transcript's key, and the agent whose reader reads it.
    key: str
    reader: str
    messages: int
    # Of its latest message.
    time: int
    # Its first message, or after a search the one that matched best.
    item: Item | None = None


def message_item(agent: str, message: Message) -> Item | None:
    """What is the same in every conversation that holds it. None if it is only our own text."""
    text = without_our_text(message.text)
    if is_blank(text):
        return None
    id_ = message.id(agent)
    return Item(id_, "message", encodable(text), message.time, message.role, agent=agent)


def in_conversation(item: Item, conversation: Conversation, entry: str, abandoned: bool) -> Item:
    return Item(
        *item[:5],
        conversation.cwd,
        item.agent,
        conversation.session,
        conversation.name,
        conversation.branch,
        status="abandoned" if abandoned else None,
        details={"entry": entry},
    )


def conversation_facets(conversation: Conversation) -> list[str]:
    directory = [facet("dir", normalise(conversation.cwd))] if conversation.cwd else []
    return [facet("session", conversation.session), facet("agent", conversation.agent), *directory]


def conversation_key(agent: str, session: str) -> str:
    """By which a conversation is hidden."""
    return f"{agent}:{session}"


class HistoryShelf(Shelf):
    def __init__(self, paths: Paths) -> None:
        super().__init__(paths, "history", _TABLES)
        self._last_loaded: tuple[object, dict[int, Item]] = (None, {})

    def messages(self, places: Iterable[int], preferred: Iterable[str] = ()) -> dict[int, Item]:
        """Each as it stands in one conversation: one with a preferred facet, else active, else the first."""
        # From one key to the next, many rows stay.
        state = (self.version(), wanted := set(preferred))
        known = self._last_loaded[1] if self._last_loaded[0] == state else {}
        places = list(places)
        found = {place: known[place] for place in places if place in known}
        found |= self._load([place for place in places if place not in known], wanted)
        self._last_loaded = state, found.copy()
        return found

    def _load(self, places: list[int], wanted: set[str]) -> dict[int, Item]:
        rows = self.connection.execute(
            "SELECT place, documents.id, fields, body, conversation, entry, abandoned, transcript "
            "FROM json_each(?) CROSS JOIN documents ON place = value CROSS JOIN turns USING (place) "
            "CROSS JOIN transcripts ON transcripts.id = transcript",
            (json.dumps(places),),
        )

        def rank(abandoned: bool, transcript: int) -> tuple[bool, bool, str]:
            statement = "SELECT facets, key FROM transcripts WHERE id = ?"
            facets, key = self.connection.execute(statement, (transcript,)).fetchone() or ("", "")
            return wanted.isdisjoint(facets.split()), abandoned, key

        found: dict[int, Item] = {}
        chosen: dict[int, tuple[bool, int]] = {}
        for place, id_, fields, body, conversation, entry, abandoned, transcript in rows:
            if place not in found or rank(abandoned, transcript) < rank(*chosen[place]):
                chosen[place] = abandoned, transcript
                message = self._item(id_, fields, body)
                found[place] = in_conversation(
                    message, _conversation(conversation), _unquoted(entry), abandoned
                )
        return found

    def _fields(self, item: Item) -> str:
        return f"{item.time} {item.role} {item.agent}"

    def _item(self, id_: str, fields: str, body: str) -> Item:
        time, role, agent = fields.split(" ", 2)
        return Item(id_, "message", body, int(time), role, None, agent)

    def original_text(self, id_: str) -> str | None:
        statement = "SELECT text FROM originals WHERE place IN (SELECT place FROM documents WHERE id = ?)"
        row = self.connection.execute(statement, (id_,)).fetchone()
        return json.loads(row[0]) if row else None

    def directories(self) -> dict[str, str]:
        """Each directory with a conversation, and its project at the time of indexing."""
        statement = "SELECT DISTINCT directory, root FROM transcripts WHERE directory NOT NULL AND turns"
        return {json.loads(path): json.loads(root) for path, root in self.connection.execute(statement)}

    def conversations(self, facets: Iterable[tuple[str, ...]] = ()) -> list[IndexedConversation]:
        """Those with one facet of each group, the latest first."""
        groups = [set(group) for group in facets]
        return [
            _indexed(row)
            for own, *row in self.connection.execute(
                f"SELECT facets, {_COLUMNS} FROM transcripts WHERE turns ORDER BY latest DESC, key DESC"
            )
            if not any(group.isdisjoint(own.split()) for group in groups)
        ]

    def hidden_conversations(self) -> dict[str, Conversation]:
        """By `conversation_key`. None of their text is here."""
        rows = self.connection.execute(
            "SELECT conversation FROM transcripts WHERE hidden AND conversation NOT NULL"
        )
        return {
            conversation_key(*found[:2]): found for found in (_conversation(stored) for (stored,) in rows)
        }

    def latest_session(self, directories: Iterable[str]) -> Conversation | None:
        rows = self.connection.execute(
            "SELECT conversation FROM transcripts WHERE turns "
            "AND directory IN (SELECT value FROM json_each(?)) ORDER BY latest DESC, key DESC LIMIT 1",
            (json.dumps([json.dumps(directory) for directory in directories]),),
        ).fetchall()
        return _conversation(rows[0][0]) if rows else None

    def holding(self, id_: str) -> list[IndexedConversation]:
        rows = self.connection.execute(
            f"SELECT {_COLUMNS} FROM transcripts WHERE id IN (SELECT transcript FROM turns WHERE place IN "
            "(SELECT place FROM documents WHERE id = ?)) ORDER BY key",
            (id_,),
        )
        return list(map(_indexed, rows))

    def sessions_holding(self, places: list[int]) -> set[tuple[str, str]]:
        rows = self.connection.execute(
            "SELECT conversation FROM transcripts WHERE id IN "
            "(SELECT transcript FROM json_each(?) CROSS JOIN turns ON place = value)",
            (json.dumps(places),),
        )
        return {_conversation(stored)[:2] for (stored,) in rows}

    def holding_text(self, text: str) -> list[int]:
        """The places of some of the messages that hold the text exactly."""
        # Its first and last words may be parts of longer ones.
        inner = words(text)[1:-1][:8]
        narrowed = (
            "place IN (SELECT rowid FROM words WHERE words MATCH ?2) AND" if inner and self.has_words else ""
        )
        statement = f"SELECT place FROM documents WHERE {narrowed} instr(body, ?1) LIMIT {_MOST_HOLDERS}"
        values = [encodable(text.strip()), *([phrase(inner)] if narrowed else [])]
        return [place for (place,) in self.connection.execute(statement, values)] if values[0] else []

    def turns(self, indexed: IndexedConversation, limit: int = -1) -> list[Item]:
        """Its messages, in the order said."""
        rows = self.connection.execute(
            "SELECT place, entry, abandoned FROM turns "
            "WHERE transcript = (SELECT id FROM transcripts WHERE key = ?) ORDER BY position LIMIT ?",
            (json.dumps(indexed.key), limit),
        ).fetchall()
        items = self.items(place for place, _, _ in rows)
        return [
            in_conversation(items[place], indexed.conversation, _unquoted(entry), abandoned)
            for place, entry, abandoned in rows
            if place in items
        ]

    def problems(self) -> dict[str, str]:
        """By transcript."""
        rows = self.connection.execute(
            "SELECT key, problem FROM transcripts WHERE problem NOT NULL ORDER BY 1"
        )
        return {json.loads(key): problem for key, problem in rows}


_COLUMNS = "conversation, key, reader, turns, latest"


def _indexed(row: Any) -> IndexedConversation:
    conversation, key, reader, turns, latest = row
    return IndexedConversation(_conversation(conversation), _unquoted(key), reader, turns, latest)


def _unquoted(stored: str) -> str:
    """Of a JSON string. Few have an escape."""
    return json.loads(stored) if "\\" in stored else stored[1:-1]


@lru_cache(maxsize=4096)
def _conversation(stored: str) -> Conversation:
    return Conversation(*json.loads(stored))
