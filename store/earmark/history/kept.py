"""A durable, redacted copy of the conversations that their agent will delete."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from earmark import clock
from earmark.history.model import Action, Conversation, Message, Reading, Transcript
from earmark.history.records import is_drawn_out
from earmark.item import with_empty_digests
from earmark.system import database
from earmark.system.paths import Paths

APPLICATION_ID = 0x45524D4B
# A shorter text stands in a command by chance.
_SHORTEST_REPEAT = 8

_Change = Callable[[str], str]

# Keys and texts are stored as JSON strings, which can hold half surrogate pairs.
MIGRATIONS = (
    (
        "CREATE TABLE birth (token TEXT NOT NULL)",
        "INSERT INTO birth VALUES (lower(hex(randomblob(4))))",
        "CREATE TABLE transcripts (key TEXT PRIMARY KEY, agent TEXT NOT NULL, conversation TEXT NOT NULL,"
        " changed INTEGER NOT NULL)",
        # `original_id` is the message's id as it was said, and `id` that of the redacted copy.
        "CREATE TABLE messages (transcript TEXT NOT NULL, entry TEXT NOT NULL, id TEXT NOT NULL,"
        " original_id TEXT NOT NULL, message TEXT NOT NULL, UNIQUE (transcript, entry))",
    ),
    # A message of this version also has its place, its part and its released reading.
    (
        "CREATE TABLE actions (transcript TEXT NOT NULL, entry TEXT NOT NULL, id TEXT NOT NULL,"
        " action TEXT NOT NULL, UNIQUE (transcript, entry))",
    ),
)


class KeptTranscripts:
    def __init__(self, paths: Paths) -> None:
        self.path = paths.data / "kept-transcripts.sqlite"

    def token(self) -> str:
        """Differs between this store and any earlier one that was deleted. Creates the store."""
        with self._open() as connection:
            return str(connection.execute("SELECT token FROM birth").fetchone()[0])

    def keep(
        self,
        key: str,
        conversation: Conversation,
        reading: Reading,
        without: Callable[[str, str], str] = lambda entry, text: text,
    ) -> None:
        """Stores what was read, after what was kept so far if it was appended, else in its place.

        `without` takes a message's entry and text, and gives the text less what was purged.
        """
        from earmark.text.secrets import redact

        stored_key, agent = json.dumps(key), conversation.agent
        named = conversation._replace(name=conversation.name and redact(conversation.name))
        messages, actions = [], []
        for said in reading.messages:
            copy = _reworded(_reworded(said, with_empty_digests), partial(without, said.entry))
            copy = _reworded(copy, redact)
            messages.append(
                (stored_key, json.dumps(said.entry), copy.id(agent), said.id(agent), json.dumps(copy))
            )
        for done in reading.actions:
            redacted = reworded_action(done, redact)
            actions.append((stored_key, json.dumps(done.entry), done.id(agent), json.dumps(redacted)))
        with self._open() as connection, database.transaction(connection):
            if not reading.appended:
                connection.execute("DELETE FROM messages WHERE transcript = ?", (stored_key,))
                connection.execute("DELETE FROM actions WHERE transcript = ?", (stored_key,))
            row = (stored_key, agent, json.dumps(named), clock.now())
            connection.execute("REPLACE INTO transcripts VALUES (?, ?, ?, ?)", row)
            connection.executemany("REPLACE INTO messages VALUES (?, ?, ?, ?, ?)", messages)
            connection.executemany("REPLACE INTO actions VALUES (?, ?, ?, ?)", actions)

    def transcripts(self, agent: str) -> list[Transcript]:
        return [
            transcript for transcript, conversation in self.conversations() if conversation.agent == agent
        ]

    def conversations(self) -> list[tuple[Transcript, Conversation]]:
        if not self.path.exists():
            return []
        with self._open() as connection:
            rows = connection.execute("SELECT key, changed, conversation FROM transcripts").fetchall()
        return [
            (Transcript(json.loads(key), f"kept-{changed}", changed, 0), Conversation(*json.loads(stored)))
            for key, changed, stored in rows
        ]

    def read(self, key: str, hidden: Collection[str]) -> Reading | None:
        """Leaves out the hidden messages that redaction gave a new id, as nothing else could tell them."""
        if not self.path.exists():
            return None
        with self._open() as connection:
            values = (json.dumps(key),)
            found = connection.execute(
                "SELECT conversation FROM transcripts WHERE key = ?", values
            ).fetchone()
            rows = connection.execute(
                "SELECT id, original_id, message FROM messages WHERE transcript = ? ORDER BY rowid", values
            ).fetchall()
            done = connection.execute(
                "SELECT action FROM actions WHERE transcript = ? ORDER BY rowid", values
            )
            actions = sorted(
                (Action(*json.loads(action)) for (action,) in done), key=lambda action: action.time
            )
        if found is None:
            return None
        shown = (message for id_, original, message in rows if id_ == original or original not in hidden)
        messages = [Message.from_json(json.loads(message)) for message in shown]
        return Reading(Conversation(*json.loads(found[0])), messages, actions=actions)

    def erase(self, ids: Collection[str]) -> None:
        """Leaves no trace of the messages and actions, nor of the actions that repeat such a message."""
        if not self.path.exists():
            return
        with self._open() as connection:
            for id_ in ids:
                # A message goes by its first id or by its copy's.
                said = connection.execute(
                    "SELECT transcript, message FROM messages WHERE ? IN (id, original_id)", (id_,)
                )
                for key, message in said.fetchall():
                    texts = [Message.from_json(json.loads(message)).text]
                    done = connection.execute(
                        "SELECT rowid, action FROM actions WHERE transcript = ?", (key,)
                    )
                    rows = [(row,) for row, action in done if repeats(Action(*json.loads(action)), texts)]
                    connection.executemany("DELETE FROM actions WHERE rowid = ?", rows)
                connection.execute("DELETE FROM messages WHERE ? IN (id, original_id)", (id_,))
                connection.execute("DELETE FROM actions WHERE id = ?", (id_,))
            database.empty_log(connection, self.path)

    def blank_messages(self, ids: Collection[str], without: _Change, hidden: Collection[str]) -> None:
        """Takes a passage out of these messages and keeps their rest, of which this may be the only copy."""
        if not self.path.exists():
            return
        statement = (
            "SELECT messages.rowid, agent, id, message FROM messages JOIN transcripts ON key = transcript "
            "WHERE ? IN (id, original_id)"
        )
        with self._open() as connection:
            rows = [row for wanted in ids for row in connection.execute(statement, (wanted,))]
            for row, agent, id_, stored in rows:
                said = Message.from_json(json.loads(stored))
                copy = _reworded(said, without)
                # Redaction may have split the passage, and a hidden message would show under its new id.
                if copy == said or id_ in hidden:
                    connection.execute("DELETE FROM messages WHERE rowid = ?", (row,))
                else:
                    values = (copy.id(agent), json.dumps(copy), row)
                    connection.execute("UPDATE messages SET id = ?, message = ? WHERE rowid = ?", values)
            database.empty_log(connection, self.path)

    def blank_words(self, without: _Change, hidden: Collection[str]) -> None:
        """In every action, name and drawn-out message."""
        if not self.path.exists():
            return
        with self._open() as connection:
            changed = [
                id_
                for id_, entry, stored in connection.execute("SELECT id, entry, message FROM messages")
                if is_drawn_out(json.loads(entry))
                and _reworded(said := Message.from_json(json.loads(stored)), without) != said
            ]
        self.blank_messages(changed, without, hidden)
        with self._open() as connection:
            for row, stored in connection.execute("SELECT rowid, action FROM actions").fetchall():
                action = json.dumps(reworded_action(Action(*json.loads(stored)), without))
                if action != stored:
                    connection.execute("UPDATE actions SET action = ? WHERE rowid = ?", (action, row))
            for key, stored in connection.execute("SELECT key, conversation FROM transcripts").fetchall():
                conversation = Conversation(*json.loads(stored))
                if conversation.name and (name := without(conversation.name)) != conversation.name:
                    renamed = json.dumps(conversation._replace(name=name))
                    connection.execute(
                        "UPDATE transcripts SET conversation = ? WHERE key = ?", (renamed, key)
                    )
            database.empty_log(connection, self.path)

    def erase_conversations(self, is_unwanted: Callable[[Conversation], bool]) -> list[str]:
        """Leaves no trace of them, and returns the keys of their transcripts.

        Of the other conversations, what happened in an unwanted directory goes too.
        """
        if not self.path.exists():
            return []
        with self._open() as connection:
            rows = connection.execute("SELECT key, conversation FROM transcripts")
            conversations = {key: Conversation(*json.loads(stored)) for key, stored in rows}
            keys = {key for key, conversation in conversations.items() if is_unwanted(conversation)}
            with database.transaction(connection):
                connection.executemany("DELETE FROM transcripts WHERE key = ?", [(key,) for key in keys])
                for table, column, make in (("messages", "message", Message), ("actions", "action", Action)):
                    for row, key, stored in connection.execute(
                        f"SELECT rowid, transcript, {column} FROM {table}"
                    ).fetchall():
                        conversation = conversations[key]
                        cwd = make(*json.loads(stored)).cwd
                        if is_unwanted(conversation) or is_unwanted(conversation._replace(cwd=cwd)):
                            connection.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
                            keys.add(key)
            connection.execute("VACUUM")
            database.empty_log(connection, self.path)
        return sorted(map(json.loads, keys))

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with (
            database.naming_errors(self.path),
            closing(database.connect(self.path, create=True)) as connection,
        ):
            database.migrate(connection, self.path, APPLICATION_ID, MIGRATIONS)
            yield connection


def _reworded(said: Message, change: _Change) -> Message:
    released = said.released and said.released._replace(text=change(said.released.text))
    return said._replace(text=change(said.text), released=released)


def reworded_action(action: Action, change: _Change) -> Action:
    return action._replace(subject=change(action.subject), excerpt=change(action.excerpt))


def repeats(action: Action, texts: Iterable[str]) -> bool:
    return holds_any(f"{action.subject}\0{action.excerpt}", texts)


def holds_any(whole: str, texts: Iterable[str]) -> bool:
    return any(text in whole for text in map(str.strip, texts) if len(text) >= _SHORTEST_REPEAT)
