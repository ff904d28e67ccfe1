"""Reads the next transcripts while SQLite writes the last ones to disk, which takes about as long."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from earmark.history.model import Reader, Reading, Transcript

# A larger transcript would keep the next batch waiting, and its messages in memory.
_MOST_BYTES = 16 * 1024 * 1024
_MOST_CHARACTERS = 8_000_000


class ReadAhead:
    def __init__(self, new_keys: set[str]) -> None:
        """Only new transcripts are read early: how far another was read is known only under the lock."""
        self._new_keys = new_keys
        self._readings: dict[str, Reading] = {}

    def commit(self, connection: sqlite3.Connection, upcoming: Iterable[tuple[Reader, Transcript]]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        characters = sum(map(_characters, self._readings.values()))
        with ThreadPoolExecutor(1) as pool:
            committed = pool.submit(connection.commit)
            for reader, (key, _, _, size) in upcoming:
                if committed.done() or characters > _MOST_CHARACTERS:
                    break
                if key in self._new_keys and key not in self._readings and size <= _MOST_BYTES:
                    # What fails now fails again in its turn, and is reported then.
                    with suppress(Exception):
                        self._readings[key] = reader.read(key, "")
                        characters += _characters(self._readings[key])
            committed.result()

    def read(self, reader: Reader, key: str, cursor: str) -> Reading:
        early = self._readings.pop(key, None)
        return early if early and not cursor else reader.read(key, cursor)

    def drop(self) -> None:
        """For when another indexer has taken over."""
        self._readings.clear()


def _characters(reading: Reading) -> int:
    said = sum(len(message.text) for message in reading.messages)
    return said + sum(len(action.subject) + len(action.excerpt) for action in reading.actions)
