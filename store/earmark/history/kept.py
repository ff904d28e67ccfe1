"""A durable, redacted copy of the conversations that their agent will delete."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager

from earmark import clock
from earmark.history.agents import all_agents
from earmark.history.model import Conversation, Message, Transcript
from earmark.item import message_id
from earmark.settings import Settings
from earmark.system import database
from earmark.system.paths import Paths

APPLICATION_ID = 0x45524D4B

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
)


class KeptTranscripts:
    def __init__(self, paths: Paths) -> None:
        self.path = paths.data / "kept-transcripts.sqlite"

    def token(self) -> str:
        """Differs between this store and any earlier one that was deleted. Creates the store."""
        with self._open() as connection:
            return str(connection.execute("SELECT token FROM birth").fetchone()[0])

    def keep(self, key: str, conversation: Conversation, messages: Sequence[Message], *, add: bool) -> None:
        """Stores the messages after those kept so far if `add`, else in their place."""
        from earmark.text.secrets import redact

        stored_key, agent = json.dumps(key), conversation.agent
        named = conversation._replace(name=conversation.name and redact(conversation.name))
        rows = []
        for said in messages:
            copy = said._replace(text=redact(said.text))
            ids = (message_id(agent, said.role, said.time, text) for text in (copy.text, said.text))
            rows.append((stored_key, json.dumps(said.entry), *ids, json.dumps(copy)))
        with self._open() as connection, database.transaction(connection):
            if not add:
                connection.execute("DELETE FROM messages WHERE transcript = ?", (stored_key,))
            row = (stored_key, agent, json.dumps(named), clock.now())
            connection.execute("REPLACE INTO transcripts VALUES (?, ?, ?, ?)", row)
            connection.executemany("REPLACE INTO messages VALUES (?, ?, ?, ?, ?)", rows)

    def transcripts(self, agent: str) -> list[Transcript]:
        if not self.path.exists():
            return []
        with self._open() as connection:
            rows = connection.execute("SELECT key, changed FROM transcripts WHERE agent = ?", (agent,))
            return [Transcript(json.loads(key), f"kept-{changed}", changed, 0) for key, changed in rows]

    def read(self, key: str, hidden: Collection[str]) -> tuple[Conversation, list[Message]] | None:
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
        shown = (message for id_, original, message in rows if id_ == original or original not in hidden)
        messages = [Message.from_json(json.loads(message)) for message in shown]
        return (Conversation(*json.loads(found[0])), messages) if found else None

    def erase(self, message_ids: Collection[str]) -> None:
        """Leaves no trace of the messages, whether they go by their first id or by their copy's."""
        if not self.path.exists():
            return
        with self._open() as connection:
            connection.executemany(
                "DELETE FROM messages WHERE ? IN (id, original_id)", [(id_,) for id_ in message_ids]
            )
            database.empty_log(connection, self.path)

    def erase_conversations(self, is_unwanted: Callable[[Conversation], bool]) -> list[str]:
        """Leaves no trace of them, and returns the keys of their transcripts."""
        if not self.path.exists():
            return []
        with self._open() as connection:
            rows = connection.execute("SELECT key, conversation FROM transcripts").fetchall()
            keys = [(key,) for key, stored in rows if is_unwanted(Conversation(*json.loads(stored)))]
            with database.transaction(connection):
                connection.executemany("DELETE FROM messages WHERE transcript = ?", keys)
                connection.executemany("DELETE FROM transcripts WHERE key = ?", keys)
            connection.execute("VACUUM")
            database.empty_log(connection, self.path)
        return [json.loads(key) for (key,) in keys]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with (
            database.naming_errors(self.path),
            closing(database.connect(self.path, create=True)) as connection,
        ):
            database.migrate(connection, self.path, APPLICATION_ID, MIGRATIONS)
            yield connection


def advice(paths: Paths, settings: Settings) -> str | None:
    """What `status` should say if an agent in use is set to delete its conversations."""
    if settings["history.keepExpired"]:
        return None
    titles_by_days: dict[int, list[str]] = {}
    for agent in all_agents():
        if agent.expiry and agent.expiry.is_on(agent.home.in_use(paths)):
            titles_by_days.setdefault(agent.expiry.default_days, []).append(agent.title)
    if not titles_by_days:
        return None
    clauses = []
    for days, titles in titles_by_days.items():
        verb = "deletes" if len(titles) == 1 else "delete"
        clauses.append(f"{' and '.join(titles)} {verb} conversations after {days} days by default")
    return (
        f"{', '.join(clauses)}, and they then expire from earmark too. "
        "To keep their text, redacted: earmark config history.keepExpired true"
    )
