"""The index of transcripts. A message or an action is one document, however many conversations repeat it."""

import json
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from earmark.history.model import Conversation, Message
from earmark.item import Item, without_our_text
from earmark.search.index import Index
from earmark.search.order import USES_OF_KIND, has_use_sql, use_of
from earmark.search.selection import Selection, facet, path_facet, phrase
from earmark.system.paths import Paths
from earmark.text.clean import encodable, is_blank
from earmark.text.words import words

# Keys, names and paths are stored as JSON, since they need not be valid UTF-8.
_TABLES = (
    # `hides` is "all" for a hidden conversation, and "some" for one that went into a hidden directory.
    # `began_at` is a commit. `edited` has a word for each file, by which they can be counted.
    # `parent` is as in `Reading`, for every subagent.
    "CREATE TABLE transcripts (transcript INTEGER PRIMARY KEY, key TEXT UNIQUE NOT NULL, stamp TEXT NOT NULL, "
    "reader TEXT NOT NULL, conversation TEXT, session TEXT, began_at TEXT, "
    "problem TEXT, skipped INTEGER NOT NULL, hides TEXT, "
    "turns INTEGER NOT NULL, messages INTEGER NOT NULL, steps INTEGER NOT NULL, latest INTEGER NOT NULL, "
    "prompts INTEGER NOT NULL, edited TEXT NOT NULL, parent TEXT, cursor TEXT NOT NULL)",
    "CREATE INDEX transcript_stamps ON transcripts (key, stamp)",
    "CREATE INDEX transcripts_by_session ON transcripts (session)",
    # Each directory and branch that a conversation was in. `recorded` is the pair as its transcript has it,
    # and two nulls for where it began.
    "CREATE TABLE locations (location INTEGER PRIMARY KEY, transcript INTEGER NOT NULL, recorded TEXT NOT NULL, "
    "directory TEXT, root TEXT, facets TEXT NOT NULL, UNIQUE (transcript, recorded))",
    "CREATE INDEX locations_by_directory ON locations (directory, root, recorded, transcript)",
    # A document as it stands in one transcript. `step` numbers the prompts and answers alone.
    "CREATE TABLE turns (transcript INTEGER, position INTEGER, document INTEGER NOT NULL, step INTEGER, "
    "location INTEGER NOT NULL, entry TEXT NOT NULL, abandoned INTEGER NOT NULL, "
    "PRIMARY KEY (transcript, position)) WITHOUT ROWID",
    "CREATE INDEX turns_by_document ON turns (document, location, entry, abandoned)",
    "CREATE INDEX turns_by_step ON turns (transcript, step) WHERE step NOT NULL",
    # `repeat` is the same for all runs of one command line that failed, however its output was trimmed,
    # and for all that did not.
    "CREATE TABLE commands (document INTEGER PRIMARY KEY, repeat INTEGER NOT NULL)",
    "CREATE INDEX commands_by_repeat ON commands (repeat)",
    # `plan` is the same for a proposed plan and for the copy that is carried into a new conversation.
    "CREATE TABLE plans (document INTEGER PRIMARY KEY, plan TEXT NOT NULL, is_carried INTEGER NOT NULL)",
    # The role, time and text that a message's id is derived from, where its document has others.
    "CREATE TABLE originals (document INTEGER PRIMARY KEY, said TEXT NOT NULL)",
    # The digests of erased text that was met in a transcript, for a purge that recorded none.
    "CREATE TABLE erased (digest TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE state (name TEXT PRIMARY KEY, value NOT NULL)",
    # `listing` is a digest of all keys and stamps, so that an unchanged history is known without reading them.
    *(
        f"CREATE TRIGGER after_{change} AFTER {change} ON transcripts "
        "BEGIN DELETE FROM state WHERE name = 'listing'; END"
        for change in ("insert", "update", "delete")
    ),
)

_MOST_HOLDERS = 100
_IS_COMMAND = has_use_sql("found.rowid", USES_OF_KIND["command"])
_IS_FIRST_LOCATION = "recorded = '[null, null]'"
_CONVERSATION = "conversation, key, reader, messages, latest, parent"


class IndexedConversation(NamedTuple):
    conversation: Conversation
    # The transcript's key, and the agent whose reader reads it.
    key: str
    reader: str
    messages: int
    # Of its latest message.
    time: int
    # The session that started it, if it is a subagent.
    parent: str | None


def message_item(agent: str, message: Message) -> Item | None:
    """What is the same in every conversation that holds it. None if it is only our own text."""
    text = without_our_text(message.text)
    if is_blank(text):
        return None
    return Item(
        id=message.id(agent),
        kind="message",
        text=encodable(text),
        time=message.time,
        role=message.role,
        agent=agent,
        details={"part": message.part} if message.part in ("narration", "subagent") else {},
    )


def in_conversation(
    item: Item,
    conversation: Conversation,
    entry: str,
    *,
    cwd: str | None,
    branch: str | None,
    abandoned: bool,
) -> Item:
    status, details = item.status, {**item.details, "entry": entry}
    if item.kind == "edit":
        details["path"] = item.text.partition("\n")[0]
    if abandoned and item.kind == "message":
        status = "abandoned"
    elif abandoned:
        details["abandoned"] = True
    return Item(
        id=item.id,
        kind=item.kind,
        text=item.text,
        time=item.time,
        role=item.role,
        cwd=cwd or conversation.cwd,
        agent=item.agent,
        session=conversation.session,
        session_name=conversation.name,
        branch=branch or conversation.branch,
        status=status,
        details=details,
    )


def own_facets(item: Item) -> str:
    """Those that do not depend on the conversation."""
    if item.kind == "edit":
        return path_facet(item.text.partition("\n")[0])
    return facet("role", item.role or "")


def conversation_key(agent: str, session: str) -> str:
    """By which a conversation is hidden."""
    return f"{agent}:{session}"


class HistoryIndex(Index):
    def __init__(self, paths: Paths) -> None:
        super().__init__(paths, "history", _TABLES)

    def state(self, name: str) -> Any:
        row = self.connection.execute("SELECT value FROM state WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set_state(self, name: str, value: object) -> None:
        self.connection.execute("REPLACE INTO state VALUES (?, ?)", (name, value))

    # Messages and actions

    def _fields(self, item: Item) -> str:
        details = json.dumps(item.details) if item.details else ""
        return f"{item.time}\t{item.kind}\t{item.role or ''}\t{item.status or ''}\t{details}\t{item.agent}"

    def _item(self, id_: str, fields: str, body: str) -> Item:
        time, kind, role, status, details, agent = fields.split("\t", 5)
        return Item(
            id=id_,
            kind=kind,
            text=body,
            time=int(time),
            role=role or None,
            agent=agent,
            status=status or None,
            details=json.loads(details) if details else {},
        )

    def placed_items(self, rowids: Iterable[int], preferred: Iterable[str] = ()) -> dict[int, Item]:
        """Each as it stands in one conversation: one with a preferred facet, else active, else the first."""
        wanted, rowids = set(preferred), list(rowids)
        # From one key to the next, many rows stay.
        known: dict[int, Item] = self.remembered("items", wanted, dict)
        found = {rowid: known[rowid] for rowid in rowids if rowid in known}
        found |= self._load([rowid for rowid in rowids if rowid not in known], wanted)
        known.clear()
        known.update(found)
        return found

    def _load(self, rowids: list[int], wanted: set[str]) -> dict[int, Item]:
        rows = self.connection.execute(
            "SELECT document, documents.id, fields, body, conversation, recorded, entry, abandoned, location "
            "FROM json_each(?) CROSS JOIN documents ON document = value CROSS JOIN turns USING (document) "
            "CROSS JOIN locations USING (location) CROSS JOIN transcripts "
            "ON transcripts.transcript = locations.transcript",
            (json.dumps(rowids),),
        )

        def rank(abandoned: bool, location: int) -> tuple[bool, bool, str]:
            statement = (
                "SELECT facets, key FROM locations JOIN transcripts USING (transcript) WHERE location = ?"
            )
            facets, key = self.connection.execute(statement, (location,)).fetchone() or ("", "")
            return wanted.isdisjoint(facets.split()), abandoned, key

        found: dict[int, Item] = {}
        chosen: dict[int, tuple[bool, int]] = {}
        for rowid, id_, fields, body, conversation, recorded, entry, abandoned, location in rows:
            if rowid not in found or rank(abandoned, location) < rank(*chosen[rowid]):
                chosen[rowid] = abandoned, location
                item = self._item(id_, fields, body)
                found[rowid] = _placed(item, _conversation(conversation), recorded, entry, abandoned)
        return found

    def turns(self, indexed: IndexedConversation, kinds: Iterable[str], limit: int = -1) -> list[Item]:
        """Its messages in the order said, or its actions in the order done."""
        is_wanted = has_use_sql("document", (use for kind in kinds for use in USES_OF_KIND[kind]))
        rows = self.connection.execute(
            "SELECT id, fields, body, recorded, entry, abandoned FROM turns "
            "CROSS JOIN documents USING (document) CROSS JOIN locations USING (location) "
            f"WHERE turns.transcript = (SELECT transcript FROM transcripts WHERE key = ?) AND {is_wanted} "
            "ORDER BY position LIMIT ?",
            (json.dumps(indexed.key), limit),
        )
        return [_placed(self._item(*row[:3]), indexed.conversation, *row[3:]) for row in rows]

    def original(self, id_: str) -> tuple[str, int, str] | None:
        statement = "SELECT said FROM originals JOIN documents USING (document) WHERE id = ?"
        row = self.connection.execute(statement, (id_,)).fetchone()
        return json.loads(row[0]) if row else None

    def messages_holding(self, text: str) -> list[int]:
        """Some of those that hold the text, in either case of ASCII letters."""
        # Its first and last words may be parts of longer ones.
        inner = words(text)[1:-1][:8]
        narrowed = "rowid IN (SELECT rowid FROM words WHERE words MATCH ?2) AND" if inner else ""
        statement = (
            f"SELECT rowid FROM documents WHERE {narrowed} {has_use_sql('rowid', USES_OF_KIND['message'])} "
            f"AND instr(lower(body), lower(?1)) LIMIT {_MOST_HOLDERS}"
        )
        values = [encodable(text.strip()), *([phrase(inner)] if inner else [])]
        return [rowid for (rowid,) in self.connection.execute(statement, values)] if values[0] else []

    def count_rows(self, selection: Selection, skip: Collection[int]) -> int:
        """The runs of one command are one row."""
        repeat = "SELECT repeat FROM commands WHERE commands.document = found.rowid"
        commands = f"count(DISTINCT CASE WHEN {_IS_COMMAND} THEN ({repeat}) END)"
        return self.count(selection, skip, f"count(*) - total({_IS_COMMAND}) + {commands}")

    def transcripts_with(self, selection: Selection, skip: Collection[int]) -> set[int]:
        """Those that hold a selected document. In one statement, since most documents may be selected."""
        if selection.is_impossible:
            return set()
        clause, values = selection.to_sql(skip=skip)
        hits = f"SELECT found.rowid AS hit {clause}"
        statement = f"SELECT DISTINCT transcript FROM ({hits}) CROSS JOIN turns ON turns.document = hit"
        return {transcript for (transcript,) in self._search(statement, values)}

    def repeats(self, rowids: Iterable[int]) -> dict[int, int]:
        """For the commands among these, a number that the runs of one command share."""
        commands = [rowid for rowid in rowids if use_of(rowid) in USES_OF_KIND["command"]]
        statement = "SELECT document, repeat FROM json_each(?) CROSS JOIN commands ON document = value"
        return dict(self.connection.execute(statement, (json.dumps(commands),))) if commands else {}

    def runs(self, repeats: Iterable[int], selection: Selection) -> dict[int, int]:
        """All the selected runs of these commands, each with its number from `repeats`."""
        statement = "SELECT document, repeat FROM json_each(?) CROSS JOIN commands ON repeat = value"
        runs = dict(self.connection.execute(statement, (json.dumps(list(repeats)),)))
        return {rowid: runs[rowid] for rowid in self.all(selection, runs)} if runs else {}

    def repeated_plans(self) -> frozenset[int]:
        """The proposals that a later conversation opens with. That copy is listed, since its id is the older."""
        carried = "SELECT plan FROM plans WHERE is_carried"
        statement = f"SELECT document FROM plans WHERE NOT is_carried AND plan IN ({carried})"
        return self.remembered(
            statement, None, lambda: frozenset(row for (row,) in self.connection.execute(statement))
        )

    def erased_digests(self) -> list[str]:
        return [digest for (digest,) in self.connection.execute("SELECT digest FROM erased")]

    # Conversations

    def directories(self, *, began_only: bool) -> dict[str, str]:
        """Each directory in which something happened, and its project at the time of indexing."""
        statement = "SELECT DISTINCT directory, root FROM locations WHERE directory NOT NULL"
        if began_only:
            statement += f" AND {_IS_FIRST_LOCATION}"
        return self.remembered(
            statement,
            None,
            lambda: {_unquoted(path): _unquoted(root) for path, root in self.connection.execute(statement)},
        )

    def first_commits(self, directories: Iterable[str]) -> list[tuple[str, str]]:
        """These directories with the commits at which conversations began in them."""
        rows = self.connection.execute(
            "SELECT DISTINCT directory, began_at FROM json_each(?) CROSS JOIN locations ON directory = value "
            f"CROSS JOIN transcripts USING (transcript) WHERE began_at NOT NULL AND {_IS_FIRST_LOCATION}",
            (json.dumps([json.dumps(directory) for directory in directories]),),
        )
        return sorted((_unquoted(directory), commit) for directory, commit in rows)

    def branches(self) -> set[str]:
        rows = self.connection.execute("SELECT DISTINCT recorded FROM locations")
        return {branch for (recorded,) in rows if (branch := _location(recorded)[1])}

    def conversations(self) -> list[IndexedConversation]:
        """The latest first."""
        return self._conversations("1")

    def of_session(self, start: str) -> list[IndexedConversation]:
        """The transcripts of the sessions whose id starts so, the latest first."""
        return self._conversations("session >= ?1 AND session < ?1 || char(1114111)", encodable(start))

    def holding(self, id_: str) -> list[IndexedConversation]:
        holders = "SELECT transcript FROM documents JOIN turns USING (document) WHERE id = ?"
        return sorted(self._conversations(f"transcript IN ({holders})", id_), key=lambda found: found.key)

    def latest_session(self, directories: Iterable[str]) -> Conversation | None:
        there = "SELECT transcript FROM locations WHERE directory IN (SELECT value FROM json_each(?))"
        stored = json.dumps([json.dumps(directory) for directory in directories])
        found = self._conversations(f"transcript IN ({there})", stored, limit=1)
        return found[0].conversation if found else None

    def _conversations(self, condition: str, *values: str, limit: int = -1) -> list[IndexedConversation]:
        rows = self.connection.execute(
            f"SELECT {_CONVERSATION} FROM transcripts WHERE turns AND {condition} "
            f"ORDER BY latest DESC, key DESC LIMIT {limit}",
            values,
        )
        return list(map(_indexed, rows))

    def hidden_conversations(self) -> dict[str, Conversation]:
        """By `conversation_key`. None of their text is here."""
        rows = self.connection.execute("SELECT conversation FROM transcripts WHERE hides = 'all'")
        return {
            conversation_key(*found[:2]): found for found in (_conversation(stored) for (stored,) in rows)
        }

    def problems(self) -> dict[str, str]:
        """By transcript."""
        statement = "SELECT key, problem FROM transcripts WHERE problem NOT NULL ORDER BY 1"
        return {json.loads(key): problem for key, problem in self.connection.execute(statement)}

    def skipped_records(self) -> dict[str, int]:
        """By transcript."""
        statement = "SELECT key, skipped FROM transcripts WHERE skipped ORDER BY 1"
        return {json.loads(key): count for key, count in self.connection.execute(statement)}


def _placed(item: Item, conversation: Conversation, recorded: str, entry: str, abandoned: bool) -> Item:
    cwd, branch = _location(recorded)
    return in_conversation(item, conversation, _unquoted(entry), cwd=cwd, branch=branch, abandoned=abandoned)


def _indexed(row: Any) -> IndexedConversation:
    conversation, key, *rest = row
    return IndexedConversation(_conversation(conversation), _unquoted(key), *rest)


def _unquoted(stored: str) -> str:
    """Of a JSON string. Few have an escape."""
    return json.loads(stored) if "\\" in stored else stored[1:-1]


@lru_cache(maxsize=4096)
def _conversation(stored: str) -> Conversation:
    return Conversation(*json.loads(stored))


@lru_cache(maxsize=4096)
def _location(stored: str) -> tuple[str | None, str | None]:
    cwd, branch = json.loads(stored)
    return cwd, branch
