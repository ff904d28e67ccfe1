"""One model's vectors: made from text, stored beside their documents, and compared."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.item import Item
from earmark.search.index import Index
from earmark.search.meaning.encoder import READ_CHARACTERS, Encoder, Floats
from earmark.system import database

_TEXT_TOKENS = 128
_QUESTION_TOKENS = 64
# A component is stored as one byte: itself times this, for a model of 384. Few are larger than 127 / 400.
_SCALE = 400
# Only so many rows are turned into floats at a time.
_BLOCK = 512
_NEAREST_USUAL = 10
_WRITE_WAIT_MILLISECONDS = 100

Pause = Callable[[], None]


class Compared(NamedTuple):
    cosine: float
    # The mean cosine to the nearest of the usual prompts. A record that is near any chore proves less.
    generality: float


def usual_prompts(encoder: Encoder) -> str:
    """Their vectors, as a `Choice` keeps them."""
    prompts = Path(__file__).with_name("usual_prompts.txt").read_text("utf-8").splitlines()
    with np.errstate(all="ignore"):
        vectors = np.array([encoder.vector(prompt, _QUESTION_TOKENS) for prompt in prompts])
    if not np.isfinite(vectors).all():
        raise ValueError("its weights give no numbers")
    return b"".join(map(_packed, vectors)).hex()


class Vectors:
    def __init__(self, encoder: Encoder, model_id: int, usual: str) -> None:
        self._encoder = encoder
        self._model_id = model_id
        self._usual = _unpacked([bytes.fromhex(usual)], encoder.size)

    def of_question(self, question: str, pause: Pause) -> Floats:
        return self._encoder.vector(question, _QUESTION_TOKENS, pause)

    def add(self, index: Index, rowid: int, item: Item, pause: Pause) -> bytes:
        """Gives the vector even if another process holds the index, in which case it is not stored."""
        text = f"{item.key}: {item.text}" if item.key else item.text
        vector = self._encoder.vector(text, _TEXT_TOKENS, pause)
        generality = float(np.sort(self._usual @ vector)[-_NEAREST_USUAL:].mean())
        packed, start = _packed(vector), item.text[:READ_CHARACTERS].encode()
        try:
            with database.waiting(index.connection, milliseconds=_WRITE_WAIT_MILLISECONDS):
                # A purge may have removed or blanked the text meanwhile.
                index.connection.execute(
                    "REPLACE INTO vectors SELECT document, ?, ?, ? FROM documents "
                    "WHERE document = ? AND substr(CAST(body AS BLOB), 1, ?) = ?",
                    (self._model_id, generality, packed, rowid, len(start), start),
                )
        except sqlite3.Error as error:
            if not (database.is_busy(error) or database.cannot_make_files(error)):
                raise
        return packed

    def compare(self, index: Index, rowids: Collection[int], question: Floats) -> dict[int, Compared]:
        """By row id, for those that have a vector."""
        rows = index.connection.execute(
            "SELECT document, generality, vector FROM json_each(?) CROSS JOIN vectors ON document = value "
            "WHERE model = ?",
            (json.dumps(sorted(rowids)), self._model_id),
        )
        found: dict[int, Compared] = {}
        while block := rows.fetchmany(_BLOCK):
            documents, generalities, vectors = zip(*block, strict=True)
            found.update(
                zip(documents, map(Compared, self.cosines(vectors, question), generalities), strict=True)
            )
        return found

    def cosines(self, packed: Iterable[bytes], question: Floats) -> list[float]:
        return list((_unpacked(packed, len(question)) @ question).tolist())


def _scale(size: int) -> float:
    """A vector of fewer components has larger ones."""
    return float(_SCALE * (size / 384) ** 0.5)


def _packed(vector: Floats) -> bytes:
    return bytes(np.clip(np.rint(vector * _scale(len(vector))), -127, 127).astype(np.int8))


def _unpacked(packed: Iterable[bytes], size: int) -> Floats:
    """A row for each."""
    rows = np.frombuffer(b"".join(packed), np.int8).reshape(-1, size)
    return np.divide(rows, _scale(size), dtype=np.float32)
