"""The indexes of one process: opened when first needed, replaced when damaged, and used by one thread at a time."""

import contextlib
import sqlite3
import threading
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from earmark.errors import Cancelled
from earmark.search.history import HistoryIndex
from earmark.search.index import Index, remove_other_formats
from earmark.search.record_index import RecordIndex
from earmark.system import database
from earmark.system.paths import Paths

P = ParamSpec("P")
T = TypeVar("T")


class Indexes:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._records: RecordIndex | None = None
        self._history: HistoryIndex | None = None
        self._live: Index | None = None
        self.lock = threading.RLock()
        self._interrupting = threading.Lock()
        self._is_interruptible = False
        remove_other_formats(paths)

    @property
    def records(self) -> RecordIndex:
        self._records = self._records or RecordIndex(self._paths)
        return self._records

    @property
    def history(self) -> HistoryIndex:
        self._history = self._history or HistoryIndex(self._paths)
        return self._history

    @property
    def live(self) -> Index:
        """In memory: a conversation that its agent does not record must not be recorded by us."""
        self._live = self._live or Index(self._paths, None)
        return self._live

    def _opened(self) -> list[Index]:
        return [index for index in (self._records, self._history, self._live) if index]

    def version(self) -> object:
        """Differs after any change to the files."""
        return [(index, index.version()) for index in (self.records, self.history)]

    def problems(self) -> list[str]:
        of_sources = self._records.problems.values() if self._records else ()
        return [*of_sources, *(index.problem for index in self._opened() if index.problem)]

    def close(self) -> None:
        """They open again when next needed."""
        with self.lock:
            opened = self._opened()
            self._records = self._history = self._live = None
            for index in opened:
                index.connection.close()

    def using(self, work: Callable[[], T]) -> T:
        """If the work comes upon a damaged file, that is discarded and the work is done again."""
        with self.lock:
            if any(index.was_replaced for index in self._opened()):
                self.close()
            discarded = set()
            while True:
                try:
                    return work()
                except sqlite3.Error as error:
                    if database.primary_code(error) == sqlite3.SQLITE_INTERRUPT:
                        raise Cancelled from error
                    damaged = self._damaged() if database.is_damage(error) else None
                    if damaged is None or damaged.path in discarded:
                        raise database.named_error(self._paths.cache, error) from error
                discarded.add(damaged.path)
                damaged.discard()
                self.close()

    def _damaged(self) -> Index | None:
        """Which one SQLite has just complained of. Only that of the records is small enough to check."""
        if self._records and (not self._history or self._records.is_damaged()):
            return self._records
        return self._history

    @contextlib.contextmanager
    def interruptible(self) -> Iterator[None]:
        """Only reading may be interrupted: a refresh that each key called off would never end."""
        self._is_interruptible = True
        try:
            yield
        finally:
            with self._interrupting:
                self._is_interruptible = False
                for index in self._opened():
                    index.is_called_off = False

    def is_called_off(self) -> bool:
        return any(index.is_called_off for index in self._opened())

    def interrupt(self) -> None:
        with self._interrupting:
            if self._is_interruptible:
                for index in self._opened():
                    index.is_called_off = True
                    index.connection.interrupt()


class _HasIndexes(Protocol):
    _indexes: Indexes


Owner = TypeVar("Owner", bound=_HasIndexes)


def guarded(method: Callable[Concatenate[Owner, P], T]) -> Callable[Concatenate[Owner, P], T]:
    """Runs the method through `Indexes.using`."""

    @wraps(method)
    def call(self: Owner, /, *arguments: P.args, **options: P.kwargs) -> T:
        return self._indexes.using(lambda: method(self, *arguments, **options))

    return call
