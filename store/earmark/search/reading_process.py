"""A child of `ReadAhead`. It is given transcripts, and answers for each with its entries, or with None."""

import gc
import os
import pickle
import sys
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from earmark.history.model import Extras, Reader
from earmark.search.entries import Entries
from earmark.search.index import words_of
from earmark.search.keeping import readers_with_kept
from earmark.search.read_ahead import Prepared
from earmark.stores.directory import Stores

# Enough to go on reading while the parent writes a batch.
_MOST_UNSENT_BYTES = 6_000_000


def main() -> None:
    cwd, paths, jobs = pickle.load(sys.stdin.buffer)
    readers = {reader.agent: reader for reader in readers_with_kept(Stores(cwd, paths))}
    gc.freeze()
    gc.set_threshold(50_000)
    # The sending thread would otherwise wait 5 ms for its turn with each transcript.
    sys.setswitchinterval(0.0005)
    unsent: deque[tuple[Future[None], int]] = deque()
    unsent_bytes = 0
    with ThreadPoolExecutor(1) as sender:
        for agent, key in jobs:
            answer = pickle.dumps(_prepared(readers[agent], key))
            unsent.append((sender.submit(_send, answer), len(answer)))
            unsent_bytes += len(answer)
            while unsent and (unsent[0][0].done() or unsent_bytes > _MOST_UNSENT_BYTES):
                sending, size = unsent.popleft()
                # It raises once the parent is gone, which ends this process.
                sending.result()
                unsent_bytes -= size
    os._exit(0)


def _prepared(reader: Reader, key: str) -> Prepared | None:
    try:
        reading = reader.read(key, "")
        entries = Entries().of(reading.conversation, reading) if reading.conversation else ()
        cut = [entry._replace(words=words_of(entry.item)) for entry in entries]
    except Exception:  # It fails again in the parent, which reports it.
        return None
    return reading._replace(messages=(), actions=(), whole={}, extras=Extras()), cut


def _send(answer: bytes) -> None:
    sys.stdout.buffer.write(answer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
