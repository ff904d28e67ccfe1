"""Brings the index of transcripts up to date with the agents' files.

Each batch is read and stored inside one write transaction, together with how far each file was read. So a
killed indexer loses only its batch, and several can run at once without reading a file twice.
"""

import gc
import json
import math
import os
import re
import sqlite3
import time
from binascii import crc32
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from json.encoder import encode_basestring_ascii as _quoted
from operator import attrgetter
from typing import TYPE_CHECKING

from earmark import clock
from earmark.errors import EarmarkError, explain
from earmark.history.model import Reader, Reading, Transcript
from earmark.item import derived_id
from earmark.search.hidden import Hidden
from earmark.search.history import HistoryIndex
from earmark.search.keeping import complete_purges, readers_with_kept
from earmark.search.query import Progress
from earmark.stores.directory import Stores
from earmark.system import database

if TYPE_CHECKING:
    from earmark.search.history_writer import HistoryWriter
    from earmark.search.read_ahead import ReadAhead

# In characters of text. Small at first, so that something can be searched at once.
_FIRST_BATCH = 200_000
_LARGEST_BATCH = 6_000_000
_BATCH_SECONDS = 1.0
_POLL_MILLISECONDS = 200
_INDEX_BYTES_PER_CHARACTER = 5
# Up to this size, even a search can wait while the words of a deleted transcript are cleared out.
_SMALL_INDEX_BYTES = 32_000_000

_Job = tuple[Reader, Transcript]


@contextmanager
def writing(index: HistoryIndex, stores: Stores) -> "Iterator[HistoryWriter]":
    from earmark.search.history_writer import HistoryWriter  # Most starts find nothing new.
    from earmark.search.tombstoned import Tombstoned

    with database.transaction(index.connection):
        # What is hidden is read under the lock, so that no purge can fall between that and the writing.
        writer = HistoryWriter(index, Hidden(stores.personal), Tombstoned(stores))
        yield writer
        writer.finish()


class Indexer:
    def __init__(
        self, index: HistoryIndex, stores: Stores, on_progress: Callable[[Progress], None] | None = None
    ) -> None:
        self._index = index
        self._execute = index.connection.execute
        self._stores = stores
        self._on_progress = on_progress
        # All the transcripts that the last run saw.
        self.listed: list[Transcript] = []

    def run(self, seconds: float | None = None, *, is_awaited: bool = False) -> int:
        """Returns how many transcripts were new, changed or gone. Stops early once `seconds` have passed.

        `is_awaited` says that a search waits for it, which puts off long tidying.
        """
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._apply_hidden()
        listing = [(reader, list(reader.discover())) for reader in readers_with_kept(self._stores)]
        self.listed = [transcript for _, found in listing for transcript in found]
        digest = _digest(self.listed)
        count = 0
        if self._index.state("listing") != digest:
            changed, gone = self._differences(listing)
            if seconds is not None:
                # Hurried callers are agents' tools, which may lack the variables that name other agents' folders.
                gone = [key for key in gone if not os.path.exists(json.loads(key).partition("#")[0])]
            if count := len(changed) + len(gone):
                self._catch_up(changed, gone, deadline)
            if self._try_to_begin(0):
                with self._index.connection:
                    if not any(self._differences(listing)):
                        self._index.set_state("listing", digest)
        has_time = seconds is None and (not is_awaited or self._size() < _SMALL_INDEX_BYTES)
        if has_time and self._index.state("removed"):
            self._merge(fully=True)
        return count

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

    def _catch_up(self, changed: list[_Job], gone: list[str], deadline: float) -> None:
        from earmark.search.read_ahead import ReadAhead  # Most starts find nothing new.

        with closing(ReadAhead(self._stores)) as ahead:
            self._store_all(changed, gone, deadline, ahead)
        if digests := self._index.erased_digests():
            # On a disk that takes no writes, the index still knows them.
            with suppress(EarmarkError, OSError):
                complete_purges(self._stores, digests)

    def _store_all(self, changed: list[_Job], gone: list[str], deadline: float, ahead: "ReadAhead") -> None:
        waiting = deque(sorted(changed, key=self._urgency(), reverse=True))
        total = Progress(0, len(waiting), 0, sum(transcript.size for _, transcript in waiting))
        size = _FIRST_BATCH
        while True:
            if not (waiting or gone):
                # Once a quarter of the index is new, it is made one piece again.
                new_bytes = (self._index.state("unmerged") or 0) * _INDEX_BYTES_PER_CHARACTER
                self._merge(fully=deadline == math.inf and 4 * new_bytes > self._size())
            if self._on_progress:
                left = sum(transcript.size for _, transcript in waiting)
                self._on_progress(
                    total._replace(files_done=total.files - len(waiting), bytes_done=total.bytes - left)
                )
            if not (waiting or gone) or time.monotonic() > deadline:
                return
            if self._try_to_begin():
                with self._index.connection:
                    if len(waiting) > 1 and not ahead.has_begun:
                        known = self._stamps()
                        ahead.begin([job for job in waiting if _quoted(job[1].key) not in known])
                    self._store_batch(waiting, gone, size, ahead)
                gone, size = [], min(2 * size, _LARGEST_BATCH)
            else:
                ahead.close()
                done = self._stamps()
                waiting = deque(job for job in waiting if done.get(_quoted(job[1].key)) != job[1].stamp)
                gone = [key for key in gone if key in done]

    def _store_batch(self, waiting: deque[_Job], gone: list[str], size: int, ahead: "ReadAhead") -> None:
        ends = time.monotonic() + _BATCH_SECONDS
        with _collector_paused(), writing(self._index, self._stores) as writer:
            for key in gone:
                writer.remove(key)
            while waiting:
                self._read(*waiting.popleft(), writer, ahead)
                if writer.characters >= size or time.monotonic() > ends:
                    break

    def _read(
        self, reader: Reader, transcript: Transcript, writer: "HistoryWriter", ahead: "ReadAhead"
    ) -> None:
        statement = "SELECT stamp, cursor, conversation FROM transcripts WHERE key = ?"
        row = self._execute(statement, (_quoted(transcript.key),)).fetchone()
        stamp, cursor, before = row or (None, "", None)
        if stamp == transcript.stamp:
            # Another indexer has been at work, perhaps for a purge of which the children know nothing.
            ahead.close()
            return
        early = ahead.take(transcript.key)
        if early and stamp is None:
            writer.store(transcript.key, transcript.stamp, reader.agent, *early)
            return
        stamp = transcript.stamp
        try:
            reading = reader.read(transcript.key, cursor)
            # The agent, session and directory are indexed with every message.
            now = reading.conversation
            if reading.appended and before and now and json.loads(before)[:3] != list(now[:3]):
                reading = reader.read(transcript.key, "")
        except Exception as error:  # One bad file never hides the rest.
            reading = Reading(None, problem=explain(error))
            # What was unreadable may become readable without changing its stamp.
            if isinstance(error, PermissionError):
                stamp = ""
        writer.store(transcript.key, stamp, reader.agent, reading)

    def _size(self) -> int:
        statement = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(self._execute(statement).fetchone()[0])

    def _merge(self, *, fully: bool) -> None:
        """Unless `fully`, one step of tidying. If another indexer is at work, that one will do it."""
        index, has_more, has_cleared = self._index, True, False
        while has_more and self._try_to_begin():
            with index.connection:
                has_more = index.merge(fully=fully) and fully
                if fully and not has_more:
                    if has_cleared := index.state("removed"):
                        index.forget_removed_words()
                    self._execute("DELETE FROM state WHERE name IN ('unmerged', 'removed')")
        if has_cleared:
            if self._try_to_begin(0):
                with index.connection:
                    # One at a time, since Python takes only the first step of a statement without columns.
                    for _ in range(self._execute("PRAGMA freelist_count").fetchone()[0]):
                        self._execute("PRAGMA incremental_vacuum(1)")
            database.truncate_log(index.connection)

    def _urgency(self) -> Callable[[_Job], tuple[bool, int]]:
        """This directory's first, going by the folder names that most agents derive from it; then the newest."""
        here = re.sub(r"[\W_]+", "", str(self._stores.cwd))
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
        return self._index.connection.in_transaction

    def _apply_hidden(self) -> None:
        hidden = self._stores.personal.hidden
        now = json.dumps([sorted(hidden("conversation")), sorted(hidden("directory"))])
        if now != (self._index.state("hidden") or "[[], []]"):
            with writing(self._index, self._stores) as writer:
                writer.apply_hidden()
                self._index.set_state("hidden", now)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A batch is many small objects with no cycles among them. Looking for some took a fifteenth of the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _digest(transcripts: list[Transcript]) -> str:
    """A checksum will do for the keys, which are long, and change alone only when a folder is renamed."""
    keys, stamps = ("\0".join(map(attrgetter(field), transcripts)) for field in ("key", "stamp"))
    return derived_id(crc32(keys.encode("utf-8", "surrogatepass")), stamps)
