"""When the indexes are filled, emptied and rebuilt."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from earmark.item import Item
from earmark.search.history import HistoryIndex
from earmark.search.index import remove_other_formats
from earmark.search.indexes import Indexes
from earmark.search.query import Progress
from earmark.stores.directory import Stores

if TYPE_CHECKING:
    from earmark.search.background import BackgroundIndexer

# A model's search reads new transcripts for this long at most; the next one carries on.
_MODEL_INDEXING_SECONDS = 3.0


class Upkeep:
    def __init__(
        self, stores: Stores, indexes: Indexes, on_progress: Callable[[Progress], None] | None
    ) -> None:
        self._stores = stores
        self._indexes = indexes
        self._on_progress = on_progress
        self._background: BackgroundIndexer | None = None

    @property
    def is_in_background(self) -> bool:
        if self._background is None or self._background.has_ended:
            return False
        # A child cannot fill an index that exists only in this process's memory.
        return not self._indexes.history.problem

    def freshen(self, *, for_model: bool = False) -> None:
        """Before a search."""
        if not self.is_in_background:
            self.index_history(_MODEL_INDEXING_SECONDS if for_model else None, is_awaited=True)

    def fresh_history(self) -> HistoryIndex:
        self.freshen()
        return self._indexes.history

    def index_history(self, seconds: float | None = None, *, is_awaited: bool = False) -> int:
        """Reads what is new in the transcripts, and returns how many of them had changed."""
        from earmark.search.indexer import Indexer  # It loads the readers.

        indexer = Indexer(self._indexes.history, self._stores, self._on_progress)
        return indexer.run(seconds, is_awaited=is_awaited)

    def index_in_background(self) -> "BackgroundIndexer":
        """From now on, searches do not wait for transcripts to be read."""
        from earmark.search.background import BackgroundIndexer

        self._background = self._background or BackgroundIndexer(self._stores)
        return self._background

    def stop(self) -> None:
        if self._background:
            self._background.stop()
            self._background = None

    def problems(self) -> list[str]:
        problem = self._background and self._background.problem
        return [problem] if problem else []

    def scrub(self, texts: Sequence[str], ids: Sequence[str]) -> list[Item]:
        """After a purge, leaves no word of what was removed. Returns the items of transcripts that held it."""
        remove_other_formats(self._stores.paths)
        self._indexes.records.scrub()
        if not texts and not ids:
            return []
        from earmark.search.erasing import erase_from_history

        return erase_from_history(self._indexes.history, self._stores, texts, ids)

    def scrub_hidden(self) -> None:
        """Leaves no word of hidden conversations in the index."""
        remove_other_formats(self._stores.paths)
        self.index_history()
        self._indexes.history.scrub()

    def rebuild(self) -> None:
        """Throws the indexes away. They fill again as they are used."""
        self._indexes.records.discard()
        self._indexes.history.discard()
        self._indexes.close()
