"""Has other processes read new transcripts and cut them into words, while this one writes to the index.

They only save time: whatever they fail to deliver, the indexer reads itself.
"""

import os
import sys
from collections import Counter
from contextlib import suppress
from itertools import accumulate
from typing import TYPE_CHECKING

from earmark.history.model import Reader, Reading, Transcript
from earmark.search.entries import Entry
from earmark.stores.directory import Stores

if TYPE_CHECKING:
    from subprocess import Popen

# Two keep the writer busy, and each further one costs memory.
_PROCESSES = 2
# The indexer reads about this much in the time that they need to start.
_FIRST_BYTES = 6_000_000
# The words of a larger transcript are too many to hold at once.
_MOST_BYTES = 64_000_000

Prepared = tuple[Reading, list[Entry]]


class ReadAhead:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._children: list[Popen[bytes]] = []
        # By the key of a transcript, who reads it.
        self._child_of: dict[str, Popen[bytes]] = {}
        self.has_begun = False

    def begin(self, upcoming: list[tuple[Reader, Transcript]]) -> None:
        """Each of these must be asked for with `take`, in this order."""
        self.has_begun = True
        bytes_before = accumulate((transcript.size for _, transcript in upcoming), initial=0)
        # A file that two readers list would get two answers.
        listings = Counter(transcript.key for _, transcript in upcoming)
        later = [
            (reader.agent, transcript)
            for (reader, transcript), before in zip(upcoming, bytes_before, strict=False)
            if before >= _FIRST_BYTES and transcript.size <= _MOST_BYTES and listings[transcript.key] == 1
        ]
        if (os.cpu_count() or 1) > 1 and sum(transcript.size for _, transcript in later) > _FIRST_BYTES:
            with suppress(OSError):
                self._start(later)

    def _start(self, jobs: list[tuple[str, Transcript]]) -> None:
        import pickle
        import subprocess

        for _ in range(_PROCESSES):
            child = subprocess.Popen(
                # -P: the working directory is somebody's project, whose modules must not shadow ours.
                [sys.executable, "-P", "-m", "earmark.search.reading_process"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            self._children.append(child)
        paths = self._stores.paths._replace(environ=dict(self._stores.paths.environ))
        for number, child in enumerate(self._children):
            share = [(agent, transcript.key) for agent, transcript in jobs[number::_PROCESSES]]
            assert child.stdin
            with child.stdin:
                pickle.dump((self._stores.cwd, paths, share), child.stdin)
            self._child_of |= {key: child for _, key in share}

    def take(self, key: str) -> Prepared | None:
        child = self._child_of.pop(key, None)
        if child is None:
            return None
        import pickle

        assert child.stdout
        try:
            prepared: Prepared | None = pickle.load(child.stdout)
        except (EOFError, pickle.UnpicklingError):
            self._child_of.clear()
            return None
        return prepared

    def close(self) -> None:
        """It can begin again."""
        for child in self._children:
            with suppress(OSError), child:
                child.kill()
        self._children, self._child_of, self.has_begun = [], {}, False
