"""Changes the index of transcripts. One writer serves one transaction, and `finish` ends its work."""

import json
import re
from collections.abc import Iterable
from functools import cache
from json.encoder import encode_basestring_ascii as _quoted
from typing import NamedTuple

from earmark.history.model import Conversation, Reading
from earmark.history.records import is_drawn_out
from earmark.item import Item, derived_id
from earmark.search.entries import Entries, Entry, Purges
from earmark.search.hidden import Hidden
from earmark.search.history import HistoryIndex, conversation_key, own_facets
from earmark.search.index import Document
from earmark.search.order import USES_OF_KIND, Use, use_of
from earmark.search.scopes import local_path
from earmark.search.selection import facet
from earmark.search.tombstoned import Tombstoned
from earmark.system.paths import is_within
from earmark.text.clean import encodable

# At a command's end, what only decides how much of its output is shown.
_TRIMMING = r"(?: *+(?:2>&1|\| *+(?:head|tail)(?: -[nc])?(?: ?[-+]?\d++)?))++$"
# In characters. One huge transcript must not be cut into words in one piece.
_MOST_WAITING = 8_000_000
# What an item takes in memory beside its text, as so many characters. Commands are many and short.
_CHARACTERS_PER_ITEM = 250
_DOCUMENTS_AT_ONCE = 5000


class _Turn(NamedTuple):
    transcript: int
    position: int
    step: int | None
    location: int
    entry: str
    abandoned: bool


class _SoFar(NamedTuple):
    """What an appended reading carries on from."""

    transcript: int | None = None
    began_at: str | None = None
    hides: str | None = None
    skipped: int = 0
    turns: int = 0
    messages: int = 0
    steps: int = 0
    latest: int = 0
    prompts: int = 0
    edited: str = ""
    parent: str | None = None


class HistoryWriter:
    def __init__(self, index: HistoryIndex, hidden: Hidden, tombstoned: Tombstoned) -> None:
        self._tombstoned = tombstoned
        self._index = index
        self._execute = index.connection.execute
        self._hidden = hidden
        self._entries = Entries()
        self._purges = Purges(hidden)
        hidden.erased_text.add(index.erased_digests())
        # By id, what is yet to be stored, and the turns that hold it.
        self._waiting: dict[str, tuple[Entry, list[_Turn]]] = {}
        self._waiting_characters = 0
        # The documents whose turns have changed, so that their facets may be out of date.
        self._touched: set[int] = set()
        self._shared_facets = cache(self._facets_of_locations)
        # How much text it has been given.
        self.characters = 0

    def store(self, key: str, stamp: str, reader: str, reading: Reading, made: Iterable[Entry] = ()) -> None:
        """`made` are the reading's entries, if another process has made them."""
        statement = f"SELECT {', '.join(_SoFar._fields)} FROM transcripts WHERE key = ?"
        before = _SoFar(*self._execute(statement, (_quoted(key),)).fetchone() or ())
        if before.transcript is None and reading.conversation and reading.conversation.cwd:
            for text in self._tombstoned.texts_in(key, reading.conversation.cwd):
                self._purges.note_erased(text)
        conversation = reading.conversation and self._hidden.renamed(reading.conversation)
        if conversation != reading.conversation:
            # A cursor may hold the name.
            reading = reading._replace(cursor="")
        parent = (conversation and conversation.parent) or reading.parent
        if reading.appended and before.parent is not None:
            parent = before.parent
        is_hidden = conversation is not None and self._is_hidden(conversation, parent)
        if before.transcript and (is_hidden or not reading.appended):
            self._drop_turns(before.transcript)
            before = _SoFar(before.transcript)
        hides = before.hides
        entries = []
        if is_hidden:
            hides = "all"
        elif conversation:
            entries = list(self._purges.left_of(made or self._entries.of(conversation, reading)))
        if covered := set(filter(self._hidden.covers_directory, {entry.cwd for entry in entries})):
            hides, entries = "some", [entry for entry in entries if entry.cwd not in covered]
        row = {
            "transcript": before.transcript,
            "key": _quoted(key),
            "stamp": stamp,
            "reader": reader,
            "conversation": conversation and json.dumps(conversation),
            "session": conversation and encodable(conversation.session),
            "began_at": before.began_at or reading.commit,
            "problem": reading.problem and encodable(reading.problem),
            "skipped": before.skipped + reading.skipped,
            "hides": hides,
            "turns": before.turns + len(entries),
            "messages": before.messages + sum(entry.item.kind == "message" for entry in entries),
            "steps": before.steps + sum(entry.use == Use.SAID for entry in entries),
            "latest": max([before.latest, *(entry.item.time or 0 for entry in entries)]),
            "prompts": before.prompts + sum(map(_is_prompt, entries)),
            "edited": " ".join(_edited_files(entries).union(before.edited.split())),
            "parent": parent and encodable(parent),
            "cursor": reading.cursor,
        }
        transcript = self._execute(f"REPLACE INTO transcripts VALUES (:{', :'.join(row)})", row).lastrowid
        if transcript and conversation and entries:
            self._queue(transcript, conversation, entries, position=before.turns, step=before.steps)
        if conversation and parent and is_hidden and not self._hidden.covers_directory(conversation.cwd):
            self._hide_subagents(encodable(conversation.session))

    def remove(self, key: str) -> None:
        if row := self._execute("SELECT transcript FROM transcripts WHERE key = ?", (key,)).fetchone():
            self._drop_turns(row[0])
            self._execute("DELETE FROM transcripts WHERE transcript = ?", row)
            self._index.set_state("removed", True)

    def apply_hidden(self) -> None:
        """Drops what has been hidden, and has all that may have changed read again."""
        hidden = self._hidden
        locations = self._execute("SELECT transcript, directory FROM locations WHERE directory NOT NULL")
        entered = {transcript for transcript, path in locations if hidden.covers_directory(json.loads(path))}
        rows = self._execute(
            "SELECT transcript, conversation, parent, hides FROM transcripts WHERE conversation NOT NULL"
        )
        for transcript, conversation, parent, hides in rows.fetchall():
            is_hidden = self._is_hidden(Conversation(*json.loads(conversation)), parent)
            if is_hidden != (hides == "all") or hides == "some" or transcript in entered:
                self._empty(transcript, hides="all" if is_hidden else None)

    def _is_hidden(self, conversation: Conversation, parent: str | None) -> bool:
        """A subagent goes with the conversation that started it, and with those above that."""
        above: set[str] = set()
        while parent and self._hidden.conversations and parent not in above:
            above.add(parent)
            statement = "SELECT max(parent) FROM transcripts WHERE session = ?"
            (parent,) = self._execute(statement, (encodable(parent),)).fetchone()
        keys = (conversation_key(conversation.agent, session) for session in above)
        return any(key in self._hidden.conversations for key in keys) or self._hidden.covers(conversation)

    def _hide_subagents(self, parent: str) -> None:
        """Those that were read before the transcript that leads from them to a hidden conversation."""
        statement = "SELECT transcript, session FROM transcripts WHERE parent = ? AND hides IS NOT 'all'"
        for transcript, session in self._execute(statement, (parent,)).fetchall():
            self._store_waiting()
            self._empty(transcript, hides="all")
            self._hide_subagents(session)

    def _empty(self, transcript: int, hides: str | None) -> None:
        """The next run reads it again."""
        statement = (
            "UPDATE transcripts SET stamp = '', cursor = '', turns = 0, hides = ? WHERE transcript = ?"
        )
        self._execute(statement, (hides, transcript))
        self._drop_turns(transcript)

    def read_again(self, rowids: list[int]) -> None:
        """Drops the documents, and has the next run read their transcripts from the start."""
        self._index.connection.executemany(
            "UPDATE transcripts SET stamp = '', cursor = '' "
            "WHERE transcript IN (SELECT transcript FROM turns WHERE document = ?)",
            zip(rowids),
        )
        self._remove_documents(rowids)

    def blank_erased(self) -> list[Item]:
        """Blanks erased text in the items that were indexed before it was known. Returns those."""
        entries = {
            rowid: entry
            for rowid, stored in self._execute("SELECT document, entry FROM turns")
            if is_drawn_out(entry := stored.strip('"')) or use_of(rowid) not in USES_OF_KIND["message"]
        }
        changed = {
            rowid: blanked
            for rowid, (item, _, _) in self._index.documents(sorted(entries))
            if (blanked := self._purges.blanked(item, entries[rowid])) != item
        }
        self._index.connection.executemany("DELETE FROM originals WHERE document = ?", zip(changed))
        self._index.replace(
            {
                rowid: Document(item, self._facets(item, self._locations_of(rowid)))
                for rowid, item in changed.items()
            }
        )
        return list(changed.values())

    def blank_names(self) -> bool:
        """Has the next run read again the conversations whose name holds erased text. False if there is none."""
        rows = self._execute("SELECT transcript, conversation FROM transcripts WHERE conversation NOT NULL")
        conversations = {transcript: Conversation(*json.loads(stored)) for transcript, stored in rows}
        named = [
            transcript for transcript, each in conversations.items() if self._hidden.renamed(each) != each
        ]
        self._index.connection.executemany(
            "UPDATE transcripts SET stamp = '', cursor = '' WHERE transcript = ?", zip(named)
        )
        return bool(named)

    def finish(self) -> None:
        self._store_waiting()
        touched = sorted(self._touched)
        for start in range(0, len(touched), _DOCUMENTS_AT_ONCE):
            self._settle(touched[start : start + _DOCUMENTS_AT_ONCE])
        insert = "INSERT OR IGNORE INTO erased VALUES (?)"
        is_news = self._index.connection.executemany(insert, zip(self._purges.digests)).rowcount > 0
        if is_news and self.blank_erased():
            self._index.set_state("removed", True)

    def _queue(
        self, transcript: int, conversation: Conversation, entries: list[Entry], *, position: int, step: int
    ) -> None:
        places = {(None, None), *((entry.cwd, entry.branch) for entry in entries)}
        locations = {place: self._location(transcript, conversation, *place) for place in places}
        for entry in entries:
            item, is_step = entry.item, entry.use == Use.SAID
            turn = _Turn(
                transcript=transcript,
                position=position,
                step=step if is_step else None,
                location=locations[entry.cwd, entry.branch],
                entry=_quoted(entry.name),
                abandoned=entry.abandoned,
            )
            position += 1
            if is_step:
                step += 1
            earlier, turns = self._waiting.get(item.id) or (entry, [])
            turns.append(turn)
            self._waiting[item.id] = earlier if _knows_less(item, earlier.item) else entry, turns
            size = len(item.text) + _CHARACTERS_PER_ITEM
            self.characters += size
            self._waiting_characters += size
            if self._waiting_characters > _MOST_WAITING:
                self._store_waiting()

    def _location(
        self, transcript: int, conversation: Conversation, cwd: str | None, branch: str | None
    ) -> int:
        recorded = json.dumps([cwd, branch])
        statement = "SELECT location FROM locations WHERE transcript = ? AND recorded = ?"
        if row := self._execute(statement, (transcript, recorded)).fetchone():
            return int(row[0])
        facets = [facet("session", conversation.session), facet("agent", conversation.agent)]
        if branch := branch or conversation.branch:
            facets.append(facet("branch", branch.casefold()))
        directory = root = None
        if cwd := cwd or conversation.cwd:
            directory = local_path(cwd)
            root = str(self._entries.project_of(directory).root)
            facets += (facet("dir", path) for path in self._found_from(directory, conversation.cwd))
        values = (
            transcript,
            recorded,
            directory and _quoted(directory),
            root and _quoted(root),
            " ".join(facets),
        )
        return self._execute("INSERT INTO locations VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid or 0

    def _found_from(self, directory: str, began_in: str | None) -> set[str]:
        """A conversation stays whole where it began, unless it has gone into another repository."""
        first = local_path(began_in) if began_in else directory
        project, first_project = self._entries.project_of(directory), self._entries.project_of(first)
        has_left = project.git_dir and project.root != first_project.root and not is_within(directory, first)
        return {directory} if has_left else {directory, first}

    def _store_waiting(self) -> None:
        index, waiting = self._index, self._waiting
        self._waiting, self._waiting_characters = {}, 0
        rowids, outdated = {}, []
        for rowid, (stored, _, _) in index.documents(index.rowids_of(sorted(waiting))):
            entry, turns = waiting[stored.id]
            if (stored == entry.item and use_of(rowid) == entry.use) or _knows_less(entry.item, stored):
                rowids[stored.id] = rowid
            else:
                # A command's result has come, or what looked like an answer was followed by a tool call.
                outdated.append(rowid)
                statement = f"SELECT {', '.join(_Turn._fields)} FROM turns WHERE document = ?"
                turns += map(_Turn._make, self._execute(statement, (rowid,)))
        self._remove_documents(outdated)
        self._touched.update(rowids.values())
        new = [(entry, turns) for id_, (entry, turns) in waiting.items() if id_ not in rowids]
        documents = [
            Document(entry.item, self._facets(entry.item, {turn.location for turn in turns}), entry.words)
            for entry, turns in new
        ]
        entries = [entry for entry, _ in new]
        added = list(zip(index.add(documents, [entry.use for entry in entries]), entries, strict=True))
        rowids |= {entry.item.id: rowid for rowid, entry in added}
        characters = sum(len(entry.item.text) for entry in entries)
        index.set_state("unmerged", (index.state("unmerged") or 0) + characters)
        insert_all = index.connection.executemany
        insert_all(
            "INSERT INTO turns VALUES (?2, ?3, ?1, ?4, ?5, ?6, ?7)",
            ((rowids[id_], *turn) for id_, (_, turns) in waiting.items() for turn in turns),
        )
        insert_all(
            "INSERT INTO commands VALUES (?, ?)",
            ((rowid, _repeat_number(entry.item)) for rowid, entry in added if entry.item.kind == "command"),
        )
        insert_all(
            "INSERT INTO plans VALUES (?, ?, ?)",
            ((rowid, *entry.plan) for rowid, entry in added if entry.plan),
        )
        insert_all(
            "INSERT INTO originals VALUES (?, ?)",
            ((rowid, json.dumps(entry.original)) for rowid, entry in added if entry.original),
        )

    def _facets(self, item: Item, locations: Iterable[int]) -> str:
        return f"{own_facets(item)} {self._shared_facets(frozenset(locations))}"

    def _facets_of_locations(self, locations: frozenset[int]) -> str:
        statement = "SELECT facets FROM json_each(?) CROSS JOIN locations ON location = value"
        rows = self._execute(statement, (json.dumps(list(locations)),))
        return " ".join(sorted({word for (facets,) in rows for word in facets.split()}))

    def _locations_of(self, rowid: int) -> set[int]:
        return {
            found for (found,) in self._execute("SELECT location FROM turns WHERE document = ?", (rowid,))
        }

    def _drop_turns(self, transcript: int) -> None:
        rows = self._execute("SELECT document FROM turns WHERE transcript = ?", (transcript,))
        self._touched.update(rowid for (rowid,) in rows)
        for table in ("turns", "locations"):
            self._execute(f"DELETE FROM {table} WHERE transcript = ?", (transcript,))
        # The numbers of the locations may be used again.
        self._shared_facets.cache_clear()

    def _settle(self, rowids: list[int]) -> None:
        """Removes the documents that no transcript holds any more, and corrects the facets of the rest."""
        orphans, changed = [], {}
        for rowid, (item, facets, _) in self._index.documents(rowids):
            if not (locations := self._locations_of(rowid)):
                orphans.append(rowid)
            elif (wanted := self._facets(item, locations)) != facets:
                changed[rowid] = Document(item, wanted)
        self._remove_documents(orphans)
        self._index.replace(changed)

    def _remove_documents(self, rowids: list[int]) -> None:
        self._index.remove(rowids)
        for table in ("originals", "commands", "plans", "turns"):
            self._index.connection.executemany(f"DELETE FROM {table} WHERE document = ?", zip(rowids))


def _is_prompt(entry: Entry) -> bool:
    return entry.item.role == "user" and not entry.abandoned


def _edited_files(entries: list[Entry]) -> set[str]:
    paths = {entry.item.text.partition("\n")[0] for entry in entries if entry.use == Use.EDIT}
    return {derived_id(path)[:8] for path in paths}


def _knows_less(item: Item, other: Item) -> bool:
    """A fork may have copied a command before its result came."""
    return item.status == "unknown" and other.status != "unknown"


def _repeat_number(command: Item) -> int:
    has_failed = command.status == "failed"
    line = re.sub(_TRIMMING, "", command.command_line) if has_failed else command.command_line
    return int(derived_id(line, has_failed), 16) >> 1
