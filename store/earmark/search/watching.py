"""Tells an open picker's indexer when to look again.

Listing a long history takes too long to do all the time. So only the transcripts that are likely to grow are
checked often, with the folders in which new ones are likely to appear.
"""

import math
import os
import time
from collections.abc import Callable
from operator import attrgetter

from earmark.history.model import Transcript
from earmark.search.indexer import Indexer
from earmark.search.indexes import Indexes
from earmark.search.query import Progress
from earmark.stores.directory import Stores

_NEWEST_TRANSCRIPTS = 200
_NEWEST_FOLDERS = 200
# Of one core, for listing all transcripts though nothing seems to have changed.
_LISTING_SHARE = 0.015


class Watch:
    def __init__(self, stores: Stores, on_progress: Callable[[Progress], None] | None = None) -> None:
        self._stores = stores
        self._indexes = Indexes(stores.paths)
        self._on_progress = on_progress
        self._likely: list[str] = []
        self._seen: object = None
        self._due = -math.inf

    def index_if_due(self) -> None:
        self._indexes.using(self._index_if_due)

    def _index_if_due(self) -> None:
        index = self._indexes.history
        # Taken before the listing, so that no change can fall between the two.
        states = {path: _state(path) for path in self._likely}
        # Another process changes the index when it wants a transcript read again.
        is_unchanged = self._seen == (states, index, index.version())
        if not self._stores.settings.refresh() and is_unchanged and time.monotonic() < self._due:
            return
        self._due = -math.inf
        indexer, started = Indexer(index, self._stores, self._on_progress), time.process_time()
        has_changed = indexer.run()
        self._likely = _likely_to_change(indexer.listed)
        self._seen = states, index, index.version()
        if not has_changed:
            self._due = time.monotonic() + (time.process_time() - started) / _LISTING_SHARE


def _likely_to_change(transcripts: list[Transcript]) -> list[str]:
    keys = [transcript.key for transcript in sorted(transcripts, key=attrgetter("modified"), reverse=True)]
    paths = set()
    for key in keys[:_NEWEST_TRANSCRIPTS]:
        # A key with `#` may name a conversation in a database, whose changes go to its log first.
        database, is_in_database, _ = key.rpartition("#")
        paths.update([key, database, f"{database}-wal"] if is_in_database else [key])
    folders = list(dict.fromkeys(key.rpartition("/")[0] for key in keys))[:_NEWEST_FOLDERS]
    # A new project, or a new day, is a new folder beside these.
    return list({*paths, *folders, *map(os.path.dirname, folders)})


def _state(path: str) -> tuple[int, int] | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_mtime_ns, info.st_size
