"""Scratch projects that hold given records, with search by meaning on or off."""

import random
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.harness.home import Home
from benchmarks.harness.peers import Unavailable
from benchmarks.harness.prose import paragraphs
from earmark.errors import EarmarkError
from earmark.memory import Memory
from earmark.search.meaning import import_numpy

CROWD = 500


def other_records(cache: Path, count: int = CROWD) -> list[str]:
    """Technical paragraphs that have nothing to do with any project."""
    return [text[:300] for text in random.Random(1).choices(paragraphs(cache), k=count)]


def fill(memory: Memory, records: Iterable[str]) -> None:
    with memory.backend.table.writing():
        for text in records:
            memory.backend.table.add("fact", text)
    memory.search.add_vectors("project")


def turn_on_meaning(home: Home, cache: Path) -> None:
    """With the default model, which is fetched into the cache once."""
    owner = Home(cache / "meaning")
    with owner.memory() as memory:
        try:
            if not memory.search.has_meaning:
                memory.meaning.turn_on()
        except EarmarkError as error:
            raise Unavailable(str(error)) from None
    home.paths.meaning_choice.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(owner.paths.meaning_choice, home.paths.meaning_choice)


@contextmanager
def encoding_once() -> Iterator[None]:
    """Many stores hold the same texts. Not for anything that is timed."""
    import_numpy()
    from earmark.search.meaning.encoder import Encoder

    encode: Callable[..., Any] = Encoder.vector
    known: dict[tuple[str, int], Any] = {}

    def remembering(encoder: Encoder, text: str, limit: int, *others: object) -> Any:
        if (text, limit) not in known:
            known[text, limit] = encode(encoder, text, limit)
        return known[text, limit]

    with mock.patch.object(Encoder, "vector", remembering):
        yield
