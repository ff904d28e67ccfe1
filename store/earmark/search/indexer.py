"""Brings the shelf of messages up to date with the agents' transcripts.

Each batch is read and stored inside one write transaction, together with how far each file was read. So a
killed indexer loses only its batch, and several can run at once without reading a file twice.
"""

import json
import math
import os
import re
import sqlite3
import time
from binascii import crc32
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from json.encoder import encode_basestring_ascii as _quoted
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from earmark import clock
from earmark.errors import explain
from earmark.history.model import Conversation, Reader, Reading, Transcript
from earmark.item import Item, derived_id
from earmark.search.hidden import Hidden
from earmark.search.history import HistoryShelf, conversation_facets, message_item
from earmark.search.query import Progress
from earmark.search.read_ahead import ReadAhead
from earmark.search.selection import facet
from earmark.search.shelf import Document
from earmark.system import database
from earmark.system.paths import normalise
from earmark.system.project import find_project
from earmark.text.clean import encodable

# In characters of message text. Small at first, so that something can be searched at once.
_FIRST_BATCH = 200_000
_LARGEST_BATCH = 6_000_000
_BATCH_SECONDS = 1.0
_POLL_MILLISECONDS = 200
_INDEX_BYTES_PER_CHARACTER = 5

_Job = tuple[Reader, Transcript]


class _Turn(NamedTuple):
    transcript: int
    position: int
    item: Item
    original: str
    entry: str
    abandoned: bool


class Indexer:
    def __init__(self, shelf: HistoryShelf, readers: list[Reader], hidden: Hidden, cwd: Path) -> None:
        self._shelf = shelf
        self._execute = shelf.connection.execute
        self._readers = readers
        self._hidden = hidden
        self._cwd = cwd
        self._ahead = ReadAhead(set())
        self._root_of = cache(lambda directory: json.dumps(str(find_project(Path(directory)).root)))

    def run(self, on_progress: Callable[[Progress], None] | None = None, seconds: float | None = None) -> int:
        """Returns how many transcripts were new, changed or gone. Stops early once `seconds` have passed."""
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._apply_hidden()
        listing = [(reader, list(reader.discover())) for reader in self._readers]
        digest = _digest([transcript for _, found in listing for transcript in found])
        if self._execute("SELECT 1 FROM state WHERE name = 'listing' AND value = ?", (digest,)).fetchone():
            return 0
        changed, gone = self._differences(listing)
        if seconds is not None:
            # Hurried callers are agents' tools, which may lack the variables that name other agents' folders.
            gone = [key for key in gone if not os.path.exists(json.loads(key).partition("#")[0])]
        if changed or gone:
            self._catch_up(changed, gone, on_progress, deadline)
        if self._try_to_begin(0):
            with self._shelf.connection:
                if not any(self._differences(listing)):
                    self._execute("REPLACE INTO state VALUES ('listing', ?)", (digest,))
        return len(changed) + len(gone)

    def _differences(self, listing: list[tuple[Reader, list[Transcript]]]) -> tuple[list[_Job], list[str]]:
        """The transcripts that are new or changed, and the stored keys of those that are gone."""
        known = self._stamps()
        changed = [
            (reader, transcript)
            for reader, found in listing
            for transcript in found
            if known.pop(_quoted(transcript.key), None) != transcript.stamp
        ]
        return changed, list(known)

    def _stamps(self) -> dict[str, str]:
        """Of the transcripts in the index, by their stored key."""
        return dict(self._execute("SELECT key, stamp FROM transcripts"))

    def _catch_up(
        self,
        changed: list[_Job],
        gone: list[str],
        on_progress: Callable[[Progress], None] | None,
        deadline: float,
    ) -> None:
        waiting = deque(sorted(changed, key=self._urgency(), reverse=True))
        total = Progress(0, len(waiting), 0, sum(transcript.size for _, transcript in waiting))
        size = _FIRST_BATCH
        # A lone transcript has none after it to read early.
        known = self._stamps() if len(waiting) > 1 else {}
        self._ahead = ReadAhead({key for _, (key, *_) in waiting if _quoted(key) not in known})
        while True:
            if not (waiting or gone):
                self._merge(is_hurried=deadline < math.inf)
            if on_progress:
                left = sum(transcript.size for _, transcript in waiting)
                on_progress(
                    total._replace(files_done=total.files - len(waiting), bytes_done=total.bytes - left)
                )
            if not (waiting or gone) or time.monotonic() > deadline:
                return
            if self._try_to_begin():
                with self._shelf.connection:
                    self._store_batch(waiting, gone, size)
                    if waiting:
                        self._ahead.commit(self._shelf.connection, waiting)
                gone, size = [], min(2 * size, _LARGEST_BATCH)
            else:
                self._ahead.drop()
                done = self._stamps()
                waiting = deque(job for job in waiting if done.get(_quoted(job[1].key)) != job[1].stamp)
                gone = [key for key in gone if key in done]

    def _merge(self, *, is_hurried: bool) -> None:
        """Once a quarter of the index is new, it is made one piece again. Until then, one step of tidying."""
        size, characters = self._execute(
            "SELECT page_count * page_size, (SELECT value FROM state WHERE name = 'unmerged') "
            "FROM pragma_page_count, pragma_page_size"
        ).fetchone()
        fully = not is_hurried and 4 * int(characters or 0) * _INDEX_BYTES_PER_CHARACTER > size
        # If another indexer is at work, that one will do it.
        while self._try_to_begin():
            with self._shelf.connection:
                has_more = self._shelf.merge(fully=fully)
                if fully and not has_more:
                    self._execute("DELETE FROM state WHERE name = 'unmerged'")
            if not (fully and has_more):
                return

    def _urgency(self) -> Callable[[_Job], tuple[bool, int]]:
        """This directory's first, going by the folder names that most agents derive from it; then the newest."""
        here = re.sub(r"[\W_]+", "", str(self._cwd))
        is_here = cache(lambda folder: re.sub(r"[\W_]+", "", os.path.basename(folder)) == here)
        return lambda job: (is_here(os.path.dirname(job[1].key)), job[1].modified)

    def _try_to_begin(self, milliseconds: int = _POLL_MILLISECONDS) -> bool:
        """Waits only briefly for another indexer, so that its progress can be shown meanwhile."""
        self._execute(f"PRAGMA busy_timeout = {milliseconds}")
        try:
            self._execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not database.is_busy(error):
                raise
        finally:
            self._execute(f"PRAGMA busy_timeout = {database.WAIT_SECONDS * clock.SECOND:.0f}")
        return self._shelf.connection.in_transaction

    def _apply_hidden(self) -> None:
        """Drops at once what has been hidden, and marks for rereading what no longer is."""
        now = json.dumps([sorted(self._hidden.conversations), sorted(self._hidden.directories)])
        row = self._execute("SELECT value FROM state WHERE name = 'hidden'").fetchone()
        if now == (row[0] if row else "[[], []]"):
            return
        with database.transaction(self._shelf.connection):
            rows = self._execute(
                "SELECT id, conversation, hidden FROM transcripts WHERE conversation NOT NULL"
            )
            for id_, conversation, was_hidden in rows.fetchall():
                if self._hidden.covers(Conversation(*json.loads(conversation))) != was_hidden:
                    self._execute(
                        "UPDATE transcripts SET stamp = '', cursor = '', turns = 0, hidden = ? WHERE id = ?",
                        (not was_hidden, id_),
                    )
                    self._settle(set(self._drop_turns(id_)))
            self._execute("REPLACE INTO state VALUES ('hidden', ?)", (now,))

    def _store_batch(self, waiting: deque[_Job], gone: list[str], size: int) -> None:
        # The places whose conversations have changed, so that their facets may be out of date.
        touched: set[int] = set()
        for key in gone:
            for (id_,) in self._execute("SELECT id FROM transcripts WHERE key = ?", (key,)).fetchall():
                touched.update(self._drop_turns(id_))
                self._execute("DELETE FROM transcripts WHERE id = ?", (id_,))
        turns: list[_Turn] = []
        characters, ends = 0, time.monotonic() + _BATCH_SECONDS
        while waiting and characters < size and time.monotonic() < ends:
            for turn in self._read(*waiting.popleft(), touched):
                turns.append(turn)
                characters += len(turn.original)
                # One huge transcript must not be tokenised in one piece.
                if characters > 2 * _LARGEST_BATCH:
                    self._store_turns(turns, touched)
                    turns, characters, ends = [], 0, 0
        self._store_turns(turns, touched)
        self._settle(touched)

    def _read(self, reader: Reader, transcript: Transcript, touched: set[int]) -> Iterator[_Turn]:
        key = _quoted(transcript.key)
        before = self._execute(
            "SELECT id, stamp, cursor, facets, turns, latest FROM transcripts WHERE key = ?", (key,)
        ).fetchone()
        id_, stamp, cursor, old_facets, position, latest = before or (None, None, "", "", 0, 0)
        if stamp == transcript.stamp:
            return
        try:
            reading = self._ahead.read(reader, transcript.key, cursor)
            stamp = transcript.stamp
        except Exception as error:  # One bad file never hides the rest.
            reading = Reading(None, problem=explain(error))
            # What was unreadable may become readable without changing its stamp.
            stamp = "" if isinstance(error, PermissionError) else transcript.stamp
        conversation = reading.conversation
        facets = " ".join(conversation_facets(conversation)) if conversation else ""
        hidden = conversation is not None and self._hidden.covers(conversation)
        if before and (hidden or not reading.appended):
            touched.update(self._drop_turns(before[0]))
            position = latest = 0
        elif before and facets != old_facets:
            touched.update(
                p for (p,) in self._execute("SELECT place FROM turns WHERE transcript = ?", (id_,))
            )
        said = [
            (item, message)
            for message in (reading.messages if conversation and not hidden else ())
            if conversation
            and (item := message_item(conversation.agent, message))
            and item.id not in self._hidden.messages
        ]
        directory = normalise(conversation.cwd) if conversation and conversation.cwd else None
        row = {
            "id": id_,
            "key": key,
            "stamp": stamp,
            "cursor": reading.cursor,
            "reader": reader.agent,
            "conversation": conversation and json.dumps(conversation),
            "facets": facets,
            "directory": directory and json.dumps(directory),
            "root": directory and self._root_of(directory),
            "problem": reading.problem and encodable(reading.problem),
            "hidden": hidden,
            "turns": position + len(said),
            "latest": max([latest, *(message.time for _, message in said)]),
        }
        id_ = self._execute(f"REPLACE INTO transcripts VALUES (:{', :'.join(row)})", row).lastrowid
        for offset, (item, message) in enumerate(said):
            shown = self._hidden.without_erased(item)
            original = message.text if shown is item else shown.text
            yield _Turn(id_ or 0, position + offset, shown, original, message.entry, message.abandoned)

    def _drop_turns(self, transcript: int) -> list[int]:
        places = self._execute("SELECT place FROM turns WHERE transcript = ?", (transcript,)).fetchall()
        self._execute("DELETE FROM turns WHERE transcript = ?", (transcript,))
        return [place for (place,) in places]

    def _store_turns(self, turns: list[_Turn], touched: set[int]) -> None:
        places = self._shelf.ids_at(self._shelf.places_of(sorted({turn.item.id for turn in turns})))
        touched.update(places.values())
        new: dict[str, list[_Turn]] = {}
        for turn in turns:
            if turn.item.id not in places:
                new.setdefault(turn.item.id, []).append(turn)
        facets_of = cache(
            lambda id_: self._execute("SELECT facets FROM transcripts WHERE id = ?", (id_,)).fetchone()[0]
        )
        documents = [
            Document(
                copies[0].item, _facets(copies[0].item.role, *(facets_of(copy.transcript) for copy in copies))
            )
            for copies in new.values()
        ]
        self._execute(
            "INSERT INTO state VALUES ('unmerged', ?1) ON CONFLICT (name) DO UPDATE SET value = value + ?1",
            (sum(len(document.item.text) for document in documents),),
        )
        places.update(zip(new, self._shelf.add(documents), strict=True))
        self._shelf.connection.executemany(
            "INSERT INTO turns VALUES (?, ?, ?, ?, ?)",
            [(t.transcript, t.position, places[t.item.id], _quoted(t.entry), t.abandoned) for t in turns],
        )
        self._shelf.connection.executemany(
            "REPLACE INTO originals VALUES (?, ?)",
            [(places[t.item.id], json.dumps(t.original)) for t in turns if t.original != t.item.text],
        )

    def _settle(self, touched: set[int]) -> None:
        """Removes the messages that no transcript holds any more, and corrects the facets of the rest."""
        ordered = sorted(touched)
        for start in range(0, len(ordered), 5000):
            orphans, facets = [], {}
            for place, item in self._shelf.items(ordered[start : start + 5000]).items():
                statement = "SELECT facets FROM turns JOIN transcripts ON id = transcript WHERE place = ?"
                if holders := [own for (own,) in self._execute(statement, (place,))]:
                    facets[place] = _facets(item.role, *holders)
                else:
                    orphans.append(place)
            remove_messages(self._shelf, orphans)
            self._shelf.refacet(facets)


def _digest(transcripts: list[Transcript]) -> str:
    """A checksum will do for the keys, which are long, and change alone only when a folder is renamed."""
    keys, stamps = ("\0".join(map(attrgetter(field), transcripts)) for field in ("key", "stamp"))
    return derived_id(crc32(keys.encode("utf-8", "surrogatepass")), stamps)


def remove_messages(shelf: HistoryShelf, places: list[int]) -> None:
    shelf.remove(places)
    for table in ("originals", "turns"):
        shelf.connection.executemany(f"DELETE FROM {table} WHERE place = ?", [(place,) for place in places])


def read_again(shelf: HistoryShelf, places: list[int]) -> None:
    """Drops the messages, and has the next run read their transcripts from the start."""
    shelf.connection.executemany(
        "UPDATE transcripts SET stamp = '', cursor = '' WHERE id IN (SELECT transcript FROM turns WHERE place = ?)",
        [(place,) for place in places],
    )
    remove_messages(shelf, places)


@lru_cache(maxsize=64)
def _facets(role: str | None, *holders: str) -> tuple[str, ...]:
    return facet("role", role or ""), *sorted({word for own in holders for word in own.split()})
